"""Personal values go, the business's vocabulary stays, and the reviewer is asked about the rest."""

import pytest

from spanpin.cases.case import Case, Expect, Input, Source
from spanpin.cases.case_file import parse_case
from spanpin.cases.exports.target import json_lines
from spanpin.cases.recording import CustomerTurn, ModelAnswer, Recording, ToolResult
from spanpin.cases.review.review import Review, unreviewed_findings
from spanpin.config.redaction import RedactionSettings
from spanpin.messages import Message, ToolDefinition
from spanpin.redaction.replace.keyed_random import KeyedRandom

SETTINGS = RedactionSettings()


def case_of(message="hello", *, result=None, system="", answer="", tools=(), **fields):
    return Case(
        **{"version": 1, "id": "c", "title": "A case", "kind": "golden", "reviewed": True} | fields,
        expect=Expect(max_calls=9),
        input=Input(system, [Message("user", message)], list(tools)),
        recorded=Recording(answer=answer, steps=[ToolResult("look", {}, result)]),
    )


def review_of(*message, common=(), settings=SETTINGS, **fields):
    return Review(case_of(*message, **fields), None, settings, common=common)


def asked(review):
    return [finding.original for finding in review.questions]


def test_a_rare_word_is_replaced_and_asked_about():
    review = review_of("my zorblat is broken, tell eilidh")
    assert asked(review) == ["zorblat", "eilidh"]
    review.decide(review.questions[:1], keep=True)
    text = review.gate()[0].input.messages[0].text
    assert ("zorblat" in text, "eilidh" in text) == (True, False)


@pytest.mark.parametrize(
    "source",
    [
        {"common": {"zorblat"}},
        {"system": "We sell the Zorblat."},
        {"tools": [ToolDefinition("fix", "Repairs a zorblat.")]},
        {"result": {"items": [{"name": "Zorblat"}]}},
        {"result": {"zorblat_count": 1}},
        {"result": "ModuleNotFoundError: No module named 'zorblat'"},
        {"result": "flask==3.0\nzorblat>=1.26"},
        {"result": "import zorblat as zb"},
        {"answer": "Run `pip install -U zorblat` first."},
        {"settings": RedactionSettings(vocabulary=["Zorblat"])},
    ],
)
def test_vocabulary_is_not_guessed_at(source):
    assert review_of("my zorblat is broken", **source).findings == []


def test_vocabulary_that_is_known_to_be_personal_still_goes():
    fields = {"result": {"last_name": "Zorblat"}, "system": "Greet Zorblat.", "common": {"zorblat"}}
    review = review_of("zorblat here", **fields)
    assert "zorblat" not in review.gate()[1].lower()
    assert "system prompt" in review.warnings()[0]


def test_a_name_that_many_customers_have_is_still_asked_about():
    assert asked(review_of("give it to annika", common={"annika"})) == ["annika"]


def test_a_thing_of_the_tools_is_that_thing_in_the_chat():
    message = "swap order number 5512908834"
    assert review_of(message).findings
    assert not review_of(message, result={"item_id": "5512908834"}).findings


@pytest.mark.parametrize(
    ("question", "answer", "wanted"),
    [
        ("Please tell me your PIN.", "it's 7391", ["7391"]),
        ("Your security question: what was your first car?", "hatchback", ["hatchback"]),
        ("And the CVV?", "318", ["318"]),
        ("And the card's expiry?", "09/28", ["09/28"]),
        ("Ihre Postleitzahl?", "79098", ["79098"]),
        ("Name of your first pet?", "biscuit", ["biscuit"]),
        ("What is your password?", "I don't remember", []),
        ("How many do you need?", "7391", []),
    ],
)
def test_a_short_answer_is_what_the_question_asked_for(question, answer, wanted):
    before, during = case_of(), case_of()
    before.input.messages += [Message("assistant", question), Message("user", answer)]
    during.recorded.steps += [ModelAnswer(question), CustomerTurn(answer)]
    for case in (before, during):
        assert [found.original for found in Review(case, None, SETTINGS).findings] == wanted


def test_the_labels_in_the_tools_data_stay():
    result = {"offices": {"DE": "Augsburg", "CLT": "Charlotte"}, "lumbar zorblat": "firm"}
    assert review_of(result=result, answer="Lumbar Zorblat: firm, from Charlotte").findings == []


@pytest.mark.parametrize(
    ("message", "fields"),
    [
        ("Which albums sell?", {"result": "Top seller: Álbum"}),
        ("Hello Claude! How do Python decorators work?", {"source": Source(model="claude-4")}),
        ("What is the weather in Paris and London, in the America/New_York zone?", {}),
        ("Why can the shop not write?", {"result": "mysql://shop:pw1234@db, token: write"}),
        ("List customers in arrears.", {}),
        ("Is there just a *smidge* more for the West Coast?", {}),
        ("Reply with valid JSON and nothing else. Certainty: unknown", {}),
    ],
)
def test_an_ordinary_request_stays_as_it_is(message, fields):
    assert review_of(message, **fields).gate()[0].input.messages[0].text == message


def test_a_month_stays_although_the_customer_is_called_so():
    review = review_of("I fly on May 20th", result={"first_name": "May"}, answer="Thanks, May.")
    case, _ = review.gate()
    assert case.input.messages[0].text == "I fly on May 20th"
    assert "May" not in case.recorded.answer


def test_the_prompt_keeps_its_persona_contacts_examples_and_policies():
    system = (
        "You are Greta. Our hotline is 030 1234567. Mail support@nordlicht.de. "
        "Pregnant passengers need a note. Ask for an order id, such as ORD-123456."
    )
    review = review_of("Hi Greta, I'm pregnant", system=system, answer="Call 030 1234567.")
    case, _ = review.gate()
    assert (case.input.system, case.recorded.answer) == (system, "Call 030 1234567.")
    assert case.input.messages[0].text == "Hi Greta, I'm [health detail 1]"
    assert unreviewed_findings(case, SETTINGS) == []


