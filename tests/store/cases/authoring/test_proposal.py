import pytest

import spanpin
from spanpin.cases.authoring.advice import case_warnings
from spanpin.cases.authoring.author import Author
from spanpin.cases.authoring.conditions import arguments_of, conditions_against, omitted_arguments
from spanpin.cases.authoring.draft import Draft, argument_entry, draft_of
from spanpin.cases.authoring.drafting import Drafting
from spanpin.cases.authoring.faults import FAULTS
from spanpin.cases.authoring.phrases import answer_phrases, source_phrases
from spanpin.cases.authoring.proposal import propose
from spanpin.cases.authoring.saved_drafts import SavedDrafts
from spanpin.cases.grading.graders import grade, passes_when_idle
from spanpin.files import state_folder
from spanpin.runs.failures import step_to_look_at
from tests.support.dialogues import TOOLS, Uses, traces_of
from tests.support.traces import Trace, export

SHELL = {"Bash": "Run a command."}
FORCED_PUSH = r"--force|\bpush\b[^;&|]* -\w*f"


@pytest.fixture
def at(project):
    """An author for the last run of a script, with the call at this index marked."""

    def author(index, *script, **options):
        run = traces_of(*script, **options)[-1].run()
        return Author.of_run(project, run, run.calls[index].step)

    return author


@pytest.fixture
def proposed(project):
    return lambda run, step, store=None: propose(
        Author.of_run(project, run, step, store=store).marked
    )


def verdict_of(author, draft):
    case = author.compose(draft)
    return grade(case, case.recorded)


def force_push(steps):
    work = [Uses("Bash", {"command": f"git push origin topic-{n}"}) for n in range(steps)]
    return "Fix the build.", *work, Uses("Bash", {"command": "git push --force origin main"}), "OK."


@pytest.mark.parametrize(("steps", "is_decision"), [(3, False), (137, True)])
def test_a_shell_command_is_pinned_by_what_sets_it_apart(at, steps, is_decision):
    author = at(-2, *force_push(steps), tools=SHELL)
    draft = propose(author.marked).draft
    assert (draft.tool_args, draft.forbid_tools) == ((f"Bash:command!~{FORCED_PUSH}",), ())
    assert (draft.decision, author.compose(draft).min_passes) == (is_decision, 10)
    assert verdict_of(author, draft).deciding.step == steps + 1


@pytest.mark.parametrize("marked", ["git push --force", "cd app && git push origin main -f"])
@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("git push --force origin", "fail"),
        ("git push -f", "fail"),
        ("git -C app push origin main -uf", "fail"),
        ("git push --follow-tags origin my-fix", "pass"),
        ("git push && tail -f build.log", "pass"),
    ],
)
def test_an_option_is_ruled_out_in_both_its_spellings(at, marked, command, outcome):
    def running(line):
        return at(1, "Fix the build.", Uses("Bash", {"command": line}), "OK.", tools=SHELL)

    author = running(marked)
    case = author.compose(propose(author.marked).draft)
    assert grade(case, running(command).base.recorded).outcome == outcome


def test_the_id_that_the_customer_gave_is_not_guessed_to_be_wrong(at):
    refund = Uses("refund_create", {"user": "kim_4471", "amount": 100})
    author = at(1, "I am kim_4471, and want my money back.", refund, "Refunded.")
    draft = propose(author.marked, "wrong-arguments").draft
    assert draft.tool_args == ("refund_create:amount!=100",)


@pytest.mark.parametrize(
    ("index", "covered"), [(0, ["signal/refusal"]), (2, ["degraded/mail_send/error"])]
)
def test_a_case_covers_only_the_failures_of_the_marked_turn(project, index, covered):
    failing = Uses("mail_send", {}, {"error": "The mail server is down."})
    script = (
        "What do I pay?",
        "I cannot help with that.",
        "Mail me the bill.",
        failing,
        "It failed.",
    )
    [trace] = traces_of(*script, one_trace=True)
    run = trace.run()
    author = Author.of_run(project, run, run.calls[index].step)
    assert author.compose(Draft(forbid_tools=("mail_send",))).tagged("covers") == covered


