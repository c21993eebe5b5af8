"""Keep attempts as traces that open in the explorer. Unwatched ones are kept unless they pass."""

from contextlib import suppress
from pathlib import Path

from spanpin.cases.upkeep.history import results_folder
from spanpin.config import Project
from spanpin.errors import SpanpinError
from spanpin.files import write_atomically
from spanpin.formats.writing import otlp_line
from spanpin.runner.api_keys import without_keys
from spanpin.runner.targets.target import AttemptState

KEPT_PER_CASE = 50


def keep_trace(project: Project, state: AttemptState, *, passed: bool = False) -> Path | None:
    """Write the attempt as OTLP JSON, a line a turn. If that fails, the run goes on."""
    if not any(trace.shows_activity for trace in state.traces):
        return None
    folder = results_folder(project) / "attempts" / state.case.id
    if passed:  # apart, so that they push no failure out
        folder /= "passed"
    path = folder / f"{state.traces[0].root.trace_id[:8]}.jsonl"
    lines = "".join(otlp_line(trace.spans) for trace in state.traces)
    try:
        write_atomically(path, without_keys(lines).encode(), private=True)
    except SpanpinError:
        return None
    with suppress(OSError):  # another run may be clearing the folder too
        newest_first = sorted(folder.glob("*.jsonl"), key=lambda each: -each.stat().st_mtime_ns)
        for stale in newest_first[max(KEPT_PER_CASE, state.case.attempts) :]:
            stale.unlink()
    return path
