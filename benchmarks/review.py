"""Every page and route of `lipline serve`, and `plot` and `render`, on a tiny archive and a large one.

    python benchmarks/review.py [--files 100000] [--postgres] [--footage]

A page is timed from navigation until its content is painted, with an empty browser cache. Scrolling is a step
in every frame for 180 frames. `--footage` puts four hours of real video (the example, looped) behind the long
recording, and times conversion and `render` too.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import av
import httpx2
import numpy as np
from commands import LIPLINE, lipline, timed
from playwright.sync_api import Browser, Page

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from review_archive import CORRECTED, CROWDED, FAILED, LISTENER, LONG, PRESENTER, SECONDS, fill

from lipline.core.drawing.segments import SEGMENT_MS, convert_segment
from lipline.core.formats.exports import FORMATS
from lipline.core.media.probe import probe
from lipline.db.database import open_database
from support.media import EXAMPLE, loop_example, resave
from support.review import chromium, publish_footage
from support.servers import running_postgres

RECORDINGS = {LONG: "four hours", CROWDED: "with 2,000 speakers", CORRECTED: "with 2,000 corrections"}
PAINTED = """(selector) => new Promise((done, fail) => {
    setTimeout(() => fail(new Error(`${selector} never showed`)), 60000);
    const look = () => document.querySelector(selector)
        ? requestAnimationFrame(() => setTimeout(() => done(performance.now())))
        : setTimeout(look, 5);
    look();
})"""
FRAMES = """async () => {
    const times = [];
    for (let frame = 0; frame <= 180; frame++) {
        times.push(await new Promise(requestAnimationFrame));
        STEP;
    }
    return times.slice(1).map((time, index) => time - times[index]);
}"""
WHEEL = "document.querySelector('.tracks').dispatchEvent(new WheelEvent('wheel', {%s, clientX: 700}))"


@contextmanager
def served() -> Iterator[httpx2.Client]:
    began = time.perf_counter()
    with subprocess.Popen([*LIPLINE, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.findall(r"(http://\S+)/", next(server.stdout or iter([""])))[0]
            with httpx2.Client(base_url=address, timeout=None, trust_env=False) as client:
                client.get("/api/overview").raise_for_status()
                print(f"serve, to its first answer: {time.perf_counter() - began:.2f} s")
                yield client
        finally:
            server.terminate()


def time_route(client: httpx2.Client, path: str, body: dict[str, Any] | None = None) -> None:
    """Report the median of three calls. A correction is undone after each, and that is timed too."""
    calls = [("GET", path, None)] if body is None else [("POST", path, body), ("POST", "/undo", {})]
    ms = [
        client.request(method, f"/api{route}", json=sent).raise_for_status().elapsed.total_seconds() * 1000
        for method, route, sent in calls * 3
    ]
    medians = [f"{statistics.median(ms[first :: len(calls)]):.0f} ms" for first in range(len(calls))]
    print(f"  {path}{f' {body}' if body else ''}: {', undone in '.join(medians)}")


def time_once(client: httpx2.Client, method: str, path: str, **options: Any) -> None:
    answer = client.request(method, f"/api{path}", **options).raise_for_status()
    print(f"  {path}: {1000 * answer.elapsed.total_seconds():.0f} ms for {len(answer.content):,} bytes")


def time_routes(client: httpx2.Client, files: int, has_footage: bool) -> None:
    searches = ("shelf+7+tape", "émission", "series")
    for path in (
        *("/overview", "/history?limit=1000", "/files", f"/files?offset={files - 100}", "/files?state=done"),
        *(f"/files?search={words}" for words in searches),
        *("/people", f"/people?offset={files - 100}", "/people?named=true", "/people?search=guest+77"),
        *(f"/people/{one}{part}" for one in (PRESENTER, LISTENER) for part in ("", "/turns", "/thumbnail")),
        f"/people/{PRESENTER}/turns?after={files - 1000}-0",
        *(f"/recordings/{LONG}/exports/{name}" for name in FORMATS),
        *(f"/recordings/{LONG}/{part}" for part in ("playback", "segments/4000") if has_footage),
    ):
        time_route(client, path)
    time_route(client, f"/people/{PRESENTER}/name", {"name": "Presenter"})
    time_route(client, "/merge", {"people": [LISTENER, PRESENTER]})
    stretch = {"start_ms": 7_200_000, "end_ms": 7_200_900, "to": "speaker_new"}
    for recording in RECORDINGS:
        for part in ("", "/evidence", "/faces?from_ms=7200000&to_ms=7210000"):
            time_route(client, f"/recordings/{recording}{part}")
        time_route(client, f"/recordings/{recording}/speakers/2/name", {"name": "Chair"})
        time_route(client, f"/recordings/{recording}/speakers/3/name", {"name": "Guest 2028"})
        time_route(client, f"/recordings/{recording}/reassign", stretch)
        time_route(client, f"/recordings/{recording}/turns", stretch)
    time_route(client, "/recordings/6/speakers/1/split", {})
    [face, _] = client.get(f"/api/recordings/{LONG}/faces?from_ms=7200000&to_ms=7200900").json()
    given = {**stretch, "speaker_number": face["speaker_number"], "face": True}
    time_route(client, f"/recordings/{LONG}/reassign", given)
    if has_footage:
        time_once(client, "GET", f"/recordings/{LONG}/file", headers={"Range": "bytes=-50000000"})
    time_once(client, "POST", "/session", json={"token": ""})


def opened(browser: Browser, what: str, url: str, **selectors: str) -> Page:
    """Report the median of three visits, and return the last one's page."""
    times: dict[str, list[float]] = {part: [] for part in selectors}
    for visit in range(3):
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(url, wait_until="commit")
        for part, selector in selectors.items():
            times[part].append(page.evaluate(PAINTED, selector))
        if visit < 2:
            page.close()
    print(f"{what}: " + ", ".join(f"{part} {statistics.median(ms):.0f} ms" for part, ms in times.items()))
    return page


