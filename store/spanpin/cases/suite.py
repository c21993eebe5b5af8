"""The cases of a project, on disk."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from pathlib import Path

from msgspec import Struct

from spanpin.cases.case import Case
from spanpin.cases.case_file import parse_case
from spanpin.config import FILE_NAME, Project
from spanpin.errors import SpanpinError
from spanpin.files import read_text


class StoredCase(Struct):
    path: Path
    case: Case
    text: str = ""


def case_paths(paths: Sequence[str | Path], project: Project) -> list[Path]:
    """Files as given, and the YAML files in folders. With no paths, the project's cases."""
    if not paths and not project.cases.is_dir():
        return []
    found: list[Path] = []
    for path in map(Path, paths or [project.cases]):
        if path.is_dir():
            found += sorted(filter(is_case_file, path.rglob("*")))
        elif path.exists():
            found.append(path)
        elif named := [f for f in case_paths((), project) if f.stem == str(path)]:
            found += named
        else:
            raise SpanpinError(f"{path}: no such case file, folder or case id")
    return list(dict.fromkeys(found))


def is_case_file(path: Path) -> bool:
    is_hidden = path.name.startswith(".")
    return path.suffix in (".yaml", ".yml") and path.name != FILE_NAME and not is_hidden


def load_case(path: Path) -> StoredCase:
    text = read_text(path)
    return StoredCase(path, parse_case(text, str(path)), text)


@lru_cache(maxsize=10_000)
def _parsed_once(path: Path, text: str) -> StoredCase:
    return StoredCase(path, parse_case(text, str(path)), text)


def load_cases(paths: Sequence[str | Path], project: Project) -> list[StoredCase]:
    """Load the cases. A broken one is an error, as a gate must not pass by leaving it out."""
    return [load_case(path) for path in case_paths(paths, project)]


def load_one_case(path: str | Path, project: Project) -> StoredCase:
    paths = case_paths([path], project)
    if len(paths) != 1:
        raise SpanpinError(f"{path} holds {len(paths)} cases; name one")
    return load_case(paths[0])


def readable_cases(project: Project) -> tuple[list[StoredCase], list[str]]:
    """For browsing: the cases that load, and why the others do not.

    A file is parsed again only when its text has changed, so callers must not change the cases.
    """
    cases, problems = [], []
    for path in case_paths((), project):
        try:
            cases.append(_parsed_once(path, read_text(path)))
        except SpanpinError as error:
            problems.append(str(error))
    return cases, problems


def new_cases_folder(project: Project) -> Path:
    return project.cases / "incidents"


def free_id(wanted: str, folder: Path, project: Project) -> str:
    taken = {path.stem for path in (*case_paths((), project), *folder.glob("*.y*ml"))}
    names = (f"{wanted}-{number}" if number > 1 else wanted for number in count(1))
    return next(name for name in names if name not in taken)
