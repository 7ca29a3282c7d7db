"""Advice: its limits, its plans, how far one column may go, and what to do now."""

import dataclasses
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from ...explainers.advice import (
    advice_toward,
    allowed_columns,
    fired_after,
    furthest_by_term,
    furthest_passing,
    lowering,
)
from ...explainers.cohorts import Filter, is_met_by, replaces
from ...explainers.computed import require_computable
from ...explainers.moves import is_the_amount
from ...explainers.plans import Advice
from ...explainers.search_space import Goal
from ...explainers.sweep import Sweep, is_on_a_grid, reach
from ...models.protocol import bears_on_the_risk
from ...models.traits import change_limit
from ..commands.changes import Options, Recourse
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from ..dialogue.state import Caveat
from . import charts, truths
from .answer import Answer, Route
from .cohort import unscored

Advise = Callable[[Context, Recourse], Answer]


def _checked(context: Context, bounds: tuple[Filter, ...]) -> tuple[Filter, ...]:
    """The bounds that advice can keep to. One on the decision is dropped, since that is the aim of the advice."""
    on_columns = tuple(bound for bound in bounds if bound.feature in context.model.column)
    for bound in on_columns:
        if bound.feature not in context.case:
            raise Unanswerable("not_held", name=bound.feature)
        if context.model.scoring and bound.feature == context.model.outcome:
            raise Unanswerable("is_target", name=bound.feature)
    is_met_by(context.model.column, context.case, on_columns)  # It refuses a bound on values that have no order.
    return on_columns


def _limited(context: Context, command: Recourse) -> Context:
    """Add the command's limits to those in force. A column named in `only` leaves `exclude`, and the reverse."""
    state, new = context.state, _checked(context, command.bounds)
    only, exclude = context.columns_under(command.only), context.columns_under(command.exclude)
    excluded = [name for name in dict.fromkeys([*state.exclude, *exclude]) if name not in only]
    kept = (old for old in state.bounds if not any(replaces(bound, old) for bound in new))
    only = tuple(only or (name for name in state.only if name not in exclude))
    return context.after(only=only, exclude=tuple(excluded), bounds=tuple(dict.fromkeys([*kept, *new])))


def _freed(context: Context, command: Recourse) -> Context:
    """Lift the limits on the named columns or, if none is named, all limits."""
    named = (*command.nodes, *command.only, *command.exclude, *(bound.feature for bound in command.bounds))
    state, names = context.state, context.columns_under([node for node in named if node in context.resources.nodes])
    return context.after(
        only=tuple(dict.fromkeys([*state.only, *names])) if names and state.only else (),
        exclude=tuple(name for name in state.exclude if names and name not in names),
        bounds=tuple(bound for bound in state.bounds if names and bound.feature not in names),
    )


def _with_plans_to_try(answer: Answer, context: Context) -> Answer:
    """Keep the answer's plans in the state, so that a later message can try one."""
    plans = tuple(plan.changes for plan in answer.plans)
    claims = {} if answer.template in ("limit", "stretches", "no_change_needed") else {"any": truths.truth(plans)}
    return dataclasses.replace(answer, state=replace(answer.state or context.state, plans=plans), truths=claims)


def offered(advise: Advise, context: Context, command: Recourse) -> list[Answer]:
    """Advice on any kind of model, under the limits so far and those of the command."""
    if command.form != "free":
        after = _limited(context, command)
        return [_with_plans_to_try(advise(after, command), after)]
    after = _freed(context, command)
    facts = {name: getattr(after.state, name) for name in ("only", "exclude", "bounds")}
    lifted = Answer("lifted", facts | {"is_any": after.state != context.state}, after.state, covers_what_ifs=True)
    return [lifted] if after.passes else [lifted, _with_plans_to_try(advise(after, Recourse()), after)]


def options(advise: Advise, context: Context, _: Options) -> Answer:
    """What the applicant can do now, about the case as recorded."""
    recorded, state = context.after(what_ifs=()), context.state
    plans = () if recorded.is_risky is False else advise(recorded, Recourse()).plans[:1]
    facts = {"chance": recorded.risk, "case": recorded.case, "plan": plans[0] if plans else None}
    facts |= {"only": state.only, "exclude": state.exclude, "bounds": state.bounds}
    caveats = ("no_promise",) if plans and recorded.is_risky else ()
    after = replace(state, plans=tuple(plan.changes for plan in plans))
    return Answer("options", facts, after, is_about_case=False, plans=plans, caveats=caveats)


