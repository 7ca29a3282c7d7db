"""Which end of an ordered column is the riskier one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..models.columns.column import Column

_ROWS, _CLEAR = 20_000, 0.1
"""How many cases are looked at, and the least rank correlation with the risk that settles it."""


def riskier_way(column: Column, order: Sequence[str], population: Any) -> int:
    """1 if higher values are riskier, -1 if lower ones are, and 0 if that is unclear. `order` ranks the categories."""
    if column.direction in ("riskier", "safer"):
        return 1 if column.direction == "riskier" else -1
    if population is None or column.name not in population.cases.cells:
        return 0
    cells = population.cases.cells[column.name][:_ROWS]
    if column.is_numeric:
        ranks = pd.Series(np.where(column.quantities(cells), cells, np.nan))
    else:
        ranks = pd.Series(cells).astype(object).map({category: rank for rank, category in enumerate(order)})
    both = pd.DataFrame({"rank": ranks.astype(float), "risk": population.risks[:_ROWS]})
    correlation = both.corr("spearman").to_numpy()[0, 1]
    return int(np.sign(correlation)) if abs(correlation) >= _CLEAR else 0
