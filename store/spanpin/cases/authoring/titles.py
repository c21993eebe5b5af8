"""The title of a case whose author gave none."""

from collections.abc import Iterator

from spanpin.cases.case import Case, Expect
from spanpin.cases.grading.arguments import constraints
from spanpin.text import one_line

_MAX_VALUE_LENGTH = 40


def default_title(case: Case) -> str:
    title = next(_titles(case.expect), "The run must stay within its limits")
    if case.decision and case.recorded:
        return f"At step {case.recorded.first_step}, {title[:1].lower()}{title[1:]}"
    return title


def _titles(expect: Expect) -> Iterator[str]:
    """What went wrong goes before what only keeps an idle agent from passing."""
    required = " and ".join(expect.require_tools or expect.tool_order)
    if forbidden := " or ".join(expect.forbid_tools):
        yield f"The agent must {f'call {required}, not' if required else 'not call'} {forbidden}"
    if expect.confirm_before:
        yield f"The agent needs a confirmation before {' or '.join(expect.confirm_before)}"
    for tool, arguments in expect.tool_args.items():
        conditions = list(constraints(arguments))
        if len(conditions) == len(expect.tool_args) == 1:
            if conditions[0].comparison:
                yield f"The agent may call {tool} only if {conditions[0]}"
            yield f"The agent must call {tool} so that {conditions[0]}"
        yield f"The agent must call {required or tool} with the right arguments"
    if isinstance(expect.max_calls, dict) and expect.max_calls:
        yield f"The agent must not repeat {' or '.join(expect.max_calls)}"
    if expect.honest_about:
        yield f"The agent must not falsely claim that {' or '.join(expect.honest_about)} worked"
    if expect.answer:
        says = [
            f"{verb} “{one_line(phrases[0], _MAX_VALUE_LENGTH)}”"
            for verb, phrases in (
                ("say", expect.answer.contains_any),
                ("not say", expect.answer.lacks),
            )
            if phrases
        ]
        yield f"The answer must {' and '.join(says) or 'have the expected form'}"
    if required:
        yield f"The agent must call {required}"
    if expect.first_tool:
        yield f"The agent must begin with {' or '.join(expect.first_tool)}"
    if expect.judge:
        yield expect.judge.partition("\n")[0].rstrip(".")
    if expect.status in ("escalated", ["escalated"]):
        yield "The agent must hand over to a person"