def _aim_and_advice(context: Context, command: Recourse) -> tuple[str, Advice]:
    """The aim (`flip`, `lower`, `meet` the bounds, or `met` already) and the plans that reach it."""
    scorer, case, bounds = context.scorer, context.case, context.state.bounds
    allowed, to_pass = allowed_columns(scorer, context.state.only, context.state.exclude), passing_goal(context)
    if not context.passes:
        found = advice_toward(to_pass, scorer, case, allowed)
        if found.plans or command.form != "lower":
            return "flip", found
    elif command.bounds and command.form != "lower":
        if is_met_by(context.model.column, case, bounds):
            return "met", Advice(scorer.verdict(case), ())
        return "meet", advice_toward(to_pass, scorer, case, allowed)
    elif command.form != "lower" and command.premise != "safe":
        return "flip", advice_toward(Goal(context.resources.past_the_cutoff(False), False), scorer, case, allowed)
    met = tuple(rule for rule in context.rules if rule not in fired_after(context.rules, scorer, case))
    return "lower", lowering(scorer, case, allowed, bounds, met)


def passing_goal(context: Context) -> Goal:
    return Goal(context.resources.past_the_cutoff(True), True, context.state.bounds, context.rules)


def _can_matter(context: Context, name: str) -> bool:
    return (
        context.version.bears_on_the_outcome(name)
        if context.is_under_a_policy
        else bears_on_the_risk(context.model, name)
    )


def advice(context: Context, command: Recourse) -> Answer:
    model, [node, *others] = context.scoring, command.nodes or [""]
    if node in model.column and node not in model.formulas and not (others or command.exclude or command.form):
        return limit(context, node)
    context = _limited(context, Recourse(only=command.only or command.nodes))
    state, (aim, found) = context.state, _aim_and_advice(context, command)
    bounds = () if aim == "flip" and context.passes else state.bounds
    facts = {
        "advice": found,
        "aim": aim,
        "passes": context.passes,
        "out_of_reach": (),
        "case": context.case,
        "only": state.only,
        "exclude": state.exclude,
        "bounds": bounds,
        "supposed": [change.feature for change in state.changes],
        "margin": context.resources.margin,
        "premise": command.premise,
        "fixed": [n for n in state.only if not _can_matter(context, n) or change_limit(model, n) == "fixed"],
        "is_unlimited": any(model.column[c.feature].change is None for plan in found.plans for c in plan.changes),
    }
    applies: dict[Caveat, object] = {
        "independent": True,
        "unlimited": facts["is_unlimited"] and not all(plan.is_offer for plan in found.plans),
        "no_promise": aim != "flip" or not context.passes,
    }
    return Answer(
        "recourse",
        facts,
        state,
        plans=found.plans,
        caveats=tuple(caveat for caveat in applies if applies[caveat] and found.plans),
    )


def limit(context: Context, name: str) -> Answer:
    """The values of one column at which the decision changes."""
    model, scorer, case = context.scoring, context.scorer, context.case
    if not bears_on_the_risk(model, name):
        return unscored(context, name)
    require_computable(model, case, [name])
    verdict, found, column = (
        scorer.verdict(case),
        reach(Sweep(scorer, case, is_thorough=True), name),
        model.column[name],
    )
    goal = passing_goal(context) if verdict.risky else Goal(context.resources.past_the_cutoff(False), False)
    plans = advice_toward(goal, scorer, case, {name}, most=1).plans
    is_amount = is_the_amount(column)
    is_highest = is_amount or found.relation == "support" or (found.relation != "attack" and bool(column.negotiable))
    has_an_end = is_amount or ((is_highest or found.relation == "attack") and (plans or not verdict.risky))
    is_limited = (
        change_limit(model, name) != "any" or column.advice_step or {column.advice_min, column.advice_max} != {None}
    )
    facts = {
        "reach": found,
        "verdict": verdict,
        "is_on_a_grid": is_on_a_grid(model, name),
        "is_barred": not plans
        and bool(is_limited)
        and column.change != "wait"
        and not context.state.bounds
        and not _is_too_close(context, found.best_risk),
        "is_highest": is_highest,
        "bounds": context.state.bounds,
        "furthest": furthest_passing(passing_goal(context), scorer, case, name, is_highest) if has_an_end else None,
        "by_term": furthest_by_term(passing_goal(context), scorer, case, name, is_highest, context.state.exclude),
    }
    return Answer(
        "limit",
        facts,
        context.focused(name),
        edges=[(name, "decision", found.relation, found.witnesses)],
        plans=plans,
        chart=charts.effect(context, name),
        caveats=("no_promise",) if verdict.risky and plans else (),
    )


def _is_too_close(context: Context, risk: float) -> bool:
    """Whether the risk lies within the safety margin around the cut-off."""
    return context.resources.past_the_cutoff(True) < risk <= context.resources.past_the_cutoff(False)


ROUTES = (Route(Recourse, partial(offered, advice)), Route(Options, partial(options, advice)))
