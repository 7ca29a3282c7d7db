"""A fitted classifier, a `Pipeline` or a function. It is given DataFrames typed as the sample was."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..base.errors import InputError
from ..origin import DECIMALS
from .predictor import (
    MANY_CLASSES,
    MARGINS,
    Evidence,
    ModelInput,
    Predictor,
    Reading,
    as_categories,
    as_numbers,
    columns_in_order,
    columns_named,
    second_class_probabilities,
)


def classes_of(estimator: Any) -> list[Any]:
    """The class labels. Refuses all but a fitted binary classifier that gives probabilities."""
    from sklearn.base import is_classifier, is_regressor

    name = type(estimator).__name__
    is_estimator = hasattr(estimator, "__sklearn_tags__")
    if is_estimator and is_regressor(estimator):
        raise InputError(f"this {name} is a regressor. {MARGINS}")
    if is_estimator and is_classifier(estimator) and not hasattr(estimator, "classes_"):
        raise InputError(f"this {name} is not fitted yet. Call its `fit` first.")
    if not hasattr(estimator, "predict_proba"):
        raise InputError(f"this {name} has no `predict_proba`. {MARGINS}")
    classes = np.asarray(getattr(estimator, "classes_", ()), dtype=object)
    if classes.size > 2:
        raise InputError(f"this {name} is refused. {MANY_CLASSES}")
    return classes.tolist()


def classifier_cutoff(estimator: Any, decides_high: Callable[[], np.ndarray], risks: np.ndarray) -> float | None:
    """The risk above which a classifier with a decision threshold predicts the risky class; None if it has none."""
    while inner := [
        part for name in ("best_estimator_", "steps") if (part := getattr(estimator, name, None)) is not None
    ]:
        estimator = inner[0][-1][1] if isinstance(inner[0], list) else inner[0]
    found = (getattr(estimator, name, None) for name in ("best_threshold_", "threshold", "cutoff"))
    if (threshold := next((value for value in found if isinstance(value, float | np.floating)), None)) is None:
        return None
    # scikit-learn gives a tie to its positive class, which may be either.
    threshold, tick, is_high = round(float(threshold), DECIMALS), 10.0**-DECIMALS, decides_high()
    for cutoff in (threshold - tick, round(1 - threshold, DECIMALS), threshold, 1 - threshold - tick):
        if 0 < cutoff < 1 and np.array_equal(risks > cutoff, is_high):
            return round(cutoff, DECIMALS)
    raise InputError(f"the classifier's threshold of {threshold:g} is none on its probabilities. Give `cutoff`.")


class InPython(Predictor):
    library = "python"

    def __init__(self, model: Any, sample: "tuple[pd.DataFrame, list[str]] | None") -> None:
        """`sample` is the user's DataFrame, with the names that the table gave its columns."""
        is_function = not hasattr(model, "predict_proba") and not hasattr(model, "fit")
        self.model, self.name = model, "function" if is_function else type(model).__name__
        self.classes = () if is_function else classes_of(model)
        self._function = model if is_function else model.predict_proba
        self._sample = sample[0].set_axis(sample[1], axis=1) if sample else pd.DataFrame()
        self._names_in_model = dict(zip(sample[1], sample[0], strict=True)) if sample else {}
        self._takes_arrays = hasattr(model, "n_features_in_") and not hasattr(model, "feature_names_in_")
        self.names_its_inputs = not self._takes_arrays

    def readings(self, evidence: Evidence) -> list[Reading]:
        table = evidence.table
        self._sample = table.frame.apply(_as_pandas_would) if self._sample.empty else self._sample
        if self._takes_arrays:
            columns = columns_in_order(self.model.n_features_in_, evidence)
        elif hasattr(self.model, "feature_names_in_"):
            columns = columns_named([str(name) for name in self.model.feature_names_in_], table)
            self._names_in_model = dict(zip(columns, self.model.feature_names_in_, strict=True))
        else:
            columns = [str(name) for name in table.frame if name not in evidence.outcomes]
        return [Reading(self.configured([_model_input(name, self._sample[name]) for name in columns]))]

    def _as_argument(self, frame: pd.DataFrame) -> Any:
        return frame.to_numpy() if self._takes_arrays else frame.rename(columns=self._names_in_model)

    def _predict(self, frame: pd.DataFrame) -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):  # Each of many trials would repeat them.
            return second_class_probabilities(self._function(self._as_argument(frame)), len(frame))

    def probabilities(self, cells: Sequence[Any]) -> np.ndarray:
        pairs = zip(self.inputs, cells, strict=True)
        return self._predict(
            pd.DataFrame({taken.column: _typed(column, taken, self._sample[taken.column]) for taken, column in pairs})
        )

    def _sample_rows(self, rows: np.ndarray) -> pd.DataFrame:
        return self._sample.iloc[rows].loc[:, [taken.column for taken in self.inputs]]

    def sample_probabilities(self, rows: np.ndarray) -> np.ndarray:
        """The probabilities for these rows of the user's DataFrame, before whyrisk has typed them."""
        return self._predict(self._sample_rows(rows))

    def sample_decisions(self, rows: np.ndarray) -> np.ndarray:
        """Whether the model predicts its second class for these rows."""
        return np.asarray(self.model.predict(self._as_argument(self._sample_rows(rows)))) == self.classes[-1]


def _as_pandas_would(texts: pd.Series) -> pd.Series:
    numbers: Any = pd.to_numeric(texts, errors="coerce") if texts.dtype == "str" else texts
    return numbers if numbers.count() == texts.replace("", None).count() else texts.replace("", None)


def _model_input(name: str, cells: Any) -> ModelInput:
    if cells.dtype.kind in "iufM":
        return ModelInput(name, "date" if cells.dtype.kind == "M" else "number")
    held = cells.cat.categories if isinstance(cells.dtype, pd.CategoricalDtype) else cells.dropna().unique()
    return ModelInput(name, "text", tuple(value for value in held.tolist() if str(value).strip()))


def _typed(cells: Any, taken: ModelInput, sample: Any) -> Any:
    """Cells with the dtype of the sample's column, if that can hold them."""
    kind = sample.dtype
    if taken.holds == "date":
        return pd.Series(pd.to_datetime(cells, unit="D")).dt.tz_localize(getattr(kind, "tz", None)).astype(kind)
    if taken.holds == "number":
        numbers = pd.Series(as_numbers(cells))
        is_whole = kind.kind in "iu" and numbers.between(np.iinfo(kind.type).min, np.iinfo(kind.type).max).all()
        return numbers.astype(kind) if kind.kind == "f" or (is_whole and (numbers % 1 == 0).all()) else numbers
    if isinstance(kind, pd.CategoricalDtype):
        return pd.Categorical.from_codes(
            kind.categories.get_indexer(as_categories(cells, taken.categories, None)), dtype=kind
        )
    gaps = sample[sample.isna()] if kind == np.dtype(object) else ()
    values = pd.Series(as_categories(cells, taken.categories, next(iter(gaps), np.nan)), dtype=object)
    return (
        values
        if kind == np.dtype(bool) and not all(isinstance(v, bool) for v in values.unique())
        else values.astype(kind)
    )
