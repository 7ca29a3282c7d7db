"""`whyrisk log erase`: what goes, what stays, and what the chain shows afterwards."""

import hashlib
import json
import random
import shutil
import sqlite3
import threading
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

from whyrisk.chat import Conversation
from whyrisk.chat.conversation import context_of
from whyrisk.chat.dialogue.roles import User
from whyrisk.chat.logs import erasing
from whyrisk.chat.logs.chains import FIRST_LINK, Chain, Place, link
from whyrisk.chat.logs.checking import verify
from whyrisk.chat.logs.customer import Customer
from whyrisk.chat.logs.finding import turns_in
from whyrisk.chat.logs.writing import Log
from whyrisk.chat.shells.web.desk import Desk
from whyrisk.chat.store import schema
from whyrisk.chat.store.cases import resolve_dispute

ARCHIVE = Path(__file__).parent / "archive"


def rows(place):
    return [row for chain in Place(place).chains() for row in chain.rows()]


def stored(place):
    """Every byte of a log's files, or PostgreSQL's rows, in lower case."""
    if "://" in str(place):
        return str(rows(place)).lower()
    files = Path(place).iterdir() if Path(place).is_dir() else Path(place).parent.glob(f"{Path(place).name}*")
    return b"".join(file.read_bytes() for file in files).decode("latin-1").lower()


def _found(secrets, text):
    return [secret for secret in secrets if secret in text]


def edit(path, statement, *values):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA secure_delete = OFF")
        database.execute(statement, values)


@cache
def _opening(desk, agent):
    return Conversation(desk / "model.json", cases=desk / "table.csv", agent=agent)


def talk(desk, log, *questions, agent=None):
    call = _opening(desk, agent).resumed()
    call._log = log and Log(log)
    return [call.ask(question) for question in questions]


def is_intact(log):
    return not any(verify(chain).links.faults for chain in Place(log).chains())


def verified(cli, log, model):
    result = cli("log", "verify", log, "--model", model)
    assert result.status == 0, result.out
    return result.out


@pytest.fixture(scope="module")
def maria(desk):
    return pd.read_csv(desk / "table.csv").set_index("ref").loc["A0001"]


def test_a_customer_goes_from_every_turn_and_the_neighbours_stay(cli, desk, maria, log_place):
    typed = f"/open income={maria.income} age={maria.age} term={maria.term}"
    untouched = ["/open A0007", "/say", "/what_if income=77000", "/why"]
    talk(desk, log_place, *untouched, agent="ann")
    before = rows(log_place)
    talk(
        desk,
        log_place,
        *("/open A0001", "/why", "/what_if income=81234", "/notice", "/dispute income=81234", "/show address"),
        *("/compare A0007", "/close", "/reopen", "/define income\n/open A0008\n/why", "/compare A0001"),
        *("/why\n/open A0001\n/say", "/say\n/open A0009\n/what_if term=12\n/why", "/show where age>0"),
        *('/open "Maria Lopes"', "/open A00001", "/open A0010", "/note López, Maria is her sister", "/note a-0001"),
        *("/note Mrs Lopez rang", typed, "/why", "/compare A0007", "/open age=31 income=12345", "/why"),
        agent="bob",
    )
    secrets = ["a0001", "a00001", "a-0001", "maria", "lope", "pez", "81234", f'"income": {maria.income}']
    secrets += [f"income={maria.income}", f"{maria.income:,}", "1 mill lane"]
    assert _found(secrets, stored(log_place)) == secrets

    whole = rows(log_place)
    preview = cli("log", "erase", log_place, "--case", "A0001")
    assert "would be erased" in preview.out and "--yes" in preview.err and rows(log_place) == whole
    done = cli("log", "erase", log_place, "--case", "A0001", "--yes")
    assert done.out.splitlines()[0] == preview.out.strip().replace("would be", "are")

    assert _found(secrets, stored(log_place)) == []
    assert rows(log_place)[:4] == before and rows(log_place)[-3:-1] == whole[-2:]
    assert done.out.split()[-1] in verified(cli, log_place, desk / "model.json")
    assert cli("log", "export", log_place, "--case", "A0001").out == ""
    [neighbour, *_] = cli("log", "export", log_place, "--case", "A0009").turns
    assert neighbour["commands"] == ["/open A0009", "/what_if term=12", "/why"] and neighbour["claims"]
    [replayed] = talk(desk, None, "\n".join(neighbour["commands"]), agent="bob")
    assert neighbour["answer"] == replayed.answer.replace("For you:", "[erased]", 1)
    assert "nothing to erase" in cli("log", "erase", log_place, "--case", "A0001", "--yes").out
    talk(desk, log_place, "/open A0007")
    assert "erased one customer" in verified(cli, log_place, desk / "model.json")


