"""One version of a policy against another, on many cases."""

from typing import Any

import numpy as np

from ....explainers.cohorts import UNDER, Filter, Group, joined
from ....explainers.population import thinned
from ....explainers.portfolio import PolicyPortfolio
from ....explainers.segments import FEWEST_TO_JUDGE, Segment
from ....explainers.versus import Comparison, Move, Trial, columns_left_empty
from ....models.cases.scales import off_scale
from ....models.cases.typed import outcomes
from ....models.policy.policy import Version
from ...commands.policy import Versus
from ...dialogue.context import Context
from ...dialogue.state import ListedRow
from .. import group_charts
from ..answer import Answer, Route
from ..members import ROWS_SHOWN, as_recorded, row_of, segments_of, table_answer, trial_of, version_named
from .versions import no_policy
from .versus_case import by_versions

_ROWS_THAT_SHOW_A_SCALE = 20_000


def versus(context: Context, command: Versus) -> Answer | list[Answer]:
    if not context.is_under_a_policy or not command.versions:
        return no_policy(context, command)
    named = [version_named(context, name) for name in command.versions]
    if command.group is None:
        return by_versions(context, named)
    return _on_many(context, command, *[context.policy.today, *named][-2:])


def _on_many(context: Context, command: Versus, first: Version, second: Version) -> Answer:
    cohort = as_recorded(context, command)
    portfolio, pair = cohort.portfolio, [trial_of(cohort.portfolio, version) for version in (first, second)]
    assert isinstance(portfolio, PolicyPortfolio)
    # One yardstick serves both: the outcome that the first model predicts or, if the cases lack that, the second's.
    judge, truths = next(
        ((some.version, found) for some in pair if (found := outcomes(some.version.model, some.cells)) is not None),
        (first, np.full(cohort.total, np.nan)),
    )
    whole = Comparison(pair[0], pair[1], truths, cohort.rows)
    compared = [
        (segment, Comparison(pair[0], pair[1], truths, segment.rows) if command.by else whole)
        for segment in segments_of(context, cohort, command)
    ]
    table = [_row(context, command, segment, found, move) for segment, found in compared for move in found.moves]
    shown = [row for row in table if row["from"] != row["to"] or not command.by]
    targets = {(some.version.model.outcome, *some.version.model.risky) for some in pair if _has_a_target(some)}
    facts = {
        "first": first,
        "second": second,
        "whole": whole,
        "interval": whole.gini_interval(),
        "segments": [(row_of(context, command, segment), found) for segment, found in compared],
        "shown": shown,
        "has_other_outcome": len(targets) > 1 and whole.whole.known > 0,
        "fitted": [version.name for version in (first, second) if portfolio.was_fitted_on(version)],
        "empty": {s.version.name: columns_left_empty(s.version.model, s.cells, cohort.rows) for s in pair},
        "scaled": {some.version.name: _off_scale(context, some, cohort.rows) for some in pair},
    }
    rows = [_way_to(row, first, second) for row in shown[:ROWS_SHOWN]]
    context = context.after(listed=(), listed_cases=(), focus=None)
    chart = group_charts.versus(context, command.breakdown, table, first.name, second.name)
    return table_answer(
        context, cohort, "versus", command, table, facts, rows=rows, chart=chart, speaker=context.under(judge)
    )


def _has_a_target(trial: Trial) -> bool:
    return trial.version.model.outcome in trial.cells


def _off_scale(context: Context, trial: Trial, rows: np.ndarray) -> list[str]:
    """Reading checks each version only on the cases that it decided, and a challenger on none."""
    model, rows = trial.version.model, thinned(rows, _ROWS_THAT_SHOW_A_SCALE)
    found = off_scale(model, {name: trial.cells[name][rows] for name in model.inputs}, is_part=True)
    return [name for name in found if name not in context.resources.accepted]


def _row(context: Context, command: Versus, segment: Segment, found: Comparison, move: Move) -> dict[str, Any]:
    """A move, with its segment's figures for both versions."""
    row = row_of(context, command, segment)
    groups = {key: row.pop(key) for key in ("group", "group_2") if key in row}
    figures = {"bad_rate": move.bad / move.known if move.known else None, "outcomes": move.known}
    for side, name in enumerate(("from", "to")):
        figures[f"approval_rate_{name}"] = found.given(side, "approved").cases / segment.size
        figures[f"gini_{name}"] = found.ginis[side]
    counts = {"from": move.start, "to": move.end, "cases": move.cases}
    return groups | counts | figures | {"too_small": move.known < FEWEST_TO_JUDGE, "segment": segment}


def _way_to(row: dict[str, Any], first: Version, second: Version) -> ListedRow:
    sides = Filter(UNDER, "=", f"{first.name}:{row['from']}"), Filter(UNDER, "=", f"{second.name}:{row['to']}")
    return ListedRow(joined("and", [row["segment"].group, Group(sides)]))


ROUTES = (Route(Versus, versus),)
