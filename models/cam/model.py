"""CAM: a tree of arguments whose strengths follow equation 8 of the paper."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext
from itertools import chain
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from msgspec.structs import replace

from .. import references
from ..arguments import Argument, Leaf, Strengths
from ..base.logistic import logit, sigmoid
from ..columns.column import Column, Profile, Record, Value
from ..columns.conditions import Clause, Condition, clause_shares, strength_of, truth_pattern
from ..columns.formulas import Formulas
from ..protocol import (
    DECISION,
    Case,
    Cells,
    Reference,
    ReferenceName,
    Varying,
    cached_property,
    features_in,
    parents_in,
)
from ..training import Training

if TYPE_CHECKING:
    import networkx


class CAM(Record, frozen=True):
    target: Column
    risky: tuple[str, ...]
    cutoff: float
    columns: tuple[Column, ...]
    profiles: dict[str, Profile]
    leaves: dict[str, Leaf]
    concepts: dict[str, Argument]
    decision: Argument
    references: dict[ReferenceName, dict[str, float]]
    """Each leaf's strength in each reference; `borderline` is for `cutoff`."""
    training: Training
    default_reference: ReferenceName = "typical"
    margin: float = 0.0
    """How far past the cut-off advice must land. A version 1 file has no margin."""
    conditions: dict[str, Condition] = {}
    """The joint conditions, each a child of the decision. A reference also holds the strengths of their clauses."""

    causal = origin = most_rows_shared = None

    @property
    def scoring(self) -> "CAM":
        return self

    @property
    def argument_tree(self) -> "CAM":
        return self

    @property
    def outcome(self) -> str:
        return self.target.name

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return tuple(self.leaves)

    @property
    def defaults(self) -> dict[str, Value]:
        return dict.fromkeys(self.leaves)

    @cached_property
    def hash(self) -> str:
        """Identifies the model in a log. It omits the default reference, which the log records, and what only advice
        or drift uses."""
        columns = tuple(replace(column, negotiable=None) for column in self.columns)
        training = replace(self.training, risks=())
        known_by = replace(self, columns=columns, default_reference="typical", margin=0.0, training=training)
        return hashlib.sha256(msgspec.json.encode(known_by)).hexdigest()

    @cached_property
    def formulas(self) -> Formulas:
        return Formulas({column.name: column for column in self.columns})

    @cached_property
    def column(self) -> dict[str, Column]:
        return {column.name: column for column in (*self.columns, self.target)}

    @cached_property
    def arguments(self) -> dict[str, Argument]:
        """Concepts and the decision, each after its children."""
        everything = {**self.concepts, DECISION: self.decision}
        top_down = [DECISION]
        for name in top_down:
            top_down += [child for child in everything[name].weights if child in self.concepts]
        return {name: everything[name] for name in reversed(top_down)}

    @cached_property
    def children(self) -> dict[str, tuple[str, ...]]:
        return {name: tuple(argument.weights) for name, argument in self.arguments.items()}

    @cached_property
    def parent(self) -> dict[str, str]:
        return parents_in(self.children)

    @cached_property
    def risk_sign(self) -> dict[str, int]:
        """1 where a stronger node means more risk, -1 where less: the product of signs along its path."""
        signs = {DECISION: 1}
        for name, argument in reversed(self.arguments.items()):
            signs |= {child: signs[name] * int(np.sign(weight)) for child, weight in argument.weights.items()}
        return signs

    @cached_property
    def clauses(self) -> dict[str, tuple[Clause, ...]]:
        """For each column that is in a joint condition, the clauses on it."""
        every = dict.fromkeys(clause for condition in self.conditions.values() for clause in condition)
        return {clause.column: tuple(other for other in every if other.column == clause.column) for clause in every}

    def with_columns(self, columns: tuple[Column, ...], profiles: dict[str, Profile]) -> "CAM":
        return replace(self, columns=columns, profiles=profiles)

    def features_under(self, node: str) -> list[str]:
        if node in self.conditions:
            return [clause.column for clause in self.conditions[node]]
        return [name for name in features_in(self.children, node) if name not in self.conditions]

    def leaf_strengths(self, case: Mapping[str, Value]) -> Strengths:
        clauses = chain.from_iterable(self.clauses.values())
        truths = {clause.key: clause.holds(self.column[clause.column], case.get(clause.column)) for clause in clauses}
        return {name: leaf.strength(case.get(name)) for name, leaf in self.leaves.items()} | truths

    def encoded(self, cells: Cells) -> Strengths:
        clauses = (clause for name in self.clauses if name in cells for clause in self.clauses[name])
        truths = {clause.key: clause.holding(self.column[clause.column], cells[clause.column]) for clause in clauses}
        return {name: leaf.strengths(cells[name]) for name, leaf in self.leaves.items() if name in cells} | truths

    def propagate(self, leaf_strengths: Strengths) -> tuple[Strengths, Strengths]:
        """Every node's strength, and the logit of every concept and of the decision."""
        strengths, logits = dict(leaf_strengths), {}
        strengths |= {name: strength_of(condition, strengths) for name, condition in self.conditions.items()}
        for name, argument in self.arguments.items():
            logits[name] = argument.bias + sum(weight * strengths[child] for child, weight in argument.weights.items())
            strengths[name] = sigmoid(logits[name])
        return strengths, logits

    def logits(self, leaf_strengths: Strengths) -> Any:
        """The decision's logit, for one case or for many."""
        return self.propagate(leaf_strengths)[1][DECISION]

    def logit_of(self, case: Mapping[str, Value]) -> float:
        return float(self.logits(self.leaf_strengths(case)))

    def shares(self, leaf_strengths: Strengths, reference: Mapping[str, float]) -> tuple[Any, Strengths]:
        """The logit, and each node's share of its distance from the reference's. The features' add up to it."""
        return self._shares(leaf_strengths, reference, self.conditions)

    def _shares(
        self, leaf_strengths: Strengths, reference: Mapping[str, float], to_split: Collection[str]
    ) -> tuple[Any, Strengths]:
        """As `shares`. The joint conditions in `to_split` pass their shares on to their columns."""
        strengths, logits = self.propagate(leaf_strengths)
        usual, usual_logits = self.propagate(dict(reference))
        slopes: Strengths = {DECISION: 1.0}
        shares: Strengths = {}
        for name, argument in reversed(self.arguments.items()):
            for child, weight in argument.weights.items():
                if child in to_split:
                    continue
                moved = strengths[child] - usual[child]
                shares[child] = slopes[name] * weight * moved
                if child in self.concepts:
                    gap = logits[child] - usual_logits[child]
                    apart = np.abs(gap) > 1e-7
                    secant = np.where(apart, moved / np.where(apart, gap, 1.0), usual[child] * (1 - usual[child]))
                    slopes[child] = slopes[name] * weight * secant
        for name in to_split:
            condition, pattern = self.conditions[name], truth_pattern(self.conditions[name], leaf_strengths)
            parts = self.decision.weights[name] * clause_shares(tuple(reference[clause.key] for clause in condition))
            for clause, part in zip(condition, parts, strict=True):
                shares[clause.column] += part.take(pattern)
        for name in self.concepts if to_split else ():
            shares[name] = sum(shares[feature] for feature in self.features_under(name))
        return logits[DECISION], shares

    def conditions_met(self, case: Case) -> list[str]:
        strengths = self.leaf_strengths(case)
        return [name for name, condition in self.conditions.items() if strength_of(condition, strengths)]

    def shares_beside(self, named: Collection[str], case: Case, reference: Reference) -> dict[str, float]:
        """Each node's share. The named joint conditions keep theirs; the rest are split among their columns."""
        others = [name for name in self.conditions if name not in named]
        shares = self._shares(self.leaf_strengths(case), reference, others)[1]
        return dict.fromkeys(others, 0.0) | {node: float(share) for node, share in shares.items()}

    def risks(self, logits: Any) -> Any:
        return sigmoid(logits)

    def cutoff_logit(self, cutoff: float) -> float:
        return logit(cutoff)

    def borderline(self, cells: Cells, cutoff: float) -> Reference | None:
        strengths = self.encoded(cells)
        rows = references.borderline_rows(self.logits(strengths), logit(cutoff))
        return references.average({name: column[rows] for name, column in strengths.items()}) if len(rows) else None

    def reference_logit(self, reference: Reference) -> float:
        return float(self.logits(reference))

    def expecting(self, cells: Cells) -> nullcontext[None]:
        return nullcontext()

    def shares_of(self, case: Case, reference: Reference) -> dict[str, float]:
        return {node: float(share) for node, share in self.shares(self.leaf_strengths(case), reference)[1].items()}

    def additions(self, case: Case, reference: Reference | None) -> dict[str, float]:
        """With no reference, each addition is measured from a strength of zero, as in the paper."""
        strengths, _ = self.propagate(self.leaf_strengths(case))
        usual = dict.fromkeys(strengths, 0.0) if reference is None else self.propagate(reference)[0]
        return {
            child: float(weight * (strengths[child] - usual[child]))
            for argument in self.arguments.values()
            for child, weight in argument.weights.items()
        }

    def differences(self, first: Case, second: Case) -> dict[str, float]:
        shares = self.shares_of(first, self.leaf_strengths(second))
        return {name: shares[name] for name in self.leaves}

    def varying(self, case: Case) -> Varying:
        strengths, logits = self.propagate(self.leaf_strengths(case))

        def passed_up(node: str, moved: Any) -> Any:
            parent = self.parent[node]
            above = logits[parent] + self.arguments[parent].weights[node] * (moved - strengths[node])
            return above if parent == DECISION else passed_up(parent, sigmoid(above))

        def logits_with(name: str, values: Sequence[Value]) -> np.ndarray:
            alone = passed_up(name, np.array([self.leaves[name].strength(value) for value in values]))
            return alone + self._joint_gains(name, values, strengths)

        return logits_with

    def _joint_gains(self, name: str, values: Sequence[Value], strengths: Strengths) -> Any:
        """What each value of one column adds through the joint conditions, from these strengths."""
        column, clauses = self.column[name], self.clauses.get(name, ())
        moved = strengths | {
            clause.key: np.array([clause.holds(column, value) for value in values]) for clause in clauses
        }
        return sum(
            self.decision.weights[node] * (1.0 * strength_of(condition, moved) - strength_of(condition, strengths))
            for node, condition in self.conditions.items()
            if any(clause.column == name for clause in condition)
        )

    def beside(self, case: Case) -> Callable[[Cells], np.ndarray]:
        strengths = self.leaf_strengths(case)
        return lambda cells: np.broadcast_to(
            self.logits(strengths | self.encoded(cells)), len(next(iter(cells.values())))
        )

    def turning_points(self, name: str) -> Sequence[float]:
        step, bounds = self.profiles[name].step, (clause.bound for clause in self.clauses.get(name, ()))
        jumps = {round(bound + side * step, 12) for bound in bounds if bound is not None for side in (-1, 0, 1)}
        return sorted({*self.leaves[name].knots, *jumps}) if jumps else self.leaves[name].knots

    def heights(self, name: str, values: Sequence[Value]) -> np.ndarray:
        """What each value adds to the parent's logit over the median, plus its mean effect in joint conditions."""
        leaf, weight = self.leaves[name], abs(self.arguments[self.parent[name]].weights[name]) * self.risk_sign[name]
        alone = np.array([weight * (leaf.strength(value) - leaf.unseen) for value in values])
        return alone + self._joint_gains(name, values, self.references["average"])

    def category_order(self, name: str) -> Mapping[str, float]:
        is_ranked_alike = name in self.leaves and (name not in self.clauses or self.column[name].kind == "ordered")
        return self.leaves[name].levels if is_ranked_alike else {}

    def graph(self) -> "networkx.DiGraph":
        """The tree, with edges from child to parent and the root named `decision`."""
        import networkx

        graph = networkx.DiGraph()
        graph.add_nodes_from(self.leaves, kind="feature")
        for name in self.conditions:
            graph.add_node(name, kind="condition", columns=self.features_under(name))
        for name, argument in self.arguments.items():
            graph.add_node(name or "decision", kind="concept" if name else "decision", bias=argument.bias)
            graph.add_weighted_edges_from((child, name or "decision", w) for child, w in argument.weights.items())
        return graph
