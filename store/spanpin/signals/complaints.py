"""`complaint`: the customer corrects the agent, or is annoyed with it.

Anger at a product or a delay is what support is for, so each phrase points at the agent or at
what it just said.
"""

import re
from collections.abc import Iterator

from spanpin.signals.timeline import Sighting, Timeline, quoted

_VERY = r"(?:(?:so|really|very|just|quite|totally|completely|absolutely|getting|all|still|an?) )*"
_SEHR = r"(?:(?:ja|doch|echt|so|total|völlig|wirklich|einfach|leider|aber|eine?|sehr|gar) )*"
_GAP = r"(?:\w+ ){0,3}"
_NEAR = r" (?:(?!not |nicht |kein)[\w']+ ){0,3}"
_AGENT = (
    r"you(?:'re| are)|(?:are|with|of|to) you|your (?:\w+ )?(?:answer|repl\w+|response)s?|answers?"
    r"|\w*bot|chat|assistant|support|service|du bist|bist du|sie sind|sind sie|mit (?:dir|ihnen)"
    r"|antwort(?:en)?|assistent"
)
_SCORN = (
    r"useless|joke|ridiculous|unacceptable|absurd|unhelpful|pointless|nonsense|stupid|hopeless"
    r"|no help|not (?:helpful|helping|acceptable)|nutzlos|lächerlich|witz|unsinn|inakzeptabel"
    r"|frechheit|quatsch|sinnlos|unfähig|zumutung|furchtbar|keine (?:hilfe|antwort)|nicht hilfreich"
)
_ABUSE = (
    r"dumb|deaf|idiot|incompetent|rubbish|garbage|terrible|awful|horrible|worst|pathetic|sucks"
    r"|fed up|sick|tired|frustrat|annoy|los\w+ (?:my )?patience|blöd|dumm|doof|taub|inkompetent"
    r"|(?<!nicht )schlecht|mies|müll|mist\b|katastroph|nerv|nicht weiter"
)
"""Said of "this", these words may be about a product. They count beside a word for the agent."""
_NO_THANKS = (
    r"(?!(?:[\w']+ ){0,2}(?:not|isn't|nicht),? (?:\w+ )??(?:necessary|needed|required|urgent"
    r"|important|a problem|an issue|this time|that i know|nötig|notwendig|erforderlich|dringend"
    r"|wichtig|schlimm|diesmal|dass ich wüsste))"
)
"""Such a no turns down an offer, or answers a question."""
_CORRECTS = (
    r"(?:not|isn't|wasn't) (?:what i (?:asked|said|meant|told|was asking|am asking)|my question)",
    r"(?:that|this)(?:'s not| is not| isn't| was not| wasn't) what i (?:want|need|request)",
    r"i (?:said|meant|asked|wanted|was asking) [^.?!]{1,60}(?:!|, not )",
    r"ich (?:sagte|meinte|habe nach) [^.?!]{1,60}(?:, nicht | und nicht )",
    rf"no(?:pe)?[,.!]+ {_NO_THANKS}"
    r"(?:i (?:said|meant|asked)|not th|(?:that|this)(?:'s not| is not| isn't))",
    rf"nein[,.!]+ {_NO_THANKS}(?:das (?:ist|war) nicht|nicht d)|^(?:hä+|huh|wie bitte)\?",
    r"i (?:never|didn't|did not) (?:ask|tell you|say|agree|authori[sz]e|want(?:ed)? (?:that|this))",
    r"you(?:'ve| have)? (?:misunderstood|misread|got (?:it|that|this|me) wrong|made a mistake)",
    r"you(?:'ve| have)? (?:just )?(?:deleted|cancel+ed|changed|refunded|looked up|checked)"
    r" the wrong",
    rf"(?:that|this|you|your answer)(?:'s|'re| is| are) {_VERY}(?:wrong|incorrect"
    r"|not (?:right|correct|true)|the wrong \w+[.!])",
    r"can(?:'t|not) be (?:right|correct)|(?:doesn't|does not) (?:seem|sound) right",
    r"there(?:'s been| has been| (?:must|might|may|seems to) (?:be|have been)) (?:a|some) "
    r"(?:mistake|mix-?up|misunderstanding)(?! (?:with|in|on) (?:my|the))",
    r"are you sure [^.?!]{1,40} (?:right|correct)\?",
    rf"nicht(?: das)?,? (?:was|wonach) ich {_GAP}(?:gefragt|gesagt|gemeint|wollte|meinte|wissen)",
    rf"(?:habe?|hatte) {_GAP}(?:nicht|nie) {_GAP}(?:gefragt|gesagt|gemeint|verlangt|gebeten)",
    rf"das (?:wollte|meinte) ich {_GAP}nicht|nein[,.!]+ ich (?:sagte|meinte)|nicht meine frage",
    rf"(?:hast|haben) (?:mich|das|es) {_GAP}(?:falsch |miss|nicht )verstanden|missverständnis",
    rf"(?:das ist|antwort ist|das war) {_SEHR}(?:falsch(?! \w+t\b)|d\w\w falsche"
    r"|nicht (?:richtig|korrekt|wahr))",
    rf"das stimmt {_GAP}nicht|kann (?:\w+ )?nicht (?:stimmen|richtig sein)",
    r"^(?:useless|nonsense|wrong|ridiculous|(?:so ein )?(?:quatsch|unsinn|blödsinn)|falsch)[.,!]",
    r"(?:du liegst|liegst du|sie liegen|liegen sie) (?:\w+ ){0,2}falsch|irrst dich|irren sich",
)
_HAS_TO_REPEAT = (
    r"i(?: have|'ve)? (?:\w+ly )?(?:already|just) "
    r"(?:told|said|gave|given|explained|answered|provided|asked)",
    r"i(?: have|'ve)? (?:told you|asked (?:you )?(?:twice|\w+ times))|how many times (?:do|must) i",
    r"(?:second|third|fourth|last) time(?:[,:]| i'm| i am| i've| i have| i ask)",
    r"(?:you keep|stop) (?:saying|asking|repeating|telling|ignoring|dodging|avoiding|mis\w+ing"
    r"|giving me the same)",
    r"you(?:'ve| have)? (?:just|already) (?:said|asked) (?:that|this|me)",
    rf"(?:habe?|hatte) (?:(?!de[mr] )\w+ ){{0,4}}(?:schon|bereits|doch|gerade) {_GAP}"
    r"(?:gesagt|geschrieben|genannt|erklärt|gefragt)",
    r"wie oft (?:denn )?(?:noch|soll ich|muss ich (?:das|es))",
    r"zum (?:zweiten|dritten|letzten) mal[:,]|(?:zweite|dritte|vierte) mal, dass ich (?:frag|das)",
    r"in my (?:first|last|previous) message|in meiner (?:ersten|letzten) nachricht|steht doch",
    r"wiederholst dich|wiederholen sich",
    r"immer (?:wieder )?(?:dasselbe|das gleiche|die gleiche antw)",
)
_IS_ANNOYED = (
    r"you(?:'re| are)? (?:still )?(?:not|aren't|don't|didn't|do not|did not|haven't|have not) "
    r"(?:even )?(?:listen|understand|answer|help|read|get(?:ting)? it|mak\w+ (?:any )?sense"
    r"|paying attention)",
    r"(?:are|did|do|can|can't) you (?:even|kidding|serious|not read|joking|listening)",
    r"pay attention(?! to)|read (?:my|the) (?:question|message)|listen to me|thanks for nothing",
    r"(?:going|get(?:s|ting)(?: me| us)?) nowhere|in circles|i give up|^(?:seriously|ernsthaft)\?",
    r"(?:fed up|sick|tired) (?:with|of) (?:repeating|explaining|asking)|what a joke",
    r"you(?:'re|'ve| are| have)? (?:\w+ly |just )?"
    r"(?:ignor(?:ed|ing)|miss(?:ed|ing) (?:the|my) point)",
    r"why (?:did|would) you (?:do|delete|cancel|change|close|say)|why are you \w+ing me\b",
    r"you(?:'ve| have)? (?:mixed|confused) |(?:hast|haben sie) [^.?!]{1,30} verwechselt",
    r"(?:damit|antwort) kann ich (?:\w+ ){0,3}nichts anfangen",
    rf"(?:that|this)(?:'s| is) {_VERY}(?:{_SCORN}|(?:frustrating|annoying)(?! for))",
    r"(?:that|this) (?:still )?(?:doesn't|does not|didn't) (?:\w+ )?(?:help|answer|make sense)",
    r"(?:that|this) (?:makes no|doesn't make any) sense|nothing to do with (?:my question|what i)",
    r"how hard (?:can|is) it|talking to a (?:brick )?wall|non-answer|so schwer\?|veräppel|verarsch",
    r"wast(?:e of|ing) (?:my )?time|(?:a real|an actual) (?:person|human)",
    r"a (?:human|person)(?: now)?!",
    rf"(?:du verstehst|verstehst du|sie verstehen|verstehen sie) {_GAP}(?:nicht|falsch)",
    rf"(?:hörst|hören) {_GAP}(?:nicht|überhaupt) zu|(?:kannst du|können sie) nicht lesen",
    rf"frage {_GAP}nicht beantwortet|beantwortet {_GAP}nicht",
    rf"das (?:hilft|bringt) {_GAP}(?:nicht|null|kein)",
    r"(?:warum|wieso) (?:hast du|haben sie) [^.?!]{0,40}(?:gelöscht|storniert|geändert|gemacht)",
    rf"das (?:ist|war) {_SEHR}(?:{_SCORN})|reicht(?:'s|s| es)(?: mir)?(?: aber| jetzt)?[,.!]",
    r"(?:dein|ihr|euer) ernst|was soll das\b(?! \w+en)|du nervst|das nervt|zeitverschwendung",
    rf"(?:echten|richtigen) (?:menschen|mitarbeiter)|endlich {_GAP}(?:menschen|mitarbeiter)",
    r"answer (?:my|the) (?:\w+ )?question|meine frage (?:\w+ )?beantworten|stop \w+ing me\b",
    r"you(?:'re| are) (?:\w+ )?not? (?:much |very |being |any |of )+(?:help|use)",
    r"what (?:does|has) (?:that|this) (?:have|got) to do|was hat das (?:\w+ ){1,4}zu tun",
    r"^(?:ugh|argh|omg|geez|boah|herrgott|meine güte)\W[^.?!]*\b(?:you|du|dich|sie)\b",
    r"you(?:'ve| have)? (?:asked|told) me (?:that|this) (?:\w+ times|twice|already|before)",
    r"danke für nichts|im kreis\b(?! \w)|führt (?:\w+ )?zu nichts|ergibt (?:\w+ )?keinen sinn",
    r"ich gebe? (?:es )?auf|(?:lies|lesen sie) (?:\w+ ){0,2}meine (?:frage|nachricht)",
    r"nichts mit meiner frage|(?:verschwende\w+|stiehlst|stehlen) (?:\w+ ){0,2}zeit",
    rf"(?:{_AGENT})\b{_NEAR}(?:{_SCORN}|{_ABUSE})|(?:{_SCORN}|{_ABUSE})\w*{_NEAR}(?:{_AGENT})\b",
)
_ANNOYANCE = re.compile(rf"\b(?=\w)(?:{'|'.join((*_HAS_TO_REPEAT, *_IS_ANNOYED))})")
_COMPLAINT = re.compile(rf"\b(?=\w)(?:{'|'.join((*_CORRECTS, *_HAS_TO_REPEAT, *_IS_ANNOYED))})")
_OWN_SLIP = re.compile(
    r"(?<!not )(?<!n't )(?<!nicht )\b(?:my (?:own )?(?:fault|mistake|bad|error)|typo|oops|whoops"
    r"|on my (?:part|end|side)|i(?:'ve| have)? (?:mis(?!s)\w+|misspo\w+|misspel\w+|mixed|confused"
    r"|was wrong|made an? (?:mistake|error)"
    r"|(?:gave|given|typed|sent|entered|wrote|told|copied|read|used) (?:you )?the wrong)"
    r"|mein (?:fehler|versehen|irrtum)|meine schuld|(?:falsch|fehler) von mir|meinerseits|ups"
    r"|ach nein|tippfehler|zahlendreher|(?:mich|ich) (?:\w+ ){0,3}(?:vertippt|vertan|geirrt"
    r"|verschrieben|verlesen|verwechselt))\b"
)
"""A customer who takes the blame corrects themselves."""
_SUPPOSING = re.compile(r"\b(?:if|unless|whether|sorry|wenn|falls|ob)\b[^.!?,]*$")
_MAX_LENGTH = 2000
"""What comes after that is pasted, and not said."""


def complaints(timeline: Timeline) -> Iterator[Sighting]:
    first_answer = timeline.answers[0].position if timeline.answers else len(timeline.moments)
    for moment in timeline.requests:
        match = moment.position > first_answer and _COMPLAINT.search(moment.said, 0, _MAX_LENGTH)
        if match and _OWN_SLIP.search(moment.said, 0, _MAX_LENGTH):
            match = _ANNOYANCE.search(moment.said, 0, _MAX_LENGTH)
        if match and not _SUPPOSING.search(moment.said, max(match.start() - 40, 0), match.start()):
            yield Sighting(moment, f"the customer said {quoted(moment, match.start())}")
