"""A conversation, with its signals. Each turn leads to its span."""

from collections.abc import Container, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from spanpin import units
from spanpin.conventions.content import HOW_TO_CAPTURE
from spanpin.db.run_search import search_pattern
from spanpin.runs.conversation import Conversation
from spanpin.runs.gist import short_arguments, short_result
from spanpin.runs.ids import short_id
from spanpin.runs.run import Run, Step
from spanpin.signals.signal import Signal
from spanpin.values import as_text, decoded
from spanpin_tui.views import labels
from spanpin_tui.views.call_line import AGENT, TOOL, arguments_line, span_label, tool_label
from spanpin_tui.views.json_lines import formatted
from spanpin_tui.views.passages import TurnPart, passages_of
from spanpin_tui.views.styled import (
    BLANK,
    BOLD,
    FAINT,
    GOOD,
    KEY,
    WARN,
    Line,
    Piece,
    ReportLine,
    entries,
    fit,
    joined,
    paragraph,
    sensitive,
    sensitive_lines,
    styled,
    text_of,
    width_of,
    with_bullet,
    word_wrapped,
)

WHOLE: dict[str, int] = {}
USUAL = {"system": 3, "prompt": 6, "tool": 4, "retrieval": 6, "": 30}
BRIEF = {"system": 0, "prompt": 2, "retrieval": 3, "": 200}
"""How many lines a block of each speaker gets, and under "" all others. 0 leaves the turn out."""

_SPEAKER_STYLES = {"customer": f"{BOLD} {GOOD}", "system": FAINT, "prompt": FAINT}
_MAX_UNFOLDED_LINES = 50_000
_MAX_DEPTH = 4
_PROSE_WIDTH = 120  # longer lines are hard to follow
_BRIEF_LABEL_WIDTH = 9


class Place(NamedTuple):
    run: Run
    step: Step
    has_failed: bool = False
    signal: Signal | None = None
    number: int = 0
    """Its step number, if it has one."""
    passage: int = -1
    """Its position in `TranscriptLayout.passages`."""

    @property
    def is_notable(self) -> bool:
        return self.has_failed or self.signal is not None


