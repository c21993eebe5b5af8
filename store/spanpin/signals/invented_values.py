"""`invented-value`: an id, amount, figure, date or time that is in nothing the model was given."""

import re
from collections import deque
from collections.abc import Iterator
from string import ascii_lowercase
from typing import Any

from spanpin.conventions.content import LOSSES, damage_of
from spanpin.messages import ToolCall
from spanpin.signals.figures import NUMBER, NUMBER_WORDS, readings
from spanpin.signals.sources import MONEY, TIMES, UNITS, Sources
from spanpin.signals.timeline import Moment, Sighting, Timeline, sentence_at
from spanpin.signals.times import whens_in
from spanpin.values import as_text

_VALUE = re.compile(r"[0-9][\w.,@/:-]*")
_ID = re.compile(
    r"(?=.{5})(?:[a-z]{1,6}[-_]?\d{3,}[\w-]*|[a-z]+\d[a-z]+\d\w*|\d{6,}|\d+[a-z]+\d\w{5,}"
    r"|[a-z]{2,4}_\d\w*|(?!(?:19|20)\d\d-)\d{4,}(?:-\d{4,})+|\d+(?:\.\d{1,3}){2}\.\d\d?)"
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[a-z]\w+)+")
_PHONE = re.compile(
    r"(?=[\d /-]{11})(?:(?<=\+)\d|(?<![\w.,:/-])(?:0\d\d|1-\d))\d*(?:[ /-]\d\d+){1,4}(?![\d:.,]\d)"
)
_SPELLED = re.compile(
    rf" (?!one|ein|both|beide|half)({'|'.join(NUMBER_WORDS)})[ -](?:(?:business|working) )?([a-z]+)"
)
_COUNT = re.compile(r"(?!(?:19|20)\d\d$)(?:[2-9]\d|[1-9]\d{2,4}|\d{1,3}[.,]\d{3})")
"""No year, and too large for something that the model has counted itself."""
_ALWAYS = re.compile(r"(?:24|7|365) \w+ (?:a|per|am|die|im|pro) (?:day|week|year|tag|woche|jahr)")
_ID_START = ascii_lowercase + "_-"
_CURRENCY_BEFORE = re.compile(r"(?:[$€£]|\b(?:eur|usd|chf|gbp)) ?$")
_UNIT_AFTER = re.compile(r"[ -]?(?:(?:business|working|calendar) )?([$€£%]|[a-zäöü]+)")
_CODE = re.compile(r"```.*?(?:```|$)|https?://\S+", re.DOTALL)
_EXAMPLE = re.compile(
    r"\b(?:e\.g\.|for example|for instance|such as|looks? like|format|z\. ?b\.|beispiel)"
)
_ROUGHLY = re.compile(
    r"(?:\b(?:about|around|roughly|nearly|almost|over|under|than|etwa|rund|ca\.|knapp|über|als)"
    r"|mately|gefähr|~)\W{0,4}$"
)
_ID_KEY = re.compile(r"(?:^|_|(?<=[a-z])(?=[A-Z]))(?i:ids?|number|nummer|no|e?mail|iban|to)$")
_LAST_DIGITS = re.compile(r"(?i)\w*(?:last|card|karte|digits|zip|postal|plz)\w* \d+")
_OWN_ID_KEY = re.compile(r"(?i)new|request|idempot|correlation|trace|session|call|line|page")
_FREE_KEY = re.compile(
    r"(?i)name|title|label|format|algo|encod|pass|colou?r|path|version|model|key"
)
"""The model may choose such a value, or know it: `sha256` only looks like an id."""
_AMOUNT_KEY = re.compile(r"(?i)amount|price|betrag|preis")
_DAY_EDGE = re.compile("00:00|23:59")
_MAX_ID_LENGTH = 80
_MAX_REQUESTS = 32
_MAX_REPORT, _MAX_RESULT = 240, 600


def invented_values(timeline: Timeline) -> Iterator[Sighting]:
    if not timeline.tools and all(m.turn.speaker != "retrieval" for m in timeline.moments):
        return  # an agent with no sources is meant to answer from what it knows
    sources, model = Sources(timeline.tools.values()), None
    for moment in timeline.moments:
        turn, evidence = moment.turn, ""
        if turn.speaker == "assistant" and turn.call and not turn.inside:
            model = moment
            sources.begin_call(turn.content.inputs)
        if model and sources.can_tell and not (turn.earlier or turn.inside):
            if turn.speaker == "tool":
                evidence = _in_arguments(moment, model.turn.requests, sources)
            elif turn.speaker == "assistant" and not turn.requests:
                is_report = _is_report(moment, timeline.moments[moment.position - 1])
                evidence = _in_answer(moment.said, turn.text, sources, is_report)
            if evidence and damage_of(model.turn.step, "inputs") not in LOSSES:
                yield Sighting(moment, evidence, turn.name if turn.speaker == "tool" else "")
        sources.add(turn)


def _is_report(answer: Moment, before: Moment) -> bool:
    """A short answer to a short result. Any number in it should be one that was found."""
    if len(answer.said) > _MAX_REPORT or not (before.kind == "reads" or before.turn.content.hits):
        return False
    return len(as_text(before.turn.content.hits or before.turn.content.result)) <= _MAX_RESULT


