"""The actions on a run that the run list, the span tree and the transcript share."""

from collections.abc import Callable
from functools import partial

from textual.binding import Binding

from spanpin.errors import SpanpinError
from spanpin.runs.run import Run, Step
from spanpin_tui.screens.page import Page
from spanpin_tui.views.styled import WARN

RUN_BINDINGS = [
    Binding("t", "transcript", "transcript", tooltip="Read the run as one conversation"),
    Binding("d", "diff", "diff", tooltip="Compare with a similar healthy run, or another"),
    Binding("y", "copy_id", "copy", tooltip="Copy the run's id"),
]
MORE_RUN_BINDINGS = [
    Binding("w", "why", "why", tooltip="Show what the failing or filtered runs have in common"),
    Binding("Y", "share", "share", tooltip="Copy or save a redacted summary of the run"),
]
STEP_BINDING = Binding("number_sign", "ask_step", "step", tooltip="Go to a step by its number")


def marked_span(page: Page, run: Run) -> str:
    return page.session.drafts.of(run.trace_id).marked


def toggle_mark(page: Page, run: Run, step: Step) -> None:
    marked = "" if marked_span(page, run) == step.span.span_id else step.span.span_id
    try:
        page.session.drafts.change(run.trace_id, marked=marked)
    except SpanpinError as error:
        page.show_notice(f"The mark lasts only until you quit: {error}", WARN)


def open_case(page: Page, run: Run, selected: Step) -> None:
    """Open the form for the marked span, else an unfinished draft's, else the selected."""
    saved = page.session.drafts.of(run.trace_id)
    span_id = saved.marked
    if not span_id and saved.edits:
        span_id = saved.draft_span
    page.open_form("new case", run, run.step_with_id(span_id) or selected)


def ask_for_step(page: Page, last: int, go_to: Callable[[int], object]) -> None:
    from spanpin_tui.screens.dialogs import Prompt

    numbers = {str(number): number for number in range(1, last + 1)}

    def go(text: str) -> None:
        if text.strip() not in numbers:
            raise SpanpinError(f"Type a number from 1 to {last}.")
        go_to(numbers[text.strip()])

    if numbers:
        page.app.push_screen(Prompt(page.session, f"Go to step (1 to {last})", go))
    else:
        page.show_notice("This run has no model or tool call, and so no steps.")


class RunPage(Page):
    """A screen on which one run is selected."""

    def with_run(self, use: Callable[[Run], object]) -> None:
        """Call `use` with the selected run, if there is one, once it has been read."""
        raise NotImplementedError

    def selected_id(self) -> str:
        raise NotImplementedError

    def action_transcript(self) -> None:
        self.with_run(partial(self.open, "transcript"))

    def action_diff(self) -> None:
        self.with_run(partial(self.open, "diff"))

    def action_share(self) -> None:
        self.with_run(partial(self.open, "share"))

    def action_copy_id(self) -> None:
        if run_id := self.selected_id():
            self.copy(run_id, run_id)

    def open_why(self, filter_: str) -> None:
        if filter_:
            self.open("why", filter_)
        else:
            self.show_notice(
                "This run has no failure. To explain others, filter with / and press w."
            )
