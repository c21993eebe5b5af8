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
