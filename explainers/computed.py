"""Computed columns after a change, with the values that production would store.

A table often holds a computed column rounded. Fitting writes the rounding into the formula where the rows show it.
Two things can stay open: which way a tie goes and, if the formula does not say, which way any value goes.
"""

from collections.abc import Collection, Iterable, Mapping
from itertools import product
from typing import Any

import numpy as np

from ..models.base.errors import InputError
from ..models.base.expressions import rounded
from ..models.cases.typed import cells_holding
from ..models.learning.steps import is_multiple, rounding_step
from ..models.protocol import Model

_MOST_ROUNDED_APART = 6
"""Each column doubles the combinations, so any further ones are rounded in step with these."""


def _unstated_step(model: Model, name: str) -> float | None:
    """The step that the table holds a column to, if its formula gives finer values than that."""
    profile = model.profiles[name]
    if model.column[name].kind == "computed" or not profile.percentiles:
        return None
    if not (step := rounding_step(np.array(profile.percentiles), profile.step)):
        return None
    random, samples = np.random.default_rng(0), {}
    for parent in model.formulas.parents[name]:
        seen = model.profiles[parent].percentiles or list(model.profiles[parent].counts) or [None]
        samples[parent] = cells_holding(model.column[parent], [seen[at] for at in random.integers(len(seen), size=99)])
    results = model.formulas.computed(name, samples)
    return None if is_multiple(results[~np.isnan(results)], step).all() else step


def uncomputable(model: Model, case: Mapping[str, Any], changed: Collection[str]) -> dict[str, str]:
    """The scored columns that should follow a change but cannot, each with a parent whose value the case lacks.

    A table may hold a ratio without its parts. To compute it again would turn its value into a gap.
    """
    formulas, lacking = model.formulas, {}
    for name in formulas.dependents(changed):
        for parent in formulas.parents[name] if name not in changed else ():
            if parent in lacking:
                lacking[name] = lacking[parent]
            elif parent not in changed and case.get(parent) is None and parent not in formulas.dependents(changed):
                lacking[name] = parent
    return {name: parent for name, parent in lacking.items() if name in model.inputs and case.get(name) is not None}


def require_computable(model: Model, case: Mapping[str, Any], changed: Collection[str]) -> None:
    for name, parent in uncomputable(model, case, changed).items():
        computed, part = model.column[name].label, model.column[parent].label
        raise InputError(
            f"the {computed} would change too, but it also follows from the {part}, which is not on file. "
            f"Give the {part} as well, or change the {computed} itself."
        )


class ComputedColumns:
    """The columns that follow from some changed ones, but for those `held` at a given value."""

    def __init__(self, model: Model, changed: Iterable[str], held: Collection[str] = ()) -> None:
        self._formulas = model.formulas
        self.names = [name for name in model.formulas.dependents(changed) if name not in held]
        self._steps = {name: _unstated_step(model, name) for name in self.names}

    def stored(self, name: str, cells: Mapping[str, Any], direction: int = 0) -> np.ndarray:
        """One column. Where its rounding is open, a `direction` of -1 or 1 goes down or up, and 0 to the nearest."""
        results = self._formulas.computed(name, cells, direction)
        if step := self._steps[name]:
            return (rounded(("floor", "round", "ceil")[direction + 1], results / step) * step).round(12)
        return results

    def after(
        self, before: Mapping[str, Any], changed: Mapping[str, Any], directions: Mapping[str, int] | None = None
    ) -> dict[str, Any]:
        """The changed cells and those that follow. A row whose parents stay as they were keeps its recorded value."""
        cells, moved = {**before, **changed}, dict(changed)
        for name in self.names:
            if not moved.keys().isdisjoint(self._formulas.parents[name]):
                is_unmoved = self._formulas.has_same_parents(name, before, cells)
                results = self.stored(name, cells, (directions or {}).get(name, 0))
                cells[name] = moved[name] = np.where(is_unmoved, np.asarray(before.get(name), float), results)
        return moved

    def possible(self, before: Mapping[str, Any], changed: Mapping[str, Any]) -> list[dict[str, Any]]:
        """What `after` gives under each way of rounding that is open."""
        down, up = (self.after(before, changed, dict.fromkeys(self.names, direction)) for direction in (-1, 1))
        unsure = [n for n in self.names if n in up and not np.array_equal(down[n], up[n], equal_nan=True)]
        if len(unsure) < 2:
            return [down, up] if unsure else [down]
        return [
            self.after(before, changed, {name: ways[at % len(ways)] for at, name in enumerate(unsure)})
            for ways in product((-1, 1), repeat=min(len(unsure), _MOST_ROUNDED_APART))
        ]
