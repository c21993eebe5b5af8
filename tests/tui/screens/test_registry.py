import re
from pathlib import Path

import spanpin_tui
from spanpin_tui.screens.registry import screen_named


def test_every_screen_that_is_opened_by_name_exists():
    sources = [path.read_text("utf-8") for path in Path(spanpin_tui.__file__).parent.rglob("*.py")]
    names = set(
        re.findall(r"""(?:self\._?open(?:_form)?|visit)\(\s*["']([a-z ]+)["']""", "".join(sources))
    )
    assert {"tree", "cases", "edit case"} <= names
    assert all(callable(screen_named(name)) for name in names)
