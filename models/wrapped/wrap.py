"""From another library's model and a sample of the population to a model that can be questioned."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan, nan
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..base.errors import InputError, Notify, ignore, quoted, unknown, warn
from ..base.logistic import logit
from ..base.spelling import plain_number
from ..columns.column import SET_ASIDE_KINDS, Column
from ..columns.dictionary import dictionary_of
from ..learning.dataset import described_columns, target_among
from ..origin import Scale, as_risk, scale_of
from ..tables.reader import ReadOptions, Table, read_table, table_of
from .building import draft_of, origin_of, with_references
from .direction import predicts_safe, ranks_well
from .model import Wrapped
from .predictor import Evidence, Predictor, as_input_error
from .proof import HOW_TO_PROVE, RecordedRisks, agreed_reading, proved_reading
from .sample import TypedInputs, outcome_of, sample_of
from .sources import predictor_of

_MOST_SPLITS_OUTSIDE = 0.75


@dataclass(frozen=True)
class Wrapping:
    """The options of `wrap`."""

    target: str | None = None
    risky: tuple[str, ...] = ()
    predicts: str | None = None
    scale: Scale | None = None
    cutoff: float | None = None
    recorded: str | None = None
    categorical: str | Sequence[str] | None = None
    missing: str | float | None = None
    iterations: str | int | None = None


def wrap(
    model: Any,
    table: str | Path | pd.DataFrame,
    *,
    target: str | None = None,
    risky: Any = None,
    predicts: str | None = None,
    scale: str | Sequence[float] | None = None,
    dictionary: str | Path | pd.DataFrame | None = None,
    cutoff: float | None = None,
    recorded: str | None = None,
    categorical: str | Sequence[str] | None = None,
    missing: str | float | None = None,
    iterations: str | int | None = None,
) -> Wrapped:
    """Take in a model that was made elsewhere. The result goes wherever a loaded model does.

    `model` is a fitted classifier or `Pipeline`, a booster, a function from a DataFrame to probabilities, a scorecard's
    table or tables, or a file that `whyrisk wrap` reads. `table` is a sample of the population. The keywords are the
    options of `whyrisk wrap`.
    """
    values = () if risky is None else risky if isinstance(risky, list | tuple | set) else [risky]
    parsed_scale = None if scale is None else scale_of(scale)
    wrapping = Wrapping(
        target, tuple(map(str, values)), predicts, parsed_scale, cutoff, recorded, categorical, missing, iterations
    )
    return wrapped(model, table, wrapping, [] if dictionary is None else dictionary_of(dictionary))[0]


def wrapped(
    model: Any,
    source: str | Path | pd.DataFrame,
    wrapping: Wrapping,
    dictionary: Sequence[Column],
    reading: ReadOptions = ReadOptions(),  # noqa: B008  It is frozen.
    notify: Notify = warn,
    progress: Notify = ignore,
) -> tuple[Wrapped, Table, np.ndarray]:
    """The wrapped model, the sample as it was read, and the sample's risks."""
    if wrapping.predicts not in (None, "risky", "safe"):
        raise unknown("choice", str(wrapping.predicts), ["risky", "safe"], "predicts")
    if wrapping.target is not None and not wrapping.risky:
        raise InputError("--target needs --risky, the outcomes that count as risky.")
    known = [*(column.name for column in dictionary), *filter(None, [wrapping.target, wrapping.recorded])]
    keeps_all_trees = wrapping.iterations not in (None, "best")
    if isinstance(source, pd.DataFrame):
        if source.empty:
            raise InputError("the table has no rows.")
        table = table_of(source, known, notify)
        predictor = predictor_of(model, (source, list(table.frame)), wrapping.scale, reading, notify, keeps_all_trees)
    elif isinstance(source, str | Path):
        predictor = predictor_of(model, None, wrapping.scale, reading, notify, keeps_all_trees)
        table = read_table(source, known, reading, notify)
    else:
        raise InputError(f"the table must be a DataFrame or a file, not a {type(source).__name__}.")

    progress("Reading the columns")
    names = [str(name) for name in table.frame]
    typed = TypedInputs(table, described_columns(table, names, dictionary))
    target = wrapping.target and target_among(names, wrapping.target, table.name)
    outcome, risky, outcomes = outcome_of(table, typed.described[target] if target else None, wrapping.risky)
    is_risky = None if outcomes is None else np.where(outcomes.codes < 0, np.nan, outcomes.isin(risky))
    recorded = None
    if wrapping.recorded is not None:
        recorded = RecordedRisks.read(table, target_among(names, wrapping.recorded, table.name), wrapping.scale)
    is_reversed = predicts_safe(predictor, wrapping.risky, wrapping.predicts, bool(target))
    with as_input_error(f"the {predictor.name} model cannot score {table.name}"):
        evidence = _evidence(predictor, typed, wrapping, target, recorded)
        predictor = _chosen_reading(predictor, evidence, typed, recorded, is_reversed, is_risky)
        sample = sample_of(typed, predictor, outcome, outcomes)

    progress("Scoring the sample")
    origin = origin_of(predictor, sample, wrapping.scale, is_risky is not None, recorded)
    cutoff = None if wrapping.cutoff is None else as_risk(wrapping.cutoff, wrapping.scale)
    draft, logits = draft_of(predictor, sample, origin, risky, cutoff, is_reversed, notify)
    progress("Working out the references")
    return with_references(draft, sample, logits, is_risky), table, draft.risks(logits)


