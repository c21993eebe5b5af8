import asyncio
from contextlib import asynccontextmanager

import pytest

from spanpin.db.ingest.loading import Loading
from spanpin_tui.app import Explorer
from spanpin_tui.session import Session
from spanpin_tui.views.styled import text_of


class User:
    """Presses keys, waits as a person would, and reads the screen."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        strips = self.app.screen._compositor.render_strips()
        return "\n".join(strip.text.rstrip() for strip in strips)

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def type(self, text):
        await self.pilot.press(*text)
        await self.settle()

    async def focus(self, label):
        """Go down the form to the field with this label."""
        for _ in range(40):
            focused = self.app.focused
            if f"▸{label}" in self.screen or label in text_of(getattr(focused, "_shown", [[]])[0]):
                return
            await self.press("down")
        pytest.fail(f"no field is called {label}:\n{self.screen}")

    async def settle(self):
        await self.app.typed.join()
        while any(getattr(screen, "jobs", None) for screen in self.app.screen_stack):
            await asyncio.sleep(0.01)
        await self.pilot.pause()

    async def sees(self, text):
        for _ in range(750):
            if text in self.screen:
                return self.screen
            await asyncio.sleep(0.02)
        pytest.fail(f"{text!r} did not appear:\n{self.screen}")


@pytest.fixture
def explore(project):
    @asynccontextmanager
    async def opened(path, run=None, *, size=(80, 24), private=False, filter_="", follow=False):
        loading = Loading([str(path)], project, in_process=True, follow=follow, analyse=True)
        loading.wait(0 if follow else None)
        while not follow and not loading.progress.analysed:
            await asyncio.sleep(0.02)
        try:
            app = Explorer(Session(loading, project, private), filter_, run)
            async with app.run_test(size=size) as pilot:
                user = User(pilot)
                await user.sees("Summary" if run else " span")
                await user.settle()
                yield user
        finally:
            loading.close()

    return opened
