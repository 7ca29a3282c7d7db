"""The classifier of masked clauses: a linear head over an embedding and n-grams, held as plain arrays."""

import zlib
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from ...models.encoder import Encoder

HEAD_FILE = Path(__file__).with_name("head.npz")
BUCKETS = 2**14


def ngrams(text: str) -> tuple[np.ndarray, np.ndarray]:
    """Hashed word and character n-grams, with their dampened counts."""
    words = ["<", *text.split(), ">"]
    grams = [f"w {word}" for word in words[1:-1]] * 2 + [f"b {a} {b}" for a, b in pairwise(words)]
    for padded in (f" {word} " for word in words[1:-1]):
        grams += [padded[at : at + size] for size in (3, 4) for at in range(len(padded) - size + 1)]
    counts = Counter(zlib.crc32(gram.encode(errors="replace")) % BUCKETS for gram in grams)
    return np.fromiter(counts, int), 1 + np.log(np.fromiter(counts.values(), float))


def weighted_ngrams(text: str, rarity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    buckets, counts = ngrams(text)
    weights = counts * rarity[buckets]
    return buckets, weights / np.linalg.norm(weights)


class Head:
    def __init__(self, encoder: Encoder | None) -> None:
        """Without an encoder, it uses the weights that were trained on n-grams alone."""
        self._encoder = encoder
        self._of = lru_cache(maxsize=256)(self._probabilities)
        with np.load(HEAD_FILE, allow_pickle=False) as arrays:
            self.labels: list[str] = arrays["labels"].tolist()
            self.everyday: dict[str, int] = dict(
                zip(arrays["words"].item().decode().split(" "), arrays["uses"].tolist(), strict=True)
            )
            self._rarity = arrays["rarity"].astype(float)
            kind = "full" if encoder else "ngram"
            self._weights, self._bias = arrays[f"{kind}_weights"], arrays[f"{kind}_bias"]

    def probabilities(self, maskings: Mapping[str, float]) -> dict[str, float]:
        """Each label's probability, as a weighted mean over the ways to mask one clause."""
        mean = np.average([self._of(text) for text in maskings], axis=0, weights=list(maskings.values()))
        return dict(zip(self.labels, mean.tolist(), strict=True))

    def _probabilities(self, text: str) -> np.ndarray:
        buckets, weights = weighted_ngrams(text, self._rarity)
        logits = self._bias + weights @ self._weights[buckets].astype(float)
        if self._encoder:
            logits += self._encoder([text])[0] @ self._weights[BUCKETS:].astype(float)
        odds = np.exp(logits - logits.max())
        return odds / odds.sum()
