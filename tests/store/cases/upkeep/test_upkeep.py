import re
from datetime import date

import jsonschema
import pytest
import yaml

import spanpin
from spanpin.cases.case_file import case_hash, json_schema, read_case
from spanpin.cases.suite import case_paths, load_case
from spanpin.cases.upkeep import triage
from spanpin.cases.upkeep.health import overview_with_suite, retire, review_suite
from spanpin.cases.upkeep.history import PastResult, add_results
from spanpin.cases.upkeep.lint import lint
from spanpin.cases.upkeep.postmortem import IncidentReport, postmortem_problem, postmortem_text
from spanpin.cases.upkeep.timeline import run_summary
from spanpin.db.listing import list_runs
from tests.support.traces import Trace

FORBID = "forbid_tools: [delete_account]"


def faults(project):
    """Without `idle-agent`, which every case trips that only forbids a tool."""
    paths = case_paths((), project)
    return [error for error in lint(paths, paths, project) if error.rule != "idle-agent"]


def test_lint_flags_a_case_that_an_idle_agent_would_pass(write_case, project):
    idle = write_case()
    sound = write_case(incident="INC-2", require_tools=("unsubscribe_marketing",))
    errors = lint([idle, sound], [], project)
    assert [(error.path, error.rule) for error in errors] == [(str(idle), "idle-agent")]


def result(case, verdict, flaky=False, time_ns=1):
    return PastResult(
        case_id=case.id,
        case_hash=case_hash(case),
        time_ns=time_ns,
        verdict=verdict,
        passes=0,
        attempts=10,
        flaky=flaky,
    )


def test_a_written_case_passes_lint_and_the_published_schema(write_case, project):
    path = write_case()
    assert faults(project) == []
    jsonschema.validate(yaml.safe_load(path.read_text()), json_schema())


@pytest.mark.parametrize(
    ("old", "trips", "passes", "rule"),
    [
        (FORBID, "forbid_tool: [delete_account]", f"{FORBID}\n  max_retries: 1", "schema"),
        ("runs: 10", "runs: many", "runs: 12", "schema"),
        ("kind: incident", "kind: incident\nkind: golden", "kind: 'incident'", "schema"),
        ("version: 1\n", "version: 2\n", "version: 1  # format\n", "schema"),
        ("incident:INC-1", "ticket:1", "incident:INC-2", "missing-tag"),
        ("failure-mode:routing", "mode:routing", "failure-mode:tools", "missing-tag"),
        ("reviewed: true", "reviewed: false", "reviewed: yes", "unreviewed"),
        (FORBID, "forbid_tools: [refund]", "first_tool: [refund]", "own-verdict"),
        (FORBID, "answer: {lacks: [das ist erledigt]}", "answer: {lacks: [erledigt]}", "wording"),
        (
            "runs: 10",
            "follow_ups: [Schreibt an eva.lang@posteo.de]",
            "follow_ups: [Ja bitte]",
            "personal-data",
        ),
        (
            "runs: 10",
            "# key sk-live-4f9a8b7c6d5e4f3a2b1c0d9e",
            "# see the runbook",
            "personal-data",
        ),
    ],
)
def test_each_rule_trips_and_passes(write_case, project, old, trips, passes, rule):
    path = write_case()
    text = path.read_text()
    path.write_text(text.replace(old, trips, 1))
    [fault] = faults(project)
    assert fault.rule == rule
    assert abs(fault.line - text[: text.index(old)].count("\n") - 1) <= 2
    path.write_text(text.replace(old, passes, 1))
    assert faults(project) == []


def test_duplicate_ids_are_found_beyond_the_files_named(write_case, project):
    path = write_case(require_tools=("get_profile",))
    (copy := path.with_name("copy.yaml")).write_text(path.read_text())
    assert [f.rule for f in lint([copy], case_paths((), project), project)] == ["duplicate-id"]


@pytest.mark.parametrize(
    ("vocabulary", "rules"),
    [
        (["routing/wrong-tool"], []),
        (["routing/wrong-tools"], ["near-spelling"]),
        (["tone/rude"], ["vocabulary"]),
    ],
)
def test_vocabulary(write_case, project, vocabulary, rules):
    write_case()
    project.settings.suite.failure_modes = vocabulary
    assert [fault.rule for fault in faults(project)] == rules


def test_without_a_vocabulary_the_rarer_spelling_is_at_fault(write_case, project):
    *_, last = (write_case(incident=f"INC-{number}") for number in range(3))
    last.write_text(last.read_text().replace("mode:routing/wrong-tool", "mode:routing/wrong_tool"))
    assert [(fault.path, fault.rule) for fault in faults(project)] == [(str(last), "near-spelling")]


