"""What the words around a number do with it: compare with it, set a column to it, or add it."""

from collections.abc import Iterator

from . import cues
from .periods import is_year
from .reading import Reading
from .tokens import stem

_COMPARISONS, _TRAILING = cues.meanings("comparisons"), cues.meanings("trailing_comparisons")
_DIRECTIONS = {stem(word): sign for name, sign in (("up", 1), ("down", -1)) for word in cues.words(name)}
_COMPARATIVES = cues.words("comparatives")
NEGATED = {">": "<=", ">=": "<", "<": ">=", "<=": ">", "=": "!=", "!=": "="}

Operator = tuple[str, int]
"""A comparison, `set` or `add`; and for `add`, the sign."""


def past_fillers(reading: Reading, at: int, step: int) -> Iterator[int]:
    """Positions from `at` on, for as long as what was passed is only filler or a column's name."""
    for _ in range(8):
        if not 0 <= at < len(reading.texts):
            return
        yield at
        if reading.texts[at] not in cues.FILLERS and at not in reading.mention_at:
            return
        at += step


def operator_of(reading: Reading, at: int) -> Operator:
    return _after(reading, at) or _before(reading, at) or ("=", 0)


def _after(reading: Reading, at: int) -> Operator | None:
    """As in "40 or more" and "2k less"."""
    texts = reading.texts
    for place in past_fillers(reading, at + 1, 1):
        phrase = cues.phrase_at(texts, place, _TRAILING)
        if phrase and (" " not in phrase or not _starts_its_own_phrase(reading, place)):
            return _TRAILING[phrase], 0
        if texts[place] in _COMPARATIVES and texts[place + 1 : place + 2] != ["than"]:
            return "add", _DIRECTIONS[stem(texts[place])]
    return None


def _starts_its_own_phrase(reading: Reading, at: int) -> bool:
    """The "and under 60" after "over 50" and the "and lower the rent" after "to 45" are no tails of those."""
    rest = [token for token in reading.tokens[at + 2 : at + 4] if token.text != "than"][:1]
    is_verb = reading.texts[at] == "and" and any(token.text in ("the", "their", "his", "her") for token in rest)
    return is_verb or any(token.number is not None for token in rest)


def _before(reading: Reading, at: int) -> Operator | None:
    """As in "over 40", "to 5" and "raise it by 2"."""
    texts, token = reading.texts, reading.tokens[at]
    for place in past_fillers(reading, at - 1, -1):
        word, phrase = texts[place], cues.phrase_before(texts, place + 1, _COMPARISONS)
        if phrase in ("before", "after", "past") and token.unit != "date" and not is_year(token):
            return None
        if phrase and not (phrase == "up to" and cues.words("moving").intersection(texts[:place])):
            start = place + 1 - len(phrase.split())
            # In "non-smokers over 45", the negation is the noun's.
            is_negated = cues.is_negated(texts, start, 1 if start - 1 in reading.mention_at else 2)
            return NEGATED[_COMPARISONS[phrase]] if is_negated else _COMPARISONS[phrase], 0
        if word == "since" and (token.unit == "date" or is_year(token)):
            return ">=", 0
        if word == "to" or (word == "at" and texts[place - 1] in ("put", "set", "fixed")):
            return "set", 0
        if word in ("by", "+"):
            return "add", (word == "by" and direction_near(reading, place, at)) or 1
        if word in ("not", "no") and 0 < place == at - 1 and reading.mention_at:
            return "!=", 0
        if word == "up" and texts[place - 1] in cues.words("fetching"):
            return None
        is_level = word in ("higher", "lower", "more") and {"of", "is", "was", "were", "at"} & set(texts[place:at])
        is_in_a_name = place in reading.mention_at and word not in _COMPARATIVES
        if (sign := _DIRECTIONS.get(stem(word))) and not is_level and not is_in_a_name:
            return "add", sign
    return None


def direction_near(reading: Reading, before: int, at: int) -> int:
    """The sign of the nearest word of change: before the number if there is one in the sentence, else after."""
    texts = reading.texts
    order = [*range(before - 1, max(before - 16, -1), -1), *range(at + 1, min(at + 6, len(texts)))]
    roots = (stem(texts[place]) for place in order if texts[place + 1 : place + 2] != ["than"])
    return next((_DIRECTIONS[root] for root in roots if root in _DIRECTIONS), 0)
