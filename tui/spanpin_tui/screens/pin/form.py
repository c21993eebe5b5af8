"""The case form: say what should have happened, and see the verdict as you type."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from rich.cells import cell_len
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll

from spanpin.cases.authoring.advice import (
    damage_warning,
    duplicate_warning,
    idle_warning,
    missing_input_warning,
)
from spanpin.cases.authoring.author import Author
from spanpin.cases.authoring.defaults import with_defaults
from spanpin.cases.authoring.draft import Draft, DraftFieldError, draft_of
from spanpin.cases.authoring.proposal import Proposal, propose
from spanpin.cases.case import SEVERITIES, Case
from spanpin.cases.grading.graders import grade
from spanpin.cases.review.choices import Choices
from spanpin.cases.review.review import Review
from spanpin.cases.suite import StoredCase
from spanpin.cases.upkeep.duplicates import request_of
from spanpin.errors import SpanpinError
from spanpin.runs.ids import short_id
from spanpin.runs.run import STATUSES, Run, Step
from spanpin.text import one_line
from spanpin_tui.screens.dialogs import MultiPicker, Option, Picker
from spanpin_tui.screens.page import Page
from spanpin_tui.screens.pin.preview import PreviewPage
from spanpin_tui.session import Session
from spanpin_tui.views.fields import FIELDS, Field
from spanpin_tui.views.preview import SideBySide
from spanpin_tui.views.span_tree import span_label
from spanpin_tui.views.styled import (
    BAD,
    BOLD,
    FAINT,
    GOOD,
    WARN,
    Line,
    fit,
    paragraph,
    sensitive,
    styled,
)
from spanpin_tui.widgets.canvas import Bar
from spanpin_tui.widgets.form_fields import LABEL_WIDTH, FieldRow, Pressable
from spanpin_tui.widgets.line_input import LineInput

_CHOICES = {"status": STATUSES, "severity": SEVERITIES, "kind": ("incident", "golden")}
_VERDICT_LINES = 3
_FRAME_LINES = 11
_TYPING_PAUSE_S = 0.1  # grading a long run would slow the letters that follow


class FormPage(Page):
    AUTO_FOCUS = "LineInput"
    GUIDE = "An incident case must be RED here, and a golden one GREEN. Press ctrl+s to continue."
    BINDINGS = [
        Binding("ctrl+s", "preview", "preview", priority=True, tooltip="Review the redaction"),
        Binding("down", "app.focus_next", "next field", priority=True),
        Binding("up", "app.focus_previous", "previous field", show=False, priority=True),
        Binding(
            "ctrl+o", "others", "affected runs", tooltip="List the other runs that fail this case"
        ),
        Binding("ctrl+r", "start_over", "start over", tooltip="Discard your edits"),
    ]

    def __init__(
        self, session: Session, author: Author, proposal: Proposal, subject: Line, key: str
    ) -> None:
        super().__init__(session)
        self._author, self._proposal, self._subject, self._key = author, proposal, subject, key
        draft = proposal.draft.changed_by(session.drafts.of(key).edits)
        given = {"message": author.base.input.messages, "system": author.base.input.system}
        if author.damage:  # what is left may be an earlier turn, so it can be replaced
            del given["message"]
        self._rows = [
            FieldRow(session, field, getattr(draft, field.name), self._pick)
            for field in FIELDS
            if not given.get(field.name)
        ]
        self._folded = [row for row in self._rows if not row.field.common and not row.value]
        self._more = Pressable(session, self._more_line, lambda _: self._toggle_more())
        self._verdict_bar = Bar(session, self._verdict_lines)
        self._verdict: list[Line] = []
        self._choices = Choices()
        self._knows_suite = False

    def breadcrumb(self) -> Line:
        return styled("Case  ", BOLD) + self._subject

    def body(self) -> ComposeResult:
        yield Bar(self.session, self._advice_lines)
        with VerticalScroll(can_focus=False):
            yield from (row for row in self._rows if row not in self._folded)
            yield self._more
        yield self._verdict_bar

    def on_mount(self) -> None:
        self._regrade()
        if self.app.size.height >= len(self._rows) + _FRAME_LINES:
            self._toggle_more()
        self.jobs.start("suite", self._author.read_suite, self._suite_was_read)
        if self.session.drafts.of(self._key).edits:
            self.show_notice("Your unfinished draft is restored. ctrl+r starts over.")

    def _suite_was_read(self, _: None) -> None:
        self._knows_suite = True
        self.query_one("#failure_mode LineInput", LineInput).suggest(self._author.failure_modes)
        self._regrade()
        self.jobs.start("warm up", self._author.warm_up, lambda _: None)

    def _advice_lines(self, width: int) -> list[Line]:
        request = request_of(self._author.base)
        lines = [styled(" Customer: ", FAINT) + sensitive(request)] if request else []
        lines += paragraph(self._proposal.advice, width, indent=1, is_ours=True)
        for warning in filter(
            None, (missing_input_warning(self._author), damage_warning(self._author))
        ):
            lines += paragraph(warning, width, WARN, indent=1, is_ours=True)
        return [*lines, styled("─" * width, FAINT)]

    def _more_line(self) -> Line:
        is_open = bool(self._folded) and self._folded[0].is_mounted and self._folded[0].display
        return styled(
            " ▾ Fewer" if is_open else " ▸ More: arguments, order, limits, answer, follow-ups"
        )

    def _toggle_more(self) -> None:
        if self._folded and not self._folded[0].is_mounted:
            self.mount(*self._folded, after=self._more)
        else:
            for row in self._folded:
                row.display = not row.display
        self.call_after_refresh(self._more.redraw)

    def _verdict_lines(self, width: int) -> list[Line]:
        row = next((row for row in self._rows if row.control.has_focus), None)
        hint = f"─ {row.field.help}{_typing_hint(row.field)} " if row else ""
        rule = fit(styled(hint.ljust(width, "─"), FAINT), width)
        padded = self._verdict + [[]] * _VERDICT_LINES
        return [rule, *padded[:_VERDICT_LINES]]

    @property
    def draft(self) -> Draft:
        return Draft(**{row.field.name: row.value for row in self._rows})

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self.redraw()

    def on_input_submitted(self) -> None:
        self.focus_next()

    def on_input_changed(self) -> None:
        self._edited()

    def _edited(self) -> None:
        edits = self.draft.changes_from(self._proposal.draft)
        span = self._author.base.source.span_id
        try:
            self.session.drafts.change(self._key, edits=edits, draft_span=span)
        except SpanpinError as error:
            self.show_notice(f"The draft lasts only until you quit: {error}", WARN)
        self._regrade(delay=_TYPING_PAUSE_S)

    def _regrade(self, delay: float = 0) -> None:
        def judge() -> tuple[str, list[Line]]:
            case = self._author.compose(draft)
            return case.title, [*_verdict_on(case), self._remark(case)]

        def show(judged: tuple[str, list[Line]]) -> None:
            title, self._verdict = judged
            room = max(self.app.size.width - LABEL_WIDTH - 2, 2)
            self.query_one("#title LineInput", LineInput).placeholder = one_line(title, room)
            self._verdict_bar.redraw()

        def show_error(error: SpanpinError) -> None:
            self._verdict = [styled(" ✗ ", BAD) + sensitive(_with_label(error), BAD)]
            self._verdict_bar.redraw()

        draft = self.draft
        self.jobs.start("grade", judge, show, show_error, delay=delay)

    def _remark(self, case: Case) -> Line:
        if not self._knows_suite:
            return []
        if problem := self._author.lint_problem(case):
            return styled(" ✗ ", BAD) + sensitive(problem, BAD)
        warning = duplicate_warning(self._author, case) or idle_warning(case)
        return styled(" ! ", WARN) + sensitive(warning, WARN) if warning else []

    def _pick(self, row: FieldRow, typed: str) -> None:
        def use(value: Any) -> None:
            row.set_picked(value)
            self._edited()

        field = row.field
        if field.picks == "tools":
            options = self._tool_options(row.value)
        else:
            options = [Option(choice, styled(choice)) for choice in _CHOICES[field.picks]]
        if not options:
            self.show_notice(
                "The trace names no tools. Use `spanpin case new`, or edit the file later."
            )
            return
        picker = (
            MultiPicker(self.session, field.label, options, use, row.value)
            if field.is_list
            else Picker(self.session, field.label, options, use)
        )
        self.app.push_screen(picker.starting_with(typed, row.value))

    def _tool_options(self, picked: tuple[str, ...]) -> list[Option]:
        base = self._author.base
        calls = (
            Counter(call.name for call in base.recorded.tool_results)
            if base.recorded
            else Counter()
        )
        tools = dict.fromkeys(picked, "") | {
            tool.name: tool.description for tool in base.input.tools
        }
        column = min(max(map(cell_len, tools), default=0), 36) + 2
        return [
            Option(
                name,
                fit(styled(name), column)
                + fit(styled(f"{calls[name]}×" if name in calls else "", WARN), 4)
                + sensitive(about, FAINT),
            )
            for name, about in sorted(tools.items())
        ]

    def action_preview(self) -> None:
        def prepare() -> tuple[Review, SideBySide]:
            review = self._choices.apply_to(self._author.review(draft))
            layout = SideBySide(review)
            layout.lines(None, width)  # wrapping a long run would hold up the keys
            return review, layout

        def show(prepared: tuple[Review, SideBySide]) -> None:
            self.show_notice("")
            self.push(PreviewPage(self.session, self._author, *prepared, self._choices, self._key))

        draft, width = self.draft, self.size.width
        self._edited()
        self.show_notice("Redacting…")
        self.jobs.start("review", prepare, show)

    def action_others(self) -> None:
        self.open("affected runs", self._author.compose(self.draft))

    def action_start_over(self) -> None:
        if not self.confirm_by_repeat(
            "This discards your edits. Press ctrl+r again to start over."
        ):
            return
        self.session.drafts.change(self._key, edits={})
        fresh = FormPage(self.session, self._author, self._proposal, self._subject, self._key)
        self.app.switch_screen(fresh)


def form_for_run(session: Session, run: Run, step: Step) -> Callable[[], FormPage]:
    """Do the slow part of opening the form, in any thread."""
    proposal = propose(run, step, session.loading.store)
    proposal.draft = with_defaults(proposal.draft, session.project)
    author = Author.of_run(session.project, run, step, store=session.loading.store)
    _ = author.damage, author.failure_groups
    subject = styled(f"{short_id(run.run_id)} › ") + span_label(step)
    return partial(FormPage, session, author, proposal, subject, run.trace_id)


def form_for_case(session: Session, stored: StoredCase) -> Callable[[], FormPage]:
    proposal = Proposal(draft_of(stored.case), "Only the fields that you change are rewritten.")
    author = Author.of_case(session.project, stored)
    key = str(stored.path.resolve())
    return partial(FormPage, session, author, proposal, styled(stored.case.id), key)


def _with_label(error: SpanpinError) -> str:
    """The error's message, with the form's label in place of the field's name."""
    if not isinstance(error, DraftFieldError):
        return str(error)
    label = next(field.label for field in FIELDS if field.name == error.field)
    return f"{label}: {error.problem}"


def _typing_hint(field: Field) -> str:
    if field.name == "failure_mode":
        return " Press → to complete."
    return " Separate several with ;" if field.is_list and not field.picks else ""


def _verdict_on(case: Case) -> list[Line]:
    if case.recorded is None:
        return [styled(" The case has no recording to grade.", FAINT)]
    verdict = grade(case, case.recorded)
    word, meaning, style = {
        "fail": ("RED", "The case rejects this run.", BAD),
        "pass": ("GREEN", "The case accepts this run.", GOOD),
        "not graded": ("NOT GRADED", "This run cannot show whether the case is right.", WARN),
    }[verdict.outcome]
    badge = styled(" ") + styled(f" {word} ", f"{BOLD} reverse {style}")
    return [badge + styled(f" {meaning}"), styled(" ") + sensitive(verdict.reason)]
