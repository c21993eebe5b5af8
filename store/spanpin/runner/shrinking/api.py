"""Shrink a stored case against the configured target. Nothing here prints or writes."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress

from msgspec import Struct

from spanpin.cases.case import Case
from spanpin.cases.case_file import dump_case
from spanpin.cases.grading.soundness import own_verdict_problem
from spanpin.cases.recording import ToolResult
from spanpin.cases.suite import StoredCase
from spanpin.config import Project
from spanpin.config.runner import RunnerSettings
from spanpin.errors import SpanpinError
from spanpin.runner.shrinking.fairness import needs_of
from spanpin.runner.shrinking.file_text import laid_out, shrunk_file
from spanpin.runner.shrinking.oracle import FailureRate, Oracle
from spanpin.runner.shrinking.parts import PROMPT, STEPS, TOOLS, Need
from spanpin.runner.shrinking.prober import OutOfBudget, Prober
from spanpin.runner.shrinking.search import PartSearch

DEFAULT_BUDGET = 280
_SPARE_ATTEMPTS = 6
"""Beside a confirmation's own: for the last probe, and for a confirmation that ends early."""


class ShrinkProgress(Struct):
    budget: int
    lines: int
    """Of the smallest case so far, which may not be confirmed yet."""
    requests: int = 0
    activity: str = "measuring how often it fails"
    rate: FailureRate | None = None
    reason: str = ""


class Shrunk(Struct):
    before: StoredCase
    after: StoredCase
    """The same as `before` if nothing could go."""
    uncut_text: str
    """The file before, in the layout that it has after. A diff from this shows only what goes."""
    reason: str
    rate_before: FailureRate
    rate_after: FailureRate
    requests: int
    budget: int
    notes: list[str]

    @property
    def is_smaller(self) -> bool:
        return self.after.text != self.before.text


def line_count(text: str) -> int:
    return len(text.splitlines())


def shrink_case(
    stored: StoredCase,
    project: Project,
    budget: int = DEFAULT_BUDGET,
    on_progress: Callable[[ShrinkProgress], object] = lambda _: None,
    cancel: threading.Event | None = None,
) -> Shrunk:
    """Raises SpanpinError if the case does not fail, if the target does, or on `cancel`."""
    case, settings = stored.case, project.settings.run
    _require_red(case)
    progress = ShrinkProgress(budget, line_count(stored.text))

    def report() -> None:
        progress.requests = prober.meter.used
        on_progress(progress)

    def announce(activity: str, smallest: Case) -> None:
        progress.activity, progress.lines = activity, line_count(dump_case(smallest))
        report()

    prober = Prober(case, project, budget, cancel or threading.Event(), report)
    with closing(prober):
        oracle = Oracle(case, prober)
        progress.rate, progress.reason = oracle.rate, oracle.failure.reason
        search = PartSearch(case, [*needs_of(case), *_untested(case, settings)])
        shrinker = _Shrinker(search, oracle, prober, announce)
        with suppress(OutOfBudget):
            shrinker.run()
    if not (shrinker.confirmed or shrinker.is_finished):
        raise prober.out_of_budget()
    smaller = search.case_at(shrinker.confirmed)
    return Shrunk(
        stored,
        shrunk_file(stored, smaller, project) if smaller != case else stored,
        laid_out(stored.text),
        oracle.failure.reason,
        oracle.rate,
        shrinker.rate,
        prober.meter.used,
        budget,
        list(_notes(case, smaller, settings, prober, is_finished=shrinker.is_finished)),
    )


