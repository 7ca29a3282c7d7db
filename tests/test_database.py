"""Cases from SQLite, and from a PostgreSQL server that these tests start."""

import re

import pandas as pd
import pytest
import sqlalchemy as sql
from postgres import PASSWORD
from sqlalchemy.dialects import mssql

from whyrisk.chat import Conversation
from whyrisk.chat.conversation import context_of
from whyrisk.models import InputError
from whyrisk.models.tables.database import Query
from whyrisk.models.tables.statement import statements

QUERY = "SELECT * FROM applications -- the day's"


def loaded(url, desk):
    engine = sql.create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sql.NullPool)
    table = pd.read_csv(desk / "table.csv", parse_dates=["opened"]).head(300)
    table.to_sql("applications", engine, if_exists="replace", index=False)
    return engine


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, desk, tmp_path):
    url = f"sqlite:///{tmp_path}/cases.db" if request.param == "sqlite" else request.getfixturevalue("server").url
    engine = loaded(url, desk)

    def execute(statement):
        with engine.begin() as connection:
            result = connection.execute(sql.text(statement))
            return result.scalar() if result.returns_rows else None

    return url, execute


def on(desk, url, query=QUERY, **options):
    return Conversation(desk / "model.json", cases=url, query=query, **options)


def test_the_answers_are_those_of_the_same_rows_in_a_file(desk, database):
    live = on(desk, database[0])
    filed = Conversation(desk / "model.json", cases=pd.read_csv(desk / "table.csv").head(300))
    for text in (
        *("/open A0007", "/why", "/show", "/whatif income=90000", "/recourse", "/open next", "/open previous"),
        *("pull up a0100", "/notice", "/count where income>50000", "/similar", "/performance", "/open previous"),
    ):
        ours, theirs = live.ask(text), filed.ask(text)
        assert (ours.answer.partition("\nThis uses the cases as they were")[0], ours.case, ours.risk) == (
            theirs.answer,
            theirs.case,
            theirs.risk,
        )


def test_a_new_row_is_there_at_once_and_an_open_case_keeps_its_values(desk, database):
    url, execute = database
    call = on(desk, url)
    assert call.ask("/open B0001").case is None
    execute("UPDATE applications SET ref = 'B0001' WHERE ref = 'A0009'")
    before = call.ask("/open B0001")
    execute("UPDATE applications SET income = income + 60000 WHERE ref = 'B0001'")
    assert before.case == "B0001" and call.ask("/decision").risk == before.risk
    assert on(desk, url).resumed(call.state).ask("/decision").risk == before.risk
    assert call.ask("/open B0001").risk < before.risk


def test_it_only_reads_and_an_id_stays_text(desk, database):
    url, execute = database
    call = on(desk, url)
    for text in ('/open "\' OR 1=1 --"', "/open %", '/open "A0001\'; DELETE FROM applications; --"', "/open A\x00"):
        assert call.ask(text).case is None
    for query in (
        "DELETE FROM applications RETURNING *",
        "SELECT 1) AS x; DELETE FROM applications; SELECT * FROM (SELECT 1",
    ):
        with pytest.raises(InputError, match="could not be read"):
            on(desk, url, query)
    assert execute("SELECT count(*) FROM applications") == 300


@pytest.mark.parametrize("is_live", [True, False])
def test_a_case_is_found_by_name_and_namesakes_are_listed(desk, database, is_live):
    call = on(desk, database[0]) if is_live else Conversation(desk / "model.json", cases=desk / "table.csv")
    found = {
        "pull up Maria Lopez": "A0001",
        "open will okafor": "A0002",
        "I have Mr O'Brien on the line": "A0005",
        "why was Grace Long declined?": "A0006",
        '/open "lópez maria"': "A0001",
    }
    assert {text: call.resumed().ask(text).case for text in found} == found
    for text in ("pull up Maria Gomez", "open Maria", "open Ann Lee"):
        assert (turn := call.ask(text)).case is None
    assert "A0003" in turn.answer and "A0004" in turn.answer and call.ask("2").case == "A0004"
    assert call.ask("how long will the loan run?").case == "A0004"


def test_a_lost_connection_is_an_answer_and_the_next_turn_tries_again(desk, server, tmp_path):
    loaded(server.url, desk)
    call = on(desk, server.url, log=tmp_path / "log.db", case="A0002")
    server.stop()
    try:
        lost = [call.ask(text) for text in ("/open A0007", "pull up Maria Lopez", "how many are high risk?")]
        assert call.ask("/why").factors or call.ask("/why").reasons
    finally:
        server.start()
    assert all("could not be read" in turn.answer and turn.case == "A0002" for turn in lost)
    assert call.ask("/open A0007").case == "A0007"
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("log.db*"))
    assert PASSWORD.encode() not in stored and not any(PASSWORD in turn.answer for turn in lost)


