"""The top four reasons from a DataFrame in memory, on one thread, beside EBM's terms and SHAP's TreeExplainer."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow
import shap
from common import as_numbers, task_from_arguments, timed
from interpret.glassbox import ExplainableBoostingClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from whyrisk.explainers import Scorer, score

warnings.simplefilter("ignore")
pyarrow.set_cpu_count(1)
task = task_from_arguments(__doc__)
rows = task.features.sample(200_000, replace=True, random_state=0)
scorer = Scorer.of(task.classifier().fit(task.features, task.is_risky).model_)
ebm = ExplainableBoostingClassifier(outer_bags=1, n_jobs=1).fit(task.features, task.is_risky)
additive = ExplainableBoostingClassifier(outer_bags=1, n_jobs=1, interactions=0).fit(task.features, task.is_risky)
trees = shap.TreeExplainer(HistGradientBoostingClassifier(random_state=0).fit(as_numbers(task.features), task.is_risky))


def top_four(terms: np.ndarray) -> np.ndarray:
    return np.argsort(-terms, axis=1)[:, :4]


def microseconds(explain: Callable[[pd.DataFrame], object], cases: pd.DataFrame) -> float:
    with threadpool_limits(1):
        return 1e6 * min(timed(lambda: explain(cases))[1] for _ in range(5)) / len(cases)


ours = microseconds(lambda cases: score(scorer, cases), rows)
print(f"{'whyrisk':20} {ours:8.2f} µs a case")
for name, theirs in {
    "EBM's eval_terms": microseconds(lambda cases: top_four(ebm.eval_terms(cases)), rows),
    "EBM without pairs": microseconds(lambda cases: top_four(additive.eval_terms(cases)), rows),
    "SHAP's TreeExplainer": microseconds(lambda cases: top_four(trees.shap_values(cases)), as_numbers(rows[:2000])),
}.items():
    print(f"{name:20} {theirs:8.2f} µs a case, {theirs / ours:.1f} times as long")
