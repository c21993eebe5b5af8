import json
import subprocess
import sys
import threading
import time

import pytest

from spanpin.config import Project
from spanpin.db.analysis.console import run_query
from spanpin.db.analysis.drift import drift_between, halves, prompt_versions
from spanpin.db.analysis.overview import overview_of
from spanpin.db.analysis.significance import Contingency, surprise
from spanpin.db.analysis.why import explain
from spanpin.db.ingest.loading import loaded
from spanpin.db.lookup import find_run, similar_healthy_run
from spanpin.db.store import Cancelled
from spanpin.errors import SpanpinError
from tests.support.traces import Trace, export


@pytest.fixture(scope="module", params=[1, 2])
def generated(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    script = request.config.rootpath / "tests" / "benchmarks" / "make_traces.py"
    command = [sys.executable, script, "--spans", "20000", "--seed", str(request.param)]
    totals = json.loads(subprocess.check_output([*command, folder / "runs.jsonl"]))
    with loaded([str(folder)], Project(folder)) as loading:
        yield loading.store, totals


def test_the_overview_agrees_with_the_generator(generated):
    store, totals = generated
    total = overview_of(store).total
    for name in ("runs", "spans", "errors", "retries", "tokens_in", "tokens_out"):
        assert getattr(total, name) == totals[name]
    successes = totals["runs"] - totals["failed_runs"]
    assert total.cost_per_success == {"EUR": pytest.approx(totals["cost_eur"] / successes)}


def test_why_finds_the_planted_region(generated):
    [best] = explain(generated[0], "tool:mail.send error:upstream_timeout").explanations
    assert (best.attribute, best.value) == ("cloud.region", "eu-north")
    assert best.rate_with > 5 * best.rate_without


@pytest.mark.parametrize(
    "filter_",
    [
        *("use_case:refund", "prompt.version:v13", "prompt:v12", "cloud.region:eu-west"),
        *("tool:kb.search error:upstream_timeout", "tool:crm.search", "latency:>4s", "since:5m"),
    ],
)
def test_why_claims_no_cause_where_there_is_none(generated, filter_):
    found = explain(generated[0], filter_)
    causes = [
        one for one in found.explanations if "latency" not in filter_ or one.value != "eu-north"
    ]
    assert causes == []


def test_why_finds_a_time_window(load):
    traces = [Trace(f"r-{number}", at_s=number * 60) for number in range(200)]
    for number, trace in enumerate(traces):
        trace.tool("mail", {"n": number}, error="timeout" if 120 <= number < 140 else "")
    [best] = explain(load(export("runs.jsonl", *traces)), "failed:mail").explanations
    assert (best.attribute, best.hits_with, best.hits_without) == ("time", 20, 0)


def test_fishers_test_matches_the_tea_tasting_lady():
    assert surprise(Contingency(runs=8, hits=4, runs_with=4, hits_with=3)) == pytest.approx(
        1.41529, abs=1e-4
    )


def test_seven_of_forty(load, incidents):
    overview = overview_of(load(incidents / "mail-timeout.jsonl"))
    mail = overview.tools[0]
    assert (mail.tool, mail.failed, mail.first_attempts, mail.recovered) == ("mail.send", 7, 40, 7)
    assert mail.errors == {"upstream_timeout": 7}
    assert mail.retry_cost == {"EUR": pytest.approx(7 * 0.0081)}
    for parts in (overview.use_cases, overview.models, overview.timeline):
        assert sum(part.cost.get("EUR", 0) for part in parts) == pytest.approx(
            overview.total.cost["EUR"]
        )


def test_an_overview_of_nothing_knows_nothing(load, samples):
    total = overview_of(load(samples), "tool:none").total
    assert (total.runs, total.success_rate, total.tokens_in, total.cost) == (0, None, None, {})


def test_drift_marks_a_changed_mix_of_tools(load):
    traces = [Trace(f"r-{n}", {"prompt.version": f"v{n // 40}"}, at_s=n * 9) for n in range(80)]
    for number, trace in enumerate(traces):
        trace.tool("delete" if number >= 50 else "unsubscribe")
    store = load(export("runs.jsonl", *traces))
    assert prompt_versions(store, "") == ("prompt:v0", "prompt:v1")
    for sides in (prompt_versions(store, ""), halves(store, "")):
        notable = {s.what: (s.a, s.b) for s in drift_between(store, *sides).shifts if s.notable}
        assert notable == {"tool delete": (0, 0.75), "tool unsubscribe": (1, 0.25)}


def test_a_silent_failure_is_compared_with_a_run_that_called_other_tools(load, incidents):
    store = load(incidents / "account-deleted.jsonl")
    assert similar_healthy_run(store, find_run(store, "r-3d9a60")).run_id == "r-b7730e"


def test_the_views_add_up(load, incidents):
    query = """
        SELECT (SELECT sum(tokens_in) FROM runs) = (SELECT sum(tokens_in) FROM spans),
               (SELECT count(*) FROM spans WHERE attributes ->> 'tool.name' = 'mail.send'),
               (SELECT count(*) FROM calls WHERE retry > 0), max(cost['EUR']) FROM runs"""
    assert run_query(load(incidents / "mail-timeout.jsonl"), query).rows == [(True, 47, 9, 0.0347)]


@pytest.mark.parametrize(
    "query",
    [
        "DROP TABLE run_rows",
        "SELECT 1; DELETE FROM run_rows",
        "COPY runs TO 'out.csv'",
        "FROM read_text('secret.txt')",
        "FROM glob('*')",
        "FROM 'secret.txt'",
        "SET enable_external_access = true",
        "ATTACH 'new.db'",
        "SELECT nonsense FROM runs",
    ],
)
def test_a_query_changes_nothing_and_reaches_no_file(load, samples, tmp_path, query):
    (tmp_path / "secret.txt").write_text("secret")
    store = load(samples / "multi-agent.jsonl")
    with pytest.raises(SpanpinError):
        run_query(store, query)
    assert run_query(store, "SELECT count(*) FROM runs").rows == [(1,)]
    assert [path.name for path in tmp_path.iterdir()] == ["secret.txt"]


def test_a_query_can_be_cancelled(load, samples):
    store, asker = load(samples), threading.get_ident()
    threading.Thread(target=lambda: (time.sleep(0.5), store.cancel(asker))).start()
    with pytest.raises(Cancelled):
        run_query(store, "SELECT sum(hash(range)) FROM range(100000000000)")


def test_why_keeps_a_cause_that_also_makes_runs_longer(load):
    traces = [Trace(f"r-{n}", {"geo.country_code": "AT" if n % 4 else "DE"}) for n in range(80)]
    for trace in traces[::4]:
        trace.model(error="boom")
        trace.model({"http.response.reason": "Bad Gateway"})
    found = explain(load(export("runs.jsonl", *traces)), "error:boom").explanations
    assert [(one.attribute, one.value) for one in found] == [("geo.country_code", "DE")]
