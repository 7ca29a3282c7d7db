"""Exact advice on a CAM: the fewest changes that flip the decision, then the least movement.

Each node keeps, for each number of changes, a Pareto front of movement against gain toward the goal. Children
merge by convolution, and a concept's σ keeps the order, so the decision's front is exact. Levers that are tied to
other columns, by a formula or a joint condition, are set outside that search, in every way that they can be.
"""

from collections.abc import Collection, Iterator
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from ..models.cam.model import CAM, DECISION, Strengths, sigmoid
from .levers import Found, Levers, Trials
from .scoring import NEGLIGIBLE

_TIED_TRIALS = 30_000
"""For each number of tied levers that move. Beyond it their settings are thinned."""
_STARTS_COMPLETED = 5
_EXACT_MOVEMENT_UP_TO = 6
_THINNED_FRONT = 8
_SAFELY = 1e-12


class _Front(NamedTuple):
    """Ways to make some number of changes, by rising movement and rising gain."""

    movement: np.ndarray
    gain: np.ndarray
    picks: list[tuple[tuple[int, int], ...]]
    """Each lever that moves, and its setting."""


_NO_CHANGE = _Front(np.zeros(1), np.zeros(1), [()])


def _pareto(movement: np.ndarray, gain: np.ndarray, most: int | None = None) -> np.ndarray:
    order = np.lexsort((-gain, movement))
    best = np.maximum.accumulate(gain[order])
    kept = order[np.concatenate([[True], best[1:] > best[:-1]])]
    return kept if most is None or len(kept) <= most else kept[np.linspace(0, len(kept) - 1, most).astype(int)]


class _Search:
    """From one starting case, or from many. A gain is a change in a node's logit, signed so that more is nearer."""

    def __init__(self, model: CAM, levers: Levers, strengths: Strengths, options: dict[str, _Front]) -> None:
        self._model, self._goal, self._options = model, levers.sign, options
        self._strengths, self._logits = model.propagate(strengths)
        self.short_by = levers.short_by(self._logits[DECISION])

    def _passed_up(self, concept: str, gain: np.ndarray) -> np.ndarray:
        model, parent = self._model, self._model.parent[concept]
        strength = sigmoid(self._logits[concept] + self._goal * model.risk_sign[concept] * gain)
        return abs(model.arguments[parent].weights[concept]) * np.abs(strength - self._strengths[concept])

    def best_gains(self, banned: frozenset[str], most: int | None = None, node: str = DECISION) -> np.ndarray:
        """A row for each number of changes, from none, with the largest gain from each start."""
        children = self._model.arguments[node].weights
        alone = [self._options[child].gain[-1] for child in children if child in self._options and child not in banned]
        best = np.cumsum([0.0, *sorted(alone, reverse=True)[:most]])[:, None]
        for child in filter(self._model.concepts.__contains__, children):
            other = self._passed_up(child, self.best_gains(banned, most, child))
            merged = np.full((len(best) + len(other) - 1, max(best.shape[1], other.shape[1])), -np.inf)
            for count, gain in enumerate(other):
                np.maximum(merged[count : count + len(best)], best + gain, out=merged[count : count + len(best)])
            best = merged[: None if most is None else most + 1]
        return best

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

    def cheapest(self, count: int, banned: frozenset[str]) -> tuple[tuple[int, int], ...] | None:
        front = self._fronts(count, banned, DECISION)[count]
        reaches = front.gain > self.short_by + _SAFELY
        return front.picks[reaches.argmax()] if reaches.any() else None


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


def _gains(model: CAM, levers: Levers, name: str) -> np.ndarray:
    """Of each setting, in the logit of the column's parent."""
    strengths = model.leaves[name].strengths(levers.settings[name])
    weight = abs(model.arguments[model.parent[name]].weights[name]) * model.risk_sign[name] * levers.sign
    return weight * (strengths - strengths[0])


