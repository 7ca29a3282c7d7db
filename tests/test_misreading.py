"""Files that could change decisions without a word, and files that could be lost."""

import io
import os
import sys
from contextlib import nullcontext
from itertools import product
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from tables import DICTIONARY, applicants
from test_tables import CLEAN, score, spelt, text_of, with_cell, write  # noqa: F401

from whyrisk import explainers
from whyrisk.chat import Conversation
from whyrisk.explainers import Scorer
from whyrisk.models import InputError, load
from whyrisk.models.embedding import hub
from whyrisk.models.tables.reader import ReadOptions, read_table

# ruff: noqa: F811  `score` is a fixture.


@pytest.fixture
def clean(score):
    return score(write("clean.csv", text_of()))[0]


def sheet_of(book, table, title="cases"):
    sheet = book.create_sheet(title)
    for row in [list(table), *table.astype(object).where(table.notna(), None).to_numpy().tolist()]:
        sheet.append(row)
    return sheet


def saved(book):
    book.save("book.xlsx")
    return "book.xlsx"


def fit(cli, table, *flags):
    table.to_csv("table.csv", index=False)
    return cli(
        "fit", "table.csv", "--target", "outcome", "--risky", "bad", "-o", "model.json", "--encoder", "none", *flags
    )


TOTALS = CLEAN.select_dtypes("number").sum().to_dict()


@pytest.mark.parametrize(
    "content",
    [
        text_of(spelt(income=lambda number: f"{number:,}".replace(",", "."))),
        text_of(CLEAN.rename(columns={"ref": "Application No"})),
        text_of(CLEAN.rename(columns={"ref": "Vorgang"})),
        text_of(pd.concat([CLEAN, pd.DataFrame([TOTALS | {"ref": "All branches"}])])),
        text_of(pd.concat([CLEAN, pd.DataFrame([{"income": TOTALS["income"]}, {"ref": "Average", "age": 48}])])),
        text_of(CLEAN.assign(note="first line,\nsecond, line")),
    ],
    ids=["thousands", "id-like header", "any header", "totals", "sum and mean", "a true line break"],
)
def test_it_gives_the_clean_files_result(score, clean, content):
    assert score(write("saved.csv", content))[0] == clean


def with_quotes(first, second):
    lines = text_of(CLEAN.assign(note="fine")).splitlines()
    for row, column in ((5, first), (35, second)):
        cells = lines[row].split(",")
        lines[row] = ",".join([*cells[:column], '"' + cells[column], *cells[column + 1 :]])
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        *((with_quotes(*columns), "quote") for columns in ((15, 15), (9, 9), (9, 15), (15, 9), (0, 0))),
        (text_of(spelt(usage=lambda number: round(number / 100, 3))), "'usage' looks to be on another scale"),
        (text_of(spelt(usage=lambda number: round(number / 100, 3)).head(3)), "would fit if multiplied by 100"),
        (text_of(spelt(income=lambda number: number * 100)), "would fit if divided by 100"),
        (text_of(spelt(income=lambda number: number / 1000)), "would fit if multiplied by 1,000"),
        (with_cell("NumInqLast6M", "3 years"), "row 4, column NumInqLast6M: '3 years' has a unit"),
        (text_of(spelt(NumInqLast6M="{} k".format)), "has a unit"),
        (with_cell("ref", "1.23457E+17"), "has lost its last digits"),
        (text_of(CLEAN.rename(columns={"ref": "loan_id"}).assign(customer_id=range(60))), "could each be it"),
    ],
    ids=range(13),
)
def test_it_stops_with_the_cause(score, content, cause):
    scores, message = score(write("saved.csv", content))
    assert scores is None and cause in message


