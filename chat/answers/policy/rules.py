"""Rules as arguments under the outcome, beside the model's."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ....explainers.outcome_sweep import DECISION, OUTCOME, OutcomeSweep, edges_into_the_outcome
from ....explainers.rule_standing import Standing
from ....models.policy.policy import RuleResult
from ....models.policy.rules import Rule
from ....models.traits import trait_of
from ...commands.meta import Define
from ...commands.one_case import Edges, Effect, Path, Why
from ...commands.policy import Rules
from ...dialogue.context import Context
from ...dialogue.state import Listed
from .. import factor, meta, reasons
from ..answer import Answer, Route
from ..cohort import unscored
from ..truths import Truths, truth
from .outcomes import beside_today, by_today, claims_of, outcome, stretches

_EDGES_LISTED = 8


def _rules_of(context: Context, nodes: Sequence[str]) -> list[Rule]:
    """The rules that the nodes name, or that use their columns."""
    model, version = context.scoring, context.version
    names = context.columns_under([node for node in nodes if node in model.column or node in model.children])
    using = {rule for name in names for rule in version.rules_on(name)}
    return [rule for rule in version.rules if rule.name in nodes or rule in using]


def on_protected_columns(context: Context, results: Sequence[RuleResult]) -> list[Answer]:
    """A warning for the agent, if a rule on who someone is counts among the reasons."""
    model = context.model
    used = ((r.rule, name) for r in results for column in r.rule.columns for name in model.formulas.roots(column))
    found = [(rule, name) for rule, name in used if model.column[name].kind == "protected" or trait_of(model, name)]
    return [Answer("rule_traits", {"found": list(dict.fromkeys(found))}, is_about_case=False)] if found else []


def _standings(
    context: Context, standings: Sequence[Standing], form: str, is_named: bool = False, **fields: Any
) -> Answer:
    facts = {"standings": standings, "form": form, "case": context.case, "ruling": context.ruling, "is_named": is_named}
    return Answer("rules", facts, **fields)


def _gives_the_outcome(context: Context) -> bool:
    """Whether the policy's reasons are the real ones. Under a what-if there are no others."""
    return bool(context.state.what_ifs) or context.decided.by == "policy"


def rules(context: Context, command: Rules) -> list[Answer]:
    chosen = _rules_of(context, command.nodes) if command.nodes else list(context.rules)
    if not chosen or not context.has_case:
        facts = {"rules": chosen, "nodes": command.nodes, "has_case": context.has_case}
        state = context.listing([Listed(rule.name) for rule in chosen])
        return [
            Answer(
                "rule_book", facts, state, is_about_case=False, truths={} if command.form else {"any": truth(chosen)}
            )
        ]
    standings = [standing for standing in context.standings if standing.result.rule in chosen]
    fired = [standing for standing in standings if standing.result.outcome != "approved"]
    met = [standing for standing in standings if standing not in fired]
    nearest = sorted(met, key=lambda standing: standing.nearness)
    is_named = bool(command.nodes)
    shown = {"failed": fired, "passed": met, "near": fired + nearest}.get(command.form, fired + met)
    shown = shown if not is_named else fired + met
    claims: Truths = (
        {"any": truth(met if command.form == "passed" else fired)} if command.form in ("failed", "passed") else {}
    )
    # "Did she pass the others?" is read as `passed` too, so a mixed result gets no yes or no.
    is_clear = not any(s.result.is_undecided for s in standings) and not (fired and met and command.form != "failed")
    if is_clear and command.form != "near" and (is_named or command.form):
        claims |= {"fails": truth(fired), "passes": truth(not fired)}
    if _gives_the_outcome(context) and command.form != "near":
        claims["because"] = truth(any(standing.result in context.ruling.deciding for standing in fired))
    listed = [Listed(s.result.rule.name, "risky" if s in fired else None) for s in shown]
    state = context.focused(listed[0].node) if len(listed) == 1 and is_named else context.listing(listed)
    answers = [_standings(context, shown, command.form, is_named, state=state, truths=claims)]
    answers += [outcome(context, with_risk=True)] * (not is_named and command.form in ("failed", "near"))
    return answers + (
        on_protected_columns(context, [s.result for s in shown if s in fired])
        if context.resources.options.agent
        else []
    )


