"""What would flip a decision or lower a risk: exactly where the model is a tree of arguments, and else by search."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..models.base.errors import InputError, unknown
from ..models.policy.rules import Rule
from .cohorts import Filter
from .exact_plans import exact_search
from .moves import has_few_values, is_a_term, is_drastic, may_be_proposed
from .outcome_sweep import rule_turns
from .plans import Advice, Plan
from .scoring import Case, Scorer
from .search_space import Goal, SearchSpace
from .searched_plans import heuristic_search
from .sweep import bisected, thorough_points
from .what_if import Change, apply_changes, other_roundings

LOWER_BY = (0.25, 0.1)
"""Advice to lower a risk aims to cut it by the first of these shares or, failing that, by the next."""
_ANY_RISK = 1 - 1e-12
_TERMS_TRIED = 6
_LOOSENED_BY = (0.05, 0.1, 0.25, 0.5)


def check_margin(margin: float, cutoff: float) -> None:
    if not 0 <= margin < cutoff:
        raise InputError(
            f"the margin is a risk from 0 up to the cut-off of {cutoff:g}, such as 0.01, and not {margin:g}."
        )


def past_the_cutoff(cutoff: float, margin: float, is_safer: bool) -> float:
    """The risk that a plan must reach to clear the cut-off by the margin."""
    return cutoff - margin if is_safer else min(cutoff + margin, (1 + cutoff) / 2)


def allowed_columns(scorer: Scorer, only: tuple[str, ...], exclude: tuple[str, ...]) -> set[str]:
    """The columns that advice may change. Naming a computed column stands for naming its parents."""
    model = scorer.model
    for name in (*only, *exclude):
        if name not in model.column:
            raise unknown("column", name, model.column)
    wanted, barred = ({root for name in names for root in model.formulas.roots(name)} for names in (only, exclude))
    return (wanted or set(model.column)) - barred


def _searched(goal: Goal, scorer: Scorer, case: Case, allowed: Collection[str], most: int) -> Advice:
    """A rule slows the search, so each is enforced only once it fires, on the case or on a plan that was found.

    Plans that are best under some of the rules, and that break none of the rest, are best under all.
    """
    enforced = fired_after(goal.rules, scorer, case)
    while True:
        found = _searched_under(enforced, goal, scorer, case, allowed, most)
        others, plans = (
            [rule for rule in goal.rules if rule not in enforced],
            filter(None, (*found.plans, found.closest)),
        )
        if not (broken := [rule for plan in plans for rule in fired_after(others, scorer, case, plan.changes)]):
            return found
        enforced += dict.fromkeys(broken)


def fired_after(rules: Sequence[Rule], scorer: Scorer, case: Case, changes: Sequence[Change] = ()) -> list[Rule]:
    """The rules that fire after the changes, under any rounding of the computed columns that is open."""
    if not rules:
        return []
    possible = [apply_changes(scorer.model, case, changes), *other_roundings(scorer.model, case, changes)]
    return [rule for rule in rules if any(rule.levels(rule.truths(after))[0] for after in possible)]


def out_of_reach(rules: Sequence[Rule], scorer: Scorer, case: Case, allowed: Collection[str]) -> dict[Rule, bool]:
    """The rules that no allowed change was found to meet, at any risk, each with whether that is certain."""
    model, found = scorer.model, {}
    for rule in rules:
        roots = {root for name in rule.columns for root in model.formulas.roots(name)}
        waiting = {name for name, column in model.column.items() if column.change == "wait"}
        movable = (roots if roots.isdisjoint(waiting) else roots | waiting) & set(allowed)
        if not (advice := _searched(Goal(_ANY_RISK, True, (), (rule,)), scorer, case, movable, 1)).plans:
            found[rule] = advice.is_exhaustive
    return found


def _searched_under(
    rules: Sequence[Rule], goal: Goal, scorer: Scorer, case: Case, allowed: Collection[str], most: int
) -> Advice:
    space, tree = SearchSpace(scorer, case, allowed, goal, enforced=rules), scorer.model.argument_tree
    found = exact_search(tree, space, most) if tree else heuristic_search(space, most)
    if tree and tree.conditions and not len(found.trials) and not found.is_exhaustive:
        found = replace(heuristic_search(space, most), is_exhaustive=False)
    is_nearer = found.nearest is not None and found.nearest.any() and space.is_within_bounds(found.nearest)
    closest = space.plan(found.nearest) if found.nearest is not None and is_nearer else None
    plans = tuple(space.plan(trial) for trial in found.trials if trial.any())
    return Advice(scorer.verdict(case), plans, closest, found.is_exhaustive)


def advice_toward(goal: Goal, scorer: Scorer, case: Case, allowed: Collection[str], most: int = 3) -> Advice:
    """Plans that reach a goal, a counter-offer first. If the bounds allow none, say which bound is in the way."""
    found = _searched(goal, scorer, case, allowed, most)
    modest = [plan for plan in found.plans if not any(is_drastic(case.get(c.feature), c.value) for c in plan.changes)]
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
    """Ways to relax the bounds, mildest first, each as the bounds that were relaxed and the new set.

    Each bound is loosened a little, then each is dropped, and then all are. The latest bound goes first.
    """
    bounds = bounds[::-1]
    for share in _LOOSENED_BY:
        for bound in bounds:
            if isinstance(bound.value, float) and bound.op[0] in "<>":
                looser = float(f"{bound.value + abs(bound.value) * (share if bound.op[0] == '<' else -share):.2g}")
                yield (
                    (bound,),
                    tuple(Filter(other.feature, other.op, looser) if other is bound else other for other in bounds),
                )
    yield from (((bound,), tuple(other for other in bounds if other is not bound)) for bound in bounds)
    yield from [(bounds[::-1], ())] * (len(bounds) > 1)


def lowering(
    scorer: Scorer, case: Case, allowed: Collection[str], bounds: tuple[Filter, ...] = (), rules: tuple[Rule, ...] = ()
) -> Advice:
    """Ways to a clearly lower risk, on whichever side of the cut-off that is."""
    risk, found = scorer.verdict(case).risk, Advice(scorer.verdict(case), ())
    for share in LOWER_BY if risk else ():
        if (found := advice_toward(Goal(risk * (1 - share), True, bounds, rules), scorer, case, allowed)).plans:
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
    space = SearchSpace(scorer, case, {name}, goal, is_either_way=True)
    column, profile = model.column[name], model.profiles[name]
    if not space.actions or not column.is_numeric:
        return None
    values, step = space.settings[name], column.advice_step or profile.step
    is_continuous = bool(column.advice_step) or not has_few_values(profile)
    if is_continuous:
        supposed = apply_changes(model, case, [Change(other, "set", value) for other, value in given.items()])
        turns = [*thorough_points(model, supposed, name), *rule_turns(model, supposed, name, goal.rules)]
        steps = np.append(turns, values) / step
        near = (np.concatenate([np.floor(steps.round(6)), np.ceil(steps.round(6))]) * step).round(12)
        values = np.append(values, near[(near >= profile.low) & (near <= profile.high)])
    values = np.unique(values[may_be_proposed(column, values)])[:: 1 if is_highest else -1]

    def passes(numbers: Any) -> np.ndarray:
        numbers = np.atleast_1d(numbers)
        changed = {other: np.full(len(numbers), value) for other, value in given.items()} | {name: numbers}
        return column.quantities(numbers) & (space.shortfalls_after(changed) < 0)

    if not len(values) or not len(passing := np.flatnonzero(passes(values))):
        return None
    best, *beyond = values[passing[-1] :].tolist()
    best = bisected(passes, beyond[0], best, step) if beyond and is_continuous else best
    return space.plan_of({name: best, **given})


@dataclass(frozen=True)
class ByTerm:
    term: str
    plans: dict[float, Plan | None]
    """For each usual length of the term, the plan with the furthest value that passes."""


def furthest_by_term(
    goal: Goal, scorer: Scorer, case: Case, name: str, is_highest: bool, exclude: Collection[str]
) -> ByTerm | None:
    """`furthest_passing` for each usual term of the loan. None unless the column and the term are negotiable."""
    model = scorer.model
    terms = (column.name for column in model.columns if column.negotiable and is_a_term(column))
    term = next((term for term in terms if term in model.profiles and term not in exclude), name)
    if term == name or not model.column[name].negotiable or not model.column[name].is_numeric:
        return None
    space = SearchSpace(scorer, case, {term}, Goal(goal.risk, True, tuple(b for b in goal.bounds if b.feature == term)))
    if not space.actions or not model.column[term].is_numeric:
        return None
    lengths, seen = space.settings[term], Counter(model.profiles[term].percentiles)
    is_possible = may_be_proposed(model.column[term], lengths) & space.within_bounds(space.along(space.start, 0))
    possible = lengths[is_possible & space.actions[0].is_round & (lengths != 0)].tolist()
    usual = sorted(possible, key=lambda length: (length != case[term], length % 12 > 0, -seen[length]))
    plans = {
        length: furthest_passing(goal, scorer, case, name, is_highest, {term: length})
        for length in sorted(usual[:_TERMS_TRIED])
    }
    return ByTerm(term, plans)
