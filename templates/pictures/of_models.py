"""Charts of a model as a whole, which answers and the report share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ...explainers.effect import shape, shape_points
from ...explainers.scoring import NEGLIGIBLE
from ...models.base.spelling import code_number
from ...models.columns.column import Column, Profile, Value
from ...models.protocol import RiskModel
from ..describing import figure, percent, plain
from ..renderer import Renderer
from . import axes
from .kinds import TONES_OF_SERIES, Axis, Bar, BarChart, LineChart, Mark, Picture, Series, Tone

MOST_BARS = 12
Points = Sequence[tuple[float, float]]
_POINTS_IN_WORDS = 12


def words(renderer: Renderer, kind: str, node: str = "", **facts: Any) -> str:
    return plain(renderer.render("picture_title", kind=kind, node=node, facts=facts))


def line_chart(
    title: str,
    x: Axis,
    y: Axis,
    series: Sequence[Series],
    say: tuple[Callable[[float], str], Callable[[float], str]],
    marks: Sequence[Mark] = (),
    note: str = "",
) -> LineChart:
    """Its text alternative gives some points of each line, which `say` words across and up."""
    lines = []
    for line in (line for line in series if line.style in ("curve", "joined")):
        count = len(line.points) if line.style == "joined" else _POINTS_IN_WORDS
        chosen = (line.points[at] for at in np.unique(np.linspace(0, len(line.points) - 1, count).round().astype(int)))
        said = dict.fromkeys(f"{say[0](across)}: {say[1](up)}" for across, up in chosen)
        lines.append(f"{line.label}, " * bool(line.label) + "; ".join(said))
    in_words = ". ".join([f"{x.label} → {y.label}", *lines, *(mark.label for mark in marks)])
    return LineChart(title, x, y, tuple(series), f"{in_words}.", tuple(marks), note)


def pairs(across: Iterable[Any], up: Iterable[Any]) -> tuple[tuple[float, float], ...]:
    return tuple((float(x), float(y)) for x, y in zip(across, up, strict=True))


def series_of(lines: Mapping[str, Points], style: Any = "joined") -> list[Series]:
    """The first few lines, each in its own tone."""
    toned = zip(lines.items(), TONES_OF_SERIES, strict=False)
    return [Series(label, pairs(*zip(*points, strict=True)), style, tone) for (label, points), tone in toned]


def note_on(renderer: Renderer, shown: int, whole: int, kind: str = "some_groups") -> str:
    return words(renderer, kind, shown=shown, whole=whole) if shown < whole else ""


def calibration(renderer: Renderer, lines: Mapping[str, Points]) -> LineChart | None:
    """Each line holds the mean risk and the bad rate in bands of risk."""
    series = series_of(lines)
    if len(points := [point for line in series for point in line.points]) < 2:
        return None
    x, y = (axes.of_shares(words(renderer, kind), np.ravel(points)) for kind in ("predicted", "observed"))
    diagonal = Series(words(renderer, "calibrated"), ((0, 0), (x.high, x.high)), "guide", "quiet")
    note = note_on(renderer, len(series), len(lines))
    return line_chart(words(renderer, "calibration"), x, y, [diagonal, *series], (percent, percent), note=note)


def roc(renderer: Renderer, lines: Mapping[str, Points], marks: Sequence[Mark] = ()) -> LineChart | None:
    """Each line holds false and true positive rates."""
    if not (series := series_of(lines, "curve")):
        return None
    x, y = (axes.of_shares(words(renderer, kind), [1]) for kind in ("false_positives", "true_positives"))
    diagonal = Series(words(renderer, "chance"), ((0, 0), (1, 1)), "guide", "quiet")
    note = note_on(renderer, len(series), len(lines))
    return line_chart(words(renderer, "roc"), x, y, [diagonal, *series], (percent, percent), marks, note)


def _per_logit(renderer: Renderer) -> float:
    """A scorecard's shares are drawn in points, as they are worded."""
    origin = renderer.describer.origin
    return origin.scale.per_logit if origin and origin.scale else 1.0


def _signed_axis(renderer: Renderer, sizes: Iterable[float], kind: str) -> Axis:
    return axes.from_zero(words(renderer, kind if _per_logit(renderer) == 1 else "points"), sizes, least_step=0.001)


def signed_bars(
    renderer: Renderer, title: str, logits: Sequence[tuple[str, float]], note: str = "", axis: str = "logits"
) -> BarChart:
    """Bars that raise or lower the risk, each with its label."""
    scale, say = _per_logit(renderer), renderer.describer.share
    tones: dict[float, Tone] = {1: "risky", -1: "safe", 0: "plain"}
    cleaned = ((label, float(size) if abs(size) > NEGLIGIBLE else 0.0) for label, size in logits)
    bars = tuple(Bar(plain(label), size * scale, say(size), tones[np.sign(size)]) for label, size in cleaned)
    used: list[Tone] = [tone for tone in ("risky", "safe") if any(bar.tone == tone for bar in bars)]
    legend: tuple[tuple[Tone, str], ...] = tuple((tone, words(renderer, tone)) for tone in used)
    return BarChart(title, _signed_axis(renderer, (bar.size for bar in bars), axis), bars, legend=legend, note=note)


