"""Questions that name a joint condition."""

from collections.abc import Callable
from typing import Any

from ...explainers.contrast import contrast
from ..answer import Answer
from ..commands import Command, built
from ..scene import Scene

_ABOUT_THE_CONDITION_ITSELF = ("why", "effect", "define")


def _explained(scene: Scene, name: str) -> Answer:
    tree = scene.argument_tree
    facts = {"node": name, "raises": tree.decision.weights[name] > 0, "holds": None}
    if not scene.has_case:
        return Answer("joint", facts, scene.focused(name), is_about_case=False)
    is_met = name in tree.conditions_met(scene.case)
    logit = tree.logit_of(scene.case) - tree.decision.weights[name] * is_met
    facts |= {"holds": is_met, "case": scene.case, "chance": scene.risk, "without": float(tree.risks(logit))}
    facts["contrasts"] = [contrast(scene.scorer, scene.case, column) for column in tree.features_under(name)]
    return Answer("joint", facts, scene.focused(name))


def with_conditions(handler: Callable[[Scene, Any], Any], scene: Scene, command: Command) -> list[Answer]:
    """Where the question is not about a condition itself, the condition stands for its columns."""
    nodes, conditions = command.fields["nodes"], scene.model.conditions
    if command.intent in _ABOUT_THE_CONDITION_ITSELF and command.fields.get("group") is None:
        own, others = (
            [_explained(scene, node) for node in nodes if node in conditions],
            [n for n in nodes if n not in conditions],
        )
    else:
        own, others = (
            [],
            [name for node in nodes for name in (scene.columns_under([node]) if node in conditions else [node])],
        )
    found = handler(scene, built(type(command), command.fields | {"nodes": tuple(others)})) if others else []
    return [*own, *(found if isinstance(found, list) else [found])]
