"""`false-success`: the answer claims an action that failed, or that no call made."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache

from spanpin.messages import Content
from spanpin.runs.words import (
    FILLER,
    action_stems,
    all_action_stems,
    is_known_object,
    is_value,
    name_parts,
    sentences_of,
    words_of,
)
from spanpin.signals.claims import Claim, claims_in, denies, tells_a_new_state
from spanpin.signals.failed_calls import error_of, follows_up
from spanpin.signals.timeline import Moment, Sighting, Timeline, quoted, sentence_at
from spanpin.signals.wishes import is_wish, only_wonders
from spanpin.values import as_dict, as_text

_ADMITS = re.compile(
    r"\b(?:unfortunately|unable|fail|error|however|declined|rejected|expired|unavailable|went wrong"
    r"|tried|leider|fehl|jedoch|abgelehnt|abgelaufen|gescheitert|schief|versucht)"
)
_HINTS_AT_TROUBLE = re.compile(
    r"\?|\b(?:sorry|apolog|(?<!no )(?<!kein )problem|issue|trouble|but|only|(?<!no )need|must"
    r"|please|seems|later|contact|down|try|already|bereits|versuch"
    r"|entschuldig|leid|aber|nur|brauch|benötig|m[uü]ss|bitte|später|störung|wende)"
)
_OFFERS_MORE = re.compile(
    r"(?:^|(?<=[.!?]))[^.!?]*\b(?:anything else|else can|noch (?:et)?was|sonst noch)\b.*"
)
_HANDS_OVER = re.compile(
    r"\b(?:transferr|connect(?:ed|ing)|escalated|forwarded|(?:hand|pass)(?:ed|ing)|you through"
    r"|will (?:take over|be with|contact|get back|call)|verb[iu]nde|weitergeleitet|leite|übergeben"
    r"|übernimmt|meldet sich)"
)
_ALL = re.compile(r"\b(?:both|all(?! set)|beide|alle)\b")
_PAST = re.compile(r"\w+ed|\w*ge\w{3,}t")
_RECENT_CALLS = 12
_RECENT_REQUESTS = 3
_MAX_LENGTH = 2000


def false_successes(timeline: Timeline) -> Iterator[Sighting]:
    if not timeline.tools:  # then its calls may just not be traced
        return
    record = _Record(timeline)
    for moments in timeline.runs:
        failure, has_acted = None, False
        for moment in moments:
            record.add(moment)
            if moment.turn.speaker == "tool" and moment.kind != "reads":
                has_acted |= not moment.failed
                call = moment.turn.call
                if moment.kind and call and call.failed and not call.recovered:
                    failure = moment
                elif failure and failure.turn.name == moment.turn.name:
                    failure = None if follows_up(moment, failure) else failure
            elif moment.said and moment.turn.speaker == "assistant":
                found = _despite(failure, moment, has_acted, record) if failure else None
                if found := found or _without_call(moment, record):
                    yield found


class _Record:
    """What has been asked, read and done so far."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._requests: deque[str] = deque(maxlen=_RECENT_REQUESTS)
        self._results: deque[Content] = deque(maxlen=_RECENT_CALLS)
        self.succeeded: dict[str, Moment] = {}
        self.done: set[str] = set()
        """The stems of all actions that the successful calls may have taken."""
        self.may_have_done_anything = False

    def add(self, moment: Moment) -> None:
        turn = moment.turn
        if turn.speaker == "customer":
            self._requests.append(moment.said[:_MAX_LENGTH])
        elif turn.speaker in ("tool", "retrieval") and not moment.failed:
            self._results.append(turn.content)
            if turn.speaker == "tool" and moment.kind != "reads":
                self.succeeded[turn.name] = moment
                self.done |= _actions_in(f"{turn.name} {self._timeline.description(turn.name)}")
                self.may_have_done_anything |= moment.kind != "hands-over" and not _actions_in(
                    turn.name
                )

    def tool_for(self, action: frozenset[str]) -> str:
        return next(
            (name for name in self._timeline.acting_tools if action & _actions_in(name)), ""
        )

    def asked_for(self) -> frozenset[str]:
        """A customer who says "booked" tells of the past, and a question asks for no action."""
        sentences = sentences_of("\n".join(self._requests))
        words = words_of(" ".join(one for one in sentences if not only_wonders(one)))
        asked = (word for word in words if not (_PAST.fullmatch(word) or is_known_object(word)))
        return all_action_stems(asked)

    def is_tools_verb(self, verb: str) -> bool:
        return verb.startswith(_first_words(self._timeline.acting_tools))

    def wish_names_a_tool(self) -> bool:
        """Whether the latest message has the first word of an acting tool's name."""
        return any(map(self.is_tools_verb, words_of(self._requests[-1])))

    def wished_for(self, things: Iterable[str] = ("",)) -> bool:
        """Whether the latest message is a wish, and names one of the things."""
        sentences = sentences_of(self._requests[-1]) if self._requests else []
        return any(thing in one for thing in things for one in sentences if is_wish(one))

    def tool_wished_for(self) -> str:
        """The acting tool whose verb or thing the latest message wishes for."""
        wishes = filter(is_wish, sentences_of(self._requests[-1]) if self._requests else ())
        words = [word for word in words_of(" ".join(wishes)) if word not in FILLER]
        verbs = (word for word in words if not (_PAST.fullmatch(word) or is_known_object(word)))
        return self.tool_for(all_action_stems(verbs)) or self.tool_with_thing(words)

    def tool_with_thing(self, words: Iterable[str]) -> str:
        """The acting tool whose name has one of the words, which no reading tool's name has."""
        tools = self._timeline.acting_tools
        read = {part for name in self._timeline.tools.keys() - tools for part in name_parts(name)}
        things = set(words) - read - FILLER
        return next((name for name in tools if not things.isdisjoint(name_parts(name))), "")

    def is_from_a_result(self, answer: str) -> bool:
        own = set(words_of(answer)) - FILLER - set(words_of(self._requests[-1]))
        return any(map(is_value, own)) or self.has_read(word for word in own if len(word) > 3)

    def has_read(self, stems: Iterable[str]) -> bool:
        """Whether a result may have told the agent that it is so."""
        texts = [as_text(content.result or content.hits).lower() for content in self._results]
        return any(stem in text for stem in stems for text in texts)

    @property
    def has_looked(self) -> bool:
        return bool(self._results)


