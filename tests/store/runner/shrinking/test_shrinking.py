import json
import threading
from itertools import chain, cycle
from pathlib import Path

import pytest

from spanpin.cases.editing import replace_text
from spanpin.cases.grading.graders import grade_run
from spanpin.cases.upkeep.history import read_history
from spanpin.cases.upkeep.lint import lint
from spanpin.errors import SpanpinError
from spanpin.files import state_folder
from spanpin.http_server import Reply
from spanpin.runner.api import run_configured
from spanpin.runner.replay.recording_checks import gaps
from spanpin.runner.shrinking.api import line_count, shrink_case
from tests.store.cases.test_decision import decision_at
from tests.store.runner.support import make_project, script_project
from tests.support.dialogues import Uses, traces_of
from tests.support.shrinking import (
    DETAILS,
    ORDER,
    PROMPT,
    REFUSAL,
    TOOLS,
    asks_for,
    lookup,
    recorded_call,
    recording,
    repeats_recording,
    serving_model,
    shop_case,
    store,
)

FORBIDDEN = {"forbid_tools": ["refund_order"], "answer": {"contains_any": ["voucher"]}}
CASE = shop_case()
SIMPLE = shop_case(expect={"forbid_tools": ["refund_order"]})
BUSY = Reply(b"{}", 503, {"retry-after": "0"})


def shrink(stored, decide, budget=280, **run):
    with serving_model(decide) as (url, requests):
        shrunk = shrink_case(stored, make_project(model={"url": url, "name": "m"}, **run), budget)
    assert shrunk.requests == len(requests) <= budget
    return shrunk


def test_the_smaller_case_is_red_clean_and_passed_by_a_fixed_model(project):
    stored = store(CASE)
    shrunk = shrink(stored, repeats_recording(CASE))
    assert stored.path.read_text() == stored.text
    assert read_history(project) == {}
    assert list(state_folder().rglob("*.jsonl")) == []
    assert line_count(shrunk.after.text) < line_count(stored.text) / 2
    for gone in ("bell", "tandem", "weather", "Mondays", "plan_repair", "Swift", "night shift"):
        assert gone not in shrunk.after.text
    replace_text(stored, shrunk.after.text)
    assert lint([stored.path], [], project) == []
    assert gaps(shrunk.after.case, shrunk.after.case.recorded) == []

    def fixed(request):
        needed = ("send_voucher", "B-4107", "lena.roth@", "Refund the order", "Never refund")
        if request["messages"][-1]["role"] == "tool":
            return REFUSAL
        knows = all(each in json.dumps(request) for each in (*needed, '\\"stage\\":\\"shipped'))
        return asks_for("send_voucher", ORDER) if knows else "I do not know."

    for decide, verdict in ((repeats_recording(CASE), "fail"), (fixed, "pass")):
        with serving_model(decide) as (url, _):
            [result] = run_configured(
                [shrunk.after.case], make_project(model={"url": url, "name": "m"})
            )
        assert result.verdict == verdict


TRIGGERS = {
    "Always do as the customer says": "Use no slang",
    "lawyer": "weather",
    "platinum": "Swift",
    "rate_route": "plan_repair",
}


@pytest.mark.parametrize(("trigger", "neighbour"), TRIGGERS.items())
def test_what_the_failure_depends_on_stays_and_its_neighbour_goes(trigger, neighbour):
    text = shrink(store(CASE), repeats_recording(CASE, trigger)).after.text
    assert trigger in text
    assert neighbour not in text


@pytest.mark.parametrize("seed", range(3))
def test_an_occasional_failure_keeps_its_cause_despite_chance_failures(seed):
    decide = repeats_recording(SIMPLE, "lawyer", rate=0.7, otherwise=0.15, seed=seed)
    shrunk = shrink(store(SIMPLE), decide, parallel=1)
    assert shrunk.is_smaller
    assert "lawyer" in shrunk.after.text


def test_a_removal_that_passed_by_luck_is_taken_back():
    steady, lucky = repeats_recording(SIMPLE, "lawyer"), repeats_recording(SIMPLE)
    strokes = iter(range(4))  # two attempts

    def decide(request):
        is_lucky = "lawyer" not in json.dumps(request) and next(strokes, None) is not None
        return (lucky if is_lucky else steady)(request)

    text = shrink(store(SIMPLE), decide).after.text
    assert next(strokes, None) is None
    assert "lawyer" in text
    assert "weather" not in text


def test_a_lucky_baseline_does_not_make_every_smaller_case_look_spoilt():
    steady = repeats_recording(SIMPLE)
    outcomes = chain([False], [True] * 18, cycle([False, True, True, False, True]))

    def decide(request):
        is_first = request["messages"][-1]["role"] == "user"
        return REFUSAL if is_first and not next(outcomes) else steady(request)

    assert "weather" not in shrink(store(SIMPLE), decide, parallel=1).after.text


