"""Pictures in the terminal. plotext draws the marks and the scales, and users' text is set beside them as text."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from rich.cells import cell_len
from rich.text import Text
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from ....templates.describing import plain
from ....templates.pictures.kinds import TONES_OF_SERIES, Axis, BarChart, Graph, LineChart, Mark, Picture, Series, Tone
from ....templates.pictures.sizes import is_the_only_curve, legend_of, ticks_that_fit
from .graphs import wiring

_WIDEST, _PLOT_ROWS = 76, 11
STYLES: dict[Tone, str] = {
    "plain": "$text-primary",
    "second": "$text-accent",
    "third": "$text-success",
    "fourth": "$text",
    "fifth": "$text-error",
    "risky": "$text-error",
    "safe": "$text-success",
    "warning": "$text-warning",
    "quiet": "$text-muted",
}
_NUMBERS = {tone: 100 + at for at, tone in enumerate(STYLES)}
"""plotext is given a colour number for each tone, and the theme's colour is put in its place."""


class Drawing(Widget):
    def __init__(self, picture: Picture) -> None:
        super().__init__()
        self.picture, self._drawn = picture, dict[int, Content]()

    def _at(self, width: int) -> Content:
        if (width := max(min(width, _WIDEST), 20)) not in self._drawn:
            self._drawn[width] = drawn(self.picture, width)
        return self._drawn[width]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self._at(width).plain.count("\n") + 1

    def render(self) -> Content:
        return self._at(self.size.width)


def drawn(picture: Picture, width: int) -> Content:
    match picture:
        case BarChart():
            lines = [*_bars(picture, width), *_under(picture, width)]
        case LineChart():
            lines = [*_wrapped(picture.y.label, width), *_lines(picture, width), *_under(picture, width)]
        case Graph():
            if not (lines := wiring(picture, width)):
                return Content()
    return Content("\n").join([*_wrapped(picture.title, width, "bold"), *lines, *_wrapped(picture.note, width)])


def _wrapped(text: str, width: int, style: str = "$text-muted") -> list[Content]:
    return [line.rstrip().stylize(style) for line in Content(plain(text)).wrap(width)] if text else []


def _glyph(thing: Series | Mark | Tone, chart: BarChart | LineChart) -> str:
    """Each series and mark has its own, so that a chart can be read without colour."""
    if isinstance(thing, str):
        return {"safe": "□", "quiet": "▫"}.get(thing, "■")
    if isinstance(thing, Series):
        shapes = dict(zip(TONES_OF_SERIES, "●■▲◆▼", strict=True))
        return "·" if thing.style == "guide" else shapes.get(thing.tone, "●")
    way = thing.x is None, thing.y is None
    nth = [mark for mark in chart.marks if (mark.x is None, mark.y is None) == way].index(thing)
    glyphs = "╌═─┈" if thing.x is None else "┊║│" if thing.y is None else "◆○"
    return glyphs[nth % len(glyphs)]


def _under(chart: BarChart | LineChart, width: int) -> Iterator[Content]:
    """The horizontal axis's label, and the legend, with as many entries to a line as fit."""
    yield from (line.pad_left(width - line.cell_length) for line in _wrapped(chart.x.label, width))
    row = Content()
    for thing, label in legend_of(chart):
        glyph = "⠒" if is_the_only_curve(thing, chart) else _glyph(thing, chart)
        tone = thing if isinstance(thing, str) else thing.tone
        first, *more = _wrapped(label, width - 2, "")
        entry = Content.assemble((glyph, STYLES[tone]), " ", first)
        if row and (more or row.cell_length + entry.cell_length + 3 > width):
            yield row
            row = Content()
        row = row + "   " + entry if row else entry
        for line in more:
            yield row
            row = line.pad_left(2)
    yield from [row] * bool(row)


def _canvas(chart: BarChart | LineChart, width: int, rows: int, margin: int = 0) -> Any:
    """plotext's one figure, made empty. Only the app's own thread draws."""
    import plotext

    plotext.clear_figure()
    plotext.limit_size(False, False)
    plotext.theme("clear")
    plotext.plot_size(width, rows + 2)
    plotext.xaxes(True, False)
    plotext.yaxes(isinstance(chart, LineChart), False)
    plotext.xlim(chart.x.low, chart.x.high)
    # The labels are set afterwards, as plotext takes every letter to be one cell wide.
    places = [place for place, _ in ticks_that_fit(chart.x, _room_for_ticks(chart, width - margin))]
    plotext.xticks(places, [" "] * len(places))
    return plotext


def _room_for_ticks(chart: BarChart | LineChart, width: int) -> int:
    """The labels at the ends are moved inward, which takes room from their neighbours."""
    return width * 3 // 4 if max(cell_len(text) for _, text in chart.x.ticks) > 4 else width - 1


