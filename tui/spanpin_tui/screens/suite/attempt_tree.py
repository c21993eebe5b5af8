"""Open an attempt as a span tree. It gets a store of its own, so the loaded runs' figures stay."""

from contextlib import ExitStack
from pathlib import Path

from spanpin.db.ingest.loading import Loading, loaded
from spanpin.db.listing import count_loaded
from spanpin.db.lookup import read_traces
from spanpin.errors import SpanpinError
from spanpin.formats.reading import read_spans
from spanpin.runner.results import Attempt
from spanpin.runs.request import first_words
from spanpin.runs.run import Run
from spanpin_tui.screens.dialogs import Option, Picker
from spanpin_tui.screens.page import Page
from spanpin_tui.screens.registry import screen_named
from spanpin_tui.session import Session
from spanpin_tui.views.styled import sensitive, styled


class _AttemptSession(Session):
    """Other runs, and the same private mode."""

    def __init__(self, main: Session, loading: Loading) -> None:
        self._main = main
        super().__init__(loading, main.project, main.private, main.guided, drafts=main.drafts)
        self.chosen_target = main.chosen_target
        self.counts, self.progress = count_loaded(loading.store), loading.progress

    @property
    def private(self) -> bool:
        return self._main.private

    @private.setter
    def private(self, private: bool) -> None:
        self._main.private = private


class AttemptTrees:
    """It holds the store of the attempt that was opened last, until `close`."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._stores = ExitStack()

    def open(self, attempt: Attempt) -> None:
        if not (path := attempt.trace):
            raise SpanpinError(" · ".join([*attempt.reasons, "this attempt left no trace"]))
        self._page.open_after(lambda: self._load(path), lambda found: self._show(attempt, *found))

    def close(self) -> None:
        self._stores.close()

    def _load(self, path: Path) -> tuple[Session, list[Run]]:
        if not path.exists():
            raise SpanpinError("later attempts have taken the place of this one's trace")
        self.close()
        session = self._page.session
        loading = self._stores.enter_context(loaded([str(path)], session.project))
        turns = list(dict.fromkeys(span.trace_id for span in read_spans([str(path)]).spans))
        return _AttemptSession(session, loading), read_traces(loading.store, turns)

    def _show(self, attempt: Attempt, session: Session, turns: list[Run]) -> None:
        def show(turn: Run) -> None:
            tree = screen_named("tree")(session, turn)
            self._page.push(tree)
            if attempt.reasons and not session.guided:  # its spans may all have succeeded
                tree.call_after_refresh(tree.show_error, " · ".join(attempt.reasons))

        if len(turns) == 1:
            show(turns[0])
        elif self._page.is_current:
            options = [
                Option(turn, styled(f"{number}  ") + sensitive(first_words(turn)))
                for number, turn in enumerate(turns, 1)
            ]
            self._page.app.push_screen(Picker(session, "Which turn?", options, show))
