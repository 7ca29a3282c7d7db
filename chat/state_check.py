"""Checking a state that comes from outside, such as from Rasa's slots, against the model."""

from collections.abc import Iterator
from typing import Any

from ..explainers.cohorts import PREDICTION, Filter
from ..explainers.what_if import Change
from ..models import limits
from ..models.documents import convert
from ..models.errors import InputError
from ..models.spelling import is_quantity
from .answer import Fault
from .requests import Request
from .scene import Scene
from .setting import Setting
from .state import State


def _size(value: Any, depth: int = 0) -> int:
    limits.check("the nesting of the state", depth, limits.NESTING)
    if isinstance(value, dict | list):
        return 1 + sum(_size(item, depth + 1) for item in (value.values() if isinstance(value, dict) else value))
    return 1 + (len(value) // 100 if isinstance(value, str) else 0)


def _requests_in(requests: tuple[Request | None, ...]) -> Iterator[Request]:
    for request in filter(None, requests):
        yield request
        yield from _requests_in(request.choices)


def _fits(clause: Change | Filter, setting: Setting) -> bool:
    column = setting.model.column.get(clause.feature)
    if column is None:
        return clause.feature == PREDICTION and clause.op in ("=", "!=") and clause.value in ("high", "low")
    if isinstance(clause.value, float):
        is_held = is_quantity(clause.value) or (clause.op in ("set", "=", "!=") and bool(column.code_of(clause.value)))
        return is_held and (column.is_numeric or clause.op in ("add", "scale"))
    if clause.value is None:
        return clause.op in ("set", "=", "!=")
    return clause.op not in ("add", "scale") and not column.is_numeric


def checked_state(document: Any, setting: Setting) -> State:
    limits.check("the size of the state", _size(document), limits.STATE_ITEMS)
    state = convert(document, State, "the state")
    requests = list(_requests_in((state.last, state.awaiting, *state.choices)))
    changes = [*state.changes, *(state.typed or ()), *(c for r in requests for c in (*r.changes, *r.values))]
    filters = [*state.where, *(condition for request in requests for condition in request.where)]
    nodes = [
        *state.only,
        *state.exclude,
        *(item.node for item in state.listed),
        *(change.feature for change in changes),
    ]
    nodes += [node for r in requests for node in (*r.nodes, *r.only, *r.exclude)]
    nodes += [] if state.focus is None else [state.focus]
    is_sound = (
        set(nodes) <= set(setting.nodes)
        and set(state.only + state.exclude) <= set(setting.model.column)
        and all(r.by is None or r.by in setting.model.column for r in requests)
        and all(_fits(clause, setting) for clause in (*changes, *filters))
        and all(r.skip >= 0 and (r.top is None or r.top > 0) for r in requests)
        and all(r is None or r.intent != "more" for r in (state.last, state.awaiting))
        and all(value.op == "set" for value in state.typed or ())
    )
    try:
        if is_sound:
            Scene(setting, state).check()
    except Fault:
        is_sound = False
    if not is_sound:
        raise InputError("the state does not fit this model and its cases.")
    return state
