"""Recipes: the settings and models that a run is pinned to."""

import hashlib
import json
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from lipline.db.models import Recipe
from lipline.db.sql import own_ledger


def toolkit_of(setup: str, models: dict[str, str]) -> str:
    """Return the name by which workers say that they have these models."""
    return f"{setup}-{_digest(models)[:12]}"


def ensure_recipe(session: Session, settings: dict[str, Any], setup: str, models: dict[str, str]) -> Recipe:
    """Return the recipe, storing it if it is new."""
    own_ledger(session.connection())
    digest = _digest([settings, setup, models])
    recipe = session.scalar(select(Recipe).where(Recipe.digest == digest))
    if recipe is None:
        toolkit = toolkit_of(setup, models)
        recipe = Recipe(digest=digest, settings=settings, setup=setup, models=models, toolkit=toolkit)
        session.add(recipe)
        session.flush()
    return recipe


def latest_full_models(session: Session) -> dict[str, str] | None:
    """Return the models with which the archive last used the full set-up, if it ever has."""
    return session.scalar(select(Recipe.models).where(Recipe.setup == "full").order_by(Recipe.id.desc()))


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
