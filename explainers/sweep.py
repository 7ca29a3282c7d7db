"""How the decision on one case changes as one feature takes each of its possible values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import compress, groupby, product
from typing import Any, Literal

import numpy as np

from ..models.cases.typed import cells_holding
from ..models.columns.column import Value
from ..models.protocol import RiskModel, bears_on_the_risk
from .computed import ComputedColumns, uncomputable
from .scoring import Case, Scorer

Relation = Literal["support", "attack", "none", "mixed", "unordered"]
_FINE_GRID, _MOST_VALUES = 501, 50_000


def on_step(numbers: Any, step: float) -> Any:
    """The nearest multiples of the step, without floating-point noise."""
    decimals = len(np.format_float_positional(step, precision=12, fractional=False).partition(".")[2])
    return np.round(np.round(np.divide(numbers, step)) * step, decimals)


def nearest_valid(model: RiskModel, name: str, numbers: Any) -> np.ndarray:
    """The valid values on either side of each number: multiples of the column's step, in its range, and not codes."""
    profile = model.profiles[name]
    steps = np.divide(numbers, profile.step).round(6)
    values = np.unique(on_step(np.concatenate([np.floor(steps), np.ceil(steps)]) * profile.step, profile.step))
    return values[(values >= profile.low) & (values <= profile.high) & model.column[name].quantities(values)]


def ordinary_categories(model: RiskModel, name: str) -> list[str]:
    """The categories seen in training, but for special codes, in the dictionary's order or else the model's."""
    column, places = model.column[name], model.category_order(name)
    seen = [category for category in model.profiles[name].counts if category not in column.codes]
    if column.kind == "ordered":
        return [category for category in column.values if category in seen] + [
            c for c in seen if c not in column.values
        ]
    return sorted(seen, key=lambda category: places.get(category, 0.0))


def bisected(passes: Callable[[float], Any], failing: float, passing: float, step: float) -> float:
    """Bisect between two values, and return the passing multiple of `step` that is nearest to the failing one."""
    while min(failing, passing) < (middle := float(on_step((failing + passing) / 2, step))) < max(failing, passing):
        failing, passing = (failing, middle) if passes(middle) else (middle, passing)
    return passing


def turning_points(model: RiskModel, case: Case, name: str) -> Sequence[float]:
    """Values of a numeric column between which this case's risk moves one way.

    They include the values at which a column computed from this one passes a turning point, or is rounded otherwise.
    """
    direct = model.turning_points(name) if name in model.inputs else ()
    computed, profile = ComputedColumns(model, [name], uncomputable(model, case, [name])), model.profiles[name]
    if name in model.inputs and not computed.names:
        return direct
    marks = {other: _marks(model, other) for other in computed.names if other in model.inputs}
    points = nearest_valid(model, name, np.interp(np.linspace(0, 100, _FINE_GRID), range(101), profile.percentiles))
    grid = () if is_stepwise(model) else points
    while True:
        crosses = np.zeros(max(len(points) - 1, 0), bool)
        for cells, other in product(computed.possible(case, {name: points}), marks):
            crosses |= np.diff(np.searchsorted(marks[other], cells[other])) != 0
        lower, upper = points[:-1][crosses], points[1:][crosses]
        finer = np.union1d(points, nearest_valid(model, name, (lower + upper) / 2))
        if len(finer) == len(points) or len(finer) > _MOST_VALUES:
            return np.unique([*direct, *grid, *lower, *upper, profile.low, profile.high]).tolist()
        points = finer


def _marks(model: RiskModel, name: str) -> np.ndarray:
    """The values of a computed column past which the risk may jump or turn."""
    profile, points = model.profiles[name], np.array(model.turning_points(name))
    if not is_stepwise(model) and (profile.high - profile.low) / profile.step < _FINE_GRID:
        return np.union1d(points, np.arange(profile.low + profile.step / 2, profile.high, profile.step))
    return np.sort(points)


def is_stepwise(model: RiskModel) -> bool:
    """Whether the risk is level between known splits, as in trees and scorecards."""
    return model.origin is not None and model.origin.splits is not None


def is_on_a_grid(model: RiskModel, name: str) -> bool:
    """Whether `thorough_points` may miss a turn: the model's shape is unknown, and the column has too many values."""
    profile = model.profiles[name]
    is_opaque = model.origin is not None and not is_stepwise(model)
    return is_opaque and model.column[name].is_numeric and (profile.high - profile.low) / profile.step > _MOST_VALUES


