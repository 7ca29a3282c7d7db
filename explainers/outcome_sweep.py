"""How a policy's outcome for one case changes as one column takes each of its values, and the RX edges that show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from ..models.cases.typed import cells_holding
from ..models.columns.column import Value
from ..models.policy.file import OUTCOMES, Outcome
from ..models.policy.policy import Version
from ..models.policy.rules import Rule
from ..models.protocol import RiskModel, bears_on_the_risk
from .computed import ComputedColumns
from .scoring import Case
from .sweep import Relation, nearest_valid, ordinary_categories, thorough_points, turning_points

OUTCOME, DECISION = "outcome", "decision"
"""The names, in an edge, of the policy's outcome and of the model's high or low risk."""
_SPLITS = np.linspace(0, 1, 65)[1:-1]


def _refined(model: RiskModel, name: str, seeds: Any, states: Callable[[np.ndarray], Any]) -> tuple[np.ndarray, Any]:
    """Add values between neighbours whose states differ, until those are one step apart. States are columns."""
    points = nearest_valid(model, name, seeds)
    found = states(points)
    while True:
        differs = (found[:, 1:] != found[:, :-1]).any(axis=0)
        between = points[:-1][differs, None] + np.outer(np.diff(points)[differs], _SPLITS)
        if not len(new := np.setdiff1d(nearest_valid(model, name, between.ravel()), points)):
            return points, found
        order = np.argsort(points := np.append(points, new))
        points, found = points[order], np.hstack([found, states(new)])[:, order]


def rule_turns(model: RiskModel, case: Case, name: str, rules: Sequence[Rule]) -> list[float]:
    """The values of a numeric column on either side of each point where a comparison in these rules turns."""
    computed, profile = ComputedColumns(model, [name]), model.profiles[name]
    moved = {name, *computed.names}
    parts = [(rule, rule.comparisons) for rule in rules if not moved.isdisjoint(rule.columns)]
    if not parts or not model.column[name].is_numeric:
        return []

    def truths(points: np.ndarray) -> np.ndarray:
        ways = (-1, 1) if computed.names else (0,)
        possible = (computed.after(case, {name: points}, dict.fromkeys(computed.names, way)) for way in ways)
        operands = [(rule.operands({**case, **cells}), leaves) for cells in possible for rule, leaves in parts]
        each = (leaf.formula.of_cases(values) + 0 * points for values, leaves in operands for leaf in leaves)
        return np.nan_to_num(np.array(list(each)), nan=-1)

    named = [value for _, leaves in parts for leaf in leaves for value in leaf.values if isinstance(value, float)]
    seeds = [*profile.percentiles, *np.linspace(profile.low, profile.high, 101), *(v for v in named if abs(v) < 1e100)]
    points, found = _refined(model, name, seeds, truths)
    differs = (found[:, 1:] != found[:, :-1]).any(axis=0)
    return np.union1d(points[:-1][differs], points[1:][differs]).tolist()


@dataclass(frozen=True)
class Stretch:
    """Neighbouring values of a column that give one outcome, for the same reasons."""

    values: tuple[Value, ...]
    """The lowest and the highest number, or every category."""
    outcome: Outcome
    rules: tuple[str, ...]
    is_by_the_risk: bool


@dataclass(frozen=True)
class Edge:
    source: str
    target: str
    relation: Relation
    witnesses: tuple[Value, ...] = ()
    """For a column, its nearest values below and above that change the target."""
    outcomes: tuple[Outcome, ...] = ()
    """The case's outcome at each witness."""


