"""Turns of phrase whose words settle their slots, whatever the network made of each word."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...explainers.cohorts import PREDICTION
from ...explainers.moves import is_a_term
from ...models.columns.units import is_time
from ..commands.base import Command
from ..commands.many_cases import Count
from ..commands.one_case import Show
from ..dialogue.requests import COMPARISONS, Slot
from ..language import cues
from ..language.periods import MONTH_NAMES
from ..language.tokens import Token
from ..language.values import Values

Read = tuple[str, list[Slot]]
_REACH_OF_A_MODAL = 4
_IN_A_LIST = (",", "and", "or", "vs", "versus", "/")
_OF_A_PERIOD = ("count", "statistic", "rates", "reasons", "labels", "performance", "fairness", "drift")


def _places(slot: Slot) -> range:
    return range(*(slot.span or (0, 0)))


def _side_at(texts: Sequence[str], at: int) -> str | None:
    sides = cues.meanings("decisions")
    return sides.get(cues.phrase_at(texts, at, sides) or "")


def most_to_be_had(
    act: str, slots: list[Slot], tokens: Sequence[Token], values: Values, as_set: Callable[[str, int], list[Slot]]
) -> Read:
    """ "The most she can get over 4 years" is of the amount, on a term of just that."""
    if act not in ("recourse", "recourse.limit"):
        return act, slots
    texts = [token.text for token in tokens]
    verbs = [at for at, text in enumerate(texts) if text in cues.words("being_lent") and texts[at - 1 : at] != ["to"]]
    verbs = [at for at in verbs if not {"can", "could"}.isdisjoint(texts[max(at - _REACH_OF_A_MODAL, 0) : at])]
    if not verbs or not cues.phrase_in(texts[: verbs[0]], "how_much"):
        return act, slots
    offered = [column for column in values.columns.values() if column.negotiable and column.name in values.units]
    amounts, terms = ([own.name for own in offered if is_a_term(own) == is_one] for is_one in (False, True))
    spans = [
        at
        for at, token in enumerate(tokens[1:], 1)
        if terms and token.number and is_time(token.unit) and texts[at - 1] in cues.words("before_a_term")
    ]
    spans = spans if cues.NEGATIONS.isdisjoint(texts) else []
    vague = cues.words("being_lent") | cues.words("how_much") | cues.STOP_WORDS | {"much", "approved"}
    kept = [slot for slot in slots if not all(texts[at] in vague or at in spans for at in _places(slot))]
    if len(amounts) != 1 or any(slot.role == "topic" and slot.column != amounts[0] for slot in kept):
        return act, slots
    term = [replace(slot, span=(at, at + 1)) for at in spans[:1] for slot in as_set(terms[0], at)]
    return "recourse.limit", [Slot("topic", amounts[0]), *kept, *term]


def next_on_a_side(act: str, slots: list[Slot], texts: Sequence[str]) -> Read:
    """ "The next declined one" is not merely the next."""
    if act not in ("open", "why"):
        return act, slots
    at = next(
        (at for at, text in enumerate(texts[:-1]) if text in cues.words("next") and _side_at(texts, at + 1)), None
    )
    if at is None:
        return act, slots
    kept = [slot for slot in slots if slot.role != "side" and {at, at + 1}.isdisjoint(_places(slot))]
    act = act if not cues.words("open_questions").isdisjoint(texts) or kept else "open"
    return act, [
        *kept,
        Slot("next", span=(at, at + 1)),
        Slot("side", value=_side_at(texts, at + 1), span=(at + 1, at + 2)),
    ]


def correction(act: str, slots: list[Slot], texts: Sequence[str]) -> Read:
    """ "He actually earns 8k" asks nothing: it contests the record."""
    if act != "effect" or not cues.phrase_in(texts, "correcting"):
        return act, slots
    is_asked = "?" in texts or texts[0] in cues.words("auxiliaries") | cues.words("open_questions")
    if is_asked or not cues.words("supposing").isdisjoint(texts):
        return act, slots
    claimed = [replace(slot, role="set") if slot.role == "is" else slot for slot in slots]
    return "dispute" if claimed != slots else act, claimed


def both_sides(act: str, slots: list[Slot], texts: Sequence[str], values: Values) -> Read:
    """ "Approved against declined" is a breakdown by the decision."""
    if act != "statistic" or PREDICTION in values.columns:
        return act, slots
    sides = {at: side for at in range(len(texts)) if (side := _side_at(texts, at))}
    if len(set(sides.values())) < 2:
        return act, slots
    if any(slot.role == "by" and sides.keys().isdisjoint(_places(slot)) for slot in slots):
        return act, slots
    return act, [*(slot for slot in slots if sides.keys().isdisjoint(_places(slot))), Slot("by", PREDICTION)]


def with_listed_values(slots: list[Slot], tokens: Sequence[Token], values: Values) -> list[Slot]:
    """In "NY and NJ", a word beside a filter's value that spells another of its column's is one too."""
    taken = {at for slot in slots if slot.role in COMPARISONS for at in _places(slot)}
    found = [slot for slot in slots if slot.role == "=" and slot.span and isinstance(slot.value, str)]
    for slot in found:
        spelt = {own.casefold(): own for own in values.categories(slot.column)} if slot.column in values.columns else {}
        for joint, at in (
            (_places(slot).start - 1, _places(slot).start - 2),
            (_places(slot).stop, _places(slot).stop + 1),
        ):
            if not 0 <= at < len(tokens) or at in taken or tokens[joint].text not in _IN_A_LIST:
                continue
            word = tokens[at].raw
            if word.casefold() in spelt and (word in spelt.values() or tokens[at].text not in cues.STOP_WORDS):
                taken.add(at)
                found.append(Slot("=", slot.column, spelt[word.casefold()], span=(at, at + 1)))
                slots = [*(own for own in slots if own.span != (at, at + 1)), found[-1]]
    return slots


def over_time(act: str, slots: list[Slot], texts: Sequence[str], values: Values) -> list[Slot]:
    """ "By month" is of the date, and not of a term in months. A month with no year is left over, to be asked about."""
    dates = [name for name, unit in values.units.items() if unit == "date"]
    if not dates:
        return slots
    is_monthly = [slot.role == "by" and [texts[at] for at in _places(slot)] == ["month"] for slot in slots]
    slots = [
        replace(slot, column=dates[0]) if own and len(dates) == 1 else slot
        for slot, own in zip(slots, is_monthly, strict=True)
    ]
    months = (
        at for at in range(1, len(texts)) if texts[at] in MONTH_NAMES and texts[at - 1] in cues.words("before_a_month")
    )
    taken = {at for slot in slots for at in _places(slot)}
    return slots + [Slot("period", span=(at, at + 1)) for at in months if at not in taken and act in _OF_A_PERIOD]


def narrowing(act: str, slots: list[Slot], texts: Sequence[str], last: Command | None) -> str:
    """After a table of rates, "just the renters" asks for their rates, and not for how many they are."""
    if act != "count" or last is None or last.arguments.group is None or isinstance(last, Count | Show):
        return act
    is_only_filters = bool(slots) and all(slot.role in (*COMPARISONS, "side") for slot in slots)
    is_asking = cues.phrase_in(texts, "tallying") or texts[0] in cues.words("auxiliaries") or "any" in texts
    return "again" if is_only_filters and not is_asking else act
