"""Slow work that a screen runs in the background, on Textual's workers."""

import asyncio
import math
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from textual.widget import Widget
from textual.worker import Worker, get_current_worker

from spanpin.db.store import Cancelled, Store
from spanpin.errors import OUT_OF_MEMORY, SpanpinError

T = TypeVar("T")
ErrorHandler = Callable[[SpanpinError], object]

_POLL_S = 0.002


class Jobs:
    """One screen's unfinished jobs, by name. Textual cancels them when the screen closes."""

    def __init__(self, screen: Widget, store: Store, on_error: ErrorHandler) -> None:
        self._screen = screen
        self._store = store
        self._on_error = on_error
        self._workers: dict[str, Worker[None]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._workers

    def __len__(self) -> int:
        return len(self._workers)

    def start(
        self,
        name: str,
        job: Callable[[], T],
        on_result: Callable[[T], object],
        on_error: ErrorHandler | None = None,
        *,
        delay: float = 0,
        after: str = "",
    ) -> None:
        """Run `job` in a thread, and then one of the callbacks on the screen's message loop.

        An unfinished job of the same name is cancelled, and its callbacks are never called.
        With a `delay` in seconds, only the last of a quick series of jobs is run at all.
        With `after`, it then waits for that job, since each busy thread slows the keys.
        """

        async def work() -> None:
            callback: Callable[[], object] | None
            if delay:
                await asyncio.sleep(delay)
            await self.wait_for(after, math.inf)
            try:
                callback = partial(on_result, await self._in_thread(job))
            except Cancelled:
                callback = None
            except MemoryError:
                callback = partial(on_error or self._on_error, SpanpinError(OUT_OF_MEMORY))
            except SpanpinError as error:
                callback = partial(on_error or self._on_error, error)
            self._screen.call_later(self._finish, get_current_worker(), callback)

        self._workers[name] = self._screen.run_worker(work, group=name, exclusive=True)

    async def wait_for(self, name: str, seconds: float) -> None:
        """Wait until no job of this name is unfinished, but no longer than that."""
        deadline = time.monotonic() + seconds
        while name in self and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_S)

    def cancel(self, name: str) -> None:
        if worker := self._workers.pop(name, None):
            worker.cancel()

    async def _in_thread(self, job: Callable[[], T]) -> T:
        """Cancelling a worker does not stop its thread, so this also interrupts its query."""
        thread_id = None

        def run() -> T:
            nonlocal thread_id
            thread_id = threading.get_ident()
            try:
                return job()
            finally:
                thread_id = None  # the pool gives the thread to another job

        try:
            return await asyncio.to_thread(run)
        except asyncio.CancelledError:
            if (running_in := thread_id) is not None:
                self._store.cancel(running_in)
            raise

    def _finish(self, worker: Worker[None], callback: Callable[[], object] | None) -> None:
        if self._workers.get(worker.group) is not worker:
            return  # replaced or cancelled while its result was waiting in the queue
        del self._workers[worker.group]
        if callback:
            callback()
