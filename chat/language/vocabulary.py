"""Matching one typed word to the words of a table: by stem, synonym, abbreviation or spelling."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

from rapidfuzz import process
from rapidfuzz.distance import OSA, LCSseq, Prefix

from . import cues
from .tokens import Token, stem

ENGLISH = Path(__file__).with_name("english.txt")
_SYNONYMS: dict[str, set[str]] = {}
for _line in cues.SYNONYMS:
    for _word in _line:
        _SYNONYMS.setdefault(stem(_word), set()).update(map(stem, _line))
_OPPOSITES = {
    word: _SYNONYMS.get(stem(other), {stem(other)})
    for pair in cues.OPPOSITES
    for one, other in (pair, pair[::-1])
    for word in _SYNONYMS.get(stem(one), {stem(one)})
}
_NARROWER: dict[str, set[str]] = {}
for _word, _whole in cues.meanings("broader").items():
    for _synonym in _SYNONYMS[stem(_whole)]:
        _NARROWER.setdefault(_synonym, set()).update(_SYNONYMS[stem(_word)])
_NEGATING = (("un", ""), ("non", ""), ("mis", ""), ("", "less"))
_EDITS: Any = OSA.distance
_USES_OF_A_SPELLING = 4
"""A typo is mended to an everyday word only if the training material uses that word this often."""
_REMEMBERED = 20_000

Likeness = dict[str, float]
"""From a table's stems to how like them a word is, up to 1. Negative for an opposite."""


@cache
def english() -> dict[str, int]:
    """Known words, with their uses in the training material, the most used first. Training writes the file."""
    lines = ENGLISH.read_text("utf-8").splitlines()
    return {word: int(uses) for uses, *words in map(str.split, lines) for word in words}


def misspelt(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is a slip of the fingers away from."""
    allowed = 0 if len(word) < 4 else 1 if len(word) < 8 else 2
    near = process.extract(word, choices, scorer=_EDITS, score_cutoff=allowed, limit=5)
    return next((choice for choice, _, _ in near if choice[0] == word[0] and len(choice) > 3), None)


def _is_shortened(short: str, word: str) -> bool:
    """As "bal" and "blnc" are of "balance"."""
    is_inside = len(word) > len(short) >= 3 and short[0] == word[0] and LCSseq.similarity(short, word) == len(short)
    return is_inside and (word.startswith(short) or sum(letter in "aeiou" for letter in short[1:]) == 0)


def _consonants(word: str) -> str:
    return word[0] + "".join(letter for letter, _ in groupby(word[1:]) if letter not in "aeiou")


class Vocabulary:
    def __init__(self, words: Iterable[str], english: Mapping[str, int]) -> None:
        """`english` holds the words that are no slips, the most used in questions first, with those uses."""
        self._words = list(dict.fromkeys(words))
        self._stems = {stem(word): word for word in self._words}
        self._english = english
        self._spellings = [word for word, uses in english.items() if uses >= _USES_OF_A_SPELLING]
        self.likeness = lru_cache(_REMEMBERED)(self._likeness)
        self._respelt = lru_cache(_REMEMBERED)(self._respelling)

    def knows(self, word: str) -> bool:
        """Whether the table has a word with the same stem."""
        return stem(word) in self._stems

    def is_english(self, word: str) -> bool:
        return word in self._english or word.removesuffix("s") in self._english

    def is_strange(self, word: str) -> bool:
        """Whether a word is neither the table's nor common in questions."""
        return word.isalpha() and self._english.get(word, 0) < _USES_OF_A_SPELLING and not self.knows(word)

    def mended(self, token: Token) -> list[Token]:
        """The token, respelt if it is a typo of an everyday word or of one of the table's."""
        is_word = token.text.isalpha() and token.raw.isalpha() and token.raw[1:].islower()
        return [replace(token, text=self._respelt(token.text)) if is_word else token]

    def _respelling(self, word: str) -> str:
        if self.is_english(word) or self.knows(word) or len(word) > 30:
            return word
        return misspelt(word, self._words) or misspelt(word, self._spellings) or self._written_out.get(word, word)

    @cached_property
    def _written_out(self) -> dict[str, str]:
        """From "ltr" and "rsns" to the most used word that has just those consonants."""
        return {_consonants(word): word for word in self._spellings[::-1] if len(_consonants(word)) > 2}

    def _likeness(self, word: str) -> Likeness:
        root, stems = stem(word), self._stems.keys()
        found = dict.fromkeys(_OPPOSITES.get(root, set()) & stems, -0.78)
        found |= dict.fromkeys(_SYNONYMS.get(root, set()) & stems, 0.8)
        found |= dict.fromkeys(_NARROWER.get(root, set()) & stems, 0.75)
        if word.isalpha() and len(word) < 40:
            found |= self._by_form(word, root)
        return found | ({root: 1.0} if root in stems else {})

    def _by_form(self, word: str, root: str) -> Likeness:
        """Likeness by spelling: a shared start, an abbreviation, one word inside another, or "un-" and "-less"."""
        found = {}
        singular = word.removesuffix("s") if len(word) > 3 else word
        for other, spelt in self._stems.items():
            if len(other) < 3 or len(word) < 3:
                continue
            is_terse = len(spelt) <= 4 or not self.is_english(spelt)
            shared = Prefix.similarity(root, other)
            if shared >= 5 and shared >= 0.75 * max(len(root), len(other)):
                found[other] = 0.85
            elif (is_terse and _is_shortened(spelt, word)) or (len(singular) <= 5 and _is_shortened(singular, spelt)):
                found[other] = 0.6 if self.is_english(min(spelt, singular, key=len)) else 0.85
            elif (len(root) > 3 and root in spelt and is_terse) or (len(other) > 3 and other in word):
                found[other] = 0.6
        for prefix, suffix in _NEGATING:
            core, negated = stem(word.removeprefix(prefix).removesuffix(suffix)), stem(prefix + word + suffix)
            found |= {
                other: -0.9 for other in (core, negated) if other != root and len(other) > 2 and other in self._stems
            }
        return found
