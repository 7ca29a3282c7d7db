"""CSV, TSV and their like, read in chunks of text cells."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv

from ..base.errors import InputError, Notify, quoted
from ..base.files import decoded
from .header import ROWS_SEARCHED, column_names, find_header
from .numbers import pc
from .totals import LABEL

_SEPARATORS = ",;\t|"
_SAMPLE_BYTES = 2**20
_BLOCK_BYTES = 2**22


class Delimited:
    def __init__(self, path: Path, known: list[str], encoding: str | None, notify: Notify) -> None:
        self._path, self._notify = path, notify
        with path.open("rb") as file:
            sample = file.read(_SAMPLE_BYTES)
        # The sample may end inside a character.
        whole = sample.rstrip(bytes(range(128, 256))) if len(sample) == _SAMPLE_BYTES else sample
        self._encoding = encoding or decoded(whole, str(path)).encoding
        try:
            text = sample.decode(self._encoding, errors="replace").lstrip("\ufeff")
        except (LookupError, UnicodeError):
            raise InputError(f"there is no text encoding {quoted(encoding)}. Try utf-8 or cp1252.") from None
        if not encoding and self._encoding == "cp1252":
            notify(f"{path} is not UTF-8 and was read as Windows-1252. If that is wrong, pass --encoding.")
        self.separator, header, self._lines_above = self._find_header(text, known)
        self.names = column_names(header, known, str(path))
        self._short_rows = 0
        self._has_rows = len(text.rstrip().splitlines()) > self._lines_above

    def _find_header(self, text: str, known: list[str]) -> tuple[str, list[str], int]:
        """The separator under which a row best fits the known names, that row, and the number of its last line."""
        candidates = []
        for separator in _SEPARATORS:
            reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
            try:
                rows = [(row, reader.line_num) for row in islice(reader, ROWS_SEARCHED)]
            except csv.Error:
                continue
            index, fit = find_header([row for row, _ in rows], known)
            if rows:
                candidates.append((fit, separator, *rows[index]))
        if not candidates or not text.strip():
            raise InputError(f"{self._path} is {'not a table' if text.strip() else 'empty'}.")
        return max(candidates, key=lambda candidate: candidate[0])[1:]

    def chunks(self) -> Iterator[pd.DataFrame]:
        """Each chunk's index holds the rows' numbers as a spreadsheet would show them."""
        if not self._has_rows:
            return
        ragged: dict[int, str] = {}

        def set_aside(row: Any) -> str:
            ragged[row.number] = row.text
            return "skip"

        next_row = self._lines_above + 1
        try:
            for batch in self._open(set_aside):
                aside = np.array(list(ragged), dtype=int)
                rows = np.arange(next_row, next_row + len(batch) + len(aside))
                rows = rows[~np.isin(rows, aside)][: len(batch)]
                if len(rows):
                    next_row = rows[-1] + 1
                    self._check_quotes(batch, rows)
                    earlier = {row: ragged.pop(row) for row in aside[aside < next_row].tolist()}
                    yield self._with_ragged(batch.to_pandas().set_axis(rows), earlier)
        except (UnicodeError, pa.ArrowInvalid) as error:
            if isinstance(error, UnicodeError) or "UTF8" in str(error):
                raise InputError(f"{self._path} is not {self._encoding} text throughout. Pass --encoding.") from error
            raise InputError(f"{self._path} cannot be read after row {next_row}; is a quote left open?") from error
        if ragged:
            yield self._with_ragged(pd.DataFrame(columns=self.names, dtype=str), ragged)

    def _open(self, set_aside: Any) -> Any:
        return arrow_csv.open_csv(
            str(self._path),
            arrow_csv.ReadOptions(
                use_threads=False,  # Threads would lose the numbers of ragged rows.
                block_size=_BLOCK_BYTES,
                skip_rows=self._lines_above,
                column_names=self.names,
                encoding=self._encoding,
            ),
            arrow_csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(self.names, pa.large_string())),
        )

    def _check_quotes(self, batch: Any, rows: np.ndarray) -> None:
        """Look for stray quotes in the cells that hold a line break."""
        for cells in batch.columns:
            if b"\n" in (text := cells.buffers()[2].to_pybytes()) or b"\r" in text:
                broken = np.flatnonzero(pc.match_substring_regex(cells, "[\r\n]").to_numpy(zero_copy_only=False))
                for row, cell in zip(rows[broken], cells.take(broken).to_pylist(), strict=True):
                    self._check_cells(row, [cell])

    def _check_cells(self, row: int, cells: list[str]) -> None:
        """Refuse a cell that holds whole rows, as it does when a stray quote swallows everything up to the next one."""
        separators = len(self.names) - 1
        for counts in ([line.count(self.separator) for line in cell.splitlines()] for cell in cells):
            whole_rows = sum(count >= separators for count in counts[1:])
            is_one_short = len(counts) > 1 and counts[0] + counts[-1] == separators
            if separators and (whole_rows > 3 or (separators > 2 and (whole_rows or is_one_short))):
                raise InputError(
                    f"{self._path}, row {row}: a quote is left open, and takes in the next {len(counts) - 1} lines. "
                    "Remove it, or write it twice inside a quoted cell."
                )

    def _with_ragged(self, chunk: pd.DataFrame, ragged: dict[int, str]) -> pd.DataFrame:
        """Put back the rows that have more or fewer cells than the header."""
        width = len(self.names)
        mended, short = {}, []
        for row, text in ragged.items():
            cells = self._cells(row, text)
            self._check_cells(row, cells)
            if any(cell.strip() for cell in cells[width:]):
                raise InputError(
                    f"{self._path}, row {row}: it has {len(cells)} cells and the header has {width}. "
                    f"A cell that holds {quoted(self.separator)} needs quotes around it."
                )
            if len(cells) > 1:
                mended[row] = (cells + [""] * width)[:width]
                short += [row] if len(cells) < width and any(cells) else []
            elif width > 2 and max(map(text.count, _SEPARATORS)) == width - 1:
                raise InputError(
                    f"{self._path}, row {row}: it has another separator than {quoted(self.separator)}, or quotes "
                    "around the whole row. Write it as the other rows are written."
                )
            elif text.strip():
                self._notify(f"{self._path}, row {row}: {quoted(text)} is not a row of the table and was left out.")
        self._short_rows += len(short)
        if self._short_rows == len(short) == 1:
            self._check_lone_short_row(short[0], self._cells(short[0], ragged[short[0]]), chunk)
        if short:
            self._notify(
                f"{self._path}, row {short[0]}: it has fewer cells than the header, and the last columns were read "
                f"as empty ({len(short):,} such rows)."
            )
        if not mended:
            return chunk
        rows = pd.DataFrame(list(mended.values()), index=list(mended), columns=self.names, dtype=str)
        return pd.concat([chunk, rows]).sort_index()

    def _check_lone_short_row(self, row: int, cells: list[str], chunk: pd.DataFrame) -> None:
        """Some programs leave out a row's last cells if they are empty. But where no other row ends so, this one may
        have lost a cell in the middle or been cut off, and its values would be read into the wrong columns."""
        is_a_record = 2 * len(cells) > len(self.names) and not LABEL.match(cells[0])
        if is_a_record and (chunk.iloc[:, -1].str.strip() != "").sum() == (chunk != "").any(axis=1).sum() > 0:
            raise InputError(
                f"{self._path}, row {row}: it has {len(cells)} cells and the header has {len(self.names)}, so a value "
                f"may be lost or in the wrong column. Complete it, with a {quoted(self.separator)} for each empty cell."
            )

    def _cells(self, row: int, text: str) -> list[str]:
        try:
            return next(csv.reader([text], delimiter=self.separator, skipinitialspace=True, strict=True), [])
        except csv.Error as error:
            raise InputError(f"{self._path}, row {row}: a quote is left open or misplaced.") from error
