"""The Shapley values that LightGBM and XGBoost call contributions, for many rows at once. docs/methods.md derives them.

A leaf's part in a row's shares depends only on which of the leaf's conditions the row misses. Neighbouring leaves form
a group, in which rows that miss the same conditions have the same *key*. The shares are computed once for each key that
occurs, as a table, and each row looks its key up.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain

import numpy as np
from threadpoolctl import threadpool_limits

from ..base.progress import advance
from .bin_bits import KEY_BITS, Steps, Tests, keys, unpacked
from .leaves import Bins, Condition, Leaf, Tree, leaves_of

_USUAL_KEY_BITS, _FEW_LEAVES = 13, 6
"""A longer key makes for fewer groups but larger tables. It pays only while a group has few leaves."""
_MOST_LEAVES = 32
_MOST_CLASSES = 16
"""A column's classes are the bits of a 16-bit number when a key is decoded."""
_LEAVES_WITHOUT_A_KEY = 6
_GROUPS_IN_A_BATCH, _COLUMNS_IN_A_BATCH = 64, 32
_MOST_ROWS, _MOST_STEP_BITS = 2**17, 2**30
"""Bounds on the memory for one block of rows."""
_KEYS_IN_CACHE, _ROWS_IN_CACHE = 1024, 4096

Classes = dict[int, list[int]]
"""For each column, the sets of bins that a group's leaves cannot tell apart. A key numbers a class of each column."""


def _blocks(count: int, size: int) -> Iterator[slice]:
    return (slice(first, first + size) for first in range(0, count, size))


