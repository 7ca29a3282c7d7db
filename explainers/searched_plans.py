"""Advice from any model, by asking it about many changed cases at once.

Every single change is tried. So is every pair, if they are few enough, and otherwise those of each column's likeliest
values. The best trials are then improved a column at a time, and grown by one change at a time.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from ..models.cases import cells_holding
from ..models.columns import Value
from .moves import Moves, allowed_moves, allowed_waits, movement_of_wait
from .plans import Advice, Plan, plan_of
from .scoring import NEGLIGIBLE, Case, Scorer
from .sweep import Sweep

_ALL_PAIRS_UP_TO, _PAIRS_OF_A_SHORTLIST, _TRIALS_OF_A_GROWTH = 12_000, 3_500, 1_200
_IMPROVED, _GROWN = 6, 3
_MOST_LEVERS_IN_PAIRS = 40

Trials = np.ndarray
"""A row for each changed case, holding the place of each lever's setting. At 0, a lever is left alone."""


@dataclass(frozen=True)
class _Lever:
    """One thing that can change: a column, or the wait that moves several."""

    values: dict[str, list[Value]]
    """For each of its columns, the value at each setting."""
    distances: np.ndarray
    months: tuple[int, ...] = ()


def _lever(scorer: Scorer, case: Case, name: str, possible: Moves) -> _Lever:
    """The nearest settings come first. Where the model steps, only the nearest value on each step is kept."""
    model, own = scorer.model, case.get(name)
    values, order = np.array(possible.values), np.argsort(possible.distances, kind="stable")
    if model.column[name].is_numeric:
        start = own if model.column[name].is_quantity(own) else model.profiles[name].percentiles[50]
        order = np.lexsort((np.abs(values - start), possible.distances))
        if model.origin and (splits := model.origin.splits) is not None:
            steps = sum(np.searchsorted(splits.get(name, ()), values[order], side) for side in ("left", "right"))
            order = order[np.sort(np.unique(steps, return_index=True)[1])]
    return _Lever({name: [own, *values[order].tolist()]}, np.append(0, possible.distances[order]))


def _levers(scorer: Scorer, case: Case, allowed: set[str]) -> Iterator[_Lever]:
    model, is_risky = scorer.model, scorer.verdict(case).risky
    for name, possible in allowed_moves(model, case, is_risky, allowed).items():
        if possible.values:
            yield _lever(scorer, case, name, possible)
    waited = allowed_waits(model, case, is_risky, allowed)
    if names := dict.fromkeys(name for grown in waited.values() for name in grown):
        values = {name: [grown.get(name, case[name]) for grown in waited.values()] for name in names}
        yield _Lever(values, np.array([movement_of_wait(model, case, grown) for grown in waited.values()]), (*waited,))


