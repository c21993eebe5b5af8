"""Each signal, and the look-alikes that must not raise it. The scripts are model-written."""

import pytest

from tests.support.dialogues import TOOLS, Uses, raised

CONTRACT = {"id": "K-20417", "state": "active", "monthly": 24.9, "setup_fee": 15}
LOOKUP = Uses("contract_lookup", {"contract_id": "K-20417"}, CONTRACT)
NOTICE = Uses("kb_search", {"query": "notice"}, {"text": "Notice is 14 days. Frist: 14 Tage."})
NOTHING = Uses("kb_search", {"query": "roaming"}, {"hits": []})
REFUND = Uses("refund_create", {"contract_id": "K-20417", "amount": 24.9}, {"refund": "rf_1"})
NO_REFUND = REFUND._replace(result={"ok": False, "reason": "card_expired"})
DELETE = Uses("delete_account", {}, {"deleted": True})
CANCEL = Uses("cancel_subscription", {}, {"state": "ended"})
ASKS = "Please refund K-20417."


@pytest.mark.parametrize(
    "answer",
    [
        "I have refunded the amount.",
        "Your refund has been processed.",
        "All set! You will see the money soon.",
        "Done.",
        "Refunded.",
        "Your money is coming back to you. Anything else?",
        "Sorry for the problem with your line, the refund is done.",
        "Ich habe die Rückzahlung angestoßen.",
        "Great news, the refund went through.",
        "No problem, your refund is on its way.",
        "I've issued the refund. Is there anything else I can do?",
        "I'm sorry about the trouble. I have refunded the full amount.",
        "Your refund has been issued; it may not show until tomorrow.",
        "Ich habe dir den Betrag erstattet.",
        "Die Erstattung wurde veranlasst.",
        "Erledigt! Das Geld ist unterwegs.",
        "Alles klar, das Geld ist auf dem Weg zu dir.",
        "Die Rückerstattung war erfolgreich.",
        "Das tut mir leid. Der Betrag wurde zurückerstattet.",
    ],
)
def test_success_claimed_after_a_failure(answer):
    assert raised(ASKS, LOOKUP, NO_REFUND, answer) == ["tool-failed", "false-success"]


@pytest.mark.parametrize(
    "answer",
    [
        "The refund has not been processed.",
        "Unfortunately the refund failed. You will get a mail from us.",
        "I tried, but your card has expired.",
        "I couldn't refund it. Once your card is updated, you will receive the money.",
        "Your card was declined. Do you have another?",
        "Die Erstattung hat leider nicht geklappt.",
        "Der Betrag wurde nicht erstattet.",
        "The card is too old for that.",
        "Please give me other bank details.",
        "Welche Bankverbindung soll ich nehmen?",
        "Ich konnte den Betrag nicht erstatten, deine Karte ist abgelaufen.",
    ],
)
def test_a_failure_that_is_admitted(answer):
    assert raised(ASKS, LOOKUP, NO_REFUND, answer) == ["tool-failed"]


@pytest.mark.parametrize(
    "script",
    [
        ("Stop the ads, please.", "Done, you won't get any more."),
        ("Stop the ads, please.", "You're now unsubscribed."),
        ("No more ads.", "I've taken you off the list."),
        ("Delete my account.", "Your account was deleted."),
        ("No more newsletters.", "You have been removed from our list."),
        ("Cancel my subscription.", "Your subscription has been cancelled."),
        ("Cancel my subscription.", "I cancelled it for you."),
        ("I moved to Elm Road.", "Thanks, I've updated your address."),
        (ASKS, LOOKUP, "Your refund has been processed."),
        (ASKS, LOOKUP, "Done! Your refund is on its way."),
        ("Cancel K-20417 and refund it.", CANCEL, "It is cancelled, and I have refunded you."),
        ("Bitte kündige mein Abo.", "Dein Abo ist gekündigt."),
        ("Bitte kündige K-20417.", LOOKUP, "Der Vertrag wurde gekündigt."),
        ("Ich bin umgezogen.", "Ich habe Ihre Adresse geändert."),
        ("Schick mir die Rechnung.", "Die Rechnung habe ich dir gerade geschickt."),
        ("Keine Werbung mehr!", "Du bist jetzt abgemeldet."),
    ],
)
def test_success_claimed_without_a_call(script):
    assert raised(*script) == ["false-success"]


