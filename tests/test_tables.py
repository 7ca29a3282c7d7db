"""A file as people save it gives the clean file's result, or a message that names the cause."""

from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from tables import applicants

from whyrisk.models.base.currencies import CODES, SYMBOLS
from whyrisk.models.tables.numbers import parse_numbers

CLEAN = applicants(60, seed=1)


def text_of(table=CLEAN, **options):
    return table.to_csv(index=False, **options)


def spelt(**forms):
    return CLEAN.assign(**{name: CLEAN[name].map(form) for name, form in forms.items()})


def dated(form):
    return CLEAN.assign(opened=pd.to_datetime(CLEAN.opened).dt.strftime(form))


SAVED = {
    "semicolons and decimal commas": text_of(sep=";", decimal=","),
    "tabs": text_of(sep="\t"),
    "byte-order mark": "\ufeff" + text_of(),
    "utf-16": text_of(sep="\t").encode("utf-16"),
    "windows": text_of(CLEAN.assign(note="café €"), lineterminator="\r\n").encode("cp1252"),
    "old mac": text_of(lineterminator="\r"),
    "title": "Applications, March\n\nExported by the branch\n" + text_of(),
    "empty rows": text_of().replace("\nA0003", "\n\n,,,\n  \nA0003") + "\n\n",
    "totals": text_of() + "Total,123456" + "," * 13 + "\n",
    "header words": text_of(CLEAN.rename(columns={"LoanAmount": " loan amount ", "income": "INCOME"})),
    "category case": text_of(spelt(home=lambda home: f" {home.upper()}")),
    "shown values": text_of(spelt(grade={"A": "Good", "B": "fair", "C": "poor"})),
    "n/a": text_of(na_rep="N/A"),
    "units": text_of(spelt(income="${:,}".format, usage="{:.2f}%".format, term=" {} months".format)),
    "grouping points": text_of(spelt(income=lambda n: f"{n:,}".replace(",", ".")), sep=";", decimal=","),
    "day first": text_of(dated("%d.%m.%Y")),
    "month first": text_of(dated("%m/%d/%Y %H:%M")),
    "month names": text_of(dated("%d %B %Y")),
    "other columns": text_of(CLEAN.assign(extra="x")[["extra", *CLEAN.columns[::-1]]]),
    "spaces after commas": text_of().replace(",", ", "),
    "trailing separators": text_of().replace("\n", ",\n"),
}


def write(path, content):
    Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.fixture
def score(cli, fitted):
    def scored(path, *flags):
        result = cli("score", fitted / "model.json", path, "-o", "scores.csv", *flags)
        return (Path("scores.csv").read_text() if result.status == 0 else None), result.err

    return scored


@pytest.mark.parametrize("way", SAVED)
def test_score_reads_it_as_the_clean_file(score, way):
    expected, _ = score(write("clean.csv", text_of()))
    assert expected and score(write("saved.csv", SAVED[way]))[0] == expected


def test_workbooks_and_parquet(score):
    expected, _ = score(write("clean.csv", text_of()))
    typed = CLEAN.assign(opened=pd.to_datetime(CLEAN.opened))
    typed.assign(home=typed.home.astype("category")).to_parquet("table.parquet")
    with pd.ExcelWriter("table.xlsx") as writer:
        pd.DataFrame({"read me": ["first"]}).to_excel(writer, sheet_name="notes")
        typed.assign(usage=typed.usage / 100).to_excel(writer, sheet_name="data", index=False, startrow=2)
    book = openpyxl.load_workbook("table.xlsx")
    for cell in book["data"]["I"]:
        cell.number_format = "0.0%"
    book.save("table.xlsx")
    assert score("table.parquet")[0] == score("table.xlsx")[0] == expected


@pytest.mark.parametrize("way", ["semicolons and decimal commas", "title", "units", "day first", "header words", "n/a"])
def test_fit_reads_it_as_the_clean_file(cli, fitted, way):
    def model_of(content):
        flags = [
            "--target",
            "outcome",
            "--risky",
            "bad",
            "--dictionary",
            fitted / "dictionary.csv",
            "--encoder",
            "none",
        ]
        assert cli("fit", write("table.csv", content), *flags, "-o", "model.json").status == 0
        return Path("model.json").read_text()

    assert model_of(SAVED[way]) == model_of(text_of())


def with_cell(column, value, row=2):
    table = CLEAN.astype({column: object})
    table.loc[row, column] = value
    return text_of(table)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (with_cell("income", "12o0"), "row 4, column income: '12o0' is not a number"),
        (with_cell("income", "inf"), "row 4, column income: 'inf'"),
        (with_cell("term", "3 years"), "row 4, column term: '3 years' is not in 'months'"),
        (with_cell("opened", "2020-13-45"), "row 4, column opened: '2020-13-45' is not a date"),
        (text_of(CLEAN.drop(columns="age")), "lacks a column that the model needs: 'age'"),
        (text_of(CLEAN.rename(columns={"term": "age"})), "2 columns are named 'age'"),
        (text_of(CLEAN.assign(opened="01/02/2020")), "Pass --dates dmy or --dates mdy"),
        (text_of(spelt(income="{:,}".format, usage=round, MonthsSinceLate=lambda _: 1), sep=";"), "Pass --decimal"),
        (text_of().replace("\nA0003,", "\nA0003,1,"), "row 4: it has 16 cells and the header has 15"),
        (text_of().replace("\nA0003,", '\n"A0003,'), "quote"),
        (text_of(CLEAN.head(0)), "no rows"),
        ("", "is empty"),
    ],
    ids=range(12),
)
def test_a_fault_is_located_and_leaves_earlier_scores_whole(score, content, cause):
    Path("scores.csv").write_text("earlier")
    scores, message = score(write("bad.csv", content))
    assert scores is None and cause in message
    assert Path("scores.csv").read_text() == "earlier" and not list(Path().glob(".*.part"))


def test_what_training_never_met_is_scored_with_a_warning_that_the_answer_repeats(score, cli, fitted):
    _, message = score(write("new.csv", with_cell("home", "houseboat")))
    assert "row 4, column home: 'houseboat' was not seen in training" in message
    answer = cli("ask", fitted / "model.json", "/decision", "--cases", "new.csv", "--case", "A0003").out
    assert "Warning: the housing is houseboat, which training never met" in answer
    assert (
        "row 4, column age: '400' is far outside the training range"
        in score(write("far.csv", with_cell("age", 400)))[1]
    )


def test_rows_keep_their_order_and_numbers_across_chunks(score, monkeypatch):
    table = applicants(900, seed=2)
    content = text_of(table).replace("\nA0500", "\n,,\nA0500")
    expected, _ = score(write("whole.csv", content))
    monkeypatch.setattr("whyrisk.models.tables.delimited._BLOCK_BYTES", 2048)
    assert score("whole.csv")[0] == expected
    assert "row 802, column income" in score(write("bad.csv", content.replace("A0800,", "A0800,x")))[1]


def test_a_cell_may_hold_any_currency_that_a_question_may():
    signs = [*CODES, *SYMBOLS, "Rs.", "NT$", "₡"]
    found = parse_numbers(pd.Index([f"{sign} 1,250.50" for sign in signs]), "point")
    assert set(found.values) == {1250.5} and list(found.units) == signs


def test_a_label_that_starts_like_a_currency_is_no_amount():
    found = parse_numbers(pd.Index(["KR48213", "PLN2", "USD100", "Rs.50"]), "point").values
    assert pd.isna(found[:2]).all() and list(found[2:]) == [100, 50]
