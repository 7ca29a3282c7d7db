"""Models as lenders make them, each by its own library, on an invented table."""

from functools import cache

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType, StringTensorType
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

NUMBERS, WORDS = ["monthly income", "loan amount", "late payments", "card usage"], ["home", "job"]
SCALE = "600,19,50"
CARD = pd.DataFrame(
    [
        ("basepoints", None, 450),
        ("monthly income", "[-inf,2500.0)", -40),
        ("monthly income", "[2500.0,4500.0)", 0),
        ("monthly income", "[4500.0,inf)", 45),
        ("loan amount", "[-inf,9000.0)", 30),
        ("loan amount", "[9000.0,inf)", -35),
        ("late payments", "[-inf,1.0)", 25),
        ("late payments", "[1.0,3.0)", -10),
        ("late payments", "[3.0,inf)", -55),
        ("card usage", "[-inf,60.5)%,%missing", 12),
        ("card usage", "[60.5,inf)", -20),
        ("home", "own%,%for free", 20),
        ("home", "rent", -30),
    ],
    columns=["variable", "bin", "points"],
)


@cache
def lending(rows=800):
    chance = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "ref": [f"R{number:04}" for number in range(1, rows + 1)],
            "monthly income": chance.integers(8, 70, rows) * 100,
            "loan amount": chance.integers(2, 40, rows) * 500,
            "late payments": chance.poisson(1.2, rows),
            "card usage": np.where(chance.random(rows) < 0.15, np.nan, chance.integers(0, 1000, rows) / 10),
            "home": chance.choice(["rent", "own", "for free"], rows),
            "job": chance.choice(["clerk", "Manager", "self employed", "?"], rows),
        }
    )
    burden = table["loan amount"] / table["monthly income"]
    logit = -2.6 + 0.3 * burden * (1 + (table.home == "rent")) + 0.5 * table["late payments"]
    logit += table["card usage"].fillna(90) / 80 + 0.8 * (table.job == "?") - 0.6
    return table.assign(outcome=np.where(chance.random(rows) < 1 / (1 + np.exp(-logit)), "bad", "good"))


def inputs(table=None):
    """As boosters take them, with the categories of the whole table."""
    kinds = {name: lending()[name].astype("category").dtype for name in WORDS}
    return (lending() if table is None else table)[NUMBERS + WORDS].astype(kinds)


def is_bad():
    return (lending().outcome == "bad").astype(int)


def light(y=None, **settings):
    settings = {"n_estimators": 30, "num_leaves": 8, "verbose": -1, "n_jobs": 1} | settings
    return lightgbm.LGBMClassifier(**settings).fit(inputs(), is_bad() if y is None else y)


def extreme(**settings):
    settings = {"n_estimators": 20, "max_depth": 3, "enable_categorical": True, "n_jobs": 1} | settings
    return xgboost.XGBClassifier(**settings)


def pipeline(last=None):
    encoding = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), NUMBERS), (OneHotEncoder(handle_unknown="ignore"), WORDS)
    )
    return make_pipeline(encoding, LogisticRegression() if last is None else last)


def forest():
    return pipeline(RandomForestClassifier(10, min_samples_leaf=4, random_state=0))


def as_onnx(fitted, **options):
    kinds = [(name, (FloatTensorType if name in NUMBERS else StringTensorType)([None, 1])) for name in NUMBERS + WORDS]
    return to_onnx(fitted, initial_types=kinds, **options)


def points(table):
    """The scorecard, worked out apart from whyrisk's reading of it."""
    return (
        450
        + np.select([table["monthly income"] < 2500, table["monthly income"] < 4500], [-40, 0], 45)
        + np.where(table["loan amount"] < 9000, 30, -35)
        + np.select([table["late payments"] < 1, table["late payments"] < 3], [25, -10], -55)
        + np.where(table["card usage"] >= 60.5, -20, 12)
        + np.where(table.home == "rent", -30, 20)
    )


def formula(table):
    return 1 / (1 + np.exp(2 - 0.4 * table["loan amount"] / table["monthly income"] - 0.5 * table["late payments"]))


@cache
def made(kind):
    """The model as `wrap` takes it, and a function from a table to its own library's risks."""
    if kind == "scorecard":
        return CARD, lambda table: 1 / (1 + 19 * 2 ** ((points(table) - 600) / 50))
    if kind == "function":
        return formula, lambda table: formula(table).to_numpy()
    if kind in ("lightgbm", "xgboost"):
        booster = light() if kind == "lightgbm" else extreme().fit(inputs(), is_bad())
        return booster, lambda table: booster.predict_proba(inputs(table))[:, 1]
    fitted = (forest() if kind == "forest" else pipeline()).fit(lending()[NUMBERS + WORDS], is_bad())
    return as_onnx(fitted) if kind == "onnx" else fitted, lambda table: fitted.predict_proba(table[NUMBERS + WORDS])[
        :, 1
    ]


@cache
def wrapped(kind):
    from whyrisk.models import wrap

    scale = SCALE if kind == "scorecard" else None
    return wrap(made(kind)[0], lending(), target="outcome", risky="bad", scale=scale)


KINDS = ["lightgbm", "xgboost", "onnx", "scorecard", "forest", "function"]
