"""What fitting finds out about how columns hang together: formulas, and the terms of the request."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from msgspec.structs import replace

from ..base.errors import InputError, Notify, quoted
from ..columns.column import SCORED_KINDS, Column
from ..columns.formulas import Formulas, identifier
from ..columns.words import name_words
from .steps import step_of

_MOST_COLUMNS, _ROWS_CHECKED, _ROWS_SCREENED = 80, 5_000, 24
_FEWEST_ROWS, _FEWEST_VALUES, _SHARE_MET = 30, 10, 0.95
_OPERATIONS = {"/": np.divide, "+": np.add, "-": np.subtract, "*": np.multiply}
_SCALES = {"/": (1, 100, 12, 1200), "+": (1,), "-": (1,), "*": (1, 0.01)}
_SOUNDS_COMPUTED = set(
    "ratio percent pct share per to total net sum dti ltv lti pti util utilisation utilization".split()
)
_A_TERM = re.compile(
    r"(amount|amnt|amt|sum|size|principal|term|duration|tenor|tenure|maturity|length|down payment|deposit| )*"
)
_BESIDE_A_TERM = set("loan credit request requested applied asked for of the in months mths years yrs".split())
_NO_TERM_ALONE = {"", "sum", "size", "tenure", "length"}


def sounds_negotiable(column: Column) -> bool:
    """Whether its name is that of the amount, the term or the deposit of a loan."""
    for text in (column.name, column.label):
        words = [word.lower() for word in name_words(text)]
        rest = " ".join(word for word in words if word not in _BESIDE_A_TERM)
        if _A_TERM.fullmatch(rest) and (rest not in _NO_TERM_ALONE or ("loan" in words and column.is_numeric)):
            return True
    return False


def _screened(rows: np.ndarray, allowed: np.ndarray) -> Iterator[tuple[int, str, float, int, int]]:
    """Each target, operation, scale and pair that a few rows bear out."""
    for operation, scales in _SCALES.items():
        results = _OPERATIONS[operation](rows[:, :, None], rows[:, None, :])
        for scale, target in product(scales, range(rows.shape[1])):
            own = rows[:, target, None, None]
            misses = (np.abs(scale * results - own) > allowed[target] + 1e-4 * np.abs(own)).sum(axis=0)
            for first, second in np.argwhere(misses <= len(rows) // 5).tolist():
                if len({target, first, second}) == 3 and (first < second or operation in "/-"):
                    yield target, operation, scale, first, second


def _is_met(own: np.ndarray, results: np.ndarray, parts: np.ndarray, allowed: float) -> bool:
    """Rows with a zero do not count, or else any column would be its twin plus one that is mostly zero."""
    telling = np.isfinite(own * results) & (own != 0) & (parts != 0).all(axis=1)
    own, results, room = own[telling], results[telling], allowed + 1e-4 * np.abs(own[telling])
    if len(own) < _FEWEST_ROWS or own.std() < 4 * allowed:
        return False
    is_a_twin = (np.abs(parts[telling] - own[:, None]) <= room[:, None]).mean(axis=0).max() > 0.5
    return bool((np.abs(results - own) <= room).mean() >= _SHARE_MET and not is_a_twin)


def likely_formulas(columns: Sequence[Column], cells: Mapping[str, Any]) -> dict[str, str]:
    """Ratios, sums, differences and products of two other columns, to within rounding."""
    numeric = [c for c in columns if c.holds == "number" and c.kind in SCORED_KINDS][:_MOST_COLUMNS]
    if len(numeric) < 3:
        return {}
    sample = np.random.default_rng(0).permutation(len(cells[numeric[0].name]))[:_ROWS_CHECKED]
    table = np.column_stack([np.where(c.quantities(own := cells[c.name][sample]), own, np.nan) for c in numeric])
    values = [np.unique(own[~np.isnan(own)]) for own in table.T]
    allowed = np.array([0.51 * step_of(own) if len(own) >= _FEWEST_VALUES else -np.inf for own in values])
    fullest = np.argsort(np.isnan(table).sum(axis=1) + (table == 0).sum(axis=1) / 2, kind="stable")[:_ROWS_SCREENED]

    def unlikeliness(found: tuple[int, str, float, int, int]) -> tuple:
        """Of three columns that fit together, the computed one has a name like it, or the most different values."""
        column = numeric[found[0]]
        words = {word.lower() for word in name_words(f"{column.name} {column.label}")}
        return sounds_negotiable(column), words.isdisjoint(_SOUNDS_COMPUTED), -len(values[found[0]]), -found[0]

    formulas: dict[str, str] = {}
    with np.errstate(all="ignore"):
        for target, operation, scale, *pair in sorted(_screened(table[fullest], allowed), key=unlikeliness):
            own, names = numeric[target], [numeric[at].name for at in pair]
            if own.computed_as is not None or own.name in formulas or own.negotiable or own.change == "wait":
                continue
            if not _is_met(
                table[:, target], scale * _OPERATIONS[operation](*table[:, pair].T), table[:, pair], allowed[target]
            ):
                continue
            known = Formulas({c.name: replace(c, computed_as=formulas.get(c.name, c.computed_as)) for c in columns})
            if set(names).isdisjoint(known.dependents([own.name])):
                formulas[own.name] = f"{scale} * " * (scale != 1) + f" {operation} ".join(map(identifier, names))
    return formulas


def related(columns: Sequence[Column], cells: dict[str, Any], notify: Notify) -> tuple[list[Column], dict[str, Any]]:
    """The columns with all that the dictionary left open decided, and the cells with those that the table lacks."""
    formulas = Formulas({column.name: column for column in columns})
    kinds, cells = {column.name: column.kind for column in columns}, dict(cells)
    for name, parents in formulas.parents.items():
        if lacking := [parent for parent in parents if parent not in cells]:
            raise InputError(
                f"`computed_as` of {quoted(name)} uses {quoted(lacking[0])}, which holds no values to use."
            )
        results = formulas.computed(name, cells)
        if np.isnan(results).all():
            raise InputError(f"`computed_as` of {quoted(name)} gives no number for any row.")
        if kinds[name] == "computed":
            cells[name] = results
        elif kinds[name] not in ("number", "date", "protected"):
            raise InputError(f"{quoted(name)} has a `computed_as`, so it must be a number, and it is a {kinds[name]}.")
        elif (share := _share_unlike(cells[name], results)) > 0.5:
            notify(f"`computed_as` of {quoted(name)} differs from the table in {share:.0%} of the rows. Check it.")
    found = likely_formulas(columns, cells)
    decided = []
    for column in columns:
        formula, is_free = found.get(column.name, column.computed_as or ""), column.change != "fixed"
        guess = column.kind in SCORED_KINDS and is_free and not formula and sounds_negotiable(column)
        notes = [column.note, *["its formula was found in the data"] * (column.name in found)]
        notes += ["negotiable, by its name"] * (guess and column.negotiable is None)
        negotiable = guess if column.negotiable is None else column.negotiable
        decided.append(replace(column, computed_as=formula, negotiable=negotiable, note="; ".join(filter(None, notes))))
    return decided, cells


def _share_unlike(recorded: np.ndarray, results: np.ndarray) -> float:
    both = np.isfinite(recorded * results)
    if not both.any():
        return 0.0
    return float(
        1 - np.isclose(recorded[both], results[both], rtol=0.02, atol=step_of(np.unique(recorded[both]))).mean()
    )
