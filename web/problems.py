"""Every failure as the same JSON object."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from lipline.core.archive.names import printable
from lipline.core.errors import LiplineError

_STATUSES = {
    **{"invalid_input": 400, "over_limit": 400, "not_found": 404},
    **{"missing_file": 404, "unreadable_media": 422},
}


def problem(status: int, code: str, message: str) -> JSONResponse:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"code": code, "error": printable(message)}, status, headers)


def answer_problems(app: FastAPI) -> None:
    @app.exception_handler(LiplineError)
    def of_lipline(_: Request, error: LiplineError) -> JSONResponse:
        return problem(_STATUSES.get(error.code, 503 if error.passing else 500), error.code, str(error))

    @app.exception_handler(RequestValidationError)
    def of_arguments(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return problem(400, "invalid_input", f"{'.'.join(map(str, first['loc']))}: {first['msg']}")

    @app.exception_handler(HTTPException)
    def of_routing(_: Request, error: HTTPException) -> JSONResponse:
        code = "not_found" if error.status_code == 404 else "invalid_input"
        return problem(error.status_code, code, error.detail)