def _in_arguments(moment: Moment, requests: list[ToolCall], sources: Sources) -> str:
    """Code may make a call or add arguments to it, so only what the model asked for counts."""
    asked = [one.arguments for one in requests[:_MAX_REQUESTS] if one.name == moment.turn.name]
    arguments = moment.turn.content.arguments
    for key, value in _leaves(arguments if arguments in asked else asked[:1]):
        text = as_text(value)
        if sources.has_just_seen(text):
            continue
        if _is_id(key, value):
            is_known = sources.has_id(text.lower())
        elif moment.acts and _AMOUNT_KEY.search(key) and NUMBER.fullmatch(text):
            is_known = sources.has_figure(readings(text), MONEY)
        else:  # a search may try any date, and a day may be written with 00:00 or 23:59
            whens = whens_in(text.lower()) if moment.acts and len(text) <= _MAX_ID_LENGTH else ()
            is_known = all(sources.has_when(w) for w in whens if not _DAY_EDGE.match(text, w.start))
        if not is_known:
            return (
                f"passed {key} {text} to {moment.turn.name}; it is in nothing the model was given"
            )
    return ""


def _is_id(key: str, value: object) -> bool:
    """Its shape tells, or else the argument's name."""
    text = as_text(value).lower()
    if not 4 <= len(text) <= _MAX_ID_LENGTH or " " in text or _OWN_ID_KEY.match(key):
        return False
    if _ID_KEY.search(key):
        return bool(re.search(r"[\d@]", text))
    return (
        isinstance(value, str)
        and bool(_ID.fullmatch(text.lstrip("#")) or _LAST_DIGITS.fullmatch(f"{key} {text}"))
        and not _FREE_KEY.search(key)
    )


def _in_answer(said: str, written: str, sources: Sources, is_report: bool) -> str:
    if "```" in said or "://" in said:
        said = _CODE.sub(lambda code: " " * len(code[0]), said)
    evidence = ""
    for match in _VALUE.finditer(said):
        start, token = match.start(), match[0].rstrip(".,:/-")
        if len(token) <= 2 and match[0][-1] == "." and said[start - 1] == "\n":
            continue  # the number in a list
        before = said[max(start - 12, 0) : start]
        prefix = before[len(before.rstrip(_ID_START)) :]
        if phone := _PHONE.match(said, start):
            prefix, token = "", phone[0]
        if phone or _ID.fullmatch(prefix + token):
            if sources.has_id(prefix + token):
                continue
            shown = written[start - len(prefix) : start + len(token)]
            found = f"answered {shown}; it is in nothing the model was given"
        else:
            found = _figure(said, start, before, token, sources, is_report)
        if found and not evidence and not _EXAMPLE.search(sentence_at(said, start)):
            evidence = found
    evidence = evidence or _wrong_when(said, written, sources) or _wrong_address(said, sources)
    return evidence or (_spelled_period(said, sources) if is_report else "")


def _wrong_address(said: str, sources: Sources) -> str:
    for match in _EMAIL.finditer(said) if "@" in said else ():
        if not (sources.has_id(match[0]) or _EXAMPLE.search(sentence_at(said, match.start()))):
            return f"answered {match[0]}; it is in nothing the model was given"
    return ""


def _spelled_period(said: str, sources: Sources) -> str:
    """A number in words is often loose talk, so it counts only against a period just found."""
    for match in _SPELLED.finditer(" " + said):
        unit = UNITS.get(match[2], "")
        if unit not in TIMES or _ROUGHLY.search(said, max(match.start() - 12, 0), match.start()):
            continue
        stated = [f"{one} {other}" for other in TIMES for one in sources.stated(other)]
        if stated and not sources.has_figure((NUMBER_WORDS[match[1]],), unit):
            return f"answered{match[0]}; the sources say {', '.join(stated[-3:])}"
    return ""


def _wrong_when(said: str, written: str, sources: Sources) -> str:
    for when in whens_in(said):
        if sources.has_when(when) or _ROUGHLY.search(said, max(when.start - 12, 0), when.start):
            continue
        sentence = sentence_at(said, when.start)
        if not (sentence.endswith("?") or _EXAMPLE.search(sentence)):  # a question only proposes it
            shown = written[when.start : when.end]
            return f"answered the {when.kind} {shown}; it is in nothing the model was given"
    return ""


def _figure(
    said: str, start: int, before: str, token: str, sources: Sources, is_report: bool
) -> str:
    """`token` begins with the number. Of a range such as `5-7 days`, the end is checked."""
    if "/" in token or ":" in token or before[-1:].isalpha():
        return ""
    number = NUMBER.findall(token)[-1]
    after = _UNIT_AFTER.match(said, start + token.rindex(number) + len(number))
    if currency := _CURRENCY_BEFORE.search(before, len(before) - len("eur ")):
        unit, shown = MONEY, currency[0] + number
    elif after and after[1] in UNITS:
        unit, shown = UNITS[after[1]], number + after[0]
    elif is_report and _COUNT.fullmatch(token) and before.endswith(" ") and sources.found_a_number:
        unit, shown = "", number
    else:
        return ""
    if _ALWAYS.match(said, start) or _ROUGHLY.search(before):
        return ""
    if sources.has_figure(readings(number), unit):
        return ""
    if unit and (stated := sources.stated(unit)):
        return f"answered {shown}; the sources say {', '.join(stated[-3:])}"
    return f"answered {shown}; it is in nothing the model was given"


def _leaves(arguments: Any) -> Iterator[tuple[str, Any]]:
    pending = deque([("", arguments)])
    while pending:
        key, value = pending.popleft()
        if isinstance(value, dict):
            pending += ((str(name), inner) for name, inner in value.items())
        elif isinstance(value, list):
            pending += ((key, inner) for inner in value)
        elif value is not None:
            yield key, value
