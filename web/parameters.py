"""The kinds of argument that routes share."""

from typing import Annotated

from fastapi import Depends, Path, Query, Request
from pydantic import Field

from lipline.core.formats.clock import MAX_TIME_MS
from lipline.db.database import Database
from lipline.db.models import MAX_ID


async def _database(request: Request) -> Database:
    database: Database = request.app.state.database
    return database


Archive = Annotated[Database, Depends(_database)]
Id = Annotated[int, Field(ge=1, le=MAX_ID)]
PathId = Annotated[int, Path(ge=1, le=MAX_ID)]
Milliseconds = Annotated[int, Field(ge=0, le=MAX_TIME_MS)]
Offset = Annotated[int, Query(ge=0, le=MAX_ID, description="How many to pass over.")]
Limit = Annotated[int, Query(ge=1, le=1000, description="How many to return, up to 1,000.")]
