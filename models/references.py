"""The references that a case is compared with: each sums up many encoded rows in one number for each column."""

import math
from collections.abc import Mapping

import numpy as np

from .protocol import Reference


def typical(columns: Mapping[str, np.ndarray]) -> Reference:
    return {name: float(np.median(1.0 * column)) for name, column in columns.items()}


def average(columns: Mapping[str, np.ndarray]) -> Reference:
    return {name: float(np.mean(column)) for name, column in columns.items()}


def borderline_rows(logits: np.ndarray, cutoff_logit: float) -> np.ndarray:
    """The tenth of passing cases nearest the cut-off, the nearest first."""
    passing = np.flatnonzero(logits <= cutoff_logit)
    return passing[np.argsort(-logits[passing], kind="stable")[: math.ceil(len(passing) / 10)]]
