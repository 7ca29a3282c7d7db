"""Permutation Shapley values over a model's input columns. The orders are seeded, so a case always gets the same."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from ..base.progress import advance

_CELLS_AT_ONCE = 2**21


def _joined(first: Any, second: Any) -> Any:
    return union_categoricals([first, second]) if isinstance(first, pd.Categorical) else np.concatenate([first, second])


def shapley(
    logits: Callable[[dict[str, Any]], np.ndarray], cases: Mapping[str, Any], background: Mapping[str, Any]
) -> np.ndarray:
    """A row of Shapley values for each case, which add up to its logit less the background's mean.

    Starting from each background row, the case's values go in one at a time, in a random order and then in its reverse.
    """
    width, (rows, starts) = len(cases), (len(next(iter(columns.values()))) for columns in (cases, background))
    ranks = np.random.default_rng(0).permuted(np.tile(np.arange(width), (starts, 1)), axis=1)
    ranks = np.vstack([ranks, width - 1 - ranks])
    start_of = np.tile(np.arange(starts), 2)[:, None]
    both = {name: _joined(background[name], cells) for name, cells in cases.items()}
    shares = np.empty((rows, width))
    for first in range(0, rows, size := max(_CELLS_AT_ONCE // (ranks.size * (width + 1)), 1)):
        case_rows = starts + np.arange(first, min(first + size, rows))[:, None, None]
        mixed = {
            name: cells[np.where(ranks[:, at, None] < np.arange(width + 1), case_rows, start_of).ravel()]
            for at, (name, cells) in enumerate(both.items())
        }
        steps = np.diff(logits(mixed).reshape(len(case_rows), len(ranks), width + 1), axis=2)
        shares[first : first + size] = np.take_along_axis(steps, ranks[None], axis=2).mean(axis=1)
        advance(len(case_rows))
    return shares
