"""One version of a policy against another."""

from ...commands.policy import Versus
from ...dialogue.context import Context
from ..answer import Answer, Route
from .versions import no_policy, version


def versus(context: Context, command: Versus) -> Answer:
    return version(context, command) if context.is_under_a_policy else no_policy(context, command)


ROUTES = (Route(Versus, versus),)
