"""People across recordings, and their faces."""

from pathlib import Path
from typing import Any

import click

from lipline.cli.options import FILE, listing_options


@click.command()
@click.argument("search", required=False)
@click.option("--named/--unnamed", default=None, help="Only those with a name, or without.")
@click.option("--limit", type=click.IntRange(1), help="Stop after this many.")
@listing_options
def people(search: str | None, named: bool | None, limit: int | None, **options: Any) -> None:
    """List people, those who talk most first. With SEARCH, those whose name holds it.

    In the full set-up, faces link speakers into people. In the basic one, only names do.

    Example: lipline people --unnamed --limit 20
    """
    from lipline.cli.listing import Listing
    from lipline.cli.roster import PERSON_TABLE
    from lipline.core.formats.rows import PERSON_COLUMNS, person_row
    from lipline.db.archive.people import rank_people, stream_people
    from lipline.db.database import open_database

    database = open_database()
    with database.read() as session:
        ranked = rank_people(session, search=search, named=named, limit=limit)
    Listing(**options).write(
        map(person_row, stream_people(database, ranked)), PERSON_COLUMNS, PERSON_TABLE, empty="Nobody fits."
    )


@click.command()
@click.argument("photo", type=FILE)
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="Stop after this many.")
@click.option(
    "--min-similarity", type=click.FloatRange(-1, 1), help="Lower it to see faint resemblances too."
)
@listing_options
def find(photo: Path, limit: int, min_similarity: float | None, **options: Any) -> None:
    """Rank the people who look like the largest face in PHOTO. Needs the full set-up.

    Example: lipline find portrait.jpg
    """
    from lipline.cli.listing import Listing, number_column, text_column
    from lipline.cli.roster import PERSON_TABLE
    from lipline.core.archive.names import counted
    from lipline.core.archive.photos import read_photo
    from lipline.core.formats.rows import PERSON_COLUMNS, person_row
    from lipline.db.archive.faces import count_unsearchable, find_face
    from lipline.db.database import open_database

    template = read_photo(photo)
    with open_database().read() as session:
        candidates = find_face(session, template, at_least=min_similarity, limit=limit)
        unsearchable = count_unsearchable(session)
    rows = (
        {"similarity": round(one.similarity, 3), "match": "sure" if one.is_sure else "possible"}
        | person_row(one.person)
        for one in candidates
    )
    table = (number_column("similarity", spec=".2f"), text_column("match"), *PERSON_TABLE)
    Listing(**options).write(
        rows, ("similarity", "match", *PERSON_COLUMNS), table, empty="Nobody looks like that."
    )
    if unsearchable:
        skipped = counted(unsearchable, "recording")
        click.echo(f"Not searched: {skipped}, analysed in the basic set-up or without templates.", err=True)


@click.command()
@click.argument("name")
@click.argument("photos", metavar="PHOTO...", type=FILE, nargs=-1, required=True)
def enroll(name: str, photos: tuple[Path, ...]) -> None:
    """Give NAME to the face in the photos, wherever it is found, now and later. Needs the full set-up.

    Example: lipline enroll "Ada Lovelace" ada1.jpg ada2.jpg
    """
    from lipline.cli.correcting import correcting
    from lipline.core.archive.photos import read_photo
    from lipline.db.archive import faces

    templates = {str(photo): read_photo(photo) for photo in photos}
    correcting(lambda session: faces.enroll(session, name, templates))


@click.command()
@click.argument("person")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def forget(person: str, yes: bool) -> None:
    """Erase a person's name, face templates and thumbnails. Their turns stay, without a name.

    This cannot be undone, and nor, afterwards, can earlier corrections. In a terminal, it asks first.

    Example: lipline forget "Ada Lovelace"
    """
    import sys

    from lipline.cli.correcting import correcting
    from lipline.core.archive.names import counted
    from lipline.db.archive import faces
    from lipline.db.archive.lookup import find_person
    from lipline.db.archive.people import read_person
    from lipline.db.database import open_database

    with open_database().read() as session:
        found = read_person(session, find_person(session, person))
    if not yes and sys.stdin.isatty():
        who = f"{found.name or f'person {found.id}'} ({counted(len(found.speakers), 'recording')})"
        click.confirm(f"Erase the name and face of {who} for good?", abort=True)
    correcting(lambda session: faces.forget(session, found.id))


COMMANDS = [people, find, enroll, forget]
