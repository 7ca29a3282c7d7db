"""Cases: a table's rows, typed as a model's columns say."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from ..base.errors import InputError, Notify, ignore, nearest, quoted
from ..base.spelling import words_in
from ..columns.cells import Cells
from ..columns.column import Column, Record, Value
from ..columns.ids import as_written, id_column, ids_in
from ..protocol import RiskModel
from ..tables.reader import Table, table_of
from .checks import TableChecks
from .other_dates import Dates, joined_dates, other_dates
from .recorded import Recorded
from .scales import OffScale, remedy


@dataclass(frozen=True)
class Cases:
    cells: dict[str, Any]
    """For each column, an array of floats or a pandas Categorical."""
    rows: int
    named_ids: pd.Index | None = None
    """The id column. Without one, a case's id is its row number, counted from `first_row`."""
    first_row: int = 1
    recorded: np.ndarray | None = None
    """The risk that production recorded for each row or, for a decision, 1 or 0. NaN where there is none."""
    names: pd.Index | None = None
    addresses: pd.Index | None = None
    """Each case's address, with a line break between its parts."""
    off_scale: Mapping[str, OffScale] = field(default_factory=dict)
    """The columns that look to be on another scale or coded differently, and that the user has not accepted."""
    read_at: datetime | None = None
    """When the rows were copied from a database."""
    other_dates: Dates = field(default_factory=dict)

    def days(self, name: str) -> np.ndarray | None:
        """A column of dates, whether the model takes it or not. None if the cases lack it."""
        if isinstance(found := self.cells.get(name, self.other_dates.get(name)), str):
            raise InputError(found)
        return found

    def latest_day(self, name: str) -> int | None:
        """The latest date in a column. None if it has none."""
        if name not in self._latest_days:
            days = self.days(name)
            self._latest_days[name] = None if days is None or np.isnan(days).all() else int(np.nanmax(days))
        return self._latest_days[name]

    @cached_property
    def _latest_days(self) -> dict[str, int | None]:
        return {}

    @cached_property
    def ids(self) -> pd.Index:
        if self.named_ids is not None:
            return self.named_ids
        return pd.RangeIndex(self.first_row, self.first_row + self.rows)

    def id_at(self, row: int) -> str:
        return str(self.ids[row])

    @cached_property
    def _lowered_ids(self) -> pd.Index:
        return self.ids.str.lower()

    def rows_of(self, case_id: str) -> list[int]:
        """The rows that have this id: one, unless it is unknown or repeated."""
        if self.named_ids is None:
            row = int(case_id) - self.first_row if case_id.isascii() and case_id.isdigit() and len(case_id) < 19 else -1
            return [row] if 0 <= row < self.rows else []
        exact = np.flatnonzero(self.ids == case_id)
        return (exact if len(exact) else np.flatnonzero(self._lowered_ids == case_id.lower())).tolist()

    def rows_like(self, part: str, most: int) -> list[int]:
        """The first rows whose id holds this text, an exact match first."""
        if self.named_ids is not None:
            rows = np.flatnonzero(self._lowered_ids.str.contains(part.lower(), regex=False))[:most].tolist()
        else:
            rows = list(islice((row for row, number in enumerate(self.ids) if part in str(number)), most))
        return list(dict.fromkeys([*self.rows_of(part), *rows]))

    def nearest_id(self, case_id: str) -> str:
        if self.named_ids is None:
            return self.id_at(self.rows - 1 if case_id.strip("0").isdigit() else 0)
        return nearest(case_id, self.ids[:50_000].tolist()) or self.id_at(0)

    def case(self, row: int) -> dict[str, Value]:
        values = {name: cells[row] for name, cells in self.cells.items()}
        return {name: v if isinstance(v, str) else None if v != v else float(v) for name, v in values.items()}

    def take(self, rows: np.ndarray | slice) -> dict[str, Any]:
        return {name: cells[rows] for name, cells in self.cells.items()}

    def subset(self, rows: Any) -> "Cases":
        rows = np.asarray(rows, int)
        others = (None if column is None else column[rows] for column in (self.recorded, self.names, self.addresses))
        dates = {name: days if isinstance(days, str) else days[rows] for name, days in self.other_dates.items()}
        return Cases(self.take(rows), len(rows), self.ids[rows].astype(str), 1, *others, other_dates=dates)  # pyright: ignore[reportArgumentType]

    def record(self, row: int) -> "CaseRecord":
        result = None if self.recorded is None or np.isnan(self.recorded[row]) else float(self.recorded[row])
        name, address = ("" if texts is None else str(texts[row]) for texts in (self.names, self.addresses))
        return CaseRecord(self.case(row), result, name, tuple(filter(None, map(str.strip, address.splitlines()))))


