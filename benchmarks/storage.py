"""What an hour of video stores, by table, and what it costs to analyse.

    python benchmarks/storage.py VIDEO

Give a few minutes that do not repeat, since repeats compress. The figures are scaled to an hour.
"""

import argparse
import resource
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from lipline.api import Archive

SIZES = "SELECT tbl_name, SUM(pgsize) FROM dbstat JOIN sqlite_master USING (name) GROUP BY 1"


def table_bytes(path: Path) -> Counter[str]:
    with closing(sqlite3.connect(path)) as connection:
        return Counter(dict(connection.execute(SIZES)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path)
    video = parser.parse_args().video
    with tempfile.TemporaryDirectory() as folder, Archive(path := Path(folder) / "lipline.db") as archive:
        empty, empty_file = table_bytes(path), path.stat().st_size
        timeline = archive.analyse(video, jobs=1)
        grown, grown_file = table_bytes(path) - empty, path.stat().st_size - empty_file
    to_an_hour = 3_600_000 / timeline.recording.duration_ms
    faces = sum(speaker.screen_ms for speaker in timeline.speakers) / timeline.recording.duration_ms
    print(
        f"{timeline.recording.setup} set-up, {faces:.1f} faces on screen, {len(timeline.speakers)} speakers"
    )
    for table, size in [*grown.most_common(), ("the whole file", grown_file)]:
        print(f"{table:>16}: {size * to_an_hour / 1e6:5.2f} MB an hour")
    workers = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"analysis: {(workers.ru_utime + workers.ru_stime) * to_an_hour:.0f} CPU seconds an hour")


if __name__ == "__main__":
    main()
