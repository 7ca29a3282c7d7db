"""Choosing among the readings that a model's file allows: by production's recorded risks, or because they all agree."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..base.errors import InputError, quoted
from ..base.logistic import logit
from ..cases.recorded import risks_or_points
from ..columns.cells import Cells
from ..origin import Scale
from ..tables.reader import Table
from .predictor import Predictor, Reading

SAME_RISK = 1e-6
_SAME_RISK_IN_ONNX = 1e-4
_MOST_DIGITS, _ROWS_THAT_SHOW_ROUNDING = 10, 20
HOW_TO_PROVE = "--recorded COLUMN, a column of production's own risks"
Scoring = Callable[[Predictor], np.ndarray]
"""From a reading's predictor to its risks on the sample."""


def _rounding_steps(values: np.ndarray) -> np.ndarray:
    """The unit that each value was rounded to, by the fewest decimals or significant digits that write them all."""
    magnitudes = 10.0 ** np.ceil(np.log10(np.abs(np.where(values == 0, 1e-30, values))) + 1e-12)
    steps = np.zeros(len(values))
    for unit in (np.ones(len(values)), magnitudes):
        for digits in range(_MOST_DIGITS):
            step = unit * 10.0**-digits
            # The slack allows for rounded values that were then stored as float32.
            if (np.abs(values - (values / step).round() * step) <= 1e-7 * np.abs(values)).all():
                steps = np.maximum(steps, step)
                break
    return steps


@dataclass(frozen=True)
class RecordedRisks:
    table: Table
    column: str
    values: np.ndarray
    """Risks, or points if there is a `scale`. NaN where nothing is recorded."""
    scale: Scale | None

    @classmethod
    def read(cls, table: Table, column: str, scale: Scale | None) -> "RecordedRisks":
        needed = "To prove a model, --recorded needs risks from 0 to 1, or a scorecard's points."
        values, scale = risks_or_points(Cells(table, column), scale, needed)
        if np.isin(filled := values[~np.isnan(values)], (0, 1)).all():
            fault = "holds only 0 and 1, as decisions do" if len(filled) else "is empty"
            raise InputError(f"{table.name}, column {column} {fault}. {needed}")
        return cls(table, column, values, scale)

    @property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(~np.isnan(self.values))

    def in_same_unit(self, risks: np.ndarray) -> np.ndarray:
        return self.scale.points_at(logit(risks)) if self.scale else risks

    def tolerance(self, predictor: Predictor) -> tuple[np.ndarray, float]:
        """The rounding step of each recorded value, and the slack for floating-point arithmetic."""
        slack = 1e-3 if self.scale else _SAME_RISK_IN_ONNX if predictor.library == "onnx" else SAME_RISK
        steps = _rounding_steps(self.values[self.rows])
        # A few values such as 0.5 do not show that production rounds so coarsely.
        return steps.clip(max=1 if self.scale else 0.1 if len(steps) >= _ROWS_THAT_SHOW_ROUNDING else 0.01), slack

    def mismatches(self, predictor: Predictor, risks: np.ndarray) -> np.ndarray:
        """The rows whose recorded value is not this risk, with all rounded to the nearest, all down or all up."""
        steps, slack = self.tolerance(predictor)
        errors = (self.in_same_unit(risks) - self.values)[self.rows]
        nearest = np.abs(errors) <= steps / 2 + slack
        for signed in (errors, -errors):
            # Whole points that are all one off were not rounded, so a full step is too far.
            if ((signed >= -slack) & (signed < steps + (-slack if self.scale else slack))).all():
                return self.rows[:0]
        return self.rows[~nearest]


def _scored(readings: Sequence[Reading], score: Scoring) -> list[tuple[Reading, np.ndarray]]:
    """Each reading with its risks, leaving out those that cannot score the sample. Raises if none can."""
    scored, errors = [], []
    for reading in readings:
        try:
            scored.append((reading, score(reading.predictor)))
        except InputError as error:
            errors.append(error)
    if errors and not scored:
        raise errors[0]
    return scored


