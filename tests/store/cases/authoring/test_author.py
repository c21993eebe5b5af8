import json
import stat

import pytest
from msgspec.structs import replace

from spanpin.cases.authoring.author import Author
from spanpin.cases.authoring.defaults import source_step
from spanpin.cases.authoring.draft import Draft, DraftFieldError, draft_of
from spanpin.cases.authoring.saved_drafts import SavedDrafts
from spanpin.cases.case_file import read_case
from spanpin.cases.suite import load_case
from spanpin.cases.upkeep import triage
from spanpin.cases.upkeep.affected_runs import find_affected_runs
from spanpin.errors import SpanpinError
from spanpin.files import state_folder
from tests.support.traces import Trace


def test_typed_fields_become_expectations(write_case):
    typed = {
        "tool_args": ("get_profile:limit<=5", "get_profile:view.kind=short"),
        "max_calls": ("get_profile=1",),
        "max_cost": "0.05",
        "answer_lacks": ("gelöscht",),
        "answer_schema": "{type: object}",
    }
    case = read_case(write_case(**typed))
    assert case.expect.tool_args == {
        "get_profile": {"limit": {"lte": 5}, "view": {"kind": "short"}}
    }
    assert (case.expect.max_calls, case.expect.max_cost) == ({"get_profile": 1}, 0.05)
    assert (case.expect.answer.lacks, case.expect.answer.schema) == (
        ["gelöscht"],
        {"type": "object"},
    )
    assert (case.id, case.runs, case.min_passes) == ("inc-1-wrong-tool", 10, 10)


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ({"forbid_tools": ()}, "expects nothing"),
        ({"forbid_tools": ("ask_clarification",)}, "green on its own recording"),
        ({"forbid_tools": (), "max_cost": "1USD"}, "must be red"),
        ({"kind": "golden"}, "must be green"),
        ({"incident": ""}, "needs its incident"),
        ({"runs": "3", "min_passes": "5"}, "more than the 3 runs"),
        ({"max_retries": "few"}, "must be a whole number"),
        ({"status": ("fine",)}, "fine"),
    ],
)
def test_what_is_refused_writes_nothing(write_case, project, typed, problem):
    with pytest.raises(SpanpinError, match=problem):
        write_case(**typed)
    assert not project.cases.exists()


@pytest.mark.parametrize("typed", [{"max_retries": "few"}, {"status": ("fine",)}])
def test_a_bad_value_names_its_field(write_case, typed):
    with pytest.raises(DraftFieldError) as raised:
        write_case(**typed)
    assert [raised.value.field] == list(typed)


def test_the_source_span_is_the_named_one_else_the_forbidden_call(deletion):
    draft = Draft(forbid_tools=("delete_account",))
    root = deletion.steps[0]
    assert source_step(deletion, draft) is deletion.tool_calls[-1].step
    assert source_step(deletion, draft, f"0x{root.span.span_id[:8].upper()}") is root
    with pytest.raises(SpanpinError, match="0 spans"):
        source_step(deletion, draft, "nothing")


def test_a_different_case_is_never_overwritten(write_case):
    first = write_case()
    text = first.read_text()
    assert write_case(max_retries="0").name == "inc-1-wrong-tool-2.yaml"
    assert first.read_text() == text


def test_typed_text_cannot_choose_the_folder(write_case, project):
    assert write_case(incident="../../x", failure_mode="a/..").parent == project.cases / "incidents"


def test_an_expected_value_gets_the_same_fake_as_the_input(write_case):
    case = read_case(write_case(tool_args=("unsubscribe_marketing:email=joerdis.kb@example.org",)))
    fake = case.expect.tool_args["unsubscribe_marketing"]["email"]
    assert "joerdis" not in fake
    assert fake in case.input.messages[0].text


def test_a_trace_without_content_takes_typed_input(write_case, project):
    trace = Trace()
    trace.tool("delete_account")
    assert len(Author.of_run(project, trace.run(), None).missing_input) == 3
    case = read_case(write_case(trace.run(), message="Less mail, please", system="Be careful."))
    assert (case.input.messages[0].text, case.input.system) == ("Less mail, please", "Be careful.")


