"""Each case file as a pytest test."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from spanpin.cases.case import Case
from spanpin.cases.case_file import read_case
from spanpin.cases.selection import select
from spanpin.cases.suite import is_case_file
from spanpin.config import FILE_NAME, Project
from spanpin.errors import SpanpinError
from spanpin.text import visible

if TYPE_CHECKING:
    from spanpin.runner.api import Runner
    from spanpin.runner.replay.replayer import Replayer
    from spanpin.runner.results import CaseResult

_NOTE = "spanpin"
_PLUGIN = pytest.StashKey["Cases"]()


class Cases:
    """The hooks that only a project with a `spanpin.yaml` gets."""

    def __init__(self, config: pytest.Config) -> None:
        self._project_of = cache(_project_of)
        self._notes: dict[str, None] = {}
        self._config = config
        config.stash[_PLUGIN] = self
        self._runners: dict[Path, Runner | Replayer] = {}
        project = self._project_of(config.rootpath)
        lacks_agent = project.cases.is_dir() and not project.settings.run.agent
        if config.getoption("spanpin_replay") and lacks_agent:
            raise pytest.UsageError(f"--spanpin-replay needs `run.agent` in {FILE_NAME}")
        # Attempts cost money, so cases outside `testpaths` run only when they are asked for.
        uses_testpaths = config.args_source == pytest.Config.ArgsSource.TESTPATHS
        has_cases = project.settings.run.has_target and project.cases.is_dir()
        if uses_testpaths and has_cases and _asks_for_cases(config):
            config.args = [*config.args, str(project.cases)]

    def runner_for(self, project: Project) -> Runner | Replayer:
        """One for each project, so that all of its cases share one start of a service."""
        from spanpin.runner.api import Runner  # collecting alone should stay quick
        from spanpin.runner.replay.replayer import Replayer

        if project.root not in self._runners:
            option = self._config.getoption
            if option("spanpin_replay"):
                self._runners[project.root] = Replayer(project, option("spanpin_ignore"))
            else:
                self._runners[project.root] = Runner(project, skip_judge=option("spanpin_no_judge"))
        return self._runners[project.root]

    def pytest_unconfigure(self) -> None:
        for runner in self._runners.values():
            runner.close()

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> CaseFile | None:
        if not is_case_file(file_path):
            return None
        project = self._project_of(file_path.parent)
        is_case = file_path.resolve().is_relative_to(project.cases.resolve())
        if not (is_case and project.settings.run.has_target):
            return None
        return CaseFile.from_parent(parent, path=file_path, project=project)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        if not (tags := config.getoption("spanpin_tag")):
            return
        tests = [item for item in items if isinstance(item, CaseTest)]
        try:
            chosen = {id(case) for case in select((test.case for test in tests), tags)}
        except SpanpinError as error:
            raise pytest.UsageError(f"--spanpin-tag: {error}") from None
        others = dict.fromkeys(test for test in tests if id(test.case) not in chosen)
        items[:] = [item for item in items if item not in others]
        config.hook.pytest_deselected(items=list(others))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._notes |= {str(note): None for name, note in report.user_properties if name == _NOTE}

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._notes:
            terminalreporter.section("spanpin")
        for note in self._notes:
            terminalreporter.line(visible(note))


def _asks_for_cases(config: pytest.Config) -> bool:
    has_marker = re.search(r"(?<!not )\bspanpin\b", config.getoption("markexpr"))
    options = ("spanpin_tag", "spanpin_no_judge", "spanpin_replay")
    return bool(has_marker) or any(map(config.getoption, options))


def _project_of(folder: Path) -> Project:
    try:
        return Project.find(folder)
    except SpanpinError as error:
        raise pytest.UsageError(visible(str(error))) from None


class CaseFile(pytest.File):
    def __init__(self, *, project: Project, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.project = project

    def collect(self) -> Iterator[CaseTest]:
        try:
            case = read_case(self.path)
        except SpanpinError as error:
            raise self.CollectError(visible(str(error))) from None
        yield CaseTest.from_parent(self, name=case.id, case=case, project=self.project)


class CaseTest(pytest.Item):
    """The attempts run in `setup`, so that pytest tells an error from a failure as spanpin does."""

    _result: CaseResult

    def __init__(self, *, case: Case, project: Project, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.case, self._project = case, project
        self.add_marker("spanpin")
        self.extra_keyword_matches.update(case.tags)
        if case.retired:
            self.add_marker(pytest.mark.skip(reason=visible(f"retired: {case.retired}")))

    def setup(self) -> None:
        if self.config.getoption("setuponly", False):
            return
        try:
            runner = self.config.stash[_PLUGIN].runner_for(self._project)
            (self._result,) = runner.run([self.case])
        except SpanpinError as error:
            raise pytest.fail.Exception(visible(str(error)), pytrace=False) from None
        self.user_properties += [(_NOTE, note) for note in runner.target.notes]
        if self._result.unsafe:
            self.session.shouldstop = "spanpin: no further attempt is safe"
        if self._result.verdict == "error":
            self._fail()

    def runtest(self) -> None:
        result = self._result
        if result.known_failure:
            pytest.xfail(visible(self.case.known_failure))
        if result.verdict == "fail":
            self._fail()
        notes = result.notes
        if result.label != "pass" or result.passes < len(result.attempts):
            notes.insert(0, result.summary)
        self.user_properties += [(_NOTE, f"{self.case.id}: {note}") for note in notes]

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.case.id

    def _fail(self) -> None:
        from spanpin.runner.reports import details

        lines = [self._result.summary, f"  {self.case.title}"]
        lines += [f"  {line}" for line in details(self._result)]
        pytest.fail(visible("\n".join(lines)), pytrace=False)
