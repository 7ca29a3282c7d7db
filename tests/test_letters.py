"""The lender's reasons, letterhead and batches of notices."""

import html
import io
import os
import sqlite3
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from sklearn.ensemble import HistGradientBoostingClassifier
from tables import LETTERHEAD, applicants

from whyrisk.chat import Conversation
from whyrisk.explainers import Scorer, score
from whyrisk.models import CAMClassifier, InputError, wrap


@pytest.fixture(scope="module")
def table(desk):
    return pd.read_csv(desk / "table.csv").head(120)


def letters(desk, table, **options):
    return Conversation(desk / "model.json", cases=table, **{"letterhead": desk / "letterhead.yml"} | options)


def test_speech_notices_and_score_give_the_same_reasons_and_codes(desk, table, cli):
    table.to_csv("cases.csv", index=False)
    assert cli("score", desk / "model.json", "cases.csv", "--details", "-o", "scores.csv").status == 0
    scores, call = pd.read_csv("scores.csv", keep_default_na=False, dtype=str), letters(desk, table)
    codes = set()
    for row in scores[scores.decision == "high"].to_dict("records"):
        script, notice = call.ask(f"/open {row['id']}\n/say"), call.ask("/notice")
        assert [factor["node"] for factor in script.factors] == [factor["node"] for factor in notice.factors]
        for rank, factor in enumerate(notice.factors, 1):
            name, text, code = (row[f"{part}_{rank}"] for part in ("reason", "text", "code"))
            assert name == factor["node"] and text
            assert row[f"value_{rank}"] in (str(table.set_index("ref")[name][row["id"]]).removesuffix(".0"), "")
            if code:
                assert f"{text} (code {code})" in notice.answer and text.lower() in script.answer.lower()
                assert html.escape(text) in notice.html and code in notice.html
            codes.add(code)
        assert [row[f"code_{rank}"] for rank in range(1, 5)].count("R07") <= 1
    assert codes == {"", "R01", "R07", "R12"}


def first_notice(call):
    return next(
        turn for n in range(1, 100) if (turn := call.ask(f"/open A{n:04}\n/notice")).html and len(turn.factors) == 4
    )


@pytest.mark.parametrize("paper", ["A4", "Letter"])
@pytest.mark.parametrize("paragraphs", [0, 5])
def test_a_letter_has_all_its_parts_on_one_page(desk, table, browser, tmp_path, paper, paragraphs):
    (tmp_path / "bank.yml").write_text(LETTERHEAD + f"  - {'A sentence that the law asks for. ' * 17}\n" * paragraphs)
    turn = first_notice(letters(desk, table, letterhead=tmp_path / "bank.yml"))

    def printed(chromium):
        with chromium.new_page() as page:
            page.set_content(turn.html)
            return page.pdf(format=paper)

    [page] = PdfReader(io.BytesIO(browser(printed))).pages
    text, row = " ".join(page.extract_text().split()), table.set_index("ref").loc[turn.case]
    parts = ["Example & Sons <Lending>", "1 Sample Street", row.applicant, *row.street.splitlines(), "555 0100"]
    for part in [*parts, f"{date.today().day} {date.today():%B %Y}", "after 90 days", "We do not discriminate"]:
        assert part in text and part in turn.answer


def test_the_lenders_rule_on_applying_again_is_told(desk, table):
    assert "after 90 days" in letters(desk, table, case=first_notice(letters(desk, table)).case).ask("/options").answer


@pytest.mark.parametrize(
    ("text", "cause"), [("name: A\nadress: B", "address"), ("address: B", "name"), ("- a", "not a letterhead")]
)
def test_a_bad_letterhead_names_the_cause(tmp_path, text, cause):
    (tmp_path / "bank.yml").write_text(text)
    with pytest.raises(InputError, match=cause):
        Conversation("loans", letterhead=tmp_path / "bank.yml")


@pytest.mark.parametrize(
    ("name", "text", "fact"),
    [
        ("notice.html.j2", "{{ factors | map('reason_code') }} {{ wording }}", "letterhead"),
        ("notice.html.j2", "{{ factors }} {{ letterhead }} {{ wording }}", "reason_code"),
        ("notice.j2", "{{ factors }} {{ letterhead }} {{ wording }}", "reason_code"),
        ("factors.j2", "{{ factors }}", "reason_code"),
    ],
)
def test_an_override_must_give_any_letterhead_and_codes(desk, table, tmp_path, name, text, fact):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name} leaves out {fact}, which"):
        letters(desk, table, templates=tmp_path)
    Conversation("loans", templates=tmp_path)


