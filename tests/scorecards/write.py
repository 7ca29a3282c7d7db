"""Writes this folder's files: scorecards as scorecardpy and optbinning give them, and their scores for invented cases.

They were written with scorecardpy 0.1.9.7, optbinning 1.0.0 and pandas 2.3, in an environment apart from the tests'.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import scorecardpy
from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression

folder, random, rows = Path(__file__).parent, np.random.default_rng(0), 600
inputs = pd.DataFrame(
    {
        "balance": np.where(
            random.random(rows) < 0.2, random.choice([-9999, -8888], rows), random.integers(0, 90, rows) * 100
        ),
        "usage": np.where(random.random(rows) < 0.1, np.nan, random.integers(0, 1000, rows) / 1000),
        "home": random.choice(["rent", "own", "for free", "parent's, shared"], rows),
    }
)
logit = inputs.balance.clip(0) / 4000 + 2 * inputs.usage.fillna(0.9) + (inputs.home == "rent") - 2.5
logit += (inputs.balance == -9999) - 1.5 * (inputs.balance == -8888)
cases = inputs.assign(bad=(random.random(rows) < 1 / (1 + np.exp(-logit))).astype(int))

bins = scorecardpy.woebin(cases, "bad", special_values={"balance": [-9999, -8888]}, bin_num_limit=3, no_cores=1)
weights = scorecardpy.woebin_ply(cases, bins, no_cores=1).drop(columns="bad")
card = scorecardpy.scorecard(bins, LogisticRegression().fit(weights, cases.bad), weights.columns)
pd.concat(card).to_csv(folder / "scorecardpy.csv", index=False)
cases["scorecardpy"] = scorecardpy.scorecard_ply(cases, card).score

for name, codes in (("optbinning", [-9999, -8888]), ("optbinning_named", {"no file": -9999, "closed": [-8888]})):
    process = BinningProcess(list(inputs), max_n_bins=3, binning_fit_params={"balance": {"special_codes": codes}})
    scale = {"pdo": 50, "odds": 19, "scorecard_points": 600}
    card = Scorecard(process, LogisticRegression(), scaling_method="pdo_odds", scaling_method_params=scale)
    card.fit(inputs, cases.bad, metric_special="empirical", metric_missing="empirical")
    card.table().to_csv(folder / f"{name}.csv")
    cases[name] = card.score(inputs).round(3)
cases.to_csv(folder / "cases.csv", index=False)
