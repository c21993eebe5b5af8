"""In source code, `password = token` names two variables, and `Lexer` is nobody."""

import re
from collections.abc import Iterator

from spanpin.redaction.detect.lexicon import Listed
from spanpin.redaction.detect.names.cues import TITLES
from spanpin.redaction.detect.paths import names_in_paths
from spanpin.redaction.detect.words import WordKind, look_up
from spanpin.redaction.findings import EMAIL, PERSON, USERNAME, TextRange
from spanpin.redaction.spelling import spaced

_STATEMENT = re.compile(
    r"\n[\d \t→|+>-]{0,80}+(?:(?:async |export |pub )?(?:def|class|func|fn|function|import|return"
    r"|const|let|var|public|private|package|#include)\b[^\n]*[;:{(),\]\"']|from \S+ import .*"
    r"|import [\w.]+|return(?: [\w.]+)?|(?:el)?(?:if|for|while|with)\b[^\n]*[:{])(?=\r?\n|\Z)"
)
_FENCED = re.compile(r"(?s)(\n```.*?\n```)")
_LITERAL = re.compile(r"""(?<=["'])|(?<=[A-Z]=)|(?<!#)(?=[^\s(\[]*\d)\S{4}""")
_TITLE = re.compile(rf"(?i)\b(?:{'|'.join(TITLES)})\.? \Z")
_COMMENT_OR_STRING = re.compile(r'''"""(?s:.*?)"""|"[^"\n]*"|'[^'\n]*'|# .*|// .*|/\*[^/]*''')


def source_code_in(text: str, *, by_machine: bool) -> list[tuple[int, int]]:
    """Code stands between fences, or else is a whole file that a tool reads or writes."""
    if by_machine and _is_source(_FENCED.sub("", f"\n{text}")):
        return [(0, len(text))]
    fenced = _FENCED.finditer(f"\n{text}")
    return [(one.start(), one.end() - 1) for one in fenced if _is_source(one[0])]


def _is_source(text: str) -> bool:
    return len(_STATEMENT.findall(f"\n{text}")) >= max(2, text.count("\n") // 40)


def counts_in_code(span: TextRange, text: str) -> bool:
    """Whether a finding is a certain value that is written out, and not a part of the program."""
    if span.label == PERSON and _TITLE.search(text, max(0, span.start - 12), span.start):
        return True
    is_full_name = span.label == PERSON and " " in text[span.start : span.end]
    is_value = span.label in (EMAIL, USERNAME) or is_full_name or _LITERAL.match(text, span.start)
    return not span.uncertain and bool(is_value)


def guessed_names_in(code: str) -> Iterator[TextRange]:
    """Names in paths, and common names that stand in comments and strings but in no identifier."""
    yield from names_in_paths(code)
    words = spaced(code)
    program = set(spaced(_COMMENT_OR_STRING.sub(" ", code)).lower().split())
    for word in filter(_is_only_name, set(words.split())):
        for match in () if word.lower() in program else re.finditer(f" {word}(?= )", words):
            yield TextRange(match.start(), match.end() - 1, PERSON, uncertain=True)


def _is_only_name(word: str) -> bool:
    if len(word) < 4 or word.isupper() or not word.isalpha():
        return False
    about = look_up(word)
    is_other = about.has(Listed.WORD | Listed.PLACE)
    return about.kind is WordKind.NAME and about.has(Listed.LOCAL) and not is_other
