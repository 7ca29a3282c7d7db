"""The outcome of a case: as it was decided, and under what-ifs."""

from dataclasses import replace
from typing import Any

from ....explainers.outcome_sweep import OutcomeSweep
from ....explainers.what_if import other_roundings
from ....models.policy.file import OUTCOMES, Outcome
from ....models.policy.policy import Ruling
from ...commands.call import Open, Reopen, Status
from ...commands.changes import Reset, Undo, WhatIf
from ...commands.many_cases import Labels, Mistakes, OfOutcomes, Performance
from ...commands.one_case import Compare, Decision
from ...dialogue.context import Context
from .. import changes, charts, meta, reasons, record, truths
from ..answer import Answer, Route
from ..truths import truth


def claims_of(outcome: Outcome | None) -> truths.Truths:
    """A referred case has neither passed nor failed."""
    if outcome is None:
        return {}
    meant = {"referred": "referred", "fails": "declined", "passes": "approved", "enough": "approved"}
    denials: truths.Truths = {f"not {claim}": truth(outcome != named) for claim, named in meant.items()}
    claims: truths.Truths = {claim: truth(outcome == named) for claim, named in meant.items()}
    return denials | claims


def outcome(context: Context, with_risk: bool = False, is_named: bool = False, **fields: Any) -> Answer:
    """The outcome and what gave it. Unless it is the recorded one, it is said as what today's version would give."""
    recorded = context.as_decided
    is_supposed = bool(context.state.what_ifs) or recorded.version is not context.version
    facts = {"ruling": context.ruling, "decided": recorded.decided, "is_supposed": is_supposed, "with_risk": with_risk}
    facts |= {"id": context.state.case if is_named else None, "is_hypothetical": bool(context.state.what_ifs)}
    return Answer("outcome", facts, context=context, **fields)


def by_today(context: Context) -> list[Answer]:
    """Before advice or a what-if: the real outcome, if it was by another version or is not the policy's."""
    recorded = context.as_decided
    is_alike = recorded.version is context.version and recorded.decided.by == "policy"
    return [] if is_alike else [outcome(context)]


def beside_today(context: Context, answer: Answer) -> list[Answer]:
    """Add today's outcome where it would change a yes or no, and drop those: the question may be about either."""
    today = context.under(context.policy.today)
    if context.version is today.version:
        # Where the record is not the policy's, a question that speaks of today may be about either.
        is_overruled = context.decided.outcome not in (None, context.ruling.outcome)
        return [replace(answer, truths={"today": "", **answer.truths}) if is_overruled else answer]
    now = truths.of_a_risk(bool(today.is_risky)) | claims_of(today.ruling.outcome)
    agreed = {claim: held for claim, held in answer.truths.items() if now.get(claim) == held}
    if agreed == answer.truths and today.ruling.outcome == (context.decided.outcome or context.ruling.outcome):
        return [answer]
    # A claim and its denial go together, or the denial would be answered as its nearest opposite.
    if any(claim.startswith("not ") for claim in answer.truths.keys() - agreed.keys()):
        agreed.pop("passes", None)
        agreed.pop("fails", None)
    added = outcome(today, with_risk=True, is_about_case=False)
    return [replace(answer, truths=agreed), replace(added, facts=added.facts | {"is_record_said": True})]


def _claims_of_a_change(before: Ruling, after: Ruling, real: Outcome | None) -> truths.Truths:
    """A change helps if the outcome is better or, failing that, if fewer rules fire or the risk falls."""
    claims = truths.of_a_change(before.risk, after.risk, before.band != "approved", after.band != "approved")
    was, now = ((OUTCOMES.index(ruling.outcome), len(ruling.fired)) for ruling in (before, after))
    if was != now:
        claims |= {"for": truth(now < was), "against": truth(now > was), "matters": "yes"}
    claims = claims_of(after.outcome) | claims | claims_of(after.outcome)  # Denials come first.
    claims["flips"] = truth(before.outcome != after.outcome)
    if real != before.outcome:  # It is not clear which of the two the change would be from.
        del claims["flips"]
    return claims


