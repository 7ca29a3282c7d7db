"""Four invented tables for the labelled questions beside this file. Each has a 0/1 target `y` and no id column."""

from collections.abc import Callable

import numpy as np
import pandas as pd

ROWS = 800


def _flag(rng: np.random.Generator, chance: float | np.ndarray) -> np.ndarray:
    return (rng.random(ROWS) < chance).astype(int)


def _amount(rng: np.random.Generator, median: float, spread: float, step: int = 1) -> np.ndarray:
    """Skewed whole numbers, in multiples of `step`."""
    return np.ceil(rng.lognormal(np.log(median), spread, ROWS) / step).astype(int) * step


def _category(rng: np.random.Generator, shares: dict[str, float]) -> np.ndarray:
    return rng.choice(list(shares), ROWS, p=list(shares.values()))


def _with_target(rng: np.random.Generator, table: pd.DataFrame, log_odds: pd.Series) -> pd.DataFrame:
    return table.assign(y=_flag(rng, 1 / (1 + np.exp(-log_odds.to_numpy()))))


def car_loans() -> pd.DataFrame:
    """Applicants for a car loan; `y` is 1 for those who defaulted."""
    rng = np.random.default_rng(1)
    purpose = _category(rng, {"new": 0.35, "used": 0.5, "refinance": 0.15})
    unemployed = _flag(rng, 0.1)
    t = pd.DataFrame(
        {
            "Age": rng.integers(19, 76, ROWS),
            "AnnualIncome": _amount(rng, 48_000, 0.45, 500),
            "LoanAmount": _amount(rng, 16_000, 0.5, 100),
            "DownPayment": _amount(rng, 2_500, 0.7, 100),
            "LoanTermMonths": rng.choice([24, 36, 48, 60, 72, 84], ROWS),
            "MonthsAtCurrentAddress": _amount(rng, 30, 0.8),
            "YearsAtCurrentJob": rng.poisson(4, ROWS) * (1 - unemployed),
            "OwnsHome": _flag(rng, 0.45),
            "HasCosigner": _flag(rng, 0.2),
            "IsUnemployed": unemployed,
            "IsMarried": _flag(rng, 0.5),
            "HasSavingsAccount": _flag(rng, 0.6),
            "MissedPaymentsBefore": _flag(rng, 0.25),
            "HasOtherLoans": _flag(rng, 0.4),
            "PurposeNewCar": (purpose == "new").astype(int),
            "PurposeUsedCar": (purpose == "used").astype(int),
            "PurposeRefinance": (purpose == "refinance").astype(int),
            "Region": _category(rng, {"urban": 0.4, "suburban": 0.35, "rural": 0.25}),
        }
    )
    log_odds = (
        -0.9
        - 0.02 * (t.Age - 45)
        + 2.2 * (t.LoanAmount - t.DownPayment) / t.AnnualIncome
        + 0.02 * (t.LoanTermMonths - 54)
        - 0.006 * t.MonthsAtCurrentAddress
        - 0.08 * t.YearsAtCurrentJob
        - 0.6 * t.OwnsHome
        - 0.9 * t.HasCosigner
        + 1.2 * t.IsUnemployed
        - 0.5 * t.HasSavingsAccount
        + 1.4 * t.MissedPaymentsBefore
        + 0.5 * t.HasOtherLoans
        + 0.3 * t.PurposeUsedCar
        + 0.2 * (t.Region == "urban")
    )
    return _with_target(rng, t, log_odds)


def parole() -> pd.DataFrame:
    """People released on parole; `y` is 1 for those who broke it."""
    rng = np.random.default_rng(2)
    t = pd.DataFrame(
        {
            "age": rng.integers(18, 68, ROWS),
            "prior_convictions": rng.negative_binomial(2, 0.45, ROWS),
            "prison_infractions": rng.poisson(1.3, ROWS),
            "months_served": _amount(rng, 26, 0.7),
            "supervision_months": rng.choice([6, 12, 18, 24, 36, 48], ROWS),
            "is_male": _flag(rng, 0.78),
            "violent_offense": _flag(rng, 0.3),
            "drug_history": _flag(rng, 0.42),
            "has_job": _flag(rng, 0.5),
            "stable_housing": _flag(rng, 0.65),
        }
    )
    log_odds = (
        -1.3
        - 0.04 * (t.age - 40)
        + 0.25 * t.prior_convictions
        + 0.3 * t.prison_infractions
        - 0.004 * t.months_served
        + 0.015 * t.supervision_months
        + 0.3 * t.is_male
        + 0.3 * t.violent_offense
        + 0.8 * t.drug_history
        - 0.9 * t.has_job
        - 0.8 * t.stable_housing
    )
    return _with_target(rng, t, log_odds)


