"""An invented table whose true risks are known."""

import io

import numpy as np
import pandas as pd

DICTIONARY = """\
name,description,label,kind,unit,values,codes,direction,change,aliases,concept
ref,Application reference,,id,,,,,,,
income,Yearly income,,,$,,,safer,up,wages,
LoanAmount,Amount of the loan,loan amount,,$1000,,,riskier,down,,
term,Length of the loan,loan term,,months,,,,any,,
age,Age in years,,,years,,,,fixed,,
NumInqLast6M,Number of credit inquiries in the last 6 months,,,,,-9=no bureau record,riskier,down,,
NumInqLast24M,Number of credit inquiries in the last 24 months,,,,,-9=no bureau record,riskier,fixed,,
MonthsSinceLate,Months since the last late payment,,,months,,,safer,wait,,
usage,Share of the card limit in use,card usage,,%,,,riskier,down,,
home,Kind of housing,housing,,,,,,any,,
grade,Bureau grade,,ordered,,C=poor; B=fair; A=good,,safer,fixed,,
smoker,Whether the applicant smokes,smoker,,,,,,any,,
opened,Date of the first account,first account date,,,,,,fixed,,
sex,Sex of the applicant,sex,protected,,,,,,,
outcome,How the loan ended,,,,bad=defaulted; good=repaid,,,,,
"""
LETTERHEAD = """\
name: Example & Sons <Lending>
address: |
  1 Sample Street
  Newtown
contact: 555 0100
reapply: You may apply again after 90 days.
paragraphs:
  - You may ask for a copy of the data that we hold about you.
  - We do not discriminate against applicants.
"""


def applicants(rows=1500, seed=0, with_logit=False):
    chance = np.random.default_rng(seed)
    recent = chance.poisson(1.5, rows)
    has_no_record = chance.random(rows) < 0.06
    table = pd.DataFrame(
        {
            "ref": [f"A{number:04}" for number in range(1, rows + 1)],
            "income": chance.integers(150, 1200, rows) * 100,
            "LoanAmount": chance.integers(2, 60, rows),
            "term": chance.choice([12, 24, 36, 48, 60], rows),
            "age": chance.integers(19, 80, rows),
            "NumInqLast6M": np.where(has_no_record, -9, recent),
            "NumInqLast24M": np.where(has_no_record, -9, recent + chance.poisson(2, rows)),
            "MonthsSinceLate": np.where(chance.random(rows) < 0.1, np.nan, chance.integers(0, 60, rows)),
            "usage": chance.integers(0, 1000, rows) / 10,
            "home": chance.choice(["rented", "owned", "with family"], rows),
            "grade": chance.choice(["A", "B", "C"], rows),
            "smoker": chance.integers(0, 2, rows),
            "opened": (pd.Timestamp("2001-01-01") + pd.to_timedelta(chance.integers(0, 7000, rows), "D")).strftime(
                "%Y-%m-%d"
            ),
            "sex": chance.choice(["female", "male"], rows),
        }
    )
    logit = (
        -1.2
        - table.income / 50_000
        + table.LoanAmount / 30
        + ((table.age - 48) / 22) ** 2
        + np.where(has_no_record, 2.2, 0.4 * recent)
        - table.MonthsSinceLate.fillna(70) / 40
        + table.usage / 70
        + table.home.map({"rented": 0.5, "owned": -0.5, "with family": 0})
        + table.grade.map({"A": -0.7, "B": 0, "C": 0.7})
    )
    table["outcome"] = np.where(chance.random(rows) < 1 / (1 + np.exp(-logit)), "bad", "good")
    return (table, logit) if with_logit else table


def with_names(table):
    """Each applicant has a name of their own, but for two of Ann Lee."""
    first = ["Maria", "Will", "Zoë", "Chen", "Priya", "Olu", "Ingrid", "Tomas", "Hana", "Jamal"]
    names = [f"{first[row % 10]} Vex{''.join('bcdfghklmp'[int(d)] for d in f'{row:04}')}" for row in range(len(table))]
    names[:6] = ["Maria López", "Will Okafor", "Ann Lee", "Ann Lee", "Seán O'Brien", "Grace Long"]
    return table.assign(applicant=names, street=[f"{row + 1} Mill Lane\nOldtown" for row in range(len(table))])


def desk_dictionary():
    """With names, addresses, and the lender's reasons. The two counts of inquiries share a code."""
    rows = pd.read_csv(io.StringIO(DICTIONARY + "applicant,Name,,name\nstreet,Address,,address\n"), index_col="name")
    reasons = {
        "income": ("Income too low for the amount requested", "R01"),
        "NumInqLast6M": ("Too many recent inquiries", "R07"),
        "NumInqLast24M": ("Too many recent inquiries", "R07"),
        "usage": ("Card balances are high <for the limit>", "R12"),
    }
    return rows.join(pd.DataFrame.from_dict(reasons, "index", columns=["reason_text", "reason_code"])).to_csv()


def borrowers(rows, seed=0, joint=3.5):
    """With one joint condition, one bend and one formula."""
    chance = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "income": chance.integers(20, 120, rows) * 1000,
            "loan_amount": chance.integers(10, 300, rows) * 100,
            "home": chance.choice(["RENT", "OWN", "MORTGAGE"], rows),
            "age": chance.integers(19, 80, rows),
            "noise": chance.normal(size=rows).round(2),
        }
    )
    table["loan_to_income"] = (table.loan_amount / table.income).round(3)
    logit = -1.5 - table.income / 80_000 + ((table.age - 48) / 25) ** 2
    logit += joint * ((table.home == "RENT") & (table.loan_to_income > 0.3))
    return table, chance.random(rows) < 1 / (1 + np.exp(-logit)), logit
