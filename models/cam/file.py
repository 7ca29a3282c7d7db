"""The model file: versioned JSON, checked in full before it is used."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec

from ..arguments import Leaf
from ..base import limits
from ..base.documents import check_version, convert
from ..base.errors import InputError, quoted
from ..base.files import write_text
from ..columns.column import SCORED_KINDS, Column, Profile
from ..columns.conditions import MOST_CLAUSES
from ..protocol import DECISION
from .model import CAM

FORMAT = "whyrisk-cam"
VERSION = 2
_LARGEST_WEIGHT = 1e6
_DAYS = 2_900_000  # Up to the year 9999.


def cam_text(model: CAM) -> str:
    document = {"format": FORMAT, "version": VERSION, **msgspec.to_builtins(model)}
    return msgspec.json.format(msgspec.json.encode(document), indent=1).decode() + "\n"


def save_cam(model: CAM, path: str | Path) -> None:
    write_text(path, cam_text(model))


def cam_in(document: dict[str, Any], name: str) -> CAM:
    check_version(version := document.pop("version", None), VERSION, name)
    if version == 1:  # It names no reference. The field's default, `typical`, would hide principal reasons.
        document["default_reference"] = "average"
    model = convert(document, CAM, name)
    if fault := _tree_fault(model) or _condition_fault(model) or _data_fault(model):
        raise InputError(f"{name} is damaged: {fault}.")
    return model


def _tree_fault(model: CAM) -> str | None:
    nodes, named = (
        {*model.leaves, *model.concepts, *model.conditions},
        [*model.column, *model.concepts, *model.conditions],
    )
    if DECISION in nodes or len(set(named)) < len(named):
        return "a node has no name, or shares it with another"
    arguments = {**model.concepts, DECISION: model.decision}
    depths = {DECISION: 0}
    pending = [DECISION]
    while pending:
        name = pending.pop()
        argument = arguments[name]
        if not argument.weights or max(map(abs, (argument.bias, *argument.weights.values()))) > _LARGEST_WEIGHT:
            return f"{quoted(name or 'decision')} has no children, or a weight beyond {_LARGEST_WEIGHT:g}"
        for child in argument.weights:
            if child not in nodes or child in depths:
                return f"{quoted(child)} {'has two parents or lies on a cycle' if child in nodes else 'is no node'}"
            depths[child] = depths[name] + 1
            limits.check("the depth of the model's tree", depths[child], limits.TREE_DEPTH)
            pending += [child] if child in model.concepts else []
    if loose := nodes - set(depths):
        return f"{quoted(min(loose))} does not lead to the decision"
    return None


def _condition_fault(model: CAM) -> str | None:
    limits.check("the number of joint conditions", len(model.conditions), limits.CONDITIONS)
    for name, condition in model.conditions.items():
        columns = {clause.column for clause in condition} & set(model.leaves) & set(model.column)
        if name not in model.decision.weights or not 2 <= len(columns) == len(condition) <= MOST_CLAUSES:
            return f"{quoted(name)} is not two or three clauses on different scored columns, under the decision"
        for clause in condition:
            kind = float if model.column[clause.column].is_numeric else str
            is_bounded = clause.op[0] not in "<>" or None not in clause.values
            if (
                not clause.values
                or not is_bounded
                or any(not isinstance(value, kind | None) for value in clause.values)
            ):
                return f"a clause of {quoted(name)} does not fit its column"
    return None


def _data_fault(model: CAM) -> str | None:
    limits.check("the number of columns in the model", len(model.columns), limits.TABLE_COLUMNS)
    if not 0 < model.cutoff < 1:
        return "the cut-off is not between 0 and 1"
    if not 0 <= model.margin < 1 or model.default_reference not in model.references:
        return "its margin is not between 0 and 1, or its default reference is missing"
    if any(not 0 <= band.risky <= band.rows > 0 for bands in model.training.observed.values() for band in bands):
        return "its observed outcomes do not add up"
    if len(model.training.risks) not in (0, 101):
        return "the percentiles of its risks are not 101"
    if len(model.column) != len(model.columns) + 1 or DECISION in model.column:
        return "a column has no name, or shares it with another"
    if set(model.leaves) != {column.name for column in model.columns if column.kind in SCORED_KINDS}:
        return "its leaves are not its scored columns"
    described = {column.name for column in model.columns if column.kind in (*SCORED_KINDS, "protected", "computed")}
    described |= {parent for parents in model.formulas.parents.values() for parent in parents}
    if any(not model.column[name].is_numeric for name in model.formulas.parents):
        return "a column that holds no numbers has a formula"
    if any(column.advice_step is not None and column.advice_step <= 0 for column in model.columns):
        return "a step of advice is not above zero"
    if set(model.profiles) != described | {model.target.name} or not set(model.training.importance) <= set(
        model.leaves
    ):
        return "its profiles are not those of its columns"
    if model.training.method == "wrapped" or not model.risky or model.target.is_numeric or model.training.rows < 1:
        return "it names no risky outcome, or no training rows"
    for name, profile in model.profiles.items():
        if fault := _column_fault(model.column[name], profile, model.leaves.get(name)):
            return f"in {quoted(name)}, {fault}"
    keys = [clause.key for clauses in model.clauses.values() for clause in clauses]
    for name in {"typical", "average", *model.references}:
        reference = model.references.get(name, {})  # pyright: ignore[reportArgumentType, reportCallIssue]
        if set(reference) != {*model.leaves, *keys} or not all(0 <= strength <= 1 for strength in reference.values()):
            return f"the {name} reference does not give each leaf a strength from 0 to 1"
    return None


def _column_fault(column: Column, profile: Profile, leaf: Leaf | None) -> str | None:
    largest = _DAYS if column.holds == "date" else 1e100
    if len(profile.percentiles) != (101 if column.is_numeric else 0) or not 1e-30 < profile.step < 1e100:
        return "the percentiles or the step do not fit the column"
    if any(a > b for a, b in pairwise(profile.percentiles)) or any(abs(p) > largest for p in profile.percentiles):
        return "the percentiles are out of order or out of range"
    if leaf is None:
        return None
    if len(leaf.knots) != len(leaf.heights) or bool(leaf.knots) != column.is_numeric:
        return "the knots and heights do not fit the column"
    if any(a >= b for a, b in pairwise(leaf.knots)) or any(abs(knot) > largest for knot in leaf.knots):
        return "the knots are out of order or out of range"
    if not all(0 <= s <= 1 for s in (*leaf.heights, *leaf.levels.values(), leaf.unseen, leaf.missing or 0)):
        return "a strength is not between 0 and 1"
    return None
