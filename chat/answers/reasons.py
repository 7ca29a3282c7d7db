"""Why a model of a table decided as it did."""

from dataclasses import dataclass, replace

from ...explainers import shares, ssc
from ...explainers.advice import recourse
from ...explainers.effect import Effect, compare, effect, general
from ...explainers.oddities import oddities
from ...explainers.sweep import Sweep, reach, reaches
from ...models.protocol import DECISION, RiskModel
from .. import commands
from ..answer import Answer, Fault
from ..commands import Compare, Edges, Path, Why
from ..scene import Scene
from ..state import Listed
from . import pictures
from .cohort import unscored

_FACTORS_SHOWN = 4
_REASONS_SPOKEN = 5
_REASONS_DRAWN = 10
_BRANCHES_SHOWN = 30


def why(scene: Scene, command: Why) -> list[Answer]:
    if command.nodes:
        return [_why_node(scene, command, node) for node in command.nodes[:3]]
    if command.form in ("safe", "risky"):
        return [_one_side(scene, command)]
    if command.form == "top" or command.top or scene.setting.options.agent:
        return [factors(scene, command)]
    return [_why_node(scene, command, DECISION)]


def _why_node(scene: Scene, command: Why, node: str) -> Answer:
    model, scorer, case = scene.scoring, scene.scorer, scene.case
    if node == model.target.name:
        node = DECISION
    if node != DECISION and node not in model.parent:
        return unscored(scene, node)
    found = ssc.why(scorer, case, node, scene.setting.options.ssc)
    facts = {"why": found, "premise": command.premise, "case": case}
    if found.side is None or node in model.inputs:
        if command.skip:
            return Answer("more_reasons", {"reasons": ()})
        picture = pictures.leaf_shape(scene, node, case[node], True) if node in model.inputs else None
        return Answer(
            "why_feature" if found.side else "why_neutral", facts, scene.focused(node), picture=picture, said=1
        )

    is_cut = len(found.because) > _REASONS_SPOKEN + 1
    because = found.because[
        : (0 if found.reference_agrees else 1) if found.is_diffuse else _REASONS_SPOKEN if is_cut else None
    ]
    spoken = (*because, *found.although)
    if command.skip:
        later = [reason for reason in (*found.because, *found.left_out) if reason not in spoken][command.skip - 1 :][:3]
        state = scene.listing(later) if later else None
        return Answer("more_reasons", {"reasons": later}, state, said=len(later), reasons=later)
    if node != DECISION:
        template = "why_bad_concept" if found.side == "risky" else "why_good_concept"
        return Answer(template, facts, scene.listing(spoken), said=1, reasons=found.reasons)
    main = ssc.unnamed_main_factor(scorer, case, because) if scene.setting.options.ssc == "centred" else None
    ranking = shares.factors(scorer, case)
    return Answer(
        "why_high_risk" if found.side == "risky" else "why_low_risk",
        facts | {"verdict": scorer.verdict(case), "main_factor": main},
        scene.listing((*spoken, main) if main else spoken),
        said=1,
        reasons=found.reasons,
        factors=[factor for factor in ranking if factor.side == found.side][:_FACTORS_SHOWN],
        picture=pictures.shares(scene, ranking),
    )


def factors(scene: Scene, command: Why) -> Answer:
    verdict, ranking = scene.scorer.verdict(scene.case), shares.factors(scene.scorer, scene.case)
    # The first answer keeps to the deciding side; `more` goes on to the other.
    pool = ranking[command.skip :] if command.skip else [factor for factor in ranking if factor.side == verdict.side]
    shown = pool[: min(command.top or _FACTORS_SHOWN, 25)]
    return Answer(
        "factors",
        {"factors": shown, "start": command.skip, "verdict": verdict, "case": scene.case, "premise": command.premise},
        scene.listing(ranking[: command.skip + len(shown)]) if shown else None,
        said=len(shown),
        factors=shown,
        picture=None if command.skip else pictures.shares(scene, ranking),
    )


def _one_side(scene: Scene, command: Why) -> Answer:
    """What was in the case's favour, or against it, whatever the decision."""
    ranking = [factor for factor in shares.factors(scene.scorer, scene.case) if factor.side == command.form]
    shown = ranking[command.skip :][: min(command.top or _FACTORS_SHOWN, 25)]
    facts = {"factors": shown, "side": command.form, "start": command.skip, "case": scene.case}
    state = scene.listing(ranking[: command.skip + len(shown)]) if shown else None
    return Answer("one_side", facts, state, said=len(shown), factors=shown)


@dataclass(frozen=True)
class _Branch:
    node: str
    branches: tuple["_Branch", ...]
    hidden: int


def _concept_tree(model: RiskModel, node: str, most: int) -> _Branch:
    children = model.children.get(node, ())
    shown = [child for at, child in enumerate(children) if at < most or child in model.concepts]
    return _Branch(node, tuple(_concept_tree(model, child, most) for child in shown), len(children) - len(shown))


