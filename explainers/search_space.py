"""The actions that advice may take on one case, and the goal that they must reach. Both searches use these."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from ..models.cases.typed import cells_holding
from ..models.columns.column import Value
from ..models.policy.rules import Rule
from ..models.protocol import bears_on_the_risk
from ..models.traits import change_limit
from .cohorts import Filter, alternatives, is_met_by, meets
from .computed import ComputedColumns, uncomputable
from .moves import UNROUND_PENALTY, allowed_waits, is_the_amount, movement_of_wait, moves
from .outcome_sweep import rule_turns
from .plans import Plan
from .scoring import Case, Scorer
from .sweep import is_stepwise, turning_points
from .what_if import Change, apply_changes

Trials = np.ndarray
"""Candidate plans: a row for each, with the index of a setting for each action. Setting 0 changes nothing."""

_OUT_OF_BOUNDS = 100.0


@dataclass(frozen=True)
class Goal:
    risk: float
    """The risk to reach."""
    is_safer: bool
    """True if the risk must end at or below that, and False if above it."""
    bounds: tuple[Filter, ...] = ()
    """What the changed case must meet."""
    rules: tuple[Rule, ...] = ()
    """Those of a policy. None of them may fire on the changed case."""


@dataclass(frozen=True)
class Action:
    """One change that a plan can make: to a column, or waiting, which moves several.

    Its settings start with the case as it is, and go on by rising distance from it.
    """

    values: dict[str, list[Value]]
    """For each of its columns, the value at each setting."""
    distances: np.ndarray
    months: tuple[int, ...] = ()
    is_coupled: bool = False
    """Whether it cannot be scored by one column alone: it moves other columns too, or a bound forces it to move."""

    @property
    def is_round(self) -> np.ndarray:
        return self.distances < UNROUND_PENALTY

    @property
    def name(self) -> str:
        """The column that it changes, or an empty string for waiting."""
        return "" if self.months else next(iter(self.values))


class SearchSpace:
    """The allowed actions on a case, with the means to score many candidate plans at once."""

    def __init__(
        self,
        scorer: Scorer,
        case: Case,
        allowed: Collection[str],
        goal: Goal,
        is_either_way: bool = False,
        enforced: Sequence[Rule] | None = None,
    ) -> None:
        """Directions such as `up` bind only advice toward safety, and not if `is_either_way`. `fixed` always does.

        If only some of the goal's rules are `enforced`, the caller must check the others.
        """
        self._rules = goal.rules if enforced is None else enforced
        self._keeps_directions = goal.is_safer and not is_either_way
        self.scorer, self.model, self.case, self.goal = scorer, scorer.model, case, goal
        self.sign, self.target = -1 if goal.is_safer else 1, scorer.model.cutoff_logit(goal.risk)
        self._bounds, self._logits = (*goal.bounds, *self._caps_on_computed_amounts()), scorer.model.beside(case)
        self._bounded = {bound.feature for bound in self._bounds}
        self._ruled = {name for rule in self._rules for name in rule.columns}
        actions = (*self._column_actions(allowed), *self._waiting_actions(allowed))
        self.actions = [action for action in actions if len(action.distances) > 1]
        self.start = np.zeros(len(self.actions), int)
        self._computed = ComputedColumns(self.model, self.model.column)

    def _caps_on_computed_amounts(self) -> Iterator[Filter]:
        """Where the amount is computed, as a price less a deposit, no change to its parents may raise it."""
        for name in self.model.formulas.parents if self._keeps_directions else ():
            column, asked = self.model.column[name], self.case.get(name)
            bounds = [bound for bound in self.goal.bounds if bound.feature == name and bound.op[0] != "<"]
            if is_the_amount(column) and column.is_quantity(asked) and is_met_by({name: column}, self.case, bounds):
                yield Filter(name, "<=", asked)

    def _column_actions(self, allowed: Collection[str]) -> Iterator[Action]:
        model = self.model
        for name in dict.fromkeys([*model.inputs, *model.profiles]):
            moved, limit = model.formulas.dependents([name]), change_limit(model, name)
            is_ruled = not self._ruled.isdisjoint([name, *moved])
            matters = is_ruled or bears_on_the_risk(model, name) or not self._bounded.isdisjoint([name, *moved])
            is_barred = limit == "fixed" or (limit == "wait" and self._keeps_directions) or name in model.formulas
            if name not in allowed or name not in self.case or is_barred or not matters or name == model.outcome:
                continue
            if uncomputable(model, self.case, [name]):
                continue
            column, bounds = model.column[name], [bound for bound in self.goal.bounds if bound.feature == name]
            wanted = [bound.value for bound in bounds if isinstance(bound.value, float)]
            is_coupled = any(other in model.inputs or other in self._bounded for other in moved)
            has_hidden_steps = is_coupled and is_stepwise(model) and column.is_numeric
            turns = turning_points(model, self.case, name) if has_hidden_steps else ()
            turns = [*turns, *rule_turns(model, self.case, name, self._rules)] if is_ruled else turns
            found = moves(model, name, self.case[name], limit if self._keeps_directions else "any", wanted, turns)
            values, distances = [self.case[name], *found.values], np.append(0, found.distances)
            cells = cells_holding(column, values)
            kept = np.zeros(len(values)) + self._violation(bounds, {name: cells}) == 0
            if self._keeps_directions and is_the_amount(column) and column.is_quantity(values[0]):
                # Nobody is advised to borrow more than they asked for, in the application or in a bound.
                kept &= cells <= max(values[0], cells[kept].min(initial=np.inf))
            is_coupled, kept[0] = is_coupled or is_ruled or not kept[0], True
            yield Action({name: list(compress(values, kept))}, distances[kept], is_coupled=is_coupled)

    def _waiting_actions(self, allowed: Collection[str]) -> Iterator[Action]:
        ruled = [
            name for rule in self.goal.rules for column in rule.columns for name in self.model.formulas.roots(column)
        ]
        waited = allowed_waits(self.model, self.case, self._keeps_directions, set(allowed), ruled)
        if names := dict.fromkeys(name for grown in waited.values() for name in grown):
            values = {name: [grown.get(name, self.case[name]) for grown in waited.values()] for name in names}
            distances = np.array([movement_of_wait(self.model, self.case, grown) for grown in waited.values()])
            yield Action(values, distances, (*waited,), is_coupled=True)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Each column's value at each setting of its action, as the model takes them."""
        columns = (item for action in self.actions for item in action.values.items())
        return {name: cells_holding(self.model.column[name], values) for name, values in columns}

    def _changed(self, trials: Trials) -> dict[str, Any]:
        used = ((at, self.actions[at]) for at in np.flatnonzero(trials.any(axis=0)))
        return {name: self.settings[name][trials[:, at]] for at, action in used for name in action.values}

    def cells(self, trials: Trials) -> dict[str, Any]:
        """The columns that move in any of the trials. Where rounding is open, each row has the least helpful."""
        possible = self._computed.possible(self.case, self._changed(trials))
        if len(possible) == 1:
            return possible[0]
        worst = np.argmax([self.logit_gap(self._logits(cells)) for cells in possible], axis=0)
        computed = (name for name in self._computed.names if name in possible[0])
        rows = np.arange(len(trials))
        return possible[0] | {name: np.array([cells[name] for cells in possible])[worst, rows] for name in computed}

    def _violation(self, bounds: Sequence[Filter], cells: dict[str, Any]) -> Any:
        """How far the rows are outside the bounds: 0 inside, and else at least 1."""
        total = 0.0
        for group in alternatives(bounds):
            name, limit, column = group[0].feature, group[0].value, self.model.column[group[0].feature]
            values = cells[name] if name in cells else cells_holding(column, [self.case.get(name)])
            is_met = np.any([meets(column, values, bound) for bound in group], axis=0)
            gap = np.nan_to_num(np.abs(values - limit) / (abs(limit) or 1)) if isinstance(limit, float) else 0
            total = total + np.where(is_met, 0, 1 + np.minimum(gap, 10))
        return total

    def _total_violation(self, cells: dict[str, Any]) -> Any:
        """A formula that no longer has a result counts as a broken bound, and so does a rule that fires."""
        computed = (name for name in cells if name in self.model.formulas and self.case.get(name) is not None)
        fired = sum(rule.levels(rule.truths({**self.case, **cells})) > 0 for rule in self._rules)
        return self._violation(self._bounds, cells) + sum(np.isnan(cells[name]) for name in computed) + fired

    def within_bounds(self, trials: Trials) -> np.ndarray:
        """Whether each trial meets the bounds, however its computed columns are rounded."""
        possible = self._computed.possible(self.case, self._changed(trials))
        return sum(map(self._total_violation, possible), np.zeros(len(trials))) == 0

    def logit_gap(self, logits: Any) -> Any:
        """How far the logits fall short of the goal's risk. Negative where they reach it."""
        above = logits - self.target
        return np.where(above == 0, -1e-300, above) * -self.sign

    def shortfalls(self, trials: Trials) -> np.ndarray:
        """How far each trial is from the goal; below zero it succeeds. Any that is out of bounds ranks last."""
        return np.zeros(len(trials)) + self.shortfalls_after(self._changed(trials))

    def shortfalls_after(self, changed: dict[str, Any]) -> np.ndarray:
        """The shortfalls of any changed cells, under the least helpful rounding of the computed columns."""
        each = []
        for cells in self._computed.possible(self.case, changed):
            gap = self.logit_gap(self._logits(cells) if cells else self.model.logit_of(self.case))
            violation = self._total_violation(cells)
            each.append(np.where(violation > 0, _OUT_OF_BOUNDS * violation + np.maximum(gap, 0), gap))
        return np.max(each, axis=0)

    def is_within_bounds(self, trial: np.ndarray) -> bool:
        return bool(self.within_bounds(trial[None])[0])

    def along(self, trial: np.ndarray, action: int, settings: Any = None) -> Trials:
        """Copies of a trial, with one action at each of the given settings, or at all of them."""
        settings = np.arange(len(self.actions[action].distances)) if settings is None else settings
        trials = np.tile(trial, (len(settings), 1))
        trials[:, action] = settings
        return trials

    def shortfalls_by_batch(self, batches: list[Trials]) -> list[np.ndarray]:
        """The shortfalls of several batches of trials, from one call to the model."""
        return np.split(self.shortfalls(np.vstack(batches)), np.cumsum([len(batch) for batch in batches])[:-1])

    def movement(self, trials: Trials) -> np.ndarray:
        """The total distance that each trial moves the case, in percentiles."""
        return sum((action.distances[trials[:, at]] for at, action in enumerate(self.actions)), np.zeros(len(trials)))

    def tightened(self, trials: Trials) -> Trials:
        """Shrink each change in turn as far as the goal allows. All trials must have the same number of changes."""
        for moved in zip(*(np.flatnonzero(trial).tolist() for trial in trials), strict=True):
            batches = [self.along(t, at, np.arange(t[at] + 1)) for t, at in zip(trials, moved, strict=True)]
            successes = [np.append(shortfalls[:-1] < 0, True) for shortfalls in self.shortfalls_by_batch(batches)]
            trials = np.array([batch[succeeds.argmax()] for batch, succeeds in zip(batches, successes, strict=True)])
        return trials

    def plan(self, trial: np.ndarray) -> Plan:
        used = [(self.actions[at], trial[at]) for at in np.flatnonzero(trial)]
        used.sort(key=lambda pair: not pair[0].months)  # Waiting is said first.
        chosen = ((name, settings[at]) for action, at in used for name, settings in action.values.items())
        values = {name: value for name, value in chosen if value != self.case[name]}
        return self.plan_of(values, len(used), sum(action.months[at] for action, at in used if action.months))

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
class SearchResult:
    """The trials that reach the goal, best first, and whether a shorter one is ruled out."""

    trials: Sequence[np.ndarray]
    nearest: np.ndarray | None = None
    """If no trial reaches the goal, the one that comes nearest."""
    is_exhaustive: bool = True
