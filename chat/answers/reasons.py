"""Why a model of a table decided as it did."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...explainers import shares, ssc
from ...explainers.contrast import contrast
from ...explainers.effect import compare
from ...explainers.population import PRINCIPAL_REASONS
from ...explainers.scoring import Reason, Side
from ...explainers.sweep import formula_edges, reaches
from ...models.protocol import DECISION, RiskModel, bears_on_the_risk
from ..commands.one_case import Compare, Edges, Path, Why
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from ..dialogue.state import Listed
from . import charts, truths
from .advice import limit
from .agent import on_traits
from .answer import Answer, Route
from .cohort import unscored
from .factor import with_the_main_reason

_REASONS_SPOKEN = 5
_REASONS_DRAWN = 10
_BRANCHES_SHOWN = 30


def why(context: Context, command: Why) -> list[Answer]:
    if command.nodes:
        answers = [_why_node(context, command, node) for node in command.nodes[:3]]
        # "Why, when he is a graduate?" asks for the reason, and names what it is not.
        is_a_challenge = not command.skip and (command.premise or len(command.nodes) > 1)
        return with_the_main_reason(context, command.nodes, answers, True) if is_a_challenge else answers
    if command.form in ("safe", "risky"):
        return [_one_side(context, command)]
    if command.form == "top" or command.top or context.resources.options.agent:
        answer = factors(context, command)
        return [answer, *(on_traits(context, answer.factors) if context.resources.options.agent else ())]
    return [_why_node(context, command, DECISION)]


def _why_node(context: Context, command: Why, node: str) -> Answer:
    model, scorer, case = context.scoring, context.scorer, context.case
    if node == model.target.name:
        node = DECISION
    if node != DECISION and node not in model.parent:
        return unscored(context, node)
    found = ssc.why(scorer, case, node, context.resources.options.ssc)
    facts = {"why": found, "premise": command.premise, "case": case}
    deciding, is_centred = scorer.verdict(case).side, context.resources.options.ssc == "centred"
    if found.side is None or node in model.inputs:
        if command.skip:
            return Answer("more_reasons", {"reasons": ()})
        facts["contrast"] = contrasted = contrast(scorer, case, node) if node in model.inputs and is_centred else None
        return Answer(
            "why_feature" if found.side else "why_neutral",
            facts,
            context.focused(node),
            truths=truths.of_a_feature(contrasted, deciding) if contrasted else {},
            chart=charts.effect(context, node) if node in model.inputs else None,
            items_given=1,
        )

    is_cut = len(found.because) > _REASONS_SPOKEN + 1
    because = found.because[
        : (0 if found.reference_agrees else 1) if found.is_diffuse else _REASONS_SPOKEN if is_cut else None
    ]
    spoken = (*because, *found.although)
    if command.skip:
        later = [reason for reason in (*found.because, *found.left_out) if reason not in spoken][command.skip - 1 :][:3]
        state = context.listing(later) if later else None
        return Answer("more_reasons", {"reasons": later}, state, items_given=len(later), reasons=later)
    if node != DECISION:
        template = "why_bad_concept" if found.side == "risky" else "why_good_concept"
        claims = {} if command.premise else truths.of_a_share(found.side, "real", deciding)
        return Answer(template, facts, context.listing(spoken), items_given=1, reasons=found.reasons, truths=claims)
    main = ssc.unnamed_main_factor(scorer, case, because) if is_centred else None
    ranking = shares.factors(scorer, case)
    return Answer(
        "why_high_risk" if found.side == "risky" else "why_low_risk",
        facts | {"verdict": scorer.verdict(case), "main_factor": main},
        context.listing((*spoken, main) if main else spoken),
        items_given=1,
        reasons=found.reasons,
        factors=[factor for factor in ranking if factor.side == found.side][:PRINCIPAL_REASONS],
        chart=charts.shares(context, ranking),
    )


def _listed(
    context: Context, command: Why, ranking: Sequence[Reason], side: Side
) -> tuple[list[Reason], dict[str, Any]]:
    """The factors to list, and their facts: the principal ones on one side, unless a number or more are asked for."""
    if command.skip or command.top:
        pool = [factor for factor in ranking[command.skip :] if command.skip or factor.side == side]
    else:
        pool = shares.principal(context.scorer, context.case, side)
    shown = list(pool[: min(command.top or PRINCIPAL_REASONS, 25)])
    contrasts = {factor.node: contrast(context.scorer, context.case, factor.node) for factor in shown}
    return shown, {"factors": shown, "contrasts": contrasts, "start": command.skip, "case": context.case}


def factors(context: Context, command: Why) -> Answer:
    verdict, found = context.scorer.verdict(context.case), shares.factors(context.scorer, context.case)
    ranking = list(dict.fromkeys([*shares.principal(context.scorer, context.case), *found]))
    shown, facts = _listed(context, command, ranking, verdict.side)
    return Answer(
        "factors",
        facts | {"verdict": verdict, "premise": command.premise},
        context.listing(ranking[: command.skip + len(shown)]) if shown else None,
        items_given=len(shown),
        factors=shown,
        chart=None if command.skip else charts.shares(context, ranking),
    )


def _one_side(context: Context, command: Why) -> Answer:
    """What was in the case's favour, or against it, whatever the decision."""
    side: Side = "safe" if command.form == "safe" else "risky"
    found = (factor for factor in shares.factors(context.scorer, context.case) if factor.side == side)
    ranking = list(dict.fromkeys([*shares.principal(context.scorer, context.case, side), *found]))
    shown, facts = _listed(context, command, ranking, side)
    state = context.listing(ranking[: command.skip + len(shown)]) if shown else None
    is_slight = shown and abs(shown[0].contribution) < shares.TRIVIAL
    claims = {"any": "hardly" if is_slight else truths.truth(shown)}
    return Answer("one_side", facts | {"side": side}, state, items_given=len(shown), factors=shown, truths=claims)


