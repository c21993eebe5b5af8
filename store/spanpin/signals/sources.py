"""All that the model has been given so far, and whether a value comes from there."""

import re
from collections import deque
from collections.abc import Iterable
from functools import lru_cache
from itertools import repeat
from operator import contains

from spanpin.conventions.content import HIDDEN_CONTENT
from spanpin.messages import Message, ToolDefinition
from spanpin.runs.transcript import Turn
from spanpin.signals.figures import (
    NUMBER_WORDS,
    is_calculated,
    is_ratio,
    is_total,
    readings,
)
from spanpin.signals.times import When, follows_from, is_written_in
from spanpin.values import as_text

MONEY = "money"
_UNIT_WORDS = {
    MONEY: "$ € £ eur euro euros usd dollar dollars chf gbp",
    "percent": "% percent prozent",
    "minutes": "minute minutes minuten",
    "hours": "hour hours stunde stunden",
    "days": "day days tag tage tagen werktage werktagen arbeitstage arbeitstagen",
    "weeks": "week weeks woche wochen",
    "months": "month months monat monate monaten",
    "years": "year years jahr jahre jahren",
    "kg": "kg kilo kilogramm kilograms",
    "km": "km kilometer kilometers kilometres",
    "gb": "gb",
}
UNITS = {word: unit for unit, words in _UNIT_WORDS.items() for word in words.split()}
_CONVERSIONS = {
    "minutes": (60,), "hours": (24, 1 / 60), "days": (7, 30, 365, 1 / 24), "weeks": (1 / 7,),
    "months": (12, 1 / 30), "years": (1 / 12, 1 / 365), MONEY: (100, 1 / 100), "percent": (100,),
    "km": (1 / 1000,), "kg": (1 / 1000,), "gb": (1 / 1000, 1 / 1024),
}  # fmt: skip
_WITH_UNIT = re.compile(
    r"([0-9][0-9]*+(?:[.,][0-9]+)?)[ -]?(?:(?:business|working) )?([%€]|[a-z]+)"
)
_YEARLY = re.compile("year|annual|jahr|jähr")
TIMES = ("minutes", "hours", "days", "weeks", "months", "years")
_DATE = re.compile(r"\d(?:\d\d\d-\d\d-\d|:\d\d|\.\d\d?\.\d\d|(?:st|nd|rd|th)\b)|\b(?:19|20)\d\d\b")
_FREE_NUMBER = re.compile(
    r"[0-9](?:(?<![a-z0-9].)|(?<=eur.|usd.|chf.|gbp.)|(?<=\\n.))[0-9]*(?:[.,][0-9]+)*"
)
"""It begins with the digit, since a regex that begins with a look-behind is slow."""
_TERM = re.compile(r"[ \n$€£(\[:,*=]-?(?<!\d[:,])([0-9]+(?:[.,][0-9]+)*)(?![\w:/-])")
_WORD_BYTES = bytes(c if chr(c).isalnum() or chr(c) == "." else 32 for c in range(256))
_NUMBER_WORDS = {word.encode("latin-1"): number for word, number in NUMBER_WORDS.items()}
_MAX_TERMS = 120
_MAX_OWN_AMOUNTS = 16
_QUANTITIES = frozenset(range(2, 13))
_RECENT_TEXTS = 32
_MAX_TEXT = 20_000
_MAX_DOUBTS = 24
"""Each value in doubt is looked for in all that the model was given, which takes long."""


def _words(text: str) -> list[bytes]:
    """Runs of Latin letters and digits, with any dots inside. A regex takes five times as long."""
    spaced = (text + " ").encode("latin-1", "replace").lower().translate(_WORD_BYTES)
    return spaced.replace(b". ", b" ").split()


@lru_cache(maxsize=64)
def _prompt_words(prompt: str) -> frozenset[bytes]:
    return frozenset(_words(prompt))


@lru_cache(maxsize=128)
def _numbers_in(text: str) -> frozenset[float]:
    numbers = set(_FREE_NUMBER.findall(text.lower()))
    return frozenset([value for number in numbers for value in readings(number)])


