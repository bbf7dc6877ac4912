"""The application: the API, its OpenAPI description and the explorer's files."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.responses import FileResponse

from tieflow.client import Client
from tieflow.server.answers import FAILURES, explain_failures
from tieflow.server.browsing import browsing_routes
from tieflow.server.live import Broadcast, live_routes
from tieflow.server.requests import MOST_BODY_BYTES
from tieflow.server.scores import score_routes

_EXPLORER = Path(__file__).with_name("explorer")


def application(client: Client, broadcast: Broadcast) -> FastAPI:
    app = FastAPI(
        title="tieflow",
        summary="Who knows whom and who follows whom, from check-ins alone.",
        version=version("tieflow"),
        # FastAPI's own pages load their scripts from a CDN, and its traces would carry users' ids.
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        max_body_size=MOST_BODY_BYTES,
        responses=FAILURES,
        generate_unique_id_function=lambda route: route.name,
    )
    explain_failures(app)
    for router in (score_routes(client, broadcast.lags), browsing_routes(client), live_routes(broadcast)):
        app.include_router(router, prefix="/v1")
    app.add_route("/", lambda _: FileResponse(_EXPLORER / "index.html"))
    app.add_route("/docs", lambda _: RedirectResponse("./#/api"))
    app.mount("/explorer", StaticFiles(directory=_EXPLORER))
    bearer = {"type": "http", "scheme": "bearer", "description": "Only if the server was given a token."}
    app.openapi()["components"]["securitySchemes"] = {"token": bearer}
    app.openapi()["security"] = [{}, {"token": []}]
    return app
