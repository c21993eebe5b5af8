"""A case's postmortem, to fill in, read over and write."""

from functools import partial

from textual.binding import Binding

from spanpin.cases.suite import StoredCase
from spanpin.cases.upkeep.history import read_history
from spanpin.cases.upkeep.postmortem import (
    Findings,
    findings_in,
    postmortem_path,
    postmortem_text,
    redact_answers,
)
from spanpin.db.filter.syntax import parse
from spanpin.errors import SpanpinError
from spanpin.files import read_text, write_atomically
from spanpin_tui.screens.dialogs import Prompt
from spanpin_tui.screens.report import ReportLayout, ReportPage
from spanpin_tui.session import Session
from spanpin_tui.views.markdown import markdown_source
from spanpin_tui.views.styled import FAINT, GOOD, WARN, Line, styled

_QUESTIONS = {"fix": "What was changed?", "stage": "How far is it rolled out?", "owner": "Owner"}


class PostmortemPage(ReportPage):
    """Once the file exists, this shows the file, and changes nothing."""

    TITLE_TEXT = "Postmortem"
    BINDINGS = [
        Binding("ctrl+s,w", "write", "write", tooltip="Write the postmortem to its file"),
        Binding("f", "answer('fix')", "fix", tooltip="Say what was changed"),
        Binding("s", "answer('stage')", "stage", tooltip="Say how far the fix is rolled out"),
        Binding("o", "answer('owner')", "owner", tooltip="Name the owner"),
        Binding("i", "impact", "runs hit", tooltip="Type a filter for the runs that were hit"),
        Binding("y", "copy", "copy", tooltip="Copy the Markdown"),
    ]

    def __init__(self, session: Session, stored_case: StoredCase) -> None:
        super().__init__(session)
        self._stored = stored_case
        self._path = postmortem_path(session.project, stored_case.case)
        self._answers: dict[str, str] = {}
        self._findings: Findings | None = None
        self._text = ""
        self.is_written = False

    def subtitle(self) -> Line:
        if not self._text:
            return []
        state = styled("on disk", GOOD) if self.is_written else styled("not written", WARN)
        return state + styled(f"  {self._path.name}", FAINT)

    def prepare(self) -> ReportLayout:
        project, stored = self.session.project, self._stored
        self.is_written = self._path.exists()
        if self.is_written:
            self._text = read_text(self._path)
        else:
            self._findings = self._findings or self._find("")
            answers = redact_answers(self._answers, stored.case, project.settings.redaction)
            results = read_history(project).get(stored.case.id, [])
            self._text = postmortem_text(stored, answers, None, results, self._findings)
        return partial(markdown_source, self._text)

    def _find(self, filter_: str) -> Findings:
        settings = self.session.project.settings.redaction
        return findings_in(self.store, self._stored.case, settings, filter_)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("write", "answer", "impact"):
            return bool(self._text) and not self.is_written
        if action == "copy":
            return bool(self._text)
        return super().check_action(action, parameters)

    def action_answer(self, name: str) -> None:
        def use(text: str) -> None:
            self._answers[name] = text.strip()
            self.reload()

        so_far = self._answers.get(name, "")
        self.app.push_screen(Prompt(self.session, _QUESTIONS[name], use, so_far))

    def action_impact(self) -> None:
        def show(findings: Findings) -> None:
            self._findings = findings
            self.reload()

        def use(filter_: str) -> None:
            parse(filter_)
            self.jobs.start("impact", partial(self._find, filter_), show)

        so_far = self._findings.filter if self._findings else ""
        self.app.push_screen(Prompt(self.session, "The runs that were hit", use, so_far))

    def action_copy(self) -> None:
        self.copy(self._text, "the postmortem")

    def action_write(self) -> None:
        if "report" in self.jobs or "impact" in self.jobs:
            self.show_notice("Your last change is still being worked in. Press again.", WARN)
            return
        unreviewed = "Nobody has reviewed this case's redaction. Read this, then press again."
        if not self._stored.case.reviewed and not self.confirm_by_repeat(unreviewed):
            return
        try:
            write_atomically(self._path, self._text.encode(), replace=False)
        except SpanpinError as error:
            self.show_error(error)
        else:
            self.show_notice(f"Written to {self._path}", GOOD)
            self.reload()
