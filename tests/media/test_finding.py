"""Finding recordings in folders, and knowing them by their content."""

import io
import os

import numpy as np
import pytest

from lipline.core.media.discovery import find_recordings
from lipline.core.media.fingerprint import fingerprint
from support.clock import MeteredFile


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names]


def test_folders_give_their_recordings_in_order_and_nothing_else(tmp_path):
    wanted = touch(
        tmp_path, "-a & b 100%.mp4", "B.MTS", "day: 1/интервью.mov", "day: 2/интервью.mov", "r.wav"
    )
    touch(
        tmp_path,
        "B.srt",
        "B.MTS.md5",
        "._B.MTS",
        ".trash/c.mp4",
        "@eaDir/B.MTS/film.mp4",
        "Thumbs.db",
        "B.LRV",
    )
    os.mkfifo(tmp_path / "pipe.mp4")
    assert list(find_recordings([tmp_path])) == wanted


def test_renders_are_passed_over_unless_they_are_named(tmp_path):
    wanted = touch(tmp_path, "debate.mp4", "guest speakers.mp4", "speakers.mp4")
    render, _ = touch(tmp_path, "debate.speakers.mp4", "out/Tape.Speakers.MOV")
    assert list(find_recordings([tmp_path])) == wanted
    assert list(find_recordings([render])) == [render]


def test_named_files_are_given_whatever_they_are_and_once(tmp_path):
    video, hidden, bare = touch(tmp_path, "a.mp4", ".b.mp4", "tape_7")
    missing = tmp_path / "missing.mp4"
    assert list(find_recordings([hidden, str(bare), missing, video, tmp_path])) == [
        hidden,
        bare,
        missing,
        video,
    ]


def test_links_are_followed_and_loops_end(tmp_path):
    touch(tmp_path, "archive/a.mp4", "elsewhere/b.mp4")
    archive = tmp_path / "archive"
    for name, target in {
        "loop": archive,
        "more": tmp_path / "elsewhere",
        "self": "self",
        "gone.mp4": "x",
    }.items():
        (archive / name).symlink_to(target)
    assert list(find_recordings([archive])) == [
        archive / name for name in ("a.mp4", "gone.mp4", "more/b.mp4")
    ]


@pytest.mark.parametrize("size", [1000, 16 << 20])
def test_any_changed_byte_changes_a_small_files_fingerprint(size):
    rng = np.random.default_rng(0)
    data = bytearray(size)
    prints = {fingerprint(io.BytesIO(data))}
    for place in rng.choice(size, 8, replace=False):
        data[place] = 1
        prints.add(fingerprint(io.BytesIO(data)))
    assert len(prints) == 9


def test_a_large_file_is_known_by_its_size_ends_and_samples(tmp_path):
    size = 40 << 20
    (tmp_path / "a").write_bytes(bytes(size))
    original = fingerprint(file := MeteredFile(tmp_path / "a"))
    assert file.bytes_read == 8 << 20
    assert fingerprint(io.BytesIO(bytes(size))) == original
    assert fingerprint(io.BytesIO(bytes(size + 1))) != original
    for start, length in ((1 << 20, 1), (size - (1 << 20), 1), (size // 2, size // 16)):
        data = bytearray(size)
        data[start : start + length] = b"x" * length
        assert fingerprint(io.BytesIO(data)) != original