def _change(before: Context, after: Context) -> Answer:
    version, was, now = after.version, before.ruling, after.ruling
    otherwise = {
        version.ruling(case).outcome for case in other_roundings(version.model, after.recorded, after.state.changes)
    }
    otherwise, decided = sorted(otherwise - {now.outcome}), after.as_decided.decided
    facts = {"was": was, "now": now, "decided": decided, "otherwise": otherwise, "standings": after.standings}
    real = was.outcome if before.state.what_ifs else decided.outcome
    claims = {} if otherwise else _claims_of_a_change(was, now, real)
    return Answer(
        "outcome_change", facts, truths=claims, caveats=("no_promise",) * (now.outcome == "approved"), context=after
    )


def decision(context: Context, _: Decision) -> list[Answer]:
    if context.state.what_ifs:
        answer = _change(context.after(what_ifs=()), context)
        return [replace(answer, facts=answer.facts | {"with_risk": True, "with_override": True})]
    claims = truths.of_a_risk(bool(context.is_risky)) | claims_of(context.decided.outcome)
    answer = outcome(context, with_risk=True, truths=claims)
    return beside_today(context, replace(answer, facts=answer.facts | {"with_override": True}))


def stretches(context: Context, name: str, is_thorough: bool = False, **fields: Any) -> Answer:
    """The outcome at each value of one column."""
    sweep = OutcomeSweep(context.version, context.case, name, is_thorough)
    edges = [edge for at, edge in enumerate(sweep.edges()) if not at or edge.relation != "none"]
    facts = {"name": name, "case": context.case, "ruling": context.ruling, "stretches": sweep.stretches()}
    found = [(edge.source, edge.target, edge.relation, edge.witnesses) for edge in edges]
    return Answer("stretches", facts, context.focused(name), edges=found, chart=charts.effect(context, name), **fields)


def what_if(context: Context, command: WhatIf) -> list[Answer]:
    name = next((node for node in command.nodes if node in context.model.profiles), None)
    if not command.changes and name and context.version.bears_on_the_outcome(name):
        return [*by_today(context), replace(stretches(context, name), edges=()), Answer("name_a_value")]
    by_the_model = changes.what_if(context, command)
    if not command.changes:
        return [by_the_model]
    return [_change(context, changes.supposing(context, command)), replace(by_the_model, truths={}, caveats=())]


def open_case(context: Context, command: Open) -> list[Answer]:
    answer = record.open_case(context.under(None), command)
    return [answer, outcome(answer.context or context, with_risk=True)]


def reopen(context: Context, command: Reopen) -> list[Answer]:
    answer = record.reopen(context.under(None), command)
    return [answer, outcome(answer.context or context, with_risk=True, is_about_case=False)]


def taking_back(context: Context, command: Undo | Reset) -> list[Answer]:
    """Once the last what-if has gone, the version that decided speaks again."""
    after = changes.edited(context.under(None), command)
    return [replace(changes.taking_back(context.under(None), command), context=after), outcome(after)]


def status(context: Context, command: Status) -> list[Answer]:
    answer = meta.status(context, command)
    if not context.has_case:
        return [answer]
    return [answer, outcome(context, with_risk=True, is_about_case=False)]


def comparison(context: Context, command: Compare) -> list[Answer]:
    """Each case's own outcome, and then their risks under one model: that of the open case's version."""
    by_the_model = reasons.comparison(context, command)
    other = context.under(None).opening(str(command.other))
    each = [outcome(context, is_named=True), outcome(other, is_named=True)]
    return [*each, *[Answer("about_version")] * (other.version is not context.version), by_the_model]


def true_outcome(context: Context, command: OfOutcomes) -> list[Answer]:
    """Whether the loan was repaid says nothing of whether it was approved, so "did she pass?" gets no yes or no."""
    recorded = context.as_decided
    answer = replace(record.outcome(recorded, command), context=recorded)
    is_the_models = recorded.decided.outcome == recorded.ruling.band != "referred"
    return [answer if is_the_models else replace(answer, truths={}), outcome(recorded, is_about_case=False)]


ROUTES = tuple(
    Route(kind, handler, "policy")
    for kind, handler in {
        Decision: decision,
        WhatIf: what_if,
        Open: open_case,
        Reopen: reopen,
        Undo: taking_back,
        Reset: taking_back,
        Status: status,
        Compare: comparison,
        **dict.fromkeys((Labels, Mistakes, Performance), true_outcome),
    }.items()
)