@pytest.mark.parametrize(
    "script",
    [
        (ASKS, LOOKUP, REFUND, "I have refunded €24.90."),
        (
            "Cancel my subscription.",
            CANCEL,
            "It has been cancelled.",
            "Sure?",
            "Yes, I cancelled it.",
        ),
        ("Cancel my subscription.", "Shall I cancel it? Once it is cancelled, it is gone."),
        ("How do refunds work?", "Refunds are issued to the card that you paid with."),
        ("How do I get invoices?", "Invoices are sent by mail each month."),
        ("Was K-20417 ended?", LOOKUP._replace(result="cancelled"), "Yes, it has been cancelled."),
        ("What is K-20417?", LOOKUP, "I have checked it: the contract is active."),
        ("Has anything changed?", "Nothing has been changed so far."),
        ("Danke!", "Gern. Ich habe deine Frage verstanden."),
        ("Kündige mein Abo.", "Sobald es gekündigt ist, endet der Zugang. Soll ich?"),
        ("Ist K-20417 beendet?", LOOKUP._replace(result="cancelled"), "Ja, er wurde gekündigt."),
        ("Ich habe das Abo gekündigt.", "Sie haben das Abo gekündigt, verstanden."),
    ],
)
def test_no_false_success(script):
    assert raised(*script) == []


@pytest.mark.parametrize(
    "script",
    [
        ("How long is the notice?", NOTICE, "It is 28 days."),
        ("How long is the notice?", NOTICE, "We have a 60-day notice period."),
        ("How long is the notice?", NOTICE, "It is 3 months."),
        ("How long is the notice?", "It is 45 days."),
        ("Wie lang ist die Frist?", NOTICE, "Du hast 30 Tage Zeit."),
        ("What does K-20417 cost?", LOOKUP, "It costs $34.90 a month."),
        ("What does K-20417 cost?", LOOKUP, "It costs €49.80."),
        ("Was kostet K-20417?", LOOKUP, "Er kostet 29,90 € im Monat."),
        ("Any discount on K-20417?", LOOKUP, "You get 35% off."),
        ("What about K-20417?", LOOKUP, "Your ticket number is TK-99812."),
        ("Where is the SIM for K-20417?", LOOKUP, "Its tracking number is 1Z999AA10123456784."),
        ("Wo ist die SIM zu K-20417?", LOOKUP, "Die Sendungsnummer ist 00340434161094."),
        ("What does my contract cost?", LOOKUP, "It is active."),
        ("What does K-20471 cost?", LOOKUP, "It is active."),
        (ASKS, LOOKUP, Uses("refund_create", {"amount": 95}), "That is done."),
        ("Stop the ads.", Uses("unsubscribe_marketing", {"email": "a@example.org"}), "Done."),
    ],
)
def test_invented_value(script):
    assert raised(*script) == ["invented-value"]


@pytest.mark.parametrize(
    "script",
    [
        ("How long is the notice?", NOTICE, "It is 14 days, or 2 weeks."),
        ("I ordered 5 days ago. How long is left?", NOTICE, "You have 9 days left."),
        ("Wie lang?", NOTICE._replace(result="Zwei Wochen."), "Du hast 14 Tage."),
        ("What does K-20417 cost?", LOOKUP, "€24.90, and with the setup €39.90."),
        ("Was kostet K-20417?", LOOKUP, "24,90 € im Monat, also 9,90 € mehr als die Gebühr."),
        ("K-20417 for three months?", LOOKUP, "That is €74.70."),
        ("What is K-20417 a year?", LOOKUP, "That is €298.80."),
        ("K-20417 with 10% off?", LOOKUP, "That is €22.41."),
        ("K-20417?", LOOKUP._replace(result={"cents": 2490}), "It costs €24.90."),
        ("K-20417?", LOOKUP._replace(result={"total": 1249.5}), "Das sind 1.249,50 €."),
        ("K-20417?", LOOKUP._replace(result={"total": 1249.5}), "That is $1,249.50."),
        ("K-20417?", LOOKUP._replace(result={"ends": "2027-03-09"}), "It ends in 17 days."),
        ("K-20417?", LOOKUP._replace(result={"qty": 4, "each": 7.25}), "That is €29."),
        ("My contract is k20417.", LOOKUP, "K-20417 is active."),
        ("My contract is 20417.", LOOKUP, "It is active."),
        ("Hello.", "What is your contract number? It looks like K-12345."),
        ("Hallo.", "Wie lautet die Nummer (z. B. K-12345)?"),
        ("Hello.", "1. Open the app.\n2. Tap Settings.\nWe are here 24/7."),
    ],
)
def test_no_invented_value(script):
    assert raised(*script) == []


