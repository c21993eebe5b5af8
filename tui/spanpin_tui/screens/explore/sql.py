"""The SQL console."""

from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding

from spanpin.db.analysis.console import run_query, view_columns
from spanpin_tui.screens.report import ReportLayout, ReportPage
from spanpin_tui.session import Session
from spanpin_tui.views.query import result_table, view_list
from spanpin_tui.views.styled import FAINT, ReportLine, styled
from spanpin_tui.widgets.line_input import HistoryInput

_MAX_ROWS = 1000


class SqlPage(ReportPage):
    TITLE_TEXT = "SQL"
    AUTO_FOCUS = "LineInput"
    BINDINGS = [
        Binding(
            "tab",
            "app.focus_next",
            "query or result",
            tooltip="Switch between the query and its result",
        ),
        Binding("greater_than_sign", "pan(1)", "scroll right"),
        Binding("less_than_sign", "pan(-1)", "scroll left"),
        Binding(
            "escape,ctrl+c",
            "stop",
            "cancel or back",
            priority=True,
            tooltip="Cancel the query, or go back",
        ),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        example = "SELECT status, count(*) FROM runs GROUP BY ALL"
        self._input = HistoryInput("queries", placeholder=example)
        self._query = ""
        self._first_column = 0
        self._column_count = 0
        self._shown: ReportLayout = lambda _: []

    def body(self) -> ComposeResult:
        yield self._input
        yield self.report

    def prepare(self) -> ReportLayout:
        if not self._query:
            return partial(view_list, view_columns(self.store))
        result = run_query(self.store, self._query, _MAX_ROWS)
        self._column_count = len(result.columns)
        self._shown = lambda width: result_table(result, width, self._first_column)
        return self._shown

    def on_input_submitted(self) -> None:
        self._input.remember()
        self._query, self._first_column = self._input.text.strip(), 0
        self.present(lambda _: [ReportLine(styled(" Running. Esc cancels.", FAINT))])
        self.reload()

    def action_pan(self, columns: int) -> None:
        self._first_column = max(min(self._first_column + columns, self._column_count - 1), 0)
        self.present(self._shown)

    async def action_stop(self) -> None:
        if "report" in self.jobs:
            self.jobs.cancel("report")
            self.present(lambda _: [ReportLine(styled(" Cancelled.", FAINT))])
        else:
            await self.run_action("app.go_back")

    def choose(self, target: object) -> None:
        self.open_run(str(target))
