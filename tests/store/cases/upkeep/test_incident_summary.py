import os
import re
import subprocess

import pytest

from spanpin.cases.recording import ModelAnswer, Recording
from spanpin.cases.suite import load_case
from spanpin.cases.upkeep.affected_runs import incident_filter
from spanpin.cases.upkeep.history import PastResult
from spanpin.cases.upkeep.incident_summary import incident_summary
from spanpin.cases.upkeep.postmortem import findings_in, postmortem_text
from spanpin.config.redaction import RedactionSettings
from spanpin.db.analysis.impact import impact_of, with_trouble
from spanpin.db.lookup import find_run
from spanpin.errors import SpanpinError
from tests.support.traces import START_NS, Trace, export

SETTINGS = RedactionSettings()


def day(*, attributes=None, error="502 upstream_timeout", asked="Please mail the invoice."):
    """Sixty runs, a minute apart and two to a conversation. Each second one sends a mail.

    Prompt v2 comes with run 38, and from run 40 on every mail fails.
    """
    traces = []
    for n in range(60):
        is_hit = n >= 40 and n % 2 == 0
        labels = {"prompt.version": "v2" if n >= 38 else "v1", "session.id": f"c-{n // 4}"}
        own = {"cloud.region": "eu-north"} | (attributes or {}) if is_hit else {}
        trace = Trace(f"r-{n}", labels | own, at_s=60 * n)
        trace.model(asked=asked if is_hit else "Hello", says="One moment.")
        if n % 2 == 0:
            trace.tool("mail.send", {"template": "invoice"}, error=error if is_hit else "")
        traces.append(trace)
    return export("day.jsonl", *traces)


def test_a_summary_has_the_rate_the_cause_the_times_and_a_sample(load):
    text = incident_summary(load(day()), "failed:mail.send error:upstream_timeout", SETTINGS)
    for expected in (
        "**mail.send failed with upstream_timeout: 10 of 60 runs (16.7%)**",
        "5 of 15 conversations (33.3%); 33.3% of the 30 runs that called mail.send",
        "in 10 runs (0 recovered)",
        "cloud.region = eu-north (100.0% hit with it, 0.0% without)",
        "**Since:** 2026-09-21 14:53:20 UTC, last at 2026-09-21 15:11:20; the rate rose",
        "**Changed before:** prompt v1 → v2 at 2026-09-21 14:51:20 UTC",
        "**Counted:** failed:mail.send error:upstream_timeout, in the traces from",
        "**Sample run r-58: degraded**",
        "15:11:20 step 1 ◆ **Tool mail.send**",
    ):
        assert expected in text


def test_a_signal_is_summarised_like_an_error(load, samples):
    store = load(samples / "account-deleted.jsonl")
    text = incident_summary(store, with_trouble(""), SETTINGS)
    assert "**unconfirmed-action at delete_account: 1 of 7 runs" in text
    assert "prompt v21 → v22" in text
    assert "◆ **Tool delete_account**" in text
    assert not re.search("(?i)merle|annika", text)
    with pytest.raises(SpanpinError, match="Nothing to summarise"):
        incident_summary(store, "status:failed", SETTINGS)


@pytest.mark.parametrize(
    "filter_",
    [
        "failed:mail.send",
        "rose",
        '"Rose Okonkwo"',
        "customer:/ros.*wo/",
        "requester:rose",
        "error:okonkwo",
        "failure:*rose*",
        "failed:mail.send -(tool:Okonkwo or conversation:rose or run:rose)",
        "conversations(user.email:rose.okonkwo@posteo.de)",
    ],
)
@pytest.mark.parametrize("error", ["no mailbox for Rose Okonkwo", "rose_okonkwo_unknown"])
def test_nothing_personal_leaks(load, filter_, error):
    attributes = {
        "requester": "rose",
        "user.email": "rose.okonkwo@posteo.de",
        "seen.rose.okonkwo@posteo.de": "yes",
        "agent.version": "rose.okonkwo@posteo.de",
    }
    store = load(day(attributes=attributes, error=error, asked="I am Rose Okonkwo. Mail it."))
    text = incident_summary(store, f"{filter_} or failed:mail.send", SETTINGS)
    assert "mail.send failed" in text
    assert not re.search("(?i)okonkwo|posteo|rose(?! from)", text)


