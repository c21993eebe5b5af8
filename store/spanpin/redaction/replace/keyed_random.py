"""Random choices that repeat for the same subject."""

import hashlib
import string

_CONTEXT_LENGTH = 16  # how many of the following characters decide a character's replacement


class KeyedRandom:
    """Choices derived from a secret key. Without the key, a fake says nothing of its original."""

    def __init__(self, key: bytes, attempt: int = 0) -> None:
        self._hash = hashlib.blake2b(key=key, salt=attempt.to_bytes(8), digest_size=8)

    def below(self, limit: int, subject: str) -> int:
        """A number from 0 to `limit` - 1, always the same for one subject."""
        state = self._hash.copy()
        state.update(subject.encode(errors="surrogatepass"))
        return int.from_bytes(state.digest()) % limit

    def scrambled(self, chunk: str) -> str:
        """Change every letter and digit. Chunks with equal endings get equal endings."""
        lower = [character.lower()[0] for character in chunk]
        is_hex = all(character in string.hexdigits for character in lower)
        letters = "abcdef" if is_hex else string.ascii_lowercase
        fake = []
        for at, character in enumerate(lower):
            alphabet = string.digits if character.isdigit() else letters
            following = "".join(lower[at + 1 : at + 1 + _CONTEXT_LENGTH])
            shift = 1 + self.below(len(alphabet) - 1, following)
            new = alphabet[(alphabet.find(character) + shift) % len(alphabet)]
            fake.append(new.upper() if chunk[at].isupper() else new)
        return "".join(fake)

    def number(self, chunk: str) -> str:
        """Scramble digits. Leading zeros stay and none are added, so a JSON number stays valid."""
        digits = chunk.lstrip("0") or chunk[-1:]
        fake = self.scrambled(digits)
        if fake.startswith("0"):
            others = string.digits[1:].replace(digits[0], "")
            fake = others[self.below(len(others), chunk)] + fake[1:]
        return chunk[: len(chunk) - len(digits)] + fake
