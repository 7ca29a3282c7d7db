"""What answering a request gives: a template with its facts and findings, or a fault."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..explainers.scoring import Reason
from ..explainers.what_if import Change
from .state import State

if TYPE_CHECKING:
    from .scene import Scene


class Fault(Exception):
    """A question that cannot be answered as asked. `fault.j2` words each cause."""

    def __init__(self, cause: str, **facts: Any) -> None:
        self.cause, self.facts = cause, facts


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
    said: int = 0
    """How many items of a longer list it gave."""
    reasons: Sequence[Reason] = ()
    factors: Sequence[Reason] = ()
    edges: Sequence[tuple[Any, ...]] = ()
    """Source, target, relation and, if there are any, the witnesses."""
    plans: Sequence[tuple[Sequence[Change], Any]] = ()
    """Changes, and the risk after them."""
    html: str | None = None
    scene: "Scene | None" = None
    """The one whose case its reasons and factors are about."""
    picture: Picture | None = None