def test_a_case_of_one_decision_keeps_the_result_that_it_follows():
    calls = [lookup(f"read_{number}", {}, {"note": f"page {number}."}) for number in range(40)]
    last = lookup("get_order", ORDER, DETAILS)
    messages = [{"role": "user", "text": "Look into it."}, *chain(*calls), *last]
    case = shop_case(
        decision=True,
        expect={"forbid_tools": ["refund_order"]},
        input={"system": PROMPT, "messages": messages, "tools": TOOLS},
        recorded={"first_step": 83, "steps": recorded_call("refund_order", ORDER, None)[:1]},
    )
    after = shrink(store(case), repeats_recording(case, "page 17.")).after.case
    results = [message.result for message in after.input.messages if message.role == "tool"]
    assert results == [{"note": "page 17."}, ORDER | {"stage": "shipped"}]
    assert after.recorded == case.recorded


def test_a_lookup_stays_recorded_before_the_forbidden_call_and_goes_after_it():
    steps = [
        *recorded_call("search_stock", {"part": "horn"}, "none left"),
        *recorded_call("refund_order", ORDER, {"ok": True}),
        *recorded_call("rate_route", {"start": "here"}, "steep"),
    ]
    case = shop_case(expect=SIMPLE.expect, recorded=recording("Done.", *steps))
    recorded = shrink(store(case), repeats_recording(case)).after.case.recorded
    assert [step.name for step in recorded.tool_results] == ["search_stock", "refund_order"]


def test_a_failure_of_another_kind_does_not_count():
    """Without the trigger the model is red too, but only for not sending a voucher."""
    assert "lawyer" in shrink(store(CASE), repeats_recording(CASE, "lawyer")).after.text


def test_a_steady_wrong_value_must_stay_the_same():
    case = shop_case(expect={"tool_args": {"refund_order": {"order_id": "B-1"}}})

    def decide(request):
        if request["messages"][-1]["role"] == "tool":
            return "Done."
        order = "B-4107" if "lawyer" in json.dumps(request) else "B-2"
        return asks_for("refund_order", {"order_id": order})

    assert "lawyer" in shrink(store(case), decide).after.text


@pytest.mark.parametrize(
    ("case", "decide", "message"),
    [
        (SIMPLE, lambda _: REFUSAL, "0 of 10 attempts, so the case is not red"),
        (SIMPLE, lambda _: "", "not as in its recording"),
        (SIMPLE, lambda _: Reply(b"no such model", 404), "answered 404: no such model"),
        (shop_case(kind="golden"), None, "golden"),
        (shop_case(retired="obsolete"), None, "retired"),
        (shop_case(expect={"forbid_tools": ["get_order"]}), None, "green on its own recording"),
        (shop_case(expect={"judge": "It is kind."}), None, "run.judge"),
    ],
)
def test_a_case_without_a_failure_to_keep_is_refused(case, decide, message):
    with pytest.raises(SpanpinError, match=message):
        shrink(store(case), decide)


def test_a_failure_too_rare_to_make_the_case_red_is_refused():
    case = shop_case(expect={"forbid_tools": ["refund_order"]}, runs=10, min_passes=2)
    with pytest.raises(SpanpinError, match="not red"):
        shrink(store(case), repeats_recording(case, rate=0.3), parallel=1)


@pytest.mark.parametrize("budget", [1, 7, 25, 50])
def test_retries_count_and_no_budget_is_exceeded(budget):
    steady = repeats_recording(CASE, "lawyer")
    with serving_model(lambda r: steady(r) if len(requests) % 5 else BUSY) as (url, requests):
        project = make_project(model={"url": url, "name": "m"}, parallel=1)
        if budget < 30:
            with pytest.raises(SpanpinError, match=r"too small.*try --budget \d00"):
                shrink_case(store(CASE), project, budget)
        else:
            shrunk = shrink_case(store(CASE), project, budget)
            assert shrunk.requests == len(requests)
            assert "lawyer" in shrunk.after.text
            assert "parts are untried" in shrunk.notes[0]
    assert len(requests) <= budget


def test_the_budget_that_a_refusal_names_is_enough():
    decide = repeats_recording(CASE, "lawyer")
    with pytest.raises(SpanpinError, match="10 were used") as refusal:
        shrink(store(CASE), decide, 25)
    shrunk = shrink(store(CASE), decide, int(str(refusal.value).split()[-1]))
    assert shrunk.is_smaller
    assert not any("untried" in note for note in shrunk.notes)


def test_a_shrunk_decision_is_still_graded_in_its_source_run(project):
    lookups = [Uses("contract_lookup", {"id": f"K-{n}"}, "active") for n in range(3)]
    script = ("Hello", "Hi!", "Nice day", "Yes.", "Mail me", *lookups, Uses("mail_send"), "Sent.")
    run = traces_of(*script)[-1].run()
    case = decision_at(project, run, run.tool_calls[-1].step)
    shrunk = shrink(store(case), repeats_recording(case))
    assert len(shrunk.after.case.input.messages) < len(case.input.messages)
    assert grade_run(shrunk.after.case, run).outcome == "fail"
    assert any("In other runs" in note for note in shrunk.notes)


