"""The short form of a run's id, for lists and labels."""

_MAX_WHOLE_LENGTH = 16
_SHORT_LENGTH = 8
_OPENAI_PREFIX = "trace_"


def short_id(run_id: str) -> str:
    """Cut a long id to a prefix, which every command accepts in place of the whole."""
    if len(run_id) <= _MAX_WHOLE_LENGTH:
        return run_id
    if run_id.startswith(_OPENAI_PREFIX):
        return run_id[: len(_OPENAI_PREFIX) + _SHORT_LENGTH]
    return run_id[:_SHORT_LENGTH]
