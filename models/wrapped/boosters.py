"""What LightGBM and XGBoost have in common: lists of categories, and a number of boosting rounds."""

from collections.abc import Sequence

from ..base.errors import InputError, quoted
from ..base.spelling import value_key
from ..columns.cells import Cells
from .predictor import Category, Iterations, ModelInput, stored_text


def value_counts(cells: Cells) -> dict[str, int]:
    return dict(zip(cells.texts[~cells.is_blank], cells.counts[~cells.is_blank].tolist(), strict=True))


def share_unknown(cells: Cells, categories: Sequence[Category]) -> float:
    """The share of a column's filled cells that are none of these categories."""
    keys, counts = {value_key(stored_text(category)) for category in categories}, value_counts(cells)
    return sum(rows for text, rows in counts.items() if value_key(text) not in keys) / max(sum(counts.values()), 1)


def booster_input(cells: Cells, categories: Sequence[Category] = ()) -> ModelInput:
    if categories and share_unknown(cells, categories) > 0.5:
        known = ", ".join(map(quoted, categories[:5]))
        raise InputError(
            f"{cells.table.name}, column {cells.name}: most values are not among the model's categories, "
            f"such as {known}."
        )
    texts = cells.texts[~cells.is_blank]
    is_flag = 0 < len(texts) <= 6 and set(texts.str.lower()) <= {"true", "false"}
    return ModelInput(cells.name, "text" if categories or is_flag else "number", tuple(categories))


def check_iterations(iterations: Iterations | None, rounds: int) -> None:
    if isinstance(iterations, int) and iterations > rounds:
        raise InputError(f"--iterations is {iterations:,}, and the model has only {rounds:,}.")
