"""Where a graph's variables go. networkx finds the layers and an order that keeps each variable near its causes."""

import textwrap
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import TYPE_CHECKING

from wcwidth import wcswidth

from .kinds import Graph, Link

if TYPE_CHECKING:
    import networkx

LINE_IN_A_BOX, _LOW_BOX, _BETWEEN_BOXES, _GAP, _NARROW_GAP, _WIDEST_BOX = 16, 38, 12, 46, 32, 156
"""In pixels, as are the places below, which count from the top left."""
Point = tuple[float, float]
Labels = dict[str, list[str]]


def _network(graph: Graph) -> "networkx.DiGraph":
    import networkx

    network = networkx.DiGraph()
    network.add_nodes_from(node.name for node in graph.nodes)
    network.add_edges_from((link.source, link.target) for link in graph.links)
    return network


def layers(graph: Graph) -> dict[str, int]:
    """Each variable's layer, with the inputs at 0. In this order, a variable comes straight after its causes."""
    import networkx

    network = _network(graph)
    layer = {name: at for at, names in enumerate(networkx.topological_generations(network)) for name in names}
    return {name: layer[name] for name in networkx.dfs_postorder_nodes(network.reverse(copy=False))}


@dataclass(frozen=True)
class Layout:
    boxes: dict[str, Point]
    """The middle of each box's left side."""
    box_width: float
    curves: dict[Link, list[Point]]
    """Each link as cubic Bézier curves: its start, then two control points and an end for each."""
    height: int
    labels: Labels
    """Each box's sign and label, in one or two lines."""
    box_height: float


def laid_out(graph: Graph, width: int, letter: float) -> Layout:
    """In layers from left to right, if need be with labels on two lines. Else in one column, with arcs beside it."""
    layer = layers(graph)
    count = max(layer.values()) + 1
    needed = max(max(wcswidth(node.label) + 3, wcswidth(node.value)) for node in graph.nodes) * letter + 14
    room = (width - 4 - (count - 1) * _GAP) / count
    labels = {node.name: [f"{node.sign} {node.label}".strip()] for node in graph.nodes}
    if count > 1 and room >= min(needed, _WIDEST_BOX):
        return _in_layers(graph, layer, width, min(room, needed + 10), labels)
    room = (width - 4 - (count - 1) * _NARROW_GAP) / count
    letters = max(int((room - 12) / letter), 1)
    wrapped = {name: textwrap.wrap(label, letters, break_long_words=False) for name, (label,) in labels.items()}
    lines = (line for node in graph.nodes for line in (node.value, *wrapped[node.name]))
    if count > 1 and max(map(len, wrapped.values())) <= 2 and max(map(wcswidth, lines)) <= letters:
        return _in_layers(graph, layer, width, room, wrapped)
    return _in_a_column(graph, list(layer), width, min(needed + 10, 0.6 * width), labels)


def _port(graph: Graph, link: Link, rank: dict[Link, float]) -> float:
    """How far below the middle of its target a link ends, so that no two ends meet."""
    entering = sorted((other for other in graph.links if other.target == link.target), key=rank.__getitem__)
    return (entering.index(link) - (len(entering) - 1) / 2) * min(12, (_LOW_BOX + 4) / len(entering))


def _in_layers(graph: Graph, layer: dict[str, int], width: int, box_width: float, labels: Labels) -> Layout:
    """A link that skips layers gets a place in each, so that it passes no box."""
    import networkx

    network, routes = networkx.DiGraph(), {}
    members: dict[int, list] = {at: [name for name in layer if layer[name] == at] for at in sorted({*layer.values()})}
    for link in graph.links:
        passing = [(link, at) for at in range(layer[link.source] + 1, layer[link.target])]
        for place in passing:
            members[place[1]].append(place)
        routes[link] = [link.source, *passing, link.target]
        networkx.add_path(network, routes[link])
    network.add_nodes_from(layer)
    rank: dict = {}
    for places in members.values():
        places.sort(key=lambda place: fmean([rank[before] for before in network.pred[place]] or [0]))
        rank |= {place: nth for nth, place in enumerate(places)}
    found = networkx.multipartite_layout(network, members)
    top, bottom = min(y for _, y in found.values()), max(y for _, y in found.values())
    box_height = _LOW_BOX + LINE_IN_A_BOX * (max(map(len, labels.values())) - 1)
    row = box_height + _BETWEEN_BOXES
    height, step = max(map(len, members.values())) * row, (width - 4 - box_width) / (len(members) - 1)
    spots = {
        place: (2 + at * step, row / 2 + (found[place][1] - top) / (bottom - top or 1) * (height - row))
        for at, places in members.items()
        for place in places
    }
    curves, arriving = {}, {link: spots[route[-2]][1] for link, route in routes.items()}
    for link, route in routes.items():
        points = [(spots[link.source][0] + box_width, spots[link.source][1])]
        for _, place in pairwise(route):
            (left, before), (x, y) = points[-1], spots[place]
            x, y = (x - 5, y + _port(graph, link, arriving)) if place == link.target else (x, y)
            points += [((left + x) / 2, before), ((left + x) / 2, y), (x, y)]
            points += [] if place == link.target else [(x, y), (x + box_width, y), (x + box_width, y)]
        curves[link] = points
    return Layout({name: spots[name] for name in layer}, box_width, curves, height, labels, box_height)


def _in_a_column(graph: Graph, order: list[str], width: int, box_width: float, labels: Labels) -> Layout:
    """An arc leaves by the foot of a box, and enters higher up. The longer it is, the wider it swings."""
    row = _LOW_BOX + _BETWEEN_BOXES
    boxes = {name: (2.0, (at + 0.5) * row) for at, name in enumerate(order)}
    spans = {link: float(order.index(link.target) - order.index(link.source)) for link in graph.links}
    right, longest, curves = box_width + 2, max(spans.values(), default=1), {}
    for link, span in spans.items():
        start, end = boxes[link.source][1] + 16, boxes[link.target][1] + 0.8 * _port(graph, link, spans) - 3
        swing = right + 30 + (1.3 * (width - right) - 30) * span / longest
        curves[link] = [(right, start), (swing, start), (swing, end), (right + 5, end)]
    return Layout(boxes, box_width, curves, len(order) * row, labels, _LOW_BOX)
