"""Change a stored case, and keep its comments and layout."""

from msgspec import structs

from spanpin import yaml_editing
from spanpin.cases.case import Case
from spanpin.cases.case_file import parse_case
from spanpin.cases.suite import StoredCase
from spanpin.errors import SpanpinError
from spanpin.files import read_text, write_atomically


def edited_text(stored: StoredCase, case: Case) -> str:
    text = yaml_editing.edited(stored.text, stored.case, case)
    if parse_case(text, str(stored.path)) != case:
        raise SpanpinError(f"{stored.path}: cannot change it and keep its layout; edit it by hand")
    return text


def replace_text(stored: StoredCase, text: str) -> None:
    if read_text(stored.path) != stored.text:
        raise SpanpinError(f"{stored.path} has changed since it was opened; open it again")
    write_atomically(stored.path, text.encode())


def amend(stored: StoredCase, **changes: object) -> None:
    """Change a case's bookkeeping, such as its tags."""
    replace_text(stored, edited_text(stored, structs.replace(stored.case, **changes)))
