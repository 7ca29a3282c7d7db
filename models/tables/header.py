"""Finding the header among a file's first rows, and matching its cells to known column names."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ..base import limits
from ..base.errors import InputError, quoted
from ..base.spelling import name_key, plain_number

ROWS_SEARCHED = 50


def find_header(rows: Sequence[Sequence[str]], known: Iterable[str]) -> tuple[int, tuple[int, int]]:
    """The index of the header row, and its score: how many known names it holds, then how many words."""
    keys = {name_key(name) for name in known}
    fits = [(len(keys & {name_key(cell) for cell in row}), _words_in(row)) for row in rows]
    if not fits:
        return 0, (0, 0)
    best = max(fits)
    return fits.index(best), best


def _words_in(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) and plain_number(cell.strip()) is None for cell in row)


def column_names(header: Sequence[str], known: Iterable[str], table: str) -> list[str]:
    """The header's cells, spelt as the known names are. A column without a name gets its position."""
    limits.check(f"the number of columns in {table}", len(header), limits.TABLE_COLUMNS)
    cells = [" ".join(cell.lstrip("\ufeff").split()) for cell in header]
    known = list(known)
    exact = set(known)
    spelt = {name_key(name): name for name in reversed(known) if name not in set(cells)}
    names = [
        cell if cell in exact else spelt.get(name_key(cell), cell) or f"column {position}"
        for position, cell in enumerate(cells, 1)
    ]
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{table}: {count} columns are named {quoted(name)}. Rename all but one.")
    return names
