"""From a message to its requests: each reader in turn, and the guards after those that can be mistaken."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from ...models.base import limits
from ...models.base.errors import InputError, Notify
from ..commands.base import Commands, Unknown
from ..commands.call import Open, Reopen
from ..commands.meta import Other
from ..dialogue.context import Context
from ..dialogue.refusals import CallerInDoubt, Unsure
from ..dialogue.requests import Request, Resolved, Slot
from ..dialogue.resources import Resources
from ..language.lexicon import ID, Lexicon
from ..language.tokens import Token
from ..language.vocabulary import english
from .builtin.reader import BuiltInReader
from .exact.reader import ExactReader
from .exact.slash import CommandError
from .guards.caller import CallerGuard, words_to_judge
from .guards.choice import chosen
from .language_model.endpoint import Endpoint, ReaderFault
from .language_model.reader import LanguageModelReader
from .protocol import Candidate, Message, Part, ReaderName

_LEAST_CHANCE, _LEAST_CHANCE_TO_POINT = 0.0005, 0.05
"""Of an alternative, and of one that opens or compares with a case whose id the message does not give."""


@dataclass(frozen=True)
class Pending:
    """A request that has been read, and waits for the context that those before it leave."""

    part: Part
    message: Message
    read_by: ReaderName = "exact"
    guard: CallerGuard | None = None
    """None if its reader cannot be mistaken."""

    def resolved(self, context: Context) -> Resolved:
        return self.read(context).resolved

    def read(self, context: Context) -> "ReadRequest":
        try:
            candidates = self.part.candidates(context)
            if self.guard is None:
                return ReadRequest(self, context, candidates[0].resolved)
            best = chosen(candidates, self.part.tokens, self.message, context)
            resolved = self.guard.checked(best, context)
            return ReadRequest(self, context, resolved, candidates, is_held_back=resolved is not best)
        except InputError as error:
            return ReadRequest(self, context, _unread(error, context))


@dataclass(frozen=True)
class ReadRequest:
    """What the guards made of a request in one context, and the candidates that they had."""

    pending: Pending
    context: Context
    resolved: Resolved
    candidates: Sequence[Candidate] = ()
    is_held_back: bool = False
    """The caller guard stopped it."""

    @property
    def choices(self) -> tuple[Commands, ...]:
        """Those of its question back. Whether the caller is still the same is no choice of readings."""
        failure = self.resolved.failure
        return failure.choices if isinstance(failure, Unsure) and not isinstance(failure, CallerInDoubt) else ()

    def others(self) -> Iterator[tuple[float, Commands]]:
        """The other candidates that the guards would let through, each with its odds against the best."""
        for candidate in self.candidates:
            resolved = candidate.resolved
            if resolved is not self.resolved and candidate.chance >= _LEAST_CHANCE and self._may_be_offered(candidate):
                yield candidate.chance / self.candidates[0].chance, resolved.commands

    def _may_be_offered(self, candidate: Candidate) -> bool:
        resolved, pending, context = candidate.resolved, self.pending, self.context
        commands = resolved.commands
        if not commands or resolved.asks_nothing or isinstance(commands[-1], Unknown | Other) or not pending.guard:
            return False
        brings_a_case = any(isinstance(command, Open | Reopen) or command.arguments.other for command in commands)
        if brings_a_case and not resolved.request.having("case") and candidate.chance < _LEAST_CHANCE_TO_POINT:
            return False
        if self.is_held_back and not isinstance(commands[0], Open):
            return False
        try:
            if_sure = chosen([Candidate(resolved)], pending.part.tokens, pending.message, context)
            return pending.guard.checked(if_sure, context).commands == commands
        except InputError:
            return False


def _unread(error: InputError, context: Context) -> Resolved:
    """A message that could not be read. A database is asked only about words that may name a case."""
    if isinstance(error, CommandError):
        return Resolved(error.request, failure=error)
    return Resolved(Request("unknown", (Slot("case"),) * context.resources.is_live), failure=error)


@dataclass(frozen=True)
class ReadMessage:
    requests: list[Pending]
    """At least one. If the message cannot be read, it is one request that fails with the cause."""
    alternatives: Sequence[list[Pending]] = ()
    written: tuple[str, ...] | None = None
    """These two are a language model's other readings, and the commands that it wrote."""
    fault: ReaderFault | None = None
    """Why the built-in reader stood in for it."""


class Readers:
    def __init__(self, resources: Resources, notify: Notify, endpoint: Endpoint | None = None) -> None:
        self._lexicon = cache(lambda: Lexicon(resources.model, resources.source, english()))
        self._exact, self._built_in = ExactReader(resources), BuiltInReader(resources, self._lexicon, notify)
        self.language_model = endpoint and LanguageModelReader(endpoint, resources, self._exact.slash, self._built_in)

    def warm_up(self, context: Context) -> None:
        """Load the built-in reader's encoder. Nothing is sent to a language model."""
        self._by_the_built_in(Message("does the first column matter", self._lexicon), context)[0].resolved(context)

    def read(self, text: str, context: Context) -> ReadMessage:
        try:
            limits.check("the length of that question", len(text), limits.QUESTION_CHARACTERS)
            message = Message(text.strip(), self._lexicon)
            parts, rest = self._exact.read(message, context)
            exact = [Pending(part, message) for part in parts]
            if not rest:
                return ReadMessage(exact)
            free = self._free_text(Message(rest.strip(), self._lexicon), context)
            alternatives = [[*exact, *requests] for requests in free.alternatives]
            return replace(free, requests=[*exact, *free.requests], alternatives=alternatives)
        except InputError as error:
            failed = Candidate(_unread(error, context))
            return ReadMessage([Pending(Part(lambda _: [failed]), Message(text, self._lexicon))])

    def _free_text(self, message: Message, context: Context) -> ReadMessage:
        if self.language_model is None:
            return ReadMessage(self._by_the_built_in(message, context))
        try:
            written = self.language_model.read(message, context)
        except ReaderFault as fault:
            return ReadMessage(self._by_the_built_in(message, context), fault=fault)
        first, *others = (
            [
                Pending(part, written.message, "reader", self._guard_in_any_language(part, written.is_english, context))
                for part in parts
            ]
            for parts in (written.parts, *written.alternatives)
        )
        return ReadMessage(first, others, written.commands)

    def _by_the_built_in(self, message: Message, context: Context) -> list[Pending]:
        parts, _ = self._built_in.read(message, context)
        return [Pending(part, message, "built-in", self._guard(parts, at, context)) for at, part in enumerate(parts)]

    def _guard(self, parts: Sequence[Part], at: int, context: Context) -> CallerGuard:
        judged = words_to_judge([part.tokens for part in parts], at)
        return CallerGuard(parts[at].tokens, judged, self._lexicon(), context.state)

    def _guard_in_any_language(self, part: Part, is_english: bool, context: Context) -> CallerGuard:
        """The guard would take any foreign word for a stranger's name, so of such a message it sees only the ids."""
        if is_english:
            return self._guard([part], 0, context)
        blank = Token(".", ".")
        ids = [token if token.number is not None or token.text == ID else blank for token in part.tokens]
        return CallerGuard(ids, (), self._lexicon(), context.state)
