"""Review the redaction, finding by finding, and write the case."""

from collections.abc import Callable
from functools import partial
from os.path import relpath
from typing import cast

from textual.app import ComposeResult
from textual.binding import Binding

from spanpin.cases.authoring.author import Author
from spanpin.cases.case import Case
from spanpin.cases.review.choices import Choices
from spanpin.cases.review.review import Review, VerdictChanged
from spanpin.errors import SpanpinError
from spanpin.redaction.findings import Finding
from spanpin.units import counted
from spanpin_tui.screens.dialogs import Prompt, TextPrompt
from spanpin_tui.screens.page import Page
from spanpin_tui.screens.pin.written import WrittenPage
from spanpin_tui.session import Session
from spanpin_tui.views.preview import (
    PreviewTarget,
    SideBySide,
    column_titles,
    finding_summary,
    question_lines,
)
from spanpin_tui.views.styled import (
    BOLD,
    FAINT,
    WARN,
    Line,
    entries,
    paragraph,
    sensitive_lines,
    styled,
)
from spanpin_tui.widgets.canvas import Bar
from spanpin_tui.widgets.rows import ReportView

_UNJUDGED = "spanpin cannot find names in the language of some texts, so rewrite them with r"
_CHANGES = (
    "answer",
    "never",
    "toggle_finding",
    "toggle_kind",
    "toggle_field",
    "add",
    "edit",
    "rewrite",
)


