"""Telling which readings would be answered alike, so that the bot never asks the user to choose between those."""

from collections.abc import Hashable, Sequence
from itertools import takewhile

from ....models.base.errors import InputError
from ...answers.changes import edited, is_an_edit
from ...commands.base import Command
from ...commands.call import Close, Open
from ...commands.changes import WhatIf
from ...commands.many_cases import Count, Importance, Labels, Mistakes, Performance, Rates, Statistic, Total
from ...commands.one_case import Decision, Effect, Path, Why
from ...dialogue.context import Context
from ...dialogue.refusals import Unanswerable
from ...dialogue.requests import Resolved

_ANSWERED_ALIKE: dict[type[Command], type[Command]] = {Path: Why, Effect: Why, Mistakes: Performance, Total: Statistic}
_FORMS_APART = ("safe", "least", "riskiest", "safest", "free", "approve", "bad", "recall", "cost")
"""Forms that change what is answered, and not only how."""


def gist(resolved: Resolved, context: Context) -> Hashable:
    """A value that is equal for two readings if the answer to either serves."""
    if resolved.failure is not None:
        return resolved.failure.cause if isinstance(resolved.failure, Unanswerable) else type(resolved.failure)
    if resolved.asks_nothing:
        return None
    *leading, last = resolved.commands
    is_told_anyway = leading and isinstance(last, Decision) and last.group is None
    commands = leading if is_told_anyway else resolved.commands
    edits = list(takewhile(is_an_edit, commands))
    return (edits and _effect_of(edits, context)) or None, *map(_gist_of, commands[len(edits) :])


def _gist_of(command: Command) -> Hashable:
    """The kind of answer and its subject, without the details that would not make an answer wrong."""
    held, kind = command.arguments, _ANSWERED_ALIKE.get(type(command), type(command))
    if isinstance(command, Open | Close):
        return held.case, frozenset(held.values)
    if held.group is not None and kind is Why:
        kind = Importance
    elif held.group is not None and (kind is WhatIf or (kind is Count and held.changes)):
        kind = Decision
    if held.by and not held.nodes and kind in (Statistic, Decision, Labels):
        kind = Rates
    form = held.form if held.form in _FORMS_APART else ""
    lists = map(frozenset, (held.nodes, held.changes, held.only, held.exclude, held.filters))
    split = held.splits, held.edges
    return (
        kind,
        form,
        *lists,
        held.group and held.group.join,
        split,
        held.versions,
        held.other,
        held.skip,
        held.step,
        held.figure,
    )


def _effect_of(edits: Sequence[Command], context: Context) -> Hashable:
    """The values and limits that these commands leave, however they get there."""
    try:
        for edit in edits:
            context = edited(context, edit)
        differing = frozenset(c for c in context.net_changes if c.value != context.recorded.get(c.feature))
    except (Unanswerable, InputError):
        return tuple(edits)
    return differing, context.state.only, context.state.exclude, context.state.bounds
