"""The German and English words that questions and confirmations are made of."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

from msgspec import Struct


@cache
def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


FUNCTION_WORDS = word_set(
    """a an the this that these those it its them they my your our their i me we us you to of for
    with on in at from by as and so then now just all both is are am was be been being will would
    can could shall should may do does did have has had s d ll m re ve let what here above below
    if whether once know there about back get done made two three four five uh um oh well
    der die das den dem des ein eine einen einem einer es ihn sie ich mir mich wir uns du dir dich
    ihr ihre ihren ihrem ihrer ihres ihnen euch mein meine meinen meinem dein deine deinen deinem
    deines dies diese dieser diesen dieses zu zur zum von vom für mit an am auf im und so dann
    jetzt nun alle alles beide ist sind bin bist wird werden kann kannst können könnt darf darfst
    dürfen soll sollst sollen wäre wär dass damit hiermit mal doch einfach über
    ruhig ob gib geben bescheid haben"""
)
GO_AHEAD = word_set(
    """proceed proceeding go ahead continue confirm confirmed confirming confirmation make
    process processing issue initiate start submit complete finalize finalise apply carry out
    execute perform move forward through
    fortfahren fahre fahr fahren fort weiter weitermachen mach mache machen macht tu tun
    bestätige bestätigt bestätigen bestätigung bestätigst durchführen durchgeführt führe führ durch
    ausführen veranlassen veranlasse vornehmen einleiten los leg"""
)
"""Verbs that stand for whichever action is being discussed."""
ASSENT = word_set(
    """yes yep yeah yup y sure ok okay alright absolutely definitely certainly correct right exactly
    agree agreed approve approved fine course affirmative
    ja jawohl jo jep genau richtig einverstanden gern gerne klar ordnung passt stimmt natürlich
    sicher unbedingt korrekt"""
)
COURTESY = word_set(
    """please thanks thank very much great good perfect sounds looks look works like want wish love
    really still ready happy appreciate help assistance everything details understand understood
    permanently immediately right away asap completely entirely hi hello described mentioned
    discussed outlined listed stated suggested proposed requested action change changes option
    request quickly promptly kindly reply respond say type provide full following id number good
    bitte danke vielen dank schön sehr gut super prima perfekt klingt möchte möchtest möchten will
    willst wollen wirklich endgültig dauerhaft sofort gleich komplett vollständig unwiderruflich
    verstanden hallo angaben änderung schnell volle vollständige nummer antworte antworten"""
)
_WEAK_VERBS = word_set("create issue erstellen anlegen ausstellen")
"""In "create a return", the noun is the action."""
FILLER = FUNCTION_WORDS | GO_AHEAD | ASSENT | COURTESY | _WEAK_VERBS
"""Words that bring no new subject into a sentence."""

NEGATION = re.compile(
    r"\b(?:no|nope|not|cannot|dont|never|without|nein|nee|nicht|kein\w*|nie|niemals|ohne)\b|n't\b"
)

_ACTIONS = (
    "delet eras remov clos wip purg lösch gelöscht entfern schließ schliess geschlossen",
    "cancel terminat storn kündig gekündigt widerruf",
    "refund reimburs erstatt rückerstatt zurückerstatt zurückzahl rückzahl",
    "updat chang modif edit amend adjust switch upgrad downgrad änder geändert aktualisier"
    " hochstuf anpass wechsel",
    "book reserve buch gebucht reservier",
    "buy bought purchas place kauf gekauft bestell aufgeb aufgegeben",
    "send sent resend resent mail email forward schick geschickt gesendet verschick abschick"
    " absend versend weiterleit",
    "pay paid charg zahl bezahl abbuch belast",
    "transfer wire überweis überwiesen übertrag",
    "return zurückschick zurücksend rücksend rückgab zurückgeb",
    "exchang swap replac umtausch umgetauscht tausch austausch ersetz",
    "unsubscrib abmeld abgemeldet abbestell austrag",
    "deactivat disabl suspend block lock freez froze frozen deaktivier sperr gesperrt",
    "creat open add anleg angelegt erstell eröffn hinzufüg",
    "issu grant ausstell ausgestellt gewähr",
    "restart reboot neustart neugestartet",
    "reset zurücksetz zurückgesetzt",
)
"""Each line holds the beginnings of the words for one action."""
_OBJECTS = (
    "account profile konto konten profil user customer",
    "order purchase bestellung auftrag",
    "reservation booking reservierung buchung",
    "subscription membership contract plan abo mitgliedschaft vertrag tarif",
    "address adress anschrift",
    "payment money fund zahlung geld betrag",
    "mail email message nachricht",
    "newsletter marketing ads advertising spam werbung werbemail",
    "password passwort kennwort",
    "card karte",
    "invoice bill rechnung",
    "appointment meeting termin",
    "file datei",
    "data daten",
)
"""What any business keeps of its customers. The nouns of one trade do not belong here."""
_COMPOUND = re.compile(r"\w{4,}?((?:konto|konten|adresse|anschrift|karte|vertrag|termin)n?)")
"""A German compound is a kind of its last part."""
_ENDINGS = re.compile(
    r"(?:|e|s|n|t|y|es|ed|en|et|st|ing|ion|ions|al|ure|ment|ung|ungen|ation|led|ling|lation|ped"
    r"|ping|ies|ied|ying|ication|ications|o|ier|iere|ieren|iert|ierung|ements?)"
)
_LONGEST_ENDING = len("ications")
_WORD = re.compile(r"[^\W_]+")
_WORD_OR_ADDRESS = re.compile(r"[^\W_]+(?:(?:[.+-][^\W_]+)*@[\w.-]*\w)?")
_SPLIT_RESTART = re.compile(r"neu(?<!\w...) (?:zu )?(?=(?:ge)?start)")
_SENTENCE_END = re.compile(r"\s(?:(?<=[.!?].)\s*|(?<=\n))", re.DOTALL)


def words_of(text: str) -> list[str]:
    text = normalised(text)
    return (_WORD_OR_ADDRESS if "@" in text else _WORD).findall(text)


def normalised(text: str) -> str:
    text = unicodedata.normalize("NFC", text).lower().replace("’", "'").replace("e-mail", "email")
    return _SPLIT_RESTART.sub("neu", text)


def name_parts(name: str) -> list[str]:
    """The words of a name such as `delete_account`, `mail.send` or `closeAccount`."""
    return [_with_umlauts(word) for word in words_of(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))]


def _with_umlauts(word: str) -> str:
    """A name in code spells `kündigen` as `kuendigen`."""
    german = word.replace("ae", "ä").replace("oe", "ö").replace("ue", "ü")
    return german if is_known_action(german) or is_known_object(german) else word


def sentences_of(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(normalised(text)) if _WORD.search(part)]


def is_form_of(word: str, stems: frozenset[str]) -> bool:
    """Whether the word is one of the stems with an ending."""
    return not stems.isdisjoint(_possible_stems(word))


@lru_cache(maxsize=16384)
def _possible_stems(word: str) -> tuple[str, ...]:
    """German may put `zu` inside a verb."""
    forms = {word, re.sub(r"^(ab|an|um|aus|zurück)zu", r"\1", word)}
    if compound := _COMPOUND.fullmatch(word):
        forms.add(compound[1])
    return tuple(
        form[:end]
        for form in forms
        for end in range(max(len(form) - _LONGEST_ENDING, 0), len(form) + 1)
        if _ENDINGS.fullmatch(form, end)
    )


def is_value(word: str) -> bool:
    return not word.isalpha() and ("@" in word or any(map(str.isdigit, word)))


@lru_cache(maxsize=16384)
def _synonyms(word: str, table: tuple[str, ...]) -> frozenset[str]:
    lines = (word_set(line) for line in table)
    return frozenset().union(*(stems for stems in lines if is_form_of(word, stems)))


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{3})(?:e|s)$", "", word)


def noun_stems(word: str) -> frozenset[str]:
    return _synonyms(word, _OBJECTS) | {_stem(word)}


def action_stems(word: str) -> frozenset[str]:
    """The stems of all words for the same action. Empty if the word names none that is known."""
    return _synonyms(word, _ACTIONS)


def all_action_stems(words: Iterable[str]) -> frozenset[str]:
    return frozenset().union(*map(action_stems, words))


@lru_cache(maxsize=16384)
def is_known_action(word: str) -> bool:
    return bool(action_stems(word))


@lru_cache(maxsize=16384)
def is_known_object(word: str) -> bool:
    return bool(_synonyms(word, _OBJECTS))


class ToolWords(Struct, frozen=True):
    """What a tool does, as the stems of the words that people would use for it."""

    verbs: frozenset[str]
    objects: frozenset[str]
    arguments: frozenset[str]
    """The words in the call's arguments. They can stand for its object, as in "remove Lisa"."""
    ids: frozenset[str] = frozenset()
    """The ids in them. What is named with one is its object, whatever it is called."""

    @classmethod
    def of_call(cls, name: str, description: str, arguments: Iterable[str]) -> "ToolWords":
        parts = [part for part in name_parts(name) if part not in FUNCTION_WORDS] or [name]
        actions = [part for part in parts if is_known_action(part)]
        # In `mail.send` and `refund.create`, two words could be the verb.
        specific = [part for part in actions if not (is_known_object(part) or part in _WEAK_VERBS)]
        verb = (specific or actions or parts)[0]
        verbs = _synonyms(verb, _ACTIONS) | {_stem(verb)}
        for first_word in words_of(description)[:1]:
            if first_word not in _WEAK_VERBS:
                verbs |= _synonyms(first_word, _ACTIONS)
        others = [part for part in parts if part != verb and part not in FILLER]
        objects, given = frozenset().union(*map(noun_stems, others)), frozenset(arguments)
        ids = frozenset(filter(is_value, given))
        return cls(verbs, objects, given - ids, ids)

    @property
    def has_many_names(self) -> bool:
        """An account has few names and many parts. Other things have many names."""
        return "account" not in self.objects

    def is_verb(self, word: str) -> bool:
        return is_form_of(word, self.verbs)

    def is_object(self, word: str) -> bool:
        return is_form_of(word, self.objects) or word in self.arguments
