"""A text as words, marks and runs of digits."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar, cast

import numpy as np
from snowballstemmer.english_stemmer import EnglishStemmer

from ...models.base.currencies import SIGN, SYMBOLS
from ...models.columns.words import name_words

_PIECE = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d)\b"
    r"|(?P<fraction>(?<![\d/])[1-4]/[2-5](?![\d/]))"
    rf"|(?P<sign>(?<![\w%+{SYMBOLS}])-)?(?:(?P<currency>{SIGN}) ?(?P<inner_sign>(?<=[{SYMBOLS} ])-)?)?"
    r"(?:(?P<continental>[1-9]\d{0,2}(?:(?:\.\d{3})+,\d+|(?:\.\d{3}){2,})|0,\d+|(?<![\d,])\d+,\d\d?(?!,?\d))"
    r"|(?P<digits>[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:'\d{3})+)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+))"
    r"(?P<suffix>'?[a-z]+\b)?(?!\w)"
    r"|(?P<prefix>[a-z]+(?=\d{1,3}[,']\d{3}\b))"
    r"|(?P<word>\w+(?:[.-]\w*\d\w*)*)(?P<clitic>'[a-z]{1,2}\b)?"
    rf"|(?P<mark>[<>!=]=|[<>=+%#:;,.?!{SYMBOLS}/&]|(?<= )[-–—](?= )|(?<=[\dk%{SYMBOLS}])[-–—](?= ?(?:{SIGN})? ?\.?\d))",
    re.IGNORECASE,
)
_SPELT_OUT = {
    "y": "why",
    "bc": "because",
    "cuz": "because",
    "cos": "because",
    "w": "with",
    "u": "you",
    "r": "are",
    "pls": "please",
    "plz": "please",
    "vs": "versus",
    "ppl": "people",
    "wy": "why",
    "wat": "what",
    "wht": "what",
    "hw": "how",
    "teh": "the",
    "whats": "what",
    "thats": "that",
    "whos": "who",
    "shes": "she",
    "hes": "he",
    "theyre": "they",
}
_CONTRACTED = re.compile(r"(is|are|was|were|does|do|did|has|have|had|would|could|should|ca|wo|ai)n'?t|(can)not")
_SIGNS = str.maketrans({"’": "'", "−": "-", "≥": ">=", "≤": "<=", "≠": "!=", "⁄": "/"})
_LONGEST_NUMBER, _LONGEST_QUOTE = 40, 80
Rows = TypeVar("Rows", bound="Sequence[Token | str] | np.ndarray")


@dataclass(frozen=True)
class Token:
    text: str
    raw: str
    """The run of characters that it came from, which may be a whole name or id."""
    start: int = 0
    end: int = 0
    number: float | None = None
    other_number: float | None = None
    """Its value with the other decimal mark, as for 1.500."""
    unit: str = ""
    """`$` for any currency, `%`, a unit of time, or `date`."""
    is_ordinal: bool = False
    is_multiplied: bool = False
    """It was said in thousands or more, as "5k" and "two million" are."""
    per: str = ""
    """The unit of time of a rate, as in "5k a month"."""
    width: int = 1
    """How many whole numbers it covers: the days of a month, or the years of "her thirties"."""

    @property
    def could_be_an_id(self) -> bool:
        """Whether it is a whole number with no unit, rate or multiple such as `k`."""
        is_scaled = self.is_multiplied and self.raw[0].isdigit()
        return self.number is not None and not (self.unit or self.per or self.width > 1 or self.number % 1 or is_scaled)


@dataclass(frozen=True)
class Span:
    """A run of tokens, by their places."""

    start: int
    end: int

    def gap_to(self, other: "Span") -> int:
        """How many tokens lie between the two. Negative if they overlap."""
        return max(self.start - other.end, other.start - self.end)

    def of(self, rows: Rows) -> Rows:
        """Its part of a list or an array that has a row for each token."""
        return cast(Rows, rows[self.start : self.end])


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    return EnglishStemmer().stemWord(word) if len(word) < 40 else word


def normalised(text: str) -> str:
    """The text that tokens' places refer to. A line break is a space like any other."""
    return " ".join(unicodedata.normalize("NFKC", re.sub("(?<=[0-9])½", ".5", text)).translate(_SIGNS).split())


def _word_tokens(piece: re.Match[str]) -> list[Token]:
    raw, place = piece["word"], piece.span()
    if contracted := _CONTRACTED.fullmatch(piece[0].lower()):
        verb = contracted[1] or contracted[2]
        return [Token({"ca": "can", "wo": "will", "ai": "is"}.get(verb, verb), raw, *place), Token("not", raw, *place)]
    words = [word.lower() for word in name_words(raw.removesuffix("s") if raw[:-1].isupper() and len(raw) > 2 else raw)]
    if len(words) == 1:
        return [Token(words[0] if raw == "Y" else _SPELT_OUT.get(words[0], words[0]), raw, *place)]
    return [Token(word, raw, *place) for word in words]


def _number_tokens(piece: re.Match[str]) -> list[Token]:
    digits, sign = piece["continental"] or piece["digits"], -1 if piece["sign"] or piece["inner_sign"] else 1
    if len(digits) > _LONGEST_NUMBER:
        return [Token(digits, digits, *piece.span())]
    plain = digits.replace(".", "").replace(",", ".") if piece["continental"] else re.sub("[,']", "", digits)
    number = sign * float(plain)
    other = number * 1000 if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", digits) else None
    other = number / 1000 if re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits) else other
    suffix = (piece["suffix"] or "").lower().lstrip("'")
    is_ordinal, is_plural = suffix in ("st", "nd", "rd", "th"), suffix == "s"
    token = Token(digits, piece[0], *piece.span(), number, other, "$" if piece["currency"] else "", is_ordinal)
    if is_plural:
        return [token, Token("s", piece[0], *piece.span())]
    return [token, Token(suffix, piece[0], *piece.span())] if suffix and not is_ordinal else [token]


def pieces(text: str) -> list[Token]:
    """The text's words, marks and runs of digits. `numbers.tokenise` then joins those that make one number."""
    tokens = []
    for piece in _PIECE.finditer(normalised(text)):
        if piece["date"]:
            try:
                days = float(np.datetime64(piece[0], "D").astype(int))
                tokens.append(Token(piece[0], piece[0], *piece.span(), days, unit="date"))
            except ValueError:
                tokens.append(Token(piece[0], piece[0], *piece.span()))
        elif piece["fraction"]:
            tokens.append(Token(piece[0], piece[0], *piece.span(), int(piece[0][0]) / int(piece[0][2])))
        elif piece["digits"] or piece["continental"]:
            tokens += _number_tokens(piece)
        elif piece["word"]:
            tokens += _word_tokens(piece)
        elif piece["prefix"]:
            tokens.append(Token(piece[0].lower(), piece[0], *piece.span()))
        else:
            tokens.append(Token({"&": "and", "–": "-", "—": "-"}.get(piece[0], piece[0]), piece[0], *piece.span()))
    return tokens


def as_typed(tokens: Sequence[Token], text: str) -> str:
    """A run of the tokens of this normalised text, to quote back."""
    return text[tokens[0].start : tokens[-1].end][:_LONGEST_QUOTE]
