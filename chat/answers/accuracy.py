"""How well the model does on cases whose outcome is known."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...explainers.cohorts import RISK, Filter, Group
from ...explainers.cutoffs import CutoffCurve
from ...explainers.performance import Performance as Measured
from ...explainers.performance import mistake_patterns, performance, score_metrics, surest_mistakes
from ...explainers.population import stored_importance
from ...explainers.portfolio import APPROVED, UNDECIDED
from ...explainers.segments import Segment, crossed
from ...models.learning.auc import roc_points
from ..commands.groups import within
from ..commands.many_cases import Mistakes, Performance
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from ..dialogue.state import ListedRow
from . import group_charts
from .answer import Answer, Route
from .members import Cohort, as_recorded, cohort_answer, row_of, segments_of, split_by, table_answer

_IN_THE_TABLE = ("auc", "gini", "ks", "brier", "false_positive_rate", "false_negative_rate", "accuracy")
_RATES_IN_WORDS = 0.05, 0.1, 0.2, 0.3, 0.5
_MOST_BANDS, _FEWEST_IN_A_BAND = 10, 20


def _labelled(cohort: Cohort) -> Cohort:
    """The part of the cohort whose true outcome is recorded."""
    truths = cohort.portfolio.truths
    if truths is None or not len(rows := cohort.rows[~np.isnan(truths[cohort.rows])]):
        raise Unanswerable("no_outcomes")
    return cohort.among(rows)


def _measured(portfolio: Any, segment: Segment) -> tuple[Measured, dict[str, Any]]:
    """A segment's performance, and the figures for its row of the table."""
    truth, risks, outcomes = (
        portfolio.truths[segment.rows] == 1,
        *(v[segment.rows] for v in (portfolio.risks, portfolio.outcomes)),
    )
    errors = performance(truth[outcomes != UNDECIDED], outcomes[outcomes != UNDECIDED] > APPROVED)
    found = replace(errors, rows=segment.size, **score_metrics(truth, portfolio.scores[segment.rows], risks))
    figures = {name: getattr(found, name) for name in _IN_THE_TABLE}
    return found, figures | {"mean_risk": float(risks.mean()), "bad_rate": float(truth.mean())}


