"""The trained networks, run in NumPy. The tagger marks where each request starts, its act, and each word's role.

A network's body is the language model with a small trained difference to its weights or, where that model cannot be
had, a few convolutions over spelling. Each network is a file of plain arrays in `weights/`, which also holds the names
of its inputs and outputs.
"""

import threading
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ...models.base.errors import InputError
from ...models.embedding.encoder import adapted_encoder, is_on_this_machine, kept_vectors, onnx_encoder

WEIGHTS = Path(__file__).with_name("weights")
BUCKETS, DILATIONS, MEANING_SIZE = 2**13, (1, 2, 1, 4), 384

_HEADS, _SHARE_OF_THE_SECOND = ("starts", "act", "scope", "role"), 0.28
_LOADING = threading.Lock()
Arrays = dict[str, np.ndarray]
Features = Mapping[str, ArrayLike]
"""From each feature's name to its value in each row, or to its one value in all rows."""


def log_softmax(logits: np.ndarray) -> np.ndarray:
    return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)


def matrix_of(features: Features, names: Sequence[str], rows: int) -> np.ndarray:
    """A column for each name. A feature that is not given is 0."""
    matrix = np.zeros((rows, len(names)), np.float32)
    for at, name in enumerate(names):
        if name in features:
            matrix[:, at] = features[name]
    return matrix


class Layers:
    """A network's body and layers, from one file. The layer `x` is `x.weight`, perhaps `x.bias` and `x.names`."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.names = cache(lambda layer: arrays[f"{layer}.names"].astype(str).tolist())
        """The names of a layer's inputs or, for a layer that classifies, of its outputs."""
        self.has_language_model = "body.grams.weight" not in arrays
        layers = [key.removeprefix("body.").removesuffix(".down") for key in arrays if key.endswith(".down")]
        differences = {name: (arrays[f"body.{name}.down"], arrays[f"body.{name}.up"]) for name in layers}
        self._body = adapted_encoder(differences) if self.has_language_model else partial(_convolutions, self)

    def vectors(self, words: Sequence[str], signals: Features) -> np.ndarray:
        """Each word's vector in its context."""
        return self._body(words, self.apply("signals", matrix_of(signals, self.names("signals"), len(words))))

    def apply(self, layer: str, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.arrays[f"{layer}.weight"].T + self.arrays.get(f"{layer}.bias", 0)


@dataclass(frozen=True)
class Tags:
    """The tagger's vectors and logits, a row for each token."""

    vectors: np.ndarray
    starts_request: np.ndarray
    starts_span: np.ndarray
    acts: np.ndarray
    scopes: np.ndarray
    roles: np.ndarray
    second_acts: np.ndarray
    """By the second tagger alone, if there is one."""


class Network(Layers):
    """A tagger, and the rankers that were fitted to it. A `second` tagger errs elsewhere, and is mixed in."""

    def __init__(self, arrays: Arrays, second: Layers | None = None) -> None:
        super().__init__(arrays)
        self._second = second
        self.acts, self.roles = self.names("act"), self.names("role")
        self.habits = dict(zip(self.names("habits"), arrays["habits.count"].tolist(), strict=True))
        encode = onnx_encoder() if self.has_language_model else spelling_vectors
        self.meanings_of_names = kept_vectors if self.has_language_model else spelling_vectors
        self.meaning = lru_cache(maxsize=50_000)(lambda text: encode([text])[0])
        """A text's vector, from an encoder that was not trained on questions."""

    def tags(self, words: Sequence[str], signals: Features) -> Tags:
        vectors = self.vectors(words, signals)
        first = [self.apply(layer, vectors) for layer in _HEADS]
        second = first
        if self._second:
            its_vectors = self._second.vectors(words, signals)
            second = [self._second.apply(layer, its_vectors) for layer in _HEADS]
        starts, acts, scopes, roles = (a + _SHARE_OF_THE_SECOND * (b - a) for a, b in zip(first, second, strict=True))
        return Tags(vectors, starts[:, 0], starts[:, 1], acts, scopes, roles, second[1])

    def query(self, span: np.ndarray) -> np.ndarray:
        """A vector whose product with an option's vector says how well this span's vector fits that option."""
        return self.apply("query", span)

    def attachments(self, value: np.ndarray, names: np.ndarray) -> np.ndarray:
        """For each span that names a column, the logit that this value belongs to it."""
        return self.apply("name", names) @ self.apply("value", value)

    def weighed(self, ranker: str, features: Features, rows: int) -> np.ndarray:
        """Each row's score from a ranker: a linear layer beside one hidden layer."""
        inputs = matrix_of(features, self.names(ranker), rows)
        hidden = np.maximum(self.apply(f"{ranker}.hidden", inputs), 0)
        return (self.apply(f"{ranker}.direct", inputs) + self.apply(f"{ranker}.out", hidden))[:, 0]


@lru_cache(maxsize=50_000)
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


def _convolutions(layers: Layers, words: Sequence[str], added: np.ndarray) -> np.ndarray:
    """Each word's vector in its context, from its spelling and the vector that is added to it."""

    def normalise(rows: np.ndarray) -> np.ndarray:
        return (rows - rows.mean(axis=1, keepdims=True)) / np.sqrt(rows.var(axis=1, keepdims=True) + 1e-5)

    rows = normalise(np.array([layers.arrays["body.grams.weight"][grams(word)].mean(axis=0) for word in words]) + added)
    for at, step in enumerate(DILATIONS):
        padded = np.pad(rows, ((step, step), (0, 0)))
        seen = np.hstack([padded[: -2 * step], rows, padded[2 * step :], np.tile(rows.max(axis=0), (len(rows), 1))])
        rows = normalise(rows + np.maximum(layers.apply(f"body.layers.{at}", seen), 0))
    return rows


def widened(arrays: Mapping[str, np.ndarray]) -> Arrays:
    """Weights are stored in 16 bits, and used in 32."""
    return {name: array.astype(np.float32) if array.dtype == np.float16 else array for name, array in arrays.items()}


def stored_arrays(name: str) -> Arrays:
    with np.load(WEIGHTS / f"{name}.npz", allow_pickle=False) as file:
        return widened(file)


def trained_network() -> Network:
    """The best tagger to be had. It is settled once, so that a text always gets the same reading."""
    return _networks()[0]


def caller_networks() -> list[Layers]:
    return _networks()[1]


def load_meanwhile() -> None:
    """Load the networks beside the imports, since most of that work leaves Python free. A download waits until due."""
    if is_on_this_machine():
        threading.Thread(target=_networks).start()


def _networks() -> tuple[Network, list[Layers]]:
    with _LOADING:
        return _loaded()


@cache
def _loaded() -> tuple[Network, list[Layers]]:
    by_spelling = Layers(stored_arrays("caller_spelling"))
    try:
        return Network(stored_arrays("full"), Layers(stored_arrays("spelling"))), [
            by_spelling,
            Layers(stored_arrays("caller")),
        ]
    except InputError:
        return Network(stored_arrays("spelling")), [by_spelling]
