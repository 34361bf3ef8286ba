"""The service as an ASGI application: its endpoints, the search page and the OpenAPI page."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles

from semfeat_os.api.index import PictureIndex
from semfeat_os.service.access import Access
from semfeat_os.service.failures import report_failures
from semfeat_os.service.guard import Guard
from semfeat_os.service.routes import Endpoints

_PAGE = Path(__file__).parent / "page"


def create_app(photos: PictureIndex, access: Access, facets: Sequence[str] = ()) -> FastAPI:
    """`facets` are the user's fields that the page offers."""
    app = FastAPIOffline(
        title="semfeat",
        summary="Search pictures by words, sentences and examples. Read-only.",
        version=version("semfeat-os"),
        redoc_url=None,
        static_url="/swagger",
        swagger_ui_parameters={"validatorUrl": None, "defaultModelsExpandDepth": -1},
    )
    # `Guard` checks the token. This only gives the OpenAPI page a place to enter it.
    declared = [Depends(HTTPBearer(auto_error=False))] if access.token else []
    error = {"description": '`{"error": "the cause"}`'}
    app.include_router(Endpoints(photos, facets).router(), dependencies=declared, responses={"4XX": error})
    app.add_api_route("/", lambda: FileResponse(_PAGE / "index.html"), include_in_schema=False)
    app.mount("/page", StaticFiles(directory=_PAGE))
    report_failures(app)
    app.add_middleware(Guard, access)
    return app
