"""Questions about many cases."""

from ...explainers.cohorts import OUTCOME, PREDICTION, Decisions, Filter, Group, statistic
from ...explainers.interactions import interactions as interactions_in
from ...explainers.interactions import joint_effects
from ...explainers.population import stored_importance, thinned
from ...explainers.unfamiliar import unfamiliar_after
from ...explainers.what_if import apply_to_rows, read_with
from ..commands.changes import WhatIf
from ..commands.many_cases import Count, Importance, Interactions, Labels, Statistic
from ..commands.one_case import Decision, Effect, Why
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from ..dialogue.state import Listed
from . import charts, group_charts, truths
from .answer import Answer, Route
from .members import Cohort, as_recorded, cohort_answer, cohort_of
from .review import rates

_RANKS_SHOWN = 5
_LEAST_BESIDE_CONDITIONS = 0.001
"""In a model with joint conditions, a pair whose interaction moves the risk by less is not listed."""


def _with_warnings(
    context: Context, cohort: Cohort | None, command: Count | Decision | WhatIf, answer: Answer
) -> list[Answer]:
    """The answer, after a warning if the what-if gives values unlike those that the model was fitted on."""
    if cohort is None or not context.model.scoring:
        return [answer]
    cells = {c.feature: cohort.cells(c.feature) for c in command.changes if c.feature in context.model.inputs}
    facts = {"oddities": unfamiliar_after(context.scoring, cells, command.changes), "is_of_many": True}
    return [Answer("oddities", facts, is_about_case=False), answer] if facts["oddities"] else [answer]


def count(context: Context, command: Count) -> Answer | list[Answer]:
    """How many cases meet the filters, also as a part of a wider group if there is one to compare with."""
    if command.changes:
        return decisions(context, command)
    cohort = cohort_of(context, command.group, may_be_empty=True)
    results, terms = (
        (PREDICTION, OUTCOME, context.model.outcome if context.model.scoring else ""),
        set(cohort.group.terms),
    )
    wider = (
        group
        for group in (context.state.group, cohort.group.without(results))
        if group.filters and group != cohort.group
    )
    whole = next(
        (group for group in wider if group in terms or (group.join == "and" and set(group.terms) < terms)), None
    )
    within = cohort_of(context, whole, True) if whole and cohort.join == "and" else None
    facts = {"within": within if within and within.size >= max(cohort.size, 1) else None}
    return cohort_answer(context, cohort, "count", facts, truths={"any": truths.truth(cohort.size)})


def statistics(context: Context, command: Statistic) -> Answer:
    cohort, columns = cohort_of(context, command.group), context.model.column
    names = context.columns_under(command.nodes)
    if not names:
        raise Unanswerable("which_column", command)
    cells = {name: cohort.cells(name) for name in names[:6]}
    if context.model.causal and command.changes:
        changed = cohort.population.evaluated(cohort.rows, command.changes)
    else:
        read = read_with(context.model, (change.feature for change in command.changes)) & set(
            cohort.portfolio.cases.cells
        )
        changed = apply_to_rows(context.model, cells | {name: cohort.cells(name) for name in read}, command.changes)
    found = [statistic(columns[name], changed[name]) for name in cells]
    recorded = context.after(what_ifs=()).case if command.with_case and context.has_case else {}
    facts = {"statistics": found, "changes": command.changes, "own": recorded}
    return cohort_answer(
        context.after(focus=names[0]), cohort, "statistic", facts, chart=group_charts.histogram(context, found[0])
    )


def decisions(context: Context, command: Count | Decision | WhatIf) -> Answer | list[Answer]:
    if isinstance(command, WhatIf) and not command.changes:
        raise Unanswerable("which_change", command)
    if context.resources.cutoff is None:
        return statistics(context, Statistic(command.group or Group(), command.changes, nodes=(context.model.outcome,)))
    cohort = cohort_of(context, command.group)
    if context.is_under_a_policy or (context.resources.has_real_decisions and not command.changes):
        return _with_warnings(context, cohort, command, rates(context, command))
    before = Decisions.of(*cohort.population.assessed(cohort.rows))
    after = Decisions.of(*cohort.population.assessed(cohort.rows, command.changes)) if command.changes else None
    chart = charts.before_and_after(context, before.mean_risk, after.mean_risk, "mean_change") if after else None
    facts = {"before": before, "after": after, "changes": command.changes}
    return _with_warnings(
        context,
        cohort,
        command,
        cohort_answer(context, cohort, "cohort_decision", facts, chart=chart, basis=("supposed",)),
    )


