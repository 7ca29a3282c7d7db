"""Pairs of features whose joint effect on the logit is not the sum of their own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from ..models.protocol import DECISION, RiskModel
from .population import Population, thinned
from .scoring import NEGLIGIBLE

_ROWS_OF_A_TREE, _FEATURES_OF_A_TREE = 1_000, 30
_ROWS, _FEATURES = 200, 10
_ROUNDING = 1e-3
"""Of a library that computes in float32."""


@dataclass(frozen=True)
class Interaction:
    first: str
    second: str
    size: float
    """The mean absolute gap, in logits, between their joint effect and the sum of their own."""
    in_risk: float
    """The same gap, as a difference of risks."""


@dataclass(frozen=True)
class Interactions:
    pairs: tuple[Interaction, ...]
    rows: int
    features: int
    """How many of the weightiest were checked."""


def _pairs(
    model: RiskModel, groups: Sequence[Sequence[str]], among: Sequence[str], logits_with: Callable[..., np.ndarray]
) -> Iterator[Interaction]:
    alone = cache(logits_with)
    for first, second in (pair for group in groups for pair in combinations(group, 2)):
        if len(set(among) & {first, second}) >= min(len(among), 2):
            joint, added = logits_with(first, second), alone(first) + alone(second) - alone()
            gaps = (joint - added, model.risks(joint) - model.risks(added))
            yield Interaction(first, second, *(float(np.abs(gap).mean()) for gap in gaps))


def interactions(population: Population, rows: np.ndarray, among: Sequence[str] = ()) -> Interactions:
    """A CAM's features move from its reference, and can interact only under one concept. Those of another model
    move from the values of another row of the table."""
    model, is_tree = population.model, population.model.argument_tree is not None
    rows, most = thinned(rows, _ROWS_OF_A_TREE if is_tree else _ROWS), _FEATURES_OF_A_TREE if is_tree else _FEATURES
    [own] = population.blocks(rows)
    if is_tree:
        start, weightiest = population.scorer.reference, [found.feature for found in population.importance(rows)]
        tops = [top for top in model.children[DECISION] if top in model.concepts]
    else:
        others = np.random.default_rng(0).integers(population.cases.rows, size=len(rows))
        start, tops = model.encoded(population.cases.take(others)), [DECISION]
        weightiest = sorted(model.inputs, key=lambda name: -model.training.importance[name])
    groups = [[name for name in model.features_under(top) if name in (*weightiest[:most], *among)] for top in tops]
    found = _pairs(model, groups, among, lambda *names: model.logits(start | {name: own[name] for name in names}))
    kept = (pair for pair in found if pair.size > (NEGLIGIBLE if is_tree else _ROUNDING))
    return Interactions(tuple(sorted(kept, key=lambda pair: -pair.size)), len(rows), most)


@dataclass(frozen=True)
class Joint:
    name: str
    cases: int
    """Those that meet it."""
    risk: float
    risk_without: float
    """Their mean risk, were the condition left out of the model."""


def joint_effects(population: Population, rows: np.ndarray, among: Sequence[str] = ()) -> list[Joint]:
    """The joint conditions on these columns that some of the rows meet, those that move the risks most first."""
    if (tree := population.model.argument_tree) is None:
        return []
    wanted = {name: own for name, own in tree.conditions.items() if set(among) <= set(tree.features_under(name))}
    found = []
    for name, condition in wanted.items():
        logits = population.logits[rows[population.meeting(condition)[rows]]]
        if len(logits):
            risks = (float(tree.risks(own).mean()) for own in (logits, logits - tree.decision.weights[name]))
            found.append(Joint(name, len(logits), *risks))
    return sorted(found, key=lambda own: -own.cases * abs(own.risk - own.risk_without))
