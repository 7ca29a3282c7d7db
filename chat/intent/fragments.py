"""Fragments that only the turns before them make clear: "back to 30", "no, 3", "and the rest?"."""

import dataclasses

from msgspec.structs import replace

from ...explainers.cohorts import Filter
from ..state import State
from . import cues
from .lexicon import Mention
from .operators import NEGATED
from .reading import Reading


def going_back(reading: Reading, state: State) -> Reading:
    """In "back to 30", the id of the case that was open before is no value."""
    texts, case = reading.texts, state.earlier_case
    at = next((at for at, text in enumerate(texts) if text == case and texts[at - 2 : at] == ["back", "to"]), None)
    if at is None or not all(mention.is_weak for mention in reading.mentions):
        return reading
    return Reading(reading.tokens, [Mention("case", at, at + 1, value=case)])


def in_unit(reading: Reading, unit: str) -> Reading:
    """After "two years", the 3 of "no, 3" is in years too."""
    numbers = [token for token in reading.tokens if token.number is not None]
    is_bare = len(numbers) == 1 and not (numbers[0].unit or numbers[0].is_multiplied or numbers[0].is_ordinal)
    if not (unit and is_bare and not reading.mentions and len(reading.tokens) <= 6 and (numbers[0].number or 0) <= 10):
        return reading
    if len(reading.tokens) > 2 and not reading.has(cues.words("corrections") | cues.words("going_on")):
        return reading
    return Reading([dataclasses.replace(t, unit=unit) if t in numbers else t for t in reading.tokens], ())


def complement(where: tuple[Filter, ...]) -> list[Filter]:
    """For "and those who are not?", where the last group had one condition."""
    return [replace(where[0], op=NEGATED[where[0].op])] if len(where) == 1 else []
