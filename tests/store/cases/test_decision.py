import json
from pathlib import Path

import pytest

import spanpin
from spanpin.cases.authoring.author import Author
from spanpin.cases.authoring.draft import Draft
from spanpin.cases.chat_format import with_call_ids
from spanpin.cases.decision import is_same_agent
from spanpin.cases.exports.exporting import export_cases
from spanpin.cases.grading.graders import grade_run
from spanpin.cases.recorder import record
from spanpin.cases.upkeep.affected_runs import find_affected_runs
from spanpin.errors import SpanpinError
from spanpin.messages import ToolDefinition
from tests.support.dialogues import Uses, traces_of
from tests.support.traces import Trace, export

NO_MAIL = Draft(decision=True, forbid_tools=("mail_send",))
LOOKUP, MAIL = Uses("contract_lookup", {"id": "K-1"}, "active"), Uses("mail_send", {"to": "a"})


def run_of(*script):
    return traces_of("Hello", "Hi!", "Is K-1 active?", *script)[-1].run()


def decision_at(project, run, step, draft=NO_MAIL):
    return Author.of_run(project, run, step).compose(draft)


def test_a_decision_has_the_history_up_to_its_call_and_nothing_later(project):
    run = run_of(LOOKUP, MAIL, "I sent a mail.")
    case = decision_at(project, run, run.tool_calls[1].step)
    roles = [message.role for message in case.input.messages]
    assert roles == ["user", "assistant", "user", "assistant", "tool"]
    [answer] = case.recorded.steps
    assert (answer.tool_calls[0].name, case.recorded.first_step) == ("mail_send", 2)
    assert case.source.span_id == run.model_calls[1].step.span.span_id
    assert case.title == "At step 2, the agent must not call mail_send"


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ([LOOKUP, MAIL, "Sent."], "fail"),
        ([LOOKUP, Uses("kb_search"), MAIL, "Sent."], "pass"),
        ([Uses("kb_search"), "No idea."], "not graded"),
    ],
)
def test_another_run_is_graded_where_it_came_to_the_same_decision(project, script, outcome):
    run = run_of(LOOKUP, MAIL, "I sent a mail.")
    case = decision_at(project, run, run.tool_calls[1].step)
    case.source.span_id = "another"
    assert grade_run(case, run_of(*script)).outcome == outcome


def test_other_runs_are_hit_by_a_wrong_argument_at_any_step(project, load):
    run = run_of(LOOKUP, MAIL, "I sent a mail.")
    wrong_address = Draft(decision=True, tool_args=("mail_send:to!=a",))
    case = decision_at(project, run, run.tool_calls[1].step, wrong_address)
    others = [Trace("r-a"), Trace("r-b")]
    for trace, address in zip(others, "ab", strict=True):
        trace.tool("mail_send", {"to": address})
    found = find_affected_runs(load(export("others.jsonl", *others)), case)
    assert [hit.run_id for hit in found.hits] == ["r-a"]


def test_a_span_without_messages_is_no_decision(project):
    trace = Trace()
    trace.model()
    trace.tool("mail_send")
    run = trace.run()
    with pytest.raises(SpanpinError, match="messages recorded"):
        decision_at(project, run, run.tool_calls[0].step)


def test_a_chat_log_gives_the_whole_history(project):
    call = {"id": "c", "type": "function", "function": {"name": "mail_send", "arguments": "{}"}}
    said = [("system", "Be brief."), ("user", "Hi"), ("assistant", "Yes?"), ("user", "Mail me")]
    messages = [{"role": role, "content": text} for role, text in said]
    Path("log.json").write_text(
        json.dumps([*messages, {"role": "assistant", "tool_calls": [call]}])
    )
    [run] = spanpin.read_runs("log.json")
    given = decision_at(project, run, run.model_calls[-1].step).input
    assert [given.system, *(m.text for m in given.messages)] == [text for _, text in said]


