from spanpin.runs.diff import compare
from tests.support.traces import Trace


def test_a_failed_call_keeps_its_error_apart_and_is_one_text_in_json():
    failing, healthy = Trace("a"), Trace("b")
    failing.tool("mail", error="timeout")
    healthy.tool("mail")
    diff = compare(failing.run(), healthy.run())

    [step] = diff.steps
    assert (step.a.action, step.b.error, step.relation) == ("call mail", None, "different")
    assert "timeout" in step.a.error
    assert diff.as_json()["steps"][0]["a"] == f"call mail failed: {step.a.error}"


def test_one_step_inserted_into_a_long_repetitive_run_is_the_only_difference():
    a, b = Trace("a"), Trace("b")
    for step in range(3000):
        if step == 700:
            b.tool("audit")
        a.tool(f"tool_{step % 3}", {"run": "a"})
        b.tool(f"tool_{step % 3}", {"run": "b"})
    steps = compare(a.run(), b.run()).steps
    assert [index for index, step in enumerate(steps) if step.relation == "different"] == [700]
