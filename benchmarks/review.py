"""The review page in Chromium, on an archive of 100,000 recordings and a four-hour one with 5,000 turns.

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
from contextlib import ExitStack, contextmanager
from pathlib import Path

import av
import numpy as np
from commands import LIPLINE, lipline
from playwright.sync_api import Browser, Page
from sqlalchemy import text

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from lipline.core.drawing.segments import SEGMENT_MS, convert_segment
from lipline.core.media.probe import probe
from lipline.core.results import Timeline
from lipline.db.database import Database, open_database
from support.media import loop_example, resave
from support.review import chromium, publish_footage, score_windows
from support.servers import running_postgres
from support.timelines import LEFT, RIGHT, make_timeline, publish

SECONDS, TURNS, SHOT_SECONDS = 4 * 3600, 5000, 12
# Each recording has three speakers with a turn each; the first of every fifth is person 1.
FILL = """
CREATE TEMPORARY TABLE counted AS
    WITH RECURSIVE up(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM up WHERE n < FILES) SELECT n FROM up;
INSERT INTO recordings (id, fingerprint, name, location, duration_ms, width, height, current_run_id)
    SELECT n, n, 'tape ' || n || '.mxf', '/archive/shelf ' || (n / 500) || '/tape ' || n || '.mxf',
        3600000, 1280, 720, n FROM counted;
INSERT INTO runs (id, recording_id, recipe_id, code_version, media, state, chunks_total, chunks_done)
    SELECT n, n, 1, '', '{}', 'done', 60, 60 FROM counted;
INSERT INTO sources (id, location, name, recipe_id, priority, recording_id, run_id, state)
    SELECT id, location, name, 1, 0, id, id, 'done' FROM recordings WHERE id > 1;
INSERT INTO found_timelines SELECT n, n, '' FROM counted;
INSERT INTO people (id, kept) SELECT 100 + n, false FROM counted;
INSERT INTO speakers (recording_id, number, person_id, talk_ms, screen_ms, turns, overlap_ms)
    SELECT n, k,
        CASE WHEN k = 1 AND n = n / 5 * 5 THEN 1 WHEN n + k > FILES THEN 101 + k ELSE 100 + n + k END,
        6000, 9000, 1, 0
    FROM counted, (SELECT 1 AS k UNION SELECT 2 UNION SELECT 3) AS three;
INSERT INTO turns (recording_id, position, start_ms, end_ms, number, person_id, confidence, basis, corrected)
    SELECT recording_id, number - 1, 7000 * number, 7000 * number + 6000, number, person_id,
        0.9, 'seen', false
    FROM speakers WHERE recording_id > 1;
ANALYZE
"""
PAINTED = """(selector) => new Promise((done) => {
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


def four_hours() -> Timeline:
    random = np.random.default_rng(0)
    shots = [random.choice(8, 2, replace=False) + 1 for _ in range(SECONDS // SHOT_SECONDS)]
    faces = [
        (int(speaker), SHOT_SECONDS * shot, SHOT_SECONDS * (shot + 1), box)
        for shot, pair in enumerate(shots)
        for speaker, box in zip(pair, (LEFT, RIGHT), strict=True)
    ]
    turns = []
    for start in np.arange(TURNS) * SECONDS / TURNS:
        speaker = random.choice([*shots[int(start // SHOT_SECONDS)], 9], p=[0.45, 0.45, 0.1])
        turns.append((int(speaker), start, start + random.uniform(1, 2.6), 1 - random.beta(1, 8)))
    return make_timeline(turns, faces)


def fill(database: Database, files: int, footage: Path | None) -> None:
    if footage:
        publish_footage(database, footage, four_hours())
    else:
        publish(database, "four hours.mp4", four_hours(), duration_s=SECONDS)
    random = np.random.default_rng(1)
    tracks = ((2 * (second // SHOT_SECONDS) + side, second) for second in range(SECONDS) for side in (0, 1))
    score_windows(database, 1, [(track, second, random.beta(2, 6)) for track, second in tracks])
    with database.write() as session:
        for statement in FILL.replace("FILES", str(files)).split(";"):
            session.execute(text(statement))


@contextmanager
def served() -> Iterator[str]:
    with subprocess.Popen([*LIPLINE, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.findall(r"(http://\S+)/", next(server.stdout or iter([""])))[0]
        finally:
            server.terminate()


def opened(browser: Browser, what: str, url: str, **selectors: str) -> Page:
    """Report the median of five visits, and return the last one's page."""
    times: dict[str, list[float]] = {part: [] for part in selectors}
    for visit in range(5):
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(url, wait_until="commit")
        for part, selector in selectors.items():
            times[part].append(page.evaluate(PAINTED, selector))
        if visit < 4:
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
    page = opened(browser, f"archive of {files:,}", address, rows=".file a")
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

    picture = {"picture": ".stage:not(.waiting) .box"} if has_footage else {}
    parts = {"timeline": ".turn", **picture, "evidence": ".evidence[aria-busy=false]"}
    page = opened(browser, f"four hours, {TURNS:,} turns", f"{address}/recordings/1?t=7200", **parts)
    report_frames(page, "panning", WHEEL % "deltaX: 20")
    page.keyboard.press("0")
    report_frames(page, "zooming from the whole", WHEEL % "deltaY: -1, ctrlKey: true")
    report_frames(page, "scrolling the turns", "document.querySelector('.turn-list').scrollBy(0, 40)")
    began = time.perf_counter()
    page.keyboard.press("c")
    report_wait(page, "a correction", ".toast", began)
    page.close()
    opened(browser, f"{files:,} people", f"{address}/people", cards=".person").close()
    opened(browser, f"a person in {files // 5:,} recordings", f"{address}/people/1", turns=".turn").close()


def time_command(*arguments: str | Path) -> None:
    print(f"lipline {' '.join(map(str, arguments[:-2]))}: {lipline(*arguments).wall_s:.1f} s")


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
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = str(folder / "archive.db")
        if options.postgres:
            url = stack.enter_context(stack.enter_context(running_postgres()).database())
        footage = loop_example(folder / "four hours.mp4", SECONDS) if options.footage else None
        os.environ["LIPLINE_DB"] = url
        database = open_database()
        fill(database, options.files, footage)
        database.close()
        with served() as address, chromium() as browser:
            time_pages(browser, address, options.files, options.footage)
        time_command("plot", "id:1", "--out", folder / "plot.png")
        if footage:
            time_command("render", "id:1", "--to", "1:00", "--out", folder / "minute.mp4")
            time_conversion(folder)


if __name__ == "__main__":
    main()
