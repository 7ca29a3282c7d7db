"""From what a user has (a file, a booster, a classifier or a function) to its `Predictor`."""

import json
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..base import limits
from ..base.errors import InputError, Notify
from ..base.files import existing, refuse_pickle
from ..origin import Library, Scale
from ..tables.reader import ReadOptions, Table, read_table, table_of
from .in_python import InPython, classes_of
from .lightgbm_model import LightGBM
from .onnx_graph import OnnxGraph
from .optbinning_table import OptbinningTable, is_optbinning
from .predictor import Predictor
from .scorecard import FIELDS, Scorecard, rows_of
from .xgboost_model import XGBoost

_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq")


def _required(scale: Scale | None) -> Scale:
    if not scale:
        raise InputError(
            "a scorecard needs --scale POINTS,ODDS,PDO. 600,19,50 means 600 points at odds of 19 good to 1 bad, "
            "and 50 more points to double the odds."
        )
    return scale


def predictor_for(library: Library, data: bytes, scale: Scale | None) -> Predictor:
    if library == "scorecard":
        return Scorecard(data, _required(scale))
    if scale:
        raise InputError("--scale is for a scorecard, and this model is none.")
    return {"lightgbm": LightGBM, "xgboost": XGBoost, "onnx": OnnxGraph}[library](data)


def _scorecard(table: Table, scale: Scale | None) -> Predictor:
    if is_optbinning(rows := rows_of(table)):
        return OptbinningTable(rows, _required(scale))
    return predictor_for("scorecard", json.dumps(rows).encode(), scale)


def _is_lightgbm(data: bytes) -> bool:
    start = data[:200].removeprefix(b"\xef\xbb\xbf").lstrip()
    return start.startswith(b"tree") and b"version=" in start


def is_a_scorecard(path: Path) -> bool:
    refuse_pickle(path)
    with path.open("rb") as file:
        return path.suffix.lower() in (*_TABLES, ".txt") and not _is_lightgbm(file.read(200))


def _from_file(path: Path, scale: Scale | None, reading: ReadOptions, notify: Notify) -> Predictor:
    refuse_pickle(path)
    limits.check(f"the size of {path} in bytes", path.stat().st_size, limits.THEIR_MODEL_BYTES)
    data = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    start = data[:200].lstrip()
    if _is_lightgbm(data):
        return predictor_for("lightgbm", data, scale)
    if is_a_scorecard(path):
        return _scorecard(read_table(path, FIELDS, replace(reading, sheet=None), notify, totals=False), scale)
    if b'"whyrisk-' in start:
        raise InputError(f"{path} is already a whyrisk model, and needs no wrapping.")
    if b'"tree_info"' in data and b'"learner"' not in data and start.startswith(b"{"):
        raise InputError(f"{path} is LightGBM's dump, which LightGBM cannot read back. Use `save_model`.")
    return predictor_for("xgboost" if start.startswith(b"{") else "onnx", data, scale)


def predictor_of(
    model: Any,
    sample: tuple[pd.DataFrame, list[str]] | None,
    scale: Scale | None,
    reading: ReadOptions,
    notify: Notify,
    keeps_all_trees: bool,
) -> Predictor:
    """The predictor of whatever the user gave, where `predictor_for` takes only a library's stored bytes.

    `sample` is the user's DataFrame with the names that its columns were given. `keeps_all_trees` matters for a
    LightGBM object, which otherwise saves itself only up to its best iteration.
    """
    if isinstance(model, str | Path):
        return _from_file(existing(model), scale, reading, notify)
    if isinstance(model, pd.DataFrame | dict):
        tables = list(model.values()) if isinstance(model, dict) else [model]  # scorecardpy has one for each variable.
        if not tables or not all(isinstance(table, pd.DataFrame) for table in tables):
            raise InputError("a dict is a model only if it holds a scorecard's tables, as scorecardpy's does.")
        # optbinning's bins of categories are arrays, which print with "..." when they are long.
        card = pd.concat(tables).map(
            lambda cell: repr([str(value) for value in cell]) if pd.api.types.is_list_like(cell) else cell
        )
        return _scorecard(table_of(card, FIELDS, notify), scale)
    library, is_estimator = type(model).__module__.partition(".")[0], hasattr(model, "fit")
    classes = classes_of(model) if is_estimator else ()
    if library == "lightgbm":
        text = getattr(model, "booster_", model).model_to_string(num_iteration=-1 if keeps_all_trees else None)
        found = predictor_for("lightgbm", text.encode(), scale)
    elif library == "xgboost":
        found = predictor_for("xgboost", bytes((model.get_booster() if is_estimator else model).save_raw("ubj")), scale)
        assert isinstance(found, XGBoost)
        found.usual_iterations = "best" if is_estimator else "all"
        if is_estimator:
            found.usual_missing = math.nan if model.missing is None else float(model.missing)
    elif library == "onnx":
        return predictor_for("onnx", model.SerializeToString(), scale)
    elif is_estimator or callable(model) or hasattr(model, "predict_proba"):
        if scale:
            raise InputError("`scale` is for a scorecard, and this model is none.")
        return InPython(model, sample)
    else:
        raise InputError(
            f"a {type(model).__name__} is no model. Give a fitted classifier, a booster, a function or a file."
        )
    found.classes = classes
    return found
