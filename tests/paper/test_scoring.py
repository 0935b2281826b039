import numpy as np
import pytest
from scipy import ndimage

from lipline.core.errors import InvalidInputError
from lipline.core.faces.boxes import TrackedPicture
from lipline.core.media.picture import Picture
from lipline.core.paper.decision import normalised_difference, speaking_frames, winners
from lipline.core.paper.features import video_densities, video_features
from lipline.core.paper.mouths import MouthWatcher, SeenMouth
from lipline.core.paper.options import PaperOptions
from lipline.core.paper.scoring import PaperScorer, Soundtrack, face_box, score_mouths
from lipline.core.paper.weights import WeightSearch, fit_weights
from lipline.core.results import WindowScore
from lipline.core.span import Span

FRAMES = 50
LEFT, RIGHT = face_box((20, 30, 32, 32)), face_box((100, 30, 32, 32))


def moving_mouth(steps):
    texture = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(32, 32)), 2, mode="wrap")
    texture = 128 + 120 * texture / np.abs(texture).max()
    places = np.append(0, np.cumsum(steps))
    return np.array([ndimage.shift(texture, (y, 0), order=1, mode="grid-wrap") for y in places], np.uint8)


# The pitch follows one mouth's motion. The other makes the same moves, in another order.
STEPS = np.random.default_rng(1).uniform(-1.2, 1.2, FRAMES - 1)
TALKER, RIVAL = moving_mouth(STEPS), moving_mouth(np.random.default_rng(2).permutation(STEPS))
STILL = moving_mouth(0 * STEPS)
SOUND = 0.3 * np.sin(2 * np.pi * np.cumsum(np.repeat(np.append(900 + 300 * STEPS, 0), 640)) / 16_000)
SOUND += np.random.default_rng(3).normal(0, 0.003, len(SOUND))


def picture(frame, faces, first=0):
    luma = np.full((96, 160), 128, np.uint8)
    luma[30:62, 20:52], luma[30:62, 100:132] = TALKER[frame - first], RIVAL[frame - first]
    return TrackedPicture(Picture(frame, luma, luma[::2, ::2], luma[::2, ::2]), faces)


def watch_and_score(faces_at, options=None, *, first=0, lead_ms=0, frames=range(FRAMES)):
    scorer = PaperScorer([Span(40 * first, 40 * (first + FRAMES))], options or PaperOptions(), seed=5)
    for frame in frames:
        scorer.watch(picture(first + frame, faces_at(frame), first))
    return scorer.score(np.pad(SOUND, (16 * lead_ms, 0)), 40 * first - lead_ms)


@pytest.mark.parametrize("optimizer", ["de", "gacs", "powell"])
@pytest.mark.parametrize("criterion", ["mic", "ecc", "delta-ecc"])
def test_every_system_finds_the_mouth_that_makes_the_sound(criterion, optimizer):
    scores = score_mouths(
        [RIVAL, STILL, TALKER], SOUND, PaperOptions(criterion=criterion, optimizer=optimizer)
    )
    assert winners(scores) == [2]
    talker = scores[2]
    assert talker.mi == talker.cross_mi[2] > 2 * talker.cross_mi[0] and talker.cross_mi[1] == 0
    assert talker.difference == pytest.approx(1 - talker.cross_mi[0] / talker.mi)
    assert 0 < talker.efficiency < 1 and sum(talker.weights) == pytest.approx(1)
    assert (scores[0].weights == talker.weights) == (criterion == "delta-ecc")


@pytest.mark.parametrize(("optimizer", "budget"), [("de", 125 * 501), ("gacs", 125 + 124 * 400)])
def test_the_full_budget_is_the_papers(optimizer, budget):
    full, short = (
        score_mouths([TALKER], SOUND, PaperOptions(optimizer=optimizer, full_budget=full))[0]
        for full in (True, False)
    )
    assert short.evaluations < full.evaluations == budget
    assert short.mi == pytest.approx(full.mi, rel=0.05) and full.difference is None


@pytest.mark.parametrize("optimizer", ["de", "gacs"])
def test_a_search_that_goes_on_after_its_early_stop_ends_as_an_unbroken_one_does(optimizer):
    pairings = [
        Soundtrack(SOUND).pair(SeenMouth(np.arange(49), video_densities(video_features(TALKER)), (0, 0)))
    ]
    search = WeightSearch(pairings, options := PaperOptions(optimizer=optimizer), 0)
    first, resumed = search.best(is_close=False), search.best(is_close=True)
    assert first.evaluations < resumed.evaluations
    assert resumed.history == fit_weights(pairings, options, 0).history


