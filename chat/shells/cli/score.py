"""whyrisk score: a chunk is read, scored and written at a time."""

import os
import shutil
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv
from tqdm import tqdm

from ....models.base.errors import InputError, Notify
from ....models.base.files import check_writable, replacing
from ....models.base.progress import listening
from ....models.columns.dictionary import FORMULA_START
from ....models.loading import load_scoring
from ....models.policy.file import PolicyFile
from ....models.tables.numbers import pc
from .output import notify
from .scored import by_a_model, by_a_policy

_DECIMALS = 12


def _of_users_text(table: pa.Table) -> list[str]:
    names = (name for name in table.column_names if name not in ("risk", "decision", "outcome", "by_person", "agrees"))
    return [name for name in names if not pa.types.is_integer(table[name].type)]


def _as_text(table: pa.Table) -> pa.Table:
    """Risks with fixed decimals, and users' text guarded from being run as a spreadsheet's formula."""
    digits = pc.cast(pa.array((table["risk"].to_numpy() * 10**_DECIMALS).round().astype(np.int64)), pa.string())
    risks = pc.binary_replace_slice(pc.ascii_lpad(digits, _DECIMALS + 1, "0"), 1, 1, ".")
    columns = {name: table[name] for name in table.column_names} | {"risk": risks}
    for name in _of_users_text(table):
        if _holds(table[name], f"^{FORMULA_START}"):
            guarded = pc.replace_substring_regex(table[name], f"^({FORMULA_START})", r"'\1")
            is_a_value = pc.match_substring_regex(table[name], r"^-[\d.]+$") if name.startswith("value_") else False
            columns[name] = pc.if_else(is_a_value, table[name], guarded)
    return pa.table(columns)


def _holds(texts: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(texts.unique(), pattern)).as_py())


def _write_text(tables: Iterator[pa.Table], path: Path, separator: str) -> None:
    with path.open("wb") as file:
        for number, table in enumerate(map(_as_text, tables)):
            if number == 0:
                file.write((separator.join(table.column_names) + "\n").encode())
            texts = [table[name] for name in _of_users_text(table)]
            quoting = "needed" if any(_holds(column, f'["\r\n{separator}]') for column in texts) else "none"
            arrow_csv.write_csv(
                table, file, arrow_csv.WriteOptions(include_header=False, delimiter=separator, quoting_style=quoting)
            )


def _write_parquet(tables: Iterator[pa.Table], path: Path) -> None:
    import pyarrow.parquet

    first = next(tables)
    with pyarrow.parquet.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def score(options: Namespace) -> None:
    """The streams go through files, so that a fault in the input leaves no half of an output."""
    with TemporaryDirectory() as folder:
        table, output, is_printed = Path(folder, "standard input"), Path(folder, "scores.csv"), options.output == "-"
        if options.table == "-":
            with table.open("wb") as file:
                shutil.copyfileobj(sys.stdin.buffer, file)
        paths = {
            "table": str(table) if options.table == "-" else options.table,
            "output": str(output) if is_printed else options.output,
        }
        try:
            _score(Namespace(**vars(options) | paths), lambda message: notify(message.replace(f"{folder}{os.sep}", "")))
        except InputError as error:
            raise InputError(str(error).replace(f"{folder}{os.sep}", "")) from error
        if is_printed:
            with output.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)


def _score(options: Namespace, notify: Notify) -> None:
    check_writable(options.output, options.table, options.model)
    suffix = Path(options.output).suffix.lower()
    if suffix in (".xlsx", ".xls", ".json"):
        raise InputError(f"cannot write {options.output}: scores are written as .csv, .tsv or .parquet.")
    loaded, agreeing = load_scoring(options.model), Counter[bool | None]()
    if isinstance(loaded, PolicyFile):
        check_writable(options.output, *loaded.paths)
    scored = (
        by_a_policy(loaded, options, notify) if isinstance(loaded, PolicyFile) else by_a_model(loaded, options, notify)
    )

    with (
        tqdm(unit=" rows", unit_scale=True, delay=2, leave=False, mininterval=1) as bar,
        listening(bar.update),
        replacing(options.output, is_private=True) as path,
    ):

        def tables() -> Iterator[pa.Table]:
            done = 0
            for table in scored:
                if "agrees" in table.column_names:
                    agreeing.update({n["values"]: n["counts"] for n in table["agrees"].value_counts().to_pylist()})
                yield table
                bar.update((done := done + table.num_rows) - bar.n)  # Slow shares have counted their rows already.

        if suffix in (".parquet", ".pq"):
            _write_parquet(tables(), path)
        else:
            _write_text(tables(), path, "\t" if suffix == ".tsv" else ",")
    if agreeing:
        compared, what = agreeing[False] + agreeing[True], "policy" if isinstance(loaded, PolicyFile) else "model"
        lacking = "decision" if what == "policy" else "result"
        gaps = f" {agreeing[None]:,} more have no recorded {lacking}." if agreeing[None] else ""
        notify(f"{agreeing[False]:,} of {compared:,} recorded results disagree with the {what}.{gaps}")
