"""Which column, or which value of one, a span of words means: the evidence for each option, as named features."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache, partial

import numpy as np

from ....explainers.moves import is_the_amount
from ....models.columns.units import is_time
from ....models.columns.words import are_of_a_series
from ...dialogue.thread import Thread
from ...language import cues
from ...language.lexicon import OPTION_KINDS, Lexicon, Option, Overlaps, content_words, is_negative
from ...language.masking import masked
from ...language.numbers import tokenise
from ...language.tokens import Span, Token
from ...language.values import holds
from ..networks import MEANING_SIZE, Features, Network, log_softmax
from .meanings import Meanings
from .roles import DIFFERENCES, NAMING, VALUING

_NEARBY, _AROUND = 4, 6
_PRONOUNS = {"it", "that", "this", "them", "those", "one"}
_OF_A_NUMBER = (
    "has the number's unit",
    "has the number in its range",
    "orders of size from its range",
    "orders of size from its last value",
    "the number is usual for it",
)
_WEIGHED_AGAIN = (
    "is named exactly",
    "is the one of its series that is named",
    "is being varied, for a bare value",
    "the words around are like it",
)
"""Evidence that the tagger, which knows its own tables by heart, should not outvote."""


def is_pronoun(tokens: Sequence[Token]) -> bool:
    return tokens[0].text != "one" and all(token.text in _PRONOUNS for token in tokens)


def possible_options(lexicon: Lexicon, role: str) -> np.ndarray:
    """The places of the options that a span in this role can mean. Only a value can mean a category."""

    def is_possible(option: Option) -> bool:
        if option.kind == "concept":
            return role in NAMING
        if role in VALUING:
            return option.kind != "column" or option.node in lexicon.values.units
        return option.kind in ("column", "absent")

    return np.flatnonzero(list(map(is_possible, lexicon.options)))


def _series_of(lexicon: Lexicon, name: str | None) -> frozenset[str]:
    """The other columns of its series, such as the bills of other months."""
    label = lexicon.columns[name].label if name in lexicon.columns else ""
    return frozenset(node for node, column in lexicon.columns.items() if are_of_a_series(label, column.label))


class Linker:
    def __init__(self, lexicon: Lexicon, network: Network) -> None:
        self.lexicon, self.network, self._meanings = lexicon, network, Meanings(lexicon, network.meanings_of_names)
        options, nodes, values = lexicon.options, lexicon.nodes, lexicon.values
        self._is = {kind: np.array([option.kind == kind for option in options]) for kind in OPTION_KINDS}
        self._truths = np.array([{True: 1, None: 0, False: -1}[option.truth] for option in options])
        self._is_target = np.array([node == values.target for node in nodes])
        self._is_age = np.array([node in values.ages for node in nodes])
        self._is_amount = np.array([node in lexicon.columns and is_the_amount(lexicon.columns[node]) for node in nodes])
        self._is_numeric = np.array([node in values.units for node in nodes])
        self._is_date = np.array([values.units.get(node) == "date" for node in nodes])
        self._possible = cache(partial(possible_options, lexicon))
        # Each span of a message, in each of its roles, asks for the same of these.
        self._overlaps_of_a_message = lru_cache(maxsize=1)(lexicon.overlaps)
        self._series_of = cache(partial(_series_of, lexicon))
        self._category_counts = np.bincount(lexicon.node_of, self._is["category"])

    def _best_of_each_node(self, scores: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(scores, self.lexicon.heads)

    def likeness(self, tokens: Sequence[Token]) -> np.ndarray | None:
        """For each node, how like its nearest wording these words are, in spelling or meaning. None for a number."""
        words = [token.text for token in tokens if token.number is None]
        if not words:
            return None
        meaning, overlaps = self.network.meaning(" ".join(words)[:200]), self.lexicon.overlaps(words)
        spelling = np.maximum(overlaps.words_in_name, overlaps.words_in_description)
        of_options = np.maximum(0.8 * spelling, self._meanings.categories @ meaning)
        return np.maximum(self._best_of_each_node(of_options), (self._meanings.names @ meaning).max(axis=1))

    def opinions(
        self, tokens: Sequence[Token], span: Span, role: str, thread: Thread, vector: np.ndarray, named: np.ndarray
    ) -> tuple[np.ndarray, Features]:
        """The options that a span can mean, and the features by which they are finally ranked.

        These combine three sources: the evidence from the table, the tagger's `vector` for the span, and the chance
        that other words name each node as the span's column, which is `named`. Each is repeated for each kind of span,
        since a source that is good at names may be poor at bare numbers.
        """
        lexicon, words = self.lexicon, span.of(tokens)
        options, evidence = self.evidence(tokens, span, role, thread)
        nodes, tagger = lexicon.node_of[options], self._meanings.vectors @ self.network.query(vector)
        tagger = log_softmax(
            tagger[options] if role in VALUING else np.logaddexp.reduceat(tagger, lexicon.heads)[nodes]
        )
        table = log_softmax(self.network.weighed("links", evidence, len(options)))
        sources = {
            "log chance by the table": np.maximum(table, -12),
            "log chance by the tagger": np.maximum(tagger, -12),
            "log chance by other words": np.log(named[nodes] + 0.01) * named.sum(),
            "chance by the table": np.exp(table),
            "chance by the tagger": np.exp(tagger),
            "is absent": self._is["absent"][options].astype(float),
            **{name: np.array(evidence[name], float) for name in _WEIGHED_AGAIN},
        }
        for twins in self._indistinguishable_twins(tokens, thread):
            for kind in ("column", "zero"):
                if (is_twin := np.isin(nodes, twins) & self._is[kind][options]).any():
                    for scores in sources.values():
                        scores[is_twin] = scores[is_twin].mean()
        kinds = {
            "": 1,
            ", for a number": any(token.number is not None for token in words),
            ", for a name": role in NAMING,
            ", for a value whose column is named": named.sum(),
            ", where the table is sure": np.exp(table.max()),
        }
        return options, {name + kind: scores * size for kind, size in kinds.items() for name, scores in sources.items()}

    @cached_property
    def _twins(self) -> list[list[int]]:
        """Groups of nodes whose labels differ only in a number, such as inquiries in 6 and in 24 months."""
        by_words = defaultdict[str, list[int]](list)
        for at, node in enumerate(self.lexicon.nodes):
            by_words[re.sub(r"\d+", "0", "".join(self.lexicon.names_of(node)[:1]))].append(at)
        return [twins for twins in by_words.values() if len(twins) > 1]

    def _indistinguishable_twins(self, tokens: Sequence[Token], thread: Thread) -> list[list[int]]:
        """Twins that match the message and the conversation equally well. The bot must ask which is meant."""
        if not self._twins:
            return []
        lexicon, digits = self.lexicon, {part for token in tokens for part in re.findall(r"\d+", token.text)}
        overlaps = self._anywhere_in(tokens)
        said = np.column_stack([overlaps.words_in_name, overlaps.words_in_description])[lexicon.heads]
        is_numbered = [not digits.isdisjoint(re.findall(r"\d+", " ".join(lexicon.names_of(n)))) for n in lexicon.nodes]
        marks = (marks for name, marks in self._in_the_thread(thread).items() if "series" not in name)
        is_singled_out = np.sum([*marks, np.array(is_numbered)], axis=0)
        return [t for t in self._twins if not is_singled_out[t].any() and not np.ptp(said[t], axis=0).any()]

    def evidence(self, tokens: Sequence[Token], span: Span, role: str, thread: Thread) -> tuple[np.ndarray, Features]:
        """The options that a span can mean, and the evidence for each. None of it comes from the tagger."""
        lexicon, mention = self.lexicon, span.of(tokens)
        number = next((token for token in mention if token.number is not None), None)
        words = [token.text for token in mention if token.number is None]
        nearby = [token.text for token in tokens[max(span.start - _NEARBY, 0) : span.end + _NEARBY]]
        overlaps, around, heads = lexicon.overlaps(words), lexicon.overlaps(nearby), lexicon.heads
        meaning = self.network.meaning(" ".join(words)[:200]) if words else np.zeros(MEANING_SIZE, np.float32)
        like_a_name, like_a_category = self._meanings.names @ meaning, self._meanings.categories @ meaning
        closest = np.maximum(like_a_name.max(axis=1), self._best_of_each_node(like_a_category))
        is_exact, nearness, is_initials = lexicon.resemblances(mention)
        has_words = bool(content_words(" ".join(words))) and not set(words) <= _PRONOUNS
        in_the_thread, fit = self._in_the_thread(thread), self._fit_of_a_number(number, role, thread)
        context = " ".join(map(masked, tokens[max(span.start - _AROUND, 0) : span.end + _AROUND]))
        like_the_context = (self._meanings.names @ self.network.meaning(context[:200])).max(axis=1)
        anywhere = self._anywhere_in(tokens)
        of_nodes = {
            "share of its name covered": overlaps.name_covered[heads],
            "share of the words in its name": overlaps.words_in_name[heads],
            "share of its description covered": overlaps.description_covered[heads],
            "share of the words in its description": overlaps.words_in_description[heads],
            "share of a category covered": self._best_of_each_node(overlaps.name_covered * self._is["category"]),
            "is named exactly": is_exact,
            "is spelt nearly": nearness,
            "is named by initials": is_initials,
            "its name is nearby": around.name_covered[heads],
            "its description is nearby": around.description_covered[heads],
            "meaning like its best name": like_a_name.max(axis=1),
            "meaning like its names": like_a_name.mean(axis=1),
            "meaning like a category": self._best_of_each_node(like_a_category),
            "meaning against the closest node": closest - closest[~self._is_target].max(),
            "the words around are like it": like_the_context - like_the_context[~self._is_target].max(),
            "its name is in the message": anywhere.name_covered[heads],
            "its name is in the message, against the best": anywhere.name_covered[heads]
            - anywhere.name_covered[heads].max(),
            "is the one of its series that is named": in_the_thread["is of the series just spoken of"]
            * overlaps.words_in_name[heads],
            "is the sum to borrow": self._is_amount,
            "is an age": self._is_age,
            "the number is more usual for no other": fit[:, -1] - fit[:, -1].max(),
            "its description is cryptic": self._crypticness,
            "an age, for a bare number": self._is_age * (number is not None and not number.unit),
            "an age, for a bound": self._is_age * (role[0] in "<>"),
            "a date, for a unit of time": self._is_date * any(is_time(word) or word == "quarter" for word in words),
            "holds numbers": self._is_numeric,
            **dict(zip(_OF_A_NUMBER, fit.T, strict=True)),
            **in_the_thread,
            **{f"{name}, for a bare value": marks * (not has_words) for name, marks in in_the_thread.items()},
        }
        of_options = {f"is of the kind {kind}": marks for kind, marks in self._is.items()}
        of_options["is a yes or a no"] = self._truths != 0
        of_options |= self._as_values(mention, nearby, overlaps, like_a_category, number) if role in VALUING else {}
        options = self._possible(role)
        if role in VALUING and self._bounded_flags:  # A number on the wrong side of a flag's bound cannot mean it.
            is_bounded = np.array([option.node in self._bounded_flags for option in lexicon.options])
            options = options[~(is_bounded & (np.asarray(of_options["the category holds the number"]) < 0))[options]]
        if not is_exact[self._is_target].any():  # Words about the outcome are everywhere, so only its name means it.
            options = options[~self._is_target[lexicon.node_of[options]]]
        nodes = lexicon.node_of[options]
        return options, {
            **{name: values[options] for name, values in of_options.items()},
            **{name: values[nodes] for name, values in of_nodes.items()},
            "the span has a number": number is not None,
            "the span has words": has_words,
            "the span is a name": role in NAMING,
            "the span is a difference": role in DIFFERENCES,
            "the span is a new value": role == "set",
            "the span is like some node": closest.max(),
            "the span is spelt like some node": max(
                overlaps.words_in_name.max(), overlaps.words_in_description.max(), nearness.max()
            ),
            "the table is cryptic": self._crypticness.mean(),
        }

    @cached_property
    def _crypticness(self) -> np.ndarray:
        """For each node, the share of its description that is not English. Words that fit nothing may mean it."""
        descriptions = (self.lexicon.description_of(node).lower().split() for node in self.lexicon.nodes)
        is_english = self.lexicon.vocabulary.is_english
        return np.array([np.mean([len(w) < 3 or not is_english(w) for w in words] or [0]) for words in descriptions])

    def _in_the_thread(self, thread: Thread) -> dict[str, np.ndarray]:
        """For each way that the conversation may have just touched a node, the nodes that it touched so."""
        state = thread.state
        groups = {
            "is being varied": {thread.varied},
            "was just changed": {change.feature for change in thread.changes},
            "was just filtered on": {condition.feature for condition in thread.filters},
            "was just spoken of": {*thread.nodes, state.focus},
            "is under a what-if": {change.feature for change in state.changes},
            "is of the series just spoken of": self._series_of(thread.varied or state.focus),
            "was listed first": {item.node for item in state.listed[:1] if state.focus is None},
        }
        return {name: np.array([node in group for node in self.lexicon.nodes]) for name, group in groups.items()}

    def _anywhere_in(self, tokens: Sequence[Token]) -> Overlaps:
        return self._overlaps_of_a_message(tuple(token.text for token in tokens if token.number is None))

    def _fit_of_a_number(self, number: Token | None, role: str, thread: Thread) -> np.ndarray:
        """A row for each node, with the features of `_OF_A_NUMBER`."""
        rows = np.zeros((len(self.lexicon.nodes), len(_OF_A_NUMBER)))
        if number is None or role == "times":
            return rows
        values = self.lexicon.values
        tried = {c.feature: c.value for c in (*thread.state.changes, *thread.changes, *thread.filters)}
        for row, node in zip(rows, self.lexicon.nodes, strict=True):
            if node in values.units:
                meant = number if role in DIFFERENCES else thread.as_meant(node, number, values)
                row[:] = self._fit_of_a_quantity(node, meant, role in DIFFERENCES, tried.get(node))
            elif node in values.columns:
                category = None if role in DIFFERENCES else values.category_for(node, number)
                band = values.bands[node].get(category or "", ())
                row[:2] = bool(number.unit) and any(word.unit for word in band), category is not None
        return np.nan_to_num(rows)

    def _fit_of_a_quantity(self, name: str, number: Token, is_difference: bool, tried: object) -> list[float]:
        """The features of `_OF_A_NUMBER` for a numeric column. `tried` is the value that it was last given."""
        values = self.lexicon.values
        (low, high), quantity = values.span(name), values.quantity(name, number, is_difference)
        if is_difference:
            width = high - low
            low, high, quantity = width / 500, width, width / 9 if number.unit == "%" else abs(quantity)
        return [
            {True: 1, None: 0, False: -1}[values.fits_unit(name, number)],
            low <= quantity <= high,
            min(_orders_apart(quantity, min(max(quantity, low, high / 300), high)), 3),
            min(_orders_apart(quantity, tried), 2) if isinstance(tried, float) else 0,
            np.log(values.share_near(name, quantity * (3 if is_difference else 1)) + 0.02) / 4 + 1,
        ]

    def _as_values(
        self, mention: Sequence[Token], nearby: list[str], overlaps: Overlaps, alike: np.ndarray, number: Token | None
    ) -> dict[str, np.ndarray]:
        """For each option, the evidence that it is the value meant, given its column."""
        lexicon, words, is_category = self.lexicon, [token.text for token in mention], self._is["category"]
        is_denied = is_negative(words) != cues.phrase_in(words, "removals")
        denials, node_of, is_opposite = self._meanings.is_denial, lexicon.node_of, overlaps.is_by_an_opposite > 0
        agrees = np.where(is_opposite != (is_denied != denials), -1, 1) * overlaps.name_covered * is_category
        # "Not male" names the other of two categories.
        of_the_other = (np.add.reduceat(agrees, lexicon.heads)[node_of] - agrees) * (
            self._category_counts[node_of] == 2
        )
        is_turned_round = is_opposite[lexicon.heads][node_of] ^ is_denied ^ self._has_negative_name[node_of]
        return {
            "share of the category covered": overlaps.name_covered * is_category,
            "share of the words in the category": overlaps.words_in_name * is_category,
            "meaning like the category": alike,
            "agrees with the category": agrees,
            "agrees with the other category": of_the_other * is_category,
            "agrees with the yes or no": self._truths * np.where(is_turned_round, -1, 1),
            "a denial, for a denial": np.where(denials, 1, -1) * is_denied,
            "the category holds the number": np.array([self._holds(o, number, nearby) for o in lexicon.options]),
            "orders of size from the category's numbers": np.array(
                [self._distance(o, number) for o in lexicon.options]
            ),
            "a quantity, for a number": self._is["column"] * (1 if number else -1),
            "a gap, for a word for one": self._is["missing"] * (not cues.words("gaps").isdisjoint(words)),
        }

    @cached_property
    def _has_negative_name(self) -> np.ndarray:
        return np.array([is_negative(content_words("".join(self.lexicon.names_of(n)[:1]))) for n in self.lexicon.nodes])

    @cached_property
    def _bounded_flags(self) -> dict[str, list[Token]]:
        """The words of each yes-or-no column whose name is a bound, such as "balance over 200"."""
        flags = self.lexicon.columns.keys() & self.lexicon.values.flags.keys()
        labels = {name: tokenise(self.lexicon.columns[name].label) for name in flags}
        return {name: words for name, words in labels.items() if any(word.number is not None for word in words)}

    def _distance(self, option: Option, number: Token | None) -> float:
        """An open band such as "200 or more" holds 6,000, but is hardly what it means."""
        band = self.lexicon.values.bands.get(option.node, {}).get(str(option.value), ()) if number else ()
        apart = [_orders_apart(word.number, number.number or 0) for word in band if word.number and number]
        return min(3, *apart) if apart else 0

    def _holds(self, option: Option, number: Token | None, nearby: list[str]) -> float:
        """1 for the category that the number falls in, and -1 for its column's others."""
        if number is None or option.kind != "category":
            return 0
        if option.node in self.lexicon.values.units:
            return option.value == number.number
        op = next(iter(cues.comparisons_in(nearby)), "=")
        nudged = Token("", "", number=(number.number or 0) + {"<": -1e-6, ">": 1e-6}.get(op, 0), unit=number.unit)
        if option.node in self._bounded_flags:
            return 1 if holds(self._bounded_flags[option.node], nudged) == option.truth else -1
        category = self.lexicon.values.category_for(option.node, number if op not in "<>" else nudged)
        return 0 if category is None else 1 if category == option.value else -1


def _orders_apart(first: float, second: float) -> float:
    """How many powers of ten lie between two sizes."""
    return abs(np.log10((abs(first) + 0.01) / (abs(second) + 0.01)))
