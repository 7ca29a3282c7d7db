"""Fifty conversations at once against one action server and against two, with every answer checked."""

import asyncio
import os
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from itertools import cycle

import aiohttp
import numpy as np
import rasa_sdk
from common import WHYRISK

from whyrisk.chat import Conversation

CONVERSATIONS, TOKEN = 50, "benchmark"


def script(number: int) -> list[str]:
    changes = [f"what if she borrowed {1000 + 100 * number}", "and over 2 years", "undo"]
    return [f"open {number + 1}", "why?", "why was that?", *changes, "what would change the decision?", "/decision"] * 3


def start_server(stack: ExitStack, log: str) -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*WHYRISK, "serve", "loans", "--port", str(port), "--log", log]
    server = subprocess.Popen(command, env=os.environ | {"WHYRISK_TOKEN": TOKEN}, stderr=subprocess.PIPE, text=True)
    stack.enter_context(server)
    stack.callback(server.kill)
    assert any("/webhook" in line for line in server.stderr or ())
    return f"http://127.0.0.1:{port}/webhook?token={TOKEN}"


async def converse(session: aiohttp.ClientSession, urls: list[str], number: int) -> list[tuple[str | None, float]]:
    """Each turn's answer, or None for an error, and its seconds. The servers take turns."""
    state, turns = None, []
    for text, url in zip(script(number), cycle(urls if number % 2 else urls[::-1])):
        tracker = {"sender_id": str(number), "slots": {"whyrisk_state": state}, "latest_message": {"text": text}}
        started = time.perf_counter()
        # Without a version, as Rasa sends one, the SDK writes a warning for each request.
        call = {"next_action": "action_whyrisk", "tracker": tracker, "domain": {}, "version": rasa_sdk.__version__}
        async with session.post(url, json=call) as reply:
            body = await reply.json()
        is_answered = reply.ok and body["events"]
        state = body["events"][0]["value"] if is_answered else state
        turns.append((body["responses"][0]["text"] if is_answered else None, time.perf_counter() - started))
    return turns


async def measure(urls: list[str], expected: list[str]) -> None:
    async with aiohttp.ClientSession() as session:
        await converse(session, urls, 0)
        started = time.perf_counter()
        talks = await asyncio.gather(*(converse(session, urls, number) for number in range(CONVERSATIONS)))
    answers, seconds = zip(*(turn for talk in talks for turn in talk), strict=True)
    differing = sum(answer not in (None, wanted) for answer, wanted in zip(answers, expected, strict=True))
    print(
        f"{len(urls)} server(s): {len(answers) / (time.perf_counter() - started):.0f} turns a second, 95th percentile "
        f"{1000 * np.percentile(seconds, 95):.0f} ms; {answers.count(None)} errors and {differing} wrong answers "
        f"in {len(answers):,}"
    )


opening = Conversation("loans")
alone = [turn.answer for number in range(CONVERSATIONS) for turn in map(opening.resumed().ask, script(number))]
with tempfile.TemporaryDirectory() as folder, ExitStack() as servers:
    addresses = [start_server(servers, folder) for _ in range(2)]
    for count in (1, 2):
        asyncio.run(measure(addresses[:count], alone))
