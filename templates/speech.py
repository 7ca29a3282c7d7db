"""Words that an agent can read out to the customer."""

import re

from ..models.columns.column import Value
from ..models.columns.conditions import Clause
from ..models.protocol import Model
from .clauses import way_to_live
from .describing import Describer
from .spoken_reasons import found_none, is_lacked, subject_of

_SYMBOLS = {
    r"^(?:<=|≤) ?": "at most ",
    r"^(?:>=|≥) ?": "at least ",
    r"^< ?": "under ",
    r"^> ?": "over ",
    r"^(\d+)\+": r"\1 or more",
}


def aloud(describer: Describer, model: Model, node: str, value: Value, is_exact: bool = False) -> str:
    """Such as "you have no checking account". Unless `is_exact`, a long decimal becomes "about 175"."""
    column, (subject, unit) = model.column[node], subject_of(describer, node)
    if describer.is_flag(node, value):
        return describer.fact(node, value, "you")
    if value is None:
        return f"we have no record of {subject}"
    if (code := column.code_of(value)) is not None:
        if (meaning := column.codes[code]) == code:
            return f"our records give no ordinary value for {subject}"
        if not meaning.startswith("no "):
            return f"{subject} is recorded as {meaning}"
        return found_none(model, value, meaning, subject)
    if isinstance(value, str):
        return _category(describer, node, value, subject)
    is_rounded = not is_exact and column.holds == "number" and abs(round(value, 2) - value) > 1e-9
    text = describer.value(node, value, 3) if is_rounded else describer.exact(node, value)
    if unit and text[-1].isdigit():
        text += f" {unit.removesuffix('s') if value == 1 else unit}"
    return f"{subject} is {'about ' * is_rounded}{text}"


def _category(describer: Describer, node: str, value: str, subject: str) -> str:
    text, label = describer.value(node, value), describer.label(node)
    if is_lacked(describer, node, value):
        return f"you have no {label}"
    if housing := way_to_live(describer, Clause(node, "in", (value,)), "you"):
        return housing
    for symbol, words in _SYMBOLS.items():
        text = re.sub(symbol, words, text)
    follows_is = re.search(r"\d|^(?:with|in|at|on|by|for|an?) ", text) or len(text) == 1
    return f"{subject} is {text}" if follows_is else f"{subject} is recorded as {text}"
