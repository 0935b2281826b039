"""Naming people and correcting timelines. All of it outlasts reprocessing, and can be undone."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lipline.cli.options import FILE, force_option, scope_options

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from lipline.db.archive.history import Outcome


@click.command()
@click.argument("words", metavar="WHO NAME", nargs=-1)
@click.option("--sheet", type=FILE, help="Give all the names in a CSV file; see `lipline sheet`.")
@click.option("--clear", is_flag=True, help="Take WHO's name away.")
def name(words: tuple[str, ...], sheet: Path | None, clear: bool) -> None:
    """Name a person. Those who get the same name become one person.

    WHO is an id from `lipline people`, a present name, or a recording and its speaker, written
    RECORDING:SPEAKER or as two words.

    Example: lipline name debate.mp4:speaker_1 "Ada Lovelace"
    """
    from lipline.cli.correcting import correcting, name_from_sheet
    from lipline.core.archive.names import speaker_number
    from lipline.db.archive.lookup import find_who
    from lipline.db.archive.naming import give_name
    from lipline.db.lookup import NotFoundError

    who, new_name = (words, None) if clear else (words[:-1], "".join(words[-1:]))

    def correct(session: "Session") -> "Outcome":
        try:
            found = find_who(session, ":".join(who))
        except NotFoundError as error:
            if len(who) == 1 or speaker_number(who[1]) is not None:
                raise
            raise NotFoundError(
                f"a name with spaces needs quotes around it. Read as RECORDING SPEAKER NAME: {error}"
            ) from error
        return give_name(session, found, new_name)

    if sheet and not words and not clear:
        name_from_sheet(sheet)
    elif not sheet and 1 <= len(who) <= 2:
        correcting(correct)
    else:
        raise click.UsageError(
            "give WHO and a NAME (in quotes, if it has spaces), WHO and --clear, or --sheet"
        )


@click.command()
@scope_options
@click.option("--named/--unnamed", default=None, help="Only speakers with a name, or without.")
@click.option("--speaking/--silent", default=None, help="Only those who speak, or who do not.")
@click.option("--out", type=FILE, default="speakers.csv", show_default=True, help="The file to write.")
@force_option
def sheet(out: Path, force: bool, named: bool | None, **options: Any) -> None:
    """Write a CSV file of speakers, to fill its name column in and give to `lipline name --sheet`.

    Example: lipline sheet --unnamed --speaking --out speakers.csv
    """
    from lipline.cli.answers import read_filter
    from lipline.core.formats.saving import saving_text
    from lipline.db.archive.sheet import write_sheet
    from lipline.db.database import open_database

    database = open_database()
    wanted = read_filter(database, options)
    with saving_text(out, force=force) as file:
        write_sheet(file, database, wanted, named=named)
    click.echo(
        f"Wrote {click.format_filename(out)}. Fill in the names, then give it to `lipline name --sheet`."
    )


@click.command()
@click.argument("people", metavar="WHO WHO...", nargs=-1, required=True)
@click.option("--name", help="Call them this. By default, the first name among them stays.")
def merge(people: tuple[str, ...], name: str | None) -> None:
    """Make several people one. WHO is an id, a name, or RECORDING:SPEAKER.

    Example: lipline merge "Ada Lovelace" 17 52 debate.mp4:speaker_3
    """
    from lipline.cli.correcting import correcting
    from lipline.db.archive import naming
    from lipline.db.archive.lookup import find_who

    correcting(lambda session: naming.merge(session, [find_who(session, who) for who in people], name))


@click.command()
@click.argument("words", metavar="RECORDING:SPEAKER...", nargs=-1, required=True)
@click.option("--name", help="Who they are instead. By default, a new person without a name.")
def split(words: tuple[str, ...], name: str | None) -> None:
    """Take speakers away from the person they were linked to.

    Give the speakers, or a person and then the recordings in which that is someone else.

    Example: lipline split debate.mp4:speaker_2
    """
    from lipline.cli.correcting import correcting
    from lipline.db.archive import naming
    from lipline.db.archive.lookup import find_speakers

    correcting(lambda session: naming.split(session, find_speakers(session, words), name))


@click.command()
@click.argument("recording")
@click.argument("when")
@click.argument("who")
@click.option("--speaker", help="Who has it now; needed only where several speak.")
@click.option(
    "--face", is_flag=True, help="Move the face too: its whole shots then, with what it says in them."
)
@click.option("--add", is_flag=True, help="Add a turn that was missed, and move nothing.")
def reassign(recording: str, when: str, who: str, speaker: str | None, face: bool, add: bool) -> None:
    """Give the turn at a time, or the speech in a range START-END, to someone else.

    WHO is a speaker of the recording, a name (which may be new), a person's id, `speaker_new`,
    `unattributed`, or `nobody` for what is not speech.

    Example: lipline reassign debate.mp4 12:03-12:09.5 speaker_2
    """
    from lipline.cli.correcting import correcting
    from lipline.core.formats.clock import parse_moment
    from lipline.db.archive import reassigning
    from lipline.db.archive.lookup import find_speaker_number
    from lipline.db.lookup import find_recording

    moment = parse_moment(when)

    def correct(session: "Session") -> "Outcome":
        recording_id = find_recording(session, recording)
        target = reassigning.find_target(session, recording_id, who)
        if add:
            if face or speaker or isinstance(moment, int):
                raise click.UsageError("--add takes a range START-END, and neither --face nor --speaker")
            return reassigning.add_turn(session, recording_id, moment, target)
        number = find_speaker_number(session, recording_id, speaker) if speaker else None
        move = reassigning.reassign_face if face else reassigning.reassign
        return move(session, recording_id, moment, target, number)

    correcting(correct)


@click.command()
@click.option("--list", "only_list", is_flag=True, help="Show what can be undone, the latest first.")
def undo(only_list: bool) -> None:
    """Take back the latest correction. Repeat it to go further back.

    Example: lipline undo
    """
    from lipline.cli.correcting import correcting, print_history
    from lipline.db.archive import history

    if only_list:
        print_history()
    else:
        correcting(history.undo)


COMMANDS = [name, sheet, merge, split, reassign, undo]
