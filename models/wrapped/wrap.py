"""From another library's model and a sample of the population to a model that can be questioned."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import e, isfinite
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from .. import references
from ..base.errors import InputError, Notify, ignore, quoted, unknown, warn
from ..base.spelling import TRUTHS, value_key
from ..cam.learning.fit import FitOptions, mining_for
from ..cam.model import Training, Validation
from ..cases.typed import table_hash, values_in
from ..columns.column import SCORED_KINDS, Column, Profile, percentiles_of
from ..columns.dictionary import dictionary_of
from ..columns.observed import observed
from ..embedding import encoder
from ..learning.auc import auc, auc_error, curves
from ..learning.dataset import profile_of, target_among
from ..learning.naming import unique_name
from ..learning.tree import Tree, given_tree, nodes_under, paths, with_concept
from ..protocol import DECISION, Reference, ReferenceName
from ..tables.reader import ReadOptions, Table, read_table, table_of
from .in_python import InPython, own_cutoff
from .model import Description, Wrapped
from .origin import Origin, Scale, as_risk, scale_of
from .predictor import Predictor, blaming, stored_text
from .sample import Sample, sample_of
from .sources import predictor_of

_BACKGROUND_ROWS = 100
_ROWS_CHECKED = 5_000
_SAME_RISK = 1e-6


@dataclass(frozen=True)
class Wrapping:
    target: str | None = None
    risky: tuple[str, ...] = ()
    predicts: str = "risky"
    scale: Scale | None = None
    cutoff: float | None = None


def wrap(
    model: Any,
    table: str | Path | pd.DataFrame,
    *,
    target: str | None = None,
    risky: Any = None,
    predicts: str = "risky",
    scale: str | Sequence[float] | None = None,
    dictionary: str | Path | pd.DataFrame | None = None,
    cutoff: float | None = None,
) -> Wrapped:
    """A model that was made elsewhere, to go wherever a loaded one does.

    `model` is a fitted classifier or `Pipeline`, a booster, a function from a DataFrame to probabilities, a scorecard
    as a DataFrame, or a file that `whyrisk wrap` reads. `table` is a sample of the population.
    """
    values = () if risky is None else risky if isinstance(risky, list | tuple | set) else [risky]
    wrapping = Wrapping(target, tuple(map(str, values)), predicts, None if scale is None else scale_of(scale), cutoff)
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
    """The model, its sample, and its risks for that."""
    if wrapping.predicts not in ("risky", "safe"):
        raise unknown("choice", str(wrapping.predicts), ["risky", "safe"], "predicts")
    if wrapping.target is not None and not wrapping.risky:
        raise InputError("--target needs --risky, the outcomes that count as risky.")
    known = [*(column.name for column in dictionary), *filter(None, [wrapping.target])]
    if isinstance(source, pd.DataFrame):
        if source.empty:
            raise InputError("the table has no rows.")
        table = table_of(source, known, notify)
        predictor = predictor_of(model, (source, list(table.frame)), wrapping.scale, reading, notify)
    elif isinstance(source, str | Path):
        predictor = predictor_of(model, None, wrapping.scale, reading, notify)
        table = read_table(source, known, reading, notify)
    else:
        raise InputError(f"the table must be a DataFrame or a file, not a {type(source).__name__}.")

    progress("Reading the columns")
    target = wrapping.target and target_among(list(map(str, table.frame)), wrapping.target, table.name)
    with blaming(f"the {predictor.name} model cannot score {table.name}"):
        sample = sample_of(table, predictor, target, wrapping.risky, dictionary)
    progress("Scoring the sample")
    draft, logits = _drafted(predictor, sample, wrapping, notify)
    progress("Working out the references")
    return _with_references(draft, sample, logits), table, draft.risks(logits)


def _is_reversed(predictor: Predictor, wrapping: Wrapping) -> bool:
    """Whether its probability, which is that of its second class, is that of the safe outcome."""
    keys = [value_key(stored_text(label)) for label in predictor.classes]
    is_risky = [key in map(value_key, wrapping.risky) for key in keys]
    if wrapping.predicts == "safe" or not keys or any(is_risky):
        return wrapping.predicts == "safe" or is_risky == [True, False]
    if [TRUTHS.get(key) for key in keys] != [False, True] and wrapping.target is None and keys != ["-1", "1"]:
        classes = " and ".join(map(quoted, predictor.classes))
        raise InputError(f"the model's classes are {classes}. Say which is risky: `wrap(…, risky=…)`, or --risky.")
    return False


def _spread(logits: np.ndarray, most: int) -> np.ndarray:
    """Rows from all over the range of risks."""
    count = min(most, len(logits))
    return np.argsort(logits, kind="stable")[((np.arange(count) + 0.5) * len(logits) / count).astype(int)]


def _drafted(predictor: Predictor, sample: Sample, wrapping: Wrapping, notify: Notify) -> tuple[Wrapped, np.ndarray]:
    """Without its references yet, and with the sample's logits."""
    by_name = {column.name: column for column in (*sample.columns, sample.target)}
    splits = predictor.splits()
    pairs = zip(predictor.feeds, splits or (), strict=False)
    steps = {feed.column: tuple(filter(isfinite, own)) for feed, own in pairs if by_name[feed.column].is_numeric}
    shares = "own" if predictor.has_shares else "sampled"
    features = [column for column in sample.columns if column.kind in SCORED_KINDS]
    tree, mined = _concepts(features, list(by_name), notify)
    above = paths(tree)
    description = Description(
        origin=Origin(
            predictor.library,
            predictor.name,
            shares,
            steps if splits else None,
            wrapping.scale,
            sample.is_risky is not None,
        ),
        target=sample.target,
        risky=sample.risky,
        cutoff=0.5 if wrapping.cutoff is None else as_risk(wrapping.cutoff, wrapping.scale),
        columns=tuple(replace(column, concept=above.get(column.name, ())) for column in sample.columns),
        profiles={sample.target.name: Profile()} | {n: profile_of(by_name[n], own) for n, own in sample.cells.items()},
        feeds=tuple(predictor.feeds),
        idle=sample.idle,
        is_reversed=_is_reversed(predictor, wrapping),
        floor=1e-300,
        children={node: tree[node] for node in nodes_under(tree, DECISION) if node in tree},
        mined=mined,
        background={},
        background_risks=(),
        references={},
        training=Training("wrapped", 0, 0, "", 0, encoder.DEFAULT, Validation(0, 0.0)),
    )
    draft = Wrapped(description, predictor)
    logits = draft.logits(sample.cells)
    risks, checked = draft.risks(logits), _spread(logits, _ROWS_CHECKED)
    # No ordinary probability lies on an irrational floor, so a risk of 0 or 1 can be told from its logit.
    uncertain = np.minimum(risks, 1 - risks)[(risks > 0) & (risks < 1)]
    description = replace(description, floor=float(uncertain.min(initial=0.01)) / e)
    if not len(uncertain):
        notify(
            "The model gives only 0 and 1 on the sample. If those are its decisions, wrap its probabilities instead."
        )
    if isinstance(predictor, InPython):
        description = _as_it_decides(predictor, description, wrapping, checked, risks[checked])
    draft = Wrapped(description, predictor)
    return draft, draft.logits(sample.cells) if len(uncertain) < len(risks) else logits


