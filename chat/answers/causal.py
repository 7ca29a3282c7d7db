"""Questions about one case of a causal model."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from ...explainers import causal_summaries as summaries
from ...explainers.advice import LOWER_BY
from ...explainers.cohorts import Filter
from ...explainers.joint_change import JointSearch, differs, joint_change, movable
from ...explainers.plans import Plan
from ...explainers.population import thinned
from ...explainers.reinforcement import Influence, influence, influences
from ..commands.changes import Options, Recourse, WhatIf
from ..commands.many_cases import Importance, Interactions
from ..commands.one_case import Compare, Edges, Effect, Path, Why
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from ..dialogue.state import Listed
from . import charts, truths
from .advice import offered, options
from .answer import Answer, Route
from .changes import supposing
from .members import cohort_answer, cohort_of


def _edges(found: Any) -> list[tuple[Any, ...]]:
    return [(one.source, one.target, one.relation, [value for value, _ in one.witnesses]) for one in found]


def _has_edge(found: list[Influence]) -> bool:
    """Whether any of the influences is an attack or a support."""
    return any(one.relation in ("support", "attack") for one in found)


def _into(context: Context, node: str) -> list[Influence]:
    """The influence of each of the node's parents on it, supports and attacks first."""
    found = [influence(context.situation, parent, node) for parent in context.situation.model.parents[node]]
    return sorted(found, key=lambda one: ("support", "attack", "mixed", "unordered", "none").index(one.relation))


def _smallest_change(context: Context, node: str) -> JointSearch:
    """Search for inputs that change the node when they move together."""
    model = context.situation.model
    inputs: dict[str, str | None] = {name: None for name in model.exogenous if name in model.ancestors[node]}
    return joint_change(context.situation, node, context.resources.cutoff if node == model.outcome else None, inputs)


def _plans(context: Context, search: JointSearch | None) -> list[Plan]:
    is_risk = search and context.resources.cutoff is not None and search.target == context.situation.model.outcome
    found = search.plans if search else ()
    return [Plan(plan.changes, float(plan.result) if is_risk else math.nan, len(plan.changes)) for plan in found]


def why(context: Context, command: Why) -> Answer:
    situation = context.situation
    node = command.nodes[0] if command.nodes else situation.model.outcome
    if command.skip:
        return Answer("more_reasons", {"reasons": ()})
    found = _into(context, node)
    search = (
        _smallest_change(context, node) if found and not _has_edge(found) and node not in situation.overridden else None
    )
    facts = {
        "node": node,
        "values": situation.values,
        "overridden": situation.overridden,
        "influences": found,
        "search": search,
        "premise": command.premise,
        "chance": context.risk if node == situation.model.outcome else None,
    }
    listed = [Listed(one.source) for one in found if one.relation != "none"]
    state = context.listing(listed) if listed else context.focused(node)
    return Answer("causal_why", facts, state, items_given=1, edges=_edges(found), plans=_plans(context, search))


def edges(context: Context, command: Edges | Path) -> Answer | list[Answer]:
    situation, search = context.situation, None
    model = situation.model
    if not command.nodes:
        found = list(influences(situation))
        into_outcome = [one for one in found if one.target == model.outcome]
        if into_outcome and not _has_edge(into_outcome) and model.outcome not in situation.overridden:
            search = _smallest_change(context, model.outcome)
    elif model.parents[node := command.nodes[-1]] and command.form != "from":
        found = _into(context, node)
    else:
        found = [influence(situation, *pair) for pair in situation.influences() if pair[0] == command.nodes[0]]
    facts = {"influences": found, "values": situation.values, "search": search}
    state = context.listing([Listed(one.source) for one in found]) if found else None
    answer = Answer("causal_edges", facts, state, edges=_edges(found), plans=_plans(context, search))
    # Where RX says nothing of a variable, what each of its values does to the outcome is the next best answer.
    is_silent = bool(found) and all(one.relation == "unordered" and one.target != model.outcome for one in found)
    if is_silent and command.nodes and found[0].source == command.nodes[0]:
        return [answer, *(replace(end_to_end, edges=()) for end_to_end in effect(context, command))]
    return answer


def effect(context: Context, command: Effect | Edges | Path | WhatIf) -> list[Answer]:
    situation, cutoff = context.situation, context.resources.cutoff
    outcome = situation.model.outcome
    if not command.nodes:
        raise Unanswerable("no_column")
    answers = []
    for node in [node for node in command.nodes if node != outcome][:4] or [outcome]:
        leads_there = node in situation.model.ancestors[outcome]
        found = influence(situation, node, outcome) if leads_there else None
        results = [result for _, result in situation.sweep(node, outcome)] if found and cutoff is not None else None
        facts = {"node": node, "values": situation.values, "leads_there": leads_there, "found": found}
        facts["flipping"] = results and any(differs(situation, outcome, result, cutoff) for result in results)
        claims = {"matters": truths.truth(found and found.relation != "none")} if node != outcome else {}
        effect_edges = _edges([found] if found else [])
        answers.append(Answer("causal_effect", facts, context.focused(node), edges=effect_edges, truths=claims))
    return answers


