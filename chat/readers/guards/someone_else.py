"""The networks behind the caller guard. Each gives every word a logit of pointing at someone else; the highest counts.

One reads spelling alone. The other is the language model with a trained difference to its weights. Where both are at
hand, their logits are averaged.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....models.base.logistic import sigmoid
from ...language.lexicon import ID, Lexicon
from ...language.masking import masked
from ...language.tokens import Token
from ...language.vocabulary import english
from ..networks import Features, caller_networks


class Chances(NamedTuple):
    someone_else: float
    """That the message is about someone else, for whatever reason: a name or an id may be all that says so."""
    new_call: float
    """That it says in words that the call has changed."""


def words_of(tokens: Sequence[Token]) -> list[str]:
    """Each word as it was typed, since what looks like a slip may be a name."""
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
        "is in hundreds": [token.number is not None and token.number % 50 == 0 for token in tokens],
        "is a usual term": [token.number in range(6, 85, 6) for token in tokens],
        "is an id with letters, or a name on file": [token.text == ID for token in tokens],
        "is capitalised within a sentence": np.array([t.raw.istitle() for t in tokens]) > starts_a_sentence,
        "is in capitals": [token.raw.isupper() and len(token.raw) > 1 for token in tokens],
        "is not English": np.array(is_word) > [vocabulary.is_english(word) for word in typed],
        "is rare in questions": np.array(is_word) & [vocabulary.is_strange(word) for word in typed],
        "is never in questions": np.array(is_word) & [not english().get(token.text) for token in tokens],
        "is a word of the table": [vocabulary.knows(token.text) for token in tokens],
        "is a slip away from a common word": list(map(_was_respelt, tokens)),
    }


def chances_of(tokens: Sequence[Token], lexicon: Lexicon) -> Chances:
    if not tokens:
        return Chances(0, 0)
    words, signals = words_of(tokens), signals_of(tokens, lexicon)
    each_word = (network.apply("out", network.vectors(words, signals)) for network in caller_networks())
    logits = [of_words.max(axis=0) for of_words in each_word]
    return Chances(*sigmoid(np.mean(logits, axis=0)).tolist())
