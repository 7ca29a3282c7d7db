"""The guard that keeps one applicant's answers from another. It asks whether a message may be about someone else."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, islice

from ...commands.base import Commands
from ...commands.call import Close, Open, Reopen
from ...dialogue.context import Context
from ...dialogue.refusals import CallerInDoubt, Unanswerable, Unsure
from ...dialogue.requests import Request, Resolved
from ...dialogue.state import State
from ...dialogue.thread import Thread
from ...language import cues
from ...language.lexicon import ID, Lexicon
from ...language.tokens import Token
from .someone_else import Chances, chances_of

_TO_ASK_OF_A_STRANGE_WORD, _TO_ASK_AN_AGENT, _TO_ASK = 0.03, 0.08, 0.4
"""A needless question costs a second, and a missed one at a desk discloses a stranger's record."""
_TO_ASK_OF_ANYTHING, _TO_CLOSE = 0.8, 0.9
"""These are chances that the call has changed."""
_DIGITS_OF_A_LIKELY_ID, _LETTERS_OF_A_NAME = 3, 4
_LOOK_UPS = 6
_REPLIES = ("yes", "no", "pick", "reopen")


class CallerGuard:
    """For one request. `tokens` are its words, and `judged` those of the message that may bear on who is meant."""

    def __init__(self, tokens: Sequence[Token], judged: Sequence[Token], lexicon: Lexicon, earlier: State) -> None:
        """`earlier` is the state before the message."""
        self._tokens, self._judged, self._lexicon, self._earlier = tokens, judged, lexicon, earlier

    def checked(self, resolved: Resolved, context: Context) -> Resolved:
        """The request or, in its place, a question about who is meant."""
        state, earlier, is_agent = context.state, self._earlier, bool(context.resources.options.agent)
        if resolved.commands == (Reopen(),) and resolved.request.act == "reopen":
            return resolved if self._chances.someone_else < _TO_ASK else _asking(Unsure((resolved.commands,)))
        is_an_earlier_caller = bool(resolved.commands and resolved.request.having("earlier", "back", "first"))
        if is_an_earlier_caller and is_agent and self._chances.new_call >= _TO_CLOSE:
            return _asking(Unsure((resolved.commands,)))  # "The lady who has just rung" may never have called before.
        is_a_callers = state.case is not None or (state.has_case and is_agent)
        is_the_same = (state.case, state.typed) == (earlier.case, earlier.typed)
        if not is_a_callers or not is_the_same or _names_its_case(resolved, state):
            return resolved  # Nobody's case is open, or this message says which case it is about.
        is_held = state.is_caller_in_doubt and resolved.request.act not in _REPLIES and not resolved.asks_nothing
        if not (is_held and _touches_the_case(resolved)) and not self._is_in_doubt(resolved, context):
            return resolved
        if openings := tuple(choice for choice in _choices_of(resolved) if _opens_another(choice, state)):
            return _asking(Unsure(openings))
        commands = () if resolved.asks_nothing else resolved.commands
        if is_agent and self._chances.new_call >= _TO_CLOSE:
            question = commands[-1] if commands and commands[-1].is_question else Open()
            return Resolved(Request("close"), failure=Unanswerable("which_to_open", question))
        return _asking(CallerInDoubt(commands))

    @cached_property
    def _chances(self) -> Chances:
        return chances_of(self._judged, self._lexicon)

    def _is_in_doubt(self, resolved: Resolved, context: Context) -> bool:
        is_agent = bool(context.resources.options.agent)
        if Thread(context.state).goes_on_with(self._judged, self._lexicon.values):
            return False
        if not _touches_the_case(resolved) or resolved.intent == "compare":
            # Such questions name other people as a matter of course.
            return is_agent and self._chances.new_call >= _TO_ASK_OF_ANYTHING
        slots = (slot for slot in resolved.request.slots if slot.role != "absent" and not resolved.asks_nothing)
        used = [token for slot in slots if slot.span for token in slot.span.of(self._tokens)]
        unused = [token for token in self._tokens if token not in used]
        least = _TO_ASK_AN_AGENT if is_agent else _TO_ASK
        if is_agent and any(map(self._may_be_a_name, unused)):
            least = _TO_ASK_OF_A_STRANGE_WORD
        return _has_another_id(unused, context) or self._chances.someone_else >= least

    def _may_be_a_name(self, token: Token) -> bool:
        """True of a word that is not English, no slip of a known word, and like nothing in the table."""
        vocabulary, word = self._lexicon.vocabulary, token.text
        is_a_word = token.number is None and word.isalpha() and len(word) >= _LETTERS_OF_A_NAME
        return is_a_word and not vocabulary.is_english(word) and not vocabulary.likeness(word)


def words_to_judge(requests: Sequence[Sequence[Token]], at: int) -> list[Token]:
    """The words of a message's requests, but for those that come after this one in time, as in "then pull up 12"."""
    for end in range(at + 1, len(requests)):
        if any(token.text in cues.words("afterwards") for token in (*requests[end - 1][-3:], *requests[end][:2])):
            return list(chain(*requests[:end]))
    return list(chain(*requests))


def _has_another_id(tokens: Sequence[Token], context: Context) -> bool:
    """Whether any of the tokens is another case's id, or a name that is on file."""
    found = ((token, context.ids_like(token.raw)) for token in islice(filter(_is_like_an_id, tokens), _LOOK_UPS))
    return any(ids != [context.state.case] and (token.text == ID or ids) for token, ids in found)


def _is_like_an_id(token: Token) -> bool:
    """An amount is usually round, and an id seldom is."""
    is_odd_number = token.could_be_an_id and token.raw.isdecimal() and int(token.raw) % 5 != 0
    return token.text == ID or (is_odd_number and len(token.raw) >= _DIGITS_OF_A_LIKELY_ID)


def _opens_another(commands: Commands, state: State) -> bool:
    first = commands[0] if commands else None
    return isinstance(first, Open) and (bool(first.values) or first.case not in (None, state.case))


def _asking(question: Unsure) -> Resolved:
    return Resolved(Request("clarify"), failure=question)


def _choices_of(resolved: Resolved) -> tuple[Commands, ...]:
    return resolved.failure.choices if isinstance(resolved.failure, Unsure) else (resolved.commands,)


def _names_its_case(resolved: Resolved, state: State) -> bool:
    """Whether the request gives an id or leaves the open case, or every choice to be offered opens another."""
    has_an_id = (
        bool(resolved.request.having("case")) and resolved.request.act != "compare" and not resolved.asks_nothing
    )
    is_leaving = resolved.commands[:1] in ((Close(),), (Open(),), (Open(form="new"),))
    return has_an_id or is_leaving or all(_opens_another(choice, state) for choice in _choices_of(resolved))


def _touches_the_case(resolved: Resolved) -> bool:
    """True of all but a question about many cases, the model or a word."""
    return any(
        not commands
        or commands[-1].is_idle
        or commands[-1] == Close()
        or commands[-1].arguments.with_case
        or commands[-1].is_about_the_open_case
        for commands in _choices_of(resolved)
    )
