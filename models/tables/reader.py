"""The one reader of training tables, cases and dictionaries."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..base.errors import InputError, Notify, ignore
from ..base.files import existing
from .dates import DateOrder, order_shown_by
from .delimited import Delimited
from .header import column_names
from .numbers import Decimal, choose_decimal
from .parquet import Parquet
from .subtotals import Subtotals
from .totals import summary_rows
from .workbook import Workbook

_CELLS_SAMPLED, _SMALLEST_CHUNK = 2_000, 100


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    decimal: Decimal | None = None
    dates: DateOrder | None = None
    query: str | None = None
    """The SQL that gives the rows, if the source is a database."""
    sheet: str | None = None


@dataclass(frozen=True)
class Table:
    """Cells as they were stored. The frame's index holds row numbers for messages."""

    name: str
    frame: pd.DataFrame
    options: ReadOptions = ReadOptions()
    separator: str | None = None
    notify: Notify = ignore
    first_chunk: "Table | None" = None
    """The first chunk settles the style of numbers and dates for the whole file."""

    def at(self, position: int, column: str) -> str:
        """Where a cell is, for a message."""
        return f"{self.name}, row {self.frame.index[position]}, column {column}"

    @cached_property
    def _sampled_cells(self) -> pd.Index:
        texts = [cells for _, cells in self.frame.items() if isinstance(cells.dtype, pd.StringDtype)]
        samples = [pd.Index(cells.head(100_000).dropna().unique()[:_CELLS_SAMPLED]) for cells in texts]
        return pd.Index([], dtype=str).append(samples).unique().str.strip()

    @cached_property
    def decimal(self) -> Decimal:
        if self.first_chunk:
            return self.first_chunk.decimal
        return self.options.decimal or choose_decimal(self._sampled_cells, self.separator, self.name)

    @cached_property
    def date_order(self) -> DateOrder | None:
        if self.first_chunk and self.first_chunk.date_order:
            return self.first_chunk.date_order
        return self.options.dates or order_shown_by(self._sampled_cells)


def tables_in(
    source: str | Path | pd.DataFrame, known: Iterable[str], options: ReadOptions, notify: Notify = ignore
) -> Iterable[Table]:
    """A file, a database's query or a DataFrame, in chunks."""
    if isinstance(source, pd.DataFrame):
        return [table_of(source, known, notify)]
    return read_chunks(source, known, options, notify)


def table_of(frame: pd.DataFrame, known: Iterable[str] = (), notify: Notify = ignore) -> Table:
    """A table from a DataFrame in memory."""
    names = column_names([str(name) for name in frame.columns], known, "the table")
    frame = frame.set_axis(names, axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    return Table("the table", plain_types(frame), notify=notify)


def plain_types(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with every column that holds no numbers or timestamps turned into text."""
    others = [name for name, kind in frame.dtypes.items() if kind.kind not in "iufM" and kind != "str"]
    frame = frame.copy(deep=False)
    for name in others:
        frame[name] = _as_text(frame[name])
    return frame


def _as_text(cells: Any) -> Any:
    """The cells as text. Each category is converted once, not for each row."""
    if cells.dtype != "category":
        return cells.astype("str")
    return cells.cat.categories.astype("str").array.take(cells.cat.codes.to_numpy(), allow_fill=True)


def _without_empty_rows(frame: pd.DataFrame) -> pd.DataFrame:
    empty = np.arange(len(frame))
    for _, cells in frame.items():
        cells = cells.iloc[empty]
        blank = cells.isna() | (cells.str.strip() == "") if cells.dtype == "str" else cells.isna()
        empty = empty[blank.to_numpy()]
        if not len(empty):
            return frame
    return frame.drop(index=frame.index[empty])


def is_a_database(source: object) -> bool:
    return isinstance(source, str) and re.match(r"[a-z][\w+]+://", source, re.IGNORECASE) is not None


def _file(path: Path, known: list[str], options: ReadOptions, notify: Notify) -> Workbook | Parquet | Delimited:
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: {suffix} files cannot be read. Save it as XLSX or CSV.")
    if suffix in (".xlsx", ".xlsm"):
        return Workbook(path, known, options.sheet)
    if options.sheet is not None:
        raise InputError(f"--sheet is for a workbook, and {path} is none.")
    return Parquet(path, known) if suffix in (".parquet", ".pq") else Delimited(path, known, options.encoding, notify)


def _marking_the_last(chunks: Iterable[pd.DataFrame]) -> Iterator[tuple[pd.DataFrame, bool]]:
    """Each chunk without its empty rows, and whether it is the last. A tiny chunk joins the one before it."""
    held = None
    for frame in filter(len, map(_without_empty_rows, map(plain_types, chunks))):
        if held is not None and len(frame) < _SMALLEST_CHUNK and frame.dtypes.equals(held.dtypes):
            frame = pd.concat([held, frame])
        elif held is not None:
            yield held, False
        held = frame
    if held is not None:
        yield held, True


def read_chunks(
    path: str | Path, known: Iterable[str], options: ReadOptions, notify: Notify = ignore, totals: bool = True
) -> Iterator[Table]:
    """The rows of a file or a query in order, a chunk at a time.

    The header is the row that holds the `known` names. With `totals`, a file's totals and subtotals are left out.
    """
    if is_a_database(path):
        from .database import Query

        source = Query(str(path), options.query, list(known))
        name, totals = source.name, False
    else:
        source, name = _file(existing(path), list(known), options, notify), str(Path(path))
    first, rows_before, subtotals = None, 0, Subtotals(name)
    for frame, is_last in _marking_the_last(source.chunks()):
        if totals:
            left_out = subtotals.rows_in(frame)
            frame = frame.drop(index=left_out) if left_out else frame
            if is_last and (summaries := summary_rows(frame, rows_before, name)):
                frame, left_out = frame.iloc[:-summaries], [*left_out, *frame.index[-summaries:]]
            subtotals.check(frame)
            for row in sorted(left_out):
                notify(f"{name}, row {row}: this row of totals was left out.")
        table = Table(name, frame, options, source.separator, notify, first)
        first, rows_before = first or table, rows_before + len(frame)
        yield table
    if first is None:
        raise InputError(f"{name} has no rows below its header.")


def read_table(
    path: str | Path, known: Iterable[str], options: ReadOptions, notify: Notify = ignore, totals: bool = True
) -> Table:
    return joined_tables(read_chunks(path, known, options, notify, totals))


def joined_tables(tables: Iterable[Table]) -> Table:
    chunks = list(tables)
    return replace(chunks[0], frame=plain_types(pd.concat([chunk.frame for chunk in chunks])))
