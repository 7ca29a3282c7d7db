"""Opening a wrapped file of format version 2. Its risks and its hash stay the same, and its guesses are named."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
from msgspec.structs import replace

from ..base.errors import InputError
from ..columns.column import percentiles_of
from ..tables.reader import table_of
from .description import Description
from .onnx_graph import OnnxGraph
from .predictor import Evidence, Predictor, Settings
from .proof import open_questions
from .scorecard import Scorecard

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


def _with_special_bins_as_codes(description: Description, card: Scorecard) -> Description:
    """Version 2 took a scorecard's special values as amounts, so that advice could propose them."""
    columns, profiles = {column.name: column for column in description.columns}, dict(description.profiles)
    observed = dict(description.training.observed)
    for at, name in enumerate(taken.column for taken in description.model_inputs):
        if columns[name].is_numeric and (added := card.special_values(at).keys() - columns[name].codes.keys()):
            columns[name] = replace(columns[name], codes=card.special_values(at) | columns[name].codes)
            profile, points = profiles[name], np.array(profiles[name].percentiles)
            rows = description.training.rows - profile.missing - sum(profile.counts.values())
            counts = {code: round(rows * np.mean(points == float(code))) for code in sorted(added)}
            amounts = points[columns[name].quantities(points)]
            profiles[name] = replace(
                profile,
                counts=profile.counts | {code: count for code, count in counts.items() if count},
                percentiles=percentiles_of(amounts if len(amounts) else np.zeros(1)),
            )
            observed.pop(name, None)
    if (migrated := tuple(columns.values())) == description.columns:
        return description
    training = replace(description.training, observed=observed)
    return replace(
        description, columns=migrated, profiles=profiles, training=training, columns_as_hashed=description.columns
    )


def from_version_2(description: Description, predictor: Predictor) -> Description:
    guesses = list(dict.fromkeys(_guesses(description, predictor)))
    values = (value for column in description.background.values() for value in column)
    truncates = (
        isinstance(predictor, OnnxGraph)
        and predictor.takes_integer_matrix
        and any(value is None or (isinstance(value, float) and value % 1) for value in values)
    )
    guesses += ["that fractions and gaps may be cast to whole numbers"] * truncates
    if isinstance(predictor, Scorecard):
        description = _with_special_bins_as_codes(description, predictor)
        guesses += ["how common the values of special bins are"] * bool(description.columns_as_hashed)
    origin = replace(description.origin, guesses=tuple(guesses), holds_real_rows=True)
    return replace(description, origin=origin, settings=Settings(truncates=truncates))
