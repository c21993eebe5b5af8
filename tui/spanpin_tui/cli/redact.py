"""`spanpin redact`: a filter for text and JSON."""

import sys

import click
import msgspec

from spanpin.config import Project
from spanpin.errors import SpanpinError
from spanpin.redaction.blobs import with_placeholders
from spanpin.redaction.findings import WORD
from spanpin.redaction.leaves import Leaf
from spanpin.redaction.redactor import Redactor
from spanpin_tui.cli.output import echo_json


class _Message(msgspec.Struct):
    text: str


@click.command()
@click.option("--json", "as_json", is_flag=True, help='Read {"text": ...} lines and report spans.')
def redact(as_json: bool) -> None:
    """Replace personal data in the text or JSON on stdin with believable fakes.

    Everything else is passed through byte for byte.
    """
    settings = Project.find().settings.redaction
    stdin = sys.stdin.buffer
    if not as_json:
        try:
            text = stdin.read().decode()
        except UnicodeDecodeError:
            raise SpanpinError("stdin is not UTF-8 text") from None
        redacted, _ = Redactor(settings).redact(Leaf(with_placeholders(text)))
        click.echo(redacted.encode(), nl=False)
        return
    for number, line in enumerate(stdin, 1):
        if not line.strip():
            continue
        try:
            message = msgspec.json.decode(line.decode("utf-8-sig"), type=_Message)
        except ValueError as error:
            raise SpanpinError(f'stdin:{number}: expected {{"text": "..."}}: {error}') from None
        echo_json([_answer(Redactor(settings), Leaf(message.text, author="customer"))])


def _answer(redactor: Redactor, message: Leaf) -> dict[str, object]:
    """Nobody is there to restore a word that is merely rare, so it is listed and not replaced."""
    for mark in redactor.redact(message)[1]:
        mark.finding.kept = mark.finding.label == WORD
    text, marks = redactor.redact(message)
    replaced = [mark for mark in marks if not mark.finding.kept]
    return {
        "text": text,
        "spans": [{"start": m.start, "end": m.end, "label": m.finding.label} for m in replaced],
        "check": [{"start": m.start, "end": m.end} for m in marks if m.finding.kept],
    }
