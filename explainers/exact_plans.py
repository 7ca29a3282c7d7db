"""Exact advice on a CAM: the fewest changes that flip the decision, then the least movement.

Each node keeps, for each number of changes, a Pareto front of movement against gain toward the goal. Children
merge by convolution, and a concept's σ keeps the order, so the decision's front is exact. Actions that are coupled to
other columns, by a formula or a joint condition, are enumerated outside that search.
"""

from collections.abc import Collection, Iterator
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from ..models.arguments import Strengths
from ..models.base.logistic import sigmoid
from ..models.protocol import DECISION, ArgumentTree
from .scoring import NEGLIGIBLE
from .search_space import SearchResult, SearchSpace, Trials

_COUPLED_TRIALS = 30_000
"""The most trials for each number of coupled actions. Beyond it, only some of their settings are tried."""
_STARTS_COMPLETED = 5
_EXACT_MOVEMENT_UP_TO = 6
_THINNED_FRONT = 8
_TOLERANCE = 1e-12


class _Front(NamedTuple):
    """A Pareto front of ways to make some number of changes: more movement always buys more gain."""

    movement: np.ndarray
    gain: np.ndarray
    picks: list[tuple[tuple[int, int], ...]]
    """Each action that moves, and its setting."""


_NO_CHANGE = _Front(np.zeros(1), np.zeros(1), [()])


def _pareto(movement: np.ndarray, gain: np.ndarray, most: int | None = None) -> np.ndarray:
    """The indices of the points that no other beats on both movement and gain, thinned to at most `most`."""
    order = np.lexsort((-gain, movement))
    best = np.maximum.accumulate(gain[order])
    kept = order[np.concatenate([[True], best[1:] > best[:-1]])]
    return kept if most is None or len(kept) <= most else kept[np.linspace(0, len(kept) - 1, most).astype(int)]


class _Search:
    """The search over uncoupled actions, from one starting case or from many.

    A gain is a change in a node's logit, signed so that more is nearer to the goal.
    """

    def __init__(
        self, model: ArgumentTree, space: SearchSpace, strengths: Strengths, options: dict[str, _Front]
    ) -> None:
        self._model, self._goal, self._options = model, space.sign, options
        self._strengths, self._logits = model.propagate(strengths)
        self.logit_gap = space.logit_gap(self._logits[DECISION])

    def _passed_up(self, concept: str, gain: np.ndarray) -> np.ndarray:
        """What a gain in a concept's logit adds to its parent's."""
        model, parent = self._model, self._model.parent[concept]
        strength = sigmoid(self._logits[concept] + self._goal * model.risk_sign[concept] * gain)
        return abs(model.arguments[parent].weights[concept]) * np.abs(strength - self._strengths[concept])

    def best_gains(self, banned: frozenset[str], most: int | None = None, node: str = DECISION) -> np.ndarray:
        """The largest gain at a node: a row for each number of changes from 0, and a column for each start."""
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
        """A node's front for each number of changes up to `count`, without the banned columns."""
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
        """The settings with the least movement that reach the goal in `count` changes, if any do."""
        front = self._fronts(count, banned, DECISION)[count]
        reaches = front.gain > self.logit_gap + _TOLERANCE
        return front.picks[reaches.argmax()] if reaches.any() else None


def _merged(left: list[_Front], right: list[_Front], count: int, most: int | None) -> _Front:
    """The front of `count` changes that are split in any way between two subtrees."""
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


def _gains(model: ArgumentTree, space: SearchSpace, name: str) -> np.ndarray:
    """The gain of each setting of a column, in the logit of the column's parent."""
    strengths = model.leaves[name].strengths(space.settings[name])
    weight = abs(model.arguments[model.parent[name]].weights[name]) * model.risk_sign[name] * space.sign
    return weight * (strengths - strengths[0])