class _Search:
    def __init__(self, scorer: Scorer, case: Case, allowed: set[str]) -> None:
        self._scorer, self._case, self.verdict = scorer, case, scorer.verdict(case)
        self.levers, model = list(_levers(scorer, case, allowed)), scorer.model
        self._lever_of = {name: at for at, lever in enumerate(self.levers) for name in lever.values}
        values = {name: [case.get(name)] for name in model.inputs} | {
            name: own for lever in self.levers for name, own in lever.values.items()
        }
        self._encoded = model.encoded({name: cells_holding(model.column[name], own) for name, own in values.items()})
        self._sizes = [len(lever.distances) for lever in self.levers]
        self.start = np.zeros(len(self.levers), int)

    def lacks(self, trials: Trials) -> np.ndarray:
        """How far each falls short of flipping the decision, in logits. Below zero, it flips."""
        at_rest = np.zeros(len(trials), int)
        settings = {name: trials[:, at] for name, at in self._lever_of.items()}
        logits = self._scorer.model.logits({n: cells[settings.get(n, at_rest)] for n, cells in self._encoded.items()})
        above = logits - self._scorer.cutoff_logit
        return np.where(above == 0, -1e-300, above) * (1 if self.verdict.risky else -1)

    def along(self, trial: np.ndarray, lever: int, settings: Any = None) -> Trials:
        settings = np.arange(self._sizes[lever]) if settings is None else settings
        trials = np.tile(trial, (len(settings), 1))
        trials[:, lever] = settings
        return trials

    def _each(self, batches: list[Trials]) -> list[np.ndarray]:
        return np.split(self.lacks(np.vstack(batches)), np.cumsum([len(batch) for batch in batches])[:-1])

    def movement(self, trials: Trials) -> np.ndarray:
        return np.sum([lever.distances[trials[:, at]] for at, lever in enumerate(self.levers)], axis=0)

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

    def tightened(self, trials: Trials) -> Trials:
        """Each changed lever in turn comes back as far as the flip allows, perhaps all the way."""
        changed = [np.flatnonzero(trial).tolist() for trial in trials]
        for levers in zip(*changed, strict=True):
            batches = [self.along(t, at, np.arange(t[at] + 1)) for t, at in zip(trials, levers, strict=True)]
            flips = [np.append(lacks[:-1] < 0, True) for lacks in self._each(batches)]
            trials = np.array([own[flip.argmax()] for own, flip in zip(batches, flips, strict=True)])
        return trials

    def alone(self) -> tuple[Trials, list[np.ndarray]]:
        batches = [self.along(self.start, at) for at in range(len(self.levers))]
        return np.vstack(batches), self._each(batches)

    def plan(self, trial: np.ndarray, is_between_settings: bool = False) -> Plan:
        picks: dict[str, Value] = {}
        months, grown = 0, {}
        for lever, setting in ((self.levers[at], trial[at]) for at in np.flatnonzero(trial)):
            values: Any = {n: own[setting] for n, own in lever.values.items() if own[setting] != own[0]}
            if lever.months:
                months, grown = lever.months[setting], values
            else:
                picks |= values
        for name in picks if is_between_settings else ():
            picks[name] = self._nearest(name, {**self._case, **grown, **picks})
        return plan_of(self._scorer, self._case, picks, months, grown)

    def _nearest(self, name: str, flipped: Case) -> Value:
        """Between its setting and the one before, where a model without known steps may already flip."""
        own, value = self._case.get(name), flipped[name]
        if not isinstance(value, float) or not self._scorer.model.column[name].is_quantity(own):
            return value
        settings: Any = self.levers[self._lever_of[name]].values[name]
        before = min(
            (s for s in settings if min(own, value) <= s <= max(own, value) and s != value),
            key=lambda s: abs(s - value),
        )
        sweep = Sweep(self._scorer, {**flipped, name: before})
        profile = self._scorer.model.profiles[name]
        is_bracketed = sweep.is_risky == self.verdict.risky and profile.low <= before <= profile.high
        return sweep.boundary(name, before, value) if is_bracketed else value


def _best_of_each_set(trials: Trials, costs: np.ndarray, most: int) -> Trials:
    """The cheapest trials, no two of which change the same levers."""
    kept: dict[bytes, np.ndarray] = {}
    for trial in trials[np.argsort(costs, kind="stable")]:
        kept.setdefault((trial > 0).tobytes(), trial)
        if len(kept) == most:
            break
    return np.array(list(kept.values()))


def searched_advice(scorer: Scorer, case: Case, allowed: set[str], most: int) -> Advice:
    search, origin = _Search(scorer, case, allowed), scorer.model.origin
    if not search.levers:
        return Advice(search.verdict, ())
    has_steps = bool(origin and origin.splits is not None)
    is_smooth = not has_steps and any(scorer.model.column[n].is_numeric for own in search.levers for n in own.values)
    trials, alone = search.alone()
    lacks, size, all_tried_up_to = np.concatenate(alone), 1, 0 if is_smooth else 1
    nearest, least = trials[lacks.argmin()], lacks.min()
    while least >= 0 and size < len(search.levers):
        size += 1
        if size == 2:
            trials, is_whole = search.pairs(alone)
            all_tried_up_to += all_tried_up_to * is_whole
        else:
            trials = search.grown(_best_of_each_set(trials, lacks, _GROWN), alone)
        lacks = search.lacks(trials)
        if all_tried_up_to < size and lacks.min() >= 0:
            trials = search.improved(_best_of_each_set(trials, lacks, _IMPROVED if size == 2 else _GROWN))
            lacks = search.lacks(trials)
        if lacks.min() >= 0 and lacks.min() > least - NEGLIGIBLE:
            break
        nearest, least = trials[lacks.argmin()], lacks.min()

    # Where shares just add up, the best changes alone are also the best together.
    all_tried_up_to = len(search.levers) if origin and origin.scale else all_tried_up_to
    if least >= 0:
        closest = search.plan(nearest) if nearest.any() else None
        return Advice(search.verdict, (), closest, all_tried_up_to >= len(search.levers))
    flipping = trials[lacks < 0]
    flipping = search.tightened(_best_of_each_set(flipping, search.movement(flipping), most + (size > 1)))
    sizes = np.count_nonzero(flipping, axis=1)
    flipping = flipping[sizes == sizes.min()]
    plans = tuple(search.plan(t, is_smooth) for t in _best_of_each_set(flipping, search.movement(flipping), most))
    return Advice(search.verdict, plans[:most], None, bool(sizes.min() <= all_tried_up_to + 1))
