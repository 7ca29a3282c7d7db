"""Words that point at what the last answer listed: "the second one" and "that"."""

from dataclasses import replace

from ..commands.arguments import Arguments, Scope
from ..commands.kinds import KINDS
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable


def with_pointed_nodes(act: str, scope: Scope, arguments: Arguments, place: int | None, context: Context) -> Arguments:
    """Add the node at this place in the last list or, if the scope is `it`, the node last spoken of."""
    listed = context.state.listed
    if act == "undo":
        return replace(arguments, step=place) if place and place > 0 else arguments
    if place is not None and not arguments.nodes:
        if not 0 < abs(place) <= len(listed):
            raise Unanswerable("not_listed", listed=len(listed))
        return replace(arguments, nodes=(listed[place - (place > 0)].node,))
    if scope != "it" or arguments.columns - {arguments.by}:
        return arguments
    on_that_side = [item for item in listed if item.side == arguments.premise]
    node = context.state.focus or next((item.node for item in on_that_side or listed), None)
    if node is None and act in ("define", "effect"):
        raise Unanswerable("not_listed", listed=0)
    return replace(arguments, nodes=(node,)) if node and (act not in KINDS or KINDS[act].takes("nodes")) else arguments
