"""Which column, or which value of one, a span of words means: the evidence for each option, and its ranking."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from ...models.embedding.encoder import Encoder
from ..language import cues
from ..language.numbers import tokenise
from ..language.tokens import Token
from ..language.values import holds
from .lexicon import Lexicon, Option, content_words, is_negative
from .network import MEANING_SIZE, Arrays, Network
from .signals import Thread

NAMING = ("topic", "not", "only", "by")
DIFFERENCES = ("up", "down", "times")
VALUING = ("set", "<", "<=", "=", "!=", ">=", ">")
LINKED = (*NAMING, "is", *DIFFERENCES, *VALUING)
_KINDS = ("column", "concept", "category", "zero", "missing", "absent")
_NODES_EMBEDDED, _CATEGORIES_EMBEDDED = 300, 500
_NEARBY = 4
_PRONOUNS = {"it", "that", "this", "them", "those", "one"}


@dataclass(frozen=True)
class Span:
    start: int
    end: int


def is_pronoun(tokens: Sequence[Token]) -> bool:
    return tokens[0].text != "one" and all(token.text in _PRONOUNS for token in tokens)


def log_softmax(logits: np.ndarray) -> np.ndarray:
    return logits - np.logaddexp.reduce(logits)


def table_scores(arrays: Arrays, evidence: np.ndarray) -> np.ndarray:
    """How well the words, the number and the thread fit each option, by a line and one hidden layer."""
    hidden = np.maximum(evidence @ arrays["links.hidden.weight"].T + arrays["links.hidden.bias"], 0)
    return log_softmax((evidence @ arrays["links.direct.weight"].T + hidden @ arrays["links.out.weight"].T)[:, 0])


class Meanings:
    """The options of one table as vectors. In a very wide table, the later ones are known by spelling alone."""

    def __init__(self, lexicon: Lexicon, encode: Encoder) -> None:
        self._lexicon, self._encode = lexicon, encode

    def _of(self, texts: Sequence[str]) -> np.ndarray:
        """An empty text has no meaning."""
        distinct = {text: at for at, text in enumerate(dict.fromkeys(["", *texts]))}
        others = self._encode([text[:200].lower() for text in distinct if text]) if len(distinct) > 1 else []
        return np.array([np.zeros(MEANING_SIZE), *others], np.float32)[[distinct[text] for text in texts]]

    @cached_property
    def names(self) -> np.ndarray:
        """For each node: its label, its description and its other names."""

        def texts(node: str) -> list[str]:
            column, (label, *others) = self._lexicon.columns.get(node), self._lexicon.names_of(node) or [""]
            description = self._lexicon.description_of(node)
            return [label, description, ", ".join(column.aliases if column else ()) or [*others, description][0]]

        nodes = [node if at < _NODES_EMBEDDED else "" for at, node in enumerate(self._lexicon.nodes)]
        return self._of([text for node in nodes for text in texts(node)]).reshape(len(nodes), 3, -1)

    @cached_property
    def categories(self) -> np.ndarray:
        places = [at for at, option in enumerate(self._lexicon.options) if option.kind == "category"]
        texts = [""] * len(self._lexicon.options)
        for at in places[:_CATEGORIES_EMBEDDED]:
            option = self._lexicon.options[at]
            is_worded = option.truth is None or len(option.shown) > len("false")
            words = tokenise(self._lexicon.words_for(option)) if is_worded else ()
            texts[at] = " ".join(token.text for token in words)
        return self._of(texts)

    @cached_property
    def is_denial(self) -> np.ndarray:
        """For each option, whether it says that something is not so: "no savings", or `NoPhone` being true."""

        def denies(option: Option) -> bool:
            if option.truth is None:
                return option.kind == "zero" or is_negative(content_words(option.shown)[:1])
            words = content_words(self._lexicon.columns[option.node].label)
            return option.truth == (is_negative(words) or any(_is_negated(word) for word in words))

        return np.array([denies(option) for option in self._lexicon.options])

    @cached_property
    def vectors(self) -> np.ndarray:
        """What the network's queries are matched against."""
        lexicon, nodes = self._lexicon, self.names.sum(axis=1)
        nodes /= np.maximum(np.linalg.norm(nodes, axis=1, keepdims=True), 1e-6)
        kinds = [[*(o.kind == kind for kind in _KINDS), o.truth is not None] for o in lexicon.options]
        return np.hstack([nodes[lexicon.node_of], self.categories, kinds, self.is_denial[:, None]]).astype(np.float32)


