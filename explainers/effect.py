"""How a named factor bears on one case and in general, and why two cases differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..models.cam import CAM
from ..models.columns import Value
from .scoring import NEGLIGIBLE, Case, Reason, Scorer, Verdict, reason
from .shares import factors, node_shares, ranked
from .sweep import ordinary_categories

Trend = Literal["rises", "falls", "bends", "flat", "categories"]


@dataclass(frozen=True)
class General:
    """A feature's bearing on the risk, which is the same way round in every case."""

    trend: Trend
    safest: Value
    riskiest: Value
    rank: int
    """Among the features, by mean absolute share in the training data."""


@dataclass(frozen=True)
class Effect:
    node: str
    value: Value
    share: Reason | None
    """None where the node makes no difference to this case."""
    rank: int | None
    """Among the features on its side."""
    general: General | None
    """None for a concept."""


def shape(model: CAM, name: str, values: Sequence[Value] = ()) -> dict[Value, float]:
    """What the leaf adds toward risk, against its median, at these values or else at each knot or category."""
    leaf = model.leaves[name]
    weight = abs(model.arguments[model.parent[name]].weights[name]) * model.risk_sign[name]
    values = values or (leaf.knots if model.column[name].is_numeric else ordinary_categories(model, name))
    return {value: weight * (leaf.strength(value) - leaf.unseen) for value in values}


def general(model: CAM, name: str) -> General:
    heights, column = shape(model, name), model.column[name]
    rank = 1 + sum(size > model.training.importance.get(name, 0) for size in model.training.importance.values())
    steps = np.diff(list(heights.values()))
    if not heights or np.ptp(list(heights.values())) <= NEGLIGIBLE:
        return General("flat", None, None, rank)
    trend: Trend = "rises" if (steps >= -NEGLIGIBLE).all() else "falls" if (steps <= NEGLIGIBLE).all() else "bends"
    if not column.is_numeric and (column.kind != "ordered" or set(heights) - set(column.values)):
        trend = "categories"
    return General(trend, min(heights, key=heights.__getitem__), max(heights, key=heights.__getitem__), rank)


def effect(scorer: Scorer, case: Case, node: str) -> Effect:
    size = node_shares(scorer, case)[node]
    share = reason(node, size) if abs(size) > NEGLIGIBLE else None
    if node not in scorer.model.leaves:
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
    """By size. Each is toward risk in the first case, and together they make the gap between the logits."""


def compare(scorer: Scorer, first: Case, second: Case) -> Comparison:
    model = scorer.model
    _, shares = model.shares(model.leaf_strengths(first), model.leaf_strengths(second))
    differences = ranked({name: float(shares[name]) for name in model.leaves}, "risky")
    by_size = sorted(differences, key=lambda difference: -abs(difference.contribution))
    return Comparison(scorer.verdict(first), scorer.verdict(second), tuple(by_size))
