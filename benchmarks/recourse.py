"""Advice beside DiCE's on the same model and cases, and its number of changes beside brute force."""

import io
import warnings
from contextlib import redirect_stderr, redirect_stdout, suppress
from itertools import combinations

import dice_ml
import numpy as np
import pandas as pd
from common import task_from_arguments, timed

from whyrisk.explainers import Scorer, recourse
from whyrisk.explainers.moves import WAITS, after_waiting, moves
from whyrisk.explainers.scoring import Case

_MOST_CHANGES_TRIED = 4

warnings.simplefilter("ignore")
task = task_from_arguments(__doc__, cases={"type": int, "default": 100})
classifier = task.classifier().fit(task.features, task.is_risky)
model = classifier.model_


def declined(cutoff: float) -> pd.DataFrame:
    rows = task.features[classifier.predict_proba(task.features)[:, 1] > cutoff]
    return rows.sample(min(task.options.cases, len(rows)), random_state=0)


def fewest_by_brute_force(scorer: Scorer, case: Case) -> int | None:
    """Every set of columns, each at its safest allowed value, after every wait. None if more are needed."""
    safest = {}
    for name in model.leaves:
        limit = model.column[name].change or "any"
        if limit not in ("fixed", "wait") and (values := moves(model, name, case[name], limit).values):
            strengths = np.array([model.leaves[name].strength(value) for value in values])
            safest[name] = strengths.min() if model.risk_sign[name] > 0 else strengths.max()
    for total in range(1, _MOST_CHANGES_TRIED + 1):
        for months in (0, *WAITS):
            start = model.leaf_strengths({**case, **(after_waiting(model, case, months) if months else {})})
            groups = list(combinations(safest, total - bool(months)))
            tried = {n: np.array([safest[n] if n in group else start[n] for group in groups]) for n in model.leaves}
            if (model.logits(tried) <= scorer.cutoff_logit).any():
                return total
    return None


def against_brute_force(cutoff: float) -> None:
    scorer, agree, valid = Scorer.of(model, cutoff), [], []
    for _, row in declined(cutoff).iterrows():
        plans = recourse(scorer, case := scorer.case(row)).plans
        sizes = {plan.size for plan in plans}
        fewest = fewest_by_brute_force(scorer, case)
        agree.append(sizes == {fewest} if fewest else all(size > _MOST_CHANGES_TRIED for size in sizes))
        valid += [not scorer.verdict({**case, **{c.feature: c.value for c in plan.changes}}).risky for plan in plans]
    print(f"cut-off {cutoff}: {sum(agree)} of {len(agree)} cases agree with brute force;", end=" ")
    print(f"{sum(valid)} of {len(valid)} plans flip the decision")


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
    print(
        f"{name:8} mean {1000 * np.mean(seconds):7.1f} ms, median {1000 * np.median(seconds):7.1f} ms; "
        f"advice for {len(answered)} of {len(rows)}; {is_valid.mean():.0%} flip; "
        f"{is_within_limits.mean():.0%} keep to real values and the dictionary's directions; "
        f"{changed.sum(axis=1).mean():.2f} columns changed"
    )


def beside_dice() -> None:
    scorer, rows = Scorer.of(model), declined(0.5).dropna()
    cases = [scorer.case(row) for _, row in rows.iterrows()]
    advice, seconds = zip(*(timed(lambda case=case: recourse(scorer, case)) for case in cases), strict=True)
    ours = [
        pd.DataFrame([{**case, **{c.feature: c.value for c in plan.changes}} for plan in found.plans])
        for case, found in zip(cases, advice, strict=True)
    ]
    report("whyrisk", list(seconds), ours, rows)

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


against_brute_force(0.3)
against_brute_force(0.5)
beside_dice()
