import asyncio
import threading

from spanpin_tui.screens.pin.shrinking import ShrinkPage
from tests.store.runner.support import make_project
from tests.support.shrinking import REFUSAL, repeats_recording, serving_model, shop_case, store

CASE = shop_case()


def open_page(user, stored, url):
    project = make_project(model={"url": url, "name": "m"}, parallel=1)
    user.app.push_screen(ShrinkPage(user.app.session, stored, project))


async def test_it_shows_the_diff_and_one_key_writes(explore, incidents):
    stored = store(CASE)
    with serving_model(repeats_recording(CASE)) as (url, _):
        async with explore(incidents / "account-deleted.jsonl") as user:
            open_page(user, stored, url)
            assert "10 of 10 attempts before, 10 of 10 after" in await user.sees("is left")
            await user.press("escape")
            assert "Not written yet" in user.screen
            assert stored.path.read_text() == stored.text
            await user.press("w")
            assert "Wrote refunded.yaml" in user.screen
            assert "weather" not in stored.path.read_text()
            await user.press("escape")
            assert not isinstance(user.app.screen, ShrinkPage)


async def test_it_shows_progress_and_escape_stops_it(explore, incidents):
    stored, steady, released = store(CASE), repeats_recording(CASE), threading.Event()

    def decide(request):
        if len(requests) > 22:
            released.wait(30)
        return steady(request)

    with serving_model(decide) as (url, requests):
        async with explore(incidents / "account-deleted.jsonl") as user:
            open_page(user, stored, url)
            assert "trying without" in await user.sees("22 of 280")
            await user.press("escape")
            assert not isinstance(user.app.screen, ShrinkPage)
            await asyncio.sleep(0.3)
            released.set()
    assert len(requests) == 23
    assert stored.path.read_text() == stored.text


async def test_it_says_why_a_case_cannot_shrink(explore, incidents):
    case = shop_case(expect={"forbid_tools": ["refund_order"]})
    with serving_model(lambda _: REFUSAL) as (url, _):
        async with explore(incidents / "account-deleted.jsonl") as user:
            open_page(user, store(case), url)
            assert " w write" not in await user.sees("0 of 10 attempts")
