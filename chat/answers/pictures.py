"""The pictures that go with answers."""

from collections.abc import Sequence
from typing import Any

from ...explainers.cohorts import Statistic
from ...explainers.effect import shape
from ...explainers.scoring import Reason
from ...explainers.sweep import Sweep
from ...templates.speech import figure, percent, signed
from ..answer import Bar, Picture
from ..scene import Scene

_MOST_BARS = 12


def _title(scene: Scene, kind: str, node: str = "") -> str:
    renderer = scene.setting.renderer
    return renderer.render(renderer.able("picture_title", f'"{kind}"', is_told=False), kind=kind, node=node)


def shares(scene: Scene, reasons: Sequence[Reason], kind: str = "weights") -> Picture | None:
    largest = sorted(reasons, key=lambda reason: -abs(reason.contribution))[:6]
    figures = {reason.node: signed(reason.contribution) if kind == "sum" else "" for reason in largest}
    bars = [Bar(scene.speech.label(reason.node), reason.contribution, figures[reason.node]) for reason in largest]
    return Picture(_title(scene, kind), bars) if bars else None


def leaf_shape(scene: Scene, name: str) -> Picture | None:
    """The open case's risk at each of some values; with no case, how the model leans at each."""
    model = scene.scoring
    if name not in model.inputs:
        return None
    values = list(shape(model, name))
    values = values[:: -(-len(values) // _MOST_BARS) or 1]
    if not scene.has_case:
        bars = [Bar(scene.speech.value(name, v, 4), height, "") for v, height in shape(model, name, values).items()]
        return Picture(_title(scene, "leaning", name), bars)
    if (own := scene.case[name]) not in values:
        values = sorted([*values, own]) if model.column[name].is_quantity(own) else [*values, own]  # pyright: ignore[reportArgumentType]
    risks = model.risks(Sweep(scene.scorer, scene.case).logits(name, values)).tolist()
    bars = [Bar(scene.speech.value(name, v, 4), r, percent(r), v == own) for v, r in zip(values, risks, strict=True)]
    return Picture(_title(scene, "risks", name), bars, is_signed=False)


def before_and_after(scene: Scene, before: float, after: float) -> Picture:
    cutoff = scene.setting.cutoff or 0.0
    sizes = {"before": before, "after": after, "cutoff": cutoff}
    bars = [Bar(_title(scene, kind), size, percent(size), kind == "after") for kind, size in sizes.items()]
    return Picture(_title(scene, "risk"), bars, is_signed=False)


def histogram(scene: Scene, found: Statistic) -> Picture:
    is_numeric = found.mean is not None
    say = scene.speech.amount if scene.model.column[found.feature].holds == "number" else scene.speech.value
    bars = [Bar("≥ " * is_numeric + say(found.feature, v, 3), n, f"{n:,}") for v, n in found.counts[:_MOST_BARS]]
    return Picture(_title(scene, "histogram", found.feature), bars, is_signed=False)


def _of_a_table(title: str, bars: list[Bar]) -> Picture | None:
    return Picture(title, bars, is_signed=False) if 1 < len(bars) <= 2 * _MOST_BARS else None


def by_segment(scene: Scene, by: str | None, table: Sequence[dict[str, Any]], key: str) -> Picture | None:
    if by is None or len(table) > 2 * _MOST_BARS:
        return None
    bars = [
        Bar(scene.setting.renderer.phrase("segment", by, row["segment"]), row[key], percent(row[key])) for row in table
    ]
    return _of_a_table(_title(scene, key), bars)


def by_node(scene: Scene, table: Sequence[dict[str, Any]], name: str, key: str) -> Picture | None:
    shown = [row for row in table[:_MOST_BARS] if row[key] >= 0.001]
    bars = [
        Bar(scene.setting.renderer.phrase("column", row[name]), row[key], figure(round(row[key], 3))) for row in shown
    ]
    return _of_a_table(_title(scene, key), bars)


def trade_off(scene: Scene, table: Sequence[dict[str, Any]]) -> Picture | None:
    rows = sorted((row for row in table if row["bad_rate"] is not None), key=lambda row: row["cutoff"])
    bars = [
        Bar(percent(row["approval_rate"]), row["bad_rate"], percent(row["bad_rate"]), row is table[0]) for row in rows
    ]
    return _of_a_table(_title(scene, "trade_off"), bars)


def calibration(scene: Scene, bins: Sequence[tuple[float, float]]) -> Picture | None:
    return _of_a_table(
        _title(scene, "calibration"), [Bar(percent(risk), share, percent(share)) for risk, share in bins]
    )
