"""What the words must hold before a reading may change the case or the what-ifs, whatever the network believes."""

from collections.abc import Sequence
from typing import Literal

from ..commands import Dispute, Notice, Open, Reset, Undo, WhatIf
from ..requests import CASE_REFERENCES, Resolved
from . import cues
from .lexicon import ID
from .signals import Thread
from .slots import Mention
from .tokens import Token
from .values import Values

Warrant = Literal["plain", "weak", "none"]
_NEAR = 3
_VALUES_OF_A_NEW_CASE = 2
_CLAUSE_ENDS = {",", ".", ";", ":", "?", "!", "-", "but", "so", "just"}


def _bare_number(tokens: Sequence[Token]) -> Token | None:
    """Of "24", "and 24?" or "ok what about 24 then"."""
    said = [token for token in tokens if token.text[0].isalnum() and token.text not in cues.words("fillers")]
    return said[0] if len(said) == 1 and said[0].number is not None else None


def _could_be(number: Token, name: str | None, values: Values) -> bool:
    if name not in values.units:
        return name is not None and name in values.columns and values.category_for(name, number) is not None
    return not values.is_far(str(name), values.quantity(str(name), number))


def is_a_value(tokens: Sequence[Token], values: Values, thread: Thread) -> bool:
    """Whether a message is a bare number that goes on with the column at hand. That is never an id."""
    number = _bare_number(tokens)
    return number is not None and thread.is_on_values and _could_be(number, thread.varied, values)


def is_forbidden(resolved: Resolved, mentions: Sequence[Mention], tokens: Sequence[Token]) -> bool:
    """Whether the words say "do not" of an order that this reading would carry out."""
    if not any(isinstance(c, Open | WhatIf | Undo | Reset | Notice | Dispute) for c in resolved.commands):
        return False
    texts = [token.text for token in tokens]
    objects = [mention.span.start for mention in mentions if mention.role and not mention.is_attached]
    for end in objects or [len(texts)]:
        start = max((at + 1 for at in range(end) if texts[at] in _CLAUSE_ENDS and at + 1 < len(texts)), default=0)
        clause = texts[start:end]
        at = next((at for at in range(len(clause)) if cues.phrase_at(clause, at, cues.words("forbidding"))), None)
        if at is None or not cues.words("fillers").union(("i", "we")).issuperset(clause[:at]):
            return False
    return True


def warrant(
    resolved: Resolved, mentions: Sequence[Mention], tokens: Sequence[Token], values: Values, thread: Thread
) -> Warrant:
    """How plainly the words ask for the other case that this reading opens."""
    opening = next(command for command in resolved.commands if isinstance(command, Open))
    texts = [token.text for token in tokens]
    is_asked_for = thread.awaits_a_case or not cues.words("opening").isdisjoint(texts)
    if opening.values:
        return "plain" if thread.awaits_a_case else "weak" if len(opening.values) >= _VALUES_OF_A_NEW_CASE else "none"
    references = [mention for mention in mentions if mention.role in CASE_REFERENCES]
    if not references:
        return "plain" if is_asked_for or any(mention.role == "nth" for mention in mentions) else "none"
    span, role = references[0].span, references[0].role
    if role != "case":
        words = texts[span.start : span.end]
        is_said = not cues.words("next" if role == "next" else "earlier").isdisjoint(words)
        return "plain" if is_said or (is_asked_for and role != "next") else "none" if role == "next" else "weak"
    number = next(token for token in tokens[span.start : span.end] if token.number is not None or token.text == ID)
    is_called_an_id = not cues.words("ids").isdisjoint(texts[max(span.start - _NEAR, 0) : span.end])
    if (
        is_asked_for
        or is_called_an_id
        or number.text == ID
        or not any(_could_be(number, n, values) for n in values.units)
    ):
        return "plain"
    if _bare_number(tokens):
        return "none" if thread.is_on_values and opening.case not in thread.state.callers else "plain"
    return "weak"
