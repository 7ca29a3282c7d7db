"""The default method: leaves with learned shapes, fitted jointly with the concepts above them."""

from collections.abc import Callable

import numpy as np

from .. import limits
from ..cam import DECISION, Argument, Leaf, logit
from .dataset import Dataset
from .growth import Parameters
from .newton import Located, Node, Problem, contributions
from .shapes import shape_of
from .tree import Tree

_FLAT_STEPS, _JOINT_STEPS, _TRIAL_STEPS = 8, 12, 4
_NEW_CONCEPT = Node(np.array([0.0, 4.0]))
"""The logistic function's slope is 1/4 at its centre, so a concept of weight 4 starts out changing little."""


class ShapedLearner:
    def __init__(self, data: Dataset, on_step: Callable[[], object]) -> None:
        self._is_risky, self._weights, self._on_step, counted = data.is_risky, data.weights, on_step, data.repeated()
        rarer = int(min(counted.is_risky.sum(), (~counted.is_risky).sum()))
        self._shapes = {column.name: shape_of(column, counted.cells[column.name], rarer) for column in data.features}
        size = sum(shape.size for shape in self._shapes.values())
        limits.check("the number of knots and categories to learn", size, limits.PARAMETERS)
        self._rows = self._located(data)

    def _located(self, data: Dataset) -> Located:
        return {name: shape.locate(data.cells[name]) for name, shape in self._shapes.items()}

    def _problem(self, tree: Tree, offset: np.ndarray | float = 0) -> Problem:
        return Problem(
            tree, self._shapes, self._rows, self._is_risky, offset, 1 if self._weights is None else self._weights
        )

    def link(self, tree: Tree, start: Parameters) -> Parameters:
        if not start:
            start = {name: Node(np.zeros(shape.size)) for name, shape in self._shapes.items()}
            start[DECISION] = Node(np.array([logit(float(np.average(self._is_risky, weights=self._weights)))]))
            start = self._problem({DECISION: tuple(self._shapes)}).solve(start, _FLAT_STEPS, True, self._on_step)
        if len(tree) == 1:
            return start
        return self._problem(tree).solve(dict.fromkeys(tree, _NEW_CONCEPT) | start, _JOINT_STEPS, False, self._on_step)

    def add(self, tree: Tree, concept: str, start: Parameters) -> Parameters:
        others = [node for node in tree[DECISION] if node != concept]
        fixed = sum(contributions(tree, self._shapes, self._rows, start, node) for node in others)
        return self._problem(tree | {DECISION: (concept,)}, fixed).solve(
            start | {concept: _NEW_CONCEPT}, _TRIAL_STEPS, False
        )

    def logits_of(self, data: Dataset) -> Callable[[Tree, Parameters], np.ndarray]:
        rows = self._located(data)
        return lambda tree, parameters: contributions(tree, self._shapes, rows, parameters, DECISION)

    def export(self, tree: Tree, parameters: Parameters) -> tuple[dict[str, Leaf], dict[str, Argument]]:
        leaves, weights, offsets = {}, {}, {}
        for name, shape in self._shapes.items():
            leaves[name], weights[name], offsets[name] = shape.leaf(parameters[name].values)
        for name in tree.keys() - {DECISION}:
            weights[name] = float(parameters[name].values[1])
            offsets[name] = -weights[name] / 2
        return leaves, {
            name: Argument(
                float(parameters[name].values[0] + sum(offsets[child] for child in children)),
                {child: weights[child] for child in children},
            )
            for name, children in tree.items()
        }
