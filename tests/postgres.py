"""A PostgreSQL server for the tests, on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
from pathlib import Path

import psycopg

PASSWORD = "s3cret-word"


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

    def start(self, is_durable=False):
        options = f"-p {self._port} -h 127.0.0.1 -k ''" + " -F" * (not is_durable)
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self):
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {(name := 'test_' + secrets.token_hex(4))}")
        return self.url.removesuffix("postgres") + name
