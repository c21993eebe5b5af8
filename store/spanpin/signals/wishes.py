"""Whether a sentence of the customer wishes for something, or only asks or tells.

This goes by the form of the sentence, so it holds for verbs that no list here has.
"""

import re

_GREETING = (
    r"\W*(?:(?:hi|hello|hey|hallo|h+m+|well|also|guten \w+|ok|okay|so|and|but|und|aber)\W+)*"
)
_WONDERS = re.compile(
    rf"{_GREETING}(?:i(?:'m| am) (?:thinking|considering|wondering)|i (?:might|may)\b|ich überlege"
    r"|just (?:wondering|curious|asking)|nur (?:so )?(?:aus (?:neugier|interesse)|eine frage)"
    r"|(?:(?:can|could) you |please )*(?:tell me|explain)|(?:bitte )?sag\w* (?:sie )?mir"
    r"|ich (?:\w+ ){1,4}wissen"
    r"|i(?:'d| would)? (?:\w+ ){1,2}to know"
    r"|(?:what|how(?! about)|when(?! you)|where|why|which|who|was|wie(?! \w+,)|wann|wo|warum"
    r"|welche\w*|wer|any (?!chance|way))\b"
    r"|(?:is|are|am|were|do|does|did|has|have|(?:will|would|should)(?! you)|ist|sind|bin|habe?"
    r"|hat|haben|gibt|wird|wurde|muss|bekomme|kostet"
    r"|würde (?:es|das))\b(?!.*(?:possib|a way|chance|möglich)).*\?)"
)
_WISHES = re.compile(
    r"\b(?:please|pls|kindly|want|wish|needs?|(?:'d|would) (?:\w+ )?(?:like|love|prefer|rather)"
    r"|(?:can|could|would|will) (?:you|we)|(?:can|could|may) i|let's|decided|hereby|ha(?:ve|s) to"
    r"|must|done with|enough of|possible"
    r"|bitte|möchte\w*|will(?= ich)|(?<=ich )will|wollen|brauche\w*|benötige\w*|gerne?|hiermit"
    r"|soll\w*|muss|müssen|kannst|könn\w+|kann ich|würden?|möglich)\b"
)
_NO_MORE = re.compile(
    r"^(?!.*\b(?:can't|cannot|work|komme|kommt|geht|funktion|kann)).*"
    r"\b(?:no longer|any ?more|nicht mehr)\b"
)
"""What the customer no longer does is a wish, and what no longer works is none."""
_DECLARES = re.compile(
    rf"{_GREETING}(?:i|ich) (?!(?:am|was|have|had|can|do|did|get|got|keep|think|\w+ed|bin|war|habe?"
    r"|hatte|kann|bekomme|finde|\w+ly|never|use|nutze)\b)\w+ (?!.*\b(?:not|nicht|kein\w*)\b)"
)
_OPENS_WITH_SUBJECT = re.compile(
    rf"{_GREETING}+(?:i|we|you|he|she|it|they|there|this|that|these|the|an?|my|our|your|since"
    r"|ich|wir|du|sie|er|es|ihr\w*|d(?:er|ie|as|en|em)|dies\w*|ein\w*|mein\w*|unser\w*|dein\w*"
    r"|mir|seit|bei|i[mn]|thanks?|danke|sorry|leider|\S*\d\S*|\w+ (?:is|are|was|has|ist|sind|hat)"
    r"|$)\b"
)


def only_wonders(sentence: str) -> bool:
    return bool(_WONDERS.match(sentence))


def declares(sentence: str) -> bool:
    """As "I withdraw from the contract" does, which is an order in the form of a statement."""
    return "n't" not in sentence and bool(_DECLARES.match(sentence))


def is_wish(sentence: str) -> bool:
    """A clause that opens with no subject is an order, as in "Scrap it"."""
    if only_wonders(sentence):
        return False
    clauses = [clause for clause in sentence.split(", ") if " " in clause] or [sentence]
    if sentence.endswith("?"):
        clauses = [clause for clause in clauses if not only_wonders(clause)]
    has_wish_word = _WISHES.search(sentence) or _NO_MORE.match(sentence)
    return bool(has_wish_word) or not all(map(_OPENS_WITH_SUBJECT.match, clauses))
