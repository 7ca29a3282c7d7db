"""A model's view of a whole table: decisions and importance over any cohort."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..models.cases.typed import Cases, outcomes, table_hash
from ..models.columns.conditions import Condition, strength_of
from ..models.protocol import RiskModel
from .bulk import rows_at_once, top_factors
from .scoring import Scorer
from .what_if import Change, apply_to_rows, read_with

_ROWS_AT_ONCE = 16_384
PRINCIPAL_REASONS = 4


@dataclass(frozen=True)
class Importance:
    feature: str
    size: float
    """The mean absolute share, in logits."""
    lean: float | None = None
    """The mean share: positive where it mostly raises the cohort's risk."""


def thinned(rows: np.ndarray, most: int | None) -> np.ndarray:
    """At most `most` of the rows, evenly spaced. All of them if `most` is None."""
    return rows[:: -(-len(rows) // most)] if most else rows


def is_training_table(model: RiskModel, cases: Cases) -> bool:
    known = outcomes(model, cases.cells)
    if known is None or (labelled := ~np.isnan(known)).sum() != model.training.rows:
        return False
    cells = cases.cells if labelled.all() else cases.take(labelled)
    return table_hash(cells, [*model.inputs, model.target.name]) == model.training.table_hash


class Population:
    """A table of cases scored once, to answer questions about any cohort. `rows` are always positions in it."""

    def __init__(self, scorer: Scorer, cases: Cases) -> None:
        self.scorer, self.model, self.cases = scorer, scorer.model, cases
        self._encoded = self.model.encoded(cases.cells)
        self.logits = self.model.logits(self._encoded)
        self.is_risky = self.logits > scorer.cutoff_logit
        self.outcomes = outcomes(self.model, cases.cells)
        self.most_rows_shared = self.model.most_rows_shared

    @cached_property
    def risks(self) -> np.ndarray:
        return self.model.risks(self.logits)

    @cached_property
    def is_training_table(self) -> bool:
        return is_training_table(self.model, self.cases)

    def reasons(self, rows: np.ndarray) -> np.ndarray:
        """For each rank and row, the position among the inputs of what `score` gives as that reason, or -1."""
        cells = {name: self.cases.cells[name][rows] for name in self.model.inputs}
        return top_factors(self.scorer, cells, PRINCIPAL_REASONS)[1]

    def meeting(self, condition: Condition) -> np.ndarray:
        """For each case, whether it meets a joint condition."""
        return strength_of(condition, self._encoded)

    def blocks(self, rows: np.ndarray, changes: Sequence[Change] = ()) -> Iterator[dict[str, Any]]:
        """The encoded rows under the changes, in blocks of the size that the model is quickest on."""
        changed = read_with(self.model, (change.feature for change in changes)) & set(self.cases.cells)
        size = rows_at_once(self.model) if self.most_rows_shared else _ROWS_AT_ONCE
        for first in range(0, len(rows), size):
            block = rows[first : first + size]
            block = slice(block[0], block[-1] + 1) if block[-1] - block[0] == len(block) - 1 else block
            cells = apply_to_rows(self.model, {name: self.cases.cells[name][block] for name in changed}, changes)
            yield {name: column[block] for name, column in self._encoded.items()} | self.model.encoded(cells)

    def logits_of(self, rows: np.ndarray, changes: Sequence[Change] = ()) -> np.ndarray:
        if not changes:
            return self.logits[rows]
        return np.concatenate([self.model.logits(block) for block in self.blocks(rows, changes)])

    def assessed(self, rows: np.ndarray, changes: Sequence[Change] = ()) -> tuple[np.ndarray, np.ndarray]:
        """Whether each row is high risk after the changes, and its risk."""
        logits = self.logits_of(rows, changes)
        return logits > self.scorer.cutoff_logit, self.model.risks(logits)

    def importance(self, rows: np.ndarray, changes: Sequence[Change] = ()) -> tuple[Importance, ...]:
        totals, rows = {name: np.zeros(2) for name in self.model.inputs}, thinned(rows, self.model.most_rows_shared)
        for block in self.blocks(rows, changes):
            _, shares = self.model.shares(block, self.scorer.reference)
            for name, total in totals.items():
                total += np.abs(shares[name]).sum(), shares[name].sum()
        found = [Importance(name, *(total / len(rows)).tolist()) for name, total in totals.items()]
        return tuple(sorted(found, key=lambda importance: -importance.size))


def stored_importance(scorer: Scorer) -> tuple[Importance, ...]:
    """From the training table, for when no cases are at hand."""
    by_size = sorted(scorer.model.training.importance.items(), key=lambda item: -item[1])
    return tuple(Importance(name, size) for name, size in by_size)
