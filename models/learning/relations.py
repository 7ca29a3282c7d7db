"""Finding the columns that are computed from others, and those that are negotiable terms of a loan."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from msgspec.structs import replace

from ..base.errors import InputError, Notify, quoted
from ..base.expressions import ROUNDINGS, rounded
from ..columns.column import SCORED_KINDS, Column
from ..columns.formulas import Formulas, identifier
from ..columns.words import name_words
from .steps import is_multiple, rounding_step, step_of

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


def _sounds_computed(column: Column) -> bool:
    return any(word.lower() in _SOUNDS_COMPUTED for word in name_words(f"{column.name} {column.label}"))


def _screened(rows: np.ndarray, steps: np.ndarray) -> Iterator[tuple[int, str, float, int, int]]:
    """Each target column, operation, scale and pair of columns that fits a few rows, to within a step."""
    for operation, scales in _SCALES.items():
        results = _OPERATIONS[operation](rows[:, :, None], rows[:, None, :])
        for scale, target in product(scales, range(rows.shape[1])):
            stored = rows[:, target, None, None]
            misses = (np.abs(scale * results - stored) > steps[target] + 1e-4 * np.abs(stored)).sum(axis=0)
            for first, second in np.argwhere(misses <= len(rows) // 5).tolist():
                if len({target, first, second}) == 3 and (first < second or operation in "/-"):
                    yield target, operation, scale, first, second


def _is_met(stored: np.ndarray, results: np.ndarray, parts: np.ndarray, step: float) -> bool:
    """Whether a column holds these results, rounded to the nearest step, down or up.

    Rows with a zero are no evidence for it, or else any column would be its twin plus one that is mostly zero. But
    they can refute it: what was repaid and what is owed add up to the loan, until a write-off leaves nothing owed.
    """
    is_known = np.isfinite(stored * results)
    telling = is_known & (stored != 0) & (parts != 0).all(axis=1)
    if telling.sum() < _FEWEST_ROWS or stored[telling].std() < 2.04 * step:
        return False
    room = 0.51 * step + 1e-4 * np.abs(stored)
    for shift in (0, step / 2, -step / 2, np.sign(stored) * step / 2):
        is_met = np.abs(results - stored - shift) <= room
        if (np.abs(parts.T - stored - shift) <= room)[:, telling].mean(axis=1).max() > 0.5:
            return False
        if is_met[telling].mean() >= _SHARE_MET:
            return bool(is_met[is_known].mean() >= _SHARE_MET)
    return False


def _with_rounding(formula: str, stored: np.ndarray, results: np.ndarray) -> str:
    """The formula with the rounding that gives the stored values, if the rows single one out."""
    is_known = np.isfinite(stored * results)
    stored, results = stored[is_known], results[is_known]
    step = rounding_step(stored, step_of(np.unique(stored))) if len(stored) else None
    if not step:
        return formula
    telling = ~is_multiple(results, step / 2)  # Neither exact nor a tie.
    for how in ROUNDINGS if telling.sum() >= _FEWEST_ROWS else ():
        if (rounded(how, results / step) == (stored / step).round())[telling].mean() >= _SHARE_MET:
            decimals = -np.log10(step)
            if np.isclose(decimals, round(decimals)):
                return f"{how}({formula}, {round(decimals)})"
            return f"round({step:g} * {how}(({formula}) / {step:g}), 12)"
    return formula


def _quantities(column: Column, numbers: np.ndarray) -> np.ndarray:
    return np.where(column.quantities(numbers), numbers, np.nan)


def likely_formulas(columns: Sequence[Column], cells: Mapping[str, Any]) -> dict[str, str]:
    """Ratios, sums, differences and products of two other columns, to within rounding."""
    numeric = [c for c in columns if c.holds == "number" and c.kind in (*SCORED_KINDS, "ignore") and c.name in cells]
    numeric = sorted(numeric, key=lambda column: column.kind == "ignore")[:_MOST_COLUMNS]
    if len(numeric) < 3:
        return {}
    sample = np.random.default_rng(0).permutation(len(cells[numeric[0].name]))[:_ROWS_CHECKED]
    table = np.column_stack([_quantities(c, cells[c.name][sample]) for c in numeric])
    values = [np.unique(numbers[~np.isnan(numbers)]) for numbers in table.T]
    steps = np.array([step_of(distinct) if len(distinct) >= _FEWEST_VALUES else -np.inf for distinct in values])
    fullest = np.argsort(np.isnan(table).sum(axis=1) + (table == 0).sum(axis=1) / 2, kind="stable")[:_ROWS_SCREENED]

    def unlikeliness(found: tuple[int, str, float, int, int]) -> tuple:
        """Of three columns that fit together, the computed one has a name like it, or the most different values."""
        column = numeric[found[0]]
        return sounds_negotiable(column), not _sounds_computed(column), -len(values[found[0]]), -found[0]

    formulas: dict[str, str] = {}
    with np.errstate(all="ignore"):
        for target, operation, scale, *pair in sorted(_screened(table[fullest], steps), key=unlikeliness):
            column, names = numeric[target], [numeric[at].name for at in pair]
            if (
                column.computed_as is not None
                or column.name in formulas
                or column.negotiable
                or column.change == "wait"
            ):
                continue
            # A column that is not scored may well follow from the scored one, as what is still owed does from the loan.
            has_unscored_parts = column.kind != "ignore" and any(numeric[at].kind == "ignore" for at in pair)
            if has_unscored_parts and operation != "/" and not _sounds_computed(column):
                continue
            if not _is_met(
                table[:, target], scale * _OPERATIONS[operation](*table[:, pair].T), table[:, pair], steps[target]
            ):
                continue
            known = Formulas({c.name: replace(c, computed_as=formulas.get(c.name, c.computed_as)) for c in columns})
            if set(names).isdisjoint(known.dependents([column.name])):
                formulas[column.name] = f"{scale} * " * (scale != 1) + f" {operation} ".join(map(identifier, names))
    return formulas


def _feeds_the_score(name: str, columns: Mapping[str, Column], formulas: Formulas) -> bool:
    return any(columns[other].kind in SCORED_KINDS for other in (name, *formulas.dependents([name])))


def _with_found_formulas(
    columns: Sequence[Column], cells: Mapping[str, Any], spare: Mapping[str, tuple[Column, Any]]
) -> tuple[dict[str, Column], dict[str, Any]]:
    """The columns with the formulas that lead to a scored one, and the cells with those of the spare ones they use."""
    pool = {column.name: spare[column.name][0] if column.name in spare else column for column in columns}
    pooled = {**cells, **{name: numbers for name, (_, numbers) in spare.items()}}
    for name, formula in likely_formulas(list(pool.values()), pooled).items():
        kind = "computed" if pool[name].kind == "ignore" else pool[name].kind
        note = "; ".join(filter(None, [pool[name].note, "its formula was found in the data"]))
        pool[name] = replace(pool[name], kind=kind, computed_as=formula, note=note)
    formulas = Formulas(pool)
    used = {name for name in pool if _feeds_the_score(name, pool, formulas)}
    chosen = {column.name: pool[column.name] if column.name in used else column for column in columns}
    return chosen, {name: held for name, held in pooled.items() if name in used or name in cells}


def related(
    columns: Sequence[Column], cells: dict[str, Any], spare: Mapping[str, tuple[Column, Any]], notify: Notify
) -> tuple[list[Column], dict[str, Any]]:
    """Decide the formulas and negotiable columns that the dictionary left open, and compute what the table lacks.

    `spare` holds the columns of numbers that are set aside. One is kept only if a scored column is computed from it.
    """
    by_name = {column.name: column for column in columns}
    formulas, cells = Formulas(by_name), dict(cells)
    for name, parents in formulas.parents.items():
        if lacking := [parent for parent in parents if parent not in cells]:
            raise InputError(
                f"`computed_as` of {quoted(name)} uses {quoted(lacking[0])}, which holds no values to use."
            )
        results = formulas.computed(name, cells)
        if np.isnan(results).all():
            raise InputError(f"`computed_as` of {quoted(name)} gives no number for any row.")
        if (kind := by_name[name].kind) == "computed":
            cells[name] = results
        elif kind not in ("number", "date", "protected"):
            raise InputError(f"{quoted(name)} has a `computed_as`, so it must be a number, and it is a {kind}.")
        elif (share := _share_unlike(_quantities(by_name[name], cells[name]), results)) > 0.5:
            raise InputError(
                f"`computed_as` of {quoted(name)} differs from the table in {share:.0%} of the rows, so what-ifs and "
                "advice would be wrong. Correct the formula, or empty its cell."
            )
        elif share > 1 - _SHARE_MET:
            notify(f"`computed_as` of {quoted(name)} differs from the table in {share:.0%} of the rows. Check it.")
    by_name, cells = _with_found_formulas(columns, cells, spare)
    formulas, decided = Formulas(by_name), []
    for column in by_name.values():
        formula, is_free = column.computed_as or "", column.change != "fixed"
        if formula and column.kind != "computed":
            stored = _quantities(column, cells[column.name])
            formula = _with_rounding(formula, stored, formulas.computed(column.name, cells))
        guess = (
            _feeds_the_score(column.name, by_name, formulas) and is_free and not formula and sounds_negotiable(column)
        )
        notes = [column.note, *["negotiable, by its name"] * (guess and column.negotiable is None)]
        negotiable = guess if column.negotiable is None else column.negotiable
        decided.append(replace(column, computed_as=formula, negotiable=negotiable, note="; ".join(filter(None, notes))))
    return decided, cells


def _share_unlike(stored: np.ndarray, results: np.ndarray) -> float:
    """The share of rows in which a formula misses the stored value by more than rounding explains."""
    is_known = np.isfinite(stored * results)
    if not is_known.any():
        return 0.0
    stored, step = stored[is_known], step_of(np.unique(stored[is_known]))
    return float(1 - np.isclose(stored, results[is_known], rtol=0.02, atol=rounding_step(stored, step) or step).mean())
