"""Advice from any model, by asking it about many changed cases at once.

Every single change is tried. So is every pair, if they are few enough, and otherwise those of each column's likeliest
values. The best trials are then improved a column at a time, and grown by one change at a time.
"""

from itertools import combinations

import numpy as np

from .levers import Found, Lever, Levers, Trials
from .scoring import NEGLIGIBLE

_ALL_PAIRS_UP_TO, _PAIRS_OF_A_SHORTLIST, _TRIALS_OF_A_GROWTH = 12_000, 3_500, 1_200
_IMPROVED, _GROWN = 6, 3
_MOST_LEVERS_IN_PAIRS = 40


def _one_a_step(levers: Levers, lever: Lever) -> Lever:
    """Where the model steps, only the nearest value on each step is worth a trial."""
    origin, name = levers.model.origin, lever.name
    if origin is None or origin.splits is None or lever.is_tied or not levers.model.column[name].is_numeric:
        return lever
    values = np.array(lever.values[name][1:])
    steps = sum(np.searchsorted(origin.splits.get(name, ()), values, side) for side in ("left", "right"))
    kept = [0, *(1 + np.sort(np.unique(steps, return_index=True)[1]))]
    return Lever({name: [lever.values[name][at] for at in kept]}, lever.distances[kept])


class _Search:
    def __init__(self, levers: Levers) -> None:
        self.levers, self.start, self.along, self._each = levers.all, levers.start, levers.along, levers.each
        self._sizes = [len(lever.distances) for lever in self.levers]

    def shortlists(self, alone: list[np.ndarray], size: int) -> list[np.ndarray]:
        """Each lever's best settings when it moves alone, and others from all over its range."""
        found = []
        for lever, lacks in zip(self.levers, alone, strict=True):
            [own, *_] = lever.values.values()
            by_value = 1 + np.argsort(np.array(own[1:]), kind="stable")
            best = 1 + np.argsort(lacks[1:], kind="stable")[: max(size // 3, 1)]
            spread = by_value[np.linspace(0, len(by_value) - 1, max(size - len(best), 0)).round().astype(int)]
            found.append(np.unique([*best, *spread]) if len(by_value) > size else by_value)
        return found

    def pairs(self, alone: list[np.ndarray]) -> tuple[Trials, bool]:
        """And whether they are all that there are."""
        settings = np.array(self._sizes) - 1
        is_whole = (settings.sum() ** 2 - (settings**2).sum()) / 2 <= _ALL_PAIRS_UP_TO
        among = np.argsort([lacks.min() for lacks in alone], kind="stable")[
            : None if is_whole else _MOST_LEVERS_IN_PAIRS
        ]
        size = (
            max(self._sizes) if is_whole else int(np.sqrt(2 * _PAIRS_OF_A_SHORTLIST / (len(among) * (len(among) - 1))))
        )
        lists, batches = self.shortlists(alone, size), []
        for first, second in combinations(among.tolist(), 2):
            batches.append(self.along(self.start, first, np.repeat(lists[first], len(lists[second]))))
            batches[-1][:, second] = np.tile(lists[second], len(lists[first]))
        return np.vstack(batches), is_whole

    def improved(self, trials: Trials) -> Trials:
        """Each changed lever in turn goes to its best setting, given the others."""
        for turn in range(np.count_nonzero(trials[0])):
            levers = [int(np.flatnonzero(trial)[turn]) for trial in trials]
            batches = [self.along(trial, lever)[1:] for trial, lever in zip(trials, levers, strict=True)]
            trials = np.array([own[lacks.argmin()] for own, lacks in zip(batches, self._each(batches), strict=True)])
        return trials

    def grown(self, trials: Trials, alone: list[np.ndarray]) -> Trials:
        lists = self.shortlists(alone, max(_TRIALS_OF_A_GROWTH // (len(trials) * len(self.levers)), 3))
        return np.vstack([self.along(t, at, own) for t in trials for at, own in enumerate(lists) if not t[at]])

    def alone(self) -> tuple[Trials, list[np.ndarray]]:
        batches = [self.along(self.start, at) for at in range(len(self.levers))]
        return np.vstack(batches), self._each(batches)


def _best_of_each_set(trials: Trials, costs: np.ndarray, most: int) -> Trials:
    """The cheapest trials, no two of which change the same levers."""
    kept: dict[bytes, np.ndarray] = {}
    for trial in trials[np.argsort(costs, kind="stable")]:
        kept.setdefault((trial > 0).tobytes(), trial)
        if len(kept) == most:
            break
    return np.array(list(kept.values()))


def heuristic_search(levers: Levers, most: int) -> Found:
    levers.all = [_one_a_step(levers, lever) for lever in levers.all]
    search, origin, count = _Search(levers), levers.model.origin, len(levers.all)
    if not count:
        return Found(())
    has_steps = bool(origin and origin.splits is not None)
    columns = (levers.model.column[name] for lever in levers.all for name in lever.values)
    is_smooth = not has_steps and any(column.is_numeric and not column.advice_step for column in columns)
    trials, alone = search.alone()
    lacks, size, all_tried_up_to = np.concatenate(alone), 1, 0 if is_smooth else 1
    nearest, least = trials[lacks.argmin()], lacks.min()
    while least >= 0 and size < count:
        size += 1
        if size == 2:
            trials, is_whole = search.pairs(alone)
            all_tried_up_to += all_tried_up_to * is_whole
        else:
            trials = search.grown(_best_of_each_set(trials, lacks, _GROWN), alone)
        lacks = levers.lacks(trials)
        if all_tried_up_to < size and lacks.min() >= 0:
            trials = search.improved(_best_of_each_set(trials, lacks, _IMPROVED if size == 2 else _GROWN))
            lacks = levers.lacks(trials)
        if lacks.min() >= 0 and lacks.min() > least - NEGLIGIBLE:
            break
        nearest, least = trials[lacks.argmin()], lacks.min()

    # Where shares just add up, the best changes alone are also the best together.
    adds_up = origin and origin.scale and not any(lever.is_tied and not lever.months for lever in levers.all)
    all_tried_up_to = count if adds_up else all_tried_up_to
    if least >= 0:
        return Found((), nearest, all_tried_up_to >= count)
    will_do = trials[lacks < 0]
    will_do = levers.tightened(_best_of_each_set(will_do, levers.movement(will_do), most + (size > 1)))
    sizes = np.count_nonzero(will_do, axis=1)
    will_do = will_do[sizes == sizes.min()]
    best = _best_of_each_set(will_do, levers.movement(will_do), most)
    return Found(list(best), None, bool(sizes.min() <= all_tried_up_to + 1))
