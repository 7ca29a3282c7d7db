"""The shape of an argument tree while it is learned: each node's children, without numbers."""

from collections.abc import Sequence

from ..columns.column import Column
from ..protocol import DECISION
from .naming import unique_name

Tree = dict[str, tuple[str, ...]]


def given_tree(features: Sequence[Column], taken: Sequence[str]) -> Tree:
    """The concepts that the dictionary names; every other feature hangs from the decision."""
    children: dict[str, list[str]] = {DECISION: []}
    names: dict[tuple[str, ...], str] = {(): DECISION}
    for column in features:
        path: tuple[str, ...] = ()
        for concept in column.concept:
            parent, path = names[path], (*path, concept.casefold())
            if path not in names:
                names[path] = unique_name([concept], [*taken, *children])
                children[names[path]] = []
                children[parent].append(names[path])
        children[names[path]].append(column.name)
    return {name: tuple(nodes) for name, nodes in children.items()}


def with_concept(tree: Tree, name: str, children: Sequence[str]) -> Tree:
    """Put a new concept between the decision and some of its children."""
    others = tuple(node for node in tree[DECISION] if node not in children)
    return tree | {name: tuple(node for node in tree[DECISION] if node in children), DECISION: (*others, name)}


def nodes_under(tree: Tree, node: str) -> list[str]:
    """The node and all below it, each after its children."""
    return [*(below for child in tree.get(node, ()) for below in nodes_under(tree, child)), node]


def paths(tree: Tree) -> dict[str, tuple[str, ...]]:
    """For each node, the concepts above it, from the top."""
    above: dict[str, tuple[str, ...]] = {DECISION: ()}
    for node in reversed(nodes_under(tree, DECISION)):
        above |= dict.fromkeys(tree.get(node, ()), (*above[node], node) if node else ())
    return above
