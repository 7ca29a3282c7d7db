"""The likeliest things that a text could mean in one state, each resolved to commands."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from itertools import pairwise

import numpy as np

from ...models.base.logistic import sigmoid
from ...models.base.spelling import name_key
from ..dialogue.context import Context
from ..dialogue.requests import CASE_REFERENCES, COMPARISONS, FOLLOW_UPS, Resolved
from ..language import cues
from ..language.tokens import Token
from ..resolving.resolve import resolve
from .evidence import Warrant, is_a_value, warrant
from .habits import usualness
from .lexicon import Lexicon
from .linking import LINKED, NAMING, Linker, Span, is_pronoun, log_softmax
from .network import ROLES, SCOPES
from .signals import Thread, signals_of, spoken
from .slots import Filling, Mention, Unreadable

_BEAM, _WAYS_OF_A_SPAN, _MOST_SPANS_WEIGHED = 24, 6, 9
_UNLIKELY, _ALIKE = -5.5, 0.6
_REACH_OF_A_NAME, _AGAINST_A_FAR_NAME = 5, 0.7
_FOR_A_CONCEPTS_OWN_NAME = 2.0
"""Its columns' names often hold the same words."""
_DOUBTFUL_WORD, _DOUBTFUL_NUMBER = 0.1, 0.02
_ALIKE_IN_LINKING = dict.fromkeys(COMPARISONS, "=") | dict.fromkeys(("not", "only", "by"), "topic") | {"down": "up"}
_CASE, _TOPIC = ROLES.index("case"), ROLES.index("topic")
_OUTCOMES = [ROLES.index("bad"), ROLES.index("good")]


@dataclass(frozen=True)
class Reading:
    resolved: Resolved
    mentions: tuple[Mention, ...]
    doubts: tuple[float, float, float, float]
    """The logarithms of the chances of its act, its scope, its roles and its links."""
    warrant: Warrant | None
    """If it opens another case, how plainly the words ask for that."""
    words: int
    strange_words: int
    """Those that belong neither to the table nor to questions about one."""
    fit: tuple[float, ...]
    """How well it accounts for the words, and how usual a request it is."""
    is_a_guessed_band: bool
    """It puts a bare number into a category of a column that nobody has spoken of."""


@dataclass(frozen=True)
class _Way:
    """One way to take a span."""

    mention: Mention
    role: float
    link: float = 0.0
    named_by: Span | None = None


def _likeliest(logits: np.ndarray, most: int) -> list[tuple[int, float]]:
    chances = log_softmax(logits)
    return [
        (int(at), float(chances[at])) for at in np.argsort(-chances, kind="stable")[:most] if chances[at] > _UNLIKELY
    ]


def _with_a_whole_name(spans: list[Span], name: Span, within: Span, tokens: Sequence[Token]) -> list[Span]:
    """Where only a part of a column's name was marked, or its parts were marked apart."""
    parts = [span for span in spans if span.start < name.end and name.start < span.end]
    if not parts or name.start < within.start or name.end > within.end:
        return spans
    whole = Span(min(name.start, parts[0].start), max(name.end, parts[-1].end))
    if any(token.number is not None for token in (*tokens[whole.start : name.start], *tokens[name.end : whole.end])):
        return spans
    return sorted([whole, *(span for span in spans if span not in parts)], key=lambda span: span.start)


