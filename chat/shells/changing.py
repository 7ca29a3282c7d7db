"""The what-ifs that a click asks: another value for a column, or a plan."""

from collections.abc import Sequence

from ...explainers.what_if import Change
from ...models.columns.column import Value
from ..commands.changes import WhatIf
from ..conversation import Conversation, context_of
from ..readers.exact.slash_forms import as_word, slash_form
from ..replying.turn import Turn

UNDO_FIRST = "/undo\n"
_MOST_CHOICES, _MOST_POINTS = 60, 12


def setting(column: str, typed: str = "") -> str:
    """The command that gives the column a value as it was typed or, without one, its start."""
    return f"/what_if {as_word(column)}={typed and as_word(typed)}"


def choices_for(conversation: Conversation, column: str) -> list[tuple[str, str]]:
    """The column's other values, each with the command that tries it. Empty if there are too many to list."""
    context = context_of(conversation)
    if not context.has_case or column not in context.case:
        return []
    model, values = context.model, list[Value]()
    if model.causal and len(points := model.causal.domain(column).points(_MOST_POINTS + 1)) <= _MOST_POINTS:
        values += points
    elif not model.column[column].is_numeric and column in model.inputs:  # Another's values are read from the cases.
        order = {value: at for at, value in enumerate(model.column[column].values)}
        values += sorted(model.profiles[column].counts, key=lambda value: (order.get(value, len(order)), value))
    return [
        (
            context.describer.in_a_panel(column, value),
            slash_form(WhatIf(changes=(Change(column, "set", value),)), context.resources.values),
        )
        for value in values
        if value != context.case[column] and len(values) <= _MOST_CHOICES
    ]


def in_place_of_a_plan(conversation: Conversation, message: str, turns: Sequence[Turn]) -> str:
    """The message, after an undo if it tries a plan while another is being tried. Plans are alternatives."""
    context = context_of(conversation)
    plans = {link.message for turn in turns for part in turn.replies for link in part.links if link.kind == "plan"}
    latest = (slash_form(WhatIf(changes=changes), context.resources.values) for changes in context.state.what_ifs[-1:])
    return UNDO_FIRST + message if message in plans and not plans.isdisjoint(latest) else message
