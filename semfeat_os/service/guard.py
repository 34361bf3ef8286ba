"""What every request passes before its body is read: the Host header, the token and the size limit."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from semfeat_os.service.access import Access
from semfeat_os.service.failures import failure

MAX_UPLOAD = 64 * 2**20
_TOO_LARGE = f"A request takes at most {MAX_UPLOAD >> 20} MiB. Send a smaller copy of the picture."

# The page's own files hold nothing of the index, and a browser must load them to ask for the token.
_PUBLIC = ("/", "/docs", "/openapi.json", "/health")
_PUBLIC_FOLDERS = ("/page/", "/swagger/")
_POLICY = "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; frame-ancestors 'none'"
_SWAGGER_POLICY = f"{_POLICY}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        answer = self._refusal(scope["path"], Headers(scope=scope)) or self._app
        await answer(scope, _limited(receive), _with_policy(send, scope["path"]))

    def _refusal(self, path: str, headers: Headers) -> Response | None:
        if not self._access.accepts_host(headers.get("host", "")):
            return failure(400, "The service does not answer to this Host. Start it with --allow-host NAME.")
        public = path in _PUBLIC or path.startswith(_PUBLIC_FOLDERS)
        if not (public or self._access.accepts_authorization(headers.get("authorization", ""))):
            message = "The service needs its token, in the header `Authorization: Bearer TOKEN`."
            return failure(401, message, {"www-authenticate": "Bearer"})
        return failure(413, _TOO_LARGE) if int(headers.get("content-length", 0)) > MAX_UPLOAD else None


def _limited(receive: Receive) -> Receive:
    """A chunked body states no length."""
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > MAX_UPLOAD:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return counted


def _with_policy(send: Send, path: str) -> Send:
    async def marked(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers["content-security-policy"] = _SWAGGER_POLICY if path == "/docs" else _POLICY
            headers["cross-origin-resource-policy"] = "same-origin"
            headers["x-content-type-options"] = "nosniff"
            headers["cache-control"] = "private, no-cache"
        await send(message)

    return marked
