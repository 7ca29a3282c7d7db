"""The dictionary: a table that describes each column of another."""

import dataclasses
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from ..base import limits
from ..base.documents import check_version
from ..base.errors import InputError, Notify, ignore, nearest, quoted, unknown, warn
from ..base.files import replacing
from ..base.spelling import TRUTHS, codes_apart, number_text, tidy
from ..tables.reader import ReadOptions, Table, read_table, table_of
from .cells import Cells
from .column import ChangeLimit, Column, Direction, Kind

VERSION = 1
_FOR_ADVICE = ("advice_min", "advice_max", "advice_step")
FIELDS = [
    *"name description label kind unit values codes direction change aliases concept computed_as".split(),
    *_FOR_ADVICE,
    "negotiable",
    "reason_text",
    "reason_code",
    "reason_text_missing",
    "reason_code_missing",
]
_CHOICES = {"kind": get_args(Kind), "direction": get_args(Direction), "change": get_args(ChangeLimit)}
FORMULA_START = r"'*[=+\-@\t\r]"
"""A pattern for the start of a text that a spreadsheet could run, after any quotes that already guard it."""


def as_spreadsheet_text(text: str) -> str:
    """Keep a spreadsheet from running `text` as a formula. A plain negative number is left alone."""
    return "'" + text if re.match(FORMULA_START, text) and not re.fullmatch(r"-[\d.]+", text) else text


def _split(cell: str, mark: str) -> list[str]:
    """The cell's items, still escaped: a backslash keeps the next character from splitting."""
    return [item.strip() for item in re.findall(rf"(?:\\.|[^{mark}])+", cell) if item.strip()]


def _unescaped(item: str) -> str:
    return re.sub(r"\\([\\;=/])", r"\1", item)


def _escaped(item: str, marks: str) -> str:
    return re.sub(rf"([\\{marks}])", r"\\\1", item)


def _pairs(cell: str, where: str) -> dict[str, str]:
    """Read a cell such as `A=own home; B=rents` into a mapping from stored value to shown words."""
    pairs, items = {}, _split(cell, ";")
    as_written = codes_apart(item.partition("=")[0].strip() for item in items)
    for item in items:
        # The `=` of `<=` or `>=` belongs to the value, as in `1 <= ... < 4 yrs=one to three years`.
        stored, *shown = re.split(r"(?<![\\<>])=", item, maxsplit=1)
        stored = _unescaped(stored).strip() if as_written else tidy(_unescaped(stored))
        if not stored or stored in pairs:
            raise InputError(f"{where}: {quoted(item)} {'repeats a value' if stored else 'names no stored value'}.")
        pairs[stored] = _unescaped("".join(shown)).strip() or stored
    return pairs


def _column(cells: dict[str, str], limits_of_advice: dict[str, Any], table: Table, position: int) -> Column:
    fields: dict[str, Any] = {field: cells.get(field, "") for field in FIELDS}
    if not fields["name"]:
        raise InputError(f"{table.at(position, 'name')}: the name is empty.")
    for field, choices in _CHOICES.items():
        fields[field] = fields[field].lower().rstrip(".") or None
        if fields[field] and fields[field] not in choices:
            raise unknown(field, cells[field], choices, table.at(position, field))
    for field in ("values", "codes"):
        fields[field] = _pairs(fields[field], table.at(position, field))
    fields["aliases"] = tuple(map(_unescaped, _split(fields["aliases"], ";")))
    fields["concept"] = tuple(map(_unescaped, _split(fields["concept"], "/")))
    limits.check(f"{table.at(position, 'concept')}: the depth", len(fields["concept"]), limits.TREE_DEPTH - 4)
    # An empty cell says no. Only a dictionary without the column leaves it to be guessed.
    formula = "" if fields["computed_as"].lower() in ("no", "none") else fields["computed_as"].removeprefix("=").strip()
    fields["computed_as"] = formula if "computed_as" in cells else None
    if (negotiable := TRUTHS.get(fields["negotiable"].lower() or "no")) is None:
        raise unknown("answer", fields["negotiable"], ["yes", "no"], table.at(position, "negotiable"))
    fields["negotiable"] = negotiable if "negotiable" in cells else None
    for field in ("reason_code", "reason_code_missing"):  # A column with gaps holds 7 as 7.0.
        fields[field] = re.sub(r"^(\d+)\.0$", r"\1", fields[field])
    if fields["kind"] == "computed" and not formula:
        raise InputError(f"{table.at(position, 'kind')}: a computed column needs a formula in `computed_as`.")
    return _checked(Column(**fields | limits_of_advice), table, position)


def _checked(column: Column, table: Table, position: int) -> Column:
    low, high, step = column.advice_min, column.advice_max, column.advice_step
    if step is not None and step <= 0:
        raise InputError(f"{table.at(position, 'advice_step')}: the step must be above zero.")
    if low is not None and high is not None and low > high:
        raise InputError(f"{table.at(position, 'advice_min')}: it is above `advice_max`.")
    return column


