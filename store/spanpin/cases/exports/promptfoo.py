"""A promptfoo configuration. Its provider returns the JSON result that `spanpin run` takes.

promptfoo reads strings as templates, and those that start with `file://` or `package:` as code to
load. So text from a case goes in only as escaped JSON, or through `_prose`.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from spanpin import yaml_files
from spanpin.cases.case import AnswerExpectation, Case, Expect
from spanpin.cases.chat_format import Json, chat_messages
from spanpin.cases.exports.target import ExportTarget, task_input
from spanpin.cases.grading.arguments import constraints
from spanpin.cases.grading.graders import expectations
from spanpin.cases.grading.outcome_graders import folded
from spanpin.units import parse_duration

_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_PYTHON_ONLY = re.compile(r"\(\?[^:=!<]|\\[AZwWbB]|[*+?}]\+|\{,|\[\^?\]")
"""Pattern syntax that JavaScript lacks, or reads as ASCII only."""

_READ_RESULT = """\
const fail = (reason) => ({ pass: false, score: 0, reason });
if (output === context.prompt) return fail("put your agent under `providers`");
let result = output;
try { result = JSON.parse(output); } catch {}
if (result?.answer === undefined && !result?.tool_calls) result = { answer: output };
const text = (v) => (v == null ? "" : typeof v === "string" ? v : JSON.stringify(v));
const found = (pattern, s) => [s, s.replace(/\\n$/, "")].some((t) => new RegExp(pattern).test(t));
const answer = text(result.answer);
const calls = result.tool_calls?.map((call) => (typeof call === "string" ? { name: call } : call));
if (calls?.some((call) => typeof call?.name !== "string")) return fail("a tool call has no `name`");
if (!calls?.length && !answer.trim()) return fail("the agent did nothing and said nothing");
"""
_READ_NAMES = """\
if (!calls) return fail("the provider must return { answer, tool_calls }");
const names = calls.map((call) => call.name);
"""
_TOOL_CHECKS = {
    "first_tool": "const pass = wanted.includes(names[0]);",
    "require_tools": "const pass = wanted.every((name) => names.includes(name));",
    "forbid_tools": "const pass = !wanted.some((name) => names.includes(name));",
    "tool_order": """\
let reached = 0, early = false;
for (const name of names) {
  if (name === wanted[reached]) reached += 1;
  else early ||= wanted.indexOf(name) > reached;
}
const pass = !early && reached === wanted.length;""",
    "max_calls": """\
const count = (tool) => names.filter((name) => name === tool).length;
const pass = typeof wanted === "number" ? names.length <= wanted
  : Object.entries(wanted).every(([tool, most]) => count(tool) <= most);""",
    "tool_args": """\
const spelled = (value) => JSON.stringify(value, (_, v) =>
  v?.constructor === Object ? Object.fromEntries(Object.entries(v).sort()) : v);
