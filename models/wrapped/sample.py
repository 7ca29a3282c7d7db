"""The sample that a model is wrapped with: its columns decided as the model takes them, and its cells typed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace

from ..base import limits
from ..base.errors import InputError, quoted
from ..base.spelling import value_key
from ..cases.typed import values_in
from ..columns.cells import Cells
from ..columns.column import SCORED_KINDS, SET_ASIDE_KINDS, Column, Value
from ..learning.column_kinds import decide, holds_names
from ..learning.dataset import (
    as_an_operand,
    as_computed,
    described_columns,
    labelled,
    operands_in,
    risky_values,
    typed_column,
)
from ..learning.naming import unique_name
from ..learning.relations import related
from ..tables.reader import Table
from .predictor import Feed, Predictor, stored_text

_ROWS_PROBED = 2_000
_AS_IT_TAKES = "as the model takes it"


@dataclass(frozen=True)
class Sample:
    columns: tuple[Column, ...]
    target: Column
    risky: tuple[str, ...]
    cells: dict[str, Any]
    idle: dict[str, Value]
    is_risky: np.ndarray | None
    """NaN where the outcome is empty."""


def _as_fed(given: Column, feed: Feed, source: Cells) -> tuple[Column, Any]:
    """Whatever its values look like, an input is a number or a category as the model takes it."""
    is_listed = given.kind in ("category", "ordered") or bool(given.values and not given.kind)
    if feed.holds == "date" or (feed.holds == "number" and not is_listed):
        column = replace(decide(replace(given, kind=feed.holds), source), note=_AS_IT_TAKES)
        return column, source.numbers(column)
    column = decide(replace(given, kind="ordered" if given.kind == "ordered" else "category"), source)
    known = [stored_text(category) for category in feed.categories]
    cells = source.categories(column, known)
    # The model's other categories are listed, so that later cases are read in its own spelling.
    unseen = {text: text for text in known if text not in cells.categories and text not in column.values}
    return replace(
        column, values=column.values | (unseen if column.kind == "category" else {}), note=_AS_IT_TAKES
    ), cells


def _is_idle(predictor: Predictor, at: int, cells: list[Any]) -> bool:
    """Whether the model ignores this input: its trees never split on it, or else moving it changes nothing."""
    if (splits := predictor.splits()) is not None:
        return not splits[at] and predictor.library != "scorecard"
    cells = [own[:_ROWS_PROBED] for own in cells]
    before = predictor.probabilities(cells)
    orders = [np.random.default_rng(0).permutation(len(before)), np.zeros(len(before), int)]
    moved = ([*cells[:at], cells[at][order], *cells[at + 1 :]] for order in orders)
    return all(np.allclose(predictor.probabilities(own), before, rtol=0, atol=1e-12) for own in moved)


def _set_aside(given: Column, source: Cells) -> Column | None:
    """The column as `fit` would leave it unscored. One that is constant here may vary elsewhere, and is kept."""
    if given.kind in (*SCORED_KINDS, "computed") or (given.kind is None and len(source.texts) <= 2):
        return None
    return found if (found := decide(given, source)).kind not in SCORED_KINDS else None


def _scored(column: Column, given: Column, feed: Feed, table: Table) -> Column:
    name, keys = quoted(column.name), {value_key(stored_text(category)) for category in feed.categories}
    if not column.is_numeric:
        limits.check(f"the number of categories in {name}", len(Cells(table, column.name).texts), limits.CATEGORIES)
    if len(keys) < len(feed.categories):
        raise InputError(
            f"the model tells categories of {name} apart that differ only in letter case or spacing, "
            "and whyrisk reads those as one. Clean the column, and train the model again."
        )
    if given.kind in (None, *SCORED_KINDS):
        return column
    table.notify(f"The dictionary calls {name} `{given.kind}`, but the model scores it, and answers will say so.")
    return replace(column, change="fixed")


def _outcome(table: Table, target: Column | None, risky: Sequence[str]) -> tuple[Column, tuple[str, ...], Any]:
    """Its column, its risky values and its cells. With no target, answers speak of an outcome that is "risky"."""
    if target is None:
        name = unique_name(["outcome of the model"], map(str, table.frame))
        return Column(name, "outcome", "outcome", "category"), ("risky",), None
    target = replace(target, kind="category", concept=())
    cells = Cells(table, target.name).categories(target, [])
    return target, risky_values(target, cells, risky, table.name), cells


def sample_of(
    table: Table, predictor: Predictor, target: str | None, risky: Sequence[str], dictionary: Sequence[Column]
) -> Sample:
    names = [str(name) for name in table.frame]
    described = described_columns(table, names, dictionary)
    spare = [
        name
        for name in names
        if name != target and described[name].kind not in (*SET_ASIDE_KINDS, "protected", "computed")
    ]
    predictor.feeds = feeds = predictor.feeds_from(table, spare, target)
    if target in [feed.column for feed in feeds]:
        raise InputError(f"the model takes the target, {quoted(target)}, as an input.")
    outcome, values, outcomes = _outcome(table, described.pop(target) if target else None, risky)

    fed = [_as_fed(described[feed.column], feed, Cells(table, feed.column)) for feed in feeds]
    columns, cells, idle = {}, {outcome.name: outcomes}, {}
    for at, (feed, (column, own)) in enumerate(zip(feeds, fed, strict=True)):
        name, aside = column.name, _set_aside(described[column.name], Cells(table, column.name))
        if aside and _is_idle(predictor, at, [own for _, own in fed]):
            [idle[name]] = values_in(own[:1])
            columns[name] = replace(column, kind=aside.kind, note=aside.note)
            cells[name] = own if aside.kind == "protected" else None
        else:
            columns[name], cells[name] = _scored(column, described[name], feed, table), own
    if len(idle) == len(feeds):
        raise InputError("the model uses none of the table's columns.")
    operands = operands_in(described)
    for name in [name for name in described if name not in columns]:
        columns[name], cells[name] = _unscored(described[name], table, name in operands)

    *ordered, outcome = labelled([*(columns[name] for name in described), outcome])
    ordered, cells = related(ordered, {name: own for name, own in cells.items() if own is not None}, table.notify)
    is_risky = None if outcomes is None else np.where(outcomes.codes < 0, np.nan, outcomes.isin(values))
    return Sample(tuple(ordered), outcome, values, cells, idle, is_risky)


def _unscored(column: Column, table: Table, is_an_operand: bool) -> tuple[Column, Any]:
    """An id is kept to find cases by, and a protected column to group them."""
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
