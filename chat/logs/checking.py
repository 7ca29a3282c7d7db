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


class Entry(msgspec.Struct):
    time: str
    agent: str | None
    case: str | None
    model: str
    options: _Options
    text: str
    answer: str
    risk: float | None
    risky: bool | None
    inputs: dict[str, float | str | None] | None
    what_ifs: list[Change]
    claims: list[_Claim]
    reference: dict[str, float] | None
    values: dict[str, float | str] | None = None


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


def _causal_disagreement(entry: Entry, model: Causal) -> str | None:
    outcome, cutoff = (
        situation_after(model, entry.inputs or {}, entry.what_ifs).values[model.outcome],
        entry.options.cutoff,
    )
    is_same = model.outcome in (entry.values or {}) and are_close(outcome, (entry.values or {})[model.outcome])
    is_same &= cutoff is None or (_close(outcome, entry.risk) and (float(outcome) > cutoff) == entry.risky)
    return None if is_same else "its decision"


def _disagreement(entry: Entry, model: RiskModel) -> str | None:
    """The part of a logged turn that the model does not reproduce, if any."""
    inputs, cutoff = entry.inputs or {}, entry.options.cutoff
    reference = entry.reference or model.references[entry.options.reference]
    scorer = Scorer(model, cutoff or model.cutoff, entry.options.reference, reference)
    verdict = scorer.verdict(apply_changes(model, inputs, entry.what_ifs))
    if not _close(verdict.risk, entry.risk) or verdict.risky != entry.risky:
        return "its decision"
    for claim in entry.claims:
        shares = model.shares_of(claim.values, reference)
        found = [why(scorer, claim.values, model.parent[node], entry.options.ssc) for node in list(claim.reasons)[:1]]
        reasons = {reason.node: reason.contribution for one in found for reason in (*one.reasons, *one.left_out)}
        for given, computed in ((claim.reasons, reasons), (claim.factors, shares)):
            if not all(_close(size, computed.get(node)) for node, size in given.items()):
                return "its reasons"
    return None


def _fault_in(entry: Entry, model: Model) -> str | None:
    if model.causal:
        return _causal_disagreement(entry, model.causal)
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
        elif model and (entry := entry_of(number, record)).inputs is not None:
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
