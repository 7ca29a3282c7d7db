"""How usual it is, in the training material, for an act to come with these kinds of slot."""

import math
from collections import Counter
from collections.abc import Mapping

from ..dialogue.requests import CASE_REFERENCES, CHANGES, COMPARISONS, Request

_ROLES_ALIKE = {"change": CHANGES, "bound": COMPARISONS, "case": CASE_REFERENCES}
_KINDS = {str(role): kind for kind, roles in _ROLES_ALIKE.items() for role in roles}
_SEVERAL, _A_RECITAL = 2, 5
_UNSEEN = 0.3


def habits_of(request: Request) -> list[str]:
    """What is counted: the act, its slots, the two together, and the act with each kind of slot."""
    kinds = Counter(_KINDS.get(slot.role, slot.role) for slot in request.slots)
    counted = (f"{kind}*{min(n, _SEVERAL) if n < _A_RECITAL else _A_RECITAL}" for kind, n in sorted(kinds.items()))
    act, slots = request.act.removesuffix(".recorded"), " ".join(counted)
    return [act, f":{slots}", f"{act}:{slots}", *(f"{act} {kind}" for kind in kinds)]


def usualness(request: Request, counts: Mapping[str, int]) -> tuple[float, ...]:
    """Logarithms of the counts. Of the act with each kind of slot, only the rarest."""
    act, slots, both, *pairs = (math.log(counts.get(habit, 0) + _UNSEEN) for habit in habits_of(request))
    return act / 4, slots / 4, both - slots, min(pairs, default=act) - act
