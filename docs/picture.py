"""Draw the README's picture from the real app. It needs resvg-py and the font Fira Code."""

import asyncio
from pathlib import Path

import resvg_py

from whyrisk.chat import Conversation
from whyrisk.chat.shells.tui.app import ChatApp

QUESTIONS = ["why high risk?", "why was that bad?", "what if she repaid it over two years?"]


async def screenshot() -> str:
    app = ChatApp(lambda notify: Conversation("loans", notify=notify), "loans")
    async with app.run_test(size=(124, 41)) as pilot:
        for question in QUESTIONS:
            await pilot.press(*question, "enter")
            while app.is_busy:
                await pilot.pause(0.05)
        await pilot.pause(0.5)
        return app.export_screenshot()


chart = resvg_py.svg_to_bytes(svg_string=asyncio.run(screenshot()), font_family="Fira Code")
Path(__file__).with_name("app.png").write_bytes(bytes(chart))