def columns_of(table: Table) -> list[Column]:
    header = [str(field) for field in table.frame.columns]
    if "name" not in header:
        raise unknown("column", "name", header, table.name)
    for field in header:
        if field not in (*FIELDS, "version") and any(table.frame[field].fillna("") != ""):
            table.notify(
                f"{table.name}: the column {quoted(field)} is no part of a dictionary, and is not used. "
                f"The nearest is {quoted(nearest(field, FIELDS))}."
            )
    columns: dict[str, Column] = {}
    numbers = {
        field: Cells(table, field).numbers(Column(field, holds="number"))
        if field in header
        else np.full(len(table.frame), np.nan)
        for field in _FOR_ADVICE
    }
    for position, row in enumerate(table.frame.astype(str).fillna("").to_dict("records")):
        cells = {str(field): re.sub(f"^'(?={FORMULA_START})", "", " ".join(row[field].split())) for field in row}
        if version := tidy(cells.get("version", "")):
            check_version(int(version) if version.isdecimal() else version, VERSION, table.name)
        given = {field: None if np.isnan(limit := numbers[field][position]) else float(limit) for field in numbers}
        column = _column(cells, given, table, position)
        if columns.setdefault(column.name, column) is not column:
            raise InputError(f"{table.at(position, 'name')}: {quoted(column.name)} is described twice.")
    return list(columns.values())


def dictionary_table(path: str | Path, options: ReadOptions | None = None, notify: Notify = ignore) -> Table:
    """The dictionary's cells. `--sheet` names the sheet of the cases, so it does not apply here."""
    options = dataclasses.replace(options or ReadOptions(), sheet=None)
    return read_table(path, [*FIELDS, "version"], options, notify, totals=False)


def read_dictionary(path: str | Path, options: ReadOptions | None = None, notify: Notify = ignore) -> list[Column]:
    return columns_of(dictionary_table(path, options, notify))


def dictionary_of(given: str | Path | pd.DataFrame) -> list[Column]:
    """The columns of a dictionary that is given in Python, as a path or a DataFrame."""
    return (
        columns_of(table_of(given, FIELDS, warn))
        if isinstance(given, pd.DataFrame)
        else read_dictionary(given, notify=warn)
    )


def _pairs_text(pairs: dict[str, str]) -> str:
    def item(stored: str, shown: str) -> str:
        escaped = _escaped(stored, ";=")
        gap = " " if stored.endswith(("<", ">")) else ""
        return escaped if shown == stored else f"{escaped}{gap}={_escaped(shown, ';')}"

    return "; ".join(item(stored, shown) for stored, shown in pairs.items())


def _row(column: Column) -> list[str]:
    cells = {field: getattr(column, field) or "" for field in FIELDS}
    cells["values"], cells["codes"] = _pairs_text(column.values), _pairs_text(column.codes)
    cells["aliases"] = "; ".join(_escaped(alias, ";") for alias in column.aliases)
    cells["concept"] = " / ".join(_escaped(concept, "/") for concept in column.concept)
    cells |= {field: "" if (limit := getattr(column, field)) is None else number_text(limit) for field in _FOR_ADVICE}
    cells["negotiable"] = "yes" * bool(column.negotiable)
    return [*map(as_spreadsheet_text, cells.values()), str(VERSION)]


def _with_additions(frame: pd.DataFrame, earlier: Table) -> pd.DataFrame:
    """Keep the columns that the user added to the earlier dictionary, and its rows for columns that the table lacks."""
    given: Any = (
        earlier.frame.astype(str)
        .fillna("")
        .map(lambda text: as_spreadsheet_text(re.sub(f"^'(?={FORMULA_START})", "", text)))
    )
    given = given.assign(name=given["name"].str.split().str.join(" "))
    added = [
        name
        for name in given
        if name not in frame and (given[name].any() or not re.fullmatch(r"column \d+", str(name)))
    ]
    kept = frame.merge(given[["name", *added]], "left", "name")
    return pd.concat([kept, given[~given["name"].isin(frame["name"])].reindex(columns=kept.columns)]).fillna("")


def write_dictionary(path: str | Path, columns: Iterable[Column], earlier: Table | None = None) -> None:
    """Write the dictionary in the format that the file's extension names."""
    frame = pd.DataFrame(map(_row, columns), columns=[*FIELDS, "version"])
    frame = frame if earlier is None else _with_additions(frame, earlier)
    suffix = Path(path).suffix.lower()
    with replacing(path) as scratch, scratch.open("wb") as file:
        if suffix == ".parquet":
            frame.to_parquet(file)
        elif suffix == ".xlsx":
            frame.replace(r"[\x00-\x1f]", "", regex=True).to_excel(file, index=False, engine="openpyxl")
        else:
            frame.to_csv(file, index=False, sep="\t" if suffix == ".tsv" else ",")
