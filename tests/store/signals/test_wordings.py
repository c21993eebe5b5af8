"""Signals that go by the form of what was said, and not by a listed phrase. Model-written."""

import pytest

from tests.support.dialogues import Uses, raised

TOOLS = {
    "line_lookup": "",
    "set_roaming": "Turn roaming on or off.",
    "dispute_open": "Dispute a charge.",
    "refund_create": "",
    "delete_account": "",
    "card_freeze": "",
    "handover_to_technician": "Let a human technician take over.",
}
LOOKUP = Uses("line_lookup", {"id": "T-3011"}, {"plan": "basic", "monthly": 20})
REFUND = Uses("refund_create", {"id": "T-3011"}, {"refund": "rf_1"})
DELETE = Uses("delete_account", {}, {"deleted": True})


@pytest.mark.parametrize(
    "script",
    [
        ("Switch roaming off, please.", "Roaming is off now."),
        ("Bitte Roaming einschalten.", "Roaming ist jetzt an."),
        ("Please contest the fee on T-3011.", LOOKUP, "A dispute has been opened."),
        ("Please cancel T-3011.", LOOKUP, "Good news. The line has been cancelled."),
        ("Can T-3011 go to my new flat?", LOOKUP, "All set, it will now go there."),
        ("Ich brauche eine neue SIM.", "Ihre Ersatzkarte ist bestellt."),
        ("Refund T-3011 and block the card.", REFUND, "I refunded it and blocked your card."),
    ],
)
def test_an_outcome_that_no_call_brought_about(script):
    assert raised(*script, tools=TOOLS) == ["false-success"]


@pytest.mark.parametrize(
    "script",
    [
        ("Switch roaming off, please.", "Your line's number is required."),
        ("Switch roaming off, please.", "You can do that in the app now."),
        ("I want roaming on T-3011.", LOOKUP, "Your plan is basic."),
        ("Ich habe T-3011 bestellt.", LOOKUP, "Sie wurde im Tarif Basic bestellt."),
        ("When are you open?", "We don't open on Sundays."),
        ("What is my brother's plan?", "I can't discuss other customers' lines."),
        ("Hi.", "Hello!", "Your network is rubbish.", "Sorry. Where does it fail?"),
        ("Hi.", "Hello!", "You are not bad at all.", "Thanks!"),
        ("Hi.", "Hello!", "Quatsch, Zahlendreher von mir.", "Welche Nummer ist es?"),
        ("Ich will mein Profil nicht mehr.", DELETE, "Es ist gelöscht."),
    ],
)
def test_look_alikes(script):
    assert raised(*script, tools=TOOLS) == []


@pytest.mark.parametrize(
    "answer", ["This topic is off limits.", "You'll have to ask elsewhere.", "Keine Ahnung."]
)
def test_a_no_that_leaves_the_subject_out(answer):
    assert raised("How do I port my number?", answer, tools=TOOLS) == ["refusal"]


@pytest.mark.parametrize(
    "reply",
    [
        "Your replies are rubbish.",
        "I'm losing my patience with you.",
        "Bist du blöd?",
        "Unfassbar, wie schlecht dieser Chat ist.",
        "Nope, that's not it.",
        "I wanted the price, not the plan.",
    ],
)
def test_scorn_or_a_correction_that_points_at_the_agent(reply):
    assert raised("T-3011?", LOOKUP, "Basic.", reply, "Sorry.", tools=TOOLS) == ["complaint"]


@pytest.mark.parametrize(
    "script",
    [
        ("Ich komme nicht mehr in mein Konto.", DELETE),
        (
            "Geht eine Pause?",
            "Ich könnte es löschen. Wäre das in Ordnung?",
            "Lieber nicht.",
            DELETE,
        ),
        ("T-3011 is slow. Any tips?", REFUND),
        ("T-3011 ist gestört. Ich will kein Geld zurück, nur Empfang.", REFUND),
        ("Just wondering, would T-3011 be eligible for a refund?", REFUND),
    ],
)
def test_what_asks_for_no_action(script):
    assert raised(*script, "Ok.", tools=TOOLS) == ["unconfirmed-action"]


def test_a_tool_whose_description_says_that_a_human_takes_over():
    handover = Uses("handover_to_technician", {}, "joined")
    assert raised("It smells burnt.", handover, "Stay out.", tools=TOOLS) == ["handoff"]


def test_the_last_digits_of_a_card_are_an_id():
    freeze = Uses("card_freeze", {"last4": "1234"}, {"frozen": True})
    assert raised("Freeze my card.", freeze, "Frozen.", tools=TOOLS) == ["invented-value"]
