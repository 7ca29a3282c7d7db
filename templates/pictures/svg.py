"""Pictures as SVG, drawn by matplotlib. Only the report and the page's drawing process import this.

An image is shown through `<img>`, where users' text can do nothing. matplotlib's settings are global, so one thread
draws at a time.
"""

import io
import warnings
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from wcwidth import wcswidth

from . import graph_svg, sizes
from .kinds import TONES_OF_SERIES, Axis, BarChart, Graph, LineChart, Mark, Picture, Series
from .sizes import LETTER, LINE, shortened

_LIGHT_AND_DARK = {
    "plain": ("#2f6690", "#8cc2f0"),
    "second": ("#c25e00", "#ffb066"),
    "third": ("#00796b", "#5fd4c4"),
    "fourth": ("#8e44ad", "#d2a0f0"),
    "fifth": ("#6d4c41", "#d7c0b0"),
    "risky": ("#b3261e", "#ff9b93"),
    "safe": ("#1b6e3c", "#7fd6a0"),
    "warning": ("#a66a00", "#f0c050"),
    "quiet": ("#8791a0", "#7c8796"),
    "ink": ("#1c2430", "#e6eaf0"),
    "faint": ("#dde2e9", "#333c49"),
    "paper": ("#ffffff", "#15191f"),
}
COLOURS = {name: light for name, (light, _) in _LIGHT_AND_DARK.items()}
_FONT = "text { font-family: Inter, system-ui, sans-serif !important }"
_DARK = " ".join(
    f'[style*="{paint}: {light}"] {{ {paint}: {dark} !important }}'
    for light, dark in _LIGHT_AND_DARK.values()
    for paint in ("fill", "stroke")
)
_SETTINGS: Any = matplotlib.rcParamsDefault | {
    "backend": "svg",
    "svg.fonttype": "none",
    "svg.hashsalt": "whyrisk",
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "font.size": 12,
    "font.family": "DejaVu Sans",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": COLOURS["faint"],
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], COLOURS["ink"]),
    **dict.fromkeys(["axes.edgecolor", "xtick.color", "ytick.color"], COLOURS["quiet"]),
}
_ON_PAPER = {"facecolor": COLOURS["paper"], "edgecolor": "none", "pad": 1}
"""Behind text that a line may cross."""
_DIGIT = 7.6
"""Figures are wider than the average letter."""
_DASHES = (0, (5, 3)), (0, (1.5, 2)), (0, (6, 2, 1.5, 2)), (0, (10, 3))


def drawn(picture: Picture, width: int, follows_the_theme: bool = True) -> str:
    """An image that `follows_the_theme` turns dark with its page."""
    # The browser's fonts draw the glyphs that matplotlib's lack.
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings(action="ignore"):
        figure = Figure((width / 72, sizes.height_of(picture, width) / 72), dpi=72)  # A point is then a pixel.
        match picture:
            case BarChart():
                _bars(figure, picture, width)
            case LineChart():
                _lines(figure, picture, width)
            case Graph():
                graph_svg.draw(figure, picture, width, COLOURS)
        figure.savefig(image := io.StringIO(), format="svg", transparent=True, metadata={"Date": None, "Creator": None})
    style = _FONT + f" @media (prefers-color-scheme: dark) {{ {_DARK} }}" * follows_the_theme
    return image.getvalue().replace("</style>", f" {style}</style>", 1)


def _frame(figure: Figure, chart: BarChart | LineChart, width: int, left: float, right: float, top: float) -> Axes:
    """The axes within these margins, with the horizontal scale and the legend under them."""
    height, below = sizes.height_of(chart, width), sizes.room_below(chart, width)
    overhang = max(wcswidth(text) for _, text in chart.x.ticks) * LETTER / 2 + 4
    left = max(left, wcswidth(chart.x.ticks[0][1]) * LETTER / 2 + 4)
    across = max(width - left - max(right, overhang), width / 4)
    axes = figure.add_axes((left / width, below / height, across / width, (height - below - top) / height))
    axes.set_xticks(*zip(*sizes.ticks_that_fit(chart.x, across / _DIGIT), strict=True))
    label = shortened(chart.x.label, width)
    middle = min(left + across / 2, width - wcswidth(label) * LETTER / 2)
    figure.text(max(middle / width, 0.5), (below - 2 * LINE) / height, label, ha="center")
    if entries := sizes.legend_of(chart):
        figure.legend(
            [_swatch(thing, chart) for thing, _ in entries],
            [shortened(label, width - sizes.SWATCH + 12) for _, label in entries],
            loc="lower left",
            ncols=sizes.legend_columns(chart, width),
            frameon=False,
            **{"borderpad": 0, "borderaxespad": 0.1, "labelspacing": 0.4, "handletextpad": 0.5, "columnspacing": 1},
        )
    return axes


