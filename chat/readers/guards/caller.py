"""The guard that keeps one applicant's answers from another. It asks whether a message may be about someone else."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ...commands.base import Commands
from ...commands.call import Close, Open, Reopen
from ...dialogue.context import Context
from ...dialogue.refusals import CallerInDoubt, Unanswerable, Unsure
from ...dialogue.requests import CASE_REFERENCES, Request, Resolved
from ...language.lexicon import ID
from ...language.tokens import Token
from ..protocol import Message
from .someone_else import chance_of_someone_else

TO_ASK, _TO_CLOSE = 0.1, 0.97
"""A needless question costs a second, and a missed one discloses a stranger's record. So the first is low."""
_DIGITS_OF_A_LIKELY_ID = 3
_LOOK_UPS = 6


class CallerGuard:
    """For one message, in the context that it met."""

    def __init__(self, message: Message, context: Context) -> None:
        self.message, self._context = message, context

    def checked(self, resolved: Resolved, tokens: Sequence[Token], context: Context) -> Resolved:
        """The request that has these tokens or, in its place, a question about who is meant."""
        state, earlier, is_agent = context.state, self._context.state, context.resources.options.agent
        if resolved.commands == (Reopen(),) and resolved.request.act == "reopen" and self._chance >= TO_ASK:
            return Resolved(Request("clarify"), failure=Unsure((resolved.commands,)))
        is_a_callers = state.case is not None or (state.has_case and is_agent)
        if not is_a_callers or (state.case, state.typed) != (earlier.case, earlier.typed):
            return resolved  # Nobody's case is open, or this message itself opened it.
        if _settles_the_case(resolved, context) or not _may_touch_the_case(resolved):
            return resolved
        is_confirming = resolved.request.act in ("yes", "no", "pick", "reopen")
        is_still_in_doubt = context.state.is_caller_in_doubt and not is_confirming and not resolved.asks_nothing
        chance = 0.0 if resolved.request.act in ("yes", "no") and len(self.message.tokens) < 3 else self._chance
        if chance < TO_ASK and not is_still_in_doubt and not self._leaves_out_an_id(resolved, tokens):
            return resolved
        commands = () if resolved.asks_nothing else resolved.commands
        if chance >= _TO_CLOSE and is_agent:
            question = commands[-1] if commands and commands[-1].is_question else Open()
            return Resolved(Request("close"), failure=Unanswerable("which_to_open", question))
        return replace(resolved, request=Request("clarify"), commands=(), failure=CallerInDoubt(commands))

    @cached_property
    def _chance(self) -> float:
        return chance_of_someone_else(self.message.tokens, self.message.lexicon())

    def _leaves_out_an_id(self, resolved: Resolved, tokens: Sequence[Token]) -> bool:
        """Whether the request makes no use of another case's id, or of a name that is on file."""
        slots = (slot for slot in resolved.request.slots if slot.role not in ("absent", "topic"))
        used = [token for slot in slots if slot.span and not resolved.asks_nothing for token in slot.span.of(tokens)]
        left_out = [token for token in tokens if _is_like_an_id(token) and token not in used]
        case, ids_like = self._context.state.case, self._context.ids_like
        return any(ids_like(t.raw) != [case] and (t.text == ID or ids_like(t.raw)) for t in left_out[:_LOOK_UPS])


def _is_like_an_id(token: Token) -> bool:
    """An amount is usually round, and an id seldom is."""
    is_odd_number = token.could_be_an_id and token.raw.isdecimal() and int(token.raw) % 5 != 0
    return token.text == ID or (is_odd_number and len(token.raw) >= _DIGITS_OF_A_LIKELY_ID)


def _moves_on(commands: Commands) -> bool:
    return bool(commands) and isinstance(commands[0], Open | Close | Reopen)


def _settles_the_case(resolved: Resolved, context: Context) -> bool:
    """Whether the request says which case it is about, or the bot is about to ask."""
    failure = resolved.failure
    if isinstance(failure, Unsure):
        return all(map(_moves_on, failure.choices))
    is_named = bool(resolved.request.having(*CASE_REFERENCES)) and resolved.request.act != "compare"
    return _moves_on(resolved.commands) or (is_named and not resolved.asks_nothing)


def _may_touch_the_case(resolved: Resolved) -> bool:
    """All but a question about many cases, the model or a word."""
    choices = resolved.failure.choices if isinstance(resolved.failure, Unsure) else (resolved.commands,)
    return any(
        not commands or commands[-1].is_idle or commands[-1].arguments.with_case or commands[-1].is_about_the_open_case
        for commands in choices
    )