def _built(plot: Any, chart: BarChart | LineChart, margin: int = 0) -> list[Content]:
    """The rows of the canvas, the horizontal axis, and its ticks' labels."""
    styles = {_NUMBERS[tone]: style for tone, style in STYLES.items()}
    rows = []
    for line in plot.build().splitlines()[:-1]:
        row = Content((text := Text.from_ansi(line)).plain)
        for span in text.spans:
            if colour := getattr(span.style, "color", None):
                row = row.stylize(styles.get(colour.number, ""), span.start, span.end)
        rows.append(row)
    width, labels = rows[-1].cell_length, ""
    places = [at for at, letter in enumerate(rows[-1].plain) if letter == "┬"]
    for at, (_, text) in zip(places, ticks_that_fit(chart.x, _room_for_ticks(chart, width - margin)), strict=False):
        start = max(min(at - cell_len(text) // 2, width - cell_len(text)), 0)
        labels += " " * (start - cell_len(labels)) + text if start > cell_len(labels) or not labels else ""
    return [*rows[:-1], rows[-1].stylize("$text-muted"), Content.styled(labels, "$text-muted")]


def _draw(plot: Any, points: Sequence[tuple[float, float]], marker: str, tone: Tone, is_joined: bool = True) -> None:
    across, up = map(list, zip(*points, strict=True))
    (plot.plot if is_joined else plot.scatter)(across, up, marker=marker, color=_NUMBERS[tone])


def _bars(chart: BarChart, width: int) -> Iterator[Content]:
    """A label that is too long to go beside its bar goes above it."""
    count, figure_width = len(chart.bars), max(cell_len(bar.figure) for bar in chart.bars)
    label_width = max(cell_len(bar.label) for bar in chart.bars)
    is_beside = label_width + figure_width + 2 <= width - max(width // 3, 11)
    left = (label_width + 1) * is_beside + figure_width + 1
    plot = _canvas(chart, room := max(width - left, 8), count)
    plot.ylim(-0.5, count - 0.5)
    plot.yticks([])
    half_a_cell = (chart.x.high - chart.x.low) / (room - 1) / 2
    for row, bar in enumerate(chart.bars[::-1]):
        if abs(bar.size) >= half_a_cell:
            _draw(plot, [(0, row), (bar.size, row)], _glyph(bar.tone, chart), bar.tone)
    _draw(plot, [(0, 0), (0, count - 1)], "│", "quiet")
    for mark in chart.marks:
        _draw(plot, [(mark.x or 0, 0), (mark.x or 0, count - 1)], _glyph(mark, chart), mark.tone)
    rows = _built(plot, chart)
    for bar, row in zip(chart.bars, rows, strict=False):
        style = "bold" * bar.is_marked
        yield from () if is_beside else _wrapped(bar.label, width, style)
        label = (bar.label + " " * (label_width + 1 - cell_len(bar.label))) * is_beside
        yield Content.assemble((label + " " * (figure_width - cell_len(bar.figure)) + bar.figure, style), " ", row)
    yield from (row.pad_left(left) for row in rows[count:])


def _in_dots(place: float, axis: Axis, cells: int, dots: int) -> float:
    """plotext puts an axis's ends in the middle of a cell, but braille's at its edge. This makes the two agree."""
    span = axis.high - axis.low
    return axis.low + span * (dots * (0.5 + (cells - 1) * (place - axis.low) / span) - 0.5) / (dots * cells - 1)


def _lines(chart: LineChart, width: int) -> Iterator[Content]:
    left = min(max(cell_len(text) for _, text in chart.y.ticks), width // 2)
    steps = len(chart.y.ticks) - 1
    height = steps * max(round((_PLOT_ROWS - 1) / steps), 1) + 1  # Each tick then has a row to itself.
    plot = _canvas(chart, width - left, height, margin=1)
    plot.ylim(chart.y.low, chart.y.high)
    plot.yticks([])
    across = [mark for mark in chart.marks if None in (mark.x, mark.y)]
    for mark in across:
        ends = [(end, mark.y or 0) for end in (chart.x.low, chart.x.high)]
        ends = ends if mark.x is None else [(mark.x, chart.y.low), (mark.x, chart.y.high)]
        _draw(plot, ends, _glyph(mark, chart), mark.tone)
    for series in chart.series:
        is_dotted = series.style == "guide"
        points = np.linspace(series.points[0], series.points[-1], width // 2).tolist() if is_dotted else series.points
        dots = [(_in_dots(x, chart.x, width - left - 1, 2), _in_dots(y, chart.y, height, 4)) for x, y in points]
        _draw(plot, dots, "braille", series.tone, is_joined=not is_dotted)
    for series in chart.series:
        if series.style != "guide" and not is_the_only_curve(series, chart):
            every = 1 if series.style == "joined" else max(len(series.points) // 8, 1)
            _draw(plot, series.points[every // 2 :: every], _glyph(series, chart), series.tone, is_joined=False)
    for mark in chart.marks:
        if mark.x is not None and mark.y is not None:
            _draw(plot, [(mark.x, mark.y)], _glyph(mark, chart), mark.tone, is_joined=False)
    labels = {(steps - at) * (height - 1) // steps: text for at, (_, text) in enumerate(chart.y.ticks)}
    for at, row in enumerate(_built(plot, chart, margin=1)):
        label = Content.styled(labels.get(at, ""), "$text-muted").truncate(left, ellipsis=True)
        yield label.pad_left(left - label.cell_length) + row
