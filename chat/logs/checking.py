"""Verifying a log: its chain of hashes and, given the model, its decisions and reasons."""

import math
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from ...explainers.causal_summaries import situation_after
from ...explainers.scoring import Scorer
from ...explainers.ssc import Form, why
from ...explainers.what_if import Change, apply_changes
from ...models.base.documents import convert, parse_json
from ...models.base.errors import InputError
from ...models.columns.domains import are_close
from ...models.protocol import Causal, Model, ReferenceName, RiskModel
from .writing import FIRST_LINK, link, rows_of

_MOST_FAULTS = 20


class _Options(msgspec.Struct):
    cutoff: float | None
    ssc: Form
    reference: ReferenceName


class _Claim(msgspec.Struct):
    """Reasons and factors that an answer gave, with the case that they were computed from."""

    values: dict[str, float | str | None]
    reasons: dict[str, float]
    factors: dict[str, float]


class _Evaluation(msgspec.Struct):
    """A case's values, and what the model made of them."""

    case: str | None
    inputs: dict[str, float | str | None] | None
    what_ifs: list[Change]
    risk: float | None
    risky: bool | None
    values: dict[str, float | str] | None = None


class LoggedPart(msgspec.Struct):
    case: str | None
    hypothetical: bool
    answer: str
    other_cases: list[str]
    evaluations: list[_Evaluation]


class _Understood(msgspec.Struct):
    intents: list[str]
    case: str | None


class Entry(_Evaluation, kw_only=True):
    """A turn. Its own case and values are those that its last request left."""

    time: str
    agent: str | None
    model: str
    options: _Options
    text: str
    understood: _Understood
    answer: str
    claims: list[_Claim]
    reference: dict[str, float] | None
    commands: list[str] = []
    """Release 0.1 logged none."""
    parts: list[LoggedPart] = []
    """Releases 0.1 and 0.2 logged none."""

    @property
    def evaluations(self) -> list[_Evaluation]:
        of_parts = [evaluation for part in self.parts for evaluation in part.evaluations]
        return [evaluation for evaluation in (self, *of_parts) if evaluation.inputs is not None]


def entry_of(number: int, record: str) -> Entry:
    entry = convert(parse_json(record, f"turn {number}"), Entry, f"turn {number}")
    try:
        datetime.fromisoformat(entry.time).astimezone()
    except ValueError:
        raise InputError(f"turn {number} is not valid: its time cannot be read.") from None
    return entry


@dataclass
class Verification:
    turns: int = 0
    recomputed: int = 0
    of_other_models: int = 0
    last_hash: str = FIRST_LINK
    faults: list[str] = field(default_factory=list)


def _close(first: Any, second: Any) -> bool:
    return first == second or (None not in (first, second) and math.isclose(first, second, abs_tol=1e-9))


def _causal_model_gives(logged: _Evaluation, model: Causal, cutoff: float | None) -> bool:
    outcome = situation_after(model, logged.inputs or {}, logged.what_ifs).values[model.outcome]
    is_same = model.outcome in (logged.values or {}) and are_close(outcome, (logged.values or {})[model.outcome])
    return is_same and (cutoff is None or (_close(outcome, logged.risk) and (float(outcome) > cutoff) == logged.risky))


def _disagreement(entry: Entry, model: RiskModel) -> str | None:
    """What the model does not reproduce of a logged turn, if anything."""
    reference = entry.reference or model.references[entry.options.reference]
    scorer = Scorer(model, entry.options.cutoff or model.cutoff, entry.options.reference, reference)
    cases = [apply_changes(model, logged.inputs or {}, logged.what_ifs) for logged in entry.evaluations]
    for logged, verdict in zip(entry.evaluations, map(scorer.verdict, cases), strict=True):
        if not _close(verdict.risk, logged.risk) or verdict.risky != logged.risky:
            return "its decision"
    if entry.parts and any(claim.values not in cases for claim in entry.claims):
        return "its reasons from its cases' values"
    for claim in entry.claims:
        shares = model.shares_of(claim.values, reference)
        found = [why(scorer, claim.values, model.parent[node], entry.options.ssc) for node in list(claim.reasons)[:1]]
        reasons = {reason.node: reason.contribution for one in found for reason in (*one.reasons, *one.left_out)}
        for given, computed in ((claim.reasons, reasons), (claim.factors, shares)):
            if not all(_close(size, computed.get(node)) for node, size in given.items()):
                return "its reasons"
    return None


def _fault_in(entry: Entry, model: Model) -> str | None:
    for part in entry.parts:
        used = [(logged.case, bool(logged.what_ifs)) for logged in part.evaluations] or [(None, False)]
        if used[0] != (part.case, part.hypothetical):
            return "a part from the case that it is labelled with"
    if model.causal:
        is_same = all(_causal_model_gives(logged, model.causal, entry.options.cutoff) for logged in entry.evaluations)
        return None if is_same else "its decision"
    return _disagreement(entry, model.scoring) if model.scoring else None


def verify(path: str | Path, model: Model | None = None) -> Verification:
    found, expected = Verification(), 1
    model_hash = model and model.hash
    for number, record, stored_hash in rows_of(path):
        fault = None
        if number != expected:
            fault = f"Turn {expected} is missing: the next is turn {number}."
        elif link(found.last_hash, number, record) != stored_hash:
            fault = f"Turn {number} does not match its hash: it was edited or moved."
        elif model and (entry := entry_of(number, record)).evaluations:
            found.of_other_models += entry.model != model_hash
            found.recomputed += entry.model == model_hash
            try:
                differing = _fault_in(entry, model) if entry.model == model_hash else None
            except (InputError, LookupError, TypeError):
                differing = "the values that it holds"
            fault = differing and f"Turn {number}: the model does not give {differing}."
        found.faults += [fault] if fault and len(found.faults) < _MOST_FAULTS else []
        found.turns, found.last_hash, expected = found.turns + 1, stored_hash, number + 1
    if found.of_other_models and not found.recomputed:
        found.faults.append("No turn in this log was answered by that model: their model hashes differ.")
    return found
