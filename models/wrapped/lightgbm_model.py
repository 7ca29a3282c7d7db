"""A LightGBM model: how to call it on a table, and its trees."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..base.errors import InputError, quoted, require_extra
from ..columns.cells import Cells
from .boosters import Booster, booster_input, check_iterations, share_unknown
from .leaves import Split, Tree
from .predictor import (
    MANY_CLASSES,
    MARGINS,
    Category,
    Evidence,
    ModelInput,
    Reading,
    Settings,
    as_input_error,
    as_matrix,
    columns_in_order,
    columns_named,
    numbers_in,
)

_MOST_ASSIGNMENTS = 32
_PLAUSIBLE_MISFIT = 0.05
"""An assignment is plausible unless it misfits this share of a column more than the best one does."""
_TIE_BREAK, _AGAINST_THE_USER = 1e-6, 100
_IS_CATEGORICAL, _GAPS_GO_LEFT, _KIND_OF_GAP, _ZERO_IS_A_GAP = 1, 2, 12, 4
"""The bits of a split's `decision_type`."""
_NEARLY_ZERO = float(np.float32(1e-35))
"""LightGBM reads numbers up to this size as 0."""


class _Feature:
    """A column of the sample, beside what the file says that training saw in it.

    `info` is `[low:high]` for a number, `a:b:c` for a category, and `none` for a feature that no tree can use.
    """

    def __init__(self, cells: Cells, info: str, is_declared: bool, is_named: bool) -> None:
        self.cells, self.is_named, self.is_range = cells, is_named, info.startswith("[")
        self.seen = [] if info == "none" else [float(number) for number in info.strip("[]").split(":")]
        self.is_declared = is_declared or (bool(self.seen) and not self.is_range)

    def misfit_with(self, categories: Sequence[Category]) -> float:
        """The share of the sample that is unexplained if this was a pandas category with that list."""
        if any(code % 1 or not -self.is_declared <= code < len(categories) for code in self.seen):
            return math.inf
        unknown = share_unknown(self.cells, categories)
        return math.inf if unknown > 0.5 else unknown + _TIE_BREAK * (not self.is_declared)

    @cached_property
    def misfit_without(self) -> float:
        """The share of the sample that is unexplained if training was given these numbers as they are."""
        numbers = numbers_in(self.cells)[~self.cells.is_no_number[self.cells.positions]]
        if self.is_range:
            is_seen = (numbers >= self.seen[0]) & (numbers <= self.seen[1])
        else:
            is_seen = np.isin(numbers, self.seen) if self.seen else ~np.isnan(numbers)
        against_the_user = (_AGAINST_THE_USER if self.is_declared else math.inf) if self.is_named else 0
        return (~is_seen).sum() / max(len(numbers), 1) + against_the_user

    def model_input(self, categories: Sequence[Category]) -> ModelInput:
        is_coded = self.is_declared and not categories
        return ModelInput(self.cells.name, "text") if is_coded else booster_input(self.cells, categories)


def _assignments(features: Sequence[_Feature], lists: Sequence[list[Category]]) -> list[tuple[float, tuple[int, ...]]]:
    """The ways to give each list of categories a feature, as a misfit and the features' positions, the best first.

    The file lists the categories of pandas' columns in order, but does not say which columns those were. Of the
    assignments that cannot differ in a risk, only the best is kept.
    """
    # For each number of lists placed so far: from the placings that affect risks to the best assignment with them.
    partial: list[dict[tuple, tuple[float, tuple[int, ...]]]] = [{(): (0.0, ())}, *({} for _ in lists)]
    for at, feature in enumerate(features):
        for placed in reversed(range(len(lists) + 1)):
            without = feature.misfit_without if lists else 0
            grown = [(misfit + without, taken, key) for key, (misfit, taken) in partial[placed].items()]
            if placed and partial[placed - 1]:
                categories = lists[placed - 1]
                added = feature.misfit_with(categories)
                recoding = ((at, *categories),) if feature.seen and categories != [*range(len(categories))] else ()
                for key, (misfit, taken) in partial[placed - 1].items():
                    grown.append((misfit + added, (*taken, at), key + recoding))
            best = sorted((entry for entry in grown if entry[0] < math.inf), key=lambda entry: entry[:2])
            partial[placed] = {}
            for misfit, taken, key in best[:_MOST_ASSIGNMENTS]:
                partial[placed].setdefault(key, (misfit, taken))
    return list(partial[-1].values())


def _tree(text: str, scale: float) -> Tree:
    """A tree of the model's file. Its splits come first, and then its leaves."""
    fields = {key: values.split() for key, _, values in (line.partition("=") for line in text.splitlines())}
    values = [float(value) * scale for value in fields["leaf_value"]]
    if len(values) == 1:
        return Tree(values, [1])
    splits = []
    keys = ("split_feature", "threshold", "decision_type", "left_child", "right_child")
    for column, threshold, kind, *children in zip(*(fields[key] for key in keys), strict=True):
        left, right = (child if child >= 0 else len(values) - 1 + ~child for child in map(int, children))
        if int(kind) & _IS_CATEGORICAL:
            start, end = map(int, fields["cat_boundaries"][int(threshold) : int(threshold) + 2])
            bits = np.unpackbits(np.array(fields["cat_threshold"][start:end], "<u4").view(np.uint8), bitorder="little")
            splits.append(Split(int(column), left, right, np.flatnonzero(bits).tolist(), False))
        else:
            gaps = int(kind) & _KIND_OF_GAP  # Where training saw no gap, one counts as 0.
            gaps_go_left = bool(int(kind) & _GAPS_GO_LEFT) if gaps else float(threshold) >= 0
            splits.append(Split(int(column), left, right, float(threshold), gaps_go_left, gaps == _ZERO_IS_A_GAP))
    return Tree([*splits, *values], [float(count) for count in fields["internal_count"] + fields["leaf_count"]])


