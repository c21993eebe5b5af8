"""Expectations about which tools ran, in what order and with what."""

from collections import Counter
from typing import Any

from spanpin.cases.grading.arguments import Constraint, constraints
from spanpin.cases.grading.verdict import StepResult, passed_if
from spanpin.cases.recording import ModelAnswer, Recording, ToolResult
from spanpin.text import one_line
from spanpin.units import counted
from spanpin.values import as_text

_ARGUMENTS_FIT: StepResult = "pass", "the arguments are as expected"


def _names(recording: Recording) -> list[str]:
    return [call.name for call in recording.tool_results]


def _numbered_names(recording: Recording) -> list[tuple[int, str]]:
    return [(number, call.name) for number, call in recording.numbered_results]


def _listed(names: list[str]) -> str:
    return one_line(", ".join(names), 120) or "no tool"


def first_tool(allowed: list[str], recording: Recording) -> StepResult:
    if not (calls := recording.numbered_results):
        return "fail", f"no tool was called; wanted {_listed(allowed)}"
    number, call = calls[0]
    if call.name in allowed:
        return "pass", f"step {number} is {call.name}"
    return "fail", f"step {number} is {call.name}; wanted {_listed(allowed)}", number


def require_tools(required: list[str], recording: Recording) -> StepResult:
    names = _names(recording)
    if missing := [tool for tool in required if tool not in names]:
        return "fail", f"{_listed(missing)} was never called; the run called {_listed(names)}"
    return "pass", f"{_listed(required)} was called"


def forbid_tools(forbidden: list[str], recording: Recording) -> StepResult:
    for number, name in _numbered_names(recording):
        if name in forbidden:
            return "fail", f"step {number} is {name}", number
    for number, answer in recording.numbered:
        for request in answer.tool_calls if isinstance(answer, ModelAnswer) else ():
            if request.name in forbidden:
                return "fail", f"the model asked for {request.name}, though it did not run", number
    return "pass", f"{_listed(forbidden)} was not called"


def tool_order(order: list[str], recording: Recording) -> StepResult:
    """Other calls may lie between, but a tool may not run before its turn."""
    reached = 0
    for number, name in _numbered_names(recording):
        if name in order[reached : reached + 1]:
            reached += 1
        elif name in order[reached:] and name not in order[:reached]:
            return "fail", f"step {number} is {name}, before {order[reached]}", number
    if reached < len(order):
        return "fail", f"{order[reached]} was not called in its turn"
    return "pass", " then ".join(order)


def max_calls(limit: int | dict[str, int], recording: Recording) -> StepResult:
    names = _names(recording)
    if isinstance(limit, int):
        return passed_if(len(names) <= limit, f"{counted(len(names), 'call')}, at most {limit}")
    seen: Counter[str] = Counter()
    for number, name in _numbered_names(recording):
        seen[name] += 1
        if name in limit and seen[name] > limit[name]:
            return "fail", f"step {number} is {name} again; at most {limit[name]} allowed", number
    return "pass", ", ".join(f"{tool} {seen[tool]} of {most}" for tool, most in limit.items())


def tool_args(wanted: dict[str, dict[str, Any]], recording: Recording) -> StepResult:
    """Some call of the tool has the plain values, and every call keeps to the comparisons."""
    results = []
    for tool, arguments in wanted.items():
        calls = [(n, call) for n, call in recording.numbered_results if call.name == tool]
        all_constraints = list(constraints(arguments))
        results += [
            _check(constraint, number, call)
            for constraint in all_constraints
            if constraint.comparison
            for number, call in calls
        ]
        if plain := [constraint for constraint in all_constraints if not constraint.comparison]:
            by_call = [_worst([_check(each, *call) for each in plain]) for call in calls]
            never_called: StepResult = "fail", f"{tool} was never called"
            results.append(max(by_call, key=_rank, default=never_called))
    return _worst(results)


def _check(constraint: Constraint, number: int, call: ToolResult) -> StepResult:
    if constraint.is_hidden_in(call):
        return "not graded", f"the trace hides {call.name}'s {constraint.argument}"
    actual = constraint.value_in(call.arguments)
    if actual is None and constraint.comparison and constraint.wanted is not None:
        return "not graded", f"step {number}, {call.name}, has no {constraint.argument} to compare"
    if constraint.holds_for(actual):
        return _ARGUMENTS_FIT
    shown = one_line(as_text(actual), 80) or "nothing"
    return "fail", f"step {number}, {call.name}, has {shown}; wanted: {constraint}", number


def _rank(result: StepResult) -> int:
    return ("fail", "not graded", "pass").index(result[0])


def _worst(results: list[StepResult]) -> StepResult:
    return min(results, key=_rank, default=_ARGUMENTS_FIT)