class CaseRecord(Record, frozen=True):
    """One case's values, recorded result, name and address."""

    values: dict[str, Value]
    result: float | None = None
    name: str = ""
    address: tuple[str, ...] = ()


def words_of_a_name(name: str) -> frozenset[str]:
    """The words of a person's name, without letter case or accents."""
    return frozenset(words_in(name))


def _texts_of(model: RiskModel, table: Table, kind: str, separator: str) -> pd.Index | None:
    """For each row, the cells of all columns of this kind, joined. None if the table has no such column."""
    names = [column.name for column in model.columns if column.kind == kind and column.name in table.frame]
    if not names:
        return None
    first, *others = (as_written(table, name) for name in names)
    return pd.Index(first.str.cat(others, sep=separator).str.strip() if others else first)


def cells_holding(column: Column, values: Sequence[Value]) -> Any:
    """These values in the form of `Cases.cells`: floats, or a Categorical."""
    return np.array(values, dtype=float) if column.is_numeric else pd.Categorical(pd.array(values, dtype="str"))


def values_in(cells: Any) -> tuple[Value, ...]:
    return tuple(None if pd.isna(value) else value for value in cells.tolist())


def outcomes(model: RiskModel, cells: Mapping[str, Any]) -> np.ndarray | None:
    """1 for a risky outcome, 0 for a safe one and NaN for any other; None if the table has no outcomes."""
    target = cells.get(model.target.name)
    if target is None or not (is_known := target.isin(list(model.profiles[model.target.name].counts))).any():
        return None
    return np.where(is_known, target.isin(model.risky), np.nan)


def table_hash(cells: Mapping[str, Any], names: Iterable[str]) -> str:
    """A hash of the typed values, so the same for every way of saving them."""
    digest = hashlib.sha256()
    for name in sorted(names):
        column = cells[name]
        if isinstance(column, pd.Categorical):
            column = column.remove_unused_categories()
            column = column.reorder_categories(sorted(column.categories))
            digest.update("\0".join(column.categories).encode())
            column = column.codes
        digest.update(np.nan_to_num(column.astype("<f8") + 0.0, nan=np.inf).tobytes())
    return digest.hexdigest()


def typed_cases(
    model: RiskModel,
    table: Table,
    names: Collection[str],
    first_row: int = 1,
    has_people: bool = True,
    recorded: Recorded | None = None,
) -> Cases:
    """The table's rows as cases, with those of the named columns that it holds or that follow from a formula."""
    cells = {}
    for name in filter(table.frame.__contains__, names):
        column, profile, source = model.column[name], model.profiles[name], Cells(table, name)
        cells[name] = (
            source.numbers(column, profile) if column.is_numeric else source.categories(column, [*profile.counts])
        )
    for name in filter(names.__contains__, model.formulas.parents):
        if name not in cells and all(parent in cells for parent in model.formulas.parents[name]):
            cells[name] = model.formulas.computed(name, cells)
    ids = id_column(model.columns, table)
    named = ids_in(table, ids, first_row) if ids else None
    people = _texts_of(model, table, "name", " ") if has_people else None
    addresses = _texts_of(model, table, "address", "\n") if has_people else None
    results = recorded.in_table(table, model) if recorded else None
    return Cases(cells, len(table.frame), named, first_row, results, people, addresses)


