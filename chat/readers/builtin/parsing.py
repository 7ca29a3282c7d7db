"""The likeliest parses of a request: its act, its scope, and for each span a role and a link to the table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import nlargest

import numpy as np

from ....models.base.spelling import name_key
from ...commands.arguments import Scope
from ...dialogue.requests import COMPARISONS
from ...dialogue.thread import Thread
from ...language.lexicon import Option
from ...language.tokens import Span
from ..networks import Features, log_softmax
from .linking import is_pronoun
from .roles import LINKED, NAMING, SCOPES
from .tagging import TaggedMessage

_BEAM_WIDTH, _MENTIONS_OF_A_SPAN, _MOST_SPANS_SEARCHED = 24, 6, 9
_UNLIKELY, _LIKELY_A_NAME = -5.5, -1.2
"""The log chances below which a choice is dropped, and above which a span is taken to name a column."""
_REACH_OF_A_NAME, _COST_OF_DISTANCE = 5, 0.7
_FOR_A_CONCEPTS_WHOLE_NAME = 2.0
"""How far a concept's logit is put above the rest when its whole name is said. Its columns often share those words."""
_LINKED_ALIKE = dict.fromkeys(COMPARISONS, "=") | dict.fromkeys(NAMING, "topic") | {"down": "up"}
"""Roles whose links are scored as those of another role, so that the work is done once."""


@dataclass(frozen=True)
class Mention:
    """One way to take a span of a request."""

    span: Span
    """Counted from the start of the request."""
    role: str
    option: Option | None = None
    """What it is linked to in the table."""
    is_attached: bool = False
    """It only names the column of a value, as "income" does in "income of 5k"."""
    role_log_chance: float = 0.0
    link_log_chance: float = 0.0
    named_by: Span | None = None
    """For a value, the span of the message that names its column."""

    @property
    def log_chance(self) -> float:
        return self.role_log_chance + self.link_log_chance


@dataclass(frozen=True)
class Parse:
    act: str
    scope: Scope
    mentions: tuple[Mention, ...]
    act_log_chance: float
    scope_log_chance: float
    second_log_chance: float
    """Of the act, by the second tagger alone."""


def _log_chance(mentions: Sequence[Mention]) -> float:
    return sum(mention.log_chance for mention in mentions)


def _likeliest(logits: np.ndarray, most: int) -> list[tuple[int, float]]:
    """Places among the logits, each with its log chance."""
    chances = log_softmax(logits)
    best = np.argsort(-chances, kind="stable")[:most]
    return [(int(at), float(chances[at])) for at in best if chances[at] > _UNLIKELY]


def _columns_set_twice(mentions: Sequence[Mention]) -> int:
    columns = [m.option.node for m in mentions if m.role == "set" and m.option and m.option.kind == "column"]
    return len(columns) - len(set(columns))


