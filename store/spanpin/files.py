"""Where spanpin keeps things, and how it writes them."""

import os
import secrets
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

from spanpin.errors import SpanpinError

_PARTIAL_FILES = f".{'[0-9a-f]' * 16}.partial"
_ABANDONED_AFTER_S = 60


def state_folder() -> Path:
    """The user's folder for marks, drafts, history and results, outside any repository."""
    return platformdirs.user_state_path("spanpin")


def cache_folder() -> Path:
    """The folder for tables derived from installed libraries. Anything in it may be deleted."""
    return platformdirs.user_cache_path("spanpin")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SpanpinError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SpanpinError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def write_atomically(
    path: Path, data: bytes, *, private: bool = False, replace: bool = True, sync: bool = True
) -> None:
    """Write a file so that an interruption leaves either the old one or the whole new one.

    `private` lets only the user read it. Without `replace`, an existing file is an error.
    Without `sync` it does not wait for the disk, so only a power cut can lose the file.
    """
    target = Path(os.path.realpath(path))  # a link stays a link
    partial = target.parent / f".{secrets.token_hex(8)}.partial"
    mode = 0o600 if private else 0o666
    try:
        if path.is_char_device() or path.is_fifo():  # such as /dev/stdout
            path.write_bytes(data)
            return
        target.parent.mkdir(mode=0o700 if private else 0o777, parents=True, exist_ok=True)
        unnamed = _unnamed_file(target.parent, mode)
        if unnamed is None:
            _remove_abandoned(target.parent)
        try:
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            descriptor = os.open(partial, flags, mode) if unnamed is None else unnamed
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                if sync:
                    os.fsync(file.fileno())
                if unnamed is not None:
                    # Python follows the link in /proc only if it is given a descriptor.
                    os.link(f"/proc/self/fd/{unnamed}", partial, src_dir_fd=unnamed)
            if replace:
                partial.replace(target)
            else:
                target.hardlink_to(partial)  # unlike a rename, this fails if the name is taken
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise SpanpinError(f"cannot write {path}: {error.strerror}") from None


def _unnamed_file(folder: Path, mode: int) -> int | None:
    """A new file that vanishes if the process is killed. None where the system has no such."""
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, mode)
    return None


def _remove_abandoned(folder: Path) -> None:
    """Remove what killed processes have left half written."""
    for partial in folder.glob(_PARTIAL_FILES):
        with suppress(OSError):
            if time.time() - partial.stat().st_mtime > _ABANDONED_AFTER_S:
                partial.unlink()
