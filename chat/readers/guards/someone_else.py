"""The network behind the caller guard. It gives each word a logit of pointing at someone else, and the highest counts.

It reads the spelling of the words, some signals, and their vectors from the language model if that is at hand.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ....models.base.logistic import sigmoid
from ....models.embedding.encoder import word_vectors
from ...language.lexicon import ID, Lexicon
from ...language.masking import masked
from ...language.tokens import Token
from ..networks import Features, Layers, convolutions, matrix_of, stored_arrays, trained_network


def words_of(tokens: Sequence[Token]) -> list[str]:
    """A word is read as it was typed, since what looks like a slip may be a name."""
    return [token.raw.lower()[:30] if _was_respelt(token) else masked(token) for token in tokens]


def _was_respelt(token: Token) -> bool:
    return token.number is None and token.raw.isalpha() and len(token.raw) > 3 and token.text not in token.raw.lower()


def signals_of(tokens: Sequence[Token], lexicon: Lexicon) -> Features:
    vocabulary, typed = lexicon.vocabulary, [token.raw.lower() for token in tokens]
    is_word = [token.number is None and token.raw.isalpha() for token in tokens]
    starts_a_sentence = [True, *(token.text in (".", "?", "!") for token in tokens[:-1])]
    return {
        "could be an id": [token.could_be_an_id and token.raw.isdecimal() for token in tokens],
        "is a round number": [token.number is not None and token.number % 10 == 0 for token in tokens],
        "is an id with letters, or a name on file": [token.text == ID for token in tokens],
        "is capitalised within a sentence": np.array([t.raw.istitle() for t in tokens]) > starts_a_sentence,
        "is in capitals": [token.raw.isupper() and len(token.raw) > 1 for token in tokens],
        "is not English": np.array(is_word) > [vocabulary.is_english(word) for word in typed],
        "is rare in questions": np.array(is_word) & [vocabulary.is_strange(word) for word in typed],
        "is a word of the table": [vocabulary.knows(token.text) for token in tokens],
        "is a slip away from a common word": list(map(_was_respelt, tokens)),
    }


@cache
def _layers() -> Layers:
    return Layers(stored_arrays("caller"))


def chance_of_someone_else(tokens: Sequence[Token], lexicon: Lexicon) -> float:
    if not tokens:
        return 0.0
    layers, words = _layers(), words_of(tokens)
    signals = matrix_of(signals_of(tokens, lexicon), layers.names("signals"), len(tokens))
    added = layers.apply("signals", signals)
    if trained_network().has_language_model:
        added = added + layers.apply("meanings", word_vectors(words))
    return float(sigmoid(layers.apply("out", convolutions(layers, words, added)).max()))