def path(scene: Scene, command: Path) -> Answer:
    if command.form == "sum":
        sums = shares.reconcile(scene.scorer, scene.case)
        picture = pictures.shares(scene, sums.largest)
        return Answer(
            "reconciliation", {"sums": sums}, scene.listing(sums.largest), factors=sums.largest, picture=picture
        )
    if command.form == "tree" or not scene.has_case:
        root = _concept_tree(scene.scoring, DECISION, _BRANCHES_SHOWN if len(scene.scoring.inputs) < 100 else 2)
        return Answer("concept_tree", {"branches": root.branches, "hidden": root.hidden}, is_about_case=False)
    found = ssc.path(scene.scorer, scene.case, scene.setting.options.ssc)
    reasons = [branch.reason for branch in found.branches]
    nodes = _top_down(found.branches)
    shown = set(_top_down(found.branches, _REASONS_DRAWN)[:_BRANCHES_SHOWN] if len(nodes) > _BRANCHES_SHOWN else nodes)
    facts = {"path": replace(found, branches=_pruned(found.branches, shown)), "hidden": len(nodes) - len(shown)}
    return Answer("path", facts, scene.listing(reasons), reasons=reasons)


def _top_down(branches: tuple[ssc.Branch, ...], most_siblings: int | None = None) -> list[str]:
    queue = list(branches[:most_siblings])
    for branch in queue:
        queue.extend(branch.branches[:most_siblings])
    return [branch.reason.node for branch in queue]


def _pruned(branches: tuple[ssc.Branch, ...], shown: set[str]) -> tuple[ssc.Branch, ...]:
    return tuple(replace(b, branches=_pruned(b.branches, shown)) for b in branches if b.reason.node in shown)


def effects(scene: Scene, command: commands.Effect) -> list[Answer]:
    if not command.nodes:
        raise Fault("no_column")
    return [_effect(scene, command, node) for node in command.nodes[:4]]


def _effect(scene: Scene, command: commands.Effect, node: str) -> Answer:
    model, scorer = scene.scoring, scene.scorer
    if node not in model.parent:
        return unscored(scene, node)
    case = scene.case if scene.has_case else None
    is_leaf = node in model.inputs
    found = (
        effect(scorer, case, node)
        if case
        else Effect(node, None, None, None, general(model, node) if is_leaf else None)
    )
    named = [given.value for given in command.values if case and given.feature == node and given.value != case[node]]
    facts = {
        "effect": found,
        "case": case,
        "children": [] if is_leaf else list(model.children[node]),
        "verdict": case and scorer.verdict(case),
        "asked": case
        and named
        and (
            named[0],
            scorer.verdict({**case, node: named[0]}).risk,
            oddities(model, {node: named[0]}, frozenset([node])),
        ),
    }
    picture = pictures.leaf_shape(scene, node, found.value, bool(case)) if is_leaf else None
    shared = [found.share] if found.share and is_leaf else []
    return Answer("effect", facts, scene.focused(node), bool(case), factors=shared, picture=picture)


def edges(scene: Scene, command: Edges) -> Answer:
    model = scene.scoring
    node = next((node for node in command.nodes if node != model.target.name), None)
    if node is not None and node in model.concepts:
        weights = scene.argument_tree.concepts[node].weights
        signs = [(child, node, "support" if w > 0 else "attack" if w < 0 else "none") for child, w in weights.items()]
        facts = {"node": node, "weights": weights, "sign": model.risk_sign[node]}
        return Answer("concept_edges", facts, scene.focused(node), is_about_case=False, edges=signs)
    if node is not None:
        return limit(scene, node)
    found = reaches(scene.scorer, scene.case)
    flipping = [one for one in found if one.witnesses]
    return Answer(
        "reaches",
        {"reaches": flipping, "verdict": scene.scorer.verdict(scene.case)},
        scene.listing([Listed(one.feature) for one in flipping[:8]]),
        edges=[(one.feature, "decision", one.relation, one.witnesses) for one in flipping],
    )


def limit(scene: Scene, name: str) -> Answer:
    """How far one feature may go, or must go."""
    model = scene.scoring
    if name not in model.inputs:
        return unscored(scene, name)
    verdict, found = scene.scorer.verdict(scene.case), reach(Sweep(scene.scorer, scene.case), name)
    advice = recourse(scene.scorer, scene.case, only=(name,), most=1)
    is_barred = not advice.plans and model.column[name].change != "wait"
    return Answer(
        "limit",
        {"reach": found, "verdict": verdict, "is_barred": is_barred},
        scene.focused(name),
        edges=[(name, "decision", found.relation, found.witnesses)],
        plans=[(plan.changes, plan.risk) for plan in advice.plans],
        picture=pictures.leaf_shape(scene, name, found.value, True),
    )


def comparison(scene: Scene, command: Compare) -> Answer:
    if command.other is None:
        raise Fault("which_case", command)
    other = scene.opening(command.other)
    found = compare(scene.scorer, scene.case, other.case)
    facts = {"comparison": found, "first": scene.case, "second": other.case, "shown": 5}
    return Answer(
        "compare",
        facts | {"first_id": scene.state.case, "second_id": other.state.case},
        scene.after(listed_cases=(other.state.case,)).listing(found.differences[:5]),
        factors=found.differences,
        picture=pictures.shares(scene, found.differences, "differences"),
    )
