"""Put into an agent's requests what it does not know of the conversation.

That is the case's earlier turns, and the steps that the proxy took without the agent.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, takewhile

from msgspec import Struct

from spanpin.cases.chat_format import with_call_ids
from spanpin.conventions.message_shapes import read_messages
from spanpin.messages import Message, ToolCall
from spanpin.runner.proxy.apis.api import Api
from spanpin.runner.proxy.tool_names import renamed_calls
from spanpin.values import Json, as_text

_MIN_SHARED_WORDS = 0.5


class Withheld(Struct):
    """What the proxy kept from the agent on the way to one answer."""

    steps: list[Message]
    """The earlier answers, with the results of their calls."""
    answer: Message
    """The last answer, with all of its calls."""
    results: list[Message]
    """The results of those of its calls that the agent did not get."""


class History:
    """The conversation of one attempt."""

    def __init__(self) -> None:
        self.aliases: Mapping[str, str] = {}
        """Tool name → the name under which the endpoint knows it."""
        self._conversation: list[Message] = []
        self._withheld: list[Withheld] = []
        self._originals: dict[tuple[Api, str], list[Json] | None] = {}
        self._items_by_id: dict[str, Json] = {}

    def begin_turn(self, messages: Iterable[Message]) -> None:
        """The messages end with what the customer says now."""
        self._conversation = list(with_call_ids(messages))

    def remember(self, api: Api, answer: Message, output: list[Json]) -> None:
        """Keep an answer as the provider sent it, since it may want its signatures back."""
        key = api, as_text(answer)
        # The items of two equal answers have different ids, and no id may be sent twice.
        self._originals[key] = None if key in self._originals else output
        self._items_by_id |= {item["id"]: item for item in output if "id" in item}

    def withhold(self, withheld: Withheld) -> None:
        if withheld.steps or withheld.results:
            self._withheld.append(withheld)

    def items(self, api: Api, messages: Iterable[Message]) -> list[Json]:
        items = []
        for message in messages:
            original = self._originals.get((api, as_text(message)))
            items += original or api.items(renamed_calls(message, self.aliases))
        return items

    def completed(self, api: Api, request: Json) -> Json:
        history = [self._resolved(item) for item in api.history(request)]
        if self._withheld:
            history = self._with_withheld_steps(api, history)
        if self._conversation[1:] and not request.get("previous_response_id"):
            history = self._with_earlier_turns(api, request, history)
        return api.with_history(request, history)

    def _resolved(self, item: Json) -> Json:
        """The Responses API lets a client name an earlier item in place of repeating it."""
        if item.get("type") == "item_reference":
            return self._items_by_id.get(item.get("id", ""), item)
        return item

    def _with_withheld_steps(self, api: Api, history: list[Json]) -> list[Json]:
        groups = [list(group) for _, group in groupby(history, api.is_from_model)]
        contents = [read_messages(group, "user") for group in groups]
        present = {_call_key(call) for call in _calls_in(contents)}
        pending = [
            withheld
            for withheld in self._withheld
            if not any(_call_key(call) in present for call in _withheld_calls(withheld))
        ]
        completed: list[Json] = []
        for group, messages in zip(groups, contents, strict=True):
            from_model = api.is_from_model(group[0])
            found = next((w for w in pending if _points_to(messages, w.answer, from_model)), None)
            if found is None:
                completed += group
                continue
            pending.remove(found)
            if not from_model:  # the provider holds the history, and lacks only the results
                completed += self.items(api, found.results) + group
            elif found.results:
                completed += self.items(api, [*found.steps, found.answer, *found.results])
            else:
                completed += self.items(api, found.steps) + group
        return completed

    def _with_earlier_turns(self, api: Api, request: Json, history: list[Json]) -> list[Json]:
        """Match the customer's messages from the last one back, and add what comes before those."""
        texts = [(place, _user_text(item)) for place, item in enumerate(history)]
        start: tuple[int, int] | None = None
        for turn, message in reversed(list(enumerate(self._conversation))):
            if message.role != "user":
                continue
            places = [place for place, text in texts if text and repeats(text, message.text)]
            if not places:
                break
            start = turn, places[-1]
            del texts[places[-1] :]
        if start is None:
            return self._after_system_prompt(api, request, history)
        turn, place = start
        earlier = self._conversation[:turn]
        customer = [message.text for message in earlier if message.role == "user"]
        if customer and all(text in _user_text(history[place]) for text in customer):
            return history  # the agent has quoted them in one message
        if not request.get("tools"):  # a router or a guardrail, which has no tools
            earlier = [Message(m.role, m.text) for m in earlier if m.text and m.role != "tool"]
        return history[:place] + self.items(api, earlier) + history[place:]

    def _after_system_prompt(self, api: Api, request: Json, history: list[Json]) -> list[Json]:
        """Add the earlier turns for an agent that has the customer's message in its prompt."""
        prompt = " ".join(m.text for m in api.messages(request) if m.role == "system")
        *earlier, last = (m.text for m in self._conversation if m.role == "user")
        if last not in prompt or any(text in prompt for text in earlier):
            return history
        system = list(takewhile(lambda item: item.get("role") in ("system", "developer"), history))
        return system + self.items(api, self._conversation[:-1]) + history[len(system) :]


def repeats(text: str, customer_text: str) -> bool:
    """Whether a text holds the customer's message. An agent may wrap it, or mask parts of it."""
    if customer_text.strip() in text:
        return True
    # An address or a number that the agent has masked counts as one word, however it is built.
    words, sent = [_words(chunk) for chunk in customer_text.split()], set(_words(text))
    kept = sum(bool(word) and sent.issuperset(word) for word in words)
    return kept >= _MIN_SHARED_WORDS * len(words)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _user_text(item: Json) -> str:
    if item.get("role") != "user":
        return ""
    return "\n".join(m.text for m in read_messages([item], "user") if m.role == "user")


def _calls_in(contents: Iterable[Sequence[Message]]) -> Iterator[ToolCall]:
    return (call for messages in contents for message in messages for call in message.tool_calls)


def _withheld_calls(withheld: Withheld) -> list[ToolCall]:
    answered = {result.call_id for result in withheld.results}
    last = [call for call in withheld.answer.tool_calls if call.id in answered]
    return [*_calls_in([withheld.steps]), *last]


def _call_key(call: ToolCall) -> tuple[str, str]:
    return call.id, call.name


def _points_to(messages: Sequence[Message], answer: Message, from_model: bool) -> bool:
    """Whether these messages of a request repeat the answer, or give a result for its calls."""
    ids = {call.id for call in answer.tool_calls}
    if not from_model:
        return any(message.call_id in ids for message in messages)
    if ids:
        return any(call.id in ids for call in _calls_in([messages]))
    return any(_words(message.text) == _words(answer.text) for message in messages)
