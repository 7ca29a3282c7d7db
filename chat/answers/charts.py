"""The pictures that go with answers."""

from collections.abc import Sequence
from typing import Any

from ...explainers.cohorts import Statistic
from ...explainers.effect import shape
from ...explainers.scoring import Reason
from ...explainers.sweep import Sweep
from ...templates.describing import figure, percent, signed
from ..dialogue.context import Context
from .answer import Bar, BarChart

_MOST_BARS = 12


def _title(context: Context, kind: str, node: str = "") -> str:
    return context.resources.renderer.render("picture_title", kind=kind, node=node)


def shares(context: Context, reasons: Sequence[Reason], kind: str = "weights") -> BarChart | None:
    largest = sorted(reasons, key=lambda reason: -abs(reason.contribution))[:6]
    figures = {reason.node: signed(reason.contribution) if kind == "sum" else "" for reason in largest}
    bars = [Bar(context.describer.label(reason.node), reason.contribution, figures[reason.node]) for reason in largest]
    return BarChart(_title(context, kind), bars) if bars else None


def leaf_shape(context: Context, name: str) -> BarChart | None:
    """The open case's risk at several values of a column. With no case open, the column's general effect."""
    model = context.scoring
    if name not in model.inputs:
        return None
    values = list(shape(model, name))
    values = values[:: -(-len(values) // _MOST_BARS) or 1]
    if not context.has_case:
        bars = [
            Bar(context.describer.value(name, v, 4), height, "") for v, height in shape(model, name, values).items()
        ]
        return BarChart(_title(context, "leaning", name), bars)
    if (current := context.case[name]) not in values:
        values = sorted([*values, current]) if model.column[name].is_quantity(current) else [*values, current]  # pyright: ignore[reportArgumentType]
    risks = model.risks(Sweep(context.scorer, context.case).logits(name, values)).tolist()
    bars = [
        Bar(context.describer.value(name, v, 4), r, percent(r), v == current)
        for v, r in zip(values, risks, strict=True)
    ]
    return BarChart(_title(context, "risks", name), bars, is_signed=False)


def before_and_after(context: Context, before: float, after: float) -> BarChart:
    cutoff = context.resources.cutoff or 0.0
    sizes = {"before": before, "after": after, "cutoff": cutoff}
    bars = [Bar(_title(context, kind), size, percent(size), kind == "after") for kind, size in sizes.items()]
    return BarChart(_title(context, "risk"), bars, is_signed=False)


def histogram(context: Context, found: Statistic) -> BarChart:
    is_numeric = found.mean is not None
    describe = (
        context.describer.amount if context.model.column[found.feature].holds == "number" else context.describer.value
    )
    bars = [Bar("≥ " * is_numeric + describe(found.feature, v, 3), n, f"{n:,}") for v, n in found.counts[:_MOST_BARS]]
    return BarChart(_title(context, "histogram", found.feature), bars, is_signed=False)


def _of_a_table(title: str, bars: list[Bar]) -> BarChart | None:
    """A chart of a table's rows, or None if they are too few or too many to draw."""
    return BarChart(title, bars, is_signed=False) if 1 < len(bars) <= 2 * _MOST_BARS else None


def by_segment(
    context: Context, by: str | tuple[str, ...] | None, table: Sequence[dict[str, Any]], key: str
) -> BarChart | None:
    if by is None or len(table) > 2 * _MOST_BARS:
        return None
    bars = [
        Bar(context.resources.renderer.phrase("segment", by, row["segment"]), row[key], percent(row[key]))
        for row in table
        if row[key] is not None
    ]
    return _of_a_table(_title(context, key), bars)


def by_node(context: Context, table: Sequence[dict[str, Any]], name: str, key: str) -> BarChart | None:
    """A bar for each row, labelled by the column in `row[name]` and as long as `row[key]`."""
    shown = [row for row in table[:_MOST_BARS] if row[key] >= 0.001]
    bars = [
        Bar(context.resources.renderer.phrase("column", row[name]), row[key], figure(round(row[key], 3)))
        for row in shown
    ]
    return _of_a_table(_title(context, key), bars)


def trade_off(context: Context, table: Sequence[dict[str, Any]]) -> BarChart | None:
    """The bad rate against the approval rate, for each cut-off. The table's first row is marked."""
    rows = sorted((row for row in table if row["bad_rate"] is not None), key=lambda row: row["cutoff"])
    bars = [
        Bar(percent(row["approval_rate"]), row["bad_rate"], percent(row["bad_rate"]), row is table[0]) for row in rows
    ]
    return _of_a_table(_title(context, "trade_off"), bars)


def calibration(context: Context, bins: Sequence[tuple[float, float]]) -> BarChart | None:
    return _of_a_table(
        _title(context, "calibration"), [Bar(percent(risk), share, percent(share)) for risk, share in bins]
    )
