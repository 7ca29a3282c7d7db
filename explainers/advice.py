"""What would flip a decision or lower a risk: exactly where the model is a tree of arguments, and else by search."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..models.base.errors import InputError, unknown
from .cohorts import Filter
from .exact_plans import exact_search
from .levers import Goal, Levers
from .moves import has_few_values, is_a_leap, is_a_term, may_be_proposed
from .plans import Advice, Plan
from .scoring import Case, Scorer
from .searched_plans import heuristic_search
from .sweep import halved, thorough_points

LOWER_BY = (0.25, 0.1)
"""A lower risk is one that is less by the first of these shares that can be reached."""
_TERMS_TRIED = 6
_LOOSENED_BY = (0.05, 0.1, 0.25, 0.5)


def check_margin(margin: float, cutoff: float) -> None:
    if not 0 <= margin < cutoff:
        raise InputError(
            f"the margin is a risk from 0 up to the cut-off of {cutoff:g}, such as 0.01, and not {margin:g}."
        )


def past_the_cutoff(cutoff: float, margin: float, is_safer: bool) -> float:
    return cutoff - margin if is_safer else min(cutoff + margin, (1 + cutoff) / 2)


def recourse(
    scorer: Scorer,
    case: Case,
    only: tuple[str, ...] = (),
    exclude: tuple[str, ...] = (),
    most: int = 3,
    margin: float = 0.0,
) -> Advice:
    """Up to `most` plans that take the risk `margin` past the cut-off, within the dictionary's limits.

    The first is a counter-offer, if the model has negotiable columns and there is one. The rest have the fewest
    changes.
    """
    check_margin(margin, scorer.cutoff)
    is_risky = scorer.verdict(case).risky
    goal = Goal(past_the_cutoff(scorer.cutoff, margin, is_risky), is_risky)
    return advice_toward(goal, scorer, case, allowed_columns(scorer, only, exclude), most)


def allowed_columns(scorer: Scorer, only: tuple[str, ...], exclude: tuple[str, ...]) -> set[str]:
    """A computed column stands for those that it follows from."""
    model = scorer.model
    for name in (*only, *exclude):
        if name not in model.column:
            raise unknown("column", name, model.column)
    wanted, barred = ({root for name in own for root in model.formulas.roots(name)} for own in (only, exclude))
    return (wanted or set(model.column)) - barred


def _searched(goal: Goal, scorer: Scorer, case: Case, allowed: Collection[str], most: int) -> Advice:
    levers, tree = Levers(scorer, case, allowed, goal), scorer.model.argument_tree
    found = exact_search(tree, levers, most) if tree else heuristic_search(levers, most)
    if tree and tree.conditions and not len(found.trials) and not found.is_exhaustive:
        found = replace(heuristic_search(levers, most), is_exhaustive=False)
    is_nearer = found.nearest is not None and found.nearest.any() and levers.is_within_bounds(found.nearest)
    closest = levers.plan(found.nearest) if found.nearest is not None and is_nearer else None
    plans = tuple(levers.plan(trial) for trial in found.trials if trial.any())
    return Advice(scorer.verdict(case), plans, closest, found.is_exhaustive)


def advice_toward(goal: Goal, scorer: Scorer, case: Case, allowed: Collection[str], most: int = 3) -> Advice:
    found = _searched(goal, scorer, case, allowed, most)
    modest = [plan for plan in found.plans if not any(is_a_leap(case.get(c.feature), c.value) for c in plan.changes)]
    found = replace(found, plans=tuple(modest)) if modest and goal.is_safer else found
    terms = {name for name in allowed if scorer.model.column[name].negotiable}
    # A search that may miss plans can still find one among fewer columns.
    if goal.is_safer and terms and (found.plans or not found.is_exhaustive):
        offers = [plan for plan in found.plans[:1] if plan.is_offer] or _searched(goal, scorer, case, terms, 1).plans
        others = (plan for plan in found.plans if not offers or _columns_of(plan) != _columns_of(offers[0]))
        others = (plan for plan in others if not offers or plan.size <= offers[0].size)
        found = replace(found, plans=(*offers, *others)[:most], closest=None if offers else found.closest)
    if found.plans or not goal.bounds:
        return found
    for in_the_way, bounds in _loosenings(goal.bounds):
        if plans := _searched(replace(goal, bounds=bounds), scorer, case, allowed, 1).plans:
            return replace(found, in_the_way=in_the_way, beyond=plans[0])
    return found


def _columns_of(plan: Plan) -> set[str]:
    return {change.feature for change in plan.changes}


def _loosenings(bounds: tuple[Filter, ...]) -> Iterator[tuple[tuple[Filter, ...], tuple[Filter, ...]]]:
    """Each bound a little looser, then each lifted, then all; the latest first. With each comes what is left."""
    bounds = bounds[::-1]
    for share in _LOOSENED_BY:
        for bound in bounds:
            if isinstance(bound.value, float) and bound.op[0] in "<>":
                looser = float(f"{bound.value + abs(bound.value) * (share if bound.op[0] == '<' else -share):.2g}")
                yield (bound,), tuple(Filter(own.feature, own.op, looser) if own is bound else own for own in bounds)
    yield from (((bound,), tuple(own for own in bounds if own is not bound)) for bound in bounds)
    yield from [(bounds[::-1], ())] * (len(bounds) > 1)


def lowering(scorer: Scorer, case: Case, allowed: Collection[str], bounds: tuple[Filter, ...] = ()) -> Advice:
    """Ways to a clearly lower risk, on whichever side of the cut-off that is."""
    risk, found = scorer.verdict(case).risk, Advice(scorer.verdict(case), ())
    for share in LOWER_BY if risk else ():
        if (found := advice_toward(Goal(risk * (1 - share), True, bounds), scorer, case, allowed)).plans:
            break
    return found


def furthest_passing(
    goal: Goal, scorer: Scorer, case: Case, name: str, is_highest: bool, given: Mapping[str, float] | None = None
) -> Plan | None:
    """A plan with the highest, or lowest, value of a column that reaches the goal and that advice may propose.

    The risk need not be monotone, so the whole range is searched. The value may be the one that the case has.
    `given` holds other columns at new values.
    """
    model, given = scorer.model, given or {}
    levers = Levers(scorer, case, {name}, goal, is_either_way=True)
    column, profile = model.column[name], model.profiles[name]
    if not levers.all or not column.is_numeric:
        return None
    values, step = levers.settings[name], column.advice_step or profile.step
    is_continuous = bool(column.advice_step) or not has_few_values(profile)
    if is_continuous:
        steps = np.append(thorough_points(model, {**case, **given}, name), values) / step
        near = (np.concatenate([np.floor(steps.round(6)), np.ceil(steps.round(6))]) * step).round(12)
        values = np.append(values, near[(near >= profile.low) & (near <= profile.high)])
    values = np.unique(values[may_be_proposed(column, values)])[:: 1 if is_highest else -1]

    def passes(numbers: Any) -> np.ndarray:
        numbers = np.atleast_1d(numbers)
        changed = {other: np.full(len(numbers), value) for other, value in given.items()} | {name: numbers}
        return column.quantities(numbers) & (levers.lacks_after(changed) < 0)

    if not len(values) or not len(passing := np.flatnonzero(passes(values))):
        return None
    best, *beyond = values[passing[-1] :].tolist()
    best = halved(passes, beyond[0], best, step) if beyond and is_continuous else best
    return levers.plan_of({name: best, **given})


@dataclass(frozen=True)
class ByTerm:
    term: str
    plans: dict[float, Plan | None]
    """For each of its usual values, the furthest that passes."""


def furthest_by_term(
    goal: Goal, scorer: Scorer, case: Case, name: str, is_highest: bool, exclude: Collection[str]
) -> ByTerm | None:
    """For a negotiable column, if the term of the loan is negotiable too."""
    model = scorer.model
    terms = (column.name for column in model.columns if column.negotiable and is_a_term(column))
    term = next((term for term in terms if term in model.profiles and term not in exclude), name)
    if term == name or not model.column[name].negotiable or not model.column[name].is_numeric:
        return None
    levers = Levers(scorer, case, {term}, Goal(goal.risk, True, tuple(b for b in goal.bounds if b.feature == term)))
    if not levers.all or not model.column[term].is_numeric:
        return None
    lengths, seen = levers.settings[term], Counter(model.profiles[term].percentiles)
    is_possible = may_be_proposed(model.column[term], lengths) & levers.within_bounds(levers.along(levers.start, 0))
    possible = lengths[is_possible & levers.all[0].is_sayable & (lengths != 0)].tolist()
    usual = sorted(possible, key=lambda length: (length != case[term], length % 12 > 0, -seen[length]))
    plans = {
        length: furthest_passing(goal, scorer, case, name, is_highest, {term: length})
        for length in sorted(usual[:_TERMS_TRIED])
    }
    return ByTerm(term, plans)