def _bands(context: Context, labelled: Cohort, command: Performance) -> tuple[Performance, list[dict[str, Any]]]:
    """The breakdown and the rows of calibration: bands of risk of equal size, within each group if there are any."""
    if command.by_2:
        raise Unanswerable("too_many_ways", name=RISK)
    risks, truths = labelled.portfolio.risks, labelled.portfolio.truths
    count = int(np.clip(labelled.size // _FEWEST_IN_A_BAND, 1, _MOST_BANDS))
    edges = np.quantile(risks[labelled.rows], np.linspace(0, 1, count + 1)[1:-1], method="lower").tolist() or [1.0]
    chosen = [edge for edge in command.edges if edge.feature == RISK]
    bands = split_by(context, labelled, RISK, chosen or [Filter(RISK, ">", edge) for edge in edges], bool(chosen))
    keys = Performance(by=RISK) if command.by in (None, RISK) else Performance(by=command.by, by_2=RISK)
    bands = crossed(segments_of(context, labelled, command), bands, labelled.total) if keys.by_2 else bands
    return keys, [
        row_of(context, keys, band, mean_risk=float(risks[band.rows].mean()), bad_rate=float(truths[band.rows].mean()))
        for band in bands
    ]


def _calibration(context: Context, command: Performance) -> Answer:
    labelled = _labelled(cohort := as_recorded(context, command))
    (keys, table), known = _bands(context, labelled, command), _with_an_outcome(context, labelled, cohort)
    facts = {"labelled": labelled.size, "is_training_table": cohort.portfolio.is_training_table}
    rows = [ListedRow(within(known, row["segment"].group)) for row in table]
    chart = group_charts.calibration(context, keys.breakdown, table)
    return table_answer(context, cohort, "calibration", keys, table, facts, rows=rows, chart=chart, basis=("risks",))


def _truths_and_scores(labelled: Cohort, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    truths: Any = labelled.portfolio.truths
    return truths[rows] == 1, labelled.portfolio.scores[rows]


def _roc(context: Context, cohort: Cohort, labelled: Cohort, found: Measured) -> Answer:
    """The table holds the curve, and the words give a few round cut-offs along it."""
    curve, whole = roc_points(*_truths_and_scores(labelled, labelled.rows)), Segment(None, labelled.rows)
    table = [row_of(context, Performance(), whole, false_positive_rate=x, true_positive_rate=y) for x, y in curve]
    facts = {"labelled": labelled.size, "is_training_table": cohort.portfolio.is_training_table, "auc": found.auc}
    truths: Any = labelled.portfolio.truths
    cutoffs = CutoffCurve(labelled.portfolio.risks[labelled.rows], truths[labelled.rows])
    facts["points"] = cutoffs.along_the_roc(_RATES_IN_WORDS)
    chart = group_charts.roc(context, curve, found)
    return table_answer(context, cohort, "roc", Performance(), table, facts, chart=chart, basis=("risks",))


def metrics(context: Context, command: Performance | Mistakes) -> Answer:
    """The performance on the cohort, or on each segment if the command breaks it down `by` a column."""
    form = command.form if isinstance(command, Performance) else ""
    if form == "calibration":
        return _calibration(context, Performance.of(command.arguments))
    facts, portfolio = {"validation": context.scoring.training.validation, "found": None}, context.resources.portfolio
    if command.group == Group() and not command.by and (portfolio is None or portfolio.truths is None):
        chart = group_charts.stored_roc(context) if form else None
        return cohort_answer(context, None, "performance", facts | {"by": None}, chart=chart)
    cohort = as_recorded(context, command)
    labelled, portfolio, basis = _labelled(cohort), cohort.portfolio, ("outcomes", "risks")
    measured = [(segment, *_measured(portfolio, segment)) for segment in segments_of(context, labelled, command)]
    table = [row_of(context, command, segment, **figures) for segment, _, figures in measured]
    facts |= {"is_training_table": portfolio.is_training_table, "labelled": labelled.size}
    known = _with_an_outcome(context, labelled, cohort)
    if command.by:
        curves = [(segment, *_truths_and_scores(labelled, segment.rows)) for segment, *_ in measured if form]
        by_gini = group_charts.by_segment(context, command.breakdown, table, "gini")
        chart = group_charts.roc_by(context, command.breakdown, curves) if form else by_gini
        rows = [ListedRow(within(known, segment.group)) for segment, *_ in measured]
        return table_answer(
            context, cohort, "performance_by", command, table, facts, rows=rows, chart=chart, basis=basis
        )
    if form and measured[0][1].auc is not None:
        return _roc(context, cohort, labelled, measured[0][1])
    bands = _bands(context, labelled, Performance())[1]
    bins = [(row["mean_risk"], row["bad_rate"]) for row in bands]
    versions = portfolio.versions_of(cohort.rows)
    speaker = context.under(versions[0]) if len(versions) == 1 else context
    facts |= {"found": measured[0][1], "calibration": bins, "validation": speaker.scoring.training.validation}
    rows = [ListedRow(within(known, row["segment"].group)) for row in bands]
    shown = {
        "chart": group_charts.calibration(context, RISK, bands),
        "rows": rows,
        "more_tables": {"calibration": bands},
    }
    facts["bands"] = bands
    return table_answer(context, cohort, "performance", command, table, facts, speaker=speaker, basis=basis, **shown)


def _with_an_outcome(context: Context, labelled: Cohort, cohort: Cohort) -> Group:
    """The filter that leaves out the cohort's cases whose true outcome is not known."""
    target = context.model.outcome
    known = context.model.profiles[target].counts if labelled.size < cohort.size else ()
    return Group(tuple(Filter(target, "=", outcome) for outcome in known if outcome in labelled.cells(target)))


def mistakes(context: Context, command: Mistakes) -> Answer:
    model, cohort = context.scoring, as_recorded(context, command)
    rows, portfolio = _labelled(cohort).decided.rows, cohort.portfolio
    truth, predicted, cases = portfolio.truths[rows] == 1, portfolio.outcomes[rows] > APPROVED, portfolio.cases
    important = {found.feature: cases.cells[found.feature] for found in stored_importance(context.scorer)[:25]}
    is_the_models = (truth != predicted) & (predicted == portfolio.is_risky[rows])  # A rule's mistake has no margin.
    examples = [cases.id_at(rows[at]) for at in surest_mistakes(is_the_models, portfolio.margins[rows])]
    facts = {
        "found": performance(truth, predicted),
        "patterns": mistake_patterns(model.column, important, rows, truth != predicted),
        "examples": examples,
    }
    listed = context.after(listed=(), focus=None, listed_cases=tuple(examples))
    return cohort_answer(listed, cohort, "mistakes", facts, basis=("outcomes",))


ROUTES = (Route(Performance, metrics), Route(Mistakes, mistakes), Route(Mistakes, metrics, "breakdown"))
