"""The charts that go with answers about many cases."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec.structs import replace

from ...explainers.cohorts import Statistic
from ...explainers.cutoffs import CutoffCurve
from ...explainers.drift import LARGE_SHIFT, SOME_SHIFT
from ...explainers.performance import Performance
from ...explainers.periods import PERIODS, first_month, period_of
from ...explainers.segments import FEWEST_TO_JUDGE, Segment
from ...models.learning.auc import auc, roc_points
from ...models.policy.file import OUTCOMES
from ...templates.describing import figure, percent, plain
from ...templates.pictures import axes, of_models
from ...templates.pictures.kinds import TONES_OF_SERIES, Axis, Bar, BarChart, Mark, Picture, Series, Tone
from ...templates.pictures.of_models import MOST_BARS, Points, line_chart, note_on, pairs, series_of, words
from ..dialogue.context import Context
from .charts import deferred

Table = Sequence[dict[str, Any]]
Breakdown = str | tuple[str, ...] | None
Scale = tuple[Callable[[Sequence[float]], Axis], Callable[[float], str]]
"""How to make an axis for some sizes, and how to word one of them."""
_MOST_ROWS, _MOST_TICKS, _CUTOFFS_ON_A_CURVE = 2 * MOST_BARS, 48, 60


def _say(context: Context) -> Callable[..., str]:
    return partial(words, context.resources.renderer)


def _named(context: Context, by: Breakdown, segment: Segment) -> str:
    return context.resources.renderer.phrase("segment", by, segment)


def _shares(label: str) -> Scale:
    return partial(axes.of_shares, label), percent


def _counts(label: str) -> Scale:
    return partial(axes.from_zero, label, least_step=1), figure


def _bar_chart(context: Context, title: str, scale: Scale, bars: Sequence[Bar], **more: Any) -> BarChart | None:
    """None for a single bar, unless marks give it something to be compared with."""
    shown, marks = tuple(bars[:_MOST_ROWS]), more.get("marks", ())
    x = scale[0]([*(bar.size for bar in shown), *(mark.x for mark in marks)])
    more["legend"] = tuple(entry for entry in more.get("legend", ()) if any(bar.tone == entry[0] for bar in shown))
    note = note_on(context.resources.renderer, len(shown), len(bars), "some_rows")
    return BarChart(title, x, shown, note=note, **more) if len(shown) + len(marks) > 1 and shown else None


def _period(context: Context, name: str, segment: Segment) -> tuple[str, int] | None:
    """The grain and the first month of a segment that is a period."""
    is_dated = name in PERIODS or name not in context.model.column or context.model.column[name].holds == "date"
    is_dated &= name in PERIODS or not name.startswith("@")
    found = ((grain, first_month(grain, segment.value)) for grain in PERIODS if is_dated)
    return next(((grain, month) for grain, month in found if month is not None), None)


def _sides(by: Breakdown, row: dict[str, Any]) -> list[tuple[str, Segment]]:
    """Each column of the breakdown, with the row's segment of it."""
    names = [by] if isinstance(by, str) else by or []
    return list(zip(names, (row["segment"], row["segment"].second), strict=False))


