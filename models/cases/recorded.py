"""The result that production recorded for each case, which rules and overrides can set apart from the model's."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..base.errors import InputError, quoted, unknown
from ..base.spelling import TRUTHS, name_key, value_key
from ..columns.cells import Cells
from ..columns.column import Column
from ..origin import Scale
from ..protocol import RiskModel
from ..tables.reader import Table

_AGREEING_RISKS = 0.01 + 1e-12


@dataclass(frozen=True)
class Recorded:
    given: str
    """`COLUMN` for risks, or `COLUMN=VALUE` for decisions, where that value means high risk."""

    @property
    def is_decision(self) -> bool:
        return "=" in self.given

    def column_in(self, table: Table) -> str:
        wanted = self.given.partition("=")[0]
        names = {name_key(str(name)): str(name) for name in table.frame}
        if name_key(wanted) not in names:
            raise unknown("column", wanted, names.values(), f"{table.name}, for --recorded")
        return names[name_key(wanted)]

    def decisions_in(self, table: Table) -> pd.Categorical:
        name = self.column_in(table)
        return Cells(table, name).categories(Column(name), [])

    def _means_high_risk(self, decision: str) -> bool:
        """`Y`, `true` and `1` are one value, since a file and a database store a yes differently."""
        given, stored = value_key(self.given.partition("=")[2].strip()), value_key(decision)
        return TRUTHS.get(given, given) == TRUTHS.get(stored, stored)

    def check_value(self, decisions: Collection[str], table: Table) -> None:
        """Refuse a value that is none of a whole table's `decisions`. A table of approvals alone may well lack it."""
        value = self.given.partition("=")[2].strip()
        if not value or (len(set(map(value_key, decisions))) > 1 and not any(map(self._means_high_risk, decisions))):
            raise unknown("decision", value, sorted(decisions), f"{table.name}, column {self.column_in(table)}")

    def in_table(self, table: Table, model: RiskModel) -> np.ndarray:
        """Each row's recorded risk or, for a decision, 1 or 0. NaN where there is none."""
        if not self.is_decision:
            return _risks(Cells(table, self.column_in(table)), model)
        decisions = self.decisions_in(table)
        return np.array([*map(self._means_high_risk, decisions.categories), np.nan], float)[decisions.codes]

    def disagrees(self, recorded: np.ndarray, risks: np.ndarray, cutoff: float) -> np.ndarray:
        """A mask of the rows whose recorded result is not the model's. A gap disagrees with nothing."""
        if self.is_decision:
            return ~np.isnan(recorded) & ((recorded == 1) != (risks > cutoff))
        is_alike = ((recorded > cutoff) == (risks > cutoff)) & (np.abs(recorded - risks) <= _AGREEING_RISKS)
        return ~np.isnan(recorded) & ~is_alike


def _risks(cells: Cells, model: RiskModel) -> np.ndarray:
    advice = f"For a column of decisions, name the one that means high risk: --recorded {cells.name}=VALUE."
    values, scale = risks_or_points(cells, model.origin and model.origin.scale, advice)
    return scale.risk(values) if scale else values


def risks_or_points(cells: Cells, scale: Scale | None, advice: str) -> tuple[np.ndarray, Scale | None]:
    """A column of recorded results, and the scale if they are a scorecard's points. `advice` ends any error."""
    if (is_word := np.isnan(cells.parsed.values) & ~cells.is_no_number).any():
        text = int(is_word.argmax())
        raise InputError(f"{cells.place(text)}: {quoted(cells.texts[text])} is no risk. {advice}")
    risks = cells.numbers(Column(cells.name, holds="number")) / (100 if "%" in cells.units() else 1)
    if scale and (risks > 1).any():
        return risks, scale
    if (is_outside := (risks < 0) | (risks > 1)).any():
        row = int(is_outside.argmax())
        raise InputError(f"{cells.table.at(row, cells.name)}: {risks[row]:g} is no risk between 0 and 1. {advice}")
    return risks, None