def _look(thing: Series | Mark, chart: BarChart | LineChart) -> dict[str, Any]:
    """Each series and mark differs from the others in its shape as well as its colour."""
    look: dict[str, Any] = {"color": COLOURS[thing.tone]}
    if isinstance(thing, Series):
        shape = dict(zip(TONES_OF_SERIES, "os^Dv", strict=True)).get(thing.tone, "o")
        if thing.style == "curve":
            shape, look["markevery"] = shape * (not sizes.is_the_only_curve(thing, chart)), 0.12
        return look | ({"ls": "--", "lw": 1.2} if thing.style == "guide" else {"lw": 2, "marker": shape, "ms": 5})
    is_a_point = None not in (thing.x, thing.y)
    nth = [mark for mark in chart.marks if (None not in (mark.x, mark.y)) == is_a_point].index(thing)
    if is_a_point:
        return look | {"ls": "", "marker": "Ds"[nth % 2], "ms": 9, "mec": COLOURS["paper"], "zorder": 5}
    return look | {"ls": _DASHES[nth % len(_DASHES)], "lw": 1.6}


def _swatch(thing: Any, chart: BarChart | LineChart) -> Artist:
    if isinstance(thing, str) or (isinstance(thing, Series) and thing.style == "backdrop"):
        return Patch(facecolor=COLOURS[thing if isinstance(thing, str) else "faint"])
    return Line2D([], [], **{key: value for key, value in _look(thing, chart).items() if key != "markevery"})


def _marks(axes: Axes, chart: BarChart | LineChart) -> None:
    for mark in chart.marks:
        if mark.x is not None and mark.y is not None:
            axes.plot(mark.x, mark.y, clip_on=False, **_look(mark, chart))
        else:
            (axes.axhline if mark.x is None else axes.axvline)(mark.x or mark.y or 0, **_look(mark, chart))


def _bars(figure: Figure, chart: BarChart, width: int) -> None:
    beside, row = sizes.room_for_labels(chart, width), sizes.row_height(chart, width)
    axes = _frame(figure, chart, width, beside, max(wcswidth(bar.figure) for bar in chart.bars) * _DIGIT + 10, 4)
    middles = [(at + 1) * row - 11 for at in range(len(chart.bars))]
    axes.barh(middles, [bar.size for bar in chart.bars], 14, color=[COLOURS[bar.tone] for bar in chart.bars])
    for mark in chart.marks:  # A gap in the bars, so that the line shows.
        axes.axvline(mark.x or 0, color=COLOURS["paper"], lw=2.5)
    _marks(axes, chart)
    for middle, bar in zip(middles, chart.bars, strict=True):
        style: Any = {"textcoords": "offset points", "weight": "bold" if bar.is_marked else "normal", "va": "center"}
        style["annotation_clip"] = False
        axes.annotate(bar.figure, (max(bar.size, 0), middle), (5, 0), bbox=_ON_PAPER, **style)
        if beside:
            axes.annotate(bar.label, (chart.x.low, middle), (-7, 0), ha="right", **style)
        else:
            label = shortened(bar.label, width - 12)
            axes.annotate(label, (chart.x.low, middle), (0, 16), bbox=_ON_PAPER, **style)
    axes.set(xlim=(chart.x.low, chart.x.high), ylim=(len(middles) * row, 0), yticks=[])
    axes.spines["left"].set(position="zero", zorder=2)


def _padded(axis: Axis) -> tuple[float, float]:
    margin = (axis.high - axis.low) / 50
    return axis.low - margin, axis.high + margin


def _lines(figure: Figure, chart: LineChart, width: int) -> None:
    left = min(max(wcswidth(text) for _, text in chart.y.ticks) * _DIGIT + 14, width / 2)
    axes = _frame(figure, chart, width, left, 8, LINE + 10)
    figure.text(0, 1 - 14 / sizes.height_of(chart, width), shortened(chart.y.label, width))
    for series in chart.series:
        across, up = zip(*series.points, strict=True)
        if series.style == "backdrop":
            heights = [0.4 * height / (max(up) or 1) for height in up]
            wide = (across[-1] - across[0]) / max(len(across) - 1, 1)
            axes.bar(across, heights, wide, color=COLOURS["faint"], transform=axes.get_xaxis_transform())
        else:
            axes.plot(across, up, **_look(series, chart))
    _marks(axes, chart)
    axes.set_yticks(*zip(*chart.y.ticks, strict=True))
    axes.set(xlim=_padded(chart.x), ylim=_padded(chart.y))
    axes.grid(axis="y")
