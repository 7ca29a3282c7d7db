"""An XGBoost model: how to call it on a table, and its trees."""

import json
import math
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import Any

import numpy as np

from ..base.errors import InputError, quoted, require_extra
from ..base.spelling import number_text
from ..columns.cells import Cells
from .boosters import Booster, booster_input, check_iterations, value_counts
from .leaves import Split, Tree
from .missing_values import Splits, missing_value_candidates
from .predictor import (
    MANY_CLASSES,
    MARGINS,
    Category,
    Evidence,
    Iterations,
    ModelInput,
    Reading,
    Settings,
    as_input_error,
    as_matrix,
    columns_in_order,
    columns_named,
    likely_codes,
    numbers_in,
)


def _tree(stored: dict[str, Any], weight: float) -> Tree:
    """A tree of the model's JSON. Numbers below a threshold go left, and a split's categories go right."""
    spans = zip(stored["categories_nodes"], stored["categories_segments"], stored["categories_sizes"], strict=True)
    categories = {node: stored["categories"][start : start + size] for node, start, size in spans}
    highest = np.nextafter(np.array(stored["split_conditions"], np.float32), np.float32(-np.inf)).tolist()
    keys = ("split_indices", "left_children", "right_children", "default_left", "split_conditions")
    nodes: list[Split | float] = []
    for at, (column, left, right, gaps_go_left, value) in enumerate(zip(*(stored[key] for key in keys), strict=True)):
        if left < 0:
            nodes.append(float(value) * weight)
        elif at in categories:
            nodes.append(Split(column, right, left, categories[at], not gaps_go_left))
        else:
            nodes.append(Split(column, left, right, highest[at], bool(gaps_go_left)))
    return Tree(nodes, stored["sum_hessian"])


