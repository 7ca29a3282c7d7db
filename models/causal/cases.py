"""Cases for a causal model: a table of exogenous values."""

import numpy as np
import pandas as pd

from ..base.errors import InputError, nearest, quoted
from ..base.spelling import TRUTHS
from ..cases.typed import Cases
from ..columns.cells import Cells
from ..columns.domains import causal_text
from ..columns.ids import id_column, ids_in
from ..protocol import Causal
from ..tables.reader import Table


def causal_cases(model: Causal, table: Table) -> Cases:
    cells = {}
    for name in model.exogenous:
        if name not in table.frame:
            close = nearest(name, map(str, table.frame))
            raise InputError(f"{table.name} lacks the variable {quoted(name)}. The nearest column is {quoted(close)}.")
        source, column = Cells(table, name), model.column[name]
        admitted = []
        for position, text in enumerate(source.texts):
            is_number = (
                column.is_numeric and text.lower() not in TRUTHS and not np.isnan(source.parsed.values[position])
            )
            try:
                admitted.append(model.admit(name, source.parsed.values[position] if is_number else text))
            except InputError as error:
                raise InputError(f"{source.place(position)}: {error}") from error
        by_text = np.array(admitted) if column.is_numeric else pd.Categorical([*map(causal_text, admitted)])
        cells[name] = by_text[source.positions]
    ids = id_column(model.column.values(), table)
    return Cases(cells, len(table.frame), ids_in(table, ids, 1) if ids else None)
