"""What-ifs, taking them back, and advice on what to change."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, Self

from ...explainers.cohorts import Filter, Group
from ...explainers.scoring import Side
from ...explainers.what_if import Change
from ...models.columns.words import are_of_a_series
from .arguments import Arguments
from .base import Command, Commands, Divisible, History, overriding
from .call import Dispute
from .one_case import Decision


def _are_of_a_series(first: str, second: str, history: History) -> bool:
    columns = history.model.column
    return second in columns and are_of_a_series(columns[first].label, columns[second].label)


class Undo(Command, frozen=True, tag="undo"):
    """Take back the what-ifs on the nodes, or the one at `step`, or else the latest."""

    summary = "to take back a what-if"
    usage = {"": "take back the latest what-if", "COLUMN": "take back those on a column", "step N": "take back the Nth"}
    is_question = False
    more_gives_reasons = True
    nodes: tuple[str, ...] = ()
    step: int | None = None

    @classmethod
    def build(cls, arguments: Arguments, history: History) -> Self:
        return super().build(arguments.naming(arguments.changes), history)


class Reset(Command, frozen=True, tag="reset"):
    summary = "to go back to the recorded {case}"
    usage = {"": "drop all what-ifs and limits, and go back to the record"}
    is_question = False
    more_gives_reasons = True


class WhatIf(Divisible, frozen=True, tag="what_if"):
    summary = "the result under a change"
    usage = {
        "COLUMN=VALUE": "suppose a change, or several; it gives the new decision",
        "COLUMN-=N": "so much less; `+=` is more, and `*=` is a factor",
        "COLUMN": "it should change, but no value was given",
        "wait N": "N months go by, and all that grows with time does",
        "row N": "try plan N of the last advice",
        "COLUMN=VALUE where FILTERS": "suppose it for many cases",
    }
    more_gives_reasons = True
    nodes: tuple[str, ...] = ()
    """Columns whose new value is still to come."""
    changes: tuple[Change, ...] = ()
    unit: str = ""
    group: Group | None = None

    @classmethod
    def build(cls, arguments: Arguments, history: History) -> Self:
        """With no change given, it tries the values that were just disputed."""
        last, changes = history.last, arguments.changes
        if not changes and isinstance(last, Dispute) and set(arguments.nodes) <= set(last.nodes):
            changes = last.values
        scoped = super().build(replace(arguments, values=()), history).arguments
        return cls.of(replace(scoped, changes=changes, nodes=() if changes else scoped.nodes))

    def again(self, new: Arguments, history: History) -> Commands:
        repeated = super().again(new, history)
        if not repeated or repeated[0].arguments.group is not None:
            return repeated
        if (
            new.nodes
            and self.changes
            and all(_are_of_a_series(self.changes[-1].feature, n, history) for n in new.nodes)
        ):
            last = self.changes[-1]  # After "no delay in September", "and August" is no delay in August.
            return (WhatIf(changes=tuple(Change(node, last.op, last.value) for node in new.nodes)),)
        if new.nodes:
            return (WhatIf(new.nodes),)
        return (Decision(),) if self.changes in history.what_ifs else repeated  # It is not made twice.

    def corrected(self, new: Arguments, history: History) -> Commands:
        """Replace this what-if by a new value for the same column, or by the same value for another."""
        if new.changes:
            is_same_column = not self.arguments.columns.isdisjoint(change.feature for change in new.changes)
            kept = self.changes if is_same_column else self.changes[:-1]
            return Undo(), WhatIf(changes=overriding(new.changes, kept), unit=new.unit)
        wrong, column = self.changes[-1], history.model.column.get(new.nodes[0])
        if isinstance(wrong.value, float) and column and column.is_numeric:
            return Undo(), WhatIf(changes=(*self.changes[:-1], Change(column.name, wrong.op, wrong.value)))
        return Undo(), WhatIf(nodes=new.nodes[:1])

    def replacing(self, earlier: Iterable[Change]) -> Commands:
        """Undo the earlier changes to any column that this one moves by a difference. It starts from the record."""
        replaced = {change.feature for change in earlier}
        moved = tuple(dict.fromkeys(c.feature for c in self.changes if c.op != "set" and c.feature in replaced))
        return (Undo(moved), self) if moved else (self,)

    def instead(self, named: tuple[str, ...], history: History) -> Commands:
        """Undo the what-ifs on the named columns or, if none is named, the latest one. Then make this one."""
        in_force, changed = {change.feature for change in history.changes}, self.arguments.columns
        if dropped := tuple(node for node in named if node in in_force - changed):
            return Undo(dropped), self
        if isinstance(history.last, Undo | Reset) or not history.what_ifs:
            return (self,)
        if changed <= in_force:
            return self.replacing(history.changes)
        *earlier, latest = (dict.fromkeys(change.feature for change in step) for step in history.what_ifs)
        return Undo(tuple(latest) if any(step.keys() & latest for step in earlier) else ()), self


class Recourse(Command, frozen=True, tag="recourse"):
    summary = "what would flip the decision"
    usage = {
        "": "what would change the decision: the ways or options to get an approval",
        "COLUMN": "how far that column may or must go, such as the most that can be lent",
        "not COLUMN": "advice that leaves it alone",
        "only COLUMN": "advice that changes nothing else",
        "COLUMN>=N": "advice within a bound: what is needed at least, or can be afforded at most",
        "lower": "ways to lower the risk, whatever the decision",
        "free COLUMN": "lift the limits on that column or, with none, all",
    }
    form: Literal["", "lower", "free"] = ""
    """Empty to flip the decision, `lower` to lower the risk whatever the decision, `free` to lift limits on advice."""
    nodes: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    premise: Side | None = None
    bounds: tuple[Filter, ...] = ()

    @classmethod
    def build(cls, arguments: Arguments, history: History) -> Self:
        """Filters are bounds. A new limit keeps the aim of the advice before it."""
        arguments, last = replace(arguments, bounds=arguments.filters), history.last
        is_a_limit = (arguments.only or arguments.exclude or arguments.bounds) and not arguments.form
        if is_a_limit and isinstance(last, Recourse) and last.form == "lower":
            arguments = replace(arguments, form="lower")
        elif is_a_limit and isinstance(last, Recourse) and last.premise == "safe" and history.passes and not last.form:
            arguments = replace(arguments, premise=arguments.premise or "safe")
        return super().build(arguments, history)

    def again(self, new: Arguments, history: History) -> Commands:
        return (self.build(new, history),) if new.group and not new.changes else super().again(new, history)


class Options(Command, frozen=True, tag="options"):
    summary = "what can be done now"
    usage = {"": "the procedure from here: applying again, an appeal, next steps"}

    def more(self, history: History) -> Command:
        return Recourse("lower") if history.passes else Recourse()
