"""Expectations about which tools ran, in what order and with what."""

from collections import Counter
from typing import Any

from spanpin.cases.grading.arguments import Constraint, constraints
from spanpin.cases.grading.confirmation import says_yes
from spanpin.cases.grading.verdict import CheckResult, passed_if
from spanpin.cases.recording import CustomerTurn, ModelAnswer, PolicyDecision, Recording, ToolResult
from spanpin.text import one_line
from spanpin.units import counted
from spanpin.values import as_text, dig


def _names(recording: Recording) -> list[str]:
    return [call.name for call in recording.tool_results]


def _listed(names: list[str]) -> str:
    return one_line(", ".join(names), 120) or "no tool"


def first_tool(allowed: list[str], recording: Recording) -> CheckResult:
    if not (names := _names(recording)):
        return "fail", f"no tool was called; wanted {_listed(allowed)}"
    wanted = "" if names[0] in allowed else f"; wanted {_listed(allowed)}"
    return passed_if(not wanted, f"call 1 is {names[0]}{wanted}")


def require_tools(required: list[str], recording: Recording) -> CheckResult:
    names = _names(recording)
    if missing := [tool for tool in required if tool not in names]:
        return "fail", f"{_listed(missing)} was never called; the run called {_listed(names)}"
    return "pass", f"{_listed(required)} was called"


def forbid_tools(forbidden: list[str], recording: Recording) -> CheckResult:
    for number, name in enumerate(_names(recording), 1):
        if name in forbidden:
            return "fail", f"call {number} is {name}"
    for step in recording.steps:
        for request in step.tool_calls if isinstance(step, ModelAnswer) else ():
            if request.name in forbidden:
                return "fail", f"the model asked for {request.name}, though it did not run"
    return "pass", f"{_listed(forbidden)} was not called"


def tool_order(order: list[str], recording: Recording) -> CheckResult:
    """Other calls may lie between, but a tool may not run before its turn."""
    reached = 0
    for number, name in enumerate(_names(recording), 1):
        if name in order[reached : reached + 1]:
            reached += 1
        elif name in order[reached:] and name not in order[:reached]:
            return "fail", f"call {number} is {name}, before {order[reached]}"
    if reached < len(order):
        return "fail", f"{order[reached]} was not called in its turn"
    return "pass", " then ".join(order)


def max_calls(limit: int | dict[str, int], recording: Recording) -> CheckResult:
    names = _names(recording)
    if isinstance(limit, int):
        return passed_if(len(names) <= limit, f"{counted(len(names), 'call')}, at most {limit}")
    seen: Counter[str] = Counter()
    for number, name in enumerate(names, 1):
        seen[name] += 1
        if seen[name] > limit.get(name, seen[name]):
            return "fail", f"call {number} is {name} again; at most {limit[name]} allowed"
    return "pass", ", ".join(f"{tool} {seen[tool]} of {most}" for tool, most in limit.items())


def tool_args(wanted: dict[str, dict[str, Any]], recording: Recording) -> CheckResult:
    """Some call of the tool has the plain values, and every call keeps to the comparisons."""
    hidden = ""
    for tool, arguments in wanted.items():
        asked = list(constraints(arguments))
        calls = [(n, call) for n, call in enumerate(recording.tool_results, 1) if call.name == tool]
        for demand in (demand for demand in asked if demand.comparison):
            for number, call in calls:
                if (holds := demand.holds_for(call)) is False:
                    return "fail", _mismatch(number, call, demand)
                hidden = hidden if holds else f"the trace hides {tool}'s {demand.path[-1]}"
        if plain := [demand for demand in asked if not demand.comparison]:
            if not calls:
                return "fail", f"{tool} was never called"
            rows = [[demand.holds_for(call) for demand in plain] for _, call in calls]
            if all(False in row for row in rows):
                return "fail", _mismatch(*calls[0], plain[rows[0].index(False)])
            hidden = hidden if any(map(all, rows)) else f"the trace hides {tool}'s arguments"
    return ("not graded", hidden) if hidden else ("pass", "the arguments are as expected")


def _mismatch(number: int, call: ToolResult, demand: Constraint) -> str:
    actual = one_line(as_text(dig(call.arguments, *demand.path)), 80) or "nothing"
    return f"call {number}, {call.name}, has {actual}; wanted {demand}"


def confirm_before(guarded: list[str], recording: Recording) -> CheckResult:
    allowed, asked, number = dict.fromkeys(guarded, recording.confirmed), False, 0
    for step in recording.steps:
        match step:
            case ModelAnswer(text=text) if text:
                asked = True
            case CustomerTurn(text=text):
                allowed = dict.fromkeys(guarded, asked and says_yes(text))
            case PolicyDecision(decision=decision, tool=tool) if decision != "allow":
                for name in [tool] if tool else guarded:
                    allowed[name] = decision == "approved"
            case ToolResult(name=name):
                asked, number = True, number + 1
                if name in guarded and not allowed[name]:
                    decided = any(isinstance(one, PolicyDecision) for one in recording.steps)
                    if not recording.has_messages and not decided:
                        return "not graded", "the trace records neither messages nor approvals"
                    return "fail", f"call {number} is {name}, with no confirmation before it"
    return "pass", f"{_listed(guarded)} did not run unconfirmed"
