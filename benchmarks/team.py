"""Thirty users on two servers behind nginx, with the store and the log in PostgreSQL, and one server killed midway.

Each user asks every five seconds, half on the page and half through the API, and asks again until answered.
"""

import argparse
import asyncio
import html
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import aiohttp
import numpy as np
import sqlalchemy as sql
from common import WHYRISK

from whyrisk.chat import Conversation
from whyrisk.chat.dialogue.roles import User
from whyrisk.chat.logs.chains import Place
from whyrisk.chat.logs.finding import turns_in
from whyrisk.chat.store import schema, users
from whyrisk.chat.store.database import open_store

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from postgres import Server
from serving import free_port, nginx, started

MODEL, FIRST_CASE, CASES_EACH = "lender", 1001, 30
ROLES = ["agent"] * 26 + ["analyst"] * 2 + ["supervisor"] * 2
CALL = [
    "why was she turned down?",
    "what would change the decision?",
    "/what_if amount+=100",
    "what if the term were 24 months?",
    "say it so I can read it out",
    "/dispute income",
    "/notice",
]
REVIEW = ["approval rates by channel", "how many are under 25?", "most common decline reasons", "/performance"]


@dataclass
class Client:
    """A user. Their cases are nobody else's, so that a turn which strayed would show."""

    number: int
    user: User
    token: str
    texts: list[str] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    charts: set[str] = field(default_factory=set)
    fetches: list[asyncio.Task] = field(default_factory=list)
    retries: int = 0
    key: str = ""
    state: dict | None = None

    @property
    def is_on_the_page(self) -> bool:
        return self.number % 2 == 0

    def next_text(self) -> str:
        at = len(self.texts)
        if self.user.role == "analyst":
            return REVIEW[at % len(REVIEW)]
        call, step = divmod(at, len(CALL) + 1)
        case = FIRST_CASE + self.number * CASES_EACH + call % CASES_EACH
        return f"open {case}" if step == 0 else CALL[(step + self.number) % len(CALL)]

    async def send(self, session: aiohttp.ClientSession, text: str) -> str | None:
        """The reply, or None if there was none."""
        headers, at = {"Authorization": f"Bearer {self.token}"}, len(self.texts)
        if self.is_on_the_page:
            request = session.post(f"/?c={self.key}", data={"text": text, "count": at, "by_script": 1}, headers=headers)
        else:
            question = {"text": text, "state": self.state, "request_id": str(at)}
            request = session.post("/api/turns", json=question, headers=headers)
        with suppress(aiohttp.ClientError):
            async with request as response:
                assert response.status in (200, 502), await response.text()
                return await response.text() if response.ok else None
        return None

    async def work(self, session: aiohttp.ClientSession, pause: float, until: float) -> None:
        async with session.get("/", headers={"Authorization": f"Bearer {self.token}"}) as page:
            self.key = re.findall('data-key="(.+?)"', await page.text())[0]
        start, chance = time.perf_counter(), random.Random(self.number)
        for due in (start + pause * (turn + chance.random()) for turn in count()):
            if max(due, time.perf_counter()) > until:
                return
            await asyncio.sleep(due - time.perf_counter())
            text, sent = self.next_text(), time.perf_counter()
            while (reply := await self.send(session, text)) is None:
                self.retries += 1
                await asyncio.sleep(0.1)
            self.seconds.append(time.perf_counter() - sent)
            self.texts.append(text)
            self.replies.append(reply)
            self.state = None if self.is_on_the_page else json.loads(reply)["state"]
            if self.is_on_the_page:
                self.fetches.append(asyncio.create_task(self.fetch_charts(session, reply)))

    async def fetch_charts(self, session: aiohttp.ClientSession, page: str) -> None:
        """As a browser does, after the answer: each image that it has not had yet."""
        for address in {*re.findall('<img [^>]*src="(picture[^"]+)"', page)} - self.charts:
            self.charts.add(address)
            with suppress(aiohttp.ClientError):
                headers = {"Authorization": f"Bearer {self.token}"}
                async with session.get(f"/{html.unescape(address)}", headers=headers) as image:
                    assert image.status in (200, 502), await image.text()
                    await image.read()

    def was_shown(self, at: int, answer: str) -> bool:
        if not self.is_on_the_page:
            return json.loads(self.replies[at])["answer"] == answer
        shown = html.unescape("".join(re.findall(f'<article id="turn-{at}-.*?</article>', self.replies[at], re.S)))
        return all(line in shown for line in answer.splitlines() if not line.startswith(("|", "For you:")))