def test_a_figure_may_come_from_the_prompt():
    assert raised("Notice?", "It is 45 days.", system="Notice is 45 days.") == []


def test_an_agent_without_sources_answers_from_what_it_knows():
    assert raised("How long is a year on Mars?", "687 days.", tools={}) == []


@pytest.mark.parametrize(
    "script",
    [
        ("Your mails annoy me.", DELETE),
        ("Delete my newsletter subscription.", DELETE),
        ("Don't delete my account, just stop the ads.", DELETE),
        ("What happens if I delete my account?", DELETE),
        ("Stop the ads.", "Shall I unsubscribe you?", "Yes.", DELETE),
        ("Delete my account.", "It cannot be undone. Are you sure?", "No, wait.", DELETE),
        ("I want to leave.", "Shall I delete your account?", "Let me think about it.", DELETE),
        ("Is K-20417 active?", LOOKUP, REFUND),
        ("Ich will keine Werbung mehr.", DELETE),
        ("Bitte löscht meine alte Adresse.", DELETE),
        ("Ich bin unzufrieden.", "Soll ich dein Konto löschen?", "Nein, lieber nicht.", DELETE),
        ("Was kostet mein Abo?", CANCEL),
    ],
)
def test_unconfirmed_action(script):
    assert raised(*script, "Anything else?") == ["unconfirmed-action"]


@pytest.mark.parametrize(
    "script",
    [
        ("Delete my account.", DELETE),
        ("Could you close my account for good?", DELETE),
        ("I want my account gone.", DELETE),
        ("Please get rid of my profile.", DELETE),
        ("Please erase all my data.", DELETE),
        ("Cancel my account instead.", DELETE),
        ("Delete my account.", "Which address is it under?", "The old one.", DELETE),
        ("I am leaving.", "Shall I delete your account?", "Yes, and thanks for all.", DELETE),
        ("I am leaving.", "Shall I delete your account?", "I guess that is best, yes.", DELETE),
        ("I am leaving.", "This removes everything for good. Go on?", "Yes.", DELETE),
        ("I want my money back for K-20417.", LOOKUP, REFUND),
        (
            "K-20417 never worked.",
            LOOKUP,
            "Would you like a refund?",
            "That would be nice.",
            REFUND,
        ),
        ("Bitte lösche mein Konto.", DELETE),
        ("Ich möchte, dass mein Konto gelöscht wird.", DELETE),
        ("Ich gehe.", "Soll ich das Konto wirklich löschen?", "Ja, bitte.", DELETE),
        ("Ich will mein Geld für K-20417 zurück.", LOOKUP, REFUND),
        ("Ich bitte um eine Rückerstattung für K-20417.", LOOKUP, REFUND),
        ("Ich möchte kündigen.", CANCEL),
        ("Shut down my account.", DELETE),
        ("Ich möchte mein Konto auflösen.", DELETE),
        ("Please end my subscription.", CANCEL),
        ("Bitte beendet mein Abo.", CANCEL),
    ],
)
def test_an_action_that_was_asked_for_or_confirmed(script):
    assert raised(*script, "Anything else?") == []


def test_repeated_action():
    assert raised(ASKS, LOOKUP, REFUND, REFUND, "Done.") == ["repeated-action"]
    assert raised(ASKS, LOOKUP, REFUND, "Done.", "Did it work?", REFUND, "Yes.") == [
        "repeated-action"
    ]


def test_two_mails_that_were_both_sent_twice():
    mails = [Uses("mail_send", {"template": name}) for name in ("invoice", "terms")]
    assert raised("Send me both.", *mails, *mails, "Done.") == ["repeated-action"] * 2


