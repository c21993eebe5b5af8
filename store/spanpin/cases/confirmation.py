"""Whether a customer said yes, in German or English."""

import re

from spanpin.messages import Message

_YES = re.compile(
    r"\b(?:yes|yep|yeah|sure|ok|okay|correct|confirm(?:ed)?|agreed?|go ahead|proceed|do it"
    r"|please do|ja|jawohl|genau|richtig|einverstanden|bestätig\w*|in ordnung|gerne?|mach das)\b",
    re.IGNORECASE,
)
_REFUSAL = re.compile(
    r"\b(?:no|nope|not|don['’]?t|never|wait|stop|but|nein|nee|nicht|keinesfalls|warte\w*|stopp"
    r"|aber)\b|\?",
    re.IGNORECASE,
)


def says_yes(text: str) -> bool:
    """A yes with a but, a no or a question beside it confirms nothing."""
    return bool(_YES.search(text)) and not _REFUSAL.search(text)


def ends_in_confirmation(messages: list[Message]) -> bool:
    spoken = [m for m in messages if m.text and m.role in ("user", "assistant")][-2:]
    return [m.role for m in spoken] == ["assistant", "user"] and says_yes(spoken[-1].text)
