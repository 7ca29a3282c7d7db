"""One feature moved over all that it can hold, while the rest of the case stays."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, groupby
from typing import Any, Literal

import numpy as np

from ..models.cases.typed import cells_holding
from ..models.columns.column import Value
from ..models.protocol import RiskModel, bears_on_the_risk
from .scoring import Case, Scorer

Relation = Literal["support", "attack", "none", "mixed", "unordered"]
_FINE_GRID = 501


def on_step(numbers: Any, step: float) -> Any:
    return np.round(np.round(np.divide(numbers, step)) * step, max(0, round(-np.log10(step))))


def holdable(model: RiskModel, name: str, numbers: Any) -> np.ndarray:
    """The values on either side of each number that the column can hold: on its step, in its range, and no code."""
    profile = model.profiles[name]
    steps = np.divide(numbers, profile.step).round(6)
    values = np.unique(on_step(np.concatenate([np.floor(steps), np.ceil(steps)]) * profile.step, profile.step))
    return values[(values >= profile.low) & (values <= profile.high) & model.column[name].quantities(values)]


def ordinary_categories(model: RiskModel, name: str) -> list[str]:
    """Those seen in training, without codes: in the dictionary's order if it gives one, else in the model's."""
    column, places = model.column[name], model.category_order(name)
    seen = [category for category in model.profiles[name].counts if category not in column.codes]
    if column.kind == "ordered":
        return [category for category in column.values if category in seen] + [
            c for c in seen if c not in column.values
        ]
    return sorted(seen, key=lambda category: places.get(category, 0.0))


class Sweep:
    def __init__(self, scorer: Scorer, case: Case) -> None:
        self.scorer, self.model, self.case = scorer, scorer.model, case
        self._alone, self.is_risky = self.model.varying(case), scorer.verdict(case).risky

    def logits(self, name: str, values: Sequence[Value]) -> np.ndarray:
        """The columns that follow from this one move with it."""
        if name in self.model.inputs and not self.model.formulas.dependents([name]):
            return self._alone(name, values)
        changed = {name: cells_holding(self.model.column[name], values)}
        return self.model.beside(self.case)(changed | self.model.formulas.following(self.case, changed))

    def turning_points(self, name: str) -> Sequence[float]:
        """Through a formula they are not known, so a fine grid stands in."""
        own = self.model.turning_points(name) if name in self.model.inputs else ()
        if name in self.model.inputs and not self.model.formulas.dependents([name]):
            return own
        return [*own, *np.interp(np.linspace(0, 100, _FINE_GRID), range(101), self.model.profiles[name].percentiles)]

    def flips(self, name: str, values: Sequence[Value]) -> np.ndarray:
        return (self.logits(name, values) > self.scorer.cutoff_logit) != self.is_risky

    def flipping_ranges(self, name: str) -> tuple[tuple[float, float], ...]:
        """Between two turning points the risk moves one way, so each boundary is found by halving."""
        own = [self.case[name]] if self.is_quantity(name) else []
        profile = self.model.profiles[name]
        points = holdable(self.model, name, [profile.low, *self.turning_points(name), profile.high, *own])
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
        step = self.model.profiles[name].step
        while (middle := float(on_step((keeping + flipping) / 2, step))) != flipping and middle != keeping:
            if not min(keeping, flipping) < middle < max(keeping, flipping):
                break
            if self.model.column[name].code_of(middle) is None and self.flips(name, [middle])[0]:
                flipping = middle
            else:
                keeping = middle
        return flipping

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
    categories: tuple[str, ...]
    best: Value
    best_risk: float
    """The nearest that this feature can bring the risk to the other side."""


def reach(sweep: Sweep, name: str) -> Reach:
    model, value = sweep.model, sweep.case.get(name)
    column = model.column[name]
    ranges: tuple[tuple[float, float], ...] = ()
    if column.is_numeric:
        options: list[Any] = holdable(model, name, sweep.turning_points(name)).tolist()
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
        own: Any = value
        below, above = (
            [v for v in flipping if rank(v) < rank(own)][-1:],
            [v for v in flipping if rank(v) > rank(own)][:1],
        )
        raises_risk = bool(below) == sweep.is_risky
        witnesses = below + above
        relation = "none" if not witnesses else "mixed" if below and above else "support" if raises_risk else "attack"
    logits = sweep.logits(name, options or [value])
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
    """RX on a computed column: how each of its parents alone moves it."""
    edges: dict[str, Relation] = {}
    for parent in model.formulas.parents[name]:
        own = case.get(parent)
        if not model.column[parent].is_quantity(own):
            edges[parent] = "unordered"
            continue
        values = np.array([own, *model.profiles[parent].percentiles])
        results = model.formulas.following({**case, parent: None}, {parent: values})[name]
        ways = set(np.sign(np.nan_to_num((values - own) * (results - results[0]))).tolist()) - {0}
        edges[parent] = "none" if not ways else "mixed" if len(ways) > 1 else "support" if 1 in ways else "attack"
    return edges
