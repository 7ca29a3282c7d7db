"""Advice: its limits, its plans, how far one column may go, and what to do now."""

import dataclasses
from collections.abc import Callable

from msgspec.structs import replace

from ...explainers.advice import advice_toward, allowed_columns, furthest_by_term, furthest_passing, lowering
from ...explainers.cohorts import Filter, is_met_by, replaces
from ...explainers.levers import Goal
from ...explainers.plans import Advice
from ...explainers.sweep import Sweep, reach
from ...models.protocol import bears_on_the_risk
from ...models.traits import change_limit
from ..answer import Answer, Fault
from ..commands import Options, Recourse
from ..scene import Scene
from ..state import Caveat
from . import pictures, truths
from .cohort import unscored

Advise = Callable[[Scene, Recourse], Answer]


def _checked(scene: Scene, bounds: tuple[Filter, ...]) -> tuple[Filter, ...]:
    """The decision is the aim of advice, and no bound on it."""
    own = tuple(bound for bound in bounds if bound.feature in scene.model.column)
    for bound in own:
        if bound.feature not in scene.case:
            raise Fault("not_held", name=bound.feature)
        if scene.model.scoring and bound.feature == scene.model.outcome:
            raise Fault("is_target", name=bound.feature)
    is_met_by(scene.model.column, scene.case, own)  # It refuses a bound on values that have no order.
    return own


def _limited(scene: Scene, command: Recourse) -> Scene:
    """Limits add up while the case is open. Naming a column one way lifts the other."""
    state, new = scene.state, _checked(scene, command.bounds)
    only, exclude = scene.columns_under(command.only), scene.columns_under(command.exclude)
    excluded = [name for name in dict.fromkeys([*state.exclude, *exclude]) if name not in only]
    kept = (old for old in state.bounds if not any(replaces(bound, old) for bound in new))
    only = tuple(only or (name for name in state.only if name not in exclude))
    return scene.after(only=only, exclude=tuple(excluded), bounds=tuple(dict.fromkeys([*kept, *new])))


def _freed(scene: Scene, command: Recourse) -> Scene:
    named = (*command.nodes, *command.only, *command.exclude, *(bound.feature for bound in command.bounds))
    state, names = scene.state, scene.columns_under([node for node in named if node in scene.setting.nodes])
    return scene.after(
        only=tuple(dict.fromkeys([*state.only, *names])) if names and state.only else (),
        exclude=tuple(name for name in state.exclude if names and name not in names),
        bounds=tuple(bound for bound in state.bounds if names and bound.feature not in names),
    )


def _with_plans_to_try(answer: Answer, scene: Scene) -> Answer:
    plans = tuple(plan.changes for plan in answer.plans)
    held = {} if answer.template == "limit" else {"any": truths.truth(plans)}
    return dataclasses.replace(answer, state=replace(answer.state or scene.state, plans=plans), truths=held)


def offered(advise: Advise, scene: Scene, command: Recourse) -> list[Answer]:
    """Advice on any kind of model, under the limits so far and those of the command."""
    if command.form != "free":
        after = _limited(scene, command)
        return [_with_plans_to_try(advise(after, command), after)]
    after = _freed(scene, command)
    facts = {name: getattr(after.state, name) for name in ("only", "exclude", "bounds")}
    lifted = Answer("lifted", facts | {"is_any": after.state != scene.state}, after.state, covers_what_ifs=True)
    return [lifted] if after.is_risky is False else [lifted, _with_plans_to_try(advise(after, Recourse()), after)]


def options(advise: Advise, scene: Scene, _: Options) -> Answer:
    """What the applicant can do now, about the case as recorded."""
    recorded, state = scene.after(what_ifs=()), scene.state
    plans = () if recorded.is_risky is False else advise(recorded, Recourse()).plans[:1]
    facts = {"chance": recorded.risk, "case": recorded.case, "plan": plans[0] if plans else None}
    facts |= {"only": state.only, "exclude": state.exclude, "bounds": state.bounds}
    caveats = ("no_promise",) if plans and recorded.is_risky else ()
    after = replace(state, plans=tuple(plan.changes for plan in plans))
    return Answer("options", facts, after, is_about_case=False, plans=plans, caveats=caveats)


