"""A model's view of a whole table: decisions and importance over any cohort."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..models.cases.typed import Cases, outcomes, table_hash
from ..models.columns.conditions import Condition, strength_of
from .bulk import top_factors
from .cohorts import Decisions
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
        if self.outcomes is None or (labelled := ~np.isnan(self.outcomes)).sum() != self.model.training.rows:
            return False
        cells = self.cases.cells if labelled.all() else self.cases.take(labelled)
        return table_hash(cells, [*self.model.inputs, self.model.target.name]) == self.model.training.table_hash

    def reasons(self, rows: np.ndarray) -> np.ndarray:
        """For each rank and row, the position among the inputs of what `score` gives as that reason, or -1."""
        if len(new := rows[self._reasons[0, rows] < -1]):
            cells = {name: self.cases.cells[name][new] for name in self.model.inputs}
            self._reasons[:, new] = top_factors(self.scorer, cells, PRINCIPAL_REASONS)[1]
        return self._reasons[:, rows]

    @cached_property
    def _reasons(self) -> np.ndarray:
        """The cache of `reasons`, in which -2 marks a row that has not been worked out yet."""
        return np.full((PRINCIPAL_REASONS, self.cases.rows), -2, np.int16)

    def meeting(self, condition: Condition) -> np.ndarray:
        """For each case, whether it meets a joint condition."""
        return strength_of(condition, self._encoded)

    def blocks(self, rows: np.ndarray, changes: Sequence[Change] = ()) -> Iterator[dict[str, Any]]:
        """The encoded rows under the changes, in blocks small enough for the processor's cache."""
        changed = read_with(self.model, (change.feature for change in changes)) & set(self.cases.cells)
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            block = rows[first : first + _ROWS_AT_ONCE]
            block = slice(block[0], block[-1] + 1) if block[-1] - block[0] == len(block) - 1 else block
            cells = apply_to_rows(self.model, {name: self.cases.cells[name][block] for name in changed}, changes)
            yield {name: column[block] for name, column in self._encoded.items()} | self.model.encoded(cells)

    def logits_of(self, rows: np.ndarray, changes: Sequence[Change] = ()) -> np.ndarray:
        if not changes:
            return self.logits[rows]
        return np.concatenate([self.model.logits(block) for block in self.blocks(rows, changes)])

    def decisions(self, rows: np.ndarray, changes: Sequence[Change] = ()) -> Decisions:
        logits = self.logits_of(rows, changes)
        risky = int((logits > self.scorer.cutoff_logit).sum())
        return Decisions(len(rows), risky, float(self.model.risks(logits).mean()))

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