def test_the_password_may_come_from_the_environment_and_is_never_printed(desk, server, cli, monkeypatch):
    loaded(server.url, desk)
    flags = ["--query", QUERY, "--case", "A0002", "/decision"]
    wrong = cli("ask", desk / "model.json", "--cases", server.url.replace(PASSWORD, "wrong-word"), *flags)
    assert wrong.status and "password authentication failed" in wrong.err and "wrong-word" not in wrong.err
    monkeypatch.setenv("WHYRISK_DB_PASSWORD", PASSWORD)
    assert cli("ask", desk / "model.json", "--cases", server.url.replace(f":{PASSWORD}", ""), *flags).status == 0


def test_score_reads_a_query_and_a_log_of_live_cases_verifies_after_they_change(desk, database, cli):
    url, execute = database
    cli("score", desk / "model.json", url, "--query", QUERY, "-o", "live.csv")
    cli("score", desk / "model.json", desk / "table.csv", "-o", "filed.csv")
    pd.testing.assert_frame_equal(pd.read_csv("live.csv"), pd.read_csv("filed.csv").head(300))
    cli("ask", desk / "model.json", "--cases", url, "--query", QUERY, "--log", "log.db", "/open A0007", "/say")
    execute("UPDATE applications SET income = 1")
    assert cli("log", "verify", "log.db", "--model", desk / "model.json").status == 0


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (None, "needs --query"),
        ("SELECT * FROM nowhere", "nowhere"),
        ("SELECT income FROM applications", "id column, 'ref'"),
        ("SELECT ref FROM applications", "income"),
    ],
)
def test_a_query_that_cannot_serve_names_the_cause(desk, database, query, cause):
    with pytest.raises(InputError, match=cause):
        on(desk, database[0], query)


@pytest.mark.parametrize("kind", ["BIGINT", "NUMERIC", "NUMERIC(30, 2)"])
def test_long_ids_keep_every_digit(desk, database, cli, kind):
    url, execute = database
    first = 2**53 if kind == "BIGINT" else 9 * 10**18 if url.startswith("sqlite") else 10**22
    number = f"CAST({first} + CAST(substr(ref, 2) AS INTEGER) AS {kind})"
    execute(f"ALTER TABLE applications ADD COLUMN number {kind}")
    execute(f"UPDATE applications SET number = {number} WHERE ref <> 'A0003'")
    execute("ALTER TABLE applications DROP COLUMN ref")
    execute("ALTER TABLE applications RENAME COLUMN number TO ref")
    assert cli("score", desk / "model.json", url, "--query", QUERY, "-o", "scores.csv").status == 0
    scores = pd.read_csv("scores.csv", dtype={"id": str}).set_index("id").risk
    assert {*scores.index[~scores.index.str.startswith("row")]} == {str(first + n) for n in range(1, 301) if n != 3}
    for case in (str(first + 1), str(first + 7)):
        for text in (f"/open {case}", f"pull up {case}"):
            turn = on(desk, url).ask(text)
            assert (turn.case, turn.risk) == (case, pytest.approx(scores[case]))


def test_another_scale_withholds_scripts_and_notices_until_it_is_accepted(desk, database, cli):
    url, execute = database
    execute("UPDATE applications SET income = income / 1000")
    warnings = []
    call = on(desk, url, case="A0007", notify=warnings.append)
    assert any("'income' looks to be on another scale" in warning for warning in warnings)
    for text in ("/say", "/notice"):
        turn = call.ask(text)
        assert "--accept income" in turn.answer and not turn.factors and turn.html is None
    assert "another scale" in call.ask("/decision").answer
    assert cli("notices", desk / "model.json", url, "--query", QUERY, "-o", "letters").status == 2
    flags = ["--cases", url, "--query", QUERY, "--case", "A0007", "--accept", "income", "/say"]
    assert "Read aloud" in cli("ask", desk / "model.json", *flags).out


def test_a_unit_that_changes_while_the_desk_runs_is_noticed(desk, database):
    url, execute = database
    opening = on(desk, url)
    execute("UPDATE applications SET income = income / 1000 WHERE ref = 'A0007'")
    assert "--accept income" in opening.resumed().ask("/open A0007\n/say").answer
    assert "Read aloud" in opening.resumed().ask("/open A0008\n/say").answer
    execute('UPDATE applications SET "MonthsSinceLate" = "MonthsSinceLate" / 100.0')
    assert "--accept MonthsSinceLate" in opening.resumed().ask("/open A0008\n/say").answer


def test_the_start_and_a_script_read_only_a_sample(desk, database, monkeypatch):
    monkeypatch.setattr("whyrisk.models.cases.live._ROWS_AT_EACH_END", 40)
    monkeypatch.delattr(Query, "chunks")
    assert "Read aloud" in on(desk, database[0], case="A0100").ask("/say").answer
    database[1]("UPDATE applications SET income = income / 1000 WHERE ref > 'A0250'")
    assert "--accept income" in on(desk, database[0], case="A0100").ask("/say").answer


