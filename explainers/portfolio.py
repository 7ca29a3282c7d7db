"""A table of cases as it was really decided: each one's risk, outcome and reasons, by whatever decided it."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Literal

import numpy as np

from ..models.base.errors import quoted
from ..models.cases.typed import Cases, outcomes
from ..models.policy.file import OUTCOMES, located
from ..models.policy.policy import Policy, RuleResult, Version
from ..models.policy.recorded import NO_DECISION, NOT_RECORDED, recorded_outcomes
from ..models.protocol import RiskModel
from .cohorts import Tagged
from .policy_scores import gathered, rulings, rulings_of
from .population import PRINCIPAL_REASONS, Population, is_training_table
from .reason_codes import Fit, fits, lenders_reason
from .scoring import Scorer
from .versus import Trial
from .what_if import Change, apply_to_rows, read_with

APPROVED, REFERRED, DECLINED = range(len(OUTCOMES))
UNDECIDED = -1
"""In place of an outcome, for a case that was withdrawn, or of which nothing says how it was decided."""
_NOT_WORKED_OUT = -2


@dataclass(frozen=True)
class Cause:
    """A reason for an outcome: a factor of the model, a rule, or the code that a person recorded."""

    name: str
    kind: Literal["factor", "rule", "person"] = "factor"
    code: str = ""
    columns: tuple[str, ...] = ()
    """Those that a rule uses."""


@dataclass(frozen=True)
class Scored:
    """Some cases, with the risks that a model gave them."""

    model: RiskModel
    cases: Cases
    risks: np.ndarray


class Portfolio:
    """The cases of one model, which decided them unless production's decisions are recorded.

    `rows` are positions in the table. An outcome is a place in `OUTCOMES`, or `UNDECIDED`; `truths` are how the cases
    turned out.
    """

    def __init__(self, population: Any, inputs: Sequence[str], has_decisions: bool) -> None:
        self._population, self._inputs = population, inputs
        self.cases: Cases = population.cases
        self.risks, self.is_risky, self.truths = population.risks, population.is_risky, population.outcomes
        self.given: np.ndarray = np.int8(DECLINED) * self.is_risky
        """Each outcome by the model or the policy."""
        self.recorded: np.ndarray | None = None
        if has_decisions and (stored := self.cases.recorded) is not None:
            self.recorded = np.where(np.isnan(stored), UNDECIDED, DECLINED * (stored == 1)).astype(np.int8)
        self.outcomes: np.ndarray = self.given if self.recorded is None else self.recorded
        """Each real outcome."""
        self.most_rows_shared: int | None = population.most_rows_shared
        self._start_causes()

    def _start_causes(self) -> None:
        self._places: dict[Cause, int] = {}
        self._reasons = np.full((PRINCIPAL_REASONS, self.cases.rows), _NOT_WORKED_OUT, np.int32)
        self._working_out = threading.Lock()

    @property
    def population(self) -> Any:
        """Every case by today's model."""
        return self._population

    @property
    def scores(self) -> np.ndarray:
        """What ranks the cases by risk."""
        return self.population.logits

    @property
    def margins(self) -> np.ndarray:
        """How far each case lies above its cut-off, in logits."""
        return self.population.logits - self.population.scorer.cutoff_logit

    @property
    def is_training_table(self) -> bool:
        return self.population.is_training_table

    @cached_property
    def overrides(self) -> np.ndarray:
        """1 where the recorded outcome is not the one that was given, 0 where it is, and -1 where either is lacking."""
        recorded = np.full(self.cases.rows, UNDECIDED) if self.recorded is None else self.recorded
        return np.where((recorded < 0) | (self.given < 0), -1, recorded != self.given).astype(np.int8)

    def versions_of(self, rows: np.ndarray) -> list[Version]:
        """The versions of a policy that decided any of these cases."""
        return []

    def as_one_model(self, rows: np.ndarray, is_today: bool = False) -> tuple[Version | None, Any, np.ndarray]:
        """The version to describe these cases by, its population, and their rows in that."""
        return None, self.population, rows

    def as_scored(self, rows: np.ndarray) -> tuple[Version | None, Any, np.ndarray]:
        """As `as_one_model`, for a caller that reads only what `Scored` has, and the training's percentiles of risk."""
        return self.as_one_model(rows)

    def supposing(self, rows: np.ndarray, changes: Sequence[Change]) -> tuple[np.ndarray, np.ndarray]:
        """The outcomes and the risks that these cases would get today, after the changes."""
        is_risky, risks = self.population.assessed(rows, changes)
        return np.int8(DECLINED) * is_risky, risks

    @property
    def causes(self) -> list[Cause]:
        """Those that `reasons` has given so far."""
        with self._working_out:
            return list(self._places)

    def reasons(self, rows: np.ndarray) -> np.ndarray:
        """For each rank and row, the place in `causes` of that reason for the real outcome, or -1.

        An approval has none. Nor has an outcome that is not the one that was given, unless a person recorded why.
        """
        with self._working_out:
            new = rows[self._reasons[0, rows] == _NOT_WORKED_OUT]
            found = np.full((PRINCIPAL_REASONS, len(new)), -1, np.int32)
            is_adverse, is_as_given = self.outcomes[new] > APPROVED, self.outcomes[new] == self.given[new]
            if (is_explained := is_adverse & is_as_given).any():
                found[:, is_explained] = self._reasons_given(new[is_explained])
            found[0, is_adverse & ~is_as_given] = self._reasons_recorded(new[is_adverse & ~is_as_given])
            self._reasons[:, new] = found
        return self._reasons[:, rows]

    def main_reasons(self, rows: np.ndarray) -> Tagged:
        """The name of each row's main reason and, if that is a rule, the names of its columns."""
        return Tagged(self.reasons(rows)[0], [(cause.name, *cause.columns) for cause in self.causes])

    def _reasons_given(self, rows: np.ndarray) -> np.ndarray:
        model = self.population.model if isinstance(self.population, Population) else None
        return self._placed(self.population.reasons(rows), self._inputs, model, lambda n: self.cases.cells[n][rows])

    def _reasons_recorded(self, rows: np.ndarray) -> Any:
        return -1

    def _place(self, cause: Cause) -> int:
        return self._places.setdefault(cause, len(self._places))

    def _placed(
        self,
        reasons: np.ndarray,
        named: Sequence[RuleResult | str],
        model: RiskModel | None,
        cells: Callable[[str], Any],
    ) -> np.ndarray:
        """Turn positions in `named` into places in `causes`. A factor's code may depend on the case's value."""
        causes = (Cause(n) if isinstance(n, str) else Cause(n.rule.name, "rule", n.code, n.rule.columns) for n in named)
        found = np.array([*map(self._place, causes), -1], np.int32)[reasons]
        for position, name in enumerate(model.inputs if model else ()):
            if model and (model.column[name].reason_code or model.column[name].reason_code_missing):
                ranks, at = np.nonzero(reasons == position)
                coded = [self._place(Cause(name, code=lenders_reason(model, name, fit)[1])) for fit in Fit]
                found[ranks, at] = np.array(coded)[fits(model, name, cells(name)[at])]
        return found


