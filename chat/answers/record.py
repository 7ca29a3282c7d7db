"""Opening and closing a case, and saying what it holds."""

from dataclasses import replace

from ..commands.call import Close, Open, Reopen, Status
from ..commands.many_cases import Labels, Mistakes, OfOutcomes, Performance
from ..commands.one_case import Decision, Show
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from ..dialogue.roles import IDENTIFYING_KINDS
from . import truths
from .answer import Answer, Route
from .meta import status

_VALUES_SHOWN = 30


def open_case(context: Context, command: Open) -> Answer:
    given: list[str] = []
    if command.values:
        for value in command.values:
            if value.feature not in context.model.inputs and context.model.causal:
                raise Unanswerable("computed", name=value.feature)
        context, given = context.typing(command.values), [value.feature for value in command.values]
    elif command.case is None:
        raise Unanswerable("which_values" if command.form == "new" else "which_to_open", command)
    else:
        context = context.opening(command.case)
    worked_out = [name for name in context.model.formulas.parents if context.case.get(name) is not None]
    absent = [
        name
        for name in (context.version.needed if context.is_under_a_policy else context.model.inputs)
        if given and name not in (*given, *worked_out)
    ]
    facts = {"id": context.state.case, "case": context.case, "chance": context.risk, "given": given, "absent": absent}
    return Answer("open", facts | {"name": context.record.name}, context.state, names_its_case=True, context=context)


def close(context: Context, _: Close) -> Answer:
    facts = {"had_case": context.has_case, "id": context.state.case, "asks_next": context.resources.source is not None}
    return Answer("close", facts, context.closing().state if context.has_case else None, is_about_case=False)


def reopen(context: Context, _: Reopen) -> Answer:
    if context.state.closed is None:
        raise Unanswerable("nothing_closed")
    context = context.reopening(context.state.closed)
    return replace(status(context, Status()), state=context.state, context=context, names_its_case=True)


def show(context: Context, command: Show) -> Answer:
    recorded, model = context.after(what_ifs=()).case, context.model
    case = recorded if command.form == "recorded" else context.case
    kinds = (model.column[node].kind for node in command.nodes if node in model.column)
    if kind := next((kind for kind in kinds if kind in IDENTIFYING_KINDS), None):
        return Answer(
            "whose", {"kind": kind, "name": context.record.name, "address": context.record.address}, is_about_case=False
        )
    target = model.scoring and model.outcome
    names = context.columns_under(command.nodes)
    for name in names:
        if name not in case:
            raise Unanswerable("not_held", name=name)
    names = names or [name for name in model.column if name in case and name != target]
    shown = names[command.skip :][:_VALUES_SHOWN] or names[:_VALUES_SHOWN]
    facts = {
        "id": context.state.case,
        "case": case,
        "recorded": recorded,
        "names": shown,
        "left": max(len(names) - command.skip - len(shown), 0),
    }
    if len(names) > 1:
        return Answer("show", facts, is_about_case=command.form != "recorded", items_given=len(shown))
    name, claims = shown[0], {}
    if context.describer.is_flag(name, case[name]):
        claims["named"] = truths.truth(context.describer.is_so(name, case[name]))
    claims |= {
        f"is {value}": truths.truth(value == case[name])
        for value in (case[name], *context.resources.values.categories(name))
    }
    return Answer("show", facts, context.focused(name), command.form != "recorded", items_given=1, truths=claims)


def decision(context: Context, _: Decision) -> Answer:
    if context.risk is None:
        return Answer("causal_decision", {"values": context.case})
    recorded, is_risky = context.after(what_ifs=()), bool(context.is_risky)
    if not context.state.what_ifs:
        facts = {"chance": context.risk, "recorded": None}
        return Answer("decision", facts, truths=truths.of_a_decision(is_risky), caveats=("no_promise",))
    claims = truths.of_a_change(recorded.risk or 0, context.risk, bool(recorded.is_risky), is_risky)
    return Answer(
        "decision", {"chance": context.risk, "recorded": recorded.risk}, truths=claims, caveats=("no_promise",)
    )


def outcome(context: Context, _: OfOutcomes) -> Answer:
    """The true outcome of the open case, and whether the decision matched it."""
    model = context.scoring
    recorded, verdict = context.recorded.get(model.target.name), context.scorer.verdict(context.recorded)
    recorded = recorded if recorded in model.profiles[model.target.name].counts else None
    facts = {"outcome": recorded, "verdict": verdict, "is_right": (recorded in model.risky) == verdict.risky}
    is_bad = recorded in model.risky
    claims = {"right": truths.truth(facts["is_right"]), "wrong": truths.truth(not facts["is_right"])}
    claims |= {"fails": truths.truth(is_bad), "passes": truths.truth(not is_bad)}
    return Answer("case_outcome", facts, is_about_case=False, truths={} if recorded is None else claims)


ROUTES = (
    Route(Open, open_case),
    Route(Close, close),
    Route(Reopen, reopen),
    Route(Show, show),
    Route(Decision, decision),
    Route(Labels, outcome, "open case"),
    Route(Mistakes, outcome, "open case"),
    Route(Performance, outcome, "open case"),
)
