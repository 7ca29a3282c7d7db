"""A CAM's view of a whole table: decisions, importance and interactions over any cohort."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from ..models.cam import Strengths, sigmoid
from ..models.cases import Cases, outcomes, table_hash
from .cohorts import Decisions
from .scoring import NEGLIGIBLE, Scorer
from .what_if import Change, apply_to_rows

_ROWS_AT_ONCE = 16_384
_ROWS_FOR_INTERACTIONS = 1_000
FEATURES_FOR_INTERACTIONS = 30


@dataclass(frozen=True)
class Importance:
    feature: str
    size: float
    """The mean absolute share, in logits."""
    lean: float | None = None
    """The mean share: positive where it mostly raises the cohort's risk."""


@dataclass(frozen=True)
class Interaction:
    first: str
    second: str
    size: float
    """The mean absolute gap, in logits, between their joint effect and the sum of their own."""


class Population:
    def __init__(self, scorer: Scorer, cases: Cases) -> None:
        self.scorer, self.model, self.cases = scorer, scorer.model, cases
        self._strengths = self.model.leaf_strengths_of_rows(cases.cells)
        self.logits: np.ndarray = self.model.logits(self._strengths)
        self.is_risky = self.logits > scorer.cutoff_logit
        self.outcomes = outcomes(self.model, cases.cells)

    @cached_property
    def is_training_table(self) -> bool:
        if self.outcomes is None or (labelled := ~np.isnan(self.outcomes)).sum() != self.model.training.rows:
            return False
        cells = self.cases.cells if labelled.all() else self.cases.take(labelled)
        return table_hash(cells, [*self.model.leaves, self.model.target.name]) == self.model.training.table_hash

    def _blocks(self, rows: np.ndarray, changes: Sequence[Change]) -> list[Strengths]:
        """The leaves' strengths under the changes, in blocks small enough for the processor's cache."""
        changed = {change.feature for change in changes} & set(self.model.leaves)
        blocks = []
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            block = rows[first : first + _ROWS_AT_ONCE]
            block = slice(block[0], block[-1] + 1) if block[-1] - block[0] == len(block) - 1 else block
            cells = apply_to_rows(self.model.column, {name: self.cases.cells[name][block] for name in changed}, changes)
            strengths = {name: column[block] for name, column in self._strengths.items()}
            blocks.append(strengths | {name: self.model.leaves[name].strengths(cells[name]) for name in changed})
        return blocks

    def logits_of(self, rows: np.ndarray, changes: Sequence[Change] = ()) -> np.ndarray:
        if not changes:
            return self.logits[rows]
        return np.concatenate([self.model.logits(block) for block in self._blocks(rows, changes)])

    def decisions(self, rows: np.ndarray, changes: Sequence[Change] = ()) -> Decisions:
        logits = self.logits_of(rows, changes)
        return Decisions(len(rows), int((logits > self.scorer.cutoff_logit).sum()), float(sigmoid(logits).mean()))

    def importance(self, rows: np.ndarray, changes: Sequence[Change] = ()) -> tuple[Importance, ...]:
        totals = {name: np.zeros(2) for name in self.model.leaves}
        for block in self._blocks(rows, changes):
            _, shares = self.model.shares(block, self.scorer.reference)
            for name, total in totals.items():
                total += np.abs(shares[name]).sum(), shares[name].sum()
        found = [Importance(name, *(total / len(rows)).tolist()) for name, total in totals.items()]
        return tuple(sorted(found, key=lambda importance: -importance.size))

    def interactions(self, rows: np.ndarray, among: Sequence[str] = ()) -> tuple[int, tuple[Interaction, ...]]:
        """The rows used, and the pairs that interact. Only features under one concept can: the rest just add."""
        rows = rows[:: -(-len(rows) // _ROWS_FOR_INTERACTIONS)]
        model, [strengths] = self.model, self._blocks(rows, ())
        weightiest = [found.feature for found in self.importance(rows)][:FEATURES_FOR_INTERACTIONS]

        def logits_with(*names: str) -> np.ndarray:
            moved = self.scorer.reference | {name: strengths[name] for name in names}
            return model.logits(moved)

        found = []
        for top in filter(model.concepts.__contains__, model.decision.weights):
            features = [name for name in model.features_under(top) if name in weightiest or name in among]
            alone = {name: logits_with(name) - logits_with() for name in features}
            for first, second in combinations(features, 2):
                if len(set(among) & {first, second}) >= min(len(among), 2):
                    gap = logits_with(first, second) - logits_with() - alone[first] - alone[second]
                    found.append(Interaction(first, second, float(np.abs(gap).mean())))
        return len(rows), tuple(sorted((pair for pair in found if pair.size > NEGLIGIBLE), key=lambda pair: -pair.size))


def stored_importance(scorer: Scorer) -> tuple[Importance, ...]:
    """From the training table, for when no cases are at hand."""
    by_size = sorted(scorer.model.training.importance.items(), key=lambda item: -item[1])
    return tuple(Importance(name, size) for name, size in by_size)
