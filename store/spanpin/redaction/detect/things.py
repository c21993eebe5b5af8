"""What a text shows to be no person: products, places, companies and software packages."""

from collections.abc import Iterator

from spanpin.redaction.detect.key_values import KeyValue
from spanpin.redaction.detect.lexicon import Listed
from spanpin.redaction.detect.pattern_checks import digits_in
from spanpin.redaction.detect.rules import Rule, Rules
from spanpin.redaction.detect.words import is_full_name, look_up
from spanpin.redaction.keys import TECHNICAL, THING, describes_thing, meaning_of

_LONGEST = 60
_COMPANY = (
    r"\b(?:[A-Z][\w&-]{1,20},? ){1,3}"
    r"(?:Inc|Corp|Ltd|LLC|plc|GmbH|AG|Airlines|(?:International )?Airport|[Hh]otel|University)\b"
)
_PACKAGE = (
    r"(?m)(?:^ *import (?=[\w.]+(?: as \w+)?$)|^ *from (?=\S+ import )|No module named '"
    r"|\b(?:pip3?|uv|conda|poetry|npm|yarn|apt|apt-get|brew|cargo) (?:install|add)(?: -\S+)* "
    r"|site-packages/|node_modules/)([a-z][\w-]+)|\b([a-z][\w-]+)[=>~]=\d+\."
)
_NAMED = Rules(Rule(THING, _COMPANY), Rule(THING, _PACKAGE))


def things_in(text: str, fields: list[KeyValue]) -> Iterator[str]:
    yield from (text[name.start : name.end] for name in _NAMED.find(text))
    short = (one for one in fields if one.delimited and one.end - one.start <= _LONGEST)
    yield from (text[one.start : one.end] for one in short if _is_thing(one, text))


def _is_thing(field: KeyValue, text: str) -> bool:
    value, meaning = text[field.start : field.end], meaning_of(field.key, field.owner)
    if field.key.endswith(("origin", "destination")) and digits_in(value):
        return False  # of a call or a payment
    if meaning == THING:
        return "product" in field.key + field.owner or not is_full_name(*value.split())
    if meaning in (None, TECHNICAL) and describes_thing(field.key, field.owner):
        return field.is_one_term(text) and not is_full_name(*value.split())
    # An index pairs a label with a code: `"Desk Lamp": "6817146515"`, or `"CH": "Chur"`.
    if not meaning and field.key.isupper() and len(field.key) < 5:
        return look_up(value).has(Listed.PLACE)
    is_index = not meaning and field.key[:1].isupper() and value.isdigit()
    return is_index and not is_full_name(*field.key.split())