class PolicyPortfolio(Portfolio):
    """The cases of a policy, each by the version of its date. Where no outcome is recorded, the policy's counts.

    A case from before the first version has today's risk, and no outcome by the policy.
    """

    def __init__(
        self, policy: Policy, cases: Cases, scorers: Mapping[Version, Scorer], population: Callable[[], Any]
    ) -> None:
        """`population` gives every case by today's model. It is costly, and most questions do without."""
        self._policy, self._scorers, self._stored, count = policy, scorers, cases, cases.rows
        self._population_of_today, self.today = cache(population), policy.today
        self.cases = replace(cases, cells=self.today.cells(cases.cells))
        self._rulings = found = rulings(policy, scorers.__getitem__, cases, 0)
        self.versions = gathered(found, count, lambda some: policy.dated.index(some.version), np.int8(-1))
        """Each case's version, as its place among the dated ones."""
        self.given = gathered(found, count, lambda some: some.outcomes, np.int8(UNDECIDED))
        early = np.flatnonzero(self.versions < 0)
        self._scored = scored = [*found, *([self._today(early, ())] if len(early) else [])]
        self.risks = gathered(scored, count, lambda some: some.version.model.risks(some.logits), np.nan)
        self.is_risky, self.truths = self.margins > 0, outcomes(self.today.model, self.cases.cells)
        self.recorded, self.outcomes = None, self.given
        if (stored := cases.cells.get(policy.outcome_column)) is not None:
            recorded = recorded_outcomes(policy, stored)
            self.recorded = np.where(recorded == NO_DECISION, np.int8(UNDECIDED), recorded)
            self.outcomes = np.where(recorded == NOT_RECORDED, self.given, self.recorded)
        slow = (some.version.model.most_rows_shared for some in scored)
        self.most_rows_shared = min(filter(None, slow), default=None)
        self._population_by, self.under = cache(self._population_of), cache(self._under)
        self._start_causes()

    @property
    def population(self) -> Any:
        return self._population_of_today()

    @property
    def scores(self) -> np.ndarray:
        return self.risks

    @property
    def margins(self) -> np.ndarray:
        return gathered(
            self._scored, self.cases.rows, lambda some: some.logits - self._scorers[some.version].cutoff_logit, np.nan
        )

    @property
    def is_training_table(self) -> bool:
        return any(map(self.was_fitted_on, (some.version for some in self._rulings)))

    def was_fitted_on(self, version: Version) -> bool:
        """Whether the cases, of all dates, are the table that a version's model was made with."""
        model = version.model
        is_of_its_size = self.truths is not None and (~np.isnan(self.truths)).sum() == model.training.rows
        return bool(is_of_its_size) and is_training_table(
            model, Cases(version.cells(self._stored.cells), self.cases.rows)
        )

    @cached_property
    def rules(self) -> Tagged:
        """The rules that fired for each case."""
        codes, tags = np.full(self.cases.rows, -1), list[tuple[str, ...]]()
        for some in self._rulings:
            codes[some.rows] = some.patterns + len(tags)
            tags += [tuple(result.rule.name for result in fired) for fired in some.fired]
        return Tagged(codes, tags)

    def versions_of(self, rows: np.ndarray) -> list[Version]:
        counts = np.bincount(self.versions[rows] + 1, minlength=len(self._policy.dated) + 1)
        return [version for version, count in zip(self._policy.dated, counts[1:], strict=True) if count]

    def as_one_model(self, rows: np.ndarray, is_today: bool = False) -> tuple[Version | None, Any, np.ndarray]:
        """That is the version which decided them all or, if there is none or `is_today`, today's."""
        places = self.versions[rows]
        if is_today or not 0 <= places.min() == places.max() or self._policy.dated[places[0]] is self.today:
            return self.today, self.population, rows
        population, decided = self._population_by(version := self._policy.dated[places[0]])
        return version, population, np.searchsorted(decided, rows)

    def as_scored(self, rows: np.ndarray) -> tuple[Version | None, Any, np.ndarray]:
        """Cases that one version decided are not scored again, unless its model kept no percentiles."""
        places = self.versions[rows]
        if not 0 <= places.min() == places.max() or not (version := self._policy.dated[places[0]]).model.training.risks:
            return self.as_one_model(rows)
        cases = Cases(version.cells(self._stored.take(rows)), len(rows))
        return version, Scored(self._scorers[version].model, cases, self.risks[rows]), np.arange(len(rows))

    def _population_of(self, version: Version) -> tuple[Population, np.ndarray]:
        rows = np.flatnonzero(self.versions == self._policy.dated.index(version))
        return Population(self._scorers[version], Cases(version.cells(self._stored.take(rows)), len(rows))), rows

    def _under(self, version: Version) -> Trial:
        """The cases that the version decided are not scored again."""
        cells, count = version.cells(self._stored.cells), self.cases.rows
        found = [some for some in self._rulings if some.version is version]
        if len(rows := np.delete(np.arange(count), found[0].rows if found else [])):
            taken = {name: cells[name][rows] if found else cells[name] for name in version.needed if name in cells}
            with located(f"version {quoted(version.name)} cannot score all of these cases"):
                found.append(rulings_of(version, self._scorers[version], rows, taken, 0))
        given = gathered(found, count, lambda some: some.outcomes, np.int8(UNDECIDED))
        return Trial(version, cells, given, gathered(found, count, lambda some: some.logits, np.nan))

    def _today(self, rows: np.ndarray, changes: Sequence[Change]) -> Any:
        model, cells = self.today.model, self.cases.cells
        names = {*self.today.needed, *read_with(model, (change.feature for change in changes))} & set(cells)
        changed = apply_to_rows(model, {name: cells[name][rows] for name in names}, changes)
        return rulings_of(self.today, self._scorers[self.today], rows, changed, 0)

    def supposing(self, rows: np.ndarray, changes: Sequence[Change]) -> tuple[np.ndarray, np.ndarray]:
        found = self._today(rows, changes)
        return found.outcomes, self.today.model.risks(found.logits)

    def _reasons_given(self, rows: np.ndarray) -> np.ndarray:
        found, cases = np.empty((PRINCIPAL_REASONS, len(rows)), np.int32), Cases(self._stored.take(rows), len(rows))
        for some in rulings(self._policy, self._scorers.__getitem__, cases, PRINCIPAL_REASONS):
            found[:, some.rows] = self._placed(some.reasons, some.named, some.version.model, some.cells.__getitem__)
        return found

    def _reasons_recorded(self, rows: np.ndarray) -> Any:
        if (cells := self.cases.cells.get(self._policy.reason_column)) is None:
            return -1
        places = [self._place(Cause(code, "person", code)) for code in cells.categories]
        return np.array([*places, -1])[cells.codes[rows]]


@dataclass(frozen=True)
class Tally:
    """How many of some cases had each outcome. The rates are None if none was decided."""

    approved: int
    referred: int
    declined: int

    @classmethod
    def of(cls, outcomes: np.ndarray) -> "Tally":
        return cls(*np.bincount(outcomes + 1, minlength=len(OUTCOMES) + 1)[1:].tolist())

    @property
    def decided(self) -> int:
        return self.approved + self.referred + self.declined

    def rate(self, count: int) -> float | None:
        return count / self.decided if self.decided else None