def _is_negated(word: str) -> bool:
    return word.endswith("less") or (word.startswith("un") and word.endswith("ed"))


def candidates(lexicon: Lexicon, role: str) -> np.ndarray:
    """The options that a span in this role can mean. Other roles than `VALUING` mean a whole node."""

    def is_possible(option: Option) -> bool:
        if option.kind == "concept":
            return role in NAMING
        if role in VALUING:
            return option.kind != "column" or option.node in lexicon.values.units
        return option.kind in ("column", "absent")

    return np.flatnonzero(list(map(is_possible, lexicon.options)))


class Linker:
    def __init__(self, lexicon: Lexicon, network: Network) -> None:
        self.lexicon, self.network, self._meanings = lexicon, network, Meanings(lexicon, network.names)
        options = lexicon.options
        self._kinds = np.array([[*(o.kind == kind for kind in _KINDS), o.truth is not None] for o in options], float)
        self._is_head = np.isin(np.arange(len(options)), lexicon.heads)
        self._target = np.array([node == lexicon.values.target for node in lexicon.nodes])
        self._is_age = np.array([node in lexicon.values.ages for node in lexicon.nodes])
        self._candidates = cache(partial(candidates, lexicon))
        self._sizes = np.bincount(lexicon.node_of, self._kinds[:, _KINDS.index("category")])

    def _best_of_each_node(self, scores: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(scores, self.lexicon.heads)

    def likeness(self, tokens: Sequence[Token]) -> np.ndarray | None:
        """For each node, how like its nearest wording these words are, in spelling or meaning. None for a number."""
        words = [token.text for token in tokens if token.number is None]
        if not words:
            return None
        meaning, overlaps = self.network.meaning(" ".join(words)[:200]), self.lexicon.overlaps(words)
        of_options = np.maximum(overlaps[:, [1, 3]].max(axis=1) * 0.8, self._meanings.categories @ meaning)
        return np.maximum(self._best_of_each_node(of_options), (self._meanings.names @ meaning).max(axis=1))

    def opinions(
        self, tokens: Sequence[Token], span: Span, role: str, thread: Thread, vector: np.ndarray, named: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The candidates, and for each what three judges say: the table's evidence, the network from the span's
        `vector`, and other words, by which each node is this span's column with the chance in `named`.

        Each opinion is repeated for each kind of span, as a judge that is good at names may be poor at bare numbers.
        """
        lexicon, own = self.lexicon, tokens[span.start : span.end]
        rows, evidence = self.evidence(tokens, span, role, thread)
        nodes, learnt = lexicon.node_of[rows], self._meanings.vectors @ self.network.query(vector)
        learnt = log_softmax(learnt[rows] if role in VALUING else np.logaddexp.reduceat(learnt, lexicon.heads)[nodes])
        found = table_scores(self.network.arrays, evidence)
        judges = np.column_stack(
            [
                np.maximum(found, -12),
                np.maximum(learnt, -12),
                np.log(named[nodes] + 0.01) * named.sum(),
                np.exp(found),
                np.exp(learnt),
                self._kinds[rows, _KINDS.index("absent")],
                lexicon.resemblances(own)[nodes, 0],
            ]
        )
        for twins in self._twins_left_open(tokens, thread):
            for kind in (_KINDS.index("column"), _KINDS.index("zero")):
                if (alike := np.isin(nodes, twins) & (self._kinds[rows, kind] > 0)).any():
                    judges[alike] = judges[alike].mean(axis=0)
        kinds = [1, any(token.number is not None for token in own), role in NAMING, named.sum(), np.exp(found.max())]
        return rows, np.hstack([judges * kind for kind in kinds]).astype(np.float32)

    @cached_property
    def _twins(self) -> list[list[int]]:
        """Nodes whose labels differ only in a number, such as inquiries in 6 and in 24 months."""
        by_words = defaultdict[str, list[int]](list)
        for at, node in enumerate(self.lexicon.nodes):
            by_words[re.sub(r"\d+", "0", "".join(self.lexicon.names_of(node)[:1]))].append(at)
        return [own for own in by_words.values() if len(own) > 1]

    def _twins_left_open(self, tokens: Sequence[Token], thread: Thread) -> list[list[int]]:
        """Those that neither the message nor the thread tells apart, so that no judge may."""
        if not self._twins:
            return []
        digits = {part for token in tokens for part in re.findall(r"\d+", token.text)}
        said = self.lexicon.overlaps([token.text for token in tokens if token.number is None])[self.lexicon.heads, 1::2]
        is_named = [
            not digits.isdisjoint(re.findall(r"\d+", " ".join(self.lexicon.names_of(n)))) for n in self.lexicon.nodes
        ]
        is_told = np.logical_or(self._in_the_thread(thread).any(axis=1), is_named)
        return [own for own in self._twins if not is_told[own].any() and not np.ptp(said[own], axis=0).any()]

    def evidence(self, tokens: Sequence[Token], span: Span, role: str, thread: Thread) -> tuple[np.ndarray, np.ndarray]:
        """The candidates, and a row of evidence for each. None of it comes from the tagger."""
        lexicon, own = self.lexicon, tokens[span.start : span.end]
        rows, node_of = self._candidates(role), lexicon.node_of
        number = next((token for token in own if token.number is not None), None)
        words = [token.text for token in own if token.number is None]
        overlaps = lexicon.overlaps(words)
        phrase = " ".join(words)
        meaning = self.network.meaning(phrase[:200]) if phrase else np.zeros(MEANING_SIZE, np.float32)
        alike = self._meanings.categories @ meaning
        nearby = [token.text for token in tokens[max(span.start - _NEARBY, 0) : span.end + _NEARBY]]
        in_the_thread = self._in_the_thread(thread)
        resemblances, meant = lexicon.resemblances(own), self._meanings.names @ meaning
        if not resemblances[self._target, 0].any():
            # Words about the outcome are everywhere, so only its own name means its column.
            rows = rows[~self._target[node_of[rows]]]
        closest = np.maximum(meant.max(axis=1), self._best_of_each_node(alike))
        of_nodes = np.column_stack(
            [
                overlaps[lexicon.heads, :4],
                self._best_of_each_node(overlaps[:, 0] * ~self._is_head),
                resemblances,
                lexicon.overlaps(nearby)[lexicon.heads][:, [0, 2]],
                meant.max(axis=1),
                meant.mean(axis=1),
                self._best_of_each_node(alike),
                closest - closest[~self._target].max(),
                self._is_opaque,
                np.outer(self._is_age, [number is not None and not number.unit, role[0] in "<>"]),
                in_the_thread,
                self._fits(number, role, thread),
            ]
        )
        has_words = bool(content_words(phrase)) and not set(words) <= _PRONOUNS
        of_span = [number is not None, has_words, role in NAMING, role in DIFFERENCES, role == "set", closest.max()]
        of_options = np.column_stack(
            [self._kinds, self._as_values(own, nearby, overlaps, alike, number) * (role in VALUING)]
        )
        columns = [of_options[rows], of_nodes[node_of[rows]], in_the_thread[node_of[rows]] * (not has_words)]
        return rows, np.hstack([*columns, np.tile(of_span, (len(rows), 1))]).astype(np.float32)

    @cached_property
    def _is_opaque(self) -> np.ndarray:
        """For each node, the share of its description that is no English. Words that fit nothing may mean it."""
        described = (self.lexicon.description_of(node).lower().split() for node in self.lexicon.nodes)
        is_english = self.lexicon.vocabulary.is_english
        return np.array([np.mean([len(w) < 3 or not is_english(w) for w in own] or [0]) for own in described])

    def _in_the_thread(self, thread: Thread) -> np.ndarray:
        state = thread.state
        groups = [
            {thread.varied},
            {change.feature for change in thread.changes},
            {condition.feature for condition in thread.filters},
            {*thread.nodes, state.focus},
            {change.feature for change in state.changes},
            {item.node for item in state.listed[:1] if state.focus is None},
        ]
        return np.array([[node in group for group in groups] for node in self.lexicon.nodes], float)

    def _fits(self, number: Token | None, role: str, thread: Thread) -> np.ndarray:
        """For each node: whether it holds numbers, has this one's unit, has it in its range, how far off it is,
        how far from the value that was last tried, and how usual it is."""
        values, found = self.lexicon.values, np.zeros((len(self.lexicon.nodes), 6))
        tried = {c.feature: c.value for c in (*thread.state.changes, *thread.changes, *thread.filters)}
        for row, node in zip(found, self.lexicon.nodes, strict=True):
            row[0] = node in values.units
            if number is None or node not in values.columns or role == "times":
                continue
            if node not in values.units:
                category = values.category_for(node, number) if role not in DIFFERENCES else None
                row[2] = category is not None
                row[1] = bool(number.unit) and any(word.unit for word in values.bands[node].get(category or "", ()))
                continue
            meant = number if role in DIFFERENCES else thread.as_meant(node, number, values)
            (low, high), quantity = values.span(node), values.quantity(node, meant, role in DIFFERENCES)
            row[1] = {True: 1, None: 0, False: -1}[values.fits_unit(node, number)]
            if role in DIFFERENCES:
                low, high, quantity = (
                    (high - low) / 500,
                    high - low,
                    (high - low) / 9 if number.unit == "%" else abs(quantity),
                )
            row[2] = low <= quantity <= high
            row[3] = min(_orders_apart(quantity, min(max(quantity, low, high / 300), high)), 3)
            row[4] = min(_orders_apart(quantity, last), 2) if isinstance(last := tried.get(node), float) else 0
            row[5] = np.log(values.share_near(node, quantity * (3 if role in DIFFERENCES else 1)) + 0.02) / 4 + 1
        return np.nan_to_num(found)

    def _as_values(
        self, own: Sequence[Token], nearby: list[str], overlaps: np.ndarray, alike: np.ndarray, number: Token | None
    ) -> np.ndarray:
        """For each option, the evidence that it is the value meant, given its column."""
        lexicon, words = self.lexicon, [token.text for token in own]
        is_removed = any(cues.phrase_at(words, at, cues.words("removals")) for at in range(len(words)))
        is_denied, denials, node_of = is_negative(words) != is_removed, self._meanings.is_denial, lexicon.node_of
        is_category = self._kinds[:, _KINDS.index("category")]
        agrees = np.where((overlaps[:, 4] > 0) != (is_denied != denials), -1, 1) * overlaps[:, 0] * is_category
        # "Not male" names the other of two categories.
        of_the_other = (np.add.reduceat(agrees, lexicon.heads)[node_of] - agrees) * (self._sizes[node_of] == 2)
        is_opposite, is_name_denied = overlaps[lexicon.heads, 4][node_of] > 0, self._denied_names[node_of]
        truths = np.array([{True: 1, None: 0, False: -1}[option.truth] for option in lexicon.options])
        held = [self._holds(option, number, nearby) for option in lexicon.options] if number else np.zeros(len(truths))
        return np.column_stack(
            [
                overlaps[:, :2] * is_category[:, None],
                alike,
                agrees,
                of_the_other * is_category,
                truths * np.where(is_opposite ^ is_denied ^ is_name_denied, -1, 1),
                np.where(denials, 1, -1) * is_denied,
                held,
                self._kinds[:, _KINDS.index("column")] * (1 if number else -1),
                self._kinds[:, _KINDS.index("missing")] * (not cues.words("gaps").isdisjoint(words)),
            ]
        )

    @cached_property
    def _denied_names(self) -> np.ndarray:
        return np.array([is_negative(content_words("".join(self.lexicon.names_of(n)[:1]))) for n in self.lexicon.nodes])

    @cached_property
    def _bounded_flags(self) -> dict[str, list[Token]]:
        """Yes-or-no columns whose name is a bound, such as "balance over 200"."""
        labels = {
            name: tokenise(self.lexicon.columns[name].label)
            for name in self.lexicon.values.flags
            if name in self.lexicon.columns
        }
        return {name: words for name, words in labels.items() if any(word.number is not None for word in words)}

    def _holds(self, option: Option, number: Token, nearby: list[str]) -> float:
        """1 for the category that the number falls in, and -1 for its column's others."""
        if option.kind != "category" or option.node in self.lexicon.values.units:
            return option.kind == "category" and option.value == number.number
        op = next(iter(cues.comparisons_in(nearby)), "=")
        nudged = Token("", "", number=(number.number or 0) + {"<": -1e-6, ">": 1e-6}.get(op, 0), unit=number.unit)
        if option.node in self._bounded_flags:
            return 1 if holds(self._bounded_flags[option.node], nudged) == option.truth else -1
        category = self.lexicon.values.category_for(option.node, number if op not in "<>" else nudged)
        return 0 if category is None else 1 if category == option.value else -1


def _orders_apart(first: float, second: float) -> float:
    return abs(np.log10((abs(first) + 0.01) / (abs(second) + 0.01)))
