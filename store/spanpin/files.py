"""Where spanpin keeps things, and how it writes them."""

import os
import secrets
from pathlib import Path

import platformdirs

from spanpin.errors import SpanpinError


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
    path: Path, data: bytes, *, private: bool = False, replace: bool = True
) -> None:
    """Write a file so that an interruption leaves either the old one or the whole new one.

    `private` lets only the user read it. Without `replace`, an existing file is an error.
    """
    target = Path(os.path.realpath(path))  # a link stays a link
    partial = target.parent / f".{secrets.token_hex(8)}.partial"
    mode = 0o600 if private else 0o666
    try:
        if path.is_char_device() or path.is_fifo():  # such as /dev/stdout
            path.write_bytes(data)
            return
        target.parent.mkdir(mode=0o700 if private else 0o777, parents=True, exist_ok=True)
        try:
            with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if replace:
                partial.replace(target)
            else:
                target.hardlink_to(partial)  # unlike a rename, this fails if the name is taken
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise SpanpinError(f"cannot write {path}: {error.strerror}") from None
