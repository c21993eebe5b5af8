"""Run a case and watch its attempts; then edit, run again, and compare."""

import threading
from contextlib import closing
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal

from spanpin.cases.case import Case
from spanpin.cases.case_file import case_hash
from spanpin.cases.selection import distinct
from spanpin.cases.suite import StoredCase, load_case, readable_cases
from spanpin.cases.upkeep.history import PastResult, add_results, read_history, withdraw_results
from spanpin.errors import SpanpinError
from spanpin.files import read_text
from spanpin.runner.api import Runner
from spanpin.runner.fixing.agent_files import AgentFiles
from spanpin.runner.fixing.comparison import Comparison
from spanpin.runner.fixing.edits import TextEdit, as_diff
from spanpin.runner.fixing.trial import Trial
from spanpin.runner.overrides import verdicts_that_count
from spanpin.runner.results import Attempt, CaseResult
from spanpin.units import counted
from spanpin_tui.screens.page import Page
from spanpin_tui.screens.suite import case_actions
from spanpin_tui.screens.suite.attempt_tree import AttemptTrees
from spanpin_tui.screens.suite.fixing import FixDialogs
from spanpin_tui.session import Session
from spanpin_tui.views import attempts as views
from spanpin_tui.views.file_diff import file_diff
from spanpin_tui.views.styled import BAD, BOLD, FAINT, KEY, WARN, Line, entries, paragraph, styled
from spanpin_tui.views.suite import attempts_text
from spanpin_tui.widgets.canvas import Bar
from spanpin_tui.widgets.rows import ReportView

_SIDE_BY_SIDE = 150  # from this width on
_REDRAW_S = 0.1
_ATTEMPTS_WITHOUT_ASKING = 50


