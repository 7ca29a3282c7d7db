"""The charts that go with answers about one case."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, wraps
from typing import ParamSpec

import numpy as np

from ...explainers.scoring import Reason
from ...explainers.sweep import Sweep, nearest_valid
from ...models.columns.column import Value
from ...models.columns.domains import has_over_two_values
from ...models.protocol import bears_on_the_risk
from ...templates.describing import percent, plain
from ...templates.pictures import axes, of_models
from ...templates.pictures.kinds import Axis, Bar, BarChart, Mark, Picture, Series
from ...templates.pictures.of_models import MOST_BARS, line_chart, note_on, pairs, words
from ..dialogue.context import Context
from .answer import Deferred

_MOST_SHARES, _POINTS_ON_A_CURVE, _MOST_TURNS = 6, 80, 300
Given = ParamSpec("Given")


def deferred(describe: Callable[Given, Picture | None]) -> Callable[Given, Deferred]:
    """A call of the function only keeps its arguments, so that a chart which nobody is shown costs nothing."""
    return wraps(describe)(lambda *given, **named: partial(describe, *given, **named))  # pyright: ignore[reportReturnType]


@deferred
def shares(context: Context, reasons: Sequence[Reason], kind: str = "weights") -> Picture | None:
    renderer, largest = context.resources.renderer, sorted(reasons, key=lambda r: -abs(r.contribution))[:_MOST_SHARES]
    labelled = [(context.describer.label(reason.node), reason.contribution) for reason in largest]
    return of_models.signed_bars(renderer, words(renderer, kind), labelled) if labelled else None


def _cutoffs(context: Context, along: str) -> list[Mark]:
    """Lines at the cut-off and, under a policy that refers some cases, at the end of that band."""
    renderer, cutoff = context.resources.renderer, context.resources.cutoff
    risks = {} if cutoff is None else {"cutoff": cutoff}
    if context.is_under_a_policy and context.version.approve_up_to < context.version.refer_up_to < 1:
        risks = {"approves_up_to": context.version.approve_up_to, "refers_up_to": context.version.refer_up_to}
    return [
        Mark(words(renderer, kind, risk=risk), *((risk, None) if along == "x" else (None, risk)), tone)
        for (kind, risk), tone in zip(risks.items(), ("warning", "risky"), strict=False)
    ]


def _risk_bars(context: Context, title: str, risks: Sequence[tuple[str, float, bool]], note: str = "") -> BarChart:
    """Each of the `risks` has its label, and whether it stands out."""
    bars = tuple(
        Bar(plain(label), float(risk), context.describer.risk(risk), "second" if is_marked else "plain", is_marked)
        for label, risk, is_marked in risks
    )
    marks = tuple(_cutoffs(context, "x"))
    sizes = [*(bar.size for bar in bars), *(mark.x or 0 for mark in marks)]
    return BarChart(title, axes.of_shares(words(context.resources.renderer, "risk"), sizes), bars, marks, note=note)


@deferred
def before_and_after(context: Context, before: float, after: float, kind: str = "change") -> Picture:
    say = partial(words, context.resources.renderer)
    return _risk_bars(context, say(kind), [(say("before"), before, False), (say("after"), after, True)])


def _labelled(context: Context, name: str, sizes: dict[Value, float]) -> list[tuple[str, float, bool]]:
    """Each value's label and size, and whether it is the open case's."""
    current, labels = context.case[name], {value: _in_words(context, name)(value) for value in sizes}
    labels[current] = words(context.resources.renderer, "value_now", value=labels[current])
    return [(labels[value], size, value == current) for value, size in sizes.items()]


def _risk_by_value(context: Context, name: str, risks: dict[Value, float], whole: int) -> Picture:
    renderer, rows = context.resources.renderer, _labelled(context, name, risks)
    return _risk_bars(context, words(renderer, "risks", name), rows, note_on(renderer, len(rows), whole, "some_values"))


def _risk_curve(context: Context, name: str, x: Axis, risks: dict[float, float]) -> Picture:
    """A case whose value is a gap or a code has no place on the scale, so its risk is a line across."""
    renderer, current, describer = context.resources.renderer, context.case[name], context.describer
    label = words(renderer, "case_now", value=describer.value(name, current, 4), risk=context.risk)
    place = float(current) if current in risks else None  # pyright: ignore[reportArgumentType]
    case, cutoffs = Mark(label, place, context.risk, "fourth"), _cutoffs(context, "y")
    # Lines across take their dashes in turn, and the cut-off's should always be the same.
    marks = [*cutoffs, case] if place is None else [case, *cutoffs]
    y = axes.of_shares(words(renderer, "risk"), [*risks.values(), *(mark.y or 0 for mark in marks)])
    say = _in_words(context, name), percent
    return line_chart(words(renderer, "risks", name), x, y, [Series("", pairs(risks, risks.values()))], say, marks)


@deferred
def effect(context: Context, name: str) -> Picture | None:
    """The open case's risk at other values of a column. With no case open, the column's general effect."""
    model = context.scoring
    if not context.has_case:
        return of_models.general_effect(context.resources.renderer, model, name) if name in model.inputs else None
    if name not in model.profiles or name not in context.case or not bears_on_the_risk(model, name):
        return None
    column, profile, current = model.column[name], model.profiles[name], context.case[name]
    sweep = Sweep(context.scorer, context.case)

    def risks_at(values: list) -> dict:
        return dict(zip(values, model.risks(sweep.logits(name, values)).tolist(), strict=True))

    if not of_models.is_a_curve(column, profile):
        values, whole = of_models.values_to_draw(model, name, [current])
        risks = risks_at(values)
        is_in_order = column.is_numeric or column.kind == "ordered"
        return _risk_by_value(context, name, risks if is_in_order else _highest_first(risks), whole)
    here = [float(current)] if column.is_quantity(current) else []  # pyright: ignore[reportArgumentType]
    ends = [*of_models.usual_range(profile), *here]
    low, high = min(ends), max(ends)
    turns = [point for point in model.turning_points(name) if low < point < high] if name in model.inputs else []
    places = [*np.linspace(low, high, _POINTS_ON_A_CURVE), *turns[:: len(turns) // _MOST_TURNS + 1]]
    values = sorted({*(value for value in nearest_valid(model, name, places).tolist() if low <= value <= high), *here})
    x = axes.of_a_column(context.describer, name, low, high, profile.step, column.holds == "date")
    return _risk_curve(context, name, x, risks_at(values)) if values else None


def _highest_first(risks: dict[Value, float]) -> dict[Value, float]:
    return dict(sorted(risks.items(), key=lambda item: -item[1]))


@deferred
def causal_effect(context: Context, name: str) -> Picture | None:
    """A causal model's outcome at other values of a variable. An outcome in words, or a yes or no, has no chart."""
    situation, outcome = context.situation, context.model.outcome
    is_a_quantity = not isinstance(situation.values[outcome], str) and has_over_two_values(
        situation.model.domain(outcome)
    )
    if name not in situation.model.ancestors[outcome] or not is_a_quantity:
        return None
    current, domain = situation.values[name], situation.model.domain(name)
    found: dict = dict(situation.sweep(name, outcome)) | {current: situation.values[outcome]}
    is_numeric = not any(isinstance(value, str) for value in found)
    results: dict = {value: found[value] for value in (sorted(found) if is_numeric else domain.points())}
    if is_numeric and len(results) > MOST_BARS // 2:
        x = axes.of_a_column(context.describer, name, min(results), max(results), getattr(domain, "step", 0) or 0)
        return (_outcome_curve if context.risk is None else _risk_curve)(context, name, x, results)
    kept = sorted(results, key=lambda value: value != current)[:MOST_BARS]
    shown = {value: result for value, result in results.items() if value in kept}
    return (_outcome_by_value if context.risk is None else _risk_by_value)(context, name, shown, len(results))


