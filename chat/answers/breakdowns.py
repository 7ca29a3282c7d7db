"""Questions about many cases, broken down by a column."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace

from ...explainers import cohorts
from ...explainers.cohorts import OUTCOME, REASON, VERSION, joined
from ...explainers.interactions import interactions as interactions_in
from ...explainers.interactions import joint_effects
from ...explainers.periods import PERIODS
from ...explainers.portfolio import APPROVED, Tally
from ...explainers.segments import Segment
from ...models.columns.column import Value
from ..commands.changes import WhatIf
from ..commands.many_cases import Count, Importance, Interactions, Statistic, Total
from ..commands.one_case import Effect, Show, Why
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable, Unsure
from . import group_charts
from .answer import Answer, Route
from .members import Cohort, as_recorded, cohort_of, column_of, row_of, segments_of, table_answer
from .review import bad_rate, rates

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
    if isinstance(command, Show) and (command.form in ("riskiest", "safest") or command.top):
        raise Unanswerable("no_lists_by")
    if isinstance(command, Show) and command.nodes:
        return statistics(context, Statistic.of(command.arguments))
    cohort = cohort_of(context, command.group)
    whole, segments = _compared_with(context, cohort, command)
    is_counted, table = np.zeros(cohort.total, bool), []
    is_counted[cohort.rows] = True
    for segment in segments:
        size = int(is_counted[segment.rows].sum())
        figures = {"cases": size, "share": size / cohort.size}
        figures |= {"out_of": segment.size, "rate": size / segment.size} if whole else {}
        table.append(row_of(context, command, segment, **figures))
    chart = group_charts.by_segment(context, command.breakdown, table, "rate" if whole else "cases")
    return table_answer(context, cohort, "counts", command, table, {"whole": whole}, chart=chart)


def _compared_with(context: Context, cohort: Cohort, command: Count | Show) -> tuple[Cohort | None, list[Segment]]:
    """The cases that a filtered count is a rate of, and their segments. If there are none, the cohort's segments.

    Filters on the breakdown's columns, or on when cases were decided, only set the scene: November's overrides by
    grade are a rate of November's cases.
    """
    splits, terms = set(command.arguments.splits), cohort.group.terms if cohort.join == "and" else [cohort.group]
    times = {*PERIODS, VERSION, context.resources.date_column}
    for scene in (splits | times, splits)[: 2 if splits.isdisjoint(times) else 1]:
        kept = [term for term in terms if all(condition.feature in scene for condition in term.filters)]
        if len(kept) < len(terms) and REASON not in splits:  # The reasons of all the other cases would be slow.
            whole = cohort_of(context, joined("and", kept))
            with suppress(Unanswerable):  # The wider cases may fall into too many groups.
                return whole, segments_of(context, whole, command)
    return None, segments_of(context, cohort, command)


def what_if(context: Context, command: WhatIf) -> Answer:
    if not command.changes:
        raise Unanswerable("which_change", command)
    return rates(context, command)


def statistics(context: Context, command: Statistic) -> Answer:
    cohort, by, summaries, table = as_recorded(context, command), command.by or "", [], []
    portfolio, names = cohort.portfolio, context.columns_under(command.nodes)[:3]
    for segment in segments_of(context, cohort, command):
        found = tuple(cohorts.statistic(context.model.column[n], cohort.among(segment.rows).cells(n)) for n in names)
        tally = None if context.resources.cutoff is None else Tally.of(portfolio.outcomes[segment.rows])
        figures = {"approval_rate": tally and tally.rate(tally.approved), "bad_rate": bad_rate(cohort, segment.rows)[0]}
        is_plain = segment.high is None and not segment.is_chosen and by in context.model.column
        value = segment.value if is_plain else str(segment.stored(column_of(context, by)))
        risky = tally and int(portfolio.is_risky[segment.rows].sum())
        summaries.append(Summary(value, segment.size, risky, figures["bad_rate"], found))
        for one in found:
            stored = context.model.column[one.feature].stored
            typical = {"mean": stored(one.mean), "median": stored(one.median)}
            typical = {"commonest": one.counts[0][0]} if one.mean is None and one.counts else typical
            figures |= {f"{kind}_{one.feature}": figure for kind, figure in typical.items()}
        table.append(row_of(context, command, segment, **figures))
    facts = {"groups": summaries, "left_out": 0}
    chart = group_charts.amounts(context, command.breakdown, table, f"mean_{names[0]}", names[0]) if names else None
    return table_answer(context, cohort, "breakdown", command, table, facts, chart=chart, basis=("outcomes",))


def total(context: Context, command: Total) -> Answer:
    """The sum of a column's quantities. Codes and gaps are left out.

    The sum over the approved stands beside it, since a sum of amounts applied for is not what was lent.
    """
    cohort, names = as_recorded(context, command), context.columns_under(command.nodes)
    if len(names) > 1:
        raise Unsure(tuple((replace(command, nodes=(name,)),) for name in names[:5]))
    if (column := context.model.column.get(next(iter(names), ""))) is None:
        raise Unanswerable("which_column", command)
    if column.holds != "number":
        raise Unanswerable("no_total", name=column.name)

    def quantities(rows: np.ndarray) -> np.ndarray:
        cells = cohort.among(rows).cells(column.name)
        return cells[column.quantities(cells)]

    def sums(rows: np.ndarray) -> dict[str, Any]:
        found = {"total": float(quantities(rows).sum())}
        if context.resources.cutoff is None:
            return found
        approved = rows[outcomes[rows] == APPROVED]
        return found | {"approved": len(approved), "approved_total": float(quantities(approved).sum())}

    whole, outcomes = quantities(cohort.rows), cohort.portfolio.outcomes
    table = [
        row_of(context, command, segment, column=column.name, **sums(segment.rows))
        for segment in segments_of(context, cohort, command)
    ]
    is_mixed = context.resources.cutoff is not None and np.ptp(outcomes[cohort.rows]) > 0
    is_mixed = is_mixed and OUTCOME not in command.arguments.splits
    facts = {"whole": float(whole.sum()), "left_out": cohort.size - len(whole)}
    facts |= {"beside": sums(cohort.rows) if is_mixed else None}
    facts["has_shares"] = bool(whole.any() and (whole >= 0).all())
    chart = group_charts.amounts(context, command.breakdown, table, "total", column.name)
    return table_answer(
        context, cohort, "total", command, table, facts, chart=chart, basis=("outcomes",) * bool(is_mixed)
    )


def _largest(found: list[Segment]) -> list[Segment]:
    """The largest segments, in their given order."""
    least = sorted((segment.size for segment in found), reverse=True)[:_SEGMENTS_WORKED_OUT][-1]
    return [segment for segment in found if segment.size >= least][:_SEGMENTS_WORKED_OUT]


def importance(context: Context, asked: Importance | Why | Effect) -> Answer:
    model, command, table = context.scoring, Importance.of(asked.arguments), []
    cohort, named = cohort_of(context, command.group), context.columns_under(command.nodes)
    if unscored := [name for name in named if name not in model.inputs]:
        raise Unanswerable("no_reason", name=unscored[0])
    every, slow = segments_of(context, cohort, command), cohort.portfolio.most_rows_shared
    for segment in (kept := _largest(every) if slow else every):
        version, population, rows = cohort.portfolio.as_one_model(segment.rows, bool(command.changes or named))
        ranking = population.importance(rows, command.changes)
        total, ranked = sum(found.size for found in ranking) or 1.0, list(enumerate(ranking, 1))
        ranked = [(rank, found) for rank, found in ranked if not named or found.feature in named]
        shown = ranked[:: -1 if command.form == "least" else 1][: command.top or _RANKS_OF_A_SEGMENT]
        table += [
            row_of(context, command, segment, node=found.feature, rank=rank, share=found.size / total)
            | ({"version": version.name} if version else {})
            for rank, found in shown
        ]
    facts = {"changes": command.changes, "left_out": len(every) - len(kept), "most": slow}
    basis = ("version",) if command.changes or named else ("versions",)
    return table_answer(context, cohort, "importance_by", command, table, facts, basis=basis)


def interactions(context: Context, command: Interactions) -> Answer:
    among, table = [node for node in command.nodes if node in context.scoring.column][:2], []
    cohort = as_recorded(context, command)
    every, (version, population, rows) = (
        segments_of(context, cohort, command),
        cohort.portfolio.as_one_model(cohort.rows),
    )
    for segment in (kept := _largest(every)):
        members = rows[np.searchsorted(cohort.rows, segment.rows)]
        found = max(interactions_in(population, members, among).pairs, key=lambda pair: pair.in_risk, default=None)
        figures = {name: getattr(found, name, None) for name in ("first", "second", "in_risk")}
        joint = next(iter(joint_effects(population, members, among)), None)
        table.append(row_of(context, command, segment, **figures, joint=joint and joint.name))
    facts, speaker = {"left_out": len(every) - len(kept)}, context.under(version)
    return table_answer(context, cohort, "interactions_by", command, table, facts, speaker=speaker, basis=("version",))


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
