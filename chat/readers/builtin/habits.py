"""How usual it is, in the training material, for an act to come with these kinds of slot."""

import math
from collections import Counter
from collections.abc import Mapping

from ...dialogue.requests import CASE_REFERENCES, CHANGES, COMPARISONS, Request

_ROLES_ALIKE = {"change": CHANGES, "bound": COMPARISONS, "case": CASE_REFERENCES}
_KINDS = {str(role): kind for kind, roles in _ROLES_ALIKE.items() for role in roles}
_SEVERAL, _MANY = 2, 5
_UNSEEN = 0.3
"""Added to every count, so that what the material never has is rare and not impossible."""


def habits_of(request: Request) -> list[str]:
    """What is counted: the act, its slots, the two together, and the act with each kind of slot."""
    kinds = Counter(_KINDS.get(slot.role, slot.role) for slot in request.slots)
    slots = " ".join(f"{kind}*{min(n, _SEVERAL) if n < _MANY else _MANY}" for kind, n in sorted(kinds.items()))
    return [request.act, f":{slots}", f"{request.act}:{slots}", *(f"{request.act} {kind}" for kind in kinds)]


def usualness(request: Request, counts: Mapping[str, int]) -> dict[str, float]:
    """Features for the ranker, from the logarithms of those counts."""
    act, slots, both, *pairs = (math.log(counts.get(habit, 0) + _UNSEEN) for habit in habits_of(request))
    return {
        "the act is usual": act / 4,
        "the slots are usual": slots / 4,
        "the act is usual with these slots": both - slots,
        "its rarest slot is usual with the act": min(pairs, default=act) - act,
    }
