"""Questions about the open case. Those with a `group` can be asked of many cases too."""

from dataclasses import replace
from typing import Literal, Self

from ...explainers.cohorts import Group
from ...explainers.scoring import Side
from ...explainers.what_if import Change
from .arguments import Arguments
from .base import Command, Commands, Divisible, History, Unknown


class Show(Divisible, frozen=True, tag="show"):
    summary = "the recorded values"
    usage = {
        "": "all the recorded values",
        "COLUMN": "what is on file for it",
        "recorded": "the values without the what-ifs",
        "where FILTERS": "a list of the cases that meet the filters",
        "riskiest N": "the riskiest cases",
        "safest N": "the safest cases",
    }
    bare_number = "case"
    form: Literal["", "riskiest", "safest", "recorded"] = ""
    nodes: tuple[str, ...] = ()
    top: int | None = None
    skip: int = 0
    group: Group | None = None

    @classmethod
    def is_about_many(cls, arguments: Arguments, history: History) -> bool:
        return arguments.form in ("riskiest", "safest") or super().is_about_many(arguments, history)

    def more(self, history: History) -> Command:
        return super().more(history) if self.by else self


class Decision(Divisible, frozen=True, tag="decision"):
    summary = "the decision and its risk"
    usage = {
        "": "the decision and its risk, under any what-ifs: was it approved, how close, is that enough?",
        "all": "the decisions on many cases",
    }
    side_is_a_filter = False
    bare_number = "case"
    more_gives_reasons = True
    changes: tuple[Change, ...] = ()
    group: Group | None = None


class AboutReasons(Divisible, frozen=True):
    bare_number = "nth"

    @classmethod
    def is_about_many(cls, arguments: Arguments, history: History) -> bool:
        is_narrowed = arguments.scope == "them" and bool(history.group.filters)
        return is_narrowed or (arguments.scope in ("all", "them") and not arguments.nodes)

    def one_level_deeper(self, history: History) -> Command | None:
        """After what one feature did comes why it matters, and that is as deep as it goes.

        None if the last answer was not about one node of the open case.
        """
        focus, model = history.focus, history.model
        if focus is None or self.arguments.group is not None:
            return None
        if focus in model.concepts:
            return Why(nodes=(focus,)) if isinstance(self, Effect) else Unknown("all_said")
        is_deepest = model.causal or focus not in model.inputs or self.arguments.form == "why"
        return Unknown("all_said") if is_deepest else Effect("why", (focus,))


class Why(AboutReasons, frozen=True, tag="why"):
    summary = "the reasons for the decision"
    usage = {
        "": "the reasons for the decision",
        "top N": "the N main reasons",
        "safe": "what counted in favour",
        "risky": "everything that counted against",
        "recorded": "the reasons without the what-ifs",
        "NAME": "more about one reason, a column or a concept",
    }
    form: Literal["", "top", "safe", "risky", "recorded"] = ""
    """`top` ranks the factors, `safe` and `risky` list those on one side, and `recorded` ignores the what-ifs."""
    nodes: tuple[str, ...] = ()
    top: int | None = None
    skip: int = 0
    premise: Side | None = None
    changes: tuple[Change, ...] = ()
    group: Group | None = None

    @classmethod
    def takes_side_as_a_filter(cls, arguments: Arguments) -> bool:
        """In "why are people over 60 declined?", the side is what is asked about."""
        return arguments.group is None

    def again(self, new: Arguments, history: History) -> Commands:
        is_about_a_factor = new.nodes and not self.nodes and not (self.group or new.group or new.by)
        return () if is_about_a_factor and new.scope != "all" else super().again(new, history)

    def more(self, history: History) -> Command:
        return self.one_level_deeper(history) or (super().more(history) if self.by else self)


def are_both_sides(commands: Commands) -> bool:
    """Whether they end by asking what counts for the case, and then what counts against it."""
    return [isinstance(command, Why) and command.form for command in commands[-2:]] == ["safe", "risky"]


class Effect(AboutReasons, frozen=True, tag="effect"):
    summary = "how a {factor} bears on the decision"
    usage = {
        "COLUMN": "did it count, does it help or hurt, is it because of that?",
        "why COLUMN": "why it matters at all",
        "enough COLUMN": "is its value good enough?",
        "COLUMN all": "how it bears on the risk over many cases",
    }
    form: Literal["", "why", "enough"] = ""
    """Empty for "does it count?", `why` for "why does it matter at all?", and `enough` for "is it enough?"."""
    nodes: tuple[str, ...] = ()
    values: tuple[Change, ...] = ()
    changes: tuple[Change, ...] = ()
    group: Group | None = None

    @classmethod
    def build(cls, arguments: Arguments, history: History) -> Self:
        """A stated value, as in "is 24 months short enough?", is asked about and not supposed."""
        stated = tuple(change for change in arguments.changes if change.op == "set" and arguments.group is None)
        others = tuple(change for change in arguments.changes if change not in stated)
        arguments = replace(arguments.naming(stated), values=(*arguments.values, *stated), changes=others)
        command = super().build(arguments, history)
        return command if command.group is None else cls.of(replace(command.arguments, values=()))

    def more(self, history: History) -> Command:
        return self.one_level_deeper(history) or super().more(history)


class Path(Command, frozen=True, tag="path"):
    summary = "the whole argument"
    usage = {"": "the whole argument, step by step", "tree": "the model's concepts", "sum": "how the reasons add up"}
    bare_number = "case"
    more_gives_reasons = True
    form: Literal["", "tree", "sum"] = ""
    """Empty for the case's whole argument, `tree` for the model's concepts, `sum` for the shares adding up."""
    nodes: tuple[str, ...] = ()


class Edges(Command, frozen=True, tag="edges"):
    summary = "what could change this alone"
    usage = {
        "": "what could flip the decision by itself",
        "NAME": "what supports or attacks it",
        "from NAME": "what it supports or attacks",
    }
    form: Literal["", "from"] = ""
    """`from` asks for the edges that leave the node, and not those that enter it."""
    nodes: tuple[str, ...] = ()


class Compare(Command, frozen=True, tag="compare"):
    summary = "why two {cases} differ"
    usage = {"ID": "why the open case differs from that one", "ID ID": "the same for two named cases"}
    other: str | None = None
