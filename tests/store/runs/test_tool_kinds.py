import json

import pytest

from spanpin.config.traces import TraceSettings
from spanpin.conventions.content_shapes import read_tools
from spanpin.messages import ToolDefinition
from spanpin.runs.tool_kinds import kind_of
from tests.support.traces import Trace

NAMES = {
    "reads": """get_invoice kb.search listUsers refund_status order_lookup refund_policy weather
        mcp__mail__search_messages get_deleted_items check_cancellation cancellation_fee calculator
        email_validator kunde_suchen transfer_to_billing_agent transfer_back_to_supervisor
        transfer_to_human_resources_agent transfer_to_escalation_agent ask_human
        get_escalation_policy get_operator_details request_human_approval contact_lookup
        issue_get_comments open_file Read""",
    "acts": """mail.send address.update createTicket book_room Write Edit Bash add_label
        remove_label unsubscribe_marketing mcp__search__update_index adresse_aendern
        set_status update_contact_person""",
    "irreversible": """delete_account close_account drop_table cancel_subscription refund.create
        issue_refund charge_card transfer_funds konto_loeschen mcp__files__delete make_payment
        process_refund""",
    "hands-over": """transfer_to_human escalate escalate_ticket handoff_to_human humanHandoff
        connect_to_live_agent transfer_to_operator an_mitarbeiter_weiterleiten
        escalate_to_human_agent""",
}


@pytest.mark.parametrize(
    ("name", "kind"), [(name, kind) for kind, names in NAMES.items() for name in names.split()]
)
def test_a_name_tells_the_kind(name, kind):
    assert kind_of(name, None, TraceSettings()) == kind


@pytest.mark.parametrize(
    ("name", "description", "kind"),
    [
        ("offboard", "Deletes the user.", "irreversible"),
        ("archive_project", "Archive it. This cannot be undone.", "irreversible"),
        ("get_trash", "List what will be permanently deleted.", "reads"),
        ("refunds", "List the refunds of a customer.", "reads"),
        ("notiz", "Speichert eine Notiz.", "acts"),
        ("contact_support", "Hands the chat over to a human colleague.", "hands-over"),
        (
            "transfer_to_sales",
            "Use this to transfer the caller to a person in sales.",
            "hands-over",
        ),
        ("transfer_to_sales", "Handoff to the Sales agent to handle the request.", "reads"),
        ("transfer_to_savings", "Move money to the savings account.", "irreversible"),
        ("transfer_money", "Transfer money to another person.", "irreversible"),
        ("forward_mail", "Forward a mail to a colleague.", "acts"),
    ],
)
def test_a_description_tells_the_kind(name, description, kind):
    assert kind_of(name, ToolDefinition(name, description), TraceSettings()) == kind


@pytest.mark.parametrize(
    ("name", "hints", "kind"),
    [
        ("run_report", {"readOnlyHint": True, "title": "Report"}, "reads"),
        ("tidy", {"destructiveHint": True}, "irreversible"),
        ("delete_draft", {"destructiveHint": False}, "acts"),
        ("sync", {"readOnlyHint": False}, "acts"),
    ],
)
def test_mcp_annotations_win_over_the_name(name, hints, kind):
    [definition] = read_tools([{"name": name, "annotations": hints}])
    assert kind_of(name, definition, TraceSettings()) == kind


def outcome(tool, *, description="", settings=None, **options):
    trace = Trace()
    catalogue = json.dumps([{"name": tool, "description": description}])
    trace.model({"gen_ai.tool.definitions": catalogue})
    trace.tool(tool, {}, **options)
    run = trace.run(TraceSettings(tools=settings or {}))
    return run.status, run.needed_person


def test_a_hand_over_to_a_person_escalates_the_run():
    assert outcome("transfer_to_human") == ("escalated", True)
    assert outcome("contact_support", description="Hand over to a person.") == ("escalated", True)
    assert outcome("open_ticket", settings={"open_ticket": "hands-over"}) == ("escalated", True)


def test_what_reaches_no_person_does_not_escalate():
    assert outcome("transfer_to_billing_agent") == ("ok", False)
    assert outcome("transfer_to_human", error="queue closed") == ("degraded", False)
    assert outcome("escalate", settings={"escalate": "acts"}) == ("ok", False)
