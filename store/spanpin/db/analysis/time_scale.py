"""Cuts the time that some runs cover into equal buckets, for charts."""

from msgspec import Struct

from spanpin.db.store import Cursor

_BUCKET_COUNTS = (60, 30, 15)
_RUNS_PER_BUCKET = 3


class TimeScale(Struct):
    first_ns: int
    width_ns: int
    buckets: int

    def bucket_of(self, column: str = "start_ns") -> str:
        """SQL for the number of a time's bucket. It is NULL for an unknown time."""
        return f"CASE WHEN {column} > 0 THEN ({column} - {self.first_ns}) // {self.width_ns} END"

    def counts(self, cursor: Cursor, rows: str) -> list[int]:
        """How many of the rows fall into each bucket, by their `start_ns`."""
        query = f"SELECT {self.bucket_of()}, count(*) FROM {rows} GROUP BY ALL"
        found = dict(cursor.execute(query).fetchall())
        return [found.get(number, 0) for number in range(self.buckets)]


def time_scale(cursor: Cursor, rows: str) -> TimeScale:
    query = f"SELECT min(start_ns), max(start_ns), count(*) FROM {rows} WHERE start_ns > 0"
    [(first, last, runs)] = cursor.execute(query).fetchall()
    if not runs:
        return TimeScale(0, 1, 0)
    count = next((n for n in _BUCKET_COUNTS if runs >= n * _RUNS_PER_BUCKET), _BUCKET_COUNTS[-1])
    width = (last - first) // count + 1
    return TimeScale(first, width, (last - first) // width + 1)
