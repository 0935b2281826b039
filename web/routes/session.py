"""Signing a browser in."""

from fastapi import APIRouter, Request, Response

from lipline.web.access import COOKIE, Access
from lipline.web.problems import problem
from lipline.web.schemas import Schema

router = APIRouter(tags=["Signing in"])


class SignIn(Schema):
    token: str


@router.post("/session", status_code=204)
def sign_in(given: SignIn, request: Request) -> Response:
    """Trade the token for a cookie, which lasts until the browser is closed. Programs need not."""
    access: Access = request.app.state.access
    if not access.admits(token=given.token.strip()):
        return problem(401, "token_needed", "that is not the token")
    response = Response(status_code=204)
    if access.cookie:
        is_secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(COOKIE, access.cookie, httponly=True, samesite="strict", secure=is_secure)
    return response
