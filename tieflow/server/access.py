"""Who may ask: with a token, whoever sends it; without one, only programs on this machine."""

import hmac
import re

from fastapi import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tieflow.server.answers import refusal
from tieflow.server.requests import MOST_BODY_BYTES
from tieflow_state.errors import BadInput

SHORTEST_TOKEN = 16

_LOOPBACK_HOST = re.compile(rb"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    b"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_ALWAYS = [(b"x-content-type-options", b"nosniff"), (b"cross-origin-resource-policy", b"same-origin")]
_ON_DATA = [*_ALWAYS, (b"cache-control", b"no-store")]
_ON_PAGES = [
    *_ALWAYS,
    (b"cache-control", b"no-cache"),
    (b"content-security-policy", _POLICY),
    (b"referrer-policy", b"no-referrer"),
]


def check_token(token: str | None, host: str, is_loopback: bool) -> None:
    if token is None and not is_loopback:
        raise BadInput(f"other machines can reach {host}; set TIEFLOW_TOKEN or --token to a long secret")
    if token is not None and not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},}}", token):
        raise BadInput(f"a token is at least {SHORTEST_TOKEN} ASCII characters, with no spaces")


class Gate:
    """Stands before the whole application. The explorer's files hold no data, so they need no token."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = None if token is None else token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_data = scope["path"].startswith("/v1")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *(_ON_DATA if is_data else _ON_PAGES)]
            await send(message)

        answer = self._refusal(dict(scope["headers"]), is_data) or self._app
        await answer(scope, receive, send_with_headers)

    def _refusal(self, headers: dict[bytes, bytes], is_data: bool) -> Response | None:
        # A web page can point its own name at loopback, but cannot change the name that the browser sends.
        if self._token is None and not _LOOPBACK_HOST.fullmatch(headers.get(b"host", b"")):
            return refusal("forbidden", "without a token, the Host header must be localhost or 127.0.0.1")
        # Another site could not read the answer, but could learn from how long it takes.
        if is_data and headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site"):
            return refusal("forbidden", "pages of other sites may not use this API")
        if is_data and self._token is not None:
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(given.strip(), self._token):
                message = "send the server's token as 'Authorization: Bearer TOKEN'"
                return refusal("unauthorized", message, {"WWW-Authenticate": "Bearer"})
        if int(headers.get(b"content-length", 0)) > MOST_BODY_BYTES:
            return refusal("too_large", f"a request holds at most {MOST_BODY_BYTES:,} bytes")
        return None
