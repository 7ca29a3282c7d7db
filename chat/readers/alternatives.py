"""The other readings of a message. Each is tried out first, so that none is offered that would fail."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from ...explainers.cohorts import Group
from ...models.base.errors import InputError
from ..answers.applying import carried_out
from ..commands.base import Command, Commands, Unknown
from ..commands.call import Close, Open
from ..commands.changes import Options, Recourse
from ..commands.many_cases import Count, Importance, Interactions, Labels, Performance, Reasons
from ..commands.meta import Other
from ..commands.one_case import AboutReasons, Decision, Edges
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from ..dialogue.requests import Request, Resolved
from ..dialogue.state import Reading
from .reading import Pending, ReadMessage, ReadRequest

MOST = 3
_MOST_TRIED = 8


def alternatives_to(read: Sequence[ReadRequest], message: ReadMessage) -> tuple[Reading, ...]:
    """The choices of a question back, and else the likeliest other readings. `read` ends at a request that failed."""
    choices, unread = read[-1].choices, message.requests[len(read) :]
    found = (_with(choice, len(read) - 1, read, unread, is_a_choice=True) for choice in choices)
    if len(choices) < 2:  # A question of yes or no leaves room for more.
        others = [(-odds, at, commands) for at, request in enumerate(read) for odds, commands in request.others()]
        likeliest = sorted(others, key=lambda other: other[:2])[:_MOST_TRIED]
        in_one_request = (_with(commands, at, read, unread) for _, at, commands in likeliest)
        found = chain(found, in_one_request, (_whole(requests, read) for requests in message.alternatives))
    try:
        return tuple(islice(_distinct(found, seen={_commands_of(read)}), MOST))
    except (InputError, Unanswerable):  # The cases cannot be read just now, so nothing can be tried out.
        return ()


def _distinct(found: Iterator[Reading], seen: set[Reading]) -> Iterator[Reading]:
    for alternative in found:
        if alternative and alternative not in seen:
            seen.add(alternative)
            yield alternative


def _commands_of(read: Sequence[ReadRequest]) -> Reading:
    return tuple(request.resolved.commands for request in read if not request.resolved.asks_nothing)


def _with(
    commands: Commands, at: int, read: Sequence[ReadRequest], unread: Sequence[Pending], is_a_choice: bool = False
) -> Reading:
    """The whole message, with these commands for the request at this place. Empty if it could not be carried out.

    A choice of a question back stands even if a later request fails, as a reply to that question does.
    """
    if (context := _after(commands, read[at].context)) is None:
        return ()
    rest, is_whole = _tried([*(request.pending for request in read[at + 1 :]), *unread], context)
    return (*_commands_of(read[:at]), commands, *rest) if is_whole or is_a_choice else ()


def _whole(requests: Sequence[Pending], read: Sequence[ReadRequest]) -> Reading:
    """A language model's other reading of the message. Empty if it could not be carried out."""
    found, is_whole = _tried(requests, read[0].context)
    if not found or not is_whole or any(isinstance(command, Unknown | Other) for command in chain(*found)):
        return ()
    is_in_doubt = read[-1].is_held_back or any(Close() in request.resolved.commands for request in read)
    return () if is_in_doubt and not isinstance(found[0][0], Open | Close) else found


def _tried(requests: Sequence[Pending], context: Context) -> tuple[Reading, bool]:
    """The commands of the requests up to the first that would fail or be asked about, and whether there is none."""
    found: Reading = ()
    for pending in requests:
        if (resolved := pending.resolved(context)).asks_nothing:
            continue
        if resolved.failure or (after := _after(resolved.commands, context)) is None:
            return found, False
        found, context = (*found, resolved.commands), after
    return found, True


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
