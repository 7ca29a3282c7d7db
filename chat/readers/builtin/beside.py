"""Mentions that take their meaning from others: the edges of bands, "or worse", and the parts of one period."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...dialogue.requests import COMPARISONS, Slot
from ...dialogue.thread import Thread
from ...language.numbers import range_at
from ...language.periods import phrase_of
from ...language.tokens import Span, Token
from ...language.values import Values
from .figures import Unreadable
from .parsing import Mention

Filled = Mapping[Mention, list[Slot]]


def with_directions(filled: Filled, tokens: Sequence[Token]) -> dict[Mention, list[Slot]]:
    """Turn the filter beside each "or worse" or "better than" into a slot of that role."""
    result, words = dict(filled), [token.text for token in tokens]
    for modifier in (mention for mention in filled if mention.role in ("@worse", "@better")):
        filters = [m for m, slots in result.items() if len(slots) == 1 and slots[0].role in (*COMPARISONS, "set")]
        if not filters:
            raise Unreadable
        nearest = min(filters, key=lambda mention: mention.span.gap_to(modifier.span))
        said = set(words[modifier.span.start : modifier.span.end + 1])
        is_strict = modifier.span.start < nearest.span.start and said.isdisjoint(("or", "least", "most"))
        is_denied = any(
            token.text in ("no", "not") for token in tokens[max(modifier.span.start - 1, 0) : modifier.span.start]
        )
        is_worse = (modifier.role == "@worse") != is_denied
        role = ("worse" if is_worse else "better") + " than" * (is_strict and not is_denied)
        result[nearest] = [replace(result[nearest][0], role=role)]
    return result


def edges(filled: Filled, tokens: Sequence[Token], values: Values, thread: Thread) -> list[Slot]:
    """Each edge belongs to the nearest numeric column that is named, or else to the last question's breakdown."""
    named = [s for slots in filled.values() for s in slots if s.role in ("by", "topic") and s.column in values.units]
    named = [slot for slot in named if slot.role == "by"] or named
    earlier = [name for name in (*thread.earlier.splits, *thread.nodes) if name in values.units]
    found = []
    for span in (mention.span for mention in filled if mention.role == "@edge"):
        before = [slot for slot in named if slot.span and slot.span.start < span.start][-1:]
        name = next((slot.column for slot in before or named), None) or next(iter(earlier), None)
        places = [at for at in range(span.start, span.end) if tokens[at].number is not None]
        if name is None or not places:
            raise Unreadable
        for at in places:
            number = next((end for end in range_at(tokens, at) or () if end.start == tokens[at].start), tokens[at])
            number = thread.as_meant(name, number, values, any(token.is_multiplied for token in tokens))
            found.append(Slot("at", name, values.quantity(name, number), span=span))
    return found


def period(mentions: Sequence[Mention], tokens: Sequence[Token], text: str) -> list[Slot]:
    """One slot for all the words about when the cases were decided."""
    spans = [mention.span for mention in mentions if mention.role == "@period"]
    if not spans:
        return []
    is_marked = [any(span.start <= at < span.end for span in spans) for at in range(len(tokens))]
    return [Slot("period", value=phrase_of(tokens, is_marked, text), span=Span(spans[0].start, spans[-1].end))]
