"""A `--db` file that release 0.3.0 wrote must open whole. Never edit the folder `v2`."""

import gzip
import json
from pathlib import Path

STORED = Path(__file__).parent / "v2" / "store.duckdb.gz"


def test_database(spanpin):
    Path("store.duckdb").write_bytes(gzip.decompress(STORED.read_bytes()))
    listed = spanpin("runs", "--db", "store.duckdb", "--json")
    runs = [json.loads(line) for line in listed.stdout.splitlines()]
    figures = [(run["run_id"], run["status"], run["spans"], run["tokens_in"]) for run in runs]
    assert figures == [("r-failed", "degraded", 2, None), ("r-long", "ok", 6, 500)]
    assert "runs.jsonl:3" in listed.stderr
    query = """
        SELECT max(json_array_length(attributes ->> 'gen_ai.input.messages')) AS history,
            (SELECT count(*) FROM messages WHERE role = 'assistant') AS answers FROM spans"""
    found = spanpin("sql", "--db", "store.duckdb", "--query", query, "--json").stdout
    assert json.loads(found) == {"history": 6, "answers": 5}
