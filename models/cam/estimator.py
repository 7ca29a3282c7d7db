"""`CAMClassifier`: the model as a scikit-learn estimator."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from msgspec.structs import replace
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from ..base import limits
from ..base.errors import InputError, unknown, warn
from ..base.logistic import logit, sigmoid
from ..cases.typed import cases_in_memory
from ..columns.cells import MISSING
from ..columns.column import Column
from ..columns.dictionary import dictionary_of
from ..learning.mining import NO_ENCODER
from ..tables.reader import table_of
from ..training import Method
from .file import save_cam
from .learning.fit import JOINT_CONDITIONS, FitOptions, fit_cam


def _has_named_columns(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X)


def _as_cell(value: Any) -> str | float:
    return value if isinstance(value, str) else np.nan if value is None or value is pd.NA else float(value)


def _checked_weights(sample_weight: Any, labels: np.ndarray) -> np.ndarray:
    weights = np.asarray(sample_weight, dtype=float)
    weights = np.full(len(labels), weights) if not weights.ndim else weights
    if weights.shape != labels.shape or not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError("sample_weight must hold one finite number, not below zero, for each row.")
    if not weights.any():
        raise InputError("sample_weight must hold at least one weight that is not zero.")
    return weights


def _listing_classes(dictionary: list[Column], target: str, classes: np.ndarray) -> list[Column]:
    """A label such as "-" would be read as a gap, unless the dictionary lists it."""
    entry = next((column for column in dictionary if column.name == target), Column(target))
    gaplike = {label: label for label in map(str, classes) if label.lower() in MISSING}
    if not gaplike:
        return dictionary
    return [*(column for column in dictionary if column is not entry), replace(entry, values=gaplike | entry.values)]


class CAMClassifier(ClassifierMixin, BaseEstimator):
    """A binary classifier that is a tree of arguments.

    `dictionary` is a path or a DataFrame. `risky` is the class that answers call high risk; by default the
    larger label. `cutoff` is the risk above which `predict` gives that class. `joint` is the most joint
    conditions to learn. After fitting, `model_` is what `whyrisk.models.load` would return, and `save` writes the
    file that the chat opens.
    """

    def __init__(
        self,
        *,
        dictionary: str | Path | pd.DataFrame | None = None,
        risky: Any = None,
        method: Method = "shaped",
        encoder: str | None = None,
        cutoff: float = 0.5,
        random_state: int | np.random.RandomState | None = 0,
        joint: int = JOINT_CONDITIONS,
    ) -> None:
        self.dictionary = dictionary
        self.risky = risky
        self.method: Method = method
        self.encoder = encoder
        self.cutoff = cutoff
        self.random_state = random_state
        self.joint = joint

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A row of weight 2 counts as two, and one of weight 0 is left out."""
        if self.method not in ("shaped", "paper"):
            raise unknown("method", str(self.method), ["shaped", "paper"])
        if not 0 < self.cutoff < 1:
            raise InputError(f"cutoff must lie between 0 and 1, not {self.cutoff!r}.")
        if not 0 <= self.joint <= limits.CONDITIONS:
            raise InputError(f"joint must lie between 0 and {limits.CONDITIONS}, not {self.joint!r}.")
        if y is None:
            raise InputError("CAMClassifier requires y to be passed, but the target y is None.")
        frame = self._frame(X, reset=True)
        labels = column_or_1d(y, warn=True)
        check_consistent_length(frame, labels)
        check_classification_targets(labels)
        if type_of_target(labels) != "binary":
            raise InputError("Only binary classification is supported. Reduce y to risky and safe.")
        weights = None
        if sample_weight is not None:
            weights = _checked_weights(sample_weight, labels)
            frame, labels, weights = frame.loc[weights > 0], labels[weights > 0], weights[weights > 0]
        self.classes_ = np.unique(labels)
        risky = self.classes_[-1] if self.risky is None else self.risky
        if risky not in self.classes_.tolist():
            raise unknown("class", str(risky), map(str, self.classes_))
        self._risky_at = self.classes_.tolist().index(risky)

        target = str(getattr(y, "name", None) or "outcome")
        while target in frame:
            target += "_"
        dictionary = _listing_classes(self._dictionary(frame, target), target, self.classes_)
        table = table_of(frame.assign(**{target: labels.astype(str)}), [c.name for c in dictionary], warn)
        seed = self.random_state
        seed = seed if isinstance(seed, int) else int(check_random_state(seed).randint(2**31 - 1))
        has_words = hasattr(self, "feature_names_in_") or self.dictionary is not None
        settings = FitOptions(
            self.method, self.encoder if has_words else NO_ENCODER, float(self.cutoff), seed, int(self.joint)
        )
        self.model_, _ = fit_cam(
            table, target, [str(self.classes_[self._risky_at])], dictionary, settings, weights=weights
        )
        return self

    def _dictionary(self, frame: pd.DataFrame, target: str) -> list[Column]:
        """The entries for the columns at hand: a pipeline may have dropped some."""
        if self.dictionary is None:
            # A bare array's numbers are quantities, whatever they look like.
            numeric = [] if hasattr(self, "feature_names_in_") else frame.select_dtypes("number")
            return [Column(name, kind="number") for name in numeric]
        columns = dictionary_of(self.dictionary)
        present = {*table_of(frame.head(0), [column.name for column in columns]).frame, target}
        return [
            column
            for column in columns
            if column.name in present or column.computed_as or column.kind in ("name", "address")
        ]

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if _has_named_columns(X):
            if reset:
                validate_data(self, X, skip_check_array=True)
            return X
        array: Any = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite="allow-nan")
        names = getattr(self, "feature_names_in_", [f"x{position}" for position in range(array.shape[1])])
        if array.dtype.kind not in "OUS":
            return pd.DataFrame(array.astype(float), columns=names)
        return pd.DataFrame(array.astype(str) if array.dtype.kind == "S" else array, columns=names).map(_as_cell)

    def _risk_logits(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        cases = cases_in_memory(self.model_, self._frame(X, reset=False), warn, scored_only=True)
        return self.model_.logits(self.model_.encoded(cases.cells))

    def decision_function(self, X: Any) -> np.ndarray:
        """The distance from the cut-off in logits; positive toward `classes_[1]`."""
        margins = self._risk_logits(X) - logit(self.model_.cutoff)
        return margins if self._risky_at == 1 else -margins

    def predict_proba(self, X: Any) -> np.ndarray:
        risks = sigmoid(self._risk_logits(X))
        return np.column_stack([1 - risks, risks] if self._risky_at == 1 else [risks, 1 - risks])

    def predict(self, X: Any) -> np.ndarray:
        is_risky = self._risk_logits(X) > logit(self.model_.cutoff)
        return self.classes_[np.where(is_risky, self._risky_at, 1 - self._risky_at)]

    def save(self, path: str | Path) -> None:
        check_is_fitted(self)
        save_cam(self.model_, path)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        assert tags.classifier_tags
        tags.classifier_tags.multi_class = False
        return tags
