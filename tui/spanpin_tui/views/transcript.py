"""A conversation, with its signals. Each turn leads to its span."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from spanpin.conventions.content import HOW_TO_CAPTURE
from spanpin.runs.conversation import Conversation, Exchange
from spanpin.runs.run import Run, Step
from spanpin.runs.transcript import Turn
from spanpin.signals.signal import Signal
from spanpin.values import as_text
from spanpin_tui.views import labels
from spanpin_tui.views.span_detail import ROLE_STYLES, formatted
from spanpin_tui.views.styled import (
    BLANK,
    BOLD,
    FAINT,
    NOTE,
    Line,
    Piece,
    ReportLine,
    entries,
    fit,
    paragraph,
    sensitive,
    sensitive_lines,
    styled,
    with_bullet,
)

_STYLES = ROLE_STYLES | {"customer": ROLE_STYLES["user"]}
_DEFAULT_MAX_LINES = 200
WHOLE: dict[str, int] = {}
USUAL = {"system": 6, "prompt": 12, "tool": 24, "retrieval": 12, "": _DEFAULT_MAX_LINES}
BRIEF = USUAL | {"system": 0, "prompt": 4, "tool": 4, "retrieval": 4}
"""How many lines each speaker gets, and under "" all others. With 0 the turn is left out."""


class Place(NamedTuple):
    run: Run
    step: Step
    has_failed: bool = False
    signal: Signal | None = None

    @property
    def is_notable(self) -> bool:
        return self.has_failed or self.signal is not None


def transcript_report(
    conversation: Conversation, signals: Sequence[Signal], limits: dict[str, int], width: int
) -> list[ReportLine]:
    report = []
    if not any(turn.speaker in ("system", "customer") for turn in conversation.turns):
        report += [*entries(paragraph(HOW_TO_CAPTURE, width, FAINT, is_ours=True)), BLANK]
    prompts: list[str] = []
    for exchange in conversation.exchanges:
        earlier_prompts, prompts = (
            prompts,
            [t.text for t in exchange.turns if t.speaker == "system"],
        )
        turns = [
            turn
            for turn in exchange.turns
            if _is_shown(turn, limits)
            and not (turn.speaker == "system" and prompts == earlier_prompts)
        ]
        placed = _placed(exchange, turns, signals)
        for index, turn in enumerate(turns):
            place = Place(exchange.run, turn.step, bool(turn.call and turn.call.failed))
            body = _body(turn, width, is_brief=limits is BRIEF)
            report.append(ReportLine(_head(turn), place))
            report += entries(islice(body, limits.get(turn.speaker, limits.get(""))))
            if next(body, None):
                report.append(
                    ReportLine(styled("  … Enter opens the span, which has the rest", FAINT))
                )
            report += _signal_report(exchange.run, placed.get(index, ()), width)
        report += _signal_report(exchange.run, placed.get(len(turns), ()), width)
    return report


def _is_shown(turn: Turn, limits: dict[str, int]) -> bool:
    failed_or_retried = turn.call and (turn.call.failed or turn.call.retry)
    is_silent = turn.speaker == "assistant" and not turn.text and not failed_or_retried
    return not is_silent and limits.get(turn.speaker) != 0


def _placed(
    exchange: Exchange, turns: list[Turn], signals: Sequence[Signal]
) -> dict[int, list[Signal]]:
    """The run's signals, by the turn that they follow. One without a turn comes after them all."""
    # A model's span holds the customer's words as well as the answer.
    latest = {(t.step.span.span_id, t.speaker == "customer"): n for n, t in enumerate(turns)}
    span_ids = {step.span.span_id for step in exchange.run.steps} if signals else ()
    placed: dict[int, list[Signal]] = {}
    for signal in signals:
        if signal.span_id in span_ids:
            index = latest.get((signal.span_id, signal.signal == "complaint"), len(turns))
            placed.setdefault(index, []).append(signal)
    return placed


def _signal_report(run: Run, signals: Sequence[Signal], width: int) -> Iterator[ReportLine]:
    for signal in signals:
        first, *others = labels.signal_lines(signal, width)
        yield ReportLine(
            first, Place(run, run.step_with_id(signal.span_id) or run.steps[0], signal=signal)
        )
        yield from entries(others)


def _head(turn: Turn) -> Line:
    if turn.speaker == "tool":
        head = styled(f"→ {turn.name}", f"{BOLD} {NOTE}")
    else:
        head = styled(turn.speaker, f"{BOLD} {_STYLES.get(turn.speaker, '')}")
    if turn.call and (turn.speaker == "tool" or turn.call.failed or turn.call.retry):
        head += styled("  ") + labels.call_outcome(turn.call)
    return head + (styled("  before this run", FAINT) if turn.earlier else [])


def _body(turn: Turn, width: int, *, is_brief: bool) -> Iterator[Line]:
    def shown(value: object, indent: int) -> Iterator[Line]:
        if is_brief:
            return iter(
                [[Piece(" " * indent), *fit(sensitive(as_text(value), FAINT), width - indent)]]
            )
        return formatted(value, width, indent)

    content = turn.content
    if turn.text:
        yield from sensitive_lines(turn.text, width)
    if turn.speaker == "tool":
        if content.arguments is not None:
            yield from shown(content.arguments, 2)
        if content.result is not None:
            yield from with_bullet(styled("  ← ", FAINT), shown(content.result, 4))
    for hit in content.hits:
        yield from sensitive_lines(hit.text or hit.id, width, FAINT, indent=4)
