"""Risks and the leading factors of many cases at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..models.cam import sigmoid
from ..models.cases import Cases, cases_in_memory
from ..models.errors import warn
from .scoring import NEGLIGIBLE, Scorer

_CELLS_IN_CACHE = 2**18


def share_matrix(scorer: Scorer, cells: Mapping[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """The logits and the shares, with a row for each feature."""
    model = scorer.model
    logits, shares = model.shares(model.leaf_strengths_of_rows(cells), scorer.reference)
    return logits, np.array([shares[name] for name in model.leaves])


def top_factors(scorer: Scorer, cells: Mapping[str, Any], count: int) -> tuple[np.ndarray, np.ndarray]:
    """The logits and the positions of the features that raise the risk most; -1 where none is left."""
    model = scorer.model
    rows = len(cells[next(iter(model.leaves))])
    logits, top = np.empty(rows), np.full((count, rows), -1, dtype=np.int32)
    for first in range(0, rows, size := max(_CELLS_IN_CACHE // len(model.leaves), 1024)):
        block = slice(first, first + size)
        logits[block], matrix = share_matrix(scorer, {name: cells[name][block] for name in model.leaves})
        by_case = np.ascontiguousarray(matrix.T)
        cases = np.arange(len(by_case))
        for rank in range(min(count, len(model.leaves))):
            best = by_case.argmax(axis=1)
            top[rank, block] = np.where(by_case[cases, best] > NEGLIGIBLE, best, -1)
            by_case[cases, best] = 0
    return logits, top


def scores(scorer: Scorer, cases: Cases, reasons: int) -> pa.Table:
    logits, top = top_factors(scorer, cases.cells, reasons)
    names = pa.array(list(scorer.model.leaves))
    columns = {
        "id": pa.array(cases.ids),
        "risk": sigmoid(logits),
        "decision": pa.array(["low", "high"]).take((logits > scorer.cutoff_logit).astype(np.int8)),
    }
    return pa.table(columns | {f"reason_{n}": names.take(pa.array(row, mask=row < 0)) for n, row in enumerate(top, 1)})


def score(scorer: Scorer, table: pd.DataFrame, reasons: int = 4) -> pd.DataFrame:
    """The columns that `whyrisk score` writes, on the table's own index."""
    cases = cases_in_memory(scorer.model, table, warn, scored_only=True)
    return scores(scorer, cases, reasons).to_pandas().set_axis(table.index)
