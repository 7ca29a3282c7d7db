"""Verifying a log: its chain of hashes and, given the model, its decisions and reasons."""

import math
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import msgspec

from ...explainers.causal_summaries import situation_after
from ...explainers.scoring import Scorer
from ...explainers.ssc import Form, why
from ...explainers.what_if import Change, apply_changes
from ...models.base.documents import convert, parse_json
from ...models.base.errors import InputError, quoted
from ...models.columns.column import Column
from ...models.columns.domains import are_close
from ...models.origin import BOOSTERS, SAME_SHARE
from ...models.policy.file import PolicyFile, VersionFile
from ...models.policy.policy import Version
from ...models.protocol import Causal, Model, ReferenceName, RiskModel
from .chains import Chain
from .links import Links, marks_of

_ROUNDING = 1e-9


class _Options(msgspec.Struct):
    cutoff: float | None
    ssc: Form
    reference: ReferenceName


class _Claim(msgspec.Struct):
    """Reasons and factors that an answer gave, with the case that they were computed from."""

    values: dict[str, float | str | None]
    reasons: dict[str, float]
    factors: dict[str, float]
    version: str = ""
    reference: ReferenceName | dict[str, float] = "average"
    """Under a policy, the hash of the version that gave them, and its reference."""


class _RuledBy(msgspec.Struct):
    """What a policy's version made of a case, as `logged_ruling` writes it."""

    hash: str
    version: str
    outcome: str
    rules: list[str]
    columns: list[Column]
    supposed: dict[str, float | str | None] | None


class _Evaluation(msgspec.Struct):
    """A case's values, and what the model made of them."""

    case: str | None
    inputs: dict[str, float | str | None] | None
    what_ifs: list[Change]
    risk: float | None
    risky: bool | None
    values: dict[str, float | str] | None = None
    policy: _RuledBy | None = None


class LoggedPart(msgspec.Struct):
    case: str | None
    hypothetical: bool
    answer: str
    other_cases: list[str]
    evaluations: list[_Evaluation]


class _Understood(msgspec.Struct):
    intents: list[str]
    case: str | None


class _Taken(msgspec.Struct):
    """A misread message, the commands that it came after, how it was read, and the alternative that was taken."""

    text: str
    after: list[str]
    read_as: list[str]
    commands: list[str]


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
    taken: _Taken | None = None
    outcome: str | None = None
    rules: list[str] | None = None

    @property
    def moment(self) -> datetime:
        return datetime.fromisoformat(self.time).astimezone()

    @property
    def evaluations(self) -> list[_Evaluation]:
        of_parts = [evaluation for part in self.parts for evaluation in part.evaluations]
        return [evaluation for evaluation in (self, *of_parts) if evaluation.inputs is not None]


def entry_of(number: int, record: str) -> Entry:
    entry = convert(parse_json(record, f"turn {number}"), Entry, f"turn {number}")
    try:
        _ = entry.moment
    except ValueError:
        raise InputError(f"turn {number} is not valid: its time cannot be read.") from None
    return entry


@dataclass
class Verification:
    turns: int = 0
    recomputed: int = 0
    of_other_models: int = 0
    links: Links = field(default_factory=Links)


def _close(first: Any, second: Any, tolerance: float = _ROUNDING) -> bool:
    return first == second or (None not in (first, second) and math.isclose(first, second, abs_tol=tolerance))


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
    return None if all(_holds(claim, scorer, entry.options.ssc) for claim in entry.claims) else "its reasons"


def _holds(claim: _Claim, scorer: Scorer, form: Form) -> bool:
    shares = scorer.model.shares_of(claim.values, scorer.reference)
    found = [why(scorer, claim.values, scorer.model.parent[node], form) for node in list(claim.reasons)[:1]]
    reasons = {reason.node: reason.contribution for one in found for reason in (*one.reasons, *one.left_out)}
    # Notices in bulk take a booster's shares from tables, and here its library gives them.
    is_a_booster = scorer.model.origin and scorer.model.origin.library in BOOSTERS
    pairs, tolerance = ((claim.reasons, reasons), (claim.factors, shares)), SAME_SHARE if is_a_booster else _ROUNDING
    return all(_close(size, computed.get(node), tolerance) for given, computed in pairs for node, size in given.items())


