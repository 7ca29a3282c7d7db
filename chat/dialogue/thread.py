"""What a bare value or a pronoun could go on from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...explainers.cohorts import Filter
from ...explainers.what_if import Change
from ..commands.arguments import Arguments
from ..commands.call import Close, Dispute, Open
from ..commands.changes import Recourse, WhatIf
from ..commands.one_case import Compare
from ..language import cues
from ..language.tokens import Token
from ..language.values import Values
from .state import State


def bare_number(tokens: Sequence[Token]) -> Token | None:
    """The number in "24", "and 24?" or "ok what about 24 then"."""
    said = [token for token in tokens if token.text[0].isalnum() and token.text not in cues.words("fillers")]
    return said[0] if len(said) == 1 and said[0].number is not None else None


@dataclass(frozen=True)
class Thread:
    """What the conversation was just about, as a reader needs it to understand "and 24?" or "not that"."""

    state: State

    @property
    def earlier(self) -> Arguments:
        """The arguments of the command that the bot waits to complete, or else of the last one."""
        command = self.state.awaiting or self.state.last
        return command.arguments if command else Arguments()

    @property
    def changes(self) -> tuple[Change, ...]:
        return *self.earlier.changes, *self.earlier.values

    @property
    def filters(self) -> tuple[Filter, ...]:
        return self.earlier.filters

    @property
    def nodes(self) -> tuple[str, ...]:
        return self.earlier.nodes

    @property
    def advised(self) -> tuple[str, ...]:
        """The column that "not that" rules out."""
        plans = self.state.plans if isinstance(self.state.last, Recourse) else ()
        return (plans[0][0].feature,) if plans else tuple(filter(None, [self.state.focus]))

    @property
    def awaits_a_case(self) -> bool:
        state = self.state
        return state.is_caller_in_doubt or isinstance(state.last, Close) or isinstance(state.awaiting, Open | Compare)

    @property
    def awaits_a_value(self) -> bool:
        is_open_ended = isinstance(self.state.last, WhatIf | Dispute) and not self.changes
        return not self.awaits_a_case and (is_open_ended or self.state.awaiting is not None)

    @property
    def varied(self) -> str | None:
        """The column that a bare value is likeliest to be for."""
        clauses = (*self.changes[-1:], *self.filters[::-1])
        names = [*(c.feature for c in clauses), *self.nodes[-1:], *(c.feature for c in self.state.changes[-1:])]
        return next(iter(names), None)

    @property
    def is_on_values(self) -> bool:
        """Whether a value is awaited or being varied."""
        is_limit = isinstance(self.state.last, Recourse) and bool(self.nodes)
        is_varied = bool(self.changes or self.filters or self.state.what_ifs) or is_limit
        return not self.awaits_a_case and not isinstance(self.state.last, Open) and (self.awaits_a_value or is_varied)

    def goes_on_with(self, tokens: Sequence[Token], values: Values) -> bool:
        """Whether a message is a bare number that fits the column at hand. Such a number is never an id."""
        number, name = bare_number(tokens), self.varied
        if number is None or name is None or not self.is_on_values:
            return False
        return values.could_hold(name, self.as_meant(name, number, values) if name in values.units else number)

    def as_meant(self, name: str, number: Token, values: Values, is_among_thousands: bool = False) -> Token:
        """Supply the unit or multiple that a number leaves out.

        After "2 years", "and 3?" is in years. A number far too small for the column is in thousands, if that column is
        being varied or the request has other numbers in thousands (`is_among_thousands`).
        """
        low, high = values.span(name)
        if number.unit not in ("", "$") or number.is_multiplied:
            return number
        size, is_varied = values.quantity(name, number), name == self.varied
        is_term = values.units[name] == "month" and 0 < size < low
        if is_varied and not number.unit and (unit := self.earlier.unit or "year" * is_term):
            in_that_unit = replace(number, unit=unit)
            return in_that_unit if low <= values.quantity(name, in_that_unit) <= high else number
        is_tiny = 0 < size < min(max(low / 2, high / 500), 1000)
        if (is_varied or is_among_thousands) and is_tiny and low <= size * 1000 <= high:
            return replace(number, number=(number.number or 0) * 1000, other_number=None)
        return number
