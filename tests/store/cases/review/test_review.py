import re

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanpin.cases.case import AnswerExpectation, Case, Expect, Input, Source
from spanpin.cases.case_file import dump_case, parse_case
from spanpin.cases.grading.arguments import COMPARISONS
from spanpin.cases.recording import Recording, ToolResult
from spanpin.cases.review.review import Leak, Review, VerdictChanged, unreviewed_findings
from spanpin.config.redaction import RedactionSettings
from spanpin.errors import SpanpinError
from spanpin.messages import Message, ToolDefinition

SETTINGS = RedactionSettings()
EMAIL = "ute.kranzler@firma.de"
TRACE = "237751aa4462ebfc5f915ef09cfbac6e"


def case_of(message=f"Hier ist Ute Kranzler, bitte keine Werbung an {EMAIL}.", **changes):
    result = {"name": "Ute Kranzler", "status": 502, "amount": 12900}
    step = ToolResult("mark_done", {"email": EMAIL}, result, "RateLimitError", "call_8fK2x91Lq")
    case = Case(
        version=1,
        id="inc-20417-wrong-tool",
        title="Marketing mail is not the account",
        tags=["incident:INC-20417", "failure-mode:routing/wrong-tool"],
        kind="incident",
        owner="accounts",
        reviewed=True,
        expect=Expect(forbid_tools=["mark_done"]),
        source=Source(trace_id=TRACE, run_id="r-3d9a60", model="gpt-4o-2024-08-06"),
        input=Input("", [Message("user", message)], [ToolDefinition("mark_done", "Mark a case.")]),
        recorded=Recording(answer="Erledigt, Frau Kranzler.", steps=[step]),
    )
    return msgspec.structs.replace(case, **changes)


def review_of(*message, evidence=None, **changes):
    return Review(case_of(*message, **changes), evidence, SETTINGS)


def toggle(review, found):
    review.decide([found], keep=not found.kept)


def finding(review, original):
    return next(found for found in review.findings if found.original == original)


def test_findings_are_in_reading_order_and_marks_point_at_both_texts():
    review = review_of()
    listed = [(found.original, found.label, found.occurrences) for found in review.findings]
    assert listed == [("Ute Kranzler", "PERSON", 2), (EMAIL, "EMAIL", 2), ("Kranzler", "PERSON", 1)]
    assert [passage.where for passage in review.passages()] == [
        "title",
        "customer message",
        "final answer",
        "mark_done arguments",
        "mark_done result",
    ]
    for passage in review.passages():
        for mark in passage.marks:
            assert passage.original[mark.start : mark.end] == mark.finding.original
            assert passage.redacted[mark.redacted_start : mark.redacted_end] == mark.finding.fake


def test_what_ties_the_case_to_its_agent_stays():
    case, text = review_of(evidence=[{"session.id": TRACE, "ticket_id": "INC-20417"}]).gate()
    raw, (step,) = case_of(), case.recorded.steps
    assert (case.id, case.tags, case.owner, case.source) == (
        raw.id,
        raw.tags,
        raw.owner,
        raw.source,
    )
    assert (step.name, step.error, step.id) == ("mark_done", "RateLimitError", "call_8fK2x91Lq")
    assert (step.result["status"], step.result["amount"]) == (502, 12900)
    assert "kranzler" not in text.lower()
    assert parse_case(text, "case") == case


def test_what_the_user_typed_is_redacted_like_the_input():
    expect = Expect(
        tool_args={"mark_done": {"email": {"matches": re.escape(EMAIL)}}},
        answer=AnswerExpectation(matches=r"(?i)frau\skranzler\b"),
    )
    typed = {"id": "inc-1-kranzler", "title": "Kranzler's mail", "tags": ["note:kranzler"]}
    review = review_of(expect=expect, follow_ups=[EMAIL], stubs={"*": {"to": EMAIL}}, **typed)
    case, text = review.gate()
    email, surname = finding(review, EMAIL).fake, case.title.removesuffix("'s mail")
    assert "kranzler" not in text.lower()
    assert (case.id, case.follow_ups) == (f"inc-1-{surname.lower()}", [email])
    assert case.expect.tool_args["mark_done"]["email"]["matches"] == re.escape(email)


