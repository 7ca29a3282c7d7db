"""Reading a causal model's cases from a file, a DataFrame or a database."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..cases.typed import Cases
from ..protocol import Causal
from ..tables.reader import Table, joined_tables
from .cases import causal_cases


@dataclass(frozen=True)
class CausalCaseReader:
    """Each value is checked against its domain, so a table needs no checks as a whole."""

    model: Causal
    recorded = None

    def typed(self, table: Table) -> Cases:
        return causal_cases(self.model, table)

    def whole(self, tables: Iterable[Table], is_live: bool = False) -> Cases:
        return self.typed(joined_tables(tables))
