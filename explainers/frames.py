"""Scoring a DataFrame, by a model or by a policy."""

from collections.abc import Iterable

import pandas as pd

from ..models.base.errors import warn
from ..models.cases.scales import accepted_columns
from ..models.cases.typed import CaseReader
from ..models.policy.cases import PolicyReader
from ..models.policy.columns import known_names
from ..models.policy.file import PolicyFile
from ..models.policy.policy import Policy
from ..models.tables.reader import table_of
from .bulk import scores
from .policy_scores import policy_scores, rulings, scorer_of
from .scoring import PolicyScorer, Scorer


def score(
    scorer: Scorer | PolicyFile, table: pd.DataFrame, reasons: int = 4, accept: str | Iterable[str] = ()
) -> pd.DataFrame:
    """The columns that `whyrisk score` writes, with the table's index. A loaded policy may stand for the scorer.

    Values that look to be on another scale are an error, unless `accept` names their column.
    """
    scorer = Scorer.of(scorer) if isinstance(scorer, PolicyFile) else scorer
    if not isinstance(scorer, PolicyScorer):
        reader = CaseReader(
            scorer.model, warn, accepted=accepted_columns(scorer.model.inputs, accept), scored_only=True
        )
        [cases] = reader.chunks([table_of(table, scorer.model.column)])
        return scores(scorer, cases, reasons).to_pandas().set_axis(table.index)
    cells, reference = table_of(table, known_names(scorer.policy)), scorer.chosen_reference
    policy = Policy(scorer.policy, cells, only_deciding=True)
    [cases] = PolicyReader.of(policy, warn, accepted_columns(policy.scored, accept), scored_only=True).chunks([cells])
    ruled = rulings(policy, lambda version: scorer_of(policy, version, reference, lambda: cases), cases, reasons)
    return policy_scores(policy, ruled, cases).to_pandas().set_axis(table.index)
