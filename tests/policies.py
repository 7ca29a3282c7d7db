"""An invented lender with a scorecard, then a booster, then a CAM, and its decisions worked out apart from whyrisk."""

from functools import cache

import lightgbm
import numpy as np
import pandas as pd
import theirs
import yaml

from whyrisk.models import CAMClassifier, wrap

CARD_COLUMNS = ["monthly income", "loan amount", "late payments", "card usage", "home"]
BOOSTER_COLUMNS = ["monthly income", "loan amount", "late payments", "grade"]
CAM_COLUMNS = ["monthly income", "loan amount", "card usage", "job", "grade"]
CAM_DICTIONARY = pd.DataFrame(
    [
        ("ref", "id", "", "", "", "", "", "", "", ""),
        ("monthly income", "", "", "up", 500, "no", "safer", "R1", "The income is too low", ""),
        ("loan amount", "", "", "down", 1000, "yes", "riskier", "R2", "The loan is too large", ""),
        ("card usage", "", "", "down", 10, "no", "riskier", "R3", "Too much of the card limit is in use", ""),
        ("job", "", "", "fixed", "", "no", "", "", "", ""),
        ("grade", "ordered", "1; 2; 3", "fixed", "", "no", "", "", "", ""),  # The booster takes it as a number.
    ],
    columns="name kind values change advice_step negotiable direction reason_code reason_text description".split(),
)
DICTIONARY = """name,description,kind,change,advice_step,computed_as
age,The applicant's age,protected,,,
deposit,The sum that is paid up front,number,up,500,
burden,The loan against the income,computed,,,"round(loan_amount / monthly_income, 2)"
"""
RULES = [
    {"name": "young", "when": "age < 21", "outcome": "declined", "code": "P1", "text": "You are under our minimum age"},
    {"name": "stretched", "when": "burden > 7", "outcome": "declined", "code": 2, "text": "Debts are too high"},
    {"name": "flagged", "when": "fraud == 'yes'", "outcome": "declined", "code": "P3", "text": "A check has failed"},
    {"name": "thin", "when": "loan_amount > 12000 and deposit < 1000", "outcome": "referred", "text": "No deposit"},
]
STARTS = {"card": "2024-01-01", "booster": "2024-06-01", "tree": "2024-10-01"}


def document():
    return {
        "policy": 1,
        "decided_on": "decided",
        "dictionary": "more.csv",
        "recorded": {
            "column": "result",
            "declined": ["D", "DECL"],
            "other": "withdrawn",
            "reason": "why",
            "reason_texts": {"U1": "The documents could not be verified"},
        },
        "versions": [
            {"name": "card", "from": STARTS["card"], "model": "card.json", "approve_from": 437, "refer_from": 382}
            | {"rules": [dict(rule) for rule in RULES[:1]]},
            {"name": "booster", "from": STARTS["booster"], "model": "booster.json", "approve_up_to": 0.5}
            | {"rules": [dict(rule) for rule in RULES[:3]]},
            {"name": "tree", "from": STARTS["tree"], "model": "tree.json", "approve_up_to": 0.45, "refer_up_to": 0.6}
            | {"rules": [dict(rule) for rule in RULES]},
            {"name": "next", "model": "booster.json", "approve_up_to": 0.3},
        ],
    }


@cache
def _applicants():
    table, chance = theirs.lending(), np.random.default_rng(1)
    rows = len(table)
    return table.assign(
        grade=np.clip(chance.integers(1, 3, rows) + (table.outcome == "bad") * chance.integers(0, 2, rows), 1, 3),
        age=chance.integers(19, 60, rows),
        deposit=np.where(chance.random(rows) < 0.1, np.nan, chance.integers(0, 6, rows) * 500),
        fraud=chance.choice(["no", "yes", None], rows, p=[0.93, 0.04, 0.03]),
        branch=chance.choice(["north", "south"], rows),
        decided=(np.datetime64("2024-01-01") + chance.integers(0, 460, rows)).astype(str),
    )


@cache
def models():
    table = _applicants()
    booster = lightgbm.LGBMClassifier(n_estimators=15, num_leaves=6, verbose=-1, n_jobs=1)
    tree = CAMClassifier(risky="bad", encoder="none", dictionary=CAM_DICTIONARY, joint=0)
    return booster.fit(table[BOOSTER_COLUMNS], theirs.is_bad()), tree.fit(table[["ref", *CAM_COLUMNS]], table.outcome)


def bands(table, version):
    """0 for approved, 1 for referred and 2 for declined, from the model's own library."""
    booster, _ = models()
    if version == "card":
        return 1 * (theirs.points(table) < 437) + (theirs.points(table) < 382)
    if version == "booster":
        return 2 * (booster.predict_proba(table[BOOSTER_COLUMNS])[:, 1] > 0.5)
    return np.digitize(risks(table), [0.45, 0.6], right=True)


def risks(table):
    return models()[1].predict_proba(table[["ref", *CAM_COLUMNS]])[:, 0]


def levels(table, version="tree"):
    """What each rule gives. One that a gap leaves undecided refers."""
    found = pd.DataFrame(
        {
            "young": 2 * (table.age < 21),
            "stretched": 2 * ((table["loan amount"] / table["monthly income"]).round(2) > 7),
            "flagged": 2 * (table.fraud == "yes") + table.fraud.isna(),
            "thin": 1 * ((table["loan amount"] > 12000) & ~(table.deposit >= 1000)),
        }
    )
    return found.iloc[:, : {"card": 1, "booster": 3, "tree": 4}[version]]


def decide(table, version="tree"):
    by_rule, band = levels(table, version), bands(table, version)
    worst = np.maximum(by_rule.max(axis=1), band)
    return pd.DataFrame(
        {
            "outcome": np.array(["approved", "referred", "declined"])[worst],
            "version": version,
            "rules": [list(by_rule.columns[row > 0]) for row in by_rule.to_numpy()],
            "deciding": [list(by_rule.columns[row]) for row in (by_rule.eq(worst, axis=0) & (by_rule > 0)).to_numpy()],
            "is_by_the_band": band == worst,
        },
        index=table.index,
    )


@cache
def expected():
    """For each case, by its id, what its version gives."""
    table = _applicants().set_index("ref", drop=False)
    version = np.array(list(STARTS))[np.searchsorted(list(STARTS.values()), table.decided, "right") - 1]
    return pd.concat([decide(table[version == name], name) for name in STARTS]).loc[table.ref]


@cache
def cases():
    """With the policy's outcomes as the recorded ones."""
    results = expected().outcome.map({"approved": "approved", "referred": "Referred", "declined": "D"})
    return _applicants().assign(result=results.to_numpy(), why=None)


def first(condition):
    """The id of the first case whose row of `expected` meets the condition."""
    return next(row.Index for row in expected().itertuples() if condition(row))


def write(folder, policy=None, name="policy.yml"):
    """The policy file, beside its models, its dictionary and the cases."""
    if not (folder / "card.json").exists():
        sample, (booster, tree) = _applicants()[["ref", "outcome", "grade", *CARD_COLUMNS]], models()
        wrap(theirs.CARD, sample, scale=theirs.SCALE).save(folder / "card.json")
        wrap(booster, sample, target="outcome", risky="bad").save(folder / "booster.json")
        tree.save(folder / "tree.json")
        (folder / "more.csv").write_text(DICTIONARY)
        cases().to_csv(folder / "cases.csv", index=False)
    (folder / name).write_text(yaml.safe_dump(policy or document(), sort_keys=False))
    return folder / name
