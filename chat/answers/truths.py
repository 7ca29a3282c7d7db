"""The yes or no to each claim that a question may make, such as `passes` in "would she pass?".

Order matters: the reply starts with the answer to the first claim here that the question makes.
"""

from typing import Literal

from ...explainers.contrast import Contrast
from ...explainers.scoring import Side

Truth = Literal["yes", "no", "hardly"]
Truths = dict[str, Truth]
_A_POINT = 0.01


def truth(holds: object) -> Truth:
    return "yes" if holds else "no"


def of_a_decision(is_risky: bool) -> Truths:
    return {"fails": truth(is_risky), "passes": truth(not is_risky), "enough": truth(not is_risky)}


def of_a_change(before: float, after: float, was_risky: bool, is_risky: bool) -> Truths:
    def moved(by: float) -> Truth:
        return "no" if by <= 0 else "yes" if by >= _A_POINT or was_risky != is_risky else "hardly"

    return {
        **of_a_decision(is_risky),
        "flips": truth(was_risky != is_risky),
        "for": moved(before - after),
        "against": moved(after - before),
        "matters": moved(abs(after - before)),
    }


def of_a_share(side: Side | None, size: str, deciding: Side) -> Truths:
    def on(wanted: Side) -> Truth:
        return "no" if side != wanted else "yes" if size == "real" else "hardly"

    matters: Truth = "yes" if size == "real" else "hardly" if size == "trivial" else "no"
    return {
        "because": on(deciding),
        "against": on("risky"),
        "bad": on("risky"),
        "for": on("safe"),
        "good": on("safe"),
        "matters": matters,
        "flips": matters,
        "idle": truth(size != "real"),
    }


def of_a_feature(found: Contrast, deciding: Side) -> Truths:
    shared = of_a_share(found.side, found.size, deciding)
    if not isinstance(found.value, float) or (found.side == "risky" and found.instead is None):
        return shared
    is_above = found.instead is not None and found.value > float(found.instead.value or 0)
    too = shared["against"] if deciding == "risky" else "no"
    return {"too_high": too if is_above else "no", "too_low": "no" if is_above else too, **shared}