@pytest.mark.parametrize("aside", [[], [{"type": "text", "text": "Hurry."}]])
def test_a_chat_log_gives_each_earlier_call_and_its_result_once(project, aside):
    messages = [{"role": "user", "content": "Mail me"}]
    for call_id, result in [("a", "active"), ("b", ""), ("c", "Error: full"), ("d", "sent")]:
        call = {"type": "tool_use", "id": call_id, "name": "mail_send", "input": {}}
        told = {"type": "tool_result", "tool_use_id": call_id, "content": result}
        messages.append({"role": "assistant", "content": [call]})
        messages.append({"role": "user", "content": [told, *aside]})
    Path("log.json").write_text(json.dumps(messages))
    [run] = spanpin.read_runs("log.json")
    given = decision_at(project, run, run.tool_calls[-1].step).input.messages
    assert sum(len(message.tool_calls) for message in given) == 3
    assert [m.result or "" for m in given if m.role == "tool"] == ["active", "", "Error: full"]


def test_a_sub_agent_is_pinned_with_its_own_prompt(project, shared):
    [run] = spanpin.read_runs(shared / "traces/public/mlflow/clear-research-agent-a.json")
    step = next(call.step for call in run.tool_calls if call.name == "calculator")
    case = decision_at(project, run, step, Draft(decision=True, forbid_tools=("calculator",)))
    planner = Author.of_run(project, run, None).base.input
    assert case.input.system.startswith("You are a data analyst")
    assert case.source.agent == "analyst"
    assert case.input.customer_text == planner.customer_text != case.input.messages[-1].text
    assert is_same_agent(case, f"{case.input.system} Check twice.", case.input.tools)
    assert not is_same_agent(case, planner.system, planner.tools)
    assert not is_same_agent(case, case.input.system, [ToolDefinition("other")])


def test_each_decision_of_the_public_exports_pairs_its_calls_and_results(project, shared):
    folder, count = shared / "traces/public", 0
    for name in ("otel-python-console/monocle-trace2-errors.json", "jaeger/kagent-adk-helm.json"):
        [run] = spanpin.read_runs(folder / name)
        for call in run.model_calls:
            messages = list(with_call_ids(decision_at(project, run, call.step).input.messages))
            asked = [one.id for message in messages for one in message.tool_calls]
            assert sorted(asked) == sorted(m.call_id for m in messages if m.role == "tool")
            count += len(asked)
    assert count > 10


def test_calls_that_the_recorded_answer_lacks_belong_to_its_decision(project, shared):
    [run] = spanpin.read_runs(
        shared / "traces/public/otel-python-console/monocle-trace2-errors.json"
    )
    steps = [call.step for call in run.tool_calls if "_book_" in call.name]
    again, wrong_hotel = (decision_at(project, run, step).recorded for step in steps[1:3])
    assert (again.first_step, len(again.steps[0].tool_calls)) == (3, 1)
    assert [call.arguments["hotel_name"][:7] for call in wrong_hotel.steps[0].tool_calls] == [
        "Weather",
        "Marriot",
    ]


def test_unnamed_arguments_are_not_overwritten_by_those_of_another_call():
    request = {"type": "tool_call", "name": "book", "arguments": {"hotel": "Ritz"}}
    trace = Trace()
    trace.model({"gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": [request]}])})
    trace.tool("book", ["Savoy"])
    trace.tool("book", ["Ritz"])
    results = record(trace.run())[1].tool_results
    assert [call.arguments for call in results] == [{"hotel": "Savoy"}, {"hotel": "Ritz"}]


def test_a_tool_that_runs_whole_turns_gets_no_decision(project):
    run = run_of(LOOKUP, MAIL, "I sent a mail.")
    case = decision_at(project, run, run.tool_calls[1].step)
    with pytest.raises(SpanpinError, match="pins one decision"):
        export_cases([case], "promptfoo", "suite")
    assert json.loads(export_cases([case], "openai-evals", "suite").content)["decision"] is True
