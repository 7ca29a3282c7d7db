import json
import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright
from postgres import Server
from tables import DICTIONARY, LETTERHEAD, applicants, desk_dictionary, with_names

from whyrisk.chat import Conversation
from whyrisk.chat.shells.cli.main import run

settings.register_profile(
    "quick", max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile(
    "long", settings.get_profile("quick"), max_examples=int(os.environ.get("EXAMPLES", 5000)), derandomize=False
)
settings.load_profile("quick")


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def turns(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))

    def call(*arguments):
        try:
            status = run([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return call


def _fit_in(folder, table, dictionary):
    table.to_csv(folder / "table.csv", index=False)
    (folder / "dictionary.csv").write_text(dictionary)
    flags = ["--target", "outcome", "--risky", "bad", "--dictionary", folder / "dictionary.csv"]
    assert run(list(map(str, ["fit", folder / "table.csv", *flags, "-o", folder / "model.json"]))) == 0
    return folder


@pytest.fixture(scope="session")
def fitted(tmp_path_factory):
    """A folder with an invented table, its dictionary and the model fitted on them."""
    return _fit_in(tmp_path_factory.mktemp("fitted"), applicants(), DICTIONARY)


@pytest.fixture(scope="session")
def desk(tmp_path_factory):
    """The same, with names, addresses, reason codes and a letterhead."""
    folder = _fit_in(tmp_path_factory.mktemp("desk"), with_names(applicants()), desk_dictionary())
    (folder / "letterhead.yml").write_text(LETTERHEAD)
    return folder


@pytest.fixture(scope="session")
def browser():
    """In a thread of its own, since Playwright's event loop cannot share one with the app's tests."""
    with ThreadPoolExecutor(1) as thread:
        driver = thread.submit(lambda: sync_playwright().start()).result()
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        chromium = thread.submit(driver.chromium.launch, executable_path=shutil.which("chromium"), args=flags).result()
        yield lambda steps: thread.submit(steps, chromium).result()
        thread.submit(driver.stop).result()


@pytest.fixture(scope="session")
def _openings(fitted):
    return {
        "loans": Conversation("loans"),
        "fitted": Conversation(fitted / "model.json", cases=fitted / "table.csv", case="A0001"),
    }


@pytest.fixture
def loans(_openings):
    return _openings["loans"].resumed()


@pytest.fixture
def fitted_chat(_openings):
    return _openings["fitted"].resumed()


@pytest.fixture(scope="session")
def policy_file(tmp_path_factory):
    """The policy of `policies.py`, in a folder with its models and `cases.csv`."""
    import policies

    return policies.write(tmp_path_factory.mktemp("policy"))


@pytest.fixture(scope="session")
def under_policy(policy_file):
    """Opens one of its cases in a new conversation."""
    opening = Conversation(policy_file, cases=policy_file.with_name("cases.csv"))

    def opened(case):
        chat = opening.resumed()
        assert chat.ask(f"/open {case}").case == case
        return chat

    return opened


@pytest.fixture(scope="session")
def server():
    with tempfile.TemporaryDirectory() as folder:
        (server := Server(Path(folder))).start()
        yield server
        server.stop()


@pytest.fixture
def postgres(server):
    """The URL of a new, empty PostgreSQL database."""
    return server.new_database()


@pytest.fixture(params=["file", "folder", "postgresql"])
def log_place(request, tmp_path):
    if request.param == "postgresql":
        return request.getfixturevalue("postgres")
    (tmp_path / "logs").mkdir()
    return str(tmp_path / ("logs" if request.param == "folder" else "logs/log.db"))
