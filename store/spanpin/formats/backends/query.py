"""What is asked of a backend, how, and what comes back."""

import base64
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from http.client import HTTPException
from urllib import parse, request
from urllib.error import HTTPError

from spanpin.errors import SpanpinError
from spanpin.formats.limits import ANSWER_BYTES, MB
from spanpin.formats.normalising import BadRecordError, time_of
from spanpin.text import one_line
from spanpin.units import MS, parse_duration

_TIMEOUT_SECONDS = 120
_HEADER = re.compile(r"([\w-]+): *([ -~]*)", re.ASCII)


@dataclass(frozen=True)
class Search:
    """The newest traces in which a service started a span within a window."""

    service: str
    start_ns: int
    end_ns: int
    limit: int


@dataclass(frozen=True)
class Fetched:
    export: bytes
    traces: int
    capped: bool = False
    """More traces match than the limit allowed."""


@dataclass(frozen=True)
class Server:
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def at(cls, address: str, *headers: str) -> "Server":
        """A user and password in the address become a header, so that no message shows them."""
        try:
            parts = parse.urlsplit(address)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise SpanpinError("the address must read like http://HOST:PORT or https://HOST")
        sent = dict(map(_header, headers))
        if parts.username:
            login = parse.unquote(f"{parts.username}:{parts.password or ''}")
            sent.setdefault("Authorization", f"Basic {base64.b64encode(login.encode()).decode()}")
        return cls(parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl(), sent)

    def get(self, path: str, parameters: Mapping[str, object]) -> bytes:
        parts = parse.urlsplit(self.url)
        query = "&".join(filter(None, (parts.query, parse.urlencode(parameters))))
        url = parts._replace(path=parts.path.rstrip("/") + path, query=query).geturl()
        server = parts.netloc  # the query may hold a password
        asking = request.Request(url, headers=dict(self.headers))
        try:
            with request.build_opener(_NoRedirects).open(asking, timeout=_TIMEOUT_SECONDS) as reply:
                body: bytes = reply.read(ANSWER_BYTES + 1)
                whole = not reply.length
        except HTTPError as error:
            said = one_line(error.read(4096).decode(errors="replace")) or error.reason
            raise SpanpinError(f"{server} answered {error.code}: {said}") from None
        except (OSError, HTTPException, ValueError) as error:
            cause = (
                getattr(error, "reason", error) if isinstance(error, OSError) else "bad exchange"
            )
            raise SpanpinError(f"cannot fetch from {server}: {cause}") from None
        if len(body) > ANSWER_BYTES:
            raise SpanpinError(f"the answer is over {ANSWER_BYTES // MB} MB; lower --limit")
        if not whole:
            raise SpanpinError(f"{server} broke off its answer; try again")
        return body


class _NoRedirects(request.HTTPRedirectHandler):
    """Credentials go to the address that the user named, and nowhere else."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def _header(line: str) -> tuple[str, str]:
    if not (match := _HEADER.fullmatch(line)):
        raise SpanpinError("a header must read like 'Name: value'")
    return match[1], match[2]


def checked_trace_id(text: str) -> str:
    if not (match := re.fullmatch(r"(?:0x)?([0-9a-f]{1,32})", text.strip().lower())):
        raise SpanpinError(f"{text!r} is no trace id: it has up to 32 hex digits")
    return match[1]


def parse_moment(text: str) -> int:
    """Nanoseconds, from a time (UTC without a zone) or from a duration back from now."""
    try:
        return max(time.time_ns() - int(parse_duration(text) * MS), 0)
    except (ValueError, OverflowError):
        pass
    try:
        return time_of(text)
    except (BadRecordError, ValueError):
        raise SpanpinError(f"{text!r} is no time; write 2h, or 2026-03-14T09:30 for UTC") from None