@dataclass(frozen=True)
class _Branch:
    node: str
    branches: tuple["_Branch", ...]
    hidden: int
    """How many of the node's children are not shown."""


def _concept_tree(model: RiskModel, node: str, most: int) -> _Branch:
    children = model.children.get(node, ())
    shown = [child for at, child in enumerate(children) if at < most or child not in model.inputs]
    return _Branch(node, tuple(_concept_tree(model, child, most) for child in shown), len(children) - len(shown))


def path(context: Context, command: Path) -> Answer:
    if command.form == "sum":
        sums = shares.reconcile(context.scorer, context.case)
        chart = charts.shares(context, sums.largest, "sum")
        return Answer(
            "reconciliation", {"sums": sums}, context.listing(sums.largest), factors=sums.largest, chart=chart
        )
    if command.form == "tree" or not context.has_case:
        root = _concept_tree(context.scoring, DECISION, _BRANCHES_SHOWN if len(context.scoring.inputs) < 100 else 2)
        return Answer("concept_tree", {"branches": root.branches, "hidden": root.hidden}, is_about_case=False)
    found = ssc.path(context.scorer, context.case, context.resources.options.ssc)
    reasons = [branch.reason for branch in found.branches]
    nodes = _top_down(found.branches)
    shown = set(_top_down(found.branches, _REASONS_DRAWN)[:_BRANCHES_SHOWN] if len(nodes) > _BRANCHES_SHOWN else nodes)
    facts = {"path": replace(found, branches=_pruned(found.branches, shown)), "hidden": len(nodes) - len(shown)}
    return Answer("path", facts, context.listing(reasons), reasons=reasons)


def _top_down(branches: tuple[ssc.Branch, ...], most_siblings: int | None = None) -> list[str]:
    """The nodes of a tree, level by level."""
    queue = list(branches[:most_siblings])
    for branch in queue:
        queue.extend(branch.branches[:most_siblings])
    return [branch.reason.node for branch in queue]


def _pruned(branches: tuple[ssc.Branch, ...], shown: set[str]) -> tuple[ssc.Branch, ...]:
    return tuple(replace(b, branches=_pruned(b.branches, shown)) for b in branches if b.reason.node in shown)


def edges(context: Context, command: Edges) -> Answer | list[Answer]:
    """A concept's supports and attacks, a column's limit, or, with no node, what could flip the decision alone."""
    model = context.scoring
    node = next((node for node in command.nodes if node != model.target.name), None)
    if node is not None and node in model.concepts:
        weights = context.argument_tree.concepts[node].weights
        signs = [(child, node, "support" if w > 0 else "attack" if w < 0 else "none") for child, w in weights.items()]
        facts = {"node": node, "weights": weights, "sign": model.risk_sign[node]}
        return Answer("concept_edges", facts, context.focused(node), is_about_case=False, edges=signs)
    if node is not None and node not in model.formulas:
        return limit(context, node)
    computed = [
        name for name in model.formulas.parents if name == node or (node is None and bears_on_the_risk(model, name))
    ]
    into = {name: formula_edges(model, context.case, name) for name in computed}
    arrows = [(parent, name, relation) for name, relations in into.items() for parent, relation in relations.items()]
    following = [Answer("formula_edges", {"edges": into}, edges=arrows)] if into else []
    if node is not None:
        return [*following, limit(context, node)] if bears_on_the_risk(model, node) else following
    found = reaches(context.scorer, context.case)
    flipping = [one for one in found if one.witnesses]
    alone = Answer(
        "reaches",
        {"reaches": flipping, "verdict": context.scorer.verdict(context.case)},
        context.listing([Listed(one.feature) for one in flipping[:8]]),
        edges=[(one.feature, "decision", one.relation, one.witnesses) for one in flipping],
        truths={"any": truths.truth(flipping)},
    )
    return [alone, *following]


def comparison(context: Context, command: Compare) -> Answer:
    if command.other is None:
        raise Unanswerable("which_case", command)
    other = context.opening(command.other)
    found = compare(context.scorer, context.case, other.case)
    facts = {"comparison": found, "first": context.case, "second": other.case, "shown": 5}
    facts["swapped"] = {
        gap.node: context.scorer.verdict(context.with_value(gap.node, other.case[gap.node])).risk
        for gap in found.differences[:5]
    }
    return Answer(
        "compare",
        facts | {"first_id": context.state.case, "second_id": other.state.case},
        context.after(listed_cases=(other.state.case,)).listing(found.differences[:5]),
        factors=found.differences,
        chart=charts.shares(context, found.differences, "gaps"),
    )


ROUTES = (Route(Why, why), Route(Path, path), Route(Edges, edges), Route(Compare, comparison))
