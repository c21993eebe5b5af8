"""Where the case is, and what to do next."""

import shlex
from os.path import relpath
from pathlib import Path

from rich.cells import cell_len
from textual.binding import Binding

from spanpin.cases.case import Case
from spanpin.cases.suite import load_case
from spanpin_tui.screens.report import ReportLayout, ReportPage
from spanpin_tui.screens.suite import case_actions
from spanpin_tui.session import Session
from spanpin_tui.views.styled import (
    BLANK,
    BOLD,
    FAINT,
    GOOD,
    KEY,
    ReportLine,
    entries,
    paragraph,
    styled,
    wrapped,
)
from spanpin_tui.views.suite import run_offer

_CONTINUED = " \\"


class WrittenPage(ReportPage):
    TITLE_TEXT = "Case written"
    BINDINGS = [
        case_actions.RUN_BINDING,
        Binding("o", "others", "affected runs", tooltip="List the other runs that fail this case"),
        case_actions.POSTMORTEM_BINDING,
        Binding("y", "copy_path", "copy the path"),
    ]

    def __init__(self, session: Session, case: Case, path: Path) -> None:
        super().__init__(session)
        self.case, self._path = case, path

    def on_screen_resume(self) -> None:
        self.reload()  # a target may have been chosen

    def prepare(self) -> ReportLayout:
        path = shlex.quote(_shortest(self._path))
        exports = [source for source in self.session.loading.paths if source != "-"]
        traces = shlex.quote(_shortest(Path(exports[0]))) if len(exports) == 1 else "EXPORT"
        has_target = self.session.project.settings.run.has_target
        target = [] if has_target else ["--agent COMMAND"]
        keys = {
            "r": f"Run it: {run_offer(self.case, self.session)}",
            "o": "List the other loaded runs that fail it",
            "p": "Draft the postmortem",
        }

        def layout(width: int) -> list[ReportLine]:
            def fits(line: str) -> bool:  # a path that is broken would not run when it is copied
                return cell_len(f"   {line}{_CONTINUED}") < width

            case = path if fits(f"spanpin check {path}") else self.case.id
            export = traces if fits(f"--traces {traces}") else "EXPORT"
            commands = {
                "Run it from the shell:": ["spanpin", "run", case, *target],
                "Grade a recorded run:": ["spanpin", "check", case, f"--traces {export}"],
            }
            title = paragraph(f"✓ Wrote {path}", width, f"{BOLD} {GOOD}", indent=1, is_ours=True)
            report = [BLANK, *entries(title), BLANK]
            for key, about in keys.items():
                for number, part in enumerate(wrapped(about, width - 4)):
                    report.append(
                        ReportLine(styled(f" {' ' if number else key}  ", KEY) + styled(part))
                    )
            for purpose, words in commands.items():
                report += [BLANK, ReportLine(styled(f" {purpose}", FAINT))]
                report += entries(styled(line) for line in _command_lines(words, width))
            gate = "Commit the file, and let CI run: spanpin suite lint && spanpin run"
            return [*report, BLANK, *entries(paragraph(gate, width, FAINT, indent=1, is_ours=True))]

        return layout

    def action_run(self) -> None:
        case_actions.run_case(self, load_case(self._path))

    def action_postmortem(self) -> None:
        self.open("postmortem", load_case(self._path))

    def action_others(self) -> None:
        self.open("affected runs", self.case)

    def action_copy_path(self) -> None:
        self.copy(str(self._path), "the path")


def _shortest(path: Path) -> str:
    return min(relpath(path), str(path), key=len)


def _command_lines(words: list[str], width: int) -> list[str]:
    """Break a command between its words, so that it still runs when it is copied."""
    lines = ["  "]
    for word in words:
        if cell_len(f"{lines[-1]} {word}{_CONTINUED}") > width:
            lines[-1] += _CONTINUED
            lines.append("    ")
        lines[-1] += f" {word}"
    return [part for line in lines for part in wrapped(line, width, hanging=False)]
