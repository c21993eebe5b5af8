from spanpin_tui.views.file_diff import file_diff
from spanpin_tui.views.styled import masked, text_of, width_of


def test_changes_stand_in_their_context_with_line_numbers():
    before = "".join(f"line {number}\n" for number in range(1, 13))
    after = before.replace("line 6\nline 7\n", "new\n")
    assert [text_of(line) for line in file_diff(before, after, 40)] == [
        "      … 3 unchanged lines",
        " 4  4   line 4",
        " 5  5   line 5",
        " 6    - line 6",
        " 7    - line 7",
        "    6 + new",
        " 8  7   line 8",
        " 9  8   line 9",
        "      … 3 unchanged lines",
    ]


def test_the_same_text_has_no_diff():
    assert file_diff("a\nb\n", "a\r\nb\r\n", 40) == []


def test_long_lines_wrap_and_stay_text():
    lines = file_diff("", "secret " * 20 + "\x1b[2J", 30)
    assert max(map(width_of, lines)) <= 30
    assert "".join(map(text_of, lines)).count("secret") == 20
    assert "\x1b" not in "".join(map(text_of, lines))
    assert "secret" not in "".join(text_of(masked(line)) for line in lines)