def _joined(model: CAM, levers: Levers) -> dict[int, np.ndarray]:
    """The levers that only joint conditions tie, each with the settings that decide what it can do: for each way that
    its clauses can hold, the one with most gain. A condition that something unchangeable rules out ties nothing."""
    moving = {name for lever in levers.all for name in lever.values}
    moving |= set(model.formulas.dependents(moving))
    truths = model.leaf_strengths(levers.case)
    live = {
        c for own in model.conditions.values() if all(c.column in moving or truths[c.key] for c in own) for c in own
    }
    found = {}
    for at, lever in enumerate(levers.all):
        clauses = [clause for clause in model.clauses.get(lever.name, ()) if clause in live]
        if clauses and not lever.is_tied:
            held = np.array([own.holding(model.column[lever.name], levers.settings[lever.name]) for own in clauses]).T
            gains, best = _gains(model, levers, lever.name), {}
            for setting in np.lexsort((lever.distances, -gains.round(9))).tolist():
                best.setdefault(held[setting].tobytes(), setting)
            found[at] = np.array(sorted(set(best.values()) - {0}), int)
    return found


def _options(model: CAM, levers: Levers, tied: Collection[int]) -> dict[str, _Front]:
    options = {}
    for at, lever in enumerate(levers.all):
        if at in tied or (name := lever.name) not in model.leaves:
            continue
        if len(helpful := np.flatnonzero((gain := _gains(model, levers, name)) > NEGLIGIBLE)):
            kept = helpful[_pareto(lever.distances[helpful], gain[helpful])]
            options[name] = _Front(lever.distances[kept], gain[kept], [((at, setting),) for setting in kept.tolist()])
    return options


def _spread(levers: Levers, at: int, most: int) -> np.ndarray:
    """Some of a lever's settings, from all over its range: round ones, and both its ends."""
    lever = levers.all[at]
    if len(lever.distances) - 1 <= most:
        return np.arange(1, len(lever.distances))
    by_value = 1 + np.argsort(np.array(next(iter(lever.values.values()))[1:]), kind="stable")
    inner = by_value[lever.is_sayable[by_value] | ~lever.is_sayable[1:].any()]
    return np.unique([*by_value[[0, -1]], *inner[np.linspace(0, len(inner) - 1, max(most - 2, 0)).astype(int)]])


class _Starts(NamedTuple):
    """Ways to move some number of the tied levers, within the bounds."""

    trials: Trials
    search: _Search


