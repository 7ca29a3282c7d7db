"""Signs that a question which opens no case is about someone other than the open one."""

from dataclasses import replace

from ..commands.base import Commands, Unknown
from ..commands.call import Open
from ..dialogue.context import Context
from ..dialogue.refusals import Stranger, Unanswerable, Unsure
from ..dialogue.requests import CASE_REFERENCES, Request, Resolved
from .names import Person


def _offers_a_case(choices: tuple[Commands, ...]) -> bool:
    return any(isinstance(choice[0], Open) for choice in choices)


def for_the_right_applicant(resolved: Resolved, person: Person | None, context: Context) -> Resolved:
    """Where a `person` stands for no case, or another case is awaited, the bot asks, or says whom it answers about."""
    commands, state, failure = resolved.commands, context.state, resolved.failure
    stranger = person.name if person and not person.is_a_relative else ""
    is_not_on_file = bool(stranger) and context.resources.has_names
    if resolved.request.act in ("yes", "pick") or resolved.request.having(*CASE_REFERENCES):
        return resolved
    is_sought = _offers_a_case(failure.choices) if isinstance(failure, Unsure) else commands == (Open(),)
    if is_not_on_file and (is_sought or commands == (Unknown("aside"),)):
        return Resolved(Request("open"), failure=Unanswerable("unknown_name", Open(), name=stranger))
    if not commands or not state.case or isinstance(commands[0], Open):
        return resolved
    if not commands[-1].is_about_a_case or commands[-1].arguments.group is not None:
        return resolved
    is_choosing = bool(state.choices) and all(isinstance(choice[0], Open) for choice in state.choices)
    is_awaited = is_choosing or isinstance(state.awaiting, Open)
    if is_not_on_file or (is_awaited and context.resources.options.agent):
        return Resolved(Request("clarify"), failure=Stranger(commands, stranger if is_not_on_file else ""))
    return replace(resolved, needs_its_case_named=bool(person) or is_awaited or _offers_a_case(state.choices))
