"""Axes with round ticks, worded once for every screen."""

import math
from collections.abc import Callable, Iterable

from ..describing import Describer, figure, plain
from .kinds import Axis

_MOST_STEPS = 5


def _round_step(span: float, least: float) -> float:
    unit = 10 ** math.floor(math.log10(rough := max(span / _MOST_STEPS, least)))
    return next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough * (1 - 1e-9))


def _ticks(low: float, high: float, step: float, say: Callable[[float], str]) -> tuple[tuple[float, str], ...]:
    counts = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return tuple((place, say(place)) for count in counts for place in [float(f"{count * step:.12g}")])


def from_zero(label: str, sizes: Iterable[float], say: Callable[[float], str] = figure, least_step: float = 0) -> Axis:
    """It holds zero and every size, and ends on round numbers."""
    sizes = [0.0, *map(float, sizes)]
    low, high = min(sizes), max(sizes) if any(sizes) else 1.0
    step = _round_step(high - low, least_step)
    low, high = math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step
    return Axis(label, float(low), float(high), _ticks(low, high, step, say))


def of_shares(label: str, shares: Iterable[float]) -> Axis:
    return from_zero(label, shares, lambda share: f"{figure(100 * share)}%")


def of_a_column(describer: Describer, name: str, low: float, high: float, step: float, is_date: bool = False) -> Axis:
    """From one value of a column to another, in its unit. `step` is the least that two values differ by."""
    say = describer.value if is_date else describer.amount
    ticks = _ticks(low, high, _round_step(high - low, step), lambda place: plain(say(name, place)))
    ends = tuple((end, plain(say(name, end))) for end in (low, high))
    return Axis(plain(describer.label(name)), low, high, ticks if len(ticks) > 1 else ends)
