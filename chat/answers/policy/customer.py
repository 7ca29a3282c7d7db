"""What the customer hears or reads of a policy's outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....explainers.population import PRINCIPAL_REASONS
from ....explainers.scoring import Reason
from ....models.policy.policy import RuleResult
from ...commands.call import Notice, Say
from ...commands.changes import Options, Recourse, WhatIf
from ...commands.one_case import Decision
from ...dialogue.context import Context
from .. import agent
from ..answer import Answer, Route
from .offers import advice
from .outcomes import outcome
from .rules import on_protected_columns


@dataclass(frozen=True)
class Grounds:
    """The reasons of an outcome: the rules that gave it, the model's factors if the band did, and a person's text."""

    stated: Sequence[tuple[str, str]] = ()
    """The text and the code of each rule, and of the person's reason."""
    factors: Sequence[Reason] = ()
    results: Sequence[RuleResult] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(result.rule.name for result in self.results)


def _grounds(context: Context) -> Grounds:
    ruling, decided = context.ruling, None if context.state.what_ifs else context.decided
    recorded = [(decided.reason_text, "")] if decided and decided.reason_text else []
    if decided and (decided.by == "person" or decided.outcome == "approved"):
        return Grounds(recorded * (decided.outcome != "approved"))
    rules = [(standing.result, standing.gaps) for standing in context.standings if standing.result in ruling.deciding]
    stated = [(context.resources.renderer.render("rule_reason", result=r, gaps=gaps), r.code) for r, gaps in rules]
    factors = agent.principal_factors(context) if decided and ruling.band == ruling.outcome else ()
    stated = list(dict.fromkeys([*stated, *recorded]))
    return Grounds(stated, factors[: max(PRINCIPAL_REASONS - len(stated), 1)], ruling.deciding)


def _withheld(context: Context, what: str, cause: str) -> list[Answer]:
    facts = {"withheld": what, "cause": cause, "decided": context.decided}
    return [
        Answer("outcome_withheld", facts, is_about_case=False, context=context),
        outcome(context, is_about_case=False),
    ]


def _unexplained(context: Context, what: str) -> list[Answer]:
    """Why the customer must be told nothing: the values may be misread, or it is not known what decided."""
    if answer := agent.withheld(context, what):
        return [answer]
    if context.decided.is_undated or context.decided.by == "unknown":
        return _withheld(context, what, "undated" if context.decided.is_undated else "disagreement")
    return []


def _warnings(context: Context, grounds: Grounds) -> list[Answer]:
    return [*agent.warnings_for(context, grounds.factors), *on_protected_columns(context, grounds.results)]


def say(context: Context, _: Say) -> list[Answer]:
    """The last what-if or advice in plain words; otherwise the recorded outcome and its reasons."""
    state, recorded, today = context.state, context.as_decided(), context.under(context.policy.today)
    is_a_what_if = isinstance(state.last, WhatIf | Decision) and bool(state.what_ifs)
    is_advice = (
        isinstance(state.last, Recourse | Options) and not state.what_ifs and recorded.decided.outcome != "approved"
    )
    if withheld := _unexplained(recorded, "say") or (
        (is_a_what_if or is_advice) and [*filter(None, [agent.withheld(today, "say")])]
    ):
        return withheld
    facts = {"id": state.case, "decided": recorded.decided, "what_if": (), "plan": None, "passes_today": False}
    if is_a_what_if:
        grounds = _grounds(context)
        facts |= {"what_if": context.net_changes, "ruling": context.ruling, "grounds": grounds, "case": context.case}
        warnings = on_protected_columns(context, context.ruling.deciding)
        return [*warnings, Answer("say", facts, is_for_the_customer=True)]
    if is_advice:
        asked = state.last if isinstance(state.last, Recourse) and state.last.form != "free" else Recourse()
        plans = () if today.passes else advice(today, asked).plans
        if plans or (today.passes and recorded.decided.by == "policy"):
            facts |= {"plan": next(iter(plans), None), "passes_today": today.passes, "case": today.case}
            return [Answer("say", facts, is_about_case=False, is_for_the_customer=True, context=today)]
    grounds = _grounds(recorded)
    if recorded.decided.by == "person" and recorded.decided.outcome == "declined" and not grounds.stated:
        return _withheld(recorded, "say", "no_text")
    facts |= {"grounds": grounds, "case": recorded.case}
    words = Answer(
        "say", facts, is_about_case=False, is_for_the_customer=True, rules=grounds.names, factors=grounds.factors
    )
    return _about(recorded, [*_warnings(recorded, grounds), words])


def _about(context: Context, answers: list[Answer]) -> list[Answer]:
    return [replace(answer, context=context) for answer in answers]


def notice(context: Context, _: Notice) -> list[Answer]:
    recorded = context.as_decided()
    if withheld := _unexplained(recorded, "notice"):
        return withheld
    grounds, gaps = _grounds(recorded), agent.gaps_of_a_typed_case(recorded)
    if not gaps and recorded.decided.outcome != "declined":
        return _withheld(recorded, "notice", "not_declined")
    if recorded.decided.by == "person" and not grounds.stated:
        return _withheld(recorded, "notice", "no_text")
    if gaps or not (grounds.stated or grounds.factors):
        return [Answer("notice_withheld", {"gaps": gaps}, is_about_case=False, context=recorded)]
    *on_the_reference, letter = agent.letter(recorded, grounds.factors, grounds=grounds, decided=recorded.decided)
    letter = replace(letter, state=context.listing(grounds.factors), rules=grounds.names)
    return _about(recorded, [*_warnings(recorded, grounds), *on_the_reference, letter])


ROUTES = (Route(Say, say, "policy"), Route(Notice, notice, "policy"))
