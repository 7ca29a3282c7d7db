"""CAM: a tree of arguments whose strengths follow equation 8 of the paper."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from .columns import Column, Profile, Record, Value
from .spelling import code_number

if TYPE_CHECKING:
    import networkx

DECISION = ""
"""The root's key among the nodes. No column or concept has an empty name."""

ReferenceName = Literal["typical", "average", "borderline"]
Method = Literal["shaped", "paper"]
Strengths = dict[str, Any]
"""For each node, a float for one case or an array for many."""

_ROWS_WORTH_A_TABLE = 1_000
_LARGEST_IN_A_TABLE = 20_000


def sigmoid(logit: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(0.5 * logit)


def logit(probability: float) -> float:
    return float(np.log(probability) - np.log1p(-probability))


class Leaf(Record, frozen=True):
    """From a column's value to a strength in [0, 1]."""

    unseen: float
    """For a category, code or gap that training never met: the median strength."""
    knots: tuple[float, ...] = ()
    heights: tuple[float, ...] = ()
    """A quantity's strength runs straight between the knots, and stays level beyond them."""
    levels: dict[str, float] = {}
    """For each category, or each code of a numeric column."""
    missing: float | None = None

    @cached_property
    def _codes(self) -> dict[float, float]:
        return {code_number(stored): strength for stored, strength in self.levels.items()}

    @property
    def _missing(self) -> float:
        return self.unseen if self.missing is None else self.missing

    def strength(self, value: Value) -> float:
        if value is None:
            return self._missing
        if isinstance(value, str):
            return self.levels.get(value, self.unseen)
        if value in self._codes:
            return self._codes[value]
        return float(np.interp(value, self.knots, self.heights)) if self.knots else self.unseen

    def strengths(self, cells: Any) -> np.ndarray:
        """`cells` is an array of floats, or a pandas Categorical."""
        if hasattr(cells, "categories"):
            by_category = [self.levels.get(category, self.unseen) for category in cells.categories]
            return np.array([*by_category, self._missing])[cells.codes]
        if len(cells) >= _ROWS_WORTH_A_TABLE and self._by_whole_number is not None:
            lowest, table = self._by_whole_number
            with np.errstate(invalid="ignore"):
                whole = cells.astype(np.int32)
            if np.array_equal(whole, cells):
                return table.take(np.subtract(whole, lowest, dtype=np.intp), mode="clip")
        return self._interpolated(cells)

    @cached_property
    def _by_whole_number(self) -> tuple[int, np.ndarray] | None:
        """A look-up is several times as fast as interpolating. The table's ends stand for all beyond them."""
        marks = [*self.knots, *self._codes]
        if not marks or max(map(abs, marks)) > _LARGEST_IN_A_TABLE:
            return None
        lowest = int(min(marks)) - 2
        return lowest, self._interpolated(np.arange(lowest, max(marks) + 2, dtype=float))

    def _interpolated(self, cells: np.ndarray) -> np.ndarray:
        strengths = np.interp(cells, self.knots or (0.0,), self.heights or (self.unseen,))
        strengths[np.isnan(cells)] = self._missing
        for code, strength in self._codes.items():
            np.putmask(strengths, cells == code, strength)
        return strengths


class Evidence(Record, frozen=True):
    """Why a mined concept was kept."""

    similarity: float
    auc_without: float
    auc_with: float
    tolerance: float
    """How far the validation AUC was allowed to fall."""


class Argument(Record, frozen=True):
    """A concept, or the decision."""

    bias: float
    weights: dict[str, float]
    """The edge from each child."""
    evidence: Evidence | None = None
    """None for the decision, and for a concept that the dictionary gave."""


class Validation(Record, frozen=True):
    """On rows held out while the tree was chosen and first fitted."""

    rows: int
    auc: float
    roc: tuple[tuple[float, float], ...] = ()
    """False and true positive rates."""
    calibration: tuple[tuple[float, float], ...] = ()
    """Mean risk and share of risky outcomes, in groups of equal size."""


class Training(Record, frozen=True):
    method: Method
    rows: int
    risky_rows: int
    table_hash: str
    seed: int
    encoder: str
    validation: Validation
    importance: dict[str, float] = {}
    """Each feature's mean absolute share, against the typical reference."""
    warnings: tuple[str, ...] = ()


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
    def parent(self) -> dict[str, str]:
        return {child: name for name, argument in self.arguments.items() for child in argument.weights}

    @cached_property
    def risk_sign(self) -> dict[str, int]:
        """1 where a stronger node means more risk, -1 where less: the product of signs along its path."""
        signs = {DECISION: 1}
        for name, argument in reversed(self.arguments.items()):
            signs |= {child: signs[name] * int(np.sign(weight)) for child, weight in argument.weights.items()}
        return signs

    def features_under(self, node: str) -> list[str]:
        if node in self.leaves:
            return [node]
        return [feature for child in self.arguments[node].weights for feature in self.features_under(child)]

    def leaf_strengths(self, case: Mapping[str, Value]) -> Strengths:
        return {name: leaf.strength(case.get(name)) for name, leaf in self.leaves.items()}

    def leaf_strengths_of_rows(self, cells: Mapping[str, Any]) -> Strengths:
        return {name: leaf.strengths(cells[name]) for name, leaf in self.leaves.items()}

    def propagate(self, leaf_strengths: Strengths) -> tuple[Strengths, Strengths]:
        """Every node's strength, and the logit of every concept and of the decision."""
        strengths, logits = dict(leaf_strengths), {}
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
        strengths, logits = self.propagate(leaf_strengths)
        usual, usual_logits = self.propagate(dict(reference))
        slopes: Strengths = {DECISION: 1.0}
        shares: Strengths = {}
        for name, argument in reversed(self.arguments.items()):
            for child, weight in argument.weights.items():
                moved = strengths[child] - usual[child]
                shares[child] = slopes[name] * weight * moved
                if child in self.concepts:
                    gap = logits[child] - usual_logits[child]
                    apart = np.abs(gap) > 1e-7
                    secant = np.where(apart, moved / np.where(apart, gap, 1.0), usual[child] * (1 - usual[child]))
                    slopes[child] = slopes[name] * weight * secant
        return logits[DECISION], shares

    def graph(self) -> "networkx.DiGraph":
        """The tree, with edges from child to parent and the root named `decision`."""
        import networkx

        graph = networkx.DiGraph()
        graph.add_nodes_from(self.leaves, kind="feature")
        for name, argument in self.arguments.items():
            graph.add_node(name or "decision", kind="concept" if name else "decision", bias=argument.bias)
            graph.add_weighted_edges_from((child, name or "decision", w) for child, w in argument.weights.items())
        return graph
