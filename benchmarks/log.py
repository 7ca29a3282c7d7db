"""A large log: searching, verifying and erasing, and the longest that a server then waits to log a turn."""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from multiprocessing import Event, Process, Value
from pathlib import Path
from typing import Any

from whyrisk.chat import Conversation
from whyrisk.chat.logs.chains import Place
from whyrisk.chat.logs.finding import latest, turns_in
from whyrisk.chat.logs.terms import terms_of
from whyrisk.chat.logs.writing import salted
from whyrisk.chat.shells.cli.main import run

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from postgres import Server

START, CALL = datetime(2026, 1, 1, tzinfo=UTC), ("/open 777", "/why", "/what_if duration=12", "/say", "/close")


def fill(place: Place, calls: int, scratch: Path) -> list[dict[str, Any]]:
    """One real call, repeated under other ids and agents, one a minute."""
    conversation = Conversation("loans", agent="agent", log=scratch / "call.sqlite")
    for question in CALL:
        conversation.ask(question)
    records = [turn.record for turn in turns_in(Place(scratch / "call.sqlite"))]
    for first in range(0, calls, 1000):
        entries = [
            json.loads(record.replace('"777"', f'"C{call}"').replace(" 777", f" C{call}"))
            | {"time": (START + timedelta(minutes=call)).isoformat(), "agent": f"agent-{call % 30}"}
            for call in range(first, min(first + 1000, calls))
            for record in records
        ]
        place.append([(salted(entry), terms_of(entry)) for entry in entries])
    return list(map(json.loads, records))


def serve(log: str, entry: dict[str, Any], stop: Any, longest: Any) -> None:
    place = Place(log)
    while not stop.wait(0.1):
        started = time.perf_counter()
        place.append([(salted(entry), terms_of(entry))])
        longest.value = max(longest.value, time.perf_counter() - started)


def measure(log: str, calls: int, scratch: Path) -> None:
    entry, half = fill(place := Place(log), calls, scratch)[0], START + timedelta(minutes=calls // 2)
    jobs: dict[str, Callable[[], object]] = {
        "a case's turns": lambda: list(turns_in(place, case=f"C{calls // 3}")),
        "an agent's latest 50": lambda: latest(place, agent="agent-7"),
        "verify": lambda: run(["log", "verify", log]),
        "erase a case": lambda: run(["log", "erase", log, "--case", f"C{calls // 3}", "--yes"]),
        "erase the first half": lambda: run(["log", "erase", log, "--before", half.isoformat(), "--yes"]),
    }
    for name, job in jobs.items():
        stop, longest = Event(), Value("d", 0.0)
        (server := Process(target=serve, args=(log, entry, stop, longest))).start()
        started, used = time.perf_counter(), time.process_time()
        job()
        seconds, used = time.perf_counter() - started, time.process_time() - used
        stop.set()
        server.join()
        assert server.exitcode == 0
        print(f"== {place.name}: {name}: {seconds:.3f} s, {used:.3f} s of CPU; a server waited {longest.value:.2f} s")
    assert run(["log", "verify", log]) == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("turns", type=int, nargs="?", default=100_000)
    calls = parser.parse_args().turns // len(CALL)
    with tempfile.TemporaryDirectory() as files:
        measure(f"{files}/log.sqlite", calls, Path(files))
    with tempfile.TemporaryDirectory() as folder:
        (postgres := Server(Path(folder))).start()
        try:
            measure(postgres.url, calls, Path(folder))
        finally:
            postgres.stop()
