"""How much AUC comes from rows that have a near twin: folds at random, against folds that keep twins together."""

import numpy as np
from common import as_numbers, task_from_arguments
from scipy.sparse.csgraph import connected_components
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_val_score
from sklearn.neighbors import NearestNeighbors

task = task_from_arguments(
    __doc__, alike={"help": "the columns that twins share"}, radius={"type": float, "default": 0.1}
)
numbers = as_numbers(task.features)
ranks = numbers[task.options.alike.split(",") if task.options.alike else list(numbers)].rank(pct=True).fillna(-0.5)
near = NearestNeighbors(n_neighbors=1, radius=task.options.radius).fit(ranks)
count, groups = connected_components(near.radius_neighbors_graph())
agreeing = np.mean(task.is_risky[near.kneighbors(return_distance=False)[:, 0]] == task.is_risky)
print(f"{len(ranks):,} rows in {count:,} groups; {agreeing:.0%} have the outcome of their nearest neighbour")
peers = {
    "whyrisk": (task.classifier(), task.features),
    "HistGradientBoosting": (HistGradientBoostingClassifier(random_state=0), numbers),
}
for name, (model, table) in peers.items():
    kinds = ((StratifiedKFold, None), (StratifiedGroupKFold, groups))
    mixed, apart = (
        cross_val_score(
            model, table, task.is_risky, groups=groups, cv=kind(5, shuffle=True, random_state=0), scoring="roc_auc"
        ).mean()
        for kind, groups in kinds
    )
    print(f"{name:22} AUC {mixed:.3f} at random, {apart:.3f} with twins together")
