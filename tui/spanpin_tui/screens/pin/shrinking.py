"""Shrink a case: the progress against the budget, then the diff, and one key to write it."""

import threading

from textual.binding import Binding

from spanpin.cases.editing import replace_text
from spanpin.cases.suite import StoredCase
from spanpin.config import Project
from spanpin.errors import SpanpinError
from spanpin.runner.shrinking.api import (
    DEFAULT_BUDGET,
    ShrinkProgress,
    Shrunk,
    line_count,
    shrink_case,
)
from spanpin_tui.screens.report import ReportLayout, ReportPage
from spanpin_tui.session import Session
from spanpin_tui.views.file_diff import file_diff
from spanpin_tui.views.shrinking import progress_lines, summary_lines
from spanpin_tui.views.styled import (
    BLANK,
    BOLD,
    GOOD,
    Line,
    ReportLine,
    entries,
    sensitive_lines,
    styled,
)

_REFRESH_S = 0.2


class ShrinkPage(ReportPage):
    """It starts to shrink, and so to spend requests, as soon as it opens. Leaving it stops that.

    `stored` is the case as it is on disk. `project` names the target, and is by default the
    session's. `budget` is the most requests to the model and the judge. The file may have changed
    once the page is closed, so a screen that shows the case should read it again when it resumes.
    """

    TITLE_TEXT = "Shrink"
    BINDINGS = [
        Binding("w", "write", "write", tooltip="Replace the case with the smaller one"),
        Binding("d", "toggle_diff", "diff or file", tooltip="Show the diff or the smaller file"),
        Binding("escape", "stop", "stop", tooltip="Stop, and leave the case as it is"),
        Binding("escape,h,left", "leave", "back", tooltip="Go back"),
    ]

    def __init__(
        self,
        session: Session,
        stored: StoredCase,
        project: Project | None = None,
        budget: int = DEFAULT_BUDGET,
    ) -> None:
        super().__init__(session)
        self._stored, self._project = stored, project or session.project
        self._progress = ShrinkProgress(budget, line_count(stored.text))
        self._cancel = threading.Event()
        self._shrunk: Shrunk | None = None
        self._shows_diff = True
        self._is_written = False

    def subtitle(self) -> Line:
        return styled(self._stored.case.id)

    def guide(self) -> str:
        if self._can_write:
            return "The lines marked - can go, and it still fails. Press w to write it."
        return "" if self._shrunk else "spanpin removes parts, and checks that it still fails."

    def on_mount(self) -> None:
        self.set_interval(_REFRESH_S, self._show_progress)

    def on_unmount(self) -> None:
        self._cancel.set()

    def prepare(self) -> ReportLayout:
        def note(progress: ShrinkProgress) -> None:
            self._progress = progress

        budget = self._progress.budget
        self._shrunk = shrink_case(self._stored, self._project, budget, note, self._cancel)
        return self._result

    def _show_progress(self) -> None:
        if "report" in self.jobs:
            before = line_count(self._stored.text)
            self.report.lay_out(
                lambda width: [BLANK, *entries(progress_lines(self._progress, before, width))]
            )

    def _result(self, width: int) -> list[ReportLine]:
        if not (shrunk := self._shrunk):
            return []
        lines = [[], *summary_lines(shrunk, width), []]
        if self._is_written:
            lines[1:1] = [styled(f"✓ Wrote {shrunk.after.path.name}", f"{BOLD} {GOOD}"), []]
        if self._shows_diff:
            return entries(lines + file_diff(shrunk.uncut_text, shrunk.after.text, width))
        return entries([*lines, *sensitive_lines(shrunk.after.text, width, indent=0)])

    @property
    def _can_write(self) -> bool:
        return bool(self._shrunk and self._shrunk.is_smaller and not self._is_written)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_running = "report" in self.jobs
        enabled = {
            "write": self._can_write and not is_running,
            "toggle_diff": bool(self._shrunk and self._shrunk.is_smaller),
            "stop": is_running,
            "leave": not is_running,
        }
        return enabled.get(action, super().check_action(action, parameters))

    def action_write(self) -> None:
        if not self._shrunk:
            return
        try:
            replace_text(self._stored, self._shrunk.after.text)
        except SpanpinError as error:
            self.show_error(error)
            return
        self._is_written, self._shows_diff = True, False
        self._show_anew()

    def action_toggle_diff(self) -> None:
        self._shows_diff = not self._shows_diff
        self._show_anew()

    def _show_anew(self) -> None:
        self.present(self._result)
        self.report.go_to(0)

    async def action_stop(self) -> None:
        await self.app.run_action("go_back")

    async def action_leave(self) -> None:
        """Each request has been paid for, so one slip must not throw the result away."""
        if not self._can_write or self.confirm_by_repeat("Not written yet. Again to discard it."):
            await self.app.run_action("go_back")
