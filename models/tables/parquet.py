"""Parquet files, read in chunks."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ..base.files import reading
from .header import column_names

_CHUNK_ROWS = 65_536
_NULLABLE_INTEGERS = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
"""By default, integers with gaps become floats, which would round long ids."""


class Parquet:
    separator = None

    def __init__(self, path: Path, known: list[str]) -> None:
        import pyarrow.parquet

        self._path = path
        with reading(path, "a Parquet file"):
            self._file = pyarrow.parquet.ParquetFile(path)
        self._stored = [name for name in self._file.schema_arrow.names if not name.startswith("__index_level_")]
        self.names = column_names(self._stored, known, str(path))

    def chunks(self) -> Iterator[pd.DataFrame]:
        first = 1
        with reading(self._path, "a Parquet file"):
            for batch in self._file.iter_batches(_CHUNK_ROWS, columns=self._stored):
                chunk = batch.to_pandas(ignore_metadata=True, types_mapper=_NULLABLE_INTEGERS.get).set_axis(
                    self.names, axis=1
                )
                yield chunk.set_axis(range(first, first + len(chunk)))
                first += len(chunk)