class PreviewPage(Page):
    BINDINGS = [
        Binding("ctrl+s", "write", "write", tooltip="Write the case file"),
        Binding(
            "y", "answer(False)", "personal", show=False, tooltip="Replace it, and ask the next"
        ),
        Binding(
            "x", "answer(True)", "not personal", show=False, tooltip="Keep it, and ask the next"
        ),
        Binding(
            "w",
            "never",
            "never a person",
            show=False,
            tooltip="Keep it, and note that in spanpin.yaml",
        ),
        Binding("n,tab", "step(1)", "next", tooltip="Next finding"),
        Binding("N,shift+tab", "step(-1)", "previous finding", show=False),
        Binding(
            "space", "toggle_finding", "keep", tooltip="Keep the original value, or redact it again"
        ),
        Binding("K", "toggle_kind", "kind", tooltip="Keep or redact all findings of this kind"),
        Binding("F", "toggle_field", "field", tooltip="Keep or redact those in this field"),
        Binding("a", "add", "add", tooltip="Redact a phrase that was missed"),
        Binding("e", "edit", "edit", tooltip="Edit the replacement"),
        Binding("r", "rewrite", "rewrite", tooltip="Rewrite the whole text under the cursor"),
        Binding("f", "file", "file", tooltip="Show the file as it will be written"),
        Binding("q", "quit", "quit", show=False),
    ]

    def __init__(
        self,
        session: Session,
        author: Author,
        review: Review,
        layout: SideBySide,
        choices: Choices,
        key: str,
    ) -> None:
        super().__init__(session)
        self._author, self._review, self._key = author, review, key
        self._current: Finding | None = next(iter(review.questions or review.findings), None)
        self._side_by_side, self._choices = layout, choices
        self.report = ReportView(session, self._follow_cursor)
        self.report.marks_cursor_in_margin = True

    def breadcrumb(self) -> Line:
        findings = self._review.findings
        line = styled("Preview  ", BOLD) + styled(counted(len(findings), "finding"))
        if doubtful := len(self._review.questions):
            line += styled(f", {doubtful} doubtful", WARN)
        return line

    def body(self) -> ComposeResult:
        yield Bar(self.session, self._head_lines)
        yield self.report
        yield Bar(self.session, self._finding_lines)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return "file" not in self.jobs or action not in _CHANGES  # the job is reading the review

    def on_mount(self) -> None:
        self._refresh()
        if self._current and self._current.uncertain:
            self.call_after_refresh(self._select, self._current)

    def _head_lines(self, width: int) -> list[Line]:
        warnings = (f"! {warning}" for warning in self._review.warnings())
        lines = [
            line
            for text in warnings
            for line in paragraph(text, width, WARN, indent=1, is_ours=True)
        ]
        lines += question_lines(self._review, self._current, width, self.app.size.height // 5)
        return [*lines, column_titles(width)]

    def _refresh(self) -> None:
        findings = self._review.findings
        if self._current not in findings:
            self._current = next(iter(findings), None)
        self.report.lay_out(lambda width: self._side_by_side.lines(self._current, width))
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

    def _first_rows(self) -> dict[Finding, int]:
        first_rows: dict[Finding, int] = {}
        for row, entry in enumerate(self.report.entries):
            if isinstance(entry.target, PreviewTarget):
                for finding in entry.target.findings:
                    first_rows.setdefault(finding, row)
        return first_rows

    def _select(self, finding: Finding) -> None:
        self._current = finding
        self._refresh()
        self.report.go_to(self._first_rows().get(finding, self.report.cursor))

    def action_step(self, direction: int) -> None:
        """Go through the questions, and then the other findings in the order of the screen."""
        if order := list(dict.fromkeys([*self._review.questions, *self._first_rows()])):
            index = order.index(self._current) if self._current in order else -1
            self._select(order[(index + direction) % len(order)])

    def action_answer(self, keep: bool) -> None:
        if (finding := self._current) is None or not finding.uncertain:
            self.show_notice("This is for doubtful words. Press space to keep any other finding.")
            return
        self._choices.decide(self._review, [finding], keep=keep)
        waiting = (one for one in self._review.questions if one not in self._review.answered)
        self._select(next(waiting, finding))

    def action_never(self) -> None:
        if self._current and self._current.uncertain:
            self._author.remember_word(self._current.original)
            self.show_notice("Saved under redaction.vocabulary in spanpin.yaml.")
        self.action_answer(keep=True)

    def _on_answer(self, change: Callable[[str], Finding | None]) -> Callable[[str], None]:
        """A dialog's callback that makes the change and selects the finding it returns."""

        def apply(text: str) -> None:
            self._current = change(text) or self._current
            self._refresh()

        return apply

    def action_toggle_finding(self) -> None:
        self._toggle([self._current] if self._current else [])

    def action_toggle_kind(self) -> None:
        label = self._current.label if self._current else ""
        self._toggle([finding for finding in self._review.findings if finding.label == label])

    def action_toggle_field(self) -> None:
        self._toggle(self._review.in_field(self._target.passage.where) if self._target else [])

    def _toggle(self, findings: list[Finding]) -> None:
        """Keeping many doubtful words at once must not keep a certain value with them."""
        if current := self._current:
            alike = [finding for finding in findings if finding.uncertain == current.uncertain]
            keep = not current.kept
            self._choices.decide(self._review, alike, keep=keep)
            self._refresh()
            if len(alike) > 1:
                self.show_notice(f"{len(alike)} values are {'kept' if keep else 'replaced'}.")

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
        def show(file: tuple[Case, str]) -> None:
            case, text = file
            name = relpath(self._author.path_of(case))
            self.open("text", name, lambda width: entries(sensitive_lines(text, width, indent=1)))

        self.jobs.start("file", partial(self._file, accept_changed_verdict=True), show)

    def _file(self, *, accept_changed_verdict: bool) -> tuple[Case, str]:
        return self._author.file_text(self._review, accept_changed_verdict=accept_changed_verdict)

    def action_quit(self) -> None:
        if not self._choices or self.confirm_by_repeat(
            "Your choices here are not saved. Press q again."
        ):
            self.app.exit()

    def action_write(self) -> None:
        def prepare() -> tuple[tuple[Case, str], list[str]]:
            objections = [_UNJUDGED] if self._review.unjudged() else []
            try:
                return self._file(accept_changed_verdict=False), objections
            except VerdictChanged as change:
                return self._file(accept_changed_verdict=True), [*objections, str(change)]

        self.jobs.start("file", prepare, lambda prepared: self._write(*prepared))

    def _write(self, file: tuple[Case, str], objections: list[str]) -> None:
        warning = f"Warning: {'; '.join(objections)}. Press ctrl+s again to write it anyway."
        if not self.is_current or (objections and not self.confirm_by_repeat(warning)):
            return
        case, text = file
        try:
            path = self._author.write(case, text)
        except SpanpinError as error:
            self.show_error(error)
            return
        self.session.drafts.forget(self._key)
        self.app.pop_screen()
        self.app.switch_screen(WrittenPage(self.session, case, path))
