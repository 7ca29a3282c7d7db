"""Gauss-Newton steps on a tree of shaped leaves, with bounds and a penalty for each feature.

A feature adds its height to its parent's logit. A concept adds w·(σ(z) − ½) to its parent's, with w ≥ 0.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
from scipy import sparse

from ...base.logistic import sigmoid
from ...learning.tree import Tree, nodes_under
from ...protocol import DECISION
from .growth import Parameters
from .shapes import Shape

_CONCEPT_WEIGHT_PENALTY = 0.3
_CONCEPT_BIAS_PENALTY = 5.0
"""It keeps a concept near the middle of its curve, unless many rows say otherwise."""
_BIAS_PENALTY = 1e-2
_PRIOR_SQUARES = 0.3
"""Added to a feature's sum of squared parameters when its penalty is tuned, so that a flat shape's stays finite."""
_ROUNDING = 1e-5
"""The relative error of sums in single precision. Adding it to the diagonal keeps the curvature positive."""
_CELLS_AT_ONCE = 2**20
_FRESH_CURVATURE = (0, 2, 5, 9)
"""The steps that compute the curvature, which is slow. The others reuse it, unless that led a step astray."""


@dataclass(frozen=True)
class Node:
    values: np.ndarray
    """A feature's ramps and indicators; a concept's bias and weight; the decision's bias."""
    penalty: float = 10.0
    """The strength of the ridge penalty on a feature's values."""


Located = dict[str, tuple[np.ndarray, np.ndarray]]
"""For each feature, what `Shape.locate` gives: each row's slot, and how far it lies toward the next."""


def contributions(tree: Tree, shapes: dict[str, Shape], rows: Located, nodes: Parameters, node: str) -> np.ndarray:
    """What the node adds to its parent's logit, for each row; for the decision, its logit."""
    values = nodes[node].values
    if node in shapes:
        heights = shapes[node].to_heights @ values
        lower, part = rows[node]
        return heights[lower] + part * np.diff(heights, append=0)[lower]
    total = values[0] + sum(contributions(tree, shapes, rows, nodes, child) for child in tree[node])
    return total if node == DECISION else values[1] * (sigmoid(total) - 0.5)