def test_notices_writes_and_logs_one_for_each_high_risk_case(desk, table, cli):
    call = letters(desk, table)
    high = [ref for ref in table.ref if call.ask(f"/open {ref}").risky]
    odd = ["../up", "a/b", "A/B", "CON", "=1+1", "x" * 300, "twice", "twice"]
    table.assign(ref=table.ref.replace(dict(zip(high, odd, strict=False)))).to_csv("cases.csv", index=False)
    flags = ["-o", "out", "--log", "log.db", "--letterhead", desk / "letterhead.yml"]
    assert cli("notices", desk / "model.json", "cases.csv", *flags).status == 0
    index = pd.read_csv("out/index.csv", keep_default_na=False)
    written = index[index.status == "written"]
    assert len(index) == len(high) == len(written) + 2 and set(index[index.file == ""].id) == {"twice"}
    assert sorted(written.file) == sorted(path.name for path in Path("out").glob("*.html"))
    assert written.file.str.lower().is_unique and not written.id.str.startswith("=").any()
    assert Path(f"out/{high[-1]}.html").read_text() == call.ask(f"/open {high[-1]}\n/notice").html
    with sqlite3.connect("log.db") as log:
        assert log.execute("SELECT count(*) FROM turns").fetchone() == (len(written),)
    assert cli("log", "verify", "log.db", "--model", desk / "model.json").status == 0


def test_a_notice_that_cannot_be_posted_is_withheld_until_its_row_is_whole(desk, table, cli):
    call = letters(desk, table)
    whole = table[[call.ask(f"/open {ref}").risky for ref in table.ref[:60]] + [False] * (len(table) - 60)].head(4)
    holed = whole.copy()
    for row, column in zip(holed.index, ("ref", "applicant", "street"), strict=False):
        holed.loc[row, column] = " "
    for cases, folder in ((holed, "out"), (whole.drop(columns="street"), "no_column")):
        cases.to_csv("cases.csv", index=False)
        cli("notices", desk / "model.json", "cases.csv", "-o", folder, "--log", f"{folder}.db")
    statuses = pd.read_csv("out/index.csv").status
    assert all(f"no {kind} on file" in statuses[at] for at, kind in enumerate(("id", "name", "address")))
    assert len(list(Path("out").glob("*.html"))) == len(cli("log", "export", "out.db").turns) == 1
    assert pd.read_csv("no_column/index.csv").note.str.contains("no address on file").all()
    turn = Conversation(desk / "model.json", cases=holed, case="row-1").ask("/notice")
    assert "Warning: this case has no id" in turn.answer and "row-" not in turn.html
    whole.to_csv("cases.csv", index=False)
    assert "3 notices are written" in cli("notices", desk / "model.json", "cases.csv", "-o", "out").err


def test_a_later_different_notice_never_replaces_the_first(desk, table, cli):
    table.head(30).to_csv("cases.csv", index=False)
    for flags in ([], [], ["--letterhead", desk / "letterhead.yml"]):
        cli("notices", desk / "model.json", "cases.csv", "-o", "out", *flags)
    index = pd.read_csv("out/index.csv")
    assert (
        len(list(Path("out").glob("*.html"))) == len(index)
        and (index.file == index.id + "-2.html").sum() == len(index) / 2
    )


@pytest.mark.parametrize("text", ["/notice where duration>24", "/notice where decision=high"])
def test_notices_for_many_are_not_written_for_the_open_case(loans, text):
    turn = loans.ask(text)
    assert "whyrisk notices" in turn.answer and turn.html is None


def logged_turns():
    with sqlite3.connect("log.db") as log:
        return log.execute("SELECT count(*) FROM turns").fetchone()[0]


def test_notices_again_keeps_the_index_and_writes_no_letter_twice(desk, table, cli, monkeypatch):
    def run(rows):
        rows.to_csv("cases.csv", index=False)
        flags = ["-o", "out", "--log", "log.db", "--letterhead", desk / "letterhead.yml"]
        assert cli("notices", desk / "model.json", "cases.csv", *flags).status == 0
        return pd.read_csv("out/index.csv", keep_default_na=False)

    class AnotherDay(date):
        @classmethod
        def today(cls):
            return cls(2031, 3, 4)

    first = run(table.head(20))
    first.assign(posted="yes").to_csv("out/index.csv", index=False, sep=";", encoding="utf-8-sig")
    monkeypatch.setattr("whyrisk.chat.answers.agent.date", AnotherDay)
    both = run(table[10:40])
    assert both.head(len(first)).equals(first.assign(posted="yes")) and both.id.is_unique and len(both) > len(first)
    assert run(table.head(40)).equals(both) and logged_turns() == len(both)
    assert sorted(both.file) == sorted(path.name for path in Path("out").glob("*.html"))
    assert "4 March 2031" in Path("out", both.file.iloc[-1]).read_text()


def test_an_index_of_something_else_is_not_replaced(desk, table, cli):
    table.to_csv("index.csv", index=False)
    result = cli("notices", desk / "model.json", desk / "table.csv", "-o", ".")
    assert "not an index of notices" in result.err and not list(Path().glob("*.html"))


