"""Advice beside DiCE's on the same model and cases."""

import io
import warnings
from contextlib import redirect_stderr, redirect_stdout, suppress

import dice_ml
import numpy as np
import pandas as pd
from common import task_from_arguments, timed

from whyrisk.explainers import Scorer, recourse

warnings.simplefilter("ignore")
task = task_from_arguments(__doc__, cases={"type": int, "default": 100})
classifier = task.classifier().fit(task.features, task.is_risky)
model = classifier.model_


def declined(cutoff: float) -> pd.DataFrame:
    rows = task.features[classifier.predict_proba(task.features)[:, 1] > cutoff]
    return rows.sample(min(task.options.cases, len(rows)), random_state=0)


def report(name: str, seconds: list[float], advised: list[pd.DataFrame], rows: pd.DataFrame) -> None:
    answered = [(plans, row) for plans, (_, row) in zip(advised, rows.iterrows(), strict=True) if len(plans)]
    plans = pd.concat([plans for plans, _ in answered])
    changed = pd.concat([found.ne(row) & found.notna() for found, row in answered])
    is_valid = ~classifier.predict(plans)
    is_within_limits = np.ones(len(plans), bool)
    before = pd.DataFrame([row for found, row in answered for _ in range(len(found))])
    for column in (model.column[name] for name in model.leaves if model.column[name].is_numeric):
        new, old = plans[column.name].to_numpy(float), before[column.name].to_numpy(float)
        is_barred = {"down": new > old, "up": new < old, "wait": new < old}.get(column.change or "", False)
        is_unreal = ~column.quantities(new) | (new < model.profiles[column.name].low)
        is_within_limits &= ~(changed[column.name].to_numpy() & (is_barred | is_unreal))
    for computed, parents in model.formulas.parents.items():
        follows = model.formulas.computed(computed, {parent: plans[parent].to_numpy(float) for parent in parents})
        is_kept = np.abs(plans[computed].to_numpy(float) - follows) <= model.profiles[computed].step
        is_within_limits &= is_kept | ~changed[[computed, *parents]].any(axis=1).to_numpy()
    print(
        f"{name:8} mean {1000 * np.mean(seconds):7.1f} ms, median {1000 * np.median(seconds):7.1f} ms; "
        f"advice for {len(answered)} of {len(rows)}; {is_valid.mean():.0%} flip; "
        f"{is_within_limits.mean():.0%} keep to real values, directions and formulas; "
        f"{changed.sum(axis=1).mean():.2f} columns changed"
    )


def beside_dice() -> None:
    scorer, rows = Scorer.of(model), declined(0.5).dropna()
    cases = [scorer.case(row) for _, row in rows.iterrows()]
    advice, seconds = zip(
        *(timed(lambda case=case: recourse(scorer, case, margin=model.margin)) for case in cases), strict=True
    )
    ours = [
        pd.DataFrame([{**case, **{c.feature: c.value for c in (*plan.changes, *plan.follows)}} for plan in found.plans])
        for case, found in zip(cases, advice, strict=True)
    ]
    report("whyrisk", list(seconds), ours, rows)
    exhaustive = sum(found.is_exhaustive for found in advice)
    print(f"{'':8} slowest {1000 * max(seconds):.0f} ms; {exhaustive} searches were exhaustive", flush=True)

    numeric = list(task.features.select_dtypes("number"))
    plain = {name: object for name in task.features if name not in numeric}
    known = task.features.astype(plain).assign(risky=task.is_risky.astype(int)).dropna()
    data = dice_ml.Data(dataframe=known, continuous_features=numeric, outcome_name="risky")
    dice = dice_ml.Dice(data, dice_ml.Model(model=classifier, backend="sklearn"), method="random")
    free = [name for name in task.features if model.column[name].change != "fixed"]

    def ask_dice(row: pd.DataFrame) -> pd.DataFrame:
        with (
            suppress(Exception),
            redirect_stdout(out := io.StringIO()),
            redirect_stderr(out),
        ):
            found = dice.generate_counterfactuals(row, 3, desired_class=0, features_to_vary=free, random_seed=0)
            return found.cf_examples_list[0].final_cfs_df[list(task.features)]
        return pd.DataFrame()  # DiCE raises where it finds nothing.

    queries = [rows.astype(plain).iloc[[at]] for at in range(len(rows))]
    theirs, seconds = zip(*(timed(lambda row=row: ask_dice(row)) for row in queries), strict=True)
    report("DiCE", list(seconds), list(theirs), rows)


beside_dice()
