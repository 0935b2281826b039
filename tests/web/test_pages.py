"""The pages in Chromium, used as a person would."""

import re
from contextlib import ExitStack

import pytest

from lipline.core.errors import UnreadableMediaError
from support.ledger import Ledger
from support.media import EXAMPLE, resave
from support.review import CHROMIUM, MARKUP, TOKEN, chromium, publish_footage, serving, talk
from support.timelines import LEFT, make_timeline, publish

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect
pytestmark = pytest.mark.skipif(not CHROMIUM.exists(), reason=f"there is no {CHROMIUM}")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, archive):
    """Open a path. Any error in a script, and any request to another server, fails the test."""
    faults = []
    with ExitStack() as stack:

        def visit(path, token=None, width=1200):
            address = stack.enter_context(serving(archive, token))
            page = stack.enter_context(
                browser.new_page(base_url=address, viewport={"width": width, "height": 860})
            )
            page.on("pageerror", faults.append)
            page.on(
                "console", lambda line: "Content Security Policy" in line.text and faults.append(line.text)
            )
            page.on("request", lambda request: address in request.url or faults.append(request.url))
            page.goto(path)
            return page

        yield visit
    assert faults == []


def lane(page, name):
    return page.get_by_role("group", name=name, exact=True)


def point(page, name, seconds):
    """Return where a time of a 20 s recording lies in a lane."""
    box = lane(page, name).locator("canvas").bounding_box()
    return box["x"] + box["width"] * seconds / 20, box["y"] + box["height"] / 2


def drag(page, name, from_s, to_s):
    page.mouse.move(*point(page, name, from_s))
    page.mouse.down()
    page.mouse.move(*point(page, name, to_s), steps=3)
    page.mouse.up()


def rename(page, label, name):
    lane(page, label).get_by_role("button", name=label, exact=True).click()
    page.keyboard.type(name)
    page.keyboard.press("Enter")
    expect(lane(page, name)).to_be_visible()


def exported(page):
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="RTTM").click()
    rows = [line.split() for line in download.value.path().read_text().splitlines()]
    return [(row[7], round(float(row[3]), 1)) for row in rows]


def wait_for_video(page, condition):
    # Waiting on a selector needs no `eval`, which the page's policy forbids.
    page.locator("video").evaluate(
        f"""(video) => new Promise((done, fail) => {{
            setInterval(() => ({condition}) && done(), 20);
            setTimeout(() => fail(new Error(`the video is at ${{video.currentTime}}`)), 30000);
        }})"""
    )


def test_open_seek_rename_merge_undo_and_export(archive, visit):
    publish_footage(archive, EXAMPLE)
    page = visit("/")
    page.get_by_role("link", name="two_speakers.mp4").click()

    page.mouse.click(*point(page, "speaker_2", 6))
    wait_for_video(page, "video.readyState >= 2 && Math.abs(video.currentTime - 6) < 0.05")
    expect(page.locator(".box.speaking")).to_have_text("speaker_2")
    picture, box = (page.locator(one).bounding_box() for one in ("video", ".box:not(.speaking)"))
    assert picture["width"] / picture["height"] == pytest.approx(16 / 9, abs=0.01)
    assert (box["x"] - picture["x"]) / picture["width"] == pytest.approx(LEFT[0], abs=0.005)
    assert (box["y"] - picture["y"]) / picture["height"] == pytest.approx(LEFT[1], abs=0.005)

    rename(page, "speaker_2", "Guest")
    expect(page.locator(".box.speaking")).to_have_text("Guest")
    page.get_by_role("button", name="Actions for speaker_3").click()
    page.get_by_role("menuitem", name="Merge with").click()
    page.get_by_role("dialog").get_by_role("button", name="Guest").click()
    expect(lane(page, "speaker_3")).to_have_count(0)
    assert exported(page) == [
        ("speaker_1", 0.5),
        ("Guest", 4),
        ("speaker_1", 9),
        ("Guest", 13),
        ("Guest", 16),
    ]

    page.locator("main").get_by_role("button", name="Undo").click()
    expect(lane(page, "speaker_3")).to_be_visible()
    assert exported(page)[1:4] == [("Guest", 4), ("speaker_1", 9), ("speaker_3", 13)]


