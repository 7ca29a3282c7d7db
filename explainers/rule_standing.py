"""How a case stands against a rule: the comparisons that settle it, each with the case's value and the limit."""

from dataclasses import dataclass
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


@dataclass(frozen=True)
class Standing:
    result: RuleResult
    findings: tuple[Finding, ...]
    """Those that make the rule fire, or that keep it from firing. None if it is undecided."""
    gaps: tuple[str, ...]
    """For an undecided rule, its columns that hold a gap or a code. With none, its arithmetic has no result."""

    @property
    def nearness(self) -> float:
        """The smallest gap to a limit, as a share of that limit."""
        shares = (abs(found.gap) / (abs(found.limit or 0) or 1) for found in self.findings if found.gap is not None)
        return min(shares, default=np.inf)


def standing(version: Version, case: Case, result: RuleResult) -> Standing:
    rule, columns = result.rule, version.model.column
    if result.is_undecided:
        gaps = (name for name in rule.columns if case.get(name) is None or columns[name].code_of(case[name]))
        return Standing(result, (), tuple(gaps))
    operands = rule.operands(case)

    def value(part: Junction | Comparison | Term) -> Any:
        return part.formula.of_cases(operands)[0]

    def settling(part: Junction | Comparison, holds: bool) -> list[Finding]:
        if isinstance(part, Junction):
            alike = (inner for inner in part.parts if not np.isnan(truth := value(inner)) and bool(truth) == holds)
            return [found for inner in alike for found in settling(inner, holds)]
        if part.op in _ORDERINGS and part.limit:
            return [Finding(part, float(value(part.subject)), float(value(part.limit)))]
        return [Finding(part)]

    return Standing(result, tuple(settling(rule.condition, result.outcome != "approved")), ())
