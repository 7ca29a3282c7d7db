"""The sample that a model is wrapped with: its columns decided as the model takes them, and its cells typed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from ..base import limits
from ..base.errors import InputError, quoted
from ..base.spelling import value_key
from ..cases.scales import UNLISTED
from ..cases.typed import cells_holding, values_in
from ..columns.cells import Cells
from ..columns.column import SCORED_KINDS, Column, Value
from ..learning.column_kinds import decide, holds_names
from ..learning.dataset import (
    as_an_operand,
    as_computed,
    labelled,
    operands_in,
    risky_values,
    spare_numbers,
    typed_column,
)
from ..learning.naming import unique_name
from ..learning.relations import related
from ..tables.reader import Table
from .predictor import ModelInput, Predictor, stored_text

_ROWS_PROBED = 2_000
_AS_IT_TAKES = "as the model takes it"


@dataclass(frozen=True)
class Sample:
    columns: tuple[Column, ...]
    target: Column
    cells: dict[str, Any]
    model_inputs: tuple[ModelInput, ...]
    unused_inputs: dict[str, Value]


def _as_the_model_takes(given: Column, taken: ModelInput, source: Cells) -> tuple[Column, Any]:
    """An input's column and cells, typed as the model takes it, whatever its values look like."""
    is_listed = given.kind in ("category", "ordered") or bool(given.values and not given.kind)
    if taken.holds == "date" or (taken.holds == "number" and not is_listed):
        column = replace(decide(replace(given, kind=taken.holds), source), note=_AS_IT_TAKES)
        return column, source.numbers(column)
    column = decide(replace(given, kind="ordered" if given.kind == "ordered" else "category"), source)
    known = [stored_text(category) for category in taken.categories]
    cells = source.categories(column, known)
    # The model's other categories are listed, so that later cases are read in the model's spelling.
    unseen = {text: text for text in known if text not in cells.categories and text not in column.values}
    return replace(
        column, values=column.values | (unseen if column.kind == "category" else {}), note=_AS_IT_TAKES
    ), cells


def _is_unused(predictor: Predictor, splits: Sequence[Sequence[float]] | None, at: int, cells: list[Any]) -> bool:
    """Whether the model ignores this input: its trees never split on it, or else moving it changes nothing."""
    if splits is not None:
        return not splits[at] and predictor.library != "scorecard"
    cells = [some[:_ROWS_PROBED] for some in cells]
    before = predictor.probabilities(cells)
    orders = [np.random.default_rng(0).permutation(len(before)), np.zeros(len(before), int)]
    moved = ([*cells[:at], cells[at][order], *cells[at + 1 :]] for order in orders)
    return all(np.allclose(predictor.probabilities(trial), before, rtol=0, atol=1e-12) for trial in moved)


def _set_aside(given: Column, source: Cells) -> Column | None:
    """The column as `fit` would set it aside, or None. One that is constant here may vary elsewhere, so is kept."""
    if given.kind in (*SCORED_KINDS, "computed") or (given.kind is None and len(source.texts) <= 2):
        return None
    return found if (found := decide(given, source)).kind not in SCORED_KINDS else None


def _scored(column: Column, given: Column, taken: ModelInput, table: Table) -> Column:
    name, keys = quoted(column.name), {value_key(stored_text(category)) for category in taken.categories}
    if not column.is_numeric:
        limits.check(f"the number of categories in {name}", len(Cells(table, column.name).texts), limits.CATEGORIES)
    if len(keys) < len(taken.categories):
        raise InputError(
            f"the model tells categories of {name} apart that differ only in letter case or spacing, "
            "and whyrisk reads those as one. Clean the column, and train the model again."
        )
    if given.kind in (None, *SCORED_KINDS):
        return column
    table.notify(f"The dictionary calls {name} `{given.kind}`, but the model scores it, and answers will say so.")
    return replace(column, change="fixed")


def outcome_of(table: Table, target: Column | None, risky: Sequence[str]) -> tuple[Column, tuple[str, ...], Any]:
    """The outcome's column, risky values and cells. With no target, answers speak of an outcome that is "risky"."""
    if target is None:
        name = unique_name(["outcome of the model"], map(str, table.frame))
        return Column(name, "outcome", "outcome", "category"), ("risky",), None
    target = replace(target, kind="category", concept=())
    cells = Cells(table, target.name).categories(target, [])
    return target, risky_values(target, cells, risky, table.name), cells


