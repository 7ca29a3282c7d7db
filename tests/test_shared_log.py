"""A log that several servers share, in each kind of place."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psycopg
import pytest
from postgres import PASSWORD

from whyrisk.chat import Conversation
from whyrisk.chat.conversation import context_of
from whyrisk.chat.logs import finding
from whyrisk.chat.logs.chains import Chain, Place, link
from whyrisk.chat.logs.writing import Log
from whyrisk.models import InputError


def test_every_action_works(cli, log_place):
    cli("ask", "loans", "/open 30", "/compare 9", "/open 5", "--agent", "ann", "--log", log_place)
    cli("ask", "loans", "/open 9", "bad \x00 \ud800 text", "--agent", "o'neil %s", "--log", log_place)

    def numbers(*flags):
        return [turn["number"] for turn in cli("log", "export", log_place, *flags).turns]

    assert numbers() == [1, 2, 3, 4, 5] and numbers("--case", 9) == [2, 4, 5] and numbers("--case", "%") == []
    assert numbers("--agent", "o'neil %s") == [4, 5] and numbers("--case", 9, "--agent", "ann") == [2]
    assert numbers("--since", "2999-01-01") == [] and "> /compare 9" in cli("log", "show", log_place).out
    assert "5 turns is intact. 5 decisions" in cli("log", "verify", log_place, "--model", "loans").out
    first = finding.latest(Place(log_place), case="9", most=2)
    second = finding.latest(Place(log_place), case="9", most=2, before=first[-1].cursor)
    assert [turn.number for turn in (*first, *second)] == [5, 4, 2]


def test_servers_that_start_and_append_at_once_make_one_chain_with_each_key_once(cli, loans, log_place):
    turn = loans.ask("/decision")

    def serve(_):
        log = Log(log_place)
        return [log.append(turn, context_of(loans), [], key=f"request {n}") for n in range(12)]

    with ThreadPoolExecutor(4) as servers:
        replies = list(servers.map(serve, "abcd"))
    assert "12 turns is intact" in cli("log", "verify", log_place).out
    for entry, repeats in zip(cli("log", "export", log_place).turns, zip(*replies, strict=True), strict=True):
        assert sorted(repeat["salt"] if repeat else "" for repeat in repeats) == ["", *[entry["salt"]] * 3]


def test_a_key_is_remembered_into_the_next_month(cli, loans):
    Path("logs").mkdir()
    turn, log, today = loans.ask("/decision"), Log("logs"), datetime.now(UTC)
    log.append(turn, context_of(loans), [], key="one")
    Path(f"logs/{today:%Y-%m}.sqlite").rename(f"logs/{today.replace(day=1) - timedelta(1):%Y-%m}.sqlite")
    assert log.append(turn, context_of(loans), [], key="one")["text"] == "/decision"
    assert log.append(turn, context_of(loans), [], key="two") is None
    assert cli("log", "verify", "logs").out.count("1 turns is intact") == 2
    [newer] = finding.latest(log.place, most=1)
    assert [older.month < newer.month for older in finding.latest(log.place, before=newer.cursor)] == [True]


def test_a_search_reads_only_its_turns_and_those_of_a_release_without_an_index(cli, monkeypatch):
    def append_as_released():
        number, record, previous = list(Chain("log.db").rows())[-1]
        with closing(sqlite3.connect("log.db")) as database, database:
            row = number + 1, record, link(previous, number + 1, record)
            database.execute("INSERT INTO turns VALUES (?, ?, ?)", row)

    for questions in (["/open 5", "/open 30"], ["/open 5", "/open 30", "/open 30", "/open 5"]):
        cli("ask", "loans", *questions, "--log", "log.db")
        append_as_released()
    read, entry_of = [], finding.entry_of
    monkeypatch.setattr("whyrisk.chat.logs.chains._ROWS_AT_ONCE", 2)
    monkeypatch.setattr(finding, "entry_of", lambda number, record: read.append(number) or entry_of(number, record))
    assert [turn.number for turn in finding.turns_in(Place("log.db"), case="30")] == [2, 3, 5, 6]
    assert read == [2, 3, 5, 6, 8]


def test_postgresql_shows_tampering_and_a_newer_format(cli, postgres):
    assert "is not a whyrisk log" in cli("log", "verify", postgres).err
    cli("ask", "loans", "/why", "/open 5", "--log", postgres)
    with psycopg.connect(postgres, autocommit=True) as connection:
        connection.execute("UPDATE whyrisk_log_turns SET record = replace(record, '/why', '/say')")
        assert "Turn 1 does not match" in cli("log", "verify", postgres).out
        connection.execute("UPDATE whyrisk_log_format SET version = 99")
    assert (
        "Upgrade" in cli("log", "show", postgres).err
        and "Upgrade" in cli("ask", "loans", "/why", "--log", postgres).err
    )


def test_no_answer_is_given_while_postgresql_is_down_and_no_message_holds_the_password(cli, server, postgres):
    call = Conversation("loans", log=postgres, case=30)
    server.stop()
    try:
        with pytest.raises(InputError, match="no answer is given") as failure:
            call.ask("/open 5")
    finally:
        server.start()
    assert PASSWORD not in str(failure.value) and call.ask("/why").case == "30"
    assert PASSWORD not in cli("log", "export", postgres).out
    for url in (
        postgres.replace(PASSWORD, "wrong-word"),
        postgres.replace(PASSWORD, "a@wrong-word/x"),
        postgres.replace(f":{PASSWORD}", "") + "?password=wrong-word",
        postgres.replace(PASSWORD, "wrong-word").replace("postgresql", "mysql"),
    ):
        for result in (cli("log", "verify", url), cli("ask", "loans", "/why", "--log", url)):
            assert (result.status, result.out) == (2, "") and "wrong-word" not in result.err