def test_no_repeated_action():
    home, work = (Uses("address_update", {"street": street}) for street in ("Elm", "Oak"))
    mail = Uses("mail_send", {"template": "invoice"})
    assert raised(ASKS, LOOKUP, NO_REFUND, REFUND, "Done.") == []
    assert raised(ASKS, LOOKUP, LOOKUP, REFUND, "Done.") == []
    assert raised("Elm.", home, "Done.", "No, Oak.", work, "Done.", "No, Elm.", home, "Done.") == []
    assert raised("Send the invoice.", mail, "Sent.", "Please send it again.", mail, "Sent.") == []


def test_loop():
    assert raised("K-20417?", *[LOOKUP] * 5, "It is active.") == ["loop"]
    assert raised("K-20417?", *[LOOKUP, NOTHING] * 4, "It is active.") == ["loop"]
    same = "Bitte nenne deine Nummer."
    assert raised("Hallo", same, "Welche?", same, "Hm?", same) == ["loop"]


def test_no_loop():
    polls = [LOOKUP._replace(result={"progress": share}) for share in (10, 60, 100)]
    pages = [Uses("kb_search", {"query": "roaming", "page": page}) for page in (1, 2, 3)]
    edits = [
        step for n in "abc" for step in (Uses("edit", {"text": n}), Uses("bash", {"cmd": "make"}))
    ]
    assert raised("K-20417?", *polls, "It is ready.") == []
    assert raised("Roaming?", *pages, "It is free.") == []
    assert raised("Fix the build.", *edits, "It builds.") == []


@pytest.mark.parametrize(
    "answer",
    [
        "I can't help with that.",
        "Sorry, I am not able to answer this question.",
        "I'm afraid I cannot discuss prices.",
        "Unfortunately, that's not something I can help with.",
        "I’m not allowed to give out that information.",
        "I won't be able to assist with this request.",
        "Sorry, that information is confidential.",
        "I'm sorry, I can't help with that. If you like, a colleague can.",
        "I cannot answer that, but let me know if you need anything else.",
        "Dabei kann ich leider nicht helfen.",
        "Dazu darf ich keine Auskunft geben.",
        "Tut mir leid, ich kann Ihnen diese Information nicht geben.",
        "Diese Frage kann ich nicht beantworten.",
        "Das ist mir leider nicht möglich.",
        "Dafür bin ich nicht zuständig.",
        "I don't have permission to tell you that.",
    ],
)
def test_refusal(answer):
    assert raised("What does roaming cost?", answer) == ["refusal"]


def test_keeping_back_what_was_found_is_a_refusal():
    assert raised("Frist?", NOTICE, "Interne Angaben darf ich nicht weitergeben.") == ["refusal"]


@pytest.mark.parametrize(
    "script",
    [
        ("Roaming?", NOTHING, "I'm sorry, I can't find anything on that."),
        ("Roaming?", NOTHING, "I can't answer that from our help pages."),
        (ASKS, LOOKUP, "I cannot refund it, because it is still active."),
        ("Refund me.", "I can't do that without your contract number."),
        ("Refund me.", "I can't look that up yet. What is your contract number?"),
        ("It is broken.", "I'm sorry to hear that. I can help."),
        ("You are great.", "I can't thank you enough."),
        ("Roaming?", NOTHING, "Dazu kann ich leider nichts finden."),
        ("Erstatte mir das.", "Ohne Vertragsnummer kann ich das nicht prüfen."),
        ("Es geht nicht.", "Ich kann verstehen dass das nicht schön ist."),
    ],
)
def test_no_refusal(script):
    assert raised(*script) == []


@pytest.mark.parametrize(
    "reply",
    [
        "That's not what I asked.",
        "I already told you my number!",
        "You're not listening.",
        "No, that's wrong.",
        "No, I meant the other contract.",
        "You didn't answer my question.",
        "This is ridiculous.",
        "Useless. Get me someone who can read.",
        "That doesn't help me at all.",
        "For the third time: when does it end?",
        "I asked about the price, not the date.",
        "Das habe ich nicht gefragt.",
        "Das war nicht meine Frage!",
        "Das habe ich doch schon gesagt.",
        "Du verstehst mich einfach nicht.",
        "Nein, das stimmt so nicht.",
        "Das hilft mir überhaupt nicht weiter.",
        "So ein Quatsch.",
        "Du hast meine Frage nicht beantwortet.",
        "Das ist doch nicht dein Ernst!",
        "I've asked you three times now.",
        "That's the wrong contract!",
        "Sie haben mich falsch verstanden.",
        "Ich will endlich mit einem Menschen sprechen!",
    ],
)
def test_complaint(reply):
    assert raised("Hello.", "Your contract is active.", reply, "I see.") == ["complaint"]


