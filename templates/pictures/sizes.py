"""How much room a picture takes. A page knows this before the picture is drawn, so nothing jumps when it arrives."""

import math
from itertools import pairwise

from wcwidth import wcswidth

from .graph_layout import laid_out
from .kinds import Axis, BarChart, Graph, LineChart, Mark, Picture, Series, Tone

NARROW, WIDE = 320, 560
"""The widths that pictures are drawn at. These and the other sizes are in pixels."""
LETTER, LINE, PLOT = 6.8, 18, 190
SWATCH = 44
"""What an entry of a legend takes beside its words."""

Entry = tuple[Series | Mark | Tone, str]


def shortened(text: str, room: float) -> str:
    """The text or, if it is wider than so many pixels, its start."""
    kept = text[: int(room / LETTER) + 1]
    while kept and wcswidth(kept) * LETTER > room + 1e-6:
        kept = kept[:-1]
    return text if kept == text else kept[:-1] + "…"


def is_the_only_curve(thing: object, chart: BarChart | LineChart) -> bool:
    """Several curves need points of their own shapes, to be told apart without colour."""
    return isinstance(chart, LineChart) and [series for series in chart.series if series.style == "curve"] == [thing]


def legend_of(chart: BarChart | LineChart) -> list[Entry]:
    drawn = chart.legend if isinstance(chart, BarChart) else [(series, series.label) for series in chart.series]
    return [(thing, label) for thing, label in (*drawn, *((mark, mark.label) for mark in chart.marks)) if label]


def legend_columns(chart: BarChart | LineChart, width: int) -> int:
    longest = max((wcswidth(label) for _, label in legend_of(chart)), default=0)
    return max(int(width // (longest * LETTER + SWATCH)), 1)


def room_for_labels(chart: BarChart, width: int) -> float:
    """The room to the left of the bars. It is 0 where the labels are so long that each goes above its bar."""
    needed = max(wcswidth(bar.label) for bar in chart.bars) * LETTER + 14
    return needed if needed <= 0.45 * width else 0


def row_height(chart: BarChart, width: int) -> int:
    return 22 if room_for_labels(chart, width) else 36


def room_below(chart: BarChart | LineChart, width: int) -> int:
    """For the ticks, the axis's label and the legend."""
    return 8 + LINE * (2 + math.ceil(len(legend_of(chart)) / legend_columns(chart, width)))


def graph_legend_columns(graph: Graph, width: int) -> int:
    return max(int(width // (max(wcswidth(meaning) for _, meaning in graph.legend) * LETTER + 36)), 1)


def height_of(picture: Picture, width: int) -> int:
    match picture:
        case BarChart():
            return 4 + len(picture.bars) * row_height(picture, width) + room_below(picture, width)
        case LineChart():
            return LINE + 10 + PLOT + room_below(picture, width)
        case Graph():
            rows = math.ceil(len(picture.legend) / graph_legend_columns(picture, width))
            return laid_out(picture, width, LETTER).height + 8 + rows * LINE


def ticks_that_fit(axis: Axis, letters: float) -> tuple[tuple[float, str], ...]:
    """Every second or third tick, if all would not fit on an axis that is so many letters long. Zero is kept."""
    places, needed = [place for place, _ in axis.ticks], max(wcswidth(text) for _, text in axis.ticks) + 1.5
    gap = min((after - before for before, after in pairwise(places)), default=math.inf)
    every = max(math.ceil(needed * (axis.high - axis.low) / (gap * max(letters, 1))), 1)
    return axis.ticks[places.index(0) % every if 0 in places else 0 :: every]
