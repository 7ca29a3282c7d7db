"""The most common reasons for declines, or for referrals: rules, factors of the model, and what people recorded."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...explainers.cohorts import OUTCOME, PREDICTION, REASON, Filter, Group
from ...explainers.population import thinned
from ...explainers.portfolio import APPROVED, DECLINED, REFERRED, Cause
from ...explainers.results import values_of
from ...models.policy.file import OUTCOMES
from ..commands.groups import within
from ..commands.many_cases import Reasons
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable
from ..dialogue.state import Listed, ListedRow
from . import group_charts
from .answer import Answer, Route
from .members import (
    Cohort,
    as_recorded,
    cohort_of,
    most_reasons,
    need_a_cutoff,
    row_of,
    segments_of,
    table_answer,
    with_main_reason,
)

_REASONS_SHOWN, _REASONS_OF_A_SEGMENT = 10, 3
_REFERRED = (Filter(OUTCOME, "=", "referred"),)


def _adverse(context: Context, cohort: Cohort, command: Reasons) -> tuple[Cohort, Group]:
    """The cases whose reasons count, and the filter that picks them: the declined, unless an outcome is asked for."""
    outcomes = cohort.portfolio.outcomes[cohort.rows]
    is_any = OUTCOME in command.arguments.columns or not (outcomes == DECLINED).any()
    if not len(rows := cohort.rows[outcomes > APPROVED if is_any else outcomes == DECLINED]):
        raise Unanswerable("none_risky", cohort=cohort)
    if not context.resources.has_real_decisions:
        return cohort.among(rows), Group((Filter(PREDICTION, "=", "high"),))
    found = (place for place in (DECLINED, REFERRED) if (cohort.portfolio.outcomes[rows] == place).any())
    return cohort.among(rows), Group(tuple(Filter(OUTCOME, "=", OUTCOMES[place]) for place in found))


def _counted(reasons: np.ndarray, causes: Sequence[Cause]) -> Iterator[dict[str, Any]]:
    """How often each name is the main reason and among the top four, with the codes that it had."""
    main, among = (np.bincount(at.ravel() + 1, minlength=len(causes) + 1)[1:].tolist() for at in (reasons[0], reasons))
    places = defaultdict(list)
    for place, cause in enumerate(causes):
        places[cause.name].append(place)
    for name, alike in places.items():
        yield {
            "node": name,
            "kind": causes[max(alike, key=among.__getitem__)].kind,
            "code": ", ".join(sorted({causes[at].code for at in alike if among[at]} - {""})) or None,
            "main": sum(main[at] for at in alike),
            "among_top": sum(among[at] for at in alike),
        }


def _named(context: Context, nodes: Sequence[str]) -> set[str]:
    """The columns and the rules that were asked about."""
    possible = values_of(REASON, context.resources.values.model, lambda _: ())
    named = {name for node in nodes for name in ([node] if node in possible else context.columns_under([node]))}
    for name in sorted(named - set(possible)):
        raise Unanswerable("no_reason", name=name)
    return named


def _of_referrals(context: Context, cohort: Cohort) -> dict[str, Any]:
    """The cases that the referred are among, and how many more of those were referred until a person decided them."""
    is_plain = cohort.join == "and" and not cohort.group.parts
    wider = cohort_of(context, cohort.group.without([OUTCOME])) if is_plain else cohort
    given, overrides = cohort.portfolio.given[wider.rows], cohort.portfolio.overrides[wider.rows]
    settled = int(((given == REFERRED) & (overrides == 1)).sum())
    return {"wider": wider if cohort.group.only(OUTCOME).where == _REFERRED else cohort, "settled": settled}


def reasons(context: Context, command: Reasons) -> Answer:
    need_a_cutoff(context)
    cohort, named, table = as_recorded(context, command), _named(context, command.nodes), []
    (adverse, picked), portfolio = _adverse(context, cohort, command), cohort.portfolio
    counted = thinned(adverse.rows, most_reasons(portfolio))
    main, causes = portfolio.reasons(counted)[0], portfolio.causes
    leading = sorted({causes[place] for place in np.unique(main[main >= 0])}, key=lambda cause: cause.name)
    order = {name: place for place, name in enumerate(context.resources.nodes)}
    wanted = {cause.name for cause in causes if not named.isdisjoint((cause.name, *cause.columns))}

    def commonest_first(row: dict[str, Any]) -> tuple[Any, ...]:
        return -row["main"], -row["among_top"], order.get(row["node"], len(order)), row["node"]

    is_counted = np.zeros(cohort.total, bool)
    is_counted[counted] = True
    for segment in segments_of(context, cohort, command):
        if not (segment := segment.among(segment.rows[is_counted[segment.rows]])).size:
            continue
        found = _counted(portfolio.reasons(segment.rows), causes)
        table += [
            row_of(context, command, segment, **figures, rank=rank)
            for rank, figures in enumerate(sorted(found, key=commonest_first), 1)
            if figures["node"] in named or (figures["among_top"] and (not named or figures["node"] in wanted))
        ]
    most = len(causes) if named else command.top or (_REASONS_OF_A_SEGMENT if command.by else _REASONS_SHOWN)
    shown = [row for row in table if row["rank"] <= most]
    facts = {"shown": shown, "risky": adverse.size, "counted": len(counted), "is_named": bool(named)}
    facts |= {"unexplained": int((main < 0).sum()), "adverse": [condition.value for condition in picked.where]}
    facts["referred"] = (
        0 if OUTCOME in command.arguments.columns else int((portfolio.outcomes[cohort.rows] == REFERRED).sum())
    )
    facts |= _of_referrals(context, cohort) if facts["adverse"] == ["referred"] else {"wider": cohort, "settled": 0}
    nodes = [Listed(context.policy.reason_column if row["kind"] == "person" else row["node"]) for row in shown]
    return table_answer(
        context.having(context.listing(() if command.by else nodes)).after(listed_cases=()),
        cohort,
        "reasons",
        command,
        table,
        facts,
        rows=[ListedRow(within(row["segment"].group, with_main_reason(row["node"], leading))) for row in shown],
        them=within(cohort.group, picked),
        chart=None if command.by else group_charts.main_reasons(context, shown),
        basis=("outcomes", "reasons"),
    )


ROUTES = (Route(Reasons, reasons),)
