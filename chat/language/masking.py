"""Tokens as the networks read them, with ids and values masked."""

from .lexicon import ID
from .tokens import Token


def masked(token: Token) -> str:
    """The token as the networks read it. Of a number they get only the size and the unit, and so learn no value."""
    number = token.number
    if token.text == ID:
        return "a7"
    if number is None or token.is_ordinal or token.text == "one":
        return token.text[:30]
    if token.width > 1 or token.unit == "date":
        return "thirties" if token.unit != "date" else "june 2020"
    unit = {"$": "dollars", "": "", "%": "percent"}.get(token.unit, f"{token.unit}s")
    return " ".join(filter(None, ["-" * (number < 0), _stand_in(abs(number)), unit, token.per and f"a {token.per}"]))


def _stand_in(size: float) -> str:
    """One number for all those of about this size."""
    if size < 10:
        return f"{size:g}" if size in range(6) else "2.5" if size % 1 else "8"
    is_a_year = size in range(1990, 2040) and size % 100
    return "24" if size < 100 else "150" if size < 1000 else "2020" if is_a_year else "5000"
