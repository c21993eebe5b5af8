"""Find where JSON values end, without decoding them.

msgspec has no call that decodes a prefix, but its error message says where it stopped. That is why
pyproject.toml caps its version.
"""

import re

import msgspec

CUT_OFF = -1
BROKEN = -2

_skip = msgspec.json.Decoder(msgspec.Raw).decode
_POSITION = re.compile(r"\(byte (\d+)\)")
_SPACE = re.compile(rb"\s*")
_SEPARATORS = re.compile(rb"[\s,]*")
_OPENS_RECORD = re.compile(rb'(?=[{\[])[\s\[]*+(?:\{\s*+(?:["}]|\Z)|\]|\Z)')
_LONGEST_TOKEN = 12
_HALF_TOKEN = re.compile(rb"[\w.+-]{0,%d}" % _LONGEST_TOKEN)
# Python writes these, but JSON forbids them. Each maps to valid text of the same length.
_LAX_SPELLINGS = {b"NaN": b"111", b"Infinity": b"11111111", rb"\ud": rb"\u0", rb"\uD": rb"\u0"}


class Scanner:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._view = memoryview(data)
        self._masked = False

    def after_space(self, position: int) -> int:
        return _SPACE.match(self.data, position).end()  # type: ignore[union-attr]

    def after_separators(self, position: int) -> int:
        return _SEPARATORS.match(self.data, position).end()  # type: ignore[union-attr]

    def opens_record(self, position: int) -> bool:
        """Whether an object or a list of them starts here, unlike in a log line: `[INFO] …`."""
        return bool(_OPENS_RECORD.match(self.data, position))

    def value_end(self, start: int) -> int:
        """The position after a value and the space behind it, or CUT_OFF, or BROKEN."""
        try:
            _skip(self._view[start:])
        except msgspec.DecodeError as error:
            message = str(error)
            found = _POSITION.search(message)
            stop = start + int(found[1]) if found else len(self.data)
            if "trailing characters" in message:
                return stop - 1
            if self._mask_lax_spellings(near=stop):
                return self.value_end(start)
            return CUT_OFF if not found or _HALF_TOKEN.fullmatch(self.data, stop) else BROKEN
        except RecursionError:
            return BROKEN
        return len(self.data)

    def _mask_lax_spellings(self, near: int) -> bool:
        """If the scan stopped at one of them, go on with a copy in which all are replaced."""
        around = self.data[max(near - _LONGEST_TOKEN, 0) : near + _LONGEST_TOKEN]
        if self._masked or not any(lax in around for lax in _LAX_SPELLINGS):
            return False
        masked = self.data
        for lax, strict in _LAX_SPELLINGS.items():
            masked = masked.replace(lax, strict)
        self._view, self._masked = memoryview(masked), True
        return True