class TypedInputs:
    """The sample's cells as each reading of the model takes them. A column is typed once for all that agree on it."""

    def __init__(self, table: Table, described: Mapping[str, Column]) -> None:
        self.table, self.described = table, described
        self.source = cache(lambda name: Cells(table, name))
        self._typed = cache(self._type)

    def _type(self, taken: ModelInput, codes: tuple[tuple[str, str], ...]) -> tuple[Column, Any]:
        given = self.described[taken.column]
        known = {value_key(code) for code in given.codes}
        added = {code: meaning for code, meaning in codes if value_key(code) not in known}
        return _as_the_model_takes(replace(given, codes=given.codes | added), taken, self.source(taken.column))

    def for_reading(self, predictor: Predictor) -> list[tuple[Column, Any]]:
        return [
            self._typed(taken, tuple(predictor.codes(at, self.source(taken.column)).items()))
            for at, taken in enumerate(predictor.inputs)
        ]


def _placeholder(predictor: Predictor, at: int, column: Column, cells: list[Any]) -> Value:
    """A value for an unused input that is nobody's: a gap or 0 if the model takes it, or else the commonest."""
    cells = [some[:_ROWS_PROBED] for some in cells]
    for value in (None, 0.0 if column.is_numeric else "0"):
        with suppress(Exception):
            tried = [*cells[:at], cells_holding(column, [value] * len(cells[at])), *cells[at + 1 :]]
            if np.array_equal(predictor.probabilities(tried), predictor.probabilities(cells)):
                return value
    return values_in(pd.Series(cells[at]).mode(dropna=False))[0]


def _only_known(cells: pd.Categorical, taken: ModelInput) -> pd.Categorical:
    """Scored ids or names, with those that the model does not list as one value, so that they stay out of its file."""
    is_kept = pd.Series(cells).isin([stored_text(category) for category in taken.categories]) | cells.isna()
    return pd.Categorical(pd.array(np.where(is_kept, cells.astype(object), UNLISTED), dtype="str"))


def sample_of(typed: TypedInputs, predictor: Predictor, outcome: Column, outcomes: Any) -> Sample:
    table, inputs = typed.table, list(predictor.inputs)
    described = {name: column for name, column in typed.described.items() if name != outcome.name}
    pairs, splits, stored = typed.for_reading(predictor), predictor.splits(), predictor.stored()
    input_cells = [column_cells for _, column_cells in pairs]
    columns, cells, unused = {}, {outcome.name: outcomes}, {}
    for at, (column, column_cells) in enumerate(pairs):
        name, given = column.name, described[column.name]
        aside = _set_aside(given, typed.source(name))
        if aside and _is_unused(predictor, splits, at, input_cells):
            unused[name] = _placeholder(predictor, at, column, input_cells)
            columns[name], cells[name] = replace(column, kind=aside.kind, note=aside.note), column_cells
            if aside.kind != "protected":
                columns[name], cells[name] = replace(columns[name], values=given.values), None
                inputs[at] = (
                    replace(inputs[at], categories=()) if stored and unused[name] in (None, 0, "0") else inputs[at]
                )
            continue
        columns[name], cells[name] = _scored(column, given, inputs[at], table), column_cells
        if aside and aside.kind != "protected" and stored and inputs[at].categories:
            if predictor.library == "onnx":  # Its categories were taken from the sample.
                inputs[at] = replace(
                    inputs[at], categories=tuple(c for c in inputs[at].categories if str(c).encode() in stored)
                )
            cells[name] = _only_known(column_cells, inputs[at])
    if len(unused) == len(inputs):
        raise InputError("the model uses none of the table's columns.")
    operands = operands_in(described)
    for name in [name for name in described if name not in columns]:
        columns[name], cells[name] = _unscored(described[name], table, name in operands)

    *ordered, outcome = labelled([*(columns[name] for name in described), outcome])
    cells = {name: held for name, held in cells.items() if held is not None}
    spare = spare_numbers(ordered, {*cells, *unused}, table, np.ones(len(table.frame), bool))
    ordered, cells = related(ordered, cells, spare, table.notify)
    return Sample(tuple(ordered), outcome, cells, tuple(inputs), unused)


def _unscored(column: Column, table: Table, is_an_operand: bool) -> tuple[Column, Any]:
    """A column that is no input. An id is kept to find cases by, and a protected column to group them."""
    if column.computed_as or column.kind in ("name", "address"):
        return as_computed(column) if column.computed_as else column, None
    source, every_row = Cells(table, column.name), np.ones(len(table.frame), bool)
    if column.kind == "protected" or is_an_operand:
        return (typed_column if column.kind == "protected" else as_an_operand)(column, source, every_row)
    if column.kind is None and holds_names(column, source):
        return decide(column, source), None
    is_id = column.kind == "id" or (column.kind is None and _looks_like_an_id(column, source))
    return replace(column, kind="id" if is_id else "ignore", note="the model does not take it"), None


def _looks_like_an_id(column: Column, source: Cells) -> bool:
    return 2 * len(source.texts) > len(source.positions) and decide(column, source).kind == "id"
