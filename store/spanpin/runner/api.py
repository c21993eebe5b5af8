"""Run cases against the configured target. Nothing here prints."""

import threading
import time
from collections.abc import Collection, Sequence
from contextlib import closing
from functools import partial

from spanpin.cases.case import Case
from spanpin.cases.case_file import case_hash
from spanpin.cases.upkeep.history import (
    OUTCOMES,
    PastResult,
    RunOutcome,
    add_results,
    has_been_red,
    read_history,
)
from spanpin.config import FILE_NAME, Project
from spanpin.errors import SpanpinError
from spanpin.runner.attempt import OnAttempt, attempt
from spanpin.runner.fixing.edits import TextEdit
from spanpin.runner.fixing.trial import TrialTarget
from spanpin.runner.judge import configured_judge
from spanpin.runner.results import CaseResult
from spanpin.runner.scheduling import OnProgress, attempt_all
from spanpin.runner.targets.agent import AgentTarget
from spanpin.runner.targets.model import ModelTarget
from spanpin.runner.targets.target import Target


def run_configured(
    cases: Sequence[Case],
    project: Project,
    on_progress: OnProgress | None = None,
    cancel: threading.Event | None = None,
) -> list[CaseResult]:
    """One result for each case that is not retired. Raises SpanpinError if none can start."""
    with closing(Runner(project)) as runner:
        return runner.run(cases, on_progress, cancel)


class Runner:
    """A service that it has started keeps running from one `run` to the next, until `close`."""

    def __init__(
        self,
        project: Project,
        *,
        skip_judge: bool = False,
        recorded: Collection[RunOutcome] = OUTCOMES,
        edits: Sequence[TextEdit] = (),
    ) -> None:
        """`recorded` has the verdicts that go into the history.

        With `edits` it is a trial against the model, which says nothing of what ships. None go in.
        """
        self.target = TrialTarget(project, edits) if edits else _configured_target(project)
        self._recorded = () if edits else recorded
        self._project = project
        self._skip_judge = skip_judge

    def run(
        self,
        cases: Sequence[Case],
        on_progress: OnProgress | None = None,
        cancel: threading.Event | None = None,
        on_attempt: OnAttempt | None = None,
    ) -> list[CaseResult]:
        active = [case for case in cases if not case.retired]
        needs_judge = not self._skip_judge and any(case.expect.judge for case in active)
        make_attempt = partial(
            attempt,
            target=self.target,
            project=self._project,
            judge=configured_judge(self._project) if needs_judge else None,
            skip_judge=self._skip_judge,
            on_attempt=on_attempt,
        )
        results = attempt_all(active, self.target, make_attempt, on_progress, cancel)
        history = read_history(self._project)
        for result in results:
            result.was_red = has_been_red(history.get(result.case.id, ()))
        whole = (result for result in results if result.unsafe or result.ran_whole)
        self._add_to_history([result for result in whole if result.verdict in self._recorded])
        return results

    def close(self) -> None:
        self.target.close()

    def _add_to_history(self, results: list[CaseResult]) -> None:
        try:
            add_results(self._project, map(self._history_entry, results))
        except SpanpinError as error:
            for result in results:
                result.warning = str(error)

    def _history_entry(self, result: CaseResult) -> PastResult:
        return PastResult(
            case_id=result.case.id,
            case_hash=case_hash(result.case),
            time_ns=time.time_ns(),
            verdict=result.verdict,
            passes=result.passes,
            attempts=len(result.attempts),
            flaky=result.flaky,
            target=self.target.label,
            use_case=result.case.source.use_case,
        )


def _configured_target(project: Project) -> Target:
    if not project.settings.run.has_target:
        raise SpanpinError(
            "nothing to run the cases against; "
            f"set `run.agent` or `run.model` in {FILE_NAME}, or give `spanpin run` an --agent"
        )
    return AgentTarget(project) if project.settings.run.agent else ModelTarget(project)