def test_keys_move_between_turns_and_correct_them(archive, visit, lipline):
    publish_footage(archive, EXAMPLE)
    lipline("name", "3", "Narrator")
    page = visit("/recordings/1")
    clock, selected, toast = (
        page.locator(".clock b"),
        page.locator(".inspector h2"),
        page.get_by_role("status"),
    )
    expect(selected).to_have_text("speaker_1")
    for key, time in zip("nnpdn", ("0:00.5", "0:04.0", "0:00.5", "0:09.0", "0:13.0"), strict=True):
        page.keyboard.press(key)
        expect(clock).to_have_text(time)
    expect(page.locator(".unseen")).to_contain_text("Narrator")

    page.keyboard.press("d")
    page.keyboard.press("2")
    expect(selected).to_have_text("speaker_2")
    expect(page.get_by_role("button", name="Next doubtful")).to_be_disabled()
    page.keyboard.press("z")
    expect(selected).to_have_text("speaker_1")
    # The next one back was made on the command line, so it is only shown.
    page.keyboard.press("z")
    expect(page.get_by_role("dialog")).to_contain_text("the name Narrator")
    page.keyboard.press("Escape")

    drag(page, "speaker_2", 6, 8.5)
    page.keyboard.press("g")
    page.keyboard.type("Caller")
    page.keyboard.press("Enter")
    expect(toast).to_contain_text("to Caller")
    assert exported(page)[1:5] == [("speaker_2", 4), ("Caller", 6), ("speaker_1", 9), ("Narrator", 13)]

    page.keyboard.press("Space")
    wait_for_video(page, "!video.paused && video.currentTime > 9.2")


def test_buttons_strike_out_add_and_give_a_face_away(archive, visit):
    publish(archive, "talk.mp4", talk(), duration_s=20)
    page = visit("/recordings/1?t=14")
    page.get_by_role("button", name="Not speech").click()
    expect(page.get_by_role("status")).to_contain_text("Struck out")
    drag(page, "speaker_1", 13.5, 15)
    page.get_by_role("button", name="Add a turn").click()
    expect(page.get_by_role("status")).to_contain_text("Added")
    page.mouse.click(*point(page, "speaker_2", 5))
    page.get_by_role("button", name="Wrong face").click()
    page.keyboard.type("Guest\n")
    expect(lane(page, "Guest")).to_be_visible()
    assert exported(page)[1:] == [("Guest", 4), ("speaker_1", 9), ("speaker_1", 13.5), ("Guest", 16)]

    page.goto("/people/1")
    page.get_by_role("button", name="Merge with").click()
    page.get_by_role("dialog").get_by_role("button", name="Guest").click()
    expect(page.locator("h1")).to_have_text("Guest")
    page.get_by_role("status").get_by_role("button", name="Undo").click()
    expect(page.locator("h1")).to_have_text("speaker_1")


def test_a_name_being_typed_outlasts_the_saving_of_the_one_before(archive, visit):
    publish(archive, "talk.mp4", talk(), duration_s=20)
    page, held = visit("/recordings/1"), []
    page.route("**/speakers/1/name", lambda route: held.append(route))
    for label, typed in (("speaker_1", "Host"), ("speaker_2", "Gu")):
        lane(page, label).get_by_role("button", name=label, exact=True).click()
        page.keyboard.type(typed)
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    expect(lane(page, "Host")).to_be_visible()
    page.keyboard.type("est\n")
    expect(lane(page, "Guest")).to_be_visible()


def test_enter_picks_the_name_that_was_typed_however_slow_the_search(archive, visit, lipline):
    publish(archive, "talk.mp4", talk(), duration_s=20)
    publish(archive, "other.mp4", talk(), duration_s=20)
    lipline("name", "talk:speaker_2", "Chairman")
    lipline("name", "other:speaker_1", "Chair")
    page, held = visit("/recordings/1?t=14"), []
    expect(page.locator(".inspector h2")).to_have_text("speaker_3")
    page.route("**/people?search=*", lambda route: held.append(route))
    page.keyboard.press("g")
    page.keyboard.type("chair\n")
    while len(held) < 2:  # One search for Enter, and one for the pause in typing.
        page.wait_for_timeout(20)
    held[0].continue_()
    expect(page.get_by_role("status")).to_contain_text(re.compile("to Chair(Undo)?$"))
    page.unroute_all(behavior="ignoreErrors")


