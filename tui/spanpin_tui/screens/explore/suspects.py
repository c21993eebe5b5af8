"""The conversations that most likely went wrong: read one, label it, and get the next."""

from collections.abc import Callable
from functools import lru_cache, partial

from textual.app import ComposeResult
from textual.binding import Binding

from spanpin.db.filter.syntax import parse
from spanpin.db.labelling import set_labels
from spanpin.db.lookup import conversation_around, read_runs
from spanpin.db.suspects import Suspect, suspects_in
from spanpin.errors import SpanpinError
from spanpin.labels import Rating
from spanpin.runs.conversation import Conversation
from spanpin.runs.run import Run, Step
from spanpin_tui.screens.dialogs import Prompt
from spanpin_tui.screens.explore.transcript import go_to_notable
from spanpin_tui.screens.page import Page
from spanpin_tui.screens.report import ReportLayout
from spanpin_tui.session import Session
from spanpin_tui.views import suspects as views
from spanpin_tui.views.styled import BOLD, FAINT, WARN, Line, sensitive, styled
from spanpin_tui.views.transcript import BRIEF, Place, transcript_report
from spanpin_tui.widgets.canvas import MIN_WIDTH, Bar
from spanpin_tui.widgets.rows import ReportView, Rows

_LIST_SHARE = 4  # the list gets one part in this many of the height


