"""The report's figures, as images inside the page. In an image, users' text can do nothing."""

import base64
import io
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ..explainers.effect import shape, shape_points
from ..models.base.spelling import code_number
from ..models.protocol import RiskModel
from .describing import Describer, plain

_RED, _GREY, _BLUE = "#c0392b", "#d5dae1", "#2f6690"
_MOST_ROWS = 15
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "whyrisk",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def _image(figure: Figure) -> str:
    svg = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # The browser's fonts draw the glyphs that matplotlib's lack.
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _short(text: str, width: int = 30) -> str:
    return plain(text) if len(text) <= width else plain(text)[: width - 1] + "…"


@matplotlib.rc_context(_STYLE)
def against_diagonal(points: Sequence[tuple[float, float]], across: str, up: str, marker: str = "") -> str:
    figure = Figure((3.6, 3.3), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color=_GREY)
    axes.plot([x for x, _ in points], [y for _, y in points], color=_BLUE, marker=marker)
    axes.set(xlabel=across, ylabel=up)
    return _image(figure)


@matplotlib.rc_context(_STYLE)
def leaf(model: RiskModel, name: str, describer: Describer, cells: Any) -> str:
    """`cells` are the column's values in the cases given; without them the stored distribution is drawn."""
    figure = Figure((3.7, 2.5), layout="constrained")
    (_numeric_leaf if model.column[name].is_numeric else _category_leaf)(figure, model, name, describer, cells)
    return _image(figure)


def _numeric_leaf(figure: Figure, model: RiskModel, name: str, describer: Describer, cells: Any) -> None:
    profile, column = model.profiles[name], model.column[name]
    special = [*map(code_number, profile.counts), *([None] if profile.missing else [])][:5]
    panels: Any = figure.subplots(
        1, 1 + bool(special), sharey=True, squeeze=False, width_ratios=[4, 1][: 1 + bool(special)]
    )[0]
    # A long tail would squeeze the shape into a corner.
    is_long_tailed = profile.high - profile.low > 2 * (profile.percentiles[99] - profile.percentiles[1]) > 0
    low, high = (profile.percentiles[1], profile.percentiles[99]) if is_long_tailed else (profile.low, profile.high)
    heights = shape(
        model, name, sorted({low, high, *(point for point in shape_points(model, name) if low < point < high)})
    )
    behind = panels[0].twinx()
    numbers = np.array(profile.percentiles) if cells is None else cells[column.quantities(cells)]
    behind.hist(
        numbers,
        bins=int(min(20, (high - low) / profile.step + 1)),
        range=(low - profile.step / 2, high + profile.step / 2),
        color=_GREY,
    )
    behind.set(yticks=[], zorder=-1)
    panels[0].patch.set_visible(False)
    panels[0].plot(list(heights), list(heights.values()), color=_RED, marker=".")
    say = describer.value if column.holds == "date" else describer.amount
    panels[0].xaxis.set(
        major_locator=MaxNLocator(3, integer=profile.step == 1),
        major_formatter=FuncFormatter(lambda x, _: _short(say(name, float(x), 3))),
    )
    if special:
        panels[1].plot(list(shape(model, name, special).values()), "D", color=_RED)
        labels = [
            "\n".join(textwrap.wrap(_short(describer.value(name, value).strip("“”"), 16), 16)) for value in special
        ]
        panels[1].set_xticks(range(len(special)), labels, rotation=90, fontsize=7)
        panels[1].set_xlim(-0.6, len(special) - 0.4)


def _category_leaf(figure: Figure, model: RiskModel, name: str, describer: Describer, cells: Any) -> None:
    profile = model.profiles[name]
    counts: dict[Any, int] = {**profile.counts, None: profile.missing}
    if cells is not None:
        counts = {**dict.fromkeys(counts, 0), **cells.value_counts().to_dict(), None: int(cells.isna().sum())}
    commonest = sorted((value for value in counts if counts[value]), key=lambda value: -counts[value])[:_MOST_ROWS]
    values = [value for value in dict.fromkeys([*shape(model, name), *counts]) if value in commonest]
    axes = figure.subplots()
    behind = axes.twiny()
    behind.barh(range(len(values)), [counts[value] for value in values], color=_GREY)
    behind.set(xticks=[], zorder=-1)
    axes.patch.set_visible(False)
    axes.plot(list(shape(model, name, values).values()), range(len(values)), "o", color=_RED)
    axes.set_yticks(range(len(values)), [_short(describer.value(name, value)) for value in values], fontsize=8)
    axes.invert_yaxis()