@cache
def _quadrature(conditions: int) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Legendre points and weights on 0 to 1, which are exact for a leaf with so many conditions."""
    points, weights = np.polynomial.legendre.leggauss((conditions + 1) // 2)
    return (points + 1) / 2, weights / 2


def _conditions_of(leaves: Sequence[Leaf]) -> list[Condition]:
    return list(dict.fromkeys(chain.from_iterable(leaf.path for leaf in leaves)))


class _Group:
    """A few leaves. They are kept as small arrays, and their formula is made anew for each table, to save memory."""

    def __init__(self, leaves: Sequence[Leaf]) -> None:
        conditions = _conditions_of(leaves)
        self._column_of = np.array([condition.column for condition in conditions])
        self.columns = np.unique(self._column_of)
        self._values = np.array([leaf.value for leaf in leaves])
        self._fractions = np.array([[leaf.path.get(c, 0.0) for leaf in leaves] for c in conditions])
        self._depth = max(len(leaf.path) for leaf in leaves)

    def formula(self) -> Callable[[np.ndarray], np.ndarray]:
        """From a 1 for each condition that each row misses, to the share of each of `columns` in each row."""
        points, weights = _quadrature(self._depth)
        # A product over a leaf's conditions is its value with all met, times a ratio for each that is missed.
        # The axes are condition, leaf and point. A condition that is not on a leaf's path has the factor 1.
        is_on_path = self._fractions[:, :, None] > 0
        fractions = np.where(is_on_path, self._fractions[:, :, None], 1)
        if_missed = fractions * (1 - points)
        if_met = if_missed + points
        scale, count = self._values[:, None] * weights * if_met.prod(axis=0) * is_on_path, len(fractions)
        share_if_met = (scale * (1 - fractions) / if_met).reshape(count, -1)
        share_if_missed = (scale / (points - 1)).reshape(count, -1)
        of_column = (self.columns[:, None] == self._column_of).astype(np.float32)
        logarithms = (np.log(if_missed / if_met) * is_on_path).reshape(count, -1).T.astype(np.float32)
        terms = np.concatenate([share_if_missed - share_if_met, of_column @ share_if_met], dtype=np.float32)

        def shares(misses: np.ndarray) -> np.ndarray:
            products = logarithms @ (misses := misses.astype(np.float32))
            sums = terms @ np.exp(products, out=products)
            sums[:count] *= misses
            return sums[count:] + of_column @ sums[:count]

        return shares


class _GroupWithoutAKey(_Group):
    """Leaves with too many conditions for a key. Their formula is worked out for each row."""

    def __init__(self, leaves: Sequence[Leaf], steps: Steps) -> None:
        super().__init__(leaves)
        self._tests = Tests(_conditions_of(leaves), steps)

    def add_to(self, shares: np.ndarray, taken: np.ndarray) -> None:
        misses, formula = unpacked(~self._tests.met(taken)), self.formula()
        for block in _blocks(misses.shape[1], _KEYS_IN_CACHE):
            shares[self.columns, block] += formula(misses[:, block])


def _bits_for(sets: Sequence[int]) -> int:
    return (len(sets) - 1).bit_length()


class _GroupWithAKey(_Group):
    """Leaves whose formula is worked out once for each key that occurs."""

    def __init__(self, leaves: Sequence[Leaf], classes: Classes, steps: Steps) -> None:
        super().__init__(leaves)
        key, shifts = list[Condition](), {}
        for column, sets in classes.items():
            shifts[column] = len(key)
            for bit in range(_bits_for(sets)):
                key.append(Condition(column, sum(bins for at, bins in enumerate(sets) if at >> bit & 1)))
        self._key_count, self._tests = 1 << len(key), Tests(key, steps, KEY_BITS)
        # For each condition: where the key holds its column's class, and a bit for each class that misses it.
        decoding = [
            (shifts[column], (1 << _bits_for(sets)) - 1, sum(1 << at for at, bins in enumerate(sets) if bins & ~met))
            for column, met in _conditions_of(leaves)
            for sets in [classes[column]]
        ]
        self._decoding = np.array(decoding, np.uint16).T[:, :, None]

    def _table(self, distinct: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """For each of the keys, the shares of these columns."""
        (shifts, masks, missing), formula = self._decoding, self.formula()
        table, places = np.zeros((len(columns), len(distinct)), np.float32), np.searchsorted(columns, self.columns)
        for block in _blocks(len(distinct), _KEYS_IN_CACHE):
            table[places, block] = formula(missing >> (distinct[block] >> shifts & masks) & 1)
        return np.ascontiguousarray(table.T)

    def add_to(self, sums: np.ndarray, columns: np.ndarray, taken: np.ndarray) -> None:
        """`sums` has a row for each row, and these columns."""
        row_keys, occurs = keys(self._tests.met(taken)).astype(np.intp), np.zeros(self._key_count, bool)
        occurs[row_keys] = True
        distinct, entry_of = np.flatnonzero(occurs), np.empty(self._key_count, np.intp)
        entry_of[distinct] = np.arange(len(distinct))
        table = self._table(distinct.astype(np.uint16), columns)
        for block in _blocks(len(sums), _ROWS_IN_CACHE):  # Clipping is quicker than checking the bounds.
            sums[block] += table.take(entry_of.take(row_keys[block], mode="clip"), axis=0, mode="clip")


class _Batch:
    """Groups with few columns between them, so that whole rows of their tables can be added up."""

    def __init__(self, groups: Sequence[_GroupWithAKey]) -> None:
        self._groups, self._columns = groups, np.unique(np.concatenate([group.columns for group in groups]))

    def add_to(self, shares: np.ndarray, taken: np.ndarray) -> None:
        sums = np.zeros((shares.shape[1], len(self._columns)), np.float32)
        for group in self._groups:
            group.add_to(sums, self._columns, taken)
        for block in _blocks(len(sums), _KEYS_IN_CACHE):
            shares[self._columns, block] += sums[block].T


def _divided(classes: Classes, conditions: Iterable[Condition], bins: Bins) -> Classes:
    classes = dict(classes)
    for column, met in conditions:
        sets = classes.get(column) or [bins.every(column)]
        classes[column] = [part for whole in sets for part in (whole & met, whole & ~met) if part]
    return classes


def _fits_a_key(classes: Classes, leaves: int) -> bool:
    sizes, most_bits = classes.values(), KEY_BITS if leaves <= _FEW_LEAVES else _USUAL_KEY_BITS
    return leaves <= _MOST_LEAVES and max(map(len, sizes)) <= _MOST_CLASSES and sum(map(_bits_for, sizes)) <= most_bits


def _groups(leaves: Iterable[Leaf], bins: Bins, steps: Steps) -> Iterator[_GroupWithAKey | _GroupWithoutAKey]:
    group, classes, deep = list[Leaf](), Classes(), list[Leaf]()
    for leaf in leaves:
        if len(leaf.path) > KEY_BITS:
            if len(deep) == _LEAVES_WITHOUT_A_KEY:
                yield _GroupWithoutAKey(deep, steps)
                deep = []
            deep.append(leaf)
            continue
        grown = _divided(classes, (c for c in leaf.path if not group or c not in group[-1].path), bins)
        if not _fits_a_key(grown, len(group) + 1):
            yield _GroupWithAKey(group, classes, steps)
            group, grown = [], _divided({}, leaf.path, bins)
        group, classes = [*group, leaf], grown
    if group:
        yield _GroupWithAKey(group, classes, steps)
    if deep:
        yield _GroupWithoutAKey(deep, steps)


def _parts(trees: Sequence[Tree], bins: Bins, steps: Steps) -> Iterator[_Batch | _GroupWithoutAKey]:
    batch, columns = list[_GroupWithAKey](), set[int]()
    for group in _groups(chain.from_iterable(leaves_of(tree, bins) for tree in trees), bins, steps):
        if isinstance(group, _GroupWithoutAKey):
            yield group
            continue
        columns.update(group.columns.tolist())
        if batch and (len(batch) == _GROUPS_IN_A_BATCH or len(columns) > _COLUMNS_IN_A_BATCH):
            yield _Batch(batch)
            batch, columns = [], set(group.columns.tolist())
        batch.append(group)
    if batch:
        yield _Batch(batch)


class TreeShares:
    """It keeps no table between calls, so give it many rows at a time."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        self._steps = Steps(bins := Bins.of(trees))
        self._parts = list(_parts(trees, bins, self._steps))

    def of(self, numbers: np.ndarray) -> np.ndarray:
        """Each column's share in each row. Categories are whole numbers, and gaps NaN."""
        most_rows = min(_MOST_ROWS, _MOST_STEP_BITS // self._steps.count)
        with threadpool_limits(1, "blas"):  # On matrices this small, more threads only wait for each other.
            return np.concatenate(
                [self._of_a_block(rows) for rows in np.array_split(numbers, len(numbers) // most_rows + 1)]
            )

    def _of_a_block(self, numbers: np.ndarray) -> np.ndarray:
        taken = self._steps.taken(numbers)
        shares = np.zeros((numbers.shape[1], taken.shape[1] * 8))
        for part in self._parts:
            part.add_to(shares, taken)
            advance(len(numbers) / len(self._parts))
        return shares[:, : len(numbers)].T