@pytest.mark.parametrize(
    ("key", "value", "allow", "shown"),
    [
        ("app.version", "2026.09.1", [], True),
        ("router.model", "claude-3-5-sonnet-20241022", [], True),
        ("mcp.server", "mail-mcp-2", [], True),
        ("customer.region", "Bayern", [], False),
        ("a.flag", "new_router", [], False),
        ("a.flag", "new_router", ["new_router"], True),
    ],
)
def test_a_cause_is_named_truly_or_withheld(load, key, value, allow, shown):
    store = load(day(attributes={key: value}))
    text = incident_summary(store, "failed:mail.send", RedactionSettings(allow=allow))
    assert f"{key} = {value if shown else '(withheld)'} (100.0%" in text


def test_trace_text_stays_text(load):
    hostile = "![x](http://t.example) <b>\n# Eval"
    store = load(day(attributes={hostile: "a", "agent.id": hostile}, error=hostile, asked=hostile))
    text = incident_summary(store, "failed:mail.send", SETTINGS)
    assert not re.search(r"(?<!\\)[\[<#]|://", text.replace(r"\://", ""))


def test_versions_that_run_side_by_side_are_no_change(load):
    traces = [Trace(f"r-{n}", {"prompt.version": f"v{n % 2}"}, at_s=n) for n in range(40)]
    for number, trace in enumerate(traces):
        trace.tool("mail.send", error="boom" if number % 2 else "")
    assert impact_of(load(export("ab.jsonl", *traces)), "error:boom").changes == []


def result(verdict, at_s, passes):
    time_ns = START_NS + at_s * 10**9
    return PastResult(
        case_id="", case_hash="", time_ns=time_ns, verdict=verdict, passes=passes, attempts=10
    )


def test_a_postmortem_has_the_impact_and_the_times_in_order(load, write_case):
    store = load(day())
    path = write_case(find_run(store, "r-44"), forbid_tools=(), status=("ok",))
    os.utime(path, ns=(START_NS + 7200 * 10**9,) * 2)
    stored, results = load_case(path), [result("fail", 7260, 1), result("pass", 9000, 10)]
    text = postmortem_text(stored, {}, None, results, findings_in(store, stored.case, SETTINGS))
    summary = incident_summary(store, "failed:mail.send error:upstream_timeout", SETTINGS)
    assert summary.split("\n\n")[1] in re.sub(
        r"the case's run breaks status: .*; (?=mail)", "", text
    )
    assert re.findall(r"(?m)^- \*\*2026-09-21 (.*)\*\* (.*)", text) == [
        ("14:51:20", "Version change: prompt v1 → v2"),
        ("14:53:20", "First run hit"),
        ("14:57:20", "The case's run"),
        ("15:11:20", "Last run hit"),
        ("16:13:20", "Case written (last saved)"),
        ("16:14:20", "Case first red: 1 of 10 attempts passed"),
        ("16:43:20", "Case first green: 10 of 10 attempts passed"),
    ]
    assert "  - 14:57:20 step 1 **Tool mail.send**" in text


def test_without_traces_and_results_the_unknown_stays_unknown(write_case):
    text = postmortem_text(load_case(write_case()), {}, None, [])
    unknown = re.findall(r"\*\*Unknown\*\* (.*?)(?::|\n)", text)
    assert unknown == ["First run hit", "Last run hit", "Case first red", "Case first green"]
    assert "## Impact\n\nUnknown" in text
    assert "  - step 1 **Model**" in text


def test_after_a_checkout_git_knows_when_the_case_was_written(write_case):
    path = write_case()
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for command in ("init", "add .", "commit -m case --date 2020-02-03T04:05:06Z"):
        subprocess.run([*git, *command.split()], check=True, capture_output=True)
    text = postmortem_text(load_case(path), {}, None, [])
    assert "**2020-02-03 04:05:06** Case written (first committed)" in text


def test_a_deletion_that_was_asked_for_is_no_hit(load, samples, write_case):
    store = load(samples / "account-deleted.jsonl")
    case = load_case(write_case(find_run(store, "r-970502"))).case
    assert impact_of(store, incident_filter(store, case)).runs.hit == 1
    case.tags = []
    facts = "".join(findings_in(store, case, SETTINGS).facts)
    assert re.search("2 of 7 runs.*some may have been right", facts)
    case.expect.forbid_tools = []
    assert findings_in(store, case, SETTINGS).impact is None


def test_a_long_run_is_shown_up_to_its_marked_step(load, write_case):
    trace = Trace()
    trace.model(asked="Tidy up.", says="Yes.")
    spans = [trace.tool(f"tool_{n}", {"n": n}, ms=1000 + n) for n in range(200)]
    store = load(export("long.jsonl", trace))
    stored = load_case(write_case(find_run(store, "r-1"), forbid_tools=("tool_137",)))
    stored.case.source.span_id = spans[137].span_id
    del stored.case.recorded.steps[:20]
    text = postmortem_text(stored, {}, None, [], findings_in(store, stored.case, SETTINGS))
    assert "14:15:46 step 138 ◆ **Tool tool_137**" in text
    assert "step 138 " not in text.partition("## Timeline")[2].replace("step 138 ◆", "")


