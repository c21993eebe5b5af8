"""Normalise case, accents and separators, so that all spellings of a value compare equal."""

import re
import unicodedata
from functools import lru_cache

CHUNK = re.compile(r"[^\W_]+")
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
UNSPACED = re.compile(f"[{_UNSPACED}]+")
"""Scripts in which no space marks the end of a name."""
CASELESS = re.compile(f"[\u0590-\u06ff\u0900-\u0dff\u10a0-\u137f{_UNSPACED}]+")
TOKEN = re.compile(
    rf"\d+|(?=\w)[{_UNSPACED}]|[^\W\d_](?:(?<![a-zß-ÿ])[A-ZÀ-Þ]|[^\W\d_A-ZÀ-Þ{_UNSPACED}])*+"
)
"""A run of digits or of letters, or one character of an unspaced script. `annaBerg82` has three."""

_TRANSLITERATED = str.maketrans(
    {"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"}
    | {"ø": "o", "æ": "ae", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"}
)
_BLANKS = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))


def spaced(text: str) -> str:
    """The text between two spaces, and with a space for each ASCII sign: quick to split."""
    encoded = f" {text} ".encode(errors="surrogatepass")
    return encoded.translate(_BLANKS).decode(errors="surrogatepass")


def unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def transliterated(text: str) -> str:
    """`Jördis` as it is written in an e-mail address: `Joerdis`."""
    return unaccented(text.translate(_TRANSLITERATED))


def fold(token: str) -> str:
    return token.lower() if token.isascii() else transliterated(token.lower())


def key_of(value: str) -> str:
    """The value's letters and digits, folded. All spellings of a value have the same key."""
    return fold("".join(CHUNK.findall(value)))


def in_case_of(model: str, word: str) -> str:
    """`word` in lower or upper case, if `model` is wholly in that case."""
    if model.islower():
        return word.lower()
    return word.upper() if model.isupper() else word


@lru_cache(maxsize=50_000)
def words_of_key(key: str) -> str:
    """`billingAddress.line_1` becomes `billing address line 1`."""
    return " ".join(map(fold, TOKEN.findall(key)))