def test_the_prompt_keeps_the_name_of_the_business():
    system = "Du bist die Assistentin von Möbel Hartwig. You are powered by Claude."
    assert review_of(system=system).gate()[0].input.system == system


def test_a_note_in_a_result_is_read_as_a_customers_words():
    assert asked(review_of(result={"notiz": "Hatte einen Schlaganfall."})) == ["Schlaganfall"]


def test_a_street_of_generic_words_is_replaced_too():
    assert "Markt" not in review_of("Am Markt 3").gate()[1]


def test_a_surname_that_opens_the_names_of_places_goes():
    assert "Lake" not in review_of("It is for Hannah Lake.").gate()[1]


def test_a_customer_in_the_prompt_goes():
    system = "You help our customer Jana Oltmanns (jana@web.de). The user is Ute. She is pregnant."
    text = review_of(system=system).gate()[1]
    assert [
        word for word in ("Jana", "Oltmanns", "web.de", "Ute", "pregnant") if word in text
    ] == []


def test_the_id_of_who_is_signed_in_goes_from_the_prompt():
    assert "63208dfa" not in review_of(system="They are signed in as usr_63208dfa.").gate()[1]


def test_a_value_in_everyones_prompt_stays_and_passes_lint():
    system = "Returns go to returns@nordlicht.de."
    case, _ = review_of(system=system, common={"returns", "nordlicht", "de"}).gate()
    assert case.input.system == system
    assert unreviewed_findings(case, SETTINGS) == []


def test_a_special_category_goes_everywhere_unless_it_is_kept():
    review = review_of("I'm HIV positive", result={"query": "HIV positive"})
    assert "HIV" not in review.gate()[1]
    assert review.warnings()[0].startswith("The request changes")
    review.decide(review.findings, keep=True)
    assert review.gate()[0].input.messages[0].text == "I'm HIV positive"
    assert review.warnings() == []


def test_an_everyday_word_for_a_special_category_goes_only_where_it_is_one():
    case, _ = review_of("as a black woman I want the black one").gate()
    assert case.input.messages[0].text == "as a [ethnicity detail 1] woman I want the black one"


def test_lint_does_not_ask_again_about_what_a_reviewer_read():
    assert unreviewed_findings(case_of("I'm pregnant and my zorblat is late"), SETTINGS) == []


@pytest.mark.parametrize(
    ("message", "is_judged"),
    [
        ("Set up pytest, ruff and mypy.", True),
        ("我的包裹还没到", False),
        ("أريد إلغاء طلبي", False),
        ("naomba kufuta agizo langu tafadhali kwa sababu sihitaji tena", False),
        ("quiero cancelar mi suscripción porque me cobraron dos veces", True),
        ("proszę anulować moje zamówienie, bo paczka jest uszkodzona", True),
    ],
)
def test_a_language_is_judged_by_its_own_words_or_not_at_all(message, is_judged):
    review = review_of(message)
    assert bool(review.unjudged()) != is_judged
    review.decide(review.questions if "pytest" in message else [], keep=True)
    assert review.gate()[0].input.messages[0].text == message


def test_a_rewrite_settles_an_unjudged_text_and_is_checked():
    review = review_of("我的包裹还没到")
    review.rewrite(review.unjudged()[0], "The parcel for eilidh is late")
    assert (review.unjudged(), asked(review)) == ([], ["eilidh"])


def test_the_incident_and_failure_mode_are_the_users_own():
    typed = {
        "id": "ticket-4711-wrong-tool",
        "tags": ["incident:TICKET-4711", "failure-mode:a/wrong-tool"],
    }
    case, _ = review_of("It is ticket 4711", **typed).gate()
    assert (case.id, case.tags) == (typed["id"], typed["tags"])
    assert unreviewed_findings(case, SETTINGS) == []


def test_context_is_data_like_stubs():
    data = {"user": {"email": "ute@firma.de", "name": "Ute Kranz"}}
    case, text = review_of(context=data, stubs=data).gate()
    assert case.context == case.stubs
    assert "kranz" not in text.lower()


@pytest.mark.parametrize("name", ["Ware", "Mark", "Can"])
def test_a_fake_that_spells_a_short_original_by_chance_is_no_leak(name, monkeypatch):
    monkeypatch.setattr("spanpin.redaction.replace.fakes._draw_code", lambda *_: f"{name}-7315")
    case, _ = review_of(
        result={"last_name": name, "order_id": "Abcd-1234"[-len(name) - 5 :]}
    ).gate()
    assert case.recorded.steps[0].result["order_id"] == f"{name}-7315"
    assert case.recorded.steps[0].result["last_name"] != name


def test_a_fake_that_equals_another_original_is_drawn_again(monkeypatch):
    numbers = iter(["135", "510"])
    monkeypatch.setattr(KeyedRandom, "number", lambda *_: next(numbers, "777"))
    case, _ = review_of(result={"address": ["Suite 135", "Suite 510"]}).gate()
    assert case.recorded.steps[0].result == {"address": ["Suite 777", "Suite 777"]}


@pytest.mark.parametrize("message", ["a\u202eb\x9bc", "one\u202e\ntwo\n"])
def test_control_characters_are_escaped_in_files(message):
    case, text = review_of(message).gate()
    assert not {"\u202e", "\x9b"} & set(text + json_lines([{"text": message}]).decode())
    assert (
        parse_case(text, "case").input.messages == case.input.messages == [Message("user", message)]
    )
