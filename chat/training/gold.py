"""What a marked-up message means: its mentions among the tokens, its requests, and the states of a call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...models.base.spelling import plain_number, value_key
from ..answers.applying import carried_out
from ..dialogue.context import Context
from ..dialogue.requests import Request
from ..dialogue.resources import Resources
from ..dialogue.state import VERSION, State
from ..dialogue.thread import Thread
from ..language.lexicon import Lexicon, Option
from ..language.tokens import Span, Token
from ..readers.builtin.figures import Unreadable
from ..readers.builtin.linking import is_pronoun
from ..readers.builtin.parsing import Mention
from ..readers.builtin.roles import LINKED, NAMING, VALUING
from ..readers.builtin.slots import SlotFiller
from ..resolving.resolve import resolve
from .material import ANY, Mark, Message, Part, message_of

_BEFORE_A_GROUP = {"for", "among", "when", "where", "with", "who", "whose", "amongst"}


@dataclass(frozen=True)
class Marked:
    """A mark of the material, placed among the message's tokens."""

    span: Span
    role: str
    option: int | None
    """Its place among the lexicon's options, if it has one and that is known."""
    named_by: int | None = None
    """For a value, the place among its request's marks of the words that name its column."""


@dataclass(frozen=True)
class Labelled:
    """One request. Its marks' spans count from the start of the message."""

    span: Span
    part: Part
    marks: tuple[Marked, ...]


def _option(mark: Mark, tokens: Sequence[Token], lexicon: Lexicon, is_named: bool) -> int | None:
    """The place among the lexicon's options of the one that a mark with these tokens means.

    `is_named` is whether other words name its column. A bare number for a hidden column teaches nothing.
    """
    if mark.column in lexicon.values.columns.keys() - lexicon.columns.keys():
        is_worded = is_named or any(token.number is None for token in tokens)
        mark = replace(mark, column="?" if is_worded else ANY)

    def is_meant(option: Option) -> bool:
        if mark.column == "?" or option.node != mark.column:
            return mark.column == "?" and option.kind == "absent"
        if mark.role not in VALUING:
            return option.kind in ("column", "concept")
        has_number = any(token.number is not None for token in tokens)
        if option.node in lexicon.values.units and (mark.value is None or (has_number and mark.value != "missing")):
            return option.kind == "column"
        if mark.value is None or mark.value == "missing":
            return option.kind == mark.value
        is_number = isinstance(option.value, float)
        return (
            option.value == plain_number(mark.value)
            if is_number
            else value_key(str(option.value)) == value_key(mark.value) and option.kind == "category"
        )

    return (
        next((at for at, option in enumerate(lexicon.options) if is_meant(option)), None)
        if mark.role in LINKED
        else None
    )


def _naming(value: Mark, span: Span, others: Sequence[tuple[Mark, Span]], tokens: Sequence[Token]) -> int | None:
    """The nearest name of the value's column. In "age for people over 60", the age is a topic of its own."""
    gaps = {
        at: tokens[min(span.end, other.end) : max(span.start, other.start)]
        for at, (mark, other) in enumerate(others)
        if mark.role == "topic" and mark.column == value.column
    }
    is_filter = value.role in VALUING and value.role != "set"
    near = [at for at, gap in gaps.items() if not is_filter or _BEFORE_A_GROUP.isdisjoint(token.text for token in gap)]
    return min(near, key=lambda at: len(gaps[at]), default=None)


def labelled(message: Message, tokens: Sequence[Token], lexicon: Lexicon) -> list[Labelled]:
    """The message's requests, with their marks moved from characters to tokens and linked to the lexicon."""
    spans, free = [], 0
    for mark in message.marks:
        places = [at for at in range(free, len(tokens)) if tokens[at].start < mark.end and tokens[at].end > mark.start]
        if places:
            spans.append((mark, Span(places[0], free := places[-1] + 1)))
    starts = [sum(token.start < part.start for token in tokens) for part in message.parts]
    found = []
    for part, start, end in zip(message.parts, starts, [*starts[1:], len(tokens)], strict=True):
        within = [(mark, span) for mark, span in spans if start <= span.start and span.end <= end]
        names = [
            _naming(mark, span, within, tokens) if mark.role in LINKED and mark.role not in NAMING else None
            for mark, span in within
        ]
        marks = tuple(
            Marked(span, mark.role, _option(mark, span.of(tokens), lexicon, name is not None), name)
            for (mark, span), name in zip(within, names, strict=True)
        )
        found += [Labelled(Span(start, end), part, marks)] * (end > start)
    return found


def request_of(request: Labelled, tokens: Sequence[Token], lexicon: Lexicon, thread: Thread) -> Request | None:
    """The request that the marks stand for. None where they do not say enough."""
    start, attached = request.span.start, {mark.named_by for mark in request.marks}
    for mark in request.marks:
        if mark.role in LINKED and mark.option is None and not is_pronoun(tokens[mark.span.start : mark.span.end]):
            return None
    mentions = [
        Mention(
            Span(mark.span.start - start, mark.span.end - start),
            mark.role,
            None if mark.option is None else lexicon.options[mark.option],
            at in attached,
        )
        for at, mark in enumerate(request.marks)
    ]
    try:
        filler = SlotFiller(request.span.of(tokens), lexicon.values, thread)
        return filler.request(request.part.act, request.part.known_scope, mentions)
    except Unreadable:
        return None


def states_of(call: Sequence[str], resources: Resources, lexicon: Lexicon) -> Iterator[State]:
    """The state before each line."""
    context = Context(resources, State(VERSION, case=resources.example_case))
    for line in call:
        yield context.state
        message = message_of(line)
        tokens = lexicon.tokenise(message.text)
        for request in labelled(message, tokens, lexicon):
            if found := request_of(request, tokens, lexicon, Thread(context.state)):
                context = carried_out(context, resolve(found, context)).after
