"""What the app and the page show of a conversation, beside its turns."""

from dataclasses import dataclass, replace
from pathlib import Path

from ...explainers.cohorts import Group
from ...explainers.periods import MONTH
from ...templates.describing import plain
from ...templates.grids import Grid, blocks
from ..answers.applying import carried_out
from ..commands.base import Command
from ..commands.many_cases import Cutoff, Drift, Importance, Performance, Rates, Reasons
from ..commands.one_case import Show
from ..conversation import Conversation, context_of
from ..dialogue.context import Context
from ..dialogue.requests import Request, Resolved
from ..dialogue.resources import Resources
from ..readers.exact.slash_forms import slash_form
from ..replying.wording import heading_of
from .branches import Branch, Tree, tree_of

_MOST_BREAKDOWNS = 30


@dataclass(frozen=True)
class Row:
    label: str
    value: str
    recorded: str | None = None
    """The value on record, if a what-if has changed it."""
    column: str | None = None
    """The column that a click on it changes."""


@dataclass(frozen=True)
class Panels:
    """About the open case or, during questions about many, about those."""

    title: str
    rows: tuple[Row, ...]
    tree: Tree
    subject: str = ""
    """Which cases, if they are many."""
    note: str = ""


@dataclass(frozen=True)
class Verdict:
    text: str
    tone: str
    """`up` for a decline or a high risk, `down` for the opposite, `level` for anything between, and else `plain`."""


@dataclass(frozen=True)
class View:
    lender: str
    user: str
    title: str
    suggestions: list[str]
    id: str | None = None
    verdict: Verdict | None = None
    """Under a policy: as recorded or, under a what-if, as today's version gives it."""
    recorded: Verdict | None = None
    """Under a what-if: the result without it."""
    changes: tuple[Row, ...] = ()
    risk: float | None = None
    cutoff: float | None = None
    refer_up_to: float | None = None
    """Under a policy with a referral band."""
    scale: str = ""
    """The cut-off or a policy's bands, in words, for the gauge."""
    panels: Panels | None = None
    is_caller_in_doubt: bool = False
    actions: tuple[tuple[str, str], ...] = ()
    """What an agent does on most calls: each a label, and the message that it asks."""

    @property
    def is_hypothetical(self) -> bool:
        return self.recorded is not None


def _verdict(context: Context) -> Verdict:
    renderer, describer = context.resources.renderer, context.describer
    if context.risk is None:
        return Verdict(plain(describer.clause(context.model.outcome, context.case[context.model.outcome])), "plain")
    if not context.is_under_a_policy:
        facts = {"chance": context.risk, "is_risky": context.is_risky, "is_hypothetical": bool(context.state.what_ifs)}
        text = renderer.render("header_risk", **facts)
        return Verdict(plain(text), "up" if context.is_risky else "down")
    decided = None if context.state.what_ifs else context.decided
    tone = {"declined": "up", "approved": "down"}.get((decided or context.ruling).outcome or "", "level")
    return Verdict(plain(renderer.render("header", ruling=context.ruling, decided=decided)), tone)


def _values(context: Context) -> tuple[Row, ...]:
    """Those that a what-if has changed come first."""
    model, describer, recorded = context.model, context.describer, context.after(what_ifs=()).case
    scored, words = model.inputs if model.scoring else model.column, context.resources.renderer.panel
    rows = (
        Row(
            words("value_label", name, name in scored),
            describer.in_a_panel(name, value),
            None if value == recorded.get(name) else describer.in_a_panel(name, recorded.get(name)),
            name,
        )
        for name, value in context.case.items()
        if name != model.outcome or not model.scoring
    )
    return tuple(sorted(rows, key=lambda row: row.recorded is None))


