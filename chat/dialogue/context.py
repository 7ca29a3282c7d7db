"""A moment in a conversation: the resources and the state, with the open case worked out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace

from ...explainers.causal_arguments import Situation
from ...explainers.causal_summaries import situation_after
from ...explainers.rule_standing import Standing
from ...explainers.scoring import Reason, Scorer, Verdict
from ...explainers.what_if import Change, apply_changes, completed
from ...models.cases.scales import OffScale, off_scale
from ...models.cases.sources import ids_numbered
from ...models.cases.typed import CaseRecord, Cases
from ...models.columns.column import Value
from ...models.policy.policy import Policy, Ruling, Version
from ...models.policy.recorded import Decided, decided
from ...models.policy.rules import Rule
from ...models.protocol import ArgumentTree, Model, RiskModel
from ...templates.describing import Describer
from ..commands.base import History
from .refusals import Unanswerable
from .resources import Resources
from .state import VERSION, Call, Listed, State


@dataclass(frozen=True)
class Disagreement:
    """A case whose result in production, `is_risky` and `risk`, differs from the model's."""

    id: str
    verdict: Verdict
    """The model's result."""
    is_risky: bool
    risk: float | None
    """None if only production's decision is recorded."""


class Context:
    """Under a policy, the model, the cut-off and the templates are those of one version: see `version`."""

    def __init__(self, resources: Resources, state: State, version: Version | None = None) -> None:
        self._shared, self.state, self._fixed_version = resources, state, version
        self.is_under_a_policy = resources.policy is not None
        self._ids_like: dict[str, list[str]] = {}
        self._ids_numbered: dict[str, list[str]] = {}

    @cached_property
    def resources(self) -> Resources:
        return self._shared.under(self.version) if self.is_under_a_policy else self._shared

    @property
    def model(self) -> Model:
        return self.resources.model

    @property
    def describer(self) -> Describer:
        return self.resources.renderer.describer

    @property
    def policy(self) -> Policy:
        assert self._shared.policy
        return self._shared.policy

    @cached_property
    def version(self) -> Version:
        """The one that decided the open case. Under a what-if or with no case, today's. `under` overrules both."""
        if self._fixed_version:
            return self._fixed_version
        deciding = self.policy.version_of(self.record.values, self.state.case) if self.has_case else None
        return deciding if deciding and not self.state.what_ifs else self.policy.today

    def under(self, version: Version | None) -> "Context":
        """The same moment under this version, which later contexts keep. None lets each choose its own again."""
        other = Context(self._shared, self.state, version)
        vars(other).update({name: found for name, found in vars(self).items() if name == "record"})
        return other

    @cached_property
    def as_decided(self) -> "Context":
        """The open case as it is on record, under the version that decided it."""
        return self.after(what_ifs=()).under(None)

    @cached_property
    def ruling(self) -> Ruling:
        return self.version.ruling(self.case)

    @cached_property
    def decided(self) -> Decided:
        """The ruling beside the recorded outcome. It means something only in a context that is `as_decided`."""
        return decided(self.policy, self.ruling, self.recorded)

    @cached_property
    def standings(self) -> list[Standing]:
        return [Standing(self.version, self.case, result) for result in self.ruling.results]

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self.version.rules if self.is_under_a_policy else ()

    @property
    def passes(self) -> bool:
        """Whether the open case is low risk and, under a policy, meets every rule too."""
        return self.ruling.outcome == "approved" if self.is_under_a_policy else self.is_risky is False

    @cached_property
    def history(self) -> History:
        state, resources = self.state, self.resources
        return History(
            self.model,
            state.last,
            state.what_ifs,
            state.group,
            state.focus,
            has_table=resources.source is not None,
            is_on_calls=self.has_case or bool(resources.options.agent or state.closed),
            passes=self.has_case and self.passes,
        )

    def after(self, **changes: Any) -> "Context":
        """The context with these fields of the state replaced."""
        after = Context(self._shared, replace(self.state, **changes), self._fixed_version)
        if "record" in vars(self) and changes.keys().isdisjoint(("case", "typed", "as_opened")):
            after.record = self.record
        return after

    def having(self, state: State) -> "Context":
        return Context(self._shared, state)

    def on_a_sample(self) -> "Context":
        """The same moment, with only the table's first rows as its cases."""
        sample = self._shared.sample
        is_kept = self.state.case is not None and sample is not self._shared
        return Context(sample, replace(self.state, as_opened=self.record) if is_kept else self.state)

    def listing(self, items: Sequence[Reason | Listed]) -> State:
        """The state after an answer that lists these items, so that "the second one" can point at one."""
        return replace(self.state, listed=tuple(Listed(item.node, item.side) for item in items), focus=None)

    def focused(self, node: str) -> State:
        """The state after an answer about this node, so that "that" means it."""
        return replace(self.state, focus=node)

    def opening(self, case_id: str) -> "Context":
        """The context with another case open, without the what-ifs and limits of this one."""
        found = self._fetched(case_id)
        return self._moving_to(found.id_at(0), None).after(
            as_opened=found.record(0) if self.resources.is_live else None
        )

    def typing(self, values: tuple[Change, ...]) -> "Context":
        """The context with a case open that is in no table, and has these typed values."""
        return self._moving_to(None, values)

    def closing(self) -> "Context":
        """The context with no case open, and this call kept for `reopening`."""
        state = self.state
        call = Call(state.case, state.typed, state.what_ifs, state.only, state.exclude, state.bounds)
        return self._moving_to(None, None).after(closed=call, earlier_case=state.case or state.earlier_case)

    def reopening(self, call: Call) -> "Context":
        opened = self.typing(call.typed or ()) if call.case is None else self.opening(call.case)
        return opened.after(
            what_ifs=call.what_ifs, only=call.only, exclude=call.exclude, bounds=call.bounds, closed=None
        )

    def _moving_to(self, case_id: str | None, typed: tuple[Change, ...] | None) -> "Context":
        state = self.state
        opened = State(
            VERSION,
            case_id,
            typed,
            listed_cases=state.listed_cases,
            earlier_case=state.earlier_case if state.case in (case_id, None) else state.case,
            callers=state.callers,
            group=state.group,
            question=state.question,
            caveats=state.caveats,
            closed=state.closed,
        )
        return Context(self._shared, opened, self._fixed_version)

    def _fetched(self, case_id: str) -> Cases:
        if (source := self._shared.source) is None:
            raise Unanswerable("no_cases")
        if (found := source.having_id(case_id)).rows > 1:
            raise Unanswerable("repeated_case", id=case_id, rows=found.rows)
        if not found.rows:
            raise Unanswerable("unknown_case", id=case_id[:60], nearest=source.nearest_id(case_id))
        return found

    def ids_like(self, text: str) -> list[str]:
        """The ids on file that the text spells. They are cached, as every reading of a message asks."""
        if text not in self._ids_like:
            self._ids_like[text] = self.resources.source.having_id(text).ids.tolist() if self.resources.source else []
        return self._ids_like[text]

    def ids_numbered(self, digits: str) -> list[str]:
        """The ids on file that are these digits after a prefix. They are cached too."""
        if digits not in self._ids_numbered:
            source = self.resources.source
            self._ids_numbered[digits] = ids_numbered(source, digits) if source else []
        return self._ids_numbered[digits]

    def columns_under(self, nodes: Sequence[str]) -> tuple[str, ...]:
        """The columns among the nodes, with each concept replaced by its features."""
        columns = self.model.column
        return tuple(
            name for node in nodes for name in ([node] if node in columns else self.scoring.features_under(node))
        )

    @property
    def has_case(self) -> bool:
        return self.state.has_case

    @property
    def scoring(self) -> RiskModel:
        return self.scorer.model

    @property
    def scorer(self) -> Scorer:
        if self.resources.scorer is None:
            raise Unanswerable("needs_cam")
        return self.resources.scorer

    @property
    def argument_tree(self) -> ArgumentTree:
        if (tree := self.scoring.argument_tree) is None:
            raise Unanswerable("needs_weights")
        return tree

    @cached_property
    def record(self) -> CaseRecord:
        if self.state.typed is not None:
            given = {value.feature: value.value for value in self.state.typed}
            model = self._shared.policy or self._shared.model
            return CaseRecord(completed(model, {**model.defaults, **given}, given))
        if self.state.case is None or self._shared.source is None:
            has_table = self._shared.source is not None
            example = None if self.state.closed or self._shared.options.agent else self._shared.example_case
            raise Unanswerable("no_case", example=example, has_table=has_table)
        return self.state.as_opened or self._fetched(self.state.case).record(0)

    @cached_property
    def recorded(self) -> dict[str, Value]:
        return self.version.case(self.record.values) if self.is_under_a_policy else self.record.values

    @cached_property
    def situation(self) -> Situation:
        assert self.model.causal
        return situation_after(self.model.causal, self.recorded, self.state.changes)

    @cached_property
    def case(self) -> dict[str, Value]:
        """The open case under the what-ifs."""
        if self.model.causal:
            return dict(self.situation.values)
        if self.is_under_a_policy and any(change.feature in self.version.retyped for change in self.state.changes):
            return self.version.case(apply_changes(self.policy.shared, self.record.values, self.state.changes))
        return apply_changes(self.model, self.recorded, self.state.changes)

    def with_value(self, name: str, value: Value) -> dict[str, Value]:
        return apply_changes(self.model, self.case, [Change(name, "set", value)])

    def check(self) -> None:
        """Raise now if the open case cannot be evaluated, and not in every later turn."""
        if self.has_case or self.state.what_ifs:
            _ = self.case, self.risk

    @property
    def net_changes(self) -> list[Change]:
        """Where the stacked what-ifs leave each column that they touch."""
        return [Change(name, "set", self.case[name]) for name in dict.fromkeys(c.feature for c in self.state.changes)]

    @cached_property
    def risk(self) -> float | None:
        """The open case's risk under the what-ifs. None for a causal model without a cut-off."""
        if self.model.scoring:
            return self.scorer.verdict(self.case).risk
        return None if self.resources.cutoff is None else float(self.situation.values[self.model.outcome])

    @property
    def is_risky(self) -> bool | None:
        if self.model.scoring:
            return self.scorer.verdict(self.case).risky
        return None if self.risk is None or self.resources.cutoff is None else self.risk > self.resources.cutoff

    def off_scale(self, check_again: bool = False) -> list[OffScale]:
        """The columns that look to be on another scale, in the open case or in the table that it is from."""
        source, cells = self.resources.source, {name: [value] for name, value in self.recorded.items()}
        found = off_scale(self.scoring, cells)
        found |= source.off_scale(check_again) if source and self.state.typed is None else {}
        return [
            column
            for name, column in found.items()
            if name in self.model.inputs and name not in self.resources.accepted
        ]

    @cached_property
    def disagreement(self) -> Disagreement | None:
        """How production's result differs from the model's for the case as recorded, if it does."""
        given = self.resources.recorded
        if given is None or self.state.case is None or self.record.result is None:
            return None
        result, verdict = np.array([self.record.result]), self.scorer.verdict(self.recorded)
        if not given.disagrees(result, np.array([verdict.risk]), verdict.cutoff)[0]:
            return None
        is_risky = result[0] == 1 if given.is_decision else result[0] > verdict.cutoff
        return Disagreement(self.state.case, verdict, bool(is_risky), None if given.is_decision else float(result[0]))
