"""The roles that the tagger gives to words, and the scopes that it gives to requests.

chat/training/README.md says what each means. A role with `@` is about the model's results or a period, not a column.
"""

from typing import get_args

from ...commands.arguments import Scope
from ...dialogue.requests import COMPARISONS

NAMING = ("topic", "not", "only", "by", "@reason")
"""The words name a column or a concept."""
DIFFERENCES = ("up", "down", "times")
VALUING = ("set", *COMPARISONS)
"""The words give a value of a column."""
LINKED = (*NAMING, "is", *DIFFERENCES, *VALUING)
"""The words must be linked to something in the table."""
BREAKDOWNS = ("@by_risk", "@by_reason", "@by_period", "@by_outcome", "@by_rule", "@by_version")
OF_RESULTS = ("@risk<", "@risk>", "@period", "@referred", "@override", "@rule", "@version", *BREAKDOWNS)
MODIFIERS = ("@edge", "@worse", "@better")
"""The words say more of a breakdown or a filter beside them."""
AIMS = ("@cutoff", "@cutoff_up", "@cutoff_down", "@approve", "@decline", "@bad", "@recall", "@cost", "@aim")
"""The figure in a question about cut-offs."""
ROLES = (
    "", *LINKED, *OF_RESULTS, *MODIFIERS, *AIMS,
    "@wait", "old", "high", "low", "bad", "good", "case", "next", "back", "first", "earlier", "top", "nth",
)  # fmt: skip
SCOPES: tuple[Scope, ...] = get_args(Scope)
