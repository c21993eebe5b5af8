from spanpin.cases.case_file import read_case
from spanpin.config import Project
from tests.support.traces import Trace, export


def run_of(message, result="ok", number=1):
    trace = Trace(f"r-{number}")
    trace.model(asked=message, says="Done")
    trace.tool("refund", {"amount": 5}, result=result)
    return trace


TO_THE_PREVIEW = ("G", "c", "ctrl+s")


def written(project):
    [path] = project.cases.rglob("*.yaml")
    return read_case(path)


async def test_each_doubtful_word_takes_one_key(explore, project):
    (project.root / "spanpin.yaml").write_text("# ours\nredaction:\n  allow: [Acme]  # the shop\n")
    trace = run_of("my zorblat broke. please tell eilidh about the quuxinator")
    async with explore(export("run.jsonl", trace), "r-1") as user:
        await user.press(*TO_THE_PREVIEW)
        screen = await user.sees("3 of 3 open")
        assert "The request changes" in screen
        assert screen.index("my zorblat broke.") < screen.index("ORIGINAL")
        await user.press("x", "y", "w")
        await user.sees("0 of 3 open")
        await user.press("ctrl+s")
        await user.sees("Wrote")
    text = written(project).input.messages[0].text
    assert [word in text for word in ("zorblat", "eilidh", "quuxinator")] == [True, False, True]
    assert Project.find(project.root).settings.redaction.vocabulary == ["quuxinator"]
    assert "allow: [Acme]  # the shop" in (project.root / "spanpin.yaml").read_text()


async def test_a_kind_or_a_field_is_kept_at_once_but_not_its_certain_values(explore, project):
    result = {"albums": ["Afrociberdelia", "Barulhinho"], "email": "ute@firma.de"}
    async with explore(
        export("run.jsonl", run_of("a zorblat and a quuxinator", result)), "r-1"
    ) as user:
        await user.press(*TO_THE_PREVIEW)
        await user.sees("4 of 4 open")
        await user.press("K")
        await user.sees("2 of 4 open")
        await user.press("n", "n", "F")
        await user.sees("0 of 4 open")
        await user.press("ctrl+s")
        await user.sees("Wrote")
    assert written(project).kept == ["zorblat", "quuxinator", "Afrociberdelia", "Barulhinho"]


async def test_a_word_of_many_customers_is_not_asked_about(explore):
    runs = [run_of("my zorblat broke", number=number) for number in range(1, 22)]
    async with explore(export("runs.jsonl", *runs), "r-1") as user:
        await user.press(*TO_THE_PREVIEW)
        await user.sees("No personal data was found")


async def test_an_unjudged_language_is_written_only_on_purpose(explore, project):
    async with explore(export("run.jsonl", run_of("我的包裹还没到")), "r-1") as user:
        await user.press(*TO_THE_PREVIEW)
        await user.sees("Language not checked")
        await user.press("ctrl+s")
        await user.sees("to write it anyway")
        assert not list(project.cases.rglob("*.yaml"))
        await user.press("ctrl+s")
        await user.sees("Wrote")


def test_yes_writes_nothing_in_an_unjudged_language(spanpin, project):
    traces = export("run.jsonl", run_of("我的包裹还没到"))
    done = spanpin("case", "new", traces, "--run", "r-1", "--golden", "--max-calls", "9", "--yes")
    assert (done.returncode, "cannot tell names from words" in done.stderr) == (2, True)
    assert not list(project.cases.rglob("*.yaml"))


async def test_private_mode_masks_the_questions_and_the_forms_objections(explore):
    async with explore(export("run.jsonl", run_of("tell eilidh")), "r-1") as user:
        await user.press("P", *TO_THE_PREVIEW)
        assert "eilidh" not in await user.sees("1 of 1 open")
        await user.press("escape", "2")
        await user.sees("Arguments       refund: ••")
        await user.press("up", "enter")
        await user.focus("Max calls")
        await user.type("usr_5be31c9d")
        assert (await user.sees("✗ •")).count("usr_5be31c9d") == 1  # in the field being typed
