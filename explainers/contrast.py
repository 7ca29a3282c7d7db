"""A feature's effect on one case, put as people ask for it: what the risk would be with a usual value instead."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..models.columns.column import Value
from ..models.protocol import RiskModel
from .scoring import NEGLIGIBLE, Case, Scorer, Side
from .shares import TRIVIAL, is_beaten_only_by_a_gap
from .sweep import Sweep, ordinary_categories

_PERCENTILES_TRIED = (50, 40, 60, 25, 75, 10, 90, 2, 98)
_CATEGORIES_TRIED = 30


@dataclass(frozen=True)
class Trial:
    """One feature at another value, and the case's risk then."""

    value: Value
    risk: float


@dataclass(frozen=True)
class Contrast:
    feature: str
    value: Value
    risk: float
    usual: Value
    """The median, or the commonest category."""
    side: Side | None
    size: Literal["none", "trivial", "real"]
    """The size of its share. It is `none` only if no value that was tried would change the risk either."""
    instead: Trial | None
    """The most usual value that shows the share: a safer one if the case's value raised the risk, and the reverse."""
    furthest: Trial | None
    """The value that would move the risk most."""
    is_usual_at_odds: bool = False
    """The usual value does not bear the share out, as can happen because shares are not measured against it."""
    is_best: bool = False
    """Its share is toward risk, but only a gap would lower the risk."""


def common_values(model: RiskModel, name: str) -> list[Value]:
    """Values to try for a feature, starting with its median or commonest category."""
    profile = model.profiles[name]
    if model.column[name].is_numeric:
        return list(dict.fromkeys(profile.percentiles[at] for at in _PERCENTILES_TRIED))
    return [
        *sorted(ordinary_categories(model, name), key=lambda category: -profile.counts[category])[:_CATEGORIES_TRIED]
    ]


def contrast(scorer: Scorer, case: Case, name: str) -> Contrast:
    model, verdict, value = scorer.model, scorer.verdict(case), case.get(name)
    share, values = model.shares_of(case, scorer.reference)[name], common_values(model, name) or [value]
    logits = Sweep(scorer, case).logits(name, values)
    gaps = verdict.logit - logits
    trials = [Trial(other, float(risk)) for other, risk in zip(values, model.risks(logits), strict=True)]
    is_real = abs(share) >= TRIVIAL
    if is_real:
        toward = gaps * np.sign(share)
        fitting = toward >= min(abs(share) / 2, 2 * TRIVIAL, max(toward.max(), NEGLIGIBLE))
    else:  # Beside a trivial share, a large difference would read as a contradiction.
        fitting = (np.abs(gaps) < 2 * TRIVIAL) & (np.arange(len(gaps)) == 0)
    instead = next((trial for trial, fits in zip(trials, fitting, strict=True) if fits and trial.value != value), None)
    can_move = np.abs(gaps).max() > NEGLIGIBLE
    return Contrast(
        name,
        value,
        verdict.risk,
        values[0],
        None if abs(share) <= NEGLIGIBLE else "risky" if share > 0 else "safe",
        "real" if is_real else "trivial" if can_move or abs(share) > NEGLIGIBLE else "none",
        instead,
        max(trials, key=lambda trial: abs(trial.risk - verdict.risk)) if can_move else None,
        bool(abs(share) > NEGLIGIBLE and gaps[0] * np.sign(share) < (NEGLIGIBLE if is_real else -NEGLIGIBLE)),
        share > NEGLIGIBLE and is_beaten_only_by_a_gap(scorer, case, name),
    )
