"""Questions about a policy's rules and versions."""

from ..commands.policy import Rules, Version
from ..dialogue.context import Context
from .answer import Answer, Route


def no_policy(_: Context, command: Rules | Version) -> Answer:
    return Answer("no_policy", {"intent": command.intent}, is_about_case=False)


ROUTES = (Route(Rules, no_policy), Route(Version, no_policy))
