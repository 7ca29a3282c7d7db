"""Making each feature's shape monotone, unless held-out rows clearly favour one bend in it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from scipy.optimize import isotonic_regression

from ...columns.column import Direction
from ...learning.auc import auc, auc_error
from .design import Design
from .solving import Rows

_FOLDS, _STEPS = 5, 4
_CLEAR_GAIN = 2.5
"""The held-out log likelihood that a bend must gain. Where the truth is monotone, a bend mostly loses some."""
_NEARLY_AS_CLEAR = 0.7
"""A bend is made in the same round as the best one if it gains this share of what the best gains."""
_LEAST_AUC_MARGIN = 0.02
"""How far from 0.5 the AUC of one column alone must be to show a direction."""


@dataclass(frozen=True)
class Trend:
    """A shape runs in `direction` up to the knot at `turn`, and in the opposite direction after it."""

    direction: Direction
    turn: int | None
    is_sloping: np.ndarray
    """For each ramp between two knots, whether it is not level."""


def nearest_trend(rows: Rows, name: str, parameters: np.ndarray, may_turn: bool) -> Trend:
    """The monotone trend or, with `may_turn`, the trend with one bend that best fits an unconstrained shape."""
    shape, (lower, part) = rows.shapes[name], rows.located[name]
    knots = len(shape.knots)
    heights, mass = shape.heights(parameters)[:knots], np.bincount(lower + (part > 0.5), minlength=knots)[:knots] + 1.0

    def fitted(rises: bool, split: int) -> np.ndarray:
        sides = ((slice(split), rises), (slice(split, knots), not rises))
        return np.concatenate(
            [
                isotonic_regression(heights[side], weights=mass[side], increasing=increasing).x
                for side, increasing in sides
                if len(mass[side])
            ]
        )

    fits = {
        (rises, split): fitted(rises, split)
        for rises in (True, False)
        for split in (range(1, knots) if may_turn else [knots])
    }
    (rises, _), best = min(fits.items(), key=lambda item: mass @ (item[1] - heights) ** 2)
    turn = int(best.argmax() if rises else best.argmin()) if may_turn else None
    return Trend("riskier" if rises else "safer", turn, np.diff(best) != 0)


def _marginal_direction(rows: Rows, name: str, first: int = 0, last: int | None = None) -> Direction | None:
    """Whether outcomes get riskier or safer as this column alone rises between two knots. None if unclear."""
    places = np.add(*rows.located[name])
    is_within = (places >= first) & (places <= (rows.shapes[name].ramps if last is None else last))
    is_risky, places = rows.is_risky[is_within], places[is_within]
    if is_risky.all() or not is_risky.any():
        return None
    is_clear = abs(margin := auc(is_risky, places) - 0.5) > max(_LEAST_AUC_MARGIN, 2 * auc_error(is_risky, places))
    return None if not is_clear else "riskier" if margin > 0 else "safer"


def direction_of(design: Design, name: str) -> Direction:
    """The direction that a column was given; else its marginal direction; else that of its unconstrained shape."""
    rows, values = design.rows, design.parameters[name].values
    return (
        design.shapes[name].column.direction
        or _marginal_direction(rows, name)
        or nearest_trend(rows, name, values, False).direction
    )


def _agrees_on_each_side(rows: Rows, name: str, bend: Trend) -> list[bool | None]:
    """Whether the marginal direction agrees with the bend, before its turn and after it. None where unclear."""
    before, after = _marginal_direction(rows, name, 0, bend.turn), _marginal_direction(rows, name, bend.turn or 0)
    return [before and before == bend.direction, after and after != bend.direction]


def constrain_clear_trends(design: Design) -> None:
    """Make a shape monotone if the outcomes clearly go one way, and do not turn where the unconstrained shape does.

    Such a turn only compensates for a correlated column, or for a joint condition that is yet to be found.
    """
    rows = design.rows
    for name, shape in rows.shapes.items():
        if shape.ramps and not shape.column.direction and (direction := _marginal_direction(rows, name)):
            bend = nearest_trend(rows, name, design.parameters[name].values, True)
            if _agrees_on_each_side(rows, name, bend)[bend.direction == direction] is False:
                design.reshape(replace(shape.column, direction=direction))
    design.fit(_STEPS)


def gain_of_a_bend(
    rows: Rows, name: str, parameters: np.ndarray, bend: Trend, penalty: float, slopes: tuple[np.ndarray, np.ndarray]
) -> float:
    """The cross-validated log likelihood that a bend gains over the monotone fit.

    Each fold is predicted after one Newton step on the other folds. `slopes` are the loss's derivatives at that fit.
    """
    shape, (lower, part), (first, second) = rows.shapes[name], rows.located[name], slopes
    size, basis = len(shape.to_heights) + 1, np.vstack([shape.to_heights, np.zeros(shape.size)])
    at = np.random.default_rng(0).integers(_FOLDS, size=len(lower)) * size + lower

    def summed(values: np.ndarray, shift: int = 0) -> np.ndarray:
        return np.bincount(at + shift, values, _FOLDS * size).reshape(_FOLDS, size)

    gradients = (summed(first * (1 - part)) + summed(first * part, 1)) @ basis
    diagonals, beside = (
        summed(second * (1 - part) ** 2) + summed(second * part**2, 1),
        summed(second * part * (1 - part)),
    )
    upper = np.eye(size, k=1) * beside[:, :, None]
    curvatures = basis.T @ (np.eye(size) * diagonals[:, :, None] + upper + upper.transpose(0, 2, 1)) @ basis
    gains = []
    is_free = (parameters > 0) | (np.arange(shape.size) >= shape.ramps)
    for free in (is_free | np.pad(bend.is_sloping, (0, shape.size - shape.ramps)), is_free):
        gains.append(0.0)
        for gradient, curvature in zip(gradients, curvatures, strict=True):
            others, pull = (
                sum(curvatures) - curvature + penalty * np.eye(shape.size),
                gradients.sum(axis=0) - gradient + penalty * parameters,
            )
            move = np.zeros(shape.size)
            move[free] = -np.linalg.solve(others[np.ix_(free, free)], pull[free])
            gains[-1] -= gradient @ move + move @ curvature @ move / 2
    return float(gains[0] - gains[1])


def constrain_shapes(design: Design, in_conditions: Mapping[str, Direction]) -> None:
    """Make each unconstrained shape monotone, then allow the bends that clearly gain.

    A column in a joint condition takes its direction from `in_conditions`.
    """
    free = {
        name: design.parameters[name]
        for name, shape in design.shapes.items()
        if shape.ramps and not shape.column.direction
    }
    bends = {name: nearest_trend(design.rows, name, node.values, True) for name, node in free.items()}
    for name, direction in {name: in_conditions.get(name) or direction_of(design, name) for name in free}.items():
        design.reshape(replace(design.shapes[name].column, direction=direction))
    bends = {name: bend for name, bend in bends.items() if 0 < (bend.turn or 0) < design.shapes[name].ramps}
    bends = {name: bend for name, bend in bends.items() if False not in _agrees_on_each_side(design.rows, name, bend)}
    while True:
        design.fit(_STEPS, tunes_penalties=False)
        slopes = design.rows.slopes(design.logits)
        gains = {
            name: gain_of_a_bend(design.rows, name, design.parameters[name].values, bend, free[name].penalty, slopes)
            for name, bend in bends.items()
        }
        # One column's missing bend shows in those that go with it, so the clearest are made first.
        floor = max(_CLEAR_GAIN, _NEARLY_AS_CLEAR * max(gains.values(), default=0))
        if not (clear := [name for name, gain in gains.items() if gain > floor]):
            return
        for name in clear:
            bend = bends.pop(name)
            design.reshape(replace(design.shapes[name].column, direction=bend.direction), bend.turn)
        design.bends += clear