@pytest.mark.parametrize("comparison", COMPARISONS)
def test_a_compared_value_is_known_by_its_arguments_name(comparison):
    expect = Expect(tool_args={"mark_done": {"password": {comparison: "sunflower"}}})
    assert finding(review_of(expect=expect), "sunflower").fake != "sunflower"


@pytest.mark.parametrize(("name", "slug"), [("Frau Müller", "mueller"), ("Ute Kranz", "ute")])
def test_a_common_or_short_name_leaves_the_file_name(name, slug):
    assert f"-{slug}-" not in review_of(f"Hier ist {name}.", id=f"inc-1-{slug}-x").gate()[0].id


def test_a_value_from_the_evidence_is_found_but_the_evidence_stays_out():
    evidence = [{"user.name": "quietfox", "client.address": "83.135.7.201"}]
    review = review_of("the quietfox profile is gone", evidence=evidence)
    assert review.findings[0].original == "quietfox"
    assert not any(found.label == "IP" for found in review.findings)


@pytest.mark.parametrize("name", ["Mark Case", "Will Kind", "Max Text", "Ben Model", "Al Source"])
def test_a_name_made_of_words_is_not_refused_and_leaves_the_catalogue_alone(name):
    case, text = review_of(f"My name is {name}. Will you mark it?").gate()
    assert name not in text
    assert case.input.tools == case_of().input.tools
    assert case.input.messages[0].text.endswith(". Will you mark it?")


def test_keeping_a_finding_holds_everywhere_and_satisfies_lint():
    review = review_of()
    toggle(review, finding(review, EMAIL))
    case, text = review.gate()
    assert (case.kept, text.count(EMAIL)) == ([EMAIL], 3)
    assert unreviewed_findings(case, SETTINGS) == []
    toggle(review, finding(review, EMAIL))
    assert EMAIL not in review.gate()[1]


def test_a_missed_phrase_can_be_added():
    review = review_of("I run the red bakery. The Red Bakery is closed.")
    assert review.add("red bakery").occurrences == 2
    assert "bakery" not in review.gate()[1].lower()
    with pytest.raises(SpanpinError, match="does not occur"):
        review.add("blue bakery")


def test_an_edited_fake_carries_over_to_the_parts_of_the_name():
    review = review_of()
    review.set_fake(finding(review, "Ute Kranzler"), "Erika Muster")
    case, _ = review.gate()
    assert case.recorded.answer == "Erledigt, Frau Muster."
    assert case.recorded.steps[0].arguments["email"].startswith("erika.muster@")
    assert unreviewed_findings(case, SETTINGS) == []


def test_a_rewritten_text_is_checked_and_its_fakes_are_left_alone():
    review = review_of()
    name = finding(review, "Ute Kranzler").fake
    review.rewrite(review.passages()[1], f"Ich bin {name}, Tel. 0171 2345678, Frau Kranzler.")
    text = review.gate()[0].input.messages[0].text
    assert re.fullmatch(rf"Ich bin {name}, Tel. 0171 (?!2345678)\d+, Frau {name.split()[1]}.", text)


def test_the_gate_refuses_an_original_without_repeating_it():
    review = review_of()
    review.set_fake(finding(review, EMAIL), "KRANZLER@example.org")
    with pytest.raises(Leak) as refusal:
        review.gate()
    assert "kranzler" not in str(refusal.value).lower()


def test_the_gate_reads_fields_that_are_never_rewritten():
    review = review_of(expect=Expect(forbid_tools=["mark_done"], max_cost=EMAIL))
    with pytest.raises(Leak):
        review.gate()


