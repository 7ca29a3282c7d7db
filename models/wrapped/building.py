"""Building a wrapped model's description from its sample: concepts, profiles, references and measurements."""

from collections.abc import Sequence
from math import e, isfinite

import numpy as np
from msgspec.structs import replace

from .. import references
from ..base.errors import InputError, Notify
from ..cases.typed import table_hash, values_in
from ..columns.column import SCORED_KINDS, Column, Profile, percentiles_of
from ..columns.observed import observed
from ..embedding import encoder
from ..learning.auc import curves
from ..learning.dataset import profile_of
from ..learning.mining import by_clusters
from ..learning.naming import unique_name
from ..learning.tree import Tree, given_tree, nodes_under, paths, with_concept
from ..origin import Origin, Scale
from ..protocol import DECISION, Cells, Reference, ReferenceName
from ..training import Training, Validation
from .background import background_of, evenly_spaced
from .description import Description
from .direction import check_ranking
from .in_python import InPython, classifier_cutoff
from .model import Wrapped
from .predictor import Predictor, as_input_error
from .proof import SAME_RISK, RecordedRisks
from .sample import Sample

_ROWS_CHECKED = 5_000
_MOST_CELLS_SHARED = 2**22
_LEAST_ROWS_IN_A_BAND = 5
"""The outcomes of fewer cases are left out of the file, as they would tell how those people turned out."""


def origin_of(
    predictor: Predictor, sample: Sample, scale: Scale | None, has_target: bool, recorded: RecordedRisks | None
) -> Origin:
    numeric = {column.name for column in sample.columns if column.is_numeric}
    splits = predictor.splits()
    pairs = zip(predictor.inputs, splits or (), strict=False)
    finite = {taken.column: tuple(filter(isfinite, points)) for taken, points in pairs if taken.column in numeric}
    shares = "own" if predictor.has_contributions else "sampled"
    proved_rows = len(recorded.rows) if recorded else 0
    return Origin(predictor.library, predictor.name, shares, finite if splits else None, scale, has_target, proved_rows)


def _some_rows(logits: np.ndarray, most: int) -> np.ndarray:
    """Rows from all over the range of risks."""
    return evenly_spaced(logits, min(most, len(logits)))


def draft_of(
    predictor: Predictor,
    sample: Sample,
    origin: Origin,
    risky: tuple[str, ...],
    cutoff: float | None,
    is_reversed: bool,
    notify: Notify,
) -> tuple[Wrapped, np.ndarray]:
    """A model that can score but has no references yet, and the sample's logits."""
    by_name = {column.name: column for column in (*sample.columns, sample.target)}
    features = [column for column in sample.columns if column.kind in SCORED_KINDS]
    tree, mined = _concepts(features, list(by_name), notify)
    above = paths(tree)
    description = Description(
        origin=origin,
        target=sample.target,
        risky=risky,
        cutoff=cutoff or 0.5,
        columns=tuple(replace(column, concept=above.get(column.name, ())) for column in sample.columns),
        profiles={sample.target.name: Profile()} | {n: profile_of(by_name[n], c) for n, c in sample.cells.items()},
        model_inputs=sample.model_inputs,
        unused_inputs=sample.unused_inputs,
        is_reversed=is_reversed,
        floor=1e-300,
        children={node: tree[node] for node in nodes_under(tree, DECISION) if node in tree},
        mined=mined,
        background={},
        background_risks=(),
        references={},
        training=Training("wrapped", 0, 0, "", 0, encoder.DEFAULT, Validation(0, 0.0)),
        settings=predictor.settings,
    )
    draft = Wrapped(description, predictor)
    logits = draft.logits(sample.cells)
    risks, checked = draft.risks(logits), _some_rows(logits, _ROWS_CHECKED)
    # No ordinary probability lies on an irrational floor, so a risk of 0 or 1 can be told from its logit.
    uncertain = np.minimum(risks, 1 - risks)[(risks > 0) & (risks < 1)]
    description = replace(description, floor=float(uncertain.min(initial=0.01)) / e)
    if not len(uncertain):
        notify(
            "The model gives only 0 and 1 on the sample. If those are its decisions, wrap its probabilities instead."
        )
    if isinstance(predictor, InPython):
        description = _checked_in_python(predictor, description, cutoff, checked, risks[checked])
    draft = Wrapped(description, predictor)
    return draft, draft.logits(sample.cells) if len(uncertain) < len(risks) else logits


