"""Cases: a table's rows, typed as a model's columns say."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from ..base.errors import InputError, Notify, ignore, nearest, quoted
from ..columns.cells import Cells
from ..columns.column import Column, Record, Value
from ..columns.ids import as_written, id_column, ids_in
from ..protocol import RiskModel
from ..tables.reader import ReadOptions, Table, read_chunks, table_of
from .recorded import Recorded
from .scales import warn_of_scales
from .warnings import TableWarnings


@dataclass(frozen=True)
class Cases:
    cells: dict[str, Any]
    """For each column, an array of floats or a pandas Categorical."""
    rows: int
    named_ids: pd.Index | None = None
    first_row: int = 1
    recorded: np.ndarray | None = None
    """Production's own risk for each row or, for a decision, 1 or 0. NaN where there is none."""
    names: pd.Index | None = None
    addresses: pd.Index | None = None
    """With a line break between their parts."""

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
        others = (None if own is None else own[rows] for own in (self.recorded, self.names, self.addresses))
        return Cases(self.take(rows), len(rows), self.ids[rows].astype(str), 1, *others)  # pyright: ignore[reportArgumentType]

    def record(self, row: int) -> "CaseRecord":
        result = None if self.recorded is None or np.isnan(self.recorded[row]) else float(self.recorded[row])
        name, address = ("" if own is None else str(own[row]) for own in (self.names, self.addresses))
        return CaseRecord(self.case(row), result, name, tuple(filter(None, map(str.strip, address.splitlines()))))


class CaseRecord(Record, frozen=True):
    """All that is held of one case."""

    values: dict[str, Value]
    result: float | None = None
    name: str = ""
    address: tuple[str, ...] = ()


def words_of_a_name(name: str) -> frozenset[str]:
    """Without letter case or accents."""
    bare = "".join(own for own in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(own))
    return frozenset(re.findall(r"[^\W_]+", bare))


def _texts_of(model: RiskModel, table: Table, kind: str, separator: str) -> pd.Index | None:
    """The columns of this kind, joined."""
    names = [column.name for column in model.columns if column.kind == kind and column.name in table.frame]
    if not names:
        return None
    first, *others = (as_written(table, name) for name in names)
    return pd.Index(first.str.cat(others, sep=separator).str.strip() if others else first)


def cells_holding(column: Column, values: Sequence[Value]) -> Any:
    """Values as a table's cells."""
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
    model: RiskModel, table: Table, first_row: int = 1, scored_only: bool = False, recorded: Recorded | None = None
) -> Cases:
    if absent := [name for name in model.inputs if name not in table.frame]:
        spare = [str(name) for name in table.frame if name not in model.column]
        close = nearest(absent[0], spare)
        raise InputError(
            f"{table.name} lacks {'a column' if len(absent) == 1 else f'{len(absent)} columns'} that the model needs: "
            f"{', '.join(map(quoted, absent[:8]))}."
            + (f" The nearest that it has is {quoted(close)}." if close else "")
        )
    cells = {}
    for name in model.inputs if scored_only else filter(table.frame.__contains__, model.profiles):
        column, source = model.column[name], Cells(table, name)
        known = list(model.profiles[name].counts)
        cells[name] = (
            source.numbers(column, model.profiles[name]) if column.is_numeric else source.categories(column, known)
        )
    for name in () if scored_only else model.formulas.parents:
        if name not in cells and all(parent in cells for parent in model.formulas.parents[name]):
            cells[name] = model.formulas.computed(name, cells)
    ids = id_column(model.columns, table)
    named = ids_in(table, ids, first_row) if ids else None
    whose = () if scored_only else (_texts_of(model, table, "name", " "), _texts_of(model, table, "address", "\n"))
    return Cases(cells, len(table.frame), named, first_row, recorded and recorded.in_table(table, model), *whose)


def cases_in_memory(
    model: RiskModel,
    frame: pd.DataFrame,
    notify: Notify = ignore,
    scored_only: bool = False,
    recorded: Recorded | None = None,
) -> Cases:
    table = table_of(frame, model.column)
    cases, warnings = typed_cases(model, table, 1, scored_only, recorded), TableWarnings(model)
    warnings.look_at(table, cases.cells)
    warnings.report(notify)
    warn_of_scales(model, cases.cells, table.name, notify)
    return cases


def read_case_chunks(
    model: RiskModel,
    path: str | Path,
    options: ReadOptions,
    notify: Notify = ignore,
    scored_only: bool = False,
    recorded: Recorded | None = None,
) -> Iterator[Cases]:
    warnings = TableWarnings(model)
    first_row = 1
    for table in read_chunks(path, model.column, options, notify):
        cases = typed_cases(model, table, first_row, scored_only, recorded)
        warnings.look_at(table, cases.cells)
        first_row += cases.rows
        yield cases
    warnings.report(notify)


def read_cases(
    model: RiskModel, path: str | Path, options: ReadOptions, notify: Notify = ignore, recorded: Recorded | None = None
) -> Cases:
    cases = joined(list(read_case_chunks(model, path, options, notify, recorded=recorded)))
    warn_of_scales(model, cases.cells, "the cases", notify)
    return cases


def joined(chunks: Sequence[Cases]) -> Cases:
    def whole(parts: list[Any]) -> Any:
        if isinstance(parts[0], pd.Index):
            return parts[0].append(parts[1:])
        if isinstance(parts[0], pd.Categorical):
            return union_categoricals(parts)
        return None if parts[0] is None else np.concatenate(parts)

    cells = {name: whole([chunk.cells[name] for chunk in chunks]) for name in chunks[0].cells}
    others = {own: whole([getattr(c, own) for c in chunks]) for own in ("named_ids", "recorded", "names", "addresses")}
    return Cases(cells, sum(chunk.rows for chunk in chunks), **others)
