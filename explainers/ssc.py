"""SSC, the simplified structure of a CAM: the few supporters and attackers that suffice to explain a node.

The paper's form measures each argument from a strength of zero. The centred form measures it from a reference case.
"""

from dataclasses import dataclass
from typing import Literal

from ..models.base.errors import InputError
from ..models.columns.column import Value
from ..models.protocol import DECISION
from .scoring import NEGLIGIBLE, Case, Reason, Scorer, Side, Verdict
from .shares import factors

Form = Literal["centred", "paper"]

CONDITIONS_NAMED = 2
"""The most joint conditions that one explanation gives as reasons."""
STANDS_OUT = 0.1
"""In the centred form, a contribution below this many logits is named only if the decision needs it."""


@dataclass(frozen=True)
class Why:
    """Why a node came out as it did: the arguments for its side (`because`), and against it (`although`)."""

    node: str
    side: Side | None
    """None for a concept or feature that makes no difference to this case."""
    because: tuple[Reason, ...] = ()
    although: tuple[Reason, ...] = ()
    left_out: tuple[Reason, ...] = ()
    is_diffuse: bool = False
    """Nothing on the winning side stands out, neither a child nor a feature further down."""
    reference_agrees: bool = False
    """The reference case gets the same decision, so the case needs nothing unusual to get it."""
    value: Value = None

    @property
    def reasons(self) -> tuple[Reason, ...]:
        return self.because + self.although


def _in_the_papers_form(scorer: Scorer, case: Case, node: str) -> tuple[dict[str, float], float]:
    """What each node adds to its parent's logit, and this node's logit when its children add nothing."""
    if (tree := scorer.model.argument_tree) is None:
        raise InputError("the paper's form of SSC needs a CAM's weights. Use the centred form.")
    return tree.additions(case, None), tree.arguments[node].bias if node in tree.arguments else 0.0


def _select(added: dict[str, float], gap: float, wins_above: bool, form: Form) -> list[str]:
    """The children to name: the strongest on each side, and as many more winners as it takes to pass the threshold.

    `gap` is the node's logit without any child, less the threshold. `wins_above` is whether the node ends above it.
    """
    sign = 1 if wins_above else -1
    by_strength = sorted((child for child in added if abs(added[child]) > NEGLIGIBLE), key=lambda c: -abs(added[c]))
    winners = [child for child in by_strength if sign * added[child] > 0]
    opponents = [child for child in by_strength if sign * added[child] < 0]
    floor = STANDS_OUT if form == "centred" else 0
    chosen, against = ([c for c in side[:1] if abs(added[c]) >= floor] for side in (winners, opponents))
    total = gap + sum(added[child] for child in chosen + (opponents if form == "centred" else against))
    for child in winners[len(chosen) :]:
        # A concept at its reference is on neither side, whereas a case at the cut-off passes.
        if (total > 0) == wins_above and (form == "paper" or total != 0):
            break
        chosen.append(child)
        total += added[child]
    return chosen + against


def _joint_additions(scorer: Scorer, case: Case, node: str) -> dict[str, float]:
    """What each node adds to the decision's logit, in a model with joint conditions.

    The one or two strongest conditions that hold count as separate arguments. What the others add is shared among their
    columns.
    """
    tree = scorer.model.argument_tree
    assert tree
    added = tree.additions(case, scorer.reference)
    weighty = sorted(
        (name for name in tree.conditions_met(case) if abs(added[name]) >= STANDS_OUT), key=lambda n: -abs(added[n])
    )
    named = [node] if node in tree.conditions else weighty[:CONDITIONS_NAMED] if node == DECISION else []
    return tree.shares_beside(named, case, scorer.reference)


def why(scorer: Scorer, case: Case, node: str = DECISION, form: Form = "centred") -> Why:
    model = scorer.model
    signs, start = model.risk_sign, 0.0 if node else scorer.reference_verdict.logit
    if form == "paper":
        added, start = _in_the_papers_form(scorer, case, node)
    elif model.conditions:
        added, signs = _joint_additions(scorer, case, node), dict.fromkeys(signs, 1)
    else:
        added = model.additions(case, scorer.reference)

    def as_reason(child: str) -> Reason:
        toward_risk = added[child] * signs[model.parent[child]]
        is_risky = signs[child] > 0 if form == "paper" else toward_risk > 0
        return Reason(child, "risky" if is_risky else "safe", toward_risk)

    if node == DECISION:
        verdict = scorer.verdict(case)
        side, gap, wins_above = verdict.side, start - scorer.cutoff_logit, verdict.risky
    else:
        matters = signs[node] and (form == "paper" or abs(added[node]) > NEGLIGIBLE)
        side = as_reason(node).side if matters else None
        if node not in model.children or side is None:
            return Why(node, side, value=case.get(node))
        gap, wins_above = start, start + sum(added[child] for child in model.children[node]) > 0

    children = {child: added[child] for child in model.children[node]}
    chosen = _select(children, gap, wins_above, form)
    by_strength = sorted(map(as_reason, children), key=lambda r: (r.side != side, -abs(r.contribution)))
    winners = [r for r in by_strength if r.side == side]
    # What is left of a column beside a condition that counts the other way would read as a contradiction.
    joined = {
        name
        for r in winners
        if r.node in chosen and r.node in model.conditions
        for name in model.features_under(r.node)
    }
    opposed = [r.node for r in by_strength if r.side != side and r.node not in model.conditions]
    chosen = set(chosen) - {child for child in opposed if not joined.isdisjoint(model.features_under(child))}
    return Why(
        node,
        side,
        because=tuple(r for r in winners if r.node in chosen),
        although=tuple(r for r in by_strength if r.side != side and r.node in chosen),
        left_out=tuple(r for r in by_strength if r.node not in chosen and abs(r.contribution) > NEGLIGIBLE),
        is_diffuse=form == "centred" and not _stands_out(scorer, case, node, side, winners),
        reference_agrees=node == DECISION and scorer.reference_verdict.side == side,
    )


def _stands_out(scorer: Scorer, case: Case, node: str, side: Side, winners: list[Reason]) -> bool:
    """Whether any child, or any feature further down, is a sizeable reason. Large ones can cancel in a concept."""
    if any(abs(winner.contribution) >= STANDS_OUT for winner in winners):
        return True
    below = set(scorer.model.features_under(node))
    return any(f.node in below and f.side == side and abs(f.contribution) >= STANDS_OUT for f in factors(scorer, case))


def unnamed_main_factor(scorer: Scorer, case: Case, named: tuple[Reason, ...]) -> Reason | None:
    """The largest factor on the deciding side, if it is neither among the named reasons nor under one."""
    ranking = factors(scorer, case)
    covered = {feature for r in named for feature in scorer.model.features_under(r.node)}
    if ranking and ranking[0].side == scorer.verdict(case).side and ranking[0].node not in covered:
        return ranking[0]
    return None


@dataclass(frozen=True)
class Branch:
    reason: Reason
    value: Value
    branches: tuple["Branch", ...]


@dataclass(frozen=True)
class Path:
    verdict: Verdict
    branches: tuple[Branch, ...]


def path(scorer: Scorer, case: Case, form: Form = "centred") -> Path:
    """The whole simplified argument."""

    def branches(node: str) -> tuple[Branch, ...]:
        reasons = why(scorer, case, node, form).reasons if node in scorer.model.children else ()
        return tuple(Branch(reason, case.get(reason.node), branches(reason.node)) for reason in reasons)

    return Path(scorer.verdict(case), branches(DECISION))
