"""The lender's reasons, letterhead and batches of notices."""

import html
import io
import sqlite3
from datetime import date
from pathlib import Path

import pandas as pd
import pytest
from pypdf import PdfReader
from tables import LETTERHEAD

from whyrisk.chat import Conversation
from whyrisk.models import InputError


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
        said, notice = call.ask(f"/open {row['id']}\n/say"), call.ask("/notice")
        assert [own["node"] for own in said.factors] == [own["node"] for own in notice.factors]
        for rank, factor in enumerate(notice.factors, 1):
            name, text, code = (row[f"{part}_{rank}"] for part in ("reason", "text", "code"))
            assert name == factor["node"] and text
            assert row[f"value_{rank}"] in (str(table.set_index("ref")[name][row["id"]]).removesuffix(".0"), "")
            if code:
                assert f"{text} (code {code})" in notice.answer and text.lower() in said.answer.lower()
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
    (tmp_path / "own.yml").write_text(LETTERHEAD + f"  - {'A sentence that the law asks for. ' * 17}\n" * paragraphs)
    turn = first_notice(letters(desk, table, letterhead=tmp_path / "own.yml"))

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
    (tmp_path / "own.yml").write_text(text)
    with pytest.raises(InputError, match=cause):
        Conversation("loans", letterhead=tmp_path / "own.yml")


def test_an_override_from_before_letterheads_gives_way_and_the_user_is_told_once(desk, table, tmp_path):
    (tmp_path / "notice.html.j2").write_text("<p>{{ id }}</p>")
    told = []
    turn = first_notice(letters(desk, table, templates=tmp_path, notify=told.append))
    assert "Sample Street" in turn.html and sum("notice.html" in line for line in told) == 1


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


def test_a_later_different_notice_never_replaces_the_first(desk, table, cli):
    table.head(30).to_csv("cases.csv", index=False)
    for flags in ([], [], ["--letterhead", desk / "letterhead.yml"]):
        cli("notices", desk / "model.json", "cases.csv", "-o", "out", *flags)
    index = pd.read_csv("out/index.csv")
    assert len(list(Path("out").glob("*.html"))) == 2 * len(index) and (index.file == index.id + "-2.html").all()


@pytest.mark.parametrize("text", ["/notice where duration>24", "write notices for everyone who was declined"])
def test_notices_for_many_are_not_written_for_the_open_case(loans, text):
    turn = loans.ask(text)
    assert "whyrisk notices" in turn.answer and turn.html is None
