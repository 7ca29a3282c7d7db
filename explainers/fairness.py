"""Approval and error rates by group, what makes up the gap between groups, and proxies for the grouping."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..models.columns.column import Column
from .performance import performance
from .population import Population, thinned
from .scoring import Reason, reason
from .segments import FEWEST_TO_JUDGE, Segment, segments

FOUR_FIFTHS = 0.8
"""The usual test of adverse impact: a group is approved at under this share of the most approved group's rate."""
_ROWS_FOR_PROXIES, _ROWS_FOR_A_GAP = 40_000, 100_000
_WEAKEST_PROXY = 0.1


@dataclass(frozen=True)
class Standing:
    """A group's rates. Intervals are at 95%: Wilson's for a rate, and Katz's for a ratio."""

    approval_rate: float
    approval_low: float
    approval_high: float
    impact_ratio: float | None
    impact_low: float | None
    impact_high: float | None
    false_positive_rate: float | None
    false_negative_rate: float | None


def ratio_of(approved: np.ndarray, other: np.ndarray) -> tuple[float | None, float | None, float | None]:
    """The ratio of two groups' approval rates, and its interval. Each group is a mask of its approved cases."""
    from scipy.stats.contingency import relative_risk

    if not other.any():
        return None, None, None
    found = relative_risk(int(approved.sum()), len(approved), int(other.sum()), len(other))
    interval = found.confidence_interval() if approved.any() and approved is not other else (None, None)
    return float(found.relative_risk), *(None if end is None else float(end) for end in interval)  # pyright: ignore[reportReturnType]


def standings(groups: Sequence[Segment], is_risky: np.ndarray, outcomes: np.ndarray | None) -> list[Standing]:
    """The rates of each group. Its adverse impact ratio is against the most approved group."""
    from scipy.stats import binomtest

    approved = [~is_risky[group.rows] for group in groups]
    best, found = max(approved, key=lambda is_approved: (is_approved.mean(), len(is_approved))), []
    for group, is_approved in zip(groups, approved, strict=True):
        truth = np.full(group.size, np.nan) if outcomes is None else outcomes[group.rows]
        errors = performance(truth[~np.isnan(truth)] == 1, ~is_approved[~np.isnan(truth)])
        # A test against the rate itself has no p-value to work out.
        low, high = binomtest(int(is_approved.sum()), len(is_approved), float(is_approved.mean())).proportion_ci(
            method="wilson"
        )
        rates = float(is_approved.mean()), float(low), float(high)
        found.append(
            Standing(*rates, *ratio_of(is_approved, best), errors.false_positive_rate, errors.false_negative_rate)
        )
    return found


def extreme_groups(groups: Sequence[Segment], is_risky: np.ndarray) -> tuple[Segment, Segment] | None:
    """The least and the most approved of the groups that are large enough to judge."""
    judged = sorted(
        (group for group in groups if group.size >= FEWEST_TO_JUDGE), key=lambda group: -is_risky[group.rows].mean()
    )
    return (judged[0], judged[-1]) if len(judged) > 1 else None


def gap_between(population: Population, first: np.ndarray, second: np.ndarray) -> list[Reason]:
    """Each input's part of the gap between two groups' mean logits, sorted by how much it raises the first's."""
    first_means, second_means = (
        {found.feature: found.lean or 0.0 for found in population.importance(thinned(rows, _ROWS_FOR_A_GAP))}
        for rows in (first, second)
    )
    return sorted(
        (reason(name, first_means[name] - second_means[name]) for name in first_means),
        key=lambda part: -part.contribution,
    )


def proxies(groups: Sequence[Segment], columns: Sequence[Column], cells: Mapping[str, Any]) -> dict[str, float]:
    """Cramér's V of each column with the grouping, the strongest first, where it is more than chance would give."""
    from scipy.stats.contingency import association, chi2_contingency

    everyone = np.concatenate([group.rows for group in groups])
    kept = thinned(np.arange(len(everyone)), _ROWS_FOR_PROXIES)
    rows, member = everyone[kept], np.repeat(np.arange(len(groups)), [group.size for group in groups])[kept]
    found = {}
    for column in columns:
        bands = segments(column, cells[column.name][rows], member)
        counts = np.array([np.bincount(segment.rows, minlength=len(groups)) for segment in bands])
        counts = counts[:, counts.any(axis=0)]
        if min(counts.shape) > 1 and chi2_contingency(counts)[1] < 0.01:  # pyright: ignore[reportOperatorIssue]
            found[column.name] = float(association(counts))
    return {name: size for name, size in sorted(found.items(), key=lambda item: -item[1]) if size >= _WEAKEST_PROXY}
