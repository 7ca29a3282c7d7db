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
OF_RESULTS = ("@risk<", "@risk>", "@by_risk", "@by_reason")
AIMS = ("@cutoff", "@cutoff_up", "@cutoff_down", "@approve", "@decline", "@bad", "@cost", "@aim")
"""The figure in a question about cut-offs."""
ROLES = (
    "", *LINKED, *OF_RESULTS, *AIMS,
    "@period", "old", "high", "low", "bad", "good", "case", "next", "back", "first", "earlier", "top", "nth",
)  # fmt: skip
SCOPES: tuple[Scope, ...] = get_args(Scope)
