"""A list of cases, as a table that shows what they were chosen by."""

from typing import Any

import numpy as np

from ...explainers.cohorts import OUTCOME, OVERRIDE, PREDICTION, REASON, RISK, RULE, UNDER, VERSION
from ...explainers.periods import PERIODS
from ...explainers.population import stored_importance
from ...models.cases.typed import values_in
from ...models.columns.column import Column, Value
from ...models.policy.file import OUTCOMES
from ..commands.call import Open
from ..commands.one_case import Show
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from .answer import Answer, Route
from .members import Cohort, cells_of, cohort_answer, cohort_of, days_of_cases, trial_of, version_named

_ROWS_SHOWN, _MOST_SHOWN, _MOST_IN_THE_TABLE, _COLUMNS_SHOWN = 8, 50, 1_000, 3


def _results(context: Context, listed: Cohort, named: set[str]) -> dict[str, list[Value]]:
    """How each case was decided, under the keys of `score`: what every list shows, and what the filters name."""
    if context.resources.cutoff is None:
        return {}
    wanted = {RISK: "risk", PREDICTION: "decision"}
    wanted |= {OUTCOME: "outcome"} if context.resources.has_real_decisions else {}
    wanted |= {name: key for name, key in ((VERSION, "version"), (REASON, "reason")) if name in named}
    found = {
        key: list(values_in(cells_of(context, listed, name))) for name, key in wanted.items() if name != PREDICTION
    }
    found["decision"] = ["high" if is_risky else "low" for is_risky in listed.portfolio.is_risky[listed.rows]]
    if RULE in named:
        rules = cells_of(context, listed, RULE)
        found["rules"] = [";".join(rules.tags[code]) if code >= 0 else None for code in rules.codes]
    if OVERRIDE in named:
        found["given"] = [OUTCOMES[place] if place >= 0 else None for place in listed.portfolio.given[listed.rows]]
    for name in (str(condition.value).rpartition(":")[0] for condition in listed.where if condition.feature == UNDER):
        given = trial_of(listed.portfolio, version_named(context, name)).outcomes[listed.rows]
        found[f"under {name}"] = [OUTCOMES[place] for place in given]
    return found


def _columns(context: Context, command: Show, listed: Cohort) -> dict[str, Any]:
    """The cells of the columns that were asked for or filtered on, and of the weightiest others if those are few."""
    held, named = listed.portfolio.cases.cells, [condition.feature for condition in listed.where]
    chosen = [*context.columns_under(command.nodes), *(name for name in named if name in context.model.column)]
    found = {name: listed.cells(name) for name in chosen}
    if not PERIODS.keys().isdisjoint(named):
        found[context.resources.date_column] = days_of_cases(context, listed.portfolio)[listed.rows]
    others = [entry.feature for entry in stored_importance(context.scorer)] if context.model.scoring else held
    spare = [name for name in others if name in held and name not in found][: max(_COLUMNS_SHOWN - len(found), 0)]
    return found | {name: listed.cells(name) for name in spare}


def listing(context: Context, command: Show) -> Answer:
    cohort, ranked = cohort_of(context, command.group), command.form if command.form != "recorded" else ""
    order, risks, cases = cohort.rows, cohort.portfolio.risks, cohort.portfolio.cases
    if ranked and risks is None:
        raise Unanswerable("no_cutoff")
    if ranked:
        order = order[np.argsort(risks[order] * (-1 if ranked == "riskiest" else 1), kind="stable")]
    listed = cohort.among(order[command.skip :][: min(command.top or _MOST_IN_THE_TABLE, _MOST_IN_THE_TABLE)])
    ids, shown = list(map(cases.id_at, listed.rows)), min(listed.size, command.top or _ROWS_SHOWN, _MOST_SHOWN)
    results = _results(context, listed, {condition.feature for condition in cohort.where})
    values = {name: values_in(cells) for name, cells in _columns(context, command, listed).items()}
    known = context.model.column | {name: Column(name, holds="date") for name in cases.other_dates}
    stored = {name: list(map(known[name].stored, cells)) for name, cells in values.items()}
    values |= {name: stored[name] for name in values if name in cases.other_dates}
    # A column of the cases keeps its name, even if that is `id` or `risk`.
    columns = {"@" * (key in stored) + key: cells for key, cells in ({"id": ids} | results).items()} | stored
    facts = {
        "rows": [
            (ids[at], {name: cells[at] for name, cells in values.items()}, results["risk"][at] if results else None)
            for at in range(shown)
        ],
        "results": results,
        "names": list(values),
        "ids": ids,
        "start": command.skip,
        "left": cohort.size - command.skip - shown,
        "ranked": ranked,
    }
    return cohort_answer(
        context.after(listed=(), focus=None, listed_cases=tuple(ids[:shown])),
        cohort,
        "cohort_rows",
        facts,
        items_given=shown,
        table=[dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
        leads=[Open(case) for case in ids[:shown]],
        basis=("outcomes", "risks"),
    )


ROUTES = (Route(Show, listing, "group"),)
