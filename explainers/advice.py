"""What would flip a decision: exactly where the model is a tree of arguments, and by search where it is not."""

from ..models.errors import unknown
from .exact_plans import exact_advice
from .plans import Advice
from .scoring import Case, Scorer
from .searched_plans import searched_advice


def recourse(
    scorer: Scorer, case: Case, only: tuple[str, ...] = (), exclude: tuple[str, ...] = (), most: int = 3
) -> Advice:
    """Up to `most` plans that flip the decision, all with the fewest changes, within the dictionary's limits."""
    model = scorer.model
    for name in (*only, *exclude):
        if name not in model.column:
            raise unknown("column", name, model.column)
    allowed = set(only or model.inputs) - set(exclude)
    if model.argument_tree:
        return exact_advice(model.argument_tree, scorer, case, allowed, most)
    return searched_advice(scorer, case, allowed, most)
