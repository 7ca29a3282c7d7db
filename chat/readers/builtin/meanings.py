"""The columns, concepts and categories of one table as vectors, so that words can be matched to them by meaning."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ....models.embedding.encoder import Encoder
from ...language.lexicon import OPTION_KINDS, Lexicon, Option, content_words, is_negative
from ...language.numbers import tokenise
from ..networks import MEANING_SIZE

_NODES_EMBEDDED, _CATEGORIES_EMBEDDED = 300, 500
"""In a very wide table, the later ones are known by spelling alone."""


class Meanings:
    def __init__(self, lexicon: Lexicon, encode: Encoder) -> None:
        self._lexicon, self._encode = lexicon, encode

    def _vectors_of(self, texts: Sequence[str]) -> np.ndarray:
        """An empty text gets the zero vector."""
        distinct = {text: at for at, text in enumerate(dict.fromkeys(["", *texts]))}
        others = self._encode([text[:200].lower() for text in distinct if text]) if len(distinct) > 1 else []
        return np.array([np.zeros(MEANING_SIZE), *others], np.float32)[[distinct[text] for text in texts]]

    @cached_property
    def names(self) -> np.ndarray:
        """Three vectors for each node: of its label, its description and its other names."""

        def texts(node: str) -> list[str]:
            column, (label, *others) = self._lexicon.columns.get(node), self._lexicon.names_of(node) or [""]
            description = self._lexicon.description_of(node)
            return [label, description, ", ".join(column.aliases if column else ()) or [*others, description][0]]

        nodes = [node if at < _NODES_EMBEDDED else "" for at, node in enumerate(self._lexicon.nodes)]
        return self._vectors_of([text for node in nodes for text in texts(node)]).reshape(len(nodes), 3, -1)

    @cached_property
    def categories(self) -> np.ndarray:
        """A vector for each option, which is zero unless the option is a category with words of its own."""
        places = [at for at, option in enumerate(self._lexicon.options) if option.kind == "category"]
        texts = [""] * len(self._lexicon.options)
        for at in places[:_CATEGORIES_EMBEDDED]:
            option = self._lexicon.options[at]
            is_worded = option.truth is None or len(option.shown) > len("false")
            words = tokenise(self._lexicon.words_for(option)) if is_worded else ()
            texts[at] = " ".join(token.text for token in words)
        return self._vectors_of(texts)

    @cached_property
    def is_denial(self) -> np.ndarray:
        """For each option, whether it says that something is not so: "no savings", or `NoPhone` being true."""

        def denies(option: Option) -> bool:
            if option.truth is None:
                return option.kind == "zero" or is_negative(content_words(option.shown)[:1])
            words = content_words(self._lexicon.columns[option.node].label)
            return option.truth == (is_negative(words) or any(map(_is_negated, words)))

        return np.array([denies(option) for option in self._lexicon.options])

    @cached_property
    def vectors(self) -> np.ndarray:
        """For each option, the vector that the tagger's queries are matched against."""
        lexicon, nodes = self._lexicon, self.names.sum(axis=1)
        nodes /= np.maximum(np.linalg.norm(nodes, axis=1, keepdims=True), 1e-6)
        kinds = [[*(o.kind == kind for kind in OPTION_KINDS), o.truth is not None] for o in lexicon.options]
        return np.hstack([nodes[lexicon.node_of], self.categories, kinds, self.is_denial[:, None]]).astype(np.float32)


def _is_negated(word: str) -> bool:
    return word.endswith("less") or (word.startswith("un") and word.endswith("ed"))
