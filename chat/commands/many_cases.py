"""Questions about many cases, and about how the model does on them."""

from dataclasses import replace
from typing import Literal, Self

from ...explainers.cohorts import GROUPINGS, RESULTS, Group
from ...explainers.what_if import Change
from .arguments import Arguments
from .base import Command, Commands, Divisible, History
from .one_case import Show


class OfAGroup(Divisible, frozen=True):
    is_about_a_case = False
    group: Group = Group()
    changes: tuple[Change, ...] = ()

    @classmethod
    def is_about_many(cls, arguments: Arguments, history: History) -> bool:
        return True


class Importance(OfAGroup, frozen=True, tag="importance"):
    summary = "what matters most over many {cases}"
    usage = {"": "what matters most overall", "top N": "the first N", "least": "what matters least"}
    form: Literal["", "least"] = ""
    nodes: tuple[str, ...] = ()
    top: int | None = None
    skip: int = 0

    def more(self, history: History) -> Command:
        return super().more(history) if self.by else self


class Count(OfAGroup, frozen=True, tag="count"):
    summary = "how many {cases} there are"
    usage = {"where FILTERS": "how many cases, and what share"}
    equals_is_a_filter = True

    def more(self, history: History) -> Command:
        return Show(group=self.group) if self.group.filters and not self.by else super().more(history)


class Statistic(OfAGroup, frozen=True, tag="statistic"):
    summary = "a column's mean and range"
    usage = {
        "COLUMN": "its mean, median and range, or how often each category occurs",
        "COLUMN own": "the same beside the open case's value",
    }
    nodes: tuple[str, ...] = ()
    with_case: bool = False
    """The open case's value is given beside it."""

    @classmethod
    def build(cls, arguments: Arguments, history: History) -> Self:
        return super().build(replace(arguments, with_case=arguments.scope == "case"), history)


class Total(OfAGroup, frozen=True, tag="total"):
    summary = "a column's total"
    usage = {"COLUMN": "its sum"}
    equals_is_a_filter = True
    nodes: tuple[str, ...] = ()


class Interactions(OfAGroup, frozen=True, tag="interactions"):
    summary = "which features interact"
    usage = {"": "which features act together"}
    nodes: tuple[str, ...] = ()


class Rates(OfAGroup, frozen=True, tag="rates"):
    summary = "approval rates"
    usage = {"": "approval and decline rates, mean risk and bad rate"}
    side_is_a_filter = False


class Reasons(OfAGroup, frozen=True, tag="reasons"):
    summary = "the most common reasons over many {cases}"
    usage = {"": "the most common reasons for declines"}
    side_is_a_filter = False
    equals_is_a_filter = True
    nodes: tuple[str, ...] = ()
    top: int | None = None


class Cutoff(OfAGroup, frozen=True, tag="cutoff"):
    summary = "what another cut-off would do"
    usage = {
        "": "what other cut-offs would do",
        "SHARE": "what that one would do",
        "approve=SHARE": "the one that approves so many",
        "bad=SHARE": "the one for that bad rate",
        "recall=SHARE": "the one that catches so many bad outcomes",
        "cost=N": "the best one, if a bad outcome costs N times a good one's gain",
    }
    equals_is_a_filter = True
    form: Literal["", "approve", "cost", "bad", "recall"] = ""
    """The aim: a share to `approve`, the `cost` of a bad loan against a good one's gain, a `bad` rate, or the
    share of bad outcomes to catch, which is the `recall`."""
    figure: float | None = None
    """A cut-off or, with a form, the aim that one is sought for."""

    def updated(self, new: Arguments) -> Self:
        """A new figure comes with its form, even the empty one."""
        command = super().updated(new)
        return command if new.figure is None else self.of(replace(command.arguments, form=new.form))


class Fairness(OfAGroup, frozen=True, tag="fairness"):
    """A filter on the compared column sets those who meet it beside the others."""

    summary = "how groups fare beside each other"
    usage = {
        "COLUMN": "is it biased, and how do that column's groups fare beside each other?",
        "COLUMN where FILTERS": "those who meet a filter on that column, beside everyone else",
    }
    equals_is_a_filter = True
    nodes: tuple[str, ...] = ()

    @classmethod
    def build(cls, arguments: Arguments, history: History) -> Self:
        """It compares the groups of the column that is named, or broken down by, or else filtered on."""
        filtered = tuple(c.feature for c in arguments.filters if c.feature not in GROUPINGS)
        compared = [name for name in arguments.splits if name not in RESULTS]
        nodes = arguments.nodes or tuple(compared[:1]) or filtered[:1]
        others = (name for name in arguments.splits if name not in nodes)
        return super().build(replace(arguments, nodes=nodes).split_by(*others), history)

    @classmethod
    def banded(cls, arguments: Arguments) -> tuple[str, ...]:
        return *arguments.nodes, *arguments.splits

    def again(self, new: Arguments, history: History) -> Commands:
        """Another column, or one group of a protected column, is compared in place of the earlier one."""
        column = history.model.column.get(new.filters[0].feature) if len(new.filters) == 1 else None
        is_another_trait = column is not None and column.kind == "protected" and column.name not in self.nodes
        if column and is_another_trait and new.scope != "them" and not new.nodes:
            new = replace(new, nodes=(column.name,), group=None)
        if new.by and new.by not in RESULTS and not (new.edges and new.by in self.banded(self.arguments)):
            new = replace(new, nodes=(new.by,)).split_by(*new.splits[1:])
        command = self.for_another_group(new)
        return (self.of(replace(command.arguments, group=command.group.without(self.nodes))) if new.nodes else command,)


class Drift(OfAGroup, frozen=True, tag="drift"):
    summary = "how the {cases} have shifted"
    usage = {"": "has the population shifted since training?", "COLUMN": "has that column?"}
    equals_is_a_filter = True
    nodes: tuple[str, ...] = ()
    top: int | None = None


class OfOutcomes(Divisible, frozen=True):
    """About the true outcomes of a group or, with no group, of the open case."""

    is_about_a_case = False
    group: Group | None = Group()
    changes: tuple[Change, ...] = ()

    @property
    def is_about_the_open_case(self) -> bool:
        return self.group is None

    @classmethod
    def is_about_many(cls, arguments: Arguments, history: History) -> bool:
        return arguments.scope != "case"


class Labels(OfOutcomes, frozen=True, tag="labels"):
    summary = "the true outcomes"
    usage = {"": "the true outcomes: how many really went bad", "own": "that of the open case"}
    equals_is_a_filter = True


class Performance(OfOutcomes, frozen=True, tag="performance"):
    summary = "how accurate the model is"
    usage = {
        "": "how accurate the model is: AUC, Gini, KS, calibration, error rates",
        "calibration": "the mean risk and the bad rate in each band of risk",
        "roc": "the ROC curve",
    }
    form: Literal["", "calibration", "roc"] = ""


class Mistakes(OfOutcomes, frozen=True, tag="mistakes"):
    summary = "where the model is wrong"
    usage = {"": "where the model is wrong"}