def test_one_unreadable_cell_stops_only_its_case(desk, tmp_path):
    with loaded(url := f"sqlite:///{tmp_path}/cases.db", desk).begin() as connection:
        connection.execute(sql.text("UPDATE applications SET income = 'lots' WHERE ref = 'A0005'"))
    call = on(desk, url)
    assert "row A0005, column income" in call.ask("/open A0005").answer
    assert "Read aloud" in call.ask("/open A0006\n/say").answer


def test_a_desk_starts_on_an_empty_table_but_not_on_one_that_lacks_a_column(desk, database):
    url, execute = database
    execute("DELETE FROM applications")
    assert on(desk, url).ask("/open A0001").case is None
    with pytest.raises(InputError, match="income"):
        on(desk, url, "SELECT ref FROM applications")


def test_a_recorded_value_must_occur_somewhere(desk, database, monkeypatch):
    monkeypatch.setattr("whyrisk.models.cases.live._ROWS_AT_EACH_END", 40)
    query = "SELECT *, CASE WHEN ref = 'A0150' THEN 'DECL' ELSE home END AS result FROM applications"
    with pytest.raises(InputError, match="no decision 'declined'"):
        on(desk, database[0], query, recorded="result=declined")
    assert context_of(on(desk, database[0], query, recorded="result=decl", case="A0150")).record.result == 1


def test_one_live_row_is_read_as_the_whole_table_is(desk, database):
    table = pd.read_csv(desk / "table.csv", parse_dates=["opened"]).head(300)
    written = table.assign(opened=table.opened.dt.strftime("%m/%d/%Y"), declined=table.smoker == 1)
    engine = sql.create_engine(database[0].replace("postgresql:", "postgresql+psycopg:"), poolclass=sql.NullPool)
    written.to_sql("applications", engine, if_exists="replace", index=False)
    case = table.ref[(table.opened.dt.day < 13) & (table.opened.dt.day != table.opened.dt.month) & written.declined]
    live = context_of(on(desk, database[0], recorded="declined=yes", case=case.iloc[0])).record
    filed = context_of(Conversation(desk / "model.json", cases=table, case=case.iloc[0])).record
    assert live.values == filed.values and live.result == 1


def test_a_new_conversation_reads_afresh_and_an_older_copy_gives_its_time(desk, database):
    url, execute = database
    opening = on(desk, url)
    call = opening.resumed()
    first = call.ask("/count").answer
    execute("DELETE FROM applications WHERE ref > 'A0250'")
    again = opening.resumed(call.state).ask("/count").answer
    assert "300" in first and again.startswith(first) and re.search(r"database at \d\d:\d\d", again[len(first) :])
    assert "database at" not in call.ask("/open A0007").answer
    for state in (None, opening.state):
        fresh = opening.resumed(state).ask("/count").answer
        assert "250" in fresh and "database at" not in fresh


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM applications; -- the day's",
        "/* it's ( */ SELECT * FROM applications ; /* a; b */ ;\n-- done;\n",
        "SELECT * FROM applications WHERE home NOT IN ('; -- x', 'a :b 50%', 'it''s (');",
        "WITH a AS (SELECT * FROM applications WHERE home <> ':x %'), b (n) AS (SELECT 1) -- )\nSELECT a.* FROM a, b;",
        ";with cases as (select * from applications) select * from cases order by income",
    ],
)
def test_a_query_as_people_write_it(desk, database, query):
    call = on(desk, database[0], query, case="A0007")
    assert call.ask("/open next").case == "A0008" and "300" in call.ask("/count").answer


def test_sql_server_gets_no_with_clause_and_no_bare_order_by_in_a_subquery():
    _, select = statements("WITH a AS (SELECT TOP 9 * FROM t ORDER BY x) SELECT * FROM a ORDER BY [top];", "mssql")
    compiled = select.limit(1).compile(dialect=mssql.dialect(), compile_kwargs={"literal_binds": True})
    assert " ".join(str(compiled).split()) == (
        "WITH a AS (SELECT TOP 9 * FROM t ORDER BY x) "
        "SELECT TOP 1 * FROM (SELECT * FROM a ORDER BY [top] OFFSET 0 ROWS) AS cases"
    )


def test_upper_case_names_are_found_where_sqlalchemy_folds_them_as_for_oracle(desk, server, monkeypatch):
    loaded(server.url, desk)
    monkeypatch.setattr("sqlalchemy.dialects.postgresql.base.PGDialect.requires_name_normalize", True)
    names = ", ".join(f'"{name}" AS "{name.upper()}"' for name in pd.read_csv(desk / "table.csv", nrows=0))
    assert on(desk, server.url, f"SELECT {names} FROM applications").ask("/open A0007").case == "A0007"
