"""How much input is read before it is refused. All lie well above real use."""

MB = 1 << 20

CHUNK_BYTES = MB
"""Not a limit, but the size that chunks aim at."""

SMALL_FILE_BYTES = 128 * 1024
"""Not a limit either: a file up to this size is read as one chunk."""

RECORD_BYTES = 128 * MB
"""One record that cannot be divided: a span, a CSV row, a protobuf message."""

REQUEST_BYTES = 64 * MB
"""The body of one request to the listener, as sent."""

PARQUET_BYTES = 512 * MB
"""A Parquet file, which is held in memory while it is read."""

ANSWER_BYTES = 1024 * MB
"""One answer of a backend to `spanpin fetch`."""

RECORD_VALUES = 8_000_000
"""Commas and brackets in one record. Each may stand for a value, which costs far more memory."""

NESTING = 100
"""Levels within one attribute value. A deeper value is kept as JSON text."""

EXPANSION = 10_000
FREE_EXPANSION_BYTES = 128 * MB
"""Compressed input may unpack to this much, or to `EXPANSION` times its size if that is more.

Model calls repeat the history, so zstd shrinks a run about 1.4 times for each call that it has.
"""

FILLER_EXPANSION = 500
"""The same limit for output that is one stretch over and over. Real spans differ in their ids."""

TOO_COMPRESSED = f"it unpacks to over {EXPANSION:,} times its size; the rest was not read"
TOO_REPETITIVE = (
    f"it unpacks to over {FILLER_EXPANSION} times its size of the same bytes over and over; "
    "the rest was not read"
)
TOO_LARGE = f"a record is larger than the limit of {RECORD_BYTES // MB} MB"
