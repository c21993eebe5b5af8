"""Which names and values from traces and filters a summary may show.

A fake version or error would send its readers the wrong way, so what may be personal is withheld.
"""

import re
from collections.abc import Collection

from msgspec.structs import replace

from spanpin.config.redaction import RedactionSettings
from spanpin.conventions.layout import RUN_KEYS
from spanpin.db.filter.sql import CHOICES, FIGURES, OWN_KEYS, TIMES
from spanpin.db.filter.syntax import AllOf, Conversations, Node, Not, Term
from spanpin.redaction.leaves import Leaf
from spanpin.redaction.redactor import Redactor

WITHHELD = "(withheld)"

_CHECKED_BY_PARSING = {*CHOICES, *FIGURES, *TIMES, "turns"}
_NAMING_KEYS = {
    *("agent", "prompt", "use_case", "tool", "failed", "loop", "decision", "trouble"),
    *RUN_KEYS["agent"],
    *RUN_KEYS["use_case"],
}
_DEPLOYMENT_KEY = re.compile(
    r"(?!.*(?:user|customer|client|person|account|address|geo|device))(?:.*[._])?"
    r"(?:version|release|commit|model|provider|server|service|tool|cluster|namespace|environment"
    r"|env|region|availability_zone|variant)(?:[._]name)?"
)
_NAME = re.compile(r"[\w.*?:/+-]{1,80}")
_OPAQUE_ID = re.compile(
    r"""(?ix) (?:r|run|req|trace|tr)[-_]?[0-9a-f-]+
    | (?:(?:run|trace|resp|chatcmpl)[-_])? (?=(?:[a-z-]*[0-9]+[a-z-]){3}) [a-z0-9]{16,}
    | [0-9a-f]{16,} | [0-9a-f]{8}-[0-9a-f-]{27}"""
)


class Disclosure:
    """`evidence` is data of the runs in question. What is personal in it is withheld here too."""

    def __init__(self, settings: RedactionSettings, evidence: object) -> None:
        self.settings, self.evidence = settings, evidence
        self._redactor = Redactor(settings)
        self._redactor.learn_evidence(evidence)

    def name(self, text: str) -> str:
        """A name that a developer chose: of a tool, a version, an attribute or a class of error."""
        leaf = Leaf(text, fixed=True)
        return text if self._redactor.redact(leaf)[0] == text else WITHHELD

    def value(self, key: str, value: str) -> str:
        """Any attribute can hold a customer's data, so only those that describe the agent show."""
        if key in _CHECKED_BY_PARSING or value in self.settings.allow:
            return value
        describes_agent = key in _NAMING_KEYS or _DEPLOYMENT_KEY.fullmatch(key)
        return self.name(value) if describes_agent and _NAME.fullmatch(value) else WITHHELD

    def _term(self, term: Term, names: Collection[str]) -> str:
        """What was typed need not be in any trace, so even a doubtful word is withheld."""
        key = term.key if term.key in OWN_KEYS else self.name(term.key)
        allowed = (*names, *self.settings.allow)
        is_harmless = term.key in _CHECKED_BY_PARSING or term.value in allowed
        if not is_harmless and self.value(term.key, term.value) != WITHHELD:
            is_harmless = self._redactor.redact(Leaf(term.value))[0] == term.value
        return str(replace(term, key=key) if is_harmless else Term(key, WITHHELD))

    def filter(self, node: Node, names: Collection[str], *, is_nested: bool = False) -> str:
        """The filter's text. `names` are shown elsewhere, and so may stand under any key."""
        if isinstance(node, Term):
            return self._term(node, names)
        if isinstance(node, Not):
            return f"-{self.filter(node.inner, names, is_nested=True)}"
        if isinstance(node, Conversations):
            return f"conversations({self.filter(node.inner, names)})"
        parts = [
            self.filter(part, names, is_nested=is_nested or len(node.parts) > 1)
            for part in node.parts
        ]
        text = (" " if isinstance(node, AllOf) else " or ").join(parts)
        return f"({text})" if is_nested and len(parts) > 1 else text


def opaque_id(*ids: str) -> str:
    """The first id that a machine made up. Any other may hold a name or a phone number."""
    return next(filter(_OPAQUE_ID.fullmatch, ids), WITHHELD)
