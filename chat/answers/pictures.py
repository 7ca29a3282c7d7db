"""The pictures that go with answers."""

from collections.abc import Sequence

from ...explainers.cohorts import Statistic
from ...explainers.effect import shape
from ...explainers.scoring import Reason
from ...models.columns import Value
from ...templates.speech import percent, signed
from ..answer import Bar, Picture
from ..scene import Scene

_MOST_BARS = 12


def _title(scene: Scene, kind: str, node: str = "") -> str:
    return scene.setting.renderer.render("picture_title", kind=kind, node=node)


def shares(scene: Scene, reasons: Sequence[Reason], kind: str = "shares") -> Picture | None:
    largest = sorted(reasons, key=lambda reason: -abs(reason.contribution))[:6]
    bars = [Bar(scene.speech.label(r.node), r.contribution, signed(r.contribution)) for r in largest]
    return Picture(_title(scene, kind), bars) if bars else None


def leaf_shape(scene: Scene, name: str, own: Value, is_case_open: bool) -> Picture:
    model = scene.scoring
    values = list(shape(model, name))
    values = values[:: -(-len(values) // _MOST_BARS) or 1]
    if is_case_open and own not in values:
        is_on_scale = model.column[name].is_quantity(own)
        values = sorted([*values, own]) if is_on_scale else [*values, own]  # pyright: ignore[reportArgumentType]
    heights = shape(model, name, values)
    bars = [Bar(scene.speech.value(name, v, 4), h, signed(h), is_case_open and v == own) for v, h in heights.items()]
    return Picture(_title(scene, "shape", name), bars)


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