def _in_words(context: Context, name: str) -> Callable[[Value], str]:
    return lambda value: plain(context.describer.value(name, value, 4))


def _outcome_scale(context: Context, name: str, results: Iterable[float]) -> tuple[str, Axis]:
    """The title and the axis, for an outcome that is no risk."""
    outcome = context.model.outcome
    scale = axes.from_zero(plain(context.describer.label(outcome)), results, _in_words(context, outcome))
    return words(context.resources.renderer, "outcomes", name, outcome=outcome), scale


def _outcome_curve(context: Context, name: str, x: Axis, results: dict[float, float]) -> Picture:
    say = _in_words(context, name), _in_words(context, context.model.outcome)
    (title, y), current = _outcome_scale(context, name, results.values()), float(context.situation.values[name])
    label = words(context.resources.renderer, "value_now", value=f"{say[1](results[current])}, at {say[0](current)}")
    curve = Series("", pairs(results, results.values()))
    return line_chart(title, x, y, [curve], say, [Mark(label, current, float(results[current]), "fourth")])


def _outcome_by_value(context: Context, name: str, results: dict[Value, float], whole: int) -> Picture:
    say, note = (
        _in_words(context, context.model.outcome),
        note_on(context.resources.renderer, len(results), whole, "some_values"),
    )
    bars = tuple(
        Bar(label, float(result), say(result), "second" if is_current else "plain", is_current)
        for label, result, is_current in _labelled(context, name, results)
    )
    return BarChart(*_outcome_scale(context, name, results.values()), bars, note=note)
