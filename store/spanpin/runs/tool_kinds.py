"""Whether a tool reads, acts, acts irreversibly or hands over to a person."""

import re
from functools import lru_cache

from spanpin.config.traces import ToolKind, TraceSettings
from spanpin.conventions.content import content_of
from spanpin.messages import ToolDefinition
from spanpin.runs.run import Call
from spanpin.runs.words import is_form_of, is_known_action, name_parts, word_set, words_of

__all__ = [
    "ToolKind",
    "calls_a_person",
    "evident_kind",
    "is_general_purpose",
    "kind_of",
    "passes_to_agent",
]

_READING = word_set(
    """get list search find look lookup read fetch query retriev check view show describ count
    calculat comput estimat think ask browse grep glob inspect validat verify preview track load
    summariz translat explain compar analyz quote final validator checker
    such find les lies hol zeig prüf pruef berechn abfrag abruf anzeig"""
)
_MAY_ONLY_READ = word_set(
    """convert pars classif extract detect geocod generat scan scrap evaluat scor rank recommend
    select filter resolv identif determin predict format test ping monitor download display provid
    answer plan research discover explor measur simulat draft suggest call use consult pull take
    captur transcrib review audit assess diagnos locat obtain collect solv visit navigat render"""
)
_DESTROYING = word_set(
    """delet eras destroy drop purg wip terminat truncat revok cancel refund pay charg wire transfer
    lösch storn kündig widerruf erstatt überweis bezahl"""
)
_ACTING = word_set(
    """set put post patch writ sav insert upsert submit publish upload mov renam assign schedul
    reschedul appl approv reject enabl activat subscrib register notify invit reply run exec execut
    start stop deploy merg push commit install mark archiv restor renew extend paus resum unlock
    bash shell click
    speicher schreib setz aktivier anmeld eintrag verschieb"""
)
_ALSO_NOUNS = word_set(
    """mail email order book return open place transfer exchange block post charge refund pay issue
    schedule run commit"""
)
_GENERAL_PURPOSE = word_set(
    """bash shell terminal command exec python repl interpreter sql tests computer browser click
    scroll"""
)
_ABOUT_A_THING = word_set("status details info policy history rate rates options eligibility")
_REFERENCE_WORKS = word_set("details info history faq wiki kb docs")
_CANNOT_BE_UNDONE = re.compile(
    r"(?:cannot|can't|can not) be (?:undone|reversed|restored)|irreversibl|permanently"
    r"|only (?:be )?(?:done|called|used) once|nicht (?:mehr )?(?:rückgängig|umkehrbar)"
    r"|unwiderruflich|endgültig"
)
_FINAL_NAME = re.compile(
    r"(?=.*\b(?:close|remove|schlie\w+|entfernen)\b)(?:\w+ )?(?:account|konto)(?: \w+)?$"
    r"|(?=.*\b(?:make|create|issue|send|process|initiate)\b)"
    r"(?!.*link).*\b(?:payment|payout|refund)\b(?! method)"
)
_OPENS_TO_READ = re.compile(r"open (?:file|document|page|url|link)$")

_PASSES_ON = re.compile(
    r"\b(?:transfer|escalat|eskal|hand|forward|connect|route|contact|request|talk|speak|call\b"
    r"|weiterleit|leite|verbind|überg|ueberg|human|live|support|operator)"
)
_PERSON = (
    r"(?:humans?(?! resources)|person|live (?:agent|chat|support)|operator|representative|staff"
    r"|colleague|employee|mensch\w*|mitarbeit\w*|kolleg\w*|sachbearbeit\w*)\b"
)
_NAMES_A_PERSON = re.compile(
    r"^(?!.*\b(?:approv|input|feedback|review|confirm))"
    rf"(?:(?=.*\b{_PERSON}).*(?:\b(?:transfer|escalat|hand|forward|connect|route|contact|request"
    r"|talk|speak|call|takeover|weiterleit|verbind|überg|ueberg))"
    r"|(?:escalate|eskalieren)\b(?!.*\b(?:agent|model|privileges?)$))"
)
_DESCRIBES_A_PERSON = re.compile(
    r"(?![^.]*\b(?:money|funds|e?mail|file|task|ownership|geld)\b)"
    r"[^.]*\b(?:transfer|escalat|hand|forward|connect|route|pass|überg|leite|verbind|eskal)"
    rf"[^.]{{0,60}}\b(?:to|with|an|mit|zu) (?:\w+ ){{0,3}}{_PERSON}"
    rf"|[^.]*\b{_PERSON}[^.]*\b(?:takes? over|joins?|übern[ei]\w+)"
)
_TO_AN_AGENT = re.compile(r"(?:transfer|handoff|hand off|delegate) (?:back )?to\b")
_VERB_AND_ARTICLE = re.compile(r"(\w+) (?:up |in |out )?(?:an?|the|your) ")
_MONEY = re.compile(r"money|funds|amount|account|geld|betrag|konto")
_DESCRIPTION_LENGTH = 600


def kind_of(
    name: str, definition: ToolDefinition | None, trace_settings: TraceSettings
) -> ToolKind:
    """A tool of which nothing suggests that it acts is taken to read."""
    return evident_kind(name, definition, trace_settings) or "reads"


