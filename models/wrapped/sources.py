"""From what a user has (a file, a booster, a classifier or a function) to its `Predictor`."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..base import limits
from ..base.errors import InputError, Notify
from ..base.files import existing, refuse_pickle
from ..tables.reader import ReadOptions, read_table, table_of
from .boosters import LightGBM, XGBoost
from .in_python import InPython, classes_of
from .onnx_graph import OnnxGraph
from .origin import Library, Scale
from .predictor import Predictor
from .scorecard import FIELDS, Scorecard, rows_of

_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq")


def predictor_for(library: Library, data: bytes, scale: Scale | None) -> Predictor:
    if library != "scorecard":
        if scale:
            raise InputError("--scale is for a scorecard, and this model is none.")
        return {"lightgbm": LightGBM, "xgboost": XGBoost, "onnx": OnnxGraph}[library](data)
    if not scale:
        raise InputError(
            "a scorecard needs --scale POINTS,ODDS,PDO. 600,19,50 means 600 points at odds of 19 good to 1 bad, "
            "and 50 more points to double the odds."
        )
    return Scorecard(data, scale)


def _from_file(path: Path, scale: Scale | None, reading: ReadOptions, notify: Notify) -> Predictor:
    refuse_pickle(path)
    limits.check(f"the size of {path} in bytes", path.stat().st_size, limits.THEIR_MODEL_BYTES)
    data = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    start = data[:200].lstrip()
    if start.startswith(b"tree") and b"version=" in start:
        return predictor_for("lightgbm", data, scale)
    if path.suffix.lower() in (*_TABLES, ".txt"):
        return predictor_for(
            "scorecard", rows_of(read_table(path, FIELDS, replace(reading, sheet=None), notify, totals=False)), scale
        )
    if b'"whyrisk-' in start:
        raise InputError(f"{path} is already a whyrisk model, and needs no wrapping.")
    if b'"tree_info"' in data and b'"learner"' not in data and start.startswith(b"{"):
        raise InputError(f"{path} is LightGBM's dump, which LightGBM cannot read back. Use `save_model`.")
    return predictor_for("xgboost" if start.startswith(b"{") else "onnx", data, scale)


def predictor_of(
    model: Any, sample: tuple[pd.DataFrame, list[str]] | None, scale: Scale | None, reading: ReadOptions, notify: Notify
) -> Predictor:
    if isinstance(model, str | Path):
        return _from_file(existing(model), scale, reading, notify)
    if isinstance(model, pd.DataFrame):
        return predictor_for("scorecard", rows_of(table_of(model, FIELDS, notify)), scale)
    library, is_estimator = type(model).__module__.partition(".")[0], hasattr(model, "fit")
    classes = classes_of(model) if is_estimator else ()
    if library == "lightgbm":
        found = predictor_for("lightgbm", getattr(model, "booster_", model).model_to_string().encode(), scale)
    elif library == "xgboost" and math.isnan(getattr(model, "missing", math.nan)):
        found = predictor_for("xgboost", bytes((model.get_booster() if is_estimator else model).save_raw("ubj")), scale)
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
