"""A training table with its columns decided, its cells typed and its outcomes marked."""

import dataclasses
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from ..base import limits
from ..base.errors import InputError, ignore, nearest, quoted, unknown
from ..base.spelling import name_key, value_key
from ..columns.cells import Cells
from ..columns.column import SCORED_KINDS, SET_ASIDE_KINDS, Column, Profile, percentiles_of
from ..columns.formulas import Formulas
from ..columns.words import labels_for
from ..tables.reader import Table
from .column_kinds import decide
from .relations import related
from .steps import step_of

_MOST_OUTCOMES, _MOST_SPARE_COLUMNS = 50, 80
_MOST_REPEATED_ROWS = 1_000_000


@dataclass(frozen=True)
class Dataset:
    columns: tuple[Column, ...]
    target: Column
    risky: tuple[str, ...]
    """The values of the target that count as a bad outcome."""
    cells: dict[str, Any]
    is_risky: np.ndarray
    weights: np.ndarray | None = None

    @property
    def features(self) -> list[Column]:
        return [column for column in self.columns if column.kind in SCORED_KINDS]

    def take(self, rows: np.ndarray) -> "Dataset":
        cells = {name: column[rows] for name, column in self.cells.items()}
        weights = None if self.weights is None else self.weights[rows]
        return Dataset(self.columns, self.target, self.risky, cells, self.is_risky[rows], weights)

    def repeated(self) -> "Dataset":
        """Each row about as often as its weight says, for what is counted rather than summed."""
        if self.weights is None:
            return self
        shrink = min(1, max(_MOST_REPEATED_ROWS, 2 * len(self.weights)) / self.weights.sum())
        return self.take(np.repeat(np.arange(len(self.weights)), np.ceil(self.weights * shrink).astype(int)))

    def for_learning(self) -> "Dataset":
        """The rows in a canonical order, with whole weights as copies, so that equivalent tables give the same fit."""
        is_counted = (
            self.weights is not None and not (self.weights % 1).any() and self.weights.sum() <= _MOST_REPEATED_ROWS
        )
        data = dataclasses.replace(self.repeated(), weights=None) if is_counted else self
        cells = [data.is_risky, *(data.cells[name] for name in sorted(column.name for column in data.features))]
        hashes = pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(cells))), index=False)  # pyright: ignore
        return data.take(np.argsort(hashes.to_numpy()))


def prepare(table: Table, target_name: str, risky: Sequence[str], dictionary: Sequence[Column]) -> Dataset:
    names = [str(name) for name in table.frame]
    target_name = target_among(names, target_name, table.name)
    described = described_columns(table, names, dictionary)
    target = replace(described.pop(target_name), kind="category", concept=())
    outcomes = Cells(table, target_name).categories(target, [])
    chosen = risky_values(target, outcomes, risky, table.name)
    if (unlabelled := outcomes.codes < 0).any():
        where = table.at(int(unlabelled.argmax()), target_name)
        table.notify(f"{where}: the outcome is empty. Such rows are left out ({unlabelled.sum():,} in all).")

    columns: list[Column] = []
    cells: dict[str, Any] = {target_name: outcomes[~unlabelled]}
    operands = operands_in(described)
    for column in described.values():
        if column.kind in ("computed", "name", "address"):
            columns.append(column)
            continue
        source = Cells(table, column.name)
        if column.note != _UNNAMED or not source.is_blank.all():
            column, typed = typed_column(column if column.kind else replace(column, note=""), source, ~unlabelled)
            if typed is None and column.name in operands:
                column, typed = as_an_operand(column, source, ~unlabelled)
            columns.append(column)
            cells |= {} if typed is None else {column.name: typed}
    *columns, target = labelled([*columns, target])
    columns, cells = related(columns, cells, spare_numbers(columns, cells, table, ~unlabelled), table.notify)
    dataset = Dataset(tuple(columns), target, chosen, cells, cells[target_name].isin(chosen))
    if not dataset.features:
        raise InputError(f"{table.name} has no column to learn from: each is the target, an id, constant or set aside.")
    return dataset


def operands_in(described: dict[str, Column]) -> set[str]:
    return {parent for parents in Formulas(described).parents.values() for parent in parents}


def as_an_operand(column: Column, source: Cells, kept: np.ndarray) -> tuple[Column, Any]:
    """A column that is set aside is still read, if a formula uses it."""
    found, cells = typed_column(replace(column, kind="protected"), source, kept)
    return replace(found, kind="ignore", note="only a formula uses it"), cells


