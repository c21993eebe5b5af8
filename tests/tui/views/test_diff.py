from spanpin.runs.diff import Diff, SetupChange
from spanpin_tui.views.diff import diff
from spanpin_tui.views.styled import text_of


def changed_lines(a, b):
    report = diff(Diff("a", "b", [SetupChange("system prompt", a, b, True)], [], None), 80)
    lines = [text_of(entry.line) for entry in report]
    return [line.strip() for line in lines if line.startswith("    ")]


def test_a_small_change_in_a_prompt_of_one_long_line_is_shown_alone():
    rules = "Be kind. " * 5000
    found = changed_lines(f"{rules}Ask first. {rules}", f"{rules}Never ask. {rules}")
    assert found == ["- Ask first.", "+ Never ask."]


def test_a_huge_change_is_cut_with_a_note():
    found = changed_lines("", "word " * 100_000)
    assert (len(found), "The rest is left out" in found[-1]) == (501, True)