class OutcomeSweep:
    """One column's values, each with what every rule and the band give. Computed columns move too."""

    def __init__(self, version: Version, case: Case, name: str, is_thorough: bool = False) -> None:
        self._version, self._model, self._case, self.name = version, version.model, case, name
        self._rules, self._ruling = version.rules_on(name), version.ruling(case)
        self._computed, self._is_thorough = ComputedColumns(self._model, [name]), is_thorough
        results = {result.rule: OUTCOMES.index(result.outcome) for result in self._ruling.results}
        self._now = np.array([*(results.pop(rule) for rule in self._rules), OUTCOMES.index(self._ruling.band)])
        self._of_other_rules = max(results.values(), default=0)

    def _levels(self, values: Any) -> np.ndarray:
        """A row for each rule on the column and one for the band: at best and, below them, at worst.

        The two differ where the rounding of a computed column is open.
        """
        model, each = self._model, []
        for cells in self._computed.possible(self._case, {self.name: cells_holding(model.column[self.name], values)}):
            rules = (rule.levels(rule.truths({**self._case, **cells})) for rule in self._rules)
            is_scored = bears_on_the_risk(model, self.name) and len(values)
            band = self._version.bands(model.beside(self._case)(cells)) if is_scored else self._now[-1]
            each.append([np.broadcast_to(levels, len(values)) for levels in (*rules, band)])
        return np.vstack([np.min(each, axis=0), np.max(each, axis=0)])

    @cached_property
    def _tried(self) -> tuple[list[Any], np.ndarray]:
        """The values in order, and their levels."""
        model, name, case = self._model, self.name, self._case
        if not model.column[name].is_numeric:
            return (values := ordinary_categories(model, name)), self._levels(values)
        profile, value = model.profiles[name], case.get(name)
        turns = (thorough_points if self._is_thorough else turning_points)(model, case, name)
        seeds = [profile.low, profile.high, *turns, *rule_turns(model, case, name, self._rules)]
        points, levels = _refined(model, name, [*seeds, *[value] * model.column[name].is_quantity(value)], self._levels)
        return points.tolist(), levels

    def _outcomes_of(self, levels: np.ndarray) -> np.ndarray:
        return np.maximum(levels.max(axis=0), self._of_other_rules)

    @cached_property
    def _certain(self) -> np.ndarray:
        """The levels, changed only as far as they change under every rounding."""
        return np.clip(self._now[:, None], *np.split(self._tried[1], 2))

    def stretches(self) -> list[Stretch]:
        """Where rounding is open, a value counts with its worse outcome."""
        values, levels = self._tried[0], self._tried[1][len(self._now) :]
        outcomes, is_numeric = self._outcomes_of(levels), self._model.column[self.name].is_numeric
        others = [result for result in self._ruling.fired if result.rule not in self._rules]

        def reasons(at: int) -> tuple[Outcome, tuple[str, ...], bool]:
            outcome, gives = OUTCOMES[outcomes[at]], (levels[:, at] == outcomes[at]) & (levels[:, at] > 0)
            rules = [result.rule.name for result in others if result.outcome == outcome]
            rules += [rule.name for rule, is_given in zip(self._rules, gives, strict=False) if is_given]
            return outcome, tuple(rules), bool(gives[-1])

        places = range(len(values))
        places = places if is_numeric else sorted(places, key=lambda at: (outcomes[at], reasons(at)))
        runs = ((why, [values[at] for at in run]) for why, run in groupby(places, reasons))
        return [Stretch((run[0], run[-1]) if is_numeric else tuple(run), *why) for why, run in runs]

    def _edge(self, target: str, results: np.ndarray, now: int) -> Edge:
        """Definition 4: support if the target only rises with the column, and attack if it only falls."""
        values, column, value = self._tried[0], self._model.column[self.name], self._case.get(self.name)
        changing = np.flatnonzero(results != now)
        if column.is_quantity(value):
            sides = np.sign(np.array(values)[changing] - value)
        elif value in values and (column.kind == "ordered" or self._model.category_order(self.name)):
            sides = np.sign(changing - values.index(value))
        else:
            sides = np.zeros(len(changing))
        ways = set((sides * np.sign(results[changing].astype(int) - now)).tolist())
        names: dict[tuple[float, ...], Relation] = {(): "none", (1,): "support", (-1,): "attack", (0,): "unordered"}
        nearest = [*changing[sides < 0][-1:], *changing[sides >= 0][:1]]
        outcomes: Any = tuple(OUTCOMES[level] for level in self._outcomes_of(self._certain[:, nearest]))
        return Edge(self.name, target, names.get(tuple(ways), "mixed"), tuple(values[at] for at in nearest), outcomes)

    def edges(self) -> list[Edge]:
        """To the outcome, checked end to end as edges do not chain; then to each rule on it, and to the model."""
        levels, now = self._certain, self._now
        return [
            self._edge(OUTCOME, self._outcomes_of(levels), OUTCOMES.index(self._ruling.outcome)),
            *(self._edge(rule.name, levels[at], now[at]) for at, rule in enumerate(self._rules)),
            self._edge(DECISION, levels[-1] > 0, int(now[-1] > 0)),
        ]


def edges_into_the_outcome(version: Version, case: Case) -> list[Edge]:
    """A rule, or the model's decision, supports the outcome unless something else already gives one as bad."""
    ruling = version.ruling(case)
    levels = [*(OUTCOMES.index(result.outcome) for result in ruling.results), OUTCOMES.index(ruling.band)]
    worst = [*((rule.name, OUTCOMES.index(rule.outcome)) for rule in version.rules)]
    worst.append((DECISION, 2 if version.refer_up_to < 1 else 1))
    return [
        Edge(name, OUTCOME, "support" if max([0, *levels[:at], *levels[at + 1 :]]) < level else "none")
        for at, (name, level) in enumerate(worst)
    ]
