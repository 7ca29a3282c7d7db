"""A CAM with the cut-off and the reference that hold in every answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

import pandas as pd

from ..models import references
from ..models.cam import CAM, ReferenceName, logit, sigmoid
from ..models.cases import Cases, cases_in_memory
from ..models.columns import Value
from ..models.errors import InputError, unknown, warn

Case = Mapping[str, Value]
Side = Literal["risky", "safe"]

NEGLIGIBLE = 1e-9
"""A contribution, in logits, that is only rounding."""


@dataclass(frozen=True)
class Verdict:
    risk: float
    logit: float
    cutoff: float
    risky: bool

    @property
    def side(self) -> Side:
        return "risky" if self.risky else "safe"


@dataclass(frozen=True)
class Scorer:
    model: CAM
    cutoff: float
    reference_name: ReferenceName
    reference: dict[str, float]

    @classmethod
    def of(
        cls, model: CAM, cutoff: float | None = None, reference: ReferenceName = "typical", cases: Cases | None = None
    ) -> "Scorer":
        """Under a cut-off other than the model's, the borderline reference is computed again from `cases`."""
        cutoff = model.cutoff if cutoff is None else cutoff
        if not 0 < cutoff < 1:
            raise InputError(f"the cut-off must lie between 0 and 1, not {cutoff:g}.")
        if reference not in get_args(ReferenceName):
            raise unknown("reference", reference, get_args(ReferenceName))
        strengths = model.references.get(reference)
        if reference == "borderline" and cutoff != model.cutoff:
            if cases is None:
                raise InputError("the borderline reference under another cut-off needs cases. Pass --cases.")
            of_cases = model.leaf_strengths_of_rows(cases.cells)
            strengths = references.borderline(of_cases, model.logits(of_cases), logit(cutoff))
        if strengths is None:
            raise InputError(
                f"no case passes at a cut-off of {cutoff:g}, so there is no borderline reference. "
                "Use --reference typical or average."
            )
        return cls(model, cutoff, reference, strengths)

    def case(self, row: Mapping[str, Any] | pd.Series) -> Case:
        """A row as a table would hold it, typed for the explainers."""
        return cases_in_memory(self.model, pd.DataFrame([dict(row)]), warn).case(0)

    @property
    def cutoff_logit(self) -> float:
        return logit(self.cutoff)

    def verdict_at(self, case_logit: float) -> Verdict:
        case_logit = float(case_logit)
        return Verdict(float(sigmoid(case_logit)), case_logit, self.cutoff, case_logit > self.cutoff_logit)

    def verdict(self, case: Case) -> Verdict:
        return self.verdict_at(self.model.logit_of(case))

    @property
    def reference_verdict(self) -> Verdict:
        return self.verdict_at(self.model.logits(self.reference))


@dataclass(frozen=True)
class Reason:
    node: str
    side: Side
    contribution: float
    """In logits, and positive toward risk."""


def reason(node: str, toward_risk: float) -> Reason:
    return Reason(node, "risky" if toward_risk > 0 else "safe", float(toward_risk))
