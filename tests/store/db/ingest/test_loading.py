import gzip
import json
import os
import signal
import stat
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from spanpin.config.traces import Price
from spanpin.db import rows
from spanpin.db.analysis.console import run_query
from spanpin.db.analysis.overview import overview_of
from spanpin.db.ingest import manifest
from spanpin.db.ingest.loading import Loading, loaded
from spanpin.db.ingest.writer import Writer
from spanpin.db.listing import list_runs
from spanpin.db.lookup import find_run, resolve
from spanpin.errors import SpanpinError
from spanpin.formats.reading import read_spans
from spanpin.formats.writing import otlp_line
from tests.support.traces import Trace, export


def listed(paths, project, **options):
    with loaded([*map(str, paths)], project, **options) as loading:
        return list(list_runs(loading.store))


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_the_incidents_have_their_true_figures(incidents, project):
    for entry in json.loads((incidents / "manifest.json").read_text()):
        runs = {run.trace_id: run for run in listed([incidents / entry["path"]], project)}
        for truth in entry["runs"]:
            assert {name: getattr(runs[truth["trace_id"]], name) for name in truth} == truth


@settings(max_examples=6)
@given(random=st.randoms(use_true_random=False))
def test_splitting_spans_over_files_never_changes_a_run(random, samples, project):
    whole = samples / "false-success.jsonl"
    spans = read_spans([str(whole)]).spans
    spans += random.sample(spans, 5)
    random.shuffle(spans)
    parts = [export(f"part-{part}.jsonl", spans[part::3]) for part in range(3)]
    assert listed(parts, project) == listed([whole], project)


def test_worker_processes_agree_with_one_thread(samples, project):
    paths = [samples] * 9  # enough bytes for a second worker, and every span nine times
    assert listed(paths, project, in_process=False) == listed([samples], project)


def test_a_trace_that_breaks_a_rule_costs_only_itself(project, monkeypatch):
    def failure_group_of(run):
        assert run.run_id != "r-bad"
        return ""

    monkeypatch.setattr(rows, "failure_group_of", failure_group_of)
    path = export("two.jsonl", Trace("r-bad"), Trace("r-good"))
    with loaded([path], project) as loading:
        assert [run.run_id for run in list_runs(loading.store)] == ["r-good"]
        assert Trace("r-bad").trace_id in str(loading.progress.skipped[0])


def test_any_id_or_unique_prefix_finds_a_run(load):
    talk = {"gen_ai.conversation.id": "conv-9"}
    first, second = Trace("r-aa1", talk), Trace("r-aa12", talk, at_s=5)
    store = load(export("runs.jsonl", first, second))
    span_id = first.root.span_id
    for wanted in (
        "r-aa1",
        first.trace_id,
        first.trace_id[:9].upper(),
        f"0x{span_id}",
        span_id[:8],
    ):
        assert resolve(store, wanted) == first.trace_id
    assert resolve(store, "conv-9") == second.trace_id
    for wanted, problem in (("r-a", "several runs"), ("r-zz", "no run"), ("", "no run")):
        with pytest.raises(SpanpinError, match=problem):
            resolve(store, wanted)


def test_a_db_file_is_private_and_outlives_its_exports(project, tmp_path):
    db, trace = tmp_path / "kept.db", Trace()
    trace.tool("mail", {"to": "a"}, error="timeout")
    path = export("first.jsonl", trace)
    assert listed([path], project, db=db) == listed([path], project, db=db)
    Path(path).unlink()
    trace.tool("mail", {"to": "a"})
    [run] = listed([export("later.jsonl", trace.spans[-1:])], project, db=db)
    assert (run.spans, run.status) == (3, "recovered")
    assert listed([], project, db=db) == [run]
    assert stat.S_IMODE(db.stat().st_mode) == 0o600


def test_the_log_of_a_db_file_is_private_too(project, samples, tmp_path):
    with loaded([str(samples)], project, db=tmp_path / "x.db"):
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}
    assert modes == {"x.db": 0o600, "x.db.wal": 0o600}


