"""The picture of a causal model's graph."""

from collections.abc import Mapping
from typing import Any

from ...templates.describing import plain
from ...templates.pictures.kinds import Graph, Link, Node
from ..dialogue.context import Context
from .charts import deferred


@deferred
def graph(context: Context, facts: Mapping[str, Any]) -> Graph:
    """`facts` are those of the answer on the whole graph, so that the picture shows just what that says."""
    describer, render = context.describer, context.resources.renderer.render
    before, values, signs, outcome = facts["before"], facts["values"], facts["signs"], context.model.outcome

    def node(name: str) -> Node:
        shown = (describer.value(name, held, 4) for held in dict.fromkeys([before[name], values[name]]))
        sign = signs.get(name, "·") if facts["legend"] else ""
        if name == outcome:
            sign = "" if context.risk is None else "✗" if context.is_risky else "✓"
        return Node(name, plain(describer.label(name)), plain(" → ".join(shown)), sign, before[name] != values[name])

    relabelled = [now for _, now in facts["relabelled"]]
    links = tuple(Link(e.source, e.target, e.relation, e in relabelled) for e in facts["shown"].values())
    nodes = tuple(map(node, dict.fromkeys([outcome, *(name for pair in facts["shown"] for name in pair[::-1])])))
    keys = ["support", "attack", *["none"] * any(link.relation not in ("support", "attack") for link in links)]
    keys += ["changed"] * any(one.is_changed for one in (*nodes, *links))
    legend = [(key, render("causal_picture", **facts, part=key)) for key in keys]
    legend += [(line[0], line[2:]) for line in facts["legend"]]
    title, note, in_words = (render("causal_picture", **facts, part=part) for part in ("title", "note", "in_words"))
    return Graph(title, nodes, links, tuple(legend), in_words, note)
