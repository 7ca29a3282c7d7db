"""The network that tags a message: where each request starts, its act, and the role of each word.

It is the sentence encoder with a small trained difference to its weights or, where that cannot be had, a few
convolutions over spelling. Each has a file of plain arrays in `weights/`.
"""

import threading
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from ...models.base.errors import InputError
from ...models.embedding.encoder import Encoder, adapted_encoder, is_on_this_machine, kept_vectors, onnx_encoder

WEIGHTS = Path(__file__).with_name("weights")
ROLES = (
    "", "topic", "not", "only", "by", "is", "set", "up", "down", "times", "<", "<=", "=", "!=", ">=", ">",
    "old", "high", "low", "bad", "good", "case", "next", "back", "first", "earlier", "top", "nth",
)  # fmt: skip
SCOPES = ("", "it", "them", "all", "case", "rest")
BUCKETS, DILATIONS, MEANING_SIZE = 2**13, (1, 2, 1, 4), 384

_LOADING = threading.Lock()
Arrays = Mapping[str, np.ndarray]
WordEncoder = Callable[[Sequence[str], np.ndarray], np.ndarray]
"""From words, and a vector to add to each, to each word's vector in its context."""


@dataclass(frozen=True)
class Tagging:
    """Logits and vectors, a row for each token."""

    vectors: np.ndarray
    starts_request: np.ndarray
    starts_span: np.ndarray
    acts: np.ndarray
    scopes: np.ndarray
    roles: np.ndarray


class Network:
    def __init__(self, arrays: Arrays, encode: WordEncoder, meaning: Encoder, names: Encoder) -> None:
        self.names = names
        """As `meaning`, for all of a model's names at once."""
        self.arrays, self._encode = arrays, encode
        self.acts: list[str] = arrays["acts"].tolist()
        self.habits = dict(zip(arrays["habits"].astype(str).tolist(), arrays["habits.count"].tolist(), strict=True))
        self.meaning = lru_cache(maxsize=50_000)(lambda text: meaning([text])[0])
        """A text's vector, from an encoder that was not trained on questions."""

    def _layer(self, name: str, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.arrays[f"{name}.weight"].T + self.arrays[f"{name}.bias"]

    def tagging(self, words: Sequence[str], signals: np.ndarray) -> Tagging:
        vectors = self._encode(words, self._layer("signals", signals))
        starts, acts, scopes, roles = (self._layer(name, vectors) for name in ("starts", "act", "scope", "role"))
        return Tagging(vectors, starts[:, 0], starts[:, 1], acts, scopes, roles)

    def query(self, span: np.ndarray) -> np.ndarray:
        """Its product with an option's vector says how well the span's vector fits that option."""
        return self._layer("query", span)

    def attachments(self, value: np.ndarray, names: np.ndarray) -> np.ndarray:
        """For each span that names a column, the logit that this value belongs to it."""
        return self._layer("name", names) @ self._layer("value", value)


def grams(word: str) -> list[int]:
    """The word and its runs of letters, hashed."""
    padded = f" {word} "
    runs = [padded[at : at + size] for size in (3, 4) for at in range(len(padded) - size + 1)]
    return [zlib.crc32(gram.encode(errors="replace")) % BUCKETS for gram in (f"w{word}", f"v{word}", *runs)]


def spelling_vectors(texts: Sequence[str]) -> np.ndarray:
    """An `Encoder` under which only texts that are spelt alike are alike."""
    vectors = np.full((len(texts), MEANING_SIZE), 1e-6, dtype=np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        for gram in (gram for word in text.lower().split() for gram in grams(word)):
            vector[gram % MEANING_SIZE] += 1 if gram // MEANING_SIZE % 2 else -1
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _convolutions(arrays: Arrays) -> WordEncoder:
    def normal(rows: np.ndarray) -> np.ndarray:
        return (rows - rows.mean(axis=1, keepdims=True)) / np.sqrt(rows.var(axis=1, keepdims=True) + 1e-5)

    def encode(words: Sequence[str], added: np.ndarray) -> np.ndarray:
        rows = normal(np.array([arrays["body.grams.weight"][grams(word)].mean(axis=0) for word in words]) + added)
        for at, step in enumerate(DILATIONS):
            padded = np.pad(rows, ((step, step), (0, 0)))
            seen = np.hstack([padded[: -2 * step], rows, padded[2 * step :], np.tile(rows.max(axis=0), (len(rows), 1))])
            mixed = seen @ arrays[f"body.layers.{at}.weight"].T + arrays[f"body.layers.{at}.bias"]
            rows = normal(rows + np.maximum(mixed, 0))
        return rows

    return encode


def network_of(arrays: Arrays) -> Network:
    if "body.grams.weight" in arrays:
        return Network(arrays, _convolutions(arrays), spelling_vectors, spelling_vectors)
    names = [key.removeprefix("body.").removesuffix(".down") for key in arrays if key.endswith(".down")]
    differences = {name: (arrays[f"body.{name}.down"], arrays[f"body.{name}.up"]) for name in names}
    return Network(arrays, adapted_encoder(differences), onnx_encoder(), kept_vectors)


def stored_arrays(name: str) -> dict[str, np.ndarray]:
    with np.load(WEIGHTS / f"{name}.npz", allow_pickle=False) as file:
        return {key: array.astype(np.float32) if array.dtype == np.float16 else array for key, array in file.items()}


def trained_network() -> tuple[Network, bool]:
    """The best to be had, and whether it is the full one. Settled once, so that a text always gets one reading."""
    with _LOADING:
        return _loaded_network()


def load_meanwhile() -> None:
    """Most of that work leaves Python free, so it can go on beside the imports. A download is left until it is due."""
    if is_on_this_machine():
        threading.Thread(target=trained_network).start()


@cache
def _loaded_network() -> tuple[Network, bool]:
    try:
        return network_of(stored_arrays("full")), True
    except InputError:
        return network_of(stored_arrays("spelling")), False


@cache
def english() -> dict[str, int]:
    """Known words, with their uses in the training material, the most used first."""
    lines = (WEIGHTS / "english.txt").read_text("utf-8").splitlines()
    return {word: int(uses) for uses, *words in map(str.split, lines) for word in words}
