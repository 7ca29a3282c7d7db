"""The wheel holds every file, and works where it is installed, away from the checkout."""

import html
import json
import os
import pty
import re
import select
import shutil
import subprocess
import sys
import termios
from pathlib import Path

import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client
from serving import TOKEN, fetch, free_port, turn

ROOT = Path(__file__).parents[1]
FOLDERS = ("chat", "templates", "explainers", "models")


def files_in(root):
    found = (path for folder in FOLDERS for path in (root / folder).rglob("*") if path.is_file())
    return {path.relative_to(root) for path in found if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder with the wheel's contents. The dependencies are this environment's, so nothing is fetched."""
    source, wheels, target = map(tmp_path_factory.mktemp, ("source", "wheels", "installed"))
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    pip, alone = [sys.executable, "-m", "pip", "--quiet"], ["--no-deps", "--no-index"]
    subprocess.run([*pip, "wheel", *alone, "--no-build-isolation", "--wheel-dir", wheels, source], check=True)
    subprocess.run([*pip, "install", *alone, "--no-compile", "--target", target, *wheels.iterdir()], check=True)
    return target


@pytest.fixture
def program(installed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(installed))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("WHYRISK_TOKEN", TOKEN)
    return str(installed / "bin" / "whyrisk")


def test_it_holds_every_file_and_is_what_python_imports(installed, program):
    assert files_in(installed / "whyrisk") == files_in(ROOT)
    code = f"from importlib.util import find_spec\nfor name in {FOLDERS}: print(find_spec('whyrisk.' + name).origin)"
    origins = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert origins == [str(installed / "whyrisk" / folder / "__init__.py") for folder in FOLDERS]


def test_it_explains_a_policy_in_a_chat(program):
    printed = subprocess.check_output([program, "ask", "lender", "pull up 1490", "why was she declined?", "--json"])
    why = json.loads(printed.splitlines()[-1])
    assert (why["case"], why["outcome"], why["rules"]) == ("1490", "declined", ["stretched"])
    assert why["read_by"] == "built-in" and "above the limit of 20%" in why["answer"]


def test_it_chats_in_a_terminal(program):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (40, 160))
    ends = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen([program, "chat", "lender", "--case", "1490"], **ends) as app:
        try:
            for shown, keys in [(b"Case 1490", b"/why\r"), (b"(code P4)", b"\x11")]:
                drawn = b""
                while shown not in drawn:
                    assert select.select([screen], [], [], 120)[0], drawn[-2000:]
                    drawn += os.read(screen, 2**16)
                os.write(screen, keys)
            while app.poll() is None:  # It cannot end while its last drawing is unread.
                if select.select([screen], [], [], 0.1)[0]:
                    os.read(screen, 2**16)
        finally:
            app.kill()
    os.close(screen), os.close(terminal)
    assert app.returncode == 0


def test_it_serves_the_page_and_the_api(program):
    url = f"http://127.0.0.1:{(port := free_port())}"
    with subprocess.Popen([program, "chat", "lender", "--web", "--port", str(port)], stdout=subprocess.PIPE) as server:
        try:
            assert url.encode() in server.stdout.readline()
            key = fetch(f"{url}/?case=1490").key
            page = html.unescape(fetch(f"{url}/?c={key}", {"text": "/what_if duration=12"}).text)
            files = ["page.css", "page.js", re.findall(r"picture\?\S+width=\d+", page)[-1], "api/openapi.json"]
            assert "Hypothetical" in page and [fetch(f"{url}/{file}").status for file in files] == [200] * 4
            assert turn(url, TOKEN, "/why", case="1490").json["rules"] == ["stretched"]
        finally:
            server.terminate()


async def test_it_serves_mcp(program):
    parameters = StdioServerParameters(command=program, args=["mcp", "lender"], env=dict(os.environ))
    with Path("errors").open("w") as errors:
        async with stdio_client(parameters, errors) as streams, ClientSession(*streams) as session:
            await session.initialize()
            why = await session.call_tool("why", {"case": "1490"})
    assert why.structured_content["rules"] == ["stretched"]
