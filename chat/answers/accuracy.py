"""How well the model does on cases whose outcome is known."""

from typing import Any

import numpy as np

from ...explainers.cohorts import Group
from ...explainers.performance import Performance as Measured
from ...explainers.performance import mistake_patterns, performance, surest_mistakes
from ...explainers.population import stored_importance
from ...explainers.segments import Segment
from ...models.learning.auc import calibration
from ..commands.many_cases import Mistakes, Performance
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from . import charts
from .answer import Answer, Route
from .members import Cohort, as_recorded, cohort_answer, row_of, segments_of

_IN_THE_TABLE = ("auc", "gini", "ks", "brier", "false_positive_rate", "false_negative_rate", "accuracy")


def _labelled(cohort: Cohort) -> Cohort:
    """The part of the cohort whose true outcome is recorded."""
    outcomes = cohort.population.outcomes
    if outcomes is None or not len(rows := cohort.rows[~np.isnan(outcomes[cohort.rows])]):
        raise Unanswerable("no_outcomes")
    return Cohort(cohort.group, cohort.population, rows)


def _measured(population: Any, segment: Segment) -> tuple[Measured, dict[str, Any]]:
    """A segment's performance, and the figures for its row of the table."""
    truth, risks = population.outcomes[segment.rows] == 1, population.risks[segment.rows]
    found = performance(truth, population.is_risky[segment.rows], (population.logits[segment.rows], risks))
    figures = {name: getattr(found, name) for name in _IN_THE_TABLE}
    return found, figures | {"mean_risk": float(risks.mean()), "bad_rate": float(truth.mean())}


def metrics(context: Context, command: Performance | Mistakes) -> Answer:
    """The model's performance on the cohort, or on each segment if the command breaks it down `by` a column."""
    facts = {"validation": context.scoring.training.validation, "found": None, "by": command.by}
    population = context.resources.population
    if command.group == Group() and not command.by and (population is None or population.outcomes is None):
        return cohort_answer(context, None, "performance", facts)
    cohort = as_recorded(context, command)
    labelled, population = _labelled(cohort), cohort.population
    measured = [(segment, *_measured(population, segment)) for segment in segments_of(context, labelled, command.by)]
    table = [row_of(context, command.by, segment, **figures) for segment, _, figures in measured]
    facts |= {"is_training_table": population.is_training_table, "labelled": labelled.size}
    if command.by:
        return cohort_answer(context, cohort, "performance_by", facts, table=table)
    bins = calibration(population.outcomes[labelled.rows] == 1, population.risks[labelled.rows])
    chart = charts.calibration(context, bins)
    return cohort_answer(
        context, cohort, "performance", facts | {"found": measured[0][1], "calibration": bins}, table=table, chart=chart
    )


def mistakes(context: Context, command: Mistakes) -> Answer:
    model, cohort = context.scoring, as_recorded(context, command)
    rows, population = _labelled(cohort).rows, cohort.population
    truth, predicted, cases = population.outcomes[rows] == 1, population.is_risky[rows], population.cases
    important = {found.feature: cases.cells[found.feature] for found in stored_importance(context.scorer)[:25]}
    surest = surest_mistakes(truth != predicted, population.logits[rows] - context.scorer.cutoff_logit)
    facts = {
        "found": performance(truth, predicted),
        "patterns": mistake_patterns(model.column, important, rows, truth != predicted),
        "examples": [cases.id_at(rows[at]) for at in surest],
    }
    return cohort_answer(context, cohort, "mistakes", facts)


ROUTES = (Route(Performance, metrics), Route(Mistakes, mistakes), Route(Mistakes, metrics, "breakdown"))
