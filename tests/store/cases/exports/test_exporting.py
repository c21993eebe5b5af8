import json
import sys
import textwrap
from pathlib import Path

import pytest
import yaml
from langfuse.api import CreateDatasetItemRequest
from langfuse.api.core.pydantic_utilities import parse_obj_as
from openai.types.chat import ChatCompletionMessageParam
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from pydantic import TypeAdapter
from pydantic_ai import Agent
from pydantic_ai.models.instrumented import InstrumentationSettings
from pydantic_ai.models.test import TestModel
from pydantic_evals import Dataset

from spanpin import yaml_files
from spanpin.cases.exports.exporting import export_cases
from spanpin.errors import SpanpinError
from tests.store.runner.support import make_case

HISTORY = [
    {"role": "user", "text": "Hallo\u2028Welt"},
    {"role": "assistant", "tool_calls": [{"name": "get_profile"}]},
    {"role": "tool", "result": {"city": "Köln"}},
    {"role": "user", "text": "@@@langfuseMedia:type=image/png|id=1|source=bytes@@@"},
]


def rows(export):
    return [json.loads(line) for line in export.content.decode().splitlines()]


def test_openai_samples_are_chat_messages_with_an_ideal_that_can_fail():
    worded = make_case(id="b", expect={"answer": {"contains_any": ["x"], "lacks": ["y"]}})
    export = export_cases([make_case(input={"messages": HISTORY}), worded], "openai-evals", "n")
    first, second = rows(export)

    TypeAdapter(list[ChatCompletionMessageParam]).validate_python(first["input"])
    assert first["input"][1]["tool_calls"][0]["id"] == first["input"][2]["tool_call_id"] != ""
    assert (first["ideal"], second["ideal"]) == ([], ["x"])
    assert first["expect"] == {"forbid_tools": ["delete_account"]}
    assert export.notes[:2] == [
        "deleted: openai-evals cannot express forbid_tools, and nothing else is checked",
        "b: openai-evals cannot express answer.lacks",
    ]


def test_langfuse_items_load_in_its_sdk_and_refer_to_no_file():
    case = make_case(input={"messages": HISTORY}, source={"trace_id": "ab"}, reviewed=False)
    export = export_cases([case], "langfuse", "incidents")
    item = parse_obj_as(CreateDatasetItemRequest, rows(export)[0])

    assert (item.dataset_name, item.id) == ("incidents", "incidents:deleted")
    assert (item.expected_output, item.source_trace_id) == (
        {"forbid_tools": ["delete_account"]},
        "ab",
    )
    assert not item.model_extra
    assert "@@@langfuseMedia:" not in item.input["text"]
    assert "deleted: nobody has reviewed its redaction" in export.notes


@pytest.mark.parametrize(
    ("tools", "failed"),
    [
        (["unsubscribe"], set()),
        (["unsubscribe", "delete_account"], {"forbid_tools", "MaxToolCalls"}),
        ([], {"ToolCorrectness", "ArgumentCorrectness", "Contains"}),
    ],
)
def test_pydantic_evals_runs_the_dataset(tools, failed, monkeypatch):
    expect = {
        "require_tools": ["unsubscribe"],
        "forbid_tools": ["delete_account", "refund"],
        "tool_args": {"unsubscribe": {"user_id": "a"}},
        "max_calls": 1,
        "max_latency": "1m",
        "answer": {"contains_any": ["STOPPED"]},
    }
    Path("d.yaml").write_bytes(
        export_cases([make_case(expect=expect)], "pydantic-evals", "n").content
    )
    provider = TracerProvider()
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)  # it can be set only once
    agent = Agent(TestModel(call_tools=tools))
    agent.instrument = InstrumentationSettings(tracer_provider=provider)
    for name in ("unsubscribe", "delete_account"):
        agent.tool_plain(name=name)(stop)

    async def task(inputs):
        return (await agent.run(inputs["text"])).output

    (report,) = Dataset.from_file("d.yaml").evaluate_sync(task, progress=False).cases
    assert len(report.assertions) == 6
    assert {name for name, result in report.assertions.items() if not result.value} == failed


