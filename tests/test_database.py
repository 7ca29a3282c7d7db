"""Cases from SQLite, and from a PostgreSQL server that these tests start."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy as sql

from whyrisk.chat import Conversation
from whyrisk.models import InputError

PASSWORD = "s3cret-word"
QUERY = "SELECT * FROM applications -- the day's"


class Server:
    def __init__(self, folder):
        self._programs = next(Path("/usr/lib/postgresql").glob("*/bin"), None) or Path(shutil.which("initdb")).parent
        self._folder, self._user = folder, "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.url = f"postgresql://desk:{PASSWORD}@127.0.0.1:{self._port}/postgres"
        (folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--username=desk", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "-E", "UTF8")

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", f"-p {self._port} -h 127.0.0.1 -k '' -F")

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")


@pytest.fixture(scope="module")
def server():
    with tempfile.TemporaryDirectory() as folder:
        (server := Server(Path(folder))).start()
        yield server
        server.stop()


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
        assert (ours.answer, ours.case, ours.risk) == (theirs.answer, theirs.case, theirs.risk)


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
