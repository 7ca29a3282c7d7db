"""Which versions of a policy a comparison is between."""

from dataclasses import replace
from itertools import product

from ...models.base.errors import unknown
from ...models.base.spelling import name_key
from ...models.policy.policy import Policy, Version
from ..commands.base import Commands
from ..commands.policy import Versus
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable, Unsure

_MOST_NAMED = 3
"""Two to compare, and today's."""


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
    """The commands with exact names in a `Versus`. Where several versions would fit, the bot asks.

    Many cases are always set against today's version, unless two others are named, so its name is then left out.
    """
    *before, last = commands
    if not isinstance(last, Versus) or not context.is_under_a_policy:
        return commands
    if len(last.versions) > _MOST_NAMED:
        raise Unanswerable("too_many_versions")
    policy, today = context.policy, context.policy.today.name
    others = [version.name for version in policy.versions if version.name != today]
    meant = ([version.name for version in versions_meant(policy, word)] for word in last.versions)
    left_out = () if last.group is None else (today,)
    named = dict.fromkeys(tuple(n for n in dict.fromkeys(names) if n not in left_out) for names in product(*meant))
    if any(len({*names} - {today}) > 2 for names in named):
        raise Unanswerable("too_many_versions")
    if not any(named) and len(others) == 1 and last.group is None:
        named = [(*others, today)]  # For one case, "the other version" is whichever did not decide it.
    elif not any(named) and others:
        named = [(name,) for name in others]
    choices = [(*before, last.of(replace(last.arguments, versions=names))) for names in named]
    if len(choices) > 1:
        raise Unsure(tuple(choices))
    return choices[0]
