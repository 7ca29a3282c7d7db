"""When two spellings are the same name or the same value."""

import math
import re
import unicodedata
import zlib
from collections.abc import Iterable

TRUTHS = {"yes": True, "y": True, "true": True, "1": True, "no": False, "n": False, "false": False, "0": False}
_PLAIN_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9]\d{0,14})(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,2})?", re.ASCII)
_WORD_CODES_START = -1e300


def name_key(name: str) -> str:
    """`Loan Amount`, `loan_amount` and `LoanAmount` share a key."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(filter(str.isalnum, folded)) or folded.strip()


def words_in(text: str) -> list[str]:
    """The words and numbers of a text, without letter case or accents."""
    bare = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(
        r"[^\W_]+", re.sub(r"[^\0-\x7f]", lambda char: char[0] * (not unicodedata.combining(char[0])), bare)
    )


def number_text(number: float) -> str:
    return f"{number + 0.0:.15g}"


def plain_number(text: str) -> float | None:
    """The number that `text` spells with no unit or grouping. A leading zero marks a label, such as a postcode."""
    return float(text) if _PLAIN_NUMBER.fullmatch(text) else None


def tidy(text: str) -> str:
    """A value without stray spaces, with `2.0` as `2`."""
    text = " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())
    number = plain_number(text)
    return text if number is None else number_text(number)


def codes_apart(texts: Iterable[str]) -> bool:
    """Whether numbers must be kept as written: some differ only in trailing zeros, as `250.1` and `250.10` do."""
    fractions = {text for text in texts if "." in text and (plain_number(text) or 0) % 1}
    return len(set(map(float, fractions))) < len(fractions)


def value_key(text: str) -> str:
    """Values that differ only in letter case, spacing or the spelling of a number share a key."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def code_number(stored: str) -> float:
    """How a code is held in a column of numbers: as itself or, for a word, as a number that no quantity reaches."""
    number = plain_number(stored)
    if number is not None:
        return number
    return _WORD_CODES_START * (1 + zlib.crc32(value_key(stored).encode(errors="replace")) / 2**32)


def is_quantity(number: float) -> bool:
    """Whether a number is a real amount: finite, and too small to be the `code_number` of a word."""
    return math.isfinite(number) and abs(number) < 1e100
