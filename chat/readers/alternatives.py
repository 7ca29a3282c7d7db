"""The other readings of a message. Each is tried out first, so that none is offered that would fail."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from ...explainers.cohorts import Group
from ..answers.applying import carried_out
from ..commands.base import Command, Commands
from ..commands.changes import Options, Recourse
from ..commands.many_cases import Count, Importance, Interactions, Labels, Performance, Reasons
from ..commands.one_case import AboutReasons, Decision, Edges
from ..dialogue.context import Context
from ..dialogue.requests import Request, Resolved
from ..dialogue.state import Reading
from .reading import Pending, ReadRequest

MOST = 3
_MOST_TRIED = 8


def alternatives_to(read: Sequence[ReadRequest], unread: Sequence[Pending]) -> tuple[Reading, ...]:
    """The likeliest readings that differ in one request. `unread` are the requests after one that failed."""
    choices, last = read[-1].choices, len(read) - 1
    others = [(-odds, at, commands) for at, request in enumerate(read) for odds, commands in request.others()]
    others = [(at, commands) for _, at, commands in sorted(others, key=lambda other: other[:2])]
    tried = [(last, choice) for choice in choices] + (others[:_MOST_TRIED] if len(choices) < 2 else [])
    found = (_with(commands, at, read, unread, commands in choices) for at, commands in tried)
    return tuple(islice(_distinct(found, seen={_commands_of(read)}), MOST))


def _distinct(found: Iterator[Reading], seen: set[Reading]) -> Iterator[Reading]:
    for alternative in found:
        if alternative and alternative not in seen:
            seen.add(alternative)
            yield alternative


def _commands_of(read: Sequence[ReadRequest]) -> Reading:
    return tuple(request.resolved.commands for request in read if not request.resolved.asks_nothing)


def _with(
    commands: Commands, at: int, read: Sequence[ReadRequest], unread: Sequence[Pending], is_a_choice: bool
) -> Reading:
    """The whole message, with these commands for the request at this place. Empty if it could not be carried out.

    A choice of a question back stands even if a later request fails, as a reply to that question does.
    """
    found, context = [*_commands_of(read[:at]), commands], _after(commands, read[at].context)
    if context is None:
        return ()
    for pending in (*(request.pending for request in read[at + 1 :]), *unread):
        if (resolved := pending.resolved(context)).asks_nothing:
            continue
        if resolved.failure or (context := _after(resolved.commands, context)) is None:
            return tuple(found) if is_a_choice else ()
        found.append(resolved.commands)
    return tuple(found)


def _after(commands: Commands, context: Context) -> Context | None:
    """The context that the commands would leave, or None if they would fail.

    Commands about many cases are tried on the table's first rows, so that nobody waits for what they did not ask.
    """
    for command in commands:
        is_of_many = command.arguments.group is not None
        trial = Resolved(Request(command.intent), (_quick_stand_in(command, context),))
        if (step := carried_out(context.on_a_sample() if is_of_many else context, trial)).has_failed:
            return None
        last = {} if trial.commands == (command,) else {"last": command, "question": command}
        context = context.having(step.after.after(**last).state) if is_of_many else step.after.after(**last)
    return context


def _quick_stand_in(command: Command, context: Context) -> Command:
    """For a command that can take long, a quick one that needs the same of the model and the cases."""
    held, model = command.arguments, context.model
    is_wrapped = model.scoring is not None and model.argument_tree is None
    if isinstance(command, Performance) and held.group is not None:
        return Labels.of(replace(held, by=None))
    if isinstance(command, Recourse | Options) and model.outcome not in held.columns:
        return Decision()
    if is_wrapped and isinstance(command, Edges):
        return Decision()
    needs_shares = isinstance(command, AboutReasons | Importance | Interactions | Reasons)
    return Count(held.group or Group()) if is_wrapped and needs_shares and held.group is not None else command
