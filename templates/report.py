"""One self-contained page about a model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..explainers.population import Population
from ..explainers.scoring import Scorer
from ..models.cases.typed import Cases
from ..models.learning.auc import curves
from . import plots
from .grids import blocks
from .page import drawn
from .renderer import Renderer


def report_page(scorer: Scorer, cases: Cases | None, name: str, answers: Sequence[tuple[str, str, Any]]) -> str:
    """`answers` hold the intent, the text and the pictures of an analyst's questions."""
    model, renderer = scorer.model, Renderer(scorer.model, scorer.cutoff)
    measured, source = model.training.validation, "validation"
    if cases and (population := Population(scorer, cases)).outcomes is not None:
        labelled = ~np.isnan(population.outcomes)
        if len(set(population.outcomes[labelled])) == 2:
            measured = curves(population.outcomes[labelled] == 1, population.logits[labelled])
            source = "training" if population.is_training_table else "cases"
    importance = dict(sorted(model.training.importance.items(), key=lambda item: -item[1]))
    return renderer.page(
        "report.html",
        name=name,
        model=model,
        measured=measured,
        source=source,
        answers=[(intent, list(blocks(text)), pictures) for intent, text, pictures in answers],
        drawn=drawn(),
        has_cases=cases is not None,
        importance=importance,
        roc=plots.against_diagonal(measured.roc, "false positive rate", "true positive rate"),
        calibration=plots.against_diagonal(measured.calibration, "mean risk", "share of risky outcomes", marker="o"),
        shapes=[
            (node, plots.leaf(model, node, renderer.describer, cases and cases.cells[node])) for node in importance
        ],
    )
