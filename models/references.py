"""The references that a case is compared with: a strength for each leaf."""

import math

import numpy as np

from .cam import Strengths


def typical(strengths: Strengths) -> dict[str, float]:
    return {name: float(np.median(column)) for name, column in strengths.items()}


def average(strengths: Strengths) -> dict[str, float]:
    return {name: float(np.mean(column)) for name, column in strengths.items()}


def borderline(strengths: Strengths, logits: np.ndarray, cutoff_logit: float) -> dict[str, float] | None:
    """Means over the tenth of passing cases nearest the cut-off; None if no case passes."""
    passing = np.flatnonzero(logits <= cutoff_logit)
    if not len(passing):
        return None
    nearest = passing[np.argsort(-logits[passing], kind="stable")[: math.ceil(len(passing) / 10)]]
    return average({name: column[nearest] for name, column in strengths.items()})
