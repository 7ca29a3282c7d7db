"""Opening a wrapped file of format version 2. Its risks and its hash stay the same, and its guesses are named."""

from collections.abc import Iterator
from contextlib import suppress

import pandas as pd
from msgspec.structs import replace

from ..base.errors import InputError
from ..columns.cells import Cells
from ..tables.reader import table_of
from .description import Description
from .onnx_graph import OnnxGraph
from .predictor import Evidence, Predictor, Settings
from .proof import open_questions

_GUESSES = {
    "--categorical": "which columns are categories",
    "--missing": "that no number stands for a missing value",
    "--iterations": "that the trees end at the best round",
    "the output": "which output is the risk",
}


def _guesses(description: Description, predictor: Predictor) -> Iterator[str]:
    """What today's `wrap` would ask about, judging by the rows of the sample that the file holds."""
    origin, names = description.origin, [taken.column for taken in description.model_inputs]
    if not (origin.has_target or origin.scale or description.is_reversed):
        yield "which class is the risky one"
    table = table_of(pd.DataFrame(description.background | description.unused_inputs))
    columns = {column.name: column for column in description.columns}
    with suppress(InputError):
        readings = [reading for reading in predictor.readings(Evidence(table, columns, names)) if reading.is_plausible]
        yield from map(_GUESSES.__getitem__, open_questions(readings))
        today = readings[0].predictor
        if [taken.categories for taken in today.inputs] != [t.categories for t in description.model_inputs]:
            yield from [_GUESSES["--categorical"]] * (origin.library == "lightgbm")
        if len(today.settings.outputs) > 1 and not origin.has_target:
            yield _GUESSES["the output"]
        if any(
            today.codes(at, Cells(table, name)).keys() - columns[name].codes.keys() for at, name in enumerate(names)
        ):
            yield "that the values of special bins are amounts"


def from_version_2(description: Description, predictor: Predictor) -> Description:
    guesses = list(dict.fromkeys(_guesses(description, predictor)))
    values = (value for column in description.background.values() for value in column)
    truncates = (
        isinstance(predictor, OnnxGraph)
        and predictor.takes_integer_matrix
        and any(value is None or (isinstance(value, float) and value % 1) for value in values)
    )
    guesses += ["that fractions and gaps may be cast to whole numbers"] * truncates
    origin = replace(description.origin, guesses=tuple(guesses), holds_real_rows=True)
    return replace(description, origin=origin, settings=Settings(truncates=truncates))
