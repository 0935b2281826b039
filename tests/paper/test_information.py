import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from lipline.core.errors import InvalidInputError
from lipline.core.paper.criteria import Pairing, delta_ecc, ecc, mic
from lipline.core.paper.information import (
    CELLS,
    bandwidth,
    efficiency,
    entropy,
    fano_bound,
    frame_densities,
    joint_density,
    mutual_information,
)


def eq_16(samples):
    return (4 / (3 * samples.size)) ** 0.2 * stats.median_abs_deviation(samples, axis=None, scale="normal")


def direct_joint(audio, video):
    """Eq. 15 point by point on a fine grid, summed into the cells."""
    fine, tail = 12, 40
    grids, cells = [], []
    for feature in (audio, video):
        places = (np.arange(-tail * fine, (CELLS + tail) * fine) + 0.5) / fine
        grids.append(feature.min() + places * np.ptp(feature) / CELLS)
        cells.append(np.eye(CELLS)[places.astype(int).clip(0, CELLS - 1)])
    density = 0
    for value, pixels in zip(audio, video, strict=True):
        for pixel in pixels:
            kernels = (
                stats.norm.pdf(grids[0], value, eq_16(audio)),
                stats.norm.pdf(grids[1], pixel, eq_16(video)),
            )
            density += np.outer(*kernels)
    return cells[0].T @ density @ cells[1] / density.sum()


def random_mouth(random, frames=49):
    cepstra = random.normal(30, 10, (frames, 12))
    video = random.normal(size=(frames, 20)) + cepstra[:, [3]] / 10
    return cepstra, video


def test_bandwidth_is_the_robust_rule_of_thumb():
    samples = np.random.default_rng(0).standard_t(2, (40, 7))
    assert bandwidth(samples) == pytest.approx(eq_16(samples), rel=1e-4)


def test_joint_density_is_eq_15_evaluated_directly():
    random = np.random.default_rng(1)
    audio = random.normal(size=20)
    video = random.normal(size=(20, 4)) + audio[:, None] ** 2
    expected = direct_joint(audio, video)
    joint = joint_density(audio, video)

    np.testing.assert_allclose(joint, expected, atol=4e-6)
    independent = np.outer(expected.sum(axis=1), expected.sum(axis=0))
    bits = stats.entropy(expected.ravel(), independent.ravel(), base=2)
    assert mutual_information(joint) == pytest.approx(bits, abs=1e-4)
    assert efficiency(joint) == pytest.approx(bits / stats.entropy(expected.ravel(), base=2), abs=1e-5)


@pytest.mark.parametrize("correlation", [0, 0.3, -0.6, 0.9])
def test_correlated_gaussians_give_the_closed_form(correlation):
    covariance = [[1, correlation], [correlation, 1]]
    audio, video = np.random.default_rng(2).multivariate_normal([0, 0], covariance, 100_000).T
    # The kernel and the cells each add independent noise of a known variance.
    blurred = [1 + eq_16(x) ** 2 + (np.ptp(x) / CELLS) ** 2 / 12 for x in (audio, video)]
    bits = mutual_information(joint_density(5 + audio, 0.01 * video))

    assert bits == pytest.approx(-0.5 * np.log2(1 - correlation**2 / np.prod(blurred)), abs=0.008)
    assert bits == pytest.approx(-0.5 * np.log2(1 - correlation**2), rel=0.1, abs=0.008)


@settings(deadline=None, derandomize=True, max_examples=40)
@given(frames=st.integers(2, 260), size=st.integers(1, 40), seed=st.integers(0, 1000))
def test_compiled_criteria_agree_with_the_plain_estimates(frames, size, seed):
    random = np.random.default_rng(seed)
    cepstra, video = random_mouth(random, frames)
    weights = random.dirichlet(np.ones(12), size)
    pairing = Pairing(cepstra, frame_densities(video, (-20, 20)))

    joints = [frame_densities(cepstra @ row).T @ pairing.densities / frames for row in weights]
    bits = np.array([mutual_information(joint) for joint in joints])
    audio_bits = np.array([stats.entropy(joint.sum(axis=1), base=2) for joint in joints])
    np.testing.assert_allclose(-mic(pairing)(weights), bits, atol=1.1e-4)
    np.testing.assert_allclose(-ecc(pairing)(weights), bits / audio_bits, atol=1e-4)


def test_delta_ecc_is_the_squared_lead_over_the_runner_up():
    random = np.random.default_rng(3)
    cepstra, video = random_mouth(random)
    weights = np.eye(12)[[3]]
    strong, weak, unrelated = (
        Pairing(cepstra, frame_densities(signal))
        for signal in (video, video + random.normal(0, 1.5, video.shape), random.normal(size=video.shape))
    )
    first, second = (-ecc(pairing)(weights) for pairing in (strong, weak))

    assert first > second > 0
    assert delta_ecc([strong])(weights) == pytest.approx(-(first**2))
    assert delta_ecc([weak, strong])(weights) == pytest.approx(-((first - second) ** 2))
    assert delta_ecc([weak, unrelated, strong])(weights) == pytest.approx(-((first - second) ** 2))


@pytest.mark.parametrize("level", [0.0, -37.25])
def test_a_constant_feature_shares_nothing(level):
    cepstra, video = random_mouth(np.random.default_rng(4))
    weights = np.random.default_rng(5).dirichlet(np.ones(12), 9)
    for pairing in (
        Pairing(np.full_like(cepstra, level), frame_densities(video)),
        Pairing(cepstra, frame_densities(np.full_like(video, level))),
    ):
        assert not mic(pairing)(weights).any() and not ecc(pairing)(weights).any()
        assert efficiency(pairing.joint_density(weights[0])) == 0


def test_without_spread_the_density_is_a_histogram():
    samples = np.array([0.0] * 7 + [0.4, 1.0])
    counts, _ = np.histogram(samples, CELLS)
    np.testing.assert_allclose(frame_densities(samples).sum(axis=0), counts, atol=1e-5)


def test_measures_of_tables_with_known_answers():
    assert entropy(np.full(8, 1 / 8)) == pytest.approx(3)
    assert mutual_information(np.eye(4) / 4) == pytest.approx(2)
    assert efficiency(np.eye(4) / 4) == pytest.approx(1)
    assert [fano_bound(bits, 16) for bits in (0, 1, 3, 4)] == [0.75, 0.5, 0, 0]


@pytest.mark.parametrize(
    "call",
    [
        lambda: joint_density(np.zeros(5), np.zeros((6, 2))),
        lambda: frame_densities(np.array([0, np.nan])),
        lambda: frame_densities(np.zeros(0)),
        lambda: frame_densities(np.arange(4.0), (1, -1)),
        lambda: Pairing(np.zeros((5, 12)), np.zeros((4, CELLS))),
        lambda: Pairing(np.zeros((5, 12)), frame_densities(np.zeros(5))).information(np.ones((2, 11))),
        lambda: fano_bound(0.5, 1),
    ],
)
def test_unusable_arguments_are_refused(call):
    with pytest.raises(InvalidInputError):
        call()
