"""What every command can do, and what it may know of the conversation."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import ClassVar, Literal, Self, get_args

import msgspec

from ...explainers.cohorts import Filter, Group, joined
from ...explainers.what_if import Change
from ...models.columns.column import Record
from ...models.protocol import Model
from .arguments import Arguments
from .groups import filters_of, narrowed, regrouped, the_rest

Commands = tuple["Command", ...]
"""The commands of one request. All but the last only prepare the state, by opening a case or supposing a change.

The one exception is a request for both sides, which ends in two questions.
"""


@dataclass(frozen=True)
class History:
    """What earlier turns have left for a new command to go on from. `State` describes the fields."""

    model: Model
    last: "Command | None"
    what_ifs: tuple[tuple[Change, ...], ...]
    group: Group
    focus: str | None
    has_table: bool
    is_on_calls: bool
    """A case is open, or the user takes one applicant after another."""
    passes: bool
    """The open case is low risk, under any what-ifs."""

    @property
    def changes(self) -> tuple[Change, ...]:
        return tuple(change for step in self.what_ifs for change in step)

    @property
    def last_group(self) -> Group | None:
        """The group of the last command, if it was about many cases."""
        return self.last and self.last.arguments.group


class Command(Record, frozen=True, tag_field="intent"):
    """A subclass with a tag is a kind of command, and the tag is its slash command.

    Its fields are named as in `Arguments`. They give it its slash form and its follow-ups, so most kinds need no
    method.
    """

    summary: ClassVar[str]
    """What it gives, said back as in "Do you want …?". `{case}`, `{cases}` and `{factor}` are the pack's nouns."""
    usage: ClassVar[dict[str, str]]
    """From the arguments of each of its slash forms to what that form is for. Capitals stand for a name or a value."""
    is_question: ClassVar[bool] = True
    """It can be asked again, of another case or column."""
    is_about_a_case: ClassVar[bool] = True
    """It is about the open case, unless it is given a group."""
    is_idle: ClassVar[bool] = False
    """It leaves the state as it is, even a question that the bot has asked."""
    is_for_a_customer: ClassVar[bool] = False
    """It gives words or a letter to the customer, or takes theirs down."""
    side_is_a_filter: ClassVar[bool] = True
    """In a question about many cases, "the declined" picks cases, and is not what is asked about."""
    equals_is_a_filter: ClassVar[bool] = False
    """In its slash form, `name=value` is a filter unless it follows `if`."""
    bare_number: ClassVar[Literal["top", "nth", "case"]] = "top"
    """What a number by itself means in its slash form."""
    more_gives_reasons: ClassVar[bool] = False
    """It lists nothing, so "what else?" after it asks for the main reasons."""

    @property
    def intent(self) -> str:
        return intent_of(type(self))

    @cached_property
    def arguments(self) -> Arguments:
        return Arguments(**msgspec.structs.asdict(self))

    @property
    def is_about_the_open_case(self) -> bool:
        return self.is_about_a_case and self.arguments.group is None

    @classmethod
    def takes(cls, argument: str) -> bool:
        return argument in cls.__struct_fields__

    @classmethod
    def of(cls, arguments: Arguments) -> Self:
        """Make the command from those of the arguments that it has fields for."""
        return cls(**{name: getattr(arguments, name) for name in cls.__struct_fields__})

    @classmethod
    def build(cls, arguments: Arguments, history: History) -> Self:
        """Make the command for a request, and settle which cases it is about."""
        banded = cls.banded(arguments)
        edges = tuple(edge for edge in arguments.edges if edge.feature in banded)
        arguments = replace(arguments.naming(arguments.values), edges=edges)
        if arguments.scope == "them" and not history.group.filters and history.last_group is None:
            arguments = replace(arguments, scope="")
        if not cls.takes("group") or not (arguments.by or arguments.group or cls.is_about_many(arguments, history)):
            # Changes to the open case are a what-if, which comes before the command.
            return cls.of(replace(arguments, group=None, changes=() if cls.is_about_a_case else arguments.changes))
        side_is_a_filter = cls.takes_side_as_a_filter(arguments)
        group = filters_of(arguments, side_is_a_filter)
        group = narrowed(history.group, group) if arguments.scope == "them" else group
        return cls.of(replace(arguments, group=group, premise=None if side_is_a_filter else arguments.premise))

    @classmethod
    def banded(cls, arguments: Arguments) -> tuple[str, ...]:
        """The columns that may be cut into chosen bands."""
        return arguments.splits

    @classmethod
    def is_about_many(cls, arguments: Arguments, history: History) -> bool:
        """Whether a request with no filter and no breakdown is about many cases."""
        is_of_one = history.is_on_calls or arguments.is_in_words or arguments.scope == "case"
        return history.has_table and (arguments.scope in ("all", "them") or not is_of_one)

    @classmethod
    def takes_side_as_a_filter(cls, arguments: Arguments) -> bool:
        return cls.side_is_a_filter

    def again(self, new: Arguments, history: History) -> Commands:
        """Repeat the command with what a follow-up such as "and under 25?" adds. Empty if it cannot take that."""
        if self.arguments.group is not None:
            return (self.for_another_group(new),)
        if new.changes or new.only or new.exclude:
            return ()
        if new.group or new.by or new.scope == "all":
            return (self.for_another_group(new),) if self.takes("by") else ()
        return () if new.nodes and not self.takes("nodes") else (self.updated(new),)

    def updated(self, new: Arguments) -> Self:
        """Replace arguments by the new ones, and drop those that held only for the earlier answer."""
        earlier = replace(self.arguments, skip=0, premise=None, values=(), only=(), exclude=())
        if new.edges and set(new.splits) <= set(self.banded(earlier)):  # Only the bands are new.
            kept = (edge for edge in earlier.edges if edge.feature not in {edge.feature for edge in new.edges})
            new = replace(new, edges=(*kept, *new.edges)).split_by()
        merged = new.over(replace(earlier, by_2=None) if new.by else earlier)
        return self.of(replace(merged, edges=tuple(e for e in merged.edges if e.feature in self.banded(merged))))

    def for_another_group(self, new: Arguments) -> Self:
        """The command with a follow-up's filters or breakdown, as in "and the over 60s?" or "and by job?"."""
        earlier = self.arguments
        if earlier.changes or self.takes("unit"):  # It supposes changes, so a new value is one more.
            new = replace(new, changes=overriding(new.changes, earlier.changes))
        else:
            new = _with_values_as_filters(new, earlier.filters)
        group, added = earlier.group or Group(), filters_of(new, side_is_a_filter=True)
        match new.scope:
            case "rest":
                group = the_rest(group)
            case "all":
                group = added
            case "them":
                group = narrowed(group, added)
            case _:
                group = regrouped(group, added)
        if len(new.nodes) == 1 and not new.by and not earlier.nodes and (earlier.by or not self.takes("nodes")):
            new = replace(new, by=new.nodes[0], nodes=())  # After "rates by job", "and housing?" is the breakdown.
        return self.updated(replace(new, group=group, premise=None))

    def more(self, history: History) -> "Command":
        """The command that answers "what else?" after this one."""
        return Unknown("all_said")


