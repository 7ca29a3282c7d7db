"""Messages that can mean only one thing: slash commands, a choice by its number, and `name: value` pairs."""

import re

from ....models.base import limits
from ....models.base.currencies import SYMBOLS
from ....models.base.errors import InputError
from ...commands.call import Open
from ...commands.changes import Recourse
from ...dialogue.context import Context
from ...dialogue.requests import Request, Slot
from ...dialogue.resources import Resources
from ...language import cues
from ..protocol import Message, Part
from .slash import Slash

_INTERVENTION = re.compile(r"(?:do|set)\s*\((.+)\)", re.IGNORECASE | re.DOTALL)
_FIELD_ENDS = re.compile(r"\s*(?:\n|;|,(?!\d)|[.?](?= |$))\s*")
_FIELD = re.compile(r"(?:[-*•] )?([^:=]{1,80}?)\s*[:=]\s*(.+)")
_STRAY_SIGNS = re.compile(rf"\s+[^\w%{SYMBOLS}+]+$")
_OPENING = re.compile(r"open (?:case )?#?(\S*\d\S*)", re.IGNORECASE)
_THE_OTHER = re.compile(r"no\W+the other(?: one)?\W*", re.IGNORECASE)
_CHOICE = re.compile(r"#?(\d)[.)]?")


class ExactReader:
    def __init__(self, resources: Resources) -> None:
        self.slash = Slash(resources.values, resources.nodes, resources.categories_held, lambda: resources.date_column)

    def read(self, message: Message, context: Context) -> tuple[list[Part], str]:
        text = message.text
        if intervention := _INTERVENTION.fullmatch(text):
            text = f"/what_if {intervention[1]}"
        if text.startswith("/"):
            lines = re.split(r"\n\s*(?=/)", text)
            limits.check("the number of commands in that message", len(lines), limits.COMMANDS_IN_A_TURN)
            return [Part.certain(self.slash.parse(line)) for line in lines], ""
        if request := _short_form(text, context):
            return [Part.certain(request)], ""
        values, rest = self._leading_fields(text)
        if len(values) > 1 or (values and context.state.awaiting == Open(form="new")):
            return [Part.certain(Request("new", values))], rest
        return [], text

    def _leading_fields(self, text: str) -> tuple[tuple[Slot, ...], str]:
        """The `name: value` pairs that a text starts with, and the rest of it."""
        fields = [field for field in _FIELD_ENDS.split(text) if field]
        values = list(map(self._field, fields))
        others = [field for field, value in zip(fields, values, strict=True) if value is None]
        is_a_form = values[:1] != [None] and not any(map(_FIELD.fullmatch, others))
        return (tuple(filter(None, values)), ". ".join(others)) if is_a_form else ((), "")

    def _field(self, text: str) -> Slot | None:
        try:
            pair = _FIELD.fullmatch(text)
            return pair and self.slash.clause(pair[1], "=", _STRAY_SIGNS.sub("", pair[2]))
        except InputError:
            return None


def _short_form(text: str, context: Context) -> Request | None:
    """The request of a message such as "2", "open 4471" or "yes", where the state leaves it just one meaning."""
    state = context.state
    offered = state.choices or (state.plans if isinstance(state.last, Recourse) else ())
    if not any(map(str.isalnum, text)):
        return Request("unknown")
    # While the caller is in doubt a number may be their id, unless it picks among choices that each name a case.
    name_their_cases = len(state.choices) > 1 and all(isinstance(c[0], Open) and c[0].case for c in state.choices)
    may_pick = name_their_cases or not state.is_caller_in_doubt
    if may_pick and (choice := _CHOICE.fullmatch(text)) and 0 < int(choice[1]) <= len(offered):
        return Request("pick", (Slot("nth", value=int(choice[1])),))
    if _THE_OTHER.fullmatch(text):
        return Request("other", is_in_words=True)
    if (opening := _OPENING.fullmatch(text)) and context.ids_like(opening[1]):
        return Request("open", (Slot("case", value=opening[1]),))
    reply = cues.meanings("replies").get(text.lower().rstrip(".!"))
    if reply and (state.choices or (reply == "yes" and not state.is_caller_in_doubt)):
        return Request(reply)
    return None
