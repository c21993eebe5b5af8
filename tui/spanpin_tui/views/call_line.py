"""Spans and calls in a few words, alike in the tree and the transcript."""

from spanpin.conventions.content import value_of
from spanpin.runs.gist import ShortArguments
from spanpin.runs.names import declared_agent, short_name, short_tool
from spanpin.runs.run import Step
from spanpin.values import as_text
from spanpin_tui.views.styled import BAD, BOLD, FAINT, NOTE, Line, Piece, sensitive, styled

AGENT = f"{BOLD} blue"
TOOL = f"{BOLD} {NOTE}"
_STYLES = {"tool": TOOL, "agent": AGENT, "wrapper": AGENT, "gap": f"italic {FAINT}"}
_MIN_NAME_LENGTH = 24


def span_label(step: Step) -> Line:
    style = BAD if step.is_cause and step.kind != "tool" else _STYLES.get(step.kind, "")
    if step.kind == "plain" and (title := value_of(step, "title")):
        return sensitive(as_text(title), style)
    return name_of(step, short_name(step), style)


def name_of(step: Step, name: str, style: str) -> Line:
    """Private mode masks a name that may hold a URL or a query."""
    is_known = step.kind == "gap" or name in (step.tool, step.model, declared_agent(step))
    is_word = not any(sign in name for sign in " /@")
    is_agent = step.kind == "agent" and name == short_name(step)
    [piece] = sensitive(name, style)
    return [piece._replace(is_sensitive=not (is_known or is_word or is_agent))]


def tool_label(name: str, width: int) -> Line:
    """A long name loses its middle, so that the arguments get some of the width."""
    name, length = short_tool(name), max(width * 2 // 3, _MIN_NAME_LENGTH)
    if len(name) > length:
        start = length // 3
        name = f"{name[:start]}…{name[start + 1 - length :]}"
    return styled(name, TOOL)


def arguments_line(arguments: ShortArguments) -> Line:
    """What follows a tool's name. An argument's label may be a customer's text too."""
    line: Line = []
    for label, text in arguments.others:
        line.append(Piece(", " if line else "(", FAINT))
        if label:
            line.append(Piece(f"{label} ", FAINT, True))
        line.append(Piece(text, FAINT if arguments.subject else "", True))
    if line:
        line.append(Piece(")", FAINT))
    if arguments.subject:
        return [Piece(" "), Piece(arguments.subject, "", True), Piece(" " if line else ""), *line]
    return line


def quoted(text: str, style: str = "") -> Line:
    return [Piece("“", style), *sensitive(text, style), Piece("”", style)] if text else []
