"""The cases that a question is about: a cohort, and the segments that it is broken down into."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...explainers.cohorts import GROUPINGS, PREDICTION, REASON, RESULTS, RISK, Filter, Group, Join, select
from ...explainers.segments import FEWEST_TO_JUDGE, Segment, segments
from ...models.base import limits
from ...models.columns.column import Column
from ..commands.many_cases import OfAGroup, OfOutcomes
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from .answer import Answer

_TIMES_THE_ROWS_SHARED = 10


@dataclass(frozen=True)
class Described:
    """A group, as `parts.where` reads it."""

    group: Group

    @property
    def where(self) -> tuple[Filter, ...]:
        return self.group.filters

    @property
    def join(self) -> Join:
        return self.group.join


@dataclass(frozen=True)
class Cohort(Described):
    """The cases that meet a group's filters, as `rows` of the population."""

    population: Any
    rows: np.ndarray

    @property
    def size(self) -> int:
        return len(self.rows)

    @property
    def total(self) -> int:
        return self.population.cases.rows

    def cells(self, name: str) -> Any:
        if name not in self.population.cases.cells:
            raise Unanswerable("not_held", name=name)
        return self.population.cases.cells[name][self.rows]


def most_reasons(population: Any) -> int | None:
    """The most cases whose reasons are worked out in one turn, for a model where that is slow. Else None."""
    return population.most_rows_shared and _TIMES_THE_ROWS_SHARED * population.most_rows_shared


def need_a_cutoff(context: Context) -> float:
    """The cut-off. Without one, as in some causal models, the question is `Unanswerable`."""
    if context.resources.cutoff is None:
        raise Unanswerable("no_cutoff")
    return context.resources.cutoff


def _results(context: Context, population: Any, name: str, rows: np.ndarray) -> Any:
    """The model's results (risk, decision or main reason) as a column. A low-risk case has no main reason."""
    need_a_cutoff(context)
    if name == RISK:
        return population.risks[rows]
    if name == PREDICTION:
        return pd.Categorical.from_codes(population.is_risky[rows].astype(int), pd.Index(["low", "high"]))
    is_risky, codes = population.is_risky[rows], np.full(len(rows), -1)
    if is_risky.sum() > (most := most_reasons(population) or np.inf):
        raise Unanswerable("too_many_reasons", rows=int(is_risky.sum()), most=most)
    codes[is_risky] = population.reasons(rows[is_risky])[0]
    return pd.Categorical.from_codes(codes, pd.Index(context.model.inputs))


def cohort_of(context: Context, group: Group | None, may_be_empty: bool = False) -> Cohort:
    group, population = group or Group(), context.resources.population
    if population is None:
        raise Unanswerable("no_cases")
    named = {condition.feature for condition in group.filters}
    if not named <= set(context.model.column):
        need_a_cutoff(context)
    results = {
        name: _results(context, population, name, np.arange(population.cases.rows)) for name in named & {RISK, REASON}
    }
    rows = select(context.model.column | RESULTS, population.cases.cells | results, population.is_risky, group)
    cohort = Cohort(group, population, rows)
    if not len(rows) and not may_be_empty:
        raise Unanswerable("empty_cohort", cohort=cohort)
    return cohort


def as_recorded(context: Context, command: OfAGroup | OfOutcomes) -> Cohort:
    """The cohort of a command that cannot be answered under a what-if."""
    if command.changes:
        raise Unanswerable("recorded_only")
    return cohort_of(context, command.group)


def cohort_answer(
    context: Context, cohort: Cohort | None, template: str, facts: dict[str, Any], **extras: Any
) -> Answer:
    """An answer about many cases."""
    return Answer(template, {"cohort": cohort, **facts}, context.state, is_about_case=False, **extras)


def column_of(context: Context, name: str) -> Column:
    return context.model.column.get(name) or GROUPINGS[name]


def segments_of(context: Context, cohort: Cohort, by: str | None, inside: np.ndarray | None = None) -> list[Segment]:
    """Split the cohort by a column. With no column, it is one segment.

    `inside` marks the rows that meet a filter on that column, to set them beside the others.
    """
    if by is None:
        return [Segment(None, cohort.rows)]
    cells = cohort.cells(by) if by in context.model.column else _results(context, cohort.population, by, cohort.rows)
    if len(found := segments(column_of(context, by), cells, cohort.rows, inside)) > limits.GROUPS:
        raise Unanswerable("too_many_groups", name=by, groups=len(found), most=limits.GROUPS)
    return found


def row_of(context: Context, by: str | None, segment: Segment, **figures: Any) -> dict[str, Any]:
    """One row of an answer's table. `segment` is there for the templates, and is left out of the JSON."""
    group = None if by is None else segment.stored(column_of(context, by))
    return {
        "group": group,
        "cases": segment.size,
        **figures,
        "too_small": segment.size < FEWEST_TO_JUDGE,
        "segment": segment,
    }