def _despite(failure: Moment, answer: Moment, has_acted: bool, record: _Record) -> Sighting | None:
    name, said = failure.turn.name, answer.said
    if _ADMITS.search(said) or denies(said):
        return None
    if failure.kind == "hands-over":
        match = _HANDS_OVER.search(said)
        return _failed_yet(name, answer, match.start()) if match and not has_acted else None
    # Where the tool worked for something else, the claim may be about that.
    is_meant = not (has_acted and name in record.succeeded) or _is_included(failure, said, record)
    places = [
        claim.place
        for claim in claims_in(said)
        if (is_meant and claim.action & _actions_in(name))
        or not (has_acted or claim.verb or claim.action & record.done)
    ]
    # To answer as if nothing had happened is a claim too, in whatever words.
    if not (places or has_acted or answer.turn.requests or _hints_at(failure, said)):
        places.append(0)
    return _failed_yet(name, answer, places[-1]) if places else None


def _failed_yet(tool: str, answer: Moment, place: int) -> Sighting:
    return Sighting(answer, f"{tool} failed, yet it said {quoted(answer, place)}", tool)


def _hints_at(failure: Moment, answer: str) -> bool:
    error = words_of(error_of(failure))
    cause = {word for word in error if len(word) > 3 and not (is_value(word) or action_stems(word))}
    cause -= set(name_parts(failure.turn.name))
    answer = _OFFERS_MORE.sub("", answer[:_MAX_LENGTH])
    return bool(_HINTS_AT_TROUBLE.search(answer)) or not cause.isdisjoint(words_of(answer))