def test_what_was_given_as_a_case_and_not_found_goes_too(cli, desk):
    table, kept = pd.read_csv(desk / "table.csv").head(20), {"log": "log.db", "store": "store.db"}
    Conversation(desk / "model.json", cases=table, **kept).ask("/why", "A0001")
    running = Desk(Conversation(desk / "model.json", cases=table.tail(15), **kept), print)
    for case in ("Maria López", "lopez", "0001", "a0001", "Nobody Else"):
        for before in ("/status", "/open A0008"):
            running.ask(running.ask(running.new_tab(User("ann", "agent")), before), "/why", case)
    assert "but it has 'A0001'" in cli("log", "erase", "log.db", "--case", "0001", "--yes").err
    cli("log", "erase", "log.db", "--case", "A0001", "--store", "store.db", "--yes")
    for place in kept.values():
        assert _found(["maria", "pez", "a0001", '"0001"', "case 0001", "nobody else"], stored(place)) == ["nobody else"]
    assert is_intact("log.db")


def test_a_namesake_keeps_her_turns(cli, desk):
    talk(desk, "log.db", '/open "Ann Lee"', "/open A0004", "/notice", "/show name", "/open A0003", "/say", agent="ann")
    before = rows("log.db")
    cli("log", "erase", "log.db", "--case", "A0003", "--yes")
    assert rows("log.db")[1:4] == before[1:4] and "a0003" not in stored("log.db")
    assert [turn["number"] for turn in cli("log", "export", "log.db", "--case", "A0004").turns] == [1, 2, 3, 4]


def test_a_number_that_is_no_id_stays(cli):
    quantities = ["/open 5", "/what_if duration=30", "/count where age>30", "/rates by age", "/importance top 30"]
    cli("ask", "loans", *quantities, "/open 302", "/note she is 30 years old", "/note and 30?", "--log", "log.db")
    before = rows("log.db")
    cli("log", "erase", "log.db", "--case", 30, "--yes")
    assert rows("log.db")[:7] == before[:7] and "and 30?" not in stored("log.db")


@pytest.mark.parametrize(
    ("text", "is_named"),
    [
        *(
            (text, True)
            for text in ("ln 20024", "(LN20024)", "ref 20024", "O'BRIEN, Seán", "Sean P. O'Brien", "Mr Brien")
        ),
        *((text, True) for text in ("sean obrien", "rang from 07700-900123")),
        *((text, False) for text in ("LN-200245", "XLN-20024", "Sean Long", "amount=20024", "brien", "07700 900124 x")),
    ],
)
def test_how_people_write_a_customer(text, is_named):
    assert Customer("LN-20024", ["Sean O'Brien", "07700 900123"]).is_named_in(text, is_typed=True) == is_named


def test_a_number_in_an_answer_is_no_id():
    answer = "For this case:\n1. Shorten the term.\n- 1: 30 cases\nOpen dispute #1, about case 12."
    assert not Customer("1").is_named_in(answer) and Customer("12").is_named_in(answer)


def test_a_copy_in_the_folder_is_pointed_out(cli, desk):
    months(desk)
    shutil.copy("logs/2026-01.sqlite", "logs/2026-01.sqlite.bak")
    assert "'2026-01.sqlite.bak'" in cli("log", "erase", "logs", "--case", "A0001").err


def test_a_typed_in_customer_is_found_by_the_name_given(cli, loans):
    log = Log("log.db")
    for text, said in (("/open age=44 amount=7777", " for Jo Bloggs"), ("/why", ""), ("/open age=45 amount=8888", "")):
        log.append(replace(loans.ask(text), text=text + said), context_of(loans), [])
    cli("log", "erase", "log.db", "--case", "none", "--name", "Jo Bloggs", "--yes")
    assert [turn["number"] for turn in cli("log", "export", "log.db").turns] == [3] and "7777.0" not in stored("log.db")


