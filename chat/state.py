"""All that a conversation remembers: a small JSON-able value."""

from typing import Literal

from ..explainers.cohorts import Filter, Join
from ..explainers.scoring import Side
from ..explainers.what_if import Change
from ..models.columns import Record
from .requests import Request

VERSION = 1


class Listed(Record, frozen=True):
    node: str
    side: Side | None = None


class State(Record, frozen=True):
    version: Literal[1]
    case: str | None = None
    typed: tuple[Change, ...] | None = None
    """The values of a case that is in no table."""
    what_ifs: tuple[tuple[Change, ...], ...] = ()
    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    listed: tuple[Listed, ...] = ()
    """What the last answer to list anything listed."""
    listed_cases: tuple[str, ...] = ()
    earlier_case: str | None = None
    """The one that was open before."""
    focus: str | None = None
    """What "that" means, if the last answer was about one node and listed none."""
    last: Request | None = None
    where: tuple[Filter, ...] = ()
    join: Join = "and"
    choices: tuple[Request, ...] = ()
    """What the bot offered by number: the readings in its own question, or plans to try."""
    awaiting: Request | None = None
    """The request for which the bot asked a column, a value or a case."""

    @property
    def has_case(self) -> bool:
        return self.case is not None or self.typed is not None

    @property
    def changes(self) -> tuple[Change, ...]:
        return tuple(change for step in self.what_ifs for change in step)
