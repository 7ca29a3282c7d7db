"""Cryptic names written out for matching, as `revol_util` or `DEBTINC`. They are guesses, and are never shown."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from ...models.base.yaml_loader import load_yaml

_LISTS = load_yaml(Path(__file__).with_name("abbreviations.yml").read_text("utf-8"), "abbreviations.yml")
STANDS_FOR: dict[str, str] = dict(item.strip().split(" ", 1) for text in _LISTS.values() for item in text.split(","))
_LONGEST_RUN, _SHARE_EXPLAINED = 24, 0.7


def _taken_apart(word: str, is_common: Callable[[str], bool]) -> list[str]:
    """The abbreviations and common words that explain most of its letters, if they explain enough."""

    @cache
    def best(start: int) -> tuple[float, tuple[str, ...]]:
        if start == len(word):
            return 0, ()
        parts = [word[start:end] for end in range(start + 2, len(word) + 1)]
        known = [part for part in parts if part in STANDS_FOR or (len(part) > 2 and is_common(part))]
        rests = ((part, *best(start + len(part))) for part in known)
        return max([best(start + 1), *((len(part) - 0.1 + worth, (part, *rest)) for part, worth, rest in rests)])

    if word.endswith("no") and word[:-2] in STANDS_FOR:
        return ["number", word[:-2]]
    parts = best(0)[1] if len(word) <= _LONGEST_RUN else ()
    return list(parts) if sum(map(len, parts)) >= _SHARE_EXPLAINED * len(word) else [word]


def written_out(words: Sequence[str], is_english: Callable[[str], bool], is_common: Callable[[str], bool]) -> str:
    """The words of a column's name with their abbreviations expanded, also where several are run together."""
    is_whole = (word in STANDS_FOR or not word.isalpha() or is_english(word) for word in words)
    parts = ([word] if whole else _taken_apart(word, is_common) for word, whole in zip(words, is_whole, strict=True))
    return " ".join(STANDS_FOR.get(part, part) for of_a_word in parts for part in of_a_word)
