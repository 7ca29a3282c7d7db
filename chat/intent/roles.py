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
_BEFORE_A_PLURAL = {"for", "among", "of", "on", "the", "many", "all", "non", "do", "about"}
_DESCRIBING = {"with", "whose", "over", "under", "aged", "older", "younger"}
_ASKS = {"what", "how", "why", "if", "when", "show", "tell", "would", "will", "whether", "after", "suppose"}


@dataclass
class Roles:
    where: list[Filter] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    stated: list[Condition] = field(default_factory=list)
    is_either: bool = False
    is_mixed: bool = False


def is_group_word(reading: Reading, at: int) -> bool:
    """A noun for many people: a usual one, or a plural such as "parolees" before "who" or "with"."""
    texts, mention = reading.texts, reading.mention_at.get(at)
    text, following = texts[at], "".join(texts[at + 1 : at + 2])
    is_described, previous = following in _DESCRIBING, texts[at - 1] if at else ""
    if mention and (mention.kind == "case" or (not mention.is_weak and mention.end - mention.start > 1)):
        return False
    if text == "points":
        return at > 0 and reading.tokens[at - 1].number is None
    if text == "group" and at + 1 in reading.mention_at:
        return False  # The subject of a verb, as in "the group goes in".
    if text in cues.GROUPS or following == "who":
        return True
    if text in cues.CASE_NOUNS and previous in ("a", "an") and is_described:
        return True
    if mention:
        is_counted = mention.start > 0 and texts[mention.start - 1] in ("of", "more", "no")
        return mention.end == at + 1 and text.endswith(("ers", "ees")) and not is_counted
    is_plural_person = text.endswith(("ers", "ees", "ors", "ents", "ants")) and text not in cues.ALL_WORDS
    return is_plural_person and (is_described or at - 1 in reading.mention_at)


def in_groups(reading: Reading, conditions: list[Condition]) -> set[int]:
    """The positions inside phrases that describe a group, such as "people with a bmi of 30"."""
    is_supposed, inside = reading.has(cues.words("surely_supposing")), set()
    for at in range(len(reading.texts)):
        if is_group_word(reading, at) or _is_trait_as_noun(reading, at, conditions):
            inside.update(range(_group_start(reading, at), _group_end(reading.texts, at, is_supposed)))
    return inside


def _is_trait_as_noun(reading: Reading, at: int, conditions: list[Condition]) -> bool:
    """As in "among graduates"."""
    mention = reading.mention_at.get(at)
    if mention is None or reading.texts[mention.start - 1] not in _BEFORE_A_PLURAL:
        return False
    is_plural = at == mention.end - 1 and reading.texts[at].endswith("s") and not reading.of_kind("case")
    return is_plural and any(c.is_bare and c.start <= at < c.end for c in conditions)


def _group_start(reading: Reading, noun: int) -> int:
    for start in range(noun, max(noun - 6, 0), -1):
        before = reading.tokens[start - 1]
        if not (
            start - 1 in reading.mention_at or before.text in ("non", "+", "and", "or") or before.number is not None
        ):
            return start
    return max(noun - 6, 0)


def _group_end(texts: list[str], noun: int, is_supposed: bool) -> int:
    following = "".join(texts[noun + 1 : noun + 2])
    participles = ("ing",) if texts[noun] in ("everyone", "everybody") else ("ing", "ed")
    is_described = following in _ATTACHMENTS or following.endswith(participles) or texts[noun].startswith("among")
    if is_supposed and not is_described:
        return noun + 1
    ends = (at for at in range(noun + 1, len(texts)) if texts[at] in cues.ENDS or _ends_group(texts, at, is_supposed))
    return next(ends, len(texts))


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
    roles, inside, filters = Roles(), in_groups(reading, conditions), []
    has_firm = any(not condition.is_weak and condition.start not in inside for condition in conditions)
    for condition in conditions:
        op, is_grouped = condition.op, condition.start in inside
        if (
            intent in ("dispute", "define", "open")
            and op in ("=", "set", "!=")
            and not (intent == "open" and is_grouped)
        ):
            roles.stated.append(condition)
        elif op in ("set", "add", "scale"):
            roles.changes.append(Change(condition.feature, op, condition.value))
        elif intent == "what_if" and not is_grouped and _is_period(reading, condition):
            roles.changes.append(Change(condition.feature, "set", condition.value))
        elif is_grouped or _is_filter(reading, condition, intent):
            roles.where += filters_of(condition)
            filters.append(condition)
        elif _is_change(reading, condition, intent) and (not has_firm or _is_meant(reading, condition)):
            roles.changes.append(Change(condition.feature, "set", condition.value))
        else:
            roles.stated.append(condition)
    roles.is_either, roles.is_mixed = _joining(reading, filters)
    return roles


