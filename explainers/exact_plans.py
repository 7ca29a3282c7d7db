"""Exact advice on a CAM: the fewest changes that flip the decision, then the least movement.

Each node keeps, for each number of changes, a Pareto front of movement against gain toward the goal. Children
merge by convolution, and a concept's σ keeps the order, so the decision's front is exact.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..models.cam import CAM, DECISION, sigmoid
from ..models.cases import cells_holding
from ..models.columns import Value
from .moves import allowed_moves, allowed_waits, movement_of_wait
from .plans import Advice, Plan, plan_of
from .scoring import NEGLIGIBLE, Case, Scorer
from .sweep import Sweep

_WAITING = ""
"""Stands for all the columns that grow with time, among the names that a search may not use."""
_EXACT_MOVEMENT_UP_TO = 6
_THINNED_FRONT = 8


class _Front(NamedTuple):
    """Ways to make some number of changes, by rising movement and rising gain."""

    movement: np.ndarray
    gain: np.ndarray
    picks: list[tuple[tuple[str, Value], ...]]


_NO_CHANGE = _Front(np.zeros(1), np.zeros(1), [()])


def _pareto(movement: np.ndarray, gain: np.ndarray, most: int | None = None) -> np.ndarray:
    order = np.lexsort((-gain, movement))
    best = np.maximum.accumulate(gain[order])
    kept = order[np.concatenate([[True], best[1:] > best[:-1]])]
    return kept if most is None or len(kept) <= most else kept[np.linspace(0, len(kept) - 1, most).astype(int)]


class _Search:
    """From one starting case. A gain is a change in a node's logit, signed so that more is nearer the goal."""

    def __init__(self, model: CAM, cutoff_logit: float, case: Case, goal: int, options: dict[str, _Front]) -> None:
        self._model, self._goal, self._options, self._cutoff = model, goal, options, cutoff_logit
        self._strengths, self._logits = self._model.propagate(self._model.leaf_strengths(case))

    def _passed_up(self, concept: str, gain: np.ndarray) -> np.ndarray:
        model, parent = self._model, self._model.parent[concept]
        strength = sigmoid(self._logits[concept] + self._goal * model.risk_sign[concept] * gain)
        return abs(model.arguments[parent].weights[concept]) * np.abs(strength - self._strengths[concept])

    def flips(self, gain: np.ndarray) -> np.ndarray:
        return self._goal * (self._logits[DECISION] - self._cutoff) + gain > 1e-12

    def best_gains(self, banned: frozenset[str], node: str = DECISION) -> np.ndarray:
        """The largest gain for each number of changes, from none."""
        children = self._model.arguments[node].weights
        alone = [self._options[child].gain[-1] for child in children if child in self._options and child not in banned]
        best = np.cumsum([0.0, *sorted(alone, reverse=True)])
        for child in filter(self._model.concepts.__contains__, children):
            merged = np.full(
                len(best) + len(other := self._passed_up(child, self.best_gains(banned, child))) - 1, -np.inf
            )
            for count, gain in enumerate(other):
                np.maximum(merged[count : count + len(best)], best + gain, out=merged[count : count + len(best)])
            best = merged
        return best

    def fewest(self, banned: frozenset[str]) -> int | None:
        flips = self.flips(self.best_gains(banned))
        return int(flips.argmax()) if flips.any() else None

    def _fronts(self, count: int, banned: frozenset[str], node: str) -> list[_Front]:
        children = self._model.arguments[node].weights
        leaves = [child for child in children if child in self._options and child not in banned]
        thinned = _THINNED_FRONT if count > _EXACT_MOVEMENT_UP_TO else None
        if thinned:
            leaves = sorted(leaves, key=lambda leaf: -self._options[leaf].gain[-1])[: count + 2]
        parts = [[_NO_CHANGE, self._options[leaf]] for leaf in leaves]
        for child in filter(self._model.concepts.__contains__, children):
            parts.append([f._replace(gain=self._passed_up(child, f.gain)) for f in self._fronts(count, banned, child)])
        fronts = [_NO_CHANGE]
        for part in (part for part in parts if len(part) > 1):
            fronts = [
                _merged(fronts, part, size, thinned) for size in range(min(count + 1, len(fronts) + len(part) - 1))
            ]
        return fronts

    def cheapest(self, count: int, banned: frozenset[str]) -> tuple[float, dict[str, Value]] | None:
        front = self._fronts(count, banned, DECISION)[count]
        flips = self.flips(front.gain)
        return (float(front.movement[flips.argmax()]), dict(front.picks[flips.argmax()])) if flips.any() else None


