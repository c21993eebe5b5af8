"""Images and other encoded data cannot be checked, so a placeholder takes their place."""

import re

_BLOB = re.compile(
    r"(?<=;base64,)[\w+/\\=%-]{16,}+"
    r"|(?<![\w+/-])(?:[A-Za-z\d+/]{60,76}+(?:\\++r|\r)?(?:\\++n|\n)){4,}+[A-Za-z\d+/]*+=*"
    r"|(?<![\w+/-])(?<!\\\\)(?=[\w+/\\-]{256})(?:[\w+/-]++|\\++/)++=*(?<=[\w+/\\=-]{256})"
    r"|(?<!\\)(?:\\++x[\da-f]{2}[^\\\n\"]{0,8}+){64,}+",
    re.ASCII,
)
_ENCODED = re.compile(r"(?<![\w+/\\-])(?=[\w+/\\-]{60})[_+/\\-]*+[^\W_]")


def with_placeholders(text: str) -> str:
    def placeholder(match: re.Match[str]) -> str:
        is_ruler = not re.search(r"[A-Z\d]", match[0])
        return match[0] if is_ruler else f"[binary data of {len(match[0]) * 3 // 4000 + 1} KB]"

    # Most texts need no search, since they have no long word of the right characters.
    has_long_word = any(_ENCODED.search(word) for word in text.split() if len(word) >= 60)
    is_suspect = has_long_word or text.count("\\x") >= 64 or ";base64," in text
    return _BLOB.sub(placeholder, text) if is_suspect else text
