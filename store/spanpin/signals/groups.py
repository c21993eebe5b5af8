"""The failure groups of signals, so that triage takes them as it takes errors."""

from spanpin.runs.run import Run
from spanpin.signals.signal import Signal

_NO_FAILURES = ("handoff", "rare-action")


def group_of(signal: Signal, run: Run) -> str:
    """Such as `signal/false-success/mail.send`. Empty if the run's own group stands for it."""
    is_restated = {
        "tool-failed": True,
        "loop": any(call.looping for call in run.calls),
        "no-answer": run.status == "failed",
    }
    if signal.signal in _NO_FAILURES or is_restated.get(signal.signal):
        return ""
    return "/".join(filter(None, ("signal", signal.signal, signal.tool)))
