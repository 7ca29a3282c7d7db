"""Whether the value that a causal variable has in this case holds another variable up or down.

An edge of RX gives only a direction: credit history attacks the risk, whether it is poor or good. A reason has to say
where this case stands, so each value is compared with the others that its variable could take.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from ..models.base.errors import InputError
from ..models.columns.domains import GRID_POINTS, CausalValue, Listed, are_close
from .causal_arguments import Situation
from .joint_change import differs
from .scoring import Side

_CLEAR_MAJORITY = 1.5


@dataclass(frozen=True)
class Trial:
    """Another value of one variable, and what the target then is."""

    value: CausalValue
    result: CausalValue
    crosses: bool
    """The result is across the cut-off."""


@dataclass(frozen=True)
class Bearing:
    variable: str
    push: int
    """1 if its value holds the target up, so that other values would lower it; -1 for down; 0 for neither,
    or if about as many would raise it as lower it."""
    size: float
    """How far those other values would move the target on average, as a share of its range."""
    trials: tuple[Trial, ...]
    """One for each way that the target can move, starting with the one that shows the push or, without a push,
    that crosses the cut-off."""

    @property
    def is_middling(self) -> bool:
        return not self.push and len(self.trials) > 1

    def explains(self, way: int) -> bool:
        """Whether it is a reason that the target is above the cut-off (1) or under it (-1). A middling value is one
        if it alone could bring the target across."""
        return self.push == way or (self.is_middling and self.trials[0].crosses)

    def side(self, better: int) -> Side | None:
        """`better` is 1 if a higher target is good, -1 if it is bad, and 0 if that is not known."""
        return None if not self.push * better else "safe" if self.push == better else "risky"


def given(situation: Situation, target: str) -> list[str]:
    """The variables that lead to the target and that nothing computes: inputs, and those set by hand."""
    model = situation.model
    leading = (name for name in model.variables if name in model.ancestors[target])
    return [name for name in leading if not model.parents[name] or name in situation.overridden]


def _tried(
    situation: Situation, source: str, values: Sequence[CausalValue], target: str
) -> list[tuple[CausalValue, CausalValue]]:
    """Each value with the target's then. One for which the model has no result is not a possible value here."""
    try:
        return list(zip(values, situation.under(target, [{source: value} for value in values]), strict=True))
    except InputError:
        return [pair for value in values if len(values) > 1 for pair in _tried(situation, source, [value], target)]


def _other_values(situation: Situation, names: Iterable[str]) -> dict[str, list[CausalValue]]:
    """A computed quantity's domain is only a bound, so its other values are those that its parents can give it."""
    model, found = situation.model, {}
    wanted = set(names).union(*(model.ancestors[name] for name in names))
    for name in (name for name in model.variables if name in wanted):
        domain, points = model.domain(name), model.domain(name).points()
        if not isinstance(domain, Listed) and model.parents[name]:
            free = situation.releasing(name)
            reached = {then for p in model.parents[name] for _, then in _tried(free, p, found[p], name)}
            points = sorted(reached)[:: -(-len(reached) // GRID_POINTS)] if len(reached) > 1 else points
        found[name] = [value for value in points if domain.compare(value, situation.values[name]) != 0]
    return found


def _bearing(
    situation: Situation, name: str, others: Sequence[CausalValue], target: str, cutoff: float | None
) -> Bearing:
    sources, targets = situation.model.domain(name), situation.model.domain(target)
    current = situation.values[target]
    ways: dict[int | None, list[Trial]] = {-1: [], 1: [], None: []}
    for value, result in _tried(situation, name, others, target):
        if (way := targets.compare(result, current)) != 0:
            ways[way].append(Trial(value, result, cutoff is not None and differs(situation, target, result, cutoff)))
    lower, higher = len(ways[-1]), len(ways[1])
    push = (lower > _CLEAR_MAJORITY * higher) - (higher > _CLEAR_MAJORITY * lower)
    crossing = (way for way in (-1, 1) if any(trial.crosses for trial in ways[way]))
    first = -push or next(crossing, 0)

    def move(trial: Trial) -> float:
        return targets.distance(trial.result, current)

    def witness(trials: list[Trial]) -> Trial:
        """The nearest value that changes the decision or a listed target, or else the one with the median effect."""
        nearest_first = sorted(trials, key=lambda trial: sources.distance(trial.value, situation.values[name]))
        deciding = (trial for trial in nearest_first if trial.crosses or isinstance(targets, Listed))
        return next(deciding, None) or sorted(nearest_first, key=move)[len(trials) // 2]

    moving = [ways[way] for way in sorted(ways, key=lambda way: way != first) if ways[way]]
    return Bearing(name, push, fmean(map(move, moving[0])) if moving else 0.0, tuple(map(witness, moving)))


def bearings(situation: Situation, names: Sequence[str], target: str, cutoff: float | None = None) -> list[Bearing]:
    """How each variable bears on the target: first those that alone could cross the cut-off, then by size."""
    others = _other_values(situation, names)
    found = [_bearing(situation, name, others[name], target, cutoff) for name in names]
    return sorted(found, key=lambda one: (not (one.trials and one.trials[0].crosses), -one.size))


def on_the_way(situation: Situation, source: str, value: CausalValue, target: str) -> Mapping[str, CausalValue]:
    """The variables between the source and the target that this value of the source would change."""
    model = situation.model
    between = (name for name in model.variables if name in model.ancestors[target] and source in model.ancestors[name])
    results = {name: situation.under(name, [{source: value}])[0] for name in between}
    return {name: result for name, result in results.items() if not are_close(result, situation.values[name])}
