"""Failures that no case covers yet."""

from functools import partial
from typing import cast

from textual.binding import Binding

from spanpin.cases.suite import StoredCase, readable_cases
from spanpin.cases.upkeep import triage
from spanpin.db.analysis.failure_groups import FailureGroup
from spanpin.errors import SpanpinError
from spanpin_tui.screens.dialogs import Option, Picker, Prompt
from spanpin_tui.screens.report import ReportLayout, ReportPage
from spanpin_tui.views import suite as views
from spanpin_tui.views.styled import FAINT, styled


class TriagePage(ReportPage):
    TITLE_TEXT = "Triage"
    FOLLOWS_STORE = True
    BINDINGS = [
        Binding("c", "pin", "case", tooltip="Write a case for the group's latest run"),
        Binding("a", "attach", "attach", tooltip="Mark the group as covered by an existing case"),
        Binding("x", "drop", "dismiss", tooltip="Dismiss the group, with a reason"),
    ]

    def prepare(self) -> ReportLayout:
        return partial(views.triage, triage.uncovered(self.store, self.session.project))

    def on_screen_resume(self) -> None:
        self.reload()

    @property
    def _selected(self) -> FailureGroup:
        return cast(FailureGroup, self.report.target)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("pin", "attach", "drop"):
            return self.report.target is not None
        return super().check_action(action, parameters)

    def choose(self, target: FailureGroup) -> None:
        self.open("runs", target.filter)

    def action_pin(self) -> None:
        group = self._selected
        self.with_span(group.example, group.example_span, partial(self.open_form, "new case"))

    def action_attach(self) -> None:
        group = self._selected.name

        def attach(stored: StoredCase) -> None:
            try:
                triage.attach(group, stored)
            except SpanpinError as error:
                self.show_error(error)
            self.reload()

        def active_cases() -> list[Option]:
            options = [
                Option(stored, styled(stored.case.id) + styled(f"  {stored.case.title}", FAINT))
                for stored in readable_cases(self.session.project)[0]
                if not stored.case.retired
            ]
            if not options:
                raise SpanpinError("There is no case yet. Press c to write one.")
            return options

        def pick(options: list[Option]) -> None:
            if self.is_current:
                self.app.push_screen(Picker(self.session, "Covered by", options, attach))

        self.open_after(active_cases, pick)

    def action_drop(self) -> None:
        dismiss = partial(triage.dismiss, self._selected.name, project=self.session.project)
        self.app.push_screen(Prompt(self.session, "Dismiss it because", dismiss))
