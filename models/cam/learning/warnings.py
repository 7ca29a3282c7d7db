"""What a person should know before trusting a fit: leaks, contrary directions, and a model of no use."""

from typing import Any

import numpy as np
import pandas as pd

from ...base.errors import quoted
from ...columns.column import Column
from ...learning.auc import auc, auc_error
from ...learning.dataset import Dataset

_LEAKING_AUC, _LEAST_LEAD = 0.85, 0.06
"""How far above 0.5 the held-out AUC must be for a model to count as better than chance."""
_FEWEST_PURE_ROWS = 10
_ROWS_LOOKED_AT = 100_000


def warnings_about(data: Dataset) -> list[str]:
    if len(data.is_risky) > _ROWS_LOOKED_AT:
        data = data.take(np.random.default_rng(0).choice(len(data.is_risky), _ROWS_LOOKED_AT, replace=False))
    checks = (_leak, _contrary_direction)
    found = [check(column, data.cells[column.name], data.is_risky) for check in checks for column in data.features]
    return [warning for warning in found if warning]


def doubts_about(is_risky: np.ndarray, logits: np.ndarray, risks: np.ndarray, cutoff: float) -> list[str]:
    """Warnings about the fitted model, from the held-out rows' outcomes and logits, and the risks of all rows."""
    found, held_out = [], auc(is_risky, logits)
    if held_out < 0.5 + max(_LEAST_LEAD, 2 * auc_error(is_risky, logits)):
        found.append(
            f"The model is hardly better than chance: its AUC is {held_out:.2f} on {len(logits):,} held-out rows, "
            "where guessing gives 0.5. Its reasons may be noise. Check the target, and add rows or other columns."
        )
    if (share := np.mean(risks > cutoff)) in (0, 1):
        found.append(
            f"{'Every' if share else 'No'} case is above the cut-off of {cutoff:g}: the risks run from "
            f"{risks.min():.3g} to {risks.max():.3g}. Choose a --cutoff between those."
        )
    return found


def _groups(column: Column, cells: Any) -> np.ndarray:
    """A group number for each row: its category, its code, or its decile."""
    if not column.is_numeric:
        return cells.codes + 1
    quantities = column.quantities(cells)
    edges = np.unique(np.quantile(cells[quantities], np.linspace(0, 1, 11))) if quantities.any() else []
    deciles = np.searchsorted(edges, cells)
    return np.where(quantities, deciles, len(edges) + 1 + pd.factorize(np.where(quantities, np.nan, cells))[0] + 1)


def _auc_alone(column: Column, cells: Any, is_risky: np.ndarray) -> float:
    """The AUC of one column. Each half of the rows is ranked by the other's rates, so small groups cannot overfit."""
    groups = _groups(column, cells)
    half = np.random.default_rng(0).random(len(groups)) < 0.5
    risks = np.empty(len(groups))
    for known in (half, ~half):
        size = groups.max() + 1
        risky, rows = np.bincount(groups[known], is_risky[known], size), np.bincount(groups[known], minlength=size)
        risks[~known] = ((risky + is_risky.mean()) / (rows + 1))[groups[~known]]
    best = auc(is_risky, risks)
    if column.is_numeric and column.quantities(cells).all():
        best = max(best, 0.5 + abs(auc(is_risky, cells) - 0.5))
    return best


def _largest_pure_range(column: Column, cells: Any, is_risky: np.ndarray) -> int:
    """The most risky cases in one category, or one run of values, that holds no safe case."""
    values = np.nan_to_num(cells, nan=np.inf) if column.is_numeric else cells.codes
    safe = np.unique(values[~is_risky])
    only_risky = values[is_risky][~np.isin(values[is_risky], safe)]
    ranges = np.searchsorted(safe, only_risky) if column.is_numeric else only_risky + 1
    return int(np.bincount(ranges).max()) if len(only_risky) else 0


def _leak(column: Column, cells: Any, is_risky: np.ndarray) -> str | None:
    pure = _largest_pure_range(column, cells, is_risky)
    if pure >= max(is_risky.sum() / 2, _FEWEST_PURE_ROWS):
        cause = f"one range of its values holds {pure / is_risky.sum():.0%} of the risky cases and no others"
    elif (alone := _auc_alone(column, cells, is_risky)) > _LEAKING_AUC:
        cause = f"it alone reaches an AUC of {alone:.2f}"
    else:
        return None
    return (
        f"{quoted(column.name)} may leak the outcome: {cause}. "
        "If it is not known at the time of the decision, give it the kind `ignore` in the dictionary, or --ignore it."
    )


def _contrary_direction(column: Column, cells: Any, is_risky: np.ndarray) -> str | None:
    if column.direction is None:
        return None
    if column.kind == "category":
        return f"{quoted(column.name)} has a direction but no order, so the direction is not used. Make it `ordered`."
    if column.is_numeric:
        ranks = np.where(column.quantities(cells), cells, np.nan)
    else:
        ranks = np.asarray(cells.map({value: rank for rank, value in enumerate(column.values)}), dtype=float)
    known = ~np.isnan(ranks)
    if min(is_risky[known].sum(), (~is_risky[known]).sum()) < 2:
        return None
    signed = ranks[known] if column.direction == "riskier" else -ranks[known]
    if auc(is_risky[known], signed) >= 0.5 - 2 * auc_error(is_risky[known], signed):
        return None
    return (
        f"The dictionary says that a higher {quoted(column.name)} is {column.direction}, "
        "and the data runs against that direction. Check the entry."
    )
