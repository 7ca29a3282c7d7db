"""A causal model's graph, drawn by matplotlib. Colour is kept for how values count, so the links are told by shape."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, PathPatch
from matplotlib.path import Path

from . import sizes
from .graph_layout import LINE_IN_A_BOX, Point, laid_out
from .kinds import TONES_OF_SIGNS, Graph
from .sizes import LETTER, LINE, shortened

_LOOKS = {"support": ("-", "ink"), "attack": ((0, (4, 2)), "ink")}
_NO_EDGE = (0, (1, 2)), "quiet"


def _link(axes: Axes, points: Sequence[Point], relation: str, is_changed: bool, colours: Mapping[str, str]) -> None:
    dashes, tone = _LOOKS.get(relation, _NO_EDGE)
    colour = colours["warning" if is_changed else tone]
    path = Path(points, [Path.MOVETO, *[Path.CURVE4] * (len(points) - 1)])
    axes.add_patch(PathPatch(path, fill=False, color=colour, ls=dashes, lw=2.6 if is_changed else 1.3))
    head = {"support": ">" if points[-1][0] > points[-2][0] else "<", "attack": "s"}.get(relation, "o")
    face = colour if relation in _LOOKS else colours["paper"]
    axes.plot(*points[-1], marker=head, ms=6 if relation == "support" else 4.5, color=colour, mfc=face)


def draw(figure: Figure, graph: Graph, width: int, colours: Mapping[str, str]) -> None:
    layout, axes = laid_out(graph, width, LETTER), figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, width), ylim=(sizes.height_of(graph, width), 0))
    axes.set_axis_off()
    for link, points in layout.curves.items():
        _link(axes, points, link.relation, link.is_changed, colours)
    for node in graph.nodes:
        (x, y), colour, room = layout.boxes[node.name], colours[node.tone], layout.box_width - 12
        top = y - layout.box_height / 2
        box = (x, top), layout.box_width, layout.box_height, "round,pad=0,rounding_size=5"
        edge, thickness = (colours["warning"], 3) if node.is_changed else (colour, 1.3)
        axes.add_patch(FancyBboxPatch(*box, facecolor=colours["paper"], edgecolor=edge, lw=thickness))
        for line, label in enumerate(layout.labels[node.name], 1):
            ink = colours["ink"] if node.tone == "quiet" else colour
            axes.text(x + 7, top + line * LINE_IN_A_BOX, shortened(label, room), color=ink)
        axes.text(x + 7, top + layout.box_height - 6, shortened(node.value, room))
    across = sizes.graph_legend_columns(graph, width)
    for at, (key, meaning) in enumerate(graph.legend):
        x, y = 2 + at % across * width / across, layout.height + 14 + at // across * LINE
        if key == "changed":
            axes.plot([x + 1, x + 24], [y, y], color=colours["warning"], lw=3)
        elif key in TONES_OF_SIGNS:
            axes.text(x + 12, y + 4, key, color=colours[TONES_OF_SIGNS[key]], ha="center")
        else:
            _link(axes, [(x, y), (x + 8, y), (x + 16, y), (x + 24, y)], key, False, colours)
        axes.text(x + 34, y + 4, shortened(meaning, width / across - 36))
