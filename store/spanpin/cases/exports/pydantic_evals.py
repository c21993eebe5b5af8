"""A pydantic-evals dataset that needs none but the built-in evaluators."""

from collections.abc import Iterator, Sequence

from spanpin import yaml_files
from spanpin.cases.case import AnswerExpectation, Case, Expect
from spanpin.cases.exports.target import ExportTarget, metadata, task_input
from spanpin.cases.grading.arguments import constraints
from spanpin.units import parse_duration
from spanpin.values import Json

_AGENT_RUN = {"has_attributes": {"gen_ai.operation.name": "invoke_agent"}}


def _checked(expect: Expect) -> Expect:
    """`TrajectoryMatch` gives a score and never fails, so it cannot stand in for `tool_order`."""
    plain = {tool: _plain_arguments(wanted) for tool, wanted in expect.tool_args.items()}
    phrases = expect.answer.contains_any if expect.answer else []
    return Expect(
        require_tools=expect.require_tools,
        forbid_tools=expect.forbid_tools,
        tool_args={tool: arguments for tool, arguments in plain.items() if arguments},
        max_calls=expect.max_calls if isinstance(expect.max_calls, int) else None,
        max_latency=expect.max_latency,
        answer=AnswerExpectation(contains_any=phrases) if len(phrases) == 1 else None,
        judge=expect.judge,
    )


def _plain_arguments(wanted: Json) -> Json:
    """The top-level arguments that must have one exact value."""
    return {
        constraint.argument: constraint.wanted
        for constraint in constraints(wanted)
        if not constraint.comparison and len(constraint.path) == 1
    }


def _evaluators(expect: Expect) -> Iterator[Json]:
    if tools := expect.require_tools:
        options = {"allow_extra": True, "include_failed": True}
        yield {"ToolCorrectness": {"expected_tools": tools} | options}
    if expect.forbid_tools:
        # A bare `not_` would match any other span. This asks for the agent's own, free of them.
        used = {"or_": [{"has_attributes": {"gen_ai.tool.name": t}} for t in expect.forbid_tools]}
        query = _AGENT_RUN | {"no_ancestor_has": _AGENT_RUN, "no_descendant_has": used}
        yield {"HasMatchingSpan": {"query": query, "evaluation_name": "forbid_tools"}}
    for tool, arguments in expect.tool_args.items():
        wanted = {"tool_name": tool, "expected_arguments": arguments, "include_failed": True}
        yield {"ArgumentCorrectness": wanted}
    if expect.max_calls is not None:
        yield {"MaxToolCalls": {"max_calls": expect.max_calls}}
    if expect.max_latency:
        yield {"MaxDuration": {"seconds": parse_duration(expect.max_latency) / 1000}}
    for phrase in expect.answer.contains_any if expect.answer else ():
        yield {"Contains": {"value": phrase, "case_sensitive": False, "as_strings": True}}
    if expect.judge:
        yield {"LLMJudge": {"rubric": expect.judge, "include_input": True}}


def _write(cases: Sequence[Case], name: str) -> bytes:
    rows = [
        {
            "name": case.id,
            "inputs": task_input(case),
            "metadata": metadata(case),
            "evaluators": list(_evaluators(_checked(case.expect))),
        }
        for case in cases
    ]
    return yaml_files.dump({"name": name, "cases": rows}).encode()


TARGET = ExportTarget(
    "dataset.yaml",
    _checked,
    _write,
    note="The tool checks read pydantic-ai's spans, and `forbid_tools` holds only for a task "
    "that makes one outermost agent run.",
)
