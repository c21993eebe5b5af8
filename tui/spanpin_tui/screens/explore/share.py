"""A redacted summary of a run or an incident, to read over and then copy or save."""

import os
import re
from functools import partial
from pathlib import Path

from textual.binding import Binding

from spanpin.cases.upkeep.disclosure import opaque_id
from spanpin.cases.upkeep.incident_summary import incident_summary
from spanpin.cases.upkeep.timeline import run_summary
from spanpin.errors import SpanpinError
from spanpin.files import write_atomically
from spanpin.runs.run import Run
from spanpin_tui.screens.dialogs import Prompt
from spanpin_tui.screens.report import ReportLayout, ReportPage
from spanpin_tui.session import Session
from spanpin_tui.views.markdown import markdown_source


class SharePage(ReportPage):
    TITLE_TEXT = "Redacted summary"
    BINDINGS = [
        Binding("y", "copy", "copy", tooltip="Copy the Markdown"),
        Binding("s", "save", "save to a file", tooltip="Save the Markdown to a file"),
    ]

    def __init__(self, session: Session, subject: Run | str) -> None:
        """The subject is a run, or the filter for the runs that an incident hit."""
        super().__init__(session)
        self._subject, self._text = subject, ""

    def prepare(self) -> ReportLayout:
        settings = self.session.project.settings.redaction
        if isinstance(self._subject, Run):
            self._text = run_summary(self._subject, settings)
        else:
            self._text = incident_summary(self.store, self._subject, settings)
        return partial(markdown_source, self._text)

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

        name = "incident"
        if isinstance(run := self._subject, Run):
            words = re.findall(r"[A-Za-z0-9]+", opaque_id(run.run_id, run.trace_id)[:40])
            name = "-".join(["run", *words])
        self.app.push_screen(Prompt(self.session, "Save as", save, f"{name}.md"))
