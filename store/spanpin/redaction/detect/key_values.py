"""Find keys and their values in text: JSON at any depth, reprs, headers, query strings, logs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from spanpin.redaction.escapes import Unescaped
from spanpin.redaction.keys import NAMING_KEYS, VALUE_KEYS, is_personal_key, owner_of

_LONGEST_VALUE = 2000
_SYNTAX = re.compile(
    r"""(?P<keyless>\b[a-z][a-z\ ]{20,200}\ (?!=) | [(\[][^(){}\[\]:=<]*+[)\]])  # skipped at once
      | (?P<open>[{\[(]) | (?P<close>[}\])])
      | (?P<quote>["'])(?P<quoted>[^"'\n{}\[\]]{1,80}+)(?P=quote)\s{0,9}+:\s{0,40}+
      | (?<![\w.-])(?P<bare>[^\W\d][\w.-]{0,60}+)(?:\*\*)?(?:\ ?=>?\ ?|:(?:\*\*)?[ \t]{1,20}+)
      | <(?P<tag>[\w:-]{1,40}+)>""",
    re.VERBOSE,
)
_UNQUOTED = re.compile(r"""[^\s"'&,;<>(){}\[\]]{1,2000}""")
_REST_OF_LINE = re.compile(r"""[^\n",;|<>(){}\[\]]{1,200}""")
_HEADING = r' {0,40}+"?[^\W\d][\w .-]{0,59}+"? ?'
_HEADER = re.compile(
    rf"(?m)^\|?{_HEADING}(?P<separator>[,;|\t]){_HEADING}(?:(?P=separator){_HEADING})*+\|?(?=\r?\n)"
)
_CELLS = {mark: re.compile(rf'(?<![^\n{mark}])("[^"\n]*+"|[^{mark}]*+)') for mark in ",;|\t"}
_NEXT_LINE = re.compile(r"(?:\r?\n[-+=]++(?=\r?\n))?\r?\n([^\r\n]++)")
_NEXT_ITEM = re.compile(r"\s{0,40},?\s{0,40}")


class KeyValue(NamedTuple):
    key: str
    owner: str
    start: int
    end: int
    delimited: bool
    """False after `Name: `, where only the look of the value tells where it ends."""

    def is_one_term(self, text: str) -> bool:
        """A sentence under `status` is still a sentence."""
        is_short = self.end - self.start < 60 and text.count(" ", self.start, self.end) < 2
        return self.delimited and is_short


class _Object(NamedTuple):
    key: str
    fields: list[KeyValue]


def fields_in(plain: Unescaped) -> tuple[list[KeyValue], list[tuple[int, int]]]:
    """The values that have a key, and where the quoted keys stand. Brackets need not balance."""
    found: list[KeyValue] = []
    keys: list[tuple[int, int]] = []
    stack, key, value_at = [_Object("", [])], "", -1

    def close() -> None:
        outer, fields = stack.pop()
        owner = owner_of(outer, tuple(field.key for field in fields))
        names = (plain.text[one.start : one.end] for one in fields if one.key in NAMING_KEYS)
        real_key = next(filter(is_personal_key, names), "")
        for field in fields:
            is_named = real_key and field.key in VALUE_KEYS
            found.append(field._replace(key=real_key if is_named else field.key, owner=owner))

    for match in _SYNTAX.finditer(plain.text):
        if match.lastgroup == "open":
            stack.append(_Object(key if match.start() == value_at else stack[-1].key, []))
        elif match.lastgroup == "close":
            if len(stack) > 1:
                close()
        elif match.lastgroup != "keyless":
            key, value_at = match["quoted"] or match["bare"] or match["tag"], match.end()
            if match["bare"] and key.lower() in ("id", "number"):  # `Flight Number: `
                key = " ".join(
                    [*plain.text[max(0, match.start() - 30) : match.start()].split(" ")[-2:-1], key]
                )
            if match["quoted"]:
                keys.append(match.span("quoted"))
            is_open_ended = bool(match["tag"] or (match["bare"] and "=" not in match[0]))
            stack[-1].fields.extend(_values(plain, key, value_at, is_open_ended))
    while stack:
        close()
    return [*found, *_cells(plain.text)], keys


def _cells(text: str) -> Iterator[KeyValue]:
    """The values of CSV and Markdown tables, each with the heading of its column as its key."""
    done = 0
    for header in _HEADER.finditer(text):
        cell = _CELLS[header["separator"]]
        columns = [name[1].strip(' "') for name in cell.finditer(header[0])]
        if header.start() < done or not any(map(is_personal_key, columns)):
            continue
        owner, done = owner_of("", tuple(columns)), header.end()
        while row := _NEXT_LINE.match(text, done):
            values = list(cell.finditer(text, *row.span(1)))
            if len(values) != len(columns):
                break
            done = row.end()
            for column, value in zip(columns, values, strict=True):
                if content := value[1].strip(' "'):
                    start = value.start(1) + value[1].index(content)
                    yield KeyValue(column, owner, start, start + len(content), True)


def _values(plain: Unescaped, key: str, at: int, is_open_ended: bool) -> Iterator[KeyValue]:
    text = plain.text
    is_list = text.startswith("[", at)
    at += is_list
    while at < len(text):
        if is_list and (gap := _NEXT_ITEM.match(text, at)):
            at = gap.end()
        if text.startswith(('"', "'"), at):
            end = _closing_quote(plain, at)
            yield KeyValue(key, "", at + 1, end, True)
            at = end + 1
        elif value := (_REST_OF_LINE if is_open_ended else _UNQUOTED).match(text, at):
            at = value.end()
            yield KeyValue(
                key, "", value.start(), at, not is_open_ended or text.startswith("</", at)
            )
        else:
            return
        if not is_list or not text.startswith(",", at):
            return


def _closing_quote(plain: Unescaped, opening: int) -> int:
    """A quote with more backslashes than the opening one belongs to a string nested deeper."""
    text, depth = plain.text, plain.raw_width(opening)
    at, limit = opening, min(len(text), opening + _LONGEST_VALUE)
    while (at := text.find(text[opening], at + 1, limit)) >= 0:
        if plain.raw_width(at) <= depth:
            return at
    return limit
