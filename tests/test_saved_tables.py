"""A saved table explains itself, and the report holds what a monthly review needs."""

import io
import re
from datetime import date
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import policies
import pytest
from sklearn.calibration import calibration_curve
from test_app import app_on, settled
from test_versus import given_by

from whyrisk.chat import Conversation
from whyrisk.explainers import Scorer, score
from whyrisk.models import CAMClassifier, load
from whyrisk.models.loading import DEMO_FOLDER

LOANS = pd.read_csv(DEMO_FOLDER / "loans.csv")


def saved(chat, question):
    files = chat.ask(question).replies[0].table_files
    return {file.name: pd.read_csv(io.BytesIO(file.for_a_spreadsheet.encode())) for file in files}


def test_a_table_has_a_name_labels_and_its_filter(loans):
    [(name, table)] = saved(loans, "/rates by status by age at 30 where amount>=2000").items()
    assert name == "rates-by-status-by-age-at-30-where-amount-from-2000.csv"
    chosen = LOANS[LOANS.amount >= 2000]
    assert table.groupby("group").cases.sum().to_dict() == chosen.status.value_counts().to_dict()
    assert dict(zip(table.group, table.group_label, strict=True))["negative"] == "overdrawn"
    assert set(table.group_2_label) == {"under 30 years", "30 years and over"}
    [about] = table[["by", "by_label", "by_2", "filter", "command"]].drop_duplicates().to_dict("records")
    assert (about["by"], about["by_label"], about["by_2"]) == ("status", "checking account", "age")
    assert about["filter"] == f"the {len(chosen)} cases (of 1,000) where the loan amount is at least 2,000 DM"
    assert saved(loans, about["command"])[name].equals(table)
    reasons, listed = saved(loans, "/reasons")["reasons.csv"], saved(loans, "/show status all")["show-all-status.csv"]
    assert ("status", "checking account") in zip(reasons.node, reasons.node_label, strict=True)
    assert ("negative", "overdrawn") in zip(listed.status, listed.status_label, strict=True)


def test_users_text_stays_text_in_names_heads_and_cells():
    chance, odd = np.random.default_rng(0), ["=1+1", '../é,"x"', "@a" * 100]
    cases = pd.DataFrame({"=SUM(A1)": chance.choice(odd, 120), "filter": np.arange(120.0) % 9})
    chat = Conversation(
        CAMClassifier(encoder="none").fit(cases, cases["filter"] + chance.random(120) * 9 > 9), cases=cases
    )
    for value in odd:
        quoted = value.replace('"', '""')
        [(name, table)] = saved(chat, f'/show where "=SUM(A1)"="{quoted}"').items()
        assert re.fullmatch(r"show-where-SUM-A1-[\w-]+\.csv", name) and len(name.encode()) < 130
        assert len(table) == (cases["=SUM(A1)"] == value).sum() and table["filter"].dtype.kind in "if"
        assert set(table["'=SUM(A1)"]) == {"'" * (value[0] != ".") + value} and "filter_" in table


def test_calibrations_bands_are_those_of_scikit_learn(loans):
    risks, is_bad = score(Scorer.of(load("loans")), LOANS).risk, LOANS.credit_risk == "bad"
    for where, rows in {"": LOANS.age > 0, " where age>60": LOANS.age > 60}.items():
        shares, means = calibration_curve(
            is_bad[rows], risks[rows], n_bins=min(rows.sum() // 20, 10), strategy="quantile"
        )
        asked = pd.DataFrame(loans.ask(f"/performance calibration{where}").table)
        beside = list(saved(loans, f"/performance{where}").values())[1]
        for bands in (asked, beside):
            assert bands.mean_risk.tolist() == pytest.approx(means) and bands.bad_rate.tolist() == pytest.approx(shares)
        assert len(loans.ask("/show row 2").table) == asked.cases[1]
    by_housing = pd.DataFrame(loans.ask("/performance calibration by housing").table)
    assert by_housing.groupby("group").cases.sum().to_dict() == LOANS.housing.value_counts().to_dict()


async def test_the_app_saves_the_last_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with app_on().run_test() as pilot:
        await settled(pilot)
        await pilot.press(*"/count by job", "enter")
        await settled(pilot)
        pilot.app.action_save("csv")
    assert pd.read_csv("count-by-job.csv").cases.sum() == 1000


def test_the_report_has_a_date_a_summary_contents_months_rules_and_versions(policy_file, cli):
    assert cli("report", policy_file, "--cases", policy_file.with_name("cases.csv"), "-o", "report.html").status == 0
    page, cases = Path("report.html").read_text(), policies.cases()
    parts = re.split(r'<h2 id="(\w+)">', page)
    sections = {
        key: " ".join(unescape(re.sub("<.*?>", " ", part)).split())
        for key, part in zip(parts[1::2], parts[2::2], strict=True)
    }
    assert re.findall(r'<li><a href="#(\w+)">', page) == list(sections)[2:]
    assert f'<time datetime="{date.today()}">' in page and "on the 800 cases of cases.csv, dated 1 January 2024" in page
    is_approved = cases.result == "approved"
    assert f"{is_approved.sum()} ({is_approved.mean():.1%}) are approved".replace(".0%", "%") in sections["summary"]
    for month, approvals in is_approved.groupby(cases.decided.str[:7]):
        assert re.search(f"{month}( †)? {len(approvals)} {approvals.mean():.1%}".replace(".0%", "%"), sections["month"])
    assert re.search(
        rf"stretched( †)? {sum('stretched' in rules for rules in policies.expected().rules)} ", sections["rules"]
    )
    for other in ("card", "next"):
        assert f"Of all 800 cases, {(given_by(other) != given_by('tree')).sum()} (" in sections["versions"]
    assert "Version “card” has 1 rule" in sections["policy"] and "twice the AUC" in sections["terms"]


def test_the_report_names_the_outcome(cli):
    words = pd.DataFrame([{"name": "y", "description": "Status after a year", "values": "0=paid; 1=defaulted"}])
    cases = pd.DataFrame({"debt": np.arange(200) % 37, "y": 1 * (np.arange(200) % 37 + np.arange(200) % 11 > 22)})
    CAMClassifier(encoder="none", dictionary=words).fit(cases[["debt"]], cases.y).save("model.json")
    assert cli("report", "model.json", "-o", "report.html").status == 0
    summary = Path("report.html").read_text().partition('id="contents"')[0]
    assert "status after a year is “defaulted”" in summary and "“1”" not in summary