def what_if(context: Context, command: WhatIf) -> Answer | list[Answer]:
    if not command.changes:
        if not command.nodes:
            raise Unanswerable("which_change", command)
        return effect(context, command)
    after = supposing(context, command)
    old, new = influences(context.situation), influences(after.situation)
    facts = {
        "before": context.case,
        "values": after.case,
        "changed": [change.feature for change in command.changes],
        "overridden": after.situation.overridden,
        "relabelled": [(was, now) for was, now in zip(old, new, strict=True) if was.relation != now.relation],
    }
    answer = Answer("causal_what_if", facts, after.focused(command.changes[-1].feature), edges=_edges(new))
    if context.risk is None or after.risk is None:
        is_changed = truths.truth(after.case[context.model.outcome] != context.case[context.model.outcome])
        return replace(answer, truths={"flips": is_changed, "matters": is_changed})
    claims = truths.of_a_change(context.risk, after.risk, bool(context.is_risky), bool(after.is_risky))
    return replace(answer, truths=claims, chart=charts.before_and_after(context, context.risk, after.risk))


def advice(context: Context, command: Recourse) -> Answer:
    situation, state, outcome = context.situation, context.state, context.model.outcome
    only = tuple(node for node in command.nodes if node in situation.model.exogenous) or state.only

    def search_for(target: float | None, bounds: tuple[Filter, ...] = state.bounds) -> JointSearch:
        limits = movable(situation, outcome, target).items()
        inputs = {name: limit for name, limit in limits if name in (only or (name,)) and name not in state.exclude}
        return joint_change(situation, outcome, target, inputs, bounds)

    target = None if context.risk is None else context.resources.past_the_cutoff(bool(context.is_risky))
    search, aim = search_for(target), "flip"
    is_to_lower = command.form == "lower" or (command.premise == "safe" and context.is_risky is False)
    if context.risk is not None and is_to_lower and not (context.is_risky and search.plans):
        searches = [search_for(context.risk * (1 - share)) for share in LOWER_BY if context.risk]
        search, aim = (
            next((found for found in searches if found.plans), replace(search, plans=(), closest=None)),
            "lower",
        )
    others = {bound: tuple(other for other in state.bounds if other != bound) for bound in state.bounds}
    facts = {"search": search, "aim": aim, "values": situation.values, "only": only, "exclude": state.exclude}
    facts["bounds"] = state.bounds
    facts["in_the_way"] = [
        bound for bound in others if not search.plans and aim == "flip" and search_for(target, others[bound]).plans
    ]
    return Answer("causal_recourse", facts, state, plans=_plans(context, search))


def path(context: Context, command: Path) -> Answer | list[Answer]:
    model = context.situation.model
    if command.form != "tree":
        return edges(context, command)
    return Answer("causal_tree", {"order": model.variables, "parents": model.parents, "values": context.case})


def _importance_of_many(context: Context, command: Importance) -> Answer:
    cohort = cohort_of(context, command.group)
    rows = thinned(cohort.rows, cohort.portfolio.most_rows_shared)
    sizes = list(cohort.population.mean_spans(rows, command.changes).items())[: command.top or 8]
    listed = context.having(context.listing([Listed(name) for name, _ in sizes]))
    facts, table = {"sampled": len(rows), "changes": command.changes}, [{"node": n, "size": size} for n, size in sizes]
    return cohort_answer(listed, cohort, "causal_importance_of_many", facts, table=table)


def importance(context: Context, command: Importance) -> Answer:
    if command.group.filters or command.changes:
        return _importance_of_many(context, command)
    spans = summaries.spans(context.situation)[: command.top or 8]
    return Answer("causal_importance", {"spans": spans}, context.listing([Listed(span.variable) for span in spans]))


def interactions(context: Context, command: Interactions) -> Answer:
    if command.group.filters or command.changes:  # They are worked out for the open case alone.
        raise Unanswerable("needs_cam")
    pairs = summaries.interacting_pairs(context.situation)[:5]
    return Answer("causal_interactions", {"pairs": pairs, "checked": summaries.INPUTS_FOR_INTERACTIONS})


def comparison(context: Context, command: Compare) -> Answer:
    if command.other is None:
        raise Unanswerable("which_case", command)
    other = context.opening(command.other)
    steps = summaries.steps_between(context.situation, other.situation)
    return Answer(
        "causal_compare", {"first": context.case, "second": other.case, "second_id": other.state.case, "steps": steps}
    )


ROUTES = (
    Route(Why, why, "causal model"),
    Route(Path, path, "causal model"),
    Route(Effect, effect, "causal model"),
    Route(Edges, edges, "causal model"),
    Route(Compare, comparison, "causal model"),
    Route(WhatIf, what_if, "causal model"),
    Route(Importance, importance, "causal model"),
    Route(Interactions, interactions, "causal model"),
    Route(Recourse, partial(offered, advice), "causal model"),
    Route(Options, partial(options, advice), "causal model"),
)
