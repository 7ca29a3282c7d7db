"""The paper's method: leaves from target encoding and quantiles, edges learned in torch."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import QuantileTransformer, TargetEncoder

from ...arguments import Argument, Leaf
from ...base.logistic import logit
from ...columns.column import Column
from ...learning.dataset import Dataset
from ...learning.tree import Tree, nodes_under, with_concept
from ...protocol import DECISION
from .growth import Parameters

_QUANTILES = 101
_PENALTY = 0.01
"""Just enough to keep the weights finite where a feature separates the classes."""
_CONCEPT_WEIGHT = 4.0
"""The logistic function's slope is 1/4 at its centre, so a new concept starts out changing little."""


def _uniform(values: np.ndarray) -> QuantileTransformer:
    """A fitted map from a value to its quantile among these values."""
    return QuantileTransformer(n_quantiles=min(_QUANTILES, len(values)), subsample=None).fit(values.reshape(-1, 1))  # pyright: ignore[reportArgumentType]


def _strengths(uniform: QuantileTransformer, values: Any) -> np.ndarray:
    return np.asarray(uniform.transform(np.reshape(values, (-1, 1)))).ravel()


def _strength_at_risk(ordinary: np.ndarray, is_risky: np.ndarray) -> Callable[[np.ndarray], float]:
    """From some rows' outcomes to the strength at which ordinary values have the same risk."""
    if len(set(is_risky)) < 2 or not np.ptp(ordinary):
        usual = is_risky.mean() if len(is_risky) else 0.5
        return lambda outcomes: float(outcomes.mean() > usual)
    line = LogisticRegression(C=100).fit(ordinary.reshape(-1, 1), is_risky)
    slope, intercept = float(line.coef_[0, 0]) or 1e-9, float(np.ravel(line.intercept_)[0])

    def strength(outcomes: np.ndarray) -> float:
        risk = (outcomes.sum() + is_risky.mean()) / (len(outcomes) + 1)
        return float(np.clip((logit(risk) - intercept) / slope, 0, 1))

    return strength


def quantile_leaf(column: Column, cells: Any, is_risky: np.ndarray) -> Leaf:
    """The paper's leaf: a number's strength is its quantile, and a category's the quantile of its rate of risk."""
    gaps = pd.isna(cells)
    codes = {code: cells == number for number, code in column.code_numbers.items()} if column.is_numeric else {}
    codes = codes or {code: cells == code for code in column.codes if not column.is_numeric}
    ordinary = ~np.any([gaps, *codes.values()], axis=0)
    knots, heights, levels = np.zeros(int(column.is_numeric)), np.full(int(column.is_numeric), 0.5), {}
    strengths = np.zeros(0)
    if ordinary.any() and column.is_numeric:
        uniform = _uniform(cells[ordinary])
        knots = np.unique(uniform.quantiles_)
        heights = _strengths(uniform, knots)
        strengths = np.interp(cells[ordinary], knots, heights)
    elif ordinary.any():
        categories = cells.codes[ordinary].reshape(-1, 1)
        encoder = TargetEncoder(target_type="continuous").fit(categories, is_risky[ordinary].astype(float))
        encoded = np.asarray(encoder.transform(categories)).ravel()
        uniform = _uniform(encoded)
        strengths = _strengths(uniform, encoded)
        names = cells.categories[encoder.categories_[0]]
        levels = dict(zip(names, _strengths(uniform, encoder.encodings_[0]).tolist(), strict=True))
    at_risk = _strength_at_risk(strengths, is_risky[ordinary])
    levels |= {code: at_risk(is_risky[rows]) for code, rows in codes.items() if rows.any()}
    missing = at_risk(is_risky[gaps]) if gaps.any() else None
    return Leaf(0.5, tuple(knots.tolist()), tuple(heights.tolist()), levels, missing)


def _forward(tree: Tree, parameters: Parameters, strengths: dict[str, torch.Tensor], node: str) -> Any:
    """The node's logit. A node's parameters are its edge's weight, then its bias."""
    total = parameters[node][1]
    for child in tree[node]:
        if child not in strengths:
            strengths = strengths | {child: torch.sigmoid(_forward(tree, parameters, strengths, child))}
        total = total + parameters[child][0] * strengths[child]
    return total