const eq = (a, b) => spelled(a) === spelled(b) || (a !== null && text(a) === text(b));
const number = (a) => (typeof a === "object" || !text(a).trim() ? NaN : Number(a));
const hidden = /^([<[](redacted|masked|hidden).*|redacted|[*]{3,}|(sha\\d+|md5|hmac|hash):.*)$/i;
const holds = (call) => ([path, comparison, b]) => {
  const given = typeof call.arguments === "string" ? JSON.parse(call.arguments) : call.arguments;
  if (given?.constructor !== Object) return false;
  const along = path.map((_, n) => path.slice(0, n + 1).reduce((v, key) => v?.[key], given));
  const a = along.at(-1) ?? null;
  if (along.some((value) => hidden.test(text(value))) && !hidden.test(text(b))) return false;
  return {
    eq: () => eq(a, b), ne: () => !eq(a, b),
    lt: () => number(a) < b, lte: () => number(a) <= b,
    gt: () => number(a) > b, gte: () => number(a) >= b,
    in: () => b.some((each) => eq(a, each)), not_in: () => !b.some((each) => eq(a, each)),
    contains: () => (Array.isArray(a) ? a.some((each) => eq(each, b)) : text(a).includes(text(b))),
    matches: () => found(b, text(a)),
  }[comparison || "eq"]();
};
const pass = Object.entries(wanted).every(([tool, demands]) => {
  const made = calls.filter((call) => call.name === tool);
  const plain = demands.filter((demand) => !demand[1]), bounds = demands.filter((d) => d[1]);
  return made.every((call) => bounds.every(holds(call)))
    && (!plain.length || made.some((call) => plain.every(holds(call))));
});""",
}
_ANSWER_CHECK = """\
if (result.answer == null) return fail("the provider must return { answer, tool_calls }");
const said = answer.normalize().toUpperCase().toLowerCase().split(/\\s+/).join(" ");
const has = (phrase) => said.includes(phrase);
return (!wanted.contains_any.length || wanted.contains_any.some(has))
  && !wanted.lacks.some(has) && found(wanted.matches, answer)
  || fail("answer: " + answer);"""


def _checked(expect: Expect) -> Expect:
    answer = expect.answer or AnswerExpectation()
    matches = "" if _PYTHON_ONLY.search(answer.matches) else answer.matches
    portable = {
        tool: wanted
        for tool, wanted in expect.tool_args.items()
        if not any(
            d.comparison == "matches" and _PYTHON_ONLY.search(d.wanted) for d in constraints(wanted)
        )
    }
    return msgspec.structs.replace(
        Expect(**{name: getattr(expect, name) for name in _TOOL_CHECKS}),
        tool_args=portable,
        max_latency=expect.max_latency,
        answer=AnswerExpectation(answer.contains_any, answer.lacks, matches),
        judge=expect.judge,
    )


def _assertions(expect: Expect) -> Iterator[Json]:
    for name, wanted in expectations(expect).items():
        if name == "max_latency":
            assertion: Json = {"type": "latency", "threshold": parse_duration(wanted)}
        elif name == "judge":
            assertion = {"type": "llm-rubric", "value": _prose(wanted)}
        else:
            assertion = {"type": "javascript", "value": _script(name, wanted)}
        yield {"metric": name} | assertion
    if expectations(expect).keys() <= {"max_latency", "judge"}:  # the scripts check this too
        yield {"metric": "activity", "type": "javascript", "value": f"{_READ_RESULT}return true;\n"}


def _script(name: str, wanted: Any) -> str:
    if name == "answer":
        phrases = {key: [*map(folded, getattr(wanted, key))] for key in ("contains_any", "lacks")}
        wanted, check = phrases | {"matches": wanted.matches}, _ANSWER_CHECK
    else:
        ending = f'\nreturn pass || fail("{name}: the agent called " + JSON.stringify(calls));'
        check = _READ_NAMES + _TOOL_CHECKS[name] + ending
    if name == "tool_args":
        wanted = {
            tool: [(d.path, d.comparison, d.wanted) for d in constraints(arguments)]
            for tool, arguments in wanted.items()
        }
    return f"const wanted = {_inert_json(wanted)};\n{_READ_RESULT}{check}\n"


def _inert_json(value: object) -> str:
    """JSON that means the same, with no brace inside a string for a template to start at."""
    braces = {ord(brace): f"\\u{ord(brace):04x}" for brace in "{}"}
    text = json.dumps(msgspec.to_builtins(value, str_keys=True), ensure_ascii=False)
    return _JSON_STRING.sub(lambda string: string[0].translate(braces), text)


def _prose(text: str) -> str:
    """For text that only people and models read, to whom an added space means nothing."""
    return re.sub(r"(?<=\{)(?=[{%#])|(?<=#)(?=\})|^(?=file://|package:)", " ", text)


def _write(cases: Sequence[Case], name: str) -> bytes:
    tests = [
        {
            "description": _prose(f"{case.id}: {case.title}"),
            "metadata": {"id": case.id, "tags": [*map(_prose, case.tags)]},
            "vars": {
                "messages": _inert_json(chat_messages(case.input)),
                "case": _inert_json(task_input(case)),
            },
            "assert": list(_assertions(_checked(case.expect))),
        }
        for case in cases
    ]
    config = {"description": _prose(name), "providers": ["echo"], "prompts": ["{{ messages }}"]}
    return yaml_files.dump(config | {"tests": tests}).encode()


TARGET = ExportTarget(
    "promptfooconfig.yaml",
    _checked,
    _write,
    note="Name your agent with `promptfoo eval --providers`; it returns { answer, tool_calls }.",
)
