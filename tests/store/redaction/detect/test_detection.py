import re
import sys
import types
from pathlib import Path

import pytest

from spanpin.config.redaction import RedactionSettings
from spanpin.errors import SpanpinError
from spanpin.redaction.detect import paths, special, things
from spanpin.redaction.detect.addresses import finder as addresses
from spanpin.redaction.detect.patterns import OPAQUE_SHAPES, SURE_SHAPES, UNCERTAIN_SHAPES
from spanpin.redaction.leaves import Leaf
from spanpin.redaction.redactor import Redactor

MESSAGES = Path(__file__).with_name("messages.txt").read_text(encoding="utf-8").splitlines()[1:]


def found(text, **settings):
    _, marks = Redactor(RedactionSettings(**settings)).redact(Leaf(text))
    return [text[mark.start : mark.end] for mark in marks]


@pytest.mark.parametrize("line", MESSAGES)
def test_replaces_what_is_marked_and_no_other_word(line):
    pieces = re.split("[⟦⟧]", line.replace("⏎", "\n"))
    text = "".join(pieces)
    is_marked = [index % 2 == 1 for index, piece in enumerate(pieces) for _ in piece]

    redacted, marks = Redactor(RedactionSettings()).redact(Leaf(text))

    replaced = {at for mark in marks for at in range(mark.start, mark.end)}
    wrong = [c for at, c in enumerate(text) if c.isalnum() and is_marked[at] != (at in replaced)]
    assert "".join(wrong) == ""
    assert not [value for value in pieces[1::2] if len(value) > 4 and value in redacted]


@pytest.mark.parametrize("line", MESSAGES)
def test_no_clue_hides_a_value_wherever_it_stands_in_a_long_text(line):
    text = re.sub("[⟦⟧]", "", line.replace("⏎", "\n"))
    shapes = (SURE_SHAPES, OPAQUE_SHAPES, UNCERTAIN_SHAPES, addresses._RULES, special._RULES)
    for rules in (*shapes, paths.PATHS_AND_IDENTIFIERS, paths._PATHS, things._NAMED):
        for padding in (0, 170, 395):
            padded = "\n" * padding + text + "\n" * 400
            everywhere = [[0, len(padded)]]
            wanted = [span for rule in rules.rules for span in rule.find(padded, everywhere)]
            assert list(rules.find(padded)) == wanted


SOURCE = """\
from typing import Iterable


@dataclass
class Lexer:
    def ask(self, password: bool, token: Token) -> str:
        token = tokens[0]
        self.password = password
        colour = "#881177"  # Author: Ute Kranz <ute@firma.de>
        api_key = "hunterzwei"
        return token
"""


@pytest.mark.parametrize(
    "leaf",
    [Leaf(SOURCE, author="machine"), Leaf(f"See\n```\n{SOURCE}```\n", author="customer")],
)
def test_in_source_code_only_written_out_values_go(leaf):
    _, marks = Redactor(RedactionSettings()).redact(leaf)
    replaced = [mark.finding.original for mark in marks]
    assert replaced == ["Ute Kranz", "ute@firma.de", "hunterzwei"]


def test_a_lone_name_in_source_code_goes_unless_the_program_uses_the_word():
    source = (
        "import os\n\n"
        "def load(jennifer):\n"
        "    # TODO(annika): ask Frau Zwiebelberg why Jennifer is None\n"
        "    return read('wiebke', '/srv/maria_lopez/in.csv')\n"
    )
    _, marks = Redactor(RedactionSettings()).redact(Leaf(source, author="machine"))
    replaced = [mark.finding.original for mark in marks]
    assert replaced == ["annika", "Zwiebelberg", "wiebke", "maria_lopez"]


def test_a_guess_is_flagged_and_a_plain_case_is_not():
    text = "Frau Oltmanns hat das Paket bei Zwiebelberg abgeholt."
    _, marks = Redactor(RedactionSettings()).redact(Leaf(text))
    assert [(mark.finding.original, mark.finding.uncertain) for mark in marks] == [
        ("Oltmanns", False),
        ("Zwiebelberg", True),
    ]


def test_the_teams_lists_and_patterns():
    text = "Ask Greta Assist at help@shop.test about project blue heron, locker xy~4."
    assert found(text) == ["Greta Assist", "help@shop.test"]
    assert found(
        text,
        allow=["greta assist", "help@shop.test"],
        deny=["Blue Heron"],
        patterns={"LOCKER": r"locker (\w+~\d)"},
    ) == ["blue heron", "xy~4"]


def test_a_bad_pattern_is_refused():
    with pytest.raises(ValueError, match="pattern `X`"):
        RedactionSettings(patterns={"X": "("})


def test_an_installed_spacy_model_adds_names(monkeypatch):
    entity = types.SimpleNamespace(label_="PER", text="Table", start_char=0, end_char=5)
    spacy = types.SimpleNamespace(load=lambda _: lambda _: types.SimpleNamespace(ents=[entity]))
    monkeypatch.setitem(sys.modules, "spacy", spacy)
    assert found("Table left early") == []
    assert found("Table left early", spacy_models=["scripted"]) == ["Table"]


def test_a_missing_spacy_model_is_an_error_and_no_download():
    with pytest.raises(SpanpinError, match="not installed"):
        found("two words", spacy_models=["xx_no_such_model"])
