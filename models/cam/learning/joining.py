"""Finding joint conditions, and jumps in a shape: each is added only if held-out rows confirm it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from ...columns.column import Direction
from ...columns.conditions import Clause, Condition, name_of
from ...learning.dataset import Dataset
from .bends import direction_of
from .clauses import BinnedColumn, ConditionSearch
from .design import PENALTY_OF_A_NEW_TERM, Design, rows_meeting
from .solving import Rows

_COLUMNS_SEARCHED, _ROUNDS, _ADDED_IN_A_ROUND, _STEPS = 16, 10, 5, 3
_LEAST_STATISTIC = 18
"""The squared z-score that a new term needs on the training rows."""
_LEAST_WHEN_HELD_OUT = 0.5
"""The z-score that it needs on held-out rows, with the same sign."""


class _Scores:
    """Score tests of the candidate terms on some rows, given the model and the terms that have been taken."""

    def __init__(self, design: Design, rows: Rows, searched: Sequence[str], met: np.ndarray) -> None:
        logits = rows.logits(rows.flat, design.parameters)
        problem = rows.problem(rows.flat, [*searched, *design.conditions], design.parameters, logits)
        self._gradient, curvature = problem.scores(design.parameters, met)
        self._curvature = curvature + PENALTY_OF_A_NEW_TERM * np.eye(len(met))

    @property
    def z_scores(self) -> np.ndarray:
        """For each candidate. It is positive if the term raises the risk."""
        return -self._gradient / np.sqrt(np.maximum(np.diag(self._curvature), 1e-3))

    def take(self, at: int) -> None:
        """Count one candidate as added, so that the others are tested only on what it leaves unexplained."""
        along = self._curvature[at] / self._curvature[at, at]
        self._gradient = self._gradient - along * self._gradient[at]
        self._curvature = self._curvature - np.outer(along, self._curvature[at])


def _awkwardness(term: Condition, share: float, is_riskier: bool) -> float:
    """A multiplier on the statistic that a term needs, so that the plainest of equivalent conditions wins."""
    negations = sum(clause.op == "not in" for clause in term)
    return (
        0.55 if len(term) == 1 else (1 + share) * 1.1**negations * 1.2 ** (len(term) - 2) * (1 if is_riskier else 1.3)
    )


def _confirmed(
    design: Design, validation: Dataset, search: ConditionSearch, found: Sequence[Condition]
) -> Iterator[tuple[Condition, bool]]:
    """The terms to add in turn, each with whether it raises the risk."""
    met, met_held_out = (np.array([rows_meeting(term, data) for term in found]) for data in (design.train, validation))
    trained = _Scores(design, design.rows, search.names, met)
    held_out = _Scores(design, design.rows_of(validation), search.names, met_held_out)
    signs = np.array(list(map(search.sign_of, found)))
    floors = _LEAST_STATISTIC * np.array(list(map(_awkwardness, found, met.mean(axis=1), trained.z_scores > 0)))
    while True:
        is_confirmed = held_out.z_scores * np.sign(trained.z_scores) >= _LEAST_WHEN_HELD_OUT
        is_allowed = is_confirmed & (trained.z_scores * signs >= 0)
        if (merits := is_allowed * trained.z_scores**2 / floors).max() < 1:
            return
        yield found[at := int(merits.argmax())], bool(trained.z_scores[at] > 0)
        trained.take(at)
        held_out.take(at)


def _prune(design: Design, most: int) -> None:
    """Drop the conditions that later ones have made redundant, and the weakest until at most `most` remain."""
    loss = design.rows.loss(design.logits)
    gains = {name: design.rows.loss(design.logits - design.part_of(name)) - loss for name in design.conditions}
    redundant = sum(gain < _LEAST_STATISTIC / 4 for gain in gains.values())
    for name in (dropped := sorted(gains, key=gains.__getitem__)[: max(len(gains) - most, redundant)]):
        design.drop(name)
    if dropped:
        design.fit(_STEPS)


def add_conditions(design: Design, validation: Dataset, most: int) -> Mapping[str, Direction]:
    """Add jumps, and at most `most` joint conditions, to the design.

    Returns the direction of each column that a condition compares with a bound.
    """
    strongest = sorted(design.shapes, key=lambda name: -np.std(design.part_of(name)))[:_COLUMNS_SEARCHED]
    directions: dict[str, Direction] = {
        name: direction_of(design, name) for name in strongest if design.shapes[name].ramps
    }
    columns = (replace(design.shapes[name].column, direction=directions.get(name)) for name in strongest)
    candidates = [
        binned for column in columns if (binned := BinnedColumn(column, design.train.cells[column.name])).clauses
    ]
    tried: set[frozenset[Clause]] = set()
    for _ in range(_ROUNDS):
        search = ConditionSearch(candidates, design.rows.slopes(design.logits))
        before, known = len(design.conditions), len(tried)
        parts = (part for term in design.conditions.values() for size in (1, 2) for part in combinations(term, size))
        seeds = dict.fromkeys([*search.pairs(), *parts]) if most else ()
        found = [*search.jumps(), *(term for seed in seeds for term in search.around(seed) if len(term) > 1)]
        new = {
            frozenset(term): term
            for term in found
            if frozenset(term) not in tried and name_of(term) not in design.train.cells
        }
        for term, is_riskier in _confirmed(design, validation, search, list(new.values())) if new else ():
            tried.add(frozenset(term))
            design.add_a_jump(term[0]) if len(term) == 1 else design.add(term, is_riskier)
            if len(design.conditions) - before == min(_ADDED_IN_A_ROUND, most or _ADDED_IN_A_ROUND):
                break
        if len(tried) == known:
            break
        design.fit(_STEPS)
        _prune(design, most)
    ordered = (clause.column for term in design.conditions.values() for clause in term if clause.op[0] in "<>")
    return {name: directions[name] for name in ordered}