def importance(context: Context, asked: Importance | Why | Effect) -> Answer:
    model, command = context.scoring, Importance.of(asked.arguments)
    if command.nodes and model.parent.keys().isdisjoint(command.nodes) and model.target.name not in command.nodes:
        return unscored(context, command.nodes[0])
    cohort = (
        cohort_of(context, command.group)
        if context.resources.source or command.group.filters or command.changes
        else None
    )
    if cohort:
        version, population, rows = cohort.portfolio.as_one_model(
            cohort.rows, is_today=bool(command.changes or command.nodes)
        )
        context, ranking = context.under(version), population.importance(rows, command.changes)
    else:
        ranking = stored_importance(context.scorer)
    named = {name for node in command.nodes if node in model.parent for name in model.features_under(node)}
    ranked = [(rank, found) for rank, found in enumerate(ranking, 1) if not named or found.feature in named]
    is_reversed = command.form == "least"
    shown = (ranked[::-1] if is_reversed else ranked)[command.skip :][: min(command.top or _RANKS_SHOWN, 25)]
    total = sum(found.size for found in ranking) or 1.0
    return cohort_answer(
        Context(context.resources, context.listing([Listed(found.feature) for _, found in shown])),
        cohort,
        "importance",
        {
            "ranking": shown,
            "total": total,
            "changes": command.changes,
            "is_named": bool(named),
            "is_reversed": is_reversed,
            "start": command.skip,
            "sampled": cohort and len(thinned(cohort.rows, context.scoring.most_rows_shared)),
        },
        items_given=len(shown),
        chart=group_charts.importance(context, {found.feature: found.size for _, found in shown}, total),
        speaker=context,
        basis=("version",),
    )


def labels(context: Context, command: Labels) -> Answer:
    cohort, target = as_recorded(context, command), context.scoring.target
    if cohort.portfolio.truths is None:
        raise Unanswerable("no_outcomes")
    found = statistic(target, cohort.cells(target.name))
    return cohort_answer(context, cohort, "labels", {"found": found}, chart=group_charts.histogram(context, found))


def interactions(context: Context, command: Interactions) -> Answer:
    among = [node for node in command.nodes if node in context.scoring.column][:2]
    cohort = as_recorded(context, command)
    version, population, rows = cohort.portfolio.as_one_model(cohort.rows)
    model, found = population.model, interactions_in(population, rows, among)
    pairs = sorted(found.pairs[:_RANKS_SHOWN], key=lambda pair: -pair.in_risk)
    pairs = [pair for pair in pairs if pair.in_risk >= _LEAST_BESIDE_CONDITIONS or not model.conditions]
    facts = {"pairs": pairs, "sampled": found.rows, "among": among, "checked": found.features}
    facts["joint"] = joint = joint_effects(population, rows, among)
    table = [
        {
            "node": condition.name,
            "columns": model.features_under(condition.name),
            "cases": condition.cases,
            "mean_risk": condition.risk,
            "mean_risk_without": condition.risk_without,
        }
        for condition in joint
    ]
    claims = {"any": truths.truth(pairs or joint)}
    return cohort_answer(
        context,
        cohort,
        "interactions",
        facts,
        truths=claims,
        table=table or None,
        speaker=context.under(version),
        basis=("version",),
    )


def unscored(context: Context, name: str) -> Answer:
    """Say that the model does not score a column. For a protected one, add each group's share of high risk."""
    population, groups = context.resources.population if context.resources.may_ask_about_many else None, []
    column = context.model.column[name]
    if population and column.kind == "protected" and not column.is_numeric and name in population.cases.cells:
        for group, _ in statistic(column, population.cases.cells[name]).counts[:6]:
            members = cohort_of(context, Group((Filter(name, "=", group),))).rows
            groups.append((group, Decisions.of(*population.assessed(members))))
    feeds = [computed for computed in context.model.formulas.dependents([name]) if computed in context.model.inputs]
    claims = {} if name == context.model.outcome or feeds else truths.of_a_share(None, "none", "risky")
    facts = {"name": name, "groups": groups, "feeds": feeds, "id": context.state.case}
    return Answer("not_scored", facts, context.focused(name), is_about_case=False, truths=claims)


ROUTES = (
    Route(Importance, importance),
    Route(Count, count),
    Route(Statistic, statistics),
    Route(Labels, labels),
    Route(Interactions, interactions),
    Route(Decision, decisions, "group"),
    Route(WhatIf, decisions, "group"),
    Route(Why, importance, "group"),
    Route(Effect, importance, "group"),
)
