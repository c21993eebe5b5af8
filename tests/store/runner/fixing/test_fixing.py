import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanpin.cases.upkeep.history import read_history
from spanpin.config import Project
from spanpin.errors import SpanpinError
from spanpin.runner.api import Runner
from spanpin.runner.fixing.agent_files import AgentFiles, find_texts
from spanpin.runner.fixing.comparison import Comparison
from spanpin.runner.fixing.edits import PROMPT, TextEdit, sentences
from spanpin.runner.fixing.trial import Trial
from spanpin.runner.overrides import may_be_saved, save_target, verdicts_that_count, with_options
from spanpin.runner.results import Attempt
from tests.store.runner.support import ROOT, TOOLS, make_case, make_project, scripted_model

MODEL = {"url": "http://127.0.0.1:1/v1", "name": "m"}
"""For tests that send no request."""
RULES = "You run accounts. Act at once.\nBe brief. The customer is {}."


def case_with(system, **fields):
    messages = [{"role": "user", "text": "No more mail."}]
    return make_case(input={"system": system, "messages": messages, "tools": TOOLS}, **fields)


@given(st.text(" .\n\r!ab"))
def test_sentences_lose_nothing(text):
    assert "".join(sentences(text)) == text


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("Act at once.", "Ask first."),
        lambda text: text.replace("\nBe brief.", ""),
        lambda text: f"{text}\n\nNever delete.",
        lambda text: text.replace("Be brief.", "Be brief. Be kind.") + " Sign off.",
    ],
)
def test_an_edit_carries_over_to_another_customers_prompt(edit):
    ada, ben = RULES.format("Ada"), RULES.format("Ben")
    made = TextEdit(PROMPT, ada, edit(ada))

    assert made.applied_to(ben) == edit(ben)
    assert made.applied_to("You book flights. Act at once.") == "You book flights. Act at once."


def test_a_trial_reaches_the_model_but_neither_the_history_nor_other_agents():
    ada, ben = case_with(RULES.format("Ada")), case_with(RULES.format("Ben"), id="ben")
    with scripted_model("Are you sure?") as (url, requests):
        project = make_project(model={"url": url, "name": "m"})
        trial = Trial(project, ada)
        trial.change(PROMPT, ada.input.system.replace("Act at once", "Ask first") + "\n")
        reached = trial.reached([ben, case_with("You book flights.", id="other")])
        trial.change("delete_account", "Only on request.")
        [result] = Runner(project, edits=trial.edits).run(reached)

    assert (result.case.id, result.verdict, read_history(project)) == ("ben", "pass", {})
    assert requests[0]["messages"][0]["content"] == ben.input.system.replace(
        "Act at once", "Ask first"
    )
    assert requests[0]["tools"][1]["function"]["description"] == "Only on request."
    later = Trial(project, ada)
    assert (later.edits, later.undone) == ([], trial.edits)


YAML_TOOLS = """# ours
tools:
  - name: get_profile
    description: Erase an account.
  - description: >-
      Erase an
      account.
    name: delete_account  # careful
"""


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "tools.yaml",
            YAML_TOOLS,
            YAML_TOOLS.replace(">-\n      Erase an\n      account.", '"Nur \\"auf\\" Wunsch."'),
        ),
        (
            "tools.json",
            text := json.dumps([{"function": tool} for tool in TOOLS], indent="\t"),
            text.replace("Erase an account.", 'Nur \\"auf\\" Wunsch.'),
        ),
    ],
    ids=["yaml", "json"],
)
def test_keeping_a_trial_changes_only_its_texts_in_the_files(name, before, after):
    Path(name).write_text(before)
    Path("prompt.md").write_text("Act at once.\n")
    project = make_project(model=MODEL | {"tools": name, "system_prompt": "prompt.md"})
    trial = Trial(project, make_case())
    trial.change("delete_account", 'Nur "auf" Wunsch.')
    trial.change(PROMPT, "Ask first.")
    assert Path(name).read_text() == before
    trial.write_to_files()

    assert (Path(name).read_text(), Path("prompt.md").read_text()) == (after, "Ask first.\n")
    assert trial.edits == []


def test_a_file_that_has_changed_since_the_trial_is_left_alone():
    Path("prompt.md").write_text("Act at once.")
    trial = Trial(make_project(model=MODEL | {"system_prompt": "prompt.md"}), make_case())
    trial.change(PROMPT, "Ask first.")
    Path("prompt.md").write_text("A colleague's new prompt.")
    with pytest.raises(SpanpinError, match="does not fit"):
        trial.write_to_files()

    assert (Path("prompt.md").read_text(), len(trial.edits)) == ("A colleague's new prompt.", 1)


def test_a_prompt_is_found_in_source_code_and_not_in_its_copies(tmp_path):
    prompt = 'You run the accounts of a shop. Say "hello" to Ada first.\nNever make things up.'
    files = {
        "src/agent.py": 'import x\nP = ("You run the accounts of a shop. "\n'
        '  f"Say \\"hello\\" to {name} first.\\nNever make things up.")',
        "src/tools.ts": "// tools\nexport const delete_account = tool('Reworded since.')",
        **dict.fromkeys(["cases/a.yaml", "export.jsonl", "node_modules/a.js", ".git/a"], prompt),
    }
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    Path("logo.png").write_bytes(b"\xff\xd8")
    texts = {PROMPT: prompt, "delete_account": "Erase an account.", "refund": "Pay back."}

    assert find_texts(texts, tmp_path, [Path("cases")]) == {
        PROMPT: [(tmp_path / "src/agent.py", 2, False)],
        "delete_account": [(tmp_path / "src/tools.ts", 2, False)],
        "refund": [],
    }