def _as_it_decides(
    predictor: InPython, description: Description, wrapping: Wrapping, rows: np.ndarray, risks: np.ndarray
) -> Description:
    """Refuses a model that gives other risks on the user's own rows than on whyrisk's reading of them."""
    with blaming(f"the {predictor.name} model cannot score the table"):
        own = predictor.own_probabilities(rows)
        if (gaps := np.abs((1 - own if description.is_reversed else own) - risks)).max() > _SAME_RISK:
            raise InputError(
                f"the model gives row {rows[gaps.argmax()] + 1} another risk, by {gaps.max():.2g}, "
                "once whyrisk has read it. It may depend on a time of day, on the other rows, or on chance."
            )
        if wrapping.cutoff is not None:
            return description
        cutoff = own_cutoff(predictor.model, lambda: predictor.own_decisions(rows) != description.is_reversed, risks)
    return replace(description, cutoff=cutoff or description.cutoff)


def _concepts(features: Sequence[Column], names: Sequence[str], notify: Notify) -> tuple[Tree, dict[str, float]]:
    """Those of the dictionary, and groups of the other columns whose descriptions are alike. They change no risk."""
    tree, mined = given_tree(features, [*names, "decision"]), {}
    loose = [
        column for column in features if column.name in tree[DECISION] and not column.name.lstrip("xf").isdecimal()
    ]
    mining = mining_for(features, FitOptions())
    assert mining
    try:
        groups = mining.groups([column.description for column in loose]) if len(loose) > 2 else []
    except InputError as error:
        notify(f"No concepts were mined: {error.__cause__}")
        groups = []
    for group in groups:
        members = [loose[member] for member in group.members]
        taken = [*names, *(column.label for column in features), *tree, "decision"]
        name = unique_name(mining.names([column.label for column in members]), taken)
        tree, mined[name] = with_concept(tree, name, [column.name for column in members]), group.similarity
    return tree, mined


