"""Who may reach the server: the request's origin, and its token, cookie or proxy's header."""

import hmac
import ipaddress
from dataclasses import dataclass

from aiohttp import web
from yarl import URL

from ....models.base.errors import InputError
from ...dialogue.roles import User
from ...store import users
from ...store.database import Store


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
    """The server's. With users, it serves only to prove that a request came through the proxy."""
    public_url: str | None = None
    user_header: str | None = None
    frame_origins: tuple[str, ...] = ()

    def link(self, has_users: bool) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(
            self.host, f"[{self.host}]" if ":" in self.host else self.host
        )
        base = self.public_url or f"http://{host}:{self.port}"
        query = {"token": self.token} if self.token and not (has_users or self.user_header) else None
        return str(URL(base.rstrip("/") + "/").with_query(query))

    def check_origin(self, request: web.Request) -> None:
        """Another site in the same browser can send requests here, and can point its host name at this machine."""
        public, name = URL(self.public_url) if self.public_url else None, _address_of(request).host or ""
        is_rebound = is_loopback(self.host) and not is_loopback(name) and name != (public and public.host)
        origins = {f"http://{request.host}", f"https://{request.host}", public and str(public.origin())}
        shown_in = ("document", "iframe") if self.frame_origins else ("document",)
        is_a_link = request.method == "GET" and request.headers.get("Sec-Fetch-Dest", "document") in shown_in
        is_from_elsewhere = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and not is_a_link
        if is_rebound or is_from_elsewhere or request.headers.get("Origin", f"http://{request.host}") not in origins:
            raise web.HTTPForbidden(text="This request came from another origin. Behind a proxy, pass --public-url.")

    def cookie_of(self, request: web.Request, token: str) -> str:
        """What proves who asks: the token if one is given, or else the browser's cookie."""
        return users.cookie_of(token) if token else request.cookies.get(self._cookie_name(request), "")

    def user_of(self, request: web.Request, cookie: str, store: Store) -> User | None:
        """None on a desk without users. The store is asked each time, so that a removal holds at once."""
        wanted = users.cookie_of(self.token or "").encode()
        is_the_servers = self.token is None or hmac.compare_digest(cookie.encode(errors="replace"), wanted)
        with store.reading() as database:
            if not is_the_servers:
                if user := users.with_cookie(database, cookie):
                    return user
            elif self.user_header:
                name = _named_by_the_proxy(request, self.user_header)
                if user := users.named(database, name):
                    return user
                if users.has_had_users(database):
                    raise web.HTTPForbidden(text=f"{name} is not a user of this desk.")
                return User(name, "agent")
            elif not users.has_had_users(database):
                return None
            elif user := users.with_cookie(database, cookie):  # With --no-token, users still have theirs.
                return user
            if users.has_had_users(database):
                raise _unauthorised("This needs a current user's token. Ask whoever runs the desk for one.")
        raise _unauthorised("This page needs its token. Open the link that whyrisk printed.")

    def remember(self, request: web.Request, response: web.StreamResponse, cookie: str | None) -> None:
        """Have the browser keep the cookie or, with None, drop it. The proxy's token must never reach a browser."""
        if self.user_header and cookie == users.cookie_of(self.token or ""):
            return
        is_public = (self.public_url or "").startswith("https:") and not is_loopback(_address_of(request).host or "")
        # In another site's frame, a browser keeps only a cookie that is set apart for that site.
        plain, framed = (
            "SameSite=Lax" + "; Secure" * (request.secure or is_public),
            "SameSite=None; Secure; Partitioned",
        )
        is_framed = bool(self.frame_origins) and request.headers.get("Sec-Fetch-Dest") == "iframe"
        kinds = [f"{plain}; Max-Age=0", f"{framed}; Max-Age=0"] if cookie is None else [framed if is_framed else plain]
        for kind in kinds:
            response.headers.add("Set-Cookie", f"{self._cookie_name(request)}={cookie or ''}; Path=/; HttpOnly; {kind}")

    def _cookie_name(self, request: web.Request) -> str:
        """Cookies do not tell ports apart. The port is the browser's, so that servers behind one proxy share a name."""
        return f"whyrisk-{(URL(self.public_url) if self.public_url else _address_of(request)).port}"


def _address_of(request: web.Request) -> URL:
    try:
        return URL(f"http://{request.host}")
    except ValueError:
        raise web.HTTPBadRequest(text="The Host header cannot be read.") from None


def _unauthorised(text: str) -> web.HTTPUnauthorized:
    return web.HTTPUnauthorized(text=text, headers={"WWW-Authenticate": "Bearer"})


def _named_by_the_proxy(request: web.Request, header: str) -> str:
    """A second value means that the proxy added to what the browser sent, so neither is believed."""
    names = request.headers.getall(header, [])
    try:
        return users.checked_name(names[0] if len(names) == 1 else "")
    except InputError:
        raise _unauthorised(f"The proxy must name one user in the header {header}.") from None
