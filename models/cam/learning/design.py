"""The terms of a shaped model: each leaf's knots and direction, and the joint conditions."""

import dataclasses
from collections.abc import Callable

import numpy as np

from ...base import limits
from ...columns.column import Column
from ...columns.conditions import Clause, Condition, name_of
from ...learning.dataset import Dataset
from .growth import Parameters
from .newton import Node
from .shapes import Shape, shape_of
from .solving import Rows

PENALTY_OF_A_NEW_TERM = 0.3


def rows_meeting(condition: Condition, data: Dataset) -> np.ndarray:
    columns = {column.name: column for column in data.columns}
    return np.all([clause.holding(columns[clause.column], data.cells[clause.column]) for clause in condition], axis=0)


class Design:
    """The terms chosen so far, and their fit without concepts. The solver sees a joint condition as a 0/1 column."""

    def __init__(self, whole: Dataset, train: Dataset, on_step: Callable[[], object]) -> None:
        """The knots come from the `whole` table, and all that depends on the outcomes from the rows to `train` on."""
        self._whole, self.train, self._on_step = whole.repeated(), train, on_step
        self.shapes: dict[str, Shape] = {}
        self.conditions: dict[str, Condition] = {}
        self.bends: list[str] = []
        self._jumps: dict[str, list[tuple[float, float]]] = {}
        for column in whole.features:
            self.reshape(column)
        size = sum(shape.size for shape in self.shapes.values())
        limits.check("the number of knots and categories to learn", size, limits.PARAMETERS)
        self.rows = Rows.of(self.shapes, train)
        self.parameters: Parameters = self.rows.initial_parameters()

    def rows_of(self, data: Dataset, earlier: Rows | None = None) -> Rows:
        met = {name: rows_meeting(condition, data).astype(float) for name, condition in self.conditions.items()}
        return Rows.of(self.shapes, dataclasses.replace(data, cells=data.cells | met), earlier)

    def fit(self, steps: int, tunes_penalties: bool = True) -> None:
        self.rows = rows = self.rows_of(self.train, self.rows)
        self.parameters = rows.solved(rows.flat, self.parameters, steps, tunes_penalties, self._on_step)
        self.logits = rows.logits(rows.flat, self.parameters)

    def part_of(self, name: str) -> np.ndarray:
        """What one feature or condition adds to each row's logit."""
        return self.rows.sum_of(self.rows.flat, self.parameters, [name])

    def reshape(self, column: Column, turn: int | None = None) -> None:
        """Build a column's shape anew, for its direction, its jumps and any `turn`, and carry its fit over."""
        name, is_risky, earlier = column.name, self._whole.is_risky, self.shapes.get(column.name)
        rarer = int(min(is_risky.sum(), (~is_risky).sum()))
        self.shapes[name] = shape_of(column, self._whole.cells[name], rarer, self._jumps.get(name, ()), turn)
        if earlier:
            node = self.parameters[name]
            self.parameters[name] = Node(self.shapes[name].warm_start(earlier, node.values), node.penalty)

    def add_a_jump(self, clause: Clause) -> None:
        """Let a shape leap at the clause's bound, by putting knots on the nearest values on either side of it."""
        column, cells = self.shapes[clause.column].column, self._whole.cells[clause.column]
        is_above, is_quantity = clause.holding(column, cells), column.quantities(cells)
        if (is_below := is_quantity & ~is_above).any():
            self._jumps.setdefault(column.name, []).append((cells[is_below].max(), cells[is_above].min()))
            self.reshape(column)

    def add(self, condition: Condition, is_riskier: bool) -> None:
        """Add a joint condition, as a 0/1 column whose weight may only raise the risk, or only lower it."""
        self.conditions[name := name_of(condition)] = condition
        column = Column(name, kind="number", holds="number", direction="riskier" if is_riskier else "safer")
        self.shapes[name] = Shape(column, np.arange(2.0), {}, None, 0, np.array([[0.0], [1.0 if is_riskier else -1.0]]))
        self.parameters[name] = Node(np.zeros(1), PENALTY_OF_A_NEW_TERM)

    def drop(self, name: str) -> None:
        del self.conditions[name], self.shapes[name], self.parameters[name]
