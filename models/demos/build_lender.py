"""Rebuild the `lender` demo from the `loans` table: python -m whyrisk.models.demos.build_lender

The applicants and whether they repaid are real. Every column that is added here is invented.
"""

from itertools import pairwise

import numpy as np
import pandas as pd
from msgspec.structs import replace
from sklearn.linear_model import LogisticRegression

from ..base.files import write_text
from ..cam.file import save_cam
from ..cam.learning.fit import FitOptions, fit_cam
from ..columns.column import Column
from ..columns.dictionary import read_dictionary
from ..learning.mining import NO_ENCODER
from ..loading import DEMO_FOLDER, load
from ..origin import Scale
from ..policy.cases import PolicyReader, opened
from ..policy.file import PolicyFile
from ..tables.reader import ReadOptions, table_of
from ..wrapped.wrap import Wrapping, wrapped

_SCALE = Scale(500, 3, 50)
_BINS = {"duration": [12, 24, 36], "amount": [4000, 8000], "age": [26, 35]}
_ON_THE_SCORECARD = ["status", "credit_history", "savings", "housing", *_BINS]
_REASONS = {
    "status": ("R1", "You do not have a checking account with enough money in it"),
    "savings": ("R2", "Our records do not show enough savings"),
    "credit_history": ("R3", "Your record of repaying credit is not strong enough"),
    "amount": ("R4", "The amount that you asked for is too high"),
    "duration": ("R5", "The repayment period that you asked for is too long"),
    "employment_duration": ("R6", "We look for a longer time in current employment"),
    "other_installment_plans": ("R7", "You are repaying credit with other lenders"),
    "other_debtors": ("R8", "You have no guarantor for the loan"),
    "purpose": ("R9", "The purpose of the loan carries a higher risk"),
    "housing": ("R10", "Your type of housing carries a higher risk"),
    "age": ("R11", "Your age was one factor in the score"),
}
_IN_THE_CAM = [name for name in _REASONS if name not in ("housing", "age")]


def _dictionary(scored: list[str]) -> list[Column]:
    """That of `loans`, with invented reasons, and with all but the `scored` columns set aside."""
    columns = read_dictionary(DEMO_FOLDER / "loans.dictionary.csv")
    return [
        replace(column, reason_code=_REASONS[column.name][0], reason_text=_REASONS[column.name][1])
        if column.name in scored
        else column
        if column.name == "credit_risk"
        else replace(column, kind="protected" if column.name == "age" or column.kind == "protected" else "ignore")
        for column in columns
    ]


def _scorecard(loans: pd.DataFrame) -> pd.DataFrame:
    """Points for each bin, from a logistic regression."""
    binned = loans[_ON_THE_SCORECARD].copy()
    for name, edges in _BINS.items():
        ends = [-np.inf, *edges, np.inf]
        binned[name] = pd.cut(loans[name], ends, right=False, labels=[f"[{a},{b})" for a, b in pairwise(ends)])
    indicators = pd.get_dummies(binned, prefix_sep="|")
    fitted = LogisticRegression(C=0.5).fit(indicators, loans.credit_risk == "bad")
    points = (fitted.coef_[0] * _SCALE.per_logit).round()
    rows = [(*name.split("|"), bin_points) for name, bin_points in zip(indicators, points, strict=True)]
    base = ("basepoints", None, round(_SCALE.points_at(float(np.ravel(fitted.intercept_)[0]))))
    return pd.DataFrame([base, *rows], columns=["variable", "bin", "points"])


def _applications(loans: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    rows = len(loans)
    income = (random.lognormal(7.6, 0.35, rows) * (loans.amount / 2500) ** 0.15).round(-1)
    return loans.assign(
        application=np.arange(rows) + 1001,
        decision_date=np.datetime64("2025-04-01") + np.sort(random.integers(0, 365, rows)),
        income=income.where(random.random(rows) > 0.04).astype("Int64"),
        court_judgments=random.poisson(np.where(loans.credit_risk == "bad", 0.5, 0.15)),
        channel=random.choice(["branch", "online", "phone"], rows),
        result="",
        underwriter_code="",
    )


def _with_results(cases: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """The policy's outcomes. Underwriters settle all but the latest referrals. A few records differ without cause."""
    file = load("lender")
    assert isinstance(file, PolicyFile)
    policy, source = opened(file, cases, ReadOptions())
    read = source(PolicyReader.of(policy, print, frozenset()))
    assert read
    values = map(read.whole().case, range(len(cases)))
    versions = ((policy.version_of(case, None), case) for case in values)
    given = np.array([version.ruling(version.case(case)).outcome for version, case in versions])
    is_settled = (given == "referred") & (cases.decision_date < "2026-02-01")
    is_refused = is_settled & (random.random(len(cases)) < 0.4)
    is_stray = (given == "approved") & (random.random(len(cases)) < 0.005)
    results = np.select([is_refused | is_stray, is_settled], ["declined", "approved"], given)
    codes = np.where(cases.income.isna(), "U1", random.choice(["U2", "U9"], len(cases), p=[0.9, 0.1]))
    stored = {"approved": "APPROVE", "referred": "REFER", "declined": "DECLINE"}
    return cases.assign(result=[stored[result] for result in results], underwriter_code=np.where(is_refused, codes, ""))


def main() -> None:
    loans, random = pd.read_csv(DEMO_FOLDER / "loans.csv", keep_default_na=False), np.random.default_rng(0)
    wrapping = Wrapping("credit_risk", ("bad",), scale=_SCALE, cutoff=470)
    spring, *_ = wrapped(_scorecard(loans), loans, wrapping, _dictionary(_ON_THE_SCORECARD), notify=print)
    spring.save(DEMO_FOLDER / "lender.spring.json")
    options = FitOptions(encoder=NO_ENCODER, cutoff=0.35, joint=0)
    autumn, _ = fit_cam(table_of(loans, notify=print), "credit_risk", ["bad"], _dictionary(_IN_THE_CAM), options)
    save_cam(autumn, DEMO_FOLDER / "lender.autumn.json")
    cases = _with_results(_applications(loans, random), random)
    cases = cases[["application", *cases.columns.drop("application")]]
    write_text(DEMO_FOLDER / "lender.csv", cases.to_csv(index=False, lineterminator="\n"))
    print(cases.groupby([cases.decision_date >= "2025-10-01", "result"]).size())


if __name__ == "__main__":
    main()
