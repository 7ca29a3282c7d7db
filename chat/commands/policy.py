"""Questions about a lender's policy. With no case open, they are about the policy itself."""

from dataclasses import replace
from typing import Literal, Self

from .arguments import Arguments
from .base import Command, History


class Rules(Command, frozen=True, tag="rules"):
    """How the case stands against each rule, or against those that the nodes name: a rule, or a column that it uses."""

    summary = "the rules of the policy"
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
    bare_number = "case"
    more_gives_reasons = True
