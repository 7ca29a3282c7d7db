"""Reading a causal model's cases from a file, a DataFrame or a database."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..base.errors import InputError, nearest, quoted
from ..base.spelling import TRUTHS
from ..cases.other_dates import other_dates
from ..cases.typed import Cases
from ..columns.cells import Cells
from ..columns.domains import causal_text
from ..columns.ids import id_column, ids_in
from ..protocol import Causal
from ..tables.reader import Table, joined_tables


@dataclass(frozen=True)
class CausalCaseReader:
    """Each value is checked against its domain, so a table needs no checks as a whole."""

    model: Causal
    recorded = None

    def typed(self, table: Table) -> Cases:
        cells = {name: self._admitted(table, name) for name in self.model.exogenous}
        ids = id_column(self.model.column.values(), table)
        return Cases(cells, len(table.frame), ids_in(table, ids, 1) if ids else None)

    def whole(self, tables: Iterable[Table], is_live: bool = False) -> Cases:
        """The cases in all the chunks of a table. `is_live` matters only to the readers of other kinds of model."""
        cases = self.typed(table := joined_tables(tables))
        return replace(cases, other_dates=other_dates(table, self.model.column))

    def _admitted(self, table: Table, name: str) -> Any:
        """One variable's cells, as its domain spells them."""
        if name not in table.frame:
            close = nearest(name, map(str, table.frame))
            raise InputError(f"{table.name} lacks the variable {quoted(name)}. The nearest column is {quoted(close)}.")
        source, is_numeric, admitted = Cells(table, name), self.model.column[name].is_numeric, []
        for position, text in enumerate(source.texts):
            is_number = is_numeric and text.lower() not in TRUTHS and not np.isnan(source.parsed.values[position])
            try:
                admitted.append(self.model.admit(name, source.parsed.values[position] if is_number else text))
            except InputError as error:
                raise InputError(f"{source.place(position)}: {error}") from error
        by_text = np.array(admitted) if is_numeric else pd.Categorical([*map(causal_text, admitted)])
        return by_text[source.positions]
