"""The media layer's CPU time against FFmpeg's for decoding alone:  python benchmarks/decoding.py VIDEO..."""

import resource
import shutil
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from commands import timed

from lipline.core.threads import use_one_thread

use_one_thread()

from lipline.core.media.decoding import Decoding  # noqa: E402
from lipline.core.media.fingerprint import fingerprint  # noqa: E402
from lipline.core.media.info import MediaInfo  # noqa: E402
from lipline.core.media.probe import probe  # noqa: E402
from lipline.core.plan import count_chunks, plan_chunk  # noqa: E402
from lipline.core.settings import Settings  # noqa: E402

ROUNDS = 3


def with_ffmpeg(path: Path) -> None:
    timed("ffmpeg", "-v", "error", "-threads", 1, "-i", path, "-f", "null", "-")


def plan(path: Path) -> MediaInfo:
    with path.open("rb") as file:
        fingerprint(file)
        return probe(file)


def in_chunks(path: Path, info: MediaInfo, *, has_pictures: bool) -> None:
    """Decode as the analysis does: chunk by chunk, each with its context."""
    settings = Settings()
    for index in range(count_chunks(info.duration_ms, settings)):
        chunk = plan_chunk(index, info.duration_ms, settings)
        pictures = chunk.pictures if has_pictures else None
        with path.open("rb") as file, Decoding(file, info, pictures=pictures, sound=chunk.sound) as decoding:
            for _ in decoding.pictures():
                pass
            decoding.sound()


def cpu_s(work: Callable[[], object]) -> float:
    def used_s() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before_s = used_s()
    work()
    return used_s() - before_s


def main() -> None:
    if not sys.argv[1:] or not shutil.which("ffmpeg"):
        raise SystemExit("give one or more videos; the ffmpeg program is needed as the yardstick")
    for path in map(Path, sys.argv[1:]):
        info = plan(path)
        works: dict[str, Callable[[], object]] = {
            "ffmpeg": partial(with_ffmpeg, path),
            "probe and fingerprint": partial(plan, path),
            "chunks": partial(in_chunks, path, info, has_pictures=True),
            "chunks, sound alone": partial(in_chunks, path, info, has_pictures=False),
        }
        rounds = [{name: cpu_s(work) for name, work in works.items()} for _ in range(ROUNDS)]
        best = {name: min(times[name] for times in rounds) for name in works}
        print(
            f"{path.name}: {info.width}x{info.height}, {info.frame_rate} fps, {info.duration_ms / 1000:.0f} s"
        )
        for name, seconds in best.items():
            per_second = seconds * 1e6 / info.duration_ms
            print(f"  {name:22} {per_second:6.1f} CPU ms a second  {seconds / best['ffmpeg']:5.2f} of ffmpeg")


if __name__ == "__main__":
    main()
