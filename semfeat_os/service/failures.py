"""Every failure as a status and `{"error": message}`."""

from collections.abc import Mapping

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from semfeat_os.cluster.refusals import RequestRefused
from semfeat_os.errors import ClusterError, NotFoundError, PictureError, SemfeatError, UsageError

_STATUSES = {UsageError: 400, PictureError: 400, NotFoundError: 404, ClusterError: 502}


def failure(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": message}, status, headers)


def report_failures(app: FastAPI) -> None:
    @app.exception_handler(SemfeatError)
    async def expected(request: Request, error: SemfeatError) -> JSONResponse:
        if isinstance(error, RequestRefused) and error.status == 400:
            return failure(400, f"OpenSearch refused the query: {error.reason}")
        return failure(next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500), str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        name = next(part for part in reversed(first["loc"]) if isinstance(part, str))
        return failure(400, f"The parameter {name[:60]!r} is wrong: {first['msg']}. See /docs.")

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> JSONResponse:
        return failure(error.status_code, error.detail, error.headers)
