"""The model's own results in words: the risk and the main reason as columns, and the aim of a cut-off."""

from collections.abc import Iterator, Sequence

from ...explainers.cohorts import REASON, RISK
from ...models.base.spelling import name_key
from ..commands.many_cases import Cutoff
from ..dialogue.requests import Slot
from ..language import cues
from ..language.tokens import Token
from ..language.values import Values
from .signals import Thread

_REACH = 5
_BREAKING_DOWN = ("by", "per", "each", "across")


def _as_share(token: Token) -> float:
    number = abs(token.number or 0.0)
    return float(f"{number / 100:.12g}") if token.unit == "%" or number > 1 else number


def _named(texts: Sequence[str], name: str, values: Values) -> Iterator[tuple[int, int]]:
    """Where a phrase of this list stands. A real column of that name wins."""
    own = [name_key(text) for column in values.columns.values() for text in (column.name, column.label)]
    for at in range(len(texts)):
        if phrase := cues.phrase_at(texts, at, cues.words(name)):
            is_real = any(key.endswith(name_key(phrase)) for key in own if phrase == "score" or key == name_key(phrase))
            if not is_real and texts[at - 1 : at] not in (["high"], ["low"], ["credit"]):
                yield at, at + len(phrase.split())
                return


def _bounds(tokens: Sequence[Token], start: int, usual: str = "") -> Iterator[Slot]:
    """On the risk, which is named just before this token. A number by itself is compared in the `usual` way."""
    texts = [token.text for token in tokens]
    numbers = [at for at in range(start, len(tokens)) if tokens[at].number is not None and tokens[at].unit in ("", "%")]
    if not numbers or numbers[0] > start + _REACH or (tokens[numbers[0]].number or 0) > 100:
        return
    first = numbers[0]
    if texts[first - 1 : first] in (["between"], ["from"]) and first + 2 in numbers:
        yield from (
            Slot(op, RISK, _as_share(tokens[at]), span=(start, first + 3))
            for op, at in ((">=", first), ("<=", first + 2))
        )
        return
    op, spoken = cues.comparison_at(texts, first, first + 1), cues.phrase_before(texts, first, cues.COMPARISONS) or ""
    between = texts[start : first - len(spoken.split())]
    if op[:1] in ("<", ">") and (cues.STOP_WORDS | cues.words("fillers") | {"score"}).issuperset(between):
        yield Slot(op, RISK, _as_share(tokens[first]), span=(start, first + 1 + (texts[first + 1 :][:1] == ["risk"])))
    elif usual and not op and len(numbers) == 1 and len(tokens) <= _REACH:
        yield Slot(usual, RISK, _as_share(tokens[first]), span=(start, first + 1))


def result_slots(tokens: Sequence[Token], topics: Sequence[Slot], values: Values, thread: Thread) -> Iterator[Slot]:
    """Each spans the words that it accounts for. `topics` are the columns that the request names."""
    texts = [token.text for token in tokens]
    for column, phrases in ((RISK, "the_risk"), (REASON, "the_main_reason")):
        for start, end in _named(texts, phrases, values):
            others = [
                own
                for own in topics
                if own.span and not start < own.span[1] <= end and own.column in values.model.inputs
            ]
            if any(word in _BREAKING_DOWN for word in texts[max(start - 2, 0) : start]):
                yield Slot("by", column, span=(start, end + (texts[end : end + 1] in (["band"], ["bands"]))))
            elif column == RISK:
                yield from (
                    Slot(own.role, RISK, own.value, span=(start, own.span[1]))
                    for own in _bounds(tokens, end)
                    if own.span
                )
            elif others:
                nearest = min(others, key=lambda own: abs((own.span or (0,))[0] - end))
                span = (min(start, (nearest.span or (0,))[0]), max(end, (nearest.span or (0, 0))[1]))
                yield Slot("!=" if "not" in texts[span[0] : span[1]] else "=", REASON, nearest.column, span=span)
    if thread.varied == RISK and not topics and not any(_named(texts, "the_risk", values)):
        yield from _bounds(tokens, 0, thread.filters[-1].op if thread.filters else "")


def _aim_of(texts: Sequence[str], at: int) -> str | None:
    """What the number at this place is: the nearest cue says, and one before it wins a tie."""
    aims = cues.meanings("aims")
    found = [(start, phrase) for start in range(len(texts)) if (phrase := cues.phrase_at(texts, start, aims))]
    if any(aims[phrase] == "cost" for _, phrase in found):
        return "cost"
    if texts[at - 1 : at] == ["at"] and "rate" not in texts[max(at - 3, 0) : at + 3]:
        return "cutoff"
    gaps = [
        (at - start - len(phrase.split()) if start < at else start - at - 0.5, aims[phrase]) for start, phrase in found
    ]
    return min(gaps)[1] if gaps else None


def aim_slots(tokens: Sequence[Token], free: Sequence[int], thread: Thread) -> list[Slot]:
    """Of a question about cut-offs. `free` are the places of the tokens that no filter uses."""
    texts, last = [token.text for token in tokens], thread.state.question
    numbers = [at for at in free if tokens[at].number is not None and texts[at - 1 : at] != ["from"]]
    numbers = [
        at for at in numbers if not cues.phrase_before(texts, at, frozenset(["instead of", "rather than", "not"]))
    ]
    factors = cues.meanings_in(texts, "factors")
    if not numbers and not factors:
        return []
    at = numbers[0] if numbers else next(at for at, text in enumerate(texts) if text in cues.meanings("factors"))
    aim = _aim_of(texts, at) or (last.form if isinstance(last, Cutoff) else "") or "cutoff"
    sizes = [abs(tokens[own].number or 0.0) for own in numbers]
    if aim == "cost":
        sizes = [own for own in (*sizes, *map(float, factors)) if own]
        figure = max(sizes, default=1) / (min(sizes) if len(sizes) > 1 and min(sizes) < max(sizes) else 1)
    elif len(numbers) > 1 and texts[at + 1] in ("in", "out") and sizes[1]:
        figure = sizes[0] / sizes[1]
    elif factors and (not numbers or tokens[at].raw.isalpha()):
        figure = float(factors[0]) * (sizes[0] if numbers else 1)
    else:
        figure = sizes[0] if aim == "cutoff" and sizes[0] > 100 else _as_share(tokens[at])
    if aim == "cutoff" and texts[at - 1 : at] == ["by"] and (ways := cues.meanings_in(texts, "directions")):
        return [Slot("form", value=""), Slot("shift", value=figure if ways[0] == "up" else -figure)]
    form, figure = {"cutoff": ("", figure), "decline": ("approve", 1 - figure)}.get(aim, (aim, figure))
    return [Slot("form", value=form), Slot("figure", value=float(f"{figure:.12g}"))]
