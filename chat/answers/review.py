"""An analyst's questions: rates, cut-offs, fairness and drift."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
from msgspec.structs import replace

from ...explainers import fairness as fair
from ...explainers.cohorts import OUTCOME, RISK, Filter, Group
from ...explainers.cutoffs import CutoffCurve
from ...explainers.drift import LARGE_SHIFT, SOME_SHIFT, Shift, shift
from ...explainers.portfolio import APPROVED, Tally
from ...explainers.segments import Segment, crossed
from ...models.columns.column import Profile, percentiles_of
from ...models.origin import as_risk
from ...models.policy.policy import Version
from ...models.traits import trait_of
from ..commands.changes import WhatIf
from ..commands.many_cases import Count, Cutoff, Drift, Fairness, Labels, Rates
from ..commands.one_case import Decision
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable, Unsure
from ..dialogue.state import ListedRow
from . import group_charts
from .answer import Answer, Route
from .members import (
    Cohort,
    as_recorded,
    cohort_of,
    column_of,
    need_a_cutoff,
    row_of,
    segments_of,
    split_by,
    table_answer,
)

_LARGEST_COST = 10_000
_SHIFTS_SHOWN, _SHIFTS_OF_A_SEGMENT = 12, 2


def _truths(cohort: Cohort, rows: np.ndarray) -> np.ndarray | None:
    return None if cohort.portfolio.truths is None else cohort.portfolio.truths[rows]


def bad_rate(cohort: Cohort, rows: np.ndarray) -> tuple[float | None, int]:
    """The share that turned out badly, of the rows whose true outcome is known, and how many those are."""
    truths = _truths(cohort, rows)
    known = np.empty(0) if truths is None else truths[~np.isnan(truths)]
    return float(known.mean()) if len(known) else None, len(known)


def rates(context: Context, command: Rates | Decision | WhatIf | Count | Labels) -> Answer:
    """The real outcomes or, under changes, those that would be given today, with and without them."""
    need_a_cutoff(context)
    cohort, table = cohort_of(context, command.group), []
    portfolio, outcomes, risks = cohort.portfolio, cohort.portfolio.outcomes, cohort.portfolio.risks
    unchanged = np.empty(cohort.total, np.int8)
    if command.changes:
        outcomes, risks = np.empty(cohort.total, np.int8), np.empty(cohort.total)
        outcomes[cohort.rows], risks[cohort.rows] = portfolio.supposing(cohort.rows, command.changes)
        unchanged[cohort.rows] = portfolio.supposing(cohort.rows, ())[0]
    for segment in segments_of(context, cohort, command):
        tally = Tally.of(outcomes[segment.rows])
        bad, known = (None, 0) if command.changes else bad_rate(cohort, segment.rows)
        figures: dict[str, Any] = {"approval_rate": tally.rate(tally.approved)}
        figures |= {"referral_rate": tally.rate(tally.referred)} if context.is_under_a_policy else {}
        figures |= {"mean_risk": float(risks[segment.rows].mean()), "decline_rate": tally.rate(tally.declined)}
        figures |= {"bad_rate": bad, "approved": tally.approved}
        figures |= {"referred": tally.referred} if context.is_under_a_policy else {}
        figures |= {"declined": tally.declined, "outcomes": known}
        if command.changes:
            figures["approval_rate_as_recorded"] = float((unchanged[segment.rows] == APPROVED).mean())
        table.append(row_of(context, command, segment, **figures))
    if not command.by and table[0]["approval_rate"] is None:
        raise Unanswerable("none_decided", cohort=cohort)
    is_picked = not command.changes and any(condition.feature == OUTCOME for condition in cohort.where)
    is_of_one_outcome = is_picked and np.ptp(outcomes[cohort.rows]) == 0
    chart = group_charts.rates(context, command.breakdown, table)
    has_outcomes = any(row["outcomes"] for row in table)
    leads = {"outcomes": "bad_rate"} if has_outcomes else {}  # In the order in which `rates.j2` picks its lead.
    leads |= {"referrals": "referral_rate"} if context.is_under_a_policy else {}
    leads |= {"declines": "decline_rate"}
    charts = {claim: group_charts.rates(context, command.breakdown, table, key) for claim, key in leads.items()}
    if is_of_one_outcome and has_outcomes:
        chart, charts = group_charts.by_segment(context, command.breakdown, table, "bad_rate"), {}
    basis = ("supposed",) if command.changes else ("outcomes", "risks")
    facts = {"changes": command.changes, "is_of_one_outcome": is_of_one_outcome}
    return table_answer(
        context, cohort, "rates", command, table, facts, chart=chart, charts_by_claim=charts, basis=basis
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
    if command.form in ("bad", "recall") and not curve.has_outcomes:
        raise Unanswerable("no_outcomes")
    seek = {
        "approve": curve.approving,
        "cost": curve.cheapest,
        "bad": curve.within,
        "recall": curve.catching,
        "": float,
    }
    if (found := seek[command.form](figure)) is None:
        raise Unanswerable("none_bad" if command.form == "recall" else "no_such_bad_rate", rate=figure)
    return found


def cutoff(context: Context, command: Cutoff) -> Answer:
    """Under a policy, it is that of today's model, on cases of any date."""
    in_force, cohort = need_a_cutoff(context), as_recorded(context, command)
    risks, is_risky = cohort.population.risks, cohort.population.is_risky
    curve = CutoffCurve(risks[cohort.rows], _truths(cohort, cohort.rows))
    asked, whole = _cutoff_asked_for(context, command, curve), Segment(None, cohort.rows)
    tried = dict.fromkeys([asked, in_force, *curve.spread()])
    table = [row_of(context, Cutoff(), whole, **asdict(curve.at(candidate))) for candidate in tried]
    moving = (
        cohort.rows[(risks[cohort.rows] > asked) != is_risky[cohort.rows]] if asked != in_force else cohort.rows[:0]
    )
    truths, cases = _truths(cohort, moving), cohort.portfolio.cases
    nearest = [cases.id_at(int(row)) for row in moving[np.argsort(np.abs(risks[moving] - in_force), kind="stable")[:5]]]
    facts = {"aim": command.form, "wanted": command.figure, "asked": table[0]}
    facts |= {"now": curve.at(in_force), "moving": len(moving), "nearest": nearest}
    facts["below"] = curve.next_below(asked) if command.form == "approve" else None
    facts["moving_bad"] = None if truths is None else int(np.nansum(truths))
    if command.by:
        found = (
            (s, CutoffCurve(risks[s.rows], _truths(cohort, s.rows))) for s in segments_of(context, cohort, command)
        )
        table = [
            row_of(context, command, segment, **asdict(its.at(asked)), approval_rate_now=its.at(in_force).approval_rate)
            for segment, its in found
        ]
        chart = group_charts.by_segment(context, command.breakdown, table, "approval_rate")
        return table_answer(context, cohort, "cutoff", command, table, facts, chart=chart, basis=("model",))
    # A row leads to the cases that it approves. `@risk` can pick those only if today's model gave it.
    has_these_risks = np.allclose(risks[cohort.rows], cohort.portfolio.risks[cohort.rows], 0, 1e-12)
    rows = [ListedRow(Group((Filter(RISK, "<=", candidate),))) for candidate in sorted(tried) if has_these_risks]
    chart = group_charts.trade_off(context, curve, in_force, asked)
    context = context.after(listed=(), focus=None, listed_cases=tuple(nearest))
    return table_answer(context, cohort, "cutoff", command, table, facts, rows=rows, chart=chart, basis=("model",))


