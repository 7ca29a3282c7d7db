"""A request: what one part of a message says, before the state fills it in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from ...explainers.cohorts import PREDICTION, Filter, Group, Join, Op, joined
from ...explainers.what_if import Change
from ...models.columns.column import Column, Value
from ..commands.arguments import Arguments, Scope
from ..commands.base import Commands, Unknown
from ..commands.kinds import INTENTS
from ..commands.meta import Social
from ..language.tokens import Span
from .refusals import Unsure

CHANGES: tuple[Literal["set", "add", "scale"], ...] = ("set", "add", "scale")
COMPARISONS: tuple[Op, ...] = get_args(Op)
CASE_REFERENCES = ("case", "next", "previous", "back", "first", "earlier")
FOLLOW_UPS = ("again", "fix")
"""The acts of "and 24?" and "sorry, 36"."""


@dataclass(frozen=True)
class Slot:
    """One thing that a request names.

    Its role is one of `CHANGES`, `COMPARISONS` or `CASE_REFERENCES`; `topic`, `is`, `not`, `only` or `by`, with a
    column; `at`, with a column and the number at which one of its bands starts;
    `side`; `form`; `version`; `top`, `nth`, `step`, `skip`, `figure` or `shift`, with a number;
    `absent`, for an unknown column; or `unusable`, for words that must be asked about. `resolving/grounding.py` turns
    `period`, `wait`, `worse`, `better` and `rule` into filters and changes.
    """

    role: str
    column: str = ""
    value: Value = None
    unit: str = ""
    """The unit of time that a number was spoken in."""
    span: Span | None = field(default=None, compare=False)
    """Its tokens, among those of its request."""

    @property
    def change(self) -> Change:
        return Change(self.column, self.role if self.role in CHANGES else "set", self.value)

    @property
    def filter(self) -> Filter:
        return Filter(self.column, self.role if self.role in COMPARISONS else "=", self.value)


@dataclass(frozen=True)
class Request:
    act: str
    """An intent, perhaps with a form after a dot, or an act that goes on from the last turn, such as `again`."""
    slots: tuple[Slot, ...] = ()
    scope: Scope = ""
    formula: tuple[Slot | str, ...] = ()
    """Its filters among `and`, `or` and brackets, which bind as in SQL. Those that it leaves out all hold too."""
    is_in_words: bool = False

    def having(self, *roles: str) -> list[Slot]:
        """The slots that have any of these roles."""
        return [slot for slot in self.slots if slot.role in roles]

    def text(self, role: str) -> str | None:
        return next((str(slot.value) for slot in self.having(role)), None)

    def number(self, role: str) -> float | None:
        return next((float(slot.value or 0) for slot in self.having(role)), None)

    def arguments(self, cutoff: float) -> Arguments:
        """The arguments that the slots give. A `shift`, as in "5 points higher", is added to `cutoff`."""

        def columns(role: str) -> tuple[str, ...]:
            return tuple(dict.fromkeys(slot.column for slot in self.having(role)))

        def count(role: str) -> int | None:
            return int(self.number(role) or 0) or None

        changes, side, shift = self.having(*CHANGES), self.text("side"), self.number("shift")
        filters = tuple(slot.filter for slot in self.having(*COMPARISONS))
        formula = [item if isinstance(item, str) else item.filter for item in self.formula]
        formula = [item for item in formula if isinstance(item, str) or item in filters]
        edges = tuple(dict.fromkeys(Filter(slot.column, ">=", slot.value) for slot in self.having("at")))
        splits = dict.fromkeys([*columns("by"), *(name for name in columns("at") if name not in columns("topic"))])
        others = Group(tuple(condition for condition in filters if condition not in formula))
        return Arguments(
            form=self.text("form") or "",
            versions=tuple(dict.fromkeys(str(slot.value) for slot in self.having("version"))),
            nodes=columns("topic"),
            changes=tuple(dict.fromkeys(slot.change for slot in changes)),
            unit=changes[-1].unit if changes else "",
            values=tuple(dict.fromkeys(slot.change for slot in self.having("is"))),
            group=joined("and", [_parsed(formula), others]) if filters else None,
            edges=edges,
            only=columns("only"),
            exclude=columns("not"),
            premise=None if side is None else "risky" if side == "risky" else "safe",
            top=count("top"),
            skip=count("skip") or 0,
            step=count("step"),
            figure=self.number("figure") if shift is None else round(cutoff + shift, 12),
            scope=self.scope,
            is_in_words=self.is_in_words,
        ).split_by(*splits)


def _parsed(formula: list[Filter | str]) -> Group:
    """Consume the formula up to the bracket that closes it."""
    alternatives: list[list[Group]] = [[]]
    while formula and (item := formula.pop(0)) != ")":
        if item == "or":
            alternatives.append([])
        elif item != "and":
            alternatives[-1].append(Group((item,)) if isinstance(item, Filter) else _parsed(formula))
    return joined("or", (joined("and", terms) for terms in alternatives))


@dataclass(frozen=True)
class Framing:
    """How a request was put. It bears only on the wording of its answer."""

    mood: Literal["polar", "presuming", ""] = ""
    """`polar` asks for a yes or a no ("is she declined?"). `presuming` takes its claims as so ("why is she?")."""
    claims: frozenset[str] = frozenset()
    """What the question asks to be so, such as `passes`. answers/truths.py replies to each."""
    person: str = ""
    """`he` or `she`, if the message calls the applicant so."""


@dataclass(frozen=True)
class Resolved:
    """A request, and the commands that it stands for. All but the last only prepare the state."""

    request: Request
    commands: Commands = ()
    unused: tuple[Slot, ...] = ()
    failure: Exception | None = None
    """An `Unanswerable`, an `Unsure` or an `InputError`, in place of commands."""
    framing: Framing = Framing()
    passed_over: tuple[str, ...] = ()
    """Words that name a column, a value or a period, and that no slot holds. The answer says so."""

    @property
    def asks_nothing(self) -> bool:
        """Whether it is a greeting, a remark, or something that the bot cannot do."""
        last = self.commands[-1] if self.commands else None
        return isinstance(last, Social) or (isinstance(last, Unknown) and last.form != "column")

    @property
    def is_chatter(self) -> bool:
        """Whether it needs no answer when the message also holds a real request."""
        act = self.request.act.partition(".")[0]
        return (
            self.request.is_in_words and self.asks_nothing and act in ("social", "aside", "stay", "yes", "no", "reopen")
        )

    @property
    def intent(self) -> str:
        act = self.request.act.partition(".")[0]
        if self.commands and act != "more":
            return self.commands[-1].intent
        return act if act in INTENTS and not isinstance(self.failure, Unsure) else "clarify"


def understood(parts: Sequence[Resolved], columns: dict[str, Column]) -> dict[str, Any]:
    """What a text said, and not what was carried over, as the JSON of a turn."""
    nodes, where, changes, values = list[str](), list[Filter](), list[Change](), list[Change]()
    join: Join = "and"
    for part in parts:
        request = part.request
        named = {slot.column for slot in request.slots} | {PREDICTION for _ in request.having("side")}
        for held in (command.arguments for command in part.commands):
            named |= held.columns if request.act in ("pick", "yes") else set()
            named |= set(held.nodes if request.having("by") else ())  # It is a breakdown of those.
            nodes += [node for node in (*held.nodes, *held.only, *held.exclude, *held.splits) if node in named]
            where += [condition for condition in held.filters if condition.feature in named]
            changes += [change for change in held.changes if change.feature in named]
            values += [value for value in held.values if value.feature in named]
            if held.group and "or" in request.formula and (held.group.join == "or" or len(held.group.terms) == 1):
                join = "or"

    def as_json(clauses: Sequence[Change | Filter]) -> list[dict[str, Any]]:
        distinct = dict.fromkeys(clauses)
        return [{"feature": c.feature, "op": c.op, "value": stored(columns.get(c.feature), c)} for c in distinct]

    def first(role: str) -> Value:
        return next((slot.value for part in parts for slot in part.request.having(role)), None)

    return {
        "intents": list(dict.fromkeys(part.intent for part in parts)),
        "nodes": list(dict.fromkeys(nodes)),
        "case": first("case"),
        "top": first("top"),
        "where": as_json(where),
        "join": join,
        "changes": as_json(changes),
    } | ({"values": as_json(values)} if values else {})


def stored(column: Column | None, clause: Change | Filter) -> Value:
    """The clause's value as the table would hold it. A difference or a factor stays a plain number."""
    is_difference = clause.op in ("add", "scale")
    return (column if column and not is_difference else Column("")).stored(clause.value)
