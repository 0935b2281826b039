"""How well speakers are linked into people, over recordings whose faces are labelled by person.

    LIPLINE_MODELS=MODELS python benchmarks/people.py FOLDER [--db DATABASE]

FOLDER holds videos, and either STEM.faces.csv beside each, or a clips.tsv that gives each file's one person.
It is analysed in the full set-up, into a new database unless one is given. Each seen speaker is taken to be
the person whose labelled box most often holds their face. Exits 1 if any are merged or over two are split.
"""

import argparse
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from sqlalchemy import select

from lipline.api import Archive
from lipline.core.archive.frames import FaceFrames
from lipline.core.formats.table import read_table
from lipline.core.formats.truth import read_face_labels
from lipline.core.span import FRAME_MS
from lipline.db.archive.found import unpack_templates
from lipline.db.archive.linking import SAME_PERSON
from lipline.db.archive.reading import published_recordings, read_faces, read_timeline
from lipline.db.archive.tables import FoundSpeaker
from lipline.db.database import open_database

# A speaker is also a second person if that one has this share of their labelled frames.
ALSO_SHARE = 0.1


def shares(folder: Path, name: str, faces: list[FaceFrames]) -> dict[int, Counter[str]]:
    """Count, for each speaker number, the labels of each true person that fall on them."""
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    if (folder / "clips.tsv").exists():
        [person] = (
            row["person"] for row in read_table(folder / "clips.tsv", ["file"]) if row["file"] == name
        )
        for face in sorted(faces, key=lambda face: len(face.frames))[-1:]:
            counts[face.speaker_number][person] = 1
        return counts
    for label in read_face_labels(folder / f"{Path(name).stem}.faces.csv"):
        frame = round(label.time_ms / FRAME_MS)
        for face in faces:
            if frame in face.frames:
                x, y = face.boxes[frame - face.frames.start].reshape(2, 2).mean(axis=0)
                if label.box[0] <= x <= label.box[2] and label.box[1] <= y <= label.box[3]:
                    counts[face.speaker_number][label.speaker] += 1
    return counts


def report(folder: Path, url: str) -> bool:
    ids_of: dict[str, set[int]] = defaultdict(set)
    truths_of: dict[int, set[str]] = defaultdict(set)
    recordings_of: dict[str, set[int]] = defaultdict(set)
    templates, owners, speakers = [], [], 0
    with open_database(url).read() as session:
        for recording_id, name in published_recordings(session).items():
            counts = shares(folder, name, list(read_faces(session, read_timeline(session, recording_id))))
            for found in session.scalars(select(FoundSpeaker).filter_by(recording_id=recording_id)):
                if count := counts.get(found.number):
                    [(truth, _)] = count.most_common(1)
                    speakers += 1
                    ids_of[truth].add(found.person_id)
                    recordings_of[truth].add(recording_id)
                    truths_of[found.person_id] |= {
                        who for who in count if count[who] >= ALSO_SHARE * count.total()
                    }
                    if found.template:
                        templates.append(found.template)
                        owners.append(truth)
    merged = [sorted(truths) for truths in truths_of.values() if len(truths) > 1]
    split = {truth: len(ids) for truth, ids in sorted(ids_of.items()) if len(ids) > 1}
    recurring = sum(len(recordings) > 1 for recordings in recordings_of.values())
    print(f"{len(ids_of)} people ({recurring} in several recordings) as {speakers} speakers,", end=" ")
    print(f"{len(templates)} with a template; linked at {SAME_PERSON}")
    print(f"merged: {len(merged)} {merged}\nsplit: {len(split)} {split}")

    vectors, pairs = unpack_templates(templates), np.triu_indices(len(owners), 1)
    cosines, same = (vectors @ vectors.T)[pairs], np.equal.outer(owners, owners)[pairs]
    for kind, values in (("one person", cosines[same]), ("two people", cosines[~same])):
        if len(values):
            spread = f"mean {values.mean():.2f}, deviation {values.std():.3f}"
            print(f"{kind}: {len(values)} pairs from {values.min():.2f} to {values.max():.2f}, {spread}")
    return not merged and len(split) <= 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--db")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        url = arguments.db or f"{scratch}/lipline.db"
        with Archive(url) as archive:
            statuses = archive.run(arguments.folder, setup="full", jobs=arguments.jobs)
        if failed := [f"{status.name}: {status.error}" for status in statuses if status.state != "done"]:
            sys.exit("\n".join(failed))
        sys.exit(not report(arguments.folder, url))


if __name__ == "__main__":
    main()
