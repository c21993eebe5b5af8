"""The pane under the list, for the selected run or conversation."""

from spanpin.db.filter.text_search import Excerpt, passage_in
from spanpin.db.listing import ListRow
from spanpin.db.lookup import runs_of
from spanpin.db.suspects import signals_around
from spanpin.signals.signal import Signal
from spanpin_tui.jobs import Jobs
from spanpin_tui.session import Session
from spanpin_tui.views.row_preview import preview
from spanpin_tui.views.styled import Line
from spanpin_tui.widgets.canvas import Bar

_MIN_SCREEN_HEIGHT = 20
_SHARE = 4  # it gets one part in this many of the height


class RowPreview(Bar):
    def __init__(self, session: Session, jobs: Jobs) -> None:
        super().__init__(session, self._preview_lines)
        self._jobs = jobs
        self._row: ListRow | None = None
        self._signals: list[Signal] = []
        self._passage: Excerpt | None = None

    def show(self, row: ListRow | None, filter_: str) -> None:
        """The row shows at once. Its evidence and the passage that matched follow."""
        store = self._session.loading.store

        def look_up(row: ListRow) -> tuple[list[Signal], Excerpt | None]:
            trace_ids = runs_of(store, row.key) if row.runs > 1 else [row.trace_id]
            signals = [
                one for one in signals_around(store, row.trace_id) if one.trace_id in trace_ids
            ]
            return signals, passage_in(store, filter_, trace_ids)

        def complete(found: tuple[list[Signal], Excerpt | None]) -> None:
            self._signals, self._passage = found
            self.redraw()

        if not (row and self._row and row.trace_id == self._row.trace_id):
            self._signals, self._passage = [], None
        self._row = row
        if row and (row.signals or filter_):
            self._jobs.start("preview", lambda: look_up(row), complete)
            self.redraw()
        else:
            self._jobs.cancel("preview")
            complete(([], None))

    def _preview_lines(self, width: int) -> list[Line]:
        if not self._row or self.app.size.height < _MIN_SCREEN_HEIGHT:
            return []
        height = self.app.size.height // _SHARE
        return preview(self._row, self._signals, self._passage, width, height)
