"""From a message to its requests: each reader in turn, and the guards after those that can be mistaken."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from ...models.base import limits
from ...models.base.errors import InputError, Notify
from ..dialogue.context import Context
from ..dialogue.requests import Request, Resolved, Slot
from ..dialogue.resources import Resources
from ..language.lexicon import Lexicon
from ..language.vocabulary import english
from .builtin.reader import BuiltInReader
from .exact.reader import ExactReader
from .exact.slash import CommandError
from .guards.caller import CallerGuard, words_to_judge
from .guards.choice import chosen
from .protocol import Candidate, Message, Part, Reader


@dataclass(frozen=True)
class Pending:
    """A request that has been read, and waits for the context that those before it leave."""

    part: Part
    message: Message
    guard: CallerGuard | None = None
    """None if its reader cannot be mistaken."""

    def resolved(self, context: Context) -> Resolved:
        try:
            candidates = self.part.candidates(context)
            if self.guard is None:
                return candidates[0].resolved
            resolved = chosen(candidates, self.part.tokens, self.message, context)
            return self.guard.checked(resolved, context)
        except InputError as error:
            return _unread(error, context)


def _unread(error: InputError, context: Context) -> Resolved:
    """A message that could not be read. A database is asked only about words that may name a case."""
    if isinstance(error, CommandError):
        return Resolved(error.request, failure=error)
    return Resolved(Request("unknown", (Slot("case"),) * context.resources.is_live), failure=error)


class Readers:
    def __init__(self, resources: Resources, notify: Notify) -> None:
        self._lexicon = cache(lambda: Lexicon(resources.model, resources.source, english()))
        self._readers: list[Reader] = [ExactReader(resources), BuiltInReader(resources, self._lexicon, notify)]

    def requests(self, text: str, context: Context) -> list[Pending]:
        """At least one. If the message cannot be read, it is one request that fails with the cause."""
        requests = []
        try:
            limits.check("the length of that question", len(text), limits.QUESTION_CHARACTERS)
            for reader in self._readers:
                message = Message(text.strip(), self._lexicon)
                parts, text = reader.read(message, context)
                for at, part in enumerate(parts):
                    requests.append(
                        Pending(part, message, self._guard(parts, at, context) if reader.is_guarded else None)
                    )
                if not text:
                    break
        except InputError as error:
            failed = Candidate(_unread(error, context))
            return [Pending(Part(lambda _: [failed]), Message(text, self._lexicon))]
        return requests

    def _guard(self, parts: Sequence[Part], at: int, context: Context) -> CallerGuard:
        judged = words_to_judge([part.tokens for part in parts], at)
        return CallerGuard(parts[at].tokens, judged, self._lexicon(), context.state)