def why(context: Context, command: Why) -> list[Answer]:
    if nodes := [node for node in command.nodes if node != context.model.outcome]:
        return _about_nodes(context, command, nodes[:3])
    ruling, by_the_model = context.ruling, Why.of(replace(command.arguments, premise=None, nodes=()))
    fired = [standing for standing in context.standings if standing.result in ruling.fired]
    fired.sort(key=lambda standing: standing.result not in ruling.deciding)
    if command.form == "safe":
        return [*reasons.why(context, by_the_model), *[outcome(context)] * (not command.skip)]
    has_factors = ruling.band == ruling.outcome or command.form == "risky"
    if command.skip:
        return reasons.why(context, by_the_model) if has_factors else [Answer("more_reasons", {"reasons": ()})]
    answers = [outcome(context, truths={"any": "yes"} if fired and command.form == "risky" else {})]
    names = tuple(result.rule.name for result in ruling.deciding)
    answers.append(_standings(context, fired, "why", rules=names, items_given=int(not has_factors)))
    answers += on_protected_columns(context, ruling.deciding) if context.resources.options.agent else []
    explained = reasons.why(context, by_the_model) if has_factors else []
    answers += [replace(answer, truths={}) if fired else answer for answer in explained]
    listed = [Listed(standing.result.rule.name, "risky") for standing in fired]
    listed += next((answer.state.listed for answer in explained if answer.state), ())
    return [*answers[:-1], replace(answers[-1], state=context.listing(listed))]


def _with_nodes(command: Why | Effect, nodes: Sequence[str]) -> Why | Effect:
    return command.of(replace(command.arguments, nodes=tuple(nodes)))


def _about_nodes(context: Context, command: Why | Effect, nodes: Sequence[str]) -> list[Answer]:
    """For each node its rules, and then what the model makes of it. One yes or no speaks for both."""
    answers = []
    for node in nodes:
        chosen, single = _rules_of(context, [node]), _with_nodes(command, [node])
        by_the_model: list[Answer] = []
        if node in context.model.column or node in context.scoring.parent:
            found = reasons.why(context, single) if isinstance(single, Why) else factor.effects(context, single)
            by_the_model = [answer for answer in found if answer.template != "main_reason"]
        if chosen and not (command.arguments.skip and by_the_model):
            on_rules = replace(rules(context, Rules(nodes=(node,)))[0], state=context.focused(node), items_given=1)
            found = [on_rules, *by_the_model]
        else:
            found = by_the_model
        claims = _claims_about(context, command, chosen, dict(by_the_model[0].truths) if by_the_model else {})
        answers += [replace(answer, truths={} if at else claims) for at, answer in enumerate(found)]
    if not context.has_case or command.arguments.skip:
        return answers
    deciding = [result for result in context.ruling.deciding if result.rule in _rules_of(context, nodes)]
    answers += on_protected_columns(context, deciding) if context.resources.options.agent else []
    return [*answers, outcome(context)]


def _claims_about(
    context: Context, command: Why | Effect, chosen: Sequence[Rule], claims: dict[str, str]
) -> dict[str, str]:
    """The model's yes or no about a factor, put right for the rules on it and for what gave the outcome."""
    claims |= {"matters": "yes", "idle": "no"} if chosen else {}
    if not context.has_case:
        return claims
    ruling, is_real = context.ruling, _gives_the_outcome(context)
    stated = [given for given in command.arguments.values if given.value != context.case.get(given.feature)]
    if stated:  # The claims about another value are the model's, and a rule may overturn any of them.
        return {} if chosen else {claim: held for claim, held in claims.items() if claim != "enough"}
    if ruling.band != ruling.outcome:
        claims |= dict.fromkeys(claims.keys() & {"because", "too_high", "too_low", "flips"}, "no")
    if fired := [result for result in ruling.fired if result.rule in chosen]:
        claims = {claim: held for claim, held in claims.items() if claim not in ("too_high", "too_low", "flips")}
        claims = {
            "because": claims.get("because", "no"),
            **claims,
            "against": "yes",
            "bad": "yes",
            "for": "no",
            "good": "no",
        }
        claims |= {"because": "yes"} if set(fired) & set(ruling.deciding) else {}
    elif chosen:
        claims.pop("flips", None)
    claims |= {"enough": truth(ruling.outcome == "approved")} if "enough" in claims else {}
    unknown = () if is_real else ("because", "enough", "too_high", "too_low", "flips")
    return {claim: held for claim, held in claims.items() if claim not in unknown}