def traits_of(context: Context) -> list[str]:
    """The columns at hand that are protected, or that look like a personal trait such as age."""
    at_hand = context.resources.source.whole().cells if context.resources.source else {}
    columns = (
        column for name, column in context.model.column.items() if name in at_hand and name != context.model.outcome
    )
    return [column.name for column in columns if column.kind == "protected" or trait_of(context.model, column.name)]


def _groups_compared(context: Context, cohort: Cohort, name: str, command: Fairness) -> list[Segment]:
    """The segments of a column. A bound on it, as in "is it fair to the over 60s?", says where to split it."""
    column, starts = column_of(context, name), {"<": (">=",), ">=": (">=",), ">": (">",), "<=": (">",)}
    bounds = [condition for condition in command.group.only(name).filters if column.is_quantity(condition.value)]
    edges = [Filter(name, op, bound.value) for bound in bounds for op in starts.get(bound.op, (">=", ">"))]  # pyright: ignore[reportArgumentType]
    return split_by(context, cohort, name, [*command.edges, *edges], is_chosen=not edges)


def fairness(context: Context, command: Fairness) -> Answer:
    need_a_cutoff(context)
    names = command.nodes or traits_of(context)
    if len(names) != 1 or names[0] in context.model.concepts:
        if len(names) > 1 and not set(names) & set(context.model.concepts):
            raise Unsure(tuple((replace(command, nodes=(name,)),) for name in names[:5]))
        raise Unanswerable("which_column", replace(command, nodes=()))
    if command.by_2:
        raise Unanswerable("too_many_ways", name=names[0])
    [name], by = names, command.by if command.by not in names else None
    cohort = as_recorded(context, replace(command, group=command.group.without(names)))
    portfolio, decided, table = cohort.portfolio, cohort.decided, []
    groups, is_refused = _groups_compared(context, decided, name, command), portfolio.outcomes != APPROVED
    keys = replace(command, by=name, by_2=by)
    outers = segments_of(context, decided, replace(command, by=by))
    pairs = crossed(groups, outers, cohort.total) if by else groups
    for outer in outers:
        inner = [pair for pair in pairs if not by or pair.second is outer]
        outer_keys = {"within": outer.stored(column_of(context, by)), "outer": outer} if by else {}
        table += [
            row_of(context, keys, group, **asdict(standing), **outer_keys)
            for group, standing in zip(inner, fair.standings(inner, is_refused, portfolio.truths), strict=True)
        ]
    version, population, rows = portfolio.as_one_model(decided.rows)
    speaker = context.under(version)
    others = [context.model.column[other] for other in speaker.model.inputs if other != name]
    facts: dict[str, Any] = {"name": name, "by": by, "ends": None, "gap": (), "floor": fair.FOUR_FIFTHS}
    facts["proxies"] = list(fair.proxies(groups, others, portfolio.cases.cells).items())[:4]
    if pair := fair.extreme_groups(groups, is_refused):
        approved = [~is_refused[group.rows] for group in pair]
        facts["ends"] = [(group, float(approvals.mean())) for group, approvals in zip(pair, approved, strict=True)]
        facts["ratio"] = fair.ratio_of(*approved)
        members = (rows[np.searchsorted(decided.rows, group.rows)] for group in pair)
        facts["gap"] = fair.gap_between(population, *members) if context.model.scoring else ()
    chart = group_charts.by_segment(context, keys.breakdown, table, "approval_rate")
    is_decided = (Filter(OUTCOME, "!=", None),) * (decided.size < cohort.size)
    listed = [ListedRow(Group((*row["segment"].group.where, *is_decided))) for row in table]
    extras = {"rows": listed, "chart": chart, "speaker": speaker, "basis": ("outcomes", "version")}
    return table_answer(context, cohort, "fairness", keys, table, facts, **extras)


