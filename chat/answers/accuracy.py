"""The model's record on cases whose outcome is known."""

from typing import Any

import numpy as np

from ...explainers.cohorts import Group
from ...explainers.performance import Performance as Measured
from ...explainers.performance import mistake_patterns, performance, surest_mistakes
from ...explainers.population import stored_importance
from ...explainers.segments import Segment
from ...models.learning.auc import calibration
from ..answer import Answer, Fault
from ..commands import Mistakes, Performance
from ..scene import Scene
from . import pictures
from .members import Cohort, about, as_recorded, row_of, segments_of

_IN_THE_TABLE = ("auc", "gini", "ks", "brier", "false_positive_rate", "false_negative_rate", "accuracy")


def _labelled(cohort: Cohort) -> Cohort:
    outcomes = cohort.population.outcomes
    if outcomes is None or not len(rows := cohort.rows[~np.isnan(outcomes[cohort.rows])]):
        raise Fault("no_outcomes")
    return Cohort(cohort.group, cohort.population, rows)


def _measured(population: Any, segment: Segment) -> tuple[Measured, dict[str, Any]]:
    truth, risks = population.outcomes[segment.rows] == 1, population.risks[segment.rows]
    found = performance(truth, population.is_risky[segment.rows], (population.logits[segment.rows], risks))
    figures = {name: getattr(found, name) for name in _IN_THE_TABLE}
    return found, figures | {"mean_risk": float(risks.mean()), "bad_rate": float(truth.mean())}


def metrics(scene: Scene, command: Performance | Mistakes) -> Answer:
    facts = {"validation": scene.scoring.training.validation, "found": None, "by": command.by}
    population = scene.setting.population
    if command.group == Group() and not command.by and (population is None or population.outcomes is None):
        return about(scene, None, "performance", facts)
    cohort = as_recorded(scene, command)
    labelled, population = _labelled(cohort), cohort.population
    each = [(own, *_measured(population, own)) for own in segments_of(scene, labelled, command.by)]
    table = [row_of(scene, command.by, segment, **figures) for segment, _, figures in each]
    facts |= {"is_training_table": population.is_training_table, "labelled": labelled.size}
    if command.by:
        return about(scene, cohort, "performance_by", facts, table=table)
    bins = calibration(population.outcomes[labelled.rows] == 1, population.risks[labelled.rows])
    picture = pictures.calibration(scene, bins)
    return about(
        scene, cohort, "performance", facts | {"found": each[0][1], "calibration": bins}, table=table, picture=picture
    )


def mistakes(scene: Scene, command: Mistakes) -> Answer:
    model, cohort = scene.scoring, as_recorded(scene, command)
    rows, population = _labelled(cohort).rows, cohort.population
    truth, predicted, cases = population.outcomes[rows] == 1, population.is_risky[rows], population.cases
    weighty = {found.feature: cases.cells[found.feature] for found in stored_importance(scene.scorer)[:25]}
    surest = surest_mistakes(truth != predicted, population.logits[rows] - scene.scorer.cutoff_logit)
    facts = {
        "found": performance(truth, predicted),
        "patterns": mistake_patterns(model.column, weighty, rows, truth != predicted),
        "examples": [cases.id_at(rows[at]) for at in surest],
    }
    return about(scene, cohort, "mistakes", facts)