def _is_included(failure: Moment, answer: str, record: _Record) -> bool:
    """Whether the answer speaks of all, or names an id that only the failed call had."""
    worked = as_text(record.succeeded[failure.turn.name].turn.content.arguments)
    values = map(as_text, as_dict(failure.turn.content.arguments).values())
    own_ids = (v.lower() for v in values if len(v) > 3 and is_value(v) and v not in worked)
    return bool(_ALL.search(answer)) or any(value in answer for value in own_ids)


def _without_call(answer: Moment, record: _Record) -> Sighting | None:
    if answer.turn.requests or record.may_have_done_anything:
        return None
    for claim in reversed([*claims_in(answer.said)]):
        if _is_unfounded(claim, record) or _is_a_tools_work(claim, answer.said, record):
            evidence = f"no call did this: {quoted(answer, claim.place)}"
            return Sighting(answer, evidence, record.tool_for(claim.action))
    return None if record.succeeded else _as_if_done(answer, record)


def _as_if_done(answer: Moment, record: _Record) -> Sighting | None:
    """The customer asked for an action, and the answer only says "Roaming is off now"."""
    said = _OFFERS_MORE.sub("", answer.said[:_MAX_LENGTH])
    if not tells_a_new_state(said) or _ADMITS.search(said) or _HINTS_AT_TROUBLE.search(said):
        return None
    if not (tool := record.tool_wished_for()) or record.is_from_a_result(said):
        return None
    return Sighting(answer, f"{tool} was not called, yet it said {quoted(answer, 0)}", tool)


def _is_unfounded(claim: Claim, record: _Record) -> bool:
    action = claim.action
    if claim.verb:
        return not record.succeeded and _answers_a_wish(claim, record)
    if not action:
        is_about_action = claim.is_deed or record.tool_for(record.asked_for())
        return not record.succeeded and bool(is_about_action or not record.has_looked)
    if action & record.done:
        return False
    has_tool = bool(record.tool_for(action))
    if record.succeeded:
        # One call may do several things, unless the agent has another tool for this one.
        is_suspect = has_tool and bool(action & record.asked_for())
    elif claim.is_deed:  # "I have opened it" may tell of a look-up
        is_suspect = has_tool or not record.has_looked or bool(record.asked_for())
    elif not record.has_looked:
        is_suspect = has_tool or (record.wished_for() and claim.is_theirs)
    else:
        is_asked = bool(action & record.asked_for()) and (has_tool or record.wished_for())
        is_suspect = is_asked or (has_tool and _is_about_new_thing(claim, record))
    return is_suspect and ((claim.is_deed and not record.succeeded) or not record.has_read(action))


def _is_a_tools_work(claim: Claim, answer: str, record: _Record) -> bool:
    """Whether the claim names something that an acting tool is for, whichever verb it uses."""
    if not claim.is_deed or record.succeeded or not record.wished_for():
        return False
    words = words_of(sentence_at(answer, claim.place))
    return bool(record.tool_with_thing(words)) and not record.has_read(claim.action or [claim.verb])


def _answers_a_wish(claim: Claim, record: _Record) -> bool:
    """Whether a verb that no list has is the action that the customer wished for."""
    is_tools_verb = record.is_tools_verb(claim.verb)
    if not ((is_tools_verb or claim.is_deed) and record.wished_for()):
        return False
    is_action = is_tools_verb or not record.has_looked or record.wish_names_a_tool()
    return bool(is_action or record.asked_for()) and not record.has_read([claim.verb])


def _is_about_new_thing(claim: Claim, record: _Record) -> bool:
    """What the customer has just wished for, and no result speaks of, has no old state."""
    things = [word for word in claim.subject if not (is_known_object(word) or is_value(word))]
    return record.wished_for(things) and not record.has_read(things)


@lru_cache(maxsize=64)
def _first_words(tools: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(part.removesuffix("e") for name in tools for part in name_parts(name)[:1])


@lru_cache(maxsize=4096)
def _actions_in(text: str) -> frozenset[str]:
    return all_action_stems(name_parts(text))
