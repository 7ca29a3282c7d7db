"""Workbooks and Parquet files, read in chunks."""

import datetime
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from typing import Any

import pandas as pd

from .. import limits
from ..errors import InputError
from ..spelling import number_text
from .header import ROWS_SEARCHED, column_names, find_header

_CHUNK_ROWS = 65_536


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:  # A damaged archive can fail in any layer of these libraries.
        raise InputError(f"{path} is damaged, or is not {kind}: {error}") from error


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.date):
        return value.isoformat()[:10]
    if isinstance(value, int | float) and not isinstance(value, bool):
        if "%" in cell.number_format.replace('"%"', "").replace("\\%", ""):
            return f"{value * 100:.12g}%"  # As the sheet shows it, and as its CSV would hold it.
        return str(value) if isinstance(value, int) else repr(value) if value % 1 else number_text(value)
    return "" if value is None else str(value)


class Workbook:
    """The sheet whose header holds the most known names."""

    separator = None

    def __init__(self, path: Path, known: list[str]) -> None:
        import openpyxl

        self._path = path
        with _reading(path, "an XLSX workbook"):
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            limits.check(f"the unpacked size of {path} in bytes", unpacked, limits.WORKBOOK_BYTES)
            self._book = openpyxl.load_workbook(path, read_only=True, data_only=True)
            tops = {sheet: list(islice(self._rows(sheet), ROWS_SEARCHED)) for sheet in self._book.worksheets}
        self._sheet = max(tops, key=lambda sheet: find_header(tops[sheet], known)[1])
        self._header, fit = find_header(tops[self._sheet], known)
        if fit == (0, 0):
            raise InputError(f"{path} is empty.")
        header = tops[self._sheet][self._header]
        while not header[-1]:
            header.pop()
        self.names = column_names(header, known, str(path))

    @staticmethod
    def _rows(sheet: Any) -> Iterator[list[str]]:
        sheet.reset_dimensions()  # Some programs write a wrong size.
        return ([_cell_text(cell) for cell in row] for row in sheet.iter_rows())

    def chunks(self) -> Iterator[pd.DataFrame]:
        width = len(self.names)
        rows = islice(self._rows(self._sheet), self._header + 1, None)
        for first in count(self._header + 2, _CHUNK_ROWS):
            with _reading(self._path, "an XLSX workbook"):
                cells = [(row + [""] * width)[:width] for row in islice(rows, _CHUNK_ROWS)]
            if not cells:
                break
            yield pd.DataFrame(cells, index=range(first, first + len(cells)), columns=self.names, dtype=str)
        self._book.close()


class Parquet:
    separator = None

    def __init__(self, path: Path, known: list[str]) -> None:
        import pyarrow.parquet

        self._path = path
        with _reading(path, "a Parquet file"):
            self._file = pyarrow.parquet.ParquetFile(path)
        self._stored = [name for name in self._file.schema_arrow.names if not name.startswith("__index_level_")]
        self.names = column_names(self._stored, known, str(path))

    def chunks(self) -> Iterator[pd.DataFrame]:
        first = 1
        with _reading(self._path, "a Parquet file"):
            for batch in self._file.iter_batches(_CHUNK_ROWS, columns=self._stored):
                chunk = batch.to_pandas(ignore_metadata=True).set_axis(self.names, axis=1)
                yield chunk.set_axis(range(first, first + len(chunk)))
                first += len(chunk)
