"""Summaries of a causal model: many cases, each input's range of outcomes, interactions and comparisons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from ..models.cases.typed import Cases
from ..models.columns.column import Value
from ..models.columns.domains import CausalValue, are_close, causal_text
from ..models.protocol import Causal
from .causal_arguments import Situation
from .causal_reasons import bearings
from .population import PRINCIPAL_REASONS
from .what_if import Change, changed_value

_POINTS_FOR_INTERACTIONS = 5
INPUTS_FOR_INTERACTIONS = 20


def _settings(
    model: Causal, cases: Sequence[Mapping[str, Value]], changes: Sequence[Change]
) -> tuple[list[dict], list[dict]]:
    """Each case's inputs, and the interventions that make the changes."""
    inputs = [{name: case[name] for name in model.exogenous if name in case} for case in cases]
    do: list[dict] = [{} for _ in cases]
    for change in changes:
        before = inputs if change.op == "set" else model.evaluate_many(inputs, do)
        for settings, values in zip(do, before, strict=True):
            settings[change.feature] = changed_value(model.column[change.feature], values.get(change.feature), change)
    return inputs, do


def situation_after(model: Causal, case: Mapping[str, Value], changes: Sequence[Change] = ()) -> Situation:
    """A case after some changes. A change to a computed variable is an intervention, which overrides its equation."""
    [inputs], [do] = _settings(model, [case], changes)
    return Situation(model, inputs, do)


class CausalPopulation:
    """What `Population` is for a risk model: a table of cases, with every variable of a causal model evaluated."""

    outcomes, most_rows_shared = None, 100

    def __init__(self, model: Causal, cases: Cases, cutoff: float | None) -> None:
        self._model, self._recorded, self._cutoff = model, cases, cutoff
        self.cases = replace(cases, cells=self.evaluated(np.arange(cases.rows)))
        self.risks: np.ndarray | None = None if cutoff is None else self.cases.cells[model.outcome]
        self.is_risky = np.zeros(cases.rows, bool) if self.risks is None else self.risks > cutoff

    def evaluated(self, rows: np.ndarray, changes: Sequence[Change] = ()) -> dict[str, Any]:
        values = self._model.evaluate_many(*_settings(self._model, [self._recorded.case(row) for row in rows], changes))
        return {
            name: np.array([case[name] for case in values])
            if column.is_numeric
            else pd.Categorical([causal_text(case[name]) for case in values])
            for name, column in self._model.column.items()
        }

    def reasons(self, rows: np.ndarray) -> np.ndarray:
        """For each rank and row, the position of the input that counts most against the case, or -1."""
        inputs, found = self._model.inputs, np.full((PRINCIPAL_REASONS, len(rows)), -1)
        for at, row in enumerate(rows):
            situation = situation_after(self._model, self._recorded.case(row))
            ranking = bearings(situation, inputs, self._model.outcome, self._cutoff)
            against = [inputs.index(one.variable) for one in ranking if one.explains(1)]
            found[: len(against), at] = against[:PRINCIPAL_REASONS]
        return found

    def mean_spans(self, rows: np.ndarray, changes: Sequence[Change] = ()) -> dict[str, float]:
        """The mean size of each input's `Span`, the largest first."""
        sizes = dict.fromkeys(self._model.exogenous, 0.0)
        for row in rows:
            for span in spans(situation_after(self._model, self._recorded.case(row), changes)):
                sizes[span.variable] += span.size / len(rows)
        return dict(sorted(sizes.items(), key=lambda item: -item[1]))

    def assessed(self, rows: np.ndarray, changes: Sequence[Change] = ()) -> tuple[np.ndarray, np.ndarray]:
        risks = (self.evaluated(rows, changes) if changes else self.cases.take(rows))[self._model.outcome]
        return risks > self._cutoff, risks


@dataclass(frozen=True)
class Span:
    """The outcomes that one input can bring about by itself."""

    variable: str
    results: tuple[CausalValue, ...]
    """The lowest and the highest of a numeric outcome, and otherwise each one."""
    size: float
    """The greatest distance between two results, from 0 to 1."""


def spans(situation: Situation) -> tuple[Span, ...]:
    model = situation.model
    domain, current = model.domain(model.outcome), situation.values[model.outcome]
    found = []
    for name in model.exogenous:
        results = list(dict.fromkeys([current, *(result for _, result in situation.sweep(name, model.outcome))]))
        ends = (min(results), max(results)) if model.column[model.outcome].is_numeric else tuple(results)
        found.append(Span(name, ends, max(domain.distance(a, b) for a in ends for b in ends[:50])))
    return tuple(sorted(found, key=lambda span: -span.size))


def interacting_pairs(situation: Situation) -> tuple[tuple[str, str], ...]:
    """Inputs whose joint change does something other than their two single changes together, strongest first."""
    model, current = situation.model, situation.values[situation.model.outcome]
    inputs = [name for name in model.exogenous if name in model.ancestors[model.outcome]][:INPUTS_FOR_INTERACTIONS]
    gaps = {}
    for pair in combinations(inputs, 2):
        axes = (model.domain(name).points(_POINTS_FOR_INTERACTIONS) for name in pair)
        grid = list(product(*(axis[:: -(-len(axis) // _POINTS_FOR_INTERACTIONS)] for axis in axes)))
        trials = [
            [dict(zip(pair, row, strict=True)) for row in grid],
            *([{n: row[at]} for row in grid] for at, n in enumerate(pair)),
        ]
        results = zip(*(situation.under(model.outcome, trial) for trial in trials), strict=True)
        gaps[pair] = max(_interaction(current, *result) for result in results)
    return tuple(sorted((pair for pair in gaps if gaps[pair] > 1e-9), key=lambda pair: -gaps[pair]))


def _interaction(current: Any, both: Any, first: Any, second: Any) -> float:
    """How far the outcome of two changes together is from the sum of their separate effects."""
    if any(isinstance(value, str) for value in (current, both, first, second)):
        return float((first == current and both != second) or (second == current and both != first))
    return abs(both - first - second + current)


def steps_between(first: Situation, second: Situation) -> tuple[tuple[str, CausalValue], ...]:
    """From the second case to the first, one setting at a time, with the outcome after each."""
    model = first.model
    settable = [name for name in model.variables if name in model.exogenous or name in first.overridden]
    differing = [name for name in settable if not are_close(first.values[name], second.values[name])]
    trials = [{name: first.values[name] for name in differing[: at + 1]} for at in range(len(differing))]
    results = [second.under(model.outcome, [trial])[0] for trial in trials]
    return tuple(zip(differing, results, strict=True))
