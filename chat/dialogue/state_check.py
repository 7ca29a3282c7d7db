"""Checking a state that comes from outside, such as from Rasa's slots, against the model."""

from collections.abc import Callable
from functools import cache
from itertools import chain
from typing import Any

from msgspec.structs import replace

from ...explainers.cohorts import GROUPINGS, PREDICTION, RESULTS, RISK, Filter
from ...explainers.periods import PERIODS, first_month
from ...explainers.what_if import Change
from ...models.base import limits
from ...models.base.documents import check_version, convert
from ...models.base.errors import InputError
from ...models.base.spelling import is_quantity
from ..commands.base import Commands
from ..commands.many_cases import Drift
from .context import Context
from .offers import before_the_offer, offering
from .refusals import Unanswerable
from .resources import Resources
from .roles import seen_by
from .state import VERSION, Call, State
from .state_migration import migrated

_NO_FIT = "the state does not fit this model and its cases."


def _size(value: Any, depth: int = 0) -> int:
    """The number of items in a JSON value, where each 100 characters of text count as one more."""
    limits.check("the nesting of the state", depth, limits.NESTING)
    if isinstance(value, dict | list):
        return 1 + sum(_size(item, depth + 1) for item in (value.values() if isinstance(value, dict) else value))
    return 1 + (len(value) // 100 if isinstance(value, str) else 0)


def _fits(clause: Change | Filter, resources: Resources) -> bool:
    """Whether the clause's operation and value suit its column."""
    column = RESULTS.get(clause.feature) or resources.model.column.get(clause.feature)
    if clause.feature in PERIODS and clause.value is not None:
        return first_month(clause.feature, clause.value) is not None and isinstance(clause.value, str)
    if column and clause.feature in RESULTS and not column.is_numeric:
        return clause.op in ("=", "!=") and not isinstance(clause.value, float)
    if column is None:
        return clause.feature == PREDICTION and clause.op in ("=", "!=") and clause.value in ("high", "low")
    if isinstance(clause.value, float):
        is_held = is_quantity(clause.value) or (clause.op in ("set", "=", "!=") and bool(column.code_of(clause.value)))
        return is_held and (column.is_numeric or clause.op in ("add", "scale"))
    if clause.value is None:
        return clause.op in ("set", "=", "!=")
    return clause.op not in ("add", "scale") and not column.is_numeric


def parsed_state(document: Any) -> State:
    """The state with its form checked, but not yet its fit to a model."""
    limits.check("the size of the state", _size(document), limits.STATE_ITEMS)
    version = document.get("version") if isinstance(document, dict) else VERSION
    check_version(version, VERSION, "the state")
    state = migrated(document) if version != VERSION else convert(document, State, "the state")
    if (offer := state.offer) and not (offer.before and set(offer.changed) <= set(State.__struct_fields__)):
        raise InputError(_NO_FIT)
    return state


def checked_state(document: Any, resources: Resources) -> State:
    def as_seen(state: State) -> State:
        """Only a database's case keeps the values that it was opened with."""
        kept = state.as_opened if state.case is not None and resources.is_live else None
        return replace(state, as_opened=kept and seen_by(resources.user, kept))

    state = _now_and_before(parsed_state(document), as_seen)
    if not _is_sound(state, resources) or not _has_a_sound_offer(state, resources):
        raise InputError(_NO_FIT)
    return state


def without_values_on_record(state: State) -> State:
    """The state to hand to a client."""
    return _now_and_before(state, lambda held: replace(held, as_opened=None))


def with_values_on_record(state: State, resources: Resources) -> State:
    """A client's state, with its case's id and values as they are on file, whatever the client says that they are."""
    having_id = cache(resources.source.having_id) if resources.source else None

    def on_record(held: State) -> State:
        if held.case is None or having_id is None or (found := having_id(held.case)).rows != 1:
            return replace(held, as_opened=None)
        return replace(held, case=found.id_at(0), as_opened=found.record(0) if resources.is_live else None)

    return _now_and_before(state, on_record)


def _now_and_before(state: State, changed: Callable[[State], State]) -> State:
    """Change the state, and also the one that taking its last turn back would give."""
    now = changed(state)
    return replace(now, offer=state.offer and offering(changed(before_the_offer(state)), now, state.offer))


def _has_a_sound_offer(state: State, resources: Resources) -> bool:
    if (offer := state.offer) is None:
        return True
    readings = (offer.done, *offer.alternatives)
    return (
        all(offer.alternatives)
        and all(len(reading) <= limits.COMMANDS_IN_A_TURN for reading in readings)
        and _is_sound(before_the_offer(state), resources, tuple(chain(*readings)), is_opened=False)
    )


def _is_sound(state: State, resources: Resources, offered: tuple[Commands, ...] = (), is_opened: bool = True) -> bool:
    """Unless it `is_opened`, its case is not looked up: a case that has gone then fails only the turn that needs it."""
    closed, choices, table = state.closed or Call(), (*state.choices, *offered), state.listed_table
    remembered = (
        *(map(table.cases_of, table.rows) if table else ()),
        state.last,
        state.question,
        state.awaiting,
        *(command for choice in choices for command in choice),
    )
    commands = [command.arguments for command in remembered if command]
    stated = [*(state.typed or ()), *(closed.typed or ()), *(value for held in commands for value in held.values)]
    changes = [
        *state.changes,
        *stated,
        *chain(*state.plans, *closed.what_ifs),
        *(change for held in commands for change in held.changes),
    ]
    changes += [
        Change(name, "set", value) for name, value in (state.as_opened.values if state.as_opened else {}).items()
    ]
    filters = [
        *state.bounds,
        *closed.bounds,
        *state.group.filters,
        *(condition for held in commands for condition in (*held.filters, *held.edges)),
    ]
    named = (command.arguments.nodes for command in remembered if command and not isinstance(command, Drift))
    nodes = [*chain(*named), *(node for held in commands for node in (*held.only, *held.exclude))]
    nodes += [node for held in commands for node in held.nodes if node != RISK]  # Only drift takes the risk.
    nodes += [*(item.node for item in state.listed), *filter(None, [state.focus])]
    columns = [
        *chain(state.only, state.exclude, closed.only, closed.exclude),
        *(bound.feature for bound in (*state.bounds, *closed.bounds)),
        *(c.feature for c in changes),
        *(name for held in commands for name in held.splits if name not in GROUPINGS),
    ]
    counts = [count for held in commands for count in (held.top, held.step) if count is not None]
    is_sound = (
        set(nodes) <= set(resources.nodes)
        and (table is None or bool(table.rows))
        and all(held.by_2 is None or held.by not in (None, held.by_2) for held in commands)
        and all(edge.op == ">=" for held in commands for edge in held.edges)
        and set(columns) <= set(resources.model.column)
        and all(_fits(clause, resources) for clause in (*changes, *filters))
        and all(count > 0 for count in counts)
        and all(held.skip >= 0 for held in commands)
        and all(0 < len(choice) <= limits.COMMANDS_IN_A_TURN for choice in choices)
        and all(held.case is None or held.typed is None for held in (state, closed))
        and (state.as_opened is None or set(state.as_opened.values) >= set(resources.model.inputs))
        and all(state.plans)
        and all(value.op == "set" for value in stated)
    )
    try:
        if is_sound and is_opened:
            Context(resources, state).check()
    except Unanswerable:
        return False
    return is_sound