def effects(context: Context, command: Effect) -> list[Answer]:
    version, name = context.version, next(iter(command.nodes), "")
    if not command.nodes:
        return factor.effects(context, command)
    if command.form != "enough" or name not in context.model.profiles or not version.bears_on_the_outcome(name):
        return _about_nodes(context, command, command.nodes[:4])
    stated = [given.value for given in command.values if given.feature == name]
    ruling = version.ruling(context.with_value(name, stated[0]) if stated else context.case)
    claims = claims_of(ruling.outcome) if stated or _gives_the_outcome(context) else {}
    answer = stretches(context, name, truths=claims)
    answer = replace(answer, edges=(), facts=answer.facts | {"asked": (stated[0], ruling) if stated else None})
    rest = (
        effects(context, Effect("enough", command.nodes[1:4], command.values))
        if command.nodes[1:]
        else by_today(context)
    )
    return [*beside_today(context, answer), *rest]


def define(context: Context, command: Define) -> list[Answer]:
    named = [rule for rule in context.rules if rule.name in command.nodes]
    others = tuple(node for node in command.nodes if node in context.model.column or node in context.model.concepts)
    facts = {"rules": named, "nodes": command.nodes, "has_case": True}
    on_rules = [Answer("rule_book", facts, context.focused(named[0].name), is_about_case=False)] if named else []
    return on_rules + (
        meta.define(context, Define(command.form, others, command.values)) if others or not named else []
    )


def path(context: Context, command: Path) -> list[Answer]:
    by_the_model = reasons.path(context, command)
    if command.form == "tree" or not context.has_case:
        facts = {"rules": context.rules, "nodes": (), "has_case": True}
        return [Answer("rule_book", facts, is_about_case=False), by_the_model]
    if command.form == "sum":
        return [by_the_model, outcome(context)]
    fired = [standing for standing in context.standings if standing.result in context.ruling.fired]
    facts = by_the_model.facts | {"ruling": context.ruling, "standings": fired, "case": context.case}
    names = tuple(result.rule.name for result in context.ruling.deciding)
    tree = replace(by_the_model, template="outcome_tree", facts=facts, rules=names)
    return [tree, outcome(context)]


def edges(context: Context, command: Edges) -> list[Answer]:
    model, version, case = context.scoring, context.version, context.case
    node = next((node for node in command.nodes if node != model.outcome), None)
    if node in model.concepts:
        found = reasons.edges(context, command)
        return found if isinstance(found, list) else [found]
    if node is not None:
        is_swept = node in model.profiles and version.bears_on_the_outcome(node)
        return [stretches(context, node, is_thorough=True) if is_swept else unscored(context, node), outcome(context)]
    names = [name for name in model.profiles if name in case and version.bears_on_the_outcome(name)]
    every = [edge for name in names for edge in OutcomeSweep(version, case, name).edges()]
    every = [edge for edge in (*every, *edges_into_the_outcome(version, case)) if edge.relation != "none"]
    alone = [edge for edge in every if edge.target == OUTCOME and edge.witnesses]
    arguments = [edge.source for edge in every if edge.target == OUTCOME and not edge.witnesses]
    facts = {"alone": alone, "arguments": arguments, "the_model": DECISION, "case": case, "ruling": context.ruling}
    facts["into_rules"] = [edge for edge in every if edge.target not in (OUTCOME, DECISION)]
    arrows = [(edge.source, edge.target, edge.relation, *[edge.witnesses] * bool(edge.witnesses)) for edge in every]
    state = context.listing([Listed(edge.source) for edge in alone[:_EDGES_LISTED]])
    answer = Answer(
        "outcome_edges", facts | {"shown": _EDGES_LISTED}, state, edges=arrows, truths={"any": truth(alone)}
    )
    return [answer, outcome(context)]


ROUTES = (
    Route(Rules, rules, "policy"),
    Route(Why, why, "policy"),
    Route(Effect, effects, "policy"),
    Route(Define, define, "policy"),
    Route(Path, path, "policy"),
    Route(Edges, edges, "policy"),
)