def test_another_scale_stops_scripts_and_notices_and_can_be_accepted(cli, fitted, score):
    write("cents.csv", text_of(spelt(income=lambda number: number * 100)))
    result = cli("notices", fitted / "model.json", "cents.csv", "-o", "letters")
    assert result.status == 2 and "--accept 'income'" in result.err and not list(Path("letters").iterdir())
    assert cli("notices", fitted / "model.json", "cents.csv", "-o", "letters", "--accept", "Income").status == 0
    assert score("cents.csv", "--accept", "income")[0] and "no scored column" in score("cents.csv", "--accept", "x")[1]
    assert "another scale" in cli("ask", fitted / "model.json", "/count", "--cases", "cents.csv").err
    for cases in ("cents.csv", pd.read_csv("cents.csv"), pd.read_csv("cents.csv").head(1)):
        options = {"cases": cases, "case": "A0001"}
        assert "nothing for you to read aloud" in Conversation(fitted / "model.json", **options).ask("/say").answer
        assert "Read aloud" in Conversation(fitted / "model.json", **options, accept=["income"]).ask("/say").answer


def test_a_unit_that_changes_partway_stops_and_a_sorted_file_does_not(score, monkeypatch):
    monkeypatch.setattr("whyrisk.models.tables.delimited._BLOCK_BYTES", 2**14)
    table = applicants(1500, seed=3)
    assert score(write("sorted.csv", text_of(table.sort_values("usage"))))[0]
    table.loc[1000:, "income"] *= 100
    assert "'income' looks to be on another scale" in score(write("joined.csv", text_of(table)))[1]


def rows_read(table):
    return len(read_table(write("rows.csv", text_of(table)), table.columns, ReadOptions()).frame)


def test_no_applicant_is_taken_for_totals(cli):
    chance, numeric = np.random.default_rng(0), list(TOTALS)
    for _ in range(25):
        table = applicants(int(chance.integers(5, 70)), seed=int(chance.integers(1000)))
        summed = chance.choice(numeric, chance.integers(1, 4), replace=False)
        table.loc[len(table) - 1, summed] = table[summed].iloc[:-1].sum()
        table.loc[len(table) - 1, chance.choice(["home", "MonthsSinceLate"])] = None
        for columns in (list(table), list(table)[1:], numeric):
            assert rows_read(table[columns]) == len(table)


@pytest.mark.parametrize("word", ["Average", "Sum", "Mean"])
def test_a_name_or_category_that_reads_like_a_label_is_kept(cli, word):
    table = CLEAN.head(8).assign(ref=["Lee", "Roy", "Kim", "Fox", "Day", "Orr", "Poe", word])
    assert rows_read(table) == rows_read(table[["ref", *TOTALS]]) == 8


def test_totals_may_have_any_label_in_a_column_of_categories(cli):
    assert rows_read(pd.concat([CLEAN[["home", *TOTALS]], pd.DataFrame([TOTALS | {"home": "All branches"}])])) == 60


def test_sums_alone_stop_the_run_and_name_the_row(cli):
    with pytest.raises(InputError, match="row 62: its numbers are the sums"):
        rows_read(pd.concat([CLEAN[list(TOTALS)], pd.DataFrame([TOTALS])]))


def test_totals_are_sought_only_at_the_end_of_a_long_file(cli, monkeypatch):
    monkeypatch.setattr("whyrisk.models.tables.delimited._BLOCK_BYTES", 2**14)
    table = applicants(700)
    assert rows_read(pd.concat([table, table.select_dtypes("number").sum().to_frame().T])) == 700
    assert rows_read(table.assign(ref=[f"SUM-{row}" for row in range(700)])) == 700


def test_ids_that_a_float_has_rounded_are_refused(fitted, score):
    ids = np.arange(60) + 2**53
    for rounded in (ids.astype(float), (ids - 2**53 + 2**24).astype("float32")):
        with pytest.raises(InputError, match="lost its last digits"):
            Conversation(fitted / "model.json", cases=CLEAN.assign(ref=rounded))
    assert "lost its last digits" in score(write("floats.csv", text_of(CLEAN.assign(ref=ids.astype(float)))))[1]
    assert str(ids[1]) in score(write("whole.csv", text_of(CLEAN.assign(ref=ids))))[0]


@pytest.mark.parametrize(
    "shifted",
    [
        spelt(income=lambda n: n * 3),
        spelt(age=lambda n: n + 70),
        applicants(3000).nlargest(40, "income"),
        applicants(3000).nsmallest(40, "income"),
    ],
)
def test_a_population_that_has_shifted_is_scored(score, shifted):
    assert score(write("shifted.csv", text_of(shifted)))[0]