def _settings_for_conditions(model: ArgumentTree, space: SearchSpace) -> dict[int, np.ndarray]:
    """For each action that only joint conditions couple, the few settings that the search needs.

    These are the settings with the most gain for each pattern of clauses that hold. A condition that an unchangeable
    column rules out couples nothing.
    """
    moving = {name for action in space.actions for name in action.values}
    moving |= set(model.formulas.dependents(moving))
    truths = model.leaf_strengths(space.case)
    live = {
        clause
        for condition in model.conditions.values()
        if all(clause.column in moving or truths[clause.key] for clause in condition)
        for clause in condition
    }
    found = {}
    for at, action in enumerate(space.actions):
        clauses = [clause for clause in model.clauses.get(action.name, ()) if clause in live]
        if clauses and not action.is_coupled:
            held = np.array(
                [clause.holding(model.column[action.name], space.settings[action.name]) for clause in clauses]
            ).T
            gains, best = _gains(model, space, action.name), {}
            for setting in np.lexsort((action.distances, -gains.round(9))).tolist():
                best.setdefault(held[setting].tobytes(), setting)
            found[at] = np.array(sorted(set(best.values()) - {0}), int)
    return found


def _options(model: ArgumentTree, space: SearchSpace, coupled: Collection[int]) -> dict[str, _Front]:
    """The front of helpful settings for each uncoupled column."""
    options = {}
    for at, action in enumerate(space.actions):
        if at in coupled or (name := action.name) not in model.leaves:
            continue
        if len(helpful := np.flatnonzero((gain := _gains(model, space, name)) > NEGLIGIBLE)):
            kept = helpful[_pareto(action.distances[helpful], gain[helpful])]
            options[name] = _Front(action.distances[kept], gain[kept], [((at, setting),) for setting in kept.tolist()])
    return options


def _spread(space: SearchSpace, at: int, most: int) -> np.ndarray:
    """At most `most` settings of an action: both ends of its range, and round values spread between them."""
    action = space.actions[at]
    if len(action.distances) - 1 <= most:
        return np.arange(1, len(action.distances))
    by_value = 1 + np.argsort(np.array(next(iter(action.values.values()))[1:]), kind="stable")
    inner = by_value[action.is_round[by_value] | ~action.is_round[1:].any()]
    return np.unique([*by_value[[0, -1]], *inner[np.linspace(0, len(inner) - 1, max(most - 2, 0)).astype(int)]])


class _Starts(NamedTuple):
    """Ways to move some number of the coupled actions, within the bounds."""

    trials: Trials
    search: _Search


