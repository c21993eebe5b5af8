"""The case form: say what went wrong, and see the verdict as you go."""

from collections.abc import Callable
from functools import partial
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Horizontal, Vertical, VerticalScroll

from spanpin.cases.authoring.advice import case_warnings, damage_warning, missing_input_warning
from spanpin.cases.authoring.author import Author
from spanpin.cases.authoring.draft import DraftFieldError
from spanpin.cases.authoring.drafting import Drafting
from spanpin.cases.authoring.faults import FAULTS, Proposal
from spanpin.cases.case import Case
from spanpin.cases.review.choices import Choices
from spanpin.cases.review.review import Review
from spanpin.cases.suite import StoredCase
from spanpin.errors import SpanpinError
from spanpin.runs.ids import short_id
from spanpin.runs.run import Run, Step
from spanpin.text import one_line
from spanpin_tui.screens.page import Page
from spanpin_tui.screens.pin.context import Context
from spanpin_tui.screens.pin.picking import Picking
from spanpin_tui.screens.pin.preview import PreviewPage
from spanpin_tui.session import Session
from spanpin_tui.views.fields import BOOKKEEPING, EXPECTATIONS, FIELDS, SETTINGS, Field
from spanpin_tui.views.form import expect_lines, start_line, value_line, verdict_line
from spanpin_tui.views.preview import SideBySide
from spanpin_tui.views.span_tree import span_label
from spanpin_tui.views.styled import (
    BAD,
    BOLD,
    FAINT,
    WARN,
    Line,
    fit,
    paragraph,
    sensitive,
    styled,
    word_wrapped,
)
from spanpin_tui.widgets.canvas import Bar
from spanpin_tui.widgets.form_fields import LABEL_WIDTH, FaultChoice, FieldRow, Pressable
from spanpin_tui.widgets.line_input import LineInput

_ABOUT_EDITING = "Only what you change is rewritten, and any personal data that the preview finds."
_WIDE = 140
_TALL = 30
_VERDICT_LINES = 2
_LAYOUT_S = 0.05  # by then the conversation has its width, and its job has begun
_TYPING_PAUSE_S = 0.1  # grading a long run would slow the letters that follow


