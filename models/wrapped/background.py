"""The background: made-up rows that stand for the sample in a model's file, so that the file holds nobody's row."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

ROWS = 100
_MOST_BANDS, _LEAST_ROWS_IN_A_BAND = 10, 50
_MOST_ROUNDS, _NEAR_THE_MEAN = 40, 0.005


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
    have a like risk, which keeps most of how columns go together. Then pairs of rows swap values, until no row is a
    real one and the mean logit is the sample's.
    """
    random, order = np.random.default_rng(0), np.argsort(logits, kind="stable")
    bands = np.array_split(order, int(np.clip(len(logits) // _LEAST_ROWS_IN_A_BAND, 1, _MOST_BANDS)))
    counts = [len(part) for part in np.array_split(range(ROWS), len(bands))]
    sources = np.empty((ROWS, len(cells)), int)  # For each cell, the row of the sample that holds its value.
    for at, column in enumerate(cells.values()):
        keys = getattr(column, "codes", column)
        followed = np.concatenate([random.choice(band, count) for band, count in zip(bands, counts, strict=True)])
        sources[np.lexsort((random.random(ROWS), keys[followed])), at] = evenly_spaced(keys, ROWS)
    real_rows = pd.Index(_row_hashes(cells)).unique()

    def rows_from(sources: np.ndarray) -> dict[str, Any]:
        return {name: column[sources[:, at]] for at, (name, column) in enumerate(cells.items())}

    def judged(sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each row is a real one, and its logit."""
        return real_rows.get_indexer(_row_hashes(rows := rows_from(sources))) >= 0, score(rows)

    for _ in range(_MOST_ROUNDS):
        is_real, scores = judged(sources)
        excess = scores.sum() - ROWS * logits.mean()
        if not is_real.any() and abs(excess) < ROWS * _NEAR_THE_MEAN:
            break
        pairs, columns = random.permutation(ROWS).reshape(-1, 2), random.integers(len(cells), size=(ROWS // 2, 1))
        swapped = sources.copy()
        swapped[pairs, columns] = sources[pairs[:, ::-1], columns]
        would_be_real, new_scores = judged(swapped)
        for pair in pairs:
            moved = excess + (new_scores - scores)[pair].sum()
            if (would_be_real[pair].sum(), abs(moved)) < (is_real[pair].sum(), abs(excess)):
                sources[pair], excess = swapped[pair], moved
    return rows_from(sources)