class AttemptsPage(Page):
    """It runs the case as soon as it opens. Leaving it stops the attempts."""

    DEFAULT_CSS = """
    AttemptsPage ReportView { margin-left: 1; width: 3fr; }
    AttemptsPage #side { margin: 0 1 0 3; width: 2fr; }
    """
    BINDINGS = [
        Binding("x", "stop", "stop", tooltip="Stop the attempts"),
        Binding("enter,l,right", "choose", "open", tooltip="Open the attempt as a tree"),
        Binding("r", "run", "run", tooltip="Run the case again"),
        Binding("a", "run_all", "all", tooltip="Run the rest of the suite too"),
        Binding("e", "edit", "edit", tooltip="Edit the prompt or a tool's description in $EDITOR"),
        Binding("f", "demo_fix", "fix", tooltip="In the demo, make the edit that fixes the agent"),
        Binding("w", "keep", "keep", tooltip="Keep a trial's edit as a file or a diff"),
        Binding("u", "undo", "undo", tooltip="Take the edits back, or make them again"),
        case_actions.SHRINK_BINDING,
        case_actions.POSTMORTEM_BINDING,
        Binding("t", "target", "target", tooltip="Run against another agent or model"),
        Binding("y", "copy_diff", "copy the diff"),
        Binding("h,left", "app.go_back", show=False),
    ]

    def __init__(self, session: Session, stored: StoredCase) -> None:
        super().__init__(session)
        self.stored = stored
        self.comparison = Comparison()
        self.others: list[Case] = []
        """The rest of the suite."""
        self._reached: list[Case] = []
        """Those of the others that `a` runs."""
        self._project = session.target
        self._files = AgentFiles(self._project.root)
        self._withdrawn: list[PastResult] = []
        """The results of the edits that are undone."""
        self._restored: list[PastResult] = []
        self._trial: Trial | None = None
        self._agent_label = self._problem = ""
        self._cancel = threading.Event()
        self._redraw_is_due = False
        self._trees = AttemptTrees(self)
        self._report = ReportView(session, self._show_selected)
        self._side = ReportView(session, id="side")
        self._side.can_focus = False

    @property
    def case(self) -> Case:
        return self.stored.case

    @property
    def edits(self) -> list[TextEdit]:
        return (self._trial or self._files).edits

    @property
    def is_trial(self) -> bool:
        return bool(self._trial and self._trial.edits)

    @property
    def is_against_agent(self) -> bool:
        return self._trial is None

    @property
    def is_busy(self) -> bool:
        return "run" in self.jobs or "target" in self.jobs

    def breadcrumb(self) -> Line:
        return styled("Attempts  ", BOLD) + styled(self.case.id)

    def body(self) -> ComposeResult:
        yield Bar(self.session, self._head_lines)
        yield Horizontal(self._report, self._side)
        yield Bar(self.session, self._cost_lines)

    def on_mount(self) -> None:
        self._take_target()

    def on_resize(self) -> None:
        self._show()

    def on_unmount(self) -> None:
        self._cancel.set()
        self._trees.close()

    def on_screen_resume(self) -> None:
        if not self.is_busy:
            self._reread()

    def _head_lines(self, width: int) -> list[Line]:
        lines = views.head(self.case, self.others, self.comparison, is_trial=self.is_trial)
        lines += views.about_target(self.session.project, self._project, self.edits, width)
        return [*lines, *paragraph(self._problem, width, BAD, indent=1)] if self._problem else lines

    def _cost_lines(self, width: int) -> list[Line]:
        if self.is_busy:
            results = self.comparison.now.values()
            left = sum(result.case.attempts - len(result.attempts) for result in results)
            state = "Stopping…" if self._cancel.is_set() else f"{counted(left, 'attempt')} to go."
            return [styled(f" {state}", WARN) + styled(" Leaving this screen stops them.", FAINT)]
        this = attempts_text(self.case.attempts, self.session)
        line = styled(" r", KEY) + styled(f" starts {this}", FAINT)
        if self._reached:
            others = counted(len(self._reached), "other case")
            line += styled("  a", KEY) + styled(
                f" starts {self._all_attempts:,}, with {others}", FAINT
            )
        return [line]

    @property
    def _all_attempts(self) -> int:
        return sum(case.attempts for case in (self.case, *self._reached))

    def _show(self) -> None:
        self._redraw_is_due = False
        self._side.display = self.app.size.width >= _SIDE_BY_SIDE
        self._report.lay_out(
            partial(
                views.report, self.case, self.others, self._reached, self.comparison, self.edits
            )
        )
        self._show_selected()
        self.refresh_bindings()
        self.redraw()

    def _back_to_top(self) -> None:
        """The next layout puts the cursor on its first row."""
        self._report.lay_out(lambda _: [])

    def _show_selected(self) -> None:
        if self._side.display:
            self._side.lay_out(partial(views.detail, self._report.target, self.comparison))

    def _take_target(self) -> None:
        """Start afresh with the session's target, and run the case."""

        def read() -> tuple[dict[str, list[PastResult]], str]:
            readable_cases(project)  # which parses them here, and not on the event loop
            with closing(Runner(project)) as runner:
                return read_history(project), runner.target.label

        def start(found: tuple[dict[str, list[PastResult]], str]) -> None:
            self._reread()
            if not self._trial:
                self._agent_label = found[1]
            if not self.edits:
                self.comparison.recall([self.case, *self.others], *found)
            self._run([self.case])
            if self._trial and self._trial.undone:
                self.show_notice("You have tried an edit before. Press u to make it again.")

        project = self._project = self.session.target
        self._trial = None if project.settings.run.agent else Trial(project, self.case)
        self.comparison = Comparison()
        self.jobs.start("target", read, start, self._failed)
        self._show()

    def _run(self, cases: list[Case]) -> None:
        def job() -> list[CaseResult]:
            with closing(Runner(project, recorded=recorded, edits=edits)) as runner:
                return runner.run(cases, None, cancel, partial(self.call_later, arrived))

        def arrived(case: Case, attempt: Attempt) -> None:
            self.comparison.add(case, attempt)
            if not self._redraw_is_due:
                self._redraw_is_due = True
                self.set_timer(_REDRAW_S, self._show)

        def finished(results: list[CaseResult]) -> None:
            self.comparison.finish(results)
            if unsafe := next((result for result in results if result.unsafe), None):
                self._problem = f"Stopped, as no further attempt is safe: {unsafe.reasons[0]}"
            self._show()

        project, edits = self._project, self.edits if self.is_trial else []
        recorded = verdicts_that_count(self.session.project, project)
        self._problem, self._cancel = "", (cancel := threading.Event())
        self.comparison.start(cases)
        self.jobs.start("run", job, finished, self._failed)
        self._show()

    def _failed(self, error: SpanpinError) -> None:
        self.comparison.finish([])
        self._problem = f"{error}. Press t to choose another target."
        self._show()

    def _reread(self) -> None:
        """Cases may have been shrunk or edited meanwhile, and the agent's files too."""
        known = {case.id: case for case in (self.case, *self.others)}
        try:
            self.stored = load_case(self.stored.path)
            stored, problems = readable_cases(self._project)
            cases = distinct([self.stored, *stored])
            self.others = [case for case in cases[1:] if not case.retired]
            for case in cases:
                if (old := known.get(case.id, case)) != case and case_hash(old) != case_hash(case):
                    self.comparison.forget(case.id)
            if self._trial:
                self._trial.case = self.case
            self._edits_changed()
            if problems:
                self.show_error(f"Left out of the suite: {problems[0]}")
        except SpanpinError as error:
            self.show_error(error)

    def _edits_changed(self) -> None:
        self._files.refresh()
        if self.comparison.set_edits(self.edits):
            self._back_to_top()
        self._reached = self._trial.reached(self.others) if self._trial else self.others
        self._show()
        if (since := self._files.edited_ns) and not self._files.edits:
            self._files.edited_ns = 0  # it was a trial after all
            restored, self._restored = self._restored, []
            withdrawn = withdraw_results(self._project, self._agent_label, since, restored)
            self._withdrawn = self._withdrawn or withdrawn
        if not self._files.undone:
            self._withdrawn = []

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_idle = not self.is_busy
        return {
            "stop": "run" in self.jobs,
            "run": is_idle,
            "run_all": is_idle and bool(self._reached),
            "edit": is_idle,
            "demo_fix": is_idle and self.session.guided and not self._trial,
            "keep": is_idle and self.is_trial,
            "undo": is_idle and bool(self.edits or (self._trial or self._files).undone),
            "shrink": is_idle
            and not self.is_trial
            and self.comparison.verdict(self.case.id) == "fail",
            "target": is_idle,
            "copy_diff": bool(self.edits),
        }.get(action, True)

    def action_stop(self) -> None:
        self._cancel.set()
        self.redraw()

    def action_run(self) -> None:
        self._reread()
        self._run([self.case])

    def action_run_all(self) -> None:
        self._reread()
        warning = f"That is {attempts_text(self._all_attempts, self.session)}. Press a again."
        if self._all_attempts <= _ATTEMPTS_WITHOUT_ASKING or self.confirm_by_repeat(warning):
            self._back_to_top()
            self._run([self.case, *self._reached])

    def action_choose(self) -> None:
        match self._report.target:
            case views.ShownAttempt(attempt=Attempt() as attempt):
                self._trees.open(attempt)
            case TextEdit(name, before, after):
                self.open("text", name, lambda width: entries(file_diff(before, after, width)))

    def on_rows_chosen(self) -> None:
        self.action_choose()

    def action_edit(self) -> None:
        def edited() -> None:
            self._edits_changed()
            if self.edits == before:
                self.show_notice("Nothing has changed. An editor with a window may need --wait.")

        before, dialogs = self.edits, FixDialogs(self, self.case, edited)
        if self.session.private:
            self.show_notice("Editing shows the text. Press P to leave private mode first.")
        elif self._trial:
            dialogs.edit_trial(self._trial)
        else:
            dialogs.edit_agent(self._files)

    def action_demo_fix(self) -> None:
        before = self._files.watch(prompt := self._project.root / "prompt.md")
        self._files.write(prompt, before, read_text(prompt.with_name("prompt.fixed.md")))
        self._edits_changed()

    def action_keep(self) -> None:
        if self._trial:
            FixDialogs(self, self.case, self._edits_changed).keep(self._trial)

    def action_undo(self) -> None:
        edited = self._trial or self._files
        try:
            edited.toggle()
            if not self._trial and not edited.undone:
                self._restored = self._withdrawn
                add_results(self._project, self._restored)
        finally:  # if it refuses, the screen shows the change that is in the way
            self._edits_changed()
        if edited.undone:
            self.show_notice("The edit is undone. Press u to make it again.")

    def action_copy_diff(self) -> None:
        self.copy(as_diff(self.edits), "the diff")

    def action_target(self) -> None:
        case_actions.ask_for_target(self, self.case, self._take_target)

    def action_shrink(self) -> None:
        case_actions.shrink_case(self, self.stored)

    def action_postmortem(self) -> None:
        self.open("postmortem", self.stored)
