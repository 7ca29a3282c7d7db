"""Fitting a tree of shaped leaves to some rows. A wide one is fitted a block of its arguments at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...base.logistic import logit, sigmoid
from ...learning.dataset import Dataset
from ...learning.tree import Tree, nodes_under
from ...protocol import DECISION
from .growth import Parameters
from .newton import Located, Node, Problem, contributions
from .shapes import Shape

_AT_ONCE, _IN_A_BLOCK = 800, 300
"""A tree with more parameters than the first is fitted in blocks of about the second: a step costs their square."""
_STEPS_IN_A_BLOCK, _PASSES_OVER_THE_BLOCKS = 2, 2


@dataclass(frozen=True)
class Rows:
    """Rows of a table, with each value located between the knots of its feature's shape."""

    shapes: dict[str, Shape]
    located: Located
    is_risky: np.ndarray
    weights: np.ndarray | float

    @classmethod
    def of(cls, shapes: dict[str, Shape], data: Dataset, earlier: "Rows | None" = None) -> "Rows":
        """Locate the rows. `earlier` holds the same rows, and saves that work for the shapes that have not changed."""
        kept = (
            {name: places for name, places in earlier.located.items() if earlier.shapes[name] is shapes.get(name)}
            if earlier
            else {}
        )
        located = {name: kept.get(name) or shape.locate(data.cells[name]) for name, shape in shapes.items()}
        return cls(dict(shapes), located, data.is_risky, 1.0 if data.weights is None else data.weights)

    def sum_of(self, tree: Tree, parameters: Parameters, nodes: Sequence[str]) -> np.ndarray:
        parts = (contributions(tree, self.shapes, self.located, parameters, node) for node in nodes)
        return sum(parts, np.zeros(len(self.is_risky)))

    def logits(self, tree: Tree, parameters: Parameters) -> np.ndarray:
        return self.sum_of(tree, parameters, [DECISION])

    def slopes(self, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first and second derivative of each row's loss with respect to its logit."""
        risks = sigmoid(logits)
        return self.weights * (risks - self.is_risky), self.weights * risks * (1 - risks)

    def loss(self, logits: np.ndarray) -> float:
        return float((self.weights * np.logaddexp(0, np.where(self.is_risky, -logits, logits))).sum())

    @property
    def flat(self) -> Tree:
        """The tree without concepts: every shape is a child of the decision."""
        return {DECISION: tuple(self.shapes)}

    def initial_parameters(self) -> Parameters:
        """Parameters that give every row the base rate as its risk."""
        rate = float(np.mean(self.weights * self.is_risky) / np.mean(self.weights))
        return {name: Node(np.zeros(shape.size)) for name, shape in self.shapes.items()} | {
            DECISION: Node(np.array([logit(rate)]))
        }

    def problem(self, tree: Tree, free: Sequence[str], parameters: Parameters, logits: np.ndarray) -> Problem:
        """The problem of fitting only the `free` children of the decision. `logits` are those of the `parameters`."""
        subtree = tree | {DECISION: tuple(free)}
        return Problem(
            subtree, self.shapes, self.located, self.is_risky, logits - self.logits(subtree, parameters), self.weights
        )

    def _blocks(self, tree: Tree) -> Iterator[list[str]]:
        sizes = {
            top: sum(self.shapes[n].size for n in nodes_under(tree, top) if n in self.shapes) for top in tree[DECISION]
        }
        block: list[str] = []
        for top in sizes:
            if sum(sizes.values()) > _AT_ONCE and sum(map(sizes.__getitem__, block)) >= _IN_A_BLOCK:
                yield block
                block = []
            block.append(top)
        yield block

    def solved(
        self, tree: Tree, start: Parameters, steps: int, tunes_penalties: bool, on_step: Callable[[], object]
    ) -> Parameters:
        """The parameters after up to `steps` Newton steps from `start`. A wide tree takes a fixed number in each block.

        With `tunes_penalties`, each feature's penalty is estimated from these rows, and otherwise kept as in `start`.
        """
        blocks = list(self._blocks(tree))
        if len(blocks) == 1:
            return Problem(tree, self.shapes, self.located, self.is_risky, 0, self.weights).solve(
                start, steps, tunes_penalties, on_step
            )
        parameters, logits = dict(start), self.logits(tree, start)
        for block in blocks * _PASSES_OVER_THE_BLOCKS:
            subtree = tree | {DECISION: tuple(block)}
            fixed = logits - self.logits(subtree, parameters)
            parameters |= self.problem(tree, block, parameters, logits).solve(
                parameters, _STEPS_IN_A_BLOCK, tunes_penalties
            )
            logits = fixed + self.logits(subtree, parameters)
            on_step()
        return parameters
