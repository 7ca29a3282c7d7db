"""The edges of a causal model's RX, in words and as a picture."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ...explainers.causal_reasons import bearings
from ...explainers.joint_change import JointSearch, joint_change
from ...explainers.plans import Plan
from ...explainers.reinforcement import Influence, influence, influences
from ...models.protocol import Causal
from ..dialogue.context import Context
from ..dialogue.state import Listed
from . import causal_picture
from .answer import Answer

MOST_EDGES = 40


def edge_records(found: Iterable[Influence]) -> list[tuple[Any, ...]]:
    return [(one.source, one.target, one.relation, [value for value, _ in one.witnesses]) for one in found]


def has_edge(found: Iterable[Influence]) -> bool:
    """Whether any of the influences is an attack or a support."""
    return any(one.relation in ("support", "attack") for one in found)


def into(context: Context, node: str) -> list[Influence]:
    """The influence of each of the node's parents on it, supports and attacks first."""
    found = [influence(context.situation, parent, node) for parent in context.situation.model.parents[node]]
    return sorted(found, key=lambda one: ("support", "attack", "mixed", "unordered", "none").index(one.relation))


def smallest_change(context: Context, node: str) -> JointSearch:
    """Search for inputs that change the node when they move together."""
    model = context.situation.model
    inputs: dict[str, str | None] = {name: None for name in model.exogenous if name in model.ancestors[node]}
    return joint_change(context.situation, node, context.resources.cutoff if node == model.outcome else None, inputs)


def plans_of(context: Context, search: JointSearch | None) -> list[Plan]:
    is_risk = search and context.resources.cutoff is not None and search.target == context.situation.model.outcome
    found = search.plans if search else ()
    return [Plan(plan.changes, float(plan.result) if is_risk else math.nan, len(plan.changes)) for plan in found]


def better_way(context: Context) -> int:
    """1 if a higher outcome is good, -1 if it is bad, and 0 if the model does not say. A risk is bad."""
    if context.resources.cutoff is not None:
        return -1
    return {"higher": 1, "lower": -1, None: 0}[context.situation.model.better]


def signs(context: Context, names: Iterable[str]) -> dict[str, str]:
    """How each variable's value counts for the outcome. `causal_legend.j2` explains the signs."""
    model, better = context.situation.model, better_way(context)
    if not model.domain(model.outcome).is_ordered:
        return {}
    leading = [name for name in dict.fromkeys(names) if name in model.ancestors[model.outcome]]
    found = bearings(context.situation, leading, model.outcome, context.resources.cutoff)
    marks, way = ("·✓✗", better) if better else ("·▲▼", 1)
    return {one.variable: "±" if one.is_middling else marks[one.push * way] for one in found}


def legend(context: Context) -> list[str]:
    """Each sign, with its meaning. An outcome whose values have no order gets none."""
    if not context.situation.model.domain(context.model.outcome).is_ordered:
        return []
    return context.resources.renderer.render("causal_legend", better=better_way(context)).splitlines()


def changes_between(before: Context, after: Context) -> dict[str, Any]:
    """The facts on what differs under some what-ifs: the values, and the labels of the edges."""
    old, new = influences(before.situation), influences(after.situation)
    return {
        "before": before.case,
        "values": after.case,
        "overridden": after.situation.overridden,
        "influences": new,
        "relabelled": [(was, now) for was, now in zip(old, new, strict=True) if was.relation != now.relation],
    }


def nearest_edges(model: Causal) -> list[tuple[str, str]]:
    """As many pairs of parent and child as can be shown, from the outcome backward."""
    queue = [model.outcome]
    for child in queue:
        queue += [parent for parent in model.parents[child] if parent not in queue]
    children = dict.fromkeys([*queue, *reversed(model.variables)])
    return [(parent, child) for child in children for parent in model.parents[child]][:MOST_EDGES]


@dataclass(frozen=True)
class Tree:
    node: str
    child: str | None
    """The variable above it in the tree, whose parent it is."""
    branches: tuple["Tree", ...]


def trees(outcome: str, pairs: Sequence[tuple[str, str]]) -> list[Tree]:
    """A graph as trees, the outcome's first. A variable with several children is unfolded only once."""
    unfolded = set()

    def tree(node: str, above: str | None) -> Tree:
        parents = [] if node in unfolded else [parent for parent, child in pairs if child == node]
        unfolded.add(node)
        return Tree(node, above, tuple(tree(parent, node) for parent in parents))

    return [tree(end, None) for end in (outcome, *(child for _, child in pairs)) if end not in unfolded]


def whole_graph(context: Context) -> Answer:
    situation, model = context.situation, context.situation.model
    facts = changes_between(context.after(what_ifs=()) if context.state.what_ifs else context, context)
    found = {(one.source, one.target): one for one in facts["influences"]}
    shown = {pair: found[pair] for pair in nearest_edges(model)}
    into_outcome = [one for one in found.values() if one.target == model.outcome]
    is_stuck = into_outcome and not has_edge(into_outcome) and model.outcome not in situation.overridden
    search = smallest_change(context, model.outcome) if is_stuck else None
    facts |= {"search": search, "trees": trees(model.outcome, list(shown)), "shown": shown, "legend": legend(context)}
    facts |= {"better": better_way(context), "signs": signs(context, (source for source, _ in shown))}
    return Answer(
        "causal_edges",
        facts,
        context.listing([Listed(node) for tree in facts["trees"] for node in _top_down(tree)]) if shown else None,
        caveats=("relations",) if has_edge(shown.values()) else (),
        edges=edge_records(found.values()),
        plans=plans_of(context, search),
        chart=causal_picture.graph(context, facts) if shown else None,
    )


def _top_down(tree: Tree) -> list[str]:
    return [node for branch in tree.branches for node in (branch.node, *_top_down(branch))]


def edges_of(context: Context, nodes: Sequence[str], is_leaving: bool) -> Answer:
    """The edges into the last node or, if it has no parents, those that leave the first."""
    situation = context.situation
    if situation.model.parents[nodes[-1]] and not is_leaving:
        found = into(context, nodes[-1])
    else:
        found = [influence(situation, *pair) for pair in situation.influences() if pair[0] == nodes[0]]
    facts = {"influences": found, "values": situation.values, "search": None, "shown": {}}
    facts |= {"better": better_way(context), "signs": signs(context, (one.source for one in found[:MOST_EDGES]))}
    state = context.listing([Listed(one.source) for one in found]) if found else None
    return Answer("causal_edges", facts, state, caveats=("relations",) * has_edge(found), edges=edge_records(found))
