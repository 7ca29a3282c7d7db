"""Pairs of features whose joint effect on the logit is not the sum of their separate effects."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from ..models.protocol import DECISION, RiskModel
from .population import Population, thinned
from .scoring import NEGLIGIBLE

_ROWS_FOR_A_CAM, _FEATURES_FOR_A_CAM = 1_000, 30
_ROWS, _FEATURES = 200, 10
_ROUNDING = 1e-3
"""A gap this small may be only the rounding error of a library that computes in float32."""


@dataclass(frozen=True)
class Interaction:
    first: str
    second: str
    size: float
    """The mean absolute gap, in logits, between their joint effect and the sum of their separate effects."""
    in_risk: float
    """The same gap, as a difference of risks."""


@dataclass(frozen=True)
class Interactions:
    pairs: tuple[Interaction, ...]
    rows: int
    features: int
    """How many of the most important features were checked."""


def _pairs(
    model: RiskModel, groups: Sequence[Sequence[str]], among: Sequence[str], logits_with: Callable[..., np.ndarray]
) -> Iterator[Interaction]:
    """The interaction of each pair within a group.

    With `among`, only the pairs with its one feature, or of two of its features.
    `logits_with` scores the rows with only the named features at their real values.
    """
    alone = cache(logits_with)
    for first, second in (pair for group in groups for pair in combinations(group, 2)):
        if len(set(among) & {first, second}) >= min(len(among), 2):
            joint, added = logits_with(first, second), alone(first) + alone(second) - alone()
            gaps = (joint - added, model.risks(joint) - model.risks(added))
            yield Interaction(first, second, *(float(np.abs(gap).mean()) for gap in gaps))


def interactions(population: Population, rows: np.ndarray, among: Sequence[str] = ()) -> Interactions:
    """Interacting pairs among the most important features, strongest first.

    In a CAM, effects are measured from its reference, and only features under one concept can interact. In other models
    they are measured from another row of the table.
    """
    model, is_cam = population.model, population.model.argument_tree is not None
    rows, most = thinned(rows, _ROWS_FOR_A_CAM if is_cam else _ROWS), _FEATURES_FOR_A_CAM if is_cam else _FEATURES
    [encoded] = population.blocks(rows)
    if is_cam:
        start, by_importance = population.scorer.reference, [found.feature for found in population.importance(rows)]
        tops = [top for top in model.children[DECISION] if top in model.concepts]
    else:
        others = np.random.default_rng(0).integers(population.cases.rows, size=len(rows))
        start, tops = model.encoded(population.cases.take(others)), [DECISION]
        by_importance = sorted(model.inputs, key=lambda name: -model.training.importance[name])
    groups = [[name for name in model.features_under(top) if name in (*by_importance[:most], *among)] for top in tops]
    found = _pairs(model, groups, among, lambda *names: model.logits(start | {name: encoded[name] for name in names}))
    kept = (pair for pair in found if pair.size > (NEGLIGIBLE if is_cam else _ROUNDING))
    return Interactions(tuple(sorted(kept, key=lambda pair: -pair.size)), len(rows), most)


@dataclass(frozen=True)
class Joint:
    name: str
    cases: int
    """The number of cases that meet the joint condition."""
    risk: float
    risk_without: float
    """Their mean risk, were the condition left out of the model."""


def joint_effects(population: Population, rows: np.ndarray, among: Sequence[str] = ()) -> list[Joint]:
    """The joint conditions on these columns that some of the rows meet, sorted by how much they move the risks."""
    if (tree := population.model.argument_tree) is None:
        return []
    wanted = {
        name: clauses for name, clauses in tree.conditions.items() if set(among) <= set(tree.features_under(name))
    }
    found = []
    for name, condition in wanted.items():
        logits = population.logits[rows[population.meeting(condition)[rows]]]
        if len(logits):
            risks = (float(tree.risks(values).mean()) for values in (logits, logits - tree.decision.weights[name]))
            found.append(Joint(name, len(logits), *risks))
    return sorted(found, key=lambda joint: -joint.cases * abs(joint.risk - joint.risk_without))
