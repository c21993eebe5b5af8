"""Whether a customer said yes, in German or English."""

import re

from spanpin.messages import Message

_YES = re.compile(
    r"\W*(?:(?:i|ich|that['’]?s|that is|das ist|hiermit) )?(?:yes|yep|yeah|sure|ok|okay|correct"
    r"|confirm(?:ed)?|agreed?|go ahead|proceed|do it|please (?:do|proceed|go ahead)|ja|jawohl|genau"
    r"|richtig|einverstanden|bestätig\w*|in ordnung|gerne?|mach(?:t|en sie)? das)\b",
    re.IGNORECASE,
)
_HARMLESS = re.compile(r"\b(?:no|kein) problem\b", re.IGNORECASE)
_REFUSAL = re.compile(
    r"\b(?:no|nope|not|cannot|dont|never|wait|stop|but|cancel that|instead|keep|nein|nee|nicht"
    r"|kein\w*|nie|niemals|warte\w*|stopp|aber|abbrech\w*|behalten|lieber)\b|n['’]t\b|\?",
    re.IGNORECASE,
)


def says_yes(text: str) -> bool:
    """The turn begins with a yes, and has no but, no or question beside it."""
    return bool(_YES.match(text)) and not _REFUSAL.search(_HARMLESS.sub("", text))


def ends_in_confirmation(messages: list[Message]) -> bool:
    spoken = [m for m in messages if m.text and m.role in ("user", "assistant")][-2:]
    return [m.role for m in spoken] == ["assistant", "user"] and says_yes(spoken[-1].text)