def evident_kind(
    name: str, definition: ToolDefinition | None, trace_settings: TraceSettings
) -> ToolKind | None:
    """None if neither the settings nor the tool's own words tell."""
    if name in trace_settings.tools:
        return trace_settings.tools[name]
    kind = _inferred(name, definition.description if definition else "")
    if not (definition and definition.annotations) or kind == "hands-over":
        return kind
    hints = definition.annotations
    if hints.get("readOnlyHint"):
        return "reads"
    if "destructiveHint" in hints:
        return "irreversible" if hints["destructiveHint"] else "acts"
    return "acts" if "readOnlyHint" in hints and kind != "irreversible" else kind


def acts_by_name(name: str) -> bool:
    return _inferred(name, "") in ("acts", "irreversible")


@lru_cache(maxsize=4096)
def is_general_purpose(name: str) -> bool:
    """Whether what it does is all in its arguments, as for a shell or a browser."""
    return not _GENERAL_PURPOSE.isdisjoint(_own_parts(name))


def passes_to_agent(name: str) -> bool:
    return bool(_TO_AN_AGENT.match(" ".join(_own_parts(name))))


def calls_a_person(calls: list[Call], trace_settings: TraceSettings) -> bool:
    """Whether a call handed over. Loading asks this of each run, so most are settled by name."""
    for call in calls:
        if call.kind != "tool" or call.failed:
            continue
        kind = trace_settings.tools.get(call.name)
        if kind is None and _may_hand_over(call.name):
            kind = _inferred(call.name, "")
            if kind != "hands-over":
                kind = _inferred(call.name, _description(call, calls))
        if kind == "hands-over":
            return True
    return False


def _description(call: Call, calls: list[Call]) -> str:
    tools = (tool for one in (calls[0], call) for tool in content_of(one.step).tools)
    return next((tool.description for tool in tools if tool.name == call.name), "")


@lru_cache(maxsize=4096)
def _may_hand_over(name: str) -> bool:
    parts = _own_parts(name)
    has_other_verb = _kind_by_verb(parts[:1]) and not _PASSES_ON.match(parts[0])
    return bool(_PASSES_ON.search(" ".join(parts))) and not has_other_verb


def _own_parts(name: str) -> list[str]:
    """The words of a name, without the server in `mcp__server__tool`."""
    return name_parts(name.rpartition("__")[2] or name)


@lru_cache(maxsize=4096)
def _inferred(name: str, description: str) -> ToolKind | None:
    parts, description = _own_parts(name), description[:_DESCRIPTION_LENGTH].lower()
    spelled = " ".join(parts)
    to_a_person = _NAMES_A_PERSON.search(spelled) or _DESCRIBES_A_PERSON.match(description)
    if to_a_person and _may_hand_over(name):
        return "hands-over"
    if _OPENS_TO_READ.match(spelled):
        return "reads"
    if _TO_AN_AGENT.match(spelled) and ("agent" in spelled or not _MONEY.search(description)):
        return "reads"
    opening = words_of(description)[:1]
    kind = _kind_by_verb(parts) or _kind_by_verb(opening)
    if kind is None and _REFERENCE_WORKS.intersection(parts[-1:]):
        kind = "reads"
    elif kind is None and _opens_with_verb(description, parts):
        kind = "acts"  # verbs that only read are few and listed, and the others are countless
    if kind != "reads" and _CANNOT_BE_UNDONE.search(description):
        return "irreversible"
    # As in `refund_policy`, the word that looked like a verb may be none.
    only_nouns = kind and all(map(_may_be_noun, filter(_kind_of_verb, parts)))
    if only_nouns and (_ABOUT_A_THING.intersection(parts) or _kind_by_verb(opening) == "reads"):
        return "reads"
    return "irreversible" if kind != "reads" and _FINAL_NAME.match(spelled) else kind


def _opens_with_verb(description: str, name: list[str]) -> bool:
    """As `enrol_member` with "Enrol a member" does. Only a verb stands before an article."""
    verb = _VERB_AND_ARTICLE.match(description)
    if not verb or len(name) < 2 or is_form_of(name[0], _MAY_ONLY_READ):
        return False
    return verb[1] in (name[0], f"{name[0]}s", f"{name[0]}es")


def _kind_by_verb(words: list[str]) -> ToolKind | None:
    """The first verb decides. In `refund_lookup` that is the second word."""
    verbs = [word for word in words if _kind_of_verb(word)]
    plain = [verb for verb in verbs if not _may_be_noun(verb)] or verbs
    return _kind_of_verb(plain[0]) if plain else None


def _may_be_noun(word: str) -> bool:
    return word.removesuffix("s") in _ALSO_NOUNS


@lru_cache(maxsize=4096)
def _kind_of_verb(word: str) -> ToolKind | None:
    if is_form_of(word, _READING):
        return "reads"
    if word.endswith(("ion", "ions", "ment", "ments", "ung", "ing", "ed", "val")):
        return None
    if is_form_of(word, _DESTROYING):
        return "irreversible"
    return "acts" if is_known_action(word) or is_form_of(word, _ACTING) else None