class XGBoost(Booster):
    library, name, has_contributions = "xgboost", "XGBoost", True
    usual_iterations: Iterations | None = None
    """What the object's `predict` uses after early stopping: a classifier the best round, and a bare booster all."""
    usual_missing: float | None = None
    """A classifier's `missing`, which no file keeps."""

    def __init__(self, data: bytes) -> None:
        require_extra("xgboost", "xgboost", "an XGBoost model")
        import xgboost

        self._data, self._matrix_of = data, xgboost.DMatrix
        with as_input_error("XGBoost cannot read the model"):
            self._booster = xgboost.Booster(model_file=bytearray(data))
            self._learner = json.loads(self._booster.save_raw("json"))["learner"]
        objective = self._learner["objective"]["name"]
        if objective.startswith("multi:") or int(self._learner["learner_model_param"].get("num_target", 1)) > 1:
            raise InputError(f"the model's objective is {quoted(objective)}. {MANY_CLASSES}")
        if objective not in ("binary:logistic", "reg:logistic"):
            raise InputError(f"the model's objective is {quoted(objective)}. {MARGINS}")
        boosting = self._learner["gradient_booster"]
        self._forest = boosting.get("gbtree", boosting)["model"]
        best = self._booster.attr("best_iteration") if "trees" in self._forest else None
        self._best_rounds = None if best is None else int(best) + 1
        self.usual_iterations = "best" if self._booster.attr("scikit_learn") else None
        self._categorical = {at for at, kind in enumerate(self._booster.feature_types or ()) if kind == "c"}
        self.names_its_inputs = bool(self._booster.feature_names)

    def _categories(self, at: int, cells: Cells) -> Sequence[Category]:
        """The categories that the file lists for an input. Before XGBoost 3.1, it lists none."""
        stored = self._forest.get("cats", {}).get("enc", [])[at:][:1]
        if not stored or not stored[0]["values"]:
            if all(text.removesuffix(".0").isdecimal() for text in value_counts(cells)):
                return ()
            raise InputError(
                f"the model takes {quoted(cells.name)} as a category, but does not list its values. "
                "Train it from a DataFrame with XGBoost 3.1 or later, or wrap it in Python as a function."
            )
        if "offsets" not in stored[0]:
            return stored[0]["values"]
        data, spans = bytes(byte % 256 for byte in stored[0]["values"]), list(pairwise(stored[0]["offsets"]))
        by_bytes = [data[start:end].decode(errors="replace") for start, end in spans]
        if data.isascii():
            return by_bytes
        held = sorted(value_counts(cells))
        by_letters = list(_cut_by_letters(data.decode(errors="ignore"), spans, held))
        found = max(by_bytes, by_letters, key=lambda decoded: len(set(decoded) & set(held)))
        if unplaced := set(held) - set(found):
            raise InputError(
                f"XGBoost stored the categories of {quoted(cells.name)} in part, as it does outside ASCII, "
                f"so {quoted(min(unplaced))} cannot be placed. Wrap the model in Python as a function."
            )
        return found

    def _input_choices(self, columns: Sequence[Cells], evidence: Evidence) -> list[tuple[list[ModelInput], str]]:
        """The inputs, with their `--categorical`. Unlisted categories went in as they are, or as pandas' codes."""
        inputs, unlisted = [], {}
        for at, cells in enumerate(columns):
            categories = self._categories(at, cells) if at in self._categorical else ()
            if at in self._categorical and not categories:
                unlisted[cells.name] = tuple(sorted({int(float(text)) for text in value_counts(cells)}))
            inputs.append(
                ModelInput(cells.name, "text") if cells.name in unlisted else booster_input(cells, categories)
            )
        choices = [[], list(unlisted)][: 1 + bool(unlisted)]
        if evidence.categorical is not None:
            choices = [[name for name in evidence.categorical if name in unlisted]]
        return [
            (
                [ModelInput(i.column, "text", unlisted[i.column]) if i.column in recoded else i for i in inputs],
                ",".join(recoded) or "none",
            )
            for recoded in choices
        ]

    def _iteration_choices(self, evidence: Evidence) -> dict[Iterations, bool]:
        """Each number of rounds that production may use, and whether it is plausible."""
        check_iterations(evidence.iterations, self._booster.num_boosted_rounds())
        if evidence.iterations or self._best_rounds in (None, self._booster.num_boosted_rounds()):
            return {evidence.iterations or "best": True}
        choices: dict[Iterations, bool] = {
            choice: self.usual_iterations in (None, choice) for choice in ("best", "all")
        }
        # `iteration_range=(0, best_iteration)` is a common slip, which leaves the best round out.
        return choices | ({self._best_rounds - 1: False} if self._best_rounds > 1 else {})

    def _missing_choices(self, columns: Sequence[Cells], evidence: Evidence) -> dict[float | None, bool]:
        """Each number that may stand for a missing value, and whether it is plausible."""
        if (known := self.usual_missing if evidence.missing is None else evidence.missing) is not None:
            return {None if math.isnan(known) else known: True}
        splits = self._splits(len(columns))
        numeric = [(numbers_in(cells), splits[at]) for at, cells in enumerate(columns) if at not in self._categorical]
        return {None: True, **missing_value_candidates(numeric)}

    def readings(self, evidence: Evidence) -> list[Reading]:
        names, count = self._booster.feature_names, self._booster.num_features()
        names = columns_named(names, evidence.table) if names else columns_in_order(count, evidence)
        columns = [Cells(evidence.table, name) for name in names]
        rounds, markers = self._iteration_choices(evidence), self._missing_choices(columns, evidence)
        return [
            Reading(
                self.configured(inputs, Settings(missing, iterations)),
                {
                    "--iterations": str(iterations),
                    "--missing": "none" if missing is None else number_text(missing),
                    "--categorical": categorical,
                },
                rounds[iterations] and markers[missing],
            )
            for missing, iterations, (inputs, categorical) in product(
                markers, rounds, self._input_choices(columns, evidence)
            )
        ]

    @property
    def _rounds(self) -> int:
        """The number of rounds in use, or 0 for all."""
        iterations = self.settings.iterations
        return iterations if isinstance(iterations, int) else (iterations == "best" and self._best_rounds) or 0

    def _numbers(self, cells: Sequence[Any]) -> np.ndarray:
        numbers = as_matrix(cells, self.inputs)
        if self.settings.missing is not None:
            numbers[numbers.astype(np.float32) == np.float32(self.settings.missing)] = np.nan
        return numbers

    def _predict(self, cells: Sequence[Any], **options: Any) -> np.ndarray:
        matrix = self._matrix_of(
            self._numbers(cells), feature_types=self._booster.feature_types, enable_categorical=True
        )
        return self._booster.predict(matrix, iteration_range=(0, self._rounds), validate_features=False, **options)

    def probabilities(self, cells: Sequence[Any]) -> np.ndarray:
        return self._predict(cells).astype(float)

    def library_contributions(self, cells: Sequence[Any]) -> np.ndarray:
        return self._predict(cells, pred_contribs=True)[:, :-1].astype(float)

    def trees(self) -> list[Tree]:
        stored = self._forest["trees"]
        used = stored[: self._forest["iteration_indptr"][self._rounds]] if self._rounds else stored
        weights = self._learner["gradient_booster"].get("weight_drop") or [1] * len(used)
        return [_tree(tree, weight) for tree, weight in zip(used, weights, strict=False)]

    def leaf_count(self) -> int:
        return sum(tree["left_children"].count(-1) for tree in self._forest.get("trees", ()))

    def as_compared(self, cells: Sequence[Any]) -> np.ndarray:
        numbers, categorical = self._numbers(cells).astype(np.float32), list(self._categorical)
        numbers[:, categorical] = np.floor(numbers[:, categorical])
        return numbers

    def _splits(self, count: int) -> list[Splits]:
        found: list[Splits] = [set() for _ in range(count)]
        for tree in self._forest.get("trees", ()):
            fields = (tree[key] for key in ("split_indices", "split_conditions", "default_left", "left_children"))
            for at, threshold, gaps_go_left, left_child in zip(*fields, strict=True):
                if left_child >= 0:
                    found[at].add((threshold, bool(gaps_go_left)))
        return found

    def splits(self) -> list[Sequence[float]] | None:
        marker = [] if self.settings.missing is None else [self.settings.missing]
        found = [{threshold for threshold, _ in splits} for splits in self._splits(len(self.inputs))]
        return [sorted({*used, *marker}) if used else [] for used in found] if "trees" in self._forest else None

    def codes(self, position: int, cells: Cells) -> dict[str, str]:
        """The number that stands for a missing value, unless it is an ordinary amount too, as 0 is."""
        missing = self.settings.missing
        if missing is None or self.inputs[position].holds != "number" or missing not in likely_codes(numbers_in(cells)):
            return {}
        return {number_text(missing): "no value on file"}

    def stored(self) -> bytes:
        return self._data


def _cut_by_letters(text: str, spans: Sequence[tuple[int, int]], held: Sequence[str]) -> Iterator[str]:
    """XGBoost 3.2 measures categories in letters and stores that many bytes, so the last ones lose their ends.
    Each is completed if just one of the table's values fits it."""
    taken = {text[start:end] for start, end in spans}
    for start, end in spans:
        fitting = [
            value
            for value in held
            if len(value) == end - start and value.startswith(text[start:end]) and value not in taken
        ]
        yield fitting[0] if len(fitting) == 1 and end > len(text) else text[start:end]