def _checked_in_python(
    predictor: InPython, description: Description, cutoff: float | None, rows: np.ndarray, risks: np.ndarray
) -> Description:
    """Refuse a model whose risks change once whyrisk has typed the rows, and take the classifier's threshold."""
    with as_input_error(f"the {predictor.name} model cannot score the table"):
        direct = predictor.sample_probabilities(rows)
        if (gaps := np.abs((1 - direct if description.is_reversed else direct) - risks)).max() > SAME_RISK:
            raise InputError(
                f"the model gives row {rows[gaps.argmax()] + 1} another risk, by {gaps.max():.2g}, "
                "once whyrisk has read it. It may depend on a time of day, on the other rows, or on chance."
            )
        if cutoff is not None:
            return description
        cutoff = classifier_cutoff(
            predictor.model, lambda: predictor.sample_decisions(rows) != description.is_reversed, risks
        )
    return replace(description, cutoff=cutoff or description.cutoff)


def _concepts(features: Sequence[Column], names: Sequence[str], notify: Notify) -> tuple[Tree, dict[str, float]]:
    """The dictionary's concepts, and groups of other columns whose descriptions are alike. They change no risk."""
    tree, mined = given_tree(features, [*names, "decision"]), {}
    loose = [
        column for column in features if column.name in tree[DECISION] and not column.name.lstrip("xf").isdecimal()
    ]
    mining = by_clusters(features)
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


def _exact_medians(model: Wrapped, cells: Cells, shares: dict[str, np.ndarray]) -> Reference:
    """The library's contributions at the medians of the tables'. Many cases may sit on one, and get a share of 0."""
    medians = {}
    for at, (name, column) in enumerate(shares.items()):
        middle = np.argsort(column)[[(len(column) - 1) // 2, len(column) // 2]]
        medians[name] = float(model.contributions({other: cells[other][middle] for other in cells})[:, at].mean())
    return medians


def with_references(draft: Wrapped, sample: Sample, logits: np.ndarray, is_risky: np.ndarray | None) -> Wrapped:
    """The finished model, with its background, its references and what was measured on the sample."""
    known = np.ones(len(logits), bool) if is_risky is None else ~np.isnan(is_risky)
    cells = {name: sample.cells[name][known] for name in (*draft.inputs, draft.outcome) if name in sample.cells}
    validation, bands = Validation(0, 0.0), {}
    if is_risky is not None:
        labels = is_risky[known] == 1
        check_ranking(labels, logits[known], draft.description.is_reversed, draft.origin.proved_rows > 0)
        validation = curves(labels, logits[known])
        for name in draft.inputs:
            found = observed(draft.column[name], cells[name], labels)
            bands[name] = tuple(band for band in found if band.rows >= _LEAST_ROWS_IN_A_BAND)

    rows = background_of(draft.encoded(sample.cells), logits, draft.logits)
    background = {name: values_in(column) for name, column in rows.items()}
    description = replace(
        draft.description, background=background, background_risks=tuple(draft.risks(draft.logits(rows)).tolist())
    )
    model = Wrapped(description, draft.predictor)

    most = min(model.most_rows_shared, _MOST_CELLS_SHARED // len(model.inputs))
    shared = np.arange(len(logits)) if model.origin.scale else _some_rows(logits, most)
    shares = dict(
        zip(model.inputs, model.contributions({n: sample.cells[n][shared] for n in model.inputs}).T, strict=True)
    )
    rest = float(np.mean(logits[shared] - sum(shares.values())))
    # Sampled shares are against the background already, which is nearer to the average than these few rows are.
    average = dict.fromkeys(shares, 0.0) if model.origin.shares == "sampled" else references.average(shares)
    typical = references.typical(shares)
    if model.predictor.uses_tables(len(shared)):
        typical = _exact_medians(model, {name: sample.cells[name][shared] for name in model.inputs}, shares)
    stored: dict[ReferenceName, Reference] = {"average": average, "typical": typical}
    stored = {name: found | {DECISION: rest + sum(found.values())} for name, found in stored.items()}
    if borderline := model.borderline(sample.cells, model.cutoff):
        stored["borderline"] = borderline

    training = replace(
        description.training,
        rows=int(known.sum()),
        risky_rows=0 if is_risky is None else int(np.nansum(is_risky)),
        table_hash=table_hash(cells, cells),
        validation=validation,
        risks=percentiles_of(model.risks(logits)),
        importance={name: float(np.abs(column - average[name]).mean()) for name, column in shares.items()},
        observed=bands,
    )
    return Wrapped(replace(description, references=stored, training=training), draft.predictor)
