"""Answer the page itself and no other site.

Any site that the user has open can send requests to loopback, and can point a name of its own at it.
"""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

PROTECTIVE_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",  # the browser's cache would keep photos after the server has cleared its own
}


class OwnOriginOnly:
    def __init__(self, app: ASGIApp, port: int) -> None:
        self.app = app
        self.hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(PROTECTIVE_HEADERS)
            await send(message)

        refused = scope["type"] == "http" and not self.is_own(Headers(scope=scope), scope["path"])
        app = PlainTextResponse("superbracket answers only its own page.", 403) if refused else self.app
        await app(scope, receive, send_protected)

    def is_own(self, headers: Headers, path: str) -> bool:
        origin = f"http://{headers.get('host')}"
        follows_link = path == "/" and headers.get("sec-fetch-mode") == "navigate"
        return (
            headers.get("host") in self.hosts
            and headers.get("origin", origin) == origin
            and (headers.get("sec-fetch-site", "none") in ("none", "same-origin") or follows_link)
        )
