"""What stays the same through a conversation, and is shared between conversations."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd
from msgspec import structs

from ...explainers.advice import check_margin, past_the_cutoff
from ...explainers.causal_summaries import CausalPopulation
from ...explainers.cohorts import alternatives
from ...explainers.periods import months_with_cases
from ...explainers.policy_scores import gathered, rulings, scorer_of
from ...explainers.population import Population
from ...explainers.portfolio import PolicyPortfolio, Portfolio
from ...explainers.scoring import Scorer
from ...explainers.ssc import Form
from ...models.base import limits
from ...models.base.errors import InputError, Notify, ignore, quoted, unknown
from ...models.cases.recorded import Recorded
from ...models.cases.scales import accepted_columns
from ...models.cases.sources import CaseSource, InMemory, Reader, id_on_file
from ...models.cases.typed import CaseReader, Cases
from ...models.causal.case_reader import CausalCaseReader
from ...models.letterhead import read_letterhead
from ...models.loading import demo_cases, load
from ...models.policy.cases import PolicyReader, opened
from ...models.policy.file import OUTCOMES, PolicyFile, refuse_under_a_policy
from ...models.policy.policy import Policy, Version
from ...models.policy.recorded import NOT_RECORDED, recorded_outcomes
from ...models.protocol import Model, ReferenceName
from ...models.tables.reader import ReadOptions, is_a_database, tables_in
from ...templates.renderer import Renderer
from ..language.values import Values
from .roles import CasesOfARole, Role, User, seen_by
from .state import VERSION, State

_SAMPLE_ROWS = 2_000
_NO_PAPER_FOR_AGENTS = "--ssc paper is refused for agents, as its reasons can mislead. Use --ssc centred."


@dataclass(frozen=True)
class Options:
    cases: str | Path | pd.DataFrame | None = None
    case: str | int | None = None
    cutoff: float | None = None
    ssc: Form = "centred"
    reference: ReferenceName | None = None
    templates: str | Path = "default"
    agent: str | None = None
    log: str | Path | None = None
    reading: ReadOptions = ReadOptions()  # noqa: RUF009  It is frozen.
    recorded: str | None = None
    margin: float | None = None
    letterhead: str | Path | None = None
    accept: str | Iterable[str] = ()
    store: str | Path | None = None


def _model_from(given: Any, options: Options, notify: Notify) -> Model | PolicyFile:
    if isinstance(given, str | Path | PolicyFile):
        return given if isinstance(given, PolicyFile) else load(given)
    for loaded in (given, getattr(given, "model_", None)):
        if isinstance(loaded, Model):
            return loaded
    if options.cases is None:
        raise InputError(
            f"a {type(given).__name__} is explained against a table. Give `cases`, or wrap it with a sample."
        )
    from ...models.wrapped.wrap import Wrapping, wrapped

    return wrapped(given, options.cases, Wrapping(cutoff=options.cutoff), [], options.reading, notify)[0]


def _source_of(given: Any, model: Model, reading: ReadOptions, reader: Reader, notify: Notify) -> CaseSource:
    if is_a_database(given):
        from ...models.cases.live import LiveCases
        from ...models.tables.database import Query

        return LiveCases(Query(given, reading.query, list(model.column)), model.column.values(), reading, reader)
    return InMemory(reader.whole(tables_in(given, model.column, reading, notify)))


class Resources:
    """Under a policy, `under` gives those of each version: its own model, cut-off and templates, on the same cases."""

    def __init__(self, model: Any, options: Options, notify: Notify = ignore) -> None:
        for name, given, kind in (
            ("ssc", options.ssc, Form),
            ("reference", options.reference or "typical", ReferenceName),
        ):
            if given not in get_args(kind):
                raise unknown(name, str(given), get_args(kind))
        if options.agent is not None and not options.agent.strip():
            raise InputError("--agent needs a name.")
        if options.agent and options.ssc == "paper":
            raise InputError(_NO_PAPER_FOR_AGENTS)
        self.options = options
        self.name = str(model) if isinstance(model, str | Path) else "model"
        loaded, source = (
            _model_from(model, options, notify),
            demo_cases(model) if options.cases is None else options.cases,
        )
        if options.reading.query is not None and not is_a_database(source):
            raise InputError("--query needs a database's URL in place of the table of cases.")
        if isinstance(source, pd.DataFrame) and source.empty:
            raise InputError("the table of cases has no rows.")
        self.letterhead = None if options.letterhead is None else read_letterhead(options.letterhead)
        self.recorded = None if options.recorded is None else Recorded(options.recorded)
        self.policy: Policy | None = None
        self.version: Version | None = None
        self._of_versions: dict[Version, Resources] = {}
        self.user: User | None = None
        self._everyones = self
        self._of_users: dict[User, Resources] = {}
        self._of_roles: dict[Role, CaseSource] = {}
        self._populations: dict[tuple[Any, ...], tuple[Cases, Population | CausalPopulation]] = {}
        """By version and source."""
        self._portfolios: dict[tuple[Version | None, CaseSource], tuple[Cases, Portfolio]] = {}
        if isinstance(loaded, PolicyFile):
            self._open_policy(loaded, source, notify)
        else:
            self._open_model(loaded, source, notify)
        self.opening = self._opening(is_demo=demo_cases(model) is not None)
        for resources in self._of_versions.values():
            resources.opening = self.opening

    def _open_model(self, model: Model, source: Any, notify: Notify) -> None:
        options, self.model = self.options, model
        if self.recorded and (source is None or not model.scoring):
            raise InputError("--recorded needs --cases, and a model from `whyrisk fit` or `whyrisk wrap`.")
        self.accepted = accepted_columns(model.inputs, options.accept)
        self.source = (
            None if source is None else _source_of(source, model, options.reading, self._reader(notify), notify)
        )
        needs_cases = self.source and options.reference == "borderline" and options.cutoff is not None
        cases = self.source.whole() if self.source and needs_cases else None
        self._decide_by(Scorer.of(model.scoring, options.cutoff, options.reference, cases) if model.scoring else None)

    def _open_policy(self, file: PolicyFile, source: Any, notify: Notify) -> None:
        refuse_under_a_policy(self.options.cutoff, self.options.recorded)
        policy, read = opened(file, source, self.options.reading, notify)
        self.model = self.policy = policy
        self.accepted = accepted_columns(policy.scored, self.options.accept)
        self.source = cases = read(PolicyReader.of(policy, notify, self.accepted))
        _ = self.nodes, self.values  # The names and values of all versions, which each then shares.
        for version in policy.versions:
            self._of_versions[version] = resources = copy.copy(self)
            resources.model, resources.version, reference = version.model, version, self.options.reference
            if reference == "borderline" and cases and version.lacking(cases.whole().cells):
                reference = None  # It can score none of these cases.
            resources._decide_by(scorer_of(policy, version, reference, cases.whole if cases else lambda: None))
        vars(self).update(vars(self.under(policy.today)), model=policy)

    def _decide_by(self, scorer: Scorer | None) -> None:
        """Settle the cut-off, the reference and the margin, and with them the templates."""
        model, options, self.scorer = self.model, self.options, scorer
        if options.ssc == "paper" and model.scoring and not model.argument_tree:
            raise InputError("--ssc paper needs a CAM's weights, which a wrapped model lacks. Use --ssc centred.")
        self.reference: ReferenceName = scorer.reference_name if scorer else options.reference or "typical"
        self.cutoff = scorer.cutoff if scorer else model.cutoff if options.cutoff is None else options.cutoff
        if model.causal:
            model.causal.check_cutoff(self.cutoff)
        self.margin = options.margin or 0.0
        if model.scoring and self.cutoff and options.margin is None:
            self.margin = model.scoring.margin * self.cutoff / model.scoring.cutoff
        check_margin(self.margin, self.cutoff or 1)
        self.renderer = Renderer(model, self.cutoff, options.templates, **self.template_facts())

    def under(self, version: Version) -> "Resources":
        return self._of_versions[version]

    def for_user(self, user: User) -> "Resources":
        """The same model and templates, with only as much of the cases as the user's role may see."""
        shared = self._everyones
        if user.takes_calls and shared.options.ssc == "paper":
            raise InputError(_NO_PAPER_FOR_AGENTS)
        if user not in self._of_users:
            source, of_versions = shared.source, dict[Version, Resources]()
            if source and not (user.asks_about_many and user.takes_calls):
                source = self._of_roles.setdefault(user.role, CasesOfARole(source, user))
            for version, resources in shared._of_versions.items():
                of_versions[version] = resources._seen_by(user, source, of_versions)
            self._of_users[user] = shared._seen_by(user, source, of_versions)
        return self._of_users[user]

    def _seen_by(self, user: User, source: CaseSource | None, of_versions: "dict[Version, Resources]") -> "Resources":
        other = copy.copy(self)
        for name, member in vars(Resources).items():  # What was worked out from all the cases must not pass on.
            if isinstance(member, cached_property) and name not in ("nodes", "values"):
                vars(other).pop(name, None)
        other.user, other.source, other._of_versions = user, source, of_versions
        other.options = replace(self.options, agent=user.name if user.takes_calls else None)
        other.renderer = self.renderer.with_facts(agent=other.options.agent, user=user, has_names=other.has_names)
        if self.opening.case is not None and self.options.case is None and not user.asks_about_many:
            other.opening = State(VERSION)  # An agent is handed no case as an example.
        elif self.opening.as_opened and source:
            other.opening = structs.replace(self.opening, as_opened=seen_by(user, self.opening.as_opened))
        return other

    @property
    def asker(self) -> str | None:
        """Whom the log names."""
        return self.user.name if self.user else self.options.agent

    @property
    def may_ask_about_many(self) -> bool:
        return self.user is None or self.user.asks_about_many

    def outcomes_of(self, cases: Cases) -> tuple[np.ndarray, np.ndarray]:
        """Each case's outcome by the policy, and as recorded. Both are places in `OUTCOMES`, or -1 for none."""
        policy = self.policy
        assert policy
        found = rulings(policy, lambda version: Scorer.of(version.model, version.approve_up_to), cases, 0)
        stored = cases.cells.get(policy.outcome_column)
        recorded = np.full(cases.rows, NOT_RECORDED) if stored is None else recorded_outcomes(policy, stored)
        return gathered(found, cases.rows, lambda some: some.outcomes), recorded

    def _reader(self, notify: Notify) -> Reader:
        if self.model.causal:
            return CausalCaseReader(self.model.causal)
        assert self.model.scoring
        return CaseReader(self.model.scoring, notify, self.recorded, self.accepted)

    def past_the_cutoff(self, is_safer: bool) -> float:
        """The risk that advice must reach: the cut-off, moved by the margin."""
        return past_the_cutoff(self.cutoff or 0, self.margin, is_safer)

    @cached_property
    def nodes(self) -> list[str]:
        return [*self.model.column, *self.model.concepts, *self.model.conditions]

    @cached_property
    def values(self) -> Values:
        return Values(self.model)

    @property
    def population(self) -> Population | CausalPopulation | None:
        return None if self.source is None else self._population_for(self.source.whole())

    def _population_for(self, cases: Cases) -> Population | CausalPopulation:
        known = self._populations.get((self.version, self.source))
        if known is None or known[0] is not cases:
            self._populations[self.version, self.source] = known = cases, self.population_of(cases)
        return known[1]

    @property
    def portfolio(self) -> Portfolio | None:
        """The cases as they were really decided. All versions of a policy share today's."""
        if self.source is None:
            return None
        today = self.under(self.policy.today) if self.policy else self
        cases, known = self.source.whole(), self._portfolios.get(key := (today.version, self.source))
        if known is None or known[0] is not cases:
            self._portfolios[key] = known = cases, today._portfolio_of(cases)
        return known[1]

    def _portfolio_of(self, cases: Cases) -> Portfolio:
        if self.policy is None:
            return Portfolio(self._population_for(cases), self.model.inputs, self.has_real_decisions)
        scorers = {version: scorer for version in self.policy.versions if (scorer := self.under(version).scorer)}
        return PolicyPortfolio(self.policy, cases, scorers, lambda: self._population_for(cases))

    @property
    def has_real_decisions(self) -> bool:
        """Whether a policy or recorded decisions, and not the model alone, say how the cases were decided."""
        return self.policy is not None or (self.recorded is not None and self.recorded.is_decision)

    @property
    def date_columns(self) -> list[str]:
        """The policy's `decided_on`, or else each column of dates that the cases hold."""
        if self.policy and self.policy.date_column:
            return [self.policy.date_column]
        if self.source is None or not self.may_ask_about_many:
            return []
        cases = self.source.whole()
        return [*(name for name in cases.cells if self.model.column[name].holds == "date"), *cases.other_dates]

    @property
    def date_column(self) -> str:
        """The column that periods go by. Empty if there is none, or several."""
        return self.date_columns[0] if len(self.date_columns) == 1 else ""

    @property
    def months(self) -> list[str]:
        """Those that have cases, in order, each as in "2026-10"."""
        is_known = self.source and self.may_ask_about_many and self.date_column
        days = self.source.whole().days(self.date_column) if self.source and is_known else None
        return [] if days is None else months_with_cases(days)

    def categories_held(self, name: str) -> list[str]:
        """A column's categories among the cases. A database is read only for recorded reasons, or if it was before."""
        is_of_reasons = self.policy is not None and name == self.policy.reason_column
        is_at_hand = self.source and self.may_ask_about_many and (not self.is_live or self._portfolios or is_of_reasons)
        return (
            list(getattr(self.source.whole().cells.get(name), "categories", ())) if self.source and is_at_hand else []
        )

    def population_of(self, cases: Cases) -> Population | CausalPopulation:
        if self.model.causal:
            return CausalPopulation(self.model.causal, cases, self.cutoff)
        assert self.scorer
        return Population(self.scorer, replace(cases, cells=self.version.cells(cases.cells)) if self.version else cases)

    @cached_property
    def sample(self) -> "Resources":
        """These resources with only the table's first rows, on which a question about many cases is quickly tried."""
        if not (self.source and self.may_ask_about_many) or (
            not self.is_live and self.source.whole().rows <= _SAMPLE_ROWS
        ):
            return self
        source, of_versions = InMemory(self.source.first(_SAMPLE_ROWS)), dict[Version, Resources]()

        def sampled(resources: Resources) -> Resources:
            other = copy.copy(resources)
            other.source, other._of_versions = source, of_versions
            return other

        of_versions |= {version: sampled(resources) for version, resources in self._of_versions.items()}
        return sampled(self)

    @cached_property
    def example_case(self) -> str | None:
        """The first clearly high-risk case, else the first high-risk one, else the first. None for a live database."""
        if self.source is None or self.source.is_live or not self.may_ask_about_many:
            return None
        first = self.source.first(2_000)
        if self.policy:
            outcomes, recorded = self.outcomes_of(first)
            is_explained = (outcomes == (declined := OUTCOMES.index("declined"))) & np.isin(
                recorded, (NOT_RECORDED, declined)
            )
            return first.id_at(int(np.argmax(1 * (outcomes >= 0) + is_explained)))
        if self.scorer is None:
            return first.id_at(0)
        model = self.scorer.model
        margins = model.logits(model.encoded(first.cells)) - self.scorer.cutoff_logit
        return first.id_at(int(np.argmax(1 * (margins > 0) + ((margins > 0.25) & (margins < 0.9)))))

    @property
    def is_live(self) -> bool:
        return self.source is not None and self.source.is_live

    @cached_property
    def has_names(self) -> bool:
        may_see_names = self.user is None or self.user.takes_calls
        return may_see_names and any(column.kind == "name" for column in self.model.column.values())

    def template_facts(self) -> dict[str, Any]:
        """The facts that every template sees. A `{% needs %}` tag may be conditional on any of them."""
        model = self.model
        inputs = [model.column[name] for name in model.inputs]
        deciding = self.version.needed if self.version else model.inputs
        facts = {
            "agent": self.options.agent,
            "form": self.options.ssc,
            "reference_name": self.reference,
            "used": list(model.inputs),
            "target": model.outcome,
            "alternatives": alternatives,
            "letterhead": self.letterhead,
            "is_live": self.is_live,
            "has_store": self.options.store is not None,
            "has_names": self.has_names,
            "has_real_decisions": self.has_real_decisions,
            "has_reason_codes": any(column.reason_code or column.reason_code_missing for column in inputs),
            "has_reason_texts": any(column.reason_text or column.reason_text_missing for column in inputs),
            "joined": {clause.column for condition in model.conditions.values() for clause in condition},
            "formulas": model.formulas.parents,
            "search_limit": limits.JOINT_EVALUATIONS,
            "waiting": [name for name in deciding if model.column[name].change == "wait"],
            "policy": self.policy,
            "version": self.version,
        }
        if (scoring := model.scoring) is None:
            return facts | {"outcome": model.outcome, "risky_outcome": None, "training": None}
        return facts | {
            "outcome": None,
            "risky_outcome": [scoring.target.values.get(value, value) for value in scoring.risky],
            "risky_values": scoring.risky,
            "training": scoring.training,
            "profiles": model.profiles,
            "features": len(model.inputs),
        }

    def _opening(self, is_demo: bool) -> State:
        """The state that a conversation starts in."""
        if self.options.case is not None:
            wanted = id_on_file(self.source, str(self.options.case).strip())
            if self.source is None:
                raise InputError("--case needs a table to find it in. Pass --cases.")
            if (found := self.source.having_id(wanted)).rows > 1:
                raise InputError(f"{found.rows} rows have the id {quoted(wanted)}, so it names no one case.")
            if not found.rows:
                close = self.source.nearest_id(wanted)
                raise InputError(
                    f"there is no case {quoted(wanted)}." + f" The nearest is {quoted(close)}." * bool(close)
                )
            return State(VERSION, case=found.id_at(0), as_opened=found.record(0) if self.is_live else None)
        if self.source and not self.is_live and (is_demo or self.source.whole().rows == 1 or self.model.causal):
            return State(VERSION, case=self.example_case)
        has_defaults = self.model.causal and set(self.model.defaults) == set(self.model.inputs)
        return State(VERSION, typed=() if has_defaults else None)
