"""The lists that the form's fields are picked from."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from rich.cells import cell_len

from spanpin.cases.authoring.conditions import arguments_of, conditions_against, omitted_arguments
from spanpin.cases.authoring.draft import argument_entry
from spanpin.cases.authoring.drafting import Drafting
from spanpin.cases.authoring.phrases import Phrase, answer_phrases, source_phrases
from spanpin.cases.case import SEVERITIES
from spanpin.cases.decision import as_taken
from spanpin.cases.grading.arguments import Constraint
from spanpin.cases.recording import CustomerTurn, Recording, ToolResult
from spanpin.runs.run import STATUSES
from spanpin.values import as_text
from spanpin_tui.screens.dialogs import MultiPicker, Option, Picker
from spanpin_tui.screens.page import Page
from spanpin_tui.session import Session
from spanpin_tui.views.fields import Field
from spanpin_tui.views.form import argument_line
from spanpin_tui.views.styled import BAD, FAINT, WARN, Line, fit, sensitive, styled, width_of

_CHOICES = {"status": STATUSES, "severity": SEVERITIES, "kind": ("incident", "golden")}
_MAX_COLUMN = 40
_OPERATORS = ("=", "!=", "<", ">", "~", "!~", "*=", "!*=")


class OpenPicker(Picker):
    """A picker that also takes what is typed, where `own_option` makes an option of it."""

    def __init__(
        self,
        session: Session,
        title: str,
        options: Sequence[Option],
        on_answer: Callable[[Any], object],
        own_option: Callable[[str], Option | None],
    ) -> None:
        super().__init__(session, title, options, on_answer)
        self._own_option, self._narrowed_by = own_option, ""
        self.rows.styles.height = min(len(options) + 1, self.MAX_HEIGHT)
        self.typed.placeholder = "type to filter, or type your own"

    def narrow(self) -> None:
        if (typed := self.typed.text.strip()) == self._narrowed_by:
            return
        self._narrowed_by = typed
        super().narrow()
        if typed and (own := self._own_option(typed)):
            self.matching = [own, *(one for one in self.matching if one.value != own.value)]
            self.rows.show(len(self.matching), 0)


class Picking:
    """Opens the list for one field, and passes the field's new value to `use`."""

    def __init__(
        self, page: Page, drafting: Drafting, field: Field, use: Callable[[Any], object]
    ) -> None:
        self._page, self._field, self._use = page, field, use
        self._marked = drafting.author.marked
        self._case = drafting.author.base_of(drafting.draft)
        recording = self._case.recorded or Recording()
        self._recording = as_taken(recording) if self._case.decision else recording
        self._value = getattr(drafting.draft, field.name)
        # A guess gives way to the first pick. Later picks add to it.
        is_guess = self._marked and field.name not in drafting.edits
        self._kept = () if is_guess and drafting.draft.kind == "incident" else self._value

    def open(self, typed: str) -> None:
        match self._field.picks:
            case "arguments":
                picker = self._arguments()
            case "answer":
                picker = self._phrases(answer_phrases(self._answer))
            case "sources":
                picker = self._phrases(source_phrases(self._case))
            case "turns":
                turns = (step for step in self._recording.steps if isinstance(step, CustomerTurn))
                picker = self._phrases([Phrase(turn.text, "customer") for turn in turns])
            case "tools":
                picker = self._choice(self._tool_options())
            case picks:
                picker = self._choice([Option(name, styled(name)) for name in _CHOICES[picks]])
        self._page.app.push_screen(picker.starting_with(typed, self._value))

    @property
    def _answer(self) -> str:
        return self._marked.answer if self._marked else self._recording.answer or ""

    def _choice(self, options: list[Option]) -> Picker:
        session, label = self._page.session, self._field.label
        if self._field.is_list:
            return MultiPicker(session, label, options, self._use, self._value)
        return Picker(session, label, options, self._use)

    def _tool_options(self) -> list[Option]:
        calls = Counter(call.name for call in self._recording.tool_results)
        described = {tool.name: tool.description for tool in self._case.input.tools}
        tools = dict.fromkeys((*self._value, *calls), "") | described
        column = _column(list(tools))
        return [
            Option(
                name,
                fit(styled(name), column)
                + fit(styled(f"{calls[name]}×" if name in calls else "", WARN), 4)
                + sensitive(about, FAINT),
            )
            for name, about in sorted(tools.items())
        ]

    def _toggle(self, entry: str) -> None:
        if entry in self._kept:
            self._use(tuple(one for one in self._kept if one != entry))
        else:
            self._use((*self._kept, entry))

    def _removals(self, line: Callable[[str], Line]) -> list[Option]:
        return [Option(entry, styled("remove ", BAD) + line(entry)) for entry in self._kept]

    def _phrases(self, phrases: list[Phrase]) -> Picker:
        column = _column([phrase.text for phrase in phrases])
        options = [
            Option(text, _in_columns(sensitive(text), sensitive(origin, FAINT), column))
            for text, origin in phrases
            if text not in self._kept
        ]
        return OpenPicker(
            self._page.session,
            self._field.label,
            self._removals(sensitive) + options,
            self._toggle,
            lambda typed: Option(typed, styled(typed) + styled("  as typed", FAINT)),
        )

    def _arguments(self) -> Picker:
        """First the argument, and then what it should be."""
        marked = self._marked.tool_so_far if self._marked else None
        calls = [marked] if marked else self._recording.tool_results
        arguments = [(call, argument) for call in calls for argument in self._arguments_of(call)]
        column = _column([argument.argument for _, argument in arguments])
        options = [
            Option(
                (call, argument),
                _in_columns(styled(argument.argument), _value_line(argument), column)
                + styled("" if marked else f"  {call.name}", FAINT),
            )
            for call, argument in arguments
        ]

        def chosen(value: str | tuple[ToolResult, Constraint]) -> None:
            if isinstance(value, str):
                self._toggle(value)
            else:
                self._page.app.push_screen(self._conditions(*value))

        def whole_entry(typed: str) -> Option | None:
            if not any(operator in typed for operator in _OPERATORS):
                return None
            has_tool = ":" in typed.split("=")[0] or not marked
            return _entry_option(typed if has_tool or not marked else f"{marked.name}:{typed}")

        title = f"Which argument of {marked.name}?" if marked else "Which argument?"
        everything = options + self._removals(argument_line)
        return OpenPicker(self._page.session, title, everything, chosen, whole_entry)

    def _arguments_of(self, call: ToolResult) -> list[Constraint]:
        return arguments_of(call) + omitted_arguments(call, self._case)

    def _conditions(self, call: ToolResult, argument: Constraint) -> Picker:
        conditions = [*conditions_against(argument, call.name, self._case), argument]
        options = [
            Option(argument_entry(call.name, one), sensitive(str(one))) for one in conditions
        ]
        title = "What must hold? Type a value, or <=100, !=x, *=part"
        own = partial(_typed_condition, f"{call.name}:{argument.argument}")
        return OpenPicker(self._page.session, title, options, self._toggle, own)


def _value_line(argument: Constraint) -> Line:
    if argument.wanted is None:
        return styled("left out", FAINT)
    return sensitive(as_text(argument.wanted))


def _typed_condition(argument: str, typed: str) -> Option:
    return _entry_option(argument + (typed if typed.startswith(_OPERATORS) else f"={typed}"))


def _entry_option(entry: str) -> Option:
    return Option(entry, argument_line(entry) + styled("  as typed", FAINT))


def _column(texts: list[str]) -> int:
    return min(max(map(cell_len, texts), default=0), _MAX_COLUMN) + 2


def _in_columns(left: Line, right: Line, column: int) -> Line:
    return left + styled(" " * max(column - width_of(left), 2)) + right