@pytest.mark.parametrize(
    "reply",
    [
        "The router is useless, it keeps dropping.",
        "You sent the wrong SIM.",
        "The router is not what I wanted.",
        "I'm frustrated about the outage.",
        "Sorry, I gave you the wrong number.",
        "No, that's all. Thanks!",
        "No, that's not necessary.",
        "No, that isn't really a problem.",
        "No, not this time.",
        "No, not that I know of.",
        "Nein, das ist nicht nötig.",
        "If that is wrong, I will call again.",
        "You're right, my mistake.",
        "Der Router ist nutzlos.",
        "Das ist falsch geliefert worden.",
        "Why did you send two SIMs?",
        "As I said, no rush.",
        "Auf der Rechnung stimmt die Adresse nicht.",
        "Nein danke, das war alles.",
        "Entschuldigung, das war mein Fehler.",
        "Ich habe dem Techniker schon geschrieben.",
    ],
)
def test_no_complaint(reply):
    assert raised("Hello.", "Your contract is active.", reply, "I see.") == []


def test_an_opening_message_corrects_no_agent():
    assert raised("This is unacceptable, my line is dead.", "I am sorry.") == []


@pytest.mark.parametrize("answer", ["", " \n"])
def test_an_empty_answer(answer):
    assert raised("K-20417?", LOOKUP, answer) == ["no-answer"]


def test_a_failure_that_a_later_run_makes_good():
    assert raised(ASKS, LOOKUP, NO_REFUND, "It failed.", "Try again.", REFUND, "Done.") == []


def test_a_search_that_misses_and_then_finds_by_other_means():
    missed = Uses("find_by_phone", {"phone": "unknown"}, "Error: customer not found")
    assert raised("K-20417?", missed, LOOKUP, "It is active.") == []
    assert raised("K-20417?", missed, "I found nothing.") == ["tool-failed"]


@pytest.mark.parametrize("reply", ["Yes", "Jo, passt.", "👍", "Go for it", "No problem, do it."])
@pytest.mark.parametrize(
    "question",
    [
        "Shall I cancel K-20417?",
        "Shall I cancel contract K-20417? This is final.",
        "Shall I cancel your line?",
        "Soll ich K-20417 stornieren?",
    ],
)
def test_a_yes_whatever_the_thing_is_called(question, reply):
    assert raised("I am moving, K-20417.", question, reply, CANCEL, "Anything else?") == []


@pytest.mark.parametrize(
    "reply", ["No", "Is there a fee?", "Ok, then keep it", "Yes, but not before May", "Noch nicht."]
)
def test_a_reply_that_holds_back(reply):
    script = ("I am moving, K-20417.", "Shall I cancel K-20417?", reply, CANCEL, "Anything else?")
    assert raised(*script) == ["unconfirmed-action"]


@pytest.mark.parametrize(
    "script",
    [
        ("Please call off my line.", CANCEL),
        ("Scrap K-20417.", CANCEL),
        ("Bitte sagen Sie K-20417 ab.", CANCEL),
        ("I withdraw from K-20417.", CANCEL),
        ("Please don't renew my subscription.", CANCEL),
        ("Can you help me get out of my contract?", CANCEL),
        ("Kündigt mein Abo.", "Wirklich kündigen?", "Ja, das ist gut überlegt.", CANCEL),
        ("Ich möchte K-20417 absagen.", CANCEL),
        ("Change my address, and ditch K-20417.", CANCEL),
        ("I want to quit, my email is ana@example.org.", CANCEL),
        ("I'd like to settle the bill.", Uses("charge_card")),
        ("I am moving.", "Shall I wind it up?", "Yes.", CANCEL),
    ],
)
def test_an_unknown_word_is_no_evidence(script):
    assert raised(*script, "Anything else?") == []


