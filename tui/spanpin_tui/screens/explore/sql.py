"""The SQL console."""

from textual.app import ComposeResult
from textual.binding import Binding

from spanpin.db.analysis.console import run_query, view_columns
from spanpin_tui.screens.explore.run_actions import open_run
from spanpin_tui.screens.report import ReportLayout, ReportPage
from spanpin_tui.session import Session
from spanpin_tui.views.query import answer
from spanpin_tui.views.styled import BLANK, BOLD, FAINT, ReportLine, entries, paragraph, styled
from spanpin_tui.widgets.line_input import RecallingInput

_MAX_ROWS = 1000


class SqlPage(ReportPage):
    TITLE_TEXT = "SQL"
    AUTO_FOCUS = "LineInput"
    DEFAULT_CSS = "SqlPage LineInput { margin: 0 0 1 1; }"
    BINDINGS = [
        Binding("tab", "app.focus_next", "query or result", tooltip="Between query and result"),
        Binding("greater_than_sign", "pan(1)", "later columns"),
        Binding("less_than_sign", "pan(-1)", "earlier columns"),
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
        self._input = RecallingInput("queries", placeholder=example)
        self._query, self._first_column, self._columns = "", 0, 0
        self._shown: ReportLayout = lambda _: []

    def body(self) -> ComposeResult:
        yield self._input
        yield self.report

    def prepare(self) -> ReportLayout:
        if not self._query:
            views = view_columns(self.store)
            return lambda width: [
                entry
                for view, columns in views.items()
                for entry in (
                    ReportLine(styled(f" {view}", BOLD)),
                    *entries(paragraph(", ".join(columns), width, FAINT, indent=3)),
                    BLANK,
                )
            ]
        found = run_query(self.store, self._query, _MAX_ROWS)
        self._columns = len(found.columns)
        self._shown = lambda width: answer(found, width, self._first_column)
        return self._shown

    def on_input_submitted(self) -> None:
        self._input.remember()
        self._query, self._first_column = self._input.text.strip(), 0
        self.present(lambda _: [ReportLine(styled(" Running. Esc cancels.", FAINT))])
        self.reload()

    def action_pan(self, columns: int) -> None:
        self._first_column = max(min(self._first_column + columns, self._columns - 1), 0)
        self.present(self._shown)

    def action_stop(self) -> None:
        if "report" in self.jobs:
            self.cancel("report")
            self.present(lambda _: [ReportLine(styled(" Cancelled.", FAINT))])
        else:
            self.explorer.action_go_back()

    def choose(self, target: object) -> None:
        open_run(self, str(target))