def test_an_interrupted_load_is_reported_until_it_is_finished(project, samples, tmp_path):
    db, later = tmp_path / "x.db", export("later.jsonl", Trace())
    with loaded([str(samples)], project, db=db) as loading:
        manifest.begin(loading.store, {later: "stamp"})
    for paths, notices in (([], 1), ([later], 0), ([], 0)):
        with loaded(paths, project, db=db) as loading:
            assert len(loading.progress.skipped) == notices


def test_new_prices_reach_the_runs_of_a_db_file(project, tmp_path):
    trace = Trace()
    trace.model({"tokens.in": 1_000_000})
    assert listed([export("run.jsonl", trace)], project, db=tmp_path / "x.db")[0].cost == {}
    project.settings.traces.prices = {"test-model": Price(input=3, output=9)}
    assert listed([], project, db=tmp_path / "x.db")[0].cost == {"USD": 3}


@pytest.mark.parametrize(
    ("setup", "problem"),
    [
        ("CREATE TABLE other (x INT)", "not a spanpin database"),
        ("CREATE TABLE spanpin AS SELECT 99 AS version", "upgrade spanpin"),
        (None, "cannot be opened"),
    ],
)
def test_a_file_that_is_not_ours_is_left_alone(setup, problem, project, samples, tmp_path):
    db = tmp_path / "clock.db"  # a name that could be taken for a word about locks
    if setup:
        with duckdb.connect(str(db)) as connection:
            connection.execute(setup)
    else:
        db.write_text("precious notes\n")
    before = db.read_bytes()
    with pytest.raises(SpanpinError, match=problem):
        listed([samples], project, db=db)
    assert db.read_bytes() == before


def test_an_export_named_as_the_db_is_refused(project, samples):
    with pytest.raises(SpanpinError, match="not a spanpin database"):
        listed([], project, db=Path(export("runs.jsonl", Trace())))


def test_a_db_in_use_says_so(project, samples, tmp_path, spanpin):
    with loaded([str(samples)], project, db=tmp_path / "x.db"):
        done = spanpin("runs", "--db", tmp_path / "x.db")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "in use" in done.stderr


def test_nothing_stays_on_disk(project, samples, tmp_path, spanpin):
    assert spanpin("runs", samples, env=os.environ | {"TMPDIR": str(tmp_path)}).returncode == 0
    assert not list(tmp_path.iterdir())


def test_late_spans_of_a_followed_file_update_their_run(project):
    trace = Trace()
    trace.tool("mail", {"to": "a"}, error="timeout")
    loading = Loading([export("live.jsonl", trace)], project, follow=True)
    try:
        eventually(lambda: loading.has_runs)
        with Path("live.jsonl").open("a") as file:
            file.write(otlp_line([trace.tool("mail", {"to": "a"})]))
        eventually(lambda: [run.status for run in list_runs(loading.store)] == ["recovered"])
    finally:
        loading.close()


def test_the_real_exporter_reaches_the_listener(project):
    loading = Loading([], project, listen=0, in_process=True)
    try:
        provider = TracerProvider()
        endpoint = loading.url.removesuffix("/v1/traces") + "/v1/traces"
        provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter(endpoint)))
        tracer = provider.get_tracer("test")
        with tracer.start_as_current_span("agent.run", attributes={"run.id": "r-live"}):
            tracer.start_span("tool.mail").end()
        provider.shutdown()
        eventually(lambda: [run.spans for run in list_runs(loading.store)] == [2])
        assert find_run(loading.store, "r-live").tool_calls[0].name == "mail"
    finally:
        loading.close()


def test_quitting_does_not_wait_for_a_request_that_fills_the_inbox(project, monkeypatch):
    monkeypatch.setattr("spanpin.db.ingest.loading._INBOX_BYTES", 0)
    loading = Loading([], project, listen=0, in_process=True)
    arrived, put = threading.Event(), loading._inbox.put
    monkeypatch.setattr(loading._inbox, "put", lambda *item: arrived.set() or put(*item))
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(urlopen, loading.url, otlp_line(Trace().spans).encode(), timeout=60)
        assert arrived.wait(60)
        loading.close()
    assert sending.exception().status == 503


def test_a_bad_request_is_refused_and_listed_once(project):
    loading = Loading([], project, listen=0)
    try:
        with pytest.raises(HTTPError) as refusal:
            urlopen(loading.url, otlp_line(Trace().spans).encode()[:-40], timeout=60)
        assert refusal.value.status == 400
        eventually(lambda: loading.progress.skipped)
        assert len(loading.progress.skipped) == 1
    finally:
        loading.close()


