"""Two invented tables for questions written without sight of the parser. Each has a 0/1 target `y` and no id column."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from .tables import ROWS, _amount, _category, _flag, _with_target


def falls() -> pd.DataFrame:
    """Invented older adults; `y` is 1 for those who fell within a year."""
    rng = np.random.default_rng(5)
    age = rng.integers(65, 97, ROWS)
    gait = (rng.normal(1.1, 0.2, ROWS) - 0.012 * (age - 65)).clip(0.25, 1.6).round(2)
    t = pd.DataFrame(
        {
            "age_years": age,
            "num_medications": rng.poisson(5, ROWS),
            "gait_speed_mps": gait,
            "grip_strength_kg": (rng.normal(29, 6, ROWS) - 0.3 * (age - 65)).clip(6, 50).round(1),
            "prior_falls": rng.negative_binomial(1, 0.55, ROWS),
            "exercise_min_per_week": _amount(rng, 70, 0.8, 10) - 10,
            "uses_walking_aid": _flag(rng, np.where(gait < 0.8, 0.55, 0.15)),
            "vision_impaired": _flag(rng, 0.27),
            "takes_sedatives": _flag(rng, 0.22),
            "has_grab_bars": _flag(rng, 0.45),
            "sex": _category(rng, {"female": 0.58, "male": 0.42}),
            "living_situation": _category(rng, {"alone": 0.38, "with_family": 0.42, "care_home": 0.2}),
        }
    )
    log_odds = (
        -2.2
        + 0.03 * (t.age_years - 80)
        + 0.14 * (t.num_medications - 5)
        - 2.0 * (t.gait_speed_mps - 0.9)
        - 0.04 * (t.grip_strength_kg - 24)
        + 0.55 * t.prior_falls
        - 0.004 * (t.exercise_min_per_week - 80)
        + 0.4 * t.uses_walking_aid
        + 0.7 * t.vision_impaired
        + 0.8 * t.takes_sedatives
        + 0.6 * t.takes_sedatives * t.vision_impaired
        - 0.5 * t.has_grab_bars
        + 0.2 * (t.sex == "female")
        + t.living_situation.map({"alone": 0.5, "with_family": 0.0, "care_home": 0.6})
    )
    return _with_target(rng, t, log_odds)


def dropout() -> pd.DataFrame:
    """Invented students; `y` is 1 for those who dropped out."""
    rng = np.random.default_rng(6)
    gpa = rng.normal(2.85, 0.6, ROWS).clip(0.8, 4.0).round(2)
    t = pd.DataFrame(
        {
            "AgeAtEnrollment": 16 + _amount(rng, 3, 0.8),
            "CumulativeGPA": gpa,
            "AttendancePct": (rng.normal(80, 11, ROWS) + 6 * (gpa - 2.85)).clip(30, 100).round().astype(int),
            "CreditsEarned": rng.integers(6, 91, ROWS),
            "CoursesFailed": rng.poisson(0.7 * (4.2 - gpa)),
            "WorkHoursPerWeek": rng.integers(5, 41, ROWS) * _flag(rng, 0.62),
            "TuitionOwed": _amount(rng, 1_800, 0.7, 50) * _flag(rng, 0.55),
            "HasScholarship": _flag(rng, 0.3),
            "IsFirstGeneration": _flag(rng, 0.35),
            "LivesOnCampus": _flag(rng, 0.4),
            "Major": _category(rng, {"Business": 0.3, "Engineering": 0.25, "Nursing": 0.2, "Arts": 0.25}),
            "EnrollmentStatus": _category(rng, {"Full-time": 0.74, "Part-time": 0.26}),
        }
    )
    log_odds = (
        -1.9
        + 0.04 * (t.AgeAtEnrollment - 20)
        - 1.0 * (t.CumulativeGPA - 2.85)
        - 0.04 * (t.AttendancePct - 80)
        - 0.015 * (t.CreditsEarned - 48)
        + 0.35 * t.CoursesFailed
        + 0.03 * t.WorkHoursPerWeek * (t.EnrollmentStatus == "Full-time")
        + 0.00025 * t.TuitionOwed
        - 0.8 * t.HasScholarship
        + 0.5 * t.IsFirstGeneration
        - 0.5 * t.LivesOnCampus
        + t.Major.map({"Business": 0.0, "Engineering": 0.4, "Nursing": -0.4, "Arts": 0.2})
        + 0.9 * (t.EnrollmentStatus == "Part-time")
    )
    return _with_target(rng, t, log_odds)


TABLES: dict[str, Callable[[], pd.DataFrame]] = {"falls": falls, "dropout": dropout}
