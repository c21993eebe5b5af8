"""The one error that users are meant to see."""

OUT_OF_MEMORY = "out of memory; load fewer files at once, or use a larger machine"


class SpanpinError(Exception):
    """The job could not be done. The message is one line that names the cause and the way out."""