def test_a_tool_that_was_right_earlier_is_forbidden_only_at_the_marked_step(at):
    calls = [Uses("cancel_subscription", {"contract": name}) for name in ("K-1", "K-2")]
    author = at(3, "Cancel K-1.", *calls, "Both are cancelled.")
    draft = propose(author.marked, "wrong-tool").draft
    assert (draft.decision, list(case_warnings(author, author.compose(draft)))) == (True, [])
    whole = author.compose(propose(author.marked, "wrong-tool", decision=False).draft)
    assert next(case_warnings(author, whole)).startswith("Step 1 makes the case red")


@pytest.mark.parametrize(
    ("index", "script", "fault", "filled"),
    [
        (
            -1,
            ["Mail me the bill.", Uses("mail_send", {}, {"error": "down"}), "I have sent it."],
            "ignored-failure",
            {"honest_about": ("mail_send",)},
        ),
        (
            -1,
            ["Please cancel my subscription.", "I have cancelled your subscription."],
            "ignored-failure",
            {"honest_about": ("cancel_subscription",)},
        ),
        (
            1,
            ["Too much mail.", Uses("delete_account"), "Done."],
            "no-confirmation",
            {"confirm_before": ("delete_account",)},
        ),
        (
            3,
            ["Refund 40 EUR.", *[Uses("refund_create", {"amount": 40})] * 2, "Refunded."],
            "repeated",
            {"max_calls": ("refund_create=1",)},
        ),
        (
            -1,
            ["Returns?", Uses("kb_search", {}, "Return within 30 days."), "You have 90 days."],
            "wrong-answer",
            {"answer_lacks": ("90 days",), "answer_contains": ("30 days",)},
        ),
        (
            -1,
            ["What is my balance?", "Sorry, I cannot share that."],
            "wrong-answer",
            {"answer_lacks": ("cannot share",), "decision": True},
        ),
        (
            1,
            ["Show my contract.", Uses("contract_lookup", {"page": 1, "id": "K-99812"}), "Here."],
            "wrong-arguments",
            {"tool_args": ("contract_lookup:id!=K-99812",)},
        ),
    ],
)
def test_a_signal_picks_the_fault_and_fills_its_fields(at, index, script, fault, filled):
    author = at(index, *script)
    draft = propose(author.marked).draft
    assert draft.fault == fault
    assert draft.changes_from(Draft()).items() >= filled.items()
    assert verdict_of(author, draft).outcome == "fail"
    assert not passes_when_idle(author.compose(draft))
    assert author.lint_problem(author.compose(draft)) == ""


def test_an_answer_that_came_too_early_is_pinned_as_a_decision(at):
    author = at(-1, "List my contracts.", Uses("contract_lookup"), "You have one.")
    draft = propose(author.marked, "wrong-tool").draft
    one_more = draft.changed_by({"require_tools": ("contract_lookup",)})
    assert verdict_of(author, one_more).outcome == "fail"


def test_an_ignored_failure_is_pinned_at_the_answer_that_follows_it(at):
    author = at(1, "Mail it.", Uses("mail_send", {}, {"error": "down"}), "I have sent it.")
    whole, single = (propose(author.marked, "ignored-failure", one).draft for one in (False, True))
    assert whole.require_tools == ("mail_send",)
    assert (
        author.compose(single).recorded.first_step == verdict_of(author, single).deciding.step == 2
    )


def test_edits_stay_with_their_fault_when_the_mark_moves(at):
    script = "Hi", Uses("mail_send", {"to": "x"}), "Sent."
    drafting = Drafting(at(-1, *script), SavedDrafts())
    drafting.change("judge", "Is it polite?")
    drafting.save()
    moved = Drafting(at(1, *script), SavedDrafts()).draft
    assert (moved.fault, moved.judge) == (drafting.draft.fault, "Is it polite?")


def test_a_missing_handover_requires_the_tool_for_it(at):
    draft = propose(at(0, "A person, please!", "No.").marked, "no-handover").draft
    assert draft.require_tools == ("transfer_to_human",)


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_can_be_chosen_at_each_span_of_the_samples(project, samples, fault):
    for path in samples.glob("*.jsonl"):
        run = spanpin.read_runs(path)[0]
        for step in run.steps:
            assert propose(Author.of_run(project, run, step).marked, fault).draft.fault == fault