def test_a_crowd_has_lanes_only_in_sight_and_the_selected_one_comes_into_it(archive, visit):
    turns = [(number, number, number + 0.9) for number in range(1, 201)]
    publish(archive, "crowd.mp4", make_timeline(turns), duration_s=210)
    page = visit("/recordings/1?t=150.5")
    expect(lane(page, "speaker_150")).to_be_in_viewport(ratio=1)
    assert page.locator(".lane").count() < 30
    page.keyboard.press("g")
    expect(page.get_by_role("dialog")).to_contain_text("Type to find 100 more")
    page.keyboard.press("Escape")
    page.get_by_role("button", name=re.compile("^2:32.0")).click()
    ruler, selected, curves = (
        one.bounding_box()
        for one in (page.locator(".ruler"), lane(page, "speaker_152"), page.locator(".evidence"))
    )
    assert ruler["y"] + ruler["height"] <= selected["y"] <= curves["y"] - selected["height"] + 1

    # Scrolling a half-typed name out of sight is leaving the field, which saves it.
    lane(page, "speaker_152").get_by_role("button", name="speaker_152", exact=True).click()
    page.keyboard.type("Caller")
    page.locator(".tracks").evaluate("tracks => tracks.scrollTo(0, 0)")
    expect(page.get_by_role("status")).to_contain_text("the name Caller")


def test_zooming_keeps_the_playhead_in_place(archive, visit):
    publish(archive, "gone.mp4", talk(), duration_s=20)
    page = visit("/recordings/1?t=10")
    expect(page.locator(".stage")).to_contain_text("/videos/gone.mp4: no such file")
    page.get_by_role("button", name="Zoom in").click()
    page.mouse.click(*point(page, "speaker_1", 16))
    expect(page.locator(".clock b")).to_have_text("0:13.0")
    expect(page).to_have_url(re.compile(r"\?t=1(3|2\.9)"))


def test_what_a_browser_cannot_play_plays_across_segments_and_seeks(archive, visit, tmp_path):
    form = {"video_codec": "mpeg2video", "audio_codec": "pcm_s16le", "size": (160, 90)}
    publish_footage(archive, resave(tmp_path / "tape.mxf", seconds=20, **form))
    page = visit("/recordings/1?t=18.8")
    page.get_by_role("button", name="Play").click()
    wait_for_video(page, "video.ended && video.videoWidth === 160 && video.webkitAudioDecodedByteCount > 0")
    page.keyboard.press("Space")
    wait_for_video(page, "video.currentTime > 0.1 && video.currentTime < 9")
    page.mouse.click(*point(page, "speaker_1", 2.8))
    wait_for_video(page, "video.currentTime > 3.5 && video.currentTime < 9 && video.buffered.end(0) > 6")


def test_a_person_s_turns_play_one_after_another(archive, visit, lipline, tmp_path):
    faces = [(1, 0, 3, LEFT)]
    publish_footage(archive, EXAMPLE, make_timeline([(1, 1, 1.4), (2, 2, 14), (1, 15, 15.4)], faces))
    avi = resave(tmp_path / "camera.avi", seconds=3, size=(160, 90), video_codec="mpeg4", audio_codec="mp2")
    publish_footage(archive, avi, make_timeline([(1, 2, 2.4)], faces))
    for recording in ("two_speakers", "camera"):
        lipline("name", f"{recording}:speaker_1", "Chair")
    page = visit("/people")
    page.get_by_role("link", name="Chair").click()
    expect(page.locator(".box.speaking")).to_have_text("Chair")

    page.locator("video").evaluate(
        "video => video.addEventListener('seeked', () => (window.starts ??= []).push(video.currentTime))"
    )
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".place")).to_have_text("Turn 3 of 3, in camera.avi")
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    assert [start for start in map(int, page.evaluate("starts")) if start != 1][:2] == [15, 2]

    page.get_by_role("button", name="Actions for camera.avi").click()
    page.get_by_role("menuitem", name="This is someone else").click()
    expect(page.locator(".facts")).to_contain_text("1 recording")
    page.keyboard.press("z")
    expect(page.locator(".facts")).to_contain_text("2 recordings")


