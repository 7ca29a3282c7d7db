"""Questions that name a joint condition."""

from ...explainers.contrast import contrast
from ..commands.base import Command
from ..commands.meta import Define
from ..commands.one_case import Effect, Why
from ..dialogue.context import Context
from .answer import Answer


def _condition_answer(context: Context, name: str) -> Answer:
    tree = context.argument_tree
    facts = {"node": name, "raises": tree.decision.weights[name] > 0, "holds": None}
    if not context.has_case:
        return Answer("joint", facts, context.focused(name), is_about_case=False)
    is_met = name in tree.conditions_met(context.case)
    logit = tree.logit_of(context.case) - tree.decision.weights[name] * is_met
    facts |= {"holds": is_met, "case": context.case, "chance": context.risk, "without": float(tree.risks(logit))}
    facts["contrasts"] = [contrast(context.scorer, context.case, column) for column in tree.features_under(name)]
    return Answer("joint", facts, context.focused(name))


def explained_conditions(context: Context, command: Command) -> tuple[list[Answer], tuple[str, ...]]:
    """The answers about the conditions that the command names, and the nodes that remain for its handler.

    Where the question is not about a condition itself, the condition stands for its columns.
    """
    nodes, conditions = command.arguments.nodes, context.model.conditions
    if isinstance(command, Why | Effect | Define) and command.arguments.group is None:
        others = tuple(node for node in nodes if node not in conditions)
        return [_condition_answer(context, node) for node in nodes if node in conditions], others
    return [], tuple(
        name for node in nodes for name in (context.columns_under([node]) if node in conditions else [node])
    )
