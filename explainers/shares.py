"""Factors: the features, ranked by their share of the decision."""

from collections.abc import Mapping
from dataclasses import dataclass

from .scoring import NEGLIGIBLE, Case, Reason, Scorer, Side, Verdict, reason


def ranked(shares: Mapping[str, float], first: Side) -> tuple[Reason, ...]:
    """One side and then the other, each strongest first, without what makes no difference."""
    reasons = [reason(node, share) for node, share in shares.items() if abs(share) > NEGLIGIBLE]
    return tuple(sorted(reasons, key=lambda r: (r.side != first, -abs(r.contribution))))


def factors(scorer: Scorer, case: Case) -> tuple[Reason, ...]:
    """The features that moved the logit, those on the deciding side first."""
    shares = scorer.model.shares_of(case, scorer.reference)
    return ranked({name: shares[name] for name in scorer.model.inputs}, scorer.verdict(case).side)


@dataclass(frozen=True)
class Reconciliation:
    reference: Verdict
    largest: tuple[Reason, ...]
    others: int
    rest: float
    verdict: Verdict


def reconcile(scorer: Scorer, case: Case, shown: int = 8) -> Reconciliation:
    """The reference's logit, the largest shares and the rest, which add up to the case's logit."""
    by_size = sorted(factors(scorer, case), key=lambda factor: -abs(factor.contribution))
    rest = by_size[shown:]
    total = sum(factor.contribution for factor in rest)
    return Reconciliation(scorer.reference_verdict, tuple(by_size[:shown]), len(rest), total, scorer.verdict(case))
