"""Finding joint conditions, and jumps in a shape: each is taken only where held-out rows bear it out."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from ...columns.column import Direction
from ...columns.conditions import Clause, Condition, name_of
from ...learning.dataset import Dataset
from .bends import direction_of
from .clauses import Offer, Screen
from .design import PENALTY_OF_A_NEW_TERM, Design, meeting
from .solving import Rows

_COLUMNS_SEARCHED, _ROUNDS, _ADDED_IN_A_ROUND, _STEPS = 16, 10, 5, 3
_LEAST_STATISTIC = 18
"""The square of a term's distance from zero in standard errors, on the rows that it was found with."""
_LEAST_WHEN_HELD_OUT = 0.5
"""In standard errors, and the same way."""


class _Scores:
    """What some rows say of each candidate term, given the model and the terms that have been taken."""

    def __init__(self, design: Design, rows: Rows, searched: Sequence[str], met: np.ndarray) -> None:
        logits = rows.logits(rows.flat, design.parameters)
        problem = rows.problem(rows.flat, [*searched, *design.conditions], design.parameters, logits)
        self._gradient, curvature = problem.scores(design.parameters, met)
        self._curvature = curvature + PENALTY_OF_A_NEW_TERM * np.eye(len(met))

    @property
    def leanings(self) -> np.ndarray:
        """In standard errors, and positive toward risk."""
        return -self._gradient / np.sqrt(np.maximum(np.diag(self._curvature), 1e-3))

    def take(self, at: int) -> None:
        along = self._curvature[at] / self._curvature[at, at]
        self._gradient = self._gradient - along * self._gradient[at]
        self._curvature = self._curvature - np.outer(along, self._curvature[at])


def _awkwardness(term: Condition, share: float, is_riskier: bool) -> float:
    """Beside the columns' own shapes, several conditions say the same. The one that is plainest to say should win."""
    negations = sum(clause.op == "not in" for clause in term)
    return (
        0.55 if len(term) == 1 else (1 + share) * 1.1**negations * 1.2 ** (len(term) - 2) * (1 if is_riskier else 1.3)
    )


def _borne_out(
    design: Design, validation: Dataset, screen: Screen, found: Sequence[Condition]
) -> Iterator[tuple[Condition, bool]]:
    """The terms to add in turn, each with whether it raises the risk."""
    met, met_apart = (np.array([meeting(term, data) for term in found]) for data in (design.train, validation))
    seen = _Scores(design, design.rows, screen.names, met)
    held_out = _Scores(design, design.rows_of(validation), screen.names, met_apart)
    ways = np.array(list(map(screen.way_of, found)))
    floors = _LEAST_STATISTIC * np.array(list(map(_awkwardness, found, met.mean(axis=1), seen.leanings > 0)))
    while True:
        is_allowed = (seen.leanings * ways >= 0) & (held_out.leanings * np.sign(seen.leanings) >= _LEAST_WHEN_HELD_OUT)
        if (merits := is_allowed * seen.leanings**2 / floors).max() < 1:
            return
        yield found[at := int(merits.argmax())], bool(seen.leanings[at] > 0)
        seen.take(at)
        held_out.take(at)


def _prune(design: Design, most: int) -> None:
    """Of conditions that later ones have made idle, and of the weakest beyond the `most`."""
    loss = design.rows.loss(design.logits)
    worths = {name: design.rows.loss(design.logits - design.part_of(name)) - loss for name in design.conditions}
    idle = sum(worth < _LEAST_STATISTIC / 4 for worth in worths.values())
    for name in (dropped := sorted(worths, key=worths.__getitem__)[: max(len(worths) - most, idle)]):
        design.drop(name)
    if dropped:
        design.fit(_STEPS)


def join(design: Design, validation: Dataset, most: int) -> Mapping[str, Direction]:
    """Returns the direction that the conditions keep to, for each column that has an order in one."""
    weightiest = sorted(design.shapes, key=lambda name: -np.std(design.part_of(name)))[:_COLUMNS_SEARCHED]
    directions: dict[str, Direction] = {
        name: direction_of(design, name) for name in weightiest if design.shapes[name].ramps
    }
    columns = (replace(design.shapes[name].column, direction=directions.get(name)) for name in weightiest)
    offers = [offer for column in columns if (offer := Offer(column, design.train.cells[column.name])).clauses]
    tried: set[frozenset[Clause]] = set()
    for _ in range(_ROUNDS):
        screen, before, known = Screen(offers, design.rows.slopes(design.logits)), len(design.conditions), len(tried)
        parts = (part for own in design.conditions.values() for size in (1, 2) for part in combinations(own, size))
        seeds = dict.fromkeys([*screen.pairs(), *parts]) if most else ()
        found = [*screen.jumps(), *(own for seed in seeds for own in screen.around(seed) if len(own) > 1)]
        new = {
            frozenset(own): own
            for own in found
            if frozenset(own) not in tried and name_of(own) not in design.train.cells
        }
        for term, is_riskier in _borne_out(design, validation, screen, list(new.values())) if new else ():
            tried.add(frozenset(term))
            design.add_a_jump(term[0]) if len(term) == 1 else design.add(term, is_riskier)
            if len(design.conditions) - before == min(_ADDED_IN_A_ROUND, most or _ADDED_IN_A_ROUND):
                break
        if len(tried) == known:
            break
        design.fit(_STEPS)
        _prune(design, most)
    ordered = (clause.column for own in design.conditions.values() for clause in own if clause.op[0] in "<>")
    return {name: directions[name] for name in ordered}
