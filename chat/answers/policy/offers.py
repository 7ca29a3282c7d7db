"""Advice that leads to approval under today's whole policy."""

from dataclasses import replace

from msgspec import structs

from ....explainers.advice import advice_toward, allowed_columns, furthest_by_term, furthest_passing, out_of_reach
from ....explainers.moves import is_the_amount
from ...commands.changes import Options, Recourse
from ...commands.policy import Rules
from ...dialogue.context import Context
from .. import advice as by_the_model
from ..advice import offered, passing_goal
from ..answer import Answer, Route
from ..cohort import unscored
from .outcomes import by_today, outcome, stretches
from .rules import rules


def _limit(context: Context, name: str) -> Answer:
    """The outcome at each value of one column, and the furthest value that advice would propose."""
    scorer, case, goal, column = context.scorer, context.case, passing_goal(context), context.model.column[name]
    if name not in context.model.profiles or not context.version.bears_on_the_outcome(name):
        return unscored(context, name)
    plans = () if context.passes else advice_toward(goal, scorer, case, {name}, most=1).plans
    answer = stretches(context, name, is_thorough=True, plans=plans, caveats=("no_promise",) * bool(plans))
    relation, is_amount = answer.edges[0][2], is_the_amount(column)
    is_highest = is_amount or relation == "support" or (relation != "attack" and bool(column.negotiable))
    has_an_end = is_amount or ((is_highest or relation == "attack") and (plans or context.passes))
    facts = {
        "is_limit": True,
        "is_highest": is_highest,
        "plan": plans[0] if plans else None,
        "bounds": context.state.bounds,
        "furthest": furthest_passing(goal, scorer, case, name, is_highest) if has_an_end else None,
        "by_term": furthest_by_term(goal, scorer, case, name, is_highest, context.state.exclude),
    }
    return replace(answer, facts=answer.facts | facts)


def _is_approved_only_today(context: Context) -> bool:
    return context.passes and not context.state.what_ifs and context.as_decided.decided.outcome != "approved"


def advice(context: Context, command: Recourse) -> Answer:
    model, [node, *others] = context.scoring, command.nodes or [""]
    if node in model.column and node not in model.formulas and not (others or command.exclude or command.form):
        return _limit(context, node)
    if _is_approved_only_today(context) and not (command.form or command.bounds):
        return Answer("no_change_needed", state=context.state, caveats=("no_promise",))
    answer = by_the_model.advice(context, command)
    state, fired = answer.state or context.state, [result.rule for result in context.ruling.fired]
    if answer.plans and answer.facts["aim"] != "lower":
        return answer
    stuck = out_of_reach(
        fired, context.scorer, context.case, allowed_columns(context.scorer, state.only, state.exclude)
    )
    standings = [(found, stuck[found.result.rule]) for found in context.standings if found.result.rule in stuck]
    return replace(answer, facts=answer.facts | {"out_of_reach": standings})


def recourse(context: Context, command: Recourse) -> list[Answer]:
    answers = offered(advice, context, command)
    is_to_fail = context.passes and answers[-1].facts.get("aim") == "flip"
    near = [replace(rules(context, Rules("near"))[0], state=None)] if is_to_fail and context.rules else []
    return [*by_today(context), *answers, *near]


def options(context: Context, _: Options) -> list[Answer]:
    """What the applicant can do now, about the case as recorded."""
    today, state, recorded = context.after(what_ifs=()), context.state, context.as_decided
    is_settled = today.passes or recorded.decided.outcome == "approved"
    found = None if is_settled else advice(today, Recourse())
    plans = found.plans[:1] if found else ()
    facts = {"decided": recorded.decided, "passes": today.passes, "case": today.case, "plan": next(iter(plans), None)}
    facts |= {"only": state.only, "exclude": state.exclude, "bounds": state.bounds}
    facts["out_of_reach"] = found.facts.get("out_of_reach", ()) if found else ()
    after = structs.replace(state, plans=tuple(plan.changes for plan in plans))
    answer = Answer("outcome_options", facts, after, False, plans=plans, caveats=("no_promise",) * bool(plans))
    return [outcome(recorded, is_about_case=False), answer]


ROUTES = (Route(Recourse, recourse, "policy"), Route(Options, options, "policy"))
