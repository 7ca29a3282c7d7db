"""AUC, DeLong's standard error of it, and the ROC and calibration curves."""

import numpy as np

from ..base.logistic import sigmoid
from ..training import Validation

_POINTS_ON_THE_ROC = 101


def _below(these: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each of these scores, the share of the others below it, a tie counting half."""
    others, order, below = np.sort(others), np.argsort(these), np.empty(len(these))
    these = these[order]  # Sorted, they are found much faster.
    below[order] = np.searchsorted(others, these, "left") + np.searchsorted(others, these, "right")
    return below / (2 * len(others))


def _placements(is_risky: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """DeLong's placements: for each risky case and each safe one, the share of the other class that it is ranked
    rightly against."""
    risky, safe = scores[is_risky], scores[~is_risky]
    return _below(risky, safe), 1 - _below(safe, risky)


def auc(is_risky: np.ndarray, scores: np.ndarray) -> float:
    return float(_below(np.sort(scores[is_risky]), scores[~is_risky]).mean())


def auc_error(is_risky: np.ndarray, scores: np.ndarray, baseline: np.ndarray | None = None) -> float:
    """The standard error of the AUC or, with `baseline`, of the paired difference from its AUC."""
    sides = _placements(is_risky, scores)
    if baseline is not None:
        sides = [ours - theirs for ours, theirs in zip(sides, _placements(is_risky, baseline), strict=True)]
    return float(np.sqrt(sum(side.var(ddof=1) / len(side) for side in sides if len(side) > 1)))


def calibration(is_risky: np.ndarray, risks: np.ndarray) -> tuple[tuple[float, float], ...]:
    """The mean risk and the share of risky outcomes, in groups of equal size."""
    from sklearn.calibration import calibration_curve

    groups = int(np.clip(len(risks) // 20, 1, 10))
    shares, means = calibration_curve(is_risky, risks, pos_label=True, n_bins=groups, strategy="quantile")
    return tuple(zip(means.tolist(), shares.tolist(), strict=True))


def roc_points(is_risky: np.ndarray, scores: np.ndarray) -> tuple[tuple[float, float], ...]:
    """The false and true positive rates of about a hundred cut-offs."""
    from sklearn.metrics import roc_curve

    alarms, found, _ = roc_curve(is_risky, scores)
    kept = np.unique(np.linspace(0, len(found) - 1, _POINTS_ON_THE_ROC).round().astype(int))
    return tuple(zip(alarms[kept].round(4).tolist(), found[kept].round(4).tolist(), strict=True))


def curves(is_risky: np.ndarray, logits: np.ndarray) -> Validation:
    return Validation(
        rows=len(logits),
        auc=auc(is_risky, logits),
        roc=roc_points(is_risky, logits),
        calibration=calibration(is_risky, sigmoid(logits)),
    )
