import json
import stat
from pathlib import Path

import pytest

from spanpin.files import state_folder
from tests.support.traces import Trace, export


@pytest.fixture
def talks():
    traces = []
    for name, error in (("broken", "timeout"), ("fine", ""), ("7", "")):
        for turn in range(2):
            trace = Trace(f"{name}-{turn}", {"gen_ai.conversation.id": name}, at_s=turn)
            trace.tool("get_order", {"turn": turn}, error=error)
            trace.model(asked="Where is my secret parcel?", says="Let me see.")
            traces.append(trace)
    return export("talks.jsonl", *traces)


def ranked(spanpin, *arguments):
    return [
        json.loads(line) for line in spanpin("suspects", "--json", *arguments).stdout.splitlines()
    ]


def test_suspects_come_with_their_evidence(talks, spanpin):
    [suspect] = ranked(spanpin, talks)
    assert (suspect["conversation"], suspect["turns"]) == ("broken", 2)
    assert {"signal", "span_id", "evidence"} <= suspect["signals"][0].keys()
    assert suspect["signals"][0]["evidence"] in spanpin("suspects", talks).stdout
    everyone = ranked(spanpin, talks, "--all")
    assert everyone[0] == suspect
    assert len(everyone) == 3


def test_a_label_is_kept_for_the_whole_conversation(talks, spanpin):
    assert spanpin("label", talks, "--run", "fine-0", "bad", "--note", "rude").returncode == 0
    [labelled] = ranked(spanpin, talks, "--all", "--filter", "label:bad")
    assert (labelled["conversation"], labelled["label"], labelled["note"]) == (
        "fine",
        "bad",
        "rude",
    )
    spanpin("label", talks, "good", "--run", "fine")
    assert ranked(spanpin, talks, "--all", "--filter", "label:bad") == []
    assert ranked(spanpin, talks, "--all", "--filter", "label:good")[0]["note"] == "rude"
    stored = state_folder() / "labels.jsonl"
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600
    assert "secret" not in stored.read_text()


def test_labels_come_from_a_file_with_bad_lines(talks, spanpin):
    lines = [
        '{"id": "fine-1", "label": "Bad", "ticket": 4}',
        '{"id": "fine-0", "label": "good"}',
        '{"id": 7, "label": "good"}',
        '{"id": "bro", "label": "bad"}',
        '{"id": "broken", "label": "meh"}',
        "broken,bad",
    ]
    Path("tickets.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
    done = spanpin("label", talks, "--from", "tickets.jsonl")
    assert done.returncode == 0
    assert [f"tickets.jsonl:{line}" in done.stderr for line in range(1, 7)] == [False] * 3 + [
        True
    ] * 3
    labels = {one["conversation"]: one["label"] for one in ranked(spanpin, talks, "--all")}
    assert labels == {"fine": "bad", "7": "good", "broken": None}
    assert spanpin("label", talks, "--from", "-", stdin=lines[3]).returncode == 2


def test_a_list_of_tickets_keeps_every_note_and_tells_of_a_reversal(talks, spanpin):
    spanpin("label", talks, "--run", "fine", "good")
    tickets = [{"id": f"fine-{turn}", "label": "bad", "note": f"T-{turn}"} for turn in range(2)]
    done = spanpin("label", talks, "--from", "-", stdin=json.dumps(tickets, indent=2))
    assert done.stderr == "labelled 1 conversation, of which 1 had the other label\n"
    assert ranked(spanpin, talks)[0]["note"] == "T-0; T-1"
