import pytest

import spanpin
from spanpin.cases.authoring.author import Author
from spanpin.cases.authoring.draft import Draft


@pytest.fixture
def deletion(incidents):
    return next(
        r for r in spanpin.read_runs(incidents / "account-deleted.jsonl") if r.run_id == "r-3d9a60"
    )


@pytest.fixture
def write_case(project, deletion):
    """Write a case as the form does, and give its path."""

    def write(run=deletion, **typed):
        usual = {"incident": "INC-1", "failure_mode": "routing/wrong-tool", "owner": "accounts"}
        author = Author.of_run(project, run, None)
        draft = Draft(**usual | {"forbid_tools": ("delete_account",)} | typed)
        return author.write(*author.file_text(author.review(draft)))

    return write
