"""Finding in the user's words what a language model's command names, so that the guards can judge it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from ...dialogue.requests import CASE_REFERENCES, Request, Slot
from ...language import cues
from ...language.lexicon import ID
from ...language.tokens import Span, Token
from ...language.vocabulary import Vocabulary
from ..protocol import Message

_PIECE = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
_UNSPACED = "[\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]"
_FEWEST_FOREIGN_WORDS, _FOREIGN_SHARE = 2, 1 / 3


def _pieces(text: str) -> list[str]:
    """Its numbers and words, whatever their letter case, and the digits of any script as 0 to 9."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return _PIECE.findall(re.sub(r"\d", lambda digit: str(int(digit[0])), text))


def is_named(name: str, message: Message) -> bool:
    """Whether the message spells this id or name. A number may be in English words, or digit by digit."""
    wanted, typed = _pieces(name), _pieces(message.text)
    if any(typed[at : at + len(wanted)] == wanted for at in range(len(typed))):
        return bool(wanted)
    if name.isdecimal():
        is_spelt_out = re.search(rf"(?<![\d.,]){'[ -]?'.join(name)}(?![.,]?\d)", message.text)
        digits = "".join(f"{t.number:.0f}" if t.number in range(10) else " " for t in message.tokens)
        return (
            bool(is_spelt_out)
            or name in digits.split()
            or any(t.could_be_an_id and f"{t.number:.0f}" == name for t in message.tokens)
        )
    is_unspaced = re.fullmatch(f"{_UNSPACED}+", name) is not None
    return (is_unspaced and name in message.text) or ("".join(wanted).isalpha() and set(wanted) <= set(typed))


def spaced(text: str) -> str:
    """The text with its numbers set apart, as "Nr.417" and scripts without spaces do not have them."""
    return re.sub(rf"(?<={_UNSPACED})(?=[0-9A-Za-z])|(?<=[0-9A-Za-z])(?={_UNSPACED})|(?<=[^\W\d]\.)(?=\d)", " ", text)


def without_values_of(requests: Sequence[Request], tokens: Sequence[Token]) -> list[Token]:
    """The tokens, less the numbers that these requests take as values, so that none looks like a stray id."""
    slots = (slot for request in requests for slot in with_spans(request, tokens).slots if slot.column)
    used = {slot.span.start for slot in slots if slot.span}
    return [token for at, token in enumerate(tokens) if at not in used]


def with_spans(request: Request, tokens: Sequence[Token]) -> Request:
    """The request, with each slot tied to the first token that gives its id, its number or its reference."""

    def gives(slot: Slot, token: Token) -> bool:
        if slot.role == "case":
            is_a_part = not set(_pieces(token.raw)).isdisjoint(_pieces(str(slot.value)))
            return is_a_part and (token.number is not None or token.text == ID)
        if slot.role in CASE_REFERENCES:
            return token.text == slot.role
        return isinstance(slot.value, float) and token.number == abs(slot.value)

    def tied(slot: Slot) -> Slot:
        return replace(slot, span=next((Span(at, at + 1) for at, t in enumerate(tokens) if gives(slot, t)), None))

    return replace(request, slots=tuple(map(tied, request.slots)))


def is_english(tokens: Sequence[Token], vocabulary: Vocabulary, language: str) -> bool:
    """True unless the words look foreign, and the `language` that the model gave, if any, agrees.

    Capitalised words do not count, since they may be a caller's name.
    """
    words = [token.raw for token in tokens if token.number is None and token.raw.isalpha() and token.text != ID]
    words = [word.lower() for at, word in enumerate(words) if not (at and word.istitle())]
    strange = list(filter(vocabulary.is_strange, words))
    if language:
        return language.lower().startswith("en") or not strange or len(strange) < _FOREIGN_SHARE * len(words)
    is_in_another_script = any(not unicodedata.name(word[0], "").startswith("LATIN") for word in strange)
    is_plainly_foreign = is_in_another_script or len(strange) >= _FEWEST_FOREIGN_WORDS
    return not is_plainly_foreign or 2 * len(strange) <= len(words) or all(map(vocabulary.is_english, strange))


def before_moving_on(tokens: Sequence[Token]) -> Sequence[Token]:
    """The words before the last "then" or the like, as in "read it out, then pull up 12"."""
    ends = [at for at, token in enumerate(tokens) if at and token.text in cues.words("afterwards")]
    return tokens[: ends[-1]] if ends else tokens