def test_editing_keeps_comments_hand_edits_and_fakes(write_case, project):
    path = write_case()
    text = path.read_text().replace(
        "expect:\n", "# Agreed with legal.\nexpect:\n  max_retries: 2  # flaky\n"
    )
    path.write_text(text.replace("source:\n", "stubs: {'*': {ok: true}}\nsource:\n"))
    before = path.read_text()
    stored = load_case(path)
    author = Author.of_case(project, stored)
    draft = replace(
        draft_of(stored.case), require_tools=("get_profile",), owner="", severity="high"
    )
    author.write(*author.file_text(author.review(draft)))
    assert set(before.splitlines()) - set(path.read_text().splitlines()) == {"owner: accounts"}
    after = read_case(path)
    assert (after.expect.require_tools, after.tag("severity")) == (["get_profile"], "high")
    assert (after.input, after.fakes) == (stored.case.input, stored.case.fakes)


def test_an_edit_does_not_overwrite_someone_elses(write_case, project):
    stored = load_case(write_case())
    author = Author.of_case(project, stored)
    stored.path.write_text(stored.text + "# meanwhile\n")
    with pytest.raises(SpanpinError, match="has changed"):
        author.write(*author.file_text(author.review(draft_of(stored.case))))


def test_the_most_similar_request_is_the_first_other_hit(write_case, load, incidents):
    found = find_affected_runs(load(incidents / "account-deleted.jsonl"), read_case(write_case()))
    assert [hit.run_id for hit in found.hits] == ["r-51c07d", "r-e2a914"]


def test_a_confirmed_deletion_keeps_to_confirm_before(write_case, load, incidents):
    case = read_case(write_case(forbid_tools=(), confirm_before=("delete_account",)))
    found = find_affected_runs(load(incidents / "account-deleted.jsonl"), case)
    assert [hit.run_id for hit in found.hits] == ["r-51c07d"]


def test_saved_drafts_outlive_the_program_and_are_private():
    SavedDrafts().change("trace", marked="span", edits={"forbid_tools": ("a",)})
    [path] = state_folder().rglob("*.json")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert Draft(owner="x").changed_by(SavedDrafts().of("trace").edits) == Draft(
        owner="x", forbid_tools=("a",)
    )
    SavedDrafts().forget("trace")
    assert not path.exists()


def author_and_file(project, result):
    trace = Trace()
    trace.model(asked="Clean up")
    trace.tool("danger", result=result)
    author = Author.of_run(project, trace.run(), None)
    draft = Draft(incident="I-1", failure_mode="a/b", forbid_tools=("danger",))
    return author, author.file_text(author.review(draft))


def test_a_case_whose_name_was_taken_during_its_review_gets_the_next(project):
    reviewed = [author_and_file(project, result) for result in ("first", "second")]
    cases = {path.stem: read_case(path) for path in (a.write(*file) for a, file in reviewed)}
    found = [(name, case.id, case.recorded.tool_results[0].result) for name, case in cases.items()]
    assert found == [("i-1-b", "i-1-b", "first"), ("i-1-b-2", "i-1-b-2", "second")]


@pytest.mark.parametrize("depth", [400, 600])
def test_a_deeply_nested_result_is_written_with_its_depths_as_text(depth, project):
    author, file = author_and_file(project, json.loads("[" * depth + "7" + "]" * depth))
    result = read_case(author.write(*file)).recorded.tool_results[0].result
    assert json.dumps(result).replace('"', "") == "[" * depth + "7" + "]" * depth


def test_a_case_is_still_a_copy_after_triage_has_attached_a_group(write_case, project, deletion):
    path = write_case()
    case = read_case(path)
    triage.attach("signal/refusal", load_case(path))
    assert Author.of_run(project, deletion, None).existing_copy(case) == path
