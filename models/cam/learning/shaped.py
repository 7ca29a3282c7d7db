"""The default method: leaves with learned shapes, fitted jointly with the concepts and conditions above them."""

from collections.abc import Callable

import numpy as np

from ...arguments import Argument, Leaf
from ...learning.dataset import Dataset
from ...learning.tree import Tree
from ...protocol import DECISION
from .design import Design
from .growth import Parameters
from .newton import Node

_JOINT_STEPS, _TRIAL_STEPS = 7, 4
_NEW_CONCEPT = Node(np.array([0.0, 4.0]))
"""The logistic function's slope is 1/4 at its centre, so a concept of weight 4 starts out changing little."""


class _Logits:
    """Computes some rows' logits under a tree. Trial trees differ in few arguments, so the others are cached."""

    def __init__(self, design: Design, data: Dataset) -> None:
        self.rows, self._known = design.rows_of(data), dict[str, tuple[Node, np.ndarray]]()
        self._total = np.zeros(len(data.is_risky))

    def __call__(self, tree: Tree, parameters: Parameters) -> np.ndarray:
        tops = set(tree[DECISION])
        for top in [top for top, (node, _) in self._known.items() if top not in tops or node is not parameters[top]]:
            self._total -= self._known.pop(top)[1]
        for top in (top for top in tree[DECISION] if top not in self._known):
            self._known[top] = parameters[top], self.rows.sum_of(tree, parameters, [top])
            self._total += self._known[top][1]
        return self._total + parameters[DECISION].values[0]


class ShapedLearner:
    def __init__(self, design: Design, data: Dataset, on_step: Callable[[], object], tunes_penalties: bool) -> None:
        """With `tunes_penalties`, each shape's penalty is set again for these rows."""
        self._tunes_penalties = tunes_penalties
        self._design, self._logits, self._on_step = design, _Logits(design, data), on_step

    def link(self, tree: Tree, start: Parameters) -> Parameters:
        if not start and len(tree) == 1:
            return self._design.parameters
        rows, start = self._logits.rows, dict.fromkeys(tree, _NEW_CONCEPT) | (start or self._design.parameters)
        if self._tunes_penalties:
            flat = rows.solved(rows.flat, self._design.parameters, _TRIAL_STEPS, True, self._on_step)
            if len(tree) == 1:
                return flat
            start |= {name: Node(start[name].values, flat[name].penalty) for name in rows.shapes}
        return rows.solved(tree, start, _JOINT_STEPS, False, self._on_step)

    def add(self, tree: Tree, concept: str, start: Parameters) -> Parameters:
        start = start | {concept: _NEW_CONCEPT}
        return self._logits.rows.problem(tree, [concept], start, self._logits(tree, start)).solve(
            start, _TRIAL_STEPS, False
        )

    def logits_of(self, data: Dataset) -> Callable[[Tree, Parameters], np.ndarray]:
        return _Logits(self._design, data)

    def export(self, tree: Tree, parameters: Parameters) -> tuple[dict[str, Leaf], dict[str, Argument]]:
        leaves, weights, offsets = {}, {}, {}
        for name, shape in self._design.shapes.items():
            if name in self._design.conditions:
                offsets[name], weights[name] = shape.heights(parameters[name].values).tolist()
            else:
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
