"""Random choices that repeat for the same subject."""

import hashlib
import string


class KeyedRandom:
    """Choices that a secret key fixes. Without the key, a fake says nothing of its original."""

    def __init__(self, key: bytes, attempt: int = 0) -> None:
        self._hash = hashlib.blake2b(key=key, salt=attempt.to_bytes(8), digest_size=8)

    def below(self, limit: int, subject: str) -> int:
        state = self._hash.copy()
        state.update(subject.encode(errors="surrogatepass"))
        return int.from_bytes(state.digest()) % limit

    def scrambled(self, chunk: str) -> str:
        """Every letter and digit changes. Equal endings stay equal."""
        lower = [character.lower()[0] for character in chunk]
        is_hex = all(character in string.hexdigits for character in lower)
        letters = string.ascii_lowercase[: 6 if is_hex else 26]
        fake = []
        for at, character in enumerate(lower):
            alphabet = string.digits if character.isdigit() else letters
            shift = 1 + self.below(len(alphabet) - 1, "".join(lower[at + 1 : at + 17]))
            new = alphabet[(alphabet.find(character) + shift) % len(alphabet)]
            fake.append(new.upper() if chunk[at].isupper() else new)
        return "".join(fake)

    def number(self, chunk: str) -> str:
        """Padding zeros stay and none appear, so that a JSON number remains one."""
        digits = chunk.lstrip("0") or chunk[-1:]
        fake = self.scrambled(digits)
        if fake.startswith("0"):
            others = string.digits[1:].replace(digits[0], "")
            fake = others[self.below(len(others), chunk)] + fake[1:]
        return chunk[: len(chunk) - len(digits)] + fake
