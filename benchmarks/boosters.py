"""A booster's shares and a whole `score`, beside its library's contributions and Woodelf, in CPU time on one thread."""

import os
import tempfile
import time
from argparse import BooleanOptionalAction
from collections.abc import Callable
from contextlib import chdir
from statistics import median
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from common import WHYRISK, as_numbers, run, task_from_arguments
from threadpoolctl import threadpool_limits
from woodelf import WoodelfExplainer

from whyrisk.models import load

_COLUMNS, _TREES = 20, 300

os.environ["OMP_NUM_THREADS"] = "1"
threadpool_limits(1)
task = task_from_arguments(
    __doc__,
    library={"choices": ["lightgbm", "xgboost"], "default": "lightgbm"},
    leaves={"type": int, "help": "of a tree; by default the library's"},
    rows={"type": int, "default": 100_000},
    compared={"type": int, "help": "time the library on so many rows only, and scale that up"},
    rounds={"type": int, "default": 3},
    woodelf={"action": BooleanOptionalAction, "default": True},
)
options, sample = task.options, as_numbers(task.features).iloc[:, :_COLUMNS]
# Repeated rows and columns that go together would make the tables small, so each cell is drawn by itself.
chance = np.random.default_rng(0)
table = pd.DataFrame({name: chance.choice(sample[name], options.rows) for name in sample})

if options.library == "lightgbm":
    shape = {"num_leaves": options.leaves, "min_child_samples": 10, "learning_rate": 0.03} if options.leaves else {}
    fitted = lightgbm.LGBMClassifier(n_estimators=_TREES, verbose=-1, n_jobs=1, **shape).fit(sample, task.is_risky)
    booster, file = fitted.booster_, "booster.txt"
else:
    shape = {"max_leaves": options.leaves, "max_depth": 0, "grow_policy": "lossguide"} if options.leaves else {}
    fitted = xgboost.XGBClassifier(n_estimators=_TREES, n_jobs=1, **shape).fit(sample, task.is_risky)
    booster, file = fitted.get_booster(), "booster.json"


def by_the_library(rows: pd.DataFrame) -> np.ndarray:
    if isinstance(booster, lightgbm.Booster):
        return booster.predict(rows, pred_contrib=True, num_threads=1)[:, :-1]
    return booster.predict(xgboost.DMatrix(rows), pred_contribs=True)[:, :-1]


def cpu_timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    started = time.process_time()
    return work(*arguments), time.process_time() - started


with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
    booster.save_model(file)
    for name, rows in {"sample.csv": sample, "table.csv": table}.items():
        rows.to_csv(name, index=False, float_format="%.15g")
    missing = ["--missing", "none"] * (options.library == "xgboost")
    run([*WHYRISK, "wrap", file, "sample.csv", "--predicts", "risky", *missing, "-o", "model.json"])
    compared, cells = table[: options.compared], {name: table[name].to_numpy() for name in table}
    commands, ours, woodelfs, library = [], [], [], []
    # They take turns, so that a change in the machine's load falls on all. The library does a part in each round.
    for part in np.array_split(range(len(compared)), options.rounds):
        commands.append(run([*WHYRISK, "score", "model.json", "table.csv", "-o", "scores.csv", "--reasons", "4"]))
        ours.append(cpu_timed(load("model.json").contributions, cells))
        if options.woodelf:
            woodelfs.append(cpu_timed(lambda: WoodelfExplainer(booster).shap_values(table, verbose=False)))
        library.append(cpu_timed(by_the_library, compared.iloc[part]))

expected = np.concatenate([shares for shares, _ in library])
library_seconds = sum(seconds for _, seconds in library) * len(table) / len(compared)
print(f"The library's contributions: {library_seconds:.1f} s, from {len(compared):,} rows")
seconds, megabytes = median(one.cpu_seconds for one in commands), max(one.megabytes for one in commands)
print(f"score --reasons 4: {seconds:.2f} s, {megabytes:.0f} MB; {library_seconds / seconds:.1f} times as fast")
our_seconds = median(seconds for _, seconds in ours)
for name, runs in [("Our", ours), ("Woodelf's", woodelfs)][: 1 + options.woodelf]:
    seconds, error = median(seconds for _, seconds in runs), np.abs(runs[0][0][: len(expected)] - expected).max()
    print(f"{name} shares, with set-up: {seconds:.2f} s, {seconds / our_seconds:.1f} times ours; off by {error:.1e}")
