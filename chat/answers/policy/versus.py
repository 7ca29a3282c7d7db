"""One version of a policy against another."""

from ....models.base.errors import unknown
from ...commands.policy import Versus
from ...dialogue.context import Context
from ..answer import Answer, Route
from .versions import no_policy, version
from .versus_case import by_versions


def versus(context: Context, command: Versus) -> Answer | list[Answer]:
    if not context.is_under_a_policy or not command.versions:
        return no_policy(context, command)
    known = {version.name: version for version in context.policy.versions}
    for name in (name for name in command.versions if name not in known):  # A stored state may outlive a version.
        raise unknown("version", name, known)
    named = [known[name] for name in command.versions]
    return by_versions(context, named) if command.group is None else version(context, command)


ROUTES = (Route(Versus, versus),)
