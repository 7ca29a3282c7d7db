"""An analyst's questions: rates, reasons, cut-offs, fairness and drift."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
from msgspec.structs import replace

from ...explainers import fairness as fair
from ...explainers.cohorts import RISK, Group, select
from ...explainers.cutoffs import CutoffCurve
from ...explainers.drift import LARGE_SHIFT, SOME_SHIFT, Shift, shift
from ...explainers.population import thinned
from ...explainers.segments import Segment
from ...models.columns.column import Profile, percentiles_of
from ...models.origin import as_risk
from ...models.traits import trait_of
from ..commands.changes import WhatIf
from ..commands.many_cases import Count, Cutoff, Drift, Fairness, Labels, Rates, Reasons
from ..commands.one_case import Decision
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable, Unsure
from ..dialogue.state import Listed
from . import charts
from .answer import Answer, Route
from .members import (
    Cohort,
    as_recorded,
    cohort_answer,
    cohort_of,
    column_of,
    most_reasons,
    need_a_cutoff,
    row_of,
    segments_of,
)

_REASONS_SHOWN, _REASONS_OF_A_SEGMENT = 10, 3
_LARGEST_COST = 10_000


def _outcomes(cohort: Cohort, rows: np.ndarray) -> np.ndarray | None:
    return None if cohort.population.outcomes is None else cohort.population.outcomes[rows]


def rates(context: Context, command: Rates | Decision | WhatIf | Count | Labels) -> Answer:
    need_a_cutoff(context)
    cohort, table = cohort_of(context, command.group), []
    for segment in segments_of(context, cohort, command.by):
        found, outcomes = cohort.population.decisions(segment.rows, command.changes), _outcomes(cohort, segment.rows)
        known = np.empty(0) if outcomes is None or command.changes else outcomes[~np.isnan(outcomes)]
        figures = {"approval_rate": (found.rows - found.risky) / found.rows, "mean_risk": found.mean_risk}
        figures["decline_rate"] = found.risky / found.rows
        figures |= {"bad_rate": float(known.mean()) if len(known) else None, "approved": found.rows - found.risky}
        if command.changes:
            figures["approval_rate_as_recorded"] = 1 - float(cohort.population.is_risky[segment.rows].mean())
        table.append(row_of(context, command.by, segment, **figures, outcomes=len(known)))
    chart = charts.by_segment(context, command.by, table, "approval_rate")
    return cohort_answer(
        context, cohort, "rates", {"by": command.by, "changes": command.changes}, table=table, chart=chart
    )


def reasons(context: Context, command: Reasons) -> Answer:
    need_a_cutoff(context)
    cohort, inputs, table = as_recorded(context, command), context.model.inputs, []
    named, population = context.columns_under(command.nodes), cohort.population
    if unscored := [name for name in named if name not in inputs]:
        raise Unanswerable("no_reason", name=unscored[0])
    if not len(risky := cohort.rows[population.is_risky[cohort.rows]]):
        raise Unanswerable("none_risky", cohort=cohort)
    counted = Cohort(cohort.group, population, thinned(risky, most_reasons(population)))
    is_counted = np.zeros(cohort.total, bool)
    is_counted[counted.rows] = True
    for segment in segments_of(context, cohort, command.by):
        declined = Segment(segment.value, segment.rows[is_counted[segment.rows]], segment.high)
        ranks = population.reasons(declined.rows) + 1
        main, among = (np.bincount(at.ravel(), minlength=len(inputs) + 1)[1:].tolist() for at in (ranks[0], ranks))
        found = sorted(zip(inputs, main, among, strict=True), key=lambda item: (-item[1], -item[2]))
        table += [
            row_of(context, command.by, declined, node=node, main=first, among_top=top, rank=rank)
            for rank, (node, first, top) in enumerate(found, 1)
            if declined.size and (node in named if named else top)
        ]
    most = len(inputs) if named else command.top or (_REASONS_OF_A_SEGMENT if command.by else _REASONS_SHOWN)
    shown = [row for row in table if row["rank"] <= most]
    facts = {"by": command.by, "shown": shown, "risky": len(risky), "counted": counted.size, "is_named": bool(named)}
    if command.by:
        return cohort_answer(context, cohort, "reasons", facts, table=table)
    listed = Context(context.resources, context.listing([Listed(row["node"]) for row in shown]))
    return cohort_answer(
        listed, cohort, "reasons", facts, table=table, chart=charts.by_node(context, shown, "node", "main")
    )


def _cutoff_asked_for(context: Context, command: Cutoff, curve: CutoffCurve) -> float:
    """The cut-off that is stated, as a risk or in points; the one that meets the aim; or else the one in force."""
    figure, origin = command.figure, context.describer.origin
    if figure is None:
        return need_a_cutoff(context)
    if not command.form and figure > 1 and origin and origin.scale:
        return as_risk(figure, origin.scale)
    if not 0 < figure <= (_LARGEST_COST if command.form == "cost" else 1):
        raise Unanswerable("no_such_aim", aim=command.form, most=_LARGEST_COST)
    if command.form == "bad" and not curve.has_outcomes:
        raise Unanswerable("no_outcomes")
    seek = {"approve": curve.approving, "cost": curve.cheapest, "bad": curve.within, "": float}[command.form]
    if (found := seek(figure)) is None:
        raise Unanswerable("no_such_bad_rate", rate=figure)
    return found


def cutoff(context: Context, command: Cutoff) -> Answer:
    in_force, cohort = need_a_cutoff(context), as_recorded(context, command)
    risks, is_risky = cohort.population.risks, cohort.population.is_risky
    curve = CutoffCurve(risks[cohort.rows], _outcomes(cohort, cohort.rows))
    asked = _cutoff_asked_for(context, command, curve)
    whole, tried = Segment(None, cohort.rows), dict.fromkeys([asked, in_force, *curve.spread()])
    table = [row_of(context, None, whole, **asdict(curve.at(candidate))) for candidate in tried]
    moving = (
        cohort.rows[(risks[cohort.rows] > asked) != is_risky[cohort.rows]] if asked != in_force else cohort.rows[:0]
    )
    outcomes, cases = _outcomes(cohort, moving), cohort.population.cases
    nearest = [cases.id_at(int(row)) for row in moving[np.argsort(np.abs(risks[moving] - in_force), kind="stable")[:5]]]
    facts = {"by": command.by, "aim": command.form, "wanted": command.figure, "asked": table[0]}
    facts |= {"now": curve.at(in_force), "moving": len(moving), "nearest": nearest}
    facts["moving_bad"] = None if outcomes is None else int(np.nansum(outcomes))
    if command.by:
        curves = (
            (segment, CutoffCurve(risks[segment.rows], _outcomes(cohort, segment.rows)))
            for segment in segments_of(context, cohort, command.by)
        )
        table = [
            row_of(
                context,
                command.by,
                segment,
                **asdict(segment_curve.at(asked)),
                approval_rate_now=segment_curve.at(in_force).approval_rate,
            )
            for segment, segment_curve in curves
        ]
    chart = charts.trade_off(context, table) if curve.has_outcomes and not command.by else None
    context = context.after(listed=(), focus=None, listed_cases=tuple(nearest)) if nearest else context
    return cohort_answer(context, cohort, "cutoff", facts, table=table, chart=chart)


def traits_of(context: Context) -> list[str]:
    """The columns at hand that are protected, or that look like a personal trait such as age."""
    at_hand = context.resources.population.cases.cells if context.resources.population else {}
    columns = (
        column for name, column in context.model.column.items() if name in at_hand and name != context.model.outcome
    )
    return [column.name for column in columns if column.kind == "protected" or trait_of(context.model, column.name)]


def _groups_compared(context: Context, cohort: Cohort, name: str, group: Group) -> list[Segment]:
    """The segments of a column. A bound on it, as in "is it fair to the over 60s?", says where to split it."""
    split = Group(tuple(condition for condition in group.filters if condition.feature == name))
    if not split.where or not column_of(context, name).is_numeric:
        return segments_of(context, cohort, name)
    inside = np.zeros(cohort.size, bool)
    inside[select(context.model.column, {name: cohort.cells(name)}, inside, split)] = True
    return segments_of(context, cohort, name, inside)


def fairness(context: Context, command: Fairness) -> Answer:
    need_a_cutoff(context)
    names = command.nodes or traits_of(context)
    if len(names) != 1 or names[0] in context.model.concepts:
        if len(names) > 1 and not set(names) & set(context.model.concepts):
            raise Unsure(tuple((replace(command, nodes=(name,)),) for name in names[:5]))
        raise Unanswerable("which_column", replace(command, nodes=()))
    [name], by = names, command.by
    cohort = as_recorded(context, replace(command, group=command.group.without(names)))
    population, table = cohort.population, []
    for within in segments_of(context, cohort, by):
        groups = _groups_compared(context, Cohort(cohort.group, population, within.rows), name, command.group)
        outer_keys = {"within": within.stored(column_of(context, by)), "outer": within} if by else {}
        found = fair.standings(groups, population.is_risky, population.outcomes)
        table += [
            row_of(context, name, group, **asdict(standing), **outer_keys)
            for group, standing in zip(groups, found, strict=True)
        ]
    groups = _groups_compared(context, cohort, name, command.group)
    others = [context.model.column[other] for other in context.model.inputs if other != name]
    facts: dict[str, Any] = {"name": name, "by": by, "ends": None, "gap": (), "floor": fair.FOUR_FIFTHS}
    facts["proxies"] = list(fair.proxies(groups, others, population.cases.cells).items())[:4]
    if pair := fair.extreme_groups(groups, population.is_risky):
        approved = [~population.is_risky[group.rows] for group in pair]
        facts["ends"] = [(group, float(approvals.mean())) for group, approvals in zip(pair, approved, strict=True)]
        facts["ratio"] = fair.ratio_of(*approved)
        facts["gap"] = fair.gap_between(population, pair[0].rows, pair[1].rows) if context.model.scoring else ()
    chart = None if by else charts.by_segment(context, name, table, "approval_rate")
    return cohort_answer(context, cohort, "fairness", facts, table=table, chart=chart)


def _shifts(context: Context, cohort: Cohort, rows: np.ndarray, names: list[str]) -> Iterator[Shift]:
    """How far each named column, or the risk, has shifted in these rows from the training data."""
    model, population = context.scoring, cohort.population
    outcomes = model.profiles[model.outcome]
    rows_before = sum(outcomes.counts.values()) + outcomes.missing or model.training.rows
    members = Cohort(cohort.group, population, rows)
    for name in names:
        if name != RISK:
            yield shift(model.column[name], model.profiles[name], rows_before, members.cells(name))
        elif marks := model.training.risks or (population.is_training_table and percentiles_of(population.risks)):
            yield shift(column_of(context, RISK), Profile(percentiles=marks), rows_before, population.risks[rows])


def drift(context: Context, command: Drift) -> Answer:
    if context.model.causal:
        raise Unanswerable("needs_cam")
    cohort, model, table = as_recorded(context, command), context.scoring, []
    known = context.version.file.model.profiles if context.is_under_a_policy else model.profiles  # From training.
    at_hand = [name for name in known if name in cohort.population.cases.cells and name != model.outcome]
    names = list(context.columns_under(command.nodes)) or [RISK, *at_hand]
    if unknown := [name for name in names if name not in (RISK, *at_hand)]:
        raise Unanswerable("no_profile", name=unknown[0])
    names = [name for name in names if name != command.by] or names
    for segment in segments_of(context, cohort, command.by):
        found = sorted(_shifts(context, cohort, segment.rows, names), key=lambda found: -found.psi)
        table += [
            row_of(context, command.by, segment, **asdict(moved), rank=rank) for rank, moved in enumerate(found, 1)
        ]
    facts = {
        "by": command.by,
        "top": command.top,
        "some_shift": SOME_SHIFT,
        "large_shift": LARGE_SHIFT,
        "is_named": bool(command.nodes),
        "is_training_table": cohort.population.is_training_table,
    }
    chart = None if command.by else charts.by_node(context, table, "column", "psi")
    return cohort_answer(context, cohort, "drift", facts, table=table, chart=chart)


ROUTES = (
    Route(Rates, rates),
    Route(Reasons, reasons),
    Route(Cutoff, cutoff),
    Route(Fairness, fairness),
    Route(Drift, drift),
    Route(Decision, rates, "breakdown"),
    Route(Labels, rates, "breakdown"),
)
