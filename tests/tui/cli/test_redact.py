import json


def test_filters_text_and_leaves_the_rest_as_it_was(spanpin):
    result = spanpin("redact", stdin="Frau Oltmanns\n\n  zahlt 12,50 €, Frau Oltmanns")
    name = result.stdout.split()[1]
    assert name != "Oltmanns"
    assert result.stdout == f"Frau {name}\n\n  zahlt 12,50 €, Frau {name}"


def test_json_stays_json(spanpin):
    old = {"user": {"id": 48213, "name": "Jörn Long"}, "status": 502}
    new = json.loads(spanpin("redact", stdin=json.dumps(old, indent=2)).stdout)
    assert new["status"] == 502
    assert isinstance(new["user"]["id"], int)
    assert not set(new["user"].values()) & set(old["user"].values())


def test_json_lines_report_spans_in_the_original(spanpin):
    result = spanpin("redact", "--json", stdin='{"text": "an ute@firma.de"}\n{"text": ""}\n')
    first, second = map(json.loads, result.stdout.splitlines())
    assert first["spans"] == [{"start": 3, "end": 15, "label": "EMAIL"}]
    assert second == {"text": "", "spans": [], "check": []}


def test_a_bad_line_is_named_and_not_echoed(spanpin):
    result = spanpin("redact", "--json", stdin='{"text": "ok"}\nute@firma.de\n')
    assert result.returncode == 2
    assert "stdin:2" in result.stderr
    assert "firma" not in result.stdout + result.stderr


def test_reads_the_projects_settings(spanpin, tmp_path):
    (tmp_path / "spanpin.yaml").write_text("redaction:\n  allow: [help@firma.de]\n")
    assert spanpin("redact", stdin="help@firma.de").stdout == "help@firma.de"


def test_a_merely_rare_word_is_listed_and_left_in_place(spanpin):
    answer = json.loads(spanpin("redact", "--json", stdin='{"text": "my zorblat broke"}').stdout)
    assert answer == {"text": "my zorblat broke", "spans": [], "check": [{"start": 3, "end": 10}]}
