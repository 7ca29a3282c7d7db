"""Numbers as people say them. Each becomes one token, with its multiple, its unit and its rate."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from text_to_num import alpha2digit

from ...models.columns.units import CURRENCY, conversion, is_time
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
_MONEY = ("bucks", "quid", "rs", "rand", "naira", "kr", "francs", "pesos", "shillings")
_SHORT_TIMES = {"y": "year", "mnths": "month", "mos": "month", "wk": "week", "wks": "week"}
_LINKS = {",", "and", "or", "by", "for", "over", "to", "within", "after", "was", "were", "is", "had", "waited"}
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


def _spelt(tokens: Sequence[Token], at: int) -> Joined:
    """The longest number in words that starts here. "A year" and "a couple of grand" count."""
    texts = [token.text for token in tokens[at : at + _LONGEST_IN_WORDS]]
    first, counted = tokens[at], lambda word: word in _MULTIPLES or bool(_time_unit(word))
    if decade := _DECADE.fullmatch(first.text):
        return replace(first, number=(_in_digits(f"{decade[1]}ty") or (0,))[0], width=10), 0
    if texts[:2] == ["half", "a"] and texts[2:] and counted(texts[2]):
        return replace(first, number=0.5), 1
    if first.text == "couple":
        return replace(first, number=2.0), int(texts[1:2] == ["of"])
    if first.text in ("a", "another") and texts[1:] and counted(texts[1]) and not _in_digits(texts[1]):
        return replace(first, number=1.0), 0
    if first.text in ("grand", "dozen") or not first.text.isalpha() or not _in_digits(first.text) or first.text == "o":
        return None
    size = next(
        (n for n, word in enumerate(texts) if word not in ("and", "point") and not _in_digits(word)), len(texts)
    )
    for end in range(size, 0, -1):
        # In "between one hundred and two hundred", the "two" starts another number.
        is_cut_short = "and" in texts[:end] and texts[end : end + 1] in (["hundred"], ["thousand"])
        if not is_cut_short and texts[end - 1].isalpha() and (found := _in_digits(" ".join(texts[:end]))):
            is_multiplied = not {"thousand", "million"}.isdisjoint(texts[:end])
            return replace(first, number=found[0], is_ordinal=found[1], is_multiplied=is_multiplied), end - 1
    return None


def _scaled(number: float, factor: float) -> float:
    return float(f"{number * factor:.12g}")


def _step(number: Token, rest: Sequence[Token]) -> Joined:
    """One step of "2 grand and a half", "two fifty", "3 years" or "150 a month"."""
    texts, value = [token.text for token in rest[:3]], number.number or 0.0
    word, is_bare = texts[0], number.unit in ("", "$") and not number.per

    def becoming(taken: int, **changes: Any) -> Joined:
        return replace(number, **({"other_number": None} if "number" in changes else {}) | changes), taken

    if texts == ["and", "a", "half"]:
        size = next((size for size in (1e6, 1e3) if number.is_multiplied and value % size == 0), 1)
        return becoming(3, number=value + size / 2)
    if word == "s" and rest[0].start == number.start:
        return becoming(1, width=10 if value % 10 == 0 else 1)
    if word in _MULTIPLES and is_bare and abs(value) < 1e15:
        return becoming(1, number=_scaled(value, _MULTIPLES[word]), is_multiplied=_MULTIPLES[word] >= 1e3)
    if is_bare and (word in _MONEY or CURRENCY.fullmatch(word)):
        return becoming(1, unit="$")
    if not number.unit and (word in ("%", "percent", "pct", "pc") or texts[:2] == ["per", "cent"]):
        return becoming(1 + (word == "per"), unit="%")
    if not number.unit and not number.per and _time_unit(word):
        return becoming(1, unit=_time_unit(word))
    if word in ("a", "per", "/", "each", "every") and texts[1:] and _time_unit(texts[1]) and not is_time(number.unit):
        return becoming(2, per=_time_unit(texts[1]))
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
    if first.unit or second.unit not in ("", "$") or second.is_multiplied:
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
        found = _step(token, tokens[end : end + 3]) if end < len(tokens) and not token.is_ordinal else None
    return token, end


def _amount_before(tokens: list[Token]) -> int | None:
    """Where the amount of "60,000 in pay a year" stands, if `tokens` end just before its "a year"."""
    if tokens and tokens[-1].text in ("in", "just", "only"):
        return None
    for at in reversed(range(max(len(tokens) - 4, 0), len(tokens))):
        if tokens[at].number is not None or tokens[at].text in _LINKS:
            return at if tokens[at].number is not None and not is_time(tokens[at].unit) else None
    return None


def tokenise(text: str, mend: Callable[[Token], list[Token]] = lambda token: [token]) -> list[Token]:
    """`mend` may respell each word first."""
    loose = [mended for token in pieces(text) for mended in mend(token)]
    tokens: list[Token] = []
    at = 0
    while at < len(loose):
        token, at = _number_at(loose, at)
        is_after_and = bool(tokens) and tokens[-1].text == "and"
        before = tokens[-1 - is_after_and] if len(tokens) > is_after_and else None
        is_rate = token.text == f"a {token.unit}" and not any(after.text.isalpha() for after in loose[at : at + 1])
        if token.number is None or before is None:
            tokens.append(token)
        elif before.number is not None and (total := _sum(before, token, is_after_and)) is not None:
            whole = replace(before, text=f"{before.text} {token.text}", end=token.end, number=total, unit=token.unit)
            tokens[-1 - is_after_and :] = [replace(whole, per=token.per, other_number=None)]
        elif is_rate and (amount := _amount_before(tokens)) is not None:
            tokens[amount] = replace(tokens[amount], per=token.unit)
        else:
            tokens.append(token)
    return tokens