class LightGBM(Booster):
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
        with as_input_error("LightGBM cannot read the model"):
            # Given the trees' sizes, LightGBM reads them in threads, where a fault ends the whole process.
            self._booster = lightgbm.Booster(model_str=re.sub(r"(?m)^tree_sizes=.*\n", "", text))
            self._sigmoid = float(dict(setting.split(":") for setting in settings).get("sigmoid", 1))
        self.has_contributions = "\nis_linear=1" not in text
        self.names_its_inputs = any(name != f"Column_{at}" for at, name in enumerate(self._booster.feature_name()))

    def readings(self, evidence: Evidence) -> list[Reading]:
        names, table = self._booster.feature_name(), evidence.table
        is_by_name = self.names_its_inputs or names[0] in table.frame
        columns = columns_named(names, table) if is_by_name else columns_in_order(len(names), evidence)
        declared = ",".join(re.findall(r"\[categorical_feature: ([\d,]+)\]", self._text)).split(",")
        features = [
            _Feature(Cells(table, name), info, str(at) in declared, name in (evidence.categorical or ()))
            for at, (name, info) in enumerate(zip(columns, self._header["feature_infos"].split(), strict=True))
        ]
        lists = self._booster.pandas_categorical or []
        check_iterations(evidence.iterations, self._booster.num_trees())
        settings = Settings(iterations=evidence.iterations) if isinstance(evidence.iterations, int) else Settings()
        if not (assignments := _assignments(features, lists)):
            unplaced = [found for found in lists if all(f.misfit_with(found) == math.inf for f in features)]
            subject = "the columns of --categorical" if evidence.categorical else f"the columns of {table.name}"
            raise InputError(
                f"{subject} do not fit the model's categories, such as "
                f"{', '.join(map(quoted, (unplaced or lists)[0][:5]))}. Give them as in training."
            )
        readings = []
        for misfit, positions in assignments:
            categories = dict(zip(positions, lists, strict=True))
            inputs = [feature.model_input(categories.get(at, ())) for at, feature in enumerate(features)]
            choices = {"--categorical": ",".join(columns[at] for at in positions)}
            is_plausible = misfit <= assignments[0][0] + _PLAUSIBLE_MISFIT
            readings.append(Reading(self.configured(inputs, settings), choices, is_plausible))
        return readings

    @property
    def _rounds(self) -> int:
        """`save_model` has already cut the trees at the best round."""
        return self.settings.iterations if isinstance(self.settings.iterations, int) else self._booster.num_trees()

    def probabilities(self, cells: Sequence[Any]) -> np.ndarray:
        return np.asarray(self._booster.predict(as_matrix(cells, self.inputs), num_iteration=self._rounds))

    @property
    def _scale(self) -> float:
        """From the sum of the trees to the logit. A random forest takes their mean."""
        return self._sigmoid / (self._rounds if "average_output" in self._header else 1)

    def library_contributions(self, cells: Sequence[Any]) -> np.ndarray:
        raw = self._booster.predict(as_matrix(cells, self.inputs), num_iteration=self._rounds, pred_contrib=True)
        return np.asarray(raw)[:, :-1] * self._scale

    def trees(self) -> list[Tree]:
        texts = self._text.partition("\nend of trees\n")[0].split("\nTree=")[1:]
        return [_tree(text, self._scale) for text in texts[: self._rounds]]

    def leaf_count(self) -> int:
        return sum(map(int, re.findall(r"\nnum_leaves=(\d+)", self._text)))

    def as_compared(self, cells: Sequence[Any]) -> np.ndarray:
        numbers = as_matrix(cells, self.inputs)
        numbers[np.abs(numbers) <= _NEARLY_ZERO] = 0
        categorical = list({at for at, _, kind in self._every_split() if kind & _IS_CATEGORICAL})
        numbers[:, categorical] = np.trunc(numbers[:, categorical])
        return numbers

    def _every_split(self) -> Iterator[tuple[int, float, int]]:
        keys = ("split_feature", "threshold", "decision_type")
        fields = (" ".join(re.findall(rf"\n{key}=(.*)", self._text)).split() for key in keys)
        return ((int(at), float(threshold), int(kind)) for at, threshold, kind in zip(*fields, strict=True))

    def splits(self) -> list[Sequence[float]] | None:
        found: list[set[float]] = [set() for _ in self.inputs]
        for at, threshold, kind in self._every_split():
            found[at] |= {threshold, *[0.0] * (kind & _KIND_OF_GAP == _ZERO_IS_A_GAP)}
        return [sorted(thresholds) for thresholds in found] if self.has_contributions else None

    def stored(self) -> bytes:
        return self._text.encode()
