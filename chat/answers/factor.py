"""Questions about one named factor: whether it counts, why it does, and whether its value is enough."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...explainers import shares
from ...explainers.contrast import contrast
from ...explainers.effect import Effect, effect, general
from ...explainers.sweep import Sweep, reach
from ...explainers.unfamiliar import unfamiliar_values
from ...models.columns.column import Value
from ...models.columns.observed import Band, band_of, observed
from ..commands import one_case
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from . import charts, truths
from .answer import Answer, Route
from .cohort import unscored

_FEWEST_OUTCOMES = 30
_BANDS_SHOWN = 7


def effects(context: Context, command: one_case.Effect) -> list[Answer]:
    if not command.nodes:
        raise Unanswerable("no_column")
    nodes = command.nodes[:4]
    answers = [_answer_for(context, command, node) for node in nodes]
    return answers if command.form == "why" else with_the_main_reason(context, nodes, answers, command.form == "enough")


def with_the_main_reason(
    context: Context, nodes: tuple[str, ...], answers: list[Answer], is_wanted: bool
) -> list[Answer]:
    """Add the case's main reason, if none of the nodes is a principal reason.

    Unless `is_wanted`, the template states it only after a yes-or-no question.
    """
    scored = [node for node in nodes if node in context.scoring.parent]
    if not scored or not context.has_case or context.resources.options.ssc == "paper":
        return answers
    found = shares.principal(context.scorer, context.case)
    if not found or not {factor.node for factor in found}.isdisjoint(context.columns_under(scored)):
        return answers
    facts = {"factor": found[0], "case": context.case, "is_wanted": is_wanted}
    return [*answers, Answer("main_reason", facts)]


def _answer_for(context: Context, command: one_case.Effect, node: str) -> Answer:
    model = context.scoring
    if node not in model.parent:
        return unscored(context, node)
    stated = [given.value for given in command.values if given.feature == node]
    if node in model.inputs and command.form == "enough":
        return _enough(context, node, stated[0] if stated else context.case[node])
    answer = _effect(context, node, stated)
    return _past_outcomes(context, node, answer) if node in model.inputs and command.form == "why" else answer


def _effect(context: Context, node: str, stated: list[Value]) -> Answer:
    """How a node bears on the risk. `stated` holds any value that the question gives, as in "is renting bad?"."""
    model, scorer, is_leaf = context.scoring, context.scorer, node in context.scoring.inputs
    facts: dict[str, Any] = {"id": context.state.case, "is_hypothetical": bool(context.state.what_ifs)}
    facts |= {"children": [] if is_leaf else list(model.children[node]), "asked": None, "contrast": None}
    if not context.has_case:
        found = Effect(node, None, None, None, general(model, node) if is_leaf else None)
        facts |= {"effect": found, "case": None, "verdict": None}
        chart = charts.effect(context, node) if is_leaf else None
        claims = {"matters": truths.truth(not found.general or found.general.trend != "flat")}
        return Answer("effect", facts, context.focused(node), is_about_case=False, chart=chart, truths=claims)
    case, verdict = context.case, scorer.verdict(context.case)
    found = effect(scorer, case, node)
    facts |= {"effect": found, "case": case, "verdict": verdict}
    if not is_leaf:
        size = "none" if not found.share else "real" if abs(found.share.contribution) >= shares.TRIVIAL else "trivial"
        claims = truths.of_a_share(found.share and found.share.side, size, verdict.side)
        return Answer("effect", facts | {"size": size}, context.focused(node), truths=claims)
    facts["contrast"] = contrasted = contrast(scorer, case, node)
    claims = {"enough": truths.truth(not verdict.risky)} | truths.of_a_feature(contrasted, verdict.side)
    if stated and (value := stated[0]) != case[node]:
        other = contrast(scorer, context.with_value(node, value), node)
        facts["asked"] = (value, other.risk, unfamiliar_values(model, {node: value}, frozenset([node])))
        # "Is renting bad?" is about that value, and "is it because he rents?" about the record.
        of_the_value = truths.of_a_feature(other, verdict.side)
        claims = {"enough": truths.truth(other.risk <= scorer.cutoff), "because": "no"}
        # The answer sets the two risks side by side, so whether a figure helps is whether the risk falls.
        of_the_move = truths.of_a_change(verdict.risk, other.risk, verdict.risky, other.risk > scorer.cutoff)
        helping = of_the_move if isinstance(value, float) else of_the_value
        claims |= {claim: of_the_value[claim] for claim in ("good", "bad")}
        claims |= {claim: helping[claim] for claim in ("for", "against")} | {"would_pass": of_the_move["passes"]}
    chart, shared = charts.effect(context, node), [found.share] if found.share else []
    return Answer("effect", facts, context.focused(node), factors=shared, chart=chart, truths=claims)


def _bands(context: Context, name: str) -> tuple[Band, ...]:
    """The rate of bad outcomes by band of the column: as the model file stores it, else from the cases at hand."""
    if stored := context.scoring.training.observed.get(name):
        return stored
    population = context.resources.population if context.resources.may_ask_about_many else None
    if population is None or population.outcomes is None:
        return ()
    known = ~np.isnan(population.outcomes)
    cells, is_risky = population.cases.cells[name][known], population.outcomes[known] == 1
    return observed(context.model.column[name], cells, is_risky) if known.sum() >= _FEWEST_OUTCOMES else ()


def _past_outcomes(context: Context, name: str, plain: Answer) -> Answer:
    """Answer "why does it matter?" with the rates of bad outcomes by band, in place of the `plain` answer's words."""
    bands, found, column = _bands(context, name), plain.facts["contrast"], context.model.column[name]
    current = found and band_of(column, bands, found.value)
    other = found and found.instead and band_of(column, bands, found.instead.value)
    kept = sorted(bands, key=lambda band: (band not in (current, other), -band.rows))[:_BANDS_SHOWN]
    is_contrary = False
    if current and other and found.size == "real":
        is_contrary = (current.rate - other.rate) * (found.risk - found.instead.risk) < 0
    facts = {
        "name": name,
        "bands": [band for band in bands if band in kept],
        "others": len(bands) - len(kept),
        "own": current,
        "contrast": found,
        "is_stored": name in context.scoring.training.observed,
        "is_contrary": bool(is_contrary),
    }
    return replace(plain, template="past_outcomes", facts=facts)


def _enough(context: Context, name: str, value: Value) -> Answer:
    """Answer "is her income enough?" with the decision at this value of the column."""
    scorer, case = context.scorer, context.with_value(name, value)
    verdict, contrasted, found = scorer.verdict(case), contrast(scorer, case, name), reach(Sweep(scorer, case), name)
    facts = {"reach": found, "contrast": contrasted, "verdict": verdict, "recorded": context.case[name]}
    of_the_value = truths.of_a_feature(contrasted, verdict.side)
    claims = {claim: truth for claim, truth in of_the_value.items() if claim.startswith("too_")}
    claims |= truths.of_a_decision(verdict.risky)
    return Answer("enough", facts, context.focused(name), chart=charts.effect(context, name), truths=claims)


ROUTES = (Route(one_case.Effect, effects),)
