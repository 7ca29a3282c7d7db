"""How a named factor bears on one case and in general, and why two cases differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..models.columns.column import Value
from ..models.protocol import ArgumentTree, RiskModel
from .scoring import NEGLIGIBLE, Case, Reason, Scorer, Verdict, reason
from .shares import factors, ranked
from .sweep import ordinary_categories

Trend = Literal["rises", "falls", "bends", "flat", "categories"]
_MOST_POINTS = 25


@dataclass(frozen=True)
class General:
    """How a feature bears on the risk in general.

    In a CAM the trend holds for every case. In a joint condition, and in other models, it holds on average.
    """

    trend: Trend
    safest: Value
    riskiest: Value
    rank: int
    """Its rank among the features, by mean absolute share in the training data."""


@dataclass(frozen=True)
class Effect:
    node: str
    value: Value
    share: Reason | None
    """None where the node makes no difference to this case."""
    rank: int | None
    """Its rank among the features that push the risk the same way. None for a concept, or if `share` is None."""
    general: General | None
    """None for a concept."""


def shape_points(model: RiskModel, name: str) -> Sequence[float]:
    """Where to draw a numeric feature's shape: its turning points or, if too costly to score, some percentiles."""
    points = model.turning_points(name)
    is_costly = model.argument_tree is None and len(points) > _MOST_POINTS
    return sorted(set(model.profiles[name].percentiles[:: 100 // _MOST_POINTS])) if is_costly else points


def shape(model: RiskModel, name: str, values: Sequence[Value] = ()) -> dict[Value, float]:
    """What the feature adds toward risk in general, at these values or else at its points or categories."""
    values = values or (shape_points if model.column[name].is_numeric else ordinary_categories)(model, name)
    return dict(zip(values, model.heights(name, values).tolist(), strict=True))


def general(model: RiskModel, name: str) -> General:
    heights, column = shape(model, name), model.column[name]
    rank = 1 + sum(size > model.training.importance.get(name, 0) for size in model.training.importance.values())
    steps = np.diff(list(heights.values()))
    if not heights or np.ptp(list(heights.values())) <= NEGLIGIBLE:
        return General("flat", None, None, rank)
    trend: Trend = "rises" if (steps >= -NEGLIGIBLE).all() else "falls" if (steps <= NEGLIGIBLE).all() else "bends"
    if not column.is_numeric and (column.kind != "ordered" or set(heights) - set(column.values)):
        trend = "categories"
    return General(trend, min(heights, key=heights.__getitem__), max(heights, key=heights.__getitem__), rank)


def turn_of(model: ArgumentTree, name: str) -> tuple[Value, bool]:
    """The value at which a shape with one bend turns, and whether that is a peak rather than a trough."""
    leaf, column = model.leaves[name], model.column[name]
    points = leaf.knots or [category for category in column.values if category not in column.codes]
    heights = np.array([leaf.strength(point) for point in points])
    is_a_peak = bool(heights.max() - max(heights[[0, -1]]) > min(heights[[0, -1]]) - heights.min())
    return points[int(heights.argmax() if is_a_peak else heights.argmin())], is_a_peak


def effect(scorer: Scorer, case: Case, node: str) -> Effect:
    size = scorer.model.shares_of(case, scorer.reference)[node]
    share = reason(node, size) if abs(size) > NEGLIGIBLE else None
    if node not in scorer.model.inputs:
        return Effect(node, None, share, None, None)
    same_side = [factor.node for factor in factors(scorer, case) if share and factor.side == share.side]
    return Effect(
        node, case.get(node), share, same_side.index(node) + 1 if share else None, general(scorer.model, node)
    )


@dataclass(frozen=True)
class Comparison:
    first: Verdict
    second: Verdict
    differences: tuple[Reason, ...]
    """Largest first. Each is positive if it makes the first case riskier, and they sum to the gap in logits."""


def compare(scorer: Scorer, first: Case, second: Case) -> Comparison:
    differences = ranked(scorer.model.differences(first, second), "risky")
    by_size = sorted(differences, key=lambda difference: -abs(difference.contribution))
    return Comparison(scorer.verdict(first), scorer.verdict(second), tuple(by_size))
