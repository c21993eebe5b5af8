"""Write the pages that come from the code: `python -m tests.tools.reference`."""

import json
from pathlib import Path

import click

from spanpin.cases.case_file import json_schema
from spanpin_tui import keys
from spanpin_tui.app import Explorer
from spanpin_tui.cli import spanpin
from spanpin_tui.screens import report
from spanpin_tui.screens.explore import diff, overview, runs, share, sql, suspects, transcript, tree
from spanpin_tui.screens.pin import form, preview, shrinking, written
from spanpin_tui.screens.suite import attempts, cases, postmortem, triage
from spanpin_tui.widgets import filter_bar, line_input, rows

DOCS = Path(__file__).parents[2] / "docs"
NOTE = "<!-- Written by `python -m tests.tools.reference`. -->"
SECTIONS = {
    "Everywhere": [Explorer, rows.Rows],
    "Run list": [runs.RunsPage],
    "Filter": [filter_bar.FilterBar, line_input.HistoryInput],
    "Suspects": [suspects.SuspectsPage],
    "Span tree": [tree.TreePage],
    "Case form": [form.FormPage],
    "Redaction preview": [preview.PreviewPage],
    "Every report below": [report.ReportPage],
    "Case written": [written.WrittenPage],
    "Attempts": [attempts.AttemptsPage],
    "Shrink": [shrinking.ShrinkPage],
    "Postmortem": [postmortem.PostmortemPage],
    "Overview": [overview.OverviewPage],
    "Why": [overview.WhyPage],
    "Drift": [overview.DriftPage],
    "Transcript": [transcript.TranscriptPage],
    "Diff": [diff.DiffPage],
    "Redacted summary": [share.SharePage],
    "SQL": [sql.SqlPage],
    "Cases": [cases.CasesPage],
    "Triage": [triage.TriagePage],
}


def key_reference():
    lines = ["# Keys", "", NOTE, "", "`?` lists the keys that work now, and `:` finds one by name."]
    lines += ["While you type in a field, letters are text: use `f1`, `f2`, `ctrl+p` and `ctrl+c`."]
    for title, kinds in SECTIONS.items():
        bindings = (binding for kind in kinds for binding in keys.own_bindings(kind))
        lines += ["", f"## {title}", "", "| Keys | Action |", "|---|---|"]
        for action in keys.actions(bindings):
            lines.append(f"| {' '.join(f'`{key}`' for key in action.keys)} | {action.about} |")
    return "\n".join(lines) + "\n"


def command_pages(command, name, parent=None):
    """The help of the top command, and of each command below it that is not a group."""
    context = click.Context(command, parent, name, terminal_width=100, max_content_width=100)
    is_group = isinstance(command, click.Group)
    if parent is None or not is_group:
        yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    if is_group:
        for below in command.list_commands(context):
            yield from command_pages(command.get_command(context, below), below, context)


def pages():
    return {
        "keys.md": key_reference(),
        "commands.md": "\n".join(["# Commands\n", f"{NOTE}\n", *command_pages(spanpin, "spanpin")]),
        "case.schema.json": json.dumps(json_schema(), indent=2) + "\n",
    }


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).write_text(text, encoding="utf-8")
