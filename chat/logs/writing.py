"""The log: SQLite, one row a turn, each chained to the one before by a hash."""

import dataclasses
import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from ...models.base.documents import check_version
from ...models.base.errors import InputError
from ...models.base.files import existing
from ..replying.subjects import logged_ruling

if TYPE_CHECKING:
    from ..answers.answer import Answer
    from ..dialogue.context import Context
    from ..replying.turn import Turn

VERSION = 1
FIRST_LINK = "0" * 64
_APPLICATION_ID = 0x57485952  # "WHYR"
_SECONDS_TO_WAIT = 30
_SCHEMA = "CREATE TABLE turns (number INTEGER PRIMARY KEY, record TEXT NOT NULL, hash TEXT NOT NULL)"
_NEXT_ROWS = "SELECT number, CAST(record AS TEXT), CAST(hash AS TEXT) FROM turns WHERE number > ? ORDER BY 1 LIMIT 500"


def link(previous: str, number: int, record: str) -> str:
    return hashlib.sha256(f"{previous}\n{number}\n{record}".encode(errors="replace")).hexdigest()


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise InputError(f"{path} is not a whyrisk log.")
    check_version(database.execute("PRAGMA user_version").fetchone()[0], VERSION, str(path))


def _hash_of(context: "Context") -> str:
    """Under a policy it is the version's, so that adding another version leaves earlier turns as they are."""
    return context.version.file.hash if context.is_under_a_policy else context.model.hash


def _version_of_a_claim(context: "Context") -> dict[str, Any]:
    """One message may ask about cases of several versions."""
    is_borderline = context.resources.reference == "borderline"
    known_by = context.scorer.reference if is_borderline else context.resources.reference
    return {"version": _hash_of(context), "reference": known_by}


class Log:
    """A log in one file, or in a folder that gets a new file each month."""

    def __init__(self, place: str | Path) -> None:
        self._place, self._pending = Path(place), None
        with self._writing():
            pass

    @property
    def path(self) -> Path:
        return self._place / f"{datetime.now(UTC):%Y-%m}.sqlite" if self._place.is_dir() else self._place

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which is on the disk when the block ends."""
        path = self.path
        try:
            if not path.exists():
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
            if not path.stat().st_mode & 0o200:
                raise PermissionError(0, "the file is read-only")
            with closing(sqlite3.connect(path, _SECONDS_TO_WAIT, isolation_level=None)) as database:
                database.execute("PRAGMA synchronous = FULL")
                database.execute("BEGIN IMMEDIATE")
                if not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                    path.chmod(0o600)
                    database.execute(_SCHEMA)
                    database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                    database.execute(f"PRAGMA user_version = {VERSION}")
                _check_format(database, path)
                yield database
                database.execute("COMMIT")
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"the log {path} cannot be written ({cause}), so no answer is given.") from error

    def append(self, turn: "Turn", context: "Context", answers: "list[Answer]") -> None:
        resources, options = context.resources, context.resources.options
        columns = context.model.column
        entry = {
            "agent": options.agent,
            "model": _hash_of(context),
            "options": {
                "cutoff": resources.cutoff,
                "ssc": options.ssc,
                "reference": resources.reference,
                "margin": resources.margin,
            },
            "templates": str(options.templates),
            "record": {n: columns[n].stored(v) for n, v in context.recorded.items()} if context.has_case else None,
            "inputs": context.recorded if context.has_case else None,
            "claims": [
                {
                    "values": answer.context.case,
                    **(_version_of_a_claim(answer.context) if context.is_under_a_policy else {}),
                    "reasons": {reason.node: reason.contribution for reason in answer.reasons},
                    "factors": {factor.node: factor.contribution for factor in answer.factors},
                }
                for answer in answers
                if answer.context and (answer.reasons or answer.factors) and answer.template != "compare"
            ],
            "what_ifs": msgspec.to_builtins(context.state.changes),
            "reference": resources.scorer.reference
            if resources.scorer and resources.reference == "borderline"
            else None,
            **({"disagreement": dataclasses.asdict(context.disagreement)} if context.disagreement else {}),
            **({"policy": logged_ruling(context)} if context.is_under_a_policy else {}),
            **turn.to_json(),
            "parts": [
                part.to_json() | msgspec.to_builtins({"other_cases": part.other_cases, "evaluations": part.evaluations})
                for part in turn.replies
            ],
        }
        record = json.dumps({"time": datetime.now(UTC).isoformat(timespec="milliseconds"), **entry})
        if self._pending is None:
            self._write([record])
        else:
            self._pending.append(record)

    @contextmanager
    def together(self) -> Iterator[None]:
        """Write the turns of this block at its end, in one transaction. Not thread-safe."""
        self._pending = records = list[str]()
        try:
            yield
        finally:
            self._pending = None
        self._write(records)

    def _write(self, records: list[str]) -> None:
        with self._writing() as database:
            last = database.execute("SELECT number, hash FROM turns ORDER BY number DESC LIMIT 1").fetchone()
            first, previous = last or (0, FIRST_LINK)
            for number, record in enumerate(records, first + 1):
                previous = link(previous, number, record)
                database.execute("INSERT INTO turns VALUES (?, ?, ?)", (number, record, previous))


def rows_of(path: str | Path) -> Iterator[tuple[int, str, str]]:
    """Each turn's number, record and hash. Rows are fetched in batches, so that a slow reader blocks no writer."""
    path = existing(path)
    try:
        with closing(sqlite3.connect(path, _SECONDS_TO_WAIT)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            _check_format(database, path)
            batch: list[Any] = [(float("-inf"),)]
            while batch := database.execute(_NEXT_ROWS, batch[-1][:1]).fetchall():
                yield from batch
    except sqlite3.Error as error:
        raise InputError(f"{path} is damaged, or is not a whyrisk log: {error}.") from error
