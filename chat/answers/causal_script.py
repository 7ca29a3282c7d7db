"""Words to read aloud about a case of a causal model."""

from ...models.traits import trait_of
from ..commands.call import Say
from ..commands.changes import Options, Recourse, WhatIf
from ..commands.one_case import Decision
from ..dialogue.context import Context
from ..dialogue.state import Listed
from .answer import Answer, Route
from .causal import advice
from .causal_edges import better_way
from .causal_reasons import MAIN_REASONS, ranking_for


def say(context: Context, _: Say) -> list[Answer]:
    """The last what-if or advice in plain words; otherwise the reasons for the case as recorded."""
    state = context.state
    if isinstance(state.last, WhatIf | Decision) and state.what_ifs:
        facts = {"id": state.case, "what_if": context.net_changes, "values": context.case}
        return [Answer("causal_say", facts, is_for_the_customer=True)]
    recorded = context.after(what_ifs=())
    ranking, better = ranking_for(recorded, context.model.outcome), better_way(context)
    against = [one for one in ranking if better and one.explains(-better)]
    reasons = (against or ranking) if recorded.risk is None else against if recorded.is_risky else []
    is_after_advice = isinstance(state.last, Recourse | Options) and recorded.is_risky and not state.what_ifs
    asked = state.last if isinstance(state.last, Recourse) and state.last.form != "free" else Recourse()
    plans = advice(context, asked).plans if is_after_advice else ()
    names = [] if plans else [one.variable for one in reasons[:MAIN_REASONS]]
    facts = {"id": state.case, "what_if": (), "values": recorded.case, "plan": plans[0] if plans else None}
    words = Answer(
        "causal_say",
        facts | {"reasons": names, "is_against": bool(against) and all(one.push for one in against[:MAIN_REASONS])},
        context.listing([Listed(name) for name in names]) if names else None,
        is_about_case=False,
        is_for_the_customer=True,
        context=recorded,
    )
    traits = {name: trait for name in names if against and (trait := trait_of(context.model, name))}
    return [Answer("traits", {"traits": traits}, is_about_case=False), words] if traits else [words]


ROUTES = (Route(Say, say, "causal model"),)
