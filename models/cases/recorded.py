"""Production's own result for each case, which rules and overrides can set apart from the model's."""

from dataclasses import dataclass

import numpy as np

from ..base.errors import InputError, quoted, unknown
from ..base.spelling import name_key, value_key
from ..columns.cells import Cells
from ..columns.column import Column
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

    def in_table(self, table: Table, model: RiskModel) -> np.ndarray:
        wanted, _, value = self.given.partition("=")
        names = {name_key(str(name)): str(name) for name in table.frame}
        if name_key(wanted) not in names:
            raise unknown("column", wanted, names.values(), f"{table.name}, for --recorded")
        cells = Cells(table, names[name_key(wanted)])
        return _decisions(cells, value.strip()) if self.is_decision else _risks(cells, model)

    def disagrees(self, recorded: np.ndarray, risks: np.ndarray, cutoff: float) -> np.ndarray:
        """A gap disagrees with nothing."""
        if self.is_decision:
            return ~np.isnan(recorded) & ((recorded == 1) != (risks > cutoff))
        is_alike = ((recorded > cutoff) == (risks > cutoff)) & (np.abs(recorded - risks) <= _AGREEING_RISKS)
        return ~np.isnan(recorded) & ~is_alike


def _decisions(cells: Cells, value: str) -> np.ndarray:
    column = Column(cells.name)
    decisions = cells.categories(column, [])
    high = column.spellings(list(decisions.categories)).get(value_key(value))
    # A later chunk, or a table of approvals alone, may well lack it.
    if not value or (high is None and len(decisions.categories) > 1 and cells.table.first_chunk is None):
        raise unknown("decision", value, decisions.categories, f"{cells.table.name}, column {cells.name}")
    return np.where(decisions.codes < 0, np.nan, np.asarray(decisions == high))


def _risks(cells: Cells, model: RiskModel) -> np.ndarray:
    advice = f"For a column of decisions, name the one that means high risk: --recorded {cells.name}=VALUE."
    if (is_word := np.isnan(cells.parsed.values) & ~cells.is_no_number).any():
        text = int(is_word.argmax())
        raise InputError(f"{cells.place(text)}: {quoted(cells.texts[text])} is no risk. {advice}")
    risks = cells.numbers(Column(cells.name, holds="number")) / (100 if "%" in cells.units() else 1)
    if model.origin and model.origin.scale and (risks > 1).any():
        return model.origin.scale.risk(risks)
    if (is_outside := (risks < 0) | (risks > 1)).any():
        row = int(is_outside.argmax())
        raise InputError(f"{cells.table.at(row, cells.name)}: {risks[row]:g} is no risk between 0 and 1. {advice}")
    return risks