def _require_inputs(model: RiskModel, table: Table) -> None:
    if absent := [name for name in model.inputs if name not in table.frame]:
        spare = [str(name) for name in table.frame if name not in model.column]
        close = nearest(absent[0], spare)
        raise InputError(
            f"{table.name} lacks {'a column' if len(absent) == 1 else f'{len(absent)} columns'} that the model needs: "
            f"{', '.join(map(quoted, absent[:8]))}."
            + (f" The nearest that it has is {quoted(close)}." if close else "")
        )


@dataclass(frozen=True)
class CaseReader:
    """Turns tables into checked cases. Files, DataFrames and databases all come through here."""

    model: RiskModel
    notify: Notify = ignore
    recorded: Recorded | None = None
    accepted: frozenset[str] = frozenset()
    """Columns to take as they are, though they look to be on another scale."""
    scored_only: bool = False

    def typed(self, table: Table, first_row: int = 1) -> Cases:
        """A few rows, without the checks that need the whole table."""
        _require_inputs(model := self.model, table)
        names = model.inputs if self.scored_only else dict.fromkeys([*model.profiles, *model.formulas.parents])
        return typed_cases(model, table, names, first_row, not self.scored_only, self.recorded)

    def checks(self, is_live: bool = False) -> TableChecks:
        """Live rows need not hold every decision."""
        return TableChecks(self.model, None if is_live else self.recorded)

    def _checked(self, tables: Iterable[Table], checks: TableChecks) -> Iterator[Cases]:
        first_row = 1
        for table in tables:
            checks.look_at(table, (cases := self.typed(table, first_row)).cells)
            first_row += cases.rows
            yield cases if self.scored_only else replace(cases, other_dates=other_dates(table, cases.cells))

    def _finish(self, checks: TableChecks) -> dict[str, OffScale]:
        return {name: found for name, found in checks.finish(self.notify).items() if name not in self.accepted}

    def chunks(self, tables: Iterable[Table]) -> Iterator[Cases]:
        """The cases, a chunk at a time. After the last, any value on another scale is an error."""
        yield from self._checked(tables, checks := self.checks())
        refuse_off_scale(self._finish(checks))

    def whole(self, tables: Iterable[Table], is_live: bool = False) -> Cases:
        """All the cases, with any columns on another scale noted."""
        checks = self.checks(is_live)
        cases, off_scale = joined(list(self._checked(tables, checks))), self._finish(checks)
        for found in off_scale.values():
            self.notify(f"Warning: {found} {remedy([found.column])}")
        # Where only some rows are so, the others keep their scripts and notices.
        return replace(cases, off_scale={name: found for name, found in off_scale.items() if not found.first_row})


def refuse_off_scale(columns: Mapping[str, OffScale]) -> None:
    if columns:
        raise InputError(" ".join([*map(str, columns.values()), remedy(columns)]))


def cases_in_memory(model: RiskModel, frame: pd.DataFrame, notify: Notify = ignore, scored_only: bool = False) -> Cases:
    return CaseReader(model, notify, scored_only=scored_only).whole([table_of(frame, model.column)])


def joined(chunks: Sequence[Cases]) -> Cases:
    """One table's chunks as one `Cases`."""
    if len(chunks) == 1:
        return chunks[0]

    def whole(parts: list[Any]) -> Any:
        if isinstance(parts[0], pd.Index):
            return parts[0].append(parts[1:])
        if isinstance(parts[0], pd.Categorical):
            return union_categoricals(parts)
        return None if parts[0] is None else np.concatenate(parts)

    cells = {name: whole([chunk.cells[name] for chunk in chunks]) for name in chunks[0].cells}
    fields = ("named_ids", "recorded", "names", "addresses")
    others = {name: whole([getattr(chunk, name) for chunk in chunks]) for name in fields}
    dates = joined_dates([(chunk.other_dates, chunk.rows) for chunk in chunks])
    return Cases(cells, sum(chunk.rows for chunk in chunks), other_dates=dates, **others)
