"""Which function answers which command."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..dialogue.commands import Command
from ..dialogue.context import Context
from . import accuracy, advice, agent, breakdowns, causal, changes, cohort, factor, joint, meta, reasons, record, review
from .answer import Answer

Handler = Callable[[Context, Any], Answer | list[Answer]]

_ON_ANY_MODEL: dict[str, Handler] = {
    "open": record.open_case,
    "show": record.show,
    "decision": record.decision,
    "why": reasons.why,
    "path": reasons.path,
    "effect": factor.effects,
    "edges": reasons.edges,
    "compare": reasons.comparison,
    "what_if": changes.what_if,
    "recourse": partial(advice.offered, advice.advice),
    "undo": changes.taking_back,
    "reset": changes.taking_back,
    "importance": cohort.importance,
    "count": cohort.count,
    "statistic": cohort.statistics,
    "labels": cohort.labels,
    "performance": accuracy.metrics,
    "mistakes": accuracy.mistakes,
    "interactions": cohort.interactions,
    "rates": review.rates,
    "reasons": review.reasons,
    "cutoff": review.cutoff,
    "fairness": review.fairness,
    "drift": review.drift,
    "define": meta.define,
    "about": meta.about,
    "social": meta.social,
    "status": meta.status,
    "unknown": meta.unknown,
    "options": partial(advice.options, advice.advice),
    "say": agent.say,
    "notice": agent.notice,
    "dispute": agent.dispute,
}
_ON_A_CAUSAL_MODEL: dict[str, Handler] = {
    "why": causal.why,
    "path": causal.path,
    "effect": causal.effect,
    "edges": causal.edges,
    "compare": causal.comparison,
    "what_if": causal.what_if,
    "recourse": partial(advice.offered, causal.advice),
    "options": partial(advice.options, causal.advice),
    "importance": causal.importance,
    "interactions": causal.interactions,
}
_OVER_A_COHORT: dict[str, Handler] = {
    "notice": agent.notices_of_many,
    "show": cohort.rows,
    "decision": cohort.decisions,
    "what_if": cohort.decisions,
    "why": cohort.importance,
    "effect": cohort.importance,
}
_BROKEN_DOWN: dict[str, Handler] = {
    "show": breakdowns.counts,
    "count": breakdowns.counts,
    "decision": review.rates,
    "labels": review.rates,
    "what_if": breakdowns.supposed,
    "statistic": breakdowns.statistics,
    "mistakes": accuracy.metrics,
    "interactions": breakdowns.interactions,
    **dict.fromkeys(("why", "effect", "importance"), breakdowns.importance),
}
_OF_ONE_CASE: dict[str, Handler] = dict.fromkeys(("labels", "mistakes", "performance"), record.outcome)


def handler_for(context: Context, command: Command) -> Handler:
    by_subject = _OF_ONE_CASE if command.fields.get("group") is None else _OVER_A_COHORT
    by_subject = by_subject | _BROKEN_DOWN if command.fields.get("by") else by_subject
    by_model = _ON_A_CAUSAL_MODEL if context.model.causal else {}
    handler = by_subject.get(command.intent) or by_model.get(command.intent) or _ON_ANY_MODEL[command.intent]
    names_a_condition = any(node in context.model.conditions for node in command.fields.get("nodes", ()))
    return partial(joint.with_conditions, handler) if names_a_condition else handler
