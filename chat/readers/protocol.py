"""What every reader of messages offers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Protocol

from ...models.base import limits
from ...models.base.errors import InputError
from ..dialogue.context import Context
from ..dialogue.requests import Request, Resolved
from ..language.lexicon import Lexicon
from ..language.tokens import Token, as_typed, normalised
from ..resolving.resolve import resolve

ReaderName = Literal["exact", "built-in", "reader"]


@dataclass(frozen=True)
class Message:
    text: str
    lexicon: Callable[[], Lexicon]
    """Built on first use, since slash commands need none."""

    @cached_property
    def tokens(self) -> list[Token]:
        tokens = self.lexicon().tokenise(self.text)
        limits.check("the number of words in that question", len(tokens), limits.QUESTION_PIECES)
        return tokens

    def quoted(self, tokens: Sequence[Token]) -> str:
        """A run of its tokens, as the user typed them."""
        return as_typed(tokens, normalised(self.text))


@dataclass(frozen=True)
class Candidate:
    """One thing that a request may mean."""

    resolved: Resolved
    chance: float = 1.0


@dataclass(frozen=True)
class Part:
    """One request of a message."""

    candidates: Callable[[Context], list[Candidate]]
    """Its candidates, the likeliest first, in the context that the requests before it have left."""
    tokens: Sequence[Token] = ()
    """Its words. The spans of its slots count from the first of them."""

    @classmethod
    def certain(cls, request: Request) -> "Part":
        return cls(lambda context: [Candidate(resolved_exactly(request, context))])


def resolved_exactly(request: Request, context: Context) -> Resolved:
    """Resolve a slash command. It has no words to ask about, so a period that cannot be worked out is a fault."""
    resolved = resolve(request, context)
    if request.having("period") and any(slot.role == "unusable" for slot in resolved.unused):
        return Resolved(request, failure=InputError('that is no period. Write it as in: during "last quarter".'))
    return resolved


class Reader(Protocol):
    def read(self, message: Message, context: Context) -> tuple[list[Part], str]:
        """The requests that it finds, and any text that it leaves to the next reader."""
        ...
