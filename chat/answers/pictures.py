"""The pictures that go with answers."""

from collections.abc import Sequence

from ...explainers.cohorts import Statistic
from ...explainers.effect import shape
from ...explainers.scoring import Reason
from ...explainers.sweep import Sweep
from ...templates.speech import percent, signed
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
