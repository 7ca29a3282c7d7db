"""Questions about one case of a causal model, but for its reasons and the words to read aloud."""

from dataclasses import replace
from functools import partial

from ...explainers import causal_summaries as summaries
from ...explainers.advice import LOWER_BY
from ...explainers.cohorts import Filter
from ...explainers.joint_change import JointSearch, joint_change, movable
from ...explainers.population import thinned
from ...models.columns.domains import has_over_two_values
from ..commands.call import Status
from ..commands.changes import Options, Recourse, WhatIf
from ..commands.many_cases import Importance, Interactions
from ..commands.one_case import Compare, Edges, Path
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from ..dialogue.state import Listed
from . import charts, meta, truths
from .advice import offered, options
from .answer import Answer, Route
from .causal_edges import better_way, changes_between, edge_records, edges_of, plans_of, whole_graph
from .causal_reasons import effects
from .changes import supposing
from .members import cohort_answer, cohort_of


def edges(context: Context, command: Edges | Path) -> list[Answer]:
    if not command.nodes:
        return [whole_graph(context)]
    answer = edges_of(context, command.nodes, is_leaving=command.form == "from")
    # Where RX says nothing of a variable, what each of its values does to the outcome is the next best answer.
    is_silent = {(source, relation) for source, _, relation, _ in answer.edges} == {(command.nodes[0], "unordered")}
    return [answer, *(replace(end_to_end, edges=()) for end_to_end in effects(context, command.nodes) if is_silent)]


def what_if(context: Context, command: WhatIf) -> Answer | list[Answer]:
    if not command.changes:
        if not command.nodes:
            raise Unanswerable("which_change", command)
        return effects(context, command.nodes)
    after = supposing(context, command)
    facts = changes_between(context, after)
    facts["changed"] = [change.feature for change in command.changes]
    answer = Answer(
        "causal_what_if",
        facts,
        after.focused(command.changes[-1].feature),
        caveats=("relations",) if facts["relabelled"] else (),
        edges=edge_records(facts["influences"]),
    )
    if context.risk is None or after.risk is None:
        is_changed = truths.truth(after.case[context.model.outcome] != context.case[context.model.outcome])
        return replace(answer, truths={"flips": is_changed, "matters": is_changed})
    claims = truths.of_a_change(context.risk, after.risk, bool(context.is_risky), bool(after.is_risky))
    return replace(answer, truths=claims, chart=charts.before_and_after(context, context.risk, after.risk))


def status(context: Context, command: Status) -> list[Answer]:
    answers = [meta.status(context, command)]
    if context.state.what_ifs:
        facts = changes_between(context.after(what_ifs=()), context)
        facts["changed"] = [change.feature for change in context.net_changes]
        answers.append(Answer("causal_changes", facts, is_about_case=False))
    return answers


def advice(context: Context, command: Recourse) -> Answer:
    situation, state, outcome = context.situation, context.state, context.model.outcome
    only = tuple(node for node in command.nodes if node in situation.model.exogenous) or state.only

    # A yes or no can be asked to change either way. Anything else that has a better end is to be improved.
    is_to_improve = (
        command.form == "lower" or command.premise == "safe" or has_over_two_values(situation.model.domain(outcome))
    )
    way = better_way(context) if context.risk is None and is_to_improve else 0

    def search_for(target: float | None, bounds: tuple[Filter, ...] = state.bounds) -> JointSearch:
        limits = movable(situation, outcome, target).items()
        inputs = {name: limit for name, limit in limits if name in (only or (name,)) and name not in state.exclude}
        return joint_change(situation, outcome, target, inputs, bounds, way=way)

    target = None if context.risk is None else context.resources.past_the_cutoff(bool(context.is_risky))
    search, aim = search_for(target), "improve" if way else "flip"
    is_to_lower = command.form == "lower" or (command.premise == "safe" and context.is_risky is False)
    if context.risk is not None and is_to_lower and not (context.is_risky and search.plans):
        searches = [search_for(context.risk * (1 - share)) for share in LOWER_BY if context.risk]
        search, aim = (
            next((found for found in searches if found.plans), replace(search, plans=(), closest=None)),
            "lower",
        )
    others = {bound: tuple(other for other in state.bounds if other != bound) for bound in state.bounds}
    facts = {"search": search, "aim": aim, "values": situation.values, "only": only, "exclude": state.exclude}
    facts["bounds"] = state.bounds
    facts["in_the_way"] = [
        bound for bound in others if not search.plans and aim != "lower" and search_for(target, others[bound]).plans
    ]
    return Answer("causal_recourse", facts, state, plans=plans_of(context, search))


def path(context: Context, command: Path) -> Answer | list[Answer]:
    model = context.situation.model
    if command.form != "tree":
        return edges(context, command)
    facts = {"order": model.variables, "parents": model.parents, "values": context.case}
    return Answer("causal_tree", facts, chart=whole_graph(context).chart)


def _importance_of_many(context: Context, command: Importance) -> Answer:
    cohort = cohort_of(context, command.group)
    rows = thinned(cohort.rows, cohort.portfolio.most_rows_shared)
    sizes = list(cohort.population.mean_spans(rows, command.changes).items())[: command.top or 8]
    listed = context.having(context.listing([Listed(name) for name, _ in sizes]))
    facts, table = {"sampled": len(rows), "changes": command.changes}, [{"node": n, "size": size} for n, size in sizes]
    return cohort_answer(listed, cohort, "causal_importance_of_many", facts, table=table)


def importance(context: Context, command: Importance) -> Answer:
    if command.group.filters or command.changes:
        return _importance_of_many(context, command)
    spans = summaries.spans(context.situation)[: command.top or 8]
    return Answer("causal_importance", {"spans": spans}, context.listing([Listed(span.variable) for span in spans]))


def interactions(context: Context, command: Interactions) -> Answer:
    if command.group.filters or command.changes:  # They are worked out for the open case alone.
        raise Unanswerable("needs_cam")
    pairs = summaries.interacting_pairs(context.situation)[:5]
    return Answer("causal_interactions", {"pairs": pairs, "checked": summaries.INPUTS_FOR_INTERACTIONS})


def comparison(context: Context, command: Compare) -> Answer:
    if command.other is None:
        raise Unanswerable("which_case", command)
    other = context.opening(command.other)
    steps = summaries.steps_between(context.situation, other.situation)
    return Answer(
        "causal_compare", {"first": context.case, "second": other.case, "second_id": other.state.case, "steps": steps}
    )


ROUTES = (
    Route(Status, status, "causal model"),
    Route(Path, path, "causal model"),
    Route(Edges, edges, "causal model"),
    Route(Compare, comparison, "causal model"),
    Route(WhatIf, what_if, "causal model"),
    Route(Importance, importance, "causal model"),
    Route(Interactions, interactions, "causal model"),
    Route(Recourse, partial(offered, advice), "causal model"),
    Route(Options, partial(options, advice), "causal model"),
)