class _Adviser:
    def __init__(self, model: CAM, levers: Levers) -> None:
        self._model, self._levers, self._decisive = model, levers, _joined(model, levers)
        self._strengths = model.leaf_strengths(levers.case)
        self._tied = [at for at, own in enumerate(levers.all) if own.is_tied or len(self._decisive.get(at, ()))]
        self._options = _options(model, levers, self._tied)
        self._starts: dict[int, _Starts] = {}
        self.thinned_from = len(levers.all) + 1
        """The fewest tied levers whose settings were not all tried."""

    def _search_from(self, cells: dict) -> _Search:
        return _Search(self._model, self._levers, self._strengths | self._model.encoded(cells), self._options)

    def _axis(self, at: int, most: int) -> tuple[np.ndarray, bool]:
        """The settings to try, and whether no other could do more."""
        if (decisive := self._decisive.get(at)) is not None and len(decisive) <= most:
            others = _spread(self._levers, at, most - len(decisive)) if most - len(decisive) > 1 else decisive
            return np.union1d(decisive, others), True
        settings = _spread(self._levers, at, most)
        return settings, len(settings) == len(self._levers.all[at].distances) - 1

    def _tied_trials(self, count: int) -> Iterator[Trials]:
        levers, room = self._levers, _TIED_TRIALS // comb(len(self._tied), count)
        for chosen in combinations(self._tied, count) if room >= 2**count else ():
            axes: dict[int, np.ndarray] = {}
            for at in sorted(chosen, key=lambda at: len(levers.all[at].distances)):
                left = room / np.prod([len(axis) for axis in axes.values()])
                axes[at], is_whole = self._axis(at, int(left ** (1 / (count - len(axes)))))
                self.thinned_from = self.thinned_from if is_whole else min(self.thinned_from, count)
            grid = np.meshgrid(*axes.values())
            trials = np.tile(levers.start, (grid[0].size if grid else 1, 1))
            for at, settings in zip(axes, grid, strict=True):
                trials[:, at] = settings.ravel()
            yield trials
        if room < 2**count:
            self.thinned_from = min(self.thinned_from, count)

    def _moving(self, count: int) -> _Starts:
        if count not in self._starts:
            trials = np.vstack([self._levers.start[None][:0], *self._tied_trials(count)])
            trials = trials[self._levers.within_bounds(trials)]
            self._starts[count] = _Starts(trials, self._search_from(self._levers.cells(trials)))
        return self._starts[count]

    def fewest(self) -> int | None:
        fewest = None
        for count in range(len(self._tied) + 1):
            if fewest is not None and count >= fewest:
                break
            trials, search = self._moving(count)
            if len(trials):
                gains = search.best_gains(frozenset(), None if fewest is None else fewest - count - 1)
                if (reaches := (gains > search.short_by + _SAFELY).any(axis=1)).any():
                    fewest = count + int(reaches.argmax())
        return fewest

    def _completed(self, count: int, rest: int, banned: frozenset[str]) -> Iterator[np.ndarray]:
        """Trials that will do, with so many tied levers moved and so many others."""
        levers, (trials, search) = self._levers, self._moving(count)
        if not len(trials) or rest >= len(gains := search.best_gains(banned, rest)):
            return
        slack = np.broadcast_to(gains[rest] - search.short_by, len(trials))
        unused = [at for at in self._tied if levers.all[at].name in banned]
        able = np.flatnonzero((slack > _SAFELY) & ~trials[:, unused].any(axis=1))
        if len(able) > _STARTS_COMPLETED:
            able = able[_pareto(levers.movement(trials[able]), slack[able], _STARTS_COMPLETED)]
        for trial in trials[able]:
            picks = self._search_from(levers.cells(trial[None])).cheapest(rest, banned) if rest else ()
            if picks is not None:
                trial[[at for at, _ in picks]] = [setting for _, setting in picks]
                yield trial

    def _best(self, total: int, banned: frozenset[str]) -> tuple[float, np.ndarray] | None:
        counts = range(min(total, len(self._tied)) + 1)
        found = [trial for count in counts for trial in self._completed(count, total - count, banned)]
        costs = self._levers.movement(np.array(found)) if found else np.zeros(0)
        return (float(costs.min()), found[costs.argmin()]) if found else None

    def trials(self, total: int, most: int) -> Iterator[np.ndarray]:
        """Each differs from the others in the levers that it moves: one of theirs is banned from its search."""
        pending = {frozenset[str](): self._best(total, frozenset())}
        for number in range(1, most + 1):
            if not (ready := [found for found in pending.values() if found]):
                return
            _, best = min(ready, key=lambda found: found[0])
            yield best
            if number == most:
                return
            used = sorted(self._levers.all[at].name for at in np.flatnonzero(best))
            for banned, found in list(pending.items()):
                if found and np.array_equal(found[1] > 0, best > 0):
                    pending[banned] = None
                    for name in used if total <= _EXACT_MOVEMENT_UP_TO else used[:2]:
                        if banned | {name} not in pending:
                            pending[banned | {name}] = self._best(total, banned | {name})

    def nearest(self) -> np.ndarray | None:
        """The best of the tied levers' settings, with every other lever as far as it helps."""
        ends = []
        for trials, search in (starts for starts in self._starts.values() if len(starts.trials)):
            slack = np.broadcast_to(search.best_gains(frozenset())[-1] - search.short_by, len(trials))
            ends.append((slack.max() - NEGLIGIBLE * len(ends), trials[slack.argmax()].copy()))
        if not ends:
            return None
        _, trial = max(ends, key=lambda end: end[0])
        for [(at, setting)] in (front.picks[-1] for front in self._options.values()):
            trial[at] = setting
        return trial


def exact_search(model: CAM, levers: Levers, most: int) -> Found:
    adviser = _Adviser(model, levers)
    if (total := adviser.fewest()) is None:
        return Found((), adviser.nearest(), adviser.thinned_from > len(levers.all))
    trials = np.array(list(adviser.trials(total, most)))
    # Within a joint condition, the least helpful rounding may depend on the rest of the plan.
    sound = trials[levers.lacks(trials) < 0] if len(trials) else trials
    is_exhaustive = total <= adviser.thinned_from and len(sound) == len(trials)
    return Found(list(levers.tightened(sound)) if len(sound) else (), None, is_exhaustive)
