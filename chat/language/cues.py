"""The word lists of cues.yml, and finding their phrases among tokens."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ...models.base.yaml_loader import load_yaml

_LISTS: dict[str, Any] = load_yaml(Path(__file__).with_name("cues.yml").read_text("utf-8"), "cues.yml")
_LONGEST_PHRASE = 5


def _items(text: str) -> list[str]:
    return [item.strip().strip('"') for item in text.split(",")]


@cache
def words(name: str) -> frozenset[str]:
    """The phrases of a plain list in cues.yml."""
    return frozenset(_items(_LISTS[name]))


@cache
def meanings(name: str) -> dict[str, Any]:
    """From each phrase in a list of lists to the key that it stands under."""
    return {phrase: key for key, text in _LISTS[name].items() for phrase in _items(text)}


SYNONYMS: list[list[str]] = [_items(line) for line in _LISTS["synonyms"]]
OPPOSITES: list[list[str]] = _LISTS["opposites"]
STOP_WORDS, NEGATIONS = words("stop_words"), words("negations")
COMPARISONS: dict[str, str] = meanings("comparisons") | meanings("trailing_comparisons")


def phrases_from(texts: Sequence[str], start: int) -> Iterator[str]:
    """Each run of tokens from this one that could be a listed phrase, longest first."""
    return (" ".join(texts[start : start + size]) for size in range(min(_LONGEST_PHRASE, len(texts) - start), 0, -1))


def phrase_at(texts: Sequence[str], start: int, phrases: Mapping[str, Any] | frozenset[str]) -> str | None:
    """The longest of the phrases that starts at this token."""
    return next(filter(phrases.__contains__, phrases_from(texts, start)), None)


def phrases_in(texts: Sequence[str], name: str) -> dict[int, str]:
    """The longest phrase of this list of lists that starts at each token, where one does."""
    return {at: phrase for at in range(len(texts)) if (phrase := phrase_at(texts, at, meanings(name)))}


def meanings_in(texts: Sequence[str], name: str) -> list[Any]:
    """What the phrases of this list of lists that occur among the tokens stand for, in order."""
    return [meanings(name)[phrase] for phrase in phrases_in(texts, name).values()]


def phrase_in(texts: Sequence[str], name: str) -> bool:
    return any(phrase_at(texts, at, words(name)) for at in range(len(texts)))


def phrase_before(texts: Sequence[str], end: int, phrases: Mapping[str, Any] | frozenset[str]) -> str | None:
    """The longest of the phrases that ends just before this token."""
    runs = (" ".join(texts[start:end]) for start in range(max(end - _LONGEST_PHRASE, 0), end))
    return next(filter(phrases.__contains__, runs), None)


def comparison_at(texts: Sequence[str], start: int, end: int) -> str:
    """The comparison that the words around these tokens spell, as in "over 60" or "60 or more". Empty if none."""
    start -= len((phrase_before(texts, start, words("before_a_bound")) or "").split())
    leading = COMPARISONS.get(phrase_before(texts, start, meanings("comparisons")) or "", "")
    phrase = phrase_at(texts, end, meanings("trailing_comparisons")) or ""
    # In "under 25 or over 60", those words lead the next bound.
    is_leading = phrase[:1].isalpha() and "".join(texts[end + len(phrase.split()) :][:1])[:1].isdigit()
    trailing = "" if is_leading else COMPARISONS.get(phrase, "")
    return leading if leading[:1] in ("<", ">") and leading[0] != trailing[:1] else trailing or leading


def contradicts(texts: Sequence[str], start: int, end: int, role: str) -> bool:
    """Whether the words around a number speak against this role for it, as "to" does against a difference."""
    if role[:1] in ("<", ">", "="):
        return (comparison_at(texts, start, end) or "=")[0] != role[0]
    before, directions = texts[start - 1] if start else "", meanings_in(texts, "directions")
    if role in ("up", "down"):
        return before == "to" or (bool(directions) and role not in directions)
    is_replaced = phrase_before(texts, start, words("replaced")) is not None
    return (role == "set" and (before == "by" or is_replaced)) or (role == "old" and not is_replaced)


def comparisons_in(texts: Sequence[str]) -> list[str]:
    return [COMPARISONS[phrase] for at in range(len(texts)) if (phrase := phrase_at(texts, at, COMPARISONS))]
