"""The options that words can mean in one model: its columns, concepts and values, and their spellings."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np
from rapidfuzz import fuzz, process

from ...models.base.spelling import TRUTHS, code_number, name_key, number_text
from ...models.cases.sources import CaseSource
from ...models.columns.column import Column, Value
from ...models.columns.words import spoken_name, without_asides
from ...models.protocol import Model
from . import cues
from .abbreviations import written_out
from .dates import with_dates
from .names import with_names
from .numbers import tokenise
from .tokens import Span, Token, pieces, stem
from .values import Values
from .vocabulary import Vocabulary

ID = "<id>"
"""The text of a token that is an id with letters."""
_MOST_CATEGORIES = 200
_LONGEST_DESCRIPTION, _LONGEST_NAME, _LONGEST_CODE = 25, 8, 6
Kind = Literal["column", "concept", "category", "zero", "missing", "absent"]
OPTION_KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class Option:
    """A column or a concept, one value of a column, or a column that the table lacks."""

    kind: Kind
    node: str = ""
    value: Value = None
    shown: str = ""
    """A category's words, as the dictionary gives them."""
    truth: bool | None = None
    """Whether it is the yes or the no of a yes-or-no column. None for any other option."""


class Overlaps(NamedTuple):
    """How far some words match each option's best name, and its description. Each is a share, from 0 to 1."""

    name_covered: np.ndarray
    words_in_name: np.ndarray
    description_covered: np.ndarray
    words_in_description: np.ndarray
    is_by_an_opposite: np.ndarray
    """1 where a word matches the name by its opposite, as "unemployed" does "employed"."""


@dataclass(frozen=True)
class _Wording:
    """One way to name an option."""

    option: int
    is_description: bool
    stems: frozenset[str]


def content_words(text: str) -> list[str]:
    words = [token.text for token in pieces(text) if token.text[0].isalnum()]
    return [word for word in words if word not in cues.STOP_WORDS] or words


def is_negative(words: Sequence[str]) -> bool:
    return sum(word in cues.NEGATIONS for word in words) % 2 == 1