def test_the_agents_own_file_comes_first_and_documentation_hides_none(tmp_path):
    prompt = "You run the accounts of a shop. Never make things up."
    (tmp_path / "docs").mkdir()
    for name in ("README.md", "docs/agent.md", "other.py", "plain.py"):
        (tmp_path / name).write_text(prompt if name.endswith(".md") else prompt[:31])
    found = find_texts({PROMPT: prompt}, tmp_path, [], "python plain.py")[PROMPT]

    assert [line.path.name for line in found] == ["plain.py", "other.py", "README.md", "agent.md"]


def test_the_prompt_that_the_agent_reads_comes_before_an_old_copy():
    example = ROOT / "docs/example"
    recorded = {PROMPT: (example / "prompt.fixed.md").read_text()}
    found = find_texts(recorded, example, [example / "evals"], "agent:answer")[PROMPT]

    assert [line.path.name for line in found] == ["prompt.md", "prompt.fixed.md"]


@pytest.fixture
def edited(tmp_path):
    (path := tmp_path / "agent.py").write_bytes(b"old\r\n")
    path.chmod(0o750)
    files = AgentFiles(tmp_path)
    files.write(path, files.watch(path), "newer")
    with files.editing(path):
        path.write_text("new")
    return files, path


def test_undoing_restores_an_agents_file_and_redoing_the_edit(edited):
    files, path = edited
    files.toggle()
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"old\r\n", 0o750)
    files.toggle()
    assert path.read_text() == "new"


@pytest.mark.parametrize(("toggles", "then"), [(0, b"old\r\n"), (1, b"new"), (2, b"old\r\n")])
def test_neither_undo_nor_redo_overwrites_a_change_from_outside(edited, toggles, then):
    files, path = edited
    for _ in range(toggles):
        files.toggle()
    left = path.read_bytes()
    path.write_text("outside")
    files.refresh()
    with files.editing(path):  # only looked at
        pass
    with pytest.raises(SpanpinError, match=r"agent\.py was changed outside"):
        files.toggle()
    assert path.read_text() == "outside"
    path.write_bytes(left)
    files.toggle()
    assert path.read_bytes() == then


def test_an_edit_on_top_of_an_outside_change_is_undone_only_as_far_as_that(edited):
    files, path = edited
    path.write_text("outside")
    with pytest.raises(SpanpinError, match="changed outside"):
        files.write(path, "new", "from a text box that was open meanwhile")
    files.write(path, "outside", "outside, and more")
    files.toggle()

    assert path.read_text() == "outside"


def test_a_result_belongs_to_the_edits_that_it_ran_with():
    case, found = make_case(runs=2), Comparison()

    def run(outcome):
        found.start([case])
        found.add(case, Attempt(outcome))
        assert found.verdict(case.id) is None
        found.add(case, Attempt(outcome))

    run("fail")
    found.set_edits([TextEdit(PROMPT, "a", "b")])
    run("pass")
    assert found.change(case.id) == "fixed"
    found.set_edits([])

    assert (found.verdict(case.id), found.before[case.id].verdict) == (None, "fail")
    found.set_edits([TextEdit(PROMPT, "a", "b")])
    assert found.change(case.id) == "fixed"
    found.set_edits([TextEdit(PROMPT, "a", "c")])
    assert found.verdict(case.id) is None


@pytest.mark.parametrize(
    ("configured", "options", "counted"),
    [
        ({"agent": "a"}, {"agent": "b"}, {"pass", "fail", "error"}),
        ({"agent": "a", "model": MODEL}, {"model": "m"}, {"fail"}),
        ({"agent": "a", "model": MODEL}, {"system_prompt": Path("try.md")}, set()),
        ({"model": MODEL | {"tools": "t.json"}}, {"tools": Path("try.json")}, set()),
        (
            {"model": MODEL | {"tools": "t.json"}},
            {"tools": Path("t.json")},
            {"pass", "fail", "error"},
        ),
        ({}, {"model_url": MODEL["url"], "tools": Path("t.json")}, {"pass", "fail", "error"}),
    ],
)
def test_only_what_ships_can_pass_in_the_history(configured, options, counted):
    project = make_project(**configured)
    assert set(verdicts_that_count(project, with_options(project, **options))) == counted


def test_a_saved_target_keeps_the_files_comments_and_takes_no_key(tmp_path, monkeypatch):
    Path("spanpin.yaml").write_text("# ours\nrun:\n  parallel: 2  # slow\n")
    Path("bot").mkdir()
    monkeypatch.chdir("bot")
    project = Project.find()
    save_target(with_options(project, agent='node a.js "$SPANPIN_TEXT"'))
    run = Project.find().settings.run

    assert (run.agent, run.folder, run.parallel) == ('node a.js "$SPANPIN_TEXT"', "bot", 2)
    assert "parallel: 2  # slow" in (tmp_path / "spanpin.yaml").read_text()
    assert not may_be_saved(with_options(project, agent="API_KEY=abc123 node a.js"))
    assert not may_be_saved(with_options(project, model_url="http://u:p@127.0.0.1:1/v1"))
