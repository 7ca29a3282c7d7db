"""Breakdowns, contrasts of two groups and rankings of cases, which small words show more surely than the head does."""

from msgspec.structs import replace

from ...explainers.cohorts import PREDICTION
from ..requests import Request
from . import cues
from .reading import Reading
from .values import Values

_NEVER_GROUPED = ("performance", "mistakes", "interactions", "define", "recourse", "dispute", "edges", "open")


def over_groups(request: Request, reading: Reading, values: Values) -> Request | None:
    if request.changes or request.case or request.scope == "case" or request.intent in _NEVER_GROUPED:
        return None
    numeric = tuple(node for node in request.nodes if node in values.numeric)
    where = tuple(condition for condition in request.where if condition.feature != PREDICTION)
    if by := _splitting_column(reading, values):
        where = tuple(condition for condition in where if condition.feature != by)
        found = Request("statistic", nodes=numeric, by=by, where=where, join=request.join, scope=request.scope)
        return replace(found, is_follow_up=request.is_follow_up and request.intent == "statistic")
    picked = [condition.feature for condition in where if condition.op == "="]
    if len(picked) == 2 and picked[0] == picked[1] and reading.has(cues.words("versus")):
        return Request("statistic", nodes=numeric, by=picked[0], where=where)
    first, extremes = reading.texts[0], cues.meanings_in(reading.texts, "extremes")
    is_listing = first in ("who", "show", "list", "top", "which") and not reading.has(cues.words("ranked_nouns"))
    if is_listing and extremes and not request.nodes and values.is_cam:
        return Request(
            "show", extremes[0], top=request.top, where=where, join=request.join, scope=request.scope or "all"
        )
    return None


def _splitting_column(reading: Reading, values: Values) -> str | None:
    """As in "by city", "for each city" and "which city has the most", but not "affected by city"."""
    for mention in reading.of_kind("column"):
        if mention.node in values.numeric or mention.node not in values.columns or not mention.start:
            continue
        before, verb = reading.texts[mention.start - 1], reading.texts[max(mention.start - 2, 0)]
        is_passive = verb.endswith(("ed", "en", "mean", "meant")) and verb != "grouped"
        is_ranked = before == "which" and reading.has(cues.words("superlatives"))
        if before in ("per", "each") or (before == "by" and not is_passive and not mention.is_weak) or is_ranked:
            return mention.node
    return None
