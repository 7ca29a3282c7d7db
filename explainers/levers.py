"""What advice may change in one case, and what it must reach. Both searches work on this."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from ..models.cases.typed import cells_holding
from ..models.columns.column import Value
from ..models.columns.traits import change_limit
from ..models.protocol import bears_on_the_risk
from .cohorts import Filter, alternatives, meets
from .computed import ComputedColumns
from .moves import AWKWARD, allowed_waits, is_the_amount, movement_of_wait, moves
from .plans import Plan
from .scoring import Case, Scorer
from .sweep import is_stepwise, turning_points
from .what_if import Change, apply_changes

Trials = np.ndarray
"""A row for each changed case, holding the place of each lever's setting. At 0, a lever is left alone."""

_OUT_OF_BOUNDS = 100.0


@dataclass(frozen=True)
class Goal:
    risk: float
    """The risk to get to."""
    is_safer: bool
    """Whether that is a risk to stay at or under, or one to pass."""
    bounds: tuple[Filter, ...] = ()
    """What the changed case must meet."""


@dataclass(frozen=True)
class Lever:
    """One thing that can change: a column, or the wait that moves several. The nearest settings come first."""

    values: dict[str, list[Value]]
    """For each of its columns, the value at each setting."""
    distances: np.ndarray
    months: tuple[int, ...] = ()
    is_tied: bool = False
    """It cannot be judged by its own column alone: it moves others, or it has to move."""

    @property
    def is_sayable(self) -> np.ndarray:
        return self.distances < AWKWARD

    @property
    def name(self) -> str:
        """Empty for the wait."""
        return "" if self.months else next(iter(self.values))


