"""Which versions of a policy a comparison is between."""

from dataclasses import replace

from ...models.base.errors import unknown
from ...models.base.spelling import name_key
from ...models.policy.policy import Policy, Version
from ..commands.base import Commands
from ..commands.policy import Versus
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable, Unsure


def versions_meant(policy: Policy, word: str) -> list[Version]:
    """The version of this name. Failing that, `previous`, `challenger`, `next` and `today` say which kind is meant."""
    key, now = name_key(word), policy.dated.index(policy.today)
    named = [version for version in policy.versions if name_key(version.name) == key]
    kinds = {
        "previous": policy.dated[:now][-1:],
        "today": (policy.today,),
        "next": policy.dated[now + 1 :][:1],
        "challenger": [version for version in policy.versions if not version.starts],
    }
    if not named and key not in kinds:
        raise unknown("version", word, [version.name for version in policy.versions])
    if not (found := named or list(kinds[key])):
        raise Unanswerable("no_such_version", kind=key)
    return found


def with_versions_named(commands: Commands, context: Context) -> Commands:
    """The commands with exact names in a `Versus`, and without today's. Where several would fit, the bot asks."""
    *before, last = commands
    if not isinstance(last, Versus) or not context.is_under_a_policy or len(context.policy.versions) == 1:
        return commands
    policy, pairs = context.policy, [()]
    for word in last.versions:
        pairs = [(*pair, version.name) for pair in pairs for version in versions_meant(policy, word)]
    others = dict.fromkeys(tuple(name for name in dict.fromkeys(pair) if name != policy.today.name) for pair in pairs)
    if any(len(names) > 2 for names in others):
        raise Unanswerable("too_many_versions")
    if not any(others):
        others = [(version.name,) for version in policy.versions if version is not policy.today]
    choices = tuple((*before, last.of(replace(last.arguments, versions=names))) for names in others)
    if len(choices) > 1:
        raise Unsure(choices)
    return choices[0]
