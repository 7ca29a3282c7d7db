"""A booster's trees as a list of leaves, each with one condition for each column on its path.

A column's values fall into *bins*, which no split divides. The last bin holds the gaps. A set of bins is an integer
with a bit for each.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_BELOW_ZERO = -5e-324
_LEAST_FRACTION = 1e-9
"""Stands for the fraction of a branch that no training row took, whose logarithm is needed."""


class Split(NamedTuple):
    column: int
    first: int
    second: int
    """The two children, as positions in the tree."""
    test: float | list[int]
    """What goes to the first child: numbers up to and including this one, or these categories."""
    gaps_go_first: bool
    zero_is_a_gap: bool = False


class Tree(NamedTuple):
    nodes: Sequence[Split | float]
    """The root comes first. A leaf is what it adds to the logit."""
    covers: Sequence[float]
    """How much of the training data reached each node."""


class Condition(NamedTuple):
    column: int
    bins: int


class Leaf(NamedTuple):
    value: float
    path: dict[Condition, float]
    """The conditions to reach it, each with the fraction of the training data that its splits let through."""


@dataclass(frozen=True)
class Bins:
    """The bins of every column that a tree splits on."""

    tops: dict[int, dict[float, int]]
    """For each column, from the highest value of a bin to its position. Higher numbers and gaps follow."""

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> "Bins":
        tops = defaultdict[int, set[float]](set)
        for split in (node for tree in trees for node in tree.nodes if isinstance(node, Split)):
            if not isinstance(split.test, list):
                tops[split.column].update((split.test, _BELOW_ZERO, 0.0) if split.zero_is_a_gap else (split.test,))
            else:
                tops[split.column].update(split.test, (category - 1 for category in split.test))
        return cls({column: {top: at for at, top in enumerate(sorted(found))} for column, found in tops.items()})

    def count(self, column: int) -> int:
        return len(self.tops[column]) + 2

    def every(self, column: int) -> int:
        return (1 << self.count(column)) - 1

    def holding(self, column: int, numbers: np.ndarray) -> np.ndarray:
        """The position of each number's bin."""
        tops = np.array([*self.tops[column], np.inf])
        return np.searchsorted(tops, numbers).astype(np.min_scalar_type(self.count(column)))  # NaN sorts last.

    def going_first(self, split: Split) -> int:
        tops = self.tops[split.column]
        bins = sum(1 << tops[c] for c in split.test) if isinstance(split.test, list) else (2 << tops[split.test]) - 1
        gaps = 2 << len(tops) | (1 << tops[0.0] if split.zero_is_a_gap else 0)
        return bins | gaps if split.gaps_go_first else bins & ~gaps


def leaves_of(tree: Tree, bins: Bins) -> Iterator[Leaf]:
    """Depth first, so that neighbours share most of their conditions. A tree of one leaf gives no column a share."""
    waiting: list[tuple[int, dict[int, tuple[Condition, float]]]] = [(0, {})]
    while waiting:
        at, path = waiting.pop()
        if not isinstance(node := tree.nodes[at], Split):
            if path:
                yield Leaf(node, dict(path.values()))
            continue
        column, first = node.column, bins.going_first(node)
        (_, allowed), fraction = path.get(column) or ((column, bins.every(column)), 1.0)
        children = [(node.first, allowed & first), (node.second, allowed & ~first)]
        for child, taken in sorted(children, key=lambda child: isinstance(tree.nodes[child[0]], float)):
            passing = max(fraction * tree.covers[child] / (tree.covers[at] or 1), _LEAST_FRACTION)
            waiting.append((child, path | {column: (Condition(column, taken), passing)}))
