"""The checks that every table of cases passes, whether it is a file, a DataFrame or a database's query."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..base.errors import Notify, quoted
from ..base.spelling import number_text
from ..protocol import RiskModel
from ..tables.reader import Table
from .recorded import Recorded
from .scales import OffScale, lone_factors, off_scale, unknown_columns

_VALUES_KEPT_OF_A_CHUNK = 2_000


class TableChecks:
    """Gathers evidence from each chunk of a table, and judges the table as a whole."""

    def __init__(self, model: RiskModel, recorded: Recorded | None) -> None:
        self._model, self._recorded = model, recorded if recorded and recorded.is_decision else None
        self._unfamiliar: dict[tuple[str, str], tuple[str, int]] = {}
        self._decisions: set[str] = set()
        self._off_scale_rows: dict[str, OffScale] = {}
        self._samples: list[dict[str, np.ndarray]] = []
        self._last: Table | None = None

    def look_at(self, table: Table, cells: Mapping[str, Any], positions: np.ndarray | None = None) -> None:
        """If the cells are those of only some of the table's rows, `positions` says which."""
        self._last, stride = table, max(-(-len(cells[self._model.inputs[0]]) // _VALUES_KEPT_OF_A_CHUNK), 1)
        self._samples.append({name: np.array(cells[name][::stride]) for name in self._model.inputs})
        if self._recorded:
            self._decisions.update(self._recorded.decisions_in(table).categories)
        for name in filter(cells.__contains__, [*self._model.inputs, self._model.target.name]):
            for consequence, rows in self._masks(name, cells[name]).items():
                if rows.any():
                    row = int(rows.argmax() if positions is None else positions[rows.argmax()])
                    value = table.frame[name].iloc[row]
                    text = number_text(value) if isinstance(value, float) else str(value).strip()
                    first, count = self._unfamiliar.get(
                        (name, consequence), (f"{table.at(row, name)}: {quoted(text)}", 0)
                    )
                    self._unfamiliar[name, consequence] = first, count + int(rows.sum())
        self._look_at_scales(table, cells, positions)

    def _look_at_scales(self, table: Table, cells: Mapping[str, Any], positions: np.ndarray | None) -> None:
        """Note the rows that a conversation would find to be on another scale, each by itself."""
        for name in (name for name in self._model.inputs if self._model.column[name].holds == "number"):
            profile = self._model.profiles[name]
            factors = lone_factors(self._model.column[name], profile, cells[name])
            if len(rows := np.flatnonzero(factors)):
                row = int(rows[0])
                place = table.at(row if positions is None else int(positions[row]), name)
                first = f"{place}: {number_text(cells[name][row])}"
                found = OffScale(name, float(factors[row]), profile.percentiles[3], profile.percentiles[97], first)
                found = self._off_scale_rows.get(name, found)
                self._off_scale_rows[name] = replace(found, rows=found.rows + len(rows))

    def _masks(self, name: str, cells: Any) -> dict[str, np.ndarray]:
        """For each way in which a value can be new to the model, its description and the rows that it applies to."""
        column, profile = self._model.column[name], self._model.profiles[name]
        if column is self._model.target:
            is_new = (cells.codes >= 0) & ~cells.isin(list(profile.counts))
            return {"is no outcome that training had, and is taken as not recorded": is_new}
        is_far, is_ranked = np.zeros((2, len(cells)), bool)
        if column.is_numeric:
            if (is_far := profile.is_far_outside(cells)).any():
                is_far &= column.quantities(cells)
            is_new = np.isin(cells, [n for n, code in column.code_numbers.items() if code not in profile.counts])
        else:
            is_new = (cells.codes >= 0) & ~cells.isin(list(profile.counts))
            is_ranked = is_new & cells.isin(list(self._model.category_order(name)))
        is_gap = np.zeros(len(cells), bool) if profile.missing else pd.isna(cells)
        span = f"{column.stored(profile.low)} to {column.stored(profile.high)}" if column.is_numeric else ""
        if self._model.origin:
            return {
                f"is far outside the range of the sample, {span}": is_far,
                "is not in the sample that the model was wrapped with": is_new,
                "is a gap, which the sample never had here": is_gap,
            }
        return {
            f"is far outside the training range, {span}, and is scored as the nearer end of it": is_far,
            "was not seen in training, and is scored by its place in the dictionary's order": is_ranked,
            "was not seen in training, and is scored as a typical value": is_new & ~is_ranked,
            "is a gap, which training never had here, and is scored as a typical value": is_gap,
        }

    def finish(self, notify: Notify) -> dict[str, OffScale]:
        """Refuse a `--recorded` value that never occurs, warn of unfamiliar values, and return off-scale columns."""
        if self._recorded and self._last:
            self._recorded.check_value(self._decisions, self._last)
        for (_, consequence), (first, count) in self._unfamiliar.items():
            notify(f"{first} {consequence}" + (f" ({count:,} rows are so)." if count > 1 else "."))
        whole = {name: np.concatenate([part[name] for part in self._samples]) for name in self._model.inputs}
        found = unknown_columns(self._model, whole) | off_scale(self._model, whole)
        for part in self._samples if len(self._samples) > 1 else ():  # The unit may change partway through.
            found = off_scale(self._model, part, is_part=True) | found
        return self._off_scale_rows | found
