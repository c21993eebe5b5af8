import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from spanpin import units, yaml_editing, yaml_files
from spanpin.config import Project
from spanpin.errors import SpanpinError

TEXT = st.text(st.characters(exclude_categories=["Cs"]), max_size=12) | st.sampled_from(
    ["no", "1e3", "2026-01-01", "a\n# b\n\n", " x\ny", "=", "<<", "~", "12:30", "0o7"]
)
KEYS = st.sampled_from("abcde")
VALUES = st.recursive(
    TEXT | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
DOCUMENTS = st.dictionaries(KEYS, VALUES, min_size=1)


@given(st.dictionaries(TEXT, VALUES))
def test_any_text_reads_back(document):
    assert yaml_files.parse(yaml_files.dump(document), "") == document


@given(DOCUMENTS, DOCUMENTS)
@example({"a": None}, {"b": None, "a": "\n"})
@example({"a": "x\n\n"}, {"a": "x\n\n", "b": 1})
@example({"a": None, "b": 1}, {"b": 1, "c": None})
def test_an_edit_gives_the_new_document_and_keeps_comments(before, after):
    text = yaml_editing.edited(f"# für uns\n{yaml_files.dump(before)}", before, after)
    assert yaml_files.parse(text, "") == after
    assert yaml_editing.comments(text) == [(1, "# für uns")]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("suite:\n  cases: x\n  ownr: y\n", r"spanpin.yaml:3: .*unknown field `ownr`"),
        ("traces:\n  rates: {USD: 0.9}\n", "needs `currency`"),
        ("version: 7\nfuture: 1\n", "upgrade spanpin"),
        ("suite: [\n", "spanpin.yaml:2"),
    ],
)
def test_a_fault_in_the_settings_names_its_line(tmp_path, text, problem):
    (tmp_path / "spanpin.yaml").write_text(text)
    with pytest.raises(SpanpinError, match=problem):
        Project.find()


def test_settings_are_found_above_and_as_windows_saves_them(tmp_path):
    (tmp_path / "spanpin.yaml").write_bytes("\ufeffsuite:\r\n  owner: Büro\r\n".encode())
    project = Project.find(tmp_path / "a" / "b")
    assert (project.root, project.settings.suite.owner) == (tmp_path, "Büro")


def test_figures():
    durations = [units.duration(ms) for ms in (None, 0.3, 992, 1997, 59_990, 3_700_000)]
    assert durations == ["–", "0.3ms", "992ms", "2.00s", "1m00s", "1h01m"]
    assert units.money({"USD": 0.000119, "EUR": 12}, estimated=True) == "~€12.00 + $0.000119"
    assert (units.money({}), units.count(None), units.count(0)) == ("–", "–", "0")


def test_editing_a_list_rewrites_only_the_items_that_differ():
    text = "steps:\n- a: 1  # gone\n# about b\n- {b: 2}\n- c:\n    - 3\n# the end\nlast: 1\n"
    before = yaml_files.parse(text, "")
    after = before | {"steps": [{"b": 2}, {"c": 4}, {"d": 5}]}
    assert yaml_editing.edited(text, before, after) == (
        "steps:\n# gone\n# about b\n- {b: 2}\n- c: 4\n- d: 5\n# the end\nlast: 1\n"
    )


@given(DOCUMENTS)
def test_a_compacted_document_reads_back_and_can_be_edited(document):
    text = yaml_editing.compacted(yaml_files.dump(document), dict.fromkeys(document, 0))
    assert yaml_files.parse(text, "") == document
    after = dict.fromkeys(document, 1)
    assert yaml_files.parse(yaml_editing.edited(text, document, after), "") == after


def test_compacting_leaves_comments_long_texts_and_outer_levels_alone():
    text = """\
für:
  a: 1
steps:
  - small:
      a: ü, ö
      b:
        - 1
    noted:
      a: 1  # why
    lines:
      a: |
        one
"""
    small = "small:\n      a: ü, ö\n      b:\n        - 1"
    expected = text.replace(small, "small: {a: 'ü, ö', b: [1]}")
    assert yaml_editing.compacted(text, {"steps": 2}) == expected


def test_a_long_list_of_short_values_fills_its_lines():
    document = {"names": [f"name {number}" for number in range(30)], "last": 1}
    text = yaml_editing.compacted(yaml_files.dump(document), {"names": 0})
    assert yaml_files.parse(text, "") == document
    assert len(text.splitlines()) == 5
