"""`chat --web`: a page for each conversation, rendered on the server."""

import asyncio
import hashlib
import hmac
import ipaddress
import secrets
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from aiohttp import web
from yarl import URL

from ...models.base import limits
from ...models.base.errors import InputError, Notify
from ...templates.page import ASSETS, render_page
from ..conversation import Conversation, context_of, warm_up
from ..replying.turn import Turn
from .calls import Calls
from .saving import as_csv, as_markdown, as_text
from .view import view_of

_TURNS_SHOWN = 200
_SAME_ORIGIN_ONLY = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
_HEADERS = {
    "Content-Security-Policy": _SAME_ORIGIN_ONLY + "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_NOTICE_HEADERS = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"}

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Access:
    host: str
    port: int
    token: str | None
    public_url: str | None = None

    @property
    def link(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(
            self.host, f"[{self.host}]" if ":" in self.host else self.host
        )
        base = self.public_url or f"http://{host}:{self.port}"
        return str(URL(base.rstrip("/") + "/").with_query({"token": self.token} if self.token else None))

    def _is_same_origin(self, request: web.Request) -> bool:
        """Another site in the same browser can send requests here, and can point its host name at this machine."""
        public = URL(self.public_url) if self.public_url else None
        name = urlsplit(f"//{request.host}").hostname or ""
        if is_loopback(self.host) and not is_loopback(name) and name != (public and public.host):
            return False
        origins = {f"http://{request.host}", f"https://{request.host}", public and str(public.origin())}
        is_a_link = request.method == "GET" and request.headers.get("Sec-Fetch-Dest", "document") == "document"
        is_from_elsewhere = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and not is_a_link
        return request.headers.get("Origin", f"http://{request.host}") in origins and not is_from_elsewhere

    @web.middleware
    async def guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not self._is_same_origin(request):
            raise web.HTTPForbidden(text="This request came from another origin. Behind a proxy, pass --public-url.")
        if self.token is None:
            return await handler(request)
        name, key = f"whyrisk-{self.port}", hashlib.sha256(f"page {self.token}".encode()).hexdigest()
        given = request.query.get("token") or request.headers.get("Authorization", "").removeprefix("Bearer ")
        wanted, given = (self.token, given) if given else (key, request.cookies.get(name, ""))
        if not hmac.compare_digest(given.encode(errors="replace"), wanted.encode()):
            raise web.HTTPUnauthorized(text="This page needs its token. Open the link that whyrisk printed.")
        response = await handler(request)
        is_secure = request.secure or (
            (self.public_url or "").startswith("https:") and not is_loopback(request.url.host or "")
        )
        response.set_cookie(name, key, httponly=True, samesite="Lax", secure=is_secure)
        return response


@dataclass
class _Tab:
    conversation: Conversation
    turns: list[Turn] = field(default_factory=list)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def calls(self) -> Calls:
        return Calls(self.turns, context_of(self.conversation).state.is_caller_in_doubt)


class _Desk:
    """The conversations, each known by a key in its page's address."""

    def __init__(self, opening: Conversation, notify: Notify) -> None:
        self._opening, self._notify = opening, notify
        self._tabs: OrderedDict[str, _Tab] = OrderedDict()

    def _tab(self, request: web.Request) -> _Tab | None:
        if (key := request.query.get("c", "")) in self._tabs:
            self._tabs.move_to_end(key)
        return self._tabs.get(key)

    async def _page(
        self, key: str, problem: str = "", cause: str = "", unsent: str = "", status: int = 200
    ) -> web.Response:
        tab = self._tabs[key]

        def rendered() -> str:
            context, first = context_of(tab.conversation), max(len(tab.turns) - _TURNS_SHOWN, 0)
            renderer, name = context.resources.renderer, context.resources.name
            return render_page(
                key=key,
                name=name,
                view=view_of(tab.conversation),
                opening=renderer.render("page_opening", has_case=context.has_case),
                calls=tab.calls,
                first_shown=first,
                as_text=as_text,
                count=len(tab.turns),
                problem=problem,
                cause=cause,
                unsent=unsent,
            )

        return web.Response(text=await asyncio.to_thread(rendered), content_type="text/html", status=status)

    async def _fresh_page(self, problem: str, unsent: str = "") -> web.Response:
        self._tabs[key := secrets.token_urlsafe(16)] = _Tab(self._opening.resumed(self._opening.state))
        if len(self._tabs) > limits.CONVERSATIONS:
            self._tabs.popitem(last=False)
        return await self._page(key, problem, unsent=unsent)

    async def show(self, request: web.Request) -> web.Response:
        if (tab := self._tab(request)) is None:
            return await self._fresh_page("lost" * ("c" in request.query))
        async with tab.lock:
            return await self._page(request.query["c"])

    async def ask(self, request: web.Request) -> web.Response:
        """Answer the form's question, unless the conversation has moved on since its page was drawn."""
        form, tab = await request.post(), self._tab(request)
        text = str(form.get("suggested") or form.get("text", "")).replace("\r\n", "\n").strip()
        if tab is None:
            return await self._fresh_page("lost", text)
        async with tab.lock:
            key = request.query["c"]
            if form.get("count", str(len(tab.turns))) != str(len(tab.turns)):
                return await self._page(key, "stale", unsent=text, status=409)
            try:
                tab.turns += [await asyncio.to_thread(tab.conversation.ask, text)] if text else []
            except InputError as error:
                self._notify(f"whyrisk: {error}")
                return await self._page(key, "failed", str(error), text, status=500)
        return web.Response(status=303, headers={"Location": f"./?c={key}"})

    async def notice(self, request: web.Request) -> web.Response:
        """Serve the live call's notice, unless the link was made for another call."""
        tab = self._tab(request)
        calls = tab.calls if tab else Calls([])
        live = {"case": (calls.notice and calls.notice.case) or "", "call": str(len(calls.all))}
        if not (notice := calls.notice) or any(request.query.get(name, live[name]) != live[name] for name in live):
            raise web.HTTPNotFound(text="There is no notice for this call. Open a case, and ask for one.")
        return web.Response(text=notice.html, content_type="text/html", headers=_NOTICE_HEADERS)

    async def table(self, request: web.Request) -> web.Response:
        tab, number = self._tab(request), request.query.get("part", "")
        turns = enumerate(tab.turns if tab else ())
        tables = {
            f"{at}-{nth}": part.table for at, turn in turns for nth, part in enumerate(turn.replies) if part.table
        }
        if number not in tables:
            raise web.HTTPNotFound(text="That answer has no table.")
        headers = {"Content-Disposition": 'attachment; filename="whyrisk.csv"'}
        return web.Response(text=as_csv(tables[number]), content_type="text/csv", headers=headers)

    async def transcript(self, request: web.Request) -> web.Response:
        if (tab := self._tab(request)) is None:
            raise web.HTTPNotFound(text="That conversation is no longer held.")
        resources = context_of(tab.conversation).resources
        headers = {"Content-Disposition": 'attachment; filename="whyrisk.md"'}
        return web.Response(text=as_markdown(resources, tab.turns), content_type="text/markdown", headers=headers)


async def _asset(request: web.Request) -> web.Response:
    kind, path = ASSETS[request.path[1:]]
    return web.Response(text=path.read_text("utf-8"), content_type=kind)


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)


def serve_page(opening: Conversation, access: Access, notify: Notify) -> None:
    desk = _Desk(opening, notify)
    app = web.Application(middlewares=[access.guard], client_max_size=limits.PAGE_REQUEST_BYTES)
    app.add_routes([web.get("/", desk.show), web.post("/", desk.ask), web.get("/notice", desk.notice)])
    app.add_routes([web.get("/transcript", desk.transcript), *(web.get(f"/{name}", _asset) for name in ASSETS)])
    app.add_routes([web.get("/table", desk.table)])
    app.on_response_prepare.append(_add_headers)
    warm_up(opening)

    def announce(_: str) -> None:
        print(f"Open {access.link}", flush=True)

    web.run_app(app, host=access.host, port=access.port, print=announce, access_log=None, shutdown_timeout=2)
