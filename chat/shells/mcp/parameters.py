"""The parameters of tools: a schema for each field that commands have, and the way to write it in a slash command."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....explainers.cohorts import GROUPINGS, OUTCOME, OVERRIDE, RISK, RULE, VERSION
from ....models.base import limits
from ....models.base.errors import InputError, quoted
from ...commands.base import Command, forms_of
from ...commands.many_cases import Drift
from ...dialogue.requests import COMPARISONS
from ...dialogue.resources import Resources

Json = dict[str, Any]

FORMS_OF_A_CONVERSATION = ("free", "recorded")
"""They lift what earlier turns put in force, and a tool has no earlier turns."""
_LONGEST_ENUM, _MOST_ITEMS = 200, 100
_OF_A_POLICY = (OUTCOME, OVERRIDE, RULE, VERSION)
_OPERATORS = {"set": "=", "add": "+=", "scale": "*="}
_TEXT = {"type": "string", "minLength": 1, "maxLength": limits.NAME_CHARACTERS}
_ID = _TEXT | {"type": ["string", "integer"]}
_VALUE = {
    "maxLength": limits.NAME_CHARACTERS,
    "type": ["number", "string", "boolean", "null"],
    "description": "In the column's unit. A date is YYYY-MM-DD, and null is missing.",
}


def _one_of(names: Sequence[str]) -> Json:
    return {"type": "string", "enum": list(names)} if 0 < len(names) <= _LONGEST_ENUM else _TEXT


def _list_of(items: Json, description: str, most: int = _MOST_ITEMS) -> Json:
    return {"type": "array", "items": items, "maxItems": most, "description": description}


def object_of(properties: Json, required: Sequence[str] = ()) -> Json:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def schemas(kind: type[Command], resources: Resources, nodes: Sequence[str]) -> dict[str, Json]:
    """For each field that a command may have, its parameters. `nodes` are those that the role may name."""
    model, policy = resources.model, resources.policy
    columns = [
        name for name in nodes if name in model.column and model.column[name].kind not in ("id", "name", "address")
    ]
    results = [name for name in GROUPINGS if name not in columns and (policy or name not in _OF_A_POLICY)]
    column, grouping = _one_of(columns), _one_of([*columns, *results])
    stated, typed = (object_of({"column": names, "value": _VALUE}, ["column", "value"]) for names in (column, _TEXT))
    how = {"enum": list(_OPERATORS), "default": "set", "description": "add takes a difference, and scale a factor."}
    change = object_of({"column": column, "op": {"type": "string"} | how, "value": _VALUE}, ["column", "value"])
    bound, condition = (
        object_of({"column": names, "op": _one_of(COMPARISONS), "value": _VALUE}, ["column", "op", "value"])
        for names in (column, grouping)
    )
    starts = _list_of({"type": ["number", "string"], "pattern": r"^[-\d.]+$"}, "Where each band but the first starts.")
    bands = object_of({"column": _TEXT, "at": starts | {"minItems": 1}}, ["column", "at"])
    forms = [form for form in forms_of(kind) if form not in FORMS_OF_A_CONVERSATION]
    count = {"type": "integer", "minimum": 1, "maximum": 10**6}
    filters = (
        "Only the cases that meet all of these; several = on one column mean any of those values. decision is high or "
        "low (risk), @risk runs from 0 to 1, @reason is the main reason, periods are as in 2026-10, 2026-Q4 and 2026."
    )
    versions = [version.name for version in policy.versions] if policy else []
    return {
        "case": {
            "case": _ID | {"description": "The id of the case. Take it from the user; never guess one."},
            "new_case": _list_of(typed, "In place of `case`: the values of a case that is in no table.", len(columns)),
        },
        "other": {"other_case": _ID | {"description": "The id of the case to compare with."}},
        "form": {"form": _one_of(forms) | {"description": "A variant of the question."}} if forms else {},
        "versions": {"versions": _list_of(_one_of(versions), "One, to set against today's version, or two.", 2)},
        "nodes": {"columns": _list_of(_one_of([*nodes, *[RISK] * (kind is Drift)]), "What it is about.")},
        "values": {"values": _list_of(stated, "Values that are claimed or asked about, and not supposed.")},
        "changes": {
            "changes": _list_of(change, "Suppose these, for this call alone. The answer is then hypothetical.")
        },
        "group": {
            "where": _list_of(condition, filters),
            "where_any": _list_of({"$ref": "#/properties/where/items"}, "And at least one of these."),
        },
        "by": {"by": grouping | {"description": "Break the cases down by this column."}},
        "by_2": {"by_2": grouping | {"description": "And, within each group of `by`, by this one."}},
        "edges": {"bands": _list_of(bands, "Chosen bands, for a numeric column that the cases are grouped by.", 2)},
        "only": {"only": _list_of(_one_of(nodes), "The only columns that advice may change.")},
        "exclude": {"exclude": _list_of(_one_of(nodes), "Columns that advice must leave alone.")},
        "bounds": {"bounds": _list_of(bound, "Limits on the values that advice may propose.")},
        "premise": {
            "given": _one_of(["high", "low"])
            | {"description": "The risk that the user takes for granted, or that advice should reach."}
        },
        "top": {"top": count | {"description": "How many items to give."}},
        "skip": {"skip": count | {"minimum": 0, "description": "Leave out the first items, to get the next ones."}},
        "figure": {"figure": {"type": "number", "description": "A cut-off or the aim of `form`. 0.3 is 30%."}},
    }


def plain(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "missing", True: "yes", False: "no"}[value]
    return np.format_float_positional(value, trim="-") if isinstance(value, float) else str(value)


def _word(value: Any) -> str:
    """One word in quotes, on one line, so that it can be no keyword and start no other command."""
    return '"' + " ".join(plain(value).replace("\0", " ").split()).replace('"', '""') + '"'


def _name(name: str) -> str:
    return name if name in GROUPINGS else _word(name)


def _clause(clause: Json) -> str:
    op, value = clause.get("op", "set"), clause["value"]
    if op in ("add", "scale") and isinstance(value, float):
        value = re.sub(r"(\.\d{3})$", r"\g<1>0", plain(value))  # Three decimals could be read as thousands.
    return f"{_name(clause['column'])}{_OPERATORS.get(op, op)}{_word(value)}"


def _section(keyword: str, words: Sequence[str]) -> list[str]:
    return [keyword, *words] if words else []


def message_for(kind: type[Command], intent: str, given: Json, scope: str) -> str:
    """The slash commands for arguments that fit their schema. `scope` is `own`, `all` or empty."""

    def clauses(parameter: str) -> list[str]:
        return list(map(_clause, given.get(parameter, ())))

    starts = {bands["column"]: ",".join(map(plain, bands["at"])) for bands in given.get("bands", ())}
    splits, nodes = [given[name] for name in ("by", "by_2") if name in given], given.get("columns", ())
    if unused := starts.keys() - {*splits, *nodes}:
        raise InputError(f"`bands` names {quoted(min(unused))}, and the cases are not grouped by it.")

    def banded(name: str) -> str:
        return _name(name) + (f" at {_word(starts[name])}" if name in starts else "")

    any_of, form = " or ".join(clauses("where_any")), given.get("form", "")
    where = " and ".join([*clauses("where"), *clauses("bounds"), *[f"({any_of})"] * bool(any_of)])
    # Where `=` would state a value, changes need a command of their own.
    are_changes_apart = kind.takes("values") and scope != "all"
    words = [
        f"/{intent}",
        " vs ".join(map(_word, given.get("versions", ()))),
        f"{form}=" * bool(form) + plain(given["figure"]) if "figure" in given else form,
        _word(given["other_case"]) if "other_case" in given else scope,
        *(f"{word} {int(given[name])}" for word, name in (("top", "top"), ("after", "skip")) if given.get(name)),
        f"given {given['given']}" if "given" in given else "",
        *map(banded, nodes),
        *clauses("values"),
        *(f"by {banded(name)}" for name in splits),
        *_section("only", [*map(_word, given.get("only", ()))]),
        *_section("not", [*map(_word, given.get("exclude", ()))]),
        *_section("if", [] if are_changes_apart else clauses("changes")),
        f"where {where}" * bool(where),
    ]
    lines = _section("/open", clauses("new_case")), _section("/what_if", clauses("changes") * are_changes_apart), words
    return "\n".join(" ".join(filter(None, line)) for line in lines if line)
