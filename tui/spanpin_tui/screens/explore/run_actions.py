"""What can be done with a run, alike in the list and in the tree."""

from textual.binding import Binding

from spanpin.db.filter.syntax import quote
from spanpin.db.lookup import find_run
from spanpin.runs.failures import error_label, worst_call
from spanpin.runs.run import Run, Step
from spanpin_tui.screens.page import Page

RUN_BINDINGS = [
    Binding("t", "transcript", "transcript", tooltip="Read the run as one conversation"),
    Binding("d", "diff", "diff", tooltip="Compare with a similar healthy run, or another"),
    Binding("y", "copy_id", "copy", tooltip="Copy the run's id"),
]
MORE_RUN_BINDINGS = [
    Binding("w", "why", "why", tooltip="What sets this failure, or the filter's runs, apart"),
    Binding("Y", "share", "share", tooltip="Copy or save a redacted summary of the run"),
]


class RunPage(Page):
    """The screens that these actions open are imported when they are first asked for."""

    def current_run(self) -> Run | None:
        raise NotImplementedError

    def action_transcript(self) -> None:
        from spanpin_tui.screens.explore.transcript import TranscriptPage

        if run := self.current_run():
            self.go(TranscriptPage(self.session, run))

    def action_diff(self) -> None:
        from spanpin_tui.screens.explore.diff import DiffPage

        if run := self.current_run():
            self.go(DiffPage(self.session, run))

    def action_share(self) -> None:
        from spanpin_tui.screens.explore.share import SharePage

        if run := self.current_run():
            self.go(SharePage(self.session, run))

    def action_copy_id(self) -> None:
        if run := self.current_run():
            self.copy(run.run_id, run.run_id)

    def question(self) -> str:
        """The filter that `why` explains."""
        raise NotImplementedError

    def action_why(self) -> None:
        from spanpin_tui.screens.explore.overview import WhyPage

        if question := self.question():
            self.go(WhyPage(self.session, question))
        else:
            self.tell("Nothing failed here. Filter the runs with / and press w to explain those.")


def failure_filter(run: Run, step: Step | None = None) -> str:
    """For the runs with the same failure as this step, else as this run."""
    here = (call for call in run.calls if call.step is step and call.failed)
    if call := next(here, None) or worst_call(run):
        if not call.failed:
            return f"loop:{quote(call.name)}"
        return f"failed:{quote(call.name)} error:{quote(error_label(call).rstrip('…'))}"
    if step and step.error_type:
        return f"error:{quote(step.error_type)}"
    return "" if run.status == "ok" else f"status:{run.status}"


def open_run(page: Page, wanted: str, step: int | None = None) -> None:
    from spanpin_tui.screens.explore.tree import TreePage

    page.fetch(
        "open",
        lambda: find_run(page.store, wanted),
        lambda run: page.go(TreePage(page.session, run, step)),
    )
