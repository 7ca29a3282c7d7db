"""What another version of the policy would decide for the open case, and why."""

from dataclasses import replace
from datetime import date

from ....explainers import shares
from ....explainers.contrast import contrast
from ....explainers.population import PRINCIPAL_REASONS
from ....explainers.unfamiliar import unfamiliar_values
from ....models.cases.scales import off_scale
from ....models.policy.policy import Version
from ...dialogue.context import Context
from ...dialogue.refusals import Unanswerable
from ..answer import Answer
from .outcomes import claims_of, outcome


def by_versions(context: Context, named: list[Version]) -> list[Answer]:
    """The named versions, then the real decision, and then today's version if that is yet another."""
    versions, answers = dict.fromkeys([*named, context.version, context.policy.today]), list[Answer]()
    is_overruled = not context.state.what_ifs and context.decided.by != "policy"
    for version in versions:
        is_supposed = version is not context.version or (version in named and is_overruled)
        if is_supposed:
            answers += _supposed(context, version, version in named or named == [context.version])
        if version is context.version:
            answers.append(outcome(context, with_risk=not is_supposed))
    if len(named) == 1:
        answers[0] = replace(answers[0], truths=claims_of(context.under(named[0]).ruling.outcome))
    table = [
        {"version": version.name, "outcome": ruling.outcome, "risk": ruling.risk}
        | {"rules": ";".join(result.rule.name for result in ruling.fired)}
        for version in versions
        for ruling in [context.under(version).ruling]
    ]
    return [*answers[:-1], replace(answers[-1], table=table)]


def _supposed(context: Context, version: Version, with_factors: bool) -> list[Answer]:
    """Its reasons stay out of the turn's `reasons` and `factors`, which are those of the real decision."""
    if absent := version.lacking(context.record.values):
        raise Unanswerable("version_lacks_columns", name=version.name, absent=absent, is_of_many=False)
    other = context.under(version)
    ruling, case, scorer = other.ruling, other.case, other.scorer
    # An approval is explained only where the model at hand would not have given it.
    is_on_the_risk = ruling.band == ruling.outcome and (ruling.band, context.ruling.band) != ("approved", "approved")
    factors = shares.principal(scorer, case)[:PRINCIPAL_REASONS] if is_on_the_risk and with_factors else ()
    fired_here = [result.rule.name for result in context.ruling.fired]
    results = {result.rule.name: result.outcome for result in ruling.results}
    facts = {
        "ruling": ruling,
        "case": case,
        "is_later": bool(version.starts and version.starts > date.today()),
        "is_another": version is not context.version,
        "standings": [standing for standing in other.standings if standing.result in ruling.fired],
        "lacking": [name for name in fired_here if name not in results],
        "lifted": [name for name in fired_here if results.get(name) == "approved"],
        "factors": factors,
        "contrasts": {factor.node: contrast(scorer, case, factor.node) for factor in factors},
    }
    return [Answer("versus_case", facts, context=other), *_warnings(context, other)]


def _warnings(context: Context, other: Context) -> list[Answer]:
    """On the columns that only the other version scores. The reply itself warns of the rest."""
    values = {name: value for name, value in other.case.items() if name not in context.model.inputs}
    scaled = off_scale(other.scoring, {name: [value] for name, value in values.items()})
    found = [column for name, column in scaled.items() if name not in other.resources.accepted]
    odd = unfamiliar_values(other.scoring, values)
    return [
        *[Answer("off_scale", {"found": found, "withheld": ""}, context=other)] * bool(found),
        *[Answer("oddities", {"oddities": odd, "is_of_many": False}, context=other)] * bool(odd),
    ]
