"""Review the redaction, finding by finding, and write the case."""

from collections.abc import Callable
from functools import partial
from os.path import relpath
from typing import cast

from textual.app import ComposeResult
from textual.binding import Binding

from spanpin.cases.authoring.author import Author
from spanpin.cases.review.choices import Choices
from spanpin.cases.review.review import Review, VerdictChanged
from spanpin.redaction.findings import Finding
from spanpin.units import counted
from spanpin_tui.screens.dialogs import Prompt, TextPrompt
from spanpin_tui.screens.page import Page
from spanpin_tui.screens.pin.written import WrittenPage
from spanpin_tui.session import Session
from spanpin_tui.views.preview import PreviewTarget, column_titles, finding_summary, side_by_side
from spanpin_tui.views.styled import (
    BOLD,
    FAINT,
    WARN,
    Line,
    entries,
    sensitive_lines,
    styled,
)
from spanpin_tui.widgets.canvas import Bar
from spanpin_tui.widgets.rows import ReportView


class PreviewPage(Page):
    GUIDE = (
        "Each personal value gets a believable fake. n steps through them; ctrl+s writes the case."
    )
    BINDINGS = [
        Binding("ctrl+s", "write", "write", tooltip="Write the case file"),
        Binding("n,tab", "step(1)", "next", tooltip="Next finding"),
        Binding("N,shift+tab", "step(-1)", "previous finding", show=False),
        Binding(
            "space", "toggle_finding", "keep", tooltip="Keep the original value, or redact it again"
        ),
        Binding("a", "add", "add", tooltip="Redact a phrase that was missed"),
        Binding("e", "edit", "edit", tooltip="Edit the replacement"),
        Binding("r", "rewrite", "rewrite", tooltip="Rewrite the whole text under the cursor"),
        Binding("f", "file", "file", tooltip="Show the file as it will be written"),
        Binding("q", "quit", "quit", show=False),
    ]

    def __init__(
        self, session: Session, author: Author, review: Review, choices: Choices, key: str
    ) -> None:
        super().__init__(session)
        self._author, self._review, self._key = author, review, key
        self._current: Finding | None = next(iter(review.findings), None)
        self._choices = choices
        self.report = ReportView(session, self._follow_cursor)
        self.report.marks_cursor_in_margin = True

    def breadcrumb(self) -> Line:
        findings = self._review.findings
        line = styled("Preview  ", BOLD) + styled(counted(len(findings), "finding"))
        if uncertain := sum(finding.uncertain for finding in findings):
            line += styled(f", {uncertain} uncertain", WARN)
        return line

    def body(self) -> ComposeResult:
        yield Bar(self.session, lambda width: [column_titles(width)])
        yield self.report
        yield Bar(self.session, self._finding_lines)

    def on_mount(self) -> None:
        self._refresh()

    def _refresh(self) -> None:
        findings = self._review.findings
        if self._current not in findings:
            self._current = next(iter(findings), None)
        self.report.lay_out(
            lambda width: side_by_side(self._review.passages(), self._current, width)
        )
        self.redraw()

    def _finding_lines(self, width: int) -> list[Line]:
        rule, finding = styled("─" * width, FAINT), self._current
        if finding is None:
            return [rule, styled(" No personal data was found. Read the text anyway.")]
        findings = self._review.findings
        position = styled(f" {findings.index(finding) + 1}/{len(findings)} ", BOLD)
        return [rule, position + finding_summary(finding)]

    @property
    def _target(self) -> PreviewTarget | None:
        return cast(PreviewTarget | None, self.report.target)

    def _follow_cursor(self) -> None:
        if (target := self._target) and target.findings and self._current not in target.findings:
            self._current = target.findings[0]
            self._refresh()

    def action_step(self, direction: int) -> None:
        """Go to the next or previous finding, in the order of the screen."""
        first_rows: dict[Finding, int] = {}
        for row, entry in enumerate(self.report.entries):
            if isinstance(entry.target, PreviewTarget):
                for finding in entry.target.findings:
                    first_rows.setdefault(finding, row)
        if order := list(first_rows):
            index = order.index(self._current) if self._current in order else -1
            self._current = order[(index + direction) % len(order)]
            self._refresh()
            self.report.go_to(first_rows[self._current])

    def _on_answer(self, change: Callable[[str], Finding | None]) -> Callable[[str], None]:
        """A dialog's callback that makes the change and selects the finding it returns."""

        def apply(text: str) -> None:
            self._current = change(text) or self._current
            self._refresh()

        return apply

    def action_toggle_finding(self) -> None:
        if self._current:
            self._choices.toggle(self._review, self._current)
            self._refresh()

    def action_add(self) -> None:
        self.app.push_screen(
            Prompt(
                self.session,
                "Also redact",
                self._on_answer(partial(self._choices.add, self._review)),
            )
        )

    def action_edit(self) -> None:
        if finding := self._current:
            change = self._on_answer(partial(self._choices.set_fake, self._review, finding))
            self.app.push_screen(Prompt(self.session, "Replace it with", change, finding.fake))

    def action_rewrite(self) -> None:
        if self.session.private:
            self.show_notice("Rewriting shows the text. Press P to leave private mode first.")
        elif target := self._target:
            change = self._on_answer(partial(self._choices.rewrite, self._review, target.passage))
            self.app.push_screen(
                TextPrompt(self.session, target.passage.where, change, target.passage.redacted)
            )

    def action_file(self) -> None:
        case, text = self._author.file_text(self._review, accept_changed_verdict=True)
        name = relpath(self._author.path_of(case))
        self.open("text", name, lambda width: entries(sensitive_lines(text, width, indent=1)))

    def action_quit(self) -> None:
        if not self._choices or self.confirm_by_repeat(
            "Your choices here are not saved. Press q again."
        ):
            self.app.exit()

    def action_write(self) -> None:
        try:
            case, text = self._author.file_text(self._review)
        except VerdictChanged as change:
            if not self.confirm_by_repeat(
                f"Warning: {change}. Press ctrl+s again to write it anyway."
            ):
                return
            case, text = self._author.file_text(self._review, accept_changed_verdict=True)
        path = self._author.write(case, text)
        self.session.drafts.forget(self._key)
        self.app.pop_screen()
        self.app.switch_screen(WrittenPage(self.session, case, path))
