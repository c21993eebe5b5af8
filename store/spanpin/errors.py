"""The one error that users are meant to see."""


class SpanpinError(Exception):
    """The job could not be done. The message is one line that names the cause and the way out."""
