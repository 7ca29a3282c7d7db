"""What a model's file records about the rows that it was fitted or measured on."""

from typing import Literal

from .columns.column import Record
from .columns.observed import Band

Method = Literal["shaped", "paper"]


class Validation(Record, frozen=True):
    """Accuracy on the rows that were held out while the tree was chosen and first fitted."""

    rows: int
    auc: float
    roc: tuple[tuple[float, float], ...] = ()
    """False and true positive rates."""
    calibration: tuple[tuple[float, float], ...] = ()
    """Mean risk and share of risky outcomes, in groups of equal size."""


class Training(Record, frozen=True):
    """How a model was fitted, and summaries of its training rows. For a wrapped model, the rows are its sample."""

    method: Method | Literal["wrapped"]
    rows: int
    risky_rows: int
    table_hash: str
    seed: int
    encoder: str
    validation: Validation
    importance: dict[str, float] = {}
    """Each feature's mean absolute share, against the model's default reference."""
    warnings: tuple[str, ...] = ()
    observed: dict[str, tuple[Band, ...]] = {}
    """The outcomes in each range or category of each feature. A version 1 file has none."""
    bends: tuple[str, ...] = ()
    """The features whose shapes go both ways, because held-out rows favoured that."""
    risks: tuple[float, ...] = ()
    """The percentiles of the rows' risks, from the 0th to the 100th. A version 1 file has none."""
