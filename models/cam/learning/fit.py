"""Fitting a CAM to a table."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from ... import references
from ...base.errors import InputError, Notify, ignore, require_extra
from ...base.logistic import sigmoid
from ...cases.typed import table_hash
from ...columns.column import Column, percentiles_of
from ...columns.observed import observed
from ...embedding import encoder as encoders
from ...learning.auc import curves
from ...learning.dataset import Dataset, prepare, profile_of
from ...learning.mining import NO_ENCODER, Mining, by_clusters, by_pairs
from ...learning.tree import given_tree, paths
from ...protocol import DECISION, MARGIN_OF_A_CUTOFF, ReferenceName
from ...tables.reader import Table
from ...training import Method, Training
from ..model import CAM
from .bends import constrain_clear_trends, constrain_shapes
from .design import Design
from .growth import Learner, grow
from .joining import add_conditions
from .shaped import ShapedLearner
from .warnings import doubts_about, warnings_about

JOINT_CONDITIONS = 24
_FIRST_STEPS = 5
_VALIDATION_SHARE = 0.2
_MOST_ROWS_TO_CHOOSE_A_TREE = 150_000
_ROWS_FOR_IMPORTANCE = 50_000


@dataclass(frozen=True)
class FitOptions:
    method: Method = "shaped"
    encoder: str | None = None
    """A sentence-transformers model, or "none" to mine no concepts."""
    cutoff: float = 0.5
    seed: int = 0
    joint: int = JOINT_CONDITIONS
    """The most joint conditions."""


# One thread is as fast at these sizes, and gives the same sums on any number of cores.
@threadpool_limits.wrap(limits=1)
def fit_cam(
    table: Table,
    target: str,
    risky: Sequence[str],
    dictionary: Sequence[Column],
    settings: FitOptions,
    progress: Notify = ignore,
    weights: np.ndarray | None = None,
) -> tuple[CAM, np.ndarray]:
    """The model, and its risks for the training rows. Warnings go to the table's `notify`."""
    if settings.method == "paper":
        require_extra("train", "torch", "--method paper")
    progress("Reading the columns")
    data = dataclasses.replace(prepare(table, target, risky, dictionary), weights=weights)
    rows = data.for_learning() if settings.method == "shaped" else data
    train, validation = _split(rows, settings.seed, table.name)
    warnings = warnings_about(data)
    for warning in warnings:
        table.notify(warning)

    names = [column.name for column in (*data.columns, data.target)]
    tree = given_tree(data.features, [*names, "decision"])
    progress("Fitting the model without mined concepts")
    design = _designed(rows, train, validation, settings.joint, progress) if settings.method == "shaped" else None
    tree[DECISION] += tuple(design.conditions if design else ())
    grown = grow(_learner(design, train, progress), tree, validation, _mining(data.features, settings), progress)
    progress(f"Fitting on all {len(data.is_risky):,} rows")
    learner = _learner(design, rows, progress, is_last=True)
    leaves, arguments = learner.export(grown.tree, learner.link(grown.tree, grown.parameters))
    above = paths(grown.tree)
    model = CAM(
        target=data.target,
        risky=data.risky,
        cutoff=settings.cutoff,
        columns=tuple(replace(column, concept=above.get(column.name, ())) for column in data.columns),
        profiles={
            c.name: profile_of(c, data.cells[c.name]) for c in (*data.columns, data.target) if c.name in data.cells
        },
        leaves=leaves,
        concepts={name: replace(a, evidence=grown.evidence.get(name)) for name, a in arguments.items() if name},
        decision=arguments[DECISION],
        references={},
        training=Training(
            method=settings.method,
            rows=len(data.is_risky),
            risky_rows=int(data.is_risky.sum()),
            table_hash=table_hash(data.cells, [*leaves, data.target.name]),
            seed=settings.seed,
            encoder=settings.encoder or encoders.DEFAULT,
            validation=curves(validation.is_risky, grown.validation_logits),
            observed={c.name: observed(c, data.cells[c.name], data.is_risky) for c in data.features},
            bends=tuple(design.bends if design else ()),
        ),
        default_reference="average",
        margin=settings.cutoff * MARGIN_OF_A_CUTOFF,
        conditions=design.conditions if design else {},
    )
    model, risks = _with_references(model, data)
    doubts = doubts_about(validation.is_risky, grown.validation_logits, risks, model.cutoff)
    for doubt in doubts:
        table.notify(doubt)
    return replace(model, training=replace(model.training, warnings=(*warnings, *doubts))), risks


