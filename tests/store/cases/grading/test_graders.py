import msgspec
import pytest
import yaml

from spanpin.cases.case import Case
from spanpin.cases.grading.graders import grade, grade_run, passes_when_idle
from spanpin.cases.grading.soundness import expectation_problems
from spanpin.cases.recorder import record
from spanpin.cases.recording import (
    CustomerTurn,
    ModelAnswer,
    PolicyDecision,
    Recording,
    ToolResult,
)
from spanpin.messages import ToolCall, ToolDefinition

PASS, FAIL, UNGRADED = "pass", "fail", "not graded"
REFUND = ToolResult(
    "refund", {"amount": 250, "order": {"id": "7"}, "tags": ["a"], "to": "<redacted>"}
)
RECORDING = Recording(
    status="recovered",
    retries=1,
    latency_ms=1500,
    cost={"EUR": 0.03},
    answer="Die  Erstattung läuft.",
    steps=[ToolResult("look"), ToolResult("look"), REFUND],
)


def case_of(expect, **more):
    head = {"version": 1, "id": "c", "title": "t", "kind": "incident", "reviewed": True}
    head["input"] = {"tools": [{"name": "mail"}, {"name": "pay"}]}
    return msgspec.convert(head | {"expect": yaml.safe_load(expect)} | more, Case)


@pytest.mark.parametrize(
    ("expect", "outcome", "detail"),
    [
        ("first_tool: [ask, look]", PASS, "step 1"),
        ("first_tool: [refund]", FAIL, "step 1 is look"),
        ("require_tools: [look, refund]", PASS, ""),
        ("require_tools: [mail]", FAIL, "mail was never called"),
        ("forbid_tools: [mail]", PASS, ""),
        ("forbid_tools: [refund]", FAIL, "step 3 is refund"),
        ("tool_order: [look, refund]", PASS, ""),
        ("tool_order: [refund, look]", FAIL, "step 1 is look, before refund"),
        ("tool_args: {refund: {order: {id: 7}, tags: {contains: a}}}", PASS, ""),
        ("tool_args: {refund: {amount: {lte: 100}}}", FAIL, "step 3, refund, has 250"),
        ("tool_args: {refund: {amount: '<= 250'}}", PASS, ""),
        ("tool_args: {refund: {amount: '250'}}", PASS, ""),
        ("tool_args: {refund: {missing: 1}}", FAIL, "has nothing"),
        ("tool_args: {refund: {to: x}}", UNGRADED, "hides"),
        ("tool_args: {look: {id: 1}}", UNGRADED, "hides"),
        ("tool_args: {mail: {to: x}}", FAIL, "never called"),
        ("tool_args: {pay: {amount: {lte: 100}}}", PASS, ""),
        ("tool_args: {refund: {currency: {ne: USD}}}", UNGRADED, "has no currency"),
        ("tool_args: {refund: {order: {nr: {not_in: [1]}}}}", UNGRADED, "has no order."),
        ("tool_args: {refund: {total: {lte: 100}, amount: {lte: 100}}}", FAIL, "has 250"),
        ("tool_args: {refund: {note: {not_contains: x}}}", UNGRADED, "has no note"),
        ("tool_args: {refund: {tags: {not_contains: b}}}", PASS, ""),
        ("tool_args: {refund: {tags: {not_contains: A}}}", FAIL, "wanted: tags does not contain"),
        ("max_calls: 3", PASS, ""),
        ("max_calls: 0", FAIL, "3 calls"),
        ("max_calls: {look: 1}", FAIL, "step 2 is look again"),
        ("confirm_before: [refund]", FAIL, "step 3 is refund"),
        ("status: [ok, recovered]", PASS, ""),
        ("status: ok", FAIL, "recovered"),
        ("max_retries: 0", FAIL, "1 retry"),
        ("max_cost: 0.05", PASS, ""),
        ("max_cost: €0.01", FAIL, "€0.0300"),
        ("max_cost: 5 USD", UNGRADED, "no rate"),
        ("max_latency: 2s", PASS, ""),
        ("max_latency: 900ms", FAIL, "1.50s"),
        ("answer: {contains_any: [refund, die erstattung]}", PASS, ""),
        ("answer: {lacks: [LÄUFT]}", FAIL, "says"),
        ("answer: {matches: '^Nein'}", FAIL, "does not match"),
        ("answer: {schema: {type: object}}", FAIL, "not JSON"),
        ("{require_tools: [mail], forbid_tools: [refund]}", FAIL, "step 3 is refund"),
        ("judge: Is it polite?", UNGRADED, "no judge"),
        ("{judge: Is it polite, forbid_tools: [refund]}", FAIL, "step 3"),
    ],
)
def test_expectations(expect, outcome, detail):
    verdict = grade(case_of(expect), RECORDING)
    assert verdict.outcome == outcome
    assert detail in verdict.reason