class Parser:
    def __init__(self, tagged: TaggedMessage, thread: Thread) -> None:
        self._tagged, self._thread = tagged, thread
        self._lexicon, self._network = tagged.linker.lexicon, tagged.linker.network

    def likeliest(self, request: Span) -> list[Parse]:
        tags = self._tagged.tags
        acts, scopes = (request.of(logits).mean(axis=0) for logits in (tags.acts, tags.scopes))
        beam, second = self._beam(request), log_softmax(request.of(tags.second_acts).mean(axis=0))
        parses = (
            Parse(self._network.acts[act], SCOPES[scope], mentions, act_chance, scope_chance, second[act])
            for act, act_chance in _likeliest(acts, 5)
            for scope, scope_chance in _likeliest(scopes, 2)
            for mentions in beam
        )
        return nlargest(_BEAM_WIDTH, parses, lambda p: p.act_log_chance + p.scope_log_chance + _log_chance(p.mentions))

    def _beam(self, request: Span) -> list[tuple[Mention, ...]]:
        """The likeliest ways to take all the spans of a request."""
        spans, topic = self._tagged.spans(request), self._network.roles.index("topic")
        names = self.names([s for s in spans if log_softmax(self._tagged.role_logits(s))[topic] > _LIKELY_A_NAME])
        choices = {span: self._mentions(span, request.start, names) for span in spans}
        attached = {mentions[0].named_by for span, mentions in choices.items() if mentions and span not in names}
        beam: list[tuple[Mention, ...]] = [()]
        for span, mentions in choices.items():
            if span in attached and mentions[0].role in ("topic", ""):
                mentions = [Mention(mentions[0].span, mentions[0].role, mentions[0].option, is_attached=True)]
            extended = ((*taken, mention) for taken in beam for mention in mentions)
            beam = nlargest(_BEAM_WIDTH, extended, key=_log_chance) or beam
        if len(spans) <= _MOST_SPANS_SEARCHED:
            return beam
        # A long list of values is said back in full, so a doubt about any one of them stops nothing.
        best = min(beam, key=_columns_set_twice)
        return [tuple(replace(mention, role_log_chance=0, link_log_chance=0) for mention in best)]

    def _mentions(self, span: Span, start: int, names: dict[Span, np.ndarray]) -> list[Mention]:
        """The likeliest roles and links of one span."""
        relative, mentions = Span(span.start - start, span.end - start), []
        named, named_by = self.column_chances(span, names)
        links = {"topic": (self._lexicon.heads, names[span])} if span in names else {}
        for at, role_chance in _likeliest(self._tagged.role_logits(span), 4):
            role = self._network.roles[at]
            if role not in LINKED or (role in NAMING and is_pronoun(span.of(self._tagged.tokens))):
                mentions.append(Mention(relative, role, role_log_chance=role_chance))
                continue
            if (alike := _LINKED_ALIKE.get(role, role)) not in links:
                links[alike] = self._links(span, alike, named * (role not in NAMING))
            options, scores = links[alike]
            for row, link_chance in _likeliest(scores, 4):
                option, name = self._lexicon.options[options[row]], None if role in NAMING else named_by
                mentions.append(Mention(relative, role, option, False, role_chance, link_chance, name))
        return nlargest(_MENTIONS_OF_A_SPAN, mentions, key=lambda mention: mention.log_chance)

    def opinions(self, span: Span, role: str, named: np.ndarray) -> tuple[np.ndarray, Features]:
        tagged = self._tagged
        return tagged.linker.opinions(tagged.tokens, span, role, self._thread, tagged.vector(span), named)

    def _links(self, span: Span, role: str, named: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The options that the span can mean in this role, and a score for each."""
        options, opinions = self.opinions(span, role, named)
        return options, self._network.weighed("opinions", opinions, len(options))

    def names(self, spans: Sequence[Span]) -> dict[Span, np.ndarray]:
        """For each of these spans, the logit that it names each node."""
        lexicon = self._lexicon
        names = {span: np.full(len(lexicon.nodes), -50.0) for span in spans}
        for span, logits in names.items():
            options, scores = self._links(span, "topic", np.zeros(len(logits)))
            logits[lexicon.node_of[options]] = scores
            said = name_key(" ".join(token.text for token in span.of(self._tagged.tokens)))
            for concept in lexicon.values.model.concepts:
                if name_key(concept) == said and " " in concept:
                    logits[lexicon.nodes.index(concept)] = logits.max() + _FOR_A_CONCEPTS_WHOLE_NAME
        return names

    def column_chances(self, value: Span, names: dict[Span, np.ndarray]) -> tuple[np.ndarray, Span | None]:
        """Each node's chance of being this value's column, by the names around it; and the name, if one is likely."""
        others = [name for name in names if name != value]
        if not others:
            return np.zeros(len(self._lexicon.nodes)), None
        logits = self._network.attachments(self._tagged.vector(value), np.array(list(map(self._tagged.vector, others))))
        gaps = np.array([value.gap_to(name) for name in others])
        logits = logits - _COST_OF_DISTANCE * np.maximum(gaps - _REACH_OF_A_NAME, 0)
        chances = np.exp(log_softmax(np.append(logits, 0)))[:-1]
        node_chances = chances @ np.exp([log_softmax(names[name]) for name in others])
        return node_chances, others[chances.argmax()] if logits.max() > 0 else None
