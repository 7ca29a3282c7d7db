"""What the network is told beside the words: where the call stands, and what each token is in this table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...explainers.cohorts import Filter
from ...explainers.what_if import Change
from ...models.columns.units import is_time
from ..commands.arguments import Arguments
from ..commands.call import Dispute, Open
from ..commands.changes import Recourse, WhatIf
from ..commands.one_case import Compare
from ..dialogue.state import State
from ..language import cues
from ..language.tokens import Token
from ..language.values import Values
from .lexicon import ID, Lexicon

_ROOM_FOR_KINDS = 48
"""So that a new kind of command, added at the end, moves no other signal."""
_NEAR = 6
_KINDS = (
    "open show decision why path effect edges what_if recourse compare importance count statistic labels performance "
    "mistakes interactions define about say notice dispute undo reset status social unknown options rates reasons "
    "cutoff fairness drift"
)
_PLACE_OF_KIND = {intent: at for at, intent in enumerate(_KINDS.split())}


@dataclass(frozen=True)
class Thread:
    """What a bare value or a pronoun could go on from."""

    state: State

    @property
    def earlier(self) -> Arguments:
        """Those of the command that the bot awaits, or else of the last one."""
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
        """What "not that" rules out."""
        plans = self.state.plans if isinstance(self.state.last, Recourse) else ()
        return (plans[0][0].feature,) if plans else tuple(filter(None, [self.state.focus]))

    @property
    def awaits_a_case(self) -> bool:
        return isinstance(self.state.awaiting, Open | Compare)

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

    def as_meant(self, name: str, number: Token, values: Values, is_among_thousands: bool = False) -> Token:
        """After "2 years", "and 3?" is in years; after "5k", "and 6?" is in thousands."""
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

    def signals(self) -> np.ndarray:
        state, last = self.state, self.state.last
        kind = np.zeros(_ROOM_FOR_KINDS)
        if last:
            kind[_PLACE_OF_KIND[last.intent]] = 1
        change = next(iter(self.earlier.changes[-1:]), None)
        is_added = change is not None and change.op == "add"
        bound = next((condition.op for condition in self.filters[::-1] if isinstance(condition.value, float)), "")
        flags = [
            self.awaits_a_case,
            self.awaits_a_value,
            bool(state.what_ifs),
            bool(state.plans),
            bool(state.listed_cases) and not state.listed,
            len(state.callers) > 1,
            self.earlier.group is not None,
            bool(self.filters),
            bool(self.nodes),
            bool(self.earlier.by),
            bool(self.earlier.only or self.earlier.exclude),
            is_added and change is not None and float(change.value or 0) > 0,
            is_added and change is not None and float(change.value or 0) < 0,
            change is not None and change.op == "scale",
            bound.startswith("<"),
            bound.startswith(">"),
        ]
        return np.concatenate([kind, flags])


def _token_signals(token: Token, lexicon: Lexicon, thread: Thread) -> list[float]:
    values, is_number = lexicon.values, token.number is not None
    fits = False
    if is_number and (varied := thread.varied) and varied in values.units:
        quantity = values.quantity(varied, thread.as_meant(varied, token, values))
        fits = values.fits_unit(varied, token) is not False and not values.is_far(varied, quantity)
    is_word = token.text.isalpha() and not is_number
    return [
        *(lexicon.kinds_named_by(token.text) if is_word else (0, 0, 0)),
        is_word and not lexicon.vocabulary.is_english(token.text),
        is_word and len(token.raw) > 1 and not token.raw[1:].islower(),
        is_number,
        token.raw.isalpha() and is_number,
        token.is_multiplied,
        token.unit == "$",
        is_time(token.unit),
        fits,
        token.text == ID,
        token.text in cues.NEGATIONS,
    ]


def _signals_of_neighbours(tokens: Sequence[Token], lexicon: Lexicon, thread: Thread) -> Iterator[list[bool]]:
    texts, directions = [token.text for token in tokens], cues.meanings("directions")
    moves = [directions.get(cues.phrase_at(texts, at, directions) or "") for at in range(len(texts))]
    named = {at for start, end in lexicon.names_in(tokens) for at in range(start, end)}
    tried = {clause.value for clause in (*thread.changes, *thread.filters)}
    for at, token in enumerate(tokens):
        nearest = sorted(
            range(max(at - _NEAR, 0), min(at + _NEAR, len(texts))), key=lambda other: abs(other - at - 0.2)
        )
        move, op = next(filter(None, (moves[other] for other in nearest)), None), cues.comparison_at(texts, at, at + 1)
        of_a_number = [
            *(op[:1] == own for own in "<>="),
            op in ("<=", ">="),
            *(move == own for own in ("up", "down")),
            *(texts[at - 1 : at] == [own] for own in ("by", "to")),
            cues.phrase_before(texts, at, cues.words("replaced")) is not None,
            token.number in tried,
        ]
        yield [
            *(flag and token.number is not None for flag in of_a_number),
            *(moves[at] == own for own in ("up", "down")),
            at in named,
            token.raw == thread.state.case,
            token.raw != thread.state.case and token.raw in (*thread.state.callers, *thread.state.listed_cases),
        ]


def signals_of(tokens: Sequence[Token], lexicon: Lexicon, thread: Thread) -> np.ndarray:
    """A row for each token."""
    own = np.array([_token_signals(token, lexicon, thread) for token in tokens], dtype=np.float32)
    around = list(_signals_of_neighbours(tokens, lexicon, thread))
    return np.hstack([own, np.tile(thread.signals(), (len(tokens), 1)), around]).astype(np.float32)


def spoken(token: Token) -> str:
    """The token as the network reads it. Of a number it gets only the size and the unit, so that it learns no value."""
    number = token.number
    if token.text == ID:
        return "a7"
    if number is None or token.is_ordinal or token.text == "one":
        return token.text[:30]
    if token.width > 1 or token.unit == "date":
        return "thirties" if token.unit != "date" else "june 2020"
    size = abs(number)
    digits = f"{size:g}" if size in range(6) else "2.5" if size < 10 and size % 1 else "8" if size < 10 else ""
    digits = digits or (
        "24" if size < 100 else "150" if size < 1000 else "2020" if size in range(1990, 2040) and size % 100 else "5000"
    )
    unit = {"$": "dollars", "": "", "%": "percent"}.get(token.unit, f"{token.unit}s")
    return " ".join(filter(None, ["-" * (number < 0), digits, unit, token.per and f"a {token.per}"]))
