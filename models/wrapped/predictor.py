"""What stands between typed cells and another library's model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from ..base.errors import InputError, nearest, quoted
from ..base.spelling import name_key, plain_number, tidy
from ..columns.column import Record
from ..tables.reader import Table
from .origin import Library

Original = bool | int | float | str
MARGINS = "Its output is no probability, as with margins or a regressor. Wrap a model that gives the chance of a class."
MANY_CLASSES = "It tells more than two classes apart, and whyrisk explains one risk. Wrap a binary classifier."


class Feed(Record, frozen=True):
    """One input of the model, and the table's column that it is read from."""

    column: str
    holds: Literal["number", "text", "date"]
    categories: tuple[Original, ...] = ()
    """As the model knows them, and in its order. Only text has them."""


class Predictor:
    """Its methods take one array of cells for each of its feeds."""

    library: ClassVar[Library]
    name = ""
    classes: Sequence[Any] = ()
    """Its two labels, if it knows them. Its probability is that of the second."""
    feeds: Sequence[Feed] = ()
    has_shares = False

    def feeds_from(self, table: Table, spare: Sequence[str], target: str | None) -> list[Feed]:
        """`spare` are the table's columns that may be inputs, for a model that does not name its own."""
        raise NotImplementedError

    def probabilities(self, cells: Sequence[Any]) -> np.ndarray:
        raise NotImplementedError

    def shares(self, cells: Sequence[Any]) -> np.ndarray:
        """A row of logits for each case, which add up to its own but for a constant."""
        raise NotImplementedError

    def splits(self) -> list[Sequence[float]] | None:
        """For each feed, the values at which the probability can step. None unless it is level everywhere else."""
        return None

    def stored(self) -> bytes | None:
        """None for a model that lives only in Python."""
        return None


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """Another library's model can fail in any way."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).partition("Stack trace")[0].split())[:400]
        raise InputError(f"{what}: {cause.rstrip('.') or type(error).__name__}.") from error


def columns_named(names: Sequence[str], table: Table) -> list[str]:
    """The table's own name for each. Libraries turn spaces and signs into `_`."""
    own = [str(name) for name in table.frame]
    by_key = {name_key(name): name for name in reversed(own)}
    found = [name if name in own else by_key.get(name_key(name)) for name in names]
    if absent := [name for name, column in zip(names, found, strict=True) if column is None]:
        close = nearest(absent[0], [name for name in own if name not in found])
        raise InputError(
            f"{table.name} lacks {len(absent)} of the model's {len(names)} inputs: "
            f"{', '.join(map(quoted, absent[:8]))}."
            + (f" The nearest that it has is {quoted(close)}." if close else "")
            + " If they are encoded from other columns, wrap the whole pipeline, in Python or as ONNX."
        )
    if len(set(found)) < len(found):
        raise InputError(f"two of the model's inputs match one column of {table.name}. Name the columns as it does.")
    return [column for column in found if column]


def columns_in_order(count: int, spare: Sequence[str], table: Table) -> list[str]:
    if len(spare) != count:
        raise InputError(
            f"the model does not name its {count} inputs, and {table.name} has {len(spare)} that could be them. "
            "Give just those, in the model's order, or mark the others `id` or `ignore` in the dictionary."
        )
    table.notify(
        f"The model does not name its inputs, so they are taken in the table's order, from {quoted(spare[0])}."
    )
    return list(spare)


def stored_text(category: Original) -> str:
    return tidy(str(category))


def places_among(cells: pd.Categorical, categories: Sequence[Original]) -> np.ndarray:
    """Each cell's place among the categories; NaN for a gap or a stranger."""
    places = {stored_text(category): float(at) for at, category in enumerate(categories)}
    return np.array([*(places.get(category, np.nan) for category in cells.categories), np.nan])[cells.codes]


def as_numbers(cells: Any) -> np.ndarray:
    """The dictionary may call a column of numbers a category, and yes or no is 1 or 0. A code in words is a gap."""
    if not isinstance(cells, pd.Categorical):
        return np.where(cells < -1e299, np.nan, cells)
    numbers = [{"true": 1.0, "false": 0.0}.get(text.lower(), plain_number(text)) for text in cells.categories]
    if strangers := [text for at, text in enumerate(cells.categories) if numbers[at] is None and at in cells.codes]:
        raise InputError(f"the model takes a number where {quoted(strangers[0])} stands.")
    return np.array([*numbers, np.nan], dtype=float)[cells.codes]


def as_originals(cells: pd.Categorical, categories: Sequence[Original], gap: Any) -> np.ndarray:
    originals = {stored_text(category): category for category in categories}
    return np.array([*(originals.get(text, text) for text in cells.categories), gap], dtype=object)[cells.codes]


def as_matrix(cells: Sequence[Any], feeds: Sequence[Feed]) -> np.ndarray:
    matrix = np.empty((len(cells[0]), len(feeds)))
    for at, (own, feed) in enumerate(zip(cells, feeds, strict=True)):
        matrix[:, at] = places_among(own, feed.categories) if feed.categories else as_numbers(own)
    return matrix


def of_the_second_class(output: Any, rows: int) -> np.ndarray:
    """From one column of probabilities, or two."""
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
