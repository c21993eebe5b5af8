"""Parse in other processes, so that the interpreter of the user interface stays free."""

import gc
import multiprocessing
import os
import queue
import shutil
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from spanpin.config.traces import TraceSettings
from spanpin.errors import SpanpinError

if TYPE_CHECKING:
    from spanpin.db.rows import RowBatch
    from spanpin.formats.chunks import Chunk

_SPANS_PER_HANDOVER = 1000
_HANDOVERS_AHEAD = 8  # enough to keep parsing while the other side is still starting


class Job(Struct):
    """Every worker frames all sources, which is cheap, and parses its own share of the chunks."""

    sources: list[str]
    share: int = 0
    shares: int = 1
    follow: bool = False


class Worker:
    """Two sockets lead to it: a job goes down one and rows come back, and the other reworks runs.

    Sockets, since a message of any size crosses one in a single call that frees the GIL.
    """

    def __init__(
        self, trace_settings: TraceSettings, spill_folder: str, *, in_process: bool
    ) -> None:
        self.stream, their_stream = socket.socketpair()
        self._calls, their_calls = socket.socketpair()
        self._process = None
        serve = partial(_serve, their_stream, their_calls, trace_settings)
        if in_process:
            threading.Thread(target=serve, daemon=True).start()
            return
        can_fork = sys.platform == "linux" and threading.active_count() == 1
        context: Any = multiprocessing.get_context("fork" if can_fork else "spawn")
        self._process = context.Process(target=_as_process, args=(serve, spill_folder), daemon=True)
        self._process.start()
        their_stream.close()
        their_calls.close()

    def assign(self, job: Job) -> None:
        _send(self.stream, msgspec.msgpack.encode(job))

    def receive(self) -> "RowBatch":
        return _as_rows(_receive(self.stream))

    def rework(self, recorded: memoryview) -> "RowBatch":
        _send(self._calls, recorded)
        return _as_rows(_receive(self._calls))

    def stop(self) -> None:
        for channel in (self.stream, self._calls):
            with suppress(OSError):
                channel.shutdown(socket.SHUT_RDWR)
        if self._process:
            self._process.kill()
            self._process.join()


def _as_rows(message: bytearray) -> "RowBatch":
    from spanpin.db.rows import RowBatch

    answer: RowBatch | str = msgspec.msgpack.decode(message, type=RowBatch | str)
    if isinstance(answer, str):
        raise SpanpinError(answer)
    return answer


def _send(channel: socket.socket, message: bytes | memoryview) -> None:
    channel.sendall(len(message).to_bytes(8))
    channel.sendall(message)


def _receive(channel: socket.socket) -> bytearray:
    return _read_exactly(channel, int.from_bytes(_read_exactly(channel, 8)))


def _read_exactly(channel: socket.socket, size: int) -> bytearray:
    message = bytearray(size)
    rest = memoryview(message)
    while rest:
        if not (received := channel.recv_into(rest, len(rest), socket.MSG_WAITALL)):
            raise ConnectionError("the parser stopped; the machine may be out of memory")
        rest = rest[received:]
    return message


def _as_process(serve: Callable[[], None], spill_folder: str) -> None:
    """If the parent is killed, its workers are still there to remove what it spilled."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    os.nice(2)  # keys come first, but a busy host must not starve the load
    gc.freeze()
    gc.set_threshold(200_000)  # runs hold no cycles, so collecting only costs time
    threading.Thread(target=serve, daemon=True).start()
    if parent := multiprocessing.parent_process():
        parent.join()
    shutil.rmtree(spill_folder, ignore_errors=True)
    os._exit(0)


def _serve(stream: socket.socket, calls: socket.socket, trace_settings: TraceSettings) -> None:
    from spanpin.db import rows

    threading.Thread(target=_parse, args=(stream, trace_settings), daemon=True).start()
    with suppress(OSError), calls:
        while True:
            spans = rows.spans_of(rows.from_streams([memoryview(_receive(calls))]))
            _send(calls, msgspec.msgpack.encode(rows.rows_of(spans, trace_settings)))


def _parse(stream: socket.socket, trace_settings: TraceSettings) -> None:
    outbox: queue.Queue[bytes] = queue.Queue(_HANDOVERS_AHEAD)
    threading.Thread(target=_deliver, args=(outbox, stream), daemon=True).start()
    try:
        job = msgspec.msgpack.decode(_receive(stream), type=Job)
        for rows in parse_chunks(_chunks_of(job), trace_settings):
            outbox.put(msgspec.msgpack.encode(rows))
    except Exception as error:
        plain = isinstance(error, SpanpinError)
        outbox.put(msgspec.msgpack.encode(str(error) if plain else f"loading failed: {error!r}"))
    outbox.put(b"")


def _deliver(outbox: "queue.Queue[bytes]", stream: socket.socket) -> None:
    with suppress(OSError):
        for message in iter(outbox.get, b""):
            _send(stream, message)


def _chunks_of(job: Job) -> Iterator["Chunk | None"]:
    from spanpin.formats.reading import read_chunks

    if job.follow:
        from spanpin.formats.sources.following import follow_chunks

        yield from follow_chunks(job.sources)
    else:
        chunks = (chunk for source in job.sources for chunk in read_chunks(source))
        yield from islice(chunks, job.share, None, job.shares)
        yield None


def parse_chunks(
    chunks: Iterable["Chunk | None"], trace_settings: TraceSettings
) -> Iterator["RowBatch"]:
    """None among the chunks says that no more input is waiting."""
    from spanpin.db.rows import rows_of
    from spanpin.formats.chunks import Batch
    from spanpin.formats.reading import parse_chunk

    waiting, size, enough = Batch(), 0, 1

    def handover(*, caught_up: bool = False) -> "RowBatch":
        nonlocal waiting, size, enough
        rows = rows_of(waiting.spans, trace_settings)
        rows.skipped += waiting.skipped
        rows.bytes_read, rows.caught_up = size, caught_up
        waiting, size, enough = Batch(), 0, _SPANS_PER_HANDOVER
        return rows

    idle = False
    for chunk in chunks:
        if chunk is None:
            if not idle:
                yield handover(caught_up=True)
        else:
            size += chunk.size
            more_may_take_long = not os.path.isfile(chunk.source)  # noqa: PTH113
            for batch in parse_chunk(chunk):
                waiting.spans += batch.spans
                waiting.skipped += batch.skipped
                if len(waiting.spans) >= enough or more_may_take_long:
                    yield handover()
        idle = chunk is None
