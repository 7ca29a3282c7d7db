"""Numbers as people say them. Each becomes one token, with its multiple, its unit and its rate."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from text_to_num import alpha2digit

from ...models.base.currencies import CODES, CURRENCY, SYMBOLS
from ...models.columns.units import conversion, is_time
from ...models.tables.numbers import unit_key
from . import cues
from .tokens import Token, pieces

_MULTIPLES = {
    "dozen": 12,
    "hundred": 1e2,
    **dict.fromkeys(("k", "g", "thousand", "thou", "grand"), 1e3),
    **dict.fromkeys(("lakh", "lakhs", "lac", "lacs"), 1e5),
    **dict.fromkeys(("m", "mn", "mil", "million"), 1e6),
    "crore": 1e7,
    **dict.fromkeys(("bn", "billion"), 1e9),
}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "eighth": 8, "tenth": 10}
_ZEROS = ("oh", "o", "nought", "naught")
_SHORT_TIMES = {"y": "year", "mnths": "month", "mos": "month", "wk": "week", "wks": "week"}
_LINKS = {",", "and", "or", "by", "for", "over", "to", "within", "after", "was", "were", "is", "had", "waited"}
_RANGE_WORDS = ("-", "to", "through", "thru", "till", "until")
_DECADE = re.compile(r"(twen|thir|for|fif|six|seven|eigh|nine)ties")
_LONGEST_IN_WORDS = 12

Joined = tuple[Token, int] | None
"""The number that a token becomes with the words after it, and how many of those it takes."""


@lru_cache(maxsize=20_000)
def _in_digits(words: str) -> tuple[float, bool] | None:
    """The one number that all these words spell, and whether it is an ordinal."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?)(st|nd|rd|th)?", alpha2digit(words, "en", 0)) if words.isascii() else None
    return found and (float(found[1]), bool(found[2]))


def _time_unit(word: str) -> str:
    return _SHORT_TIMES.get(word) or (unit_key(word) if is_time(word) else "")


def _is_counted(word: str) -> bool:
    """Whether "a" before this word means one, as in "a grand" and "a year"."""
    return word in _MULTIPLES or bool(_time_unit(word))


def _fraction(texts: Sequence[str]) -> tuple[float, int] | None:
    """The fraction that these words start with, such as "a quarter" or "two thirds", and how many words it takes."""
    if texts and texts[0] in ("half", "quarter"):
        return 1 / _PARTS[texts[0]], 1
    count = (1.0, False) if texts[:1] == ["a"] else _in_digits(texts[0]) if texts else None
    parts = _PARTS.get("".join(texts[1:2]).removesuffix("s"))
    return (count[0] / parts, 2) if count and parts and 0 < count[0] < parts else None


def _decimals(texts: Sequence[str]) -> tuple[float, int] | None:
    """The value of the words after "point", such as "oh five" or "twenty five", and how many they are."""
    digits, taken = "", 0
    for text in texts:
        number = (0.0, False) if text in _ZEROS else _in_digits(text) if text.isalnum() else None
        if not number or number[1] or (text.isalpha() and number[0] >= 100) or (digits and text.isdigit()):
            break
        is_after_tens = taken > 0 and texts[taken - 1].endswith("ty") and 0 < number[0] < 10
        digits = digits[: -1 if is_after_tens else None] + (text if text.isdigit() else f"{number[0]:.0f}")
        taken += 1
    return (float(f"0.{digits}"), taken) if digits else None


def _spelt(tokens: Sequence[Token], at: int) -> Joined:
    """The longest number in words that starts here. "A year" and "a couple of grand" count."""
    first, texts = tokens[at], [token.text for token in tokens[at : at + _LONGEST_IN_WORDS]]
    if decade := _DECADE.fullmatch(first.text):
        return replace(first, number=(_in_digits(f"{decade[1]}ty") or (0,))[0], width=10), 0
    if fraction := _fraction(texts):
        # In "a quarter of a million" it is a number. In "a quarter less" it is a factor, and stays as words.
        size, taken = fraction
        taken += texts[taken : taken + 1] == ["of"]
        has_article = texts[taken : taken + 1] in (["a"], ["one"])
        counted = "".join(texts[taken + has_article :][:1])
        if counted in _MULTIPLES or (has_article and _is_counted(counted)):
            return replace(first, number=size), taken + has_article - 1
    if first.text in _ZEROS and texts[1:2] == ["point"] and _decimals(texts[2:]):
        return replace(first, number=0.0), 0
    is_a_row = at > 0 and tokens[at - 1].text == "data"
    if first.text == "point" and not is_a_row and (decimals := _decimals(texts[1:])) and texts[1].isalpha():
        return replace(first, number=decimals[0]), decimals[1]
    if first.text == "couple":
        return replace(first, number=2.0), int(texts[1:2] == ["of"])
    if first.text in ("a", "another") and texts[1:] and _is_counted(texts[1]) and not _in_digits(texts[1]):
        return replace(first, number=1.0), 0
    if first.text in ("grand", "dozen") or not first.text.isalpha() or not _in_digits(first.text) or first.text == "o":
        return None
    size = next((n for n, word in enumerate(texts) if word != "and" and not _in_digits(word)), len(texts))
    for end in range(size, 0, -1):
        # In "between one hundred and two hundred", the "two" starts another number.
        is_cut_short = "and" in texts[:end] and texts[end : end + 1] in (["hundred"], ["thousand"])
        is_of_a_fraction = end > 1 and any(_fraction(texts[start:]) for start in (end - 1, end - 2) if start)
        found = _in_digits(" ".join(texts[:end])) if texts[end - 1].isalpha() else None
        if found and not is_cut_short and not is_of_a_fraction:
            is_multiplied = not {"thousand", "million"}.isdisjoint(texts[:end])
            return replace(first, number=found[0], is_ordinal=found[1], is_multiplied=is_multiplied), end - 1
    return None