def staff() -> pd.DataFrame:
    """Employees; `y` is 1 for those who left the firm."""
    rng = np.random.default_rng(3)
    age = rng.integers(20, 64, ROWS)
    tenure = np.minimum(_amount(rng, 5, 0.8) - 1, age - 18)
    t = pd.DataFrame(
        {
            "Age": age,
            "MonthlySalary": _amount(rng, 4_800, 0.4, 50),
            "YearsAtCompany": tenure,
            "YearsSinceLastPromotion": np.minimum(rng.poisson(3, ROWS), tenure),
            "CommuteMiles": _amount(rng, 11, 0.7),
            "JobSatisfaction": rng.integers(1, 6, ROWS),
            "TrainingHours": rng.integers(0, 61, ROWS),
            "WorksOvertime": _flag(rng, 0.3),
            "IsManager": _flag(rng, 0.18),
            "WorksRemotely": _flag(rng, 0.3),
            "HasStockOptions": _flag(rng, 0.35),
            "TravelsOften": _flag(rng, 0.22),
            "Department": _category(rng, {"Sales": 0.3, "Engineering": 0.35, "Support": 0.22, "Finance": 0.13}),
            "MaritalStatus": _category(rng, {"Single": 0.36, "Married": 0.48, "Divorced": 0.16}),
        }
    )
    log_odds = (
        -1.5
        - 0.025 * (t.Age - 40)
        - 1.1 * np.log(t.MonthlySalary / 4_800)
        - 0.07 * t.YearsAtCompany
        + 0.18 * t.YearsSinceLastPromotion
        + 0.035 * t.CommuteMiles * (1 - t.WorksRemotely)
        - 0.5 * (t.JobSatisfaction - 3)
        - 0.01 * t.TrainingHours
        + 1.3 * t.WorksOvertime
        - 0.3 * t.IsManager
        - 0.7 * t.HasStockOptions
        + 0.6 * t.TravelsOften
        + 0.5 * t.Department.isin(["Sales", "Support"])
        + 0.5 * (t.MaritalStatus == "Single")
    )
    return _with_target(rng, t, log_odds)


def stroke() -> pd.DataFrame:
    """Patients; `y` is 1 for those who had a stroke."""
    rng = np.random.default_rng(4)
    age = rng.integers(25, 90, ROWS)
    hypertension = _flag(rng, age / 190)
    t = pd.DataFrame(
        {
            "age": age,
            "bmi": rng.normal(28, 5, ROWS).clip(16, 50).round(1),
            "avg_glucose": _amount(rng, 108, 0.28),
            "systolic_bp": (rng.normal(122, 13, ROWS) + 24 * hypertension).round().astype(int),
            "is_female": _flag(rng, 0.53),
            "hypertension": hypertension,
            "heart_disease": _flag(rng, age / 380),
            "ever_married": _flag(rng, 0.7),
            "family_history": _flag(rng, 0.25),
            "smoking_status": _category(rng, {"never": 0.5, "former": 0.28, "current": 0.22}),
            "work_type": _category(rng, {"private": 0.55, "government": 0.2, "self_employed": 0.25}),
        }
    )
    log_odds = (
        -2.5
        + 0.05 * (t.age - 55)
        + 0.05 * (t.bmi - 28)
        + 0.015 * (t.avg_glucose - 110)
        + 0.02 * (t.systolic_bp - 128)
        - 0.2 * t.is_female
        + 0.6 * t.hypertension
        + 1.0 * t.heart_disease
        + 0.6 * t.family_history
        + t.smoking_status.map({"never": 0.0, "former": 0.4, "current": 1.0})
    )
    return _with_target(rng, t, log_odds)


TABLES: dict[str, Callable[[], pd.DataFrame]] = {
    "car_loans": car_loans,
    "parole": parole,
    "staff": staff,
    "stroke": stroke,
}
