"""Saying how a message was read, and how else it could be."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from ..answers.applying import Step
from ..answers.asking import choice_of
from ..commands.base import Command, Commands, Unknown
from ..commands.call import Close, Open
from ..commands.changes import Recourse, Reset, WhatIf
from ..dialogue.context import Context
from ..dialogue.state import Offer, Reading, State
from ..readers.exact.slash_forms import slash_form
from ..readers.language_model.endpoint import ReaderFault
from ..readers.protocol import ReaderName
from .turn import Turn


@dataclass(frozen=True)
class Readings:
    read_by: ReaderName
    fault: ReaderFault | None = None
    """Why the language model's reading was not used."""
    done: Reading = ()
    """What was made of free text. Empty for a slash command, which needs no saying back."""
    alternatives: tuple[Reading, ...] = ()
    first: Reading = ()
    """What must be carried out before any of the alternatives."""
    choices: tuple[Commands, ...] = ()
    """Those that a question back has listed already."""
    taken_from: tuple[Offer, Context] | None = None
    """If `done` is an alternative that was taken: its offer, and the context that the message met."""


def _label(reading: Reading, context: Context) -> str:
    return context.resources.renderer.render("read_as", requests=list(map(choice_of, reading)))


def told_apart(
    alternatives: tuple[Reading, ...], done: Reading, choices: tuple[Commands, ...], context: Context
) -> tuple[Reading, ...]:
    """The alternatives whose labels are new. Choices that a question back has numbered all stay."""
    seen, kept = {_label(done, context)} if done and alternatives else set(), []
    for reading in alternatives:
        if (label := _label(reading, context)) not in seen or not set(choices).isdisjoint(reading):
            kept.append(reading)
        seen.add(label)
    return tuple(kept)


def with_readings(turn: Turn, readings: Readings, context: Context) -> Turn:
    render = context.resources.renderer.render
    alternatives = [
        {"label": _label(reading, context), "commands": _slash_forms((*readings.first, *reading), context)}
        for reading in readings.alternatives
    ]
    listed = sum(not set(readings.choices).isdisjoint(reading) for reading in readings.alternatives)
    read_as = _label(readings.done, context) if readings.done else ""
    facts = {"read_as": read_as, "is_taken": readings.taken_from is not None, "fault": readings.fault}
    unlisted = [(number, found["label"]) for number, found in enumerate(alternatives, 1)][listed:]
    return replace(
        turn,
        read_by=readings.read_by,
        reader_fault=readings.fault and readings.fault.cause,
        read_as=read_as,
        alternatives=alternatives,
        taken=readings.taken_from and _record_of(*readings.taken_from, readings.done),
        how_read=render("how_read", **facts, others=[]),
        footnote=render("how_read", **facts, others=unlisted),
    )


def in_words(turn: Turn, steps: Sequence[Step]) -> str:
    """What a message of slash commands asked. Empty for free text, and if a command was not carried out."""
    if not turn.text.startswith("/") or any(step.has_failed or isinstance(step.done[-1], Unknown) for step in steps):
        return ""
    facts = {"requests": [choice_of(step.done) for step in steps], "is_taken": turn.taken is not None}
    return steps[-1].after.resources.renderer.render("command_in_words", **facts)


def _slash_forms(reading: Reading, context: Context) -> list[str]:
    return [slash_form(command, context.resources.values) for command in chain(*reading)]


def _record_of(offer: Offer, earlier: Context, taken: Reading) -> dict[str, Any]:
    return {
        "text": offer.text,
        "after": _slash_forms((_leading_to(earlier.state),), earlier),
        "read_as": _slash_forms(offer.done, earlier),
        "commands": _slash_forms(taken, earlier),
    }


def _leading_to(state: State) -> Commands:
    """Commands that bring a new conversation to this case, its what-ifs and limits, and its last question."""
    commands: list[Command] = [] if state.has_case else [Close()]
    commands += [Reset()] if state.typed == () else []  # A causal model's defaults, which no command opens.
    commands += [Open(state.case, state.typed or ())] if state.case or state.typed else []
    commands += [WhatIf(changes=changes) for changes in state.what_ifs]
    if state.only or state.exclude or state.bounds:
        commands.append(Recourse(only=state.only, exclude=state.exclude, bounds=state.bounds))
    last = state.last
    is_made = isinstance(last, WhatIf) and last.changes and last.group is None
    if last and last.is_question and not is_made:
        commands.append(last.of(replace(last.arguments, skip=0)))
    return tuple(commands)