def _scaled(number: float, factor: float) -> float:
    """The product, without the noise of floating point."""
    return float(f"{number * factor:.12g}")


def _step(number: Token, rest: Sequence[Token]) -> Joined:
    """Extend a number by the next words that belong to it: "and a half", "grand", "years" or "a month"."""
    texts, value = [token.text for token in rest], number.number or 0.0
    word, is_bare = texts[0], number.unit in ("", "$") and not number.per

    def becoming(taken: int, **changes: Any) -> Joined:
        return replace(number, **({"other_number": None} if "number" in changes else {}) | changes), taken

    if word == "and" and texts[1:2] != ["quarter"] and (fraction := _fraction(texts[1:])):
        size = next((size for size in (1e6, 1e3) if number.is_multiplied and value % size == 0), 1)
        return becoming(1 + fraction[1], number=_scaled(value + math.copysign(size * fraction[0], value), 1))
    if word == "point" and is_bare and value % 1 == 0 and (decimals := _decimals(texts[1:])):
        return becoming(1 + decimals[1], number=_scaled(value + math.copysign(decimals[0], value), 1))
    if word in _ZEROS and number.text.isalpha() and 0 < value < 10 and (digits := _decimals(texts[:2])) and digits[0]:
        return becoming(2, number=_scaled(value + digits[0], 100))  # "Seven oh five".
    if word == "s" and rest[0].start == number.start:
        return becoming(1, width=10 if value % 10 == 0 else 1)
    if word in _MULTIPLES and is_bare and abs(value) < 1e15:
        return becoming(1, number=_scaled(value, _MULTIPLES[word]), is_multiplied=_MULTIPLES[word] >= 1e3)
    if is_bare and (CURRENCY.fullmatch(word)):
        return becoming(1, unit="$")
    if not number.unit and (word in ("%", "percent", "pct", "pc") or texts[:2] == ["per", "cent"]):
        return becoming(1 + (word == "per"), unit="%")
    if not number.unit and not number.per and _time_unit(word):
        return becoming(1, unit=_time_unit(word))
    if word in ("a", "per", "/", "each", "every") and texts[1:] and _time_unit(texts[1]) and not is_time(number.unit):
        return becoming(2, per=_time_unit(texts[1]))
    is_a_fraction = texts[2:3] in (["of"], ["less"], ["more"], ["higher"], ["lower"])
    if is_bare and texts[:2] == ["a", "quarter"] and value >= 100 and not is_a_fraction:
        return becoming(2, per="quarter")
    if is_bare and (rate := cues.phrase_at(texts, 0, cues.meanings("rates"))):
        return becoming(len(rate.split()), per=cues.meanings("rates")[rate])
    return None


def _sum(first: Token, second: Token, is_after_and: bool) -> float | None:
    """The number that two make together, as in "2 years 3 months", "5 thousand 200", "two fifty" and "12 500"."""
    one, other = first.number or 0.0, second.number or 0.0
    if first.is_ordinal or second.is_ordinal or first.per or other < 0:
        return None
    if (first.unit, second.unit) == ("year", "month") and other < 12:
        return _scaled(one, conversion("year", "month") or 1) + other
    if first.unit not in ("", "$") or second.unit not in ("", "$"):
        return None
    if first.is_multiplied and second.is_multiplied and one >= 1e6 > other and one % 1e6 == 0 and not is_after_and:
        return one + other
    if first.unit or second.is_multiplied:
        return None
    if first.is_multiplied and 100 <= other < 1000 and one % 1000 == 0 and (second.raw.isalpha() or not is_after_and):
        return one + other
    if first.raw.isalpha() and second.raw.isalpha() and not is_after_and and 0 < one < 100 and 10 <= other < 100:
        return one * 100 + other
    is_grouped = re.fullmatch(r"\d{1,3} \d{3}", f"{first.text} {second.raw}")
    return one * 1000 + other if is_grouped and not is_after_and and (second.unit or other % 500 == 0) else None