class FormPage(Page):
    AUTO_FOCUS = "*"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (_WIDE, "wide")]
    GUIDE = "RED means that the case would have caught this run. Press ctrl+s to continue."
    BINDINGS = [
        Binding("ctrl+s", "preview", "preview", priority=True, tooltip="Review the redaction"),
        Binding("down", "app.focus_next", "next field", priority=True),
        Binding("up", "app.focus_previous", "previous field", show=False, priority=True),
        Binding("backspace,delete", "clear", "clear", tooltip="Empty a picked field"),
        Binding(
            "pageup", "scroll(-1)", "scroll", priority=True, tooltip="Scroll the conversation up"
        ),
        Binding("pagedown", "scroll(1)", "scroll it down", show=False, priority=True),
        Binding(
            "ctrl+o", "others", "affected runs", tooltip="List the other runs that fail this case"
        ),
        Binding("ctrl+r", "start_over", "start over", tooltip="Discard your edits"),
    ]

    def __init__(self, session: Session, drafting: Drafting, subject: Line) -> None:
        super().__init__(session)
        self._drafting, self._author, self._subject = drafting, drafting.author, subject
        self._rows = {
            field: FieldRow(session, field, self._value_line, self._pick) for field in FIELDS
        }
        self._shows_all = False
        self._context_pane = Context(session, self._author, self.jobs)
        shown = (field for field in (*EXPECTATIONS, *SETTINGS) if self._is_shown(field))
        self._fields = Vertical(*(self._rows[field] for field in shown), id="fields")
        self._verdict_bar = Bar(session, self._verdict_lines)
        self._verdict: list[Line] = []
        self._case: Case | None = None
        self._choices = Choices()
        self._knows_suite = False

    def breadcrumb(self) -> Line:
        return styled("Case  ", BOLD) + self._subject

    def body(self) -> ComposeResult:
        with Container(id="panes"):
            yield self._context_pane
            with Vertical(id="form"):
                with VerticalScroll(can_focus=False):
                    yield from self._form()
                yield self._verdict_bar
                yield Bar(self.session, lambda width: expect_lines(self._case, width), id="expect")

    def _form(self) -> ComposeResult:
        if self._author.marked:
            yield FaultChoice(self.session, lambda: self._drafting.draft.fault, self._choose)
        else:
            yield Bar(self.session, lambda width: [styled("─" * width, FAINT)])
        yield Bar(self.session, self._advice_lines, id="advice")
        yield self._fields
        with Horizontal(id="bookkeeping"):
            for field in BOOKKEEPING:
                self._rows[field].label.styles.width = len(field.label) + 3
                yield self._rows[field]
        yield Pressable(self.session, self._more_line, lambda _: self._toggle_more())

    def on_mount(self) -> None:
        self._show_draft()
        self._regrade()
        read = self._author.read_suite
        self.jobs.start("suite", read, self._suite_was_read, delay=_LAYOUT_S, after="context")
        if self._drafting.is_edited:
            self.show_notice("Your unfinished draft is restored. ctrl+r starts over.")

    def _suite_was_read(self, _: None) -> None:
        self._knows_suite = True
        self._input("failure_mode").suggest(self._author.failure_modes)
        self._regrade()
        self.jobs.start("warm up", self._author.warm_up, lambda _: None)

    def _input(self, name: str) -> LineInput:
        inputs = (row.control for field, row in self._rows.items() if field.name == name)
        return next(control for control in inputs if isinstance(control, LineInput))

    def _is_shown(self, field: Field) -> bool:
        author, draft = self._author, self._drafting.draft
        match field.name:
            case "decision":
                return bool(author.marked and author.marked.decision_for(draft.fault))
            case "message":  # what is left of a damaged one may be an earlier turn
                return not author.base.input.messages or bool(author.damage)
            case "system":
                return not author.base.input.system
            case "follow_ups" if draft.decision:
                return False
            case "title":
                return True
            case "failure_mode":
                has_room = self.app.size.height >= _TALL
                is_open = author.project.settings.suite.failure_modes or not draft.failure_mode
                return self._shows_all or (draft.kind == "incident" and bool(has_room or is_open))
            case "kind":
                return self._shows_all
        is_own = draft.fault and field.name in FAULTS[draft.fault].fields
        is_used = getattr(draft, field.name) or field.name in self._drafting.edits
        return bool(self._shows_all or is_own or is_used)

    def _show_draft(self) -> None:
        """Rows are mounted when they are first shown, which keeps the form quick to open."""
        draft = self._drafting.draft
        for field, row in self._rows.items():
            row.show(getattr(draft, field.name))
        place = 0
        for field in (*EXPECTATIONS, *SETTINGS):
            row = self._rows[field]
            row.display = self._is_shown(field)
            if row.display and row.parent is None:
                self._fields.mount(row, before=place if self._fields.children[place:] else None)
            place += row.parent is not None
        self.redraw()

    def _value_line(self, field: Field, value: Any) -> Line:
        if field.picks == "start":
            return start_line(self._author.base_of(self._drafting.draft))
        return value_line(field, value)

    def _advice_lines(self, width: int) -> list[Line]:
        advice = self._drafting.proposal.advice or _ABOUT_EDITING
        lines = list(paragraph(advice, width, FAINT, indent=1, is_ours=True))
        for warning in (missing_input_warning(self._author), damage_warning(self._author)):
            lines += paragraph(warning, width, WARN, indent=1, is_ours=True) if warning else ()
        return lines

    def _more_line(self) -> Line:
        return styled("- Fewer fields" if self._shows_all else "+ All fields")

    def _toggle_more(self) -> None:
        self._shows_all = not self._shows_all
        self._show_draft()
        if self._shows_all:
            self.call_after_refresh(self._rows[EXPECTATIONS[0]].control.focus)

    @property
    def _focused_row(self) -> FieldRow | None:
        return next((row for row in self._rows.values() if row.control.has_focus), None)

    def _verdict_lines(self, width: int) -> list[Line]:
        hint = ""
        if row := self._focused_row:
            hint = f"─ {row.field.help}{_typing_hint(row.field)} "
        elif isinstance(self.focused, FaultChoice):
            hint = "─ Press a number, or ← and →. "
        rule = fit(styled(hint.ljust(width, "─"), FAINT), width)
        lines = [
            styled(" ") + part
            for line in filter(None, self._verdict)
            for part in word_wrapped(line, width - 1)[:_VERDICT_LINES]
        ]
        return [rule, *lines, *[[]] * (_VERDICT_LINES - len(lines))]

    def on_descendant_focus(self) -> None:
        self.redraw()

    def on_input_submitted(self) -> None:
        self.focus_next()

    def on_input_changed(self, event: LineInput.Changed) -> None:
        if isinstance(row := event.input.parent, FieldRow):
            self._drafting.change(row.field.name, row.value)
            self._edited()

    def _choose(self, fault: str, decision: bool | None = None) -> None:
        def switch(proposal: Proposal) -> None:
            self._drafting.switch_to(proposal)
            self._show_draft()
            self._edited()

        self.open_after(partial(self._drafting.propose, fault, decision), switch)

    def _pick(self, row: FieldRow, typed: str) -> None:
        draft = self._drafting.draft
        if row.field.picks != "start":
            Picking(self, self._drafting, row.field, partial(self._set, row.field)).open(typed)
        elif not typed:
            self._choose(draft.fault, not draft.decision)

    def _set(self, field: Field, value: Any) -> None:
        self._drafting.change(field.name, value)
        self._show_draft()
        self._edited()

    def _edited(self) -> None:
        try:
            self._drafting.save()
        except SpanpinError as error:
            self.show_notice(f"The draft lasts only until you quit: {error}", WARN)
        self._regrade(delay=_TYPING_PAUSE_S)

    def _regrade(self, delay: float = 0) -> None:
        def judge() -> tuple[Case, list[Line]]:
            case = self._author.compose(draft)
            return case, [verdict_line(case), self._remark(case)]

        def show(judged: tuple[Case, list[Line]]) -> None:
            case, self._verdict = judged
            self._case = case
            title = self._input("title")
            room = max(title.size.width or self.size.width - LABEL_WIDTH, 4) - 2
            title.placeholder = "type…" if self.session.private else one_line(case.title, room)
            self._context_pane.show_case(case)
            self.redraw()

        def show_error(error: SpanpinError) -> None:
            self._verdict = [styled("✗ ", BAD) + sensitive(_with_label(error), BAD)]
            self._input("title").placeholder = "type…"
            self._case = None
            self.redraw()

        draft = self._drafting.draft
        for field, row in self._rows.items():
            row.is_changed = bool(self._author.stored) and field.name in self._drafting.edits
        self.jobs.start("grade", judge, show, show_error, delay=delay)

    def _remark(self, case: Case) -> Line:
        if not self._knows_suite:
            return []
        if problem := self._author.lint_problem(case):
            return styled("✗ ", BAD) + sensitive(problem, BAD)
        warning = next(case_warnings(self._author, case), "")
        return styled("! ", WARN) + sensitive(warning, WARN) if warning else []

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "clear":
            row = self._focused_row
            return bool(row and row.field.picks and row.field.is_list)
        return True

    def action_clear(self) -> None:
        if row := self._focused_row:
            self._set(row.field, ())

    def action_scroll(self, pages: int) -> None:
        self._context_pane.action_page(pages)

    def action_preview(self) -> None:
        def prepare() -> tuple[Review, SideBySide]:
            review = self._choices.apply_to(self._author.review(draft))
            layout = SideBySide(review)
            layout.lines(None, width)  # wrapping a long run would hold up the keys
            return review, layout

        def show(prepared: tuple[Review, SideBySide]) -> None:
            self.show_notice("")
            key = self._drafting.key
            self.push(PreviewPage(self.session, self._author, *prepared, self._choices, key))

        draft, width = self._drafting.draft, self.size.width
        self._edited()
        self.show_notice("Redacting…")
        self.jobs.start("review", prepare, show)

    def action_others(self) -> None:
        self.open("affected runs", self._author.compose(self._drafting.draft))

    def action_start_over(self) -> None:
        if self.confirm_by_repeat("This discards your edits. Press ctrl+r again to start over."):
            self._drafting.start_over()
            self._show_draft()
            self._edited()


def form_for_run(session: Session, run: Run, step: Step) -> Callable[[], FormPage]:
    """Do the slow part of opening the form, in any thread."""
    author = Author.of_run(session.project, run, step, store=session.loading.store)
    drafting = Drafting(author, session.drafts)
    drafting.warm_up()
    subject = styled(f"{short_id(run.run_id)} › ") + span_label(step)
    return partial(FormPage, session, drafting, subject)


def form_for_case(session: Session, stored: StoredCase) -> Callable[[], FormPage]:
    drafting = Drafting(Author.of_case(session.project, stored), session.drafts)
    return partial(FormPage, session, drafting, styled(stored.case.id))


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
