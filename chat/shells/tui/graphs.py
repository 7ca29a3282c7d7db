"""A causal model's graph in the terminal, as a wiring diagram.

Each variable has a row, and each computed one a vertical lane that ends in it. A letter shows where a row joins a lane.
"""

from rich.cells import cell_len
from textual.content import Content

from ....templates.describing import plain
from ....templates.pictures.graph_layout import layers
from ....templates.pictures.kinds import TONES_OF_SIGNS, Graph, Node

_JOINTS = {"support": "S", "attack": "A", "none": "o", "changed": "*"}
_STYLES = {"risky": "$text-error", "safe": "$text-success", "plain": "$text-primary"}
_WIRE, _CHANGED = "$text-muted", "bold $text-warning"


def _texts(node: Node, is_stacked: bool) -> list[Content]:
    """The variable on one line, or with its value under its label."""
    label = Content.styled(plain(f"{node.sign} {node.label}".strip()), _STYLES.get(node.tone, ""))
    value = Content.styled(plain(node.value) + "*" * node.is_changed, _CHANGED if node.is_changed else "")
    return [label, value.pad_left(2 * bool(node.sign))] if is_stacked else [label + ": " + value]


def _rows(graph: Graph, is_stacked: bool) -> list[Content]:
    layer, texts = layers(graph), {node.name: _texts(node, is_stacked) for node in graph.nodes}
    links, order = {(link.source, link.target): link for link in graph.links}, list(layer)
    first_rows = {name: min(order.index(a) for a, b in links if b == name) for name in order if layer[name]}
    lanes, starts, right = {}, {}, 0
    for at in sorted(set(layer.values())):
        names, busy_until = [name for name in order if layer[name] == at], []
        for name in names if at else ():  # A lane is used again below the variable that it ends in.
            free = next((nth for nth, row in enumerate(busy_until) if row < first_rows[name]), len(busy_until))
            busy_until[free : free + 1], lanes[name] = [order.index(name)], right + 2 * free
        starts[at] = right + 2 * len(busy_until) + 2 * bool(at)
        right = starts[at] + max(text.cell_length for name in names for text in texts[name]) + 2
    rows = []
    for row, name in enumerate(order):
        passing = {lanes[other]: ("│", _WIRE) for other in lanes if first_rows[other] <= row < order.index(other)}
        for nth, text in enumerate(texts[name]):
            start, cells = starts[layer[name]], dict(passing)
            end = start + text.cell_length
            leaving = {lanes[b]: link for (a, b), link in links.items() if a == name and not nth}
            wires = [*range(end + 1, max(leaving, default=0))]
            if name in lanes and not nth:
                wires += range(lanes[name], start - 2)
                cells |= {lanes[name]: ("╰", _WIRE), start - 2: ("▶", _WIRE)}
            cells = dict.fromkeys(wires, ("─", _WIRE)) | cells
            for x, link in leaving.items():
                cells[x] = _JOINTS.get(link.relation, "o"), _CHANGED if link.is_changed else "bold"
                cells |= {x + 1: ("*", _CHANGED)} if link.is_changed else {}
            before, after = range(start), range(end, max(cells, default=0) + 1)
            rows.append(
                Content.assemble(*(cells.get(x, " ") for x in before), text, *(cells.get(x, " ") for x in after))
            )
    return rows


def wiring(graph: Graph, width: int) -> list[Content]:
    """The diagram and its legend. It is left out where it does not fit, as the answer has the same graph as a tree."""
    for is_stacked in (False, True):
        rows = _rows(graph, is_stacked)
        if max(row.cell_length for row in rows) <= width:
            break
    else:
        return []
    legend = [Content()]
    for key, meaning in graph.legend:
        style = _CHANGED if key == "changed" else _STYLES.get(TONES_OF_SIGNS.get(key, ""), "bold")
        entry = Content.assemble((_JOINTS.get(key, key), style), " ", (plain(meaning), _WIRE), "   ")
        if legend[-1].cell_length + cell_len(entry.plain.rstrip()) > width:
            legend.append(Content())
        legend[-1] += entry
    return [*rows, *(line.rstrip() for line in legend)]
