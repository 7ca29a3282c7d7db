"""Columns that seem to hold a personal trait, such as sex or age: a guess from words, which a dictionary overrules."""

import re
from functools import lru_cache

from .columns.column import ChangeLimit
from .columns.words import PEOPLE, name_words
from .protocol import Model

_IN_A_NAME = {
    "sex": r"sex|gender|male|female",
    "race": r"race|racial|ethnic\w*|hispanic|caste|skin colou?r",
    "religion": r"religio\w+|faith",
    "nationality": r"nationality|(?<!senior )citizen\w*|foreign(er| worker| born| national)|immigra\w+|birth ?place"
    r"|(native|birth) country|(country|place) of (birth|origin)|national origin|^foreign$",
    "marital status": r"marital\w*|(un)?married|marriage|divorced|widowed|(civil|family) status",
    "age": r"birth(day|date|year)?|dob|yob|senior citizen",
    "disability": r"disabilit\w+|disabled|handicap\w*",
    "pregnancy": r"pregnan\w+|maternity",
    "sexual orientation": r"sexual\w*",
    "receipt of public assistance": r"public assistance|welfare",
}
"""For each trait, a pattern of the words that show it in a column's name."""
_AMONG_VALUES = {
    "sex": {"male", "female", "man", "woman", "men", "women"},
    "race": {"caucasian", "asian", "hispanic", "latino", "african american", "african-american"},
    "religion": {"christian", "muslim", "jewish", "hindu", "buddhist", "catholic", "protestant", "sikh"},
    "marital status": {"married", "divorced", "widowed", "husband", "wife"},
}
"""For each trait, the categories that show it. One is enough, but sex needs two."""
# With any other word, an age is that of something else, such as an account or a car.
_BESIDE_AN_AGE = PEOPLE | set(
    "the of s in at on year years yrs application entry current band group bracket range category cat bin class under "
    "over above below less greater than to co coapplicant cust app appl driver emp".split()
)


@lru_cache(maxsize=10_000)
def trait_named(text: str) -> str | None:
    words = [word.lower() for word in name_words(text) if not word.isdigit()]
    if set(words) - _BESIDE_AN_AGE == {"age"}:
        return "age"
    return next(
        (trait for trait, pattern in _IN_A_NAME.items() if re.search(rf"\b({pattern})\b", " ".join(words))), None
    )


def trait_of(model: Model, name: str) -> str | None:
    column, profile = model.column[name], model.profiles.get(name)
    values = {value.lower() for value in (*column.values.values(), *(profile.counts if profile else ()))}
    by_values = (trait for trait, telling in _AMONG_VALUES.items() if len(telling & values) > (trait == "sex"))
    return trait_named(column.label) or trait_named(name) or next(by_values, None)


def change_limit(model: Model, name: str) -> ChangeLimit:
    """What advice may do to a column. A personal trait is fixed, unless the dictionary says otherwise."""
    return model.column[name].change or ("fixed" if trait_of(model, name) else "any")
