"""Two versions of a policy on the same cases: who changes sides, and how well each version ranks."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ..models.learning.auc import auc, auc_error
from ..models.policy.file import OUTCOMES, Outcome
from ..models.policy.policy import Version
from ..models.protocol import RiskModel

_MANY_MORE_GAPS = 0.25
_FEWEST_OF_A_KIND = 10
"""With fewer bad outcomes or good ones, a standard error says nothing."""


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


@dataclass(frozen=True)
class Trial:
    """What one version makes of every case, whatever its date. An outcome is a place in `OUTCOMES`."""

    version: Version
    cells: dict[str, Any]
    outcomes: np.ndarray
    logits: np.ndarray


@dataclass(frozen=True)
class Move:
    """The cases to which the first version gives `start`, and the second `end`. The two may be the same."""

    start: Outcome
    end: Outcome
    cases: int
    known: int
    """Those whose true outcome is known."""
    bad: int


@dataclass(frozen=True)
class Turnout:
    """How the cases of some moves turned out."""

    cases: int
    known: int
    bad_rate: float | None

    @classmethod
    def of(cls, moves: list[Move]) -> "Turnout":
        known = sum(move.known for move in moves)
        return cls(sum(move.cases for move in moves), known, _share(sum(move.bad for move in moves), known))


class Comparison:
    """Two versions' trials, on some `rows`. `truths` are 1 (bad), 0, or NaN (unknown)."""

    def __init__(self, first: Trial, second: Trial, truths: np.ndarray, rows: np.ndarray) -> None:
        pairs, truth = len(OUTCOMES) * first.outcomes[rows] + second.outcomes[rows], truths[rows]
        is_known, size = ~np.isnan(truth), len(OUTCOMES) ** 2
        counts = zip(
            *(np.bincount(pairs[chosen], minlength=size).tolist() for chosen in (..., is_known, truth == 1)),
            strict=True,
        )
        ends = product(OUTCOMES, OUTCOMES)
        moves = [Move(*pair, *count) for pair, count in zip(ends, counts, strict=True) if count[0]]
        self.moves = sorted(moves, key=lambda move: move.start == move.end)
        """Those that change the outcome come first."""
        self._is_bad, self._logits = truth[is_known] == 1, [some.logits[rows[is_known]] for some in (first, second)]
        is_rankable = self._is_bad.any() and not self._is_bad.all()
        self.ginis = [2 * auc(self._is_bad, scores) - 1 if is_rankable else None for scores in self._logits]

    def given(self, side: int, outcome: Outcome) -> Turnout:
        """The cases to which the first (0) or the second (1) version gives this outcome."""
        return Turnout.of([move for move in self.moves if (move.start, move.end)[side] == outcome])

    def approved_only_by(self, side: int) -> Turnout:
        changed = (move for move in self.moves if move.start != move.end)
        return Turnout.of([move for move in changed if (move.start, move.end)[side] == "approved"])

    @property
    def whole(self) -> Turnout:
        return Turnout.of(self.moves)

    @property
    def changed(self) -> int:
        return sum(move.cases for move in self.moves if move.start != move.end)

    def gini_interval(self) -> tuple[float, float] | None:
        """The 95% interval of the second version's Gini less the first's, by DeLong's paired standard error."""
        first, second = self.ginis
        if first is None or second is None or min(self._is_bad.sum(), (~self._is_bad).sum()) < _FEWEST_OF_A_KIND:
            return None
        reach = 1.96 * 2 * auc_error(self._is_bad, *self._logits)
        return second - first - reach, second - first + reach


def columns_left_empty(model: RiskModel, cells: dict[str, Any], rows: np.ndarray) -> dict[str, float]:
    """The share of gaps in each input that has far more than in training, as one that is not collected has."""
    shares = {name: float(pd.isna(cells[name])[rows].mean()) for name in model.inputs}
    usual = {name: model.profiles[name].missing / max(model.training.rows, 1) for name in shares}
    return {name: share for name, share in shares.items() if share > usual[name] + _MANY_MORE_GAPS}
