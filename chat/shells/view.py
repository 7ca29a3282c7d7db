"""What the app and the page show of a conversation, beside its turns."""

from dataclasses import dataclass

from ...explainers import ssc
from ...explainers.reinforcement import influence
from ...explainers.shares import factors
from ...models.base.errors import InputError
from ...models.cases.typed import Cases, words_of_a_name
from ...models.protocol import DECISION
from ...templates.describing import capital, plain
from ..answers import charts
from ..answers.answer import BarChart
from ..conversation import Conversation, context_of
from ..dialogue.context import Context
from ..dialogue.resources import Resources

_MOST_CHILDREN = 40
_MOST_CASES = 100
_SIGNS = {"risky": "+", "safe": "−", "support": "+", "attack": "−", "mixed": "±", "unordered": "?"}


@dataclass(frozen=True)
class Branch:
    node: str
    label: str
    sign: str = "·"
    is_on_path: bool = False
    """It is highlighted: a reason that SSC gives or, in a causal model, an attack or a support."""
    branches: tuple["Branch", ...] = ()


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
    reasons: BarChart | None = None
    is_caller_in_doubt: bool = False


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


def _influences(context: Context, node: str, drawn: set[str]) -> tuple[Branch, ...]:
    """A graph as a tree: a variable with several children is unfolded only once."""
    if node in drawn or len(drawn) > _MOST_CHILDREN:
        return ()
    drawn.add(node)
    branches = []
    for parent in context.situation.model.parents[node]:
        try:
            sign = _SIGNS.get(influence(context.situation, parent, node).relation, "·")
        except InputError:
            sign = "?"
        branches.append(
            Branch(
                parent, plain(context.describer.label(parent)), sign, sign in "+−", _influences(context, parent, drawn)
            )
        )
    return tuple(branches)


def view_of(conversation: Conversation) -> View:
    context, suggestions = context_of(conversation), conversation.suggestions()
    noun, describer = capital(context.resources.renderer.term("case")), context.describer
    if not context.has_case:
        return View(f"No {noun.lower()} open", suggestions)
    recorded, model = context.after(what_ifs=()).case, context.model
    if model.scoring:
        names = [name for name in context.case if name != model.outcome]
        tree = Branch(DECISION, "decision", "", True, _argument(context, DECISION, True))
    else:
        names = list(context.case)
        tree = Branch(
            model.outcome, plain(describer.label(model.outcome)), "", True, _influences(context, model.outcome, set())
        )
    if context.risk is None:
        verdict = describer.clause(tree.node, context.case[tree.node])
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
        charts.shares(context, factors(context.scorer, context.case)) if model.scoring else None,
        context.state.is_caller_in_doubt,
    )


def _found_by(resources: Resources, search: str) -> Cases | None:
    if resources.source is None:
        return None
    if search.lower() in ("high", "low") and resources.population:
        rows = (resources.population.is_risky == (search.lower() == "high")).nonzero()[0]
        return resources.source.whole().subset(rows[:_MOST_CASES])
    found = resources.source.with_id_like(search, _MOST_CASES)
    return found if found.rows else resources.source.named(words_of_a_name(search), _MOST_CASES)


def matching_cases(conversation: Conversation, search: str) -> list[tuple[str, str]]:
    """The id and a summary of the first cases whose id or name holds the search, or that are on the side it names."""
    resources = context_of(conversation).resources
    cases, describer, found = _found_by(resources, search.strip()), resources.renderer.describer, []
    if cases is None or not cases.rows:
        return []
    population = resources.population_of(cases)
    for row in range(cases.rows):
        record, risks = cases.record(row), population.risks
        level = "high" if population.is_risky[row] else "low "
        side = [] if risks is None else [f"{level} {describer.risk(float(risks[row])):>5}"]
        values = [f"{describer.label(n)} {describer.value(n, record.values[n], 4)}" for n in resources.model.inputs[:3]]
        found.append((cases.id_at(row), plain("  ".join(filter(None, [*side, record.name, ", ".join(values)])))))
    return found
