import re

from spanpin.redaction.escapes import Unescaped
from spanpin.redaction.findings import PERSON, Finding
from spanpin.redaction.replace.anonymizer import Located, anonymize


def test_offsets_hold_through_escapes_kept_values_and_many_findings():
    source = Unescaped(r"J\u00f6rg Ute Bo, " * 40 + "end")
    findings = {
        "Jörg": Finding("Jörg", PERSON, fake="Günther"),
        "Ute": Finding("Ute", PERSON, fake="Eva", kept=True),
        "Bo": Finding("Bo", PERSON, fake=""),
    }
    matches = re.finditer("|".join(findings), source.text)
    found = [Located(findings[match[0]], *match.span()) for match in matches]

    text, occurrences = anonymize(source, found, lambda finding, _: finding.fake)

    assert text == r"G\u00fcnther Ute , " * 40 + "end"
    assert [
        (source.raw[one.start : one.end], text[one.redacted_start : one.redacted_end])
        for one in occurrences
    ] == [(r"J\u00f6rg", r"G\u00fcnther"), ("Ute", "Ute"), ("Bo", "")] * 40
