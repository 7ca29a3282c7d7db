"""The word lists of cues.yml, and finding their phrases among tokens."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ...models.yaml_loader import load_yaml

_LISTS: dict[str, Any] = load_yaml(Path(__file__).with_name("cues.yml").read_text("utf-8"), "cues.yml")
_UNRESERVED: dict[str, Any] = _LISTS.pop("unreserved")
_LONGEST_PHRASE = 5


def _items(text: str) -> list[str]:
    return [item.strip().strip('"').replace("COMMA", ",") for item in text.split(",")]


@cache
def words(name: str) -> frozenset[str]:
    return frozenset(_items(_LISTS.get(name) or _UNRESERVED[name]))


@cache
def meanings(name: str) -> dict[str, str]:
    """From each phrase in a list of lists to the key that it stands under."""
    return {phrase: key for key, text in (_LISTS.get(name) or _UNRESERVED[name]).items() for phrase in _items(text)}


ENDS = frozenset(".?!;\n")
SYNONYMS: list[list[str]] = [_items(line) for line in _LISTS["synonyms"]]
OPPOSITES: list[list[str]] = _LISTS["opposites"]
STOP_WORDS, FILLERS, NEGATIONS = map(words, ("stop_words", "fillers", "negations"))
ROW_PLURALS = frozenset(f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s" for noun in words("row_nouns"))
GROUPS, CASE_NOUNS = words("groups") | ROW_PLURALS, words("case_nouns") | words("row_nouns")
ALL_WORDS = frozenset(
    word
    for entry in _LISTS.values()
    for text in ([entry] if isinstance(entry, str) else entry.values() if isinstance(entry, dict) else ())
    for phrase in _items(text)
    for word in phrase.split()
)
"""Words that name no column by a slip or a meaning, since any question may have them."""


def phrases_from(texts: Sequence[str], start: int) -> Iterator[str]:
    """Each run of tokens from this one that could be a listed phrase, longest first."""
    return (" ".join(texts[start : start + size]) for size in range(min(_LONGEST_PHRASE, len(texts) - start), 0, -1))


def phrase_at(texts: Sequence[str], start: int, phrases: Mapping[str, Any] | frozenset[str]) -> str | None:
    """The longest of the phrases that starts at this token."""
    return next(filter(phrases.__contains__, phrases_from(texts, start)), None)


def meanings_in(texts: Sequence[str], name: str) -> list[str]:
    """What the phrases of this list of lists that occur among the tokens stand for, in order."""
    phrases = meanings(name)
    return [phrases[phrase] for at in range(len(texts)) if (phrase := phrase_at(texts, at, phrases))]


def phrase_before(texts: Sequence[str], end: int, phrases: Mapping[str, Any] | frozenset[str]) -> str | None:
    """The longest of the phrases that ends just before this token."""
    candidates = (" ".join(texts[end - size : end]) for size in range(min(_LONGEST_PHRASE, end), 0, -1))
    return next(filter(phrases.__contains__, candidates), None)


def is_negated(texts: Sequence[str], start: int, reach: int = 4) -> bool:
    """Whether a negation stands shortly before this token, in the same phrase."""
    if {"none", "nobody"} & set(texts[max(start - 7, 0) : start]) and {"had", "has", "were", "was"} & set(
        texts[max(start - 3, 0) : start]
    ):
        return True
    for at in reversed(range(max(start - reach, 0), start)):
        text = texts[at]
        is_out_of = text in ("out", "instead", "rid") and texts[at + 1] == "of" and "or" not in texts[at:start]
        if text in NEGATIONS or is_out_of:
            return texts[max(at - 2, 0) : at] != ["whether", "or"]
        if text in (",", ".", "?", "!", ";", "and", "but", "who", "because", "if", "with"):
            break
    return False
