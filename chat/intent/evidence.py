"""What the words must hold before a reading may change the case or the what-ifs, whatever the network believes."""

from collections.abc import Sequence
from typing import Literal

from ..commands.call import Dispute, Notice, Open
from ..commands.changes import Reset, Undo, WhatIf
from ..dialogue.context import Context
from ..dialogue.requests import CASE_REFERENCES, Resolved
from ..language import cues
from ..language.periods import is_year
from ..language.tokens import Token
from ..language.values import Values
from .lexicon import ID
from .linking import Span
from .signals import Thread
from .slots import Mention

Warrant = Literal["recital", "ordered", "plain", "weak", "none"]
_NEAR, _REACH_OF_A_VERB = 3, 6
_VALUES_OF_A_CASE, _VALUES_OF_A_RECITAL = 4, 6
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
    if number is None or not thread.is_on_values or (name := thread.varied) is None:
        return False
    return _could_be(thread.as_meant(name, number, values) if name in values.units else number, name, values)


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


def _for_an_id(span: Span, is_the_request: bool, tokens: Sequence[Token], context: Context) -> Warrant:
    """Of a number beside no word for opening."""
    texts, values, thread = [token.text for token in tokens], context.resources.values, Thread(context.state)
    number = next(token for token in tokens[span.start : span.end] if token.number is not None or token.text == ID)
    before = [text for text in texts[: span.start] if text[0].isalnum() or text == "#"]
    nearest = [text for text in before[-_NEAR:] if text not in cues.words("before_an_id")][-1:]
    is_called_an_id = not cues.words("ids").isdisjoint((*nearest, *texts[span.start : span.end]))
    if number.text == ID or (is_called_an_id and before[-1:] and before[-1] not in cues.words("before_values")):
        return "plain"
    if not any(_could_be(number, name, values) for name in values.units) and _bare_number(tokens):
        return "plain"
    is_known = number.raw in (*context.state.callers, *context.state.listed_cases)
    if _bare_number(tokens):
        return "none" if thread.is_on_values and not is_known else "plain"
    is_own_value = context.has_case and number.number in context.case.values()
    is_said_of_someone = cues.phrase_before(before, len(before), cues.words("describing")) is not None
    if (
        is_own_value
        or is_said_of_someone
        or (is_year(number) and not is_known)
        or not cues.words("before_values").isdisjoint(before[-2:])
    ):
        return "none"
    is_mending_an_id = isinstance(context.state.last, Open) or context.state.case in texts
    return "plain" if is_known or (is_the_request and (is_mending_an_id or not context.has_case)) else "weak"


def warrant(
    resolved: Resolved, mentions: Sequence[Mention], tokens: Sequence[Token], context: Context
) -> Warrant | None:
    """How plainly the words ask for the other case that this reading opens. None if it opens none."""
    opening = next((command for command in resolved.commands if isinstance(command, Open)), None)
    if opening is None or (not opening.values and opening.case in (None, context.state.case)):
        return None
    if resolved.request.act in ("pick", "yes") and context.state.choices:
        return None
    texts, is_awaited = [token.text for token in tokens], Thread(context.state).awaits_a_case
    if opening.values:
        stated = len(opening.values)
        if stated >= _VALUES_OF_A_RECITAL:
            return "recital"
        return "ordered" if is_awaited or stated >= _VALUES_OF_A_CASE else "weak" if stated > 1 else "none"
    reference = next((mention for mention in mentions if mention.role in CASE_REFERENCES), None)
    said = texts[max(reference.span.start - _REACH_OF_A_VERB, 0) : reference.span.end + _NEAR] if reference else texts
    is_asked_for = is_awaited or not cues.words("opening").isdisjoint(said)
    if reference is None:
        is_pointed_at = resolved.request.having("next") or any(mention.role == "nth" for mention in mentions)
        return "plain" if is_asked_for or is_pointed_at else "none"
    span, role = reference.span, reference.role
    if role == "next":
        at = next((at for at in range(span.start, span.end) if texts[at] in cues.words("next")), None)
        return "plain" if at is not None and cues.words("no_rows").isdisjoint(texts[at + 1 : at + 2]) else "none"
    if role != "case":
        is_said = not cues.words("earlier").isdisjoint(texts[span.start : span.end])
        return "plain" if is_said or is_asked_for else "weak"
    is_gone_to = cues.phrase_before(texts, span.start, cues.words("going_to")) is not None
    if is_gone_to or (is_asked_for and cues.words("before_values").isdisjoint(texts[: span.start][-2:])):
        return "ordered" if resolved.request.act == "open" else "plain"
    return _for_an_id(span, isinstance(resolved.commands[-1], Open) or resolved.request.act == "fix", tokens, context)