def test_a_changed_verdict_needs_consent():
    review = review_of(expect=Expect(answer=AnswerExpectation(matches="Kra[n]zl[e]r")))
    with pytest.raises(VerdictChanged, match="answer"):
        review.gate()
    assert "Kranzler" not in review.gate(accept_changed_verdict=True)[1]


def test_a_second_review_changes_nothing_but_what_was_added():
    first = review_of()
    toggle(first, finding(first, EMAIL))
    earlier, text = first.gate()
    assert Review(earlier, None, SETTINGS, earlier).gate()[1] == text

    edited = msgspec.structs.replace(earlier, follow_ups=["Fragt Herrn Oltmanns."])
    case, text = Review(edited, None, SETTINGS, earlier).gate()
    assert "Oltmanns" not in text
    assert (case.input, case.fakes[:-1]) == (earlier.input, earlier.fakes)


def test_lint_finds_a_hand_edit():
    case, _ = review_of().gate()
    case.follow_ups = [f"{case.fakes[0].split()[0]} Oltmanns, key sk-proj-NOTREALNOTREAL0000"]
    assert [found.label for found in unreviewed_findings(case, SETTINGS)] == ["PERSON", "SECRET"]


PIECES = [
    *("Mark", "Will", "Frau", "Hill", "Wall Street", "Anna", "Johanna Berg", "Rose", "Koch"),
    *("my name is", "order", "42", "1042", "Lindenweg 9,", "10115 Berlin", "a@b.de", "\n", "von"),
    *("0171 2345678", "password is", "Jörg", "the", "Support", "J.", "usr_1a2b3c", "Grüße", "."),
]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=25))
def test_an_untouched_review_passes_the_gate_and_lint(pieces):
    case, text = review_of(" ".join(pieces)).gate()
    assert text == dump_case(case)
    assert unreviewed_findings(parse_case(text, "case"), SETTINGS) == []


@pytest.mark.parametrize(
    "salad", ["you and 94043 Will back? me CA View,", "3a hohe 21614 Chase I'm used"]
)
def test_only_a_person_can_keep_a_finding(salad):
    assert review_of(salad).gate()[0].kept == []


def test_a_name_goes_from_the_ids_that_tie_a_case_to_its_incident():
    review = review_of(
        id="inc-7-kranzler-wrong-tool",
        tags=["incident:INC-20417 Kranzler"],
        source=Source(trace_id=TRACE, run_id="run-ute.kranzler-4471"),
    )
    case, text = review.gate()
    assert "kranzler" not in text.lower()
    assert case.tag("incident").startswith("INC-20417 ")
    assert re.fullmatch(r"run-\w+\.\w+-\d{4}", case.source.run_id)
    assert unreviewed_findings(case, SETTINGS) == []


def test_a_name_goes_from_a_run_id_that_is_also_guessed_to_be_a_code():
    source = Source(trace_id=TRACE, run_id="kranzler-44719")
    assert "kranzler" not in review_of("see kranzler-44719", source=source).gate()[1].lower()


def test_a_product_that_a_tool_names_is_not_guessed_to_be_a_person():
    message = "Bitte Zwiebelberg pausieren."
    assert "Zwiebelberg" not in review_of(message).gate()[1]
    step = ToolResult("mark_done", {}, {"plan": "Zwiebelberg"})
    case, _ = review_of(message, recorded=Recording(steps=[step])).gate()
    assert case.input.messages[0].text == message


def test_a_customer_in_the_prompt_is_not_vocabulary():
    case = case_of("Onno hat in Dornum am Deichweg nachgesehen.")
    case.input.system = "Sei nett. Wiebke Tjarksen, w.tjarksen@web.de, Deichweg 9, 26553 Dornum."
    _, text = Review(case, None, RedactionSettings()).gate()
    assert [word for word in ("Wiebke", "Tjarksen", "Dornum", "Deichweg") if word in text] == []
