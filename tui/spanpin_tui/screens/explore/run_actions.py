"""The actions on a run that the run list and the span tree share."""

from collections.abc import Callable
from functools import partial

from textual.binding import Binding

from spanpin.runs.run import Run
from spanpin_tui.screens.page import Page

RUN_BINDINGS = [
    Binding("t", "transcript", "transcript", tooltip="Read the run as one conversation"),
    Binding("d", "diff", "diff", tooltip="Compare with a similar healthy run, or another"),
    Binding("y", "copy_id", "copy", tooltip="Copy the run's id"),
]
MORE_RUN_BINDINGS = [
    Binding("w", "why", "why", tooltip="Show what the failing or filtered runs have in common"),
    Binding("Y", "share", "share", tooltip="Copy or save a redacted summary of the run"),
]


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