def test_mouths_in_a_close_contest_are_searched_nearly_as_well_as_with_the_full_budget():
    mouths = [TALKER, RIVAL, TALKER[:, :, ::-1]]
    contest, clear = score_mouths(mouths, SOUND), score_mouths(mouths[:2], SOUND)
    assert contest[0].evaluations > clear[0].evaluations and contest[1].evaluations == clear[1].evaluations
    full = score_mouths(mouths, SOUND, PaperOptions(full_budget=True))
    assert [score.mi for score in contest[::2]] == pytest.approx([score.mi for score in full[::2]], rel=0.01)


@pytest.mark.parametrize("optimizer", ["de", "gacs", "powell"])
@pytest.mark.parametrize(("mouths", "sound"), [([STILL, 0 * STILL], SOUND), ([TALKER, RIVAL], 0 * SOUND)])
def test_a_frozen_picture_or_digital_silence_gives_zero(mouths, sound, optimizer):
    scores = score_mouths(mouths, sound, PaperOptions(optimizer=optimizer))
    assert [(score.mi, score.efficiency, score.difference) for score in scores] == [(0, 0, 0)] * 2
    assert np.isfinite([score.weights for score in scores]).all() and winners(scores) == []


@pytest.mark.parametrize(
    ("mouths", "sound", "message"),
    [
        ([], SOUND, "one length"),
        ([TALKER, RIVAL[1:]], SOUND, "one length"),
        ([TALKER[:9]], SOUND, "at least 10 frames"),
        ([TALKER], SOUND[:9000], "samples at 16 kHz"),
    ],
)
def test_arrays_that_do_not_match_are_refused(mouths, sound, message):
    with pytest.raises(InvalidInputError, match=message):
        score_mouths(mouths, sound)


def test_a_users_box_is_cut_exactly_and_a_trembling_face_box_is_held_still():
    watcher = MouthWatcher([Span(0, 2000)])
    for frame in range(FRAMES):
        watcher.watch(picture(frame, {0: LEFT, 1: RIGHT + (5, 0, -3)[frame % 3]}))
    mouths = watcher.finish()[Span(0, 2000)]
    for track, pixels in enumerate((TALKER, RIVAL)):
        np.testing.assert_allclose(
            mouths[track].densities, video_densities(video_features(pixels)), atol=1e-6
        )


@pytest.mark.parametrize("criterion", ["ecc", "delta-ecc"])
def test_scores_do_not_depend_on_track_numbers_or_on_where_the_sound_starts(criterion):
    options = PaperOptions(criterion=criterion)
    first = watch_and_score(lambda _: {0: LEFT, 1: RIGHT}, options, first=100)
    second = watch_and_score(lambda _: {3: RIGHT, 7: LEFT}, options, first=100, lead_ms=1010)
    assert [(s.mi, s.weights) for s in first] == [(s.mi, s.weights) for s in reversed(second)]
    assert winners(first) == [0] and winners(second) == [7]


def test_faces_on_the_two_sides_of_a_cut_do_not_compete_and_a_glimpse_is_left_out():
    scores = watch_and_score(
        lambda frame: {0: LEFT} if frame < 25 else {1: RIGHT} if frame < 45 else {2: LEFT}
    )
    assert [list(score.cross_mi) for score in scores] == [[0], [1]]
    assert winners(scores) == [0, 1]


def test_lost_pictures_do_not_shift_the_rest_against_the_sound():
    scores = watch_and_score(lambda _: {0: LEFT, 1: RIGHT}, frames=[*range(5), *range(12, FRAMES)])
    assert scores[0].mi > 1.5 * scores[1].mi


def rows(start_ms, *matrix):
    span = Span(start_ms, start_ms + 2000)
    return [WindowScore(span, t, row[t], 0, (), 0, 0, dict(enumerate(row))) for t, row in enumerate(matrix)]


def test_the_largest_entry_of_the_whole_matrix_speaks():
    assert winners(rows(0, (0.3, 0.1), (0.5, 0.4))) == [0]
    assert winners(rows(0, (0.3, 0.3), (0.3, 0.3))) == [0]


def test_the_normalised_difference_is_signed():
    assert normalised_difference({0: 0.4, 1: 0.1, 2: 0.0}, 0) == pytest.approx(0.75)
    assert normalised_difference({0: 0.4, 1: 0.1, 2: 0.0}, 1) == pytest.approx(-0.75)


@pytest.mark.parametrize(("score_at", "second"), [("centre", range(38, 63)), ("last", range(50, 75))])
def test_a_window_decides_the_frames_nearest_its_scored_frame(score_at, second):
    left, right = ((0.5, 0), (0, 0.1)), ((0.1, 0), (0, 0.5))
    windows = [*rows(2000, *left), *rows(0, *left), *rows(1000, *right)]
    frames = range(10, 120)
    flags = speaking_frames(windows, frames, PaperOptions(score_at=score_at))
    assert np.array(frames)[flags[1]].tolist() == list(second)
    assert np.array(frames)[flags[0]].tolist() == [frame for frame in range(10, 100) if frame not in second]