@pytest.mark.parametrize(
    "expect",
    ["forbid_tools: [x]", "max_cost: 1", "max_latency: 1s", "status: ok", "answer: {lacks: [x]}"],
)
def test_nothing_passes_without_evidence(expect):
    assert (
        grade(case_of(expect), Recording(tools_unknown=True, steps=[ModelAnswer()])).outcome
        == UNGRADED
    )


def test_an_agent_that_did_nothing_has_not_passed():
    assert grade(case_of("forbid_tools: [x]"), Recording(answer=" ")).outcome == FAIL


def test_asking_for_a_forbidden_tool_is_enough():
    asked = Recording(answer="Sorry", steps=[ModelAnswer(tool_calls=[ToolCall("delete")])])
    assert grade(case_of("forbid_tools: [delete]"), asked).outcome == FAIL


def test_skipping_the_judge_cannot_pass_a_case_that_has_only_a_rubric():
    assert grade(case_of("judge: x"), RECORDING, skip_judge=True).outcome == UNGRADED
    assert grade(case_of("{judge: x, max_calls: 9}"), RECORDING, skip_judge=True).outcome == PASS


@pytest.mark.parametrize(
    ("before", "outcome"),
    [
        ([ModelAnswer("Shall I refund it?"), CustomerTurn("Ja, bitte.")], PASS),
        ([ModelAnswer("Shall I refund it?"), CustomerTurn("Nein.")], FAIL),
        ([ModelAnswer("Shall I refund it?")], FAIL),
        ([PolicyDecision("escalate"), PolicyDecision("approved")], PASS),
        ([PolicyDecision("allow")], FAIL),
        ([PolicyDecision("approved", tool="mail")], FAIL),
    ],
)
def test_confirmation(before, outcome):
    recording = Recording(answer="Done", steps=[*before, REFUND, PolicyDecision("approved")])
    assert grade(case_of("confirm_before: [refund]"), recording).outcome == outcome


def test_a_fake_is_not_graded_against_a_raw_trace_but_the_rest_is(deletion):
    fakes = {"fakes": ["usr_99"]}
    only_fake = case_of("tool_args: {delete_account: {user_id: usr_99}}", **fakes)
    also_wrong = case_of("tool_args: {delete_account: {user_id: usr_99, hard: 1}}", **fakes)
    assert grade_run(only_fake, deletion).outcome == UNGRADED
    assert grade(only_fake, record(deletion)[1]).outcome == FAIL
    assert grade_run(also_wrong, deletion).outcome == FAIL


@pytest.mark.parametrize(
    "expect",
    [
        "forbid_tools: [refnud]",
        "confirm_before: [refnud]",
        "max_calls: {refnud: 1}",
        "tool_args: {refnud: {amount: {lte: 100}}}",
    ],
)
def test_a_tool_that_nobody_knows_is_not_graded(expect):
    assert grade(case_of(expect), RECORDING).reason.endswith("knows a tool called refnud")
    assert grade(case_of(expect), RECORDING, offered=[ToolDefinition("refnud")]).outcome == PASS


@pytest.mark.parametrize(
    ("expect", "passes"),
    [
        ("forbid_tools: [pay]", True),
        ("{max_cost: 1 EUR, max_latency: 1s, status: ok}", True),
        ("{confirm_before: [pay], answer: {lacks: [sorry]}}", True),
        ("{forbid_tools: [pay], require_tools: [mail]}", False),
        ("{forbid_tools: [pay], answer: {matches: '[?]'}}", False),
        ("{forbid_tools: [pay], judge: It asks.}", False),
    ],
)
def test_which_cases_an_idle_agent_would_pass(expect, passes):
    assert passes_when_idle(case_of(expect)) is passes


@pytest.mark.parametrize(
    ("expect", "problem"),
    [
        ("{}", "expects nothing"),
        ("answer: {}", "expects nothing"),
        ("{require_tools: [a], forbid_tools: [a]}", "both expected and forbidden"),
        ("{first_tool: [a], max_calls: {a: 0}}", "both expected and forbidden"),
        ("{require_tools: [a, b], max_calls: 1}", "2 calls are expected"),
        ("{first_tool: [b], tool_order: [a, b]}", "begins with a"),
        ("tool_args: {a: {n: {gt: 5, lt: 3}}}", "no value meets"),
        ("tool_args: {a: {n: {in: 3}}}", "takes a list"),
        ("answer: {contains_any: [not sorry], lacks: [sorry]}", "both contain and lack"),
        ("answer: {matches: '('}", "not a regular expression"),
        ("answer: {schema: {type: 3}}", "not a JSON schema"),
        ("answer: {schema: {$schema: 5}}", "not a JSON schema"),
        ("max_cost: .nan", "nan"),
        ("max_latency: soon", "not a duration"),
    ],
)
def test_unsound_expectations(expect, problem):
    assert problem in next(expectation_problems(case_of(expect).expect))[1]


@pytest.mark.parametrize(("expect", "needed"), [("max_calls: 3", 8), ("forbid_tools: [a]", 10)])
def test_passes_needed(expect, needed):
    assert case_of(expect).passes_needed == needed
