"""Words and numbers, as people type them."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from snowballstemmer.english_stemmer import EnglishStemmer

from ...models.tables.numbers import unit_key
from ...models.units import CURRENCY, is_time
from ...models.words import name_words

_PIECE = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d)\b"
    r"|(?P<sign>(?<![\w%+])-)?(?P<currency>(?:nt|us)?[$€£¥₹] ?)?"
    r"(?P<digits>\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+)"
    r"(?P<suffix>[a-z]+\b)?(?!\w)"
    r"|(?P<speed>m/s\b)"
    r"|(?P<word>\w+(?:[.-]\w*\d\w*)*)(?P<clitic>'[a-z]+)?"
    r"|(?P<mark>[<>!=]=|[<>=+%#:;,.?!\n$€£])",
    re.IGNORECASE,
)
_SMALL = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_CARDINALS = {word: n for n, word in enumerate(_SMALL.split())} | {w: 10 * n for n, w in enumerate(_TENS.split(), 2)}
_ORDINALS = {f"{word.removesuffix('y')}{'ieth' if word.endswith('y') else 'th'}": n for word, n in _CARDINALS.items()}
_ORDINALS |= {"first": 1, "second": 2, "third": 3, "fifth": 5, "eighth": 8, "ninth": 9, "twelfth": 12}
_MULTIPLES = {
    "hundred": 1e2,
    "k": 1e3,
    "thousand": 1e3,
    "grand": 1e3,
    "m": 1e6,
    "mil": 1e6,
    "million": 1e6,
    "billion": 1e9,
}
_SPELT_OUT = {
    "y": "why",
    "bc": "because",
    "cuz": "because",
    "w": "with",
    "u": "you",
    "r": "are",
    "pls": "please",
    "vs": "versus",
    "ppl": "people",
    "wy": "why",
    "wat": "what",
    "wht": "what",
    "hw": "how",
    "teh": "the",
    "whos": "who",
    "shes": "she",
    "hes": "he",
    "theyre": "they",
}
_LINKS = {",", "and", "or", "by", "for", "over", "to", "within", "after", "was", "were", "is", "had", "waited"}
_DECADE = re.compile(
    rf"\bin their ([2-9]0|{'|'.join(_TENS.replace('ty', 'tie').split())})'?s\b( (?:or|and) (?:older|over|above|up)\b)?",
    re.IGNORECASE | re.ASCII,
)
_CONTRACTED = re.compile(r"(is|are|was|were|does|do|did|has|have|had|would|could|should|ca|wo|ai)n'?t")


@dataclass(frozen=True)
class Token:
    text: str
    raw: str
    """The run of characters that it came from, which may be a whole name or id."""
    number: float | None = None
    unit: str = ""
    """`$` for any currency, `%`, a unit of time, or `date`."""
    is_ordinal: bool = False
    is_multiplied: bool = False
    per: str = ""
    """The unit of time of a rate, as in "5k a month"."""
    days: int = 1
    """The length of a date that is a whole month or year."""


def is_shorthand(text: str) -> bool:
    """As "y" is for "why". A table's own "Y" is not."""
    return text.lower() in _SPELT_OUT


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    return EnglishStemmer().stemWord(word) if len(word) < 40 else word


def _word_tokens(raw: str, clitic: str) -> list[Token]:
    if contracted := _CONTRACTED.fullmatch((raw + clitic).lower()):
        verb = {"ca": "can", "wo": "will", "ai": "is"}.get(contracted[1], contracted[1])
        return [Token(verb, raw), Token("not", raw)]
    words = [word.lower() for word in name_words(raw.removesuffix("s") if raw[:-1].isupper() and len(raw) > 2 else raw)]
    if len(words) == 1:
        return [Token(_SPELT_OUT.get(words[0], words[0]), raw)]
    return [
        Token(word, raw, float(word) if word.isdecimal() and len(word) < 16 and "-" in raw else None) for word in words
    ]


def _as_range(decade: re.Match[str]) -> str:
    first = _CARDINALS.get(decade[1].lower().replace("ie", "y")) or int(decade[1])
    return f"aged at least {first}" if decade[2] else f"aged between {first} and {first + 9}"


