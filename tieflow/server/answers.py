"""Results and failures as HTTP responses. Every failure is `{"error": {"code", "message"}}`."""

from dataclasses import dataclass
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from tieflow.encoding import to_json
from tieflow_state.errors import TieflowError

STATUS_OF_CODE = {
    "bad_input": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "unknown_user": 404,
    "unknown_place": 404,
    "method_not_allowed": 405,
    "empty_store": 409,
    "too_large": 413,
    "internal": 500,
    "store_refused": 502,
    "store_unavailable": 503,
    "rolled_back": 503,
    "stopping": 503,
}
_CODE_OF_STATUS = {status: code for code, status in reversed(STATUS_OF_CODE.items())}


@dataclass(frozen=True)
class Problem:
    code: str
    message: str


@dataclass(frozen=True)
class Failure:
    error: Problem

    @classmethod
    def of(cls, error: TieflowError) -> "Failure":
        return cls(Problem(error.code, str(error)))


class Answer(Response):
    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return to_json(content)


FAILURES: dict[int | str, dict[str, Any]] = {
    "default": {
        "model": Failure,
        "description": ", ".join(f"`{code}` ({status})" for code, status in STATUS_OF_CODE.items()),
    }
}


def refusal(code: str, message: str, headers: Any = None) -> Answer:
    return Answer(Failure(Problem(code, message)), STATUS_OF_CODE.get(code, 503), headers)


def explain_failures(app: FastAPI) -> None:
    @app.exception_handler(TieflowError)
    async def expected(_: Request, error: TieflowError) -> Response:
        return refusal(error.code, str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        where = ".".join(map(str, [part for part in first["loc"] if part != "body"] or ["body"]))
        if first["type"] == "json_invalid":
            return refusal("bad_input", "the body is not valid JSON")
        if first["type"] == "extra_forbidden":
            return refusal("bad_input", f"there is no parameter {where[:80]!r}")
        return refusal("bad_input", f"{where}: {first['msg'][:1].lower()}{first['msg'][1:]}")

    @app.exception_handler(HTTPException)
    async def unroutable(_: Request, error: HTTPException) -> Response:
        code = _CODE_OF_STATUS.get(error.status_code, "bad_input")
        return refusal(code, error.detail.lower(), error.headers)

    @app.exception_handler(Exception)
    async def unexpected(_: Request, __: Exception) -> Response:
        return refusal("internal", "tieflow failed; the server's log has the cause", {"Connection": "close"})
