"""What other cut-offs would do, and which cut-off meets a target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal

import numpy as np

_CLEARANCE = 1e-9
"""How far a proposed cut-off stays from any case's risk, so that rounding cannot change a decision."""


@dataclass(frozen=True)
class Trial:
    """What one cut-off would do. The figures on bad and good cases are None without known outcomes."""

    cutoff: float
    approved: int
    approval_rate: float
    bad_rate: float | None
    """The share of bad outcomes among the approved whose outcome is known."""
    bad_approved: int | None
    good_declined: int | None
    recall: float | None
    """The share of the bad outcomes that it declines."""


def _roundest(low: float, high: float) -> float:
    """The number with fewest decimals that lies clearly between the two."""
    slack = min((high - low) / 4, _CLEARANCE)

    def rounded_up() -> Iterator[float]:
        for decimals in range(1, 18):
            yield float(Decimal(low + slack).quantize(Decimal(10) ** -decimals, ROUND_CEILING))

    return next((number for number in rounded_up() if low < number < high - slack), low)


def _round_quantiles(risks: np.ndarray, shares: Sequence[float]) -> list[float]:
    return [float(f"{mark:.2g}") for mark in np.quantile(risks, shares)]


class CutoffCurve:
    """Approvals and errors of some cases as a function of the cut-off, which approves risks up to it."""

    def __init__(self, risks: np.ndarray, outcomes: np.ndarray | None) -> None:
        self.risks = np.sort(risks)
        known = np.full(len(risks), np.nan) if outcomes is None else outcomes
        self._bad, self._good = np.sort(risks[known == 1]), np.sort(risks[known == 0])
        self.has_outcomes = bool(len(self._bad) + len(self._good))

    def _approved(self, cutoffs: np.ndarray | float) -> list[np.ndarray]:
        """How many cases each cut-off approves: in all, of the bad and of the good."""
        return [np.searchsorted(risks, cutoffs, "right") for risks in (self.risks, self._bad, self._good)]

    def at(self, cutoff: float) -> Trial:
        approved, bad, good = map(int, self._approved(cutoff))
        errors = (bad, len(self._good) - good) if self.has_outcomes else (None, None)
        bad_rate, recall = (
            bad / (bad + good) if bad + good else None,
            1 - bad / len(self._bad) if len(self._bad) else None,
        )
        return Trial(cutoff, approved, approved / len(self.risks), bad_rate, *errors, recall)

    def _just_above(self, risk: float) -> float:
        """The roundest cut-off that approves this risk, and no case with a higher one."""
        above = self.risks[np.searchsorted(self.risks, risk, "right") :]
        return _roundest(risk, float(above[0]) if len(above) else max(1.0, risk))

    def approving(self, share: float) -> float:
        """The lowest cut-off that approves at least this share."""
        return self._just_above(float(self.risks[max(int(np.ceil(share * len(self.risks) - 1e-9)), 1) - 1]))

    def next_below(self, cutoff: float) -> Trial | None:
        """The cut-off that leaves out only the riskiest cases that this one approves. None if it would leave none."""
        approved = self.risks[self.risks <= cutoff]
        below = approved[approved < approved[-1]] if len(approved) else approved
        return self.at(self._just_above(float(below[-1]))) if len(below) else None

    def cheapest(self, cost: float) -> float:
        """The cut-off of least loss, if approving one bad case costs as much as declining `cost` good ones.

        Without known outcomes, the risks are taken to be calibrated.
        """
        if not self.has_outcomes:
            return 1 / (1 + cost)
        tried = np.append(0.0, self._good)
        _, bad, good = self._approved(tried)
        return self._just_above(float(tried[np.argmin(cost * bad - good)]))

    def within(self, bad_rate: float) -> float | None:
        """The highest cut-off under which at most this share of the approved turn out badly."""
        _, bad, good = self._approved(self.risks)
        meeting = np.flatnonzero((bad <= bad_rate * (bad + good)) & (good > 0))
        return self._just_above(float(self.risks[meeting[-1]])) if len(meeting) else None

    def catching(self, share: float) -> float | None:
        """The highest cut-off that declines at least this share of the bad outcomes. None if there are none."""
        if not len(self._bad):
            return None
        least_caught = float(self._bad[-max(int(np.ceil(share * len(self._bad) - 1e-9)), 1)])
        below = self.risks[: np.searchsorted(self.risks, least_caught)]
        return _roundest(float(below[-1]) if len(below) else 0.0, least_caught)

    def along_the_roc(self, shares: Sequence[float]) -> list[tuple[float, float, float]]:
        """Round cut-offs that flag about these shares of the good outcomes, each with the exact shares of the good
        and of the bad that it flags."""
        rounded = _round_quantiles(self._good, [1 - share for share in shares])
        points = {
            (float(np.mean(self._good > cutoff)), float(np.mean(self._bad > cutoff))): cutoff for cutoff in rounded
        }
        return [(cutoff, *point) for point, cutoff in points.items()]

    def spread(self) -> list[float]:
        """Round cut-offs, over the range of approval rates."""
        marks = _round_quantiles(self.risks, [0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])
        return [cutoff for cutoff in dict.fromkeys(marks) if cutoff > 0]
