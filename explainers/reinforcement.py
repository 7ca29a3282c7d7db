"""Reinforcement explanations (RX, Definition 4): which parents support a variable, and which attack it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..models.columns.domains import CausalValue, causal_text
from .causal_arguments import RelationTests, Situation, argue
from .sweep import Relation

if TYPE_CHECKING:
    import networkx

_MOST_RESULTS = 12


@dataclass(frozen=True)
class Influence:
    source: str
    target: str
    relation: Relation
    witnesses: tuple[tuple[CausalValue, CausalValue], ...]
    """Values of the source, each with the target's value then."""
    is_exact: bool
    """False where a continuous range was checked on a grid."""


def influence(situation: Situation, source: str, target: str) -> Influence:
    """Label a pair: support if the target only rises with the source, and attack if it only falls.

    This is Definition 4. The source may also be a more distant ancestor of the target.
    """
    sources, targets = situation.model.domain(source), situation.model.domain(target)
    current, result = situation.values[source], situation.values[target]
    tried = sorted(situation.sweep(source, target), key=lambda pair: sources.distance(pair[0], current))

    def labelled(relation: Relation, witnesses: list[tuple[CausalValue, CausalValue]]) -> Influence:
        return Influence(source, target, relation, tuple(witnesses), sources.is_exact)

    if not (sources.is_ordered and targets.is_ordered):
        changing_first = sorted(tried, key=lambda pair: targets.compare(pair[1], result) == 0)
        return labelled("unordered", changing_first[:_MOST_RESULTS])
    # For each way that the two move (together 1, apart -1, incomparably None), the values that show it.
    ways: dict[int | None, list[tuple[CausalValue, CausalValue]]] = {}
    for value, then in tried:
        if (moved := sources.compare(value, current)) and (follows := targets.compare(then, result)) != 0:
            ways.setdefault(follows and moved * follows, []).append((value, then))
    if not ways:
        return labelled("none", tried[:1] if sources.is_exact else tried[-1:])
    # A grid's nearest point barely moves the target, so its witness is taken a little further off.
    witnesses = [pairs[0 if len(tried) < 20 else min(len(pairs) - 1, len(tried) // 10)] for pairs in ways.values()]
    return labelled("support" if set(ways) == {1} else "attack" if set(ways) == {-1} else "mixed", witnesses)


def influences(situation: Situation, variables: Iterable[str] | None = None) -> tuple[Influence, ...]:
    """Every pair of parent and child with its label, including those that are neither support nor attack."""
    return tuple(influence(situation, source, target) for source, target in situation.influences(variables))


REINFORCEMENT: RelationTests = {
    "attack": lambda situation, source, target: influence(situation, source, target).relation == "attack",
    "support": lambda situation, source, target: influence(situation, source, target).relation == "support",
}


def rx(situation: Situation, variables: Iterable[str] | None = None) -> "networkx.DiGraph":
    """The RX. Each edge has its `relation`, its `witnesses`, and whether it is `exact`."""
    graph = argue(situation, REINFORCEMENT, variables)
    for source, target, attributes in graph.edges(data=True):
        found = influence(situation, source, target)
        attributes |= {"witnesses": [list(pair) for pair in found.witnesses], "exact": found.is_exact}
    return graph


def to_json(graph: "networkx.DiGraph") -> str:
    nodes = [{"name": name, **attributes} for name, attributes in graph.nodes(data=True)]
    edges = [{"from": source, "to": target, **attributes} for source, target, attributes in graph.edges(data=True)]
    return json.dumps({"version": 1, "nodes": nodes, "edges": edges}, ensure_ascii=False)


def to_dot(graph: "networkx.DiGraph") -> str:
    def text(value: str) -> str:
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'

    labels = {name: f"{name} = {causal_text(attributes['value'])}" for name, attributes in graph.nodes(data=True)}
    lines = [f"  {text(name)} [label={text(label)}];" for name, label in labels.items()]
    for source, target, attributes in graph.edges(data=True):
        style = ", arrowhead=tee" if attributes["relation"] == "attack" else ""
        lines.append(f"  {text(source)} -> {text(target)} [label={text(', '.join(attributes['relations']))}{style}];")
    return "\n".join(["digraph {", *lines, "}", ""])
