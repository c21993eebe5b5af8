"""Keep a `--db` file's write-ahead log private.

DuckDB deletes the log at each checkpoint and creates it again with mode 0666 less the umask. It
has no setting for the mode, and copies it neither from the database nor from an earlier log. A
chmod afterwards would leave a moment in which others can open the log. That leaves the umask,
which belongs to the whole process, so it is changed only while a `--db` file is open.
"""

import os
import threading

_OWNER_ONLY = 0o077


class _PrivateUmask:
    """A context in which new files are private. Uses may overlap and end in any order."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._previous = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._previous = os.umask(_OWNER_ONLY)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                os.umask(self._previous)


PRIVATE_UMASK = _PrivateUmask()
