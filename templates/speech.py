"""A column's value as a statement that an agent can read out to the customer."""

import re

from ..models.base.spelling import value_key
from ..models.columns.column import Value
from ..models.columns.conditions import Clause
from ..models.protocol import Model
from .clauses import way_to_live
from .describing import Describer, voice

_A_DURATION = re.compile(r"the (?P<average>average )?(?P<unit>days|weeks|months|years) (?=(?:since|at|in|on|with) )")
_SYMBOLS = {
    r"^(?:<=|≤) ?": "at most ",
    r"^(?:>=|≥) ?": "at least ",
    r"^< ?": "under ",
    r"^> ?": "over ",
    r"^(\d+)\+": r"\1 or more",
}


def aloud(describer: Describer, model: Model, node: str, value: Value, is_exact: bool = False) -> str:
    """Such as "you have no checking account". Unless `is_exact`, a long decimal becomes "about 175"."""
    column, subject, unit = model.column[node], describer.the(node, "you"), ""
    if describer.is_flag(node, value):
        return describer.fact(node, value, "you")
    if duration := _A_DURATION.match(subject):  # "The months since" would need a plural verb.
        subject, unit = f"the {duration['average'] or ''}time {subject[duration.end() :]}", duration["unit"]
    if not re.search(r" (?:of|for|on whether) ", subject):
        subject = re.sub("^the ", "your ", subject)
    if value is None:
        return f"{subject} is missing from our records"
    if (code := column.code_of(value)) is not None:
        if (meaning := column.codes[code]) == code:
            return f"our records give no ordinary value for {subject}"
        if not meaning.startswith("no "):
            return f"{subject} is recorded as {meaning}"
        return f"we found {meaning}" + ("" if _fills_the_case(model, value, meaning) else f" for {subject}")
    if isinstance(value, str):
        return _category(describer, node, value, subject)
    is_rounded = not is_exact and column.holds == "number" and abs(round(value, 2) - value) > 1e-9
    text = describer.value(node, value, 3) if is_rounded else describer.exact(node, value)
    if unit and text[-1].isdigit():
        text += f" {unit.removesuffix('s') if value == 1 else unit}"
    return f"{subject} is {'about ' * is_rounded}{text}"


def _fills_the_case(model: Model, value: Value, meaning: str) -> bool:
    """Whether several columns have this code, and the case holds it in all of them, as with "no bureau record"."""
    names = [name for name in model.inputs if meaning in model.column[name].codes.values()]
    return len(names) > 1 and all(voice().case.get(name) == value for name in names)


def _category(describer: Describer, node: str, value: str, subject: str) -> str:
    text, label = describer.value(node, value), describer.label(node)
    if value_key(text) == "none" and subject.endswith(f" {label}") and not re.search(r"\bof\b", label):
        return f"you have no {label}"
    if housing := way_to_live(describer, Clause(node, "in", (value,)), "you"):
        return housing
    for symbol, words in _SYMBOLS.items():
        text = re.sub(symbol, words, text)
    is_an_amount_or_grade = re.search(r"\d", text) or len(text) == 1
    return f"{subject} is {text}" if is_an_amount_or_grade else f"{subject} is recorded as {text}"
