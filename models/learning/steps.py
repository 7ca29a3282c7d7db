"""How finely a column's numbers are recorded."""

import numpy as np


def step_of(distinct: np.ndarray) -> float:
    """The coarsest power of ten that holds every value; for measurements, five digits of their spread."""
    spread = float(np.subtract(*np.quantile(distinct, [0.9, 0.1]))) or float(np.abs(distinct).max()) or 1.0
    finest = int(np.clip(5 - np.ceil(np.log10(spread)), 2, 20))
    for decimals in range(finest):
        if np.allclose(distinct, distinct.round(decimals), rtol=1e-7, atol=0):
            return 10.0**-decimals
    return 10.0**-finest
