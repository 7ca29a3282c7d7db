"""How a case stands against a rule: the comparisons that settle it, each with the case's value and the limit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..models.policy.policy import RuleResult, Version
from ..models.policy.rules import Comparison, Junction, Term
from .scoring import Case

_ORDERINGS = ("<", "<=", ">", ">=")


@dataclass(frozen=True)
class Finding:
    comparison: Comparison
    amount: float | None = None
    limit: float | None = None
    """Both are None unless the comparison orders two quantities."""

    @property
    def gap(self) -> float | None:
        """How far the case's amount lies above the limit; below it, this is negative."""
        if self.amount is None or self.limit is None:
            return None
        return 0.0 if np.isclose(self.amount, self.limit, 1e-9, 1e-12) else float(f"{self.amount - self.limit:.10g}")


@dataclass(frozen=True, eq=False)
class Standing:
    version: Version
    case: Case
    result: RuleResult

    @cached_property
    def findings(self) -> list[Finding]:
        """The comparisons that make the rule fire, or that keep it from firing. An undecided rule has none."""
        rule, holds = self.result.rule, self.result.outcome != "approved"
        return [] if self.result.is_undecided else _settling(rule.condition, holds, rule.operands(self.case))

    @property
    def gaps(self) -> list[str]:
        """The rule's columns that hold a gap or a code. If an undecided rule has none, its arithmetic has no result."""
        columns, case = self.version.model.column, self.case
        names = (name for column in self.result.rule.columns for name in self._lacking(column))
        return [name for name in dict.fromkeys(names) if case.get(name) is None or columns[name].code_of(case[name])]

    def _lacking(self, name: str) -> Sequence[str]:
        """A computed column lacks its value because one that it follows from does."""
        roots = [root for root in self.version.model.formulas.roots(name) if self.case.get(root, 0) is None]
        return roots if roots and self.case.get(name) is None else [name]

    @property
    def nearness(self) -> float:
        """The smallest gap to a limit, as a share of that limit."""
        shares = (abs(found.gap) / (abs(found.limit or 0) or 1) for found in self.findings if found.gap is not None)
        return min(shares, default=np.inf)


def _settling(part: Junction | Comparison, holds: bool, operands: dict[str, Any]) -> list[Finding]:
    def value(of: Junction | Comparison | Term) -> float:
        return float(of.formula.of_cases(operands)[0])

    if isinstance(part, Junction):
        alike = (inner for inner in part.parts if not np.isnan(truth := value(inner)) and bool(truth) == holds)
        return [found for inner in alike for found in _settling(inner, holds, operands)]
    is_an_ordering = part.op in _ORDERINGS and part.limit
    return [Finding(part, value(part.subject), value(part.limit)) if is_an_ordering and part.limit else Finding(part)]
