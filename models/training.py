"""What a model's file records about the rows that it was fitted or measured on."""

from typing import Literal

from .columns.column import Record
from .columns.observed import Band

Method = Literal["shaped", "paper"]


class Validation(Record, frozen=True):
    """On rows held out while the tree was chosen and first fitted."""

    rows: int
    auc: float
    roc: tuple[tuple[float, float], ...] = ()
    """False and true positive rates."""
    calibration: tuple[tuple[float, float], ...] = ()
    """Mean risk and share of risky outcomes, in groups of equal size."""


class Training(Record, frozen=True):
    """For a wrapped model, the rows are those of its sample."""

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
    """Each feature's outcomes. A version 1 file has none."""
    bends: tuple[str, ...] = ()
    """The features whose shapes go both ways, because held-out rows favoured that."""
    risks: tuple[float, ...] = ()
    """Their percentiles, from the 0th to the 100th. A version 1 file has none."""
