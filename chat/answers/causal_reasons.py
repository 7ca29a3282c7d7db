"""Why a causal model's variable has its value, and what counts for and against the case, in plain words."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...explainers.causal_reasons import Bearing, bearings, given, on_the_way
from ...explainers.reinforcement import influence
from ...explainers.scoring import Side
from ...models.base.errors import InputError
from ...models.columns.domains import has_over_two_values
from ..commands.one_case import Effect, Why
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from ..dialogue.state import Listed
from . import charts, truths
from .answer import Answer, Route
from .causal_edges import better_way, edge_records, has_edge, into, plans_of, smallest_change

MAIN_REASONS = 3
_ON_ONE_SIDE = 5
_MOST_REASONS = 25


def ranking_for(context: Context, target: str, names: Sequence[str] | None = None) -> list[Bearing]:
    """The variables that alone could move the target, those on the side of the decision first."""
    situation, is_outcome = context.situation, target == context.model.outcome
    cutoff = context.resources.cutoff if is_outcome else None
    found = bearings(situation, given(situation, target) if names is None else names, target, cutoff)
    deciding = 1 if context.is_risky else -1
    return sorted(
        (one for one in found if one.trials),
        key=lambda one: (cutoff is not None and not one.explains(deciding), not (one.push or one.explains(deciding))),
    )


def _facts(context: Context, target: str, shown: Sequence[Bearing]) -> dict[str, Any]:
    """What `causal_phrases.j2` needs to word these reasons."""
    situation, is_outcome = context.situation, target == context.model.outcome
    domain = situation.model.domain(target)
    return {
        "node": target,
        "values": situation.values,
        "reasons": shown,
        "better": better_way(context) if is_outcome else 0,
        "has_degrees": domain.is_ordered and has_over_two_values(domain),
        "follows": {
            (one.variable, trial.value): on_the_way(situation, one.variable, trial.value, target)
            for one in shown
            for trial in one.trials
        },
    }


def _listing(context: Context, template: str, facts: dict[str, Any], earlier: Sequence[Bearing]) -> Answer:
    """An answer that numbers its reasons, so that "the second one" and "what else?" can follow."""
    listed = [Listed(one.variable) for one in (*earlier, *facts["reasons"])]
    state = context.listing(listed) if facts["reasons"] else context.focused(facts["node"])
    return Answer(template, facts | {"start": len(earlier)}, state, items_given=len(facts["reasons"]) or 1)


def why(context: Context, command: Why) -> list[Answer]:
    outcome = context.model.outcome
    if command.form in ("safe", "risky") and set(command.nodes) <= {outcome}:
        return [_one_side(context, command)]
    answers = []
    for node in command.nodes[:3] or [outcome]:
        on_the_outcome = [replace(_effect(context, node), edges=())] if node != outcome and not command.skip else []
        answers += [*on_the_outcome, _why(context, command, node)]
    return answers


def _deciding(ranking: Sequence[Bearing]) -> list[Bearing]:
    """Those that alone could cross the cut-off, each with only the value that does."""
    return [replace(one, trials=(trial,)) for one in ranking for trial in one.trials if trial.crosses]


def _why(context: Context, command: Why, node: str) -> Answer:
    situation, is_outcome = context.situation, node == context.model.outcome
    ranking, most = ranking_for(context, node), min(command.top or MAIN_REASONS, _MOST_REASONS)
    leading = ranking
    if is_outcome and context.risk is not None:
        leading = [one for one in ranking if one.explains(1 if context.is_risky else -1)] or _deciding(ranking)
        ranking = [*leading, *(one for one in ranking if one.variable not in {other.variable for other in leading})]
    first = ranking[: command.skip] if command.skip else (leading or ranking)[:most]
    if command.skip:
        facts = _facts(context, node, ranking[command.skip :][:most])
        return _listing(context, "causal_more", facts, first)
    found = into(context, node)
    is_computed = bool(found) and node not in situation.overridden
    is_stuck, lacks_edges = is_computed and not ranking, is_computed and not has_edge(found)
    search = smallest_change(context, node) if is_stuck or lacks_edges else None
    # Where no input matters alone, a computed parent still can.
    facts = _facts(
        context, node, ranking_for(context, node, situation.model.parents[node])[:most] if is_stuck else first
    )
    facts |= {"influences": found, "overridden": situation.overridden, "premise": command.premise}
    facts |= {"search": search if lacks_edges else None, "joint": search if is_stuck else None}
    facts["chance"] = context.risk if is_outcome else None
    answer = _listing(context, "causal_why", facts, ())
    return replace(answer, edges=edge_records(found), plans=plans_of(context, search))


def _one_side(context: Context, command: Why) -> Answer:
    """What is in the case's favour, or against it. If the model names no good outcome, both."""
    situation, outcome, better = context.situation, context.model.outcome, better_way(context)
    movers = ranking_for(context, outcome)
    if command.form == "risky" and context.is_risky:  # As "why?" does, count a middling value that keeps the risk high.
        ranking = [one for one in movers if one.explains(1)]
    else:
        ranking = [one for one in movers if not better or one.side(better) == command.form]
    shown = ranking[command.skip :][: min(command.top or _ON_ONE_SIDE, _MOST_REASONS)]
    is_stuck = not movers and not command.skip and given(situation, outcome) and outcome not in situation.overridden
    joint = smallest_change(context, outcome) if is_stuck else None
    if joint and better:
        wanted, domain = better if command.form == "risky" else -better, situation.model.domain(outcome)
        plans = tuple(plan for plan in joint.plans if domain.compare(plan.result, context.case[outcome]) == wanted)  # pyright: ignore[reportArgumentType]
        joint = replace(joint, plans=plans)
    facts = _facts(context, outcome, shown) | {"side": command.form, "joint": joint if joint and joint.plans else None}
    facts["middling"] = [
        one.variable for one in movers if better and one.is_middling and one not in ranking and not command.skip
    ]
    facts["left"] = max(len(ranking) - command.skip - len(shown), 0)
    answer = _listing(context, "causal_one_side", facts, ranking[: command.skip])
    is_any = "yes" if ranking or facts["joint"] else "partly" if facts["middling"] else "no"
    return replace(answer, truths={"any": is_any} if better else {})