@pytest.mark.parametrize(
    ("text", "stays"),
    [("she lost her job, thanks. Next is 12", False), ("ok, bye. why was 12 declined?", True), ("pull up 12", True)],
)
def test_words_of_their_call_go_from_the_message_that_ends_it(cli, loans, text, stays):
    log = Log("log.db")
    log.append(loans.ask("/open 30"), context_of(loans), [])
    log.append(replace(loans.ask("/open 12"), text=text), context_of(loans), [])
    cli("log", "erase", "log.db", "--case", 30, "--yes")
    [turn] = cli("log", "export", "log.db").turns
    assert turn["text"] == (text if stays else "[erased]") and turn["answer"].startswith("Opened case 12")


def dump(store):
    with store.reading() as database:
        rows = {table.name: database.execute(table.select()).all() for table in schema.TABLES.sorted_tables}
    return repr({name: list(map(tuple, found)) for name, found in rows.items()}).lower()


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_the_store_of_a_running_desk(cli, desk, maria, request, kind):
    log, store = ("log.db", "store.db") if kind == "sqlite" else [request.getfixturevalue("postgres")] * 2
    opening = Conversation(desk / "model.json", cases=desk / "table.csv", log=log, store=store)
    running, user = Desk(opening, print), User("di", "supervisor")

    def tab_after(*questions):
        tab = running.new_tab(user)
        for question in questions:
            tab = running.ask(tab, question)
        return tab

    neighbour = tab_after("/open A0008", "/dispute income=4321", "/what_if term=12")
    theirs = [
        tab_after("/open A0001", "/dispute income=81234", "/close", "/open A0007", "/why"),
        tab_after("/open A0009", "/note Maria Lopez is her sister"),
        tab_after("/open A00001"),
        tab_after(f"/open income={maria.income} age={maria.age}", "/dispute income=81235", "/close"),
    ]
    with running.store.writing() as database:
        resolve_dispute(database, 1, "di", "mixed up with Mrs Lopez")
    before, command = dump(running.store), ["log", "erase", log, "--case", "A0001", "--store", store]
    assert "4 conversations, 1 calls and 2 disputes would be" in cli(*command).out and dump(running.store) == before
    assert "4 conversations, 1 calls and 2 disputes are erased. So are words in 1" in cli(*command, "--yes").out

    assert [running.ask(tab, "/reopen") for tab in theirs] == [None] * 4  # Each was read before the erasure.
    left = (stored(store) if kind == "sqlite" else dump(running.store)) + stored(log)
    assert _found(["a0001", "lopez", "81234", "81,234", "81235", f"={maria.income}", "4,321"], left) == ["4,321"]
    assert running.ask(running.tab(user, neighbour.stored.key), "/decision") and is_intact(log)
    cli("log", "erase", log, "--before", "2001-01-01", "--store", store, "--yes")
    assert "4,321" in dump(running.store)
    cli("log", "erase", log, "--before", "2999-01-01", "--store", store, "--yes")
    assert "a000" not in dump(running.store) + stored(log) and is_intact(log)


def test_under_a_policy(cli):
    cli(
        "ask", "lender", "/open 1003", "/why\n/open 1004\n/what_if amount=900\n/why", "/compare 1003", "--log", "log.db"
    )
    cli("log", "erase", "log.db", "--case", 1003, "--yes")
    assert "2 decisions were computed again" in verified(cli, "log.db", "lender")
    assert [turn["case"] for turn in cli("log", "export", "log.db").turns] == ["1004"] * 2


