"""Whether a call stays within what was asked: the same order, the same amount, and only once."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from spanpin.cases.recording import ToolResult
from spanpin.runs.words import (
    FILLER,
    ToolWords,
    is_form_of,
    is_value,
    name_parts,
    noun_stems,
    sentences_of,
    words_of,
)
from spanpin.values import as_dict

Arguments = list[tuple[str, str]]
"""A call's values as text, each with its key."""

_TOKEN = re.compile(r"[\w+-]+(?:[.,@][\w-]+)*")
_NUMBER = r"\d+(?:[.,]\d+)*"
_CURRENCY = r"(?:[$€£]|euros?\b|eur\b|usd\b|gbp\b|chf\b|dollars?\b|pounds?\b)"
_MONEY = re.compile(rf"{_CURRENCY} ?({_NUMBER})|({_NUMBER}) ?{_CURRENCY}")
_ALL = re.compile(r"\b(?:all|alle) (?:\w+ ){0,3}\w+(?:s|en)\b")
_BOTH = re.compile(r"\b(?:both|beiden?)\b")
_DECIMALS = re.compile(r"[.,](\d{1,2})$")
_LIST_NUMBER = re.compile(r"(?m)^\s*\d+[.)] ")
_AMOUNT_KEYS = {"amount", "cents", "total", "sum", "price", "value", "betrag"}
_PROSE_KEYS = {
    "reason", "note", "comment", "message", "text", "body", "subject", "summary", "description",
    "currency", "language", "lang", "locale", "grund",
}  # fmt: skip
_MAX_NAME_WORDS = 5
_SPARED = re.compile(r"\b(?:keep(?:ing)?|leave|but not|aber nicht) [^,.?]*|\bund [^,.?]*? behalten")
"""As in "cancel 11 and keep 12"."""
_CURRENCY_CODES = {
    "€": "eur",
    "euro": "eur",
    "euros": "eur",
    "dollar": "usd",
    "dollars": "usd",
    "pound": "gbp",
    "pounds": "gbp",
    "$": "usd",
    "£": "gbp",
}
_DATE = re.compile(r"\d{4}-\d\d-(\d\d)(?:t.*)?")
_TIME = re.compile(r"(\d\d?):\d\d(?::\d\d)?")
_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-zä]*"
_DAY_IN_TEXT = re.compile(
    rf"\b(\d\d?)(?:st|nd|rd|th|\.)? (?:of )?{_MONTH}|{_MONTH} (\d\d?)(?!\d)|\d{{4}}-\d\d-(\d\d)"
)
_HOUR_IN_TEXT = re.compile(r"\b(\d\d?)(?::\d\d| ?(?:am|pm|uhr)\b)")
_ID_WORDS = {"id", "ids", "number", "no", "nr", "nummer"}
_MIN_SHAPE_LENGTH = 4


def exceeds_question(call: ToolResult, question: str, earlier: Sequence[ToolResult]) -> str:
    """What the question did not cover, if anything. `earlier` are the calls on the same yes."""
    text = _SPARED.sub("", _LIST_NUMBER.sub("", question.lower()))
    tokens, values = _TOKEN.findall(text), list(_values(call.arguments))
    ids_in_both = {v for _, v in values if _is_identifier(v) and _is_among(v, tokens)}
    return (
        _conflicting_argument(values, ids_in_both, text)
        or _other_subject(values, ids_in_both, text)
        or _further_call(call, ids_in_both, text, earlier)
    )


def plain_words(arguments: Any) -> dict[str, list[str]]:
    """By key, the words of the arguments that name something: a person, a place or a plan."""
    found: dict[str, list[str]] = {}
    for key, value in _values(arguments):
        words = [word for word in words_of(value) if word.isalpha() and word not in FILLER]
        if 0 < len(words) <= _MAX_NAME_WORDS and _PROSE_KEYS.isdisjoint(name_parts(key)):
            found.setdefault(key, []).extend(words)
    return found


def ids_in(arguments: Any) -> list[str]:
    ids = (value for _, value in _values(arguments) if _is_identifier(value))
    return [word for value in ids for word in words_of(value) if is_value(word)]


def doubtful_argument(call: ToolResult, question: str, reply: str, action: ToolWords) -> str:
    """An argument that nobody mentioned, where the question names something that the call lacks.

    "Upgrade you to Plus?" and `plan: enterprise` conflict, or else use two names for one thing.
    """
    mentioned = set(words_of(f"{question} {reply}"))
    values = dict(_values(call.arguments))
    unmentioned = [
        key
        for key, words in plain_words(call.arguments).items()
        if not _is_identifier(values[key]) and not mentioned.issuperset(words)
    ]
    flags = (key for key, value in as_dict(call.arguments).items() if value is True)
    unmentioned += [
        key for key in flags if mentioned.isdisjoint(name_parts(key)) and "confirm" not in key
    ]
    about_action = (s for s in sentences_of(question) if any(map(action.is_verb, words_of(s))))
    has_own_detail = any(
        word.isalpha() and not (word in FILLER or action.is_verb(word) or action.is_object(word))
        for sentence in about_action
        for word in words_of(_MONEY.sub("", sentence))
    )
    return unmentioned[0] if unmentioned and has_own_detail else ""