def report_frames(page: Page, what: str, step: str) -> None:
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})
    gaps = np.array(page.evaluate(FRAMES.replace("STEP", step)))
    metrics = {one["name"]: one["value"] for one in tools.send("Performance.getMetrics")["metrics"]}
    tools.detach()
    work = f"{1000 * metrics['TaskDuration'] / len(gaps):.1f} ms of the page's CPU in each"
    print(f"  {what}: {1000 / gaps.mean():.0f} frames a second, longest {gaps.max():.0f} ms, {work}")


def report_wait(page: Page, what: str, selector: str, began: float) -> None:
    page.evaluate(PAINTED, selector)
    print(f"  {what}: {1000 * (time.perf_counter() - began):.0f} ms")


def time_pages(browser: Browser, address: str, files: int, has_footage: bool) -> None:
    page = opened(browser, f"archive of {files:,}", address, rows=".file .stretched")
    report_frames(page, "scrolling", "scrollBy(0, 40)")
    began = time.perf_counter()
    page.evaluate("scrollTo(0, 1e9)")
    report_wait(page, "jump to the end", "a[href='/recordings/1']", began)
    began = time.perf_counter()
    page.get_by_role("searchbox").fill(f"tape {files // 2}.")
    report_wait(
        page, "search, with its 150 ms wait for more keys", f"a[href='/recordings/{files // 2}']", began
    )
    page.close()

    for recording, what in RECORDINGS.items():
        picture = {"picture": ".stage:not(.waiting) .box"} if has_footage and recording == LONG else {}
        parts = {"timeline": ".turn", **picture, "evidence": ".evidence[aria-busy=false]"}
        page = opened(browser, what, f"{address}/recordings/{recording}?t=7200", **parts)
        if recording != CORRECTED:
            report_frames(page, "panning", WHEEL % "deltaX: 20")
            page.keyboard.press("0")
            report_frames(page, "zooming from the whole", WHEEL % "deltaY: -1, ctrlKey: true")
            report_frames(page, "scrolling the turns", "document.querySelector('.turn-list').scrollBy(0, 40)")
        began = time.perf_counter()
        page.keyboard.press("c")
        report_wait(page, "a correction", ".toast", began)
        began = time.perf_counter()
        page.keyboard.press("g")
        report_wait(page, "the list of people to give a turn to", ".choices button", began)
        page.close()
    opened(browser, f"{files:,} people", f"{address}/people", cards=".person").close()
    for person, what in ((PRESENTER, "a person"), (LISTENER, "a silent face")):
        url = f"{address}/people/{person}"
        opened(browser, f"{what} in {files // 5:,} recordings", url, list=".reel-heading").close()


