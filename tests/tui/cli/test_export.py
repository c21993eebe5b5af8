import json
from pathlib import Path

from tests.store.runner.support import EXAMPLE_CASE, copy_example


def test_an_export_says_what_is_lost_and_never_lands_among_the_cases(spanpin):
    copy_example()
    piped = spanpin("export", "--to", "openai-evals", "--out", "-")
    into_folder = spanpin("export", "--to", "promptfoo", "--out", "out/")
    among_cases = spanpin("export", "--to", "promptfoo", "--out", "evals/cases")

    assert json.loads(piped.stdout)["id"] == EXAMPLE_CASE
    assert "openai-evals cannot express require_tools, forbid_tools" in piped.stderr
    assert (into_folder.returncode, Path("out/promptfooconfig.yaml").is_file()) == (0, True)
    assert among_cases.returncode == 2
    assert not Path("evals/cases/promptfooconfig.yaml").exists()
