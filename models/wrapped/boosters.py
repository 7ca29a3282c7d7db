"""LightGBM and XGBoost, each scored and shared out by its own library."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ..base.errors import InputError, quoted, require_extra
from ..base.spelling import value_key
from ..columns.cells import Cells
from ..tables.reader import Table
from .predictor import (
    MANY_CLASSES,
    MARGINS,
    Feed,
    Original,
    Predictor,
    as_matrix,
    blaming,
    columns_in_order,
    columns_named,
    stored_text,
)

_STAND_INS_FOR_A_GAP = {-99.0, -999.0, -9999.0, -99999.0, -999999.0}


def _held_by(table: Table, name: str) -> dict[str, int]:
    cells = Cells(table, name)
    return dict(zip(cells.texts[~cells.is_blank], cells.counts[~cells.is_blank].tolist(), strict=True))


def _holds_these(table: Table, name: str, categories: Sequence[Original]) -> bool:
    keys, held = {value_key(stored_text(category)) for category in categories}, _held_by(table, name)
    return 2 * sum(rows for text, rows in held.items() if value_key(text) in keys) >= sum(held.values())


def _feed(table: Table, name: str, categories: Sequence[Original] = ()) -> Feed:
    if categories and not _holds_these(table, name, categories):
        known = ", ".join(map(quoted, categories[:5]))
        raise InputError(
            f"{table.name}, column {name}: most values are not among the model's categories, such as {known}."
        )
    is_flag = bool(held := _held_by(table, name)) and {text.lower() for text in held} <= {"true", "false"}
    return Feed(name, "text" if categories or is_flag else "number", tuple(categories))


class LightGBM(Predictor):
    library, name = "lightgbm", "LightGBM"

    def __init__(self, data: bytes) -> None:
        require_extra("lightgbm", "lightgbm", "a LightGBM model")
        import lightgbm

        self._text = text = data.decode(errors="replace").replace("\r\n", "\n")
        if "\nend of trees\n" not in text:
            raise InputError("the LightGBM model is cut off: it has no line `end of trees`.")
        self._header = dict[str, str](re.findall(r"(?m)^(\w+)=?(.*)$", text.partition("\nTree=")[0]))
        objective, *settings = self._header.get("objective", "custom").split() or ["custom"]
        if objective not in ("binary", "cross_entropy"):
            cause = MANY_CLASSES if objective.startswith("multiclass") else MARGINS
            raise InputError(f"the model's objective is {quoted(objective)}. {cause}")
        with blaming("LightGBM cannot read the model"):
            # Given the trees' sizes, LightGBM reads them in threads, where a fault ends the whole process.
            self._booster = lightgbm.Booster(model_str=re.sub(r"(?m)^tree_sizes=.*\n", "", text))
            self._to_logits = float(dict(setting.split(":") for setting in settings).get("sigmoid", 1))
        self._to_logits /= self._booster.num_trees() if "average_output" in self._header else 1
        self.has_shares = "\nis_linear=1" not in text

    def feeds_from(self, table: Table, spare: Sequence[str], target: str | None) -> list[Feed]:
        names = self._booster.feature_name()
        is_unnamed = names == [f"Column_{at}" for at in range(len(names))] and names[0] not in table.frame
        columns = columns_in_order(len(names), spare, table) if is_unnamed else columns_named(names, table)
        declared = {
            int(at) for line in re.findall(r"\[categorical_feature: ([\d,]+)\]", self._text) for at in line.split(",")
        }
        # The file lists the categories of pandas' columns in order, but does not say which columns those are.
        lists, feeds = list(self._booster.pandas_categorical or ()), []
        for at, (name, info) in enumerate(zip(columns, self._header["feature_infos"].split(), strict=True)):
            is_declared, cells = at in declared or (":" in info and not info.startswith("[")), Cells(table, name)
            has_words = bool((np.isnan(cells.parsed.values) & ~cells.is_no_number).any())
            may_be_coded = lists and (
                is_declared or has_words or cells.units() or info in ("none", f"[0:{len(lists[0]) - 1}]")
            )
            if may_be_coded and (_holds_these(table, name, lists[0]) or (is_declared and has_words)):
                feeds.append(_feed(table, name, lists.pop(0)))
            else:
                feeds.append(Feed(name, "text") if is_declared else _feed(table, name))
        if lists:
            known = ", ".join(map(quoted, lists[0][:5]))
            raise InputError(
                f"no column of {table.name} holds the model's categories {known}. Give them as in training."
            )
        return feeds

    def probabilities(self, cells: Sequence[Any]) -> np.ndarray:
        return np.asarray(self._booster.predict(as_matrix(cells, self.feeds)))

    def shares(self, cells: Sequence[Any]) -> np.ndarray:
        return (
            np.asarray(self._booster.predict(as_matrix(cells, self.feeds), pred_contrib=True))[:, :-1] * self._to_logits
        )

    def splits(self) -> list[Sequence[float]] | None:
        found: list[set[float]] = [set() for _ in self.feeds]
        lines = (
            re.findall(rf"(?m)^{key}=(.*)$", self._text) for key in ("split_feature", "threshold", "decision_type")
        )
        for at, threshold, kind in zip(*(" ".join(own).split() for own in lines), strict=True):
            takes_zero_as_a_gap = int(kind) >> 2 == 1
            found[int(at)] |= {float(threshold), *[0.0] * takes_zero_as_a_gap}
        return [sorted(own) for own in found] if self.has_shares else None

    def stored(self) -> bytes:
        return self._text.encode()


class XGBoost(Predictor):
    library, name, has_shares = "xgboost", "XGBoost", True

    def __init__(self, data: bytes) -> None:
        require_extra("xgboost", "xgboost", "an XGBoost model")
        import xgboost

        self._data, self._matrix_of = data, xgboost.DMatrix
        with blaming("XGBoost cannot read the model"):
            self._booster = xgboost.Booster(model_file=bytearray(data))
            self._learner = json.loads(self._booster.save_raw("json"))["learner"]
        objective = self._learner["objective"]["name"]
        if objective.startswith("multi:") or int(self._learner["learner_model_param"].get("num_target", 1)) > 1:
            raise InputError(f"the model's objective is {quoted(objective)}. {MANY_CLASSES}")
        if objective not in ("binary:logistic", "reg:logistic"):
            raise InputError(f"the model's objective is {quoted(objective)}. {MARGINS}")
        boosting = self._learner["gradient_booster"]
        self._forest = boosting.get("gbtree", boosting)["model"]
        # After early stopping, the classifier keeps to the best round, whereas a bare booster would use them all.
        best = self._booster.attr("best_iteration") if "trees" in self._forest else None
        self._rounds = (0, 0 if best is None else int(best) + 1)

    def _categories(self, at: int, table: Table, name: str) -> Sequence[Original]:
        stored = self._forest.get("cats", {}).get("enc", [])[at:][:1]
        if not stored or not stored[0]["values"]:
            if all(text.removesuffix(".0").isdecimal() for text in _held_by(table, name)):
                table.notify(
                    f"The model does not list the categories of {quoted(name)}, so its numbers are taken as codes."
                )
                return ()
            raise InputError(
                f"the model takes {quoted(name)} as a category, but does not list its values. "
                "Train it from a DataFrame with XGBoost 3.1 or later, or wrap it in Python as a function."
            )
        if "offsets" not in stored[0]:
            return stored[0]["values"]
        data, spans = bytes(byte % 256 for byte in stored[0]["values"]), list(pairwise(stored[0]["offsets"]))
        by_bytes = [data[start:end].decode(errors="replace") for start, end in spans]
        if data.isascii():
            return by_bytes
        held = sorted(_held_by(table, name))
        by_letters = list(_cut_by_letters(data.decode(errors="ignore"), spans, held))
        found = max(by_bytes, by_letters, key=lambda own: len(set(own) & set(held)))
        if strangers := set(held) - set(found):
            raise InputError(
                f"XGBoost stored the categories of {quoted(name)} in part, as it does with letters outside ASCII, "
                f"so {quoted(min(strangers))} cannot be placed. Wrap the model in Python as a function."
            )
        return found

    def feeds_from(self, table: Table, spare: Sequence[str], target: str | None) -> list[Feed]:
        names, count = self._booster.feature_names, self._booster.num_features()
        columns = columns_named(names, table) if names else columns_in_order(count, spare, table)
        for name in columns:
            if stand_in := _STAND_INS_FOR_A_GAP.intersection(Cells(table, name).parsed.values.tolist()):
                table.notify(
                    f"{quoted(name)} holds {min(stand_in):g}, which is scored as a number. XGBoost's file does not "
                    "keep `missing`: if the model took that value as a gap, empty those cells in every table."
                )
        kinds = self._booster.feature_types or ["float"] * count
        lists = [self._categories(at, table, name) if kinds[at] == "c" else None for at, name in enumerate(columns)]
        return [
            Feed(n, "text") if own == () else _feed(table, n, own or ()) for n, own in zip(columns, lists, strict=True)
        ]

    def _predicted(self, cells: Sequence[Any], **options: Any) -> np.ndarray:
        kinds = self._booster.feature_types
        matrix = self._matrix_of(as_matrix(cells, self.feeds), feature_types=kinds, enable_categorical=True)
        return self._booster.predict(matrix, iteration_range=self._rounds, validate_features=False, **options).astype(
            float
        )

    def probabilities(self, cells: Sequence[Any]) -> np.ndarray:
        return self._predicted(cells)

    def shares(self, cells: Sequence[Any]) -> np.ndarray:
        return self._predicted(cells, pred_contribs=True)[:, :-1]

    def splits(self) -> list[Sequence[float]] | None:
        found: list[set[float]] = [set() for _ in self.feeds]
        for tree in self._forest.get("trees", ()):
            for at, threshold, left in zip(
                tree["split_indices"], tree["split_conditions"], tree["left_children"], strict=True
            ):
                found[at] |= {threshold} if left >= 0 else set()
        return [sorted(own) for own in found] if "trees" in self._forest else None

    def stored(self) -> bytes:
        return self._data


def _cut_by_letters(text: str, spans: Sequence[tuple[int, int]], held: Sequence[str]) -> Iterator[str]:
    """XGBoost 3.2 measures categories in letters and stores that many bytes, so the last ones lose their ends.
    Each is completed if just one of the table's values fits it."""
    taken = {text[start:end] for start, end in spans}
    for start, end in spans:
        fitting = [
            own for own in held if len(own) == end - start and own.startswith(text[start:end]) and own not in taken
        ]
        yield fitting[0] if len(fitting) == 1 and end > len(text) else text[start:end]
