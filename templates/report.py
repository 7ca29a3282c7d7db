"""One self-contained page about a model."""

import base64
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice
from typing import Any

import numpy as np

from ..explainers.population import Population
from ..explainers.scoring import Scorer
from ..models.cases.typed import Cases
from ..models.learning.auc import curves
from ..models.protocol import RiskModel
from .grids import blocks
from .page import drawn
from .pictures import of_models, svg
from .pictures.kinds import Picture
from .renderer import Renderer


@dataclass(frozen=True)
class Finding:
    """The answer to one of an analyst's questions."""

    section: str
    text: str
    pictures: Sequence[Picture]
    is_in_the_summary: bool


@dataclass(frozen=True)
class Reviewed:
    """The cases that the findings are about."""

    name: str
    """Empty for a database."""
    rows: int
    days: np.ndarray
    is_training_table: bool


def _embedded(picture: Picture, width: int) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.drawn(picture, width, False).encode()).decode()


def report_page(
    renderer: Renderer,
    scorer: Scorer,
    cases: Cases | None,
    name: str,
    reviewed: Reviewed | None,
    findings: Sequence[Finding],
    definitions: Sequence[str],
) -> str:
    """The curves and the shapes are drawn on `cases`, or else on what the model's file holds."""
    model = scorer.model
    measured, source = model.training.validation, "validation"
    if cases and (population := Population(scorer, cases)).outcomes is not None:
        labelled = ~np.isnan(population.outcomes)
        if len(set(population.outcomes[labelled])) == 2:
            measured = curves(population.outcomes[labelled] == 1, population.logits[labelled])
            source = "training" if population.is_training_table else "cases"
    answers = defaultdict(list)
    for found in findings:
        answers[found.section].append((blocks(found.text), found.pictures))
    importance = dict(sorted(model.training.importance.items(), key=lambda item: -item[1]))
    named = {kind: of_models.words(renderer, kind, group="", auc=measured.auc) for kind in ("auc", "band")}
    shapes = (of_models.general_effect(renderer, model, node, _cells(model, node, cases)) for node in importance)
    return renderer.page(
        "report.html",
        name=name,
        model=model,
        measured=measured,
        source=source,
        today=date.today(),
        reviewed=reviewed,
        span=(float(reviewed.days.min()), float(reviewed.days.max())) if reviewed and len(reviewed.days) else None,
        summary=[(found.section, found.text.partition("\n")[0]) for found in findings if found.is_in_the_summary],
        answers=dict(answers),
        definitions=definitions,
        drawn=drawn(),
        has_cases=cases is not None,
        embedded=_embedded,
        importance=of_models.importance(renderer, dict(islice(importance.items(), 40)), sum(importance.values())),
        roc=measured.roc and of_models.roc(renderer, {named["auc"]: measured.roc}),
        calibration=measured.calibration and of_models.calibration(renderer, {named["band"]: measured.calibration}),
        shapes=list(shapes),
    )


def _cells(model: RiskModel, name: str, cases: Cases | None) -> Any:
    """A column's values in the cases or, without any, the percentiles that the model's file holds."""
    return cases.cells[name] if cases else np.array(model.profiles[name].percentiles)
