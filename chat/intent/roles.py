"""Whether a condition picks out a group, supposes a change, or only states a value."""

from dataclasses import dataclass, field
from itertools import pairwise

from ...explainers.cohorts import PREDICTION, Filter
from ...explainers.scoring import Side
from ...explainers.what_if import Change
from ...models.cam import CAM
from . import cues
from .conditions import Condition
from .reading import Reading
from .values import Values

OVER_COHORTS = ("count", "statistic", "labels", "performance", "mistakes", "interactions")
_ATTACHMENTS, _SUPPOSING, _TURNING = map(cues.words, ("attachments", "supposing", "turning_verbs"))
_ONE_CASE, _REALLY = cues.words("one_case"), cues.words("really")
_SIDES: dict[str, Side] = dict.fromkeys(cues.words("risky"), "risky") | dict.fromkeys(cues.words("safe"), "safe")  # pyright: ignore
_BEFORE_A_TRAIT = cues.NEGATIONS | {"the", "our", "all"}
_ENDS = {".", "?", "!", ";", "\n"}
_ASKS = {"what", "how", "why", "if", "when", "show", "tell", "would", "will", "whether", "after", "suppose"}


@dataclass
class Roles:
    where: list[Filter] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    stated: list[Condition] = field(default_factory=list)
    is_either: bool = False


def is_group_word(reading: Reading, at: int) -> bool:
    """A noun for many people: a usual one, or a plural such as "parolees" before "who" or "with"."""
    text, following = reading.texts[at], reading.texts[at + 1 : at + 2]
    mention = reading.mention_at.get(at)
    if mention and (mention.kind == "case" or (not mention.is_weak and mention.end - mention.start > 1)):
        return False
    if (
        text in cues.CASE_NOUNS
        and reading.texts[at - 1] in ("a", "an")
        and following in (["with"], ["whose"], ["over"], ["under"], ["aged"])
    ):
        return True
    if text == "points":
        return at > 0 and reading.tokens[at - 1].number is None
    is_after_trait = at - 1 in reading.mention_at
    is_plural_person = text.endswith(("ers", "ees", "ors", "ents", "ants")) and text not in cues.ALL_WORDS
    if (
        mention
        and mention.end == at + 1
        and text.endswith(("ers", "ees"))
        and reading.texts[mention.start - 1] not in ("of", "more", "no")
    ):
        return True
    return (
        text in cues.GROUPS
        or following == ["who"]
        or (
            is_plural_person
            and at not in reading.mention_at
            and (
                is_after_trait
                or following in (["with"], ["over"], ["under"], ["older"], ["younger"], ["aged"], ["whose"])
            )
        )
    )


def in_groups(reading: Reading, conditions: list[Condition]) -> set[int]:
    """The positions inside phrases that describe a group, such as "people with a bmi of 30"."""
    texts, inside = reading.texts, set()
    is_supposed = reading.has(
        frozenset(("if", "suppose", "imagine", "assume", "pretend", "were", "assuming", "supposing"))
    )
    for at, text in enumerate(texts):
        mention = reading.mention_at.get(at)
        is_trait_noun = (
            mention
            and text.endswith("s")
            and texts[mention.start - 1] in ("for", "among", "of", "on", "the", "many", "all", "non", "do", "about")
        )
        if not is_group_word(reading, at) and not (
            is_trait_noun and any(c.is_bare and c.start <= at < c.end for c in conditions)
        ):
            continue
        start = at
        while (
            start > 0
            and at - start < 6
            and (
                start - 1 in reading.mention_at
                or texts[start - 1] in ("non", "+", "and", "or")
                or reading.tokens[start - 1].number is not None
            )
        ):
            start -= 1
        end = at + 1
        following = texts[end] if end < len(texts) else ""
        if (
            following in _ATTACHMENTS
            or following.endswith(("ing", "ed"))
            or text.startswith("among")
            or not is_supposed
        ):
            while end < len(texts) and texts[end] not in _ENDS and not _ends_group(texts, end, is_supposed):
                end += 1
        inside.update(range(start, end))
    return inside


def _ends_group(texts: list[str], at: int, is_supposed: bool) -> bool:
    if texts[at] in _ASKS or (texts[at] == "," and texts[at + 1 : at + 2] not in (["and"], ["or"], ["with"], ["who"])):
        return True
    return (
        is_supposed
        and texts[at] in _TURNING
        and not {"who", "that", "which", "and", "whose", "where"} & set(texts[max(at - 2, 0) : at])
    )


def is_scope(reading: Reading, condition: Condition) -> bool:
    """Whether it follows a word that sets the scope, as in "among the retired"."""
    before = [
        text for text in reading.texts[max(condition.start - 3, 0) : condition.start] if text not in _BEFORE_A_TRAIT
    ]
    return before[-1:] in (["for"], ["among"], ["in"], ["on"], ["when"])


