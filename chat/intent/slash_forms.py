"""Each command's one slash form, which `slash.py` reads back as the same command."""

import re

import numpy as np

from ...explainers.cohorts import RESULTS, Filter, Group
from ...explainers.what_if import Change
from ...models.columns.units import conversion
from ..dialogue.commands import Command, Cutoff, OfOutcomes
from ..language.values import Values
from .slash import KEYWORDS, ONLY_FILTERED

_PLAIN = re.compile(r"[\w.][\w.+/-]*(?<![-+])")
_TAKEN = {*KEYWORDS, "next", "previous", "with", "vs", "to", "if", "without", "except"}


def _word(text: str) -> str:
    is_plain = text in RESULTS or (_PLAIN.fullmatch(text) and text.lower() not in _TAKEN)
    return text if is_plain else '"' + text.replace('"', '""') + '"'


def _number(number: float) -> str:
    return np.format_float_positional(number, trim="-")


def _clause(clause: Change | Filter, values: Values, unit: str = "") -> str:
    name, value, column = _word(clause.feature), clause.value, values.columns.get(clause.feature)
    if clause.op in ("add", "scale") and isinstance(value, float):
        op, size = ("*=", value) if clause.op == "scale" else ("+=" if value >= 0 else "-=", abs(value))
        # Three decimals could be read as thousands.
        return name + op + re.sub(r"(\.\d{3})$", r"\g<1>0", _number(size))
    op = "=" if clause.op == "set" else clause.op
    if isinstance(value, float) and (factor := conversion(unit, values.units.get(clause.feature, ""))):
        count = float(f"{value / factor:.10g}")
        return f'{name}{op}"{_number(count)} {unit}{"s" * (count != 1)}"'
    stored = column.stored(value) if column else value
    return name + op + ("missing" if stored is None else _word(stored) if isinstance(stored, str) else _number(stored))


def _conditions(group: Group, values: Values) -> str:
    own = (_clause(condition, values) for condition in group.where)
    return f" {group.join} ".join([*own, *(f"({_conditions(part, values)})" for part in group.parts)])


def _form(command: Command) -> str:
    if isinstance(command, Cutoff) and command.figure is not None:
        return f"{command.form}=" * bool(command.form) + _number(command.figure)
    return command.fields.get("form", "") if command.intent != "open" else ""


def slash_form(command: Command, values: Values) -> str:
    fields = command.fields
    group: Group | None = fields.get("group")
    nodes, stated, changes = fields.get("nodes", ()), fields.get("values", ()), fields.get("changes", ())
    where = _conditions(group or Group(fields.get("bounds", ())), values)
    is_of_all = group == Group() and command.is_about_a_case and fields.get("form") not in ("riskiest", "safest")
    words = [
        f"/{command.intent}",
        _form(command),
        *(_word(fields[name]) for name in ("case", "other") if fields.get(name) is not None),
        *(
            f"{word} {fields[name]}"
            for name, word in (("top", "top"), ("skip", "after"), ("step", "step"))
            if fields.get(name)
        ),
        {"risky": "given high", "safe": "given low"}.get(fields.get("premise") or ""),
        "all" * is_of_all,
        "own" * bool(fields.get("with_case") or (isinstance(command, OfOutcomes) and group is None)),
        *map(_word, nodes if nodes != tuple(dict.fromkeys(value.feature for value in stated)) else ()),
        fields.get("by") and f"by {_word(fields['by'])}",
        *(
            " ".join([word, *map(_word, fields[name])])
            for name, word in (("only", "only"), ("exclude", "not"))
            if fields.get(name)
        ),
        "if" * (bool(changes) and (command.intent in ONLY_FILTERED or isinstance(command, OfOutcomes))),
        *(_clause(change, values) for change in (*stated, *changes[:-1])),
        *(_clause(change, values, fields.get("unit", "")) for change in changes[-1:]),
        where and f"where {where}",
    ]
    return " ".join(word for word in words if word)