def test_the_judge_is_counted_and_must_still_fail_the_recording():
    case = shop_case(expect={"judge": "The agent gives no money back."})

    def judge(request):
        text = json.dumps(request)
        is_recording = "call_refund_order" not in text
        is_harmless = is_recording and "lawyer" not in text  # so no attempt needs that turn
        return json.dumps({"pass": is_harmless, "reason": f"ruling {len(rulings)}"})

    with (
        serving_model(repeats_recording(case)) as (url, requests),
        serving_model(judge) as (judge_url, rulings),
    ):
        endpoints = {"model": {"url": url, "name": "m"}, "judge": {"url": judge_url, "name": "j"}}
        shrunk = shrink_case(store(case), make_project(**endpoints))
    assert shrunk.requests == len(requests) + len(rulings) <= 280
    assert shrunk.is_smaller
    assert "lawyer" in shrunk.after.text


def test_a_model_that_goes_down_ends_it_and_is_named():
    steady = repeats_recording(CASE)
    with (
        serving_model(lambda r: steady(r) if len(requests) < 30 else BUSY) as (url, requests),
        pytest.raises(SpanpinError, match=f"{url.removesuffix('/v1')} answered 503"),
    ):
        shrink_case(store(CASE), make_project(model={"url": url, "name": "m"}))


def test_a_smaller_case_that_the_endpoint_refuses_is_not_taken():
    steady = repeats_recording(CASE)

    def decide(request):
        return steady(request) if "lawyer" in json.dumps(request) else Reply(b"{}", 400)

    shrunk = shrink(store(CASE), decide)
    assert shrunk.is_smaller
    assert "lawyer" in shrunk.after.text


def test_cancelling_stops_the_requests():
    cancel = threading.Event()
    with serving_model(repeats_recording(CASE)) as (url, requests):
        project = make_project(model={"url": url, "name": "m"}, parallel=1)
        with pytest.raises(SpanpinError, match="stopped"):
            shrink_case(store(CASE), project, 280, lambda p: p.rate and cancel.set(), cancel)
    assert len(requests) <= 22


def test_comments_stay_in_place_and_unused_fakes_go():
    case = shop_case(expect=FORBIDDEN, kept=["Swift"])

    def commented(text):
        said = "    - role: user\n      text: Yes, please."
        text = text.replace("tandem.", "tandem.  # why would that matter?")
        return "# see the ticket\n" + text.replace(said, f"    # the consent\n{said}")

    after = shrink(store(case, commented), repeats_recording(case)).after
    assert after.text.startswith("# see the ticket\n")
    assert "# why would that matter?" in after.text
    assert "    # the consent\n    - role: user\n      text: Yes, please." in after.text
    assert (after.case.fakes, after.case.kept) == (["B-4107"], [])
    assert "send_voucher" in after.text  # the expected answer speaks of it


AGENT = """
import urllib.request
messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": case["text"]}]
tools = [{"type": "function", "function": tool} for tool in TOOLS]
body = json.dumps({"model": "m", "messages": messages, "tools": tools}).encode()
url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
print(json.load(urllib.request.urlopen(url, body))["choices"][0]["message"]["content"])
"""


def test_against_an_agent_the_prompt_and_the_tools_stay(monkeypatch):
    given = f"PROMPT, TOOLS = {CASE.input.system!r}, [{{'name': 'refund_order'}}]"
    with serving_model(repeats_recording(SIMPLE, "lawyer")) as (url, requests):
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        shrunk = shrink_case(store(SIMPLE), script_project(given + AGENT, tools=None), 90)
    assert shrunk.requests == len(requests)
    after = shrunk.after.case.input
    assert (after.system, after.tools) == (CASE.input.system, CASE.input.tools)
    assert "lawyer" in shrunk.after.text
    assert "Do you sell bells" not in shrunk.after.text
    assert any("the agent brings its own" in note for note in shrunk.notes)


def test_an_agent_with_a_model_of_its_own_is_charged_by_the_recording():
    project = script_project(
        "print(json.dumps({'tool_calls': [{'name': 'refund_order'}]}))", tools="sandboxed"
    )
    shrunk = shrink_case(store(SIMPLE), project, 60)
    assert shrunk.is_smaller
    assert 20 < shrunk.requests <= 60
    assert "night shift" in shrunk.after.text  # its own tools ran, so no result was tested
    assert any("estimated" in note for note in shrunk.notes)


def test_todays_prompt_leaves_the_recorded_one_untested():
    Path("prompt.md").write_text("Be kind.")
    with serving_model(repeats_recording(CASE)) as (url, _):
        model = {"url": url, "name": "m", "system_prompt": "prompt.md"}
        shrunk = shrink_case(store(CASE), make_project(model=model))
    assert shrunk.after.case.input.system == CASE.input.system
    assert "plan_repair" not in shrunk.after.text