def test_sheets(score, clean):
    book = openpyxl.Workbook()
    sheet_of(book, applicants(60, seed=9), "last year").sheet_state = "hidden"
    sheet_of(book, CLEAN)
    assert score(saved(book))[0] == clean
    sheet_of(book, applicants(9), "late ones")
    assert "the sheets 'cases', 'late ones' each hold the table" in score(saved(book))[1]
    assert score("book.xlsx", "--sheet", "Cases")[0] == clean
    assert "The nearest is 'cases'" in score("book.xlsx", "--sheet", "case")[1]
    assert "is for a workbook" in score("clean.csv", "--sheet", "cases")[1]


def test_formulas_merged_cells_and_padded_ids(score):
    table = CLEAN.assign(ref=[f"{number:05}" for number in range(60)], home=["owned"] * 30 + ["rented"] * 30)
    expected, book = score(write("clean.csv", text_of(table)))[0], openpyxl.Workbook()
    sheet = sheet_of(book, table.assign(ref=range(60)))
    for cell in sheet["A"]:
        cell.number_format = "00000"
    for cells in ("J2:J31", "J32:J61"):
        sheet.merge_cells(cells)
    assert score(saved(book))[0] == expected and "00042" in expected
    sheet["B4"] = "=B3*2"
    assert "row 4, column income: a formula has no stored result" in score(saved(book))[1]
    sheet["B4"] = 1
    sheet.merge_cells("F9:G9")
    assert "row 9, column NumInqLast6M: a cell is merged" in score(saved(book))[1]


