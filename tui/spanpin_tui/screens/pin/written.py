"""Where the case is, and what to run next."""

import shlex
from os.path import relpath
from pathlib import Path

from textual.binding import Binding

from spanpin.cases.case import Case
from spanpin_tui.screens.report import ReportLayout, ReportPage
from spanpin_tui.session import Session
from spanpin_tui.views.styled import BLANK, BOLD, GOOD, ReportLine, entries, paragraph, styled


class WrittenPage(ReportPage):
    TITLE_TEXT = "Case written"
    GUIDE = "That is the whole loop. Press o to see who else was hit, or Esc to go back."
    BINDINGS = [
        Binding("o", "others", "affected runs", tooltip="List the other runs that fail this case"),
        Binding("y", "copy_path", "copy the path"),
    ]

    def __init__(self, session: Session, case: Case, path: Path) -> None:
        super().__init__(session)
        self._case, self._path = case, path

    def prepare(self) -> ReportLayout:
        relative = relpath(self._path)
        path = shlex.quote(str(self._path) if relative.startswith("..") else relative)
        exports = [source for source in self.session.loading.paths if source != "-"]
        traces = shlex.quote(exports[0]) if len(exports) == 1 else "EXPORT"
        steps = {
            "Grade a recorded run:": f"spanpin check {path} --traces {traces}",
            "Reproduce it, then fix it:": f"spanpin run {path} --model-url URL --model NAME",
            "Then commit the file, and let CI run:": "spanpin suite lint && spanpin run",
        }

        def layout(width: int) -> list[ReportLine]:
            report = [
                BLANK,
                *entries(
                    paragraph(f"✓ Wrote {path}", width, f"{BOLD} {GOOD}", indent=1, is_ours=True)
                ),
            ]
            for purpose, command in steps.items():
                report += [BLANK, ReportLine(styled(f" {purpose}"))]
                report += entries(
                    styled(f"   {part}", BOLD) for part in _continued(command, width - 3)
                )
            return report

        return layout

    def action_others(self) -> None:
        self.open("affected runs", self._case)

    def action_copy_path(self) -> None:
        self.copy(str(self._path), "the path")


def _continued(command: str, width: int) -> list[str]:
    """Break a long command before its first option, so that it still runs when it is copied."""
    if len(command) > width:
        command = command.replace(" --", " \\\n  --", 1)
    return command.split("\n")
