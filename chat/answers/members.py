"""The cases that a question is about: a cohort, and the segments that it is broken down into."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...explainers.cohorts import (
    GROUPINGS,
    OUTCOME,
    OVERRIDE,
    PREDICTION,
    REASON,
    RESULTS,
    RISK,
    RULE,
    UNDER,
    VERSION,
    Filter,
    Group,
    Join,
    select,
)
from ...explainers.periods import MONTH, PERIODS, months_with_cases
from ...explainers.portfolio import APPROVED, Cause, PolicyPortfolio, Portfolio
from ...explainers.segments import FEWEST_TO_JUDGE, Segment, crossed, segments
from ...explainers.versus import Trial
from ...models.base import limits
from ...models.base.errors import InputError, unknown
from ...models.columns.column import Column
from ...models.policy.file import OUTCOMES
from ...models.policy.policy import Version
from ..commands.base import Divisible
from ..commands.many_cases import OfAGroup, OfOutcomes
from ..commands.policy import Versus
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from ..dialogue.state import ListedRow, ListedTable
from .answer import Answer

ROWS_SHOWN = 40
"""Of a table, as `tables.most` in the templates."""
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
    """The cases that meet a group's filters, as `rows` of the portfolio."""

    portfolio: Portfolio
    rows: np.ndarray

    @property
    def population(self) -> Any:
        """Every case by today's model, whichever version decided it."""
        return self.portfolio.population

    @property
    def size(self) -> int:
        return len(self.rows)

    @property
    def total(self) -> int:
        return self.portfolio.cases.rows

    def cells(self, name: str) -> Any:
        if name not in self.portfolio.cases.cells:
            raise Unanswerable("not_held", name=name)
        return self.portfolio.cases.cells[name][self.rows]

    def among(self, rows: np.ndarray) -> "Cohort":
        return replace(self, rows=rows)

    @property
    def decided(self) -> "Cohort":
        """The part that has an outcome, which a withdrawn case lacks."""
        if not len(rows := self.rows[self.portfolio.outcomes[self.rows] >= APPROVED]):
            raise Unanswerable("none_decided", cohort=self)
        return self.among(rows)


def most_reasons(portfolio: Portfolio) -> int | None:
    """The most cases whose reasons are worked out in one turn, for a model where that is slow. Else None."""
    return portfolio.most_rows_shared and _TIMES_THE_ROWS_SHARED * portfolio.most_rows_shared


def need_a_cutoff(context: Context) -> float:
    """The cut-off. Without one, as in some causal models, the question is `Unanswerable`."""
    if context.resources.cutoff is None:
        raise Unanswerable("no_cutoff")
    return context.resources.cutoff


def days_of_cases(context: Context, portfolio: Portfolio) -> np.ndarray:
    """Each case's date, which periods go by."""
    if len(names := context.resources.date_columns) != 1:
        raise Unanswerable("no_periods", names=names)
    if (days := portfolio.cases.days(names[0])) is None:
        raise Unanswerable("not_held", name=names[0])
    return days