def _measured(sample: Sample, logits: np.ndarray, model: Wrapped) -> Validation:
    if sample.is_risky is None:
        return Validation(0, 0.0)
    is_risky, logits = sample.is_risky[known := ~np.isnan(sample.is_risky)] == 1, logits[known]
    if (found := auc(is_risky, logits)) < 0.5 - 2 * auc_error(is_risky, logits):
        given, other = ("safe", "risky") if model.description.is_reversed else ("risky", "safe")
        raise InputError(
            f"the model ranks the wrong way round: its AUC is {found:.3f}, with its probability taken as that of the "
            f"{given} outcome. Pass --predicts {other}, or check --risky."
        )
    return curves(is_risky, logits)


def _with_references(draft: Wrapped, sample: Sample, logits: np.ndarray) -> Wrapped:
    validation, rows = _measured(sample, logits, draft), _spread(logits, _BACKGROUND_ROWS)
    background = {name: values_in(sample.cells[name][rows]) for name in draft.inputs}
    description = replace(
        draft.description, background=background, background_risks=tuple(draft.risks(logits[rows]).tolist())
    )
    model = Wrapped(description, draft.predictor)

    shared = np.arange(len(logits)) if model.origin.scale else _spread(logits, model.most_rows_shared)
    shares = dict(
        zip(model.inputs, model.own_shares({n: sample.cells[n][shared] for n in model.inputs}).T, strict=True)
    )
    rest = float(np.mean(logits[shared] - sum(shares.values())))
    # Sampled shares are against the background already, which is nearer to the average than these few rows are.
    average = dict.fromkeys(shares, 0.0) if model.origin.shares == "sampled" else references.average(shares)
    stored: dict[ReferenceName, Reference] = {"average": average, "typical": references.typical(shares)}
    stored = {name: own | {DECISION: rest + sum(own.values())} for name, own in stored.items()}
    if borderline := model.borderline(sample.cells, model.cutoff):
        stored["borderline"] = borderline

    known = np.ones(len(logits), bool) if sample.is_risky is None else ~np.isnan(sample.is_risky)
    cells = {name: sample.cells[name][known] for name in (*model.inputs, model.outcome) if name in sample.cells}
    training = replace(
        description.training,
        rows=int(known.sum()),
        risky_rows=0 if sample.is_risky is None else int(np.nansum(sample.is_risky)),
        table_hash=table_hash(cells, cells),
        validation=validation,
        risks=percentiles_of(model.risks(logits)),
        importance={name: float(np.abs(own - average[name]).mean()) for name, own in shares.items()},
        observed={}
        if sample.is_risky is None
        else {name: observed(model.column[name], cells[name], sample.is_risky[known] == 1) for name in model.inputs},
    )
    return Wrapped(replace(description, references=stored, training=training), draft.predictor)