class PaperLearner:
    def __init__(self, data: Dataset) -> None:
        torch.set_num_threads(1)
        counted = data.repeated()
        self._leaves = {c.name: quantile_leaf(c, counted.cells[c.name], counted.is_risky) for c in data.features}
        self._weights = None if data.weights is None else torch.from_numpy(data.weights / data.weights.mean())
        self._strengths = self._strengths_of(data)
        self._outcomes = torch.from_numpy(data.is_risky.astype(float))

    def _strengths_of(self, data: Dataset) -> dict[str, torch.Tensor]:
        return {name: torch.from_numpy(leaf.strengths(data.cells[name])) for name, leaf in self._leaves.items()}

    def _strength(self, tree: Tree, parameters: Parameters, node: str) -> torch.Tensor:
        if node in tree:
            return torch.sigmoid(_forward(tree, parameters, self._strengths, node))
        return self._strengths[node]

    def _minimise(self, start: torch.Tensor, logits: Callable[[torch.Tensor], Any]) -> torch.Tensor:
        free = start.clone().requires_grad_()
        optimiser = torch.optim.LBFGS([free], max_iter=200, tolerance_change=1e-10, line_search_fn="strong_wolfe")

        def loss() -> torch.Tensor:
            optimiser.zero_grad()
            total = torch.nn.functional.binary_cross_entropy_with_logits(logits(free), self._outcomes, self._weights)
            total = total + _PENALTY * free.square().sum() / len(self._outcomes)
            total.backward()
            return total

        optimiser.step(loss)
        return free.detach()

    def link(self, tree: Tree, start: Parameters) -> Parameters:
        if not start and len(tree) > 1:
            return self.link(tree, self._given_concepts(tree))
        tops = tree[DECISION]
        inputs = torch.stack([self._strength(tree, start, node) for node in tops], dim=1)
        centre = inputs.mean(dim=0)
        free = self._minimise(torch.zeros(len(tops) + 1).double(), lambda p: (inputs - centre) @ p[1:] + p[0])
        edges = {node: (float(w), start.get(node, (0, 0.0))[1]) for node, w in zip(tops, free[1:], strict=True)}
        return start | edges | {DECISION: (0.0, float(free[0] - centre @ free[1:]))}

    def _given_concepts(self, tree: Tree) -> Parameters:
        """Learn the dictionary's concepts from the bottom up, each as a mined one would be."""
        growing: Tree = {DECISION: tuple(self._leaves)}
        parameters = self.link(growing, {})
        for concept in filter(tree.__contains__, nodes_under(tree, DECISION)[:-1]):
            growing = with_concept(growing, concept, tree[concept])
            parameters |= self.add(growing, concept, parameters)
        return parameters

    def add(self, tree: Tree, concept: str, start: Parameters) -> Parameters:
        children = tree[concept]
        others = tree | {DECISION: tuple(node for node in tree[DECISION] if node != concept)}
        fixed = _forward(others, start, self._strengths, DECISION)
        inputs = torch.stack([self._strength(tree, start, child) for child in children], dim=1)
        weights, centre = torch.tensor([start[child][0] for child in children]).double(), inputs.mean(dim=0)
        # Equation 5 holds the decision's bias still, but a concept adds about half its weight, so the bias is free.
        initial = torch.cat([torch.tensor([float(centre @ weights), _CONCEPT_WEIGHT, 0.0]).double(), weights])
        free = self._minimise(
            initial, lambda p: fixed + p[0] + p[1] * (torch.sigmoid((inputs - centre) @ p[3:] + p[2]) - 0.5)
        )
        edges = {child: (float(w), start[child][1]) for child, w in zip(children, free[3:], strict=True)}
        return edges | {
            concept: (float(free[1]), float(free[2] - centre @ free[3:])),
            DECISION: (0.0, start[DECISION][1] + float(free[0] - free[1] / 2)),
        }

    def logits_of(self, data: Dataset) -> Callable[[Tree, Parameters], np.ndarray]:
        strengths = self._strengths_of(data)
        return lambda tree, parameters: _forward(tree, parameters, strengths, DECISION).numpy()

    def export(self, tree: Tree, parameters: Parameters) -> tuple[dict[str, Leaf], dict[str, Argument]]:
        arguments = {
            name: Argument(parameters[name][1], {child: parameters[child][0] for child in children})
            for name, children in tree.items()
        }
        return self._leaves, arguments