class _Shrinker:
    """Searches on few attempts, confirms on many, and goes back where that shows a mistake."""

    def __init__(
        self,
        search: PartSearch,
        oracle: Oracle,
        prober: Prober,
        announce: Callable[[str, Case], None],
    ) -> None:
        self.confirmed = 0
        """How many of the search's removals are."""
        self.rate = oracle.rate
        self.is_finished = False
        self._search, self._oracle, self._prober, self._announce = search, oracle, prober, announce

    def run(self) -> None:
        search = self._search
        while True:
            self._remove_parts()
            if search.depth == self.confirmed or self._confirm(search.depth):
                if not search.next_group():
                    self.is_finished = True
                if self.is_finished or not self._can_afford_more():
                    return
            else:
                self._go_back()

    def _can_afford_more(self) -> bool:
        """Until something is confirmed, it saves up for a second confirmation."""
        confirmations = 1 if self.confirmed or not self._search.depth else 2
        reserve = confirmations * self._oracle.rate.attempts + _SPARE_ATTEMPTS
        return self._prober.attempts_left >= min(reserve, self._prober.attempts_made * 2)

    def _remove_parts(self) -> None:
        search = self._search
        while self._can_afford_more() and (group := search.next_group()):
            activity = f"trying without parts of the {group[0].kind}"
            self._announce(activity, search.case_at(search.depth))
            search.try_without(group, self._oracle.seems_to_fail)

    def _confirm(self, depth: int) -> bool:
        case = self._search.case_at(depth)
        self._announce("confirming", case)
        if rate := self._oracle.confirm(case):
            self.confirmed, self.rate = depth, rate
        return rate is not None

    def _go_back(self) -> None:
        """Bisect for the first removal that spoils the failure."""
        spoilt = self._search.depth
        while spoilt - self.confirmed > 1:
            middle = (self.confirmed + spoilt) // 2
            if not self._confirm(middle):
                spoilt = middle
        self._search.take_back(self.confirmed)


def _require_red(case: Case) -> None:
    if case.retired:
        raise SpanpinError("the case is retired, so it does not run")
    if case.kind == "golden":
        raise SpanpinError("a golden case has no failure to keep; only an incident can shrink")
    if problem := own_verdict_problem(case):
        raise SpanpinError(problem)


def _untested(case: Case, settings: RunnerSettings) -> Iterator[Need]:
    """What the target does not take from the case. An attempt without it would prove nothing."""
    if settings.agent or settings.model.system_prompt:
        yield Need(PROMPT)
    if settings.agent or settings.model.tools:
        yield Need(TOOLS)
    for number, step in enumerate(case.recorded.steps if case.recorded and settings.agent else ()):
        if isinstance(step, ToolResult) and (
            settings.tools == "sandboxed" or step.name in settings.local_tools
        ):
            yield Need((*STEPS, number))


def _notes(
    case: Case, smaller: Case, settings: RunnerSettings, prober: Prober, *, is_finished: bool
) -> Iterator[str]:
    if not is_finished:
        yield (
            "Some parts are untried: the rest of the budget was too small to remove and confirm "
            f"more. Shrink it again, or use --budget {prober.ample_budget}."
        )
    if prober.is_estimate:
        yield "The agent reaches its model directly, so requests are estimated from the recording."
    todays = {"prompt": settings.model.system_prompt, "tools": settings.model.tools}
    if settings.agent:
        yield (
            "The prompt and the tools stay: the agent brings its own, so removing them would prove "
            "nothing. To shrink them too, use --model-url and --model."
        )
    elif names := " and ".join(name for name, path in todays.items() if path):
        yield f"The model got today's {names}, so the case's own were not tested, and stay."
    changed = {
        "system": smaller.input.system != case.input.system,
        "tools": smaller.input.tools != case.input.tools,
    }
    options = " ".join(f"--ignore {name}" for name, is_cut in changed.items() if is_cut)
    if options and not case.decision:
        yield f"An agent sends more than the case now holds, so `spanpin replay` needs {options}."
    if case.decision and len(smaller.input.messages) < len(case.input.messages):
        yield (
            "`spanpin check` still finds this decision in its source run. In other runs it looks "
            "for the shortened history, so it finds none or an earlier one."
        )
    if smaller != case:
        yield "Attempts show only that it still fails. Check that a fixed agent has what it needs."
