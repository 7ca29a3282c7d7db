"""A causal model's graph, read back from its drawings."""

import re
from itertools import combinations, pairwise
from xml.etree import ElementTree

import pytest
from test_pictures import ODD, pictured
from test_rx import Plain

from whyrisk.chat import Conversation
from whyrisk.chat.shells.tui.pictures import drawn
from whyrisk.models import CausalModel
from whyrisk.templates.pictures import sizes, svg
from whyrisk.templates.pictures.graph_layout import laid_out
from whyrisk.templates.pictures.kinds import Graph, Link, Node


def graph_of(seed):
    plain = Plain(seed, ["binary", "graded"])
    chat = Conversation(plain.situation.model)
    chat.ask("/open " + " ".join(f"{name}={value}" for name, value in plain.inputs.items()))
    return plain, pictured(chat, "/edges")[0]


@pytest.mark.parametrize("seed", range(12))
def test_the_wires_in_the_terminal_are_the_edges_of_definition_4(seed):
    plain, graph = graph_of(seed)
    rows = [row.ljust(200) for row in drawn(graph, 200).plain.splitlines()[1 : len(graph.nodes) + 1]]
    names = ["v" + re.search(r"v ?(\d)", row)[1] for row in rows]
    found = {}
    for at, row in enumerate(rows):
        for joint in re.finditer("(?<=─)[SAo]", row):
            below = "".join(other[joint.start()] for other in rows[at:])
            assert re.match("[SAo│]+╰", below)
            found[names[at], names[at + below.index("╰")]] = joint[0]
    pairs = [(parent, name) for name in plain.names for parent in plain.parents[name]]
    assert found == {
        pair: "S" if plain.definition_4(*pair, True) else "A" if plain.definition_4(*pair, False) else "o"
        for pair in pairs
    }


@pytest.mark.parametrize("seed", range(6))
def test_boxes_keep_apart_and_each_curve_joins_its_two(seed):
    _, graph = graph_of(seed)
    for width in (sizes.NARROW, sizes.WIDE):
        layout = laid_out(graph, width, sizes.LETTER)
        for (x, y), (other_x, other_y) in combinations(layout.boxes.values(), 2):
            assert abs(x - other_x) > layout.box_width or abs(y - other_y) > layout.box_height
        assert all(x + layout.box_width <= width and y < layout.height for x, y in layout.boxes.values())
        for link, points in layout.curves.items():
            for name, (x, y) in ((link.source, points[0]), (link.target, points[-1])):
                left, middle = layout.boxes[name]
                assert left - 6 <= x <= left + layout.box_width + 6 and abs(y - middle) <= layout.box_height / 2


def test_a_what_if_is_marked_in_the_drawing_and_in_its_words():
    chat = Conversation("pizzeria")
    chat.ask("/what_if pineapple=1")
    graph, _ = pictured(chat, "/path")
    assert {node.name for node in graph.nodes if node.is_changed} == {"pineapple", "italian", "enter"}
    assert [link.source for link in graph.links if link.is_changed] == ["spelling"]
    assert "moved pineapple from 0 to 1" in graph.in_words and "which was labelled support" in graph.in_words
    assert "changed by a what-if" in drawn(graph, 60).plain and not drawn(graph, 20).plain


def test_labels_stay_text():
    variables = {"x": {"domain": [0, 1], "default": 0, "label": ODD}, "y": {"domain": [0, 1], "equation": "x"}}
    graph, _ = pictured(Conversation(CausalModel(variables, "y")), "/edges")
    assert ODD in drawn(graph, 76).plain
    assert '<b x="1">' in "".join(ElementTree.fromstring(svg.drawn(graph, sizes.WIDE)).itertext())


def test_four_layers_with_long_labels_are_still_drawn_in_layers():
    names = ["orders in the queue", "time in the kitchen", "time to the door", "tip for the driver"]
    nodes = tuple(Node(name, name, "25 minutes", "✗", False) for name in names[::-1])
    graph = Graph("", nodes, tuple(Link(*pair, "support", False) for pair in pairwise(names)), (), "", "")
    layout = laid_out(graph, sizes.WIDE, sizes.LETTER)
    assert len({x for x, _ in layout.boxes.values()}) == 4
    assert [" ".join(layout.labels[name]) for name in names] == [f"✗ {name}" for name in names]