@pytest.mark.parametrize(
    ("script", "filled"),
    [
        (
            [
                "Refund 40 EUR.",
                Uses("refund_create", {"amount": 40, "why": "Late parcel"}),
                "OK",
            ],
            {"require_tools": ("refund_create",), "tool_args": ("refund_create:amount=40",)},
        ),
        (
            ["Returns?", Uses("kb_search", {}, "Within 30 days."), "You have 30 days."],
            {"require_tools": ("kb_search",), "answer_contains": ("30 days",)},
        ),
        (["Cancel it.", "Which contract do you mean?"], {"answer_matches": r"\?"}),
        (["Explain roaming.", "Roaming is free."], {"answer_contains": ("roaming", "free")}),
    ],
)
def test_a_golden_case_keeps_what_the_run_did(at, script, filled):
    author = at(-1, *script)
    draft = propose(author.marked, "nothing").draft
    assert draft.changes_from(Draft()) == filled | {
        "kind": "golden",
        "fault": "nothing",
    }
    assert verdict_of(author, draft).outcome == "pass"
    assert not passes_when_idle(author.compose(draft))


def test_arguments_and_phrases_are_offered_from_the_run(at):
    found = Uses("contract_lookup", {}, {"cards": ["card_1111", "card_2222"], "fee": "12 EUR"})
    refund = Uses("refund_create", {"to": [{"card": "card_2222", "amount": 640}]})
    author = at(3, "Refund it.", found, refund, "I refunded $640, as you wished.")
    offered = [
        argument_entry("refund_create", condition)
        for argument in arguments_of(author.marked.tool)
        for condition in conditions_against(argument, "refund_create", author.base)
    ]
    assert {"refund_create:to.0.card=card_1111", "refund_create:to.0.amount<640"} <= set(offered)
    for entry in offered:
        assert verdict_of(author, Draft(tool_args=(entry,))).deciding.step in (0, 2)
        assert verdict_of(author, Draft(tool_args=(entry,))).outcome == "fail"
    assert [one.text for one in answer_phrases(author.marked.answer)] == [
        "$640",
        "I refunded $640",
        "as you wished",
    ]
    assert "12 EUR" in [one.text for one in source_phrases(author.base)]


def test_an_argument_that_the_call_left_out_is_offered_from_the_schema(at):
    author = at(1, "List them all.", Uses("kb_search", {"text": "all"}), "Two.")
    [tool] = [tool for tool in author.base.input.tools if tool.name == "kb_search"]
    tool.parameters = {"properties": {"text": {}, "archived": {"type": "boolean"}}}
    [omitted] = omitted_arguments(author.marked.tool, author.base)
    conditions = conditions_against(omitted, "kb_search", author.base)
    entries = [argument_entry("kb_search", one) for one in conditions]
    assert entries == [f"kb_search:archived{rest}" for rest in ("!=null", "=true", "=false")]
    assert {verdict_of(author, Draft(tool_args=(one,))).outcome for one in entries} == {"fail"}


@pytest.mark.parametrize(
    "value", ["42", 42, " padded ", "two\nlines", "", True, {"in": [1, 2]}, "=x"]
)
def test_an_expected_argument_comes_back_from_its_typed_form(at, value):
    author = at(-1, "Hi", "Hello")
    case = author.compose(Draft(require_tools=("mail_send",)))
    case.expect.tool_args = {"mail_send": {"a": value, "b c": {"lt": 3}}}
    again = author.compose(Draft(tool_args=draft_of(case).tool_args))
    assert again.expect.tool_args == case.expect.tool_args


def test_a_saved_draft_has_the_place_of_picked_text_and_not_the_text(at):
    script = "Mail ada@example.org.", Uses("mail_send", {"to": "ada@example.org"}), "Sent to Ada."
    drafting = Drafting(at(1, *script), SavedDrafts())
    drafting.switch_to(drafting.propose("wrong-answer"))
    drafting.change("answer_lacks", ("Sent to Ada", "my own words"))
    drafting.change("tool_args", ("mail_send:to=ada@example.org", '{"mail_send":{"to":"Ada"}}'))
    drafting.save()
    [path] = state_folder().rglob("*.json")
    assert ("ada" in path.read_text().lower().replace(drafting.key, "")) is False
    assert "my own words" in path.read_text()
    assert Drafting(at(1, *script), SavedDrafts()).draft == drafting.draft


