"""The actions on a run that the run list and the span tree share."""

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

    def current_run(self) -> Run | None:
        raise NotImplementedError

    def action_transcript(self) -> None:
        if run := self.current_run():
            self.open("transcript", run)

    def action_diff(self) -> None:
        if run := self.current_run():
            self.open("diff", run)

    def action_share(self) -> None:
        if run := self.current_run():
            self.open("share", run)

    def action_copy_id(self) -> None:
        if run := self.current_run():
            self.copy(run.run_id, run.run_id)

    def why_filter(self) -> str:
        """The filter for the runs that the why screen should explain, or "" if none."""
        raise NotImplementedError

    def action_why(self) -> None:
        if filter_ := self.why_filter():
            self.open("why", filter_)
        else:
            self.show_notice(
                "This run has no failure. To explain others, filter with / and press w."
            )
