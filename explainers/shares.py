"""Factors: the features, ranked by their share of the decision."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice, takewhile

from ..models.columns.column import Value
from . import reason_codes
from .scoring import NEGLIGIBLE, Case, Reason, Scorer, Side, Verdict, reason

TRIVIAL = 0.05
"""A share, in logits, that moves no risk by much more than a point."""
_TRIVIAL_BESIDE_THE_LARGEST = 0.03


def ranked(shares: Mapping[str, float], first: Side) -> tuple[Reason, ...]:
    """One side and then the other, each strongest first, without what makes no difference."""
    reasons = [reason(node, share) for node, share in shares.items() if abs(share) > NEGLIGIBLE]
    return tuple(sorted(reasons, key=lambda r: (r.side != first, -abs(r.contribution))))


def factors(scorer: Scorer, case: Case) -> tuple[Reason, ...]:
    """The features that moved the logit, those on the deciding side first."""
    shares = scorer.model.shares_of(case, scorer.reference)
    return ranked({name: shares[name] for name in scorer.model.inputs}, scorer.verdict(case).side)


def principal(scorer: Scorer, case: Case, side: Side | None = None) -> tuple[Reason, ...]:
    """The factors of one side, by default the deciding one, that are worth stating. At least one always is.

    Harms that share a reason code weigh together, and the largest of them stands for all.
    """
    side, groups = side or scorer.verdict(case).side, defaultdict[object, list[Reason]](list)
    for factor in (factor for factor in factors(scorer, case) if factor.side == side):
        keys = reason_codes.groups(scorer.model, factor.node) if side == "risky" else {}
        key = keys and keys.get(reason_codes.fit_of(scorer.model, factor.node, case.get(factor.node)))
        groups[key or factor].append(factor)
    sizes = {group[0]: abs(sum(factor.contribution for factor in group)) for group in groups.values()}
    found = sorted(sizes, key=lambda factor: -sizes[factor])
    floor = max(TRIVIAL, _TRIVIAL_BESIDE_THE_LARGEST * max(sizes.values(), default=0))
    # The test calls the model, so it is put only to factors that could still be stated.
    fair = (factor for factor in found if side == "safe" or not is_beaten_only_by_a_gap(scorer, case, factor.node))
    return (*([*islice(fair, 1)] or found[:1]), *takewhile(lambda factor: sizes[factor] >= floor, fair))


def is_beaten_only_by_a_gap(scorer: Scorer, case: Case, name: str) -> bool:
    """Whether a gap in this column would lower the case's risk, and no other value would.

    Where cases with a gap did best, even a clean record lies above the average. It is no reason to give for a decline.
    """
    model, profile = scorer.model, scorer.model.profiles[name]
    if not profile.missing or case.get(name) is None:
        return False
    values: list[Value] = [*profile.counts]
    if model.column[name].is_numeric:
        values = [*{*model.column[name].code_numbers, *profile.percentiles, *model.turning_points(name)}]
    now, with_a_gap, *others = model.varying(case)(name, [case[name], None, *values])
    return bool(with_a_gap < now - NEGLIGIBLE <= min(others))


@dataclass(frozen=True)
class Reconciliation:
    reference: Verdict
    largest: tuple[Reason, ...]
    others: int
    rest: float
    """The sum of the shares that are not among the `largest`. `others` counts them."""
    verdict: Verdict


def reconcile(scorer: Scorer, case: Case, shown: int = 8) -> Reconciliation:
    """The reference's logit, the largest shares and the rest, which add up to the case's logit."""
    by_size = sorted(factors(scorer, case), key=lambda factor: -abs(factor.contribution))
    rest = by_size[shown:]
    total = sum(factor.contribution for factor in rest)
    return Reconciliation(scorer.reference_verdict, tuple(by_size[:shown]), len(rest), total, scorer.verdict(case))
