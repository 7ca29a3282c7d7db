"""The arguments that commands take. A name means the same in every command that has a field of that name."""

from dataclasses import dataclass, field, replace
from typing import Literal

from ...explainers.cohorts import Filter, Group
from ...explainers.scoring import Side
from ...explainers.what_if import Change

Scope = Literal["", "it", "them", "all", "case", "rest"]
"""What a request is about, where it names nothing: the factor or the group just spoken of, all cases, the open case,
or the cases outside that group."""


@dataclass(frozen=True)
class Arguments:
    """What a request gives, or what a command holds.

    Code that treats all commands alike, such as the writer of slash forms, reads this. Handlers read their command.
    """

    form: str = ""
    """A variant of the command, such as `top` in `/why top`."""
    case: str | None = None
    other: str | None = None
    """The case to compare with."""
    versions: tuple[str, ...] = ()
    """Versions of a policy, to compare."""
    nodes: tuple[str, ...] = ()
    """Columns, concepts or joint conditions."""
    changes: tuple[Change, ...] = ()
    """Supposed, as in a what-if."""
    unit: str = ""
    """The unit of time that the last change was spoken in, if it is not the column's."""
    values: tuple[Change, ...] = ()
    """Stated as facts, or asked about."""
    group: Group | None = None
    """In a request, its filters. In a command, the cases that it is about, or None for the open case."""
    by: str | None = None
    by_2: str | None = None
    """The columns of a breakdown."""
    edges: tuple[Filter, ...] = ()
    """Where the chosen bands of a breakdown start, each as a `>=` on its column."""
    only: tuple[str, ...] = ()
    """The only columns that advice may change."""
    exclude: tuple[str, ...] = ()
    """Columns that advice must leave alone."""
    bounds: tuple[Filter, ...] = ()
    """Limits on the values that advice may propose, such as a term of at most 36 months."""
    premise: Side | None = None
    """The decision that a question takes for granted, or that advice should reach."""
    top: int | None = None
    skip: int = 0
    """How many items of a list were already given."""
    step: int | None = None
    """Which what-if, counted from 1."""
    figure: float | None = None
    """The number in a question about cut-offs."""
    with_case: bool = False
    """The open case's value is wanted beside a statistic of many cases."""
    scope: Scope = field(default="", compare=False)
    is_in_words: bool = field(default=False, compare=False)
    """The request was free text, and not a slash command."""

    @property
    def filters(self) -> tuple[Filter, ...]:
        return self.group.filters if self.group else self.bounds

    @property
    def splits(self) -> tuple[str, ...]:
        """The none, one or two columns of the breakdown."""
        return tuple(name for name in (self.by, self.by_2) if name is not None)

    def split_by(self, *names: str) -> "Arguments":
        """The same with another breakdown. Columns beyond two are left out."""
        by, by_2, *_ = *names, None, None
        return replace(self, by=by, by_2=by_2)

    @property
    def clauses(self) -> tuple[Change | Filter, ...]:
        return *self.changes, *self.values, *self.filters

    @property
    def columns(self) -> set[str]:
        """All the nodes and columns that are named."""
        return {*self.nodes, *self.only, *self.exclude, *self.splits, *(clause.feature for clause in self.clauses)}

    @property
    def is_only_nodes(self) -> bool:
        return bool(self.nodes) and self == Arguments(nodes=self.nodes)

    def naming(self, clauses: tuple[Change | Filter, ...]) -> "Arguments":
        """Add the columns of these clauses to the nodes."""
        return replace(self, nodes=tuple(dict.fromkeys([*self.nodes, *(clause.feature for clause in clauses)])))

    def over(self, earlier: "Arguments") -> "Arguments":
        """Fill in what these arguments leave out from the earlier ones."""
        defaults = vars(Arguments())
        return replace(earlier, **{name: value for name, value in vars(self).items() if value != defaults[name]})
