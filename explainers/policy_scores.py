"""Outcomes and reasons of many cases at once, each by the version that decided it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..models.cases.typed import Cases
from ..models.policy.cases import rows_by_version
from ..models.policy.file import OUTCOMES
from ..models.policy.policy import Policy, RuleResult, Version
from ..models.policy.recorded import NO_DECISION, NOT_RECORDED, is_by_a_person, recorded_outcomes
from ..models.protocol import ReferenceName
from .bulk import top_factors
from .scoring import Scorer

_STATES = 4
"""What a rule gives, as its place in `OUTCOMES`, or 3 where it gives an outcome while it is undecided."""


def scorer_of(
    policy: Policy, version: Version, reference: ReferenceName | None, cases: Callable[[], Cases | None]
) -> Scorer:
    """The version's model with `approve_up_to` as its cut-off. A borderline reference is among the version's cases."""
    among = cases() if reference == "borderline" and version.approve_up_to != version.model.cutoff else None
    if among is not None:
        rows = rows_by_version(policy, among.cells, among.rows).get(version, np.arange(among.rows))
        among = Cases(version.cells(among.take(rows)), len(rows))
    return Scorer.of(version.model, version.approve_up_to, reference, among)


@dataclass(frozen=True)
class Rulings:
    """What one version makes of its rows. Rows on which the rules come out alike share a pattern."""

    version: Version
    rows: np.ndarray
    cells: dict[str, Any]
    logits: np.ndarray
    outcomes: np.ndarray
    patterns: np.ndarray
    fired: list[tuple[RuleResult, ...]]
    """For each pattern."""
    reasons: np.ndarray
    """For each rank and row, the position in `named` of that reason, or -1."""
    named: list[RuleResult | str]


def _patterns(
    version: Version, cells: Mapping[str, Any], count: int
) -> tuple[np.ndarray, list[tuple[RuleResult, ...]]]:
    states, patterns = [], np.zeros(count, np.int64)
    for number, rule in enumerate(version.rules, 1):
        levels = rule.levels(truths := rule.truths(cells))
        states.append(np.broadcast_to(np.maximum(levels, 3 * (np.isnan(truths) & (levels > 0)), dtype=np.int8), count))
        patterns *= _STATES
        patterns += states[-1]
        patterns = patterns if number % 16 else pd.factorize(patterns)[0]  # Before the integers overflow.
    patterns, distinct = pd.factorize(patterns)
    examples = np.zeros(len(distinct), int)
    examples[patterns] = np.arange(count)
    results = [
        [
            RuleResult(rule, OUTCOMES[rule.levels(np.array([np.nan]))[0] if state == 3 else state], state == 3)
            for state in range(_STATES)
        ]
        for rule in version.rules
    ]
    by_rule = [state[examples].tolist() for state in states]
    return patterns, [
        tuple(result[state[at]] for result, state in zip(results, by_rule, strict=True) if state[at])
        for at in range(len(distinct))
    ]


def rulings_of(version: Version, scorer: Scorer, rows: np.ndarray, cells: dict[str, Any], count: int) -> Rulings:
    logits, factors = top_factors(scorer, cells, count)
    (patterns, fired), bands = _patterns(version, cells, len(rows)), version.bands(logits)
    worst = np.array([max((OUTCOMES.index(result.outcome) for result in some), default=0) for some in fired], np.int8)
    outcomes = np.maximum(worst[patterns], bands)
    named: dict[RuleResult | str, int] = {name: at for at, name in enumerate(version.model.inputs)}
    leading = np.full((len(fired), count + 1), -1, np.int16)
    for pattern, some in enumerate(fired):
        deciding = [result for result in some if result.outcome == OUTCOMES[worst[pattern]]][:count]
        leading[pattern, : len(deciding)] = [named.setdefault(result, len(named)) for result in deciding]
    # The rules that gave the outcome come first. The model's factors follow only if the band gave it too.
    if len(ruled := np.flatnonzero((worst[patterns] == outcomes) & (outcomes > 0))):
        rules = leading[patterns[ruled]].T
        following = np.arange(count)[:, None] - (rules >= 0).sum(axis=0)
        later = np.where(bands[ruled] == outcomes[ruled], factors[np.maximum(following, 0), ruled], -1)
        factors[:, ruled] = np.where(following < 0, rules[:count], later)
    return Rulings(version, rows, cells, logits, outcomes, patterns, fired, factors, list(named))


def rulings(policy: Policy, scorer: Callable[[Version], Scorer], cases: Cases, reasons: int) -> list[Rulings]:
    """Those of each version that decides any of the cases. A case from before the first version is in none."""
    found = []
    for version, rows in rows_by_version(policy, cases.cells, cases.rows).items():
        taken = {name: cases.cells[name] for name in version.needed if name in cases.cells}
        taken = taken if len(rows) == cases.rows else {name: cells[rows] for name, cells in taken.items()}
        found.append(rulings_of(version, scorer(version), rows, version.cells(taken), reasons))
    return found


def gathered(found: list[Rulings], count: int, part: Callable[[Rulings], Any], absent: Any = -1) -> np.ndarray:
    """A figure of each version's rows, in the order of all the cases."""
    whole = np.full(count, absent)
    for some in found:
        whole[some.rows] = part(some)
    return whole