class Heard:
    """A message, tagged in the state that it met."""

    def __init__(self, tokens: Sequence[Token], linker: Linker, thread: Thread, text: str = "") -> None:
        self._text = text
        self.tokens, self._linker, self._network, self._thread = tokens, linker, linker.network, thread
        self.tagging = self._network.tagging(list(map(spoken, tokens)), signals_of(tokens, linker.lexicon, thread))
        if is_a_value(tokens, linker.lexicon.values, thread):
            self.tagging.roles[:, _CASE] = self.tagging.acts[:, self._network.acts.index("open")] = -50

    @cached_property
    def requests(self) -> list[Span]:
        starts = [at for at, logit in enumerate(self.tagging.starts_request) if logit > 0 or not at]
        starts = [at for at, after in pairwise([*starts, len(self.tokens)]) if not at or self._has_words(at, after)]
        return [Span(*ends) for ends in pairwise([*starts, len(self.tokens)])]

    def _has_words(self, start: int, end: int) -> bool:
        return any(token.text[0].isalnum() and token.text not in ("and", "then") for token in self.tokens[start:end])

    def _spans(self, within: Span) -> list[Span]:
        """Runs of words that probably have a role, and those beside them that may."""
        roles, starts, marked = self.tagging.roles, self.tagging.starts_span, self._marked
        is_name = roles[:, 1:].argmax(axis=1) + 1 == _TOPIC
        spans: list[Span] = []
        for at in range(within.start, within.end):
            if marked[at] < (_DOUBTFUL_WORD if self.tokens[at].number is None else _DOUBTFUL_NUMBER):
                continue
            is_beside = bool(spans) and spans[-1].end == at and starts[at] < 0
            if is_beside and marked[at] < 0.5 <= marked[at - 1] and self.tokens[at].number is None:
                continue
            if is_beside and is_name[at] == is_name[at - 1]:
                spans[-1] = Span(spans[-1].start, at + 1)
            else:
                spans.append(Span(at, at + 1))
        spans = [span for span in spans if span.end - span.start > 1 or not self._is_for_the_cases(span.start)]
        for start, end in self._linker.lexicon.names_in(self.tokens):
            spans = _with_a_whole_name(spans, Span(start, end), within, self.tokens)
        return spans

    def _is_for_the_cases(self, at: int) -> bool:
        word = self.tokens[at].text
        is_linked = ROLES[1 + int(self.tagging.roles[at, 1:].argmax())] in LINKED
        return is_linked and word in cues.words("the_cases") and max(self._linker.lexicon.kinds_named_by(word)[:2]) < 1

    def _role_logits(self, span: Span) -> np.ndarray:
        """The words that most surely have a role count most."""
        logits = np.average(self.tagging.roles[span.start : span.end], 0, self._marked[span.start : span.end] + 1e-3)
        if self._linker.lexicon.vocabulary.is_strange(self.tokens[span.end - 1].text):
            logits[_OUTCOMES] = logits[_OUTCOMES].max()  # Which outcome a strange word means is not to be guessed.
        return logits

    @cached_property
    def _marked(self) -> np.ndarray:
        """Each word's chance of having a role."""
        return 1 - np.exp(self.tagging.roles[:, 0] - np.logaddexp.reduce(self.tagging.roles, axis=1)).clip(0, 1)

    def _vector(self, span: Span) -> np.ndarray:
        return self.tagging.vectors[span.start : span.end].mean(axis=0)

    def opinions(self, span: Span, role: str, named: np.ndarray, thread: Thread) -> tuple[np.ndarray, np.ndarray]:
        return self._linker.opinions(self.tokens, span, role, thread, self._vector(span), named)

    def _links(self, span: Span, role: str, named: np.ndarray, thread: Thread) -> tuple[np.ndarray, np.ndarray]:
        rows, opinions = self.opinions(span, role, named, thread)
        return rows, opinions @ self._network.arrays["opinions.weight"]

    def names(self, spans: Sequence[Span], thread: Thread) -> dict[Span, np.ndarray]:
        """For each span that names a column, the logit of each node."""
        lexicon = self._linker.lexicon
        found = {span: np.full(len(lexicon.nodes), -50.0) for span in spans}
        for span, logits in found.items():
            rows, scores = self._links(span, "topic", np.zeros(len(logits)), thread)
            logits[lexicon.node_of[rows]] = scores
            said = name_key(" ".join(token.text for token in self.tokens[span.start : span.end]))
            for concept in (own for own in lexicon.values.model.concepts if name_key(own) == said and " " in own):
                logits[lexicon.nodes.index(concept)] = logits.max() + _FOR_A_CONCEPTS_OWN_NAME
        return found

    def named(self, span: Span, names: dict[Span, np.ndarray]) -> tuple[np.ndarray, Span | None]:
        """Each node's chance of being what other words call this value's column, and those words if they surely do."""
        others = [other for other in names if other != span]
        if not others:
            return np.zeros(len(self._linker.lexicon.nodes)), None
        logits = self._network.attachments(self._vector(span), np.array(list(map(self._vector, others))))
        gaps = np.array([max(other.start - span.end, span.start - other.end) for other in others])
        logits = logits - _AGAINST_A_FAR_NAME * np.maximum(gaps - _REACH_OF_A_NAME, 0)
        chances = np.exp(log_softmax(np.append(logits, 0)))[:-1]
        named = chances @ np.exp([log_softmax(names[other]) for other in others])
        return named, others[chances.argmax()] if sigmoid(logits.max()) > 0.5 else None

    def _ways(self, span: Span, start: int, names: dict[Span, np.ndarray], thread: Thread) -> list[_Way]:
        lexicon, own, ways = self._linker.lexicon, Span(span.start - start, span.end - start), []
        named, named_by = self.named(span, names)
        links = {"topic": (lexicon.heads, names[span])} if span in names else {}
        for at, chance in _likeliest(self._role_logits(span), 4):
            role = ROLES[at]
            if role not in LINKED or (role in NAMING and is_pronoun(self.tokens[span.start : span.end])):
                ways.append(_Way(Mention(own, role), chance))
                continue
            if (alike := _ALIKE_IN_LINKING.get(role, role)) not in links:
                links[alike] = self._links(span, alike, named * (role not in NAMING), thread)
            rows, scores = links[alike]
            ways += [
                _Way(Mention(own, role, lexicon.options[rows[row]]), chance, link, None if role in NAMING else named_by)
                for row, link in _likeliest(scores, 4)
            ]
        return nlargest(_WAYS_OF_A_SPAN, ways, key=lambda way: way.role + way.link)

    def readings(self, within: Span, context: Context) -> list[Reading]:
        thread, spans = Thread(context.state), self._spans(within)
        names = self.names([span for span in spans if log_softmax(self._role_logits(span))[_TOPIC] > -1.2], thread)
        each = {span: self._ways(span, within.start, names, thread) for span in spans}
        attached = {ways[0].named_by for span, ways in each.items() if ways and span not in names}
        beam: list[tuple[_Way, ...]] = [()]
        for span, ways in each.items():
            if span in attached and ways[0].mention.role in ("topic", ""):
                ways = [_Way(Mention(ways[0].mention.span, ways[0].mention.role, ways[0].mention.option, True), 0)]
            beam = nlargest(_BEAM, ((*taken, way) for taken in beam for way in ways), key=_chance) or beam

        if len(spans) > _MOST_SPANS_WEIGHED:
            # A recital of values is said back in full, so a doubt about any one of them stops nothing.
            beam = [tuple(_Way(way.mention, 0.0) for way in min(beam, key=_clashes))]
        acts, scopes = (
            logits[within.start : within.end].mean(axis=0) for logits in (self.tagging.acts, self.tagging.scopes)
        )
        whole = [
            (act, scope, taken) for act in _likeliest(acts, 5) for scope in _likeliest(scopes, 2) for taken in beam
        ]
        tokens, lexicon, found = self.tokens[within.start : within.end], self._linker.lexicon, []
        filling, spans = Filling(tokens, lexicon, thread, self._text), [way.mention.span for way in beam[0]]
        likenesses = [self._linker.likeness(tokens[span.start : span.end]) for span in spans]
        strange = sum(lexicon.vocabulary.is_strange(token.text) for token in tokens if token.number is None)
        for (act, of_act), (scope, of_scope), taken in nlargest(
            _BEAM, whole, lambda w: w[0][1] + w[1][1] + _chance(w[2])
        ):
            mentions = tuple(way.mention for way in taken)
            try:
                request = filling.request(self._network.acts[act], SCOPES[scope], mentions)
            except Unreadable:
                continue
            resolved = resolve(request, context)
            opening = warrant(resolved, mentions, tokens, context)
            if opening == "none" and resolved.commands[-1].is_question and request.act not in FOLLOW_UPS:
                # "He only owes 1050, why?" is about the open case.
                mentions = tuple(Mention(m.span, "") if m.role in CASE_REFERENCES else m for m in mentions)
                resolved = resolve(request := filling.request(request.act, request.scope, mentions), context)
                opening = warrant(resolved, mentions, tokens, context)
            doubts = of_act, of_scope, sum(way.role for way in taken), sum(way.link for way in taken)
            fit = *_fit(mentions, likenesses, tokens, lexicon), *usualness(request, self._network.habits)
            is_guessed = _is_a_guessed_band(mentions, likenesses, thread)
            found.append(Reading(resolved, mentions, doubts, opening, len(tokens), strange, fit, is_guessed))
        return found