def _evidence(
    predictor: Predictor, typed: TypedInputs, wrapping: Wrapping, target: str | None, recorded: RecordedRisks | None
) -> Evidence:
    """The sample and the options that say how to call the model, checked."""
    table, names = typed.table, [str(name) for name in typed.table.frame]
    categorical, missing, iterations = wrapping.categorical, wrapping.missing, wrapping.iterations
    if isinstance(categorical, str):
        categorical = [categorical] if categorical in names else [] if categorical == "none" else categorical.split(",")
    if categorical is not None:
        categorical = [target_among(names, str(name).strip(), table.name) for name in categorical]
    if missing is not None:
        text = str(missing).lower()
        if (missing := nan if text in ("none", "nan") else plain_number(text)) is None:
            raise InputError(f"--missing is {quoted(text)}, and must be a number or none.")
        if not isnan(missing) and predictor.library != "xgboost":
            raise InputError("--missing is for an XGBoost model, and this model is none.")
    if iterations is not None and (iterations := str(iterations).lower()) not in ("best", "all"):
        if not iterations.isdecimal() or not int(iterations):
            raise InputError(f"--iterations is {quoted(iterations)}, and must be best, all or a whole number above 0.")
        iterations = int(iterations)
    if (categorical or iterations) and predictor.library not in ("lightgbm", "xgboost"):
        raise InputError("--categorical and --iterations are for LightGBM and XGBoost, and this model is neither.")
    outcomes = [*filter(None, [target, recorded and recorded.column])]
    set_aside = (*SET_ASIDE_KINDS, "protected", "computed")
    candidates = [name for name in names if name not in outcomes and typed.described[name].kind not in set_aside]
    points = None
    if recorded and wrapping.scale:
        risks = recorded.values.clip(1e-12, 1 - 1e-12)
        points = recorded.values if recorded.scale else wrapping.scale.points_at(logit(risks))
    return Evidence(table, typed.described, candidates, outcomes, categorical, missing, iterations, points)


def _chosen_reading(
    model: Predictor,
    evidence: Evidence,
    typed: TypedInputs,
    recorded: RecordedRisks | None,
    is_reversed: bool,
    is_risky: np.ndarray | None,
) -> Predictor:
    def risks_by(predictor: Predictor) -> np.ndarray:
        with as_input_error(f"the {predictor.name} model cannot score {evidence.table.name}"):
            chances = predictor.probabilities([cells for _, cells in typed.for_reading(predictor)])
        return 1 - chances if is_reversed else chances

    def outcomes_confirm(risks: np.ndarray) -> bool:
        return is_risky is not None and ranks_well(is_risky[known := ~np.isnan(is_risky)] == 1, risks[known])

    readings = model.readings(evidence)
    for name in {taken.column for taken in readings[0].predictor.inputs}.intersection(evidence.outcomes):
        raise InputError(f"the model takes {quoted(name)} as an input, so that cannot be the target or be recorded.")
    predictor = (
        proved_reading(readings, risks_by, recorded, outcomes_confirm)
        if recorded
        else agreed_reading(readings, risks_by)
    )
    for name in set(evidence.categorical or ()) - {taken.column for taken in predictor.inputs if taken.holds == "text"}:
        raise InputError(f"--categorical names {quoted(name)}, which the model does not take as a category.")
    if not predictor.names_its_inputs and not recorded:
        _check_order(predictor, typed)
        first = quoted(predictor.inputs[0].column)
        typed.table.notify(f"The model does not name its inputs, so they are taken in the table's order, from {first}.")
    return predictor


def _check_order(predictor: Predictor, typed: TypedInputs) -> None:
    """Refuse unnamed inputs if the trees split one mostly where its column has no values."""
    for (column, cells), splits in zip(typed.for_reading(predictor), predictor.splits() or (), strict=False):
        if column.is_numeric and len(splits) > 2 and len(values := np.unique(cells[~np.isnan(cells)])) > 1:
            places = np.searchsorted(values, splits)
            is_crowded = len(splits) > 9 and len(values) > 50 and len(set(places)) < 3
            if np.isin(places, (0, len(values))).mean() > _MOST_SPLITS_OUTSIDE or is_crowded:
                raise InputError(
                    f"the model does not name its inputs, and its splits from {splits[0]:g} to {splits[-1]:g} do not "
                    f"fit {quoted(column.name)}, which is in that place. Put the columns in the model's order, or give "
                    f"{HOW_TO_PROVE}."
                )
