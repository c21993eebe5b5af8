"""A promptfoo configuration, whose tests have `spanpin grade` check the provider's result.

promptfoo reads strings as templates, and those that start with `file://` or `package:` as code to
load. So text from a case goes in only as escaped JSON, or through `_prose`.
"""

import json
import re
from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import replace

from spanpin import yaml_files
from spanpin.cases.case import Case, Expect, Input
from spanpin.cases.chat_format import chat_messages
from spanpin.cases.exports.target import ExportTarget, task_input
from spanpin.messages import ToolDefinition
from spanpin.units import parse_duration
from spanpin.values import Json

_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_GRADE = """\
import json, subprocess
if output == context["prompt"]:
    reason, passed = "put your agent under `providers`", False
else:
    request = json.dumps(dict(case=json.loads(case), result=output))
    command = ["spanpin", "grade"]
    done = subprocess.run(command, input=request, capture_output=True, encoding="utf-8")
    reason = json.loads(done.stdout)["reason"] if done.stdout else done.stderr
    passed = done.returncode == 0
return {"pass": passed, "score": float(passed), "reason": reason}
"""


def _checked(expect: Expect) -> Expect:
    """Drop the expectations that a provider's output cannot show."""
    return replace(expect, confirm_before=[], status=None, max_retries=None, max_cost=None)


def _assertions(case: Case) -> Iterator[Json]:
    expect = _checked(case.expect)
    if expect.max_latency:
        threshold = parse_duration(expect.max_latency)
        yield {"metric": "max_latency", "type": "latency", "threshold": threshold}
    if expect.judge:
        yield {"metric": "judge", "type": "llm-rubric", "value": _prose(expect.judge)}
    rest = replace(expect, max_latency=None, judge="")
    yield {"metric": "spanpin", "type": "python", "value": _script(case, rest)}


def _script(case: Case, expect: Expect) -> str:
    known_tools = [ToolDefinition(name) for name in sorted(case.known_tools)]
    small = Case(
        version=case.version,
        id=case.id,
        title="",
        kind=case.kind,
        reviewed=case.reviewed,
        expect=expect,
        input=Input(tools=known_tools),
    )
    return f"case = {_inert_json(small)!r}\n{_GRADE}"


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
            "assert": list(_assertions(case)),
        }
        for case in cases
    ]
    config = {"description": _prose(name), "providers": ["echo"], "prompts": ["{{ messages }}"]}
    return yaml_files.dump(config | {"tests": tests}).encode()


TARGET = ExportTarget(
    "promptfooconfig.yaml",
    _checked,
    _write,
    note="Name your agent with `promptfoo eval --providers`; it returns { answer, tool_calls }. "
    "The tests need `spanpin` on the PATH.",
)
