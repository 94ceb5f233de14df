"""Makes outside text safe to store and to show."""

import re

# These are control characters other than tab and newline, bidirectional overrides, and characters that XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text with every character that a terminal would act on spelled out, as in `\\x1b`."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def well_formed(text: str) -> str:
    """The text with each half of a surrogate pair, which UTF-8 can't hold, replaced."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def excerpt(text: str, width: int = 80) -> str:
    """The start of the text, on one line."""
    line = " ".join(text[: width * 4].split())
    return line if len(line) <= width and len(text) <= width * 4 else line[: width - 1] + "…"


def name_part(text: str) -> str:
    """Make text safe to use in a file's name."""
    return re.sub(r"[^\w.-]+", "-", text)[:60]