def _number_at(tokens: Sequence[Token], at: int) -> tuple[Token, int]:
    """The token here, with all that belongs to it if it is a number, and the place after that."""
    token, end = tokens[at], at + 1
    found: Joined = (token, 0) if token.number is not None else _spelt(tokens, at)
    while found:
        token, taken = found
        texts = [token.text, *(other.text for other in tokens[end : end + taken])]
        end += taken
        token = replace(token, text=" ".join(texts), end=tokens[end - 1].end)
        found = (
            _step(token, tokens[end : end + _LONGEST_IN_WORDS]) if end < len(tokens) and not token.is_ordinal else None
        )
    return token, end


def _amount_before(tokens: list[Token]) -> int | None:
    """Where the amount of "60,000 in pay a year" stands, if `tokens` end just before its "a year"."""
    if tokens and tokens[-1].text in ("in", "just", "only"):
        return None
    for at in reversed(range(max(len(tokens) - 4, 0), len(tokens))):
        if tokens[at].number is not None or tokens[at].text in _LINKS:
            return at if tokens[at].number is not None and not is_time(tokens[at].unit) else None
    return None


def _with_words_before(token: Token, tokens: list[Token]) -> Token:
    """Take a sign or a currency, as in "negative CHF five hundred", off the end of `tokens` and into the number."""
    while token.number is not None and not token.is_ordinal and tokens:
        word = tokens[-1].text
        if word in ("negative", "minus") and token.number >= 0:
            token = replace(token, number=-token.number, other_number=token.other_number and -token.other_number)
        elif not token.unit and word.upper() in (*CODES, *SYMBOLS):
            token = replace(token, unit="$")
        else:
            break
        token = replace(token, text=f"{word} {token.text}", start=tokens.pop().start)
    return token


def _is_owed(before: Sequence[Token], after: Sequence[Token]) -> bool:
    """Whether the words around a sum say that it is below zero, as in "300 overdrawn" or "in the red by 300"."""
    earlier, owing = [token.text for token in before[-4:]], cues.words("below_zero")
    is_led = earlier[-1:] == ["by"] and cues.phrase_before(earlier, len(earlier) - 1, owing)
    return bool(is_led or cues.phrase_at([token.text for token in after[:3]], 0, owing))


def range_at(tokens: Sequence[Token], at: int) -> tuple[Token, Token] | None:
    """The two ends of the range that this number is one end of, as in "25-30 years" or "between 20 and 30k".

    A unit or a multiple that only one end has is given to both.
    """
    for start in (start for start in (at, at - 2) if 0 <= start < len(tokens) - 2):
        low, joint, high = tokens[start : start + 3]
        is_between = joint.text == "and" and start > 0 and tokens[start - 1].text in ("between", "btwn")
        if low.number is None or high.number is None or not (joint.text in _RANGE_WORDS or is_between):
            continue
        low, high = (
            replace(end, unit=end.unit or low.unit or high.unit, per=end.per or high.per) for end in (low, high)
        )
        multiple = next((_MULTIPLES[word] for word in high.text.split()[::-1] if word in _MULTIPLES), 1)
        first, last = low.number or 0.0, high.number or 0.0
        if high.is_multiplied and not low.is_multiplied and abs(first) * multiple < last:
            low = replace(low, number=(first := _scaled(first, multiple)), other_number=None, is_multiplied=True)
        if first * (conversion(low.unit, high.unit) or 1) < last:
            return low, high
    return None


def tokenise(text: str, mend: Callable[[Token], list[Token]] = lambda token: [token]) -> list[Token]:
    """`mend` may respell each word first."""
    loose = [mended for token in pieces(text) for mended in mend(token)]
    tokens: list[Token] = []
    at = 0
    while at < len(loose):
        token, at = _number_at(loose, at)
        token = _with_words_before(token, tokens)
        if token.number and token.unit in ("", "$") and _is_owed(tokens, loose[at:]):
            # A column of overdrafts holds the same sum without the sign.
            token = replace(token, number=-abs(token.number), other_number=abs(token.number))
        is_after_and = bool(tokens) and tokens[-1].text == "and"
        before = tokens[-1 - is_after_and] if len(tokens) > is_after_and else None
        is_rate = token.text == f"a {token.unit}" and not any(after.text.isalpha() for after in loose[at : at + 1])
        if token.number is None or before is None:
            tokens.append(token)
        elif before.number is not None and (total := _sum(before, token, is_after_and)) is not None:
            whole = replace(
                before, text=f"{before.text} {token.text}", end=token.end, number=total, unit=token.unit or before.unit
            )
            tokens[-1 - is_after_and :] = [replace(whole, per=token.per, other_number=None)]
        elif is_rate and (amount := _amount_before(tokens)) is not None:
            tokens[amount] = replace(tokens[amount], per=token.unit)
        else:
            tokens.append(token)
    return tokens