class Levers:
    def __init__(
        self, scorer: Scorer, case: Case, allowed: Collection[str], goal: Goal, is_either_way: bool = False
    ) -> None:
        """To make a case riskier, or if `is_either_way`, only `fixed` still limits a column."""
        self._keeps_directions = goal.is_safer and not is_either_way
        self.scorer, self.model, self.case, self.goal = scorer, scorer.model, case, goal
        self.sign, self.target = -1 if goal.is_safer else 1, scorer.model.cutoff_logit(goal.risk)
        self._bounded, self._logits = {bound.feature for bound in goal.bounds}, scorer.model.beside(case)
        self.all = [
            lever for lever in (*self._of_columns(allowed), *self._of_waiting(allowed)) if lever.distances[1:].size
        ]
        self.start = np.zeros(len(self.all), int)
        self._computed = ComputedColumns(self.model, self.model.column)

    def _of_columns(self, allowed: Collection[str]) -> Iterator[Lever]:
        model = self.model
        for name in dict.fromkeys([*model.inputs, *model.profiles]):
            moved, limit = model.formulas.dependents([name]), change_limit(model, name)
            is_of_use = bears_on_the_risk(model, name) or not self._bounded.isdisjoint([name, *moved])
            is_barred = limit == "fixed" or (limit == "wait" and self._keeps_directions) or name in model.formulas
            if name not in allowed or name not in self.case or is_barred or not is_of_use or name == model.outcome:
                continue
            column, bounds = model.column[name], [bound for bound in self.goal.bounds if bound.feature == name]
            wanted = [bound.value for bound in bounds if isinstance(bound.value, float)]
            is_tied = any(other in model.inputs or other in self._bounded for other in moved)
            turns = (
                turning_points(model, self.case, name) if is_tied and is_stepwise(model) and column.is_numeric else ()
            )
            found = moves(model, name, self.case[name], limit if self._keeps_directions else "any", wanted, turns)
            values, distances = [self.case[name], *found.values], np.append(0, found.distances)
            cells = cells_holding(column, values)
            kept = np.zeros(len(values)) + self._excess(bounds, {name: cells}) == 0
            if self._keeps_directions and is_the_amount(column) and column.is_quantity(values[0]):
                # Nobody is advised to borrow more than they asked for, in the application or in a bound.
                kept &= cells <= max(values[0], cells[kept].min(initial=np.inf))
            is_tied, kept[0] = is_tied or not kept[0], True
            yield Lever({name: list(compress(values, kept))}, distances[kept], is_tied=is_tied)

    def _of_waiting(self, allowed: Collection[str]) -> Iterator[Lever]:
        waited = allowed_waits(self.model, self.case, self._keeps_directions, set(allowed))
        if names := dict.fromkeys(name for grown in waited.values() for name in grown):
            values = {name: [grown.get(name, self.case[name]) for grown in waited.values()] for name in names}
            distances = np.array([movement_of_wait(self.model, self.case, grown) for grown in waited.values()])
            yield Lever(values, distances, (*waited,), is_tied=True)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Each column's values at its lever's settings, as cells."""
        own = (item for lever in self.all for item in lever.values.items())
        return {name: cells_holding(self.model.column[name], values) for name, values in own}

    def _changed(self, trials: Trials) -> dict[str, Any]:
        used = ((at, self.all[at]) for at in np.flatnonzero(trials.any(axis=0)))
        return {name: self.settings[name][trials[:, at]] for at, lever in used for name in lever.values}

    def cells(self, trials: Trials) -> dict[str, Any]:
        """The columns that move in any of the trials. Where rounding is open, each row has the least helpful."""
        possible = self._computed.possible(self.case, self._changed(trials))
        if len(possible) == 1:
            return possible[0]
        worst = np.argmax([self.short_by(self._logits(cells)) for cells in possible], axis=0)
        computed = (name for name in self._computed.names if name in possible[0])
        rows = np.arange(len(trials))
        return possible[0] | {name: np.array([cells[name] for cells in possible])[worst, rows] for name in computed}

    def _excess(self, bounds: Sequence[Filter], cells: dict[str, Any]) -> Any:
        """How far the rows are outside the bounds: 0 inside, and else at least 1."""
        total = 0.0
        for group in alternatives(bounds):
            name, limit, column = group[0].feature, group[0].value, self.model.column[group[0].feature]
            own = cells[name] if name in cells else cells_holding(column, [self.case.get(name)])
            is_met = np.any([meets(column, own, bound) for bound in group], axis=0)
            gap = np.nan_to_num(np.abs(own - limit) / (abs(limit) or 1)) if isinstance(limit, float) else 0
            total = total + np.where(is_met, 0, 1 + np.minimum(gap, 10))
        return total

    def _excess_of(self, cells: dict[str, Any]) -> Any:
        """A formula that no longer has a result counts as a broken bound."""
        computed = (name for name in cells if name in self.model.formulas and self.case.get(name) is not None)
        return self._excess(self.goal.bounds, cells) + sum(np.isnan(cells[name]) for name in computed)

    def within_bounds(self, trials: Trials) -> np.ndarray:
        """Whether each trial meets the bounds, however its computed columns are rounded."""
        possible = self._computed.possible(self.case, self._changed(trials))
        return sum(map(self._excess_of, possible), np.zeros(len(trials))) == 0

    def short_by(self, logits: Any) -> Any:
        """In logits. Below zero, the goal's risk is reached."""
        above = logits - self.target
        return np.where(above == 0, -1e-300, above) * -self.sign

    def lacks(self, trials: Trials) -> np.ndarray:
        """How far each trial is from the goal; below zero it succeeds. Any that is out of bounds ranks last."""
        return np.zeros(len(trials)) + self.lacks_after(self._changed(trials))

    def lacks_after(self, changed: dict[str, Any]) -> np.ndarray:
        """The same for any changed cells, under the least helpful rounding of the computed columns."""
        each = []
        for cells in self._computed.possible(self.case, changed):
            gap = self.short_by(self._logits(cells) if cells else self.model.logit_of(self.case))
            excess = self._excess_of(cells)
            each.append(np.where(excess > 0, _OUT_OF_BOUNDS * excess + np.maximum(gap, 0), gap))
        return np.max(each, axis=0)

    def is_within_bounds(self, trial: np.ndarray) -> bool:
        return bool(self.within_bounds(trial[None])[0])

    def along(self, trial: np.ndarray, lever: int, settings: Any = None) -> Trials:
        settings = np.arange(len(self.all[lever].distances)) if settings is None else settings
        trials = np.tile(trial, (len(settings), 1))
        trials[:, lever] = settings
        return trials

    def each(self, batches: list[Trials]) -> list[np.ndarray]:
        return np.split(self.lacks(np.vstack(batches)), np.cumsum([len(batch) for batch in batches])[:-1])

    def movement(self, trials: Trials) -> np.ndarray:
        return sum((lever.distances[trials[:, at]] for at, lever in enumerate(self.all)), np.zeros(len(trials)))

    def tightened(self, trials: Trials) -> Trials:
        """Each changed lever in turn comes back as far as the goal allows, perhaps all the way. All change as many."""
        for levers in zip(*(np.flatnonzero(trial).tolist() for trial in trials), strict=True):
            batches = [self.along(t, at, np.arange(t[at] + 1)) for t, at in zip(trials, levers, strict=True)]
            will_do = [np.append(lacks[:-1] < 0, True) for lacks in self.each(batches)]
            trials = np.array([own[does.argmax()] for own, does in zip(batches, will_do, strict=True)])
        return trials

    def plan(self, trial: np.ndarray) -> Plan:
        used = sorted(((self.all[at], trial[at]) for at in np.flatnonzero(trial)), key=lambda pair: not pair[0].months)
        values = {n: own[at] for lever, at in used for n, own in lever.values.items() if own[at] != own[0]}
        return self.plan_of(values, len(used), sum(lever.months[at] for lever, at in used if lever.months))

    def plan_of(self, values: Mapping[str, Value], size: int = 1, wait: int = 0) -> Plan:
        """The plan that sets these values, scored by the model itself."""
        changes = tuple(Change(name, "set", value) for name, value in values.items())
        after = apply_changes(self.model, self.case, changes)
        moved = (name for name in self.model.formulas.dependents(values) if after[name] != self.case.get(name))
        return Plan(
            changes,
            self.scorer.verdict(after).risk,
            size,
            wait,
            tuple(Change(name, "set", after[name]) for name in moved),
            all(self.model.column[name].negotiable for name in values),
        )


@dataclass(frozen=True)
class Found:
    """What a search ends with."""

    trials: Sequence[np.ndarray]
    nearest: np.ndarray | None = None
    """With none that will do."""
    is_exhaustive: bool = True
