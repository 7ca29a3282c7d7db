"""Whether the reasons for high-risk cases are true, by swapping in each column's values from 1,000 random rows."""

import numpy as np
from common import task_from_arguments

from whyrisk.explainers import Scorer, score
from whyrisk.explainers.population import PRINCIPAL_REASONS
from whyrisk.explainers.shares import principal

task = task_from_arguments(__doc__, cases={"type": int, "default": 300})
classifier = task.classifier().fit(task.features, task.is_risky)
scores = score(Scorer.of(classifier.model_), task.features)
high = scores[scores.decision == "high"]
high = high.sample(min(task.options.cases, len(high)), random_state=0)
donors = task.features.sample(1000, replace=len(task.features) < 1000, random_state=0).reset_index(drop=True)
copies = task.features.loc[high.index.repeat(len(donors))].reset_index(drop=True)
own_risks = classifier.predict_proba(task.features.loc[high.index])[:, 1]

harm = {}
for name in task.features:
    swapped = copies.assign(**{name: donors[name].iloc[np.tile(donors.index, len(high))].array})
    harm[name] = own_risks - classifier.predict_proba(swapped)[:, 1].reshape(len(high), -1).mean(axis=1)

is_true, is_named, scorer = [], [], Scorer.of(classifier.model_)
for at, (_, row) in enumerate(task.features.loc[high.index].iterrows()):
    stated = [reason.node for reason in principal(scorer, scorer.case(row))[:PRINCIPAL_REASONS]]
    is_true += [harm[name][at] > 0 for name in stated]
    is_named += [name in stated for name in sorted(harm, key=lambda name: -harm[name][at])[:2] if harm[name][at] > 0]
print(f"{np.mean(is_true):.1%} of {len(is_true):,} stated reasons are true")
print(f"{np.mean(is_named):.1%} of the {len(is_named):,} two largest harms are named")
