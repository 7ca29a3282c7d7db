"""Words that plainly name a column, a value, a period or a breakdown, and that a reading makes no use of."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from ...commands.changes import WhatIf
from ...dialogue.context import Context
from ...dialogue.requests import Resolved
from ...language import cues
from ...language.dates import MONTH_NAMES
from ...language.tokens import Span, stem
from .parsing import Mention
from .tagging import TaggedMessage

_MAY_HAVE_A_ROLE = 0.02
"""In a question about one case, a word that the tagger gives less chance than this is taken as talk."""


@cache
def _of_the_bot() -> frozenset[str]:
    """The stems of words such as "approval", which belong to the question even where a column has such a category."""
    claims = (phrase for phrase, claim in cues.meanings("claims").items() if claim in ("passes", "fails", "referred"))
    return frozenset(stem(phrase) for phrase in (*claims, *cues.meanings("terms")) if " " not in phrase)


class PassedOver:
    """For one request of a message."""

    def __init__(self, tagged: TaggedMessage, request: Span, context: Context) -> None:
        self._tokens, self._lexicon = request.of(tagged.tokens), tagged.linker.lexicon
        self._chances, self._context = request.of(tagged.chances_of_a_role), context

    def by(self, mentions: Sequence[Mention], resolved: Resolved) -> list[Span]:
        """The spans that the reading with these mentions leaves out."""
        if not resolved.commands or resolved.asks_nothing or resolved.commands[-1].is_idle:
            return []
        last, request = resolved.commands[-1], resolved.request
        read = [m.span for m in mentions if m.role or m.is_attached] + [s.span for s in request.slots if s.span]
        columns = {column for command in resolved.commands for column in command.arguments.columns}
        columns |= {slot.column for slot in request.slots}
        is_of_many = last.arguments.group is not None
        named = [*self._named, *(self._periods_and_breakdowns() if is_of_many else ())]
        return [
            span
            for span, nodes in sorted(named, key=lambda pair: pair[0].start)
            if columns.isdisjoint(nodes)
            and not any(span.start < other.end and other.start < span.end for other in read)
            and (is_of_many or isinstance(last, WhatIf) or span.of(self._chances).max() >= _MAY_HAVE_A_ROLE)
        ]

    @cached_property
    def _named(self) -> list[tuple[Span, set[str]]]:
        """Each label, category and number, with the nodes that it may belong to. What is true of the case is talk."""
        context = self._context
        recorded = context.recorded if context.has_case else {}
        found = [
            (span, {option.node for option in options})
            for span, options in self._lexicon.spelt_out_in(self._tokens)
            if not any(o.kind == "category" and recorded.get(o.node) == o.value for o in options)
            and not _of_the_bot().issuperset(stem(token.text) for token in span.of(self._tokens))
        ]
        known = {*recorded.values(), *(change.value for change in context.state.changes)}
        for at, token in enumerate(self._tokens):
            is_a_value = token.number is not None and not token.is_ordinal and token.raw.lower() not in ("one", "a")
            is_new = token.number not in known and token.raw != context.state.case
            if is_a_value and is_new and not any(span.start <= at < span.end for span, _ in found):
                found.append((Span(at, at + 1), set()))
        return found

    def _periods_and_breakdowns(self) -> Iterator[tuple[Span, set[str]]]:
        texts = [token.text for token in self._tokens]
        for at, (before, text) in enumerate(zip(["", *texts], texts, strict=False)):
            if text in MONTH_NAMES and (text != "may" or before in ("in", "of", "for", "since")):
                yield Span(at, at + 1), set()
            elif (text in ("week", "month", "quarter", "year") and before in ("last", "this", "by", "per", "each")) or (
                before == "by"
                and text.isalpha()
                and text not in cues.STOP_WORDS
                and self._chances[at] >= _MAY_HAVE_A_ROLE
            ):
                yield Span(at - 1, at + 1), set()
