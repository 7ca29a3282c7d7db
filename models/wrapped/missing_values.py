"""Signs that XGBoost was trained with a number, such as -999 or 0, standing for a missing value.

Its file does not keep `missing`, but the splits show traces. A split sends gaps to the right unless training had gaps
there that did better on the left. And a threshold is a value that training saw as a number, or midway between two.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from .predictor import is_sentinel, likely_codes

Splits = set[tuple[float, bool]]
"""For one input: each threshold, and whether gaps go to the left of it."""
_COMMON = 0.01
_ROWS_THAT_SHOW_THE_RANGE = 500
_MOST_CANDIDATES = 30


def _was_a_number(value: float, numbers: np.ndarray, splits: Splits) -> bool:
    """Whether some threshold could only have come from this value in training."""
    below, above = numbers[numbers < value].max(initial=-np.inf), numbers[numbers > value].min(initial=np.inf)
    telling = [(below + value) / 2, (value + above) / 2] + [value] * bool(value - below != above - value)
    if np.isinf(below) and (above - value == 1 or (numbers > value).sum() >= _ROWS_THAT_SHOW_THE_RANGE):
        telling.append(above)  # Only this value lies to the left of it.
    thresholds = np.array([threshold for threshold, _ in splits], np.float32)
    return bool(np.isin(np.array(telling, np.float32)[np.isfinite(telling)], thresholds).any())


def missing_value_candidates(columns: Sequence[tuple[np.ndarray, Splits]]) -> dict[float, bool]:
    """The numbers in the sample that could stand for a missing value, and whether the splits point to each."""
    # The exact method sends every gap to the left when training had none.
    directions_tell = not all(gaps_go_left for _, splits in columns for _, gaps_go_left in splits)
    votes, frequency = Counter[float](), Counter[float]()
    for numbers, splits in columns:
        values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
        if not len(values):
            continue
        # A threshold at twice the largest value, or just under zero, sets the gaps apart from every number.
        had_gaps = any(
            (gaps_go_left and directions_tell) or threshold > 2 * values[-1] > 0 or -2e-5 < threshold < 0
            for threshold, gaps_go_left in splits
        )
        for value in [*likely_codes(numbers), *[0.0] * bool(0 in values)]:
            is_common = np.mean(numbers == value) >= _COMMON
            explains_gaps = is_common or (abs(value) < 10 if value else not np.isnan(numbers).any())
            # One threshold can be telling by chance, so each column has a vote.
            if _was_a_number(value, numbers, splits):
                votes[value] -= 1
            elif (had_gaps and explains_gaps) or is_sentinel(value):
                votes[value] += 1
            frequency[value] += len(numbers)
        for at in (0, -1, counts.argmax()):
            frequency[float(values[at])] += counts[at]
    candidates = [*sorted(+votes), *(value for value, _ in frequency.most_common(_MOST_CANDIDATES))]
    return {value: votes[value] > 0 for value in candidates}