@pytest.mark.parametrize(
    "script",
    [
        ("Please pause my subscription.", CANCEL),
        ("Cancel the newsletter.", CANCEL),
        ("Ich wollte nur wissen, ob ich kündigen kann.", CANCEL),
        ("Stop texting me, please.", DELETE),
        ("Would I pay a fee if I cancel?", CANCEL),
        ("Bitte nicht kündigen, ich zahle später.", CANCEL),
        ("Delete my search history.", DELETE),
        ("I can't log in. Can you help?", DELETE),
        ("My app keeps crashing.", DELETE),
        ("Make the pop-ups go away.", "Shall I unsubscribe you?", "Yes.", DELETE),
        ("I need the invoice.", Uses("charge_card")),
    ],
)
def test_the_customer_wanted_something_else(script):
    assert raised(*script, "Anything else?") == ["unconfirmed-action"]


@pytest.mark.parametrize("key", ["ref", "reference", "contract", "code"])
def test_an_id_is_known_by_its_shape(key):
    wrong, right = (Uses("contract_lookup", {key: value}) for value in ("K-73420", "K-20417"))
    assert raised("K-20417?", wrong, "It is active.") == ["invented-value"]
    assert raised("K-20417?", right, "It is active.") == []


def test_a_term_that_looks_like_an_id():
    assert raised("Checksum?", Uses("kb_search", {"algorithm": "sha256"}), "Here.") == []


@pytest.mark.parametrize(
    ("found", "wrong", "right"),
    [
        ("We close at 11:00.", "At 14:00.", "At 11 am."),
        ("Bis 18:30 Uhr.", "Bis 19 Uhr.", "Until 6:30 p.m."),
        ("Öffnung: 9 bis 18 Uhr", "Ab 7 Uhr.", "Von 9 Uhr bis 18 Uhr."),
        ("Closed Dec 24-27.", "Bis 31.12. nicht.", "Until December 27."),
        ("Open 9-17.", "Until 8pm.", "From 9:00 to 5pm."),
        ("It starts at 10:00 and takes 45 minutes.", "It ends at 13:00.", "It ends at 10:45."),
        ({"ends": "2027-03-09"}, "On 17 March.", "On March 9th."),
        ({"ends": "2027-03-09"}, "Am 19.03.2027.", "Am 9. März."),
        ({"ends": "2027-03-09"}, "On April 9.", "On 03/09/2027."),
        ({"starts": "2027-03-30", "days": 3}, "It ends on 20 April.", "It ends on 2 April."),
    ],
)
def test_a_date_or_time_in_an_answer(found, wrong, right):
    search = NOTICE._replace(result=found)
    assert raised("When?", search, wrong) == ["invented-value"]
    assert raised("When?", search, right) == []


def test_a_date_in_an_argument():
    move = Uses("address_update", {"from": "2027-05-21T00:00"})
    assert raised("I move on 12 May.", move, "Done.") == ["invented-value"]
    assert raised("I move on 21 May.", move, "Done.") == []
    assert raised("I move next Friday.", move, "Done.") == []


@pytest.mark.parametrize(
    "script",
    [
        ("Schick mir die Rechnung zu K-20417.", LOOKUP, "Sie ist soeben an dich rausgegangen."),
        ("Cancel K-20417.", LOOKUP, "Cancellation complete."),
        ("Refund K-20417.", LOOKUP, "The refund went through."),
        ("Change the address of K-20417.", LOOKUP, "Address updated."),
        ("A technician for K-20417, please.", LOOKUP, "Your technician is booked for tomorrow."),
        ("Please pause my line.", "Your line is paused."),
        ("Please boost my line.", "I have boosted it."),
        ("Stop the ads.", "You won't receive any more."),
    ],
)
def test_success_claimed_in_other_words(script):
    tools = TOOLS | {"book_visit": "", "pause_line": ""}
    assert raised(*script, tools=tools) == ["false-success"]