class Divisible(Command, frozen=True, kw_only=True):
    """A command whose cases can be broken down by one column or two."""

    by: str | None = None
    by_2: str | None = None
    edges: tuple[Filter, ...] = ()

    @property
    def breakdown(self) -> str | tuple[str, ...] | None:
        """Its column, or its two, as the macros of `tables.j2` take them."""
        return self.arguments.splits if self.by_2 else self.by


class Unknown(Command, frozen=True, tag="unknown"):
    """Nothing is carried out. The form says why."""

    summary = "to leave things as they are"
    usage = {"column": "it asks about a column that the table lacks", "aside": "it is a remark that asks nothing"}
    is_question = is_about_a_case = False
    is_idle = True
    form: Literal["", "aside", "stay", "refused", "column", "bound", "all_said", "confirmed"] = ""
    """Empty if the request was not understood.

    `aside`: a remark that asks nothing. `stay`: "don't open it yet". `refused`: a no to the bot's question.
    `column`, `bound`: a question, or a limit on advice, names a column that the table lacks.
    `all_said`: "what else?" has nothing to add. `confirmed`: the caller is still the same.
    """


def intent_of(kind: type[Command]) -> str:
    return str(kind.__struct_config__.tag)


@cache
def forms_of(kind: type[Command]) -> tuple[str, ...]:
    """The values that a kind of command allows for `form`, but for the empty one."""
    choices = (get_args(field.type) for field in msgspec.structs.fields(kind) if field.name == "form")
    return tuple(filter(None, next(choices, ())))


def overriding(new: tuple[Change, ...], earlier: tuple[Change, ...]) -> tuple[Change, ...]:
    """The new changes, after those earlier ones that are on other columns."""
    changed = {change.feature for change in new}
    return *(change for change in earlier if change.feature not in changed), *new


def _with_values_as_filters(new: Arguments, earlier: tuple[Filter, ...]) -> Arguments:
    """After "how many are under 25?", a bare "30" is the new bound."""
    comparisons = {condition.feature: condition for condition in earlier}
    stated = tuple(
        Filter(change.feature, comparisons[change.feature].op if change.feature in comparisons else "=", change.value)
        for change in new.changes
        if change.op == "set"
    )
    return replace(
        new,
        changes=tuple(change for change in new.changes if change.op != "set"),
        group=joined("and", [new.group or Group(), Group(stated)]),
    )
