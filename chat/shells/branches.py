"""The tree beside a conversation: the open case's argument, its rules or its causes."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...explainers import ssc
from ...models.policy.policy import RuleResult
from ...models.protocol import DECISION
from ...templates.describing import plain
from ..answers import causal_edges
from ..dialogue.context import Context
from ..readers.exact.slash_forms import as_word

_MOST_CHILDREN = 40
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
    message: str = ""
    """What a click on it asks. Empty if it only holds others."""
    value: str = ""
    strength: float | None = None
    """In a CAM, how far the argument holds, from 0 to 1."""
    effect: str = ""
    """The size of its effect on the risk, in logits or in a scorecard's points."""
    size: float = 0
    """That size, as a share of the largest in the tree."""

    @property
    def tone(self) -> str:
        return Tree.tone_of(self.sign)


@dataclass(frozen=True)
class Tree:
    title: str
    root: Branch
    legend: tuple[str, ...] = ()
    """Each sign, with its meaning."""
    shows_ssc: bool = False
    note: str = ""

    @staticmethod
    def tone_of(sign: str) -> str:
        """`up` if the sign counts against the case, `down` if in its favour, and else `quiet`."""
        return _TONES.get(sign, "quiet")


def _why(node: str) -> str:
    return f"/why {as_word(node)}" if node else "/why"


def _arguments(context: Context, is_deciding: bool) -> tuple[Branch, ...]:
    """The arguments under the decision. `is_deciding` is false where a rule gave the outcome, and the risk did not."""
    model, case, describer = context.scoring, context.case, context.describer
    form = context.resources.options.ssc
    found = {node: ssc.why(context.scorer, case, node, form) for node in model.children}
    reasons = {reason.node: reason for why in found.values() for reason in (*why.reasons, *why.left_out)}
    effects = {node: abs(reason.contribution) for node, reason in reasons.items()}
    if form == "centred" and not model.conditions:  # Shares add up from level to level, and are those of the charts.
        shares = model.shares_of(case, context.scorer.reference)
        effects = {node: abs(shares[node]) for node in effects}
    largest = max(effects.values(), default=0) or 1
    cam = model.argument_tree
    strengths: Mapping = cam.propagate(cam.leaf_strengths(case))[0] if cam else {}

    def under(node: str, is_on_path: bool) -> tuple[Branch, ...]:
        if (why := found.get(node)) is None:
            return ()
        ranked = (reason.node for reason in (*why.reasons, *sorted(why.left_out, key=lambda r: -abs(r.contribution))))
        children = dict.fromkeys([*ranked, *(child for child in model.children[node] if child not in model.conditions)])
        chosen = {reason.node for reason in why.reasons if is_on_path}
        return tuple(branch(child, child in chosen) for child in list(children)[:_MOST_CHILDREN])

    def branch(node: str, is_on_path: bool) -> Branch:
        reason = reasons.get(node)
        return Branch(
            node,
            plain(describer.label(node)),
            _SIGNS[reason.side] if reason else "·",
            is_on_path,
            under(node, is_on_path),
            _why(node),
            describer.in_a_panel(node, case[node]) if node in case else "",
            float(strengths[node]) if node in strengths else None,
            describer.share(effects[node]).lstrip("+-−").removesuffix(" points") if reason else "",
            effects.get(node, 0) / largest,
        )

    return under(DECISION, is_deciding)


def _rule(context: Context, result: RuleResult) -> Branch:
    """A rule, above the values that it tests."""
    words, describer, name = context.resources.renderer.panel, context.describer, result.rule.name
    is_deciding = result in context.ruling.deciding

    def tested(column: str) -> Branch:
        value = describer.in_a_panel(column, context.case.get(column))
        return Branch(column, plain(describer.label(column)), "·", is_deciding, message=_why(column), value=value)

    sign, columns = "+" if result in context.ruling.fired else "·", tuple(map(tested, result.rule.columns))
    return Branch(name, words("rule", name), sign, is_deciding, columns, _why(name), words("result", result))


def _with_rules(context: Context) -> Branch:
    """The rules that fire beside the model's argument, and the other rules under one branch."""
    words, ruling = context.resources.renderer.panel, context.ruling
    has_the_risk_decided = ruling.band == ruling.outcome
    risk = Branch(
        DECISION,
        words("measure"),
        "−" if ruling.band == "approved" else "+",
        has_the_risk_decided,
        _arguments(context, has_the_risk_decided),
        "/why",
        words("band", ruling),
    )
    fired = (_rule(context, result) for result in ruling.fired[:_MOST_CHILDREN])
    branches = sorted((*fired, risk), key=lambda branch: not branch.is_on_path)
    if met := [result for result in ruling.results if result not in ruling.fired]:
        others = tuple(_rule(context, result) for result in met[:_MOST_CHILDREN])
        branches.append(Branch("", words("other_rules", len(met)), branches=others, message="/rules"))
    outcome = words("outcome", ruling, bool(context.state.what_ifs))
    return Branch(DECISION, words("root"), "", True, tuple(branches), "/why", outcome)


def _causes(context: Context) -> Branch:
    """The outcome above its causes. Each sign is that of the case's value, and not the direction of an edge."""
    model, describer = context.situation.model, context.describer
    pairs = causal_edges.nearest_edges(model)
    signs = causal_edges.signs(context, (parent for parent, _ in pairs))

    def branch(tree: causal_edges.Tree) -> Branch:
        node, sign = tree.node, signs.get(tree.node, "")
        label, value = plain(describer.label(node)), describer.in_a_panel(node, context.case[node])
        message = _why("" if node == model.outcome else node)
        return Branch(node, label, sign, sign != "·", tuple(map(branch, tree.branches)), message, value)

    return branch(causal_edges.trees(model.outcome, pairs)[0])


def tree_of(context: Context, verdict: str) -> Tree:
    words = context.resources.renderer.panel
    if (model := context.model.scoring) is None:
        return Tree(words("title", "causes"), _causes(context), tuple(causal_edges.legend(context)))
    if context.is_under_a_policy:
        root = _with_rules(context)
    else:
        root = Branch(DECISION, words("root"), "", True, _arguments(context, True), "/why", verdict)
    note = context.resources.renderer.render("argument_legend", has_strengths=model.argument_tree is not None)
    return Tree(words("title", "argument"), root, tuple(words("legend").splitlines()), True, note)
