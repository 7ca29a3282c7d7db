"""The language model's reply becomes requests, through the parser of slash commands. Nothing else of it is used."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial

import msgspec

from ....models.base import limits
from ....models.base.errors import InputError
from ...commands.base import Command
from ...commands.call import Open, Reopen
from ...dialogue.context import Context
from ...dialogue.requests import CASE_REFERENCES, Request, Resolved
from ...dialogue.resources import Resources
from ...language.periods import Calendar, NoPeriod
from ...language.tokens import Token
from ...resolving.cases import is_open
from ..exact.slash import Slash
from ..protocol import Candidate, Message, Part, Reader, resolved_exactly
from . import prompt
from .endpoint import Endpoint, ReaderFault
from .grounding import before_moving_on, is_english, is_named, spaced, with_spans, without_values_of

_COMMANDS = {"type": "array", "items": {"type": "string"}}
_SCHEMA = {
    "type": "object",
    "properties": {
        "commands": _COMMANDS,
        "alternatives": {"type": "array", "items": _COMMANDS},
        "language": {"type": "string"},
    },
    "required": ["commands"],
    "additionalProperties": False,
}
_WRAPPED = re.compile(r"\s*(?:<think>.*?</think>\s*)?(?:```\w*)?(.*?)(?:```)?", re.DOTALL)
_MOST_ALTERNATIVES = 6
_TO_AGREE, _UNCONFIRMED = 0.3, 0.45
"""The chance from which the built-in reader confirms an opening, and that of an opening which it does not confirm."""
_IN_WORDS = ("social", "reopen", "other")
"""These acts mean as much as they do in words. Any other means exactly what its slash command does."""


class _Reply(msgspec.Struct):
    commands: list[str]
    alternatives: list[list[str]] | None = None
    language: str | None = None


@dataclass(frozen=True)
class Written:
    """What the language model made of a message."""

    message: Message
    commands: tuple[str, ...]
    parts: list[Part]
    alternatives: list[list[Part]]
    is_english: bool


class LanguageModelReader:
    def __init__(self, endpoint: Endpoint, resources: Resources, slash: Slash, built_in: Reader) -> None:
        self._endpoint, self._resources, self._slash, self._built_in = endpoint, resources, slash, built_in

    @cached_property
    def _instructions(self) -> str:
        return prompt.instructions(self._resources)

    def read(self, message: Message, context: Context) -> Written:
        """Raises `ReaderFault` unless every one of its commands can be used."""
        sent, message = (
            prompt.messages(self._instructions, message.text, context),
            replace(message, text=spaced(message.text)),
        )
        _ = message.tokens  # A message above the limits is refused before it is sent.
        content = self._endpoint.reply_to(sent, _SCHEMA)
        try:
            unwrapped = _WRAPPED.fullmatch(content.strip())
            reply = msgspec.json.decode(unwrapped[1] if unwrapped else content, type=_Reply)
        except (msgspec.MsgspecError, RecursionError, UnicodeError):
            raise ReaderFault("unreadable") from None
        requests, others = self._requests(reply.commands, message, context), list[list[Request]]()
        for commands in filter(None, (reply.alternatives or [])[:_MOST_ALTERNATIVES]):
            with suppress(ReaderFault):
                others.append(self._requests(commands, message, context))
        in_english = is_english(message.tokens, message.lexicon().vocabulary, reply.language or "")
        if not requests and len(others) > 1 and all(len(other) == 1 for other in others):
            choices = [other[0] for other in others]
            return Written(
                message, (), [Part(partial(self._candidates, choices, message), message.tokens)], [], in_english
            )
        parts = self._parts(requests or [Request("unknown")], message)
        return Written(
            message, tuple(reply.commands), parts, [self._parts(other, message) for other in others], in_english
        )

    def _requests(self, commands: list[str], message: Message, context: Context) -> list[Request]:
        if len(commands) > limits.COMMANDS_IN_A_TURN or sum(map(len, commands)) > limits.QUESTION_CHARACTERS:
            raise ReaderFault("unreadable")
        if not all(command.lstrip().startswith("/") for command in commands):
            raise ReaderFault("unreadable")
        try:
            requests = [self._slash.parse(command) for command in commands]
        except InputError:
            raise ReaderFault("unreadable") from None
        policy = self._resources.policy
        versions = [version.name.casefold() for version in policy.versions] if policy else []
        for request in requests:
            cases = (str(slot.value) for slot in request.having("case"))
            if not all(is_named(case, message) or (request.act != "open" and is_open(case, context)) for case in cases):
                raise ReaderFault("unnamed")
            if not all(map(_is_a_period, (str(slot.value) for slot in request.having("period")))):
                raise ReaderFault("unreadable")
            # An unknown version would be quoted in the answer.
            named = (str(slot.value) for slot in request.having("version"))
            if not all(name.casefold() in versions or is_named(name, message) for name in named):
                raise ReaderFault("unreadable")
        return [replace(request, is_in_words=request.act in _IN_WORDS) for request in requests]

    def _parts(self, requests: Sequence[Request], message: Message) -> list[Part]:
        leaves = [request.act in ("open", "close") or bool(request.having(*CASE_REFERENCES)) for request in requests]
        parts = []
        for at, request in enumerate(requests):
            is_before_leaving = not any(leaves[: at + 1]) and any(leaves)
            tokens = before_moving_on(message.tokens) if is_before_leaving else message.tokens
            others = [
                replace(other, slots=tuple(s for s in other.slots if s not in request.slots)) for other in requests
            ]
            tokens = without_values_of(others, tokens)
            parts.append(Part(partial(self._candidates, [request], message, tokens=tokens), tokens))
        return parts

    def _candidates(
        self, requests: Sequence[Request], message: Message, context: Context, tokens: Sequence[Token] | None = None
    ) -> list[Candidate]:
        """Several requests are equally likely, so the guards ask which is meant."""
        each = (resolved_exactly(with_spans(request, tokens or message.tokens), context) for request in requests)
        return [Candidate(one, self._chance_of(one, message, context) / len(requests)) for one in each]

    def _chance_of(self, resolved: Resolved, message: Message, context: Context) -> float:
        """A case that is only pointed at, as the next one is, needs the built-in reader to agree, or else the user."""
        brought = [command for command in resolved.commands if _brings_a_case(command)]
        if not brought or resolved.request.having("case") or resolved.request.act == "other":
            return 1.0
        parts, _ = self._built_in.read(message, context)
        likely = (c.resolved for part in parts for c in part.candidates(context) if c.chance >= _TO_AGREE)
        return 1.0 if any(set(brought) <= set(other.commands) for other in likely) else _UNCONFIRMED


def _is_a_period(phrase: str) -> bool:
    today = date.today()
    with suppress(NoPeriod):
        return bool(Calendar(today, today).stretches(phrase))
    return False


def _brings_a_case(command: Command) -> bool:
    held = command.arguments
    return isinstance(command, Reopen) or (isinstance(command, Open) and held.case is not None) or bool(held.other)
