"""The background: made-up rows that stand for the sample in a model's file, so that the file holds nobody's row."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

ROWS = 100
_MOST_BANDS, _LEAST_ROWS_IN_A_BAND = 10, 50
_DRAWS, _RESHUFFLES = 16, 50


def evenly_spaced(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of `count` of these values, at even steps from the lowest to the highest."""
    return np.argsort(values, kind="stable")[((np.arange(count) + 0.5) * len(values) / count).astype(int)]


def _row_hashes(columns: Mapping[str, Any]) -> np.ndarray:
    return pd.util.hash_pandas_object(pd.DataFrame(dict(columns)), index=False).to_numpy()  # pyright: ignore


def background_of(
    cells: Mapping[str, Any], logits: np.ndarray, score: Callable[[dict[str, Any]], np.ndarray]
) -> dict[str, Any]:
    """Rows in which each column holds its percentiles, shuffled.

    The shuffle follows a different random row of the sample for every cell. The rows that one background row follows
    have a like risk, which keeps most of how columns go together. Of several draws, the one whose mean logit is nearest
    to the sample's is taken.
    """
    random = np.random.default_rng(0)
    bands = np.array_split(
        np.argsort(logits, kind="stable"), int(np.clip(len(logits) // _LEAST_ROWS_IN_A_BAND, 1, _MOST_BANDS))
    )
    counts = [len(part) for part in np.array_split(range(ROWS), len(bands))]
    keys = {name: getattr(column, "codes", column) for name, column in cells.items()}
    percentiles = {name: cells[name][evenly_spaced(key, ROWS)] for name, key in keys.items()}
    real_rows = pd.Index(_row_hashes(cells)).unique()

    def draw() -> dict[str, Any]:
        ranks = {}
        for name, key in keys.items():
            followed = np.concatenate([random.choice(band, count) for band, count in zip(bands, counts, strict=True)])
            ranks[name] = np.lexsort((random.random(ROWS), key[followed])).argsort()
        rows = {}
        for _ in range(_RESHUFFLES):
            rows = {name: percentiles[name][rank] for name, rank in ranks.items()}
            is_real = real_rows.get_indexer(_row_hashes(rows)) >= 0
            # With a few columns of few values, nearly every combination is somebody's, and none tells of anybody.
            if not is_real.any() or is_real.mean() > 0.9:
                break
            for row in np.flatnonzero(is_real):
                rank, other = ranks[list(ranks)[random.integers(len(ranks))]], random.integers(ROWS)
                rank[[row, other]] = rank[[other, row]]
        return rows

    return min((draw() for _ in range(_DRAWS)), key=lambda rows: abs(score(rows).mean() - logits.mean()))
