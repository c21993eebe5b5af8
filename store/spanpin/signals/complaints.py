"""`complaint`: the customer corrects the agent, or is annoyed with it.

Anger at a product or a delay is what support is for, so each phrase points at the agent or at
what it just said.
"""

import re
from collections.abc import Iterator

from spanpin.signals.timeline import Sighting, Timeline, quoted

_VERY = r"(?:(?:so|really|very|just|quite|totally|completely|absolutely|getting|all|still|a) )*"
_SEHR = r"(?:(?:ja|doch|echt|so|total|völlig|wirklich|einfach|leider|aber|eine|ein|sehr|gar) )*"
_COMPLAINT = re.compile(
    r"\b(?:"
    r"(?:not|isn't|wasn't) what i (?:asked|said|meant|told|was asking|(?:'m|am) asking)"
    r"|(?:that|this)(?:'s not| is not| isn't| was not| wasn't) what i (?:want|need|request)"
    r"|i (?:asked|was asking) [^.?!]{1,60}, not |^(?:useless|nonsense|wrong|ridiculous)[.,!]"
    r"|i(?: have|'ve)? (?:already|just) (?:told|said|gave|given|explained|answered|provided)"
    r"|i told you|(?:as|like) i (?:said|told you)|no[,.!]+ i (?:said|meant|asked)"
    r"|i (?:never|didn't|did not) (?:ask|tell you|say|agree|authori[sz]e)"
    r"|you(?:'re| are)? (?:not|aren't|don't|didn't|do not|did not|haven't|have not) (?:even )?"
    r"(?:listen|understand|answer|help|read)"
    r"|you(?:'ve| have)? (?:misunderstood|misread|got (?:it|that|this|me) wrong|made a mistake"
    r"|keep (?:saying|asking|repeating|telling)|(?:just|already) (?:said|asked))"
    r"|you(?:'ve| have)? (?:just )?(?:deleted|cancel+ed|changed|refunded|looked up) the wrong"
    r"|(?:are you|did you) (?:even|kidding|serious)|why (?:did|would) you"
    r"|how many times (?:do|must) i|i said [^.?!]{1,60}(?:!|, not )"
    r"|can(?:'t|not) be (?:right|correct)"
    r"|there(?:'s been| has been| (?:must|might|may|seems to) (?:be|have been)) (?:a|some) "
    r"(?:mistake|mix-?up|misunderstanding)(?! (?:with|in|on) (?:my|the))"
    r"|are you sure [^.?!]{1,40} (?:right|correct)\?"
    r"|(?:second|third|fourth|last) time(?:,|:| i'm| i am| i've| i have| i ask)|stop repeating"
    r"|(?:that|this|you|your (?:answer|reply)|this (?:bot|chat|assistant))(?:'s|'re| is| are) "
    rf"{_VERY}(?:wrong|incorrect|useless|ridiculous|unacceptable|absurd|unhelpful|pointless|joke"
    r"|nonsense|frustrating|annoying|stupid|no help|not (?:right|correct|true|helpful|helping"
    r"|acceptable|my question))"
    r"|(?:that|this) (?:doesn't|does not|didn't) (?:help|answer|make (?:any )?sense"
    r"|(?:seem|sound|look) right)"
    r"|(?:useless|stupid|dumb) (?:bot|assistant|answer|machine)|wast(?:e of|ing) (?:my )?time"
    r"|(?:a real|an actual) (?:person|human)"
    r"|nicht(?: das)?,? (?:was|wonach) ich (?:\w+ )?(?:gefragt|gesagt|gemeint|wollte|meinte|wissen)"
    r"|^(?:so ein )?(?:quatsch|unsinn|blödsinn|falsch)[.,!]"
    r"|endlich (?:\w+ ){1,2}(?:menschen|mitarbeiter)"
    r"|(?:habe?|hatte) (?:ich )?(?:(?!de[mr] )\w+ ){0,3}(?:schon|bereits|doch|gerade) (?:\w+ ){0,3}"
    r"(?:gesagt|geschrieben|genannt|erklärt)"
    r"|(?:habe?|hatte) ich (?:\w+ ){0,2}(?:nicht|nie) (?:gefragt|gesagt|gemeint|verlangt|gebeten)"
    r"|ich habe? (?:\w+ ){0,2}(?:nicht|nie) (?:\w+ ){0,3}(?:gefragt|gesagt|verlangt|gebeten)"
    r"|das (?:wollte|meinte) ich (?:\w+ )?nicht|nein[,.!]+ ich (?:sagte|meinte)"
    r"|(?:du verstehst|verstehst du|sie verstehen|verstehen sie) (?:\w+ ){0,3}(?:nicht|falsch)"
    r"|(?:du hörst|hörst du|sie hören|hören sie) (?:\w+ ){0,3}(?:nicht|überhaupt) zu"
    r"|(?:hast|haben) (?:mich|das|es) (?:\w+ )?(?:falsch |miss|nicht )verstanden"
    r"|(?:warum|wieso) (?:hast du|haben sie)|wie oft (?:denn )?(?:noch|soll|muss)"
    r"|zum (?:zweiten|dritten|vierten|letzten) mal(?::|,)|wiederholst dich|wiederholen sich"
    rf"|(?:das ist|du bist|sie sind|antwort ist|das war) {_SEHR}(?:falsch|nutzlos|lächerlich|witz"
    r"|inakzeptabel|frechheit|unsinn|quatsch|sinnlos|unfähig|zumutung|keine (?:hilfe|antwort)"
    r"|nicht (?:richtig|korrekt|wahr|hilfreich|meine frage))"
    r"|das (?:stimmt|hilft(?: mir)?|beantwortet meine frage) (?:\w+ ){0,2}nicht"
    r"|kann (?:\w+ )?nicht (?:stimmen|richtig sein)|(?:ein|einem) missverständnis"
    r"|(?:du nervst|das nervt|zeitverschwendung|(?:echten|richtigen) menschen)"
    r"|(?:nutzlose|blöde|dumme)r? (?:bot|antwort|assistent)"
    r")"
)
_SUPPOSING = re.compile(r"\b(?:if|unless|whether|sorry|wenn|falls|ob)\b[^.!?,]*$")


def complaints(timeline: Timeline) -> Iterator[Sighting]:
    first_answer = timeline.answers[0].position if timeline.answers else len(timeline.moments)
    for moment in timeline.requests:
        match = moment.position > first_answer and _COMPLAINT.search(moment.said)
        if match and not _SUPPOSING.search(moment.said, max(match.start() - 40, 0), match.start()):
            yield Sighting(moment, f"the customer said {quoted(moment, match.start())}")
