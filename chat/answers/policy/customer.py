"""What the customer hears or reads of a policy's outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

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
    """Why the customer is told nothing: the values may be misread, or there is no decision with a known cause."""
    if answer := agent.withheld(context, what):
        return [answer]
    if context.decided.by == "nobody":
        return _withheld(context, what, "no_decision")
    if context.decided.is_undated or context.decided.by == "unknown":
        return _withheld(context, what, "undated" if context.decided.is_undated else "disagreement")
    return []


def _warnings(context: Context, grounds: Grounds) -> list[Answer]:
    return [*agent.warnings_for(context, grounds.factors), *on_protected_columns(context, grounds.results)]


def _script(context: Context, grounds: Grounds, **facts: Any) -> Answer:
    common = {"id": context.state.case, "name": context.record.name, "case": context.case, "ruling": context.ruling}
    common |= {"decided": context.as_decided.decided, "verdict": context.scorer.verdict(context.case)}
    common |= {"grounds": grounds, "factors": grounds.factors, "what_if": (), "plan": None, "passes_today": False}
    found = {"rules": grounds.names, "factors": grounds.factors, "context": context}
    return Answer("say", common | facts, is_about_case="what_if" in facts, is_for_the_customer=True, **found)


def say(context: Context, _: Say) -> list[Answer]:
    """The last what-if or advice in plain words; otherwise the recorded outcome and its reasons."""
    state, recorded, today = context.state, context.as_decided, context.under(context.policy.today)
    decided, last = recorded.decided, state.last
    is_a_what_if = isinstance(last, WhatIf | Decision) and bool(state.what_ifs)
    is_advice = isinstance(last, Recourse | Options) and not state.what_ifs and decided.outcome != "approved"
    if withheld := _unexplained(recorded, "say"):
        return withheld
    if (is_a_what_if or is_advice) and (off_scale := agent.withheld(today, "say")):
        return [off_scale]
    if is_a_what_if:
        script = _script(context, _grounds(context), what_if=context.net_changes)
        return [*on_protected_columns(context, context.ruling.deciding), script]
    if is_advice and today.passes and decided.by == "policy":
        return [_script(today, Grounds(), passes_today=True)]
    asked = last if isinstance(last, Recourse) and last.form != "free" else Recourse()
    if is_advice and not today.passes and (found := advice(today, asked)).plans and found.facts.get("aim") != "lower":
        return [_script(today, Grounds(), plan=found.plans[0])]
    grounds = _grounds(recorded)
    if decided.by == "person" and decided.outcome == "declined" and not grounds.stated:
        return _withheld(recorded, "say", "no_text")
    return _about(recorded, [*_warnings(recorded, grounds), _script(recorded, grounds)])


def _about(context: Context, answers: list[Answer]) -> list[Answer]:
    return [replace(answer, context=context) for answer in answers]


def notice(context: Context, _: Notice) -> list[Answer]:
    recorded = context.as_decided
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