def _conflicting_argument(values: Arguments, ids_in_both: set[str], text: str) -> str:
    """The question names an order or an amount, and the call has another."""
    tokens, all_values = _TOKEN.findall(text), [value for _, value in values]
    confirmed_keys = {key for key, value in values if value in ids_in_both}
    for key, value in values:
        asked = _asked_values(key, value, text, tokens)
        # The question may have named the new item and not the old one, which is no conflict.
        is_unused = any(not any(_is_among(v, [each]) for v in all_values) for each in asked)
        if asked and (is_unused or key in confirmed_keys) and not _is_among(value, asked):
            return f"its {key} is {value}, which the question did not name"
    return ""


def _other_subject(values: Arguments, ids_in_both: set[str], text: str) -> str:
    """The question and the call each have ids, and share none."""
    question = _last_question(text)
    for pattern in (_MONEY, _DAY_IN_TEXT, _HOUR_IN_TEXT):
        question = pattern.sub("", question)
    tokens = _TOKEN.findall(question)
    asked_ids = [token for token in tokens if _is_identifier(token) and "@" not in token]
    if asked_ids and not ids_in_both and any(_is_identifier(value) for _, value in values):
        return f"the question was about {asked_ids[0]}"
    return ""


def _further_call(
    call: ToolResult, ids_in_both: set[str], text: str, earlier: Sequence[ToolResult]
) -> str:
    """A second call needs an id of its own in the question, or a word such as "both"."""
    done = [step for step in earlier if not step.error]
    used_values = {value for step in done for _, value in _values(step.arguments)}
    is_repeat = any(step.arguments == call.arguments for step in done)
    is_one_of_several = _ALL.search(_last_question(text)) or (len(done) == 1 and _BOTH.search(text))
    if done and (is_repeat or not (ids_in_both - used_values or is_one_of_several)):
        return "the customer's yes was for an earlier call"
    return ""


def _values(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each text and number in the arguments, with the key that it stands under."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _values(inner, str(name))
    elif isinstance(value, list):
        for inner in value:
            yield from _values(inner, key)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield key, str(value).lower().strip().removeprefix("#")


def _asked_values(key: str, value: str, text: str, tokens: list[str]) -> list[str]:
    """The values in the question that are of the same kind as this argument."""
    parts = [part for part in name_parts(key) if part not in _ID_WORDS]
    if parts and parts[-1] in _AMOUNT_KEYS:
        amounts = [before or after for before, after in _MONEY.findall(text)]
        in_cents = [str(round((_number(amount) or 0) * 100)) for amount in amounts]
        return amounts + in_cents if "cents" in parts else amounts
    if parts == ["currency"]:
        signs = re.findall(rf"(?<![a-z]){_CURRENCY}", text)
        return [_CURRENCY_CODES.get(sign, sign) for sign in signs]
    if _DATE.fullmatch(value):
        return ["".join(groups) for groups in _DAY_IN_TEXT.findall(text)]
    if _TIME.fullmatch(value):
        return _HOUR_IN_TEXT.findall(text)
    if not _TOKEN.fullmatch(value) or not _is_identifier(value):
        return []
    if "@" in value:
        return [token for token in tokens if "@" in token]
    stems = noun_stems(parts[-1]) if parts else frozenset()
    after_noun = [
        token
        for place, word in enumerate(tokens)
        if is_form_of(word, stems)
        for token in _after(tokens, place)
        if token.isdigit() or _is_among(value, [token])
    ]
    alike = [token for token in tokens if _shape(token) == _shape(value)]
    if after_noun:  # "orders 11 and 12"
        return after_noun + alike + [token for token in tokens if token == value]
    has_own_shape = len(value) >= _MIN_SHAPE_LENGTH and _number(value) is None
    return alike if has_own_shape else []


def _after(tokens: list[str], place: int) -> list[str]:
    """The token after a noun, as in "order 11" or "order number 11"."""
    return [token for token in tokens[place + 1 : place + 3] if token not in _ID_WORDS][:1]


def _is_among(value: str, asked: Sequence[str]) -> bool:
    """`20.00` is among `20`, `T-4711` among `4711`, and a date or a time among its day or hour."""
    digits = re.sub(r"\D", "", value)
    numbers = {_number(value)} - {None}
    if day := _DATE.fullmatch(value):
        numbers = {float(day[1])}
    elif hour := _TIME.fullmatch(value):
        numbers = {float(hour[1]), float(hour[1]) % 12}
    return any(token in (value, digits) or _number(token) in numbers for token in asked)


def _number(text: str) -> float | None:
    """The number that a text spells, with either a point or a comma before the decimals."""
    if not re.fullmatch(_NUMBER, text):
        return None
    decimals = _DECIMALS.search(text)
    whole = re.sub(r"[.,]", "", _DECIMALS.sub("", text))
    return float(f"{whole}.{decimals[1] if decimals else 0}")


def _is_identifier(token: str) -> bool:
    return is_value(token) and " " not in token


def _shape(token: str) -> str:
    return re.sub(r"\d", "9", token)


def _last_question(text: str) -> str:
    questions = re.findall(r"(?:[^.!?\n]|\.(?=\w))*\?", text)
    return questions[-1] if questions else ""