class _Adviser:
    """Combines each way to set the coupled actions with a search of the tree over the others."""

    def __init__(self, model: ArgumentTree, space: SearchSpace) -> None:
        self._model, self._space, self._decisive = model, space, _settings_for_conditions(model, space)
        self._strengths = model.leaf_strengths(space.case)
        self._coupled = [
            at for at, action in enumerate(space.actions) if action.is_coupled or len(self._decisive.get(at, ()))
        ]
        self._options = _options(model, space, self._coupled)
        self._starts: dict[int, _Starts] = {}
        self.thinned_from = len(space.actions) + 1
        """The fewest coupled actions whose settings were not all tried."""

    def _search_from(self, cells: dict) -> _Search:
        return _Search(self._model, self._space, self._strengths | self._model.encoded(cells), self._options)

    def _axis(self, at: int, most: int) -> tuple[np.ndarray, bool]:
        """The settings of a coupled action to try, and whether they include all that could matter."""
        if (decisive := self._decisive.get(at)) is not None and len(decisive) <= most:
            others = _spread(self._space, at, most - len(decisive)) if most - len(decisive) > 1 else decisive
            return np.union1d(decisive, others), True
        settings = _spread(self._space, at, most)
        return settings, len(settings) == len(self._space.actions[at].distances) - 1

    def _coupled_trials(self, count: int) -> Iterator[Trials]:
        space, room = self._space, _COUPLED_TRIALS // comb(len(self._coupled), count)
        for chosen in combinations(self._coupled, count) if room >= 2**count else ():
            axes: dict[int, np.ndarray] = {}
            for at in sorted(chosen, key=lambda at: len(space.actions[at].distances)):
                left = room / np.prod([len(axis) for axis in axes.values()])
                axes[at], is_complete = self._axis(at, int(left ** (1 / (count - len(axes)))))
                self.thinned_from = self.thinned_from if is_complete else min(self.thinned_from, count)
            grid = np.meshgrid(*axes.values())
            trials = np.tile(space.start, (grid[0].size if grid else 1, 1))
            for at, settings in zip(axes, grid, strict=True):
                trials[:, at] = settings.ravel()
            yield trials
        if room < 2**count:
            self.thinned_from = min(self.thinned_from, count)

    def _moving(self, count: int) -> _Starts:
        if count not in self._starts:
            trials = np.vstack([self._space.start[None][:0], *self._coupled_trials(count)])
            trials = trials[self._space.within_bounds(trials)]
            self._starts[count] = _Starts(trials, self._search_from(self._space.cells(trials)))
        return self._starts[count]

    def fewest(self) -> int | None:
        """The fewest changes that reach the goal, or None if no number does."""
        fewest = None
        for count in range(len(self._coupled) + 1):
            if fewest is not None and count >= fewest:
                break
            trials, search = self._moving(count)
            if len(trials):
                gains = search.best_gains(frozenset(), None if fewest is None else fewest - count - 1)
                if (reaches := (gains > search.logit_gap + _TOLERANCE).any(axis=1)).any():
                    fewest = count + int(reaches.argmax())
        return fewest

    def _completed(self, count: int, rest: int, banned: frozenset[str]) -> Iterator[np.ndarray]:
        """Trials that reach the goal with `count` coupled actions and `rest` others."""
        space, (trials, search) = self._space, self._moving(count)
        if not len(trials) or rest >= len(gains := search.best_gains(banned, rest)):
            return
        slack = np.broadcast_to(gains[rest] - search.logit_gap, len(trials))
        unused = [at for at in self._coupled if space.actions[at].name in banned]
        viable = np.flatnonzero((slack > _TOLERANCE) & ~trials[:, unused].any(axis=1))
        if len(viable) > _STARTS_COMPLETED:
            viable = viable[_pareto(space.movement(trials[viable]), slack[viable], _STARTS_COMPLETED)]
        for trial in trials[viable]:
            picks = self._search_from(space.cells(trial[None])).cheapest(rest, banned) if rest else ()
            if picks is not None:
                trial[[at for at, _ in picks]] = [setting for _, setting in picks]
                yield trial

    def _best(self, total: int, banned: frozenset[str]) -> tuple[float, np.ndarray] | None:
        counts = range(min(total, len(self._coupled)) + 1)
        found = [trial for count in counts for trial in self._completed(count, total - count, banned)]
        costs = self._space.movement(np.array(found)) if found else np.zeros(0)
        return (float(costs.min()), found[costs.argmin()]) if found else None

    def trials(self, total: int, most: int) -> Iterator[np.ndarray]:
        """Up to `most` trials of `total` changes. Each lacks at least one action of every earlier trial."""
        pending = {frozenset[str](): self._best(total, frozenset())}
        for number in range(1, most + 1):
            if not (ready := [found for found in pending.values() if found]):
                return
            _, best = min(ready, key=lambda found: found[0])
            yield best
            if number == most:
                return
            used = sorted(self._space.actions[at].name for at in np.flatnonzero(best))
            for banned, found in list(pending.items()):
                if found and np.array_equal(found[1] > 0, best > 0):
                    pending[banned] = None
                    for name in used if total <= _EXACT_MOVEMENT_UP_TO else used[:2]:
                        if banned | {name} not in pending:
                            pending[banned | {name}] = self._best(total, banned | {name})

    def nearest(self) -> np.ndarray | None:
        """The trial nearest to the goal: the best coupled settings, and every other action as far as it helps."""
        ends = []
        for trials, search in (starts for starts in self._starts.values() if len(starts.trials)):
            slack = np.broadcast_to(search.best_gains(frozenset())[-1] - search.logit_gap, len(trials))
            ends.append((slack.max() - NEGLIGIBLE * len(ends), trials[slack.argmax()].copy()))
        if not ends:
            return None
        _, trial = max(ends, key=lambda end: end[0])
        for [(at, setting)] in (front.picks[-1] for front in self._options.values()):
            trial[at] = setting
        return trial


def exact_search(model: ArgumentTree, space: SearchSpace, most: int) -> SearchResult:
    adviser = _Adviser(model, space)
    if (total := adviser.fewest()) is None:
        return SearchResult((), adviser.nearest(), adviser.thinned_from > len(space.actions))
    trials = np.array(list(adviser.trials(total, most)))
    # Within a joint condition, the least helpful rounding may depend on the rest of the plan.
    sound = trials[space.shortfalls(trials) < 0] if len(trials) else trials
    is_exhaustive = total <= adviser.thinned_from and len(sound) == len(trials)
    return SearchResult(list(space.tightened(sound)) if len(sound) else (), None, is_exhaustive)
