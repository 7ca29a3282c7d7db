"""What a person asked for, as a typed value."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

from ..explainers.cohorts import Filter, Join
from ..explainers.scoring import Side
from ..explainers.what_if import Change
from ..models.columns import Column, Record

Intent = Literal[
    "open", "show", "decision", "why", "path", "effect", "edges", "what_if", "recourse", "compare", "importance",
    "count", "statistic", "labels", "performance", "mistakes", "interactions", "define", "about", "say", "notice",
    "dispute", "more", "undo", "reset", "social", "clarify", "unknown",
]  # fmt: skip
INTENTS: tuple[Intent, ...] = get_args(Intent)
COMMANDS = [f"/{intent}" for intent in INTENTS if intent not in ("social", "clarify", "unknown")]


Scope = Literal["case", "all", "them"]


class Request(Record, frozen=True):
    intent: Intent
    variant: str = ""
    """Which form of the intent, such as `top` for why, or the term to define."""
    nodes: tuple[str, ...] = ()
    case: str | None = None
    other_case: str | None = None
    top: int | None = None
    where: tuple[Filter, ...] = ()
    join: Join = "and"
    is_mixed: bool = False
    """Its filters were joined by both "and" and "or"."""
    by: str | None = None
    """The column whose values split a statistic into groups."""
    changes: tuple[Change, ...] = ()
    values: tuple[Change, ...] = ()
    """Values that were stated rather than supposed: a new case's, or one asked about or claimed."""
    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    premise: Side | None = None
    """The side that the question takes for granted, or that it wants to reach."""
    position: int | None = None
    """In the last answer's list, from 1; 0 for "that"."""
    scope: Scope | None = None
    is_follow_up: bool = False
    """It only gives something new for the last request."""
    is_correction: bool = False
    unit: str = ""
    """The unit of time that its last number was spoken in, which a correction keeps."""
    skip: int = 0
    """Items already said, for `more`."""
    choices: tuple["Request", ...] = ()

    @property
    def has_subject(self) -> bool:
        return bool(self.nodes) or self.position is not None


def understood(requests: Sequence[Request], columns: dict[str, Column]) -> dict[str, Any]:
    """What a text said, as the JSON of a turn."""

    def gathered(*fields: str) -> list[Any]:
        return list(dict.fromkeys(item for request in requests for field in fields for item in getattr(request, field)))

    def clauses(field: str) -> list[dict[str, Any]]:
        return [{"feature": c.feature, "op": c.op, "value": stored(columns.get(c.feature), c)} for c in gathered(field)]

    def first(field: str) -> Any:
        return next((getattr(request, field) for request in requests if getattr(request, field) is not None), None)

    said = {
        "intents": list(dict.fromkeys(request.intent for request in requests)),
        "nodes": list(dict.fromkeys([*gathered("nodes", "only", "exclude"), *filter(None, [first("by")])])),
        "case": first("case") or first("other_case"),
        "top": first("top"),
        "where": clauses("where"),
        "join": "or" if any(request.join == "or" for request in requests) else "and",
        "changes": clauses("changes"),
    }
    return said | ({"values": clauses("values")} if gathered("values") else {})


def stored(column: Column | None, clause: Change | Filter) -> Any:
    is_difference = clause.op in ("add", "scale")
    return (column if column and not is_difference else Column("")).stored(clause.value)
