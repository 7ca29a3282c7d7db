"""What the app and the page show of a conversation, beside its turns."""

from dataclasses import dataclass

import numpy as np

from ...explainers import ssc
from ...explainers.shares import factors
from ...models.cases.typed import Cases, words_of_a_name
from ...models.policy.file import OUTCOMES
from ...models.policy.recorded import NOT_RECORDED
from ...models.protocol import DECISION
from ...templates.describing import capital, plain
from ...templates.pictures.kinds import Picture
from ..answers import causal_edges, charts
from ..conversation import Conversation, context_of
from ..dialogue.context import Context
from ..dialogue.resources import Resources
from ..dialogue.roles import NotAllowed

_MOST_CHILDREN = 40
_MOST_CASES = 100
_SIGNS = {"risky": "+", "safe": "−"}
_TONES = {"+": "up", "✗": "up", "−": "down", "✓": "down"}


@dataclass(frozen=True)
class Branch:
    node: str
    label: str
    sign: str = "·"
    is_on_path: bool = False
    """It is highlighted: a reason that SSC gives or, in a causal model, a value that counts one way or the other."""
    branches: tuple["Branch", ...] = ()

    @property
    def tone(self) -> str:
        """`up` if it counts against the case, `down` if in its favour, and else `quiet`."""
        return _TONES.get(self.sign, "quiet")


@dataclass(frozen=True)
class View:
    title: str
    suggestions: list[str]
    verdict: str = ""
    risk: float | None = None
    cutoff: float | None = None
    values: tuple[tuple[str, str, str | None], ...] = ()
    """Each label, its value and, under a what-if, the value on record."""
    tree: Branch | None = None
    is_causal: bool = False
    is_hypothetical: bool = False
    id: str | None = None
    reasons: Picture | None = None
    is_caller_in_doubt: bool = False
    outcome: str | None = None
    """Under a policy: as recorded or, under a what-if, as today's version gives it. Empty for any other result."""
    legend: tuple[str, ...] = ("+ riskier", "− safer")
    """Each sign of the tree, with its meaning."""

    @property
    def tone(self) -> str:
        """`up` for a decline or a high risk, `down` for the opposite, and `level` for anything between."""
        if self.outcome is not None:
            return {"declined": "up", "approved": "down"}.get(self.outcome, "level")
        return "up" if (self.risk or 0) > (self.cutoff or 0) else "down"


def _argument(context: Context, node: str, is_on_path: bool) -> tuple[Branch, ...]:
    if node not in context.scoring.children:
        return ()
    found = ssc.why(context.scorer, context.case, node, context.resources.options.ssc)
    sides = {reason.node: reason.side for reason in (*found.reasons, *found.left_out)}
    children = (child for child in context.scoring.children[node] if child not in context.model.conditions)
    chosen = {reason.node for reason in found.reasons if is_on_path}
    return tuple(
        Branch(
            child,
            plain(context.describer.label(child)),
            _SIGNS.get(sides.get(child, ""), "·"),
            child in chosen,
            _argument(context, child, child in chosen),
        )
        for child in list(dict.fromkeys([*sides, *children]))[:_MOST_CHILDREN]
    )


def _with_rules(context: Context) -> Branch:
    """The rules, those that fire first, beside the model's argument."""
    ruling, is_the_bands = context.ruling, context.ruling.band == context.ruling.outcome
    results = sorted(ruling.results, key=lambda result: result not in ruling.fired)[:_MOST_CHILDREN]
    rules = (
        Branch(r.rule.name, f"rule {plain(r.rule.name)}", "+" if r in ruling.fired else "·", r in ruling.deciding)
        for r in results
    )
    risk = Branch(
        DECISION,
        "risk",
        "−" if ruling.band == "approved" else "+",
        is_the_bands,
        _argument(context, DECISION, is_the_bands),
    )
    branches = sorted((*rules, risk), key=lambda branch: (not branch.is_on_path, branch.sign == "·"))
    return Branch(DECISION, "outcome", "", True, tuple(branches))


def _causes(context: Context) -> Branch:
    """The outcome above its causes. Each sign is that of the case's value, and not the direction of an edge."""
    model, describer = context.situation.model, context.describer
    pairs = causal_edges.nearest_edges(model)
    signs = causal_edges.signs(context, (parent for parent, _ in pairs))

    def branch(tree: causal_edges.Tree) -> Branch:
        label = plain(f"{describer.label(tree.node)}: {describer.value(tree.node, context.case[tree.node], 4)}")
        sign = signs.get(tree.node, "")
        return Branch(tree.node, label, sign, sign != "·", tuple(map(branch, tree.branches)))

    return branch(causal_edges.trees(model.outcome, pairs)[0])


