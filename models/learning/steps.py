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


def is_multiple(numbers: np.ndarray, step: float) -> np.ndarray:
    """Whether each number is a multiple of the step, to the precision of a float32."""
    steps = numbers / step
    return np.abs(steps - steps.round()) <= np.clip(1e-7 * np.abs(steps), 1e-6, 0.05)


def rounding_step(numbers: np.ndarray, step: float) -> float | None:
    """What some stored numbers look to be rounded to: `step`, or a multiple such as 0.05. None if they are not."""
    if not is_multiple(numbers, step).all() or np.abs(numbers).max() / step > 2**53:
        return None
    steps = np.unique((numbers / step).round().astype(np.int64))
    # A few numbers may share a factor by chance.
    return float(f"{step * np.gcd.reduce(steps):.12g}") if len(steps) >= 12 else step
