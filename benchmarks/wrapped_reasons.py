"""Whether a wrapped model's sampled reasons are true, by the method of reasons.py, on a random forest."""

import warnings

import numpy as np
from common import as_numbers, task_from_arguments
from scipy.special import logit
from sklearn.ensemble import RandomForestClassifier

from whyrisk.explainers import Scorer
from whyrisk.explainers.population import PRINCIPAL_REASONS
from whyrisk.explainers.shares import principal
from whyrisk.models import wrap

warnings.simplefilter("ignore")
task = task_from_arguments(__doc__, cases={"type": int, "default": 150})
table = as_numbers(task.features)
forest = RandomForestClassifier(30, min_samples_leaf=20, random_state=0).fit(table, task.is_risky)
scorer, risks = Scorer.of(wrap(forest, table)), forest.predict_proba(table)[:, 1]
high = table[risks > 0.5].sample(min(task.options.cases, (risks > 0.5).sum()), random_state=0)
donors = table.sample(300, replace=True, random_state=0)
copies = high.loc[high.index.repeat(len(donors))]

harm = {}
for name in table:
    swapped = copies.assign(**{name: np.tile(donors[name], len(high))})
    harm[name] = risks[high.index] - forest.predict_proba(swapped)[:, 1].reshape(len(high), -1).mean(axis=1)

is_true, is_named = [], []
for at, (_, row) in enumerate(high.iterrows()):
    stated = [reason.node for reason in principal(scorer, scorer.case(row))[:PRINCIPAL_REASONS]]
    is_true += [harm[name][at] > 0 for name in stated]
    is_named += [name in stated for name in sorted(harm, key=lambda name: -harm[name][at])[:2] if harm[name][at] > 0]
print(f"{np.mean(is_true):.1%} of {len(is_true):,} stated reasons are true")
print(f"{np.mean(is_named):.1%} of the {len(is_named):,} two largest harms are named")
mean_logit = logit(risks.clip(1e-3, 1 - 1e-3)).mean()
print(f"The average case's logit is {scorer.reference_verdict.logit:.3f}, and the sample's mean {mean_logit:.3f}")
