"""How the filters of a sentence are joined. The answer says it back, with its brackets."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from ....models.base import limits
from ...dialogue.requests import Slot
from ...language import cues
from ...language.tokens import Span, Token

Formula = tuple[Slot | str, ...]
_OPEN_A_CHOICE = {"either", "with", "who", "whose", "where", "that", "having", "among"}
"""After these, "or" binds tightly: "renters with a car or a phone" are all renters."""


def _is_or(between: Sequence[str], following: Slot) -> bool:
    """Whether the words between two filters join them by "or".

    The "or" of "60 or more" belongs to the first filter's bound, and joins nothing. That of "under 25 or over 60"
    joins, since "over" leads the following bound.
    """
    at = 0
    while at < len(between):
        phrase = cues.phrase_at(between, at, cues.COMPARISONS)
        leads_next_bound = phrase is not None and at + len(phrase.split()) == len(between) and following.role != "="
        is_in_a_bound = phrase is not None and ((at == 0 and not leads_next_bound) or not phrase.startswith("or "))
        if between[at] == "or" and not is_in_a_bound:
            return True
        at += len(phrase.split()) if phrase and is_in_a_bound else 1
    return False


def formula_of(filters: Sequence[Sequence[Slot]], tokens: Sequence[Token], text: str) -> Formula:
    """The filters among `and`, `or` and brackets. Empty if they all simply hold together.

    Each item of `filters` holds those of one mention. `text` is what the tokens' places refer to.
    """
    spans = [slots[0].span or Span(0, 0) for slots in filters]
    gaps = [[token.text for token in tokens[first.end : second.start]] for first, second in pairwise(spans)]
    is_or = [_is_or(gap, following[0]) for gap, following in zip(gaps, filters[1:], strict=True)]
    if not any(is_or):
        return ()
    edges = [0, *(tokens[span.start].start for span in spans), len(text)]
    brackets = [[mark for mark in text[start:end] if mark in "()"] for start, end in pairwise(edges)]
    depths = list(accumulate(1 if mark == "(" else -1 for marks in brackets for mark in marks))
    if depths and min(depths) == depths[-1] == 0 and max(depths) <= limits.BRACKETS:
        return _with_typed_brackets(filters, is_or, brackets)
    return _as_english_groups_them(filters, is_or, gaps)


def _with_typed_brackets(filters: Sequence[Sequence[Slot]], is_or: list[bool], brackets: list[list[str]]) -> Formula:
    formula: list[Slot | str] = []
    joints = ["", *("or" if is_one else "and" for is_one in is_or), ""]
    for marks, joint, slots in zip(brackets, joints, [*filters, ()], strict=True):
        formula += [*")" * marks.count(")"), *filter(None, [joint]), *"(" * marks.count("(")]
        formula += ["(", *slots, ")"] if slots else []
    return tuple(formula)


def _as_english_groups_them(filters: Sequence[Sequence[Slot]], is_or: list[bool], gaps: list[list[str]]) -> Formula:
    """ "Or" binds tightest between values of one column, and after "with" or "either". Otherwise it binds as in SQL."""
    columns = [slots[0].column for slots in filters]
    ends = [0, *(at + 1 for at, is_one in enumerate(is_or) if is_one), len(columns)]
    sides = [set(columns[start:end]) for start, end in pairwise(ends)]
    # In "young renters or old owners", each side names the same columns, and is one whole alternative.
    repeats_columns = len(sides[0]) > 1 and all(side == sides[0] for side in sides)
    formula, is_in_a_choice = ["(", "(", *filters[0], ")"], False
    for at, gap in enumerate(gaps):
        is_same_column, term = columns[at] == columns[at + 1], ["(", *filters[at + 1], ")"]
        is_tight = is_or[at] and not repeats_columns and (is_same_column or is_in_a_choice)
        # "Renters and owners" are two values of one column, so either will do.
        is_another_value = not is_or[at] and is_same_column and filters[at][0].role == filters[at + 1][0].role == "="
        formula += ["or", *term] if is_tight or is_another_value else [")", "or" if is_or[at] else "and", "(", *term]
        if not is_or[at]:
            is_in_a_choice = "either" in gap or ("and" not in gap and not _OPEN_A_CHOICE.isdisjoint(gap))
    return *formula, ")"