class TranscriptLayout:
    """Call it for the lines at a width. It keeps them, so a fold or a mark costs one passage."""

    def __init__(
        self, conversation: Conversation, signals: Sequence[Signal], limits: dict[str, int]
    ) -> None:
        self.runs = [exchange.run for exchange in conversation.exchanges]
        self.passages: list[TurnPart] = []
        self.unfolded: frozenset[int] = frozenset()
        self.marked: set[str] = set()
        """The ids of the marked spans."""
        self._limits, self._is_brief = limits, limits is BRIEF
        self._has_content = any(t.speaker in ("system", "customer") for t in conversation.turns)
        prompts: list[str] = []
        for exchange in conversation.exchanges:
            earlier, prompts = prompts, [t.text for t in exchange.turns if t.speaker == "system"]
            has_prompt = prompts != earlier and limits.get("system") != 0
            turns = [turn for turn in exchange.turns if has_prompt or turn.speaker != "system"]
            self.passages += passages_of(exchange, turns, signals)
        self._digits = len(str(max((passage.number for passage in self.passages), default=0)))
        agents = {id(passage.actor.step): passage.actor.step for passage in self.passages}
        names = {key: _agent_name(step) for key, step in agents.items()}
        self._names = [names[id(passage.actor.step)] for passage in self.passages]
        self._has_several_agents = len({text_of(name) for name in names.values()}) > 1
        self._made: dict[tuple[int, int, bool, bool], list[ReportLine]] = {}
        self._width = 0

    def __call__(self, width: int) -> list[ReportLine]:
        return self.lines(width, self.unfolded)

    def lines(self, width: int, unfolded: Container[int]) -> list[ReportLine]:
        if width != self._width:
            self._width, self._made = width, {}
        made, report = self._made, []
        if not self._has_content:
            report += [*entries(paragraph(HOW_TO_CAPTURE, width, FAINT, is_ours=True)), BLANK]
        for index, passage in enumerate(self.passages):
            is_marked = not self.marked.isdisjoint(passage.spans)
            key = index, width, index in unfolded, is_marked
            if key not in made:
                made[key] = self._passage(*key)
            report += made[key]
        return report

    def holding(self, text: str) -> set[int]:
        """The passages that have the text, in any spelling, folded away or not."""
        found, pattern = set(), search_pattern(text)
        for index, passage in enumerate(self.passages):
            turn, content = passage.turn, passage.turn.content
            values = (turn.text, content.arguments, content.result, *(h.text for h in content.hits))
            if any(pattern.search(as_text(decoded(value))) for value in values):
                found.add(index)
        return found

    def _passage(
        self, index: int, width: int, is_unfolded: bool, is_marked: bool
    ) -> list[ReportLine]:
        passage = self.passages[index]
        run, turn = passage.run, passage.turn
        rails = Piece("│ " * min(passage.actor.depth, _MAX_DEPTH), FAINT)
        margin = [Piece(" "), Piece(" " * (self._digits + 1)), rails]
        room = width - width_of(margin)
        limit = self._limits.get(turn.speaker, self._limits.get(""))
        if self._is_brief:
            above, lines = self._brief(index, room, limit)
        else:
            above, lines = self._full(index, room, _MAX_UNFOLDED_LINES if is_unfolded else limit)

        before = self.passages[index - 1] if index else None
        is_numbered = passage.number and not (before and _is_same_step(before, passage))
        number = f"{passage.number if is_numbered else '':>{self._digits}} "
        first = [Piece("◆", WARN) if is_marked else Piece(" "), Piece(number, FAINT), rails]
        has_failed = bool(turn.call and turn.call.failed) and passage.part != "result"
        place = Place(run, turn.step, has_failed, None, passage.number, index)
        report = [] if self._is_brief else self._space_before(index, margin, width)
        report += entries((margin + line for line in above), place._replace(has_failed=False))
        report.append(ReportLine(first + lines[0], place))
        report += entries(margin + line for line in lines[1:])
        for signal in passage.signals:
            head, *others = (margin + line for line in labels.signal_lines(signal, room))
            step = run.step_with_id(signal.span_id) or turn.step
            report += [
                ReportLine(head, Place(run, step, False, signal, 0, index)),
                *entries(others),
            ]
        return report

    def _space_before(self, index: int, margin: Line, width: int) -> list[ReportLine]:
        """A rule before each of several runs, since steps count anew in each. Else a blank line."""
        passage, before = self.passages[index], self.passages[index - 1] if index else None
        if len(self.runs) > 1 and (before is None or before.run is not passage.run):
            number = next(n for n, run in enumerate(self.runs, 1) if run is passage.run)
            title = f"── run {number} · {short_id(passage.run.run_id)} "
            rule = ReportLine(styled(title.ljust(min(width - 1, _PROSE_WIDTH), "─"), FAINT))
            return [BLANK, rule] if before else [rule]
        if before is None or _is_same_step(before, passage):
            return []
        depth = min(before.actor.depth, passage.actor.depth, _MAX_DEPTH)
        return [ReportLine([*margin[:-1], Piece("│ " * depth, FAINT)])]

    def _takes_over(self, index: int) -> bool:
        """Whether another than its agent spoke before it."""
        before = self.passages[index - 1]
        return not index or not before.is_agents or self._names[index - 1] != self._names[index]

    def _full(self, index: int, width: int, limit: int | None) -> tuple[list[Line], list[Line]]:
        """The lines above the passage, and its own."""
        passage, name = self.passages[index], self._names[index]
        turn, content = passage.turn, passage.turn.content
        if turn.speaker == "assistant":
            head = name
        elif turn.speaker == "tool":
            head = styled(f"{'←' if passage.part == 'result' else '→'} {turn.name}", TOOL)
        else:
            head = styled(turn.speaker, _SPEAKER_STYLES.get(turn.speaker, BOLD))
        remark: Line = []
        if turn.earlier:
            remark = styled("before this run", FAINT)
        elif turn.speaker in ("system", "prompt") and self._has_several_agents:
            remark = styled("for ", FAINT) + [piece._replace(style=FAINT) for piece in name]
        elif turn.call and not turn.call.from_messages and turn.step.duration_ms:
            remark = styled(units.duration(turn.step.duration_ms), FAINT)
        title = joined([head, _outcome(passage), remark], "  ")
        lines = [title] if width_of(title) <= width else word_wrapped(title, width)

        prose_width = min(width, _PROSE_WIDTH)
        shown = partial(formatted, packed=limit not in (None, _MAX_UNFOLDED_LINES))
        if turn.text:
            lines += _folded(shown(turn.text.strip(), prose_width), limit)
        if turn.speaker == "tool":
            if passage.part != "result" and content.arguments not in (None, {}):
                lines += _folded(shown(content.arguments, width), limit)
            if passage.part == "result":
                lines += _folded(shown(content.result, width), limit)
            elif passage.part == "whole" and content.result not in (None, ""):
                result = shown(content.result, width, 4)
                lines += _folded(with_bullet(styled("  ← ", FAINT), result), limit)
        hits = (sensitive_lines(hit.text or hit.id, prose_width, indent=4) for hit in content.hits)
        bullets = (line for hit in hits for line in with_bullet(styled("  ← ", FAINT), hit))
        lines += _folded(bullets, limit)
        is_named = passage.is_agents and turn.speaker != "assistant" and self._takes_over(index)
        return [name] if is_named else [], lines

    def _brief(self, index: int, width: int, limit: int | None) -> tuple[list[Line], list[Line]]:
        passage = self.passages[index]
        turn, content = passage.turn, passage.turn.content
        is_named = self._has_several_agents and passage.is_agents and self._takes_over(index)
        above = [self._names[index]] if is_named else []
        if turn.speaker != "tool":
            speaker = "agent" if turn.speaker == "assistant" else turn.speaker
            label = styled(speaker, _SPEAKER_STYLES.get(speaker, AGENT))
            label = fit(label, max(len(speaker) + 1, _BRIEF_LABEL_WIDTH))
            text = " ".join(turn.text.split())
            body = sensitive_lines(text, min(width, _PROSE_WIDTH), indent=width_of(label))
            lines = _folded(with_bullet(label, body), limit, hint=False)
            if outcome := _outcome(passage):
                lines.append(fit(styled("  ") + outcome, width))
            if content.hits:
                lines.append(styled(f"  ← {units.counted(len(content.hits), 'hit')}", FAINT))
            return above, lines
        lines = []
        if passage.part != "result":
            outcome = _outcome(passage)
            outcome = fit(outcome, min(width_of(outcome), width // 2))
            call = styled("→ ", TOOL) + tool_label(turn.name, width)
            call += arguments_line(short_arguments(content.arguments))
            call = fit(call, min(width_of(call), width - width_of(outcome) - 1))
            lines.append(joined([call, outcome], " "))
        result = "" if passage.part == "call" else short_result(content)
        if result or not lines:
            lines.append(fit(styled("  ← ", FAINT) + sensitive(result, FAINT), width))
        return above, lines


def transcript_report(
    conversation: Conversation,
    signals: Sequence[Signal],
    limits: dict[str, int],
    width: int,
    marked: str = "",
) -> list[ReportLine]:
    """`marked` is the id of a span, whose turn gets the mark in the margin."""
    layout = TranscriptLayout(conversation, signals, limits)
    layout.marked = {marked}
    return layout(width)


def _is_same_step(before: TurnPart, passage: TurnPart) -> bool:
    is_same_run = before.run is passage.run
    return (
        is_same_run
        and before.number == passage.number != 0
        and before.actor.step is passage.actor.step
    )


def _agent_name(step: Step | None) -> Line:
    name = span_label(step) if step else styled("assistant")
    return [piece._replace(style=AGENT) for piece in name]


def _outcome(passage: TurnPart) -> Line:
    call = passage.turn.call
    is_told = call and (call.kind == "tool" or call.failed or call.retry)
    return labels.call_outcome(call) if call and is_told and passage.part != "result" else []


def _folded(lines: Iterator[Line], limit: int | None, *, hint: bool = True) -> list[Line]:
    """The first lines of a block. One more line is shown rather than a note in its place."""
    shown = list(islice(lines, limit and limit + 2))
    if limit is None or len(shown) <= limit + 1:
        return shown
    note = styled("  …", FAINT)
    if limit == _MAX_UNFOLDED_LINES:
        note += styled(" `spanpin show --transcript` prints the rest", FAINT)
    elif hint:
        note += styled(" space", KEY) + styled(" unfolds", FAINT)
    return [*shown[:limit], note]
