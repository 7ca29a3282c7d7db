"""All that a conversation remembers: a small JSON-able value."""

from typing import Literal

from ...explainers.cohorts import Filter, Group
from ...explainers.scoring import Side
from ...explainers.what_if import Change
from ...models.cases.typed import CaseRecord
from ...models.columns.column import Record
from ..commands.groups import within
from ..commands.kinds import AnyCommand
from ..commands.one_case import Show

VERSION = 3
Caveat = Literal["no_promise", "unlimited", "independent", "relations"]
"""A warning that is stated once in a conversation. `caveats.j2` words each."""


class Listed(Record, frozen=True):
    """One item of a list that an answer gave."""

    node: str
    side: Side | None = None


class ListedRow(Record, frozen=True):
    """The filters that pick a row's cases from those of its table, and the columns to show of them."""

    group: Group
    nodes: tuple[str, ...] = ()


class ListedTable(Record, frozen=True):
    """A table about the cases of a group, with the rows that were shown."""

    group: Group
    rows: tuple[ListedRow, ...]

    def cases_of(self, row: ListedRow) -> Show:
        return Show(nodes=row.nodes, group=within(self.group, row.group))


class Call(Record, frozen=True):
    """A call that was closed, with all that `/reopen` brings back. `State` describes the fields."""

    case: str | None = None
    typed: tuple[Change, ...] | None = None
    what_ifs: tuple[tuple[Change, ...], ...] = ()
    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    bounds: tuple[Filter, ...] = ()


Reading = tuple[tuple[AnyCommand, ...], ...]
"""One way to take a whole message: the commands of each of its requests."""


class Offer(Record, frozen=True):
    """The last message, if it was free text: how it was read, how else it could be, and the way back."""

    text: str
    done: Reading = ()
    alternatives: tuple[Reading, ...] = ()
    changed: tuple[str, ...] = ()
    """The fields of the state that its turn changed."""
    before: "State | None" = None
    """Their earlier values."""


class Heard(Record, frozen=True):
    """An earlier message of this call, with any commands that a language model wrote for it."""

    text: str
    commands: tuple[str, ...] = ()


class State(Record, frozen=True):
    version: Literal[3]
    case: str | None = None
    typed: tuple[Change, ...] | None = None
    """The values of a case that is in no table."""
    as_opened: CaseRecord | None = None
    """A case from a database keeps these values until it is opened again."""
    what_ifs: tuple[tuple[Change, ...], ...] = ()
    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    bounds: tuple[Filter, ...] = ()
    plans: tuple[tuple[Change, ...], ...] = ()
    """The plans of the last advice on this case, to try by number."""
    listed: tuple[Listed, ...] = ()
    """The nodes of the latest list that an answer gave, for "the second one" to point at."""
    listed_cases: tuple[str, ...] = ()
    listed_table: ListedTable | None = None
    """The latest table. It is kept while its rows' cases are listed or opened."""
    focus: str | None = None
    """What "that" means, if the last answer was about one node and listed none."""
    earlier_case: str | None = None
    """The case that was open before this one."""
    callers: tuple[str, ...] = ()
    """The latest cases that were opened or asked about, in the order that they first were."""
    group: Group = Group()
    """What "them" means."""
    last: AnyCommand | None = None
    question: AnyCommand | None = None
    """What "same question" means."""
    awaiting: AnyCommand | None = None
    """The command for which the bot asked a column, a value or a case."""
    choices: tuple[tuple[AnyCommand, ...], ...] = ()
    """The readings that the bot offered when it asked back."""
    disputed: Heard | None = None
    """The words of a dispute that is among the `choices`."""
    caveats: tuple[Caveat, ...] = ()
    """The caveats that have been stated."""
    closed: Call | None = None
    """The last call to be closed."""
    is_caller_in_doubt: bool = False
    """Another caller may be on the line. Free text gets no answer about the open case until it is confirmed."""
    offer: Offer | None = None
    heard: tuple[Heard, ...] = ()
    """Kept only with a language model as the reader."""

    @property
    def has_case(self) -> bool:
        return self.case is not None or self.typed is not None

    @property
    def group_in_question(self) -> Group | None:
        """That of the last command, if it was about many cases and not about the open one among them."""
        last = self.last
        return None if last is None or last.arguments.with_case else last.arguments.group

    @property
    def changes(self) -> tuple[Change, ...]:
        return tuple(change for step in self.what_ifs for change in step)
