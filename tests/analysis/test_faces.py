import av
import cv2
import numpy as np
import pytest
from scipy import ndimage

from lipline.core.errors import InvalidInputError, LimitError
from lipline.core.faces.crops import cut_out
from lipline.core.faces.detection import load_detector
from lipline.core.faces.photo import photo_template
from lipline.core.faces.shift import find_shift
from lipline.core.faces.tracking import MAX_FACES, follow_faces
from lipline.core.faces.watching import watch
from lipline.core.media.picture import Picture
from support import SHARED, needs_shared
from support.media import read_clip


@pytest.fixture(scope="module")
def still():
    return next(read_clip().pictures()).to_ndarray(format="bgr24")


@pytest.fixture
def full(monkeypatch):
    monkeypatch.setenv("LIPLINE_MODELS", str(SHARED / "models"))


@pytest.fixture(params=["basic", pytest.param("full", marks=needs_shared)])
def detector(request, full):
    return load_detector(request.param)


def pictures(images):
    for frame, image in enumerate(images):
        height, width = image.shape[:2]
        planes = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
        yield Picture(frame, planes[:height], *planes[height:].reshape(2, height // 2, width // 2))


def follow(images, detector):
    return [tracked.faces for tracked in follow_faces(pictures(images), detector)]


def centre(box):
    return (box[:2] + box[2:]) / 2


@pytest.mark.parametrize("move", [(0, 0), (0.3, -0.4), (2.5, 1.2), (-5.2, 4.6)])
def test_a_known_shift_is_found_to_a_fraction_of_a_pixel(move):
    texture = 128 + 250 * ndimage.gaussian_filter(np.random.default_rng(1).normal(size=(60, 60)), 2)
    moved = ndimage.shift(texture, move[::-1])
    *found, match = find_shift(
        *(image[15:45, 14:46].clip(0, 255).astype(np.uint8) for image in (texture, moved))
    )
    assert found == pytest.approx(move, abs=0.1) and match > 0.9


def test_a_flat_patch_neither_moves_nor_matches():
    assert find_shift(*np.full((2, 30, 32), 90, np.uint8)) == pytest.approx((0, 0, 0), abs=1e-9)


@pytest.mark.parametrize("level", [0, 20, 235])
def test_a_face_does_not_match_a_tile_that_went_blank(still, level):
    face = cv2.resize(still[90:220, 90:230, 1], (32, 30), interpolation=cv2.INTER_AREA)
    blank = np.full_like(face, level)
    assert find_shift(face, blank)[2] < 0.1 and find_shift(blank, face)[2] < 0.1


@pytest.mark.parametrize("step", [1, 2, 4])
def test_a_cut_out_is_the_mean_of_the_pixels_that_it_covers(step):
    plane = np.random.default_rng(2).integers(0, 256, (100, 120), np.uint8)
    covered = plane[50 - 4 * step : 50 + 4 * step, 60 - 5 * step : 60 + 5 * step]
    expected = covered.reshape(8, step, 10, step).mean(axis=(1, 3))
    np.testing.assert_allclose(cut_out(plane, 60, 50, step, 10, 8), expected, atol=1.01)


@pytest.mark.parametrize("seed", range(40))
def test_a_cut_out_is_a_mean_of_bilinear_samples_even_past_the_edge_of_the_smallest_plane(seed):
    random = np.random.default_rng(seed)
    rows, columns, width, height = random.choice([1, 2, 7, 40], 4)
    plane = random.integers(0, 256, (2 * rows, columns + 3), np.uint8)[::2, 3:]
    x, y, step = *random.uniform(-10, 50, 2), random.choice([0.3, 2.4, 5.3, 11.0])
    fine = 1 + (step > 2.5) + 2 * (step > 8)
    places = [
        centre - 0.5 + (np.arange(count * fine) + 0.5 - count * fine / 2) * step / fine
        for centre, count in ((y, height), (x, width))
    ]
    samples = ndimage.map_coordinates(plane, np.meshgrid(*places, indexing="ij"), float, 1, "nearest")
    expected = samples.reshape(height, fine, width, fine).mean(axis=(1, 3))
    np.testing.assert_allclose(cut_out(plane, x, y, step, width, height), expected, atol=0.501)


@pytest.mark.parametrize(
    "place", [(np.nan, 0, 1, 4, 4), (0, np.inf, 1, 4, 4), (0, 0, -1, 4, 4), (0, 0, 1, 0, 4)]
)
def test_a_cut_out_that_lies_nowhere_is_refused(place):
    with pytest.raises(ValueError, match="needs a place"):
        cut_out(np.zeros((8, 8), np.uint8), *place)


def test_moving_faces_are_each_one_track_that_keeps_up(still, detector):
    path = [(30 * np.sin(frame / 8), 12 * np.sin(frame / 5)) for frame in range(100)]
    warps = (np.array([[1, 0, x], [0, 1, y]]) for x, y in path)
    frames = follow((cv2.warpAffine(still, warp, (640, 360), borderMode=1) for warp in warps), detector)

    assert all(faces.keys() == {0, 1} for faces in frames)
    for track in (0, 1):
        lag = np.array([centre(faces[track]) for faces in frames]) - path
        height = frames[0][track][3] - frames[0][track][1]
        # The detector's boxes wander slowly; what would fake mouth movement is slip from frame to frame.
        assert np.abs(lag - lag.mean(axis=0)).max() < 0.1 * height
        assert np.abs(np.diff(lag, axis=0)).mean() < np.abs(np.diff(path, axis=0)).mean() / 3


def test_tracks_end_on_the_frame_of_a_cut_even_in_half_second_shots(still, detector):
    shots = [still[:, :320], still[:, 320:]] * 3
    frames = follow((shot.copy() for shot in shots for _ in range(12)), detector)
    assert [list(faces) for faces in frames] == [[shot] for shot in range(6) for _ in range(12)]


def test_a_face_that_fades_in_is_followed_back_from_the_scan_that_finds_it(still, detector):
    def faded(frame):
        image = still.copy()
        image[:, 320:] = image[:, 320:] * np.clip((frame - 6) / 20, 0, 1)
        return image

    frames = follow(map(faded, range(70)), detector)
    assert [len(faces) for faces in frames[20:]] == [2] * 50 and len(frames[0]) == 1


def test_faces_of_a_twentieth_of_the_height_are_found(still, detector):
    [height, _] = sorted(box[3] - box[1] for box in follow([still] * 6, detector)[0].values())
    small = cv2.resize(still, None, fx=36 / height, fy=36 / height, interpolation=cv2.INTER_AREA)
    wide = np.full((720, 1280, 3), 90, np.uint8)
    wide[300 : 300 + small.shape[0], 500 : 500 + small.shape[1]] = small
    assert [len(faces) for faces in follow([wide] * 10, detector)] == [2] * 10


@needs_shared
def test_a_man_with_a_full_beard_and_a_cap_is_a_face_throughout(detector):
    with av.open(SHARED / "data" / "fit" / "p007__1.mp4") as video:
        images = [frame.to_ndarray(format="bgr24") for frame in video.decode(video=0)][:100]
    faces = {}
    for tracked in follow_faces(pictures(images), detector):
        watch(faces, tracked, None)
    kept = [face for face in faces.values() if face.is_convincing]
    assert [face.first + row for face in kept for row in range(len(face.boxes))] == list(range(100))


def test_in_a_crowd_only_so_many_faces_are_followed(still, detector):
    crowd = np.tile(cv2.resize(still[40:300, 60:580], (160, 100), interpolation=cv2.INTER_AREA), (7, 8, 1))
    assert {len(faces) for faces in follow([crowd] * 10, detector)} == {MAX_FACES}


@needs_shared
def test_a_photos_template_tells_who_it_shows(still, full):
    def template(image):
        return photo_template(cv2.imencode(".png", image)[1].tobytes())

    left, right = template(still[:, :320]), template(still[:, 320:])
    assert left @ template(cv2.resize(still[:, :320], None, fx=4, fy=4)[:, ::-1] // 2) > 0.7
    assert left @ right < 0.35
    assert left @ template(cv2.cvtColor(still[:, :320], cv2.COLOR_BGR2GRAY).astype(np.uint16) * 257) > 0.6
    with pytest.raises(LimitError, match="megapixels"):
        template(np.zeros((9000, 9000), np.uint8))
    with pytest.raises(InvalidInputError, match="no clear face"):
        template(np.zeros_like(still))
    with pytest.raises(InvalidInputError, match="not an image"):
        photo_template(b"words")
