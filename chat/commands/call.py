"""Commands for the course of a call: its start and end, and what the customer hears, gets in writing, or contests."""

from dataclasses import replace
from typing import Literal, Self

from ...explainers.cohorts import Group
from ...explainers.what_if import Change
from .arguments import Arguments
from .base import Command, Commands, History


class Open(Command, frozen=True, tag="open"):
    """With no case and no values, the bot asks for them."""

    summary = "another {case}"
    usage = {
        "ID": "open the case with that id, or that person's name",
        "next": "the next row; `next high` and `next low` are the next on that side",
        "previous": "the case that was open before",
        "row N": "the Nth of the cases just listed",
        "COLUMN=VALUE": "a new case that is in no table, from all the values that were typed",
        "new": "a new case whose values are still to come",
        "": "ask for the id",
    }
    is_question = False
    more_gives_reasons = True
    case: str | None = None
    values: tuple[Change, ...] = ()
    """Those of a case that is in no table."""
    form: Literal["", "new"] = ""

    @classmethod
    def build(cls, arguments: Arguments, history: History) -> Self:
        if arguments.case is not None:
            return cls(arguments.case)
        if given := dict.fromkeys((*arguments.changes, *arguments.values)):
            return cls(values=tuple(value for value in given if value.op == "set"))
        return cls(form="new" if arguments.form == "new" else "")

    def again(self, new: Arguments, history: History) -> Commands:
        if not new.changes:
            return (self,) if super().again(new, history) else ()
        stated = tuple(change for change in new.changes if change.op == "set")
        fewest = 1 if self.form == "new" else 2  # While an id is awaited, one value is no case.
        return (Open(values=stated) if len(stated) >= fewest else self,)


class Close(Command, frozen=True, tag="close"):
    summary = "to end this call"
    usage = {"": "end the call: the caller has gone, or someone else is on the line"}
    is_question = is_about_a_case = False


class Reopen(Command, frozen=True, tag="reopen"):
    summary = "to go back to the call that was closed last"
    usage = {"": "it is the same caller after all"}
    is_question = False
    more_gives_reasons = True


class Status(Command, frozen=True, tag="status"):
    summary = "where we are"
    usage = {"": "which case is open, and which what-ifs and limits are in force"}
    is_question = False
    is_idle = True


class Say(Command, frozen=True, tag="say"):
    summary = "words to read aloud"
    usage = {
        "": "words to read to the customer: the last what-if or advice, or else the reasons. It needs no `/why` first"
    }
    is_for_a_customer = True


class Notice(Command, frozen=True, tag="notice"):
    summary = "the reasons in writing"
    usage = {"": "the reasons in writing, as a letter"}
    is_for_a_customer = True
    bare_number = "case"
    more_gives_reasons = True
    group: Group | None = None

    @classmethod
    def is_about_many(cls, arguments: Arguments, history: History) -> bool:
        """ "Send them a letter" is about one applicant, unless a group was just spoken of."""
        is_after_a_group = history.last is not None and not history.last.is_about_a_case
        return arguments.scope == "all" or (arguments.scope == "them" and is_after_a_group)


class AboutValues(Command, frozen=True):
    """Whatever value a request gives is one that it states or asks about, and is no filter or change."""

    @classmethod
    def build(cls, arguments: Arguments, history: History) -> Self:
        given = (*arguments.changes, *(Change(c.feature, "set", c.value) for c in arguments.filters))
        values = (*arguments.values, *(change for change in given if change.op == "set"))
        return super().build(replace(arguments.naming(given), values=values), history)


class Dispute(AboutValues, frozen=True, tag="dispute"):
    summary = "to contest something"
    usage = {
        "COLUMN": "the customer says that the recorded value is wrong",
        "COLUMN=VALUE": "the same, with the value that they claim",
        "": "they contest the decision, or want a person to review it",
    }
    is_for_a_customer = True
    is_question = False
    nodes: tuple[str, ...] = ()
    values: tuple[Change, ...] = ()

    def again(self, new: Arguments, history: History) -> Commands:
        if any(change.op != "set" for change in new.changes):
            return ()
        values = new.changes or new.values
        return (Dispute(new.naming(values).nodes, values),)
