"""Columns that a text names in other words, such as "distance to work" for the commute."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from ...models.columns import Column
from ...models.encoder import Encoder
from ...models.words import without_asides
from . import cues
from .lexicon import Mention
from .tokens import Token

_ALIKE, _SURE, _CLEAR_LEAD = 0.45, 0.6, 0.05
_COLUMNS_EMBEDDED, _RUNS_TRIED, _LONGEST_RUN = 100, 4, 4
_USES_OF_A_QUESTION_WORD = 12
_LINKS = frozenset(("of", "to", "from", "at", "in", "the", "their", "his", "her"))


class Paraphrases:
    def __init__(self, columns: Sequence[Column], everyday: Mapping[str, int], encoder: Encoder) -> None:
        self._columns, self._everyday, self._encoder = columns[:_COLUMNS_EMBEDDED], everyday, encoder
        self._similarities = lru_cache(maxsize=4096)(self._similarities_of)

    @cached_property
    def _vectors(self) -> np.ndarray:
        """For each column, its label and its description."""
        texts = [
            (c.label, c.label if c.description == c.name else without_asides(c.description)) for c in self._columns
        ]
        return np.array([self._encoder(pair) for pair in texts])

    def _similarities_of(self, text: str) -> dict[str, float]:
        best = (self._vectors @ self._encoder([text])[0]).max(axis=1).tolist()
        return dict(sorted(zip((column.name for column in self._columns), best, strict=True), key=lambda s: -s[1]))

    def added(self, tokens: Sequence[Token], mentions: list[Mention]) -> list[Mention]:
        """The mentions, with those that were unsure or missing settled by what the words around them mean."""
        for start, end in list(self._runs(tokens, mentions))[:_RUNS_TRIED]:
            inside = [mention for mention in mentions if start <= mention.start < end]
            similarities = self._similarities(" ".join(token.text for token in tokens[start:end]))
            (node, best), (_, next_best) = [*similarities.items(), ("", 0.0)][:2]
            is_named = any(mention.node == node and mention not in inside for mention in mentions)
            if best >= _ALIKE and best - next_best >= _CLEAR_LEAD and not is_named:
                is_weak = best < _SURE or end - start < 2
                kept = [replace(m, rivals=()) for m in inside if m.node == node and (is_weak or not m.is_weak)][:1]
                found = kept or [Mention("column", start, end, node, is_weak=is_weak)]
                mentions = [*(mention for mention in mentions if mention not in inside), *found]
        return sorted(mentions, key=lambda mention: mention.start)

    def _runs(self, tokens: Sequence[Token], mentions: list[Mention]) -> Iterator[tuple[int, int]]:
        """Runs of words that are neither sure mentions nor the words that any question has."""
        mention_at = {at: mention for mention in mentions for at in range(mention.start, mention.end)}
        runs: list[list[int]] = []
        for at, token in enumerate(tokens):
            mention = mention_at.get(at)
            if mention.kind == "column" and mention.is_partial if mention else self._is_content(token):
                between = {other.text for other in tokens[runs[-1][-1] + 1 : at]} if runs else {""}
                if between <= _LINKS and len(runs[-1]) < _LONGEST_RUN:
                    runs[-1].append(at)
                else:
                    runs.append([at])
        for run in runs:
            held = {mention_at.get(at) for at in run}
            if None in held or len(held) > 1:
                yield run[0], run[-1] + 1

    def _is_content(self, token: Token) -> bool:
        word = token.text
        is_usual = word in cues.ALL_WORDS or self._everyday.get(word, 0) >= _USES_OF_A_QUESTION_WORD
        return token.number is None and word.isalpha() and len(word) > 2 and not is_usual
