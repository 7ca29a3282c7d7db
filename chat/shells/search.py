"""Searching the cases, as far as the user's role allows."""

import numpy as np

from ...models.cases.typed import Cases, words_of_a_name
from ...models.policy.file import OUTCOMES
from ...models.policy.recorded import NOT_RECORDED
from ...templates.describing import plain
from ..commands.call import Open
from ..conversation import Conversation, context_of
from ..dialogue.resources import Resources
from ..dialogue.roles import NotAllowed
from ..readers.exact.slash_forms import slash_form

MOST_FOUND = 100


def opening(conversation: Conversation, case: str) -> str:
    """The command that opens the case with this id or name."""
    return slash_form(Open(case), context_of(conversation).resources.values)


def _outcomes(resources: Resources, cases: Cases) -> np.ndarray:
    """Each case's real outcome: as recorded, or else the policy's."""
    given, recorded = resources.outcomes_of(cases)
    return np.array([*OUTCOMES, "other", ""])[np.where(recorded == NOT_RECORDED, given, recorded)]


def _found_by(resources: Resources, search: str) -> Cases | None:
    if resources.source is None:
        return None
    if resources.policy and search.lower() in OUTCOMES:
        rows = (_outcomes(resources, cases := resources.source.whole()) == search.lower()).nonzero()[0]
        return cases.subset(rows[:MOST_FOUND])
    if search.lower() in ("high", "low") and resources.cutoff is not None and resources.population:
        rows = (resources.population.is_risky == (search.lower() == "high")).nonzero()[0]
        return resources.source.whole().subset(rows[:MOST_FOUND])
    found = resources.source.with_id_like(search, MOST_FOUND)
    return found if found.rows else resources.source.named(words_of_a_name(search), MOST_FOUND)


def matching_cases(conversation: Conversation, search: str) -> list[tuple[str, str]]:
    """The id and a summary of the first cases whose id or name holds the search, or that are on the side it names."""
    context = context_of(conversation)
    resources = context.under(context.policy.today if context.is_under_a_policy else None).resources
    try:
        cases, describer, found = _found_by(resources, search.strip()), resources.renderer.describer, []
    except NotAllowed:
        return []
    if cases is None or not cases.rows:
        return []
    population, outcomes = resources.population_of(cases), _outcomes(resources, cases) if resources.policy else None
    for row in range(cases.rows):
        record, risks = cases.record(row), population.risks
        level = "high" if population.is_risky[row] else "low "
        side = [] if risks is None else [f"{level} {describer.risk(float(risks[row])):>5}"]
        side = side if outcomes is None else [str(outcomes[row])]
        values = [f"{describer.label(n)} {describer.value(n, record.values[n], 4)}" for n in resources.model.inputs[:3]]
        found.append((cases.id_at(row), plain(" · ".join(filter(None, [*side, record.name, ", ".join(values)])))))
    return found
