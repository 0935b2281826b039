"""Every command but the analysis, as a user calls it, on a small archive and a large one.

    python benchmarks/everyday.py [--models FOLDER] [--wall]

The commands run in order, and later ones meet what earlier ones changed. `everyday_inputs.py` makes the
archives. The script starts a PostgreSQL of its own.
"""

import argparse
import contextlib
import os
import shlex
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from commands import LIPLINE, timed

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.servers import family_cpu, running_postgres


class Size(NamedTuple):
    hours: int
    clips: int
    minutes: int


SMALL, LARGE = Size(3, 10, 2), Size(2000, 10_000, 240)
# TAPES and PEOPLE stand for a tenth of the hours' names and as many ids, CLIPS for a fiftieth of the clips.
COMMANDS = """
status
status --json
finished
metrics
doctor clips
run clips
submit clips
reaggregate CLIPS
run copies
submit --manifest queue.csv --no-probe
cancel --all
retry --all
timeline long --all
explain long 1:00
windows long --csv
turns --person 1 --csv
turns long --with long:speaker_1 --without long:speaker_2
turns --max-confidence 0.1
appearances --person 1 --min-length 30
stats --tag news --csv
stats --person 1 --pause 2
people --limit 20
people --json
export --format rttm --out all
export --format faces long --out one
export OTHERS long --out one
transcript long long.json
transcript long long.srt --format vtt
evaluate long.rttm
evaluate long.faces.csv
evaluate clips.rttm
Archive().timeline('long').to_pyannote()
Archive().turns(person=1).to_pandas()
Archive().stats().to_pandas()
find photo.png
enroll Grace photo.png
sheet --unnamed
name --sheet names.csv
name 1 Ada
merge long:speaker_1 Ada --name Augusta
undo
merge PEOPLE
split Ada TAPES
reassign long 0:01 speaker_3
reassign long 0:30 speaker_new --face --speaker speaker_1
forget Ada
remove CLIPS
remove long
""".strip().splitlines()
_OTHER_FORMATS = ("uem", "json", "csv", "vtt", "srt", "eaf", "textgrid", "otio")


def words_of(command: str, size: Size) -> list[object]:
    if command.startswith("Archive"):
        return [sys.executable, "-c", f"from lipline.api import Archive; {command}"]
    tenth = range(2, size.hours // 10 + 4)
    lists = {
        "TAPES": [f"tape {number}" for number in tenth],
        "PEOPLE": [f"tape {number}:speaker_3" for number in tenth],
        "CLIPS": [f"clip {number}" for number in range(size.clips // 50 + 1)],
        "OTHERS": [f"--format={name}" for name in _OTHER_FORMATS],
    }
    return [*LIPLINE, *(part for word in shlex.split(command) for part in lists.get(word, [word]))]


def measure(
    size: Size, commands: list[str], wall: bool, url: str = "lipline.db", server: int = 0
) -> Iterator[tuple[float, float]]:
    """Yield each command's seconds and megabytes. The CPU time of the ``server`` process counts too."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["LIPLINE_DB"] = url
        # In another process, because a child's peak memory starts from its parent's.
        timed(sys.executable, Path(__file__).with_name("everyday_inputs.py"), *size)
        for command in commands:
            before = server and family_cpu(server)
            cost = timed(*words_of(command, size))
            yield cost.wall_s if wall else cost.cpu_s + (server and family_cpu(server) - before), cost.peak_mb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--models", type=Path, help="the face models, for `find` and `enroll`")
    parser.add_argument("--wall", action="store_true", help="give the time waited, not the CPU time")
    options = parser.parse_args()
    os.environ["LIPLINE_SETUP"] = "basic"
    os.environ.pop("LIPLINE_BROKER", None)
    if options.models:
        os.environ["LIPLINE_MODELS"] = str(options.models.absolute())
    commands = [command for command in COMMANDS if options.models or "photo" not in command]
    columns = [list(measure(size, commands, options.wall)) for size in (SMALL, LARGE)]
    with running_postgres(durable=True) as server, server.database() as url:
        columns.append(list(measure(LARGE, commands, options.wall, url, server.process.pid)))
    print("| Command | Small | Large, SQLite | Large, PostgreSQL | MB |\n|---|--:|--:|--:|--:|")
    for command, *costs in zip(commands, *columns, strict=True):
        seconds, megabytes = zip(*costs, strict=True)
        print(f"| `{command}` | {' | '.join(f'{one:.1f}' for one in seconds)} | {max(megabytes):.0f} |")


if __name__ == "__main__":
    main()