@pytest.mark.parametrize("release", ["0.1", "0.2"])
@pytest.mark.parametrize("case", ["A0003", "A0001"])
def test_a_released_log_keeps_no_hash_that_a_guess_could_be_tested_on(cli, release, case):
    shutil.copytree(ARCHIVE / release, ".", dirs_exist_ok=True)
    before, turns = rows("log.sqlite"), cli("log", "export", "log.sqlite").turns
    assert cli("log", "erase", "log.sqlite", "--case", case, "--yes").status == 0
    assert case.lower() not in stored("log.sqlite")
    assert all("11 turns is intact" in verified(cli, "log.sqlite", model) for model in ("shaped.json", "causal.yml"))
    kept = [(turn["text"], turn["answer"], turn["inputs"]) for turn in cli("log", "export", "log.sqlite").turns]
    assert kept == [(turn["text"], turn["answer"], turn["inputs"]) for turn in turns if turn["case"] != case]
    lost = 0  # How many timings one would have to guess, from the last hash that is left.
    for (_, was, old_hash), (_, record, _) in zip(before, rows("log.sqlite"), strict=False):
        lost += record != was and "seconds" not in json.loads(record)
        if old_hash in stored("log.sqlite"):
            assert lost == 0 or lost >= 4
            lost = 0
    assert rows("log.sqlite")[10] == before[10]


def test_the_erasure_keeps_nothing_of_the_customer(cli, desk):
    talk(desk, "log.db", "/open A0001")
    cli("log", "erase", "log.db", "--case", "A0001", "--yes")
    blank, erasure = (json.loads(record) for _, record, _ in rows("log.db"))
    assert set(blank) == {"erased", "salt"}
    assert set(erasure["erasure"]) == {"time", "by", "before", "turns", "seal", "faults"}
    assert hashlib.sha256(b'["case", "A0001"]').hexdigest()[:32] not in stored("log.db")


@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_it_is_gone_from_free_pages_and_the_write_ahead_file(cli, desk, mode):
    Log("log.db")
    with closing(sqlite3.connect("log.db", isolation_level=None)) as another_program:
        another_program.execute(f"PRAGMA journal_mode = {mode}")
        another_program.execute("SELECT * FROM turns").fetchall()
        talk(desk, "log.db", "/open A0001", "/notice", "/open A0007")
        edit("log.db", "CREATE TABLE copy AS SELECT * FROM turns")
        edit("log.db", "DROP TABLE copy")
        assert cli("log", "erase", "log.db", "--case", "A0001", "--yes").status == 0
        assert "lopez" not in stored("log.db") and "a0007" in stored("log.db")


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        ("""UPDATE turns SET record = '{"erased": "all"}' WHERE number = 4""", "Turn 4 was blanked"),
        ("UPDATE turns SET record = '' WHERE number = 4", "Turn 4 does not match"),
        ("UPDATE turns SET record = replace(record, '5', '6') WHERE number = 3", "seal"),
        ("UPDATE turns SET hash = 'f' WHERE number = 2", "seal"),
        ("DELETE FROM turns WHERE number = 5", "Turn 2 was blanked"),
        ("UPDATE turns SET record = replace(record, '[2, 3]', '[2, 4]') WHERE number = 5", "Turn 5 does not match"),
    ],
)
def test_tampering_is_still_found_and_a_later_erasure_does_not_hide_it(cli, desk, statement, fault):
    talk(desk, "log.db", "/open A0005", "/open A0030", "/why\n/open A0005", "/why")
    cli("log", "erase", "log.db", "--case", "A0030", "--yes")
    edit("log.db", statement)
    assert (result := cli("log", "verify", "log.db")).status == 1 and fault in result.out
    assert "broken already" in cli("log", "erase", "log.db", "--before", "2999-01-01", "--yes").err
    assert (result := cli("log", "verify", "log.db")).status == 1 and fault in result.out


def test_a_turn_before_an_erased_one_cannot_be_rewritten_with_its_hash(cli):
    cli("ask", "loans", "/open 5", "/open 30", "--log", "log.db")
    cli("log", "erase", "log.db", "--case", 30, "--yes")
    false = rows("log.db")[0][1].replace("/open 5", "/open 6")
    edit("log.db", "UPDATE turns SET record = ?, hash = ? WHERE number = 1", false, link(FIRST_LINK, 1, false))
    assert "seal" in cli("log", "verify", "log.db").out


def months(desk):
    """Her name is in the first and last month alone. The other only mentions it."""
    Path("logs").mkdir()
    for month, text in enumerate(["/open A0001", "/note Maria Lopez", "/open A0001\n/close"], 1):
        talk(desk, f"logs/2026-0{month}.sqlite", text, "/open A0007")


