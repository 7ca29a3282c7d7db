"""Wrapped models: the time to a "why?", and advice beside DiCE's and brute force."""

import io
import warnings
from contextlib import redirect_stderr, redirect_stdout, suppress
from itertools import combinations

import dice_ml
import lightgbm
import numpy as np
import pandas as pd
from common import as_numbers, task_from_arguments, timed
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from whyrisk.chat import Conversation
from whyrisk.explainers import Scorer, recourse
from whyrisk.models import wrap

_COLUMNS, _VALUES_OF_BRUTE_FORCE = 20, 25

warnings.simplefilter("ignore")
task = task_from_arguments(__doc__, cases={"type": int, "default": 30})
table = as_numbers(task.features).iloc[:, :_COLUMNS]
booster = lightgbm.LGBMClassifier(n_estimators=300, verbose=-1).fit(table, task.is_risky)
forest = make_pipeline(SimpleImputer(), RandomForestClassifier(random_state=0)).fit(table, task.is_risky)
scorer = Scorer.of(wrap(booster, table))
declined = table[booster.predict(table)].dropna().sample(task.options.cases, random_state=0)


def time_to_why(name: str, classifier: object) -> None:
    opening, wrapping = timed(lambda: Conversation(classifier, cases=table))
    opening.resumed().ask("hello")  # Loads the encoder.
    seconds = []
    for row in declined.index:
        (chat := opening.resumed()).ask(f"/open {row + 1}")
        seconds.append(chat.ask("why?").seconds)
    median, most = 1000 * np.median(seconds), 1000 * max(seconds)
    print(f'{name}: wrapped in {wrapping:.1f} s; "why?" in {median:.0f} ms, at most {most:.0f}')


def fewest_by_brute_force(row: pd.Series) -> int:
    """1 or 2 if so many changes flip it, at each column's percentiles; otherwise 3."""
    values = {n: np.unique(table[n].quantile(np.linspace(0, 1, _VALUES_OF_BRUTE_FORCE), "nearest")) for n in table}
    for size in (1, 2):
        for names in combinations(table, size):
            grid = np.array(np.meshgrid(*map(values.get, names))).reshape(size, -1).T
            trials = np.tile(row.to_numpy(), (len(grid), 1))
            trials[:, table.columns.get_indexer(names)] = grid
            if (booster.booster_.predict(trials) <= 0.5).any():
                return size
    return 3


def advice() -> None:
    known = table.assign(risky=task.is_risky.astype(int)).dropna()
    data = dice_ml.Data(dataframe=known, continuous_features=list(table), outcome_name="risky")
    dice = dice_ml.Dice(data, dice_ml.Model(model=booster, backend="sklearn"), method="random")

    def sizes_from_dice(row: pd.Series) -> list[int]:
        with suppress(Exception), redirect_stdout(out := io.StringIO()), redirect_stderr(out):
            found = dice.generate_counterfactuals(row.to_frame().T, 3, desired_class=0, random_seed=0)
            return (
                (~np.isclose(found.cf_examples_list[0].final_cfs_df[list(table)].astype(float), row))
                .sum(axis=1)
                .tolist()
            )
        return []  # DiCE raises where it finds nothing.

    def our_sizes(row: pd.Series) -> list[int]:
        return [plan.size for plan in recourse(scorer, row.to_dict()).plans]

    found = {}
    for name, adviser in (("whyrisk", our_sizes), ("DiCE", sizes_from_dice)):
        sizes, seconds = zip(*(timed(lambda r=row, a=adviser: a(r)) for _, row in declined.iterrows()), strict=True)
        found[name] = np.array([min(plans, default=99) for plans in sizes])
        median, most, changes = 1000 * np.median(seconds), 1000 * max(seconds), np.concatenate(sizes).mean()
        advised = f"advice for {sum(map(bool, sizes))} of {len(sizes)}"
        print(f"{name:8} median {median:.0f} ms, at most {most:.0f}; {advised}; {changes:.2f} changes")
    print(f"More changes than DiCE's shortest plan: {(found['whyrisk'] > found['DiCE']).sum()} cases")
    fewest = np.array([fewest_by_brute_force(row) for _, row in declined.iterrows()])
    is_longer = (found["whyrisk"] > fewest)[fewest < 3]
    print(f"More than brute force: {is_longer.sum()} of the {len(is_longer)} that need one or two")


time_to_why("LightGBM", booster)
time_to_why("A random forest", forest)
advice()
