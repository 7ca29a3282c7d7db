"""Reading the states of earlier releases.

Version 1 held requests with the same twenty fields for every intent. Version 2 lacks only some optional fields.
"""

from dataclasses import replace
from typing import Any

from ...explainers.cohorts import Filter, Group, Join
from ...explainers.scoring import Side
from ...explainers.what_if import Change
from ...models.base.documents import convert
from ...models.columns.column import Record
from ..commands.arguments import Arguments
from ..commands.base import Command, Commands, Unknown, forms_of
from ..commands.call import Open
from ..commands.changes import WhatIf
from ..commands.kinds import KINDS
from ..commands.many_cases import OfOutcomes
from .state import VERSION, Listed, State


class _Request(Record, frozen=True):
    intent: str
    variant: str = ""
    nodes: tuple[str, ...] = ()
    case: str | None = None
    other_case: str | None = None
    top: int | None = None
    where: tuple[Filter, ...] = ()
    join: Join = "and"
    is_mixed: bool = False
    by: str | None = None
    changes: tuple[Change, ...] = ()
    values: tuple[Change, ...] = ()
    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    premise: Side | None = None
    position: int | None = None
    scope: str | None = None
    is_follow_up: bool = False
    is_correction: bool = False
    unit: str = ""
    skip: int = 0
    choices: tuple["_Request", ...] = ()


class _State(Record, frozen=True):
    version: int
    case: str | None = None
    typed: tuple[Change, ...] | None = None
    what_ifs: tuple[tuple[Change, ...], ...] = ()
    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    listed: tuple[Listed, ...] = ()
    listed_cases: tuple[str, ...] = ()
    earlier_case: str | None = None
    focus: str | None = None
    last: _Request | None = None
    where: tuple[Filter, ...] = ()
    join: Join = "and"
    choices: tuple[_Request, ...] = ()
    awaiting: _Request | None = None


def _command(request: _Request) -> Command:
    kind = KINDS.get(request.intent, Unknown)
    is_of_many = bool(request.where) or request.scope in ("all", "them") or not kind.is_about_a_case
    is_of_one = issubclass(kind, OfOutcomes) and request.scope == "case" and not request.where
    kept = ("nodes", "case", "top", "by", "changes", "values", "only", "exclude", "premise", "unit", "skip")
    arguments = Arguments(
        form=request.variant if request.variant in forms_of(kind) else "",
        other=request.other_case,
        group=Group(request.where, request.join) if is_of_many and not is_of_one else None,
        **{name: getattr(request, name) for name in kept},
    )
    return kind.of(arguments)


def _choice(request: _Request) -> Commands:
    command = _command(request)
    opening = (Open(request.case),) if request.case is not None and not isinstance(command, Open) else ()
    if not request.changes or isinstance(command, WhatIf) or command.arguments.group is not None:
        return *opening, command
    return *opening, WhatIf(changes=request.changes), command.of(replace(command.arguments, changes=()))


def migrated(document: dict[str, Any]) -> State:
    if document["version"] == 2:
        return convert(document | {"version": VERSION}, State, "the state")
    old = convert(document, _State, "the state")
    last = old.last and _command(old.last)
    kept = ("case", "typed", "what_ifs", "only", "exclude", "listed", "listed_cases", "earlier_case", "focus")
    return State(
        VERSION,
        **{name: getattr(old, name) for name in kept},
        plans=tuple(choice.changes for choice in old.choices if choice.variant == "plan"),
        callers=tuple(filter(None, (old.earlier_case, old.case))),
        group=Group(old.where, old.join),
        last=last,
        question=last if last and last.is_question else None,
        awaiting=old.awaiting and _command(old.awaiting),
        choices=tuple(_choice(choice) for choice in old.choices if choice.variant != "plan"),
    )
