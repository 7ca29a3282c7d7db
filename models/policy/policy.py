"""A policy on a table of cases: which version decides a case, and what it decides."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ..base.errors import InputError, quoted
from ..base.spelling import name_key
from ..columns.column import Column, Profile, Value
from ..protocol import Case, RiskModel, bears_on_the_risk
from ..tables.reader import Table
from .columns import WITHOUT_VALUES, all_columns
from .file import OUTCOMES, Outcome, PolicyFile, VersionFile, located
from .retyping import Retyping
from .rules import Rule, day_in

_CASES_REMEMBERED = 256
TOO_EARLY = -1
"""In place of a version's position, for a case from before the first."""


@dataclass(frozen=True)
class RuleResult:
    rule: Rule
    outcome: Outcome
    """What this rule alone gives. A rule that gives `approved` is met."""
    is_undecided: bool

    @property
    def is_unchecked(self) -> bool:
        """It refers the case only because it could not be worked out, so its text may be untrue of the case."""
        return self.is_undecided and self.rule.entry.if_missing == "refer"

    @property
    def code(self) -> str:
        return "" if self.is_unchecked else self.rule.code


@dataclass(frozen=True)
class Ruling:
    """What one version makes of one case."""

    version: "Version"
    risk: float
    band: Outcome
    """What the risk alone gives."""
    results: tuple[RuleResult, ...]

    @cached_property
    def fired(self) -> tuple[RuleResult, ...]:
        return tuple(result for result in self.results if result.outcome != "approved")

    @cached_property
    def outcome(self) -> Outcome:
        return max([self.band, *(result.outcome for result in self.fired)], key=OUTCOMES.index)

    @property
    def deciding(self) -> tuple[RuleResult, ...]:
        """The rules that gave the outcome."""
        return tuple(result for result in self.fired if result.outcome == self.outcome)


class Version:
    """A version whose model knows every column of the policy, and whose rules are matched to those columns."""

    def __init__(self, file: VersionFile, columns: dict[str, Column], profiles: dict[str, Profile], at: str) -> None:
        self.file, self.name, self.starts, fitted = file, file.name, file.starts, file.model
        self.approve_up_to, self.refer_up_to = file.approve_up_to, file.refer_up_to
        kept = [name for name in (*fitted.inputs, fitted.outcome) if name in fitted.profiles]
        ways = {n: Retyping(columns[n], fitted.column[n], fitted.profiles[n]) for n in kept if n in profiles}
        self.retyped = {name: way for name, way in ways.items() if way.is_needed(profiles[name])}
        columns = columns | {name: fitted.column[name] for name in kept}
        others = tuple(column for name, column in columns.items() if name != fitted.outcome)
        self.model = fitted.with_columns(others, profiles | {name: fitted.profiles[name] for name in kept})
        categories = {name: [*columns[name].values, *profile.counts] for name, profile in self.model.profiles.items()}
        self.rules: tuple[Rule, ...] = ()
        for entry in file.rules:
            with located(f"{at}, rule {quoted(entry.name)}"):
                self.rules += (Rule(entry, columns, categories),)
        self.ruled = tuple(dict.fromkeys(name for rule in self.rules for name in rule.columns))
        """The columns that its rules use."""
        self._deciding = tuple(dict.fromkeys([*fitted.inputs, *self.ruled]))
        self._ruling_of = lru_cache(_CASES_REMEMBERED)(self._worked_out)

    def cells(self, cells: Mapping[str, Any]) -> dict[str, Any]:
        """The cases' cells, as this version takes them."""
        with located(f"version {quoted(self.name)} cannot read a value"):
            return {**cells, **{name: way.cells(cells[name]) for name, way in self.retyped.items() if name in cells}}

    def case(self, values: Case) -> dict[str, Value]:
        """The same for one case."""
        with located(f"version {quoted(self.name)} cannot read a value"):
            return {**values, **{name: way.value(values[name]) for name, way in self.retyped.items() if name in values}}

    @cached_property
    def needed(self) -> tuple[str, ...]:
        """The columns that it decides by, and all that those are computed from."""
        names = list(self._deciding)
        for name in names:
            is_computed = name not in self.model.inputs and name in self.model.formulas
            names += (
                [parent for parent in self.model.formulas.parents[name] if parent not in names] if is_computed else []
            )
        return tuple(names)

    def lacking(self, held: Container[str]) -> list[str]:
        """The columns that it needs and that are not held, but for those that follow from others."""
        model = self.model
        return [
            name for name in self.needed if name not in held and (name in model.inputs or name not in model.formulas)
        ]

    def rules_on(self, name: str) -> tuple[Rule, ...]:
        """The rules that use a column, or one that is computed from it."""
        moved = {name, *self.model.formulas.dependents([name])}
        return tuple(rule for rule in self.rules if not moved.isdisjoint(rule.columns))

    def bears_on_the_outcome(self, name: str) -> bool:
        return bears_on_the_risk(self.model, name) or bool(self.rules_on(name))

    def bands(self, logits: Any) -> Any:
        """The outcome that each risk alone gives, as its place in `OUTCOMES`. Each band includes its upper edge."""
        is_declined = self.refer_up_to < 1 and logits > self.model.cutoff_logit(self.refer_up_to)
        return np.int8(1) * (logits > self.model.cutoff_logit(self.approve_up_to)) + is_declined

    def ruling(self, case: Case) -> Ruling:
        return self._ruling_of(tuple(map(case.get, self._deciding)))

    def _worked_out(self, values: tuple[Value, ...]) -> Ruling:
        case = dict(zip(self._deciding, values, strict=True))
        logit, results = self.model.logit_of(case), []
        for rule in self.rules:
            truths = rule.truths(case)
            results.append(RuleResult(rule, OUTCOMES[rule.levels(truths)[0]], bool(np.isnan(truths[0]))))
        return Ruling(self, float(self.model.risks(logit)), OUTCOMES[self.bands(logit)], tuple(results))


