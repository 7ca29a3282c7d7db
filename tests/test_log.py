import json
import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from whyrisk.chat.logs.chains import FIRST_LINK, Chain, link

ASK = [sys.executable, "-m", "whyrisk.chat", "ask", "loans", "--json", "--log", "log.db"]
QUESTIONS = (
    "/why",
    "/what_if amount=900",
    "/why loan request",
    "/notice",
    "/compare 9",
    "/open 5",
    "/path sum",
    "/effect age",
)


@pytest.fixture
def logged(cli):
    return cli("ask", "loans", *QUESTIONS, "--agent", "agent-1", "--log", "log.db", "--json").turns


def edit(*statements):
    with closing(sqlite3.connect("log.db")) as database, database:
        for statement in statements:
            database.execute(*statement if isinstance(statement, tuple) else (statement,))


def test_each_turn_is_kept_for_its_owner_and_verifies(cli, logged):
    entries = cli("log", "export", "log.db").turns
    assert [entry["answer"] for entry in entries] == [turn["answer"] for turn in logged]
    assert entries[1]["record"]["amount"] == 5951 and entries[0]["agent"] == "agent-1"
    assert Path("log.db").stat().st_mode & 0o777 == 0o600
    assert len(cli("log", "export", "log.db", "--case", 5).turns) == 3
    assert (
        cli("log", "show", "log.db", "--agent", "another").out
        == cli("log", "show", "log.db", "--since", "2999-01-01").out
        == ""
    )
    assert "8 decisions were computed again" in cli("log", "verify", "log.db", "--model", "loans").out
    assert cli("log", "verify", "log.db", "--model", "cards").status == 1


def test_an_agent_gets_a_log_a_month_by_default(cli):
    cli("ask", "loans", "/why", "--agent", "agent-1")
    [log] = Path("data/whyrisk/logs").glob("20??-??.sqlite")
    assert "> /why" in cli("log", "show", log).out


@pytest.mark.parametrize(
    ("statements", "fault"),
    [
        (["UPDATE turns SET record = replace(record, '900', '901') WHERE number = 2"], "Turn 2 does not match"),
        (["DELETE FROM turns WHERE number = 3"], "Turn 3 is missing"),
        (
            [f"UPDATE turns SET number = {new} WHERE number = {old}" for old, new in ((2, 0), (3, 2), (0, 3))],
            "Turn 2 does not match",
        ),
    ],
)
def test_tampering_is_found(cli, logged, statements, fault):
    edit(*statements)
    result = cli("log", "verify", "log.db")
    assert result.status == 1 and fault in result.out


def rebuild_the_chain(falsify):
    previous = FIRST_LINK
    for number, record, _ in list(Chain("log.db").rows()):
        entry = json.loads(record)
        if number == 1:
            falsify(entry)
        previous = link(previous, number, record := json.dumps(entry))
        edit(("UPDATE turns SET record = ?, hash = ? WHERE number = ?", (record, previous, number)))


@pytest.mark.parametrize(
    "falsify",
    [
        lambda entry: entry["parts"][0]["evaluations"][0].update(risk=0.1),
        lambda entry: entry["parts"][0].update(case="12"),
        lambda entry: entry["parts"][0].update(hypothetical=True),
        lambda entry: entry["parts"][0].update(case=None, evaluations=[]),
        lambda entry: entry["parts"][1]["evaluations"][1]["inputs"].update(duration=4),
    ],
)
def test_every_part_is_verified_even_if_the_turn_left_no_case_open(cli, falsify):
    cli("ask", "loans", "/say\n/open 5\n/compare 9\n/close", "--log", "log.db")
    assert "1 decisions were computed again" in cli("log", "verify", "log.db", "--model", "loans").out
    rebuild_the_chain(lambda entry: entry["parts"].pop(1) and falsify(entry))
    assert "Turn 1: the model does not give" in cli("log", "verify", "log.db", "--model", "loans").out


@pytest.mark.parametrize("has_parts", [True, False])
def test_every_turn_that_spoke_of_a_case_is_found(cli, has_parts):
    questions = ["/open 30", "/say\n/open 12", "/compare 30", "/show riskiest top 2", "/mistakes", "/close", "/about"]
    turns = cli("ask", "loans", *questions, "--log", "log.db", "--json").turns
    if not has_parts:  # As in 0.2.0, whose lists of cases were no tables.
        as_a_list = "UPDATE turns SET record = json_set(record, '$.answer', '- 539: high risk') WHERE number = 4"
        edit("UPDATE turns SET record = json_remove(record, '$.parts')", as_a_list, "DROP TABLE terms")
    mistaken = turns[4]["answer"].split()[-1].rstrip(".")
    for case, numbers in {"30": [1, 2, 3], "12": [2, 3, 4, 5, 6], "539": [4], mistaken: [5], "3": []}.items():
        assert [turn["number"] for turn in cli("log", "export", "log.db", "--case", case).turns] == numbers
    shown = cli("log", "show", "log.db", "--case", 30).out
    assert ("[case 30]\nRead aloud: “Application 30" in shown) == has_parts


def test_a_rebuilt_chain_with_false_reasons_fails_against_the_model(cli, logged):
    rebuild_the_chain(lambda entry: entry["claims"][0]["factors"].update(duration=9))
    assert cli("log", "verify", "log.db").status == 0
    assert "Turn 1: the model does not give its reasons" in cli("log", "verify", "log.db", "--model", "loans").out


def test_after_kill_9_every_turn_shown_is_there(cli):
    with subprocess.Popen([*ASK, *["/decision"] * 5000], stdout=subprocess.PIPE) as process:
        shown = [process.stdout.readline() for _ in range(20)]
        process.send_signal(signal.SIGKILL)
        shown += process.stdout.readlines()
    assert cli("log", "verify", "log.db").status == 0
    assert len(shown) <= len(cli("log", "export", "log.db").turns) < 5000


def test_eight_processes_lose_nothing(cli):
    processes = [
        subprocess.Popen([*ASK, "--agent", str(n), *["/decision"] * 15], stdout=subprocess.DEVNULL) for n in range(8)
    ]
    assert [process.wait() for process in processes] == [0] * 8
    assert "120 turns is intact" in cli("log", "verify", "log.db").out


def test_a_full_disk_withholds_the_answer(cli):
    def small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    result = subprocess.run(
        [*ASK, *["/why"] * 50], capture_output=True, text=True, preexec_fn=small_files_only, check=False
    )
    assert result.returncode == 2 and "cannot be written" in result.stderr and "Traceback" not in result.stderr
    assert len(result.stdout.splitlines()) == len(cli("log", "export", "log.db").turns) > 0


def test_a_read_only_file_or_another_kind_is_refused(cli, logged):
    Path("log.db").chmod(0o400)
    result = cli("ask", "loans", "/why", "--log", "log.db")
    assert (result.status, result.out) == (2, "") and "read-only" in result.err
    Path("notes.txt").write_text("my notes " * 50)
    assert cli("ask", "loans", "/why", "--log", "notes.txt").status == 2 and Path("notes.txt").read_text().startswith(
        "my notes"
    )
    Path("log.db").chmod(0o600)
    edit("PRAGMA user_version = 2")
    assert "Upgrade" in cli("log", "verify", "log.db").err
