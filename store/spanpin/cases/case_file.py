"""Read and write case files."""

import hashlib
from pathlib import Path
from typing import Any

import msgspec

from spanpin import yaml_files
from spanpin.cases.case import VERSION, Case
from spanpin.cases.grading.soundness import expectation_problems
from spanpin.files import read_text


def parse_case(text: str, source: str) -> Case:
    case = yaml_files.load(text, source, Case, version=VERSION)
    for name, problem in expectation_problems(case.expect):
        raise yaml_files.YamlError(source, yaml_files.line_of(text, "expect", name), problem)
    return case


def read_case(path: Path) -> Case:
    return parse_case(read_text(path), str(path))


def dump_case(case: Case) -> str:
    return yaml_files.dump(case)


def case_hash(case: Case) -> str:
    """A hash of what the case tests. Comments, layout, title and tags do not change it."""
    tested: list[object] = [case.expect, case.follow_ups, case.stubs, case.input, case.recorded]
    if case.context:  # only where it is set, so that stored result histories keep matching
        tested.append(case.context)
    if case.decision:
        tested.append("decision")
    counts = (case.attempts, case.passes_needed)
    encoded = msgspec.json.encode(msgspec.to_builtins((tested, counts), str_keys=True))
    return hashlib.sha256(encoded).hexdigest()


def json_schema() -> dict[str, Any]:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, "title": "spanpin case", **msgspec.json.schema(Case)}
