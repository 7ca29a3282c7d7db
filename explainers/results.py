"""The values that a filter on `@outcome`, `@reason` and the like can ask for."""

from collections.abc import Callable, Iterable

from ..models.policy.file import OUTCOMES
from ..models.policy.policy import Policy
from ..models.protocol import Model
from .cohorts import REASON, RESULTS, RULE, UNDER, VERSION


def values_of(name: str, model: Model, held: Callable[[str], Iterable[str]]) -> list[str]:
    """`held` gives a column's categories among the cases, for the reasons that people recorded."""
    if not isinstance(model, Policy):
        return list(model.inputs if name == REASON else RESULTS[name].values)
    if name == UNDER:
        return [f"{version.name}:{outcome}" for version in model.versions for outcome in OUTCOMES]
    if name == REASON:
        ruled = (column for version in model.dated for column in version.ruled)
        return [*model.scored, *model.rules, *ruled, *(held(model.reason_column) if model.reason_column else ())]
    return list({RULE: model.rules, VERSION: [version.name for version in model.dated]}.get(name, RESULTS[name].values))