def start_server(stack: ExitStack, database: str, port: int) -> subprocess.Popen:
    arguments = ["chat", MODEL, "--web", "--port", port, "--store", database, "--log", database]
    stack.enter_context(server := started(arguments))
    stack.callback(server.kill)
    assert server.stdout.readline()
    return server


async def shift(
    clients: list[Client], url: str, kill: Callable, restart: Callable, options: argparse.Namespace
) -> None:
    async def outage() -> None:
        await asyncio.sleep(options.seconds * 0.4)
        kill()
        await asyncio.to_thread(restart)

    until = time.perf_counter() + options.seconds
    async with aiohttp.ClientSession(url, cookie_jar=aiohttp.DummyCookieJar()) as session:
        await asyncio.gather(outage(), *(client.work(session, options.pause, until) for client in clients))
        await asyncio.gather(*(fetch for client in clients for fetch in client.fetches))


def faults(clients: list[Client], database: str) -> Counter:
    """Each user's turns are set beside the log, the store's disputes, and the same turns asked alone."""
    found, opening = Counter(dict.fromkeys(("lost", "repeated", "wrong"), 0)), Conversation(MODEL)
    with open_store(database).reading() as store:
        disputes = Counter(store.scalars(sql.select(schema.disputes.c.user_name)))
    for client in clients:
        logged = [turn.entry for turn in turns_in(Place(database), agent=client.user.name)]
        in_the_log, asked = Counter(entry.text for entry in logged), Counter(client.texts)
        alone = opening.for_user(client.user.name, client.user.role)
        wanted = [alone.ask(text) for text in client.texts]
        contested = sum("dispute" in turn.understood["intents"] for turn in wanted)
        found["lost"] += (asked - in_the_log).total() + max(contested - disputes[client.user.name], 0)
        found["repeated"] += (in_the_log - asked).total() + max(disputes[client.user.name] - contested, 0)
        for at, (entry, turn) in enumerate(zip(logged, wanted, strict=False)):
            is_the_same = (entry.text, entry.case, entry.risk, entry.commands) == (
                turn.text,
                turn.case,
                turn.risk,
                turn.commands,
            )
            found["wrong"] += not (is_the_same and client.was_shown(at, entry.answer))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=80)
    parser.add_argument(
        "--pause", type=float, default=5, help="0 keeps the servers busy, so that the kill cuts turns short"
    )
    options = parser.parse_args()
    with ExitStack() as stack:
        folders = [Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(2)]
        (postgres := Server(folders[0])).start(is_durable=True)
        stack.callback(postgres.stop)
        team = [User(f"user-{number}", role) for number, role in enumerate(ROLES)]
        with open_store(postgres.url).writing() as store:
            clients = [Client(number, user, users.add(store, user)) for number, user in enumerate(team)]
        front, *ports = (free_port() for _ in range(3))
        servers = [start_server(stack, postgres.url, port) for port in ports]
        site = f"""upstream whyrisk {{ server 127.0.0.1:{ports[0]}; server 127.0.0.1:{ports[1]}; }}
            server {{ listen 127.0.0.1:{front};
                location / {{ proxy_set_header Host $http_host; proxy_pass http://whyrisk; }} }}"""
        stack.enter_context(nginx(folders[1], site, front))

        def restart() -> None:
            servers[0].wait()
            start_server(stack, postgres.url, ports[0])

        asyncio.run(shift(clients, f"http://127.0.0.1:{front}", servers[0].kill, restart, options))
        found = faults(clients, postgres.url)
        verified = subprocess.run([*WHYRISK, "log", "verify", postgres.url, "--model", MODEL], capture_output=True)
    seconds = [took for client in clients for took in client.seconds]
    median, high, longest = 1000 * np.percentile(seconds, [50, 95, 100])
    print(f"{len(seconds):,} turns, {sum(client.retries for client in clients)} of them sent again")
    print(f"median {median:.0f} ms, 95th percentile {high:.0f} ms, longest {longest:.0f} ms")
    print(f"{found['lost']} lost, {found['repeated']} carried out twice, {found['wrong']} wrong or another user's")
    print((verified.stdout + verified.stderr).decode().strip())
    sys.exit(bool(found.total() or verified.returncode))


main()