def filters_of(condition: Condition) -> list[Filter]:
    if condition.until is None:
        return [Filter(condition.feature, condition.op, condition.value)]  # pyright: ignore[reportArgumentType]
    return [Filter(condition.feature, ">=", condition.value), Filter(condition.feature, "<=", condition.until)]


def _is_meant(reading: Reading, condition: Condition) -> bool:
    """An everyday word is surely a value in "if she were a student"."""
    before = reading.texts[max(condition.start - 2, 0) : condition.start]
    return not condition.is_weak or (len(before) == 2 and before[0] in _TURNING and before[1] in ("a", "an"))


def _joining(reading: Reading, filters: list[Condition]) -> tuple[bool, bool]:
    """Whether "or" joins the filters, and whether "and" does too. Values of one column are alternatives under both."""
    links = [(first, second, reading.texts[first.end : second.start]) for first, second in pairwise(filters)]
    ors = [(first, second) for first, second, between in links if _has_plain_or(between)]
    has_and = any(not _has_plain_or(between) and ("," not in between or "and" in between) for *_, between in links)
    has_and |= any(condition.until is not None for condition in filters)
    if not ors or not has_and:
        return bool(ors), False
    return False, not all(a.feature == b.feature and a.op == b.op == "=" and a.until is None for a, b in ors)


def _is_period(reading: Reading, condition: Condition) -> bool:
    """In "repaid over two years", "over" is no bound."""
    is_over = condition.op == ">" and reading.texts[condition.start - 1] == "over"
    return is_over and reading.tokens[condition.start].unit in ("month", "year")


def _is_supposed(reading: Reading, condition: Condition, intent: str) -> bool:
    return intent == "what_if" or not _SUPPOSING.isdisjoint(
        reading.texts[max(condition.start - 14, 0) : condition.start]
    )


def _is_counterfactual(reading: Reading, condition: Condition) -> bool:
    """As in "how many would pass if the term were 12"."""
    return "would" in reading.texts and "if" in reading.texts[: condition.start]


def _is_filter(reading: Reading, condition: Condition, intent: str) -> bool:
    """For a condition outside any phrase that describes a group."""
    is_subject = intent == "interactions" and condition.is_bare and not is_scope(reading, condition)
    if intent == "count" and condition.op == "=" and _is_counterfactual(reading, condition):
        return False
    if intent in OVER_COHORTS and not condition.is_weak and not is_subject:
        return True
    if reading.has(_ONE_CASE) or reading.of_kind("case") or intent == "what_if":
        return False
    takes_a_scope = intent in (*OVER_COHORTS, "decision") or "predictions" in reading.texts
    is_scoped = takes_a_scope and is_scope(reading, condition) and not _is_supposed(reading, condition, intent)
    return is_scoped or condition.op not in ("=", "!=")


def _is_change(reading: Reading, condition: Condition, intent: str) -> bool:
    is_subject = (
        condition.is_bare and intent in ("recourse", "why", "importance", "edges") and "if" not in reading.texts
    )
    return condition.op == "=" and _is_supposed(reading, condition, intent) and not is_subject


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


def outcome_filter(reading: Reading, values: Values, intent: str, is_follow_up: bool) -> list[Filter]:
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
    is_attached |= intent == "statistic" and before[-1:] in (["for"], ["among"]) and bool(reading.of_kind("column"))
    if not is_attached and intent != "count" and not (is_follow_up and intent != "what_if"):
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
    if reading.has(_REALLY) and intent != "labels":
        return true_outcome(values, side) if is_by_true_outcome(reading) else []
    return [Filter(PREDICTION, "=", "high" if side == "risky" else "low")]


def is_by_true_outcome(reading: Reading) -> bool:
    """As in "those who really left"."""
    texts = reading.texts
    return any(text in ("who", "that") and cues.phrase_at(texts, at + 1, _REALLY) for at, text in enumerate(texts))


def true_outcome(values: Values, side: Side) -> list[Filter]:
    """The filter for the cases that ended on this side."""
    if not isinstance(model := values.model, CAM):
        return []
    outcomes = values.categories(model.target.name)
    wanted = [outcome for outcome in outcomes if (outcome in model.risky) == (side == "risky")]
    if len(wanted) == 1:
        return [Filter(model.target.name, "=", wanted[0])]
    return [Filter(model.target.name, "!=", outcome) for outcome in outcomes if outcome not in wanted]
