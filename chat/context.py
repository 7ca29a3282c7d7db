"""Filling a request in from the conversation so far: "that", "them", "more", "and under 60?"."""

from typing import Any

from msgspec.structs import replace

from ..explainers.cohorts import Filter, Join
from .answer import Fault
from .requests import Request
from .state import State

_NEVER_OF_A_CASE = ("count", "performance", "interactions", "about")
_CONTINUED = ("why", "importance", "show")


def in_context(request: Request, state: State) -> Request:
    if request.is_mixed:
        raise Fault("mixed_join")
    if request.intent == "more":
        return state.last if state.last and state.last.intent in _CONTINUED else Request("why", "top")
    if request.is_follow_up and (earlier := state.awaiting or state.last):
        request = _followed_up(earlier, request)
    if request.position is not None and _points_at_a_case(request, state):
        request = _pointing_at_a_case(request, state)
    elif request.position is not None and not request.nodes and request.intent != "undo":
        request = _pointing(request, state)
    if request.scope == "them":
        request = replace(request, **_narrowed(state.where, state.join, request))
    return request


def _narrowed(earlier: tuple[Filter, ...], join: Join, new: Request) -> dict[str, Any]:
    """A cohort is joined by "and" or by "or", never by both."""
    picked = {condition.feature for condition in new.where if condition.op == "="}
    earlier = tuple(old for old in earlier if old.op != "=" or old.feature not in picked or join == "or")
    if not earlier or not new.where or earlier == new.where:
        return {"where": earlier or new.where, "join": join if earlier else new.join}
    if (join == "or" and len(earlier) > 1) or (new.join == "or" and len(new.where) > 1):
        raise Fault("mixed_join")
    return {"where": tuple(dict.fromkeys((*earlier, *new.where))), "join": "and"}


def _followed_up(earlier: Request, new: Request) -> Request:
    """The earlier request, with a new filter in place of one on the same column, and anything else that is new."""
    if new.case and earlier.intent in _NEVER_OF_A_CASE:
        return Request("open", case=new.case)
    bounded = {condition.feature for condition in new.where}
    still_wanted = tuple(old for old in earlier.where if old.feature not in bounded and not new.case)
    is_about_rows = bool(earlier.where or new.where) or earlier.scope == "all"
    changed = {change.feature for change in new.changes}
    # A case's earlier changes are on its stack already, unless this corrects them.
    keeps_changes = is_about_rows or new.is_correction or new.case is not None
    kept = tuple(change for change in earlier.changes if keeps_changes and change.feature not in changed)
    return replace(
        earlier,
        nodes=new.nodes or earlier.nodes,
        case=new.case if earlier.intent != "compare" else None,
        other_case=new.other_case or new.case or earlier.other_case if earlier.intent == "compare" else None,
        top=new.top or earlier.top,
        by=new.by or earlier.by,
        **_narrowed(still_wanted, earlier.join, new),
        changes=() if new.nodes and not new.changes and earlier.intent == "what_if" else (*kept, *new.changes),
        values=new.values,
        only=new.only,
        exclude=new.exclude,
        premise=None,
        position=new.position,
        scope="case" if new.case else "all" if is_about_rows else earlier.scope,
        is_correction=new.is_correction and bool(earlier.changes),
        unit=new.unit,
        skip=0,
    )


def _points_at_a_case(request: Request, state: State) -> bool:
    were_cases_listed = bool(request.position and state.listed_cases and not state.listed)
    return (
        not (request.case or request.other_case)
        and request.intent != "undo"
        and (request.intent in ("open", "compare") or were_cases_listed)
    )


def _pointing_at_a_case(request: Request, state: State) -> Request:
    position, cases = request.position or 1, state.listed_cases
    if abs(position) > len(cases):
        raise Fault("not_listed", listed=len(cases)) if cases else Fault("which_to_open")
    role = "other_case" if request.intent == "compare" else "case"
    return replace(request, position=None, scope="case", **{role: cases[position - (position > 0)]})


def _pointing(request: Request, state: State) -> Request:
    if request.position:
        if not -len(state.listed) <= request.position <= len(state.listed):
            raise Fault("not_listed", listed=len(state.listed))
        return replace(request, nodes=(state.listed[request.position - (request.position > 0)].node,))
    sided = [item.node for item in state.listed if item.side == request.premise]
    if node := state.focus or next(iter(sided or [item.node for item in state.listed]), None):
        return replace(request, nodes=(node,))
    if request.intent in ("define", "effect"):
        raise Fault("not_listed", listed=0)
    return request