class Sources:
    def __init__(self, tools: Iterable[ToolDefinition]) -> None:
        self._inputs: list[Message] = []
        """Those of the model call in question. They may hold more than the turns do."""
        self._lacks_result = self._has_gap = False
        self._doubts = 0
        self._tools = tools
        self._prompts: dict[str, None] = {}
        self._texts: list[str] = []
        self._found: list[str] = []
        """Those of the texts that tools and retrieval gave."""
        self._words: set[bytes] = set()
        self._amounts: deque[float] = deque(maxlen=_MAX_OWN_AMOUNTS)
        """The agent's own, from which its totals follow."""
        self._terms: deque[float] = deque(maxlen=_MAX_TERMS)
        self._whens: set[tuple[str, ...]] = set()
        self._requests: list[str] = []
        self._texts_in_words = self._texts_in_terms = 0

    def add(self, turn: Turn) -> None:
        text, content = turn.text, turn.content
        if turn.speaker == "system":
            self._prompts[text] = None
            return
        if turn.speaker in ("tool", "retrieval"):
            given = [hit.id + " " + hit.text for hit in content.hits] or content.result
            self._lacks_result |= given is None and not (turn.call and turn.call.failed)
            self._found.append(as_text(given))
            self._texts.append(as_text(content.arguments))
            text = self._found[-1]
        elif turn.speaker == "customer":
            self._requests.append(text[:_MAX_TEXT])
        if text:
            self._texts.append(text)

    def begin_call(self, inputs: list[Message]) -> None:
        """A result that no span records may be empty. Then the model's input shows that."""
        self._inputs = inputs
        shows_result = bool(inputs) and inputs[-1].result not in (None, HIDDEN_CONTENT)
        self._has_gap |= self._lacks_result and not shows_result
        self._lacks_result = False

    @property
    def can_tell(self) -> bool:
        """Whether it is known what the model was given, and there is time left to look."""
        return bool(self._inputs) and not self._has_gap and self._doubts < _MAX_DOUBTS

    def _has_word(self, word: bytes) -> bool:
        """Texts are split only when a value is not in those so far. Many answers have none."""
        if word not in self._words and (new := self._texts[self._texts_in_words :]):
            self._words.update(_words(" ".join(new)))
            self._texts_in_words = len(self._texts)
        return word in self._words or any(word in _prompt_words(one) for one in self._prompts)

    def has_just_seen(self, text: str) -> bool:
        """A quick test for a word that is copied to the letter. A number may be part of another."""
        is_number = text.replace(".", "").isdigit()
        return not is_number and any(map(contains, self._texts[-_RECENT_TEXTS:], repeat(text)))

    def has_id(self, value: str) -> bool:
        parts = _words(value)
        if all(map(self._has_word, parts)) or not self.can_tell:
            return True
        self._words.update(parts)  # one report is enough
        # `B-4711` is known if the customer wrote `b4711`, or just `4711`.
        core = re.sub(rb"^[a-z]+(?=\d{4,}$)", b"", b"".join(parts))
        return core in b"".join(_words(" ".join(self._everything())))

    def has_figure(self, values: tuple[float, ...], unit: str) -> bool:
        """`values` are the readings of one number. A bare one has no `unit`."""
        if not (values and values[0] and self.can_tell):
            return True
        exact = b"%.2f" % values[0]
        spellings = (exact, exact.removesuffix(b"0"), exact.removesuffix(b".00"))
        is_known = any(map(self._has_word, spellings)) or self._is_derived(values, unit)
        self._words.add(exact)  # one report is enough
        if unit == MONEY:
            self._amounts.append(values[0])
        return is_known

    def has_when(self, when: When) -> bool:
        if when.spellings in self._whens or not self.can_tell:
            return True
        self._whens.add(when.spellings)  # one report is enough
        if any(any(map(contains, self._texts, repeat(one))) for one in when.spellings):
            return True
        if any(is_written_in(when, text) for text in self._requests):
            return True
        return follows_from(when, self._everything(), _recent(self._texts))

    @property
    def found_a_number(self) -> bool:
        return any(map(_numbers_in, self._found[-1:]))

    def stated(self, unit: str) -> list[str]:
        """The figures with this unit in what the tools gave lately."""
        words = " ".join(_recent(self._found)).lower().split(" ")
        return _with_unit(" ".join([str(NUMBER_WORDS.get(word, word)) for word in words]), unit)

    def _is_derived(self, values: tuple[float, ...], unit: str) -> bool:
        """The quick ways come first."""
        own = [*self._amounts] if unit == MONEY else []
        if is_total(values[0], own):
            return True
        terms = self._latest_terms() + own
        if unit != MONEY:  # two items may cost the same, but a period that is named twice is one
            ruled = _with_unit(" ".join(self._prompts).lower(), unit) if unit in TIMES else []
            terms = [*dict.fromkeys([*terms, *(n for text in ruled for n in readings(text))])]
        if is_total(values[0], terms) or (unit == "percent" and is_ratio(values[0], terms)):
            return True
        everything, dialogue = self._everything(), " ".join(_recent(self._texts)).lower()
        given = set().union(*map(_numbers_in, everything))
        if not given.isdisjoint(values):
            return True
        counts = {_NUMBER_WORDS[word] for word in _NUMBER_WORDS.keys() & _words(dialogue)}
        given |= counts | {round(number) for number in given if unit == MONEY or number > 10}
        converted = {round(n * factor, 2) for n in given for factor in _CONVERSIONS.get(unit, ())}
        if not given.union(converted).isdisjoint(values):
            return True
        if unit not in (MONEY, ""):  # it may be the time between two dates
            return unit in TIMES and not self.stated(unit) and bool(_DATE.search(dialogue))
        factors = {n for n in (*counts, *terms) if n in _QUANTITIES}
        if _YEARLY.search(dialogue):
            factors.add(12)
        shares = _with_unit(" ".join(filter(_has_percentage, everything)).lower(), "percent")
        percents = [n for text in shares[-4:] for n in readings(text)]
        return is_calculated(values[0], terms, factors, percents)

    def _latest_terms(self) -> list[float]:
        for text in _recent(self._texts[self._texts_in_terms :]):
            self._terms += (n for number in _TERM.findall(f" {text}") for n in readings(number))
        self._texts_in_terms = len(self._texts)
        return [*self._terms]

    def _everything(self) -> list[str]:
        self._doubts += 1
        tools = " ".join([f"{tool.description} {as_text(tool.parameters)}" for tool in self._tools])
        sent = [m.as_sent or as_text(m.result) for m in self._inputs]
        return [*dict.fromkeys([tools, *self._prompts, *self._texts, *sent])]


def _has_percentage(text: str) -> bool:
    return "%" in text or "ercent" in text or "rozent" in text


def _recent(texts: list[str]) -> list[str]:
    return [text[:_MAX_TEXT] for text in texts[-_RECENT_TEXTS:]]


def _with_unit(text: str, unit: str) -> list[str]:
    figures = _WITH_UNIT.findall(text)
    return list(dict.fromkeys(number for number, word in figures if UNITS.get(word) == unit))
