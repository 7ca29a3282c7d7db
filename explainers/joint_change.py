"""The smallest joint change to a causal model's inputs that changes a variable, under a limit on the work."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from ..models.base import limits
from ..models.cases.typed import cells_holding
from ..models.columns.domains import CausalValue, causal_text
from ..models.traits import change_limit
from .causal_arguments import Situation
from .cohorts import Filter, Group, select
from .what_if import Change

_GRIDS = (None, 21, 9, 5)
"""Points on each range, tried from the finest until a search fits its budget."""


@dataclass(frozen=True)
class JointPlan:
    changes: tuple[Change, ...]
    result: CausalValue


@dataclass(frozen=True)
class JointSearch:
    target: str
    plans: tuple[JointPlan, ...]
    closest: JointPlan | None
    """With no plan and a cut-off: what came nearest to it."""
    searched_up_to: int
    """The most inputs that were changed together."""
    is_complete: bool
    """False where the limit stopped the search before it reached a plan or every combination."""
    is_exact: bool
    """False where ranges were searched on a grid."""


def differs(situation: Situation, target: str, result: CausalValue, cutoff: float | None) -> bool:
    """Whether a result counts as a change of the target: for a risk, whether it is across the cut-off."""
    current = situation.values[target]
    if cutoff is not None and target == situation.model.outcome:
        return (float(result) > cutoff) != (float(current) > cutoff)
    return situation.model.domain(target).compare(result, current) != 0


def _alternatives(situation: Situation, name: str, limit: str | None, grid: int | None) -> list[CausalValue]:
    """The other values that an input may take: only higher or lower ones if its `limit` is `up` or `down`."""
    domain = situation.model.domain(name)
    wanted = {"up": (1,), "down": (-1,)}.get(limit or "", (1, -1, None))
    return [value for value in domain.points(grid) if domain.compare(value, situation.values[name]) in wanted]


def _combinations_count(sizes: Iterable[int], count: int) -> int:
    """The number of ways to change `count` inputs, which have these numbers of other values."""
    ways = [1] + [0] * count
    for size in sizes:
        ways = [1] + [ways[chosen] + ways[chosen - 1] * size for chosen in range(1, count + 1)]
    return ways[count]


def movable(situation: Situation, target: str, cutoff: float | None) -> dict[str, str | None]:
    """The inputs that advice may change, with their limits. For a passing case, only `fixed` holds."""
    model = situation.model
    passes = cutoff is not None and float(situation.values[model.outcome]) <= cutoff
    inputs = [name for name in model.exogenous if name in model.ancestors[target] or name == target]
    return {n: None if passes else change_limit(model, n) for n in inputs if change_limit(model, n) != "fixed"}


def _meeting_bounds(situation: Situation, trials: list[dict[str, CausalValue]], bounds: Sequence[Filter]) -> list[dict]:
    """The trials after which the bounds hold."""
    columns, names = situation.model.column, {bound.feature for bound in bounds}
    results = {name: situation.under(name, trials) for name in names if trials}
    cells = {
        name: cells_holding(columns[name], values if columns[name].is_numeric else list(map(causal_text, values)))
        for name, values in results.items()
    }
    return (
        [trials[at] for at in select(columns, cells, np.zeros(len(trials), bool), Group(tuple(bounds)))]
        if trials
        else []
    )


def joint_change(
    situation: Situation,
    target: str,
    cutoff: float | None,
    inputs: dict[str, str | None],
    bounds: Sequence[Filter] = (),
    most: int = 3,
    way: int = 0,
) -> JointSearch:
    """Try every change to one input, then to two and so on, until some change the target or the budget is spent.

    With a `way`, 1 or -1, a plan must raise or lower the target, and those that move it furthest come first.
    """
    model, budget, is_exact = situation.model, limits.JOINT_EVALUATIONS, True
    results, current, nearest = model.domain(target), situation.values[target], list[JointPlan]()

    def movement(plan: JointPlan) -> float:
        return sum(model.domain(c.feature).distance(c.value, situation.values[c.feature]) for c in plan.changes)  # pyright: ignore[reportArgumentType]

    def is_wanted(plan: JointPlan) -> bool:
        return results.compare(plan.result, current) == way if way else differs(situation, target, plan.result, cutoff)

    def gain(plan: JointPlan) -> float:
        return results.distance(plan.result, current) if way else 0

    for count in range(1, len(inputs) + 1):
        for grid in _GRIDS:
            options = {name: _alternatives(situation, name, limit, grid) for name, limit in inputs.items()}
            options = {name: values for name, values in options.items() if values}
            if (work := _combinations_count(map(len, options.values()), count)) <= budget:
                break
        else:
            return JointSearch(target, (), _closest(nearest, situation, cutoff), count - 1, False, is_exact)
        budget -= work
        is_exact &= all(d.is_exact and d.points(grid) == d.points() for d in map(model.domain, inputs))
        groups = combinations(options, count)
        trials = [dict(zip(g, row, strict=True)) for g in groups for row in product(*map(options.__getitem__, g))]
        trials = _meeting_bounds(situation, trials, bounds)
        tried = [
            JointPlan(tuple(Change(name, "set", value) for name, value in trial.items()), result)
            for trial, result in zip(trials, situation.under(target, trials), strict=True)
        ]
        best: dict[tuple[str, ...], JointPlan] = {}
        for plan in sorted(filter(is_wanted, tried), key=lambda plan: (-gain(plan), movement(plan))):
            best.setdefault(tuple(change.feature for change in plan.changes), plan)
        if best:
            return JointSearch(target, tuple(best.values())[:most], None, count, True, is_exact)
        nearest += tried
    return JointSearch(target, (), _closest(nearest, situation, cutoff), len(inputs), True, is_exact)


def _closest(tried: list[JointPlan], situation: Situation, cutoff: float | None) -> JointPlan | None:
    if cutoff is None or not tried or not all(isinstance(plan.result, float) for plan in tried):
        return None
    best = min(tried, key=lambda plan: abs(float(plan.result) - cutoff))
    current = float(situation.values[situation.model.outcome])
    return best if abs(float(best.result) - cutoff) < abs(current - cutoff) else None
