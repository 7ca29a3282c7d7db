"""How plainly the words ask for another case. No case is opened without such evidence, however sure a reader is."""

from collections.abc import Sequence
from datetime import date
from typing import Literal

from ...commands.call import Open
from ...dialogue.context import Context
from ...dialogue.requests import CASE_REFERENCES, Resolved
from ...dialogue.thread import Thread, bare_number
from ...language import cues
from ...language.dates import is_year
from ...language.lexicon import ID
from ...language.tokens import Span, Token

Evidence = Literal["many values", "ordered", "plain", "weak", "none"]
_NEAR, _REACH_OF_A_VERB, _DIGITS_OF_A_LONG_ID = 3, 6, 4
_YEARS_SPOKEN_OF = 30
_VALUES_OF_A_CASE, _MANY_VALUES = 4, 6


def evidence_for_opening(resolved: Resolved, tokens: Sequence[Token], context: Context) -> Evidence | None:
    """The evidence for the case that these commands open. None if they open no other case."""
    opening, request = next((c for c in resolved.commands if isinstance(c, Open)), None), resolved.request
    if opening is None or (not opening.values and opening.case in (None, context.state.case)):
        return None
    if request.act in ("pick", "yes") and context.state.choices:
        return None
    texts, is_awaited = [token.text for token in tokens], Thread(context.state).awaits_a_case
    if (stated := len(opening.values)) >= _MANY_VALUES:
        return "many values"
    if stated:
        return "ordered" if is_awaited or stated >= _VALUES_OF_A_CASE else "weak" if stated > 1 else "none"
    role, span = next(((slot.role, slot.span) for slot in request.having(*CASE_REFERENCES)), ("", None))
    around = texts[max(span.start - _REACH_OF_A_VERB, 0) : span.end + _NEAR] if span else texts
    has_a_verb = not cues.words("opening").isdisjoint(around)
    is_asked_for = is_awaited or has_a_verb
    if role == "next":
        places = range(span.start, span.end) if span else range(len(texts))
        at = next((at for at in places if texts[at] in cues.words("next")), None)
        return "plain" if at is not None and cues.words("no_rows").isdisjoint(texts[at + 1 : at + 2]) else "none"
    if span is None:
        return "plain" if is_asked_for or request.having("nth") else "none"
    if role != "case":
        is_plain = not cues.words("earlier").isdisjoint(span.of(texts)) or has_a_verb
        return "plain" if is_plain else "none" if context.state.what_ifs or is_awaited else "weak"
    is_gone_to = cues.phrase_before(texts, span.start, cues.words("going_to")) is not None
    if is_gone_to or (is_asked_for and cues.words("before_values").isdisjoint(texts[: span.start][-2:])):
        return "ordered" if request.act == "open" else "plain"
    return _for_a_lone_id(span, isinstance(resolved.commands[-1], Open) or request.act == "fix", tokens, context)


def _for_a_lone_id(span: Span, is_the_request: bool, tokens: Sequence[Token], context: Context) -> Evidence:
    """The evidence for a number that stands beside no word for opening."""
    texts, values, state = [token.text for token in tokens], context.resources.values, context.state
    number = next(token for token in span.of(tokens) if token.number is not None or token.text in (ID, "oh"))
    before = [text for text in texts[: span.start] if text[0].isalnum() or text == "#"]
    nearest = [text for text in before[-_NEAR:] if text not in cues.words("before_an_id")][-1:]
    is_called_an_id = not cues.words("ids").isdisjoint((*nearest, *span.of(texts)))
    if number.text == ID or (is_called_an_id and before[-1:] and before[-1] not in cues.words("before_values")):
        return "plain"
    is_known = number.raw in (*state.callers, *state.listed_cases)
    if bare_number(tokens):
        may_be_a_value = Thread(state).is_on_values and any(values.could_hold(name, number) for name in values.units)
        return "none" if may_be_a_value and not is_known else "plain"
    is_after_a_verb_of_value = not cues.words("before_values").isdisjoint(before[-2:])
    is_on_file = is_the_request and bool(context.ids_like(number.raw))
    may_be_a_year = is_year(number) and abs((number.number or 0) - date.today().year) <= _YEARS_SPOKEN_OF
    is_no_amount = len(number.raw) >= _DIGITS_OF_A_LONG_ID and not number.raw.endswith("0") and not may_be_a_year
    if is_on_file and is_no_amount and not is_after_a_verb_of_value:
        return "ordered" if not is_year(number) else "weak"  # A long, odd number is seldom on file by chance.
    if is_on_file and not context.has_case and not may_be_a_year and len(number.raw) >= _DIGITS_OF_A_LONG_ID:
        return "weak"
    if (
        (context.has_case and number.number in context.case.values())
        or cues.phrase_before(before, len(before), cues.words("describing"))
        or (is_year(number) and not is_known)
        or is_after_a_verb_of_value
    ):
        return "none"
    is_mending_an_id = isinstance(state.last, Open) or state.case in texts
    return "plain" if is_known or (is_the_request and (is_mending_an_id or not context.has_case)) else "weak"