def importance(renderer: Renderer, sizes: Mapping[str, float], total: float) -> BarChart | None:
    """Each column's part of the `total` of all columns' mean absolute shares."""
    parts = {node: float(size / (total or 1)) for node, size in sizes.items()}
    bars = tuple(Bar(plain(renderer.describer.label(node)), part, percent(part)) for node, part in parts.items())
    x = axes.of_shares(words(renderer, "part_of_the_weight"), parts.values())
    return BarChart(words(renderer, "importance"), x, bars) if len(bars) > 1 else None


def is_a_curve(column: Column, profile: Profile) -> bool:
    """Whether a column's values lie along a scale. A flag's two do not."""
    return column.is_numeric and profile.high - profile.low > 1.5 * profile.step


def usual_range(profile: Profile) -> tuple[float, float]:
    """The training range, without a long tail, which would squeeze a curve into a corner."""
    low, high = profile.percentiles[1], profile.percentiles[99]
    return (low, high) if profile.high - profile.low > 2 * (high - low) > 0 else (profile.low, profile.high)


def values_to_draw(model: RiskModel, name: str, first: Sequence[Value] = ()) -> tuple[list[Value], int]:
    """The values of a column that is no curve, in order, and how many it has. `first` and the commonest are kept."""
    column, profile = model.column[name], model.profiles[name]
    counts: dict[Value, int] = {code_number(v) if column.is_numeric else v: n for v, n in profile.counts.items()}
    ordinary = [profile.low, profile.high] if column.is_numeric else [v for v in column.values if v in counts]
    values = list(dict.fromkeys([*ordinary, *counts, *[None] * bool(profile.missing), *first]))
    kept = sorted(values, key=lambda value: (value not in first, -counts.get(value, profile.missing)))[:MOST_BARS]
    return [value for value in values if value in kept], len(values)


def _with_its_rows(renderer: Renderer, label: str, value: Value, profile: Profile, cells: Any) -> str:
    """A category's label, with its share of the `cells` or, if there are none, of the training rows."""
    if len(cells):
        share = (cells.isna() if value is None else cells == value).mean()
    else:
        share = profile.counts.get(value, profile.missing) / (sum(profile.counts.values()) + profile.missing)  # pyright: ignore[reportArgumentType, reportCallIssue]
    return words(renderer, "of_the_rows", value=label, share=float(share))


def general_effect(renderer: Renderer, model: RiskModel, name: str, cells: Any = None) -> Picture:
    """What each value of a column adds toward risk. With its `cells`, also where the rows lie."""
    column, profile, describer = model.column[name], model.profiles[name], renderer.describer
    title = words(renderer, "leaning", name)
    if not is_a_curve(column, profile):
        values, whole = values_to_draw(model, name)
        heights = list(shape(model, name, values).items())
        heights = heights if column.is_numeric or column.kind == "ordered" else sorted(heights, key=lambda h: -h[1])
        labels = {value: describer.value(name, value, 4) for value in values}
        if cells is not None and not column.is_numeric:
            labels = {value: _with_its_rows(renderer, label, value, profile, cells) for value, label in labels.items()}
        note = note_on(renderer, len(values), whole, "some_values")
        return signed_bars(renderer, title, [(labels[value], height) for value, height in heights], note, "leans")
    (low, high), scale = usual_range(profile), _per_logit(renderer)
    heights = shape(model, name, sorted({low, high, *(at for at in shape_points(model, name) if low < at < high)}))
    series = [Series("", pairs(heights, np.multiply(list(heights.values()), scale)))]
    if cells is not None:
        bins, half = int(min(20, (high - low) / profile.step + 1)), profile.step / 2
        counts, edges = np.histogram(cells[column.quantities(cells)], bins, (low - half, high + half))
        series.insert(0, Series(words(renderer, "rows"), pairs((edges[1:] + edges[:-1]) / 2, counts), "backdrop"))
    codes = [*[None] * bool(profile.missing), *map(code_number, profile.counts)]
    marks = [
        Mark(f"{describer.share(height)}: {plain(describer.value(name, code))}", y=height * scale, tone=tone)
        for (code, height), tone in zip(shape(model, name, codes).items(), TONES_OF_SERIES[1:], strict=False)
        if codes
    ]
    x = axes.of_a_column(describer, name, low, high, profile.step, column.holds == "date")
    sizes = [*(up for _, up in series[-1].points), *(mark.y or 0 for mark in marks)]
    y = _signed_axis(renderer, sizes, "leans")
    say = (lambda value: plain(describer.value(name, value, 4))), (lambda size: figure(size, 2))
    return line_chart(title, x, y, series, say, marks, note_on(renderer, len(marks), len(codes), "some_codes"))
