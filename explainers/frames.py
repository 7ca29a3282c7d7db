"""Scoring a DataFrame, by a model or by a policy."""

import pandas as pd

from ..models.base.errors import warn
from ..models.cases.typed import cases_in_memory
from ..models.policy.cases import PolicyReader
from ..models.policy.columns import known_names
from ..models.policy.file import PolicyFile
from ..models.policy.policy import Policy
from ..models.tables.reader import table_of
from .bulk import scores
from .policy_scores import policy_scores, rulings, scorer_of
from .scoring import PolicyScorer, Scorer


def score(scorer: Scorer | PolicyFile, table: pd.DataFrame, reasons: int = 4) -> pd.DataFrame:
    """The columns that `whyrisk score` writes, with the table's index. A loaded policy may stand for the scorer."""
    scorer = Scorer.of(scorer) if isinstance(scorer, PolicyFile) else scorer
    if not isinstance(scorer, PolicyScorer):
        found = scores(scorer, cases_in_memory(scorer.model, table, warn, scored_only=True), reasons)
        return found.to_pandas().set_axis(table.index)
    cells, reference = table_of(table, known_names(scorer.policy)), scorer.chosen_reference
    policy = Policy(scorer.policy, cells, only_deciding=True)
    cases = PolicyReader.of(policy, warn, frozenset(), scored_only=True).whole([cells])
    ruled = rulings(policy, lambda version: scorer_of(policy, version, reference, lambda: cases), cases, reasons)
    return policy_scores(policy, ruled, cases).to_pandas().set_axis(table.index)
