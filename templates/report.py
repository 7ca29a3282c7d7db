"""One self-contained page about a model."""

import numpy as np

from ..explainers.population import Population
from ..explainers.scoring import Scorer
from ..models.cases import Cases
from ..models.learning.auc import curves
from ..models.protocol import RiskModel
from . import plots
from .renderer import Renderer


def report_page(model: RiskModel, cases: Cases | None, name: str) -> str:
    renderer = Renderer(model, model.cutoff)
    measured, source = model.training.validation, "validation"
    if cases and (population := Population(Scorer.of(model), cases)).outcomes is not None:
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
        has_cases=cases is not None,
        importance=plots.ranking({renderer.speech.label(node): size for node, size in importance.items()}),
        roc=plots.against_diagonal(measured.roc, "false positive rate", "true positive rate"),
        calibration=plots.against_diagonal(measured.calibration, "mean risk", "share of risky outcomes", marker="o"),
        shapes=[(node, plots.leaf(model, node, renderer.speech, cases and cases.cells[node])) for node in importance],
    )
