"""Advice from any model, by asking it about many changed cases at once.

Every single change is tried. So is every pair, if they are few enough, and otherwise those of each column's likeliest
values. The best trials are then improved a column at a time, and grown by one change at a time.
"""

from itertools import combinations
from math import comb

import numpy as np

from .scoring import NEGLIGIBLE
from .search_space import Action, SearchResult, SearchSpace, Trials
from .sweep import is_stepwise

_ALL_PAIRS_UP_TO, _SHORTLISTED_PAIRS, _TRIALS_PER_GROWTH = 12_000, 3_500, 1_200
_IMPROVED, _GROWN = 6, 3
_MOST_ACTIONS_IN_PAIRS = 40


def _one_value_per_step(space: SearchSpace, action: Action) -> Action:
    """The action with only the nearest value between each two splits, if the risk is level between them."""
    origin, name = space.model.origin, action.name
    if origin is None or origin.splits is None or action.is_coupled or not space.model.column[name].is_numeric:
        return action
    values = np.array(action.values[name][1:])
    steps = sum(np.searchsorted(origin.splits.get(name, ()), values, side) for side in ("left", "right"))
    kept = [0, *(1 + np.sort(np.unique(steps, return_index=True)[1]))]
    return Action({name: [action.values[name][at] for at in kept]}, action.distances[kept])


class _Search:
    def __init__(self, space: SearchSpace) -> None:
        self.actions, self.start, self.along = space.actions, space.start, space.along
        self._shortfalls = space.shortfalls_by_batch
        self._sizes = [len(action.distances) for action in self.actions]

    def shortlists(self, alone: list[np.ndarray], size: int) -> list[np.ndarray]:
        """For each action, about `size` settings: its best when taken alone, and others spread over its range."""
        found = []
        for action, shortfalls in zip(self.actions, alone, strict=True):
            [values, *_] = action.values.values()
            by_value = 1 + np.argsort(np.array(values[1:]), kind="stable")
            best = 1 + np.argsort(shortfalls[1:], kind="stable")[: max(size // 3, 1)]
            spread = by_value[np.linspace(0, len(by_value) - 1, max(size - len(best), 0)).round().astype(int)]
            found.append(np.unique([*best, *spread]) if len(by_value) > size else by_value)
        return found

    def pairs(self, alone: list[np.ndarray]) -> tuple[Trials, bool]:
        """Trials of two changes, and whether they include every such trial."""
        settings = np.array(self._sizes) - 1
        is_complete = (settings.sum() ** 2 - (settings**2).sum()) / 2 <= _ALL_PAIRS_UP_TO
        by_promise = np.argsort([shortfalls.min() for shortfalls in alone], kind="stable")
        among = by_promise if is_complete else by_promise[:_MOST_ACTIONS_IN_PAIRS]
        size = max(self._sizes) if is_complete else int(np.sqrt(_SHORTLISTED_PAIRS / comb(len(among), 2)))
        lists, batches = self.shortlists(alone, size), []
        for first, second in combinations(among.tolist(), 2):
            batches.append(self.along(self.start, first, np.repeat(lists[first], len(lists[second]))))
            batches[-1][:, second] = np.tile(lists[second], len(lists[first]))
        return np.vstack(batches), is_complete

    def improved(self, trials: Trials) -> Trials:
        """Coordinate descent: each changed action in turn takes its best setting, given the others."""
        for turn in range(np.count_nonzero(trials[0])):
            moved = [int(np.flatnonzero(trial)[turn]) for trial in trials]
            batches = [self.along(trial, action)[1:] for trial, action in zip(trials, moved, strict=True)]
            scored = zip(batches, self._shortfalls(batches), strict=True)
            trials = np.array([batch[shortfalls.argmin()] for batch, shortfalls in scored])
        return trials

    def grown(self, trials: Trials, alone: list[np.ndarray]) -> Trials:
        """Each trial with one more change, from the shortlists."""
        lists = self.shortlists(alone, max(_TRIALS_PER_GROWTH // (len(trials) * len(self.actions)), 3))
        return np.vstack(
            [self.along(t, at, settings) for t in trials for at, settings in enumerate(lists) if not t[at]]
        )

    def alone(self) -> tuple[Trials, list[np.ndarray]]:
        """Every trial of one change, and the shortfalls grouped by action."""
        batches = [self.along(self.start, at) for at in range(len(self.actions))]
        return np.vstack(batches), self._shortfalls(batches)


def _best_of_each_set(trials: Trials, costs: np.ndarray, most: int) -> Trials:
    """The `most` cheapest trials, no two of which use the same set of actions."""
    kept: dict[bytes, np.ndarray] = {}
    for trial in trials[np.argsort(costs, kind="stable")]:
        kept.setdefault((trial > 0).tobytes(), trial)
        if len(kept) == most:
            break
    return np.array(list(kept.values()))


def heuristic_search(space: SearchSpace, most: int) -> SearchResult:
    space.actions = [_one_value_per_step(space, action) for action in space.actions]
    search, origin, count = _Search(space), space.model.origin, len(space.actions)
    if not count:
        return SearchResult(())
    columns = (space.model.column[name] for action in space.actions for name in action.values)
    is_smooth = not is_stepwise(space.model) and any(column.is_numeric and not column.advice_step for column in columns)
    trials, alone = search.alone()
    shortfalls, size, all_tried_up_to = np.concatenate(alone), 1, 0 if is_smooth else 1
    nearest, least = trials[shortfalls.argmin()], shortfalls.min()
    while least >= 0 and size < count:
        size += 1
        if size == 2:
            trials, is_complete = search.pairs(alone)
            all_tried_up_to += all_tried_up_to * is_complete
        else:
            trials = search.grown(_best_of_each_set(trials, shortfalls, _GROWN), alone)
        shortfalls = space.shortfalls(trials)
        if all_tried_up_to < size and shortfalls.min() >= 0:
            trials = search.improved(_best_of_each_set(trials, shortfalls, _IMPROVED if size == 2 else _GROWN))
            shortfalls = space.shortfalls(trials)
        if shortfalls.min() >= 0 and shortfalls.min() > least - NEGLIGIBLE:
            break
        nearest, least = trials[shortfalls.argmin()], shortfalls.min()

    # Where shares just add up, the best changes alone are also the best together.
    adds_up = origin and origin.scale and not any(action.is_coupled and not action.months for action in space.actions)
    all_tried_up_to = count if adds_up else all_tried_up_to
    if least >= 0:
        return SearchResult((), nearest, all_tried_up_to >= count)
    successes = trials[shortfalls < 0]
    successes = space.tightened(_best_of_each_set(successes, space.movement(successes), most + (size > 1)))
    sizes = np.count_nonzero(successes, axis=1)
    successes = successes[sizes == sizes.min()]
    best = _best_of_each_set(successes, space.movement(successes), most)
    return SearchResult(list(best), None, bool(sizes.min() <= all_tried_up_to + 1))