def test_an_erasure_that_is_stopped_at_any_step_is_finished_by_the_next(cli, desk, monkeypatch):
    months(desk)
    for steps in range(20):
        shutil.copytree("logs", log := f"copy{steps}")
        left = iter(range(steps))

        def stopping(method, left=left):
            def step(*arguments):
                if next(left, None) is None:
                    raise KeyboardInterrupt
                return method(*arguments)

            return step

        with monkeypatch.context() as patch:
            patch.setattr(Chain, "add", stopping(Chain.add))
            patch.setattr(Chain, "scrub", stopping(Chain.scrub))
            status = cli("log", "erase", log, "--case", "A0001", "--yes").status
        assert is_intact(log)
        assert cli("log", "erase", log, "--case", "A0001", "--yes").status == 0 and "lopez" not in stored(log)
        assert is_intact(log) and len(list(turns_in(Place(log), case="A0007"))) == 3
        if status == 0:
            break
    assert status == 0 and steps == 6


@pytest.mark.parametrize("seed", range(4))
def test_any_run_of_erasures_leaves_just_the_other_turns(cli, loans, monkeypatch, seed):
    rng, log = random.Random(seed), Log("model.db")
    monkeypatch.setattr(erasing, "_ALTERED_AT_ONCE", 3)
    for case in "5678":
        log.append(loans.ask(f"/open {case}"), context_of(loans), [])
    entries, expected = [json.loads(record) for _, record, _ in rows("model.db")], []
    for day in range(10, 30):
        entry = rng.choice(entries) | {"time": f"2026-01-{day}T12:00:00+00:00"}
        released = {key: value for key, value in entry.items() if key not in ("salt", "parts")}
        Place("log.db").append([(json.dumps(released if rng.random() < 0.7 else entry), [("unfiled", None)])])
        expected.append((entry["time"], entry["case"]))
        if rng.random() < 0.3:
            case, date = rng.choice("5678"), f"2026-01-{rng.randint(10, day)}"
            is_by_case = rng.random() < 0.6
            cli("log", "erase", "log.db", *(("--case", case) if is_by_case else ("--before", date)), "--yes")
            expected = [turn for turn in expected if (turn[1] != case if is_by_case else turn[0] > date)]
            assert [(turn.entry.time, turn.entry.case) for turn in turns_in(Place("log.db"))] == expected
            assert is_intact("log.db")


def test_while_a_server_logs_and_another_erasure_runs(cli, loans, log_place, monkeypatch):
    log, rows_of = Log(log_place), Chain.rows
    for case in (30, 31, 5):
        log.append(loans.ask(f"/open {case}"), context_of(loans), [])

    def meanwhile():
        erasing.erase_customer(Place(log_place), Customer("31"), is_meant=True)

    def and_then(chain, *arguments):
        """Between the erasure's reading and its writing."""
        yield from rows_of(chain, *arguments)
        if threading.current_thread() is threading.main_thread():
            (other := threading.Thread(target=meanwhile)).start()
            other.join()
            for case in (30, 5):
                log.append(loans.ask(f"/open {case}"), context_of(loans), [])

    with monkeypatch.context() as patch:
        patch.setattr(Chain, "rows", and_then)
        erasing.erase_customer(Place(log_place), Customer("30"), is_meant=True)
    assert [turn["case"] for turn in cli("log", "export", log_place).turns] == ["5"] * 3
    assert verified(cli, log_place, "loans").count("erased one customer") == 2


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--case", "a0001"], "but it has 'A0001'"),
        (["--case", "0001"], "but it has 'A0001'"),
        (["--case", " "], "cannot be empty"),
        (["--case", "A0001", "--case", "A0007"], "one case at a time"),
        (["--case", "A0001", "--before", "2026-01-01"], "not allowed"),
        (["--case", "A0001", "--store", "none.db"], "no file none.db"),
        (["--before", "01/02/2026"], "a date such as"),
        (["--before", "2999-01-01", "--name", "Maria"], "goes with --case"),
    ],
)
def test_a_doubtful_request_erases_nothing(cli, desk, flags, cause):
    talk(desk, "log.db", "/open A0001")
    before, result = rows("log.db"), cli("log", "erase", "log.db", *flags, "--yes")
    assert result.status == 2 and cause in result.err and rows("log.db") == before
    assert cli("log", "erase", "none.db", *flags, "--yes").status == 2 and not Path("none.db").exists()