def stop(user_id: str) -> str:
    return "stopped"


def test_a_rubric_loads_in_pydantic_evals():
    export = export_cases([make_case(expect={"judge": "Polite."})], "pydantic-evals", "n")
    assert Dataset.from_text(export.content.decode()).cases[0].evaluators[0].rubric == "Polite."


@pytest.mark.parametrize("to", ["promptfoo", "pydantic-evals"])
@pytest.mark.parametrize(
    ("also", "why"),
    [({}, "nothing else is checked"), ({"max_calls": 5}, "would pass on the incident itself")],
)
def test_a_case_that_would_no_longer_catch_its_incident_is_left_out(to, also, why):
    toothless = make_case(id="toothless", expect={"confirm_before": ["delete_account"]} | also)
    export = export_cases([toothless, make_case()], to, "n")

    assert b"toothless" not in export.content
    assert export.notes[0].startswith(f"toothless: left out; {to} cannot express confirm_before")
    assert export.notes[0].endswith(why)
    with pytest.raises(SpanpinError, match="nothing to export"):
        export_cases([toothless], to, "n")


def test_promptfoo_gets_no_template_and_no_file_reference():
    text = "file://notes.txt {{ 7 * 7 }} {% if x %} {# #}"
    case = make_case(
        title=text,
        tags=[text],
        input={"messages": [{"role": "user", "text": text}]},
        expect={"forbid_tools": [text], "answer": {"lacks": [text]}, "judge": text},
    )
    content = export_cases([case], "promptfoo", "n").content.decode()
    (test,) = yaml_files.parse(content, "export")["tests"]

    assert [content.count(opening) for opening in ("{{", "{%", "{#", "#}")] == [1, 0, 0, 0]
    values = [
        *test["vars"].values(),
        *(a["value"] for a in test["assert"]),
        *test["metadata"]["tags"],
    ]
    assert not any(value.startswith("file://") for value in values)
    assert json.loads(test["vars"]["messages"]) == [{"role": "user", "content": text}]


@pytest.mark.parametrize("to", ["promptfoo", "pydantic-evals"])
def test_a_case_is_not_graded_on_the_first_of_its_turns(to):
    export = export_cases([make_case(id="longer", follow_ups=["No."]), make_case()], to, "n")
    assert export.cases == 1
    assert export.notes[0].startswith(f"longer: left out; {to} cannot express follow_ups")


@pytest.mark.parametrize(
    ("output", "reason"),
    [
        ({"answer": "Hi {{ x }}", "tool_calls": []}, ""),
        ('{"answer": "Hi {{ x }}", "tool_calls": ["get_profile"]}', ""),
        ({"answer": "Hi {{ x }}", "tool_calls": ["delete_account"]}, "step 1 is delete_account"),
        ({"answer": "Hi", "tool_calls": []}, "the answer has none of"),
        ("Hi {{ x }}", "no tool data"),
        ({"answer": "Hi", "tool_calls": [{"function": {}}]}, "missing required field `name`"),
        ("the prompt", "put your agent under `providers`"),
    ],
)
def test_promptfoos_assertion_asks_spanpins_own_graders(output, reason, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    expect = {"forbid_tools": ["delete_account"], "answer": {"contains_any": ["{{ x }}"]}}
    config = yaml.safe_load(export_cases([make_case(expect=expect)], "promptfoo", "n").content)
    script = config["tests"][0]["assert"][-1]["value"]
    exec(f"def main(output, context):\n{textwrap.indent(script, '    ')}", scope := {})
    verdict = scope["main"](output, {"prompt": "the prompt"})

    assert (verdict["pass"], "{{" in script) == (not reason, False)
    assert reason in verdict["reason"]