def test_leaving_a_recording_and_coming_back_before_it_has_loaded_plays_it(archive, visit, lipline, tmp_path):
    for name, seconds in (("first", 3), ("second", 2)):
        form = {"size": (160, 90), "video_codec": "mpeg4", "audio_codec": "mp2"}
        publish_footage(
            archive, resave(tmp_path / f"{name}.avi", seconds=seconds, **form), make_timeline([(1, 0, 2)])
        )
        lipline("name", f"{name}:speaker_1", "Chair")
    page, held = visit("/people"), []
    page.route("**/recordings/1/playback", lambda route: held.append(route))
    page.get_by_role("link", name="Chair").click()
    for key, name in (("n", "first"), ("p", "second")):
        expect(page.locator(".place")).to_contain_text(name)
        page.keyboard.press(key)
    while len(held) < 2:
        page.wait_for_timeout(20)
    held[1].continue_()
    wait_for_video(page, "video.readyState >= 2")
    source = page.locator("video").get_attribute("src")
    with page.expect_request_finished(lambda request: request == held[0].request):
        held[0].continue_()
    page.keyboard.press("Space")
    wait_for_video(page, "video.currentTime > 0.2")
    assert page.locator("video").get_attribute("src") == source


def test_a_person_s_first_turn_is_found_past_a_page_of_silent_recordings(archive, visit, lipline):
    for number in range(3):
        publish(archive, f"{number}.mp4", make_timeline([(1, 1, 2)] * (number == 2), [(1, 0, 3, LEFT)]))
        lipline("name", f"{number}.mp4:speaker_1", "Chair")
    page = visit("/people")
    page.route("**/turns?*", lambda route: route.continue_(url=f"{route.request.url}&limit=1"))
    page.get_by_role("link", name="Chair").click()
    expect(page.locator(".place")).to_have_text("Turn 1 of 1, in 2.mp4")


def test_the_archive_follows_work_and_retries_failures(archive, visit):
    page, ledger = visit("/"), Ledger(archive)
    expect(page.get_by_text("No recordings yet")).to_be_visible()
    ledger.submit("broken.mp4")
    ledger.fail(UnreadableMediaError("the file is empty"))
    ledger.submit("long.mp4", chunks=4)
    ledger.work(2)
    rows = page.get_by_role("listitem")
    expect(rows).to_contain_text(["25%", "The file is empty."])
    ledger.work()
    expect(page.get_by_role("link", name="long.mp4")).to_be_visible()

    page.get_by_role("searchbox").fill("BROKEN")
    expect(rows).to_have_count(1)
    page.get_by_role("button", name="Retry").click()
    expect(rows).to_contain_text(["Queued"])
    assert ledger.states()["broken.mp4"] == "queued"


def test_a_long_list_holds_only_the_rows_in_sight(archive, visit):
    ledger = Ledger(archive)
    for number in range(130):
        ledger.submit(f"tape {number}.mxf")
    page = visit("/")
    expect(page.get_by_text("tape 129.mxf")).to_be_in_viewport()
    page.keyboard.press("End")
    expect(page.get_by_text("tape 0.mxf")).to_be_in_viewport()
    assert page.get_by_role("listitem").count() < 30


def test_names_stay_text_and_every_page_fits_a_phone(archive, visit):
    publish(archive, f"{MARKUP}.mp4", talk(), duration_s=20, tags=[MARKUP])
    page = visit("/recordings/1", width=360)
    rename(page, "speaker_1", MARKUP)
    expect(page.get_by_role("status")).to_contain_text(MARKUP)
    texts = {
        "/recordings/1": MARKUP,
        "/": MARKUP,
        "/people": MARKUP,
        "/people/1": MARKUP,
        "/docs": "/api/undo",
    }
    for path, text in texts.items():
        page.goto(path)
        expect(page.locator("main")).to_contain_text(text)
        expect(page.locator("img[src=x]")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path


def test_signing_in_with_the_token(archive, visit):
    publish_footage(archive, EXAMPLE)
    page = visit("/recordings/1", token=TOKEN)
    page.get_by_label("Token").fill("a guess")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    wait_for_video(page, "video.readyState >= 2")