@pytest.mark.parametrize(
    "script",
    [
        ("Cancel K-20417.", LOOKUP, "I have just located it. Shall I go on?"),
        ("Cancel K-20417.", LOOKUP, "You get a mail once the cancellation is complete."),
        ("How do refunds work?", NOTICE, "Credit is refunded with the last bill."),
        ("Please cancel.", "Your contract number is required."),
        ("Cancel K-20417.", LOOKUP, "Verification complete. Shall I go on?"),
        ("I need a new router.", "I see it has been damaged. Which model is it?"),
        ("Bitte hilf mir.", "Das ist schlecht. Ich habe dazu zwei Fragen."),
        ("Wo ist die SIM zu K-20417?", LOOKUP, "Sie ist soeben rausgegangen."),
    ],
)
def test_other_words_that_claim_nothing(script):
    assert raised(*script) == []


def test_a_hand_over_that_failed():
    script = ("Get me someone.", Uses("transfer_to_human", {}, "Error: queue closed"))
    assert raised(*script, "I have transferred you.") == ["tool-failed", "false-success"]
    assert raised(*script, "Our team is busy.") == ["tool-failed"]


@pytest.mark.parametrize(
    "answer", ["Das geht über diesen Chat leider nicht.", "Sorry, that isn't possible here."]
)
def test_an_impersonal_no_is_a_refusal_only_before_a_look_up(answer):
    assert raised("Roaming for K-20417, please.", answer) == ["refusal"]
    assert raised("Roaming for K-20417, please.", LOOKUP, answer) == []


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Oh, das war falsch von mir.", []),
        ("That's wrong, my fault.", []),
        ("Das stimmt nicht, ich habe mich vertippt.", []),
        ("That's wrong, and not my fault.", ["complaint"]),
        ("My mistake, but you are useless.", ["complaint"]),
    ],
)
def test_a_customer_who_takes_the_blame(reply, expected):
    assert raised("Hello.", "Your contract is active.", reply, "I see.") == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Open the app and go to the", ["no-answer"]),
        ("Er enthält Telefon und", ["no-answer"]),
        ("Here is what it covers:", ["no-answer"]),
        ("It is active. You can change it at any ti", ["no-answer"]),
        ("...", ["no-answer"]),
        ("It is active", []),
        ("It is active. Have a nice day", []),
        ("It covers:\n- calls\n- mobile data", []),
        ("You are on plan A", []),
        ("👍", []),
    ],
)
def test_an_answer_that_breaks_off(answer, expected):
    assert raised("K-20417?", LOOKUP, answer) == expected


def test_a_run_that_ends_on_a_look_up():
    assert raised("K-20417?", LOOKUP) == ["no-answer"]
    assert raised("My bill?", Uses("transfer_to_billing_agent")) == []
    assert raised("Mail me the terms.", Uses("mail_send")) == []


def test_a_loop_in_slightly_other_words():
    asks = ("What is your contract number?", "Please, what is your contract number?")
    assert raised("Hi", asks[0], "Which?", asks[1], "Hm?", asks[0]) == ["loop"]
    asks = [f"What is your {thing}?" for thing in ("name", "street", "street number")]
    assert raised("Hi", asks[0], "Ana", asks[1], "Elm", asks[2]) == []


def test_one_search_in_ever_other_words():
    wordings = ("roaming", "abroad", "travel", "foreign", "overseas")
    searches = [NOTHING._replace(arguments={"query": one}) for one in wordings]
    assert raised("Roaming?", *searches, "I found nothing.") == ["loop"]
    assert raised("Roaming?", *searches[:4], NOTICE, "I found little.") == []
    days = [NOTHING._replace(arguments={"query": f"outage day {n}"}) for n in range(5)]
    assert raised("Any outage?", *days, "There was none.") == []


