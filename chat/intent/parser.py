"""From a message to its requests. Exact forms are read exactly, and the rest by the trained networks."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

from ...models import limits
from ...models.errors import InputError, Notify
from ..commands import Open
from ..requests import Request, Resolved, Slot
from ..resolving.resolve import resolve
from ..scene import Scene
from ..setting import Setting
from . import cues
from .deciding import Deciding
from .framing import framing_of, is_a_bare_why, person_in
from .lexicon import Lexicon
from .linking import Linker, Span
from .network import english, trained_network
from .ranking import ranked
from .readings import Heard
from .signals import Thread
from .slash import Slash
from .tokens import normalised

Part = Callable[[Scene], Resolved]
"""One request of a message. It is resolved in the scene that those before it have left."""

_CALL = re.compile(r"(do|set)\s*\((.+)\)", re.IGNORECASE | re.DOTALL)
_FIELD_ENDS = re.compile(r"\s*(?:\n|;|,(?!\d)|[.?](?= |$))\s*")
_FIELD = re.compile(r"(?:[-*•] )?([^:=]{1,80}?)\s*[:=]\s*(.+)")
_STRAY_SIGNS = re.compile(r"\s+[^\w%$€£+]+$")
_OPENING = re.compile(r"open (?:case )?#?(\S*\d\S*)", re.IGNORECASE)
_CHOICE = re.compile(r"#?(\d)[.)]?")


class Parser:
    def __init__(self, setting: Setting, notify: Notify) -> None:
        self._setting, self._notify = setting, notify
        self._values = setting.values
        self._slash = Slash(self._values, setting.nodes)

    @cached_property
    def _linker(self) -> Linker:
        network, is_full = trained_network()
        if not is_full:
            self._notify(self._setting.renderer.render("asides", aside="no_encoder"))
        return Linker(Lexicon(self._setting.model, self._setting.source, english()), network)

    def parts(self, text: str, scene: Scene) -> list[Part]:
        text = text.strip()
        if call := _CALL.fullmatch(text):
            text = f"/what_if {call[2]}"
        if text.startswith("/"):
            lines = re.split(r"\n\s*(?=/)", text)
            limits.check("the number of commands in that message", len(lines), limits.COMMANDS_IN_A_TURN)
            return [partial(resolve, self._slash.parse(line)) for line in lines]
        if (choice := _CHOICE.fullmatch(text)) and 0 < int(choice[1]) <= len(scene.state.choices or self._plans(scene)):
            return [partial(resolve, Request("pick", (Slot("nth", value=int(choice[1])),)))]
        if (opening := _OPENING.fullmatch(text)) and scene.ids_like(opening[1]):
            return [partial(resolve, Request("open", (Slot("case", value=opening[1]),)))]
        if scene.state.choices and (reply := cues.meanings("replies").get(text.lower().rstrip(".!"))):
            return [partial(resolve, Request(reply))]
        values, rest = self._form(text)
        if len(values) > 1 or (values and scene.state.awaiting == Open(form="new")):
            return [partial(resolve, Request("new", values)), *(self._spoken(rest, scene) if rest else ())]
        return self._spoken(text, scene)

    def _plans(self, scene: Scene) -> tuple:
        return scene.state.plans if scene.state.last and scene.state.last.intent == "recourse" else ()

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

    def _spoken(self, text: str, scene: Scene) -> list[Part]:
        tokens = self._linker.lexicon.tokenise(text)
        limits.check("the number of words in that question", len(tokens), limits.QUESTION_PIECES)
        if not any(token.text[-1].isalnum() or token.raw[0].isalnum() for token in tokens):
            return [partial(resolve, Request("unknown"))]
        if is_a_bare_why([token.text for token in tokens]):
            return [partial(resolve, Request("deeper"))]
        heard = Heard(tokens, self._linker, Thread(scene.state), normalised(text))
        return [partial(self._read, heard, span, normalised(text)) for span in heard.requests]

    def _read(self, heard: Heard, span: Span, text: str, scene: Scene) -> Resolved:
        weights = self._linker.network.arrays["readings.weight"]
        found = ranked(heard.readings(span, scene), scene, self._values, weights)
        tokens = heard.tokens[span.start : span.end]
        resolved = Deciding(text, tokens, self._values).decided(found)
        return replace(resolved, framing=framing_of(tokens, resolved.request, self._setting, person_in(heard.tokens)))
