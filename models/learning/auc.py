"""AUC, and DeLong's standard error of it."""

import numpy as np


def _placements(is_risky: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each risky case the share of safe ones that it outranks, and for each safe case the converse."""

    def below(these: np.ndarray, others: np.ndarray) -> np.ndarray:
        others = np.sort(others)
        return (np.searchsorted(others, these, "left") + np.searchsorted(others, these, "right")) / (2 * len(others))

    risky, safe = scores[is_risky], scores[~is_risky]
    return below(risky, safe), 1 - below(safe, risky)


def auc(is_risky: np.ndarray, scores: np.ndarray) -> float:
    return float(_placements(is_risky, scores)[0].mean())


def auc_error(is_risky: np.ndarray, scores: np.ndarray, baseline: np.ndarray | None = None) -> float:
    """The standard error of the AUC or, with `baseline`, of the paired difference from its AUC."""
    sides = _placements(is_risky, scores)
    if baseline is not None:
        sides = [ours - theirs for ours, theirs in zip(sides, _placements(is_risky, baseline), strict=True)]
    return float(np.sqrt(sum(side.var(ddof=1) / len(side) for side in sides if len(side) > 1)))
