"""Find where JSON values end, without building them."""

import re

import msgspec

CUT_OFF = -1
BROKEN = -2

_skip = msgspec.json.Decoder(msgspec.Raw).decode
_POSITION = re.compile(r"\(byte (\d+)\)")
_SPACE = re.compile(rb"\s*")
_SEPARATORS = re.compile(rb"[\s,]*")
_OPENS_RECORD = re.compile(rb'(?=[{\[])[\s\[]*+(?:\{\s*+(?:["}]|\Z)|\]|\Z)')
_HALF_TOKEN = re.compile(rb"[\w.+-]{0,12}")
_LONGEST_TOKEN = 12
# Python writes these, and strict JSON has no place for them. Each stand-in is as long.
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
        """An object or a list of them, and not a log line such as `[INFO] …`."""
        return bool(_OPENS_RECORD.match(self.data, position))

    def value_end(self, start: int) -> int:
        """The position after a value and the space behind it, or CUT_OFF, or BROKEN."""
        try:
            _skip(self._view[start:])
        except msgspec.DecodeError as error:
            # msgspec has no call that decodes a prefix, but it does say where it stopped.
            found = _POSITION.search(message := str(error))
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
        around = self.data[max(near - _LONGEST_TOKEN, 0) : near + _LONGEST_TOKEN]
        if self._masked or not any(lax in around for lax in _LAX_SPELLINGS):
            return False
        masked = self.data
        for lax, strict in _LAX_SPELLINGS.items():
            masked = masked.replace(lax, strict)
        self._view, self._masked = memoryview(masked), True
        return True