def test_only_the_owner_can_read_what_holds_customers_data(desk, table, cli, request):
    request.addfinalizer(partial(os.umask, os.umask(0)))
    model, cases = desk / "model.json", Path("cases.csv")
    table.head(12).to_csv(cases, index=False)
    Path("calls.txt").write_text("/open next high\n/notice\n/rates by home\n")
    Path("scores.csv").write_text("from an earlier release")
    cli("notices", model, cases, "-o", "out", "--log", "log.db")
    cli("score", model, cases, "-o", "scores.csv")
    cli("score", model, cases, "-o", "scores.parquet")
    cli("replay", model, "calls.txt", "--cases", cases, "--record", "calls.yml", "--notices", "n", "--tables", "t")
    written = {path for path in Path().rglob("*") if path.name not in ("cases.csv", "calls.txt")}
    assert {path.suffix for path in written} == {"", ".html", ".csv", ".parquet", ".yml", ".db"}
    assert not [path for path in written if path.stat().st_mode & 0o077]


TOO_LONG, TOO_MANY, NO_REPORT = "The term is too long", "Too many recent inquiries", "No credit report was found"


@pytest.fixture(scope="module", params=["fitted", "wrapped"])
def two_sided(request):
    """A model and its cases, in which gaps and short terms do harm, and so do many inquiries and long terms."""
    chance, rows = np.random.default_rng(0), 3000
    cases = applicants(rows)[["term", "NumInqLast6M", "NumInqLast24M"]].astype(float)
    cases["term"] = chance.choice([6, 12, 24, 36, 48, 60], rows, p=[0.07, 0.2, 0.3, 0.15, 0.14, 0.14]) * 1.0
    cases.loc[chance.random(rows) < 0.1, "NumInqLast24M"] = np.nan
    logit = cases.term.map({6: 1.8, 12: 0, 24: 0, 36: 1, 48: 2, 60: 3}) - 3.5
    for name in ("NumInqLast6M", "NumInqLast24M"):
        logit += np.where(cases[name] >= 0, 0.4 * cases[name], 3)
    is_bad = chance.random(rows) < 1 / (1 + np.exp(-logit))
    dictionary = pd.read_csv(
        io.StringIO(
            "name,description,unit,codes,reason_text,reason_code,reason_text_missing,reason_code_missing\n"
            f"term,Loan term,months,,{TOO_LONG},T1,,\n"
            f"NumInqLast6M,Recent inquiries,,-9=no bureau record,{TOO_MANY},Q1,{NO_REPORT},Q9\n"
            f"NumInqLast24M,Inquiry count,,-9=no bureau record,{TOO_MANY},Q1,,\n"
        )
    )
    if request.param == "fitted":
        return CAMClassifier(dictionary=dictionary, encoder="none", joint=0).fit(cases, is_bad).model_, cases
    booster = HistGradientBoostingClassifier(max_iter=25, max_depth=3, learning_rate=0.3).fit(cases, is_bad)
    return wrap(booster, cases, predicts="risky", dictionary=dictionary), cases


IN_SPEECH = {
    "The loan term is shorter than usual": "the term of the loan is on the short side",
    "No value is on file for the inquiry count": "we have no record of your inquiry count",
    "is on file as “no bureau record”": "we found no bureau record",
}


def true_reason(name, value):
    if name == "term":
        return (TOO_LONG, "T1") if value > 24 else ("The loan term is shorter than usual", "") if value == 6 else None
    if value >= 0:
        return TOO_MANY, "Q1"
    if name == "NumInqLast6M":
        return NO_REPORT, "Q9"
    return ("No value is on file for the inquiry count" if np.isnan(value) else "is on file as “no bureau record”"), ""


def test_the_lenders_words_are_only_used_where_they_are_true(two_sided):
    model, cases = two_sided
    cases = cases.head(150)
    scores, call, seen = score(Scorer.of(model), cases), Conversation(model, cases=cases, agent="desk"), set()
    for row in np.flatnonzero(scores.decision == "high"):
        why, script, notice = call.ask(f"/open {row + 1}\n/why"), call.ask("/say"), call.ask("/notice")
        names = [factor["node"] for factor in notice.factors]
        assert names == scores.filter(like="reason").iloc[row].tolist()[: len(names)]
        expected = set(filter(None, (true_reason(name, cases[name][row]) for name in names)))
        for text, code in expected:
            assert all(text in answer for answer in (why.answer, notice.answer, notice.html))
            assert (text if code else IN_SPEECH[text]) in script.answer
            assert (f"{text} (code {code})" if code else f"{text}\n") in notice.answer
        for false in {TOO_LONG, "T1", TOO_MANY, "Q1", NO_REPORT, "Q9"}.difference(*expected):
            assert false not in script.answer + notice.answer + notice.html
        seen |= expected
    assert len(seen) >= 5 and true_reason("term", 6) in seen


def test_score_words_a_code_as_a_notice_does(desk, table, cli):
    table.to_csv("cases.csv", index=False)
    cli("score", desk / "model.json", "cases.csv", "--details", "-o", "scores.csv")
    scores = pd.read_csv("scores.csv", keep_default_na=False, dtype=str)
    coded = scores[scores.value_1 == "-9"]
    assert len(coded) and coded.text_1.str.endswith("is on file as “no bureau record”").all() and not any(coded.code_1)