def _effect(context: Context, node: str) -> Answer:
    situation, outcome, better = context.situation, context.model.outcome, better_way(context)
    leads_there, found = node in situation.model.ancestors[outcome], None
    with suppress(InputError):  # A value for which the model has no result leaves RX undefined, but not the reasons.
        found = influence(situation, node, outcome) if leads_there else None
    shown = ranking_for(context, outcome, [node]) if leads_there else []
    facts = _facts(context, outcome, shown) | {"node": node, "leads_there": leads_there, "found": found}
    is_crossing = any(trial.crosses for one in shown for trial in one.trials)
    facts["flipping"] = is_crossing if leads_there and context.risk is not None else None
    claims: truths.Truths = {"matters": truths.truth(shown)}
    if better:
        side = shown[0].side(better) if shown else None
        is_middling = bool(shown) and shown[0].is_middling

        def on(wanted: Side) -> truths.Truth:
            return "partly" if is_middling else truths.truth(side == wanted)

        claims = {"against": on("risky"), "bad": on("risky"), "for": on("safe"), "good": on("safe"), **claims}
    return Answer(
        "causal_effect",
        facts,
        context.focused(node),
        edges=edge_records([found] if found else []),
        truths=claims if node != outcome else {},
        chart=charts.causal_effect(context, node) if found else None,
    )


def effects(context: Context, nodes: Sequence[str]) -> list[Answer]:
    if not nodes:
        raise Unanswerable("no_column")
    outcome = context.model.outcome
    return [_effect(context, node) for node in [node for node in nodes if node != outcome][:4] or [outcome]]


def effect(context: Context, command: Effect) -> list[Answer]:
    """A question such as "why is the debt ratio so high?" asks for the inputs behind it too."""
    if command.form == "why" and any(context.situation.model.parents[node] for node in command.nodes):
        return [replace(answer, items_given=0) for answer in why(context, Why(nodes=command.nodes))]
    return effects(context, command.nodes)


ROUTES = (Route(Why, why, "causal model"), Route(Effect, effect, "causal model"))
