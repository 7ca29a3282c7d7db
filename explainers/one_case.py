"""The explainers of one case for Python, which take a policy's scorer as they take a model's."""

import math
from dataclasses import dataclass, replace

from ..models.policy.file import Outcome
from ..models.policy.policy import Ruling
from ..models.policy.recorded import decided
from ..models.protocol import DECISION
from . import advice, effect, shares, ssc
from .plans import Advice
from .scoring import Case, PolicyScorer, Reason, Scorer
from .search_space import Goal


@dataclass(frozen=True, kw_only=True)
class PolicyWhy(ssc.Why):
    """These fields are as in a turn's JSON."""

    outcome: Outcome
    version: str
    rules: tuple[str, ...]
    recorded_outcome: Outcome | None


@dataclass(frozen=True)
class PolicyComparison(effect.Comparison):
    version: str
    """The one that decided the first case. Both risks are by its model."""
    outcomes: tuple[Outcome, Outcome]
    """What the policy gives each case, by the version that decided it."""


def _deciding_rules(ruling: Ruling) -> tuple[Reason, ...]:
    return tuple(Reason(result.rule.name, "risky", math.nan) for result in ruling.deciding)


def why(scorer: Scorer, case: Case, node: str = DECISION, form: ssc.Form = "centred") -> ssc.Why:
    """The few arguments that explain the decision, or one concept or feature.

    Under a policy, the rules that gave the outcome come first, and the model's arguments only if the band gave it too.
    """
    if not isinstance(scorer, PolicyScorer):
        return ssc.why(scorer, case, node, form)
    policy, version, values = scorer.read(case)
    by_version, typed = scorer.under(version, values)
    ruling = version.ruling(typed)
    fired = tuple(result.rule.name for result in ruling.fired)
    if node not in version.model.parent and any(rule.name == node for rule in version.rules):
        found = ssc.Why(node, "risky" if node in fired else None)
    elif node != DECISION:
        found = ssc.why(by_version, typed, node, form)
    else:
        found = ssc.why(by_version, typed, node, form) if ruling.band == ruling.outcome else ssc.Why(node, "risky")
        found = replace(found, because=_deciding_rules(ruling) + found.because)
    recorded = decided(policy, ruling, typed).recorded
    return PolicyWhy(
        **vars(found), outcome=ruling.outcome, version=version.name, rules=fired, recorded_outcome=recorded
    )


def factors(scorer: Scorer, case: Case) -> tuple[Reason, ...]:
    """The features that moved the logit, those on the deciding side first. Under a policy, rules come as in `why`."""
    if not isinstance(scorer, PolicyScorer):
        return shares.factors(scorer, case)
    _, version, values = scorer.read(case)
    by_version, typed = scorer.under(version, values)
    ruling = version.ruling(typed)
    return _deciding_rules(ruling) + (shares.factors(by_version, typed) if ruling.band == ruling.outcome else ())


def recourse(
    scorer: Scorer,
    case: Case,
    only: tuple[str, ...] = (),
    exclude: tuple[str, ...] = (),
    most: int = 3,
    margin: float = 0.0,
) -> Advice:
    """Up to `most` plans that take the risk `margin` past the cut-off, within the dictionary's limits.

    The first is a counter-offer, if the model has negotiable columns and there is one. The rest have the fewest
    changes. Under a policy, plans lead to approval by today's version, and a case that it approves gets none.
    """
    rules, is_under_a_policy = (), isinstance(scorer, PolicyScorer)
    if isinstance(scorer, PolicyScorer):
        policy, _, values = scorer.read(case)
        (scorer, case), rules = scorer.under(policy.today, values), policy.today.rules
        if policy.today.ruling(case).outcome == "approved":
            return Advice(scorer.verdict(case), ())
    advice.check_margin(margin, scorer.cutoff)
    is_safer = is_under_a_policy or scorer.verdict(case).risky
    goal = Goal(advice.past_the_cutoff(scorer.cutoff, margin, is_safer), is_safer, (), rules)
    return advice.advice_toward(goal, scorer, case, advice.allowed_columns(scorer, only, exclude), most)


def compare(scorer: Scorer, first: Case, second: Case) -> effect.Comparison:
    """What makes two cases' risks differ."""
    if not isinstance(scorer, PolicyScorer):
        return effect.compare(scorer, first, second)
    (_, version, values), (other_policy, other_version, other_values) = scorer.read(first), scorer.read(second)
    by_version, typed = scorer.under(version, values)
    same_version = next(each for each in other_policy.versions if each.name == version.name)
    found = effect.compare(by_version, typed, scorer.under(same_version, other_values)[1])
    outcomes = version.ruling(typed).outcome, other_version.ruling(other_version.case(other_values)).outcome
    return PolicyComparison(**vars(found), version=version.name, outcomes=outcomes)
