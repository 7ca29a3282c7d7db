"""Whether the reasons for high-risk cases are true, by swapping in each column's values from 1,000 random rows."""

import numpy as np
from common import task_from_arguments

from whyrisk.explainers import Scorer, score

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
    harm[name] = own_risks - np.median(classifier.predict_proba(swapped)[:, 1].reshape(len(high), -1), axis=1)

is_true, leads = [], []
for case, (_, row) in enumerate(high.filter(like="reason_").iterrows()):
    is_true += [harm[name][case] > 0 for name in row.dropna()]
    leads.append(row.iloc[0] in sorted(harm, key=lambda name: -harm[name][case])[:2])
print(f"{np.mean(is_true):.1%} of {len(is_true):,} reasons are true")
print(f"in {np.mean(leads):.1%} of {len(leads):,} cases the first is one of the two most harmful columns")
