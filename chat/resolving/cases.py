"""Which case a request means. Where the state does not say, the bot asks."""

from dataclasses import replace

import numpy as np

from ...models.cases.sources import DIGITS_OF_AN_ID
from ...models.cases.typed import words_of_a_name
from ..answers.members import cohort_of
from ..commands.arguments import Arguments
from ..commands.call import Open
from ..commands.one_case import Show
from ..dialogue.context import Context
from ..dialogue.refusals import Namesakes, Unanswerable, Unsure
from ..dialogue.requests import CASE_REFERENCES, Request, Slot
from .rows import them_to_open

_CALLERS_TO_TELL_APART, _NAMESAKES_LISTED = 3, 8
"""The most earlier callers, and the most namesakes, to offer."""


def cases_named(
    act: str, request: Request, arguments: Arguments, context: Context
) -> tuple[list[str], Arguments, int | None]:
    """The ids that a request names or points at, then the arguments and the place in a list that remain to be used."""
    state, references, number = context.state, request.having(*CASE_REFERENCES), request.number("nth")
    place, is_filtered = None if number is None else int(number), bool(arguments.group or arguments.premise)
    if act == "open" and request.scope == "it" and len(state.listed_cases) == 1:
        place = 1
    if not references and place and (act in ("open", "compare") or (state.listed_cases and not state.listed)):
        return [_listed_case(place, context)], arguments, None
    is_one_of_them = act == "open" and request.scope == "them" and all(slot.role == "next" for slot in references)
    if is_one_of_them and isinstance(state.last, Show) and state.listed_cases and not is_filtered:
        return (
            [next((case for case in state.listed_cases if case != state.case), state.listed_cases[0])],
            arguments,
            None,
        )
    if is_one_of_them and (state.group.filters or context.history.last_group is not None):
        arguments, is_filtered = replace(arguments, group=them_to_open(arguments, state), premise=None), True
    if not references and act == "open" and is_filtered and not (arguments.changes or arguments.values):
        references = [Slot("next")]
    cases = list(dict.fromkeys(_case_named(slot, arguments, context) for slot in references))
    if any(slot.role in ("next", "previous") for slot in references):
        arguments = replace(arguments, group=None, premise=None)  # They served to find the case.
    return cases, arguments, place


def is_open(case: str, context: Context) -> bool:
    return context.state.case is not None and context.state.case in (case, *context.ids_like(case))


def _case_named(slot: Slot, arguments: Arguments, context: Context) -> str:
    state = context.state
    if slot.role == "case":
        return _by_id_or_name(str(slot.value), context)
    if slot.role == "previous" and state.earlier_case and not (arguments.group or arguments.premise):
        return state.earlier_case
    if slot.role in ("next", "previous"):
        return _neighbour(context, arguments, is_next=slot.role == "next")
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
    if text.isdecimal() and len(text) >= DIGITS_OF_AN_ID and not context.ids_like(text):
        return found[0] if len(found := context.ids_numbered(text)) == 1 else text
    if source is None or not context.resources.has_names or text.isdecimal() or context.ids_like(text):
        return text
    found = source.named(words_of_a_name(text) - {"mr", "mrs", "ms", "miss", "dr"}, _NAMESAKES_LISTED + 1)
    if found.rows > 1:
        listed = {found.id_at(row): found.record(row) for row in range(min(found.rows, _NAMESAKES_LISTED))}
        raise Namesakes(listed, is_cut=found.rows > _NAMESAKES_LISTED)
    return found.id_at(0) if found.rows else text


def _listed_case(place: int, context: Context) -> str:
    """The case at this place in the last list; a negative place counts from its end."""
    cases = context.state.listed_cases
    if not cases:
        raise Unanswerable("which_to_open", awaiting=Open())
    if abs(place) > len(cases):
        raise Unanswerable("not_listed", listed=len(cases))
    return cases[place - (place > 0)]


def _neighbour(context: Context, arguments: Arguments, is_next: bool) -> str:
    """The case beside the open one, among those on the side or in the cohort asked for."""
    source = context.resources.source
    if source and not arguments.group and not arguments.premise:
        if (beside := source.id_beside(context.state.case, is_next)) is None:
            raise Unanswerable("no_such_cases")
        return beside
    cohort = cohort_of(context, arguments.group)
    rows = cohort.rows
    if side := arguments.premise:
        rows = rows[cohort.portfolio.is_risky[rows] == (side == "risky")]
    if not len(rows):
        raise Unanswerable("no_such_cases")
    [current, *_] = (*cohort.portfolio.cases.rows_of(context.state.case or ""), -1)
    at = np.searchsorted(rows, current, "right") if is_next else np.searchsorted(rows, current) - 1
    return cohort.portfolio.cases.id_at(int(rows[at % len(rows)]))