class Policy:
    """A policy file together with the columns of a table. As a `Model`, it is today's version, with the names of all.

    Without a `sample` of the cases, it knows only the columns of its models and its dictionary.
    """

    causal = None

    def __init__(self, file: PolicyFile, sample: Table | None = None, only_deciding: bool = False) -> None:
        self.file, self.recorded = file, file.recorded
        self.column, self.profiles = all_columns(file, sample, only_deciding)
        self.versions = tuple(Version(v, self.column, self.profiles, file.place(v.name)) for v in file.versions)
        self.dated = tuple(version for version in self.versions if version.starts)
        self._starts = np.array([day_in(str(version.starts)) for version in self.dated])
        spelt = {name_key(name): name for name in self.column}
        named = file.decided_on, *((file.recorded.column, file.recorded.reason) if file.recorded else ("", ""))
        self.date_column, self.outcome_column, self.reason_column = (spelt[name_key(n)] if n else "" for n in named)
        self._refuse_barred_columns()
        self.shared = shared = self.today.model.with_columns(tuple(self.column.values()), self.profiles)
        """Today's model with the columns as the cases hold them. It serves to read cases, and not to score them."""
        self.formulas, self.inputs, self.outcome = shared.formulas, shared.inputs, shared.outcome
        self.defaults = dict.fromkeys(name for name in self.today.needed if self.column[name].kind != "computed")
        models = [version.model for version in self.dated]
        self.scored = tuple(dict.fromkeys(name for model in models for name in model.inputs))
        self.conditions = {name: condition for model in models for name, condition in model.conditions.items()}
        self.rules = {rule.name: rule for version in (*self.dated, self.today) for rule in version.rules}
        concepts = {name: concept for model in models for name, concept in model.concepts.items()}
        self.concepts: dict[str, Any] = {n: c for n, c in (self.rules | concepts).items() if n not in self.column}
        """With the rules, since a question names those as it does concepts."""
        self.scoring: RiskModel = self.today.model
        self.argument_tree, self.cutoff = self.scoring.argument_tree, self.today.approve_up_to

    @property
    def hash(self) -> str:
        return self.today.file.hash

    def _refuse_barred_columns(self) -> None:
        barred = {
            name: f"a case's {column.kind}" for name, column in self.column.items() if column.kind in WITHOUT_VALUES
        }
        barred |= {version.model.outcome: "the outcome that a model predicts" for version in self.versions}
        barred |= {self.outcome_column: "the recorded outcome", self.reason_column: "the recorded outcome's reason"}
        for version in self.versions:
            for rule in version.rules:
                used = (name for column in rule.columns for name in (column, *version.model.formulas.roots(column)))
                for name in filter(barred.__contains__, used):
                    where = self.file.place(version.name, rule.name)
                    raise InputError(f"{where}: a rule may not use {quoted(name)}, which is {barred[name]}.")

    @property
    def today(self) -> Version:
        """It changes at midnight, so that a desk that keeps running takes up a version when its day comes."""
        version = next(v for v in reversed(self.dated) if v.starts and v.starts <= date.today())
        for name in version.retyped.keys() & set(version.model.inputs):  # Questions were typed for the one before.
            if version.model.column[name].holds != self.column[name].holds:
                raise InputError(f"version {quoted(version.name)} is now in force. Restart whyrisk to take it up.")
        return version

    def positions(self, days: np.ndarray) -> np.ndarray:
        """For each date, the position in `dated` of the version that decides. With no date, that is today's."""
        return np.where(np.isnan(days), self.dated.index(self.today), np.searchsorted(self._starts, days, "right") - 1)

    def version_of(self, case: Case, case_id: str | None) -> Version:
        day: Any = case.get(self.date_column)
        if day is None:
            return self.today
        if day < self._starts[0]:
            raise self.too_early(case_id, day)
        return self.dated[int(self._starts.searchsorted(day, "right")) - 1]

    def too_early(self, case_id: str | None, day: float) -> InputError:
        first, case = self.dated[0], "this case" if case_id is None else f"case {quoted(case_id)}"
        return InputError(
            f"{case} is dated {self.column[self.date_column].stored(day)}, before the policy's first version "
            f"({quoted(first.name)}, from {first.starts}), so nothing says how it was decided."
        )
