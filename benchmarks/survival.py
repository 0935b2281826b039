"""How well names outlast reprocessing: name every speaker in one set-up, then analyse again in the other.

    LIPLINE_MODELS=MODELS python benchmarks/survival.py VIDEO_OR_FOLDER...

The second run finds faces with another detector, links them by another measure and cuts other chunks.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import pandas as pd

from lipline.api import Archive, Settings


def faces(archive: Archive, folder: Path) -> pd.DataFrame:
    return pd.concat(pd.read_csv(path).assign(file=path.name) for path in archive.export("faces", folder))


def compare(before: pd.DataFrame, after: pd.DataFrame) -> Counter[str]:
    """Count the faces that both runs found, by what became of their names."""
    both = after.merge(before, on=["file", "time_s"], suffixes=("", "_before"))
    x, y = (both.x1 + both.x2) / 2, (both.y1 + both.y2) / 2
    both = both[x.between(both.x1_before, both.x2_before) & y.between(both.y1_before, both.y2_before)]
    kept, lost = (
        int((both.speaker == both.speaker_before).sum()),
        int(both.speaker.str.startswith("speaker_").sum()),
    )
    return Counter(kept=kept, lost=lost, changed=len(both) - kept - lost)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Archive(Path(folder) / "lipline.db") as archive:
        archive.run(arguments.paths, setup="full", jobs=arguments.jobs)
        people = list(archive.people())
        for person in people:
            archive.name(person.id, f"Person {person.id}")
        before = faces(archive, Path(folder))
        archive.run(arguments.paths, Settings(chunk_ms=8000), setup="basic", jobs=arguments.jobs)
        counts = compare(before, faces(archive, Path(folder)))
        gone = sum(not person.speakers for person in archive.people(named=True))
    print(f"{len(people)} people named, of whom {gone} are no longer found")
    print(
        f"{counts.total():,} faces in frames:",
        *(f"{kind} {n / counts.total():.2%}" for kind, n in counts.items()),
    )


if __name__ == "__main__":
    main()
