"""A run as a conversation. Each turn leads to its span."""

from collections.abc import Iterator
from itertools import islice

from spanpin.conventions.content import HOW_TO_CAPTURE
from spanpin.runs.transcript import Transcript, Turn
from spanpin_tui.views import labels
from spanpin_tui.views.span_detail import ROLE_STYLES, formatted
from spanpin_tui.views.styled import (
    BLANK,
    BOLD,
    FAINT,
    NOTE,
    Line,
    ReportLine,
    entries,
    paragraph,
    sensitive_lines,
    styled,
    with_bullet,
)

_STYLES = ROLE_STYLES | {"customer": ROLE_STYLES["user"]}
_MAX_LINES = {"system": 6, "prompt": 12, "tool": 24, "retrieval": 12}
_DEFAULT_MAX_LINES = 200


def transcript_report(
    transcript: Transcript, width: int, *, whole: bool = False
) -> list[ReportLine]:
    report = (
        []
        if transcript.opening
        else [*entries(paragraph(HOW_TO_CAPTURE, width, FAINT, is_ours=True)), BLANK]
    )
    for turn in transcript.turns:
        failed_or_retried = turn.call and (turn.call.failed or turn.call.retry)
        if turn.speaker == "assistant" and not turn.text and not failed_or_retried:
            continue
        limit = None if whole else _MAX_LINES.get(turn.speaker, _DEFAULT_MAX_LINES)
        body = _body(turn, width)
        lines = [_head(turn), *islice(body, limit)]
        if next(body, None):
            lines.append(styled("  … Enter opens the span, which has the rest", FAINT))
        report += [ReportLine(lines[0], turn.step), *entries(lines[1:])]
    return report


def _head(turn: Turn) -> Line:
    if turn.speaker == "tool":
        head = styled(f"→ {turn.name}", f"{BOLD} {NOTE}")
    else:
        head = styled(turn.speaker, f"{BOLD} {_STYLES.get(turn.speaker, '')}")
    if turn.call and (turn.speaker == "tool" or turn.call.failed or turn.call.retry):
        head += styled("  ") + labels.call_outcome(turn.call)
    return head + (styled("  before this run", FAINT) if turn.earlier else [])


def _body(turn: Turn, width: int) -> Iterator[Line]:
    content = turn.content
    if turn.text:
        yield from sensitive_lines(turn.text, width)
    if turn.speaker == "tool":
        if content.arguments is not None:
            yield from formatted(content.arguments, width)
        if content.result is not None:
            yield from with_bullet(styled("  ← ", FAINT), formatted(content.result, width, 4))
    for hit in content.hits:
        yield from sensitive_lines(hit.text or hit.id, width, FAINT, indent=4)
