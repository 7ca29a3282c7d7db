"""How the filters of a sentence are joined. The answer says it back, with its brackets."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from ...models.base import limits
from ..dialogue.requests import Slot
from ..language import cues
from ..language.tokens import Token

_OPEN_A_CHOICE = {"either", "with", "who", "whose", "where", "that", "having", "among"}


def _is_or(between: Sequence[str], following: Slot) -> bool:
    """The "or" of "60 or more" joins nothing."""
    at = 0
    while at < len(between):
        phrase = cues.phrase_at(between, at, cues.COMPARISONS)
        is_last = phrase is not None and at + len(phrase.split()) == len(between) and following.role != "="
        is_trailing = phrase is not None and ((at == 0 and not is_last) or not phrase.startswith("or "))
        if between[at] == "or" and not is_trailing:
            return True
        at += len(phrase.split()) if phrase and is_trailing else 1
    return False


def formula_of(filters: Sequence[Sequence[Slot]], tokens: Sequence[Token], text: str) -> tuple[Slot | str, ...]:
    """Each item of `filters` holds those of one mention. `text` is what the tokens' places refer to."""
    spans = [own[0].span or (0, 0) for own in filters]
    gaps = [[token.text for token in tokens[first[1] : second[0]]] for first, second in pairwise(spans)]
    is_or = [_is_or(gap, following[0]) for gap, following in zip(gaps, filters[1:], strict=True)]
    if not any(is_or):
        return ()
    terms: list[tuple[Slot | str, ...]] = [("(", *own, ")") for own in filters]
    edges = [0, *(tokens[at].start for at, _ in spans), len(text)]
    typed = [[mark for mark in text[start:end] if mark in "()"] for start, end in pairwise(edges)]
    depths = list(accumulate(1 if mark == "(" else -1 for own in typed for mark in own))
    if depths and min(depths) == depths[-1] == 0 and max(depths) <= limits.BRACKETS:
        joints = [[], *(["or" if own else "and"] for own in is_or), []]
        marks = (
            [*(m for m in own if m == ")"), *joint, *(m for m in own if m == "(")]
            for own, joint in zip(typed, joints, strict=True)
        )
        return tuple(item for own, term in zip(marks, [*terms, ()], strict=True) for item in (*own, *term))
    columns = [own[0].column for own in filters]
    sides = [
        set(columns[start:end])
        for start, end in pairwise([0, *(at + 1 for at, own in enumerate(is_or) if own), len(columns)])
    ]
    is_parallel = len(sides[0]) > 1 and all(side == sides[0] for side in sides)
    formula, is_a_choice = ["(", *terms[0]], False
    for at, (gap, term) in enumerate(zip(gaps, terms[1:], strict=True)):
        # "Or" binds tightest on one column, and after "with" or "either". Else it binds as in SQL.
        is_tight = is_or[at] and not is_parallel and (columns[at] == columns[at + 1] or is_a_choice)
        is_listed = (
            not is_or[at] and filters[at][0].role == filters[at + 1][0].role == "=" and columns[at] == columns[at + 1]
        )
        formula += ["or", *term] if is_tight or is_listed else [")", "or" if is_or[at] else "and", "(", *term]
        is_a_choice = (
            is_a_choice if is_or[at] else "either" in gap or ("and" not in gap and not _OPEN_A_CHOICE.isdisjoint(gap))
        )
    return (*formula, ")")
