"""What answering a command gives: a template with its facts and findings, or a fault."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..explainers.plans import Plan
from ..explainers.scoring import Reason
from ..explainers.what_if import Change
from ..models.cases import CaseRecord
from .commands import AnyCommand, Commands, Open
from .state import Caveat, State

if TYPE_CHECKING:
    from .scene import Scene


class Fault(Exception):
    """A question that cannot be answered as asked. `fault.j2` words each cause."""

    def __init__(self, cause: str, awaiting: AnyCommand | None = None, **facts: Any) -> None:
        """`awaiting` is the command that the user's reply would complete."""
        self.cause, self.awaiting, self.facts = cause, awaiting, facts


class Unsure(Exception):
    """The bot asks back which of these was meant."""

    def __init__(
        self, choices: tuple[Commands, ...], words: str = "", unused: str = "", far_value: Change | None = None
    ) -> None:
        """`words` are the user's own that the doubt is about, and `unused` those that the reading leaves out."""
        self.choices, self.words, self.unused, self.far_value = choices, words, unused, far_value


class Namesakes(Unsure):
    """Several cases have the name that was given."""

    def __init__(self, matches: Mapping[str, CaseRecord], is_cut: bool) -> None:
        super().__init__(tuple((Open(case),) for case in matches))
        self.matches, self.is_cut = matches, is_cut


@dataclass(frozen=True)
class Bar:
    label: str
    size: float
    figure: str
    is_marked: bool = False


@dataclass(frozen=True)
class Picture:
    """Bars for a screen to draw. Signed bars point toward risk or away from it."""

    title: str
    bars: Sequence[Bar]
    is_signed: bool = True


@dataclass(frozen=True)
class Answer:
    template: str
    facts: dict[str, Any] = field(default_factory=dict)
    state: State | None = None
    """None if it is unchanged."""
    is_about_case: bool = True
    is_for_the_customer: bool = False
    covers_what_ifs: bool = False
    """It says itself which what-ifs are in force."""
    names_its_case: bool = False
    """It starts by saying which case was opened."""
    needs: str = ""
    """Something that a user's template must read to word this answer. Failing that, the default pack words it."""
    truths: Mapping[str, str] = field(default_factory=dict)
    """For each claim that a question may make, whether it is so."""
    caveats: tuple[Caveat, ...] = ()
    """Each is stated once in a conversation."""
    said: int = 0
    """How many items of a longer list it gave."""
    reasons: Sequence[Reason] = ()
    factors: Sequence[Reason] = ()
    edges: Sequence[tuple[Any, ...]] = ()
    """Source, target, relation and, if there are any, the witnesses."""
    plans: Sequence[Plan] = ()
    """The risk is NaN where a causal model has none."""
    html: str | None = None
    scene: "Scene | None" = None
    """The one whose case its reasons and factors are about."""
    picture: Picture | None = None
    table: Sequence[dict[str, Any]] | None = None

    @property
    def is_personal(self) -> bool:
        """Whether "he" or "she" in it could only be the one whom the open case is about."""
        return "cohort" not in self.facts and self.template != "compare"
