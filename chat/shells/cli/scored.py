"""The tables that `whyrisk score` writes, a chunk at a time: by a model, or by a policy."""

from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa

from ....explainers.bulk import scores
from ....explainers.policy_scores import Rulings, policy_scores, rulings, scorer_of
from ....explainers.rule_standing import Standing
from ....explainers.scoring import Scorer
from ....models.base.errors import Notify
from ....models.cases.recorded import Recorded
from ....models.cases.scales import accepted_columns
from ....models.cases.typed import CaseReader, joined, values_in
from ....models.columns.column import Value
from ....models.policy.cases import PolicyReader, deciding
from ....models.policy.columns import known_names
from ....models.policy.file import PolicyFile, refuse_under_a_policy
from ....models.policy.policy import RuleResult, Version
from ....models.protocol import RiskModel
from ....models.tables.numbers import pc
from ....models.tables.reader import read_chunks
from ....templates.describing import Voice, speaking
from .output import read_options

_DETAILS = ("value", "text", "code")
Details = tuple[str | None, str, str | None]
"""A reason's value as stored, the customer's wording and the lender's code."""


class _Detailer:
    def __init__(self, model: RiskModel, cutoff: float, version: Version | None = None) -> None:
        from ....templates.renderer import Renderer  # Jinja is slow to import, and only --details needs it.

        self._columns, self._version, self._renderer = model.column, version, Renderer(model, cutoff)
        self._of_a_factor, self._of_a_rule = cache(self._factor), cache(self._rule)

    def _stored(self, name: str, value: Value) -> str | None:
        return None if value is None else str(self._columns[name].stored(value))

    def _factor(self, name: str, value: Value) -> Details:
        with speaking(Voice("you", {name: value})):
            text, code = self._renderer.render("reason", node=name), self._renderer.describer.reason_code(name)
        return self._stored(name, value), text, code or None

    def _rule(self, result: RuleResult, gaps: tuple[str, ...]) -> tuple[str, str | None]:
        return self._renderer.render("rule_reason", result=result, gaps=gaps), result.code or None

    def of(self, reason: RuleResult | str, cells: Mapping[str, Any], rows: np.ndarray) -> list[Details]:
        """For each of the rows that have this reason. A rule has a value only if it uses one column."""
        if isinstance(reason, str):
            return [self._of_a_factor(reason, value) for value in values_in(cells[reason][rows])]
        version = self._version
        assert version
        names = [name for name in cells if reason.rule in version.rules_on(name)]
        [first, *others], found = reason.rule.columns, []
        for values in zip(*(values_in(cells[name][rows]) for name in names), strict=True):
            case = dict(zip(names, values, strict=True))
            gaps = tuple(Standing(version, case, reason).gaps) if reason.is_unchecked else ()
            found.append((None if others else self._stored(first, case[first]), *self._of_a_rule(reason, gaps)))
        return found


def _with_details(table: pa.Table, fill: Callable[[str, np.ndarray], None]) -> pa.Table:
    """`fill` writes the details of one column of reasons into an array with a row for each case."""
    for reason in [name for name in table.column_names if name.startswith("reason_")]:
        fill(reason, found := np.full((table.num_rows, len(_DETAILS)), None, dtype=object))
        for at, kind in enumerate(_DETAILS):
            place = table.column_names.index(reason) + 1 + at
            table = table.add_column(place, reason.replace("reason", kind), pa.array(found[:, at], pa.string()))
    return table


def by_a_model(model: RiskModel, options: Namespace, notify: Notify) -> Iterator[pa.Table]:
    recorded = None if options.recorded is None else Recorded(options.recorded)
    reader = CaseReader(model, notify, recorded, accepted_columns(model.inputs, options.accept), scored_only=True)
    chunks, whole = reader.chunks(read_chunks(options.table, model.column, read_options(options), notify)), None
    if options.reference == "borderline" and options.cutoff not in (None, model.cutoff):
        chunks = [whole := joined(list(chunks))]
    scorer = Scorer.of(model, options.cutoff, options.reference, whole)
    detailer = _Detailer(model, scorer.cutoff) if options.details else None
    for cases in chunks:
        table = scores(scorer, cases, options.reasons)
        table = _with_details(table, partial(_fill_factors, detailer, table, cases.cells)) if detailer else table
        if recorded and cases.recorded is not None:
            disagrees = recorded.disagrees(cases.recorded, table["risk"].to_numpy(), scorer.cutoff)
            table = table.append_column("agrees", pa.array(~disagrees, mask=np.isnan(cases.recorded)))
        yield table


def _fill_factors(
    detailer: _Detailer, table: pa.Table, cells: Mapping[str, Any], reason: str, found: np.ndarray
) -> None:
    for name in table[reason].drop_null().unique().to_pylist():
        rows = np.flatnonzero(pc.equal(table[reason], name).fill_null(False).to_numpy())
        found[rows] = detailer.of(name, cells, rows)


def by_a_policy(file: PolicyFile, options: Namespace, notify: Notify) -> Iterator[pa.Table]:
    refuse_under_a_policy(options.cutoff, options.recorded)
    policy, tables = deciding(file, read_chunks(options.table, known_names(file), read_options(options), notify))
    reader = PolicyReader.of(policy, notify, accepted_columns(policy.scored, options.accept), scored_only=True)
    chunks, whole = reader.chunks(tables), None
    if options.reference == "borderline":
        chunks = [whole := joined(list(chunks))]
    scorer = cache(lambda version: scorer_of(policy, version, options.reference, lambda: whole))
    detailer = cache(lambda version: _Detailer(version.model, version.approve_up_to, version))
    for cases in chunks:
        table = policy_scores(policy, ruled := rulings(policy, scorer, cases, options.reasons), cases)
        yield _with_details(table, partial(_fill_reasons, detailer, ruled)) if options.details else table


def _fill_reasons(
    detailer: Callable[[Version], _Detailer], ruled: list[Rulings], reason: str, found: np.ndarray
) -> None:
    for some in ruled:
        places = some.reasons[int(reason.removeprefix("reason_")) - 1]
        for place in np.unique(places[places >= 0]):
            rows = np.flatnonzero(places == place)
            found[some.rows[rows]] = detailer(some.version).of(some.named[place], some.cells, rows)
