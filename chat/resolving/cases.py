"""Which case a request means. Where the state does not say, the bot asks."""

from typing import Any

import numpy as np

from ...models.cases.typed import words_of_a_name
from ..answers.members import cohort_of
from ..dialogue.commands import Open
from ..dialogue.context import Context
from ..dialogue.refusals import Namesakes, Unanswerable, Unsure
from ..dialogue.requests import Slot
from .groups import own_group

_CALLERS_TO_TELL_APART, _NAMESAKES_LISTED, _DIGITS_OF_AN_ID = 3, 8, 4


def case_named(slot: Slot, fields: dict[str, Any], context: Context) -> str:
    state = context.state
    if slot.role == "case":
        return _by_id_or_name(slot.value, context)
    if slot.role == "previous" and state.earlier_case and not (fields.get("where") or fields.get("premise")):
        return state.earlier_case
    if slot.role in ("next", "previous"):
        return _neighbour(context, fields, is_next=slot.role == "next")
    others = [case for case in state.callers if case != state.case]
    if slot.role == "first" and state.callers and len(state.callers) <= _CALLERS_TO_TELL_APART:
        return state.callers[0]
    if slot.role == "back" and state.earlier_case in others:
        return str(state.earlier_case)
    candidates = others or [case for case in state.listed_cases if case != state.case]
    if len(candidates) == 1:
        return candidates[0]
    if others:
        raise Unsure(tuple((Open(case),) for case in others[::-1][:_CALLERS_TO_TELL_APART]))
    raise Unanswerable("which_to_open", awaiting=Open())


def _by_id_or_name(text: str, context: Context) -> str:
    source = context.resources.source
    if text.isdecimal() and len(text) >= _DIGITS_OF_AN_ID and not context.ids_like(text):
        return found[0] if len(found := context.ids_numbered(text)) == 1 else text
    if source is None or not context.resources.has_names or text.isdecimal() or context.ids_like(text):
        return text
    found = source.named(words_of_a_name(text) - {"mr", "mrs", "ms", "miss", "dr"}, _NAMESAKES_LISTED + 1)
    if found.rows > 1:
        listed = {found.id_at(row): found.record(row) for row in range(min(found.rows, _NAMESAKES_LISTED))}
        raise Namesakes(listed, is_cut=found.rows > _NAMESAKES_LISTED)
    return found.id_at(0) if found.rows else text


def case_at(place: int, context: Context) -> str:
    """The case at this place in the last list; a negative place counts from its end."""
    cases = context.state.listed_cases
    if not cases:
        raise Unanswerable("which_to_open", awaiting=Open())
    if abs(place) > len(cases):
        raise Unanswerable("not_listed", listed=len(cases))
    return cases[place - (place > 0)]


def _neighbour(context: Context, fields: dict[str, Any], is_next: bool) -> str:
    """The case beside the open one, among those on the side or in the cohort asked for."""
    source = context.resources.source
    if source and not fields.get("where") and not fields.get("premise"):
        if (beside := source.id_beside(context.state.case, is_next)) is None:
            raise Unanswerable("no_such_cases")
        return beside
    cohort = cohort_of(context, own_group(fields, is_side_a_filter=False))
    rows = cohort.rows
    if side := fields.pop("premise", None):
        rows = rows[cohort.population.is_risky[rows] == (side == "risky")]
    if not len(rows):
        raise Unanswerable("no_such_cases")
    [current, *_] = (*cohort.population.cases.rows_of(context.state.case or ""), -1)
    at = np.searchsorted(rows, current, "right") if is_next else np.searchsorted(rows, current) - 1
    return cohort.population.cases.id_at(int(rows[at % len(rows)]))
