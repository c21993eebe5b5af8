"""Read the body of a request, which the standard library's server leaves to its user."""

import re
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler

_CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]{1,16})(;.*)?\s*")


class Refused(ValueError):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def read_body(request: BaseHTTPRequestHandler, limit: int) -> bytes:
    body = bytearray()

    def read(size: int) -> None:
        if len(body) + size > limit:
            reason = f"a request is larger than the limit of {limit >> 20} MB"
            raise Refused(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, reason)
        if len(data := request.rfile.read(size)) < size:
            raise Refused(HTTPStatus.BAD_REQUEST, "its body is cut off")
        body.extend(data)

    if request.headers.get("Transfer-Encoding", "").lower() != "chunked":
        length = request.headers.get("Content-Length", "0").strip()
        if not re.fullmatch(r"[0-9]{1,18}", length):
            raise Refused(HTTPStatus.BAD_REQUEST, "its Content-Length is no number")
        read(int(length))
        return bytes(body)
    while header := _CHUNK_SIZE.fullmatch(request.rfile.readline(1024)):
        if not (size := int(header[1], 16)):
            while request.rfile.readline(1024).strip():  # trailers
                pass
            return bytes(body)
        read(size)
        request.rfile.readline(2)
    raise Refused(HTTPStatus.BAD_REQUEST, "its chunked body is malformed")