def _shifts(context: Context, population: Any, rows: np.ndarray, names: list[str]) -> Iterator[Shift]:
    """How far each named column, or the risk, has shifted in these rows from the training data."""
    model = population.model
    outcomes = model.profiles[model.outcome]
    rows_before = sum(outcomes.counts.values()) + outcomes.missing or model.training.rows
    for name in names:
        if name != RISK:
            yield shift(model.column[name], model.profiles[name], rows_before, population.cases.cells[name][rows])
        elif marks := model.training.risks or (population.is_training_table and percentiles_of(population.risks)):
            yield shift(column_of(context, RISK), Profile(percentiles=marks), rows_before, population.risks[rows])


def _profiled(context: Context, version: Version | None, population: Any) -> list[str]:
    """The risk, and the columns that training kept a profile of. Dates are left out, as later cases always differ."""
    model = version.file.model if version else context.scoring
    at_hand = (name for name in model.profiles if name in population.cases.cells and name != model.outcome)
    return [RISK, *(name for name in at_hand if model.column[name].holds != "date")]


def drift(context: Context, command: Drift) -> Answer:
    if context.model.causal:
        raise Unanswerable("needs_cam")
    cohort, table, version = as_recorded(context, command), [], None
    named = [name for node in command.nodes for name in ([node] if node == RISK else context.columns_under([node]))]
    for segment in segments_of(context, cohort, command):
        version, population, rows = cohort.portfolio.as_scored(segment.rows)
        if not set(named) <= set(_profiled(context, version, population)):
            version, population, rows = cohort.portfolio.as_one_model(segment.rows, is_today=True)
        profiled = _profiled(context, version, population)
        for name in (name for name in named if name not in profiled):
            raise Unanswerable("date_drift" if context.model.column[name].holds == "date" else "no_profile", name=name)
        names = named or [name for name in profiled if name not in command.arguments.splits]
        found = sorted(_shifts(context, population, rows, names), key=lambda found: -found.psi)
        table += [
            row_of(context, command, segment, **asdict(moved), rank=rank)
            | ({"version": version.name} if version else {})
            for rank, moved in enumerate(found, 1)
        ]
    if not table:
        raise Unanswerable("no_profile", name=RISK)
    most = command.top or (len(table) if named else _SHIFTS_OF_A_SEGMENT if command.by else _SHIFTS_SHOWN)
    shown = [row for row in table if row["rank"] <= most]
    facts = {"top": command.top, "some_shift": SOME_SHIFT, "large_shift": LARGE_SHIFT, "is_named": bool(named)}
    facts |= {"shown": shown, "is_training_table": cohort.portfolio.is_training_table}
    return table_answer(
        context.after(listed=(), listed_cases=()),
        cohort,
        "drift",
        command,
        table,
        facts,
        rows=[ListedRow(row["segment"].group, () if row["column"] == RISK else (row["column"],)) for row in shown],
        chart=group_charts.drift(context, command.breakdown, table, shown),
        speaker=None if command.by else context.under(version),
        basis=("versions",) if command.by else ("version",),
    )


ROUTES = (
    Route(Rates, rates),
    Route(Cutoff, cutoff),
    Route(Fairness, fairness),
    Route(Drift, drift),
    Route(Decision, rates, "breakdown"),
    Route(Labels, rates, "breakdown"),
)