def time_tiny(browser: Browser, folder: Path) -> None:
    os.environ["LIPLINE_DB"] = str(folder / "tiny.db")
    with closing(open_database()) as database:
        publish_footage(database, EXAMPLE)
        publish_footage(database, resave(folder / "1080p.mp4", size=(1920, 1080)))
    with served() as client:
        pages = {"": ".file a", "recordings/1": ".box", "people": ".person", "people/1": ".box"}
        for path, selector in (pages | {"docs": "details"}).items():
            opened(browser, f"  /{path}", f"{client.base_url}/{path}", shown=selector).close()
    time_command("plot", "id:1", "--out", folder / "plot.png")


def time_command(*arguments: str | Path) -> float:
    cost = lipline(*arguments)
    words = " ".join(word.name if isinstance(word, Path) else word for word in arguments)
    print(f"lipline {words}: {cost.wall_s:.1f} s, {cost.cpu_s:.1f} s of CPU")
    return cost.cpu_s


def time_render(folder: Path) -> None:
    """Compare the tiny archive's 1080p with ffmpeg's bare re-encoding at the same settings."""
    ours = time_command("render", "id:2", "--out", folder / "1080p.speakers.mp4")
    settings = ("-preset", "veryfast", "-crf", "20", "-c:a", "copy")
    floor = timed("ffmpeg", "-i", folder / "1080p.mp4", *settings, folder / "again.mp4")
    print(f"  {ours / floor.cpu_s:.2f} x the CPU of re-encoding it with ffmpeg")


def time_conversion(folder: Path) -> None:
    form = {"video_codec": "mpeg2video", "audio_codec": "pcm_s16le", "size": (1280, 720)}
    with resave(folder / "tape.mxf", **form).open("rb") as file:
        info, began = probe(file), time.process_time()
        for index in range(info.duration_ms // SEGMENT_MS + 1):
            convert_segment(file, info, index)
        converting, began = time.process_time() - began, time.process_time()
    with av.open(folder / "tape.mxf") as container:
        for _ in container.decode(video=0):
            pass
    ratio = converting / (time.process_time() - began)
    print(f"converting 720p MPEG-2: {converting * 1000 / info.duration_ms:.2f} cores, {ratio:.1f} x decoding")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--footage", action="store_true")
    options = parser.parse_args()
    for setting in ("LIPLINE_BROKER", "LIPLINE_TOKEN"):
        os.environ.pop(setting, None)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        browser = stack.enter_context(chromium())
        print("Two recordings of 20 s")
        time_tiny(browser, folder)
        if options.footage:
            time_render(folder)
            time_conversion(folder)

        print(f"\n{options.files:,} recordings")
        url = str(folder / "archive.db")
        if options.postgres:
            url = stack.enter_context(stack.enter_context(running_postgres()).database())
        footage = loop_example(folder / "four hours.mp4", SECONDS) if options.footage else None
        os.environ["LIPLINE_DB"] = url
        with closing(open_database()) as database:
            fill(database, options.files, footage)
        with served() as client:
            time_routes(client, options.files, options.footage)
            time_pages(browser, str(client.base_url), options.files, options.footage)
            print(f"{FAILED:,} failed files")
            time_once(client, "POST", "/retry", json={})
        for recording in (LONG, CROWDED):
            time_command("plot", f"id:{recording}", "--out", folder / f"{recording}.png")
        if footage:
            part = ("--from", "3:00:00", "--to", "3:01:00")
            time_command("render", f"id:{LONG}", *part, "--out", folder / "minute.mp4")


if __name__ == "__main__":
    main()
