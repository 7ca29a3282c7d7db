"""Figures that belong to no column: a share, a factor, a bound on the risk, and the aim of a cut-off."""

from collections.abc import Sequence

from ...dialogue.requests import Slot
from ...language import cues
from ...language.tokens import Token

_FORMS = {"@approve": "approve", "@decline": "approve", "@bad": "bad", "@recall": "recall", "@cost": "cost"}


class Unreadable(Exception):
    """These words cannot have this role."""


def factor_in(tokens: Sequence[Token]) -> float | None:
    """The value of "double", "a third", "three quarters" or "1/4"."""
    numbers = [token for token in tokens if token.number is not None]
    factors = cues.meanings_in([token.text for token in tokens], "factors")
    count = next((token.number for token in numbers if not token.is_ordinal and not token.unit), None)
    factors += [1 / token.number for token in numbers if token.is_ordinal and token.number]
    if factors:
        return float(factors[0]) * (count if count and factors[0] < 1 else 1)
    return count if count and "/" in numbers[0].raw else None


def _sizes(tokens: Sequence[Token]) -> list[float]:
    sizes = [abs(token.number) for token in tokens if token.number is not None]
    if not (factor := factor_in(tokens)) and not sizes:
        raise Unreadable
    return [factor] if factor else sizes


def share_in(tokens: Sequence[Token], percent_from: float = 1.0001) -> float:
    """The value of "30%", "0.3", "30", "3 in 10" or "a third", as a share of 1.

    A number with no unit is a percentage if it is at least `percent_from`, so by default "1" is the whole.
    """
    sizes = _sizes(tokens)
    if len(sizes) > 1 and sizes[1]:
        return sizes[0] / sizes[1]
    is_percent = sizes[0] >= percent_from or any(token.unit == "%" for token in tokens)
    return float(f"{sizes[0] / (100 if is_percent else 1):.12g}")


def aim_slots(role: str, mentions: Sequence[Sequence[Token]], earlier_form: str) -> list[Slot]:
    """The form and the figure of a question about cut-offs, from the tokens of each mention that has this role."""
    tokens = mentions[0]
    if role in ("@cutoff_up", "@cutoff_down"):
        return [Slot("shift", value=share_in(tokens, percent_from=1) * (1 if role == "@cutoff_up" else -1))]
    form = earlier_form if role == "@aim" else _FORMS.get(role, "")
    if form == "cost":
        sizes = [size for mention in mentions for size in _sizes(mention) if size]
        figure = max(sizes, default=1) / (min(sizes) if len(set(sizes)) > 1 else 1)
    elif len(mentions) > 1:
        raise Unreadable
    elif not form and _sizes(tokens)[0] > 100:
        figure = _sizes(tokens)[0]  # A scorecard's points.
    else:
        figure = 1 - share_in(tokens) if role == "@decline" else share_in(tokens)
    return [Slot("form", value=form), Slot("figure", value=float(f"{figure:.12g}"))]
