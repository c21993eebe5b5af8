"""What is generated is current, and what is shipped is whole."""

import os
import re
import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from tests.tools import reference, samples

ROOT = Path(__file__).parents[1]


def test_the_generated_pages_are_current():
    for name, text in reference.pages().items():
        assert (reference.DOCS / name).read_text(encoding="utf-8") == text, name


def test_the_samples_are_current(tmp_path):
    samples.write_samples(tmp_path)
    written, shipped = (
        {path.name: path.read_bytes() for path in folder.iterdir()}
        for folder in (tmp_path, ROOT / "sample_traces")
    )
    assert written == shipped


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_a_type_name_has_one_meaning():
    sources = (
        path.read_text() for root in ("store", "tui") for path in (ROOT / root).rglob("*.py")
    )
    definition = re.compile(r"(?m)^(?:class ([A-Z]\w+)|([A-Z][a-z]\w*) = )")
    names = Counter(a or b for source in sources for a, b in definition.findall(source))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_readme_names_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def test_the_wheel_holds_every_source_file_and_the_demo(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    names = set(zipfile.ZipFile(wheel).namelist())
    for root in (ROOT / "store", ROOT / "tui"):
        sources = [*root.rglob("*.py"), *root.rglob("*.tcss")]
        assert {path.relative_to(root).as_posix() for path in sources} <= names

    zipfile.ZipFile(wheel).extractall(installed := tmp_path / "installed")
    demo = "import spanpin_tui.cli as cli; print(cli.__file__); cli.main()"
    command = [sys.executable, "-c", demo, "demo", "--init", "shop"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(installed)})
    assert printed.startswith(bytes(installed))
    for name in ("agent.py", "evals/cases/golden/stop-offers.yaml", "traces/account-deleted.jsonl"):
        assert Path("shop", name).is_file()