def assign(reading: Reading, conditions: list[Condition], intent: str) -> Roles:
    roles, inside = Roles(), in_groups(reading, conditions)
    is_about_one = reading.has(_ONE_CASE) or bool(reading.of_kind("case"))
    places = []
    has_firm = any(not condition.is_weak and condition.start not in inside for condition in conditions)
    for condition in conditions:
        op, is_grouped = condition.op, condition.start in inside
        is_supposed = intent == "what_if" or bool(
            _SUPPOSING & set(reading.texts[max(condition.start - 14, 0) : condition.start])
        )
        if (
            intent in ("dispute", "define", "open")
            and op in ("=", "set", "!=")
            and not (intent == "open" and is_grouped)
        ):
            roles.stated.append(condition)
        elif op in ("set", "add", "scale"):
            roles.changes.append(Change(condition.feature, op, condition.value))
        elif (
            op == ">"
            and intent == "what_if"
            and not is_grouped
            and reading.texts[condition.start - 1] == "over"
            and reading.tokens[condition.start].unit in ("month", "year")
        ):
            roles.changes.append(Change(condition.feature, "set", condition.value))
        elif (
            is_grouped
            or (
                intent in OVER_COHORTS
                and not condition.is_weak
                and not (intent == "interactions" and condition.is_bare and not is_scope(reading, condition))
            )
            or (
                is_scope(reading, condition)
                and not is_about_one
                and not is_supposed
                and (reading.has(frozenset(("predictions",))) or intent in OVER_COHORTS or intent == "decision")
            )
            or (op not in ("=", "!=") and not is_about_one and intent != "what_if")
        ):
            roles.where.append(Filter(condition.feature, op, condition.value))  # pyright: ignore[reportArgumentType]
            places.append(condition)
        elif (
            op == "="
            and is_supposed
            and not (condition.is_weak and has_firm)
            and not (
                condition.is_bare and intent in ("recourse", "why", "importance", "edges") and "if" not in reading.texts
            )
        ):
            roles.changes.append(Change(condition.feature, "set", condition.value))
        else:
            roles.stated.append(condition)
    between = [reading.texts[first.end : second.start] for first, second in pairwise(places)]
    roles.is_either = any(_has_plain_or(texts) for texts in between)
    return roles


def _has_plain_or(texts: list[str]) -> bool:
    """An "or" that is no part of "or more" or "greater or equal"."""
    tails = cues.meanings("trailing_comparisons")
    return any(
        text == "or"
        and texts[at + 1 : at + 2] != ["equal"]
        and not (
            at <= 2 and cues.phrase_at(texts, at, tails) and "than" not in texts[at : at + 3] and len(texts) > at + 2
        )
        for at, text in enumerate(texts)
    )


def side_named(reading: Reading, values: Values) -> tuple[Side | None, int]:
    """The side of the decision that the text names, and where."""
    model = values.model
    for at in range(len(reading.texts)):
        mention, side = reading.mention_at.get(at), None
        if mention and mention.kind == "outcome" and mention.value is not None and isinstance(model, CAM):
            side = "risky" if mention.value in model.risky else "safe"
        elif (phrase := cues.phrase_at(reading.texts, at, _SIDES)) and not (mention and not mention.is_weak):
            side = _SIDES[phrase]
        if side:
            return ("safe" if side == "risky" else "risky") if cues.is_negated(reading.texts, at, 3) else side, at
    return None, 0


def outcome_filter(reading: Reading, values: Values, intent: str) -> list[Filter]:
    """The words "the declined" pick by the prediction, and "who really defaulted" by the outcome."""
    side, at = side_named(reading, values)
    model, before = values.model, reading.texts[max(at - 4, 0) : at]
    if side is None or intent not in ("count", "statistic", "show", "importance", "labels", "what_if"):
        return []
    mention = reading.mention_at.get(at)
    is_attached = bool({"who", "that"} & set(before)) or any(
        is_group_word(reading, p) for p in range(at + 1, min(at + 3, len(reading.texts)))
    )
    is_attached |= before[-1:] == ["the"] and reading.texts[at].endswith("ed")
    is_attached |= intent in ("statistic", "show") and any(is_group_word(reading, p) for p in range(max(at - 6, 0), at))
    if not is_attached and intent != "count":
        return []
    is_predicted = any(text.startswith(("predict", "assess", "model")) for text in reading.texts)
    if isinstance(model, CAM) and mention and mention.kind == "outcome" and not is_predicted:
        is_negated = cues.is_negated(reading.texts, at, 3)
        other = values.other_than(mention.node, str(mention.value)) if is_negated else mention.value
        return (
            [Filter(mention.node, "=", other) if other else Filter(mention.node, "!=", mention.value)]
            if intent != "labels"
            else []
        )
    return (
        []
        if reading.has(_REALLY) and intent != "labels"
        else [Filter(PREDICTION, "=", "high" if side == "risky" else "low")]
    )
