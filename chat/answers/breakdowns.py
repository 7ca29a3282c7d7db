"""Questions about many cases, broken down by a column."""

from dataclasses import dataclass

import numpy as np

from ...explainers import cohorts
from ...explainers.interactions import interactions as interactions_in
from ...explainers.interactions import joint_effects
from ...explainers.segments import Segment
from ...models.columns.column import Value
from ..commands.changes import WhatIf
from ..commands.many_cases import Count, Importance, Interactions, Statistic, Total
from ..commands.one_case import Effect, Show, Why
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from . import charts
from .answer import Answer, Route
from .members import Cohort, as_recorded, cohort_answer, cohort_of, column_of, row_of, segments_of
from .review import rates

_RANKS_OF_A_SEGMENT = 3
_SEGMENTS_WORKED_OUT = 12
"""Where the work for each segment is slow, only this many of the largest are answered."""


@dataclass(frozen=True)
class Summary:
    """One segment, as `breakdown.j2` reads it."""

    value: Value
    rows: int
    risky: int | None
    risky_outcomes: float | None
    """As a share of the rows whose outcome is recorded."""
    statistics: tuple[cohorts.Statistic, ...]


def counts(context: Context, command: Count | Show) -> Answer:
    if isinstance(command, Count) and command.changes:
        return rates(context, command)
    if isinstance(command, Show) and command.nodes:
        return statistics(context, Statistic.of(command.arguments))
    cohort, by = cohort_of(context, command.group), command.by
    table = [
        row_of(context, by, segment, share=segment.size / cohort.size) for segment in segments_of(context, cohort, by)
    ]
    return cohort_answer(
        context, cohort, "counts", {"by": by}, table=table, chart=charts.by_segment(context, by, table, "share")
    )


def what_if(context: Context, command: WhatIf) -> Answer:
    if not command.changes:
        raise Unanswerable("which_change", command)
    return rates(context, command)


def statistics(context: Context, command: Statistic) -> Answer:
    cohort, by, summaries, table = as_recorded(context, command), command.by or "", [], []
    population, names = cohort.population, context.columns_under(command.nodes)[:3]
    for segment in segments_of(context, cohort, by):
        members = Cohort(cohort.group, population, segment.rows)
        found = tuple(cohorts.statistic(context.model.column[name], members.cells(name)) for name in names)
        outcomes = np.empty(0) if population.outcomes is None else population.outcomes[segment.rows]
        bad_rate = float(np.nanmean(outcomes)) if not np.isnan(outcomes).all() else None
        risky = None if context.resources.cutoff is None else int(population.is_risky[segment.rows].sum())
        is_plain = segment.high is None and by in context.model.column
        value = segment.value if is_plain else str(segment.stored(column_of(context, by)))
        summaries.append(Summary(value, segment.size, risky, bad_rate, found))
        figures = {"approval_rate": None if risky is None else 1 - risky / segment.size, "bad_rate": bad_rate}
        for one in found:
            stored = context.model.column[one.feature].stored
            typical = {"mean": stored(one.mean), "median": stored(one.median)}
            typical = {"commonest": one.counts[0][0]} if one.mean is None and one.counts else typical
            figures |= {f"{kind}_{one.feature}": figure for kind, figure in typical.items()}
        table.append(row_of(context, by, segment, **figures))
    facts = {"by": by, "groups": summaries, "left_out": 0}
    return cohort_answer(context, cohort, "breakdown", facts, table=table)


def total(context: Context, command: Total) -> Answer:
    cohort, names = as_recorded(context, command), context.columns_under(command.nodes)
    if len(names) != 1 or context.model.column[names[0]].holds != "number":
        raise Unanswerable("which_column", command)
    column, cells = context.model.column[names[0]], cohort.population.cases.cells[names[0]]
    table = [
        row_of(
            context, command.by, part, column=column.name, total=cohorts.statistic(column, cells[part.rows]).total or 0
        )
        for part in segments_of(context, cohort, command.by)
    ]
    facts = {
        "by": command.by,
        "changes": (),
        "whole": cohorts.statistic(column, cells[cohort.rows]),
        "has_shares": False,
    }
    return cohort_answer(context, cohort, "total", facts, table=table)


def _largest(found: list[Segment]) -> list[Segment]:
    """The largest segments, in their given order."""
    least = sorted((segment.size for segment in found), reverse=True)[:_SEGMENTS_WORKED_OUT][-1]
    return [segment for segment in found if segment.size >= least][:_SEGMENTS_WORKED_OUT]


def importance(context: Context, asked: Importance | Why | Effect) -> Answer:
    model, command, table = context.scoring, Importance.of(asked.arguments), []
    cohort, named = cohort_of(context, command.group), context.columns_under(command.nodes)
    if unscored := [name for name in named if name not in model.inputs]:
        raise Unanswerable("no_reason", name=unscored[0])
    every = segments_of(context, cohort, command.by)
    for segment in (kept := _largest(every) if model.most_rows_shared else every):
        ranking = cohort.population.importance(segment.rows, command.changes)
        total, ranked = sum(found.size for found in ranking) or 1.0, list(enumerate(ranking, 1))
        ranked = [(rank, found) for rank, found in ranked if not named or found.feature in named]
        shown = ranked[:: -1 if command.form == "least" else 1][: command.top or _RANKS_OF_A_SEGMENT]
        table += [
            row_of(context, command.by, segment, node=found.feature, rank=rank, share=found.size / total)
            for rank, found in shown
        ]
    facts = {"by": command.by, "changes": command.changes, "left_out": len(every) - len(kept)}
    return cohort_answer(context, cohort, "importance_by", facts | {"most": model.most_rows_shared}, table=table)


def interactions(context: Context, command: Interactions) -> Answer:
    among, cohort, table = (
        [node for node in command.nodes if node in context.scoring.column][:2],
        as_recorded(context, command),
        [],
    )
    every = segments_of(context, cohort, command.by)
    for segment in (kept := _largest(every)):
        pairs = interactions_in(cohort.population, segment.rows, among).pairs
        found = max(pairs, key=lambda pair: pair.in_risk, default=None)
        figures = {name: getattr(found, name, None) for name in ("first", "second", "in_risk")}
        joint = next(iter(joint_effects(cohort.population, segment.rows, among)), None)
        table.append(row_of(context, command.by, segment, **figures, joint=joint and joint.name))
    return cohort_answer(
        context, cohort, "interactions_by", {"by": command.by, "left_out": len(every) - len(kept)}, table=table
    )


ROUTES = (
    Route(Total, total),
    Route(Show, counts, "breakdown"),
    Route(Count, counts, "breakdown"),
    Route(WhatIf, what_if, "breakdown"),
    Route(Statistic, statistics, "breakdown"),
    Route(Interactions, interactions, "breakdown"),
    Route(Why, importance, "breakdown"),
    Route(Effect, importance, "breakdown"),
    Route(Importance, importance, "breakdown"),
)