def _policy_disagreement(entry: Entry, versions: dict[str, VersionFile]) -> str | None:
    """The same for a turn under a policy. Each case's own version decides, whichever have been added since."""
    cases = []
    for logged in entry.evaluations:
        if (ruled := logged.policy) is None or ruled.hash not in versions:
            return f"what version {quoted(ruled and ruled.version)} gave then, as that version has been changed"
        file = versions[ruled.hash]
        version = Version(file, file.model.column | {column.name: column for column in ruled.columns}, {}, "the log")
        cases.append(case := (ruled.supposed if logged.what_ifs else logged.inputs) or {})
        ruling = version.ruling(case)
        given = ruling.band != "approved", ruling.outcome, {result.rule.name for result in ruling.fired}
        if not _close(ruling.risk, logged.risk) or given != (logged.risky, ruled.outcome, set(ruled.rules)):
            return "its decision"
    if entry.policy and (entry.outcome, entry.rules) != (entry.policy.outcome, entry.policy.rules):
        return "its decision"
    if any(claim.values not in cases for claim in entry.claims):
        return "its reasons from its cases' values"
    for claim in entry.claims:
        model, reference = (file := versions[claim.version]).model, claim.reference
        reference = model.references[reference] if isinstance(reference, str) else reference
        if not _holds(claim, Scorer(model, file.approve_up_to, entry.options.reference, reference), entry.options.ssc):
            return "its reasons"
    return None


def _answered_by(entry: Entry, model: Model | PolicyFile) -> Model | PolicyFile | None:
    """The given model or policy, if it answered the turn, or else the policy's model that answered it alone."""
    if not isinstance(model, PolicyFile):
        return model if model.hash == entry.model else None
    known = {key for version in model.versions for key in (version.hash, version.name)}
    if any(logged.policy and {logged.policy.hash, logged.policy.version} & known for logged in entry.evaluations):
        return model
    return next((version.model for version in model.versions if version.model.hash == entry.model), None)


def _fault_in(entry: Entry, model: Model | PolicyFile) -> str | None:
    for part in entry.parts:
        used = [(logged.case, bool(logged.what_ifs)) for logged in part.evaluations] or [(None, False)]
        if used[0] != (part.case, part.hypothetical):
            return "a part from the case that it is labelled with"
    if isinstance(model, PolicyFile):
        return _policy_disagreement(entry, {version.hash: version for version in model.versions})
    if model.causal:
        is_same = all(_causal_model_gives(logged, model.causal, entry.options.cutoff) for logged in entry.evaluations)
        return None if is_same else "its decision"
    return _disagreement(entry, model.scoring) if model.scoring else None


def _recompute(number: int, entry: Entry, model: Model | PolicyFile, found: Verification) -> None:
    answering = _answered_by(entry, model)
    found.of_other_models += answering is None
    found.recomputed += answering is not None
    try:
        differing = _fault_in(entry, answering) if answering else None
    except (InputError, LookupError, TypeError):
        differing = "the values that it holds"
    found.links.note(differing and f"Turn {number}: the model does not give {differing}.")


def verify(chain: Chain, model: Model | PolicyFile | None = None) -> Verification:
    found, erasures = Verification(), chain.erasure_count()
    for number, record, stored_hash in chain.rows():
        is_linked = found.links.follow((number, record, stored_hash), marks := marks_of(record))
        found.turns += marks.erasure is None
        if model and is_linked and marks.is_a_turn and (entry := entry_of(number, record)).evaluations:
            _recompute(number, entry, model, found)
    return found if chain.erasure_count() == erasures else verify(chain, model)
