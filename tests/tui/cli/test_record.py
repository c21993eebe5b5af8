import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from urllib.request import Request, urlopen

import pytest

from spanpin import read_runs
from tests.conftest import SPANPIN
from tests.support.exports import line, protobuf

PROGRAM = """
import os, sys, time
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), schedule_delay_millis=60_000))
with provider.get_tracer("test").start_as_current_span("work", attributes={"text": "x" * 99}):
    exec(sys.argv[1])
"""
WAIT = "print(flush=True); time.sleep(60)"
RECORD = ("record", "--out", "out.jsonl")


def program(code):
    return "--", sys.executable, "-c", PROGRAM, code


def names_recorded():
    return [step.span.name for run in read_runs("out.jsonl") for step in run.steps]


def test_a_failing_program_leaves_its_whole_export_in_a_private_file(spanpin, monkeypatch):
    monkeypatch.setenv("OTEL_TRACES_SAMPLER", "always_off")
    monkeypatch.setenv("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT", "5")
    done = spanpin(*RECORD, *program("print('started'); sys.exit(3)"))
    assert (done.returncode, done.stdout, names_recorded()) == (3, "started\n", ["work"])
    assert Path("out.jsonl").stat().st_mode & 0o777 == 0o600
    [scope] = json.loads(Path("out.jsonl").read_text())["resourceSpans"][0]["scopeSpans"]
    assert re.fullmatch("[0-9a-f]{32}", scope["spans"][0]["traceId"])
    assert scope["spans"][0]["attributes"][0]["value"] == {"stringValue": "x" * 99}
    assert scope["scope"]["name"] == "test"


def as_foreground_job():
    os.setsid()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs inherit SIG_IGN


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_an_interrupted_program_may_flush(send):
    command = [SPANPIN, *RECORD, *program(WAIT)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, preexec_fn=as_foreground_job, **pipes) as recorder:
        recorder.stdout.readline()
        send(recorder.pid, signal.SIGINT)
    assert (recorder.returncode, names_recorded()) == (130, ["work"])


def test_ctrl_c_in_a_terminal_reaches_the_program_once():
    terminal, their_end = os.openpty()
    command = [SPANPIN, *RECORD, *program(f"try: {WAIT}\nexcept BaseException: time.sleep(1)")]
    with subprocess.Popen(command, preexec_fn=lambda: os.login_tty(their_end)) as recorder:
        os.read(terminal, 100)
        os.write(terminal, b"\x03")
    assert (recorder.returncode, names_recorded()) == (0, ["work"])


def test_without_a_command_it_records_until_it_is_stopped():
    with subprocess.Popen([SPANPIN, *RECORD, "--port", "0"], stderr=subprocess.PIPE) as recorder:
        url = re.search(r"http://\S+", recorder.stderr.readline().decode())[0]
        urlopen(Request(url, line(1), {"Content-Type": "application/json"})).close()
        with pytest.raises(OSError, match="400"):
            urlopen(Request(url, protobuf(2, 3)[:-9], {"Content-Type": "application/x-protobuf"}))
        recorder.terminate()
        said = recorder.stderr.read().decode()
    assert (recorder.returncode, names_recorded()) == (0, ["step 1", "step 2"])
    assert "cut off" in said


def test_an_existing_file_stops_it_before_the_program_runs(spanpin):
    Path("out.jsonl").write_text("mine")
    done = spanpin(*RECORD, *program("print(1)"))
    assert (done.returncode, done.stdout, Path("out.jsonl").read_text()) == (2, "", "mine")


@pytest.mark.parametrize(
    ("command", "message"), [("true", "nothing arrived"), ("./absent", "absent: No such file")]
)
def test_without_spans_it_says_why_and_leaves_no_file(spanpin, command, message):
    done = spanpin(*RECORD, "--", command)
    assert (done.returncode, message in done.stderr, Path("out.jsonl").exists()) == (2, True, False)
