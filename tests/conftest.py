import json
import os
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings
from tables import DICTIONARY, applicants

from whyrisk.chat import Conversation
from whyrisk.chat.cli.main import run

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


@pytest.fixture(scope="session")
def fitted(tmp_path_factory):
    """A folder with an invented table, its dictionary and the model fitted on them."""
    folder = tmp_path_factory.mktemp("fitted")
    applicants().to_csv(folder / "table.csv", index=False)
    (folder / "dictionary.csv").write_text(DICTIONARY)
    flags = [
        "--target",
        "outcome",
        "--risky",
        "bad",
        "--dictionary",
        folder / "dictionary.csv",
        "-o",
        folder / "model.json",
    ]
    assert run(list(map(str, ["fit", folder / "table.csv", *flags]))) == 0
    return folder


@pytest.fixture(scope="session")
def _openings(fitted):
    return {
        "loans": Conversation("loans"),
        "own": Conversation(fitted / "model.json", cases=fitted / "table.csv", case="A0001"),
    }


@pytest.fixture
def loans(_openings):
    return _openings["loans"].resumed()


@pytest.fixture
def own(_openings):
    return _openings["own"].resumed()
