"""One run of the team's agent as a process, with everything it says collected."""

import asyncio
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO

import msgspec

from spanpin.config import FILE_NAME, Project
from spanpin.errors import SpanpinError
from spanpin.formats.reading import Chunk, parse_chunk
from spanpin.formats.sources.listener import Listener
from spanpin.runner.errors import AttemptError, without_keys
from spanpin.spans import Skipped, Span
from spanpin.text import one_line

_FUNCTION = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")
_OUTPUT_TAIL = 4 * 2**20
_FOREIGN_TRACING = ("OTEL_EXPORTER_OTLP_", "OTEL_TRACES_SAMPLER", "TRACEPARENT", "TRACESTATE")


class Output(msgspec.Struct):
    """Filled as the process runs, so that what it did is known even if it is stopped."""

    spans: list[Span] = []
    stdout: str = ""
    start_ns: int = msgspec.field(default_factory=time.time_ns)
    end_ns: int = 0
    unreadable: list[Skipped] = []

    def receive(self, chunk: Chunk) -> None:
        for batch in parse_chunk(chunk):
            self.spans += batch.spans
            self.unreadable += batch.skipped


class AgentProcess:
    def __init__(self, project: Project) -> None:
        settings = project.settings.run
        if settings.tools is None:
            raise SpanpinError(
                f"the agent's real tools could run; in {FILE_NAME} set `run.tools` to `recorded` "
                "(they take their results from spanpin) or `sandboxed` (they can do no harm)"
            )
        self._folder = project.root / settings.folder
        if not self._folder.is_dir():
            raise SpanpinError(f"`run.folder` in {FILE_NAME}: {self._folder} is no folder")
        self._command = (
            [sys.executable, "-m", "spanpin.runner.targets.function_host", settings.agent]
            if _FUNCTION.fullmatch(settings.agent)
            else ["/bin/sh", "-c", settings.agent]
        )

    async def run(self, request: object, variables: Mapping[str, str], output: Output) -> None:
        """Files stand in for pipes: an agent that reads nothing or logs a lot blocks nobody."""
        with (
            tempfile.TemporaryFile() as stdin,
            tempfile.TemporaryFile() as stdout,
            tempfile.TemporaryFile() as stderr,
            Listener(0, output.receive) as listener,
        ):
            stdin.write(msgspec.json.encode(request) + b"\n")
            stdin.seek(0)
            process = await asyncio.create_subprocess_exec(
                *self._command,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=self._folder,
                env=_environment(listener.url) | dict(variables),
                start_new_session=True,
            )
            try:
                with _ending_with_us(process.pid):
                    code = await process.wait()
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)  # with whatever it has started
                output.stdout, output.end_ns = _tail(stdout), time.time_ns()
                await process.wait()
            if code:
                ending = f"exited with {code}" if code > 0 else f"was ended by signal {-code}"
                raise AttemptError(f"the agent {ending}{_last_words(_tail(stderr))}")


@contextmanager
def _ending_with_us(group: int) -> Iterator[None]:
    """A killed spanpin or pytest cleans up nothing, but its end closes this watcher's pipe."""
    command = ["/bin/sh", "-c", f"read _; kill -s KILL -- -{group}"]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watcher:
        try:
            yield
        finally:
            watcher.kill()


def _environment(address: str) -> dict[str, str]:
    """Every span comes here: none goes to the team's collector, and none is sampled away."""
    kept = {name: v for name, v in os.environ.items() if not name.startswith(_FOREIGN_TRACING)}
    direct = ",".join(filter(None, [kept.get("no_proxy") or kept.get("NO_PROXY"), "127.0.0.1"]))
    return kept | {
        "OTEL_SDK_DISABLED": "false",
        "OTEL_TRACES_SAMPLER": "always_on",
        "OTEL_TRACES_EXPORTER": "otlp",
        "OTEL_METRICS_EXPORTER": "none",
        "OTEL_LOGS_EXPORTER": "none",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
        "OTEL_EXPORTER_OTLP_ENDPOINT": address,
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{address}/v1/traces",
        "OTEL_BSP_SCHEDULE_DELAY": "50",
        "NO_PROXY": direct,
        "no_proxy": direct,
    }


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _OUTPUT_TAIL))
    return file.read().decode(errors="replace")


def _last_words(stderr: str) -> str:
    """Python ends a crash with its cause; Node and Java put a stack or a version below it."""
    lines = without_keys(stderr).strip().splitlines()[-50:]
    causes = [line for line in lines if re.match(r"[\w.$]*(Error|Exception)\b", line)]
    return f": {one_line((causes or lines)[-1])}" if lines else ""