def test_a_changed_export_replaces_its_spans_in_a_db_file(project, tmp_path):
    for tokens, error in ((900, "timeout"), (100, ""), (5000, "")):
        trace = Trace()
        trace.model({"tokens.in": tokens, "tokens.out": 1000 - tokens // 10})
        trace.tool("mail").error_status = bool(error)
        path = export("run.jsonl", trace)
        [run] = listed([path], project, db=tmp_path / "x.db")
        assert [run] == listed([path], project)


def test_a_db_file_remembers_what_was_skipped(project, tmp_path):
    path = Path(export("run.jsonl", Trace()))
    path.write_text(path.read_text() + '{"resourceSpans": [{"sco\n')
    for paths in ([str(path)], [str(path)], []):
        with loaded(paths, project, db=tmp_path / "x.db") as loading:
            assert [skipped.line for skipped in loading.progress.skipped] == [2]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_to_the_whole_group_leaves_nothing_on_disk(number, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    command = [sys.executable, "-c", "from spanpin_tui.cli import main; main()", "runs", "-"]
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, env=environment, start_new_session=True
    ) as process:
        process.stdin.write(b" " * 2_000_000)  # more than a pipe holds, so the worker is reading
        process.stdin.flush()
        [folder] = temporary.iterdir()
        (folder / "spilled").touch()
        os.killpg(process.pid, number)
    eventually(lambda: not folder.exists())


def long_runs(count, steps):
    traces = [Trace(f"r-{number}", at_s=number) for number in range(count)]
    for trace in traces:
        for step in range(steps):
            trace.model({"tokens.in": 10}, asked=f"question {step} " * 300, says="fine")
            trace.tool("mail", {"to": step}, error="timeout" if step == 3 else "")
    return traces


@pytest.mark.parametrize("packed", [False, True])
def test_runs_that_are_spread_over_a_whole_file_load_whole(packed, project, monkeypatch):
    monkeypatch.setattr("spanpin.db.ingest.assembly._WINDOW_BYTES", 500_000)
    monkeypatch.setattr("spanpin.db.fetching._GROUP_BYTES", 500_000)
    monkeypatch.setattr("spanpin.db.ingest.loading._BYTES_PER_WORKER", 1)
    traces = long_runs(40, steps=20)
    path = Path(export("turns.jsonl", *zip(*(reversed(t.spans) for t in traces), strict=True)))
    if packed:
        path.write_bytes(gzip.compress(path.read_bytes()))
    in_order = listed([export("plain.jsonl", *traces)], project)
    assert listed([path], project) == listed([path], project, in_process=False) == in_order
    assert [run.spans for run in in_order] == [41] * 40


def test_spans_that_are_sent_again_count_once_even_before_the_rebuild(load):
    trace = Trace()
    trace.model({"tokens.in": 10})
    store = load(export("run.jsonl", trace))
    writer = Writer(store)
    for _ in range(2):
        maker = rows.RowMaker(store.trace_settings)
        maker.add([[structs.replace(span, trace_id="ab" * 16) for span in trace.spans]])
        writer.add([maker.take()])
    query = "SELECT count(*), sum(tokens_in), (SELECT count(*) FROM calls) FROM spans"
    assert writer.has_stale_runs
    assert run_query(store, query).rows == [(4, 20, 2)]


def test_a_huge_export_gets_its_signals_only_when_they_are_needed(project, samples, monkeypatch):
    monkeypatch.setattr("spanpin.db.ingest.analysing._MAX_SPANS_UNASKED", 10)
    loading = Loading([str(samples)], project, in_process=True, analyse=True)
    try:
        eventually(lambda: loading.store.analysis.is_put_off)
        assert overview_of(loading.store).outcomes.with_signal is None
        assert len(list_runs(loading.store, '"if unsure, ask first"')) == 0  # only prompts have it
        assert not loading.progress.analysed
        list_runs(loading.store, "signal:refusal")
        eventually(lambda: loading.progress.analysed)
        assert len(list_runs(loading.store, "signal:refusal")) == 1
    finally:
        loading.close()