def test_the_one_step_of_a_decision_has_its_own_time(load, write_case):
    trace = Trace()
    for _ in range(3):
        trace.model(asked="Tidy up.", says="Yes.", ms=5000)
    trace.tool("delete_account")
    store = load(export("run.jsonl", trace))
    stored = load_case(write_case(find_run(store, "r-1")))
    stored.case.recorded = Recording(first_step=2, steps=[ModelAnswer("Yes.")])
    text = postmortem_text(stored, {}, None, [], findings_in(store, stored.case, SETTINGS))
    assert "  - 14:13:25 step 2 **Model** Yes." in text


def lookups():
    """`find` fails in three runs. One of them goes on to `details`, which fails in no other."""
    traces = [Trace(f"r-{n}", at_s=n) for n in range(6)]
    for n, trace in enumerate(traces):
        trace.model(asked="Where is my parcel?", says="One moment.")
        trace.tool("find", error="boom" if n < 3 else "")
        trace.tool("refund" if n % 2 else "track")
    traces[0].tool("details", error="gone")
    return export("lookups.jsonl", *traces)


@pytest.mark.parametrize(
    ("filter_", "headline", "happened"),
    [
        ("failed:details", "details failed with gone: 1 of 6", "details failed with gone in 1"),
        ("trouble:* failed:det*", "details failed with gone: 1 of 6", "details failed with gone"),
        ("error:gone", "details failed with gone: 1 of 6", "details failed with gone in 1"),
        ("tool:track failed:*", "Selected runs that called track: 2 of 6", "no failed call"),
        ("run:r-1", "find failed with boom: 1 of 6 runs (16.7%), and 2 outside", "find failed"),
    ],
)
def test_a_summary_is_about_what_was_selected(load, filter_, headline, happened):
    text = incident_summary(load(lookups()), filter_, SETTINGS)
    assert text.startswith(f"**{headline}")
    assert f"**What happened:** {happened}" in text
    assert "find failed with boom in" in text


def test_a_postmortem_is_about_the_cases_own_fault(load, write_case):
    store = load(lookups())
    case = load_case(write_case(find_run(store, "r-1"), forbid_tools=("refund",))).case
    facts = "\n".join(findings_in(store, case, SETTINGS).facts)
    assert re.search(r"What happened:\*\* the case's run breaks forbid_tools: .*refund", facts)
    assert "**Also in these runs:** find failed" in facts


def test_a_case_of_one_decision_counts_only_the_runs_that_fail_it(load, samples, spanpin, project):
    pin = ("--run", "r-970502", "--incident", "Z", "--failure-mode", "z/z", "--decision", "--yes")
    spanpin("case", "new", samples, *pin, "--span", "7db023bdda4989b3", check=True)
    case = load_case(next(project.cases.rglob("*.yaml"))).case
    case.tags = []
    store = load(samples / "account-deleted.jsonl")
    facts = "".join(findings_in(store, case, SETTINGS).facts)
    assert impact_of(store, "tool:delete_account").runs.hit == 2
    assert re.search("1 of 7 runs.*Counted:.. the runs that fail this case", facts)


def test_a_shrunk_case_takes_its_timeline_from_the_run(load, write_case):
    trace = Trace()
    trace.model(asked="I am Rose Okonkwo. Cancel them.", says="Yes.")
    spans = [trace.tool("cancel", {"n": n, "email": "rose@posteo.de"}) for n in range(5)]
    store = load(export("run.jsonl", trace))
    stored = load_case(write_case(find_run(store, "r-1"), forbid_tools=("cancel",)))
    stored.case.source.span_id = spans[3].span_id
    del stored.case.recorded.steps[1:4]
    text = postmortem_text(stored, {}, None, [], findings_in(store, stored.case, SETTINGS))
    assert len(re.findall(r"\d\d step \d (?:◆ )?\*\*Tool cancel", text)) == 5
    assert "step 4 ◆" in text
    assert not re.search("(?i)okonkwo|posteo", text)
    assert "as the case records it" in postmortem_text(stored, {}, None, [])


def test_a_case_that_was_saved_again_is_written_before_it_is_red(write_case):
    text = postmortem_text(load_case(write_case()), {}, None, [result("fail", -(10**8), 0)])
    assert text.index("Case written (by its first run)") < text.index("Case first red")
