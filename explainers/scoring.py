"""A model together with the cut-off and the reference that every answer uses."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

import pandas as pd

from ..models.base.errors import InputError, quoted, unknown, warn
from ..models.cases.typed import Cases, cases_in_memory
from ..models.origin import as_risk
from ..models.policy.cases import PolicyReader
from ..models.policy.columns import known_names
from ..models.policy.file import PolicyFile, refuse_under_a_policy
from ..models.policy.policy import Policy, Version
from ..models.protocol import Case, Reference, ReferenceName, RiskModel
from ..models.tables.reader import table_of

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
    model: RiskModel
    cutoff: float
    reference_name: ReferenceName
    reference: Reference

    @classmethod
    def of(
        cls,
        model: RiskModel | PolicyFile,
        cutoff: float | None = None,
        reference: ReferenceName | None = None,
        cases: Cases | None = None,
    ) -> "Scorer":
        """Under a cut-off other than the model's, the borderline reference is computed again from `cases`."""
        if isinstance(model, PolicyFile):
            refuse_under_a_policy(cutoff=cutoff)
            return PolicyScorer(
                **vars(cls.of(model.today.model, None, reference)), policy=model, chosen_reference=reference
            )
        cutoff = model.cutoff if cutoff is None else as_risk(cutoff, model.origin and model.origin.scale)
        reference = model.default_reference if reference is None else reference
        if reference not in get_args(ReferenceName):
            raise unknown("reference", reference, get_args(ReferenceName))
        found = model.references.get(reference)
        if reference == "borderline" and cutoff != model.cutoff:
            if cases is None:
                raise InputError("the borderline reference under another cut-off needs cases. Pass --cases.")
            found = model.borderline(cases.cells, cutoff)
        if found is None:
            raise InputError(
                f"no case passes at a cut-off of {cutoff:g}, so there is no borderline reference. "
                "Use --reference typical or average."
            )
        return cls(model, cutoff, reference, found)

    def case(self, row: Mapping[str, Any] | pd.Series) -> Case:
        """A row as a table would hold it, typed for the explainers."""
        return cases_in_memory(self.model, pd.DataFrame([dict(row)]), warn).case(0)

    @property
    def cutoff_logit(self) -> float:
        return self.model.cutoff_logit(self.cutoff)

    def verdict_at(self, case_logit: float) -> Verdict:
        case_logit = float(case_logit)
        return Verdict(float(self.model.risks(case_logit)), case_logit, self.cutoff, case_logit > self.cutoff_logit)

    def verdict(self, case: Case) -> Verdict:
        return self.verdict_at(self.model.logit_of(case))

    @property
    def reference_verdict(self) -> Verdict:
        return self.verdict_at(self.model.reference_logit(self.reference))


@dataclass(frozen=True)
class PolicyScorer(Scorer):
    """A case is a row as the table holds it, since each version may type it in its own way."""

    policy: PolicyFile
    chosen_reference: ReferenceName | None

    def read(self, row: Mapping[str, Any] | pd.Series) -> tuple[Policy, Version, Case]:
        """The policy on this row's columns, the version that decides the row, and its values."""
        table = table_of(pd.DataFrame([dict(row)]), known_names(self.policy))
        policy = Policy(self.policy, table, only_deciding=True)
        values = PolicyReader.of(policy, warn, frozenset(), scored_only=True).typed(table).case(0)
        return policy, policy.version_of(values, None), values

    def under(self, version: Version, values: Case) -> tuple[Scorer, Case]:
        """A version's scorer, and the values as it takes them."""
        if absent := version.lacking(values):
            raise InputError(
                f"version {quoted(version.name)} needs the column {quoted(absent[0])}, which the case lacks."
            )
        return Scorer.of(version.model, version.approve_up_to, self.chosen_reference), version.case(values)

    def case(self, row: Mapping[str, Any] | pd.Series) -> Case:
        self.read(row)
        return dict(row)

    def verdict(self, case: Case) -> Verdict:
        """That of the model of the version that decides the case."""
        scorer, typed = self.under(*self.read(case)[1:])
        return scorer.verdict(typed)


@dataclass(frozen=True)
class Reason:
    node: str
    side: Side
    contribution: float
    """In logits, and positive toward risk."""


def reason(node: str, toward_risk: float) -> Reason:
    return Reason(node, "risky" if toward_risk > 0 else "safe", float(toward_risk))
