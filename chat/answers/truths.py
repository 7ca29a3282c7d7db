"""The yes or no to each claim that a question may make, such as `passes` in "would she pass?".

Order matters: the reply starts with the answer to the first claim here that the question makes.
`claims` in language/cues.yml lists the words that make each claim.
"""

from typing import Literal

from ...explainers.contrast import Contrast
from ...explainers.scoring import Side

Truth = Literal["yes", "no", "hardly", "partly"]
Truths = dict[str, Truth]
_A_POINT = 0.01
"""One percentage point of risk. A smaller move "hardly" counts, unless it changes the decision."""


def truth(holds: object) -> Truth:
    return "yes" if holds else "no"


def of_a_risk(is_risky: bool) -> Truths:
    """Under a policy, these differ from passing and failing."""
    return {"high_risk": truth(is_risky), "low_risk": truth(not is_risky)}


def of_a_decision(is_risky: bool) -> Truths:
    """Replies to "does she fail?", "does she pass?" and "is her income enough?"."""
    return {
        **of_a_risk(is_risky),
        "fails": truth(is_risky),
        "passes": truth(not is_risky),
        "enough": truth(not is_risky),
    }


def of_a_change(before: float, after: float, was_risky: bool, is_risky: bool) -> Truths:
    """Replies about a what-if, from the risks before and after it.

    "Does that change the decision?" claims `flips`, "would it help?" `for`, and "would it hurt?" `against`.
    """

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
    """Replies about one factor, as to "is it because of her age?" or "is her age against her?".

    `side` is the way that the factor's share points, and `deciding` the way that the decision went. `size` is `none`,
    `trivial` or `real`. `idle` is the denial of `matters`, as in "why does her age not count?".
    """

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
        **({} if size != "none" else {"flips": matters}),  # A share alone does not show that it could flip it.
        "idle": truth(size != "real"),
    }


def of_a_feature(found: Contrast, deciding: Side) -> Truths:
    """The replies of `of_a_share` for a column and, for a number, those to "is it too high?" or "too low?".

    A value is too high if it counts against a high-risk case and is above the safer value in `found.instead`.
    """
    shared = of_a_share(None if found.is_best else found.side, found.size, deciding)
    if not isinstance(found.value, float) or (found.side == "risky" and found.instead is None):
        return shared
    is_above = found.instead is not None and found.value > float(found.instead.value or 0)
    at_fault = shared["against"] if deciding == "risky" else "no"
    return {"too_high": at_fault if is_above else "no", "too_low": "no" if is_above else at_fault, **shared}
