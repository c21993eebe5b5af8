"""What has changed in a text file, as a unified diff with the old and the new line numbers."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from spanpin.units import counted
from spanpin_tui.views.styled import BAD, FAINT, GOOD, Line, Piece, sensitive_lines, styled

_CONTEXT = 2


def file_diff(before_text: str, after_text: str, width: int) -> list[Line]:
    """Empty if the lines are the same. Long lines wrap, and private mode masks the file's text."""
    before, after = _lines_of(before_text), _lines_of(after_text)
    digits = len(str(max(len(before), len(after))))

    def rows(sign: str, style: str, text: str, old: int | str, new: int | str) -> Iterator[Line]:
        for _, part in sensitive_lines(text, width, style, indent=2 * digits + 4):
            numbers = Piece(f"{old:>{digits}} {new:>{digits}} ", FAINT)
            yield [numbers, Piece(f"{sign} ", style), part]
            old = new = ""

    def skipped(count: int) -> list[Line]:
        note = f"{'':{2 * digits + 1}} … {counted(count, 'unchanged line')}"
        return [styled(note, FAINT)] if count else []

    lines: list[Line] = []
    shown = 0
    for hunk in SequenceMatcher(None, before, after).get_grouped_opcodes(_CONTEXT):
        lines += skipped(hunk[0][3] - shown)
        for change, old_start, old_end, new_start, shown in hunk:
            for old in range(old_start, old_end):
                if change == "equal":
                    lines += rows(" ", "", before[old], old + 1, old + 1 + new_start - old_start)
                else:
                    lines += rows("-", BAD, before[old], old + 1, "")
            for new in range(new_start, shown) if change != "equal" else ():
                lines += rows("+", GOOD, after[new], "", new + 1)
    return lines + skipped(len(after) - shown) if lines else []


def _lines_of(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