def thorough_points(model: RiskModel, case: Case, name: str) -> np.ndarray:
    """The turning points and, where the model's shape is unknown, every value or else a fine grid of round ones."""
    profile, points = model.profiles[name], turning_points(model, case, name)
    if model.origin is not None and not is_stepwise(model):
        step = max(profile.step, 10 ** np.ceil(np.log10((profile.high - profile.low) / _MOST_VALUES or profile.step)))
        points = [*points, *(step * np.arange(profile.low // step, profile.high // step + 1))]
    return nearest_valid(model, name, points)


class Sweep:
    """One case's risk as each column in turn takes other values. A thorough sweep may cost many model calls."""

    def __init__(self, scorer: Scorer, case: Case, is_thorough: bool = False) -> None:
        self.scorer, self.model, self.case = scorer, scorer.model, case
        self._varying, self.is_risky = self.model.varying(case), scorer.verdict(case).risky
        self.turning_points = cache(partial(thorough_points if is_thorough else turning_points, self.model, case))
        self._computed = cache(lambda name: ComputedColumns(self.model, [name], uncomputable(self.model, case, [name])))

    def logits(self, name: str, values: Sequence[Value], is_cautious: bool = False) -> np.ndarray:
        """Computed columns move too. If cautious, any open rounding goes the way least likely to flip the decision."""
        computed = self._computed(name)
        if name in self.model.inputs and not computed.names:
            return self._varying(name, values)
        changed = {name: cells_holding(self.model.column[name], values)}
        possible = computed.possible(self.case, changed) if is_cautious else [computed.after(self.case, changed)]
        logits = list(map(self.model.beside(self.case), possible))
        return np.max(logits, axis=0) if self.is_risky else np.min(logits, axis=0)

    def flips(self, name: str, values: Sequence[Value]) -> np.ndarray:
        return (self.logits(name, values, is_cautious=True) > self.scorer.cutoff_logit) != self.is_risky

    def flipping_ranges(self, name: str) -> tuple[tuple[float, float], ...]:
        """The ranges of a numeric column that flip the decision, with their ends found by bisection."""
        current = [self.case[name]] if self.is_quantity(name) else []
        profile = self.model.profiles[name]
        points = nearest_valid(self.model, name, [profile.low, *self.turning_points(name), profile.high, *current])
        is_flipping = dict(zip(points.tolist(), self.flips(name, points.tolist()).tolist(), strict=True))
        runs = [(flips, list(run)) for flips, run in groupby(is_flipping, is_flipping.__getitem__)]
        return tuple(
            (
                self.boundary(name, runs[at - 1][1][-1], run[0]) if at else run[0],
                self.boundary(name, runs[at + 1][1][0], run[-1]) if at + 1 < len(runs) else run[-1],
            )
            for at, (flips, run) in enumerate(runs)
            if flips
        )

    def boundary(self, name: str, keeping: float, flipping: float) -> float:
        """The value nearest to `keeping` that still flips."""

        def flips(value: float) -> bool:
            return self.model.column[name].code_of(value) is None and self.flips(name, [value])[0]

        return bisected(flips, keeping, flipping, self.model.profiles[name].step)

    def is_quantity(self, name: str) -> bool:
        return self.model.column[name].is_quantity(self.case.get(name))


@dataclass(frozen=True)
class Reach:
    """What one feature alone can do to the decision: its RX edge in the flattened model."""

    feature: str
    value: Value
    relation: Relation
    witnesses: tuple[Value, ...]
    """The nearest values, below and above, that flip the decision."""
    ranges: tuple[tuple[float, float], ...]
    """The ranges of a numeric feature that flip the decision."""
    categories: tuple[str, ...]
    """The categories that flip the decision."""
    best: Value
    best_risk: float
    """The risk at `best`, the value that moves it furthest toward the other side of the cut-off."""


def reach(sweep: Sweep, name: str) -> Reach:
    """Find the values of one feature that flip the decision, and from them whether it supports or attacks the risk."""
    model, value = sweep.model, sweep.case.get(name)
    column = model.column[name]
    ranges: tuple[tuple[float, float], ...] = ()
    if column.is_numeric:
        options: list[Any] = nearest_valid(model, name, sweep.turning_points(name)).tolist()
        ranges = sweep.flipping_ranges(name)
        flipping: list[Any] = [end for span in ranges for end in span]
        rank = float if sweep.is_quantity(name) else None
    else:
        options = ordinary_categories(model, name)
        flipping = list(compress(options, sweep.flips(name, options)))
        has_order = column.kind == "ordered" or model.category_order(name)
        rank = options.index if has_order and value in options else None
    if rank is None:
        if model.origin and column.is_numeric:  # From a gap, the end of a range that is nearest to the usual value.
            flipping.sort(key=lambda end: abs(end - model.profiles[name].percentiles[50]))
        witnesses, relation = flipping[:1], "unordered" if flipping else "none"
    else:
        current: Any = value
        below, above = (
            [v for v in flipping if rank(v) < rank(current)][-1:],
            [v for v in flipping if rank(v) > rank(current)][:1],
        )
        raises_risk = bool(below) == sweep.is_risky
        witnesses = below + above
        relation = "none" if not witnesses else "mixed" if below and above else "support" if raises_risk else "attack"
    logits = sweep.logits(name, options or [value], is_cautious=True)
    best = int(np.argmin(logits) if sweep.is_risky else np.argmax(logits))
    categories = () if column.is_numeric else tuple(flipping)
    return Reach(
        name,
        value,
        relation,
        tuple(witnesses),
        ranges,
        categories,
        (options or [value])[best],
        float(model.risks(logits[best])),
    )


def reaches(scorer: Scorer, case: Case) -> tuple[Reach, ...]:
    """RX on the flattened model: each feature is a parent of the thresholded decision."""
    sweep = Sweep(scorer, case)
    return tuple(
        reach(sweep, name)
        for name in dict.fromkeys([*scorer.model.inputs, *scorer.model.profiles])
        if bears_on_the_risk(scorer.model, name)
    )


def formula_edges(model: RiskModel, case: Case, name: str) -> dict[str, Relation]:
    """RX on a computed column: whether each parent raises it (support) or lowers it (attack)."""
    edges: dict[str, Relation] = {}
    for parent in model.formulas.parents[name]:
        current = case.get(parent)
        if not model.column[parent].is_quantity(current):
            edges[parent] = "unordered"
            continue
        values = np.array([current, *model.profiles[parent].percentiles])
        results = model.formulas.computed(name, {**case, parent: values})
        ways = set(np.sign(np.nan_to_num((values - current) * (results - results[0]))).tolist()) - {0}
        edges[parent] = "none" if not ways else "mixed" if len(ways) > 1 else "support" if 1 in ways else "attack"
    return edges
