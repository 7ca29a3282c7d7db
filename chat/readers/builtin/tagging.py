"""A message as the tagger marks it: where its requests start, and which runs of words have a role."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from ...dialogue.thread import Thread
from ...language import cues
from ...language.masking import masked
from ...language.tokens import Span, Token, normalised
from ..networks import log_softmax
from .linking import Linker
from .roles import LINKED
from .signals import signals_of

_LEAST_FOR_A_WORD, _LEAST_FOR_A_NUMBER = 0.1, 0.02
"""A token is put into a span if its chance of having a role is at least this. A label counts as a number."""
_IMPOSSIBLE, _FOR_A_YES_OR_NO = -50, 0.7


class TaggedMessage:
    def __init__(self, tokens: Sequence[Token], linker: Linker, thread: Thread, text: str = "") -> None:
        self.tokens, self.linker, self.text = tokens, linker, normalised(text)
        network, lexicon = linker.network, linker.lexicon
        self._roles = network.roles
        self.tags = network.tags(list(map(masked, tokens)), signals_of(tokens, lexicon, thread))
        if thread.goes_on_with(tokens, lexicon.values):
            self.tags.roles[:, self._roles.index("case")] = self.tags.acts[:, network.acts.index("open")] = _IMPOSSIBLE

    @cached_property
    def requests(self) -> list[Span]:
        starts = [at for at, logit in enumerate(self.tags.starts_request) if logit > 0 or not at]
        starts = [at for at, after in pairwise([*starts, len(self.tokens)]) if not at or self._has_words(at, after)]
        return [Span(*ends) for ends in pairwise([*starts, len(self.tokens)])]

    def _has_words(self, start: int, end: int) -> bool:
        return any(token.text[0].isalnum() and token.text not in ("and", "then") for token in self.tokens[start:end])

    @cached_property
    def chances_of_a_role(self) -> np.ndarray:
        return 1 - np.exp(log_softmax(self.tags.roles)[:, 0]).clip(0, 1)

    def spans(self, request: Span) -> list[Span]:
        """The runs of words in a request that may have a role."""
        chances, spans = self.chances_of_a_role, list[Span]()
        is_name = self.tags.roles[:, 1:].argmax(axis=1) + 1 == self._roles.index("topic")
        spelt = {at for span, _ in self.linker.lexicon.spelt_out_in(self.tokens) for at in range(span.start, span.end)}
        for at in range(request.start, request.end):
            is_word = self.tokens[at].number is None
            if chances[at] < (_LEAST_FOR_A_WORD if is_word and at not in spelt else _LEAST_FOR_A_NUMBER):
                continue
            goes_on = bool(spans) and spans[-1].end == at and self.tags.starts_span[at] < 0
            if goes_on and is_word and chances[at] < 0.5 <= chances[at - 1]:
                continue
            if goes_on and is_name[at] == is_name[at - 1]:
                spans[-1] = Span(spans[-1].start, at + 1)
            else:
                spans.append(Span(at, at + 1))
        spans = [span for span in spans if span.end - span.start > 1 or not self._means_the_cases(span.start)]
        for name in self.linker.lexicon.names_in(self.tokens):
            if request.start <= name.start and name.end <= request.end:
                spans = self._widened_to(name, spans)
        return spans

    def _means_the_cases(self, at: int) -> bool:
        """Whether a word such as "employees" stands for the rows of the table, and not for a column."""
        word, role = self.tokens[at].text, self._roles[1 + int(self.tags.roles[at, 1:].argmax())]
        like_a_name, like_a_category, _ = self.linker.lexicon.kinds_named_by(word)
        return role in LINKED and word in cues.words("the_cases") and max(like_a_name, like_a_category) < 1

    def _widened_to(self, name: Span, spans: list[Span]) -> list[Span]:
        """Join the spans that each cover a part of a column's whole name."""
        parts = [span for span in spans if span.start < name.end and name.start < span.end]
        if not parts:
            return spans
        whole = Span(min(name.start, parts[0].start), max(name.end, parts[-1].end))
        outside = (*self.tokens[whole.start : name.start], *self.tokens[name.end : whole.end])
        if any(token.number is not None for token in outside):
            return spans
        return sorted([whole, *(span for span in spans if span not in parts)], key=lambda span: span.start)

    def role_logits(self, span: Span) -> np.ndarray:
        """The mean over the span's words, in which those that most surely have a role count most."""
        logits = np.average(span.of(self.tags.roles), 0, span.of(self.chances_of_a_role) + 1e-3)
        if self.linker.lexicon.vocabulary.is_strange(self.tokens[span.end - 1].text):
            outcomes = [self._roles.index("bad"), self._roles.index("good")]
            logits[outcomes] = logits[outcomes].max()  # Which outcome a strange word means is not to be guessed.
        return logits

    def claim(self, request: Span) -> str:
        """`passes` or `fails`, if the request surely asks for a yes or a no to that."""
        chances = dict(
            zip(self.linker.network.acts, np.exp(log_softmax(request.of(self.tags.acts).mean(axis=0))), strict=True)
        )
        passes, fails = chances["decision.passes"], chances["decision.fails"]
        return ("passes" if passes > fails else "fails") * bool(max(passes, fails) >= _FOR_A_YES_OR_NO)

    def vector(self, span: Span) -> np.ndarray:
        return span.of(self.tags.vectors).mean(axis=0)
