"""From a message to its requests. Exact forms are read exactly, and the rest by the trained networks."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial

from msgspec import structs

from ...models.base import limits
from ...models.base.errors import InputError, Notify
from ..commands.base import Commands
from ..commands.call import Open
from ..commands.changes import Recourse
from ..dialogue.context import Context
from ..dialogue.requests import Request, Resolved, Slot
from ..dialogue.resources import Resources
from ..language import cues
from ..language.tokens import Token, normalised
from ..resolving.resolve import resolve
from .applicant import for_the_right_applicant
from .deciding import Deciding
from .framing import framing_of, is_a_bare_why, person_in
from .lexicon import Lexicon
from .linking import Linker, Span
from .names import Person
from .network import english, trained_network
from .ranking import ranked
from .readings import Heard
from .signals import Thread
from .slash import Slash

Part = Callable[[Context], Resolved]
"""One request of a message. It is resolved in the context that those before it have left."""

_CALL = re.compile(r"(do|set)\s*\((.+)\)", re.IGNORECASE | re.DOTALL)
_FIELD_ENDS = re.compile(r"\s*(?:\n|;|,(?!\d)|[.?](?= |$))\s*")
_FIELD = re.compile(r"(?:[-*•] )?([^:=]{1,80}?)\s*[:=]\s*(.+)")
_STRAY_SIGNS = re.compile(r"\s+[^\w%$€£+]+$")
_OPENING = re.compile(r"open (?:case )?#?(\S*\d\S*)", re.IGNORECASE)
_CHOICE = re.compile(r"#?(\d)[.)]?")


def _with_its_aim(commands: Commands, tokens: Sequence[Token], context: Context) -> Commands:
    """Nobody wants advice on how to be declined, so "what can she do?" aims at a low risk, whatever the decision."""
    texts, last = [token.text for token in tokens], commands[-1] if commands else None
    if not isinstance(last, Recourse) or last.form or last.premise or last.nodes:
        return commands
    may_pass = len(commands) > 1 or (context.has_case and context.is_risky is False)
    is_advice = cues.phrase_in(texts, "advising") and not cues.phrase_in(texts, "the_other_way")
    return (*commands[:-1], structs.replace(last, premise="safe")) if may_pass and is_advice else commands


class Parser:
    def __init__(self, resources: Resources, notify: Notify) -> None:
        self._resources, self._notify = resources, notify
        self._values = resources.values
        self._slash = Slash(self._values, resources.nodes)

    @cached_property
    def _linker(self) -> Linker:
        network, is_full = trained_network()
        if not is_full:
            self._notify(self._resources.renderer.render("asides", aside="no_encoder"))
        return Linker(Lexicon(self._resources.model, self._resources.source, english()), network)

    def parts(self, text: str, context: Context) -> list[Part]:
        text = text.strip()
        if call := _CALL.fullmatch(text):
            text = f"/what_if {call[2]}"
        if text.startswith("/"):
            lines = re.split(r"\n\s*(?=/)", text)
            limits.check("the number of commands in that message", len(lines), limits.COMMANDS_IN_A_TURN)
            return [partial(resolve, self._slash.parse(line)) for line in lines]
        if (choice := _CHOICE.fullmatch(text)) and 0 < int(choice[1]) <= len(
            context.state.choices or self._plans(context)
        ):
            return [partial(resolve, Request("pick", (Slot("nth", value=int(choice[1])),)))]
        if (opening := _OPENING.fullmatch(text)) and context.ids_like(opening[1]):
            return [partial(resolve, Request("open", (Slot("case", value=opening[1]),)))]
        if context.state.choices and (reply := cues.meanings("replies").get(text.lower().rstrip(".!"))):
            return [partial(resolve, Request(reply))]
        values, rest = self._form(text)
        if len(values) > 1 or (values and context.state.awaiting == Open(form="new")):
            return [partial(resolve, Request("new", values)), *(self._spoken(rest, context) if rest else ())]
        return self._spoken(text, context)

    def _plans(self, context: Context) -> tuple:
        return context.state.plans if context.state.last and context.state.last.intent == "recourse" else ()

    def _form(self, text: str) -> tuple[tuple[Slot, ...], str]:
        """The `name: value` pairs that a text starts with, and the rest of it."""
        fields, values = [field for field in _FIELD_ENDS.split(text) if field], []
        for field in fields:
            found = _FIELD.fullmatch(field)
            try:
                values.append(self._slash.clause(found[1], "=", _STRAY_SIGNS.sub("", found[2])) if found else None)
            except InputError:
                values.append(None)
        others = [field for field, value in zip(fields, values, strict=True) if value is None]
        is_form = values[:1] != [None] and not any(map(_FIELD.fullmatch, others))
        return (tuple(filter(None, values)), ". ".join(others)) if is_form else ((), "")

    def _spoken(self, text: str, context: Context) -> list[Part]:
        tokens = self._linker.lexicon.tokenise(text)
        limits.check("the number of words in that question", len(tokens), limits.QUESTION_PIECES)
        if not any(token.text[-1].isalnum() or token.raw[0].isalnum() for token in tokens):
            return [partial(resolve, Request("unknown"))]
        if is_a_bare_why([token.text for token in tokens]):
            return [lambda own: for_the_right_applicant(resolve(Request("deeper"), own), None, own)]
        heard = Heard(tokens, self._linker, Thread(context.state), normalised(text))
        someone = self._linker.lexicon.someone_named(tokens)
        return [partial(self._read, heard, span, normalised(text), someone) for span in heard.requests]

    def _read(self, heard: Heard, span: Span, text: str, someone: Person | None, context: Context) -> Resolved:
        weights = self._linker.network.arrays["readings.weight"]
        found = ranked(heard.readings(span, context), context, self._values, weights)
        tokens = heard.tokens[span.start : span.end]
        resolved = Deciding(text, tokens, self._values).decided(found)
        resolved = replace(resolved, commands=_with_its_aim(resolved.commands, tokens, context))
        resolved = for_the_right_applicant(resolved, someone, context)
        return replace(resolved, framing=framing_of(tokens, resolved.request, self._resources, person_in(heard.tokens)))