def open_questions(readings: Sequence[Reading]) -> list[str]:
    return [asked for asked in readings[0].choices if len({reading.choices[asked] for reading in readings}) > 1]


def _require_agreement(scored: Sequence[tuple[Reading, np.ndarray]], tolerance: float, remedy: str) -> None:
    (first, risks), *others = scored
    differing = [(reading, gaps) for reading, other in others if (gaps := np.abs(other - risks)).max() > tolerance]
    if not differing:
        return
    readings, lines = [first, *(reading for reading, _ in differing)], []
    for asked in open_questions(readings):
        answers = list(filter(None, dict.fromkeys(reading.choices[asked] for reading in readings)))[:6]
        if asked.startswith("--"):
            lines.append(" or ".join(f"{asked} {shlex.quote(answer)}" for answer in answers))
        else:
            lines.append(f"{asked}: {', '.join(answers)}")
    gaps = np.max([gaps for _, gaps in differing], axis=0)
    raise InputError(
        f"the model can be read in several ways, which give {(gaps > tolerance).sum():,} of the sample's "
        f"{len(gaps):,} rows different risks, by up to {gaps.max():.2g}. Its file leaves open: "
        f"{'; and '.join(lines)}. {remedy}"
    )


def agreed_reading(readings: Sequence[Reading], score: Scoring) -> Predictor:
    """The likeliest reading, if all the plausible ones give the sample the same risks."""
    plausible = [reading for reading in readings if reading.is_plausible]
    if len(plausible) == 1:
        return plausible[0].predictor
    scored = _scored(plausible, score)
    _require_agreement(scored, SAME_RISK, f"Give {HOW_TO_PROVE}, or say which holds in production.")
    return scored[0][0].predictor


def proved_reading(
    readings: Sequence[Reading],
    score: Scoring,
    recorded: RecordedRisks,
    may_be_complement: Callable[[np.ndarray], bool],
) -> Predictor:
    """The reading that gives the recorded risks.

    `may_be_complement` says whether the outcomes confirm which way some risks run, in which case production may as well
    have recorded the chance of the safe outcome.
    """
    tried: list[tuple[Reading, np.ndarray]] = []
    for is_plausible in (True, False):
        scored = _scored([reading for reading in readings if reading.is_plausible == is_plausible], score)
        matching = [
            (reading, risks)
            for reading, risks in scored
            if not len(recorded.mismatches(reading.predictor, risks))
            or (not len(recorded.mismatches(reading.predictor, 1 - risks)) and may_be_complement(risks))
        ]
        if matching:
            remedy = f"{quoted(recorded.column)} fits each of these. Record more rows or more decimals, or say which."
            _require_agreement(matching, SAME_RISK, remedy)
            return matching[0][0].predictor
        tried += scored
    if any(not len(recorded.mismatches(reading.predictor, 1 - risks)) for reading, risks in tried):
        raise InputError(
            f"{quoted(recorded.column)} holds 1 minus the model's risks. Either that column is the chance of the safe "
            "outcome, or --predicts or --risky is the wrong way round. Correct one, or give --target to settle it."
        )
    rows, risks = min(((recorded.mismatches(r.predictor, risks), risks) for r, risks in tried), key=lambda p: len(p[0]))
    found = recorded.in_same_unit(risks)
    worst = int(rows[np.abs(found - recorded.values)[rows].argmax()])
    raise InputError(
        f"no reading of the model gives the recorded {'points' if recorded.scale else 'risks'}. The nearest differs on "
        f"{len(rows):,} of {len(recorded.rows):,} rows, such as {recorded.table.at(worst, recorded.column)}: "
        f"{recorded.values[worst]:.6g}, where the model gives {found[worst]:.6g}. Check that this is the model and the "
        "inputs that production used, in the same order, and that nothing, such as a calibration, comes after it."
    )
