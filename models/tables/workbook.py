"""XLSX workbooks, read in chunks of cells as the sheet shows them."""

import datetime
import re
import zipfile
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse

import pandas as pd

from ..base import limits
from ..base.currencies import SYMBOLS
from ..base.errors import InputError, quoted, unknown
from ..base.files import reading
from ..base.spelling import name_key, number_text
from .header import ROWS_SEARCHED, column_names, find_header

_CHUNK_ROWS = 65_536
_AS_GOOD_A_FIT = 0.8
_PADDED = re.compile(rf'(?:"([^"{SYMBOLS}]*)")?(0{{2,}})')
_LOSES_DIGITS = 1e15
"""A spreadsheet keeps 15 digits. A longer number gets an exponent, so that it is refused as an id."""
_KIND = "an XLSX workbook"


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.date):
        return value.isoformat()[:10]
    if isinstance(value, int | float) and not isinstance(value, bool):
        if "%" in cell.number_format.replace('"%"', "").replace("\\%", ""):
            return f"{value * 100:.12g}%"
        if (padded := _PADDED.fullmatch(cell.number_format)) and value >= 0 == value % 1:
            return f"{padded[1] or ''}{int(value):0{len(padded[2])}}"
        if isinstance(value, float) and abs(value) >= _LOSES_DIGITS:
            return f"{value:.16e}"
        return str(value) if isinstance(value, int) else repr(value) if value % 1 else number_text(value)
    return "" if value is None else str(value)


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs write a wrong size.
    return ([_cell_text(cell) for cell in row] for row in sheet.iter_rows())


class Workbook:
    """The sheet that is named, or else the one visible sheet whose header holds the known names."""

    separator = None

    def __init__(self, path: Path, known: list[str], sheet: str | None) -> None:
        import openpyxl

        self._path = path
        with reading(path, _KIND):
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            limits.check(f"the unpacked size of {path} in bytes", unpacked, limits.WORKBOOK_BYTES)
            self._book = openpyxl.load_workbook(path, read_only=True, data_only=True)
            first_rows = {tab: list(islice(_rows(tab), ROWS_SEARCHED)) for tab in self._book.worksheets}
        self._sheet = self._fitting(first_rows, known) if sheet is None else self._named(sheet)
        self._header, fit = find_header(first_rows[self._sheet], known)
        if fit == (0, 0):
            raise InputError(f"{path} is empty." if sheet is None else f"{path}: the sheet {quoted(sheet)} is empty.")
        header = first_rows[self._sheet][self._header]
        while not header[-1]:
            header.pop()
        self.names = column_names(header, known, str(path))

    def _named(self, name: str) -> Any:
        sheets = self._book.worksheets
        by_name = {name_key(sheet.title): sheet for sheet in sheets} | {sheet.title: sheet for sheet in sheets}
        if (found := by_name.get(name) or by_name.get(name_key(name))) is None:
            raise unknown("sheet", name, [sheet.title for sheet in sheets], str(self._path))
        return found

    def _fitting(self, first_rows: dict[Any, list[list[str]]], known: list[str]) -> Any:
        """The one visible sheet whose header holds the known names."""
        found = {sheet: find_header(rows, known) for sheet, rows in first_rows.items()}
        fits = {sheet: fit for sheet, (at, fit) in found.items() if any(map(any, first_rows[sheet][at + 1 :]))}
        best = max((names for names, _ in fits.values()), default=0)
        rivals = [sheet for sheet, (names, _) in fits.items() if names >= _AS_GOOD_A_FIT * best]
        visible = [sheet for sheet in rivals if sheet.sheet_state == "visible"]
        if best and len(visible) != 1:
            titles = ", ".join(quoted(sheet.title) for sheet in visible or rivals)
            which = (
                f"the sheets {titles} each hold the table" if visible else f"the table is only on the hidden {titles}"
            )
            raise InputError(f"{self._path}: {which}. Name one with --sheet, or put all the rows on one sheet.")
        return max(visible or first_rows, key=lambda sheet: found[sheet][1])

    def _merges(self) -> list[tuple[int, int, int, int]]:
        """The top, bottom, left and right of each merged range below the header, counted from 1.

        openpyxl's read-only mode shows merged cells as gaps, and also formulas without a stored result. So the sheet's
        XML is searched for both, and such a formula is refused.
        """
        from openpyxl.utils import coordinate_to_tuple

        found = []
        with zipfile.ZipFile(self._path) as archive, archive.open(self._sheet._worksheet_path) as part:
            for _, element in iterparse(part):
                tag = element.tag.rpartition("}")[2]
                if tag == "c" and len(element) and element[0].tag.endswith("}f") and element.get("t", "n") == "n":
                    row, column = coordinate_to_tuple(element.get("r", "A1"))
                    if not element.findtext("{*}v") and row > self._header + 1 and column <= len(self.names):
                        raise InputError(
                            f"{self._path}, row {row}, column {self.names[column - 1]}: a formula has no stored "
                            "result. Open the workbook in a spreadsheet program and save it, or paste its values."
                        )
                elif tag == "mergeCell":
                    (top, left), (bottom, right) = map(coordinate_to_tuple, (element.attrib["ref"].split(":") * 2)[:2])
                    found += [(top, bottom, left, right)] * (top > self._header + 1 and left <= len(self.names))
                elif tag == "row":
                    element.clear()
        return found

    def _unmerged(self, chunk: pd.DataFrame, merges: list[tuple[int, int, int, int]], values: dict) -> pd.DataFrame:
        """Copy a cell that is merged downward into each of its rows. `values` keeps it for the next chunk."""
        for merge in (span for span in merges if span[0] <= chunk.index[-1] and span[1] >= chunk.index[0]):
            top, bottom, left, right = merge
            name = self.names[left - 1]
            value = values[merge] = chunk.at[top, name] if top in chunk.index else values[merge]
            if min(right, len(self.names)) == left:
                chunk.loc[top:bottom, name] = value
            elif value and left > 1:  # From the first column, it is a label or a note.
                raise InputError(
                    f"{self._path}, row {top}, column {name}: a cell is merged across columns. Unmerge it."
                )
        return chunk

    def chunks(self) -> Iterator[pd.DataFrame]:
        width, values = len(self.names), {}
        rows = islice(_rows(self._sheet), self._header + 1, None)
        with reading(self._path, _KIND):
            merges = self._merges()
        for first in count(self._header + 2, _CHUNK_ROWS):
            with reading(self._path, _KIND):
                cells = [(row + [""] * width)[:width] for row in islice(rows, _CHUNK_ROWS)]
            if not cells:
                break
            chunk = pd.DataFrame(cells, index=range(first, first + len(cells)), columns=self.names, dtype=str)
            yield self._unmerged(chunk, merges, values)
        self._book.close()
