"""What really happened to a case, set against what the policy gives."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ..protocol import Case
from .file import OUTCOMES, Outcome
from .policy import Policy, Ruling

NOT_RECORDED, NO_DECISION = -1, len(OUTCOMES)
_REFERRED = OUTCOMES.index("referred")


def is_by_a_person(outcomes: Any, recorded: Any, has_reason: Any) -> Any:
    """A person is known to have decided only after a referral, or where a reason is recorded."""
    differs = (recorded != NOT_RECORDED) & (recorded != NO_DECISION) & (recorded != outcomes)
    return differs & ((outcomes == _REFERRED) | has_reason)


def recorded_outcomes(policy: Policy, cells: Any) -> np.ndarray:
    """Each row's recorded outcome, as its place in `OUTCOMES`. The reader has refused any value that is not listed."""
    assert policy.recorded
    return np.array([*map(policy.recorded.place_of, cells.categories), NOT_RECORDED], np.int8)[cells.codes]


@dataclass(frozen=True)
class Decided:
    """A case as it is on record, under the version that decided it."""

    ruling: Ruling
    day: float | None = None
    stored: str | None = None
    """The recorded outcome, as the cases spell it."""
    recorded: Outcome | None = None
    """None if nothing is recorded, or something that is no decision."""
    by: Literal["policy", "person", "unknown", "nobody"] = "policy"
    """`unknown` is a disagreement: the record differs from the policy, and nothing says why.

    `nobody` goes with a record that is no decision, such as a withdrawal.
    """
    reason: str | None = None
    reason_text: str = ""
    is_undated: bool = False
    """It has a recorded outcome and no date, so the version that decided it is not known."""

    @property
    def outcome(self) -> Outcome | None:
        """The real one: as recorded, or else the policy's."""
        return self.ruling.outcome if self.stored is None else self.recorded


def decided(policy: Policy, ruling: Ruling, case: Case) -> Decided:
    day: Any = case.get(policy.date_column)
    stored, reason = (
        None if case.get(n) is None else str(case[n]) for n in (policy.outcome_column, policy.reason_column)
    )
    if policy.recorded is None or stored is None:
        return Decided(ruling, day)
    place, given = policy.recorded.place_of(stored), OUTCOMES.index(ruling.outcome)
    if place is None or place == NO_DECISION:
        return Decided(ruling, day, stored, by="nobody")
    is_undated = bool(policy.date_column) and day is None
    is_personal = is_by_a_person(given, place, reason is not None) and (reason is not None or not is_undated)
    by = "policy" if place == given else "person" if is_personal else "unknown"
    text = policy.recorded.text_of(reason) if reason else ""
    return Decided(ruling, day, stored, OUTCOMES[place], by, reason, text, is_undated)
