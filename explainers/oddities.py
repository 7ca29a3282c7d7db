"""Values of a case that training never met, which an answer must point out."""

from dataclasses import dataclass
from typing import Literal

from ..models.cam import CAM
from ..models.columns import Value
from .scoring import Case


@dataclass(frozen=True)
class Oddity:
    feature: str
    value: Value
    kind: Literal["unseen", "outside"]


def oddities(model: CAM, case: Case, changed: frozenset[str] = frozenset()) -> tuple[Oddity, ...]:
    """A recorded number is odd when far outside the training range; a `changed` one, when outside it at all."""
    found = []
    for name in model.leaves:
        column, profile, value = model.column[name], model.profiles[name], case.get(name)
        if value is None:
            found += [] if profile.missing else [Oddity(name, value, "unseen")]
        elif isinstance(value, str) or column.code_of(value):
            found += [] if (column.code_of(value) or value) in profile.counts else [Oddity(name, value, "unseen")]
        elif profile.is_far_outside(value) or (name in changed and not profile.low <= value <= profile.high):
            found.append(Oddity(name, value, "outside"))
    return tuple(found)
