"""Keys take effect in the order in which they were typed.

A slow link delivers them in bursts. Textual would hand a whole burst to the widget that has the
focus now, so that `/status` would run the commands s, t and a before the filter had opened.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from textual import events
from textual.app import App
from textual.message_pump import MessagePump

from spanpin_tui.screens.page import Page

_MAX_HOLD_S = 2


async def feed_in_order(
    app: App[Any],
    typed: "asyncio.Queue[events.Event]",
    dispatch: Callable[[events.Event], Awaitable[None]],
) -> None:
    while True:
        event = await typed.get()
        screen, focused = app.screen, app.focused
        idle = [one for one in app.screen_stack if isinstance(one, Page) and "open" not in one.jobs]
        await dispatch(event)
        for node in (focused or screen).ancestors_with_self:
            if node.is_running:
                await _caught_up(node)
        # Keys typed ahead are meant for the screen that this key opens.
        for page in idle:
            await page.jobs.wait_for("open", _MAX_HOLD_S)
        if app.screen_stack and app.screen is not screen:  # none is left after a quit
            await _caught_up(app.screen)
        typed.task_done()


def _resolve(future: "asyncio.Future[Any]") -> None:
    """Textual inspects a callback's signature. It remembers a function's, but not a built-in's."""
    future.set_result(None)


async def _caught_up(node: MessagePump) -> None:
    """Wait until it has handled all that was sent to it so far, or has been removed."""
    reached: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
    if node.call_later(_resolve, reached):
        removed = () if isinstance(node, App) else (node.task,)
        await asyncio.wait((reached, *removed), return_when=asyncio.FIRST_COMPLETED)
