"""Where a wrapped model came from: its library, its scale of points, and how it was proved."""

import math
from typing import Any, Literal

import numpy as np

from .base.errors import InputError, quoted
from .base.logistic import sigmoid
from .columns.column import Record

Library = Literal["lightgbm", "xgboost", "onnx", "scorecard", "python"]
BOOSTERS = ("lightgbm", "xgboost")
SAME_SHARE = 1e-4
"""How near a booster's shares from tables must be to its library's, in logits."""
DECIMALS = 12
"""A wrapped model's risks are rounded to this many decimals, so that one which lies on the cut-off stays on it."""


class Scale(Record, frozen=True):
    """A scorecard gives these points at these odds of good to bad, and `doubling` more for twice the odds."""

    points: float
    odds: float
    doubling: float

    @property
    def per_logit(self) -> float:
        """Points for one unit of log-odds. It is negative, as more risk is fewer points."""
        return -self.doubling / math.log(2)

    def logit(self, points: Any) -> Any:
        return (points - self.points) / self.per_logit - math.log(self.odds)

    def risk(self, points: Any) -> Any:
        return np.round(sigmoid(self.logit(points)), DECIMALS)

    def points_at(self, logit: Any) -> Any:
        return self.points + (logit + math.log(self.odds)) * self.per_logit


class Origin(Record, frozen=True):
    library: Library
    name: str
    """The model's name in answers, such as "LightGBM" or "Pipeline"."""
    shares: Literal["own", "sampled"]
    """The library's contributions (stored as `own`), or sampled Shapley values."""
    splits: dict[str, tuple[float, ...]] | None = None
    """For each numeric input, the values at which the risk can jump. None unless it is constant between them."""
    scale: Scale | None = None
    """How points turn into risk. None unless the model is a scorecard."""
    has_target: bool = False
    """Whether the table given to `wrap` had a column of true outcomes (`--target`)."""
    proved_rows: int = 0
    """On how many rows it gave production's recorded risks; 0 if it was wrapped without them."""
    guesses: tuple[str, ...] = ()
    """What an earlier release assumed without evidence when it wrapped the model. Each completes "it guessed …"."""
    holds_real_rows: bool = False
    """Whether the rows that the file keeps to compare cases with are real customers', as earlier releases stored."""


def scale_of(given: Any) -> Scale:
    """Parse `600,19,50`, or take the three numbers."""
    try:
        scale = Scale(*map(float, given.split(",") if isinstance(given, str) else given))
    except (TypeError, ValueError):
        scale = None
    if (
        not scale
        or not all(map(math.isfinite, (scale.points, scale.odds, scale.doubling)))
        or min(scale.odds, scale.doubling) <= 0
    ):
        raise InputError(
            f"the scale {quoted(given)} is not POINTS,ODDS,PDO. 600,19,50 means 600 points at odds of "
            "19 good to 1 bad, and 50 more points to double the odds."
        )
    return scale


def as_risk(cutoff: float, scale: Scale | None) -> float:
    """A cut-off as a risk. For a scorecard, one above 1 is given in points."""
    risk = float(scale.risk(cutoff)) if scale and cutoff > 1 else cutoff
    if not 0 < risk < 1:
        points = ", or be a score that the scorecard could give" if scale else ""
        raise InputError(f"the cut-off must lie between 0 and 1{points}, not {cutoff:g}.")
    return risk