def chart_of_reasons(context: Context) -> Picture | None:
    is_scored = context.has_case and context.model.scoring
    return charts.shares(context, factors(context.scorer, context.case))() if is_scored else None


def view_of(conversation: Conversation) -> View:
    context, suggestions = context_of(conversation), conversation.suggestions()
    noun, describer = capital(context.resources.renderer.term("case")), context.describer
    if not context.has_case:
        return View(f"No {noun.lower()} open", suggestions)
    context, outcome = context.under(context.version) if context.is_under_a_policy else context, None
    recorded, model = context.after(what_ifs=()).case, context.model
    if model.scoring:
        names = [name for name in context.case if name != model.outcome]
        tree = (
            _with_rules(context)
            if context.is_under_a_policy
            else Branch(DECISION, "decision", "", True, _argument(context, DECISION, True))
        )
    else:
        names = list(context.case)
        tree = _causes(context)
    if context.risk is None:
        verdict = describer.clause(tree.node, context.case[tree.node])
    elif context.is_under_a_policy:
        decided = None if context.state.what_ifs else context.decided
        outcome = decided.outcome or "" if decided else context.ruling.outcome
        verdict = context.resources.renderer.render("header", ruling=context.ruling, decided=decided)
    else:
        verdict = f"{context.resources.renderer.level(bool(context.is_risky))} {describer.risk(context.risk)}"
    scored = context.model.inputs if model.scoring else context.model.column
    is_changed = {name: context.case[name] != recorded.get(name) for name in names}
    values = tuple(
        (
            plain(describer.label(name)) + ("" if name in scored else " (not scored)"),
            plain(describer.value(name, context.case[name], 5)),
            plain(describer.value(name, recorded.get(name), 5)) if is_changed[name] else None,
        )
        for name in sorted(names, key=lambda name: not is_changed[name])
    )
    title = f"{noun} {plain(context.state.case or '')}".strip() + f", {plain(context.record.name)}" * bool(
        context.record.name
    )
    return View(
        title,
        suggestions,
        plain(verdict),
        context.risk,
        context.resources.cutoff,
        values,
        tree,
        model.causal is not None,
        bool(context.state.what_ifs),
        context.state.case,
        chart_of_reasons(context),
        context.state.is_caller_in_doubt,
        outcome,
        tuple(causal_edges.legend(context)) if model.causal else View.legend,
    )


def _outcomes(resources: Resources, cases: Cases) -> np.ndarray:
    """Each case's real outcome: as recorded, or else the policy's."""
    given, recorded = resources.outcomes_of(cases)
    return np.array([*OUTCOMES, "other", ""])[np.where(recorded == NOT_RECORDED, given, recorded)]


def _found_by(resources: Resources, search: str) -> Cases | None:
    if resources.source is None:
        return None
    if resources.policy and search.lower() in OUTCOMES:
        rows = (_outcomes(resources, cases := resources.source.whole()) == search.lower()).nonzero()[0]
        return cases.subset(rows[:_MOST_CASES])
    if search.lower() in ("high", "low") and resources.population:
        rows = (resources.population.is_risky == (search.lower() == "high")).nonzero()[0]
        return resources.source.whole().subset(rows[:_MOST_CASES])
    found = resources.source.with_id_like(search, _MOST_CASES)
    return found if found.rows else resources.source.named(words_of_a_name(search), _MOST_CASES)


def matching_cases(conversation: Conversation, search: str) -> list[tuple[str, str]]:
    """The id and a summary of the first cases whose id or name holds the search, or that are on the side it names."""
    context = context_of(conversation)
    resources = context.under(context.policy.today if context.is_under_a_policy else None).resources
    try:
        cases, describer, found = _found_by(resources, search.strip()), resources.renderer.describer, []
    except NotAllowed:
        return []
    if cases is None or not cases.rows:
        return []
    population, outcomes = resources.population_of(cases), _outcomes(resources, cases) if resources.policy else None
    for row in range(cases.rows):
        record, risks = cases.record(row), population.risks
        level = "high" if population.is_risky[row] else "low "
        side = [] if risks is None else [f"{level} {describer.risk(float(risks[row])):>5}"]
        side = side if outcomes is None else [str(outcomes[row])]
        values = [f"{describer.label(n)} {describer.value(n, record.values[n], 4)}" for n in resources.model.inputs[:3]]
        found.append((cases.id_at(row), plain("  ".join(filter(None, [*side, record.name, ", ".join(values)])))))
    return found