def spare_numbers(
    columns: Sequence[Column], held: Collection[str], table: Table, kept: np.ndarray
) -> dict[str, tuple[Column, Any]]:
    """The columns of numbers that are set aside, read as operands, since a scored column may be computed from them."""
    found, table = {}, dataclasses.replace(table, notify=ignore)
    for column in columns:
        if column.kind == "ignore" and column.name in table.frame and column.name not in held:
            with suppress(InputError):  # No fault in a column that is set aside may stop the run.
                operand, cells = as_an_operand(column, Cells(table, column.name), kept)
                found |= {column.name: (operand, cells)} if operand.holds == "number" and cells is not None else {}
        if len(found) == _MOST_SPARE_COLUMNS:
            break
    return found


def labelled(columns: Sequence[Column]) -> list[Column]:
    labels = labels_for(list(columns))
    return [replace(c, label=labels[c.name], description=c.description or c.name) for c in columns]


_UNNAMED = "it has no name"


def as_computed(column: Column) -> Column:
    return replace(column, kind="computed", holds="number", note="it follows from its formula, and is not scored")


def described_columns(table: Table, names: list[str], dictionary: Sequence[Column]) -> dict[str, Column]:
    """The dictionary's entries in the order written, then the other columns, so a table's order does not matter."""
    for column in dictionary:
        if column.name not in names and column.kind not in SET_ASIDE_KINDS and not column.computed_as:
            spare = set(names) - {other.name for other in dictionary}
            close = nearest(column.name, sorted(spare) or names)
            raise InputError(
                f"the dictionary describes {quoted(column.name)}, and {table.name} has no such column. "
                f"The nearest is {quoted(close)}. Correct the name, or give that row the kind `ignore`."
            )
    described = {
        c.name: as_computed(c) if c.computed_as and (c.name not in names or c.kind in ("ignore", "computed")) else c
        for c in dictionary
        if c.name in names or c.computed_as or c.kind in ("name", "address")
    }
    for position, name in enumerate(names, 1):
        described.setdefault(name, Column(name, note=_UNNAMED if name == f"column {position}" else ""))
    return described


def target_among(names: list[str], target: str, table: str) -> str:
    matches = [name for name in names if name == target] or [n for n in names if name_key(n) == name_key(target)]
    if not matches:
        raise unknown("column", target, names, table)
    return matches[0]


def risky_values(target: Column, outcomes: pd.Categorical, risky: Sequence[str], table: str) -> tuple[str, ...]:
    present = list(outcomes.categories)
    where = f"{table}, column {target.name}"
    if len(present) < 2:
        held = f"only one class, {quoted(present[0])}" if present else "no values"
        raise InputError(f"{where}: the target has {held}. It needs both risky and safe outcomes.")
    if len(present) > _MOST_OUTCOMES:
        raise InputError(f"{where}: the target has {len(present):,} different values, so it is not an outcome class.")
    spellings = target.spellings(present)
    if value_key(",".join(risky)) in spellings:  # One value with a comma in it.
        risky = [",".join(risky)]
    for value in risky:
        if spellings.get(value_key(value)) not in present:
            raise unknown("outcome", value, present, where)
    chosen = tuple(dict.fromkeys(spellings[value_key(value)] for value in risky))
    if len(chosen) == len(present):
        raise InputError(f"{where}: every outcome is named risky, which leaves the target with one class.")
    return chosen


def typed_column(column: Column, source: Cells, kept: np.ndarray) -> tuple[Column, Any]:
    """The column with its kind decided, and its typed cells in the `kept` rows. None for one that is set aside."""
    column = decide(column, source)
    if column.kind in SET_ASIDE_KINDS:
        return column, None
    if column.is_numeric:
        numbers = source.numbers(column)[kept]
        if not column.quantities(numbers).any():
            return replace(column, kind="ignore", note="it holds no quantity"), None
        return column, numbers
    if column.kind == "protected" and len(source.texts) > limits.CATEGORIES:
        return replace(column, kind="ignore", note="it is protected, and few values recur"), None
    limits.check(f"the number of categories in {quoted(column.name)}", len(source.texts), limits.CATEGORIES)
    categories = source.categories(column, [])[kept].remove_unused_categories()
    if not len(categories.categories):
        return replace(column, kind="ignore", note="it is empty"), None
    return column, categories


def profile_of(column: Column, cells: Any) -> Profile:
    missing = int(pd.isna(cells).sum())
    if not column.is_numeric:
        return Profile(missing, {str(category): int(rows) for category, rows in cells.value_counts().items()})
    counts = {code: int((cells == number).sum()) for number, code in column.code_numbers.items()}
    quantities = cells[column.quantities(cells)]
    quantities = quantities if len(quantities) else np.zeros(1)
    seen = {code: rows for code, rows in counts.items() if rows}
    return Profile(missing, seen, percentiles_of(quantities), step_of(np.unique(quantities)))
