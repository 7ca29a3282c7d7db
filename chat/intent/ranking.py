"""The ranker of readings: what it weighs, and the chance that it gives each distinct answer."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from ...explainers.cohorts import PREDICTION, Group
from ...explainers.what_if import Change
from ...models.base.errors import InputError
from ..answers.changes import edited, is_an_edit
from ..commands.arguments import Arguments
from ..commands.base import Command, Unknown
from ..commands.call import Dispute, Open
from ..commands.changes import Undo, WhatIf
from ..commands.many_cases import Count, Importance, Labels, Mistakes, Performance, Rates, Statistic
from ..commands.meta import Define, Social
from ..commands.one_case import Decision, Effect, Path, Why
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable, Unsure
from ..dialogue.requests import CHANGES, COMPARISONS, Resolved
from ..language.values import Values
from .linking import log_softmax
from .readings import Reading

_ANSWERED_ALIKE: dict[type[Command], type[Command]] = {Path: Why, Effect: Why, Mistakes: Performance}
_FORMS_APART = ("safe", "least", "riskiest", "safest", "free")
_AGAINST_A_MISREADING = 1.2
NOTHING = "nothing"


@dataclass(frozen=True)
class Ranked:
    reading: Reading
    chance: float
    """That of all the readings which would be answered alike."""
    gist: Hashable


def _gist_of(command: Command) -> Hashable:
    """The kind of answer and its subject, without the details that would not make an answer wrong."""
    held, kind = command.arguments, _ANSWERED_ALIKE.get(type(command), type(command))
    if isinstance(command, Open):
        return command.case, frozenset(command.values)
    if held.group is not None and kind is Why:
        kind = Importance
    elif held.group is not None and (kind is WhatIf or (kind is Count and held.changes)):
        kind = Decision
    if held.by and not held.nodes and kind in (Statistic, Decision, Labels):
        kind = Rates
    form = held.form if held.form in _FORMS_APART else ""
    lists = map(frozenset, (held.nodes, held.changes, held.only, held.exclude, held.filters))
    return kind, form, *lists, held.group and held.group.join, held.by, held.other, held.skip, held.step, held.figure


def is_idle(command: Command | None) -> bool:
    return isinstance(command, Social) or (isinstance(command, Unknown) and command.form != "column")


def _effect_of(edits: Sequence[Command], context: Context) -> Hashable:
    """The values that they leave, however they get there."""
    try:
        for edit in edits:
            context = edited(context, edit)
        differing = frozenset(
            (c.feature, c.value) for c in context.net_changes if c.value != context.recorded.get(c.feature)
        )
    except (Unanswerable, InputError):
        return tuple(edits)
    return differing, context.state.only, context.state.exclude, context.state.bounds


def gist(resolved: Resolved, context: Context) -> Hashable:
    """Equal for two readings if the answer to either serves."""
    if resolved.failure is not None:
        return getattr(resolved.failure, "cause", type(resolved.failure).__name__)
    *leading, last = resolved.commands
    if is_idle(last):
        return NOTHING
    is_told_anyway = leading and isinstance(last, Decision) and last.group is None
    commands = leading if is_told_anyway else resolved.commands
    edits = list(takewhile(is_an_edit, commands))
    return (edits and _effect_of(edits, context)) or None, *map(_gist_of, commands[len(edits) :])


def far_value(resolved: Resolved, values: Values) -> Change | None:
    """A value that the request itself sets far outside its column's range."""
    said = {Change(slot.column, "set", slot.value) for slot in resolved.request.having("set")}
    changes = (change for command in resolved.commands for change in command.arguments.changes)
    return next((c for c in changes if c in said and values.is_far(c.feature, c.value)), None)


def _signs_of_misreading(reading: Reading, context: Context, values: Values) -> float:
    """What the material cannot teach, as its writers saw no case's values and made no such slips."""
    resolved, slots = reading.resolved, reading.resolved.request.slots
    is_claim = len(resolved.commands) == 1 and isinstance(resolved.commands[0], WhatIf | Dispute) and context.has_case
    is_of_the_case = is_claim and resolved.commands[0].arguments.group is None
    signs = [
        is_of_the_case and any(slot.role == "set" and context.case.get(slot.column) == slot.value for slot in slots),
        any(slot.role in COMPARISONS and values.is_far(slot.column, slot.value) for slot in slots),
        # Such a reading can only be asked about, so a whole one near it goes first.
        any(slot.role == "topic" for slot in resolved.unused),
        reading.is_a_guessed_band,
    ]
    return _AGAINST_A_MISREADING * sum(signs)


def features(reading: Reading, context: Context, values: Values) -> list[float]:
    resolved, request = reading.resolved, reading.resolved.request
    last = resolved.commands[-1] if resolved.commands else None
    opened = [command.case for command in resolved.commands if isinstance(command, Open) and command.case]
    held = last.arguments if last else Arguments()
    where = (held.group or Group()).filters
    changed = [slot.column for slot in request.having(*CHANGES)]
    strangeness = 4 * reading.strange_words / (reading.words + 2)
    return [
        *reading.doubts,
        *reading.fit,
        1,
        resolved.failure is not None and not isinstance(resolved.failure, Unsure),
        sum(slot.role in (*CHANGES, *COMPARISONS) for slot in resolved.unused),
        sum(slot.role not in (*CHANGES, *COMPARISONS) for slot in resolved.unused),
        far_value(resolved, values) is not None,
        len(changed) - len(set(changed)),
        isinstance(last, WhatIf) and not last.changes,
        isinstance(last, Effect | Statistic | Define) and not (held.nodes or held.by or held.form),
        last == Unknown() and request.act != "unknown",
        is_idle(last),
        is_idle(last) and bool(request.slots),
        is_idle(last) * strangeness,
        strangeness,
        not is_idle(last) and not request.slots and min(reading.strange_words, 3),
        isinstance(last, Open) and min(reading.words / 8, 3),
        reading.warrant == "weak",
        reading.warrant == "none",
        isinstance(last, Undo) and not {c.feature for c in context.state.changes}.issuperset(last.nodes),
        isinstance(last, Undo) and not context.state.what_ifs,
        request.act == "recourse.limit" and last is not None and not held.nodes,
        request.scope == "them",
        bool(held.bounds or held.by),
        last is not None and last.is_about_a_case and held.group is not None,
        len(resolved.commands) > 1 and isinstance(resolved.commands[-2], WhatIf),
        any(condition.feature == PREDICTION for condition in where),
        any(condition.feature == values.target for condition in where),
        any(slot.column in context.model.concepts for slot in request.slots),
        last == Unknown("column"),
        bool(opened),
        context.resources.source is not None and not all(map(context.ids_like, opened)),
        request.act in ("again", "fix", "instead"),
        min(len(request.slots), 4),
    ]


def ranked(readings: Sequence[Reading], context: Context, values: Values, weights: np.ndarray) -> list[Ranked]:
    """The best reading of each gist, the likeliest first. What their chances leave of 1 is that of none being right."""
    scores = [
        np.array(features(r, context, values), float) @ weights - _signs_of_misreading(r, context, values)
        for r in readings
    ]
    chances = np.exp(log_softmax(np.array([*scores, 0.0])))[:-1]
    alike: dict[Hashable, list[int]] = {}
    for at in np.argsort(-chances, kind="stable"):
        alike.setdefault(gist(readings[at].resolved, context), []).append(at)
    found = [Ranked(readings[own[0]], float(chances[own].sum()), key) for key, own in alike.items()]
    return sorted(found, key=lambda one: -one.chance)