def _over_time(
    context: Context, by: Breakdown, figures: Mapping[str, Table], key: str, title: str, scale: Scale, marks: Any = ()
) -> Picture | None:
    """A line for each named list of rows, and for each group of a second column. None unless it is by period."""
    lines, cases, grain, undated = defaultdict(list), defaultdict(int), "", 0
    for name, row in ((name, row) for name, rows in figures.items() for row in rows if row[key] is not None):
        sides = _sides(by, row)
        dated = next((side for side in sides if _period(context, *side)), None)
        if dated is None or (period := _period(context, *dated)) is None:
            undated += 1
            continue
        label = ", ".join(filter(None, [*(_named(context, *side) for side in sides if side is not dated), name]))
        grain = period[0]
        lines[label].append((period[1], row[key]))
        cases[label] += row["cases"]
    if len(months := sorted({month for points in lines.values() for month, _ in points})) < 2:
        return None
    largest = sorted(lines, key=lambda label: -cases[label])[: len(TONES_OF_SERIES)]
    series = series_of({label: sorted(points) for label, points in lines.items() if label in largest})
    every = range(months[0], months[-1] + 1, PERIODS[grain])
    ticks = tuple((float(at), period_of(grain, at)) for at in every[:: len(every) // _MOST_TICKS + 1])
    x = Axis(grain[1:].capitalize(), months[0], months[-1], ticks)
    y = scale[0]([*(up for line in series for _, up in line.points), *(mark.y for mark in marks)])
    is_thin = any(row["too_small"] for rows in figures.values() for row in rows)
    notes = [note_on(context.resources.renderer, len(series), len(lines), "largest_groups")]
    notes += [_say(context)(kind) for kind, holds in (("undated", undated), ("thin", is_thin)) if holds]
    say = (lambda month: period_of(grain, int(month))), scale[1]
    return line_chart(title, x, y, series, say, marks, " ".join(filter(None, notes)))


def _by_segment(
    context: Context, by: Breakdown, table: Table, keys: Mapping[str, str], what: str, scale: Scale
) -> Picture | None:
    """The figures that `keys` name and label: as lines over periods, and else as bars."""
    if by is None:
        return None
    title = _say(context)("by", what=what, by=by)
    figures: dict[str, Table] = {label: [row | {"size": row[key]} for row in table] for key, label in keys.items()}
    if not keys.keys().isdisjoint(("cases", "total")):  # A sum is exact, however few cases it has.
        figures = {label: [row | {"too_small": False} for row in rows] for label, rows in figures.items()}
    if lines := _over_time(context, by, figures, "size", title, scale):
        return lines
    if len(table) * len(keys) > _MOST_ROWS:
        return None
    tones = dict(zip(figures, TONES_OF_SERIES, strict=False))
    bars = [
        Bar(
            "† " * row["too_small"] + ", ".join(filter(None, [_named(context, by, row["segment"]), label])),
            float(row["size"]),
            scale[1](row["size"]),
            "quiet" if row["too_small"] else tones[label],
        )
        for at in range(len(table))
        for label, rows in figures.items()
        if (row := rows[at])["size"] is not None
    ]
    return _bar_chart(context, title, scale, bars, legend=[("quiet", _say(context)("too_few"))])


@deferred
def by_segment(context: Context, by: Breakdown, table: Table, key: str) -> Picture | None:
    """One figure of each segment: its `cases`, its `gini` or a rate."""
    label = _say(context)(key)
    scales: dict[str, Scale] = {
        "cases": _counts(label),
        "gini": (partial(axes.from_zero, label), "{:.3f}".format),
    }
    return _by_segment(context, by, table, {key: ""}, label, scales.get(key, _shares(label)))


@deferred
def rates(context: Context, by: Breakdown, table: Table, lead: str = "approval_rate") -> Picture | None:
    """Over periods, each rate that the table has is a line. Else the rate that the answer leads with stands alone."""
    say = _say(context)
    keys = [
        key for key in ("approval_rate", "approval_rate_as_recorded", "referral_rate", "bad_rate") if key in table[0]
    ]
    keys = keys if lead in keys else [lead, *keys]
    figures = {say(key): [row | {"size": row[key]} for row in table] for key in keys}
    if isinstance(by, str):
        title = say("by", what=say("rates"), by=by)
        if lines := _over_time(context, by, figures, "size", title, _shares(say("share"))):
            return lines
    return by_segment(context, by, table, lead)()


@deferred
def amounts(context: Context, by: Breakdown, table: Table, key: str, name: str) -> Picture | None:
    """The `total` or the mean of a column in each segment."""
    if by is None or context.model.column[name].holds != "number" or any(key not in row for row in table):
        return None
    label = _say(context)("total" if key == "total" else "mean", name)

    def say(number: float) -> str:
        return plain(context.describer.amount(name, number, 4))

    return _by_segment(context, by, table, {key: ""}, label, (lambda sizes: axes.from_zero(label, sizes, say), say))


@deferred
def histogram(context: Context, found: Statistic) -> Picture | None:
    name, describer, say = found.feature, context.describer, _say(context)
    describe = describer.amount if context.model.column[name].holds == "number" else describer.value
    labels = [plain(describe(name, value, 3)) for value, _ in found.counts]
    if found.high is not None:
        labels = [f"{low} to {high}" for low, high in pairwise([*labels, plain(describe(name, found.high, 3))])]
    bars = [Bar(label, int(rows), f"{rows:,}") for label, (_, rows) in zip(labels, found.counts, strict=True)]
    return _bar_chart(context, say("histogram", name), _counts(say("cases")), bars)


@deferred
def importance(context: Context, sizes: Mapping[str, float], total: float) -> Picture | None:
    return of_models.importance(context.resources.renderer, sizes, total)


@deferred
def main_reasons(context: Context, table: Table) -> Picture | None:
    phrase, say = context.resources.renderer.phrase, _say(context)
    bars = [Bar(phrase("reason", row["node"]), row["main"], f"{row['main']:,}") for row in table if row["main"]]
    return _bar_chart(context, say("main"), _counts(say("cases")), bars)


@deferred
def drift(context: Context, by: Breakdown, table: Table, shown: Table) -> Picture | None:
    """The scale always holds both thresholds, so a small shift is drawn small."""
    say, column = _say(context), partial(context.resources.renderer.phrase, "column")
    levels: tuple[tuple[str, float, Tone], ...] = (
        ("some_shift", SOME_SHIFT, "warning"),
        ("large_shift", LARGE_SHIFT, "risky"),
    )
    scale: Scale = (lambda sizes: axes.from_zero(say("psi_scale"), [*sizes, 1.2 * LARGE_SHIFT])), "{:.3f}".format
    most_shifted = list(dict.fromkeys(row["column"] for row in sorted(shown, key=lambda row: -row["psi"])))
    names = most_shifted[: 3 if isinstance(by, str) else 1]
    figures = {column(name): [row for row in table if row["column"] == name] for name in names}
    across = [Mark(say(kind, psi=psi), y=psi, tone=tone) for kind, psi, tone in levels]
    title = say("psi" if names == most_shifted else "psi_of_some")
    if by and (lines := _over_time(context, by, figures, "psi", title, scale, across)):
        return lines
    bars = [
        Bar(
            ", ".join([*([_named(context, by, row["segment"])] if by else []), column(row["column"])]),
            float(row["psi"]),
            scale[1](row["psi"]),
            "risky" if row["psi"] >= LARGE_SHIFT else "warning" if row["psi"] >= SOME_SHIFT else "plain",
        )
        for row in shown
    ]
    marks = tuple(Mark(say(kind, psi=psi), x=psi, tone=tone) for kind, psi, tone in levels)
    return _bar_chart(context, say("psi"), scale, bars, marks=marks)


@deferred
def trade_off(context: Context, curve: CutoffCurve, in_force: float, asked: float) -> Picture | None:
    """The bad rate against the approval rate or, without true outcomes, the approval rate against the cut-off."""
    say, marked = _say(context), {"in_force": in_force} | ({} if asked == in_force else {"asked": asked})
    spread = np.quantile(curve.risks, np.linspace(0.05, 1, _CUTOFFS_ON_A_CURVE), method="lower").tolist()
    keys = ("approval_rate", "bad_rate") if curve.has_outcomes else ("cutoff", "approval_rate")
    trials = {cutoff: curve.at(cutoff) for cutoff in sorted({*spread, *marked.values()})}
    places = {cutoff: [getattr(trial, key) for key in keys] for cutoff, trial in trials.items()}
    if len(points := [place for place in places.values() if None not in place]) < 2:
        return None
    marks = [  # A cut-off that approves no case with an outcome has no bad rate, and is a line.
        Mark(say(kind, risk=cutoff, approved=trials[cutoff].approval_rate), *places[cutoff], tone=tone)
        for (kind, cutoff), tone in zip(marked.items(), ("warning", "fourth"), strict=False)
    ]
    across, up = zip(*points, strict=True)
    labels = ("approval_rate", "bad_among_approved") if curve.has_outcomes else ("cutoff_scale", "approval_rate")
    x, y = axes.of_shares(say(labels[0]), across), axes.of_shares(say(labels[1]), up)
    title = say("trade_off" if curve.has_outcomes else "approvals")
    return line_chart(title, x, y, [Series("", pairs(across, up))], (percent, percent), marks)


@deferred
def calibration(context: Context, by: Breakdown, table: Table) -> Picture | None:
    """The bands of risk, with a line for each group if the table is split two ways."""
    lines = defaultdict(list)
    for row in table:
        label = _named(context, by[0], row["segment"]) if isinstance(by, tuple) else _say(context)("band")
        lines[label].append((row["mean_risk"], row["bad_rate"]))
    chart = of_models.calibration(context.resources.renderer, lines)
    is_thin = any(row["too_small"] for row in table)
    return replace(chart, note=f"{chart.note} {_say(context)('thin')}".strip()) if chart and is_thin else chart


@deferred
def roc(context: Context, curve: Points, found: Performance) -> Picture | None:
    """The decisions that were `found` are marked. Rules and people can put them off the model's curve."""
    say, alarms, caught = _say(context), found.false_positive_rate, found.recall
    marks = [] if None in (alarms, caught) else [Mark(say("decisions", alarms=alarms, caught=caught), alarms, caught)]
    return of_models.roc(context.resources.renderer, {say("auc", group="", auc=found.auc): curve}, marks)


@deferred
def roc_by(context: Context, by: Breakdown, groups: Sequence[tuple[Segment, np.ndarray, np.ndarray]]) -> Picture | None:
    """Each group comes with its true outcomes and scores. One with a single outcome has no curve."""
    lines = {
        _say(context)("auc", group=_named(context, by, segment), auc=auc(truths, scores)): roc_points(truths, scores)
        for segment, truths, scores in groups
        if truths.any() and not truths.all()
    }
    return of_models.roc(context.resources.renderer, lines)


@deferred
def stored_roc(context: Context) -> Picture | None:
    """The curve that the model's file holds."""
    stored = context.scoring.training.validation
    lines = {_say(context)("auc", group="", auc=stored.auc): stored.roc} if stored.roc else {}
    return of_models.roc(context.resources.renderer, lines)


@deferred
def versus(context: Context, by: Breakdown, table: Table, first: str, second: str) -> Picture | None:
    """The cases that change their outcome or, for segments, each version's approval rate."""
    say = _say(context)
    if by:
        rows = list({id(row["segment"]): row for row in table}.values())
        rows = [
            row | {"cases": row["segment"].size, "too_small": row["segment"].size < FEWEST_TO_JUDGE} for row in rows
        ]
        keys = {"approval_rate_from": plain(first), "approval_rate_to": plain(second)}
        return _by_segment(context, by, rows, keys, say("approval_rate"), _shares(say("approval_rate")))
    bars = [
        Bar(
            f"{row['from']} → {row['to']}",
            row["cases"],
            f"{row['cases']:,}",
            "risky" if OUTCOMES.index(row["to"]) > OUTCOMES.index(row["from"]) else "safe",
        )
        for row in table
        if row["from"] != row["to"]
    ]
    legend = [("risky", say("stricter")), ("safe", say("milder"))]
    return _bar_chart(context, say("moves", first=first, second=second), _counts(say("cases")), bars, legend=legend)
