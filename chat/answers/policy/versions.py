"""Which version answers a command, and what every answer under a policy must add."""

from dataclasses import replace

from ....explainers.cohorts import GROUPINGS
from ...commands.base import Command
from ...commands.call import Dispute
from ...commands.changes import Options, Recourse, WhatIf
from ...commands.many_cases import Reasons
from ...commands.meta import About, Define
from ...commands.one_case import Effect, Show, Why
from ...commands.policy import Rules, Version, Versus
from ...dialogue.context import Context
from ...dialogue.refusals import Unanswerable
from .. import meta
from ..answer import Answer, Route
from .outcomes import outcome


def settled(context: Context, command: Command) -> tuple[Context, Command]:
    """The context under the version that answers, and the command with only nodes that this version knows.

    Where a question is not about a rule itself, the rule stands for its columns.
    """
    held = command.arguments
    stated = held.values if isinstance(command, Effect) and context.has_case else ()
    is_supposing = any(given.value != context.record.values.get(given.feature) for given in stated)
    is_about_changes = is_supposing or isinstance(command, WhatIf | Recourse | Options)
    context = context.under(context.policy.today if held.group is not None or is_about_changes else context.version)
    if isinstance(command, Reasons):  # It counts the rules and the factors of every version.
        return context, command
    model, rules = context.model, {rule.name: rule.columns for rule in context.rules}
    known = {*model.column, *model.concepts, *model.conditions}
    for node in (*held.nodes, *held.only, *held.exclude):
        if node not in (*known, *rules, *GROUPINGS):
            raise Unanswerable("other_version", node=node, name=context.version.name)

    def as_columns(nodes: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys(name for node in nodes for name in ((node,) if node in known else rules.get(node, (node,))))
        )

    is_about_rules = isinstance(command, Rules | Why | Effect | Define) and held.group is None
    nodes = held.nodes if is_about_rules else as_columns(held.nodes)
    return context, command.of(replace(held, nodes=nodes, only=as_columns(held.only), exclude=as_columns(held.exclude)))


def completed(context: Context, command: Command, answers: list[Answer]) -> list[Answer]:
    """Say that a record disagrees or is no decision, if no answer has."""
    if isinstance(command, Show | Dispute | Rules | Recourse) and command.is_about_the_open_case and context.has_case:
        is_said = any(answer.template == "outcome" for answer in answers)
        recorded = context.as_decided
        if recorded.decided.by in ("unknown", "nobody") and not is_said:
            answers += [outcome(recorded, is_about_case=False)]
    return [replace(answer, context=answer.context or context) for answer in answers]


def version(context: Context, _: Version) -> Answer:
    recorded = context.as_decided if context.has_case else None
    facts = {"decided": recorded and recorded.decided, "is_hypothetical": bool(context.state.what_ifs)}
    return Answer("version", facts, is_about_case=False, covers_what_ifs=True, context=recorded)


def about(context: Context, command: About) -> list[Answer]:
    return [*[Answer("about_version", is_about_case=False)] * (command.form == "model"), meta.about(context, command)]


def no_policy(_: Context, command: Rules | Version | Versus) -> Answer:
    return Answer("no_policy", {"intent": command.intent}, is_about_case=False)


ROUTES = (
    Route(Version, version, "policy"),
    Route(About, about, "policy"),
    Route(Rules, no_policy),
    Route(Version, no_policy),
)