def _questions_about(context: Context, group: Group, has_outcomes: bool) -> Tree:
    model, resources, words = context.model, context.resources, context.resources.renderer.panel

    def asking(label: str, command: Command) -> Branch:
        return Branch("", plain(label), "", message=slash_form(command, resources.values))

    questions: dict[str, Command] = {
        "importance": Importance(group=group),
        "riskiest": Show(group=group, form="riskiest"),
    }
    if model.scoring:
        questions |= {"reasons": Reasons(group=group), "cutoff": Cutoff(group=group), "drift": Drift(group=group)}
    if model.scoring and has_outcomes:
        questions |= {"performance": Performance(group=group), "roc": Performance(group=group, form="roc")}
    weights = model.scoring.training.importance if model.scoring else {}
    columns = sorted(model.inputs, key=lambda name: -weights.get(name, 0))[:_MOST_BREAKDOWNS]
    splits = [asking(words("action", "month"), Rates(group=group, by=MONTH))] if resources.date_column else []
    splits += [asking(context.describer.label(name), Rates(group=group, by=name)) for name in columns]
    branches = (
        *(asking(words("action", key), command) for key, command in questions.items()),
        Branch("", words("action", "rates"), "", True, tuple(splits)),
    )
    return Tree(words("title", "questions"), Branch("", "", "", True, branches))


def _of_many(context: Context) -> Panels | None:
    """The figures are those that `/rates` gives, so the user's role holds for them too."""
    if (group := context.state.group_in_question) is None:
        return None
    if (step := carried_out(context, Resolved(Request("rates"), (Rates(group=group),)))).has_failed:
        return None
    rates, *others = step.answers
    render = (rates.context or context).resources.renderer.render
    subject, figures, *notes = blocks(render("overview", table=rates.table, **rates.facts))
    notes += [render("basis", **other.facts) for other in others if other.template == "basis"]
    rows = tuple(Row(label, value) for label, value in figures.rows) if isinstance(figures, Grid) else ()
    questions = _questions_about(context, group, any(row.get("bad_rate") is not None for row in rates.table or ()))
    title = context.resources.renderer.panel("title", "figures")
    return Panels(title, rows, questions, str(subject), " ".join(map(str, notes)))


def _actions(context: Context, recorded: Verdict) -> tuple[tuple[str, str], ...]:
    intents = ("say", "notice") if recorded.tone == "up" and context.model.scoring else ("say",)
    return tuple((context.resources.renderer.panel("action", intent), f"/{intent}") for intent in intents)


def lender_of(resources: Resources) -> str:
    return plain(resources.letterhead.name if resources.letterhead else Path(resources.name).name)


def view_of(conversation: Conversation) -> View:
    context = context_of(conversation)
    resources, state, words = context.resources, context.state, context.resources.renderer.panel
    view = View(
        lender=lender_of(resources),
        user=plain(f"{user.name}, {user.role}" if (user := resources.user) else resources.asker or ""),
        title=words("no_case"),
        suggestions=conversation.suggestions(),
        panels=_of_many(context),
    )
    if not context.has_case:
        return view
    context = context.under(context.version) if context.is_under_a_policy else context
    verdict, values, name = _verdict(context), _values(context), context.record.name
    recorded = _verdict(context.as_decided) if state.what_ifs else None
    has_a_band = context.is_under_a_policy and context.version.refer_up_to > context.version.approve_up_to
    return replace(
        view,
        title=plain(heading_of(context) + f", {name}" * bool(name)),
        id=state.case,
        verdict=verdict,
        recorded=recorded,
        changes=tuple(row for row in values if row.recorded is not None),
        risk=context.risk,
        cutoff=context.resources.cutoff,
        refer_up_to=context.version.refer_up_to if has_a_band else None,
        actions=_actions(context, recorded or verdict) if resources.options.agent else (),
        scale="" if context.risk is None else context.resources.renderer.render("gauge"),
        panels=view.panels or Panels(words("title", "values"), values, tree_of(context, verdict.text)),
        is_caller_in_doubt=state.is_caller_in_doubt,
    )
