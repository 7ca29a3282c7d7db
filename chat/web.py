"""`chat --web`: the same app in a browser, on loopback."""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from aiohttp import web
from textual_serve.server import Server

_HOST = "127.0.0.1"


class _LocalServer(Server):
    async def _make_app(self) -> web.Application:
        app = await super()._make_app()
        own = {f"{_HOST}:{self.port}", f"localhost:{self.port}"}

        @web.middleware
        async def own_page_only(request: web.Request, handler: Any) -> web.StreamResponse:
            """There is no login, so another site open in the same browser must not reach the cases."""
            origin = request.headers.get("Origin", f"http://{request.host}").removeprefix("http://")
            if request.host not in own or origin not in own:
                raise web.HTTPForbidden
            return await handler(request)

        app.middlewares.append(own_page_only)
        return app


def serve_to_browser(chat_arguments: list[str], port: int) -> None:
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    command = join([sys.executable, "-P", "-m", "whyrisk.chat", "chat", *chat_arguments])
    _LocalServer(command, _HOST, port, title="whyrisk", templates_path=Path(__file__).parent / "tui").serve()
