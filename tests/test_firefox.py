"""The page in Debian's Firefox, by WebDriver BiDi. Playwright needs commands that this Firefox lacks."""

import asyncio
import json
import re
import shutil
from contextlib import asynccontextmanager
from itertools import count

import aiohttp
import pytest
from axe_playwright_python.sync_playwright import Axe
from serving import TOKEN, served

from whyrisk.chat import Conversation

ENTER = "\ue007"


class Tab:
    def __init__(self, socket):
        self._socket, self._numbers, self.context = socket, count(), None

    async def send(self, method, **parameters):
        parameters |= {"context": self.context} if self.context else {}
        await self._socket.send_json({"id": next(self._numbers), "method": method, "params": parameters})
        reply = await self._socket.receive_json(timeout=60)
        assert reply["type"] == "success", reply
        return reply["result"]

    async def value_of(self, script):
        as_json = f"(async () => JSON.stringify(await ({script}) ?? null))()"
        found = await self.send(
            "script.evaluate", expression=as_json, target={"context": self.context}, awaitPromise=True
        )
        assert found["type"] == "success", found
        return json.loads(found["result"]["value"])

    async def text_of(self, selector):
        """Once no question waits."""
        while await self.value_of("document.getElementById('waiting').hasChildNodes()"):
            await asyncio.sleep(0.02)
        return await self.value_of(f"document.querySelector('{selector}')?.innerText")

    async def type(self, text):
        keys = [{"type": move, "value": key} for key in text for move in ("keyDown", "keyUp")]
        await self.send("input.performActions", actions=[{"type": "key", "id": "keys", "actions": keys}])

    async def click(self, selector):
        box = await self.value_of(f"document.querySelector('{selector}').getBoundingClientRect()")
        moves = [{"type": "pointerMove", "x": round(box["x"] + 10), "y": round(box["y"] + 10)}]
        moves += [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        await self.send("input.performActions", actions=[{"type": "pointer", "id": "mouse", "actions": moves}])


@asynccontextmanager
async def firefox(profile):
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);\nuser_pref("network.proxy.type", 0);')
    flags = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    program = shutil.which("firefox-esr") or "firefox"
    process = await asyncio.create_subprocess_exec(program, *flags, stderr=asyncio.subprocess.PIPE)
    try:
        while not (address := re.search(r"ws://\S+", line := (await process.stderr.readline()).decode())):
            assert line, "Firefox stopped."
        async with aiohttp.ClientSession() as session, session.ws_connect(f"{address[0]}/session") as socket:
            await (tab := Tab(socket)).send("session.new", capabilities={})
            tab.context = (await tab.send("browsingContext.create", type="tab"))["context"]
            yield tab
    finally:
        process.terminate()
        await process.communicate()


@pytest.fixture
def url():
    with served(Conversation("loans", agent="desk-1", case=2)) as address:
        yield address


async def test_a_call_at_both_widths(url, tmp_path):
    serious = "found.violations.filter((one) => ['serious', 'critical'].includes(one.impact)).map((one) => one.id)"
    async with firefox(tmp_path) as tab:
        for width in (1280, 375):
            await tab.send("browsingContext.setViewport", viewport={"width": width, "height": 720})
            await tab.send("browsingContext.navigate", url=f"{url}/?token={TOKEN}", wait="complete")
            await tab.click("#text")
            await tab.type(f"/recourse{ENTER}")
            assert "24 months" in await tab.text_of(".option")
            await tab.click(".option")
            assert "As recorded: high risk 61%" in await tab.text_of(".what-if")
            assert await tab.value_of("document.querySelector('.chart img').decode().then(() => true)")
            if width < 800:
                await tab.click("#show-tree")
            await tab.value_of(f"void function () {{ {Axe().axe_script}\n}}.call(window)")
            assert await tab.value_of(f"axe.run().then((found) => {serious})") == []
            assert await tab.value_of("document.documentElement.scrollWidth") <= width
            await tab.click(".on-path .node")
            assert (await tab.text_of("article:last-child .question")).splitlines()[-1].startswith("/why ")