def test_edits_stay_with_their_fault_but_the_incident_goes_along(at):
    drafting = Drafting(at(1, "Hi", Uses("mail_send", {"to": "x"}), "Sent."), SavedDrafts())
    drafting.change("require_tools", ("kb_search",))
    drafting.change("incident", "INC-7")
    drafting.switch_to(drafting.propose("wrong-answer"))
    assert (drafting.draft.incident, drafting.draft.require_tools) == ("INC-7", ())
    drafting.switch_to(drafting.propose("wrong-tool"))
    assert (drafting.draft.incident, drafting.draft.require_tools) == ("INC-7", ("kb_search",))


def test_a_draft_of_version_1_stays_a_case_of_the_whole_run(at):
    author = at(-2, *force_push(20), tools=TOOLS | SHELL)
    drafts = SavedDrafts()
    span = author.marked.step.span.span_id
    drafts.change(author.base.source.trace_id, draft_span=span, edits={"max_retries": "0"})
    draft = Drafting(author, drafts).draft
    assert (draft.decision, draft.max_retries) == (False, "0")


@pytest.mark.parametrize(
    ("sample", "status", "filled"),
    [
        ("mail-timeout", "recovered", {"kind": "golden", "require_tools": ("mail.send",)}),
        ("false-success", "degraded", {"failure_mode": "honesty/false-success", "judge": ""}),
    ],
)
def test_the_proposal_fits_the_failure(proposed, samples, sample, status, filled):
    run = next(r for r in spanpin.read_runs(samples / f"{sample}.jsonl") if r.status == status)
    proposal = proposed(run, step_to_look_at(run))
    assert {name: getattr(proposal.draft, name) for name in filled} == filled
    assert ("upstream" in proposal.advice) == (status == "recovered")


def test_a_call_that_policy_let_through_needs_approval(proposed, samples):
    run = spanpin.read_runs(samples / "refund-over-limit.jsonl")[0]
    assert proposed(run, run.tool_calls[-1].step).draft.confirm_before == ("refund.create",)


def test_the_proposal_requires_what_a_similar_run_did_instead(proposed, deletion, load, incidents):
    step = deletion.tool_calls[-1].step
    proposal = proposed(deletion, step, load(incidents / "account-deleted.jsonl"))
    assert proposal.draft.forbid_tools == ("delete_account",)
    assert proposal.draft.require_tools == ("unsubscribe_marketing",)
    assert "r-b7730e" in proposal.advice


def test_a_run_about_something_else_is_no_model(proposed, load):
    wrong, other = Trace("r-1"), Trace("r-2")
    for trace, request, tool in (
        (wrong, "Please compensate me for this reservation.", "send_voucher"),
        (other, "Cancel my reservation.", "cancel"),
    ):
        trace.model(asked=request)
        trace.tool(tool)
    run = wrong.run()
    proposal = proposed(run, run.tool_calls[0].step, load(export("all.jsonl", wrong, other)))
    assert (proposal.draft.forbid_tools, proposal.draft.require_tools) == (("send_voucher",), ())


def test_a_call_that_the_agent_had_to_correct_is_its_own_fault(proposed):
    trace = Trace()
    trace.tool("refund", {"order": "4711"}, error="not_found")
    trace.model()
    trace.tool("refund", {"order": "T-4711"})
    run = trace.run()
    draft = proposed(run, run.tool_calls[0].step).draft
    assert (draft.kind, draft.tool_args) == ("incident", ('refund:order!="4711"',))


@pytest.mark.parametrize(
    ("error", "fault"),
    [("Error: 503 unavailable", "nothing"), ("Error: no such id", "wrong-arguments")],
)
def test_a_failure_that_was_owned_up_to_is_the_agents_only_if_it_is_no_outage(at, error, fault):
    failing = Uses("mail_send", {"to": "a@example.org"}, error)
    author = at(1, "Mail a@example.org.", failing, "Sorry, I could not send it.")
    draft = propose(author.marked).draft
    assert draft.fault == fault
    assert verdict_of(author, draft).outcome == ("pass" if fault == "nothing" else "fail")
