"""Carry the best reading out, or ask back. The more a mistake would cost, the surer a reading must be."""

from collections.abc import Sequence
from typing import Any

from ..commands.base import Unknown
from ..commands.changes import Reset, Undo, WhatIf
from ..dialogue.refusals import Unsure
from ..dialogue.requests import Request, Resolved
from ..language.tokens import Token
from ..language.values import Values
from .evidence import is_forbidden
from .linking import Span
from .ranking import NOTHING, Ranked, far_value

_TO_ACT = 0.5
_LEAD_TO_ANSWER, _LEAD_TO_SUPPOSE = 1.3, 1.75
"""The best reading must be so many times as likely as the next."""
_TO_OPEN = {"ordered": 0.6, "plain": 0.8, "weak": 0.85, "none": 2.0}
_TO_OFFER, _TO_OFFER_AGAINST_SILENCE = 0.08, 0.3
_MOST_CHOICES = 3


class Deciding:
    """For one request: its tokens, and the text that their places refer to."""

    def __init__(self, text: str, tokens: Sequence[Token], values: Values) -> None:
        self._text, self._tokens, self._values = text, tokens, values

    def decided(self, found: Sequence[Ranked]) -> Resolved:
        if found and is_forbidden(found[0].reading.resolved, found[0].reading.mentions, self._tokens):
            return Resolved(Request("stay"), (Unknown("stay"),))
        offers = [one for one in found if one.gist != NOTHING and one.chance > _TO_OFFER and self._can_offer(one)]
        if not found or (found[0].gist == NOTHING and all(one.chance < _TO_OFFER_AGAINST_SILENCE for one in offers)):
            return found[0].reading.resolved if found else Resolved(Request("unknown"), (Unknown(),))
        best, resolved = found[0], found[0].reading.resolved
        if far := far_value(resolved, self._values):
            likely = (one for one in offers if one is not best and one.chance > _TO_OFFER_AGAINST_SILENCE)
            others = [one for one in likely if not far_value(one.reading.resolved, self._values)]
            return self._asking([best, *others], far_value=far)
        if best.gist != NOTHING and self._is_sure(best, found):
            return self._asking([best], unused=unused) if (unused := self._unused(best)) else resolved
        if not offers:
            return resolved if resolved.failure else Resolved(Request("unknown"), (Unknown(),))
        unused = self._unused(offers[0]) if len(offers) == 1 else ""
        return self._asking(offers, words=self._words_in_doubt(offers), unused=unused)

    def _unused(self, one: Ranked) -> str:
        """The first words that the reading names and leaves out."""
        spans = (slot.span for slot in one.reading.resolved.unused if slot.role != "is" and slot.span)
        return next((self._words(Span(*span)) for span in spans), "")

    def _can_offer(self, one: Ranked) -> bool:
        commands = one.reading.resolved.commands
        return bool(commands) and not isinstance(commands[-1], Unknown)

    def _is_sure(self, best: Ranked, found: Sequence[Ranked]) -> bool:
        """That another case is meant must be sure, even where what is asked of it is less so."""
        resolved = best.reading.resolved
        if best.reading.warrant == "recital":
            return True  # It is said back in full, and opens nobody's record.
        if best.reading.warrant:
            opening = sum(one.chance for one in found if one.reading.resolved.commands[:1] == resolved.commands[:1])
            if opening < _TO_OPEN[best.reading.warrant]:
                return False
        is_editing = any(
            isinstance(c, Undo | Reset) or (isinstance(c, WhatIf) and c.changes) for c in resolved.commands
        )
        lead = _LEAD_TO_SUPPOSE if is_editing else _LEAD_TO_ANSWER
        return best.chance >= _TO_ACT and all(best.chance >= lead * other.chance for other in found[1:2])

    def _asking(self, offers: Sequence[Ranked], **doubt: Any) -> Resolved:
        choices = tuple(one.reading.resolved.commands for one in offers[:_MOST_CHOICES])
        return Resolved(Request("clarify"), failure=Unsure(choices, **doubt))

    def _words(self, span: Span) -> str:
        return self._text[self._tokens[span.start].start : self._tokens[span.end - 1].end][:80]

    def _words_in_doubt(self, offers: Sequence[Ranked]) -> str:
        """The one mention in which the best two readings differ, if that is all."""
        if len(offers) < 2 or offers[0].reading.resolved.intent != offers[1].reading.resolved.intent:
            return ""
        pairs = zip(offers[0].reading.mentions, offers[1].reading.mentions, strict=True)
        differing = [first.span for first, second in pairs if first != second]
        return self._words(differing[0]) if len(differing) == 1 else ""