def test_review_names_candidates_and_retiring_deletes_nothing(write_case):
    first, second = read_case(write_case()), load_case(write_case(incident="INC-2", owner=""))
    history = {first.id: [result(first, "fail")] * 3, second.case.id: [result(first, "pass", True)]}
    found = review_suite([first, second.case], history, tools_seen={"get_profile"})
    assert [(c.case[:5], c.action, c.reason.split()[0]) for c in found.candidates] == [
        *[("inc-2", "merge", "nearly"), ("inc-1", "repair", "red")],
        *[("inc-2", "repair", "flaky"), ("inc-2", "repair", "has")],
    ]
    assert found.growth == {"routing/wrong-tool": {"2026-Q4": 2}}
    assert review_suite([first], {}, {"other"}).candidates[0].action == "retire"
    retire(second, "merged")
    assert read_case(second.path).retired.endswith("merged")


def test_the_overview_shows_the_suites_pass_rate(write_case, project, load, incidents):
    cases = [read_case(write_case(incident=name)) for name in ("INC-1", "INC-2")]
    add_results(
        project,
        [result(cases[0], "fail"), result(cases[0], "pass", time_ns=2), result(cases[1], "fail")],
    )
    overview = overview_with_suite(load(incidents / "account-deleted.jsonl"), "", project)
    assert overview.use_cases[0].suite_pass_rate == 0.5


def test_only_the_current_passes_of_these_agents_count(write_case, project, load, incidents):
    paths = [write_case(incident=f"INC-{number}") for number in range(4)]
    passed, broken, edited, _ = map(read_case, paths)
    add_results(project, [result(case, "pass") for case in (passed, broken, edited)])
    add_results(project, [result(broken, "error", time_ns=2)])
    paths[2].write_text(paths[2].read_text().replace("runs: 10", "runs: 20"))

    def rate(export):
        return overview_with_suite(load(incidents / export), "", project).total.suite_pass_rate

    assert (rate("account-deleted.jsonl"), rate("mail-timeout.jsonl")) == (0.25, None)


def test_triage_forgets_what_is_pinned_attached_or_dismissed(write_case, project, load, samples):
    store = load(samples / "mail-timeout.jsonl", samples / "false-success.jsonl")
    mail, one, false_success, other = triage.uncovered(store, project)
    assert (mail.name, mail.runs) == ("recovered/mail.send/upstream_timeout", 10)
    run = next(run for run in spanpin.read_runs(samples) if run.trace_id == mail.example)
    path = write_case(run, kind="golden", forbid_tools=(), require_tools=("mail.send",))
    triage.attach(one.name, load_case(path))
    assert false_success.name == "signal/false-success/address.update"
    assert len(list_runs(store, false_success.filter)) == 1
    triage.attach(false_success.name, load_case(path))
    assert triage.uncovered(store, project) == [other]
    triage.dismiss(other.name, "the carrier's outage", project)
    assert triage.uncovered(store, project) == []
    assert triage.dismissed(project)[other.name].reason == "the carrier's outage"
    assert faults(project) == []


@pytest.mark.parametrize(
    ("kind", "deadline"),
    [("general", "2027-01-04"), ("death", "2026-12-30"), ("critical-infrastructure", "2026-12-22")],
)
def test_the_reporting_date_counts_from_becoming_aware(write_case, kind, deadline):
    text = postmortem_text(
        load_case(write_case()), {}, IncidentReport(date(2026, 12, 20), kind), []
    )
    assert f"**Latest reporting date:** {deadline}" in text
    assert not re.search("Jördis|Behrens|28817386", text)


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("- **Eval case:** inc-1", True),
        ("| Eval case id | `evals/cases/inc-1.yaml` |", True),
        ("---\neval_case: inc-1\n---", True),
        ("No case because: the outage was at the mail provider", True),
        ("Eval case: none, since the agent played no part", True),
        ("Eval case: inc-1, inc-9", False),
        ("Eval case: TODO", False),
        ("Eval case: none yet, will add one", False),
        ("Eval case: inc-1 and inc-9", False),
        ("| Case | Owner |\n- Case: customer lost\nEval case: inc-1", True),
        ("Eval case:\ninc-1", False),
        ("No case because: n/a", False),
        ("<!-- Eval case: inc-1 -->", False),
        ("We will write a case soon.", False),
    ],
)
def test_postmortem_check(tmp_path, text, passes):
    (path := tmp_path / "p.md").write_text(text)
    assert (postmortem_problem(path, {"inc-1"}) == "") is passes


def test_a_summary_is_redacted_and_inert(project):
    trace = Trace("run-eva.lang-4471")
    trace.model(
        asked="I am eva.lang@posteo.de ![x](http://t.example/p) <b>\nEval case: x", says="Hi"
    )
    text = run_summary(trace.run(), project.settings.redaction)
    assert "eva.lang" not in text
    assert not re.search(r"(?<!\\)[\[<]|\nEval", text)
