"""Questions that name a joint condition."""

from collections.abc import Callable
from typing import Any

from ...explainers.contrast import contrast
from ..dialogue.commands import Command, built
from ..dialogue.context import Context
from .answer import Answer

_ABOUT_THE_CONDITION_ITSELF = ("why", "effect", "define")


def _explained(context: Context, name: str) -> Answer:
    tree = context.argument_tree
    facts = {"node": name, "raises": tree.decision.weights[name] > 0, "holds": None}
    if not context.has_case:
        return Answer("joint", facts, context.focused(name), is_about_case=False)
    is_met = name in tree.conditions_met(context.case)
    logit = tree.logit_of(context.case) - tree.decision.weights[name] * is_met
    facts |= {"holds": is_met, "case": context.case, "chance": context.risk, "without": float(tree.risks(logit))}
    facts["contrasts"] = [contrast(context.scorer, context.case, column) for column in tree.features_under(name)]
    return Answer("joint", facts, context.focused(name))


def with_conditions(handler: Callable[[Context, Any], Any], context: Context, command: Command) -> list[Answer]:
    """Where the question is not about a condition itself, the condition stands for its columns."""
    nodes, conditions = command.fields["nodes"], context.model.conditions
    if command.intent in _ABOUT_THE_CONDITION_ITSELF and command.fields.get("group") is None:
        own, others = (
            [_explained(context, node) for node in nodes if node in conditions],
            [n for n in nodes if n not in conditions],
        )
    else:
        own, others = (
            [],
            [name for node in nodes for name in (context.columns_under([node]) if node in conditions else [node])],
        )
    found = handler(context, built(type(command), command.fields | {"nodes": tuple(others)})) if others else []
    return [*own, *(found if isinstance(found, list) else [found])]
