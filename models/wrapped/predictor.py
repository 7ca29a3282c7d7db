"""The interface to another library's model, and the conversion of typed cells to what that model takes."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd

from ..base.errors import InputError, nearest, quoted
from ..base.spelling import name_key, number_text, plain_number, tidy
from ..columns.cells import Cells
from ..columns.column import Column, Record
from ..origin import Library
from ..tables.reader import Table

Category = bool | int | float | str
Iterations = Literal["best", "all"] | int
MARGINS = "Its output is no probability, as with margins or a regressor. Wrap a model that gives the chance of a class."
MANY_CLASSES = "It tells more than two classes apart, and whyrisk explains one risk. Wrap a binary classifier."
_MOST_NEGATIVE_CODES = 9


class ModelInput(Record, frozen=True):
    """One input of the model, and the table's column that it is read from."""

    column: str
    holds: Literal["number", "text", "date"]
    categories: tuple[Category, ...] = ()
    """For text: the categories as the model spells them, in its order."""


class Settings(Record, frozen=True):
    """How to call the model, where its file does not say. The defaults are what format version 2 did."""

    missing: float | None = None
    """The number that XGBoost takes as a missing value."""
    iterations: Iterations = "best"
    outputs: tuple[str, ...] = ()
    """The ONNX outputs that hold the probabilities."""
    truncates: bool = False
    """Whether fractions are cast to an ONNX integer input. Only migrated files do so."""


@dataclass(frozen=True)
class Evidence:
    """What is known, besides the model's file, of how the model is called."""

    table: Table
    columns: Mapping[str, Column]
    """The dictionary's entry for each column."""
    candidates: Sequence[str]
    """The columns that could be the inputs of a model which does not name them."""
    outcomes: Sequence[str] = ()
    """The target and the recorded risks, which are never inputs."""
    categorical: Sequence[str] | None = None
    missing: float | None = None
    """NaN if no number stands for a missing value, and None if that is unknown."""
    iterations: Iterations | None = None
    recorded_points: np.ndarray | None = None


@dataclass(frozen=True)
class Reading:
    """One way to call the model that its file allows."""

    predictor: "Predictor"
    choices: Mapping[str, str] = field(default_factory=dict)
    """From each open question, such as `--missing`, to this reading's answer."""
    is_plausible: bool = True
    """Whether the file and the sample point to it. Other readings are tried only against recorded risks."""


class Predictor:
    """Another library's model. Methods that take `cells` take one array for each of `inputs`."""

    library: ClassVar[Library]
    name = ""
    classes: Sequence[Any] = ()
    """The two class labels, if the model has them. `probabilities` are those of the second."""
    inputs: Sequence[ModelInput] = ()
    settings = Settings()
    names_its_inputs = True
    has_contributions = False

    def configured(self, inputs: Sequence[ModelInput], settings: Settings = settings) -> Self:
        """A copy that shares the loaded model."""
        predictor = copy.copy(self)
        predictor.inputs, predictor.settings = tuple(inputs), settings
        return predictor

    def readings(self, evidence: Evidence) -> list[Reading]:
        """Each way to call the model on this table, the likeliest first."""
        raise NotImplementedError

    def probabilities(self, cells: Sequence[Any]) -> np.ndarray:
        raise NotImplementedError

    def contributions(self, cells: Sequence[Any]) -> np.ndarray:
        """Each input's contribution to each row's logit. A row's add up to its logit, less a constant."""
        raise NotImplementedError

    def uses_tables(self, rows: int) -> bool:
        """Whether the contributions of so many rows come from tables in single precision, and not from the library."""
        return False

    def most_rows_shared(self) -> int:
        """The most rows whose contributions are worked out for one answer."""
        return 2_000

    def splits(self) -> list[Sequence[float]] | None:
        """For each input, the values at which the probability can jump. None unless it is constant between them."""
        return None

    def codes(self, position: int, cells: Cells) -> dict[str, str]:
        """The numbers that the model takes as codes rather than amounts in this input, each with its meaning."""
        return {}

    def stored(self) -> bytes | None:
        """The model as its file holds it, or None if it lives only in Python."""
        return None


