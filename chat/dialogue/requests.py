"""A request: what one part of a message says, before the state fills it in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ...explainers.cohorts import PREDICTION, Filter, Join
from ...explainers.what_if import Change
from ...models.columns.column import Column, Value
from .commands import INTENTS, Commands
from .refusals import Unsure

CHANGES = ("set", "add", "scale")
COMPARISONS = ("<", "<=", "=", "!=", ">=", ">")
CASE_REFERENCES = ("case", "next", "previous", "back", "first", "earlier")
FOLLOW_UPS = ("again", "fix")


@dataclass(frozen=True)
class Slot:
    """One thing that a request names.

    Its role is one of `CHANGES`, `COMPARISONS` or `CASE_REFERENCES`; `topic`, `is`, `not`, `only` or `by`, with a
    column; `side`; `form`; `top`, `nth`, `step`, `skip`, `figure` or `shift`, with a number;
    or `absent`, for an unknown column.
    """

    role: str
    column: str = ""
    value: Any = None
    unit: str = ""
    """The unit of time that a number was spoken in."""
    span: tuple[int, int] | None = field(default=None, compare=False)
    """Its tokens, among those of its request."""


@dataclass(frozen=True)
class Request:
    act: str
    """An intent, perhaps with a form after a dot, or an act that goes on from the last turn, such as `again`."""
    slots: tuple[Slot, ...] = ()
    scope: str = ""
    """`it`, `them`, `all` or `case`."""
    formula: tuple[Slot | str, ...] = ()
    """Its filters among `and`, `or` and brackets, which bind as in SQL. Those that it leaves out all hold too."""
    is_in_words: bool = False

    def having(self, *roles: str) -> list[Slot]:
        return [slot for slot in self.slots if slot.role in roles]

    def value_of(self, role: str) -> Any:
        return next((slot.value for slot in self.having(role)), None)


@dataclass(frozen=True)
class Framing:
    """How a request was put. It bears only on the wording of its answer."""

    mood: Literal["polar", "presuming", ""] = ""
    """Whether it asks if its claims are so, or why they are."""
    claims: frozenset[str] = frozenset()
    person: str = ""


@dataclass(frozen=True)
class Resolved:
    """A request, and the commands that it stands for. All but the last only prepare the state."""

    request: Request
    commands: Commands = ()
    unused: tuple[Slot, ...] = ()
    failure: Exception | None = None
    """An `Unanswerable`, an `Unsure` or an `InputError`, in place of commands."""
    framing: Framing = Framing()
    needs_its_case_named: bool = False
    """It is about the open case, where the user may have another in mind."""

    @property
    def is_chatter(self) -> bool:
        """Beside a real request, it needs no answer."""
        return self.request.act.partition(".")[0] in ("social", "aside", "stay", "yes", "no") and self.intent in (
            "social",
            "unknown",
        )

    @property
    def intent(self) -> str:
        act = self.request.act.partition(".")[0]
        if self.commands and act != "more":
            return self.commands[-1].intent
        return act if act in INTENTS and not isinstance(self.failure, Unsure) else "clarify"


def understood(parts: Sequence[Resolved], columns: dict[str, Column]) -> dict[str, Any]:
    """What a text said, and not what was carried over, as the JSON of a turn."""
    said: dict[str, list[Any]] = {"nodes": [], "where": [], "changes": [], "values": []}
    join: Join = "and"
    for part in parts:
        named = {slot.column for slot in part.request.slots} | {PREDICTION for _ in part.request.having("side")}
        for fields in (command.fields for command in part.commands):
            group = fields.get("group")
            named |= set(fields.get("nodes", ()) if part.request.having("by") else ())  # It is a breakdown of those.
            found = {
                "nodes": [*(n for key in ("nodes", "only", "exclude") for n in fields.get(key, ())), fields.get("by")],
                "where": group.filters if group else fields.get("bounds", ()),
                "changes": fields.get("changes", ()),
                "values": fields.get("values", ()),
            }
            for key, items in found.items():
                said[key] += [
                    item
                    for item in filter(None, items)
                    if (item if key == "nodes" else item.feature) in named or part.request.act in ("pick", "yes")
                ]
            is_either = group and "or" in part.request.formula and (group.join == "or" or len(group.terms) == 1)
            join = "or" if is_either else join

    def clauses(key: str) -> list[dict[str, Any]]:
        distinct = dict.fromkeys(said[key])
        return [{"feature": c.feature, "op": c.op, "value": stored(columns.get(c.feature), c)} for c in distinct]

    def first(role: str) -> Any:
        return next((slot.value for part in parts for slot in part.request.having(role)), None)

    return {
        "intents": list(dict.fromkeys(part.intent for part in parts)),
        "nodes": list(dict.fromkeys(said["nodes"])),
        "case": first("case"),
        "top": first("top"),
        "where": clauses("where"),
        "join": join,
        "changes": clauses("changes"),
    } | ({"values": clauses("values")} if said["values"] else {})


def stored(column: Column | None, clause: Change | Filter) -> Value:
    is_difference = clause.op in ("add", "scale")
    return (column if column and not is_difference else Column("")).stored(clause.value)
