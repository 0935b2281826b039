"""Choosing the set-up for a submission, and finding the ones that a worker can serve."""

import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, cast

from lipline.core.errors import InvalidInputError, MissingModelError
from lipline.core.models import choose_setup, describe_models
from lipline.core.settings import Setup
from lipline.db.database import Database
from lipline.db.recipes import latest_full_models, toolkit_of

Wanted = Literal["auto", "basic", "full"]


@dataclass(frozen=True, slots=True)
class Toolkit:
    """A set-up, with the exact models that make it."""

    setup: Setup
    models: dict[str, str]

    @property
    def name(self) -> str:
        return toolkit_of(self.setup, self.models)


def wanted_setup(text: str | None = None) -> Wanted:
    """Return what the user asked for, directly or in ``LIPLINE_SETUP``."""
    wanted = (text or os.environ.get("LIPLINE_SETUP") or "auto").strip().lower()
    if wanted not in ("auto", "basic", "full"):
        raise InvalidInputError(f"the set-up must be auto, basic or full, got {wanted!r}")
    return cast(Wanted, wanted)


def model_folder_warning() -> str | None:
    """Say so if ``LIPLINE_MODELS`` leads nowhere. It is no error, as the models may be had elsewhere."""
    folder = os.environ.get("LIPLINE_MODELS")
    if folder and not os.path.isdir(os.path.expanduser(folder)):  # noqa: PTH111, PTH112
        return f"LIPLINE_MODELS is {folder!r}, which is not a folder"
    return None


def choose_toolkit(database: Database, wanted: Wanted, *, runs_here: bool) -> Toolkit:
    """Return the toolkit to pin new work to. An archive that has used the full one never drops it unasked."""
    with database.read() as session:
        archives = latest_full_models(session)
    if wanted == "basic" or archives is None:
        return _toolkit(wanted)
    try:
        return _toolkit("full")
    except MissingModelError as error:
        if runs_here:
            raise MissingModelError(
                f"this archive uses the full set-up, but {error} (or ask for LIPLINE_SETUP=basic)"
            ) from error
        return Toolkit("full", archives)  # Only the workers need the files.


def toolkits_here(wanted: Wanted) -> list[Toolkit]:
    """Return what this machine can serve, best first."""
    toolkits = [_toolkit(wanted)]
    if wanted == "auto" and toolkits[0].setup == "full":
        with suppress(MissingModelError):
            toolkits.append(_toolkit("basic"))
    return toolkits


def _toolkit(wanted: Wanted) -> Toolkit:
    setup = choose_setup(wanted)
    return Toolkit(setup, describe_models(setup))