def _pieces(text: str) -> list[Token]:
    tokens = []
    text = unicodedata.normalize("NFKC", text).translate(
        str.maketrans({"’": "'", "−": "-", "≥": ">=", "≤": "<=", "≠": "!="})
    )
    text = _DECADE.sub(_as_range, re.sub(r"(?i)\b(every|each) single\b", r"\1", text))
    for piece in _PIECE.finditer(text):
        if piece["date"]:
            try:
                tokens.append(Token(piece[0], piece[0], float(np.datetime64(piece[0], "D").astype(int)), "date"))
            except ValueError:
                tokens.append(Token(piece[0], piece[0]))
        elif piece["digits"] and len(piece["digits"]) < 40:
            number = float(piece["digits"].replace(",", "")) * (-1 if piece["sign"] else 1)
            suffix = (piece["suffix"] or "").lower()
            is_ordinal = suffix in ("st", "nd", "rd", "th")
            tokens.append(Token(piece["digits"], piece[0], number, "$" if piece["currency"] else "", is_ordinal))
            tokens += [Token(suffix, piece[0])] if suffix and not is_ordinal else []
        elif piece["word"]:
            tokens += _word_tokens(piece["word"], piece["clitic"] or "")
        elif piece["mark"]:
            tokens.append(Token(piece[0], piece[0]))
    return tokens


def _joined(last: Token, token: Token) -> Token | None:
    """The number that `last` becomes when `token` goes on with it, as in "twenty five", "5 k" and "3 years"."""
    if last.number is None or last.is_ordinal:
        return None
    joined = replace(last, text=f"{last.text} {token.text}")
    spelt = _CARDINALS.get(token.text, _ORDINALS.get(token.text))
    if spelt and last.text[0].isalpha() and not last.unit and last.number >= 20:
        room = 10 if last.number % 100 else 100 if last.number % 1000 else 1000
        if last.number % 10 == 0 and spelt < room:
            return replace(joined, number=last.number + spelt, is_ordinal=token.text in _ORDINALS)
    if token.text in _MULTIPLES and last.unit in ("", "$") and abs(last.number) < 1e15:
        return replace(joined, number=float(f"{last.number * _MULTIPLES[token.text]:.12g}"), is_multiplied=True)
    if last.unit in ("", "$") and (token.text == "bucks" or CURRENCY.fullmatch(token.text)):
        return replace(joined, unit="$")
    if not last.unit and (token.text in ("%", "percent", "pct") or is_time(token.text)):
        return replace(joined, unit="%" if not is_time(token.text) else unit_key(token.text))
    return None


def _amount_before(tokens: list[Token]) -> int | None:
    """Where the amount of "50k a year" or "3 hours of sport a week" stands, if `tokens` end with its "a"."""
    if tokens[-1].text not in ("a", "per") or (len(tokens) > 1 and tokens[-2].text in ("in", "just", "only")):
        return None
    for at in reversed(range(max(len(tokens) - 5, 0), len(tokens) - 1)):
        if tokens[at].number is not None or tokens[at].text in _LINKS:
            return None if tokens[at].number is None else at
    return None


def tokenise(text: str) -> list[Token]:
    tokens: list[Token] = []
    for token in _pieces(text):
        if tokens and (joined := _joined(tokens[-1], token)):
            tokens[-1] = joined
        elif token.text in _CARDINALS or token.text in _ORDINALS:
            number = _CARDINALS.get(token.text, _ORDINALS.get(token.text))
            tokens.append(replace(token, number=float(number or 0), is_ordinal=token.text in _ORDINALS))
        elif tokens and is_time(token.text) and (at := _amount_before(tokens)) is not None:
            tokens[at] = replace(tokens[at], per=unit_key(token.text))
            tokens[-1:] = [tokens[-1], token] if tokens[-1].text == "per" else []
        elif tokens and tokens[-1].text in ("a", "another") and (token.text in _MULTIPLES or is_time(token.text)):
            one = Token("one", token.raw, 1.0)
            tokens[len(tokens) - (tokens[-1].text == "a") :] = [_joined(one, token) or token]
        else:
            tokens.append(token)
    return tokens
