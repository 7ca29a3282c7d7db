"""Each command's one slash form, which `slash.py` reads back as the same command."""

import re

import numpy as np

from ....explainers.cohorts import RESULTS, Filter, Group
from ....explainers.what_if import Change
from ....models.columns.units import conversion
from ...commands.arguments import Arguments
from ...commands.base import Command
from ...commands.call import Open
from ...commands.many_cases import OfOutcomes
from ...commands.policy import Versus
from ...language.values import Values
from .slash import KEYWORDS

_PLAIN = re.compile(r"[\w.][\w.+/-]*(?<![-+])")
_TAKEN = {*KEYWORDS, "next", "previous", "with", "vs", "to", "if", "without", "except", "own", "at", "them", "row"}


def as_word(text: str) -> str:
    """A name or a value, in quotes unless it would be read back as it is."""
    is_plain = text in RESULTS or (_PLAIN.fullmatch(text) and text.lower() not in _TAKEN)
    return text if is_plain else '"' + text.replace('"', '""') + '"'


def _number(number: float) -> str:
    return np.format_float_positional(number, trim="-")


def _clause(clause: Change | Filter, values: Values, unit: str = "") -> str:
    name, value, column = as_word(clause.feature), clause.value, values.columns.get(clause.feature)
    if clause.op in ("add", "scale") and isinstance(value, float):
        op, size = ("*=", value) if clause.op == "scale" else ("+=" if value >= 0 else "-=", abs(value))
        # Three decimals could be read as thousands.
        return name + op + re.sub(r"(\.\d{3})$", r"\g<1>0", _number(size))
    op = "=" if clause.op == "set" else clause.op
    if isinstance(value, float) and (factor := conversion(unit, values.units.get(clause.feature, ""))):
        count = float(f"{value / factor:.10g}")
        return f'{name}{op}"{_number(count)} {unit}{"s" * (count != 1)}"'
    stored = column.stored(value) if column else value
    return (
        name + op + ("missing" if stored is None else as_word(stored) if isinstance(stored, str) else _number(stored))
    )


def _conditions(group: Group, values: Values) -> str:
    plain = (_clause(condition, values) for condition in group.where)
    return f" {group.join} ".join([*plain, *(f"({_conditions(part, values)})" for part in group.parts)])


def _with_bands(name: str, held: Arguments, values: Values) -> str:
    edges = (edge.value for edge in held.edges if edge.feature == name)
    stored = map(values.columns[name].stored, edges) if name in values.columns else edges
    at = ",".join(edge if isinstance(edge, str) else _number(edge or 0) for edge in stored)
    return as_word(name) + f" at {at}" * bool(at)


def _form(command: Command) -> str:
    held = command.arguments
    if held.figure is not None:
        return f"{held.form}=" * bool(held.form) + _number(held.figure)
    return "" if isinstance(command, Open) else held.form


def slash_form(command: Command, values: Values) -> str:
    held = command.arguments
    where = _conditions(held.group or Group(held.bounds), values)
    is_mostly_of_many = not command.is_about_a_case or isinstance(command, Versus)
    needs_all = command.is_about_a_case and bool(held.changes or not is_mostly_of_many)
    is_of_all = held.group == Group() and needs_all and held.form not in ("riskiest", "safest")
    is_named_by_values = held.nodes == tuple(dict.fromkeys(value.feature for value in held.values))
    counts = {"top": held.top, "after": held.skip, "step": held.step}
    words = [
        f"/{command.intent}",
        _form(command),
        " vs ".join(map(as_word, held.versions)),
        *(as_word(case) for case in (held.case, held.other) if case is not None),
        *(f"{word} {count}" for word, count in counts.items() if count),
        held.premise and ("given high" if held.premise == "risky" else "given low"),
        "all" * is_of_all,
        "own" * (held.with_case or (command.is_about_the_open_case and is_mostly_of_many)),
        *(_with_bands(node, held, values) for node in (() if is_named_by_values else held.nodes)),
        *(f"by {_with_bands(name, held, values)}" for name in held.splits),
        held.only and " ".join(["only", *map(as_word, held.only)]),
        held.exclude and " ".join(["not", *map(as_word, held.exclude)]),
        "if" * (bool(held.changes) and (command.equals_is_a_filter or isinstance(command, OfOutcomes))),
        *(_clause(change, values) for change in (*held.values, *held.changes[:-1])),
        *(_clause(change, values, held.unit) for change in held.changes[-1:]),
        where and f"where {where}",
    ]
    return " ".join(word for word in words if word)
