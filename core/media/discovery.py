"""Finding the recordings in folders."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

RECORDING_SUFFIXES = frozenset({
    ".264", ".265", ".3g2", ".3gp", ".asf", ".avi", ".dif", ".divx", ".dv", ".dvr-ms", ".f4v", ".flv", ".gxf",
    ".h264", ".h265", ".hevc", ".ismv", ".lxf", ".m1v", ".m2p", ".m2t", ".m2ts", ".m2v", ".m4v", ".mj2",
    ".mkv", ".mod", ".mov", ".mp4", ".mpe", ".mpeg", ".mpg", ".mts", ".mxf", ".nsv", ".nut", ".ogg", ".ogm",
    ".ogv", ".qt", ".rm", ".rmvb", ".tod", ".trp", ".ts", ".vob", ".vro", ".webm", ".wmv", ".wtv",
    ".aac", ".ac3", ".aif", ".aifc", ".aiff", ".amr", ".ape", ".au", ".bwf", ".caf", ".flac", ".m4a", ".m4b",
    ".mka", ".mp2", ".mp3", ".oga", ".opus", ".ra", ".rf64", ".sph", ".w64", ".wav", ".wma", ".wv",
})  # fmt: skip
RENDER_MARK = ".speakers"
"""Ends the stem of a video that lipline has drawn on. Analysing it would count the same talk twice."""
# Where file servers and Windows keep previews and deleted files.
_SYSTEM_FOLDERS = frozenset({"@eadir", "#recycle", "$recycle.bin", "__macosx", "system volume information"})


def is_hidden(name: str) -> bool:
    """Tell whether a file or folder inside a searched folder is passed over, whatever it holds."""
    return name.startswith(".") or name.lower() in _SYSTEM_FOLDERS


def is_recording_name(name: str) -> bool:
    """Tell whether a file inside a searched folder is taken for a recording."""
    path = Path(name.lower())
    return not is_hidden(name) and path.suffix in RECORDING_SUFFIXES and not path.stem.endswith(RENDER_MARK)


def find_recordings(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Path]:
    """Yield each path that is not a folder, and the recordings under each that is, in order of name.

    Links are followed, and each folder is searched once. A missing path, a broken link and a folder that may
    not be listed are yielded too, so that they fail by name when they are opened.
    """
    searched: set[str] = set()
    found: set[Path] = set()
    for path in map(Path, paths):
        for recording in _search(path, searched) if os.path.isdir(path) else [path]:  # noqa: PTH112
            if recording.absolute() not in found:
                found.add(recording.absolute())
                yield recording


def _search(folder: Path, searched: set[str]) -> Iterator[Path]:
    real = os.path.realpath(folder)
    if real in searched:
        return
    searched.add(real)
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError:
        yield folder
        return
    for entry in entries:
        if is_hidden(entry.name):
            continue
        path = folder / entry.name
        try:
            is_folder, is_special = entry.is_dir(), not entry.is_file() and path.exists()
        except OSError:  # A link that leads to itself, or to somewhere forbidden.
            is_folder = is_special = False
        if is_folder:
            yield from _search(path, searched)
        elif is_recording_name(entry.name) and not is_special:  # Opening a pipe would wait for ever.
            yield path
