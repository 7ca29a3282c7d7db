"""Questions about words, the model and the bot itself."""

from typing import Any

from ...explainers.cohorts import Group
from ...explainers.sweep import ordinary_categories
from ...explainers.what_if import Change
from ...models.columns.column import Value
from ...models.protocol import RiskModel
from ...models.traits import change_limit
from ..commands.base import Unknown
from ..commands.call import Status
from ..commands.kinds import SLASH_COMMANDS
from ..commands.meta import About, Define, Social
from ..commands.terms import GLOSSARY
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from .answer import Answer, Route


def define(context: Context, command: Define) -> list[Answer]:
    model = context.model
    if command.form == "concept" and command.nodes and model.scoring:
        return [_concept(context, model.scoring, command.nodes)]
    if not command.nodes and command.form == "risk" and model.causal and context.resources.cutoff is not None:
        return [_column(context, command, model.outcome)]  # The risk is this model's own variable, with an equation.
    if not command.nodes:
        if not command.form:
            raise Unanswerable("which_column", command)
        facts = {"term": command.form, "margin": context.resources.margin}
        return [Answer(GLOSSARY[command.form], facts, is_about_case=False)]
    return [
        _column(context, command, n) if n in model.column else _concept(context, context.scoring, (n,))
        for n in command.nodes[:3]
    ]


def _column(context: Context, command: Define, name: str) -> Answer:
    model, column = context.model, context.model.column[name]
    codes = [given.value for given in command.values if given.feature == name and column.code_of(given.value)]
    described_by = context.version.file.model if context.is_under_a_policy else model
    facts = {
        "name": name,
        "code": (column.code_of(codes[0]), codes[0]) if codes else None,
        "profile": model.scoring and described_by.profiles.get(name),
        "domain": model.causal and str(model.causal.domain(name)),
        "parents": model.causal and model.causal.parents[name],
        "equation": model.causal and model.causal.equations.get(name),
    }
    return Answer("define", facts, context.focused(name), is_about_case=False)


def _concept(context: Context, model: RiskModel, nodes: tuple[str, ...]) -> Answer:
    """The lowest concept that holds all the nodes."""
    node = nodes[0] if nodes[0] in model.concepts else model.parent.get(nodes[0])
    wanted = {name for other in nodes if other in model.parent for name in model.features_under(other)}
    while node and not wanted <= set(model.features_under(node)):
        node = model.parent[node]
    facts = {"node": node or None, "asked": nodes, "children": list(model.children[node]) if node else None}
    facts["evidence"] = model.concepts[node].evidence if node else None
    return Answer("define_concept", facts, context.focused(node) if node else None, is_about_case=False)


def examples(context: Context) -> list[str]:
    """Questions worth asking next, of this model and this case."""
    state, model = context.state, context.model
    upcoming = [item for item in state.listed if state.focus is None and state.last and state.last.intent == "why"]
    upcoming = [item for item in upcoming if not context.is_under_a_policy or item.node in context.scoring.parent]
    facts = {
        "has_case": context.has_case,
        "case_id": None if context.has_case or state.closed else context.resources.example_case,
        "side": None if not context.has_case or context.is_risky is None else "risky" if context.is_risky else "safe",
        "ruling": context.ruling if context.is_under_a_policy and context.has_case else None,
        "last": state.last and state.last.intent,
        "is_one_side": bool(state.last and state.last.arguments.form in ("safe", "risky")),
        "next_node": upcoming[0] if upcoming else None,
        "change": _example_change(context) if context.has_case else None,
        "is_hypothetical": bool(state.what_ifs),
        "is_cam": model.scoring is not None,
        "of_many": examples_of_many(context) if state.group_in_question is not None else [],
    }
    return context.resources.renderer.render("examples", **facts).splitlines()


def examples_of_many(context: Context) -> list[str]:
    """Questions about many cases, if the user may ask any."""
    state, resources = context.state, context.resources
    if not (resources.source and resources.may_ask_about_many and context.model.scoring):
        return []
    facts = {"last": state.last and state.last.intent, "is_some": state.group_in_question not in (None, Group())}
    return resources.renderer.render("examples_of_many", **facts).splitlines()


def _example_change(context: Context) -> Change | None:
    model = context.model
    weight = model.scoring.training.importance if model.scoring else {}
    columns = sorted(map(model.column.__getitem__, context.model.inputs), key=lambda c: -weight.get(c.name, 0))
    names = [
        c.name
        for c in sorted(
            columns,
            key=lambda c: (change_limit(model, c.name) == "fixed" or c.name in model.formulas, not c.is_numeric),
        )
    ]
    for name in names[:5]:
        options: list[Value]
        if model.causal:
            points = model.causal.domain(name).points(5)
            options = [points[len(points) // 2], *points]
        elif model.column[name].holds == "number":
            usual = (model.profiles[name].percentiles[at] for at in (50, 25, 75))
            options = [number if number.is_integer() else float(f"{number:.3g}") for number in map(float, usual)]
        else:
            options = [] if model.column[name].is_numeric else [*ordinary_categories(context.scoring, name)]
        if others := [option for option in options if option != context.case.get(name)]:
            return Change(name, "set", others[0])
    return None


def help_facts(context: Context) -> dict[str, Any]:
    context = context.after(last=None)  # Help is the same whatever was just asked.
    of_many = examples_of_many(context)
    others = [question for question in examples(context) if question not in of_many]
    return {"examples": others, "of_many": of_many, "commands": SLASH_COMMANDS}


def about(context: Context, command: About) -> Answer:
    model, source = context.model, context.resources.source
    if command.form == "model":
        facts = {"concepts": len(model.concepts), "description": model.causal.description if model.causal else ""}
    elif command.form == "data":
        protected = [name for name, column in model.column.items() if column.kind == "protected"]
        facts = {"rows": source and source.whole().rows, "protected": protected}
    else:
        return Answer("about_bot", help_facts(context), is_about_case=False)
    return Answer(f"about_{command.form}", facts, is_about_case=False)


def social(_: Context, command: Social) -> Answer:
    return Answer("social", {"variant": command.form}, is_about_case=False)


def unknown(context: Context, command: Unknown) -> Answer:
    if command.form == "column":
        return Answer("fault", {"cause": "no_column"}, is_about_case=False)
    if command.form == "all_said":
        return Answer(
            "all_said",
            {"last": context.state.last and context.state.last.intent},
            is_about_case=False,
            covers_what_ifs=True,
        )
    if command.form:
        facts = {"form": command.form, "id": context.state.case, "changes": context.net_changes}
        return Answer("unchanged", facts, is_about_case=False, covers_what_ifs=True)
    return Answer("unknown", {"examples": examples(context)}, is_about_case=False)


def status(context: Context, _: Status) -> Answer:
    state = context.state
    facts = {"id": state.case, "has_case": context.has_case, "only": state.only, "exclude": state.exclude}
    facts |= {"bounds": state.bounds, "name": context.record.name if context.has_case else ""}
    facts["is_default"] = state.case is None and state.typed == ()
    if context.has_case:
        recorded = context.after(what_ifs=())
        facts |= {"changes": context.net_changes, "chance": context.risk, "case": context.case}
        facts |= {"recorded_chance": recorded.risk, "recorded": recorded.case}
    return Answer("status", facts, is_about_case=False, covers_what_ifs=True)


ROUTES = (
    Route(Define, define),
    Route(About, about),
    Route(Social, social),
    Route(Status, status),
    Route(Unknown, unknown),
)