def _texts(
    found: list[Rulings], count: int, texts: Callable[[Rulings], list[str]], places: Callable[[Rulings], Any]
) -> pa.Array:
    """A column of texts, from each version's few distinct ones and each row's place among them, or -1."""
    every, whole = list[str](), np.empty(count, np.int32)
    for some in found:
        whole[some.rows] = np.where((place := places(some)) < 0, -1, np.add(place, len(every), dtype=np.int32))
        every += texts(some)
    return pa.array(every, pa.string()).take(pa.array(whole, mask=whole < 0))


def policy_scores(policy: Policy, found: list[Rulings], cases: Cases) -> pa.Table:
    """The columns that `score` writes."""
    count = cases.rows
    if (early := (outcomes := gathered(found, count, lambda some: some.outcomes, np.int8(-1))) < 0).any():
        raise policy.too_early(cases.id_at(row := int(early.argmax())), cases.cells[policy.date_column][row])

    def names(some: Rulings) -> list[str]:
        return [reason if isinstance(reason, str) else reason.rule.name for reason in some.named]

    def fired(some: Rulings) -> list[str]:
        return [";".join(result.rule.name for result in results) for results in some.fired]

    columns = {
        "id": pa.array(cases.ids),
        "risk": gathered(found, count, lambda some: some.version.model.risks(some.logits), np.nan),
        "decision": _texts(found, count, lambda _: ["low", "high"], lambda some: some.version.bands(some.logits) > 0),
        "outcome": pa.array(OUTCOMES).take(outcomes),
        "version": _texts(found, count, lambda some: [some.version.name], lambda _: 0),
        "rules": _texts(found, count, fired, lambda some: some.patterns),
    }
    for rank in range(len(found[0].reasons)):
        columns[f"reason_{rank + 1}"] = _texts(found, count, names, lambda some, rank=rank: some.reasons[rank])
    if policy.outcome_column in cases.cells:
        recorded, reasons = (
            recorded_outcomes(policy, cases.cells[policy.outcome_column]),
            cases.cells.get(policy.reason_column),
        )
        is_unknown = (recorded == NOT_RECORDED) | (recorded == NO_DECISION)
        is_personal = is_by_a_person(outcomes, recorded, reasons is not None and reasons.codes >= 0)
        columns["by_person"] = pa.array(is_personal, mask=is_unknown)
        columns["agrees"] = pa.array((recorded == outcomes) | is_personal, mask=is_unknown)
    return pa.table(columns)