def _fit(
    mentions: Sequence[Mention], likenesses: Sequence[np.ndarray | None], tokens: Sequence[Token], lexicon: Lexicon
) -> list[float]:
    """How unlike their columns the linked words are, and how like a column the idle ones; how much better a value's
    name fits another column; how many words are linked, how many numbers are idle, and how many roles go against
    the words beside their number."""
    unlike = idle = stranded = linked = numbers = contrary = 0.0
    texts = [token.text for token in tokens]
    valued = [lexicon.nodes.index(m.option.node) for m in mentions if m.option and m.role not in NAMING]
    for mention, likeness in zip(mentions, likenesses, strict=True):
        span, role, option = mention.span, mention.role, mention.option
        if any(token.number is not None for token in tokens[span.start : span.end]):
            numbers += role == ""
            contrary += cues.contradicts(texts, span.start, span.end, role)
        if likeness is None:
            continue
        if mention.is_attached and valued:
            stranded += max(likeness.max() - likeness[valued].max() - _ALIKE / 6, 0)
        elif option and option.node:
            unlike, linked = unlike + max(_ALIKE - likeness[lexicon.nodes.index(option.node)], 0), linked + 1
        elif role == "" or option:
            idle += max(likeness.max() - _ALIKE / 2, 0)
    return [4 * unlike, 4 * idle, 4 * stranded, linked, numbers, contrary]


def _is_a_guessed_band(mentions: Sequence[Mention], likenesses: Sequence[np.ndarray | None], thread: Thread) -> bool:
    pairs = [(m.option, likeness is None) for m, likeness in zip(mentions, likenesses, strict=True) if m.option]
    named = {option.node for option, is_bare in pairs if not is_bare}
    # A word that might name a column, and was put to no use, leaves the column at hand in doubt.
    if not any(not m.role and likeness is not None for m, likeness in zip(mentions, likenesses, strict=True)):
        named |= {thread.varied, thread.state.focus, *thread.nodes}
    return any(is_bare and option.kind == "category" and option.node not in named for option, is_bare in pairs)


def _clashes(ways: Sequence[_Way]) -> int:
    """How many numbers go to a column that already has one."""
    options = [way.mention.option for way in ways if way.mention.role == "set"]
    nodes = [option.node for option in options if option and option.kind == "column"]
    return len(nodes) - len(set(nodes))


def _chance(ways: Sequence[_Way]) -> float:
    return sum(way.role + way.link for way in ways)