class SuspectsPage(Page):
    AUTO_FOCUS = "#suspects"
    BINDINGS = [
        Binding("minus", "label('bad')", "bad", tooltip="Label it bad, and go to the next"),
        Binding(
            "plus,equals_sign", "label('good')", "good", tooltip="Label it good, and go to the next"
        ),
        Binding("n", "note", "note", tooltip="Add a note"),
        Binding("c", "case", "case", tooltip="Write a case for the selected signal or turn"),
        Binding("e", "next_signal(1)", "next signal", tooltip="Go to the next failure or signal"),
        Binding("E", "next_signal(-1)", "previous signal", show=False),
        Binding("J,space", "read_on(1)", "read on", tooltip="Scroll the conversation down"),
        Binding("K", "read_on(-1)", "scroll the conversation up", show=False),
        Binding("u", "undo", "undo", tooltip="Take the last label back"),
        Binding("enter,l,right", "open", "tree", tooltip="Open the span tree at the selected turn"),
        Binding("t", "transcript", "transcript", tooltip="Read it on the whole screen"),
        Binding("slash", "filter", "filter", tooltip="Rank only some conversations"),
        Binding("h,left", "app.go_back", show=False),
    ]

    def __init__(self, session: Session, filter_: str = "") -> None:
        super().__init__(session)
        self._filter = filter_
        self._suspects: list[Suspect] = []
        self._note = "Finding signals…"
        self._revision = -1
        self._shown = ""
        """The key of the conversation in the lower pane."""
        self._seen: set[str] = set()
        self._undo: list[tuple[str, Rating | None]] = []
        self._reasons = Bar(session, self._reason_lines)
        self.rows = Rows(session, self._row, self._show_selected, id="suspects")
        self.reader = ReportView(session)
        self.reader.can_focus = False

    @property
    def selected(self) -> Suspect | None:
        return self._suspects[self.rows.cursor] if self._suspects else None

    def breadcrumb(self) -> Line:
        line = styled("Suspects", BOLD)
        if self._filter:
            line += styled(" ") + sensitive(self._filter, WARN)
        if self._suspects:
            line += styled(f"  {self.rows.cursor + 1:,} of {len(self._suspects):,}", FAINT)
        return line

    def body(self) -> ComposeResult:
        yield self.rows
        yield self._reasons
        yield self.reader

    def on_mount(self) -> None:
        self.on_resize()
        self.store.analysis.settle()
        self.store_changed()

    def on_resize(self) -> None:
        self.rows.styles.height = max(self.app.size.height // _LIST_SHARE - 1, 1)

    def _row(self, index: int, width: int) -> Line:
        return views.row(self._suspects[index], width)

    def _reason_lines(self, width: int) -> list[Line]:
        return (
            views.reasons(self.selected, width)
            if self.selected
            else [sensitive(f" {self._note}", WARN)]
        )

    def store_changed(self) -> None:
        progress = self.session.loading.progress
        is_ready = progress.analysed or progress.error
        if is_ready and progress.revision != self._revision and "rank" not in self.jobs:
            self._rank()

    def _rank(self) -> None:
        """Rank in the background. The conversation that is being read stays selected."""

        def ranked() -> list[Suspect]:
            found = suspects_in(self.store, self._filter, with_all=True)
            return sorted(found, key=lambda suspect: suspect.label is not None)

        def show(suspects: list[Suspect], note: str = "No conversation matches.") -> None:
            self._suspects, self._note = suspects, note
            self._select(self._shown)
            self.store_changed()

        self._revision = self.session.loading.progress.revision
        self.jobs.start("rank", ranked, show, lambda error: show([], str(error)))

    def _select(self, key: str) -> None:
        index = next((n for n, suspect in enumerate(self._suspects) if suspect.key == key), 0)
        self.rows.top, self.rows.cursor = 0, index  # so that those which rose can be seen
        self.rows.show(len(self._suspects))
        self._show_selected()

    def _show_selected(self) -> None:
        def read() -> ReportLayout:
            conversation = self._conversation_of(suspect)
            layout = lru_cache(maxsize=1)(
                partial(transcript_report, conversation, suspect.signals, BRIEF)
            )
            layout(width)  # which would hold up the keys
            return layout

        def show(layout: ReportLayout) -> None:
            self.reader.lay_out(layout)
            self.reader.go_to(0)
            self._go_to_signal()

        selected, width = self.selected, max(self.reader.size.width, MIN_WIDTH)
        key = selected.key if selected else ""
        if key != self._shown:
            self._shown = key
            self._seen.add(key)
            self.reader.lay_out(lambda _: [])
            self.jobs.cancel("read")
            if selected:
                suspect = selected
                self.jobs.start("read", read, show)
        self._top.redraw()
        self._reasons.redraw()
        self._bottom.redraw()

    def _conversation_of(self, suspect: Suspect) -> Conversation:
        trace_id = suspect.signals[0].trace_id if suspect.signals else suspect.trace_id
        return conversation_around(self.store, read_runs(self.store, [trace_id])[0])

    def _go_to_signal(self) -> None:
        """Show what led up to the first signal, and the signal itself."""
        if signals := self.reader.lines_with(Place, lambda place: place.signal is not None):
            self.reader.top = signals[0] + 4 - self.reader.size.height
            self.reader.go_to(signals[0])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "undo" or bool(self._undo)

    def _save(self, suspect: Suspect) -> None:
        try:
            set_labels(self.store, {suspect.key: (suspect.label, suspect.note)})
        except SpanpinError as error:
            self.show_notice(f"The label lasts only until you quit: {error}", WARN)
        self.session.loading.labels_changed()
        self.refresh_bindings()
        self._rank()

    def action_label(self, verdict: Rating) -> None:
        if suspect := self.selected:
            self._undo.append((suspect.key, suspect.label))
            suspect.label = verdict
            waiting = [one.key for one in self._suspects if not one.label]
            if not waiting:
                self.show_notice("Every conversation has a label.")
            unseen = (key for key in waiting if key not in self._seen)
            self._select(next(unseen, waiting[0] if waiting else suspect.key))
            self._save(suspect)

    def action_undo(self) -> None:
        key, verdict = self._undo.pop()
        self._select(key)
        if (suspect := self.selected) and suspect.key == key:
            suspect.label = verdict
            self._save(suspect)

    def action_note(self) -> None:
        def save(note: str) -> None:
            suspect.note = "; ".join(filter(None, (hidden, note.strip())))
            self._save(suspect)

        if selected := self.selected:
            suspect = selected
            # In private mode the earlier note is not shown, so the new one is added to it.
            shown, hidden = ("", suspect.note) if self.session.private else (suspect.note, "")
            self.app.push_screen(Prompt(self.session, "Note", save, shown))

    def action_filter(self) -> None:
        def use(text: str) -> None:
            parse(text)
            self._filter, self._shown, self._undo = text.strip(), "?", []
            self._rank()

        shown = "" if self.session.private else self._filter
        self.app.push_screen(Prompt(self.session, "Filter", use, shown))

    def action_next_signal(self, direction: int) -> None:
        go_to_notable(self, self.reader, direction)

    def action_read_on(self, direction: int) -> None:
        lines = direction * max(self.reader.size.height // 2, 1)
        self.reader.top += lines
        self.reader.action_move(lines)

    def _with_place(self, use: Callable[[Run, Step], object]) -> None:
        """Call it with the turn under the reader's cursor, or else with the first signal's."""
        if isinstance(place := self.reader.target, Place):
            use(place.run, place.step)
        elif suspect := self.selected:
            first = suspect.signals[0] if suspect.signals else None
            self.with_span(
                first.trace_id if first else suspect.trace_id, first.span_id if first else "", use
            )

    def action_case(self) -> None:
        self._with_place(partial(self.open_form, "new case"))

    def action_open(self) -> None:
        self._with_place(lambda run, step: self.open("tree", run, step.index))

    def action_transcript(self) -> None:
        self._with_place(lambda run, _: self.open("transcript", run))
