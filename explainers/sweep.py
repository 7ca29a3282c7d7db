"""One feature moved over all that it can hold, while the rest of the case stays."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

import numpy as np

from ..models.cam import CAM, DECISION, sigmoid
from ..models.columns import Value
from .scoring import Case, Scorer

Relation = Literal["support", "attack", "none", "mixed", "unordered"]


def on_step(numbers: Any, step: float) -> Any:
    return np.round(np.round(np.divide(numbers, step)) * step, max(0, round(-np.log10(step))))


def holdable(model: CAM, name: str, numbers: Any) -> np.ndarray:
    """The values on either side of each number that the column can hold: on its step, in its range, and no code."""
    profile = model.profiles[name]
    steps = np.divide(numbers, profile.step).round(6)
    values = np.unique(on_step(np.concatenate([np.floor(steps), np.ceil(steps)]) * profile.step, profile.step))
    return values[(values >= profile.low) & (values <= profile.high) & model.column[name].quantities(values)]


def ordinary_categories(model: CAM, name: str) -> list[str]:
    """Those seen in training, without codes: in the dictionary's order if it gives one, else by strength."""
    column, leaf = model.column[name], model.leaves[name]
    seen = [category for category in model.profiles[name].counts if category not in column.codes]
    if column.kind == "ordered":
        return [category for category in column.values if category in seen] + [
            c for c in seen if c not in column.values
        ]
    return sorted(seen, key=leaf.strength)


class Sweep:
    def __init__(self, scorer: Scorer, case: Case) -> None:
        self.scorer, self.model, self.case = scorer, scorer.model, case
        self._strengths, self._logits = self.model.propagate(self.model.leaf_strengths(case))
        self.is_risky = bool(self._logits[DECISION] > scorer.cutoff_logit)

    def logits(self, node: str, strengths: Any) -> Any:
        """The decision's logit if the node had these strengths."""
        parent = self.model.parent[node]
        logits = self._logits[parent] + self.model.arguments[parent].weights[node] * (strengths - self._strengths[node])
        return logits if parent == DECISION else self.logits(parent, sigmoid(logits))

    def flips(self, name: str, value: Value) -> bool:
        return (
            bool(self.logits(name, self.model.leaves[name].strength(value)) > self.scorer.cutoff_logit) != self.is_risky
        )

    def flipping_ranges(self, name: str) -> tuple[tuple[float, float], ...]:
        """Exact: between two knots the risk moves one way, so each boundary is found by halving."""
        own = [self.case[name]] if self.is_quantity(name) else []
        profile = self.model.profiles[name]
        points = holdable(self.model, name, [profile.low, *self.model.leaves[name].knots, profile.high, *own]).tolist()
        runs = [(flips, list(run)) for flips, run in groupby(points, lambda point: self.flips(name, point))]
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
            if self.model.column[name].code_of(middle) is None and self.flips(name, middle):
                flipping = middle
            else:
                keeping = middle
        return flipping

    def is_quantity(self, name: str) -> bool:
        return self.model.column[name].is_quantity(self.case.get(name))


@dataclass(frozen=True)
class Reach:
    """What one feature alone can do to the decision: its RX edge in the flattened CAM."""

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
    column, leaf = model.column[name], model.leaves[name]
    ranges: tuple[tuple[float, float], ...] = ()
    if column.is_numeric:
        options: list[Any] = holdable(model, name, leaf.knots).tolist()
        ranges = sweep.flipping_ranges(name)
        flipping: list[Any] = [end for span in ranges for end in span]
        rank = float if sweep.is_quantity(name) else None
    else:
        options = ordinary_categories(model, name)
        flipping = [category for category in options if sweep.flips(name, category)]
        rank = options.index if value in options else None
    if rank is None:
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
    logits = [sweep.logits(name, leaf.strength(option)) for option in options or [value]]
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
        float(sigmoid(logits[best])),
    )


def reaches(scorer: Scorer, case: Case) -> tuple[Reach, ...]:
    """RX on the flattened CAM: each feature is a parent of the thresholded decision."""
    sweep = Sweep(scorer, case)
    return tuple(reach(sweep, name) for name in scorer.model.leaves)
