"""What answering a command gives: a template with its facts and findings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from ...explainers.cohorts import Group
from ...explainers.plans import Plan
from ...explainers.scoring import Reason
from ...templates.pictures.kinds import Picture
from ..commands.base import Command
from ..dialogue.context import Context
from ..dialogue.state import Caveat, State

Basis = Literal["outcomes", "risks", "reasons", "supposed", "model", "version", "versions"]
"""What figures about many cases go by. `basis.j2` says so, where a policy or recorded decisions leave it in doubt.

`outcomes`, `risks`, `reasons`: the real ones, by whatever decided each case.
`supposed`: what would be decided today. `model`: today's model alone.
`version`: the one of the answer's context. `versions`: the one that each row names.
"""
Deferred = Callable[[], Picture | None]
"""A picture that is worked out only if it is to be shown."""


@dataclass(frozen=True)
class Answer:
    template: str
    facts: dict[str, Any] = field(default_factory=dict)
    state: State | None = None
    """The state after the answer, or None if it is unchanged."""
    is_about_case: bool = True
    """It speaks of the open case as it stands, under any what-ifs."""
    is_for_the_customer: bool = False
    covers_what_ifs: bool = False
    """The template says which what-ifs are in force, so no remark on them is added."""
    names_its_case: bool = False
    """The template starts by saying which case was opened."""
    truths: Mapping[str, str] = field(default_factory=dict)
    """For each claim that a question may make (such as `passes`), the reply: `yes`, `no`, `hardly` or `partly`."""
    caveats: tuple[Caveat, ...] = ()
    """Each is stated once in a conversation."""
    items_given: int = 0
    """How many items of a longer list it gave, so that "more" can go on from there."""
    rules: Sequence[str] = ()
    """Those of a policy that are among the reasons."""
    reasons: Sequence[Reason] = ()
    """The arguments that SSC gives, which may be concepts."""
    factors: Sequence[Reason] = ()
    """Single columns, each with its share of the risk."""
    edges: Sequence[tuple[Any, ...]] = ()
    """Source, target, relation and, if there are any, the witnesses."""
    plans: Sequence[Plan] = ()
    """The plans of advice. A plan's risk is NaN where a causal model gives none."""
    html: str | None = None
    context: Context | None = None
    """The context of the case that the reasons and factors are about."""
    chart: Deferred | None = None
    charts_by_claim: Mapping[str, Deferred] = field(default_factory=dict)
    """The first of these whose claim the question makes is drawn in place of `chart`."""
    table: Sequence[dict[str, Any]] | None = None
    more_tables: Mapping[str, Sequence[dict[str, Any]]] = field(default_factory=dict)
    """Others that it shows, by name. They can be saved, and are not in the turn's JSON."""
    leads: Sequence[Command] = ()
    """For each row of the table that it shows, the command that lists that row's cases or opens its case."""
    them: Group | None = None
    """What "them" means after it, if that is not the group that was asked about."""
    basis: tuple[Basis, ...] = ()

    @property
    def is_personal(self) -> bool:
        """Whether "he" or "she" in it could only be the one whom the open case is about."""
        return "cohort" not in self.facts and self.template != "compare"


Kind = TypeVar("Kind", bound=Command)
Setting = Literal["breakdown", "policy", "group", "open case", "causal model", "any"]
"""When a route applies. Of those that hold for a command, the first in this order is taken.

`breakdown`: the command splits its cases by a column, as in "accuracy by region".
`policy`: there is a policy, and the command is not about many cases.
`group` or `open case`: it is about many cases, or it is not.
`causal model`: the model is causal.
`any`: always.
"""


@dataclass(frozen=True)
class Route(Generic[Kind]):
    """The handler of a kind of command in one setting. Each module of handlers lists its routes as `ROUTES`."""

    kind: type[Kind]
    handler: Callable[[Context, Kind], Answer | list[Answer]]
    setting: Setting = "any"