def _categories(codes: np.ndarray, names: Sequence[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(names, dtype="str"), validate=False)


def version_named(context: Context, name: str) -> Version:
    """A stored state may name a version that the policy no longer has."""
    known = {version.name: version for version in context.policy.versions}
    if name not in known:
        raise unknown("version", name, known)
    return known[name]


def trial_of(portfolio: Portfolio, version: Version) -> Trial:
    assert isinstance(portfolio, PolicyPortfolio)
    if absent := version.lacking(portfolio.cases.cells):
        raise Unanswerable("version_lacks_columns", name=version.name, absent=absent, is_of_many=True)
    return portfolio.under(version)


def _would_get(context: Context, portfolio: Portfolio, rows: np.ndarray, wanted: str | None) -> np.ndarray:
    """A mask of the rows to which a version would give an outcome. `wanted` holds the two, as in `spring:approved`."""
    name, _, outcome = (wanted or "").rpartition(":")
    if outcome not in OUTCOMES:
        raise InputError(f"{UNDER} takes a version and an outcome, as in {UNDER}={context.version.name}:approved.")
    return trial_of(portfolio, version_named(context, name)).outcomes[rows] == OUTCOMES.index(outcome)


def result_cells(context: Context, portfolio: Portfolio, name: str, rows: np.ndarray) -> Any:
    """The cells of `@outcome` or another of the `GROUPINGS`."""
    if name in PERIODS:
        return days_of_cases(context, portfolio)[rows]
    need_a_cutoff(context)
    if name == RISK:
        return portfolio.risks[rows]
    if name == PREDICTION:
        return _categories(portfolio.is_risky[rows].astype(np.int8), ["low", "high"])
    if name == OUTCOME:
        return _categories(portfolio.outcomes[rows], OUTCOMES)
    if name == OVERRIDE:
        if portfolio.recorded is None:
            raise Unanswerable("no_records")
        return _categories(portfolio.overrides[rows], ["no", "yes"])
    if name == REASON:
        if (adverse := int((portfolio.outcomes[rows] > APPROVED).sum())) > (most := most_reasons(portfolio) or np.inf):
            raise Unanswerable("too_many_reasons", rows=adverse, most=most)
        return portfolio.main_reasons(rows)
    if not isinstance(portfolio, PolicyPortfolio):
        raise Unanswerable("needs_a_policy", name=name)
    if name == RULE:
        return portfolio.rules[rows]
    if name == UNDER:
        return partial(_would_get, context, portfolio, rows)
    return _categories(portfolio.versions[rows], [version.name for version in context.policy.dated])


def cells_of(context: Context, cohort: Cohort, name: str) -> Any:
    """The cohort's cells of a column, or of one of the `GROUPINGS`, with one value in each."""
    if name in context.model.column:
        return cohort.cells(name)
    if name == UNDER:
        raise InputError(f"{UNDER} is only a filter. To split the cases by what a version gives, use /versus.")
    cells = result_cells(context, cohort.portfolio, name, cohort.rows)
    if name != REASON:
        return cells
    places, names = pd.factorize(pd.Index([tags[0] for tags in cells.tags], dtype="str"))
    return _categories(np.append(places, -1)[cells.codes], names.tolist())


def cohort_of(context: Context, group: Group | None, may_be_empty: bool = False) -> Cohort:
    group, portfolio = group or Group(), context.resources.portfolio
    if portfolio is None:
        raise Unanswerable("no_cases")
    named = {condition.feature for condition in group.filters} - set(context.model.column)
    cases, rows = portfolio.cases, np.arange(portfolio.cases.rows)
    if REASON in named and group.join == "and" and all(term.only(REASON) in (term, Group()) for term in group.terms):
        rows = cohort_of(context, group.without([REASON]), True).rows  # Reasons are slow, so the others go first.
        group_left, cells = group.only(REASON), {REASON: result_cells(context, portfolio, REASON, rows)}
    else:
        group_left, cells = group, cases.cells | {name: result_cells(context, portfolio, name, rows) for name in named}
    rows = rows[select(context.model.column | RESULTS, cells, portfolio.is_risky[rows], group_left)]
    cohort = Cohort(group, portfolio, rows)
    if not len(rows) and not may_be_empty:
        raise Unanswerable("empty_cohort", cohort=cohort, months=months_if_named(context, cohort))
    return cohort


def months_if_named(context: Context, cohort: Cohort) -> list[str]:
    """The months that have cases, if the cohort's filters name a period."""
    is_named = any(condition.feature in PERIODS for condition in cohort.where)
    return months_with_cases(days_of_cases(context, cohort.portfolio)) if is_named else []


def as_recorded(context: Context, command: OfAGroup | OfOutcomes | Versus) -> Cohort:
    """The cohort of a command that cannot be answered under a what-if."""
    if command.changes:
        raise Unanswerable("recorded_only")
    return cohort_of(context, command.group)


def cohort_answer(
    context: Context,
    cohort: Cohort | None,
    template: str,
    facts: dict[str, Any],
    rows: Sequence[ListedRow] = (),
    speaker: Context | None = None,
    **extras: Any,
) -> Answer:
    """An answer about many cases. `rows` are those of the table that it shows, each with the way to its cases.

    `speaker` is the context to word it in, if that is under another version.
    """
    if cohort and rows:
        listed = ListedTable(extras.get("them") or cohort.group, tuple(rows[:ROWS_SHOWN]))
        context = context.after(listed_table=listed)
        extras["leads"] = [listed.cases_of(row) for row in listed.rows]
    return Answer(template, {"cohort": cohort, **facts}, context.state, is_about_case=False, context=speaker, **extras)


def table_answer(
    context: Context,
    cohort: Cohort,
    template: str,
    command: Divisible,
    table: Sequence[dict[str, Any]],
    facts: dict[str, Any] | None = None,
    **extras: Any,
) -> Answer:
    """An answer with a table that `row_of` made. Unless other `rows` are given, each row leads to its segment."""
    context = context.after(listed=(), listed_cases=()) if command.by else context
    rows = [ListedRow(row["segment"].group) for row in table[:ROWS_SHOWN] if command.by]
    facts = {"by": command.breakdown, **(facts or {})}
    return cohort_answer(context, cohort, template, facts, **{"rows": rows, "table": table, **extras})


def column_of(context: Context, name: str) -> Column:
    if name == VERSION and context.is_under_a_policy:
        return Column(VERSION, label="version", values={version.name: version.name for version in context.policy.dated})
    return context.model.column.get(name) or GROUPINGS[name]


def split_by(
    context: Context, cohort: Cohort, name: str, edges: Sequence[Filter] = (), is_chosen: bool = True
) -> list[Segment]:
    """Split the cohort by one column, at those of the `edges` that are on it."""
    if name in cohort.portfolio.cases.other_dates and context.resources.date_columns == [name] and not edges:
        name = MONTH  # The model does not take this column, so only its periods are at hand.
    column, edges = column_of(context, name), [edge for edge in edges if edge.feature == name]
    if edges and not all(column.is_numeric and column.is_quantity(edge.value) for edge in edges):
        raise Unanswerable("no_bands", name=name)
    found = _few_enough(segments(column, cells_of(context, cohort, name), cohort.rows, edges, is_chosen), name)
    if name != REASON:
        return found
    names = {segment.value for segment in found}
    causes = [cause for cause in cohort.portfolio.causes if cause.name in names]
    return [replace(segment, group=with_main_reason(segment.value, causes)) for segment in found]


def with_main_reason(name: Any, causes: Sequence[Cause]) -> Group:
    """A filter on a column also finds the rules that use it, and those have rows of their own."""
    rules = sorted({cause.name for cause in causes if name in cause.columns and cause.name != name})
    return Group((Filter(REASON, "=", name), *(Filter(REASON, "!=", rule) for rule in rules)))


def _few_enough(found: list[Segment], name: Any) -> list[Segment]:
    if len(found) > limits.GROUPS:
        raise Unanswerable("too_many_groups", name=name, groups=len(found), most=limits.GROUPS)
    return found


def segments_of(context: Context, cohort: Cohort, command: Divisible) -> list[Segment]:
    """Split the cohort as the command asks. With no breakdown, it is one segment."""
    match [split_by(context, cohort, name, command.edges) for name in command.arguments.splits]:
        case [first, second]:
            return _few_enough(crossed(first, second, cohort.total), command.breakdown)
        case [only]:
            return only
    return [Segment(None, cohort.rows)]


def row_of(context: Context, command: Divisible, segment: Segment, **figures: Any) -> dict[str, Any]:
    """One row of an answer's table. `segment` is there for the templates, and is left out of the JSON."""
    groups = {"group": None if command.by is None else segment.stored(column_of(context, command.by))}
    if command.by_2 and segment.second:
        groups["group_2"] = segment.second.stored(column_of(context, command.by_2))
    return {**groups, "cases": segment.size, **figures, "too_small": segment.size < FEWEST_TO_JUDGE, "segment": segment}
