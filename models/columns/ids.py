"""Which column names the cases, and its ids as they were written."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..base.errors import InputError, quoted
from ..tables.reader import Table
from .column import Column
from .words import name_words

_ID_WORDS = {"id", "uuid", "guid", "identifier", "ref", "reference"}
_NUMBERED = {
    "account",
    "acct",
    "application",
    "app",
    "applicant",
    "case",
    "client",
    "contract",
    "customer",
    "cust",
    "loan",
    "member",
    "policy",
}
"""Words that make a name an id's when "no", "number" or "key" follows them, as in `loan_no`."""
_ROUNDED = r"-?(?:\d(?:[.,]\d+)?[eE]\+\d\d|(?:9\d{15}|\d{17,})[.,]0)"
"""A float that is too long to have kept all its digits."""
_EXACT_IN_FLOAT32 = 2**24


def is_named_like_an_id(name: str) -> bool:
    *before, last = [word.lower() for word in name_words(name)] or [""]
    is_numbered = last in ("no", "nr", "num", "number", "key") and not _NUMBERED.isdisjoint(before[-1:])
    return last in _ID_WORDS or before[:1] == ["id"] or is_numbered


def as_written(table: Table, name: str) -> Any:
    """A column's cells as text, without the `.0` that whole numbers gain in a column with gaps."""
    return table.frame[name].astype(str).fillna("").str.strip().str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True)


def ids_in(table: Table, name: str, first_row: int) -> pd.Index:
    """The ids as text, with `row-N` for an empty one. Ids that a float has rounded are refused."""
    ids, stored = as_written(table, name), table.frame[name]
    rounded = stored.astype(str).str.strip().str.fullmatch(_ROUNDED, na=False).to_numpy()
    if stored.dtype in ("float32", "Float32"):
        rounded = rounded | (stored.abs().fillna(0) >= _EXACT_IN_FLOAT32).to_numpy(bool)
    if rounded.any():
        raise InputError(
            f"{table.at(int(rounded.argmax()), name)}: {quoted(ids[rounded].iloc[0])} is a long id that was saved as a "
            "number, and has lost its last digits. Export the column as text."
        )
    if (empty := (ids == "").to_numpy()).any():
        ids[empty] = [f"row-{first_row + row}" for row in np.flatnonzero(empty)]
    return pd.Index(ids)


def id_column(columns: Iterable[Column], table: Table) -> str | None:
    """The name of the id column: the model's, or else the one column unknown to the model that looks like ids."""
    kinds, first = {column.name: column.kind for column in columns}, table.first_chunk or table
    named, spare = [name for name in kinds if kinds[name] == "id"], [str(n) for n in first.frame if n not in kinds]
    if present := [name for name in named if name in first.frame] or [name for name in spare if name.lower() == "id"]:
        return present[0]
    likely = [name for name in spare if is_named_like_an_id(name)]
    distinct = [name for name in likely or (spare if named else ()) if _could_be_ids(first, name)]
    found = distinct if distinct or not named else likely
    if named and len(found) > 1:
        raise InputError(
            f"{table.name} lacks the model's id column {quoted(named[0])}, and {' and '.join(map(quoted, found[:4]))} "
            f"could each be it. Name the right one {quoted(named[0])}."
        )
    if table is first and (named or len(found) == 1):
        ids = f"those of {quoted(found[0])}" if found else "the rows' numbers"
        table.notify(f"{table.name} has no column {quoted(named[0] if named else 'id')}, so the ids are {ids}.")
    return found[0] if len(found) == 1 else None


def _could_be_ids(table: Table, name: str) -> bool:
    texts = as_written(table, name)
    return texts.is_unique and bool(texts.str.fullmatch(r"[\w/#-]*\d[\w/#-]*").all())
