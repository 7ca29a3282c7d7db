"""How well the decisions match the true outcomes, and where they go wrong."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..models.columns.column import Column
from ..models.learning.auc import auc
from .cohorts import Filter, Group, select

_ROWS_FOR_PATTERNS = 50_000
_FEWEST_IN_PATTERN = 20


@dataclass(frozen=True)
class Performance:
    """A positive is a bad outcome: `caught`, `missed` and `false_alarms` are true positives, false negatives and
    false positives."""

    rows: int
    caught: int
    missed: int
    false_alarms: int
    accuracy: float
    precision: float | None
    recall: float | None
    specificity: float | None
    f1: float | None
    false_positive_rate: float | None
    false_negative_rate: float | None
    auc: float | None = None
    gini: float | None = None
    ks: float | None = None
    brier: float | None = None


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def score_metrics(truth: np.ndarray, logits: np.ndarray, risks: np.ndarray) -> dict[str, float]:
    """The Brier score and, given both outcomes, AUC, Gini and KS. It spares the import of scikit-learn."""
    found = {"brier": float(np.mean((risks - truth) ** 2))}
    if truth.all() or not truth.any():
        return found
    area, sides = auc(truth, logits), (np.sort(logits[truth]), np.sort(logits[~truth]))
    bad, good = (np.searchsorted(side, np.concatenate(sides), "right") / len(side) for side in sides)
    return found | {"auc": area, "gini": 2 * area - 1, "ks": float(np.abs(bad - good).max())}


def performance(truth: np.ndarray, predicted: np.ndarray) -> Performance:
    """Classification metrics, without those that `score_metrics` gives."""
    caught, missed, alarms = (int(mask.sum()) for mask in (truth & predicted, truth & ~predicted, ~truth & predicted))
    safe = int((~truth).sum())
    return Performance(
        rows=len(truth),
        caught=caught,
        missed=missed,
        false_alarms=alarms,
        accuracy=1 - (missed + alarms) / max(len(truth), 1),
        precision=_ratio(caught, caught + alarms),
        recall=_ratio(caught, caught + missed),
        specificity=_ratio(safe - alarms, safe),
        f1=_ratio(2 * caught, 2 * caught + missed + alarms),
        false_positive_rate=_ratio(alarms, safe),
        false_negative_rate=_ratio(missed, caught + missed),
    )


def surest_mistakes(is_wrong: np.ndarray, margins: np.ndarray, most: int = 3) -> list[int]:
    """The positions of the wrong decisions that lie furthest from the cut-off."""
    return pd.Series(np.abs(margins[is_wrong]), np.flatnonzero(is_wrong)).nlargest(most).index.tolist()


@dataclass(frozen=True)
class Pattern:
    """A condition on one column, how many rows meet it, and how many of those were decided wrongly."""

    condition: Filter
    rows: int
    wrong: int


def _conditions(column: Column, cells: Any) -> Iterator[Filter]:
    """The filters to try on a column: its commonest categories, or each side of each quartile."""
    if not column.is_numeric:
        yield from (Filter(column.name, "=", category) for category in cells.value_counts().nlargest(10).index)
    elif (quantities := column.quantities(cells)).any():
        for edge in np.unique(np.quantile(cells[quantities], [0.25, 0.5, 0.75], method="nearest")).tolist():
            yield from (Filter(column.name, "<=", edge), Filter(column.name, ">", edge))


def mistake_patterns(
    columns: Mapping[str, Column], cells: Mapping[str, Any], rows: np.ndarray, is_wrong: np.ndarray, most: int = 3
) -> tuple[Pattern, ...]:
    """The conditions on one column under which mistakes are most clearly above the rate of all the rows."""
    stride, rate = -(-len(rows) // _ROWS_FOR_PATTERNS), is_wrong.mean()
    sampled = is_wrong[::stride]
    best: dict[Filter, float] = {}
    for name in cells:
        sample = {name: cells[name][rows[::stride]]}
        excess = {}
        for condition in _conditions(columns[name], sample[name]):
            met = sampled[select(columns, sample, sampled, Group((condition,)))]
            if len(met) >= _FEWEST_IN_PATTERN:
                excess[condition] = (met.mean() - rate) * np.sqrt(len(met) / (rate * (1 - rate) + 1e-9))
        best |= dict(sorted(excess.items(), key=lambda item: -item[1])[:1])
    patterns = []
    for condition in sorted((c for c in best if best[c] > 1.5), key=lambda c: -best[c])[:most]:
        met = is_wrong[
            select(columns, {condition.feature: cells[condition.feature][rows]}, is_wrong, Group((condition,)))
        ]
        patterns.append(Pattern(condition, len(met), int(met.sum())))
    return tuple(patterns)
