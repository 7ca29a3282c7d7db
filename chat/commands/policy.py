"""Questions about a lender's policy. With no case open, they are about the policy itself."""

from dataclasses import replace
from typing import Literal, Self

from ...explainers.cohorts import Group
from ...explainers.what_if import Change
from .arguments import Arguments
from .base import Command, Divisible, History


class Rules(Command, frozen=True, tag="rules"):
    """How the case stands against each rule, or against those that the nodes name: a rule, or a column that it uses."""

    summary = "the rules of the policy"
    usage = {
        "": "the policy's rules, and how the case stands",
        "failed": "those not met",
        "passed": "those met",
        "near": "how near it came to their limits",
        "COLUMN": "the rules on that column",
    }
    bare_number = "case"
    more_gives_reasons = True
    form: Literal["", "failed", "passed", "near"] = ""
    nodes: tuple[str, ...] = ()

    @classmethod
    def build(cls, arguments: Arguments, history: History) -> Self:
        """A value, as in "is 45% over the limit?", only says which column is meant."""
        return super().build(replace(arguments.naming(arguments.filters), group=None), history)


class Version(Command, frozen=True, tag="version"):
    summary = "which version decided, and when"
    usage = {"": "which version of the policy decided, and when"}
    bare_number = "case"
    more_gives_reasons = True


class Versus(Divisible, frozen=True, tag="versus"):
    """Today's version against the one that is named, or two named ones against each other.

    It is about many cases, unless the request is plainly about one.
    """

    summary = "a comparison of the policy's versions"
    usage = {
        "VERSION": "today's version against that one, on many cases",
        "VERSION own": "what that version would decide for the open case",
    }
    equals_is_a_filter = True
    bare_number = "case"
    versions: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    group: Group | None = None

    @classmethod
    def is_about_many(cls, arguments: Arguments, history: History) -> bool:
        is_supposing = bool(arguments.changes) and history.is_on_calls and arguments.scope not in ("all", "them")
        return arguments.scope != "case" and not is_supposing and (history.has_table or not history.is_on_calls)
