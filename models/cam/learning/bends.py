"""A shape runs one way, unless held-out rows clearly favour one bend in it."""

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
"""In log likelihood, over all the held-out rows. Where the truth is monotone, a bend mostly loses."""
_NEARLY_AS_CLEAR = 0.7
_LEAST_LEAN = 0.02
"""Of a column's own AUC from a half."""


@dataclass(frozen=True)
class Course:
    """The way that a shape runs: in one direction, and from the knot at `turn` on in the other."""

    direction: Direction
    turn: int | None
    is_sloping: np.ndarray
    """For each ramp."""


def nearest_course(rows: Rows, name: str, parameters: np.ndarray, may_turn: bool) -> Course:
    """To a shape that was left free."""
    shape, (lower, part) = rows.shapes[name], rows.located[name]
    knots = len(shape.knots)
    heights, mass = shape.heights(parameters)[:knots], np.bincount(lower + (part > 0.5), minlength=knots)[:knots] + 1.0

    def fitted(rises: bool, split: int) -> np.ndarray:
        sides = ((slice(split), rises), (slice(split, knots), not rises))
        return np.concatenate(
            [
                isotonic_regression(heights[own], weights=mass[own], increasing=way).x
                for own, way in sides
                if len(mass[own])
            ]
        )

    fits = {
        (rises, split): fitted(rises, split)
        for rises in (True, False)
        for split in (range(1, knots) if may_turn else [knots])
    }
    (rises, _), best = min(fits.items(), key=lambda item: mass @ (item[1] - heights) ** 2)
    turn = int(best.argmax() if rises else best.argmin()) if may_turn else None
    return Course("riskier" if rises else "safer", turn, np.diff(best) != 0)


def _by_itself(rows: Rows, name: str, first: int = 0, last: int | None = None) -> Direction | None:
    """The way that the outcomes go with the column between these knots, if that is clear."""
    places = np.add(*rows.located[name])
    is_within = (places >= first) & (places <= (rows.shapes[name].ramps if last is None else last))
    is_risky, places = rows.is_risky[is_within], places[is_within]
    if is_risky.all() or not is_risky.any():
        return None
    is_clear = abs(lean := auc(is_risky, places) - 0.5) > max(_LEAST_LEAN, 2 * auc_error(is_risky, places))
    return None if not is_clear else "riskier" if lean > 0 else "safer"


def direction_of(design: Design, name: str) -> Direction:
    """The one that it has; else the way that the column goes by itself; else that of its free shape."""
    rows, own = design.rows, design.parameters[name].values
    return (
        design.shapes[name].column.direction
        or _by_itself(rows, name)
        or nearest_course(rows, name, own, False).direction
    )


def _arms(rows: Rows, name: str, bend: Course) -> list[bool | None]:
    """Whether the outcomes by themselves go the way of the bend, before its turn and after; None if unclear."""
    before, after = _by_itself(rows, name, 0, bend.turn), _by_itself(rows, name, bend.turn or 0)
    return [before and before == bend.direction, after and after != bend.direction]


def straighten_the_plain(design: Design) -> None:
    """Those whose outcomes clearly go one way, and do not turn where the free shape does. Such a turn only makes up
    for something else: another column that goes with this one, or a joint condition that is yet to be found."""
    rows = design.rows
    for name, shape in rows.shapes.items():
        if shape.ramps and not shape.column.direction and (direction := _by_itself(rows, name)):
            bend = nearest_course(rows, name, design.parameters[name].values, True)
            if _arms(rows, name, bend)[bend.direction == direction] is False:
                design.reshape(replace(shape.column, direction=direction))
    design.fit(_STEPS)


def gain_of_a_bend(
    rows: Rows, name: str, parameters: np.ndarray, bend: Course, penalty: float, slopes: tuple[np.ndarray, np.ndarray]
) -> float:
    """In the log likelihood of held-out rows. From a monotone fit, each fold is predicted by one step toward the bend
    on the others. `slopes` are the fit's own."""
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


def straighten(design: Design, in_conditions: Mapping[str, Direction]) -> None:
    """Give each free shape its course. Those that are `in_conditions` go the same way as those do."""
    free = {
        name: design.parameters[name] for name, own in design.shapes.items() if own.ramps and not own.column.direction
    }
    bends = {name: nearest_course(design.rows, name, node.values, True) for name, node in free.items()}
    for name, direction in {name: in_conditions.get(name) or direction_of(design, name) for name in free}.items():
        design.reshape(replace(design.shapes[name].column, direction=direction))
    bends = {name: bend for name, bend in bends.items() if 0 < (bend.turn or 0) < design.shapes[name].ramps}
    bends = {name: bend for name, bend in bends.items() if False not in _arms(design.rows, name, bend)}
    while True:
        design.fit(_STEPS, adapts=False)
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