@contextmanager
def as_input_error(failure: str) -> Iterator[None]:
    """Turn whatever another library raises into an `InputError` that starts with `failure`."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).partition("Stack trace")[0].split())[:400]
        raise InputError(f"{failure}: {cause.rstrip('.') or type(error).__name__}.") from error


def columns_named(names: Sequence[str], table: Table) -> list[str]:
    """The table's column for each of the model's names, in which libraries turn spaces and signs into `_`."""
    present = [str(name) for name in table.frame]
    by_key = {name_key(name): name for name in reversed(present)}
    found = [name if name in present else by_key.get(name_key(name)) for name in names]
    if absent := [name for name, column in zip(names, found, strict=True) if column is None]:
        close = nearest(absent[0], [name for name in present if name not in found])
        raise InputError(
            f"{table.name} lacks {len(absent)} of the model's {len(names)} inputs: "
            f"{', '.join(map(quoted, absent[:8]))}."
            + (f" The nearest that it has is {quoted(close)}." if close else "")
            + " If they are encoded from other columns, wrap the whole pipeline, in Python or as ONNX."
        )
    if len(set(found)) < len(found):
        raise InputError(f"two of the model's inputs match one column of {table.name}. Name the columns as it does.")
    return [column for column in found if column]


def columns_in_order(count: int, evidence: Evidence) -> list[str]:
    """The inputs of a model that does not name them."""
    if len(evidence.candidates) != count:
        raise InputError(
            f"the model does not name its {count} inputs, and {evidence.table.name} has {len(evidence.candidates)} "
            "that could be them. Give just those, in the model's order, or mark the others `id` or `ignore` in the "
            "dictionary."
        )
    return list(evidence.candidates)


def numbers_in(cells: Cells) -> np.ndarray:
    """Each row's number, with true and false as 1 and 0, and NaN for a gap or any other word."""
    words = cells.texts.str.lower()
    return np.select([words == "true", words == "false"], [1, 0], cells.parsed.values)[cells.positions]


def likely_codes(numbers: np.ndarray) -> list[float]:
    """The values of a column that look like codes: a few negative whole numbers, or 99, 998 and so on at the top."""
    values = np.unique(numbers[~np.isnan(numbers)]).tolist()
    negative = [value for value in values if value < 0]
    if len(negative) > _MOST_NEGATIVE_CODES or any(value % 1 for value in negative):
        negative = [value for value in negative[:3] if is_sentinel(value)]
    top = [value for value in values[-3:] if value > 90 and set(number_text(value)[:-1]) == {"9"}]
    rest = max((value for value in values if value not in top), default=0)
    return negative + [value for value in top if value > 1.5 * rest]


def is_sentinel(number: float) -> bool:
    """Whether it is a number such as -99 or -8888, which is hardly ever an amount."""
    return number <= -99 and len(set(number_text(-number))) == 1


def stored_text(category: Category) -> str:
    return tidy(str(category))


def category_positions(cells: pd.Categorical, categories: Sequence[Category]) -> np.ndarray:
    """Each cell's position among the categories; NaN for a gap or an unknown category."""
    positions = {stored_text(category): float(at) for at, category in enumerate(categories)}
    return np.array([*(positions.get(category, np.nan) for category in cells.categories), np.nan])[cells.codes]


def as_numbers(cells: Any) -> np.ndarray:
    """Cells for an input that takes numbers. True and false are 1 and 0, and a code in words is a gap."""
    if not isinstance(cells, pd.Categorical):
        return np.where(cells < -1e299, np.nan, cells)
    numbers = [{"true": 1.0, "false": 0.0}.get(text.lower(), plain_number(text)) for text in cells.categories]
    if words := [text for at, text in enumerate(cells.categories) if numbers[at] is None and at in cells.codes]:
        raise InputError(f"the model takes a number where {quoted(words[0])} stands.")
    return np.array([*numbers, np.nan], dtype=float)[cells.codes]


def as_categories(cells: pd.Categorical, categories: Sequence[Category], gap: Any) -> np.ndarray:
    """Cells as the model spells and types its categories."""
    spellings = {stored_text(category): category for category in categories}
    return np.array([*(spellings.get(text, text) for text in cells.categories), gap], dtype=object)[cells.codes]


def as_matrix(cells: Sequence[Any], inputs: Sequence[ModelInput]) -> np.ndarray:
    matrix = np.empty((len(cells[0]), len(inputs)))
    for at, (column, taken) in enumerate(zip(cells, inputs, strict=True)):
        matrix[:, at] = category_positions(column, taken.categories) if taken.categories else as_numbers(column)
    return matrix


def second_class_probabilities(output: Any, rows: int) -> np.ndarray:
    """Check that a model's output is one or two columns of probabilities, and return the last."""
    output = np.asarray(output, dtype=float)
    if output.shape[:1] != (rows,) or output.ndim > 2:
        raise InputError(
            f"the model gave an array of shape {output.shape} for {rows:,} rows, and not a probability for each."
        )
    output = output.reshape(rows, -1)
    if output.shape[1] > 2:
        raise InputError(f"the model is refused. {MANY_CLASSES}")
    # In float32, a sum of leaves can pass 0 or 1 by a hair.
    is_probability = (output >= -1e-5).all() and (output <= 1 + 1e-5).all()
    if np.isnan(output).any():
        raise InputError(
            "the model gives no number for some of these values, which may hold a gap that it cannot take."
        )
    if not is_probability or (output.shape[1] == 2 and np.abs(output.sum(axis=1) - 1).max(initial=0) > 1e-3):
        raise InputError(f"the model is refused. {MARGINS}")
    return output[:, -1].clip(0, 1)
