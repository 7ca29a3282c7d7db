"""The server. Every request passes the same checks here: origin, size, user and rate."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

from aiohttp import web
from threadpoolctl import threadpool_limits
from yarl import URL

from ....models.base import limits
from ....models.base.errors import InputError, Notify
from ....templates.page import ASSETS, render_page
from ...conversation import Conversation, warm_up
from ...store import users
from . import api, page, pictures, supervising
from .access import Access
from .desk import Desk
from .rates import Allowance
from .visit import Routes, Visit, form_in, redirect, text_response

_THREADS, _SECONDS_BETWEEN_EXPIRIES = 64, 60
_CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src {styles}; connect-src 'self'; img-src 'self' data:; "
    "form-action 'self'; base-uri 'none'; frame-ancestors {frames}"
)
_HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "same-origin", "X-Content-Type-Options": "nosniff"}
_ROUTES: Routes = {
    **page.ROUTES,
    **pictures.ROUTES,
    **supervising.ROUTES,
    **api.ROUTES,
    **{
        ("GET", f"/{name}"): lambda _, kind=kind, path=path: text_response(path.read_text("utf-8"), kind)
        for name, (kind, path) in ASSETS.items()
    },
}


class _Server:
    def __init__(self, desk: Desk, access: Access) -> None:
        self._desk, self._access = desk, access
        self._allowance_of = cache(lambda user, is_a_picture: Allowance(user))
        # Apart from the loop's threads, which check users, so that a refusal never waits behind a slow question.
        self._threads = ThreadPoolExecutor(_THREADS)
        # Pictures have their own threads and allowances, so that no question waits behind them.
        self._threads_for_pictures = ThreadPoolExecutor(2)

    async def handle(self, request: web.Request) -> web.Response:
        try:
            response = web.Response(text="ok") if request.path == "/health" else await self._checked(request)
        except web.HTTPError as refusal:
            response = self._refused(request, refusal)
        except web.RequestPayloadError:
            response = self._refused(request, web.HTTPBadRequest(text="The request's body cannot be read."))
        except InputError as error:
            self._desk.notify(f"whyrisk: {error}")
            response = self._refused(request, web.HTTPServiceUnavailable(text=api.UNREACHABLE))
        for name, value in (_HEADERS | self._content_policy("'self'")).items():
            response.headers.setdefault(name, value)
        return response

    def _content_policy(self, styles: str) -> dict[str, str]:
        frames = " ".join(self._access.frame_origins) or "'none'"
        return {"Content-Security-Policy": _CONTENT_POLICY.format(styles=styles, frames=frames)}

    async def _checked(self, request: web.Request) -> web.Response:
        access, route = self._access, (request.method.replace("HEAD", "GET"), request.path)
        access.check_origin(request)
        if (request.content_length or 0) > limits.PAGE_REQUEST_BYTES:
            raise web.HTTPRequestEntityTooLarge(limits.PAGE_REQUEST_BYTES, request.content_length or 0)
        if route == ("POST", "/sign-out"):
            access.remember(request, response := redirect("./"), None)
            return response
        if is_signing_in := route == ("POST", "/sign-in"):
            token = form_in(await request.read()).get("token", "")
        else:
            scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
            token = request.query.get("token") or bearer * (scheme.lower() == "bearer")
        cookie = access.cookie_of(request, token.strip())
        user = await asyncio.to_thread(access.user_of, request, cookie, self._desk.store)
        is_a_picture = request.path == pictures.PATH
        (allowance := self._allowance_of(user, is_a_picture)).spend()
        if is_signing_in:
            response = redirect(f"./{URL.build(query=_wanted(request))}")
        elif route in _ROUTES:
            visit = Visit(self._desk, user, request.query, await request.read(), bool(user and not access.user_header))
            threads = self._threads_for_pictures if is_a_picture else self._threads
            async with allowance.working:
                response = await asyncio.get_running_loop().run_in_executor(threads, _ROUTES[route], visit)
        elif methods := [method for method, path in _ROUTES if path == request.path]:
            raise web.HTTPMethodNotAllowed(request.method, methods)
        else:
            raise web.HTTPNotFound(text="There is no such page.")
        if token and not request.path.startswith("/api/"):
            access.remember(request, response, cookie)
        return response

    def _refused(self, request: web.Request, refusal: web.HTTPError) -> web.Response:
        """As JSON for the API, and for a browser as a page: the form to sign in, or the cause with a way back."""
        headers = {name: value for name, value in refusal.headers.items() if name != "Content-Type"}
        if request.path.startswith("/api/"):
            return api.json_response(api.Failure(refusal.text or ""), status=refusal.status, headers=headers)
        if "text/html" not in request.headers.get("Accept", ""):
            return text_response(refusal.text or "", "text/plain", status=refusal.status, headers=headers)
        if refusal.status == 401 and not self._access.user_header:
            is_refused = request.path == "/sign-in" or "token" in request.query
            text = render_page("sign_in", wanted=_wanted(request), is_refused=is_refused)
        else:
            desk = "../" * (request.path.count("/") - 1) or "./"
            text = render_page(
                "refused", status=refusal.status, cause=refusal.text, desk=desk, key=request.query.get("c")
            )
        return text_response(text, status=refusal.status, headers=headers | self._content_policy("'unsafe-inline'"))

    async def expiring(self, _: web.Application) -> AsyncIterator[None]:
        async def now_and_then() -> None:
            while True:
                await asyncio.sleep(_SECONDS_BETWEEN_EXPIRIES)
                with suppress(InputError):  # The next request reports a store that is down.
                    await asyncio.to_thread(self._desk.expire)

        task = asyncio.create_task(now_and_then())
        yield
        task.cancel()


def _wanted(request: web.Request) -> dict[str, str]:
    """What of the address is kept through signing in."""
    return {name: request.query[name] for name in ("case", "c") if name in request.query}


def application(desk: Desk, access: Access) -> web.Application:
    server, app = _Server(desk, access), web.Application(client_max_size=limits.PAGE_REQUEST_BYTES)
    app.add_routes([web.route("*", r"/{path:[\s\S]*}", server.handle)])
    app.cleanup_ctx.append(server.expiring)
    return app


def serve_page(opening: Conversation, access: Access, notify: Notify) -> None:
    desk = Desk(opening, notify)
    desk.expire()
    with desk.store.reading() as database:
        has_users, of_each_role = users.has_had_users(database), {user.role: user for user in users.listed(database)}
    for user in list(of_each_role.values()) or [None]:
        warm_up(desk.opening_for(user))
    if has_users:
        with suppress(InputError):  # A case that cannot be read must not stop the desk.
            desk.rehearse()
    # A thread that holds the log's lock must not wait long, at each of its queries, behind one that computes.
    sys.setswitchinterval(0.001)
    threadpool_limits(1, "blas")  # A turn's matrices are small, and more threads would only spin on others' cores.
    gc.freeze()  # A search for cycles among all that was loaded would hold up a turn.

    def announce(_: str) -> None:
        print(f"Open {access.link(has_users)}", flush=True)

    app = application(desk, access)
    web.run_app(app, host=access.host, port=access.port, print=announce, access_log=None, shutdown_timeout=2)