def test_long_and_repeating_ids_are_never_scored_or_rounded(cli):
    table = applicants(400).drop(columns="ref")
    long = [str(900_000_000_000_000_001 + number) for number in range(400)]
    table = table.assign(vorgang=long, customer_id=np.arange(400) // 4 + 1000, branch_id=np.arange(400) % 5)
    assert fit(cli, table).status == 0
    kinds = {column.name: column.kind for column in load("model.json").columns}
    assert [kinds[name] for name in ("vorgang", "customer_id", "branch_id")] == ["id", "ignore", "category"]
    table.assign(vorgang=pd.array([*map(int, long[:-1]), None], "Int64")).to_parquet("table.parquet")
    for source in ("table.csv", "table.parquet"):
        cli("score", "model.json", source, "-o", "scores.csv")
        assert pd.read_csv("scores.csv", dtype=str).id.tolist()[:-1] == long[:-1]


@pytest.mark.parametrize("cell", ["7.8 k", "3 years"])
def test_fit_takes_no_lone_unit_for_the_columns(cli, cell):
    table = applicants(300).astype({"income": object})
    table.loc[7, "income"] = cell
    assert f"row 9, column income: '{cell}' has a unit" in fit(cli, table).err


def test_a_year_of_two_digits(cli):
    table, days = applicants(300), pd.date_range("1945-03-17", "2000-01-01", 300).normalize()
    assert fit(cli, table.assign(birth_date=days.strftime("%d/%m/%y"))).status == 0
    model = load("model.json")
    ends = (
        model.column["birth_date"].stored(day)
        for day in (model.profiles["birth_date"].low, model.profiles["birth_date"].high)
    )
    assert list(ends) == ["1945-03-17", "2000-01-01"]
    assert "this century or the last" in fit(cli, table.assign(joined=days.strftime("%d/%m/%y"))).err
    fit(cli, table.assign(joined=days))
    chat = Conversation("model.json", cases=table.assign(joined="17/03/52").head(1))
    assert "1952-03-17" in chat.ask("/show joined").answer


def test_codes_that_differ_in_a_last_zero_stay_apart(cli):
    table = applicants(600)
    table["diagnosis"] = np.where(table.outcome == "bad", "250.10", "250.1")
    table.loc[::3, "diagnosis"] = "V45"
    fit(cli, table, "--write-dictionary", "dictionary.csv")
    levels = load("model.json").leaves["diagnosis"].levels
    assert levels["250.10"] > levels["V45"] > levels["250.1"]
    chat = Conversation("model.json", cases="table.csv", case="A0001")
    assert chat.ask("/what_if diagnosis=250.10").risk > 0.9 > 0.1 > chat.ask("/what_if diagnosis=250.1").risk
    assert f"are {(table.diagnosis == '250.10').sum()} cases" in chat.ask("/count where diagnosis=250.10").answer


def test_a_minus_sign_in_a_small_file(cli):
    write("small.csv", "name,description\nincome,−500 and up\n")
    fit(cli, applicants(200), "--dictionary", "small.csv")
    assert load("model.json").column["income"].description == "−500 and up"


def test_a_rewritten_dictionary_keeps_the_users_own_columns_and_rows(cli):
    given = pd.read_csv(io.StringIO(DICTIONARY + "gone,Of last year,,ignore\n"))
    given.assign(Owner=given.name + " team").to_csv("dictionary.csv", index=False)
    assert (
        fit(cli, applicants(300), "--dictionary", "dictionary.csv", "--write-dictionary", "dictionary.csv").status == 0
    )
    written = pd.read_csv("dictionary.csv")
    assert sorted(written.name) == sorted(given.name) and (written.Owner == written.name + " team").all()


@pytest.mark.parametrize("command", ["score loans CASES", "report loans"])
def test_no_output_replaces_a_log(cli, command):
    cli("ask", "loans", "/why", "--log", "turns.log")
    before = Path("turns.log").read_bytes()
    result = cli(*command.replace("CASES", "x.csv").split(), "-o", "turns.log")
    assert "it is a log" in result.err and Path("turns.log").read_bytes() == before


def test_a_folder_that_cannot_be_written_is_refused_before_the_table_is_read(cli, monkeypatch):
    def refuse(**_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    for command in (
        "fit none.csv --target a --risky b -o m.json",
        "notices loans none.csv -o out",
        "ask loans /why --notices out",
    ):
        assert "Permission denied" in cli(*command.split()).err


def test_what_a_killed_run_left_is_removed_and_a_live_runs_is_not(score):
    dead, alive, others = (
        Path(f".scores.csv.{name}.part") for name in ("999999999-0123abcd", f"{os.getpid()}-0123abcd", "mine")
    )
    for path in (dead, alive, others):
        path.touch()
    score(write("clean.csv", text_of()))
    assert [path.exists() for path in (dead, alive, others)] == [False, True, True]


def test_score_as_a_filter(cli, fitted, clean, monkeypatch):
    for content, out in ((text_of(sep=";"), clean), (with_cell("income", "x"), "")):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
        result = cli("score", fitted / "model.json", "-", "-o", "-")
        assert result.out == out
    assert result.err.startswith("whyrisk: standard input, row 4, column income")


def test_a_cut_off_file_in_the_cache_is_fetched_again_or_named(tmp_path, monkeypatch):
    import tokenizers
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    path = Path(hub.loaded("tokenizer.json", lambda name: tokenizers.Tokenizer.from_file(name) and name))
    whole = path.read_bytes()
    assert hub.REVISION in path.parts and tmp_path in path.parents
    path.write_bytes(whole[:999])
    assert hub.loaded("tokenizer.json", tokenizers.Tokenizer.from_file) and path.read_bytes() == whole
    path.write_bytes(whole[:999])
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="is damaged, and could not be fetched again"):
        hub.loaded("tokenizer.json", tokenizers.Tokenizer.from_file)


@pytest.mark.parametrize("column", [spelt(home=lambda home: home[0]), CLEAN.assign(home=None), CLEAN.assign(age=None)])
def test_a_column_that_the_model_cannot_read_at_all_stops_as_another_scale_does(score, fitted, column):
    assert "looks to be coded differently" in score(write("coded.csv", text_of(column)))[1]
    assert score("coded.csv", "--accept", "home,age")[0]
    turn = Conversation(fitted / "model.json", cases=column, case="A0001").ask("/say")
    assert "coded differently" in turn.answer and not turn.factors


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda line: line.replace(",", ";"), "row 6: it has another separator"),
        (lambda line: f'"{line}"', "row 6: it has another separator"),
        (lambda line: line.replace(",", "", 1), "row 6: it has 14 cells and the header has 15"),
    ],
)
def test_a_damaged_row_is_neither_left_out_nor_read_into_other_columns(score, damage, cause):
    lines = text_of().splitlines()
    lines[5] = damage(lines[5])
    assert cause in score(write("damaged.csv", "\n".join(lines)))[1]