class Lexicon:
    """All that words can mean in one model, as `options`. Each node's options are adjacent, with its own first.

    `nodes` lists the columns and concepts, and `node_of` gives each option's place in that list.
    """

    def __init__(self, model: Model, source: CaseSource | None, english: Mapping[str, int]) -> None:
        self.values, self._source, self._english = Values(model), source, english
        self.columns = {name: column for name, column in model.column.items() if column.kind != "id"}
        self.options = [
            *(option for column in self.columns.values() for option in self._options_of(column)),
            *(Option("concept", name) for name in model.concepts),
            Option("absent"),
        ]
        self.heads = np.array([at for at, o in enumerate(self.options) if o.kind in ("column", "concept", "absent")])
        """The option that stands for each node as a whole."""
        self.nodes = [self.options[at].node for at in self.heads]
        self.node_of = np.searchsorted(self.heads, np.arange(len(self.options)), "right") - 1
        worded = [(at, *wording) for at, option in enumerate(self.options) for wording in self._wordings(option)]
        self.vocabulary = Vocabulary((word for *_, words in worded for word in words), english)
        self._worded = list(
            dict.fromkeys(_Wording(at, kind, frozenset(map(stem, words))) for at, kind, words in worded)
        )
        self._holders: dict[str, list[_Wording]] = defaultdict(list)
        for wording in self._worded:
            for root in wording.stems:
                self._holders[root].append(wording)
        nodes = Counter({root: len({self.node_of[w.option] for w in held}) for root, held in self._holders.items()})
        self._weight = {root: 1 / math.sqrt(count) for root, count in nodes.items()}

    def _options_of(self, column: Column) -> Iterator[Option]:
        name, values = column.name, self.values
        yield Option("column", name)
        truths = {value: truth for truth, value in values.flags.get(name, {}).items()}
        for value in truths or values.categories(name)[:_MOST_CATEGORIES]:
            stored = value if isinstance(value, str) else number_text(value or 0)
            yield Option("category", name, value, column.values.get(stored, stored), truths.get(value))
        if name in values.units:
            named = (column.values | column.codes).items()
            yield from (Option("category", name, code_number(stored), shown) for stored, shown in named)
            yield Option("zero", name, 0.0)
        if values.model.scoring:
            yield Option("missing", name)

    def names_of(self, node: str) -> list[str]:
        column = self.columns.get(node)
        return list(
            dict.fromkeys(filter(None, [column.label, spoken_name(node), *column.aliases] if column else [node]))
        )

    def guessed(self, text: str) -> str:
        """What a name or a category with no description probably says."""
        words = [token.text for token in pieces(text[:200]) if token.text[0].isalnum()]
        return written_out(words, self._english.__contains__, lambda word: self._english.get(word, 0) > 1)

    def words_for(self, category: Option) -> str:
        is_run_together = category.shown.isalpha() and category.shown.isupper() and len(category.shown) > _LONGEST_CODE
        return self.guessed(category.shown) if is_run_together else category.shown

    def description_of(self, node: str) -> str:
        column = self.columns.get(node)
        is_described = column is not None and column.description not in ("", node)
        return without_asides(column.description) if column and is_described else self.guessed(node)

    def _wordings(self, option: Option) -> Iterator[tuple[bool, list[str]]]:
        """Each way to name an option: whether it is a description, and its words."""
        if option.kind in ("column", "concept"):
            yield from ((False, content_words(name)) for name in (option.node, *self.names_of(option.node)))
        if option.kind == "column" and self.columns[option.node].kind != "ignore":
            yield True, content_words(self.description_of(option.node))[:_LONGEST_DESCRIPTION]
        if option.kind == "category" and (option.truth is None or option.shown.lower() not in TRUTHS):
            stored = [option.value] if isinstance(option.value, str) else []
            yield from ((False, content_words(text)[:12]) for text in (self.words_for(option), *stored))

    def tokenise(self, text: str) -> list[Token]:
        """The text's tokens, with typos mended, dates joined, and a name or an id with letters as one token."""
        tokens: list[Token] = []
        for token in tokenise(text, self.vocabulary.mended):
            if not self._is_id(token):
                tokens.append(token)
            elif not tokens or tokens[-1].start != token.start:
                tokens.append(replace(token, text=ID, number=None))
        if self._source and any(column.kind == "name" for column in self.columns.values()):
            tokens = with_names(tokens, self._source, self._is_ordinary, ID)
        return with_dates(tokens, self.vocabulary.knows) if "date" in self.values.units.values() else tokens

    def _is_id(self, token: Token) -> bool:
        raw = token.raw
        if raw.isalpha() or not any(map(str.isalpha, raw)) or name_key(raw) in self._keys:
            return False
        is_shaped_like_one = sum(map(str.isdigit, raw)) >= 3 and raw[0].isalpha() and raw[-1].isdigit()
        is_shaped_like_one &= token.unit != "$"
        source = self._source
        return bool(source and source.has_named_ids and (is_shaped_like_one or source.having_id(raw).rows))

    def _is_ordinary(self, word: str) -> bool:
        """Whether a word is used in the table or in questions, and so is unlikely to be a person's name."""
        return self._english.get(word, 0) > 1 or stem(word) in self._holders

    @cached_property
    def _keys(self) -> dict[str, int]:
        """From each name without its spaces to its node's place."""
        return {
            name_key(name): at for at, node in enumerate(self.nodes) if node for name in (*self.names_of(node), node)
        }

    def names_in(self, tokens: Sequence[Token]) -> Iterator[Span]:
        """Each run of tokens that is a node's whole name."""
        keys, start = [name_key(token.text) or "?" for token in tokens], 0
        while start < len(keys):
            ends = range(min(start + _LONGEST_NAME, len(keys)), start, -1)
            end = next((end for end in ends if "".join(keys[start:end]) in self._keys), 0)
            if end:
                yield Span(start, end)
            start = end or start + 1

    def spelt_out_in(self, tokens: Sequence[Token]) -> Iterator[tuple[Span, list[Option]]]:
        """Each run of tokens that is a column's label or all the words of a category, with what it may mean."""
        stems, start = [stem(token.text) for token in tokens], 0
        while start < len(stems):
            ends = range(min(start + _LONGEST_NAME, len(stems)), start, -1)
            end = next((end for end in ends if tuple(stems[start:end]) in self._spellings), 0)
            if end:
                yield Span(start, end), self._spellings[tuple(stems[start:end])]
            start = end or start + 1

    @cached_property
    def _spellings(self) -> dict[tuple[str, ...], list[Option]]:
        """Words such as "other", "none" and "no" are categories of many a column, and name none."""
        found = defaultdict(list)
        for option in self.options:
            column = self.columns.get(option.node)
            if column and option.node != self.values.target and option.truth is None:
                text = {"column": column.label, "category": self.words_for(option)}.get(option.kind, "")
                words = [token.text for token in pieces(re.sub("^an? ", "", text))]
                if any(len(w) > 2 and w.isalpha() and w not in cues.STOP_WORDS | cues.words("vague") for w in words):
                    found[tuple(map(stem, words))].append(option)
        return dict(found)

    @cached_property
    def _initials(self) -> dict[str, int]:
        spelt = [
            (at, name.replace("-", " ").split()) for at, node in enumerate(self.nodes) for name in self.names_of(node)
        ]
        return {"".join(word[0] for word in words).lower(): at for at, words in spelt if len(words) > 1}

    def overlaps(self, words: Sequence[str]) -> Overlaps:
        words = [word for word in words if word[0].isalnum() and word not in cues.STOP_WORDS]
        alike = [self.vocabulary.likeness(word) for word in words]
        found = np.zeros((len(self.options), 5))
        for wording in {w for likeness in alike for root in likeness for w in self._holders[root]}:
            matches = [[likeness.get(root, 0.0) for likeness in alike] for root in wording.stems]
            weights = [self._weight[root] for root in wording.stems]
            covered = sum(w * max(map(abs, row)) for w, row in zip(weights, matches, strict=True)) / sum(weights)
            used = sum(max(map(abs, column)) for column in zip(*matches, strict=True)) / len(words)
            row, at = found[wording.option], 2 * wording.is_description
            row[at : at + 2] = max(row[at], covered), max(row[at + 1], used)
            row[4] = max(row[4], not wording.is_description and any(max(match, key=abs) < 0 for match in matches))
        return Overlaps(*found.T)

    def resemblances(self, tokens: Sequence[Token]) -> np.ndarray:
        """Three rows over the nodes: the tokens are its name; how near they come; either is the other's initials."""
        key = name_key("".join(token.text for token in tokens))[:80]
        initials = "".join(token.text[0] for token in tokens if token.text[0].isalpha())
        found = np.zeros((len(self.nodes), 3))
        for _, score, at in process.extract_iter(key, list(self._keys), scorer=fuzz.ratio, score_cutoff=50):
            place = self._places[at]
            found[place, :2] = np.maximum(found[place, :2], (score == 100, score / 50 - 1))
        for place in (self._initials.get(key), self._keys.get(initials) if len(initials) > 1 else None):
            if place is not None:
                found[place, 2] = 1
        return found.T

    @cached_property
    def _places(self) -> list[int]:
        """The node's place for each of `_keys`, in order."""
        return list(self._keys.values())

    def kinds_named_by(self, word: str) -> tuple[float, float, float]:
        """How well a word matches any node's name, any category and any description, each from 0 to 1."""
        found = [0.0, 0.0, 0.0]
        for root, like in self.vocabulary.likeness(word).items() if word not in cues.STOP_WORDS else ():
            for wording in self._holders[root][:50]:
                option = self.options[wording.option]
                at = 2 if wording.is_description else int(option.kind == "category")
                found[at] = max(found[at], abs(like) * (option.node != self.values.target))
        return found[0], found[1], found[2]
