"""The built-in reader, step by step: tag the words, parse them, fill in the values, resolve, and rank."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

from ....models.base.errors import Notify
from ...dialogue.context import Context
from ...dialogue.requests import Request
from ...dialogue.resources import Resources
from ...dialogue.thread import Thread
from ...language.lexicon import Lexicon
from ...language.tokens import Span, as_typed
from ...resolving.resolve import resolve
from ..networks import trained_network
from ..protocol import Candidate, Message, Part
from .framing import framing_of, is_a_bare_why, person_in
from .linking import Linker
from .parsing import Parser
from .passed_over import PassedOver
from .ranking import Reading, ranked
from .slots import SlotFiller, Unreadable
from .tagging import TaggedMessage


class BuiltInReader:
    def __init__(self, resources: Resources, lexicon: Callable[[], Lexicon], notify: Notify) -> None:
        self._resources, self._lexicon, self._notify = resources, lexicon, notify

    @cached_property
    def _linker(self) -> Linker:
        network = trained_network()
        if not network.has_language_model:
            self._notify(self._resources.renderer.render("asides", aside="no_encoder"))
        return Linker(self._lexicon(), network)

    def read(self, message: Message, context: Context) -> tuple[list[Part], str]:
        tokens = message.tokens
        if not tokens or is_a_bare_why([token.text for token in tokens]):
            return [Part.certain(Request("deeper" if tokens else "unknown"))], ""
        tagged = TaggedMessage(tokens, self._linker, Thread(context.state), message.text)
        return [Part(partial(_candidates, tagged, span), span.of(tokens)) for span in tagged.requests], ""


def readings_of(tagged: TaggedMessage, span: Span, context: Context) -> list[Reading]:
    """What the request in this span of the message could mean, unranked."""
    thread, tokens, readings = Thread(context.state), span.of(tagged.tokens), []
    filler = SlotFiller(tokens, tagged.linker.lexicon.values, thread, tagged.text)
    passed_over = PassedOver(tagged, span, context)
    for parse in Parser(tagged, thread).likeliest(span):
        with suppress(Unreadable):
            request = filler.request(parse.act, parse.scope, parse.mentions)
            resolved = resolve(request, context)
            left = passed_over.by(parse.mentions, resolved)
            words = tuple(as_typed(one.of(tokens), tagged.text) for one in left)
            readings.append(Reading(parse, request, replace(resolved, passed_over=words), tokens))
    return readings


def _candidates(tagged: TaggedMessage, span: Span, context: Context) -> list[Candidate]:
    candidates: Sequence[Candidate] = ranked(readings_of(tagged, span, context), tagged.linker, context)
    if not candidates:
        return []
    best, *others = candidates
    tokens, person = span.of(tagged.tokens), person_in(tagged.tokens)
    framing = framing_of(tokens, best.resolved.request, context.resources, person, tagged.claim(span))
    return [replace(best, resolved=replace(best.resolved, framing=framing)), *others]
