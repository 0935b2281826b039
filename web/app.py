"""Putting the app together: the API, the pages' shell, and the guard around both."""

import mimetypes
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles

from lipline.db.database import Database
from lipline.web.access import Access
from lipline.web.guard import Guard
from lipline.web.problems import answer_problems
from lipline.web.routes import archive, corrections, media, people, recordings, session
from lipline.web.schemas import Problem

_STATIC = Path(__file__).parent / "static"
_PAGES = ("/", "/recordings/{recording_id}", "/people", "/people/{person_id}", "/docs")


def make_app(database: Database, access: Access) -> FastAPI:
    app = FastAPI(
        title="lipline",
        version=version("lipline"),
        openapi_url="/api/openapi.json",
        # FastAPI's own pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"model": Problem}},
        # Paths and searches hold names, which must not go to a collector that was set up for other programs.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.database, app.state.access = database, access
    app.add_middleware(Guard, access=access)
    answer_problems(app)
    for routes in (archive, recordings, media, people, corrections, session):
        app.include_router(routes.router, prefix="/api")
    for page in _PAGES:
        app.add_route(page, lambda _: FileResponse(_STATIC / "index.html"), include_in_schema=False)
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers will not run.
    app.mount("/static", StaticFiles(directory=_STATIC))
    return app
