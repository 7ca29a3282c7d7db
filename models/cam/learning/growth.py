"""Stacking layers of concepts: mine candidates, judge each by field-wise learning, keep or drop it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ...arguments import Argument, Evidence, Leaf
from ...base import limits
from ...base.errors import Notify
from ...learning.auc import auc, auc_error
from ...learning.dataset import Dataset
from ...learning.mining import Mining
from ...learning.naming import unique_name
from ...learning.tree import Tree, with_concept
from ...protocol import DECISION

Parameters = dict[str, Any]
"""What has been learned, under the name of the node that it belongs to."""


class Learner(Protocol):
    """A way to learn numbers for a tree from the rows that it was made with."""

    def link(self, tree: Tree, start: Parameters) -> Parameters:
        """Learn the decision (equation 4), and whatever `start` lacks."""
        ...

    def add(self, tree: Tree, concept: str, start: Parameters) -> Parameters:
        """Learn one new concept while the rest stays fixed (equation 5). Returns only what changed."""
        ...

    def logits_of(self, data: Dataset) -> Callable[[Tree, Parameters], np.ndarray]:
        """A function that gives these rows' logits under any tree and parameters."""
        ...

    def export(self, tree: Tree, parameters: Parameters) -> tuple[dict[str, Leaf], dict[str, Argument]]:
        """The leaves and arguments of a `CAM` that computes the same logits."""
        ...


@dataclass(frozen=True)
class Grown:
    """A fitted tree, with the evidence for each mined concept and its logits on the held-out rows."""

    tree: Tree
    parameters: Parameters
    evidence: dict[str, Evidence]
    validation_logits: np.ndarray


def grow(learner: Learner, tree: Tree, validation: Dataset, mining: Mining | None, notify: Notify) -> Grown:
    logits_of = learner.logits_of(validation)
    labels = {column.name: column.label for column in validation.features}
    descriptions = {column.name: column.description for column in validation.features}
    taken = [text for column in (*validation.columns, validation.target) for text in (column.name, column.label)]

    def linked(tree: Tree, start: Parameters, evidence: dict[str, Evidence]) -> Grown:
        parameters = learner.link(tree, start)
        return Grown(tree, parameters, evidence, logits_of(tree, parameters))

    def compared(logits: np.ndarray, base: Grown, similarity: float) -> Evidence:
        noise = auc_error(validation.is_risky, logits, base.validation_logits)
        before, after = auc(validation.is_risky, base.validation_logits), auc(validation.is_risky, logits)
        return Evidence(similarity, before, after, noise if mining and mining.allows_for_noise else 0.0)

    current = linked(tree, {}, {})
    for layer in range(min(mining.layers, limits.TREE_DEPTH - 1) if mining else 0):
        assert mining
        loose = [node for node in current.tree[DECISION] if node in descriptions]
        groups = mining.groups([descriptions[node] for node in loose]) if len(loose) > 2 else []
        tree, parameters, evidence = current.tree, dict(current.parameters), dict(current.evidence)
        for number, group in enumerate(groups, 1):
            children = [loose[member] for member in group.members]
            name = unique_name(mining.names([labels[child] for child in children]), [*taken, *tree, "decision"])
            trial = with_concept(current.tree, name, children)
            learned = learner.add(trial, name, current.parameters)
            found = compared(logits_of(trial, current.parameters | learned), current, group.similarity)
            fate = "kept" if _holds(found) else "dropped"
            notify(f"Layer {layer + 1}, concept {number} of {len(groups)}: {name}, {fate}")
            if _holds(found):
                tree, evidence[name] = with_concept(tree, name, children), found
                parameters |= learned
                labels[name] = descriptions[name] = name
        if tree is current.tree:
            break
        stacked = linked(tree, parameters, evidence)
        # The paper's second end condition. The layer that met it is the last one, and stays.
        has_fallen = not _holds(compared(stacked.validation_logits, current, 0.0))
        current = stacked
        if has_fallen:
            break
    return current


def _holds(evidence: Evidence) -> bool:
    """The keep rule, equation 3."""
    return evidence.auc_with >= evidence.auc_without - evidence.tolerance