def _merged(left: list[_Front], right: list[_Front], count: int, most: int | None) -> _Front:
    pairs = [(left[count - size], front) for size, front in enumerate(right) if 0 <= count - size < len(left)]
    if count == 0 or (len(pairs) == 1 and pairs[0][0] is _NO_CHANGE):
        return pairs[0][1] if count else _NO_CHANGE
    movement = np.concatenate([np.add.outer(a.movement, b.movement).ravel() for a, b in pairs])
    gain = np.concatenate([np.add.outer(a.gain, b.gain).ravel() for a, b in pairs])
    kept = _pareto(movement, gain, most)
    starts = np.cumsum([0, *(len(a.picks) * len(b.picks) for a, b in pairs)])
    sources = np.searchsorted(starts, kept, side="right") - 1
    picks = []
    for source, at in zip(sources.tolist(), (kept - starts[sources]).tolist(), strict=True):
        first, second = pairs[source]
        picks.append(first.picks[at // len(second.picks)] + second.picks[at % len(second.picks)])
    return _Front(movement[kept], gain[kept], picks)


def _options(model: CAM, case: Case, goal: int, allowed: set[str]) -> dict[str, _Front]:
    options = {}
    for name, possible in allowed_moves(model, case, goal < 0, allowed).items():
        leaf, weight = model.leaves[name], abs(model.arguments[model.parent[name]].weights[name])
        strengths = leaf.strengths(cells_holding(model.column[name], possible.values))
        gain = weight * model.risk_sign[name] * goal * (strengths - leaf.strength(case.get(name)))
        if len(helpful := np.flatnonzero(gain > NEGLIGIBLE)):
            kept = helpful[_pareto(possible.distances[helpful], gain[helpful])]
            options[name] = _Front(possible.distances[kept], gain[kept], [((name, possible.values[i]),) for i in kept])
    return options


class _Adviser:
    def __init__(self, model: CAM, scorer: Scorer, case: Case, allowed: set[str]) -> None:
        self._scorer, self._case, self.verdict = scorer, case, scorer.verdict(case)
        goal = -1 if self.verdict.risky else 1
        self._options = _options(model, case, goal, allowed)
        self._waited = allowed_waits(model, case, self.verdict.risky, allowed)
        self._searches = {
            months: _Search(model, scorer.cutoff_logit, {**case, **grown}, goal, self._options)
            for months, grown in self._waited.items()
        }

    def _candidates(self, banned: frozenset[str]) -> Iterator[tuple[int, int]]:
        """The fewest changes after each wait, the wait counted."""
        for months, search in self._searches.items():
            if not (months and _WAITING in banned) and (count := search.fewest(banned)) is not None:
                yield count + bool(months), months

    def _best(self, total: int, banned: frozenset[str]) -> tuple[float, int, dict[str, Value]] | None:
        found = []
        for count, months in self._candidates(banned):
            if count == total and (cheapest := self._searches[months].cheapest(total - bool(months), banned)):
                waiting = movement_of_wait(self._scorer.model, self._case, self._waited[months])
                found.append((cheapest[0] + waiting, months, cheapest[1]))
        return min(found, key=lambda plan: plan[:2], default=None)

    def plans(self, most: int) -> Iterator[Plan]:
        """Each differs from the others in the columns that it changes: one of theirs is banned from its search."""
        total = min(self._candidates(frozenset()), default=(None,))[0]
        if total is None:
            return
        pending = {frozenset[str](): self._best(total, frozenset())}
        for number in range(1, most + 1):
            if not (ready := [plan for plan in pending.values() if plan]):
                return
            _, months, picks = min(ready, key=lambda plan: plan[:2])
            yield self._plan(months, self._tightened(months, picks))
            if number == most:
                return
            used = _names_in(months, picks)
            for banned, plan in list(pending.items()):
                if plan and _names_in(*plan[1:]) == used:
                    pending[banned] = None
                    for name in used if total <= _EXACT_MOVEMENT_UP_TO else used[:2]:
                        if banned | {name} not in pending:
                            pending[banned | {name}] = self._best(total, banned | {name})

    def _tightened(self, months: int, picks: dict[str, Value]) -> dict[str, Value]:
        """Within its percentile, bring each number back as far as the flip allows."""
        picks = dict(picks)
        for name, value in picks.items():
            own = self._case.get(name)
            sweep = Sweep(self._scorer, {**self._case, **self._waited[months], **picks, name: own})
            if isinstance(value, float) and isinstance(own, float) and sweep.is_quantity(name):
                profile = self._scorer.model.profiles[name]
                if profile.low <= own <= profile.high and sweep.is_risky == self.verdict.risky:
                    picks[name] = sweep.boundary(name, own, value)
        return picks

    def _plan(self, months: int, picks: dict[str, Value]) -> Plan:
        return plan_of(self._scorer, self._case, picks, months, self._waited[months])

    def closest(self) -> Plan | None:
        by_gain = sorted(self._options.values(), key=lambda front: -front.gain[-1])
        plans = [self._plan(months, dict(front.picks[-1][0] for front in by_gain)) for months in self._waited]
        nearest = min(plans, key=lambda plan: abs(plan.risk - self.verdict.cutoff))
        return nearest if nearest.changes else None


def _names_in(months: int, picks: dict[str, Value]) -> list[str]:
    return sorted([*picks, *([_WAITING] if months else [])])


def exact_advice(model: CAM, scorer: Scorer, case: Case, allowed: set[str], most: int) -> Advice:
    adviser = _Adviser(model, scorer, case, allowed)
    plans = tuple(adviser.plans(most))
    return Advice(adviser.verdict, plans, None if plans else adviser.closest())