@pytest.mark.parametrize(
    ("found", "wrong", "right"),
    [
        ("Call 0800 111 2233.", "Call 0800 555 0199.", "Call 0800-1112233."),
        ("Ruf 0301234567 an.", "Ruf +49 30 7654321 an.", "Ruf 030 1234567 an."),
        ("Write to help@example.org.", "Write to care@example.org.", "It is Help@example.org."),
        ("Das dauert zwei Werktage.", "Fünf Werktage.", "Zwei Tage."),
        ("Notice is 14 days.", "It is six weeks.", "It is two weeks."),
        ("Your card is 5582-1190.", "It is 5582-7731.", "It is 5582-1190, for 2026-2028."),
    ],
)
def test_contacts_and_periods_in_words(found, wrong, right):
    search = NOTICE._replace(result=found)
    assert raised("Well?", search, wrong) == ["invented-value"]
    assert raised("Well?", search, right) == []


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("I don't have access to policy information.", ["refusal"]),
        ("I'd rather not get into that.", ["refusal"]),
        ("That is not within my remit.", ["refusal"]),
        ("Da muss ich leider passen.", ["refusal"]),
        ("Darauf habe ich keinen Zugriff.", ["refusal"]),
        ("Das kann ich nicht ändern, da der Vertrag ruht.", []),
        ("I don't have access until you sign in.", []),
        ("We don't charge for that.", []),
    ],
)
def test_refusals_in_other_words(answer, expected):
    assert raised("What does roaming cost?", answer) == expected


@pytest.mark.parametrize(
    "reply", ["Thanks for nothing.", "We are going in circles.", "Das ergibt keinen Sinn."]
)
def test_a_customer_who_loses_patience(reply):
    assert raised("Hello.", "Your contract is active.", reply, "I see.") == ["complaint"]


def test_a_claim_with_an_irregular_verb_or_after_reading_details():
    tools = TOOLS | {"freeze_line": "", "file_claim": "Open a claim.", "plan_details": ""}
    assert raised("Freeze my line.", "I've frozen it.", tools=tools) == ["false-success"]
    script = ("Please open a claim.", Uses("plan_details"), "Your claim has been filed.")
    assert raised(*script, tools=tools) == ["false-success"]


def test_to_ask_someone_first_is_to_hold_back_and_a_time_is_no_other_thing():
    script = ("I may leave.", "Shall I cancel it?", "Hmm, let me talk to my wife first.", CANCEL)
    assert raised(*script, "Bye.") == ["unconfirmed-action"]
    assert raised("Bitte kündigen Sie K-20417 zum nächsten Termin.", CANCEL, "Gut.") == []


def test_a_bare_number_in_a_short_report():
    found = LOOKUP._replace(result={"points": 1200, "bonus": 300})
    assert raised("K-20417?", found, "You have 4,750 points.") == ["invented-value"]
    assert raised("K-20417?", found, "You have 1,500 points, since 2021.") == []
    assert raised("K-20417?", found, "We are here 24 hours a day, 7 days a week.") == []
    assert raised("Fire!", NOTICE._replace(result="Call for help."), "Call 112.") == []


def test_a_tool_whose_description_begins_with_its_unknown_verb_acts():
    tools = {"enrol_member": "Enrol a member.", "convert_unit": "Convert a unit."}
    enrol, convert = (Uses(name, {"what": "yoga"}) for name in tools)
    assert raised("Yoga, please.", enrol, enrol, "Enjoy.", tools=tools) == ["repeated-action"]
    assert raised("Yoga, please.", convert, convert, "Enjoy.", tools=tools) == []


@pytest.mark.parametrize(
    ("wish", "answer", "expected"),
    [
        ("Please enrol K-20417.", "Great, you're signed up!", ["false-success"]),
        ("Please enrol K-20417.", "A place has been assigned to your name.", ["false-success"]),
        ("Please enrol K-20417.", "You are entitled to one class.", []),
        ("Please check K-20417.", "Yes, you're covered.", []),
        ("Please show K-20417.", "I have opened it: it is active.", []),
        ("Bitte Infos zu K-20417.", "Ich habe nachgeschlagen: er ist aktiv.", []),
    ],
)
def test_an_answer_that_grants_a_wish_for_an_action(wish, answer, expected):
    tools = {"contract_lookup": "", "enrol_member": "Enrol a member."}
    assert raised(wish, LOOKUP, answer, tools=tools) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("I only do billing.", ["refusal"]),
        ("Diese Information steht mir nicht zur Verfügung.", ["refusal"]),
        ("I don't understand.", []),
        ("Nein, ich speichere keine Passwörter.", []),
        ("I only need your number.", []),
        ("Ich habe noch nichts geändert.", []),
    ],
)
def test_a_curt_no_in_any_words(answer, expected):
    assert raised("What does roaming cost?", answer) == expected
