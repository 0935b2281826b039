import numpy as np
import pytest
from scipy import ndimage

from lipline.core.errors import InvalidInputError
from lipline.core.flow import horn_schunck


def plain_flow(before, after, smoothness, sweeps):
    cube = np.stack([ndimage.median_filter(frame, 3, mode="nearest") for frame in (before, after)])
    cube = np.pad(cube.astype(float), ((0, 0), (0, 1), (0, 1)), mode="edge")
    cubes = np.lib.stride_tricks.sliding_window_view(cube, (2, 2, 2))[0]
    et, ey, ex = (np.diff(cubes, axis=axis).mean(axis=(2, 3, 4)) for axis in (2, 3, 4))
    weights = np.array([[1, 2, 1], [2, 0, 2], [1, 2, 1]]) / 12
    u = v = np.zeros(before.shape)
    for _ in range(sweeps):
        u, v = (ndimage.convolve(field, weights, mode="nearest") for field in (u, v))
        step = (ex * u + ey * v + et) / (smoothness + ex**2 + ey**2)
        u, v = u - ex * step, v - ey * step
    return u, v


@pytest.mark.parametrize("shape", [(48, 32), (7, 19), (1, 5), (1, 1)])
def test_flow_matches_a_plain_implementation(shape):
    frames = np.random.default_rng(0).integers(0, 256, (4, *shape), dtype=np.uint8)
    expected = [plain_flow(frames[t], frames[t + 1], 60, 17) for t in range(3)]
    np.testing.assert_allclose(horn_schunck(frames, 60, 17), expected, atol=1e-4)


@pytest.mark.parametrize(("right", "down"), [(0.5, 0), (0, -0.5), (-0.7, 0.4), (1, 1)])
def test_flow_recovers_a_known_shift(right, down):
    texture = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=(64, 64)), 3)
    texture = 128 + 120 * texture / np.abs(texture).max()
    frames = np.stack([texture, ndimage.shift(texture, (down, right), mode="nearest")]).round()
    flow = horn_schunck(frames.astype(np.uint8), sweeps=300)[0, :, 8:-8, 8:-8]
    np.testing.assert_allclose(flow.mean(axis=(1, 2)), (right, down), atol=0.06)


def test_a_speck_on_a_still_picture_is_not_motion():
    frames = np.full((2, 9, 9), 90, np.uint8)
    frames[1, 4, 4] = 255
    assert not horn_schunck(frames).any()


@pytest.mark.parametrize(
    "frames", [np.zeros((2, 4, 4)), np.zeros((4, 4), np.uint8), np.zeros((0, 4, 4), np.uint8)]
)
def test_other_arrays_are_refused(frames):
    with pytest.raises(InvalidInputError, match="uint8 frames"):
        horn_schunck(frames)
