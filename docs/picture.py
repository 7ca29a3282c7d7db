"""Take the manual's pictures of the real app and page. It needs the tests' set-up, resvg-py and the font Fira Code."""

import asyncio
import shutil
import sys
from pathlib import Path

import resvg_py
from playwright.sync_api import sync_playwright

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from serving import TOKEN, served

from whyrisk.chat import Conversation
from whyrisk.chat.shells.tui.app import ChatApp

FOLDER = Path(__file__).parent
IN_THE_APP = ["why high risk?", "why was that bad?"]
ON_THE_PAGE = ["pull up 1490", "why was she declined?", "what do I tell her?"]


async def picture_the_app() -> None:
    app = ChatApp(lambda notify: Conversation("loans", notify=notify), "loans")
    async with app.run_test(size=(132, 42)) as pilot:
        for question in IN_THE_APP:
            await pilot.press(*question, "enter")
            while app.is_busy:
                await pilot.pause(0.05)
        await pilot.pause(0.5)
        image = resvg_py.svg_to_bytes(svg_string=app.export_screenshot(), font_family="Fira Code")
    (FOLDER / "app.png").write_bytes(bytes(image))


def picture_the_page() -> None:
    with served(Conversation("lender", agent="desk-4")) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 1000})
        page.goto(f"{url}/?token={TOKEN}")
        for number, question in enumerate(ON_THE_PAGE):
            page.fill("#text", question)
            page.press("#text", "Enter")
            page.wait_for_selector(f"article[data-turn='{number}']")
        page.wait_for_load_state("networkidle")
        page.screenshot(path=FOLDER / "page.png")


asyncio.run(picture_the_app())
picture_the_page()
