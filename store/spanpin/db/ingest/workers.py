"""Parse in other processes, so that the interpreter of the user interface stays free."""

import gc
import multiprocessing
import os
import shutil
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import msgspec

from spanpin.config.traces import TraceSettings
from spanpin.db.ingest.byte_queue import ByteQueue
from spanpin.db.rows import RowBatch
from spanpin.errors import OUT_OF_MEMORY, SpanpinError
from spanpin.formats.limits import MB
from spanpin.formats.sources.parts import Part

T = TypeVar("T")

_BYTES_AHEAD = 4 * MB  # enough to keep parsing while the other side is still starting
_PARENT_EXIT_S = 5
_STARTING_S = 0.4
_DIED = "the parser stopped; the machine may be out of memory"


class Job(msgspec.Struct):
    parts: list[Part]
    follow: bool = False
    spares_a_core: bool = False
    """At first, while the explorer starts."""


class Worker:
    """A parser in another process or thread, and the two pipes that lead to it.

    One pipe takes a job and returns its rows. The other takes calls, so that they do not wait
    for the job.
    """

    def __init__(
        self, trace_settings: TraceSettings, spill_folder: str, *, in_process: bool
    ) -> None:
        self._job_pipe, their_job_pipe = multiprocessing.Pipe()
        self._call_pipe, their_call_pipe = multiprocessing.Pipe()
        self._calling = threading.Lock()
        self._process = None
        self._was_stopped = False
        serve = partial(_serve, their_job_pipe, their_call_pipe, trace_settings)
        if in_process:
            threading.Thread(target=serve, daemon=True).start()
            return
        can_fork = sys.platform == "linux" and threading.active_count() == 1
        context: Any = multiprocessing.get_context("fork" if can_fork else "spawn")
        self._process = context.Process(target=_as_process, args=(serve, spill_folder), daemon=True)
        self._process.start()
        their_job_pipe.close()
        their_call_pipe.close()

    def assign(self, job: Job) -> None:
        self._job_pipe.send_bytes(msgspec.msgpack.encode(job))

    def receive(self) -> RowBatch:
        return self._receive_rows(self._job_pipe)

    def call(self, task: Callable[..., RowBatch], *arguments: object) -> RowBatch:
        """Have the worker run a module's function, with the trace settings as last argument."""
        with self._calling:
            with suppress(OSError):  # receiving will report it
                self._call_pipe.send((task, arguments))
            return self._receive_rows(self._call_pipe)

    def _receive_rows(self, pipe: Connection) -> RowBatch:
        try:
            message = pipe.recv_bytes()
        except (EOFError, OSError):
            raise SpanpinError("loading has stopped" if self._was_stopped else _DIED) from None
        rows_or_error: RowBatch | str = msgspec.msgpack.decode(message, type=RowBatch | str)
        if isinstance(rows_or_error, str):
            raise SpanpinError(rows_or_error)
        return rows_or_error

    def stop(self) -> None:
        self._was_stopped = True
        _shut_down(self._job_pipe)
        _shut_down(self._call_pipe)
        if self._process:
            self._process.kill()
            self._process.join()


def share_out(
    workers: Sequence[Worker], items: Iterable[T], work: Callable[[Worker, T], object]
) -> None:
    """Do the work for each item, in a thread for each worker."""
    waiting = iter(list(items))

    def keep_working(worker: Worker) -> None:
        for item in waiting:
            work(worker, item)

    with ThreadPoolExecutor(len(workers)) as threads:
        list(threads.map(keep_working, workers))


def _shut_down(pipe: Connection) -> None:
    """Wake the threads that are blocked on either end, which `close` would not do."""
    with suppress(OSError), socket.socket(fileno=os.dup(pipe.fileno())) as underlying:
        underlying.shutdown(socket.SHUT_RDWR)


def _as_process(serve: Callable[[], None], spill_folder: str) -> None:
    """Serve until the parent ends. If it was killed, remove the files that it spilled."""
    parent: Any = multiprocessing.parent_process()

    def end(timeout: float | None) -> None:
        parent.join(timeout)
        if not parent.is_alive():
            shutil.rmtree(spill_folder, ignore_errors=True)
        os._exit(0)

    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_IGN)
    # `timeout` and service managers signal the whole group, and someone must outlive the parent.
    signal.signal(signal.SIGTERM, lambda *_: end(_PARENT_EXIT_S))
    os.nice(2)  # keys come first, but a busy host must not starve the load
    gc.freeze()
    gc.set_threshold(200_000)  # runs hold no cycles, so collecting only costs time
    threading.Thread(target=serve, daemon=True).start()
    end(timeout=None)


def _serve(job_pipe: Connection, call_pipe: Connection, trace_settings: TraceSettings) -> None:
    threading.Thread(target=_run_job, args=(job_pipe, trace_settings), daemon=True).start()
    with suppress(EOFError, OSError), call_pipe:
        while True:
            task, arguments = call_pipe.recv()
            call_pipe.send_bytes(_answer(task, arguments, trace_settings))


def _answer(
    task: Callable[..., RowBatch], arguments: Sequence[object], trace_settings: TraceSettings
) -> bytes:
    try:
        return msgspec.msgpack.encode(task(*arguments, trace_settings))
    except Exception as error:
        return _failure(error)


def _failure(error: Exception) -> bytes:
    if isinstance(error, MemoryError):
        return msgspec.msgpack.encode(OUT_OF_MEMORY)
    is_ours = isinstance(error, SpanpinError)
    return msgspec.msgpack.encode(str(error) if is_ours else f"loading failed: {error!r}")


def _run_job(pipe: Connection, trace_settings: TraceSettings) -> None:
    outbox: ByteQueue[bytes] = ByteQueue(_BYTES_AHEAD)
    threading.Thread(target=_deliver, args=(outbox, pipe), daemon=True).start()
    try:
        from spanpin.db.ingest.tasks import read_parts  # the first screen needs no parser

        job = msgspec.msgpack.decode(pipe.recv_bytes(), type=Job)
        batches = read_parts(job.parts, trace_settings, follow=job.follow)
        if job.spares_a_core and sys.platform == "linux":
            batches = _sparing_a_core(batches)
        for message in map(msgspec.msgpack.encode, batches):
            if not outbox.put(message, len(message)):
                break
    except Exception as error:
        outbox.put(_failure(error), 0)
    outbox.close()


def _sparing_a_core(batches: Iterator[RowBatch]) -> Iterator[RowBatch]:
    """Keep this thread off one core at first. Priority alone does not keep a core free."""
    cores, until = os.sched_getaffinity(0), time.monotonic() + _STARTING_S
    _run_on(cores - {min(cores)})
    for batch in batches:
        yield batch
        if time.monotonic() > until:
            break
    _run_on(cores)
    yield from batches


def _run_on(cores: set[int]) -> None:
    with suppress(OSError):  # there may be no other core
        os.sched_setaffinity(0, cores)


def _deliver(outbox: ByteQueue[bytes], pipe: Connection) -> None:
    with suppress(OSError):
        while messages := outbox.take_all():
            for message in messages:
                pipe.send_bytes(message)
    outbox.close()