def _found(scene: Scene, command: Recourse) -> tuple[str, Advice]:
    """What the advice aims at, and its plans."""
    scorer, case, bounds = scene.scorer, scene.case, scene.state.bounds
    allowed, to_pass = allowed_columns(scorer, scene.state.only, scene.state.exclude), _passing(scene)
    if scene.is_risky:
        found = advice_toward(to_pass, scorer, case, allowed)
        if found.plans or command.form != "lower":
            return "flip", found
    elif command.bounds and command.form != "lower":
        if is_met_by(scene.model.column, case, bounds):
            return "met", Advice(scorer.verdict(case), ())
        return "meet", advice_toward(to_pass, scorer, case, allowed)
    elif command.form != "lower" and command.premise != "safe":
        return "flip", advice_toward(Goal(scene.setting.past_the_cutoff(False), False), scorer, case, allowed)
    return "lower", lowering(scorer, case, allowed, bounds)


def _passing(scene: Scene) -> Goal:
    return Goal(scene.setting.past_the_cutoff(True), True, scene.state.bounds)


def advice(scene: Scene, command: Recourse) -> Answer:
    model, [node, *others] = scene.scoring, command.nodes or [""]
    if node in model.column and node not in model.formulas and not (others or command.exclude or command.form):
        return limit(scene, node)
    scene = _limited(scene, Recourse(only=command.only or command.nodes))
    state, (aim, found) = scene.state, _found(scene, command)
    bounds = () if aim == "flip" and not scene.is_risky else state.bounds
    facts = {
        "advice": found,
        "aim": aim,
        "case": scene.case,
        "only": state.only,
        "exclude": state.exclude,
        "bounds": bounds,
        "margin": scene.setting.margin,
        "premise": command.premise,
        "fixed": [n for n in state.only if not bears_on_the_risk(model, n) or change_limit(model, n) == "fixed"],
        "is_unlimited": any(model.column[c.feature].change is None for plan in found.plans for c in plan.changes),
    }
    applies: dict[Caveat, object] = {
        "independent": True,
        "unlimited": facts["is_unlimited"] and not all(plan.is_offer for plan in found.plans),
        "no_promise": aim != "flip" or scene.is_risky,
    }
    is_new = bounds or aim != "flip" or any(p.follows or p.size != found.plans[0].size for p in found.plans)
    is_new = is_new or (found.closest and found.closest.risk <= scene.scorer.cutoff and scene.is_risky)
    return Answer(
        "recourse",
        facts,
        state,
        plans=found.plans,
        needs="aim" if is_new else "",
        caveats=tuple(caveat for caveat in applies if applies[caveat] and found.plans),
    )


def limit(scene: Scene, name: str) -> Answer:
    """How far one column may go, or must go."""
    model, scorer, case = scene.scoring, scene.scorer, scene.case
    if not bears_on_the_risk(model, name):
        return unscored(scene, name)
    verdict, found, column = scorer.verdict(case), reach(Sweep(scorer, case), name), model.column[name]
    goal = _passing(scene) if verdict.risky else Goal(scene.setting.past_the_cutoff(False), False)
    plans = advice_toward(goal, scorer, case, {name}, most=1).plans
    is_highest = found.relation == "support" or (found.relation != "attack" and bool(column.negotiable))
    has_an_end = (is_highest or found.relation == "attack") and (plans or not verdict.risky)
    facts = {
        "reach": found,
        "verdict": verdict,
        "is_barred": not plans
        and column.change != "wait"
        and not scene.state.bounds
        and not _is_too_close(scene, found.best_risk),
        "is_highest": is_highest,
        "bounds": scene.state.bounds,
        "furthest": furthest_passing(_passing(scene), scorer, case, name, is_highest) if has_an_end else None,
        "by_term": furthest_by_term(_passing(scene), scorer, case, name, is_highest, scene.state.exclude),
    }
    return Answer(
        "limit",
        facts,
        scene.focused(name),
        edges=[(name, "decision", found.relation, found.witnesses)],
        plans=plans,
        picture=pictures.leaf_shape(scene, name),
        caveats=("no_promise",) if verdict.risky and plans else (),
    )


def _is_too_close(scene: Scene, risk: float) -> bool:
    """Whether it is within the margin."""
    return scene.setting.past_the_cutoff(True) < risk <= scene.setting.past_the_cutoff(False)
