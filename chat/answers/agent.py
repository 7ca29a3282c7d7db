"""For an agent on a call: words to read aloud, a written notice, and a note of what is contested."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

from ...explainers.population import PRINCIPAL_REASONS
from ...explainers.scoring import Reason
from ...explainers.shares import principal
from ...explainers.unfamiliar import unfamiliar_values
from ...models.traits import trait_of
from ...templates.describing import Voice, speaking
from ..commands.call import Dispute, Notice, Say
from ..commands.changes import Options, Recourse, WhatIf
from ..commands.one_case import Decision, Why
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from .advice import advice
from .answer import Answer, Route


def principal_factors(context: Context) -> tuple[Reason, ...]:
    if context.resources.options.ssc == "paper":
        raise Unanswerable("needs_centred")
    return principal(context.scorer, context.recorded)[:PRINCIPAL_REASONS]


def withheld(context: Context, what: str) -> Answer | None:
    """Why the customer must be told nothing: the values may be misread, or the model did not make the decision."""
    if found := context.off_scale(check_again=True):
        return Answer("off_scale", {"found": found, "withheld": what}, is_about_case=False)
    if context.disagreement:
        return Answer("disagreement", {"found": context.disagreement, "withheld": what}, is_about_case=False)
    return None


def on_traits(context: Context, reasons: Sequence[Reason]) -> list[Answer]:
    """A warning for the agent, if a personal trait such as age counted against the applicant."""
    traits = {r.node: trait for r in reasons if r.side == "risky" and (trait := trait_of(context.model, r.node))}
    return [Answer("traits", {"traits": traits}, is_about_case=False)] if traits else []


def warnings_for(context: Context, reasons: Sequence[Reason]) -> list[Answer]:
    """What the agent must know before the customer hears or reads anything."""
    odd = unfamiliar_values(context.scoring, context.recorded)
    on_values = [Answer("oddities", {"oddities": odd, "is_of_many": False}, is_about_case=False)] if odd else []
    return on_values + on_traits(context, reasons)


def say(context: Context, _: Say) -> Answer | list[Answer]:
    """The last what-if or advice in plain words; otherwise the reasons for the case as recorded."""
    if refusal := withheld(context, "say"):
        return refusal
    state, scorer = context.state, context.scorer
    found = principal_factors(context)
    facts = {"id": state.case, "name": context.record.name, "what_if": (), "plan": None, "factors": ()}
    if isinstance(state.last, WhatIf | Decision) and state.what_ifs:
        facts |= {"what_if": context.net_changes, "verdict": scorer.verdict(context.case)}
        return Answer("say", facts, is_for_the_customer=True)
    is_after_advice = isinstance(state.last, Recourse | Options) and context.is_risky and not state.what_ifs
    asked = state.last if isinstance(state.last, Recourse) and state.last.form != "free" else Recourse()
    plans = advice(context, asked).plans if is_after_advice else ()
    facts |= {"plan": plans[0] if plans else None, "factors": found, "case": context.recorded}
    facts["verdict"] = scorer.verdict(context.recorded)
    words = Answer(
        "say",
        facts,
        None if plans else context.listing(found),
        is_about_case=False,
        is_for_the_customer=True,
        factors=() if plans else found,
        context=context.after(what_ifs=()),
    )
    was_just_told = context.resources.options.agent and isinstance(state.last, Why) and not state.last.nodes
    return [*warnings_for(context, () if was_just_told else words.factors), words]


def gaps_of_a_typed_case(context: Context) -> list[str]:
    """The inputs that a typed case lacks. One typed as "missing" is not lacking, if training had such gaps."""
    if context.state.typed is None:
        return []
    given, profiles = {value.feature for value in context.state.typed}, context.model.profiles
    gaps = (name for name in context.model.inputs if context.recorded[name] is None)
    ruled = (root for rule in context.rules for name in rule.columns for root in context.model.formulas.roots(name))
    lacking = [name for name in gaps if name not in given or not profiles[name].missing]
    return list(dict.fromkeys([*lacking, *(name for name in ruled if name not in given)]))


def lacking_for_a_letter(context: Context) -> list[str]:
    """Which of the id, the name and the address a recorded case lacks, of those that its model has columns for."""
    if context.state.case is None:
        return []
    kinds, record = {column.kind for column in context.model.column.values()}, context.record
    is_made_up = re.fullmatch(r"row-\d+", context.state.case)  # It stands in for an empty cell.
    blank = [kind for kind, held in (("name", record.name), ("address", record.address)) if kind in kinds and not held]
    return ["id", *blank] if is_made_up else blank


def notices_of_many(*_: object) -> Answer:
    return Answer("notice_of_many", is_about_case=False)


def notice(context: Context, _: Notice) -> Answer | list[Answer]:
    if refusal := withheld(context, "notice"):
        return refusal
    found, gaps = principal_factors(context), gaps_of_a_typed_case(context)
    if not gaps and not context.scorer.verdict(context.recorded).risky:
        return Answer("no_notice", is_about_case=False)
    if gaps or not found:
        return Answer("notice_withheld", {"gaps": gaps}, is_about_case=False)
    return [*warnings_for(context, found), *letter(context, found)]


def letter(context: Context, found: Sequence[Reason], **facts: Any) -> list[Answer]:
    """The notice with these factors, after any warning about the reference that chose them."""
    facts |= {
        "id": context.state.case,
        "factors": found,
        "case": context.recorded,
        "date": f"{(now := date.today()).day} {now:%B %Y}",
    }
    facts |= {"name": context.record.name, "address": list(context.record.address)}
    facts["lacking"] = lacking = lacking_for_a_letter(context)
    with speaking(Voice("you", context.recorded)):
        page = context.resources.renderer.page("notice.html", **facts)
    written = Answer(
        "notice",
        facts,
        context.listing(found),
        is_about_case=False,
        is_for_the_customer=True,
        factors=found,
        html=page,
        context=context.after(what_ifs=()),
    )
    on_the_reference = [Answer("typical_reference", is_about_case=False)] * (context.resources.reference == "typical")
    on_posting = [Answer("unaddressed", {"lacking": lacking, "is_withheld": False}, is_about_case=False)] * bool(
        lacking
    )
    return [*(on_the_reference if found else ()), *on_posting, written]


def dispute(context: Context, command: Dispute) -> Answer:
    names = context.columns_under(command.nodes)
    recorded = context.after(what_ifs=()).case
    claimed = {given.feature: given.value for given in command.values if given.value != recorded.get(given.feature)}
    model, record = context.model, context.record
    on_record = {"name": record.name, "address": ", ".join(record.address)}
    kinds = {name: model.column[name].kind for name in names}
    values = [name for name in names if name in recorded and kinds[name] not in on_record]
    facts = {
        "names": values[:6],
        "identity": {kind: text for kind, text in on_record.items() if kind in kinds.values()},
        "unread": [name for name in names if name not in values and kinds[name] not in on_record],
        "to_try": next((name for name in values if not (model.scoring and name == model.outcome)), None),
        "case": recorded,
        "claimed": claimed,
        "is_logged": context.resources.options.log is not None,
    }
    return Answer("dispute", facts, context.focused(values[0]) if values else None, is_about_case=False)


def dispute_aloud(context: Context, noted: Sequence[Answer]) -> Answer:
    """Words for the customer on the dispute that these answers noted. They give no reason, as one may be contested."""
    found = next((answer for answer in noted if answer.template == "dispute"), None)
    facts = {"id": context.state.case, "names": (), "claimed": {}} | (found.facts if found else {})
    return Answer(
        "dispute_aloud", facts, is_about_case=False, is_for_the_customer=True, context=found and found.context
    )


ROUTES = (Route(Say, say), Route(Notice, notice), Route(Notice, notices_of_many, "group"), Route(Dispute, dispute))
