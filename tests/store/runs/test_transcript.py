import json

from spanpin.config.traces import TraceSettings
from spanpin.db.run_search import steps_with
from spanpin.formats.reading import read_spans
from spanpin.runs.building import build_runs
from spanpin.runs.diff import compare
from spanpin.runs.request import first_words
from spanpin.runs.transcript import transcribe
from tests.support.traces import Trace, text_message


def sample_run(samples, name):
    return build_runs(read_spans([str(samples / name)]).spans, TraceSettings())[0]


def test_each_message_is_there_once(samples):
    transcript = transcribe(sample_run(samples, "account-deleted.jsonl"))
    speakers = [turn.name if turn.speaker == "tool" else turn.speaker for turn in transcript.turns]
    assert speakers == [
        *("system", "customer", "assistant", "get_profile"),
        *("assistant", "delete_account", "assistant"),
    ]


def test_another_agents_prompt_is_not_the_customer(samples):
    transcript = transcribe(sample_run(samples, "multi-agent.jsonl"))
    speakers = [turn.speaker for turn in transcript.turns]
    assert (speakers.count("customer"), speakers.count("prompt")) == (1, 2)
    assert transcript.answer.startswith("It arrives tomorrow")


def test_a_later_turn_of_the_customer_even_in_the_same_words():
    trace, history = Trace(), []
    for answer in ("Really?", "Done"):
        history.append(text_message("user", "Yes"))
        trace.model({"gen_ai.input.messages": json.dumps(history)}, says=answer)
        history.append(text_message("assistant", answer))
    assert [turn.text for turn in transcribe(trace.run()).turns] == [
        "Yes",
        "Really?",
        "Yes",
        "Done",
    ]


def test_a_trace_without_content_has_no_answer_rather_than_an_empty_one():
    trace = Trace()
    trace.model()
    assert (transcribe(trace.run()).answer, first_words(trace.run())) == (None, "")


def test_search_sees_through_escapes():
    trace = Trace()
    trace.model(asked='Herr Müller sagt "hallo"')
    assert steps_with(trace.run(), 'MÜLLER sagt "hallo') == [1]


def test_guardrails_are_neither_the_input_nor_the_answer():
    trace = Trace()
    trace.model(asked="Is this harmful? Hi", says="no")
    trace.model({"gen_ai.tool.definitions": '["look"]'}, asked="Hi", says="Your password is x")
    trace.model(asked="Check: Your password is x", says="safe")
    transcript = transcribe(trace.run())
    assert (transcript.opening[0].text, transcript.answer) == ("Hi", "Your password is x")


def test_runs_that_differ_only_in_an_argument_diverge_there():
    traces = [Trace("a"), Trace("b")]
    for trace, amount in zip(traces, (10, 900), strict=True):
        trace.tool("look", {"id": 1})
        trace.tool("refund", {"amount": amount})
    assert compare(*(trace.run() for trace in traces)).first_divergence == 1


def test_a_call_again_without_names_gets_those_of_the_first():
    route = {"from": "SFO", "to": "BOM"}
    call = {"type": "tool_call", "name": "book", "arguments": route}
    trace = Trace()
    trace.model({"gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": [call]}])})
    for values in (["SFO", "BOM"], ["SFO", "BOM"], ["BOM", "SFO"]):
        trace.tool("book", values, result="booked")
    arguments = [turn.content.arguments for turn in transcribe(trace.run()).turns[1:]]
    assert arguments == [route, route, ["BOM", "SFO"]]
