"""What figures about many cases count: whose decisions, which version's risks, and which dates."""

from typing import Any

import numpy as np

from ...explainers.cohorts import OUTCOME, OVERRIDE, PREDICTION, REASON, RISK, RULE
from ...explainers.periods import PERIODS
from ...explainers.portfolio import REFERRED, UNDECIDED
from ...models.policy.file import OUTCOMES
from ..commands.base import Command
from ..commands.many_cases import Count
from ..commands.policy import Versus
from ..dialogue.context import Context
from .answer import Answer
from .members import Cohort, cohort_of, months_if_named

_BASIS_OF_A_COLUMN = {OUTCOME: "outcomes", REASON: "outcomes", RISK: "risks", OVERRIDE: "overrides"}


def _directions(context: Context, cohort: Cohort) -> dict[str, Any]:
    """How many overrides went from each outcome to each other one.

    "Overturned declines" may mean either way, so a filter on the outcome is lifted.
    """
    if not any(found.feature == OVERRIDE and (found.op == "=") == (found.value == "yes") for found in cohort.where):
        return {}
    if cohort.join == "and" and not cohort.group.parts:
        cohort = cohort_of(context, cohort.group.without([OUTCOME, OVERRIDE]), may_be_empty=True)
    portfolio, size = cohort.portfolio, len(OUTCOMES)
    rows = cohort.rows[portfolio.overrides[cohort.rows] == 1]
    counts = np.bincount(portfolio.given[rows] * size + portfolio.outcomes[rows]).tolist()
    moves = [(OUTCOMES[at // size], OUTCOMES[at % size], count) for at, count in enumerate(counts) if count]
    return {"among": cohort, "count": len(rows), "moves": moves[::-1]} if moves else {}


def with_its_basis(context: Context, command: Command, answers: list[Answer]) -> list[Answer]:
    """The answers and, after one about many cases, a remark on what it counts, where that could be in doubt."""
    last, held = answers[-1], command.arguments
    if not isinstance(cohort := last.facts.get("cohort"), Cohort):
        return answers
    named, portfolio = held.columns - set(context.model.column), cohort.portfolio
    basis = {*last.basis, *(_BASIS_OF_A_COLUMN[name] for name in named & set(_BASIS_OF_A_COLUMN))}
    is_of_outcomes = "outcomes" in basis and (context.resources.has_real_decisions or OUTCOME in named)
    is_of_outcomes &= not isinstance(command, Versus)  # It counts no real outcomes, even if they pick its cases.
    outcomes, overrides = portfolio.outcomes[cohort.rows], portfolio.overrides[cohort.rows] == 1
    recorded = np.full(cohort.size, UNDECIDED) if portfolio.recorded is None else portfolio.recorded[cohort.rows]
    versions = portfolio.versions_of(cohort.rows)
    facts = {
        "basis": basis if is_of_outcomes else basis - {"outcomes"},
        "has_records": portfolio.recorded is not None,
        "by_the_policy": int(((recorded == UNDECIDED) & (outcomes != UNDECIDED)).sum()),
        "undecided": int((outcomes == UNDECIDED).sum()),
        "overrides": int(overrides.sum()),
        "after_a_referral": int((overrides & (portfolio.given[cohort.rows] == REFERRED)).sum()),
        "directions": _directions(context, cohort) if isinstance(command, Count) and not command.changes else {},
        "versions": [version.name for version in versions],
        "too_early": int((portfolio.given[cohort.rows] == UNDECIDED).sum()),
        "is_of_sides": PREDICTION in named and context.resources.has_real_decisions,
        "is_by_rule": RULE in held.splits,
        "date_column": context.resources.date_column if named & set(PERIODS) else "",
        "months": [] if cohort.size else months_if_named(context, cohort),
    }
    return [*answers, Answer("basis", facts, is_about_case=False, context=last.context)]
