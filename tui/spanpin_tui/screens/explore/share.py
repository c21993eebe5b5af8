"""A redacted summary of a run, to read over and then copy or save."""

import os
import re
from pathlib import Path

from textual.binding import Binding

from spanpin.cases.upkeep.timeline import run_summary
from spanpin.errors import SpanpinError
from spanpin.files import write_atomically
from spanpin.runs.run import Run
from spanpin_tui.screens.dialogs import Prompt
from spanpin_tui.screens.report import ReportLayout, ReportPage
from spanpin_tui.session import Session
from spanpin_tui.views.styled import entries, sensitive_lines


class SharePage(ReportPage):
    TITLE_TEXT = "Redacted summary"
    BINDINGS = [
        Binding("y", "copy", "copy", tooltip="Copy the Markdown"),
        Binding("s", "save", "save to a file", tooltip="Save the Markdown to a file"),
    ]

    def __init__(self, session: Session, run: Run) -> None:
        super().__init__(session)
        self._run, self._text = run, ""

    def prepare(self) -> ReportLayout:
        self._text = run_summary(self._run, self.session.project.settings.redaction)
        return lambda width: entries(sensitive_lines(self._text, width, indent=1))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("copy", "save"):
            return bool(self._text)
        return super().check_action(action, parameters)

    def action_copy(self) -> None:
        self.copy(self._text, "the summary")

    def action_save(self) -> None:
        def save(name: str) -> None:
            if not name.strip():
                raise SpanpinError("give the file a name")
            # Path.expanduser would raise on an unknown user, as in ~typo.
            path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111
            write_atomically(path, self._text.encode(), replace=False)
            self.show_notice(f"Saved as {path}")

        name = re.sub(r"[^A-Za-z0-9]+", "-", f"run {self._run.run_id[:40]}")
        self.app.push_screen(Prompt(self.session, "Save as", save, f"{name}.md"))
