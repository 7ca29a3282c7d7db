"""Between a probability and its log-odds. `scipy.special` has both, but importing it adds 0.1 s to every start."""

from typing import Any

import numpy as np


def sigmoid(logit: Any) -> Any:
    """The probability with these log-odds, for a number or an array. Unlike `exp`, `tanh` cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * logit)


def logit(probability: Any) -> Any:
    """The log-odds of a number or an array. Those of 0 and 1 are infinite."""
    with np.errstate(divide="ignore"):
        logits = np.log(probability) - np.log1p(-probability)
    return logits if np.ndim(logits) else float(logits)
