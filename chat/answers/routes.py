"""Which function answers which request."""

from collections.abc import Callable
from functools import partial

from ...models.cam import CAM
from ..answer import Answer
from ..requests import Intent, Request
from ..scene import Scene
from . import agent, causal, changes, cohort, meta, reasons, record

Handler = Callable[[Scene, Request], Answer | list[Answer]]

_ON_A_CAM: dict[Intent, Handler] = {
    "open": record.open_case,
    "show": record.show,
    "decision": record.decision,
    "why": reasons.why,
    "path": reasons.path,
    "effect": reasons.effects,
    "edges": reasons.edges,
    "compare": reasons.comparison,
    "what_if": changes.what_if,
    "recourse": partial(changes.offered, changes.advice),
    "undo": changes.undo,
    "reset": changes.reset,
    "importance": cohort.importance,
    "count": cohort.count,
    "statistic": cohort.statistics,
    "labels": cohort.labels,
    "performance": cohort.metrics,
    "mistakes": cohort.mistakes,
    "interactions": cohort.interactions,
    "define": meta.define,
    "about": meta.about,
    "social": meta.social,
    "clarify": meta.clarify,
    "unknown": meta.unknown,
    "say": agent.say,
    "notice": agent.notice,
    "dispute": agent.dispute,
}
_ON_A_CAUSAL_MODEL: dict[Intent, Handler] = {
    "why": causal.why,
    "path": causal.path,
    "effect": causal.effect,
    "edges": causal.edges,
    "compare": causal.comparison,
    "what_if": causal.what_if,
    "recourse": partial(changes.offered, causal.advice),
    "importance": causal.importance,
    "interactions": causal.interactions,
}
_OVER_A_COHORT: dict[Intent, Handler] = {
    "show": cohort.rows,
    "decision": cohort.decisions,
    "what_if": cohort.decisions,
    "why": cohort.importance,
    "effect": cohort.importance,
}
_OF_ONE_CASE: dict[Intent, Handler] = dict.fromkeys(("labels", "mistakes", "performance"), record.outcome)


def is_over_a_cohort(scene: Scene, request: Request) -> bool:
    if request.intent not in _OVER_A_COHORT:
        return False
    is_cam, has_table = isinstance(scene.model, CAM), scene.setting.cases is not None
    if request.intent in ("why", "effect"):
        return is_cam and bool(
            request.where or (request.intent == "why" and request.scope == "all" and not request.nodes)
        )
    return bool(request.where) or (
        has_table and (request.scope == "all" or (not scene.has_case and request.scope != "case"))
    )


def handler_for(scene: Scene, request: Request) -> Handler:
    if is_over_a_cohort(scene, request):
        return _OVER_A_COHORT[request.intent]
    if request.scope == "case" and not request.where and request.intent in _OF_ONE_CASE:
        return _OF_ONE_CASE[request.intent]
    if not isinstance(scene.model, CAM) and request.intent in _ON_A_CAUSAL_MODEL:
        return _ON_A_CAUSAL_MODEL[request.intent]
    return _ON_A_CAM[request.intent]
