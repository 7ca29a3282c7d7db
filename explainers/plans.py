"""Advice, as either search gives it."""

from dataclasses import dataclass

from ..models.columns import Value
from .scoring import Case, Scorer, Verdict
from .what_if import Change


@dataclass(frozen=True)
class Plan:
    changes: tuple[Change, ...]
    risk: float
    size: int
    """The number of changes. Those to columns that grow with time are what waiting does, and count as one."""
    wait: int = 0
    """Months."""


@dataclass(frozen=True)
class Advice:
    verdict: Verdict
    plans: tuple[Plan, ...]
    closest: Plan | None = None
    """With no plan: the nearest that the allowed changes come to the cut-off, if they help at all."""
    is_exhaustive: bool = True
    """Whether it is certain that no fewer changes would do or, with no plan, that there is none."""


def plan_of(scorer: Scorer, case: Case, picks: dict[str, Value], months: int, grown: dict[str, float]) -> Plan:
    """Its risk is the model's own."""
    values = {**grown, **picks}
    changes = tuple(Change(name, "set", value) for name, value in values.items())
    return Plan(changes, scorer.verdict({**case, **values}).risk, len(picks) + bool(months), months)
