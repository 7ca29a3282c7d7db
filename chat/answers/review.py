"""An analyst's questions: rates, reasons, cut-offs, fairness and drift."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from ...explainers import fairness as fair
from ...explainers.cohorts import RISK, Group, select
from ...explainers.cutoffs import Ladder
from ...explainers.drift import Shift, shift
from ...explainers.population import thinned
from ...explainers.segments import Segment
from ...models.columns import Profile, percentiles_of
from ...models.traits import trait_of
from ...models.wrapping.origin import as_risk
from ..answer import Answer, Fault, Unsure
from ..commands import Count, Cutoff, Decision, Drift, Fairness, Labels, Rates, Reasons, WhatIf, built
from ..scene import Scene
from ..state import Listed
from . import pictures
from .members import Cohort, about, as_recorded, cohort_of, column_of, most_reasons, need_a_cutoff, row_of, segments_of

_REASONS_SHOWN, _REASONS_OF_A_SEGMENT = 10, 3
_LARGEST_COST = 10_000


def _outcomes(cohort: Cohort, rows: np.ndarray) -> np.ndarray | None:
    return None if cohort.population.outcomes is None else cohort.population.outcomes[rows]


def rates(scene: Scene, command: Rates | Decision | WhatIf | Count | Labels) -> Answer:
    need_a_cutoff(scene)
    cohort, table = cohort_of(scene, command.group), []
    for segment in segments_of(scene, cohort, command.by):
        found, outcomes = cohort.population.decisions(segment.rows, command.changes), _outcomes(cohort, segment.rows)
        known = np.empty(0) if outcomes is None or command.changes else outcomes[~np.isnan(outcomes)]
        figures = {"approval_rate": (found.rows - found.risky) / found.rows, "mean_risk": found.mean_risk}
        figures |= {"bad_rate": float(known.mean()) if len(known) else None, "approved": found.rows - found.risky}
        if command.changes:
            figures["approval_rate_as_recorded"] = 1 - float(cohort.population.is_risky[segment.rows].mean())
        table.append(row_of(scene, command.by, segment, **figures, outcomes=len(known)))
    picture = pictures.by_segment(scene, command.by, table, "approval_rate")
    return about(scene, cohort, "rates", {"by": command.by, "changes": command.changes}, table=table, picture=picture)


def reasons(scene: Scene, command: Reasons) -> Answer:
    need_a_cutoff(scene)
    cohort, inputs, table = as_recorded(scene, command), scene.model.inputs, []
    named, population = scene.columns_under(command.nodes), cohort.population
    if unscored := [name for name in named if name not in inputs]:
        raise Fault("no_reason", name=unscored[0])
    if not len(risky := cohort.rows[population.is_risky[cohort.rows]]):
        raise Fault("none_risky", cohort=cohort)
    counted = Cohort(cohort.group, population, thinned(risky, most_reasons(population)))
    is_counted = np.zeros(cohort.total, bool)
    is_counted[counted.rows] = True
    for segment in segments_of(scene, cohort, command.by):
        own = Segment(segment.value, segment.rows[is_counted[segment.rows]], segment.high)
        ranks = population.reasons(own.rows) + 1
        main, among = (np.bincount(at.ravel(), minlength=len(inputs) + 1)[1:].tolist() for at in (ranks[0], ranks))
        found = sorted(zip(inputs, main, among, strict=True), key=lambda item: (-item[1], -item[2]))
        table += [
            row_of(scene, command.by, own, node=node, main=first, among_top=top, rank=rank)
            for rank, (node, first, top) in enumerate(found, 1)
            if own.size and (node in named if named else top)
        ]
    most = len(inputs) if named else command.top or (_REASONS_OF_A_SEGMENT if command.by else _REASONS_SHOWN)
    shown = [row for row in table if row["rank"] <= most]
    facts = {"by": command.by, "shown": shown, "risky": len(risky), "counted": counted.size, "is_named": bool(named)}
    if command.by:
        return about(scene, cohort, "reasons", facts, table=table)
    listed = Scene(scene.setting, scene.listing([Listed(row["node"]) for row in shown]))
    return about(listed, cohort, "reasons", facts, table=table, picture=pictures.by_node(scene, shown, "node", "main"))


def _cutoff_asked_for(scene: Scene, command: Cutoff, ladder: Ladder) -> float:
    figure, origin = command.figure, scene.model.scoring and scene.model.scoring.origin
    if figure is None:
        return need_a_cutoff(scene)
    if not command.form and figure > 1 and origin and origin.scale:
        return as_risk(figure, origin.scale)
    if not 0 < figure <= (_LARGEST_COST if command.form == "cost" else 1):
        raise Fault("no_such_aim", aim=command.form, most=_LARGEST_COST)
    if command.form == "bad" and not ladder.has_outcomes:
        raise Fault("no_outcomes")
    seek = {"approve": ladder.approving, "cost": ladder.cheapest, "bad": ladder.within, "": float}[command.form]
    if (found := seek(figure)) is None:
        raise Fault("no_such_bad_rate", rate=figure)
    return found


def cutoff(scene: Scene, command: Cutoff) -> Answer:
    in_force, cohort = need_a_cutoff(scene), as_recorded(scene, command)
    risks, is_risky = cohort.population.risks, cohort.population.is_risky
    ladder = Ladder(risks[cohort.rows], _outcomes(cohort, cohort.rows))
    asked = _cutoff_asked_for(scene, command, ladder)
    whole, tried = Segment(None, cohort.rows), dict.fromkeys([asked, in_force, *ladder.spread()])
    table = [row_of(scene, None, whole, **asdict(ladder.at(own))) for own in tried]
    moving = (
        cohort.rows[(risks[cohort.rows] > asked) != is_risky[cohort.rows]] if asked != in_force else cohort.rows[:0]
    )
    outcomes, cases = _outcomes(cohort, moving), cohort.population.cases
    nearest = [cases.id_at(int(row)) for row in moving[np.argsort(np.abs(risks[moving] - in_force), kind="stable")[:5]]]
    facts = {"by": command.by, "aim": command.form, "wanted": command.figure, "asked": table[0]}
    facts |= {"now": ladder.at(in_force), "moving": len(moving), "nearest": nearest}
    facts["moving_bad"] = None if outcomes is None else int(np.nansum(outcomes))
    if command.by:
        ladders = (
            (own, Ladder(risks[own.rows], _outcomes(cohort, own.rows)))
            for own in segments_of(scene, cohort, command.by)
        )
        table = [
            row_of(
                scene, command.by, segment, **asdict(own.at(asked)), approval_rate_now=own.at(in_force).approval_rate
            )
            for segment, own in ladders
        ]
    picture = pictures.trade_off(scene, table) if ladder.has_outcomes and not command.by else None
    scene = scene.after(listed=(), focus=None, listed_cases=tuple(nearest)) if nearest else scene
    return about(scene, cohort, "cutoff", facts, table=table, picture=picture)


def traits_of(scene: Scene) -> list[str]:
    """The columns that fairness is likeliest to be asked of."""
    held = scene.setting.population.cases.cells if scene.setting.population else {}
    columns = (column for name, column in scene.model.column.items() if name in held and name != scene.model.outcome)
    return [column.name for column in columns if column.kind == "protected" or trait_of(scene.model, column.name)]


def _groups_compared(scene: Scene, cohort: Cohort, name: str, group: Group) -> list[Segment]:
    split = Group(tuple(condition for condition in group.filters if condition.feature == name))
    if not split.where or not column_of(scene, name).is_numeric:
        return segments_of(scene, cohort, name)
    inside = np.zeros(cohort.size, bool)
    inside[select(scene.model.column, {name: cohort.cells(name)}, inside, split)] = True
    return segments_of(scene, cohort, name, inside)


def fairness(scene: Scene, command: Fairness) -> Answer:
    need_a_cutoff(scene)
    names = command.nodes or traits_of(scene)
    if len(names) != 1 or names[0] in scene.model.concepts:
        if len(names) > 1 and not set(names) & set(scene.model.concepts):
            raise Unsure(tuple((built(Fairness, command.fields | {"nodes": (name,)}),) for name in names[:5]))
        raise Fault("which_column", built(Fairness, command.fields | {"nodes": ()}))
    [name], by = names, command.by
    cohort = as_recorded(scene, built(Fairness, command.fields | {"group": command.group.without(names)}))
    population, table = cohort.population, []
    for within in segments_of(scene, cohort, by):
        groups = _groups_compared(scene, Cohort(cohort.group, population, within.rows), name, command.group)
        of_its_own = {"within": within.stored(column_of(scene, by)), "outer": within} if by else {}
        found = fair.standings(groups, population.is_risky, population.outcomes)
        table += [
            row_of(scene, name, group, **asdict(own), **of_its_own) for group, own in zip(groups, found, strict=True)
        ]
    groups = _groups_compared(scene, cohort, name, command.group)
    others = [scene.model.column[own] for own in scene.model.inputs if own != name]
    facts: dict[str, Any] = {"name": name, "by": by, "ends": None, "gap": (), "floor": fair.FOUR_FIFTHS}
    facts["proxies"] = list(fair.proxies(groups, others, population.cases.cells).items())[:4]
    if pair := fair.ends(groups, population.is_risky):
        approved = [~population.is_risky[group.rows] for group in pair]
        facts["ends"] = [(group, float(own.mean())) for group, own in zip(pair, approved, strict=True)]
        facts["ratio"] = fair.ratio_of(*approved)
        facts["gap"] = fair.gap_between(population, pair[0].rows, pair[1].rows) if scene.model.scoring else ()
    picture = None if by else pictures.by_segment(scene, name, table, "approval_rate")
    return about(scene, cohort, "fairness", facts, table=table, picture=picture)


def _shifts(scene: Scene, cohort: Cohort, rows: np.ndarray, names: list[str]) -> Iterator[Shift]:
    model, population = scene.scoring, cohort.population
    outcomes = model.profiles[model.outcome]
    rows_before = sum(outcomes.counts.values()) + outcomes.missing or model.training.rows
    own = Cohort(cohort.group, population, rows)
    for name in names:
        if name != RISK:
            yield shift(model.column[name], model.profiles[name], rows_before, own.cells(name))
        elif marks := model.training.risks or (population.is_training_table and percentiles_of(population.risks)):
            yield shift(column_of(scene, RISK), Profile(percentiles=marks), rows_before, population.risks[rows])


def drift(scene: Scene, command: Drift) -> Answer:
    if scene.model.causal:
        raise Fault("needs_cam")
    cohort, model, table = as_recorded(scene, command), scene.scoring, []
    held = [name for name in model.profiles if name in cohort.population.cases.cells and name != model.outcome]
    names = list(scene.columns_under(command.nodes)) or [RISK, *held]
    if unknown := [name for name in names if name not in (RISK, *held)]:
        raise Fault("no_profile", name=unknown[0])
    names = [name for name in names if name != command.by] or names
    for segment in segments_of(scene, cohort, command.by):
        found = sorted(_shifts(scene, cohort, segment.rows, names), key=lambda own: -own.psi)
        table += [row_of(scene, command.by, segment, **asdict(own), rank=rank) for rank, own in enumerate(found, 1)]
    facts = {
        "by": command.by,
        "is_named": bool(command.nodes),
        "is_training_table": cohort.population.is_training_table,
    }
    picture = None if command.by else pictures.by_node(scene, table, "column", "psi")
    return about(scene, cohort, "drift", facts, table=table, picture=picture)