class Problem:
    """The penalised log loss of `tree`, whose decision's logit starts from `offset`."""

    def __init__(
        self,
        tree: Tree,
        shapes: dict[str, Shape],
        rows: Located,
        is_risky: np.ndarray,
        offset: np.ndarray | float = 0,
        weights: np.ndarray | float = 1,
    ) -> None:
        self._weights = weights
        self._tree, self._shapes, self._rows, self._is_risky, self._offset = tree, shapes, rows, is_risky, offset
        order = nodes_under(tree, DECISION)
        self._features = [node for node in order if node in shapes]
        self._inner = [node for node in order if node not in shapes]
        self._parent = {child: node for node in self._inner for child in tree[node]}
        blocks = {name: shapes[name].to_heights for name in self._features}
        blocks |= {name: np.eye(1 if name == DECISION else 2) for name in self._inner}
        self._to_slots: Any = sparse.block_diag(list(blocks.values()), format="csr")
        self._slots = _spans({name: block.shape[0] for name, block in blocks.items()})
        self._spans = _spans({name: block.shape[1] for name, block in blocks.items()})
        self._bounded = np.zeros(self._to_slots.shape[1], dtype=bool)
        for name in self._features:
            self._bounded[self._spans[name]][: shapes[name].ramps] = shapes[name].column.direction is not None
        for name in self._inner[:-1]:
            self._bounded[self._spans[name]][1] = True

    def solve(
        self, start: Parameters, steps: int, tunes_penalties: bool, on_step: Callable[[], object] = int
    ) -> Parameters:
        """With `tunes_penalties`, each feature's penalty is set again between steps, from its degrees of freedom."""
        point = np.concatenate([start[name].values for name in self._spans])
        penalties = {name: start[name].penalty for name in self._features}
        logits, curvature, is_stale = self._logits(point), np.zeros(0), False
        for step in range(steps):
            penalty = self._penalty(penalties)
            slopes = self._slopes(point, logits)
            if is_fresh := is_stale or step in _FRESH_CURVATURE:
                curvature = self._curvature(slopes)
            hessian = curvature + np.diag(penalty)
            move = _bounded_step(hessian, self._gradient(slopes) + penalty * point, point, self._bounded)
            before = self._loss(logits, point, penalty)
            after, is_stale = before, True
            for length in 0.5 ** np.arange(8):
                moved = np.where(self._bounded, np.maximum(point + length * move, 0), point + length * move)
                if (loss := self._loss(trial := self._logits(moved), moved, penalty)) <= before:
                    point, logits, after, is_stale = moved, trial, loss, length < 1
                    break
            on_step()
            is_settled = before - after < 0.05 + 1e-5 * before and (is_fresh or not is_stale)
            if tunes_penalties and step < steps - 1:
                penalties = self._adapted(hessian, point, penalty)
            elif is_settled:
                break
        return {name: Node(point[span], penalties.get(name, 0.0)) for name, span in self._spans.items()}

    def scores(self, nodes: Parameters, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For new terms in the decision's logit, each a row of `candidates`: the gradient of the loss, and its
        curvature after adjusting for the parameters that the model already has."""
        point = np.concatenate([nodes[name].values for name in self._spans])
        slopes, penalty = (
            self._slopes(point, self._logits(point)),
            self._penalty({n: nodes[n].penalty for n in self._features}),
        )
        whole, size = self._curvature(slopes, candidates), len(point)
        factor = scipy.linalg.cho_factor(whole[:size, :size] + np.diag(penalty), check_finite=False)
        taken_up = scipy.linalg.cho_solve(factor, whole[:size, size:], check_finite=False)
        pending = np.where(self._bounded & (point <= 0), 0, self._gradient(slopes) + penalty * point)
        gradient = candidates @ (self._weights * (slopes.risk - self._is_risky)) - pending @ taken_up
        return gradient, whole[size:, size:] - whole[size:, :size] @ taken_up

    def _logits(self, point: np.ndarray) -> dict[str, np.ndarray]:
        nodes = {name: Node(point[span]) for name, span in self._spans.items()}
        logits: dict[str, np.ndarray] = {}
        for name in self._inner:
            total = np.full(len(self._is_risky), nodes[name].values[0])
            for child in self._tree[name]:
                if child in logits:
                    total += nodes[child].values[1] * (sigmoid(logits[child]) - 0.5)
                else:
                    total += contributions(self._tree, self._shapes, self._rows, nodes, child)
            logits[name] = total
        logits[DECISION] += self._offset
        return logits

    def _loss(self, logits: dict[str, np.ndarray], point: np.ndarray, penalty: np.ndarray) -> float:
        signed = np.where(self._is_risky, -logits[DECISION], logits[DECISION])
        return float((self._weights * np.logaddexp(0, signed)).sum() + penalty @ point**2 / 2)

    def _penalty(self, penalties: dict[str, float]) -> np.ndarray:
        penalty = np.full(len(self._bounded), _BIAS_PENALTY)
        for name, strength in penalties.items():
            penalty[self._spans[name]] = strength
        for name in self._inner[:-1]:
            penalty[self._spans[name]] = _CONCEPT_BIAS_PENALTY, _CONCEPT_WEIGHT_PENALTY
        return penalty

    def _adapted(self, hessian: np.ndarray, point: np.ndarray, penalty: np.ndarray) -> dict[str, float]:
        """Each feature's new penalty: its effective degrees of freedom over its sum of squared parameters."""
        inverse_root = scipy.linalg.lapack.dtrtri(scipy.linalg.cholesky(hessian, lower=True), lower=1)[0]  # pyright: ignore[reportAttributeAccessIssue]
        freedom = 1 - penalty * np.einsum("ij,ij->j", inverse_root, inverse_root)
        spans = {name: self._spans[name] for name in self._features}
        return {
            name: (freedom[span].sum() + 2) / (point[span] @ point[span] + _PRIOR_SQUARES)
            for name, span in spans.items()
        }

    def _slopes(self, point: np.ndarray, logits: dict[str, np.ndarray]) -> "_Slopes":
        in_logits = {DECISION: np.ones(len(self._is_risky))}
        in_slots = {self._slots[DECISION].start: in_logits[DECISION]}
        for name in reversed(self._inner[:-1]):
            strength, above = sigmoid(logits[name]), in_logits[self._parent[name]]
            in_logits[name] = above * point[self._spans[name]][1] * strength * (1 - strength)
            in_slots |= {
                self._slots[name].start: in_logits[name],
                self._slots[name].start + 1: above * (strength - 0.5),
            }
        return _Slopes(sigmoid(logits[DECISION]), in_logits, in_slots)

    def _gradient(self, slopes: "_Slopes") -> np.ndarray:
        errors = self._weights * (slopes.risk - self._is_risky)
        gradient = np.zeros(self._to_slots.shape[0])
        for name in self._features:
            (lower, part), slots = self._rows[name], gradient[self._slots[name]]
            passed_down = errors * slopes.in_logits[self._parent[name]]
            upper = np.bincount(lower, passed_down * part, len(slots))
            slots += np.bincount(lower, passed_down, len(slots)) - upper + np.roll(upper, 1)
        for slot, slope in slopes.in_slots.items():
            gradient[slot] = errors @ slope
        return self._to_slots.T @ gradient

    def _curvature(self, slopes: "_Slopes", extra: np.ndarray | None = None) -> np.ndarray:
        """The Gauss-Newton matrix of the parameters, followed by any `extra` terms."""
        slot_count, to_slots = self._to_slots.shape[0], self._to_slots
        width = slot_count + (0 if extra is None else len(extra))
        root_variance = np.sqrt(self._weights * (slopes.risk * (1 - slopes.risk) + 1e-9))
        curvature = np.zeros((width, width))
        for first in range(0, len(root_variance), size := max(_CELLS_AT_ONCE // width, 2048)):
            rows = slice(first, first + size)
            scale = root_variance[rows]
            jacobian = np.zeros((len(scale), width), np.float32)
            cells, starts = jacobian.ravel(), np.arange(len(scale)) * width
            for name in self._features:
                lower, part = (array[rows] for array in self._rows[name])
                slope, at = slopes.in_logits[self._parent[name]][rows] * scale, starts + self._slots[name].start + lower
                cells[at + 1] = slope * part  # Zero on a last slot; the next feature then writes over it.
                cells[at] = slope * (1 - part)
            for slot, slope in slopes.in_slots.items():
                jacobian[:, slot] = slope[rows] * scale
            if extra is not None:
                jacobian[:, slot_count:] = extra[:, rows].T * scale[:, None]
            curvature += jacobian.T @ jacobian
        curvature[np.diag_indices(width)] *= 1 + _ROUNDING
        if extra is not None:
            to_slots = sparse.block_diag([to_slots, sparse.identity(len(extra))], format="csr")
        return np.ascontiguousarray(to_slots.T @ (to_slots.T @ curvature).T)


class _Slopes(NamedTuple):
    """For each row: the risk, and the slope of the decision's logit in each inner node's logit and parameters."""

    risk: np.ndarray
    in_logits: dict[str, np.ndarray]
    in_slots: dict[int, np.ndarray]


def _spans(sizes: dict[str, int]) -> dict[str, slice]:
    """Where each item lies in one vector, when items of these sizes are laid end to end."""
    ends = np.cumsum(list(sizes.values())).tolist()
    return {name: slice(end - size, end) for (name, size), end in zip(sizes.items(), ends, strict=True)}


def _bounded_step(hessian: np.ndarray, gradient: np.ndarray, point: np.ndarray, bounded: np.ndarray) -> np.ndarray:
    """The Newton step that keeps bounded parameters at or above zero, by a primal-dual active set."""
    held = bounded & (point <= 0) & (gradient > 0)
    move = np.zeros(len(point))
    for _ in range(30):
        move = np.where(held, -point, 0.0)
        free = ~held
        factor = scipy.linalg.cho_factor(hessian[np.ix_(free, free)], overwrite_a=True, check_finite=False)
        move[free] = -scipy.linalg.cho_solve(factor, (gradient + hessian @ move)[free])
        holding = bounded & np.where(held, gradient + hessian @ move > 0, point + move < 0)
        if (holding == held).all():
            break
        held = holding
    return move
