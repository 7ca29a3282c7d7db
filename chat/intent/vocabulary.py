"""Matching one typed word to the words of a table: by stem, synonym, abbreviation, spelling or meaning."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, Prefix

from ...models.encoder import Encoder
from . import cues
from .tokens import stem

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
_ALIKE_IN_MEANING = 0.6
_WORDS_EMBEDDED = 400
_REMEMBERED = 20_000

Likeness = dict[str, float]
"""From a table's stems to how like them a word is, up to 1. Negative for an opposite."""


def misspelt(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is a slip of the fingers away from."""
    allowed = 0 if len(word) < 4 else 1 if len(word) < 8 else 2
    near = process.extract(word, choices, scorer=_EDITS, score_cutoff=allowed, limit=5)
    return next((choice for choice, _, _ in near if choice[0] == word[0] and len(choice) > 3), None)


class Vocabulary:
    def __init__(self, words: Iterable[str], everyday: Mapping[str, int], encoder: Encoder | None) -> None:
        """`everyday` holds English words, which are no slips, with their uses in questions about any table."""
        self._words = list(dict.fromkeys(words))
        self._stems = {stem(word) for word in self._words}
        self._everyday, self._encoder = everyday, encoder
        self._known: dict[str, Likeness] = {}

    def is_own_word(self, word: str) -> bool:
        return word in self._words

    def knows(self, word: str) -> bool:
        return stem(word) in self._stems

    def likeness(self, word: str, by_meaning: bool = True) -> Likeness:
        if word not in self._known:
            found = self._by_form(word)
            if not found and not self._everyday.get(word) and word.isalpha() and len(word) > 3:
                if not by_meaning:
                    return {}
                found = self._by_meaning(word)
            if len(self._known) > _REMEMBERED:
                return found
            self._known[word] = found
        return self._known[word]

    def _by_form(self, word: str) -> Likeness:
        root = stem(word)
        found = dict.fromkeys(_OPPOSITES.get(root, set()) & self._stems, -0.78)
        found |= dict.fromkeys(_SYNONYMS.get(root, set()) & self._stems, 0.85)
        found |= dict.fromkeys(_NARROWER.get(root, set()) & self._stems, 0.75)
        if root in self._stems:
            return {other: like for other, like in found.items() if like > 0} | {root: 1.0}
        if word in cues.ALL_WORDS or not word.isalpha():
            return found
        for prefix, suffix in _NEGATING:
            core = stem(word.removeprefix(prefix).removesuffix(suffix))
            if core != root and len(core) > 2 and core in self._stems:
                return found | {core: -0.9}
        singular = word.removesuffix("s") if len(word) > 3 else word
        may_be_short = word not in self._everyday or (len(singular) == 3 and not self._everyday[word])
        for other in self._stems:
            shared = Prefix.similarity(root, other)
            is_abbreviation = may_be_short and shared == len(singular) >= 3
            is_abbreviation |= shared == len(other) >= 3 and other not in self._everyday and other in self._words
            if is_abbreviation or (shared >= 5 and shared >= 0.75 * max(len(root), len(other))):
                found[other] = 0.85
        if not found and word not in self._everyday and (meant := misspelt(word, self._words)):
            found[stem(meant)] = 0.9
        return found

    @cached_property
    def _vectors(self) -> tuple[list[str], np.ndarray]:
        assert self._encoder
        words = [word for word in self._words if word.isalpha() and len(word) > 2][:_WORDS_EMBEDDED] or ["none"]
        return words, self._encoder(words)

    def _by_meaning(self, word: str) -> Likeness:
        if self._encoder is None:
            return {}
        words, vectors = self._vectors
        similarities = vectors @ self._encoder([word])[0]
        best = int(similarities.argmax())
        return {stem(words[best]): 0.7} if similarities[best] >= _ALIKE_IN_MEANING else {}

    def parts_of(self, word: str) -> tuple[str, str] | None:
        """A compound of two of the table's words, such as "homeowner"."""
        shortest = 3 if word in self._everyday else 1
        if len(word) < shortest + 4 or len(word) > 30 or self.knows(word) or word in cues.ALL_WORDS:
            return None
        halves = ((word[:at], word[at:]) for at in range(shortest, len(word) - 2))
        return next((pair for pair in halves if all(self._is_own(half) for half in pair)), None)

    def initials_of(self, words: Sequence[str]) -> str | None:
        """The table's abbreviation that these words spell out, such as "dti" for "debt to income"."""
        initials = "".join(word[0] for word in words)
        is_spelt_out = all(word.isalpha() for word in words) and not {words[0], words[-1]} & cues.STOP_WORDS
        return initials if is_spelt_out and self.is_own_word(initials) and not self._everyday.get(initials) else None

    def _is_own(self, word: str) -> bool:
        return self.knows(word) or bool(_SYNONYMS.get(stem(word), set()) & self._stems)
