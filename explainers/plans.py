"""The records in which advice is returned."""

from dataclasses import dataclass, field

from .cohorts import Filter
from .scoring import Verdict
from .what_if import Change


@dataclass(frozen=True)
class Plan:
    changes: tuple[Change, ...]
    risk: float
    size: int
    """The number of changes. Waiting counts as one, however many columns it moves."""
    wait: int = 0
    """The months of waiting that it includes."""
    follows: tuple[Change, ...] = field(default=(), repr=False)
    """The columns that a formula moves with the changes."""
    is_offer: bool = field(default=False, repr=False)
    """It changes only terms that the lender can offer otherwise."""


@dataclass(frozen=True)
class Advice:
    verdict: Verdict
    plans: tuple[Plan, ...]
    closest: Plan | None = None
    """With no plan: the nearest that the allowed changes come to the cut-off, if they help at all."""
    is_exhaustive: bool = True
    """Whether it is certain that no fewer changes would do or, with no plan, that there is none."""
    in_the_way: tuple[Filter, ...] = ()
    """With no plan: the bounds without which there is one."""
    beyond: Plan | None = None
    """The plan that those bounds rule out, as near to meeting them as was found."""