def _split(data: Dataset, seed: int, name: str) -> tuple[Dataset, Dataset]:
    """Rows to learn the tree from, and rows to judge it on, each with both outcomes."""
    if data.weights is not None and min(data.is_risky.sum(), (~data.is_risky).sum()) < 2:
        data = dataclasses.replace(data.repeated(), weights=None)  # One row may stand for several.
    generator = np.random.default_rng(seed)
    share = min(1.0, _MOST_ROWS_TO_CHOOSE_A_TREE / len(data.is_risky))
    train, validation = [], []
    for outcome, rows in (("risky", np.flatnonzero(data.is_risky)), ("safe", np.flatnonzero(~data.is_risky))):
        if len(rows) < 2:
            raise InputError(f"{name} has only 1 row of the {outcome} class; each class needs at least 2 samples.")
        rows = generator.permutation(rows)[: max(2, round(share * len(rows)))]
        held_out = max(1, round(_VALIDATION_SHARE * len(rows)))
        validation.append(rows[:held_out])
        train.append(rows[held_out:])
    return data.take(np.sort(np.concatenate(train))), data.take(np.sort(np.concatenate(validation)))


def _designed(data: Dataset, train: Dataset, validation: Dataset, joint: int, progress: Notify) -> Design:
    """Choose the terms of a shaped model: each shape's direction, the jumps and joint conditions, then the bends."""
    design = Design(data, train, lambda: progress(""))
    design.fit(_FIRST_STEPS)
    constrain_clear_trends(design)
    progress("Looking for joint conditions" if joint else "Looking for jumps")
    directions = add_conditions(design, validation, joint)
    progress("Looking for bends")
    constrain_shapes(design, directions)
    return design


def _learner(design: Design | None, data: Dataset, progress: Notify, is_last: bool = False) -> Learner:
    """The paper's learner if there is no design. Only the last fit, on all rows, sets the penalties again."""
    if design:
        return ShapedLearner(design, data, lambda: progress(""), tunes_penalties=is_last)
    from .paper import PaperLearner

    return PaperLearner(data)


def _mining(features: Sequence[Column], settings: FitOptions) -> Mining | None:
    if settings.encoder == NO_ENCODER:
        return None
    return (by_clusters if settings.method == "shaped" else by_pairs)(features, settings.encoder)


def _with_references(model: CAM, data: Dataset) -> tuple[CAM, np.ndarray]:
    """The model with what needs its scores (references, importance, percentiles of risk), and each row's risk."""
    medians = references.typical(model.encoded(data.cells))
    model = replace(model, leaves={name: replace(leaf, unseen=medians[name]) for name, leaf in model.leaves.items()})
    strengths = model.encoded(data.cells)
    logits = model.logits(strengths)
    stored: dict[ReferenceName, dict[str, float]] = {"typical": medians, "average": references.average(strengths)}
    if borderline := model.borderline(data.cells, model.cutoff):
        stored["borderline"] = borderline
    stride = -(-len(logits) // _ROWS_FOR_IMPORTANCE)
    _, shares = model.shares({name: column[::stride] for name, column in strengths.items()}, stored["average"])
    importance = {name: float(np.abs(shares[name]).mean()) for name in model.leaves}
    training = replace(model.training, importance=importance, risks=percentiles_of(sigmoid(logits)))
    return replace(model, references=stored, training=training), sigmoid(logits)