def test_rows_may_leave_out_their_last_empty_cells(score, clean):
    text = text_of(CLEAN[[*CLEAN.columns.drop("MonthsSinceLate"), "MonthsSinceLate"]])
    assert ",\n" in text and score(write("trimmed.csv", text.replace(",\n", "\n")))[0] == clean


def test_a_few_rows_on_another_scale_stop_score_and_lose_only_their_scripts(fitted, score):
    table, scorer = CLEAN.astype({"income": float}), Scorer.of(load(fitted / "model.json"))
    table.loc[50:, "income"] /= 1000
    scores, message = score(write("mixed.csv", text_of(table)))
    assert scores is None and "row 52, column income" in message and "(10 rows are so)" in message
    assert score("mixed.csv", "--accept", "income")[0]
    for rows in (table, table.tail(10)):
        with pytest.raises(InputError, match="another scale"):
            explainers.score(scorer, rows)
        assert len(explainers.score(scorer, rows, accept=["income"])) == len(rows)
    for case, is_withheld in ((table.ref[0], False), (table.ref[55], True)):
        answer = Conversation(fitted / "model.json", cases="mixed.csv", case=case).ask("/say").answer
        assert ("nothing for you to read aloud" in answer) == is_withheld


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_score_stops_for_just_the_rows_whose_scripts_are_withheld(fitted):
    model, seen = load(fitted / "model.json"), set()
    for column, factor in product(("income", "usage"), (1e-3, 1e-2, 0.3, 3, 100, 1e4)):
        table = CLEAN.astype({column: float})
        table.loc[7, column] *= factor
        answer = Conversation(model, cases=table, case=table.ref[7]).ask("/say").answer
        seen.add(is_withheld := "nothing for you to read aloud" in answer)
        with pytest.raises(InputError, match="row 8") if is_withheld else nullcontext():
            explainers.score(Scorer.of(model), table)
    assert seen == {True, False}


def with_subtotals(table, sizes, label, summed=("income", "LoanAmount")):
    groups = [table.iloc[rows] for rows in np.split(np.arange(len(table)), np.cumsum(sizes))]
    rows = [{"ref": label, **group[list(summed)].sum()} for group in (*groups, table)]
    parts = [part for group, row in zip(groups, rows, strict=False) for part in (group, pd.DataFrame([row]))]
    return pd.concat([*parts, pd.DataFrame([rows[-1] | {"ref": "Grand Total"}])])


@pytest.mark.parametrize("label", ["Subtotal Leeds", "Sub-total", "Leeds Total", "TOTAL:"])
def test_subtotals_are_left_out(cli, label):
    for sizes, summed in (([30], ["income"]), ([1, 2, 20], list(TOTALS))):
        table = with_subtotals(CLEAN, sizes, label, summed)
        assert rows_read(table) == rows_read(table.iloc[:, ::-1]) == rows_read(table[["ref", *summed]]) == 60


def test_subtotals_of_a_long_file_and_of_a_workbook(cli, monkeypatch):
    book = openpyxl.Workbook()
    book.remove(book.active)
    sheet_of(book, with_subtotals(CLEAN, [20, 20], "Subtotal"))
    assert len(read_table(saved(book), CLEAN.columns, ReadOptions()).frame) == 60
    monkeypatch.setattr("whyrisk.models.tables.delimited._BLOCK_BYTES", 2**14)
    assert rows_read(with_subtotals(applicants(700), [70] * 9, "Subtotal")) == 700


def test_a_row_with_only_one_sign_of_a_subtotal_is_never_dropped(cli):
    with pytest.raises(InputError, match="row 32: its numbers are the sums"):
        rows_read(with_subtotals(CLEAN, [30], "Leeds"))
    with pytest.raises(InputError, match="row 31: it is labelled as totals, but it does not sum"):
        rows_read(with_subtotals(CLEAN, [30], "Subtotal").iloc[1:])
    firms = CLEAN.assign(ref="Total Cleaning Ltd", home=["rent", "total loss", None] * 20)
    assert rows_read(firms) == rows_read(firms.iloc[[0, 1, 2, 2, 2, 3]]) * 10 == 60
