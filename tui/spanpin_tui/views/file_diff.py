"""What has changed in a text file, as a unified diff with line numbers."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from spanpin.units import counted
from spanpin_tui.views.styled import BAD, FAINT, GOOD, Line, Piece, sensitive_lines, styled

_CONTEXT = 2


def file_diff(before_text: str, after_text: str, width: int) -> list[Line]:
    """Empty if the lines are the same. Long lines wrap, and private mode masks the file's text."""
    before, after = _lines_of(before_text), _lines_of(after_text)
    digits = len(str(max(len(before), len(after))))

    def rows(sign: str, style: str, source: list[str], start: int, end: int) -> Iterator[Line]:
        for index in range(start, end):
            number = str(index + 1)
            for _, text in sensitive_lines(source[index], width, style, indent=digits + 3):
                yield [Piece(f"{number:>{digits}} ", FAINT), Piece(f"{sign} ", style), text]
                number = ""

    def skipped(count: int) -> list[Line]:
        note = f"{'':{digits}} … {counted(count, 'unchanged line')}"
        return [styled(note, FAINT)] if count else []

    lines: list[Line] = []
    shown = 0
    for hunk in SequenceMatcher(None, before, after).get_grouped_opcodes(_CONTEXT):
        lines += skipped(hunk[0][3] - shown)
        for change, old_start, old_end, new_start, shown in hunk:
            if change == "equal":
                lines += rows(" ", "", after, new_start, shown)
            else:
                lines += rows("-", BAD, before, old_start, old_end)
                lines += rows("+", GOOD, after, new_start, shown)
    return lines + skipped(len(after) - shown) if lines else []


def _lines_of(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
