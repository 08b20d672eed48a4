"""Each method's equations against a slow, plain working of the same thing."""

import itertools
import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgetrack import Picture, create_tracker
from edgetrack.trackers import csrt, kcf, meanshift, mil, mosse
from edgetrack.trackers.colours import colour_bins
from edgetrack.trackers.correlation import Tuning
from edgetrack.trackers.features import ORIENTATIONS, gradient_histograms
from edgetrack.trackers.scale import ScaleSearch
from edgetrack.trackers.spectra import find_peak, fourier, peak_to_sidelobe_ratio, power
from tests.trackers.scenery import START, Scenery, walk


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def cyclic_shifts(values):
    """A row for each shift, in the order of a response's pixels: the patch as seen from a window moved that far."""
    shifts = itertools.product(range(values.shape[-1]), repeat=2)
    return np.array([np.roll(values, (-dy, -dx), (-2, -1)).ravel() for dy, dx in shifts], float)


@given(side=st.integers(2, 33), channels=st.sampled_from([(), (3,)]))
def test_the_matrix_transform_is_the_fft(side, channels):
    values, transform = noise(*channels, side, side), fourier(side)
    spectrum = transform.forward(values)
    np.testing.assert_allclose(spectrum, np.fft.rfft2(values), atol=1e-3)
    np.testing.assert_allclose(transform.inverse(spectrum), values, atol=1e-4)
    np.testing.assert_allclose(transform.at_origin(spectrum), values[..., 0, 0], atol=1e-4)
    assert transform.energy(spectrum) == pytest.approx(np.square(values).sum(), rel=1e-4)


def test_recentring_a_spectrum_moves_the_window():
    values, transform = noise(16, 16), fourier(16)
    moved = transform.inverse(transform.recentred(transform.forward(values), 3 / 16, -2 / 16))
    np.testing.assert_allclose(moved, np.roll(values, (2, -3), (0, 1)), atol=1e-4)


@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
def test_kcf_equals_ridge_regression_over_all_cyclic_shifts(kernel):
    tuning, scenery = Tuning(side=12, context=1.5, sigma=0.8, rate=0.1), Scenery()
    first, second = Picture(scenery.picture(START)), Picture(scenery.picture(START.moved(7, -4)))
    tracker, transform = kcf.Kcf(first, START, tuning, kernel=kernel), fourier(tuning.side)
    x, z = (tracker._view(picture, tracker._window(START)).spectrum for picture in (first, second))
    train, test = cyclic_shifts(transform.inverse(x)), cyclic_shifts(transform.inverse(z))

    def gram(a, b):
        if kernel == "linear":
            return a @ b.T / a.shape[1]
        return np.exp(-np.square(a[:, None] - b).mean(-1) / kcf.GAUSSIAN_SIGMA**2)

    distance = np.minimum(np.arange(tuning.side), tuning.side - np.arange(tuning.side))
    labels = np.exp(-0.5 * np.add.outer(distance**2, distance**2) / tuning.sigma**2).ravel()
    alpha = np.linalg.solve(gram(train, train) + kcf.REGULARISER * np.eye(len(train)), labels)
    expected = gram(test, train) @ alpha
    assert expected.max() > 0.3
    np.testing.assert_allclose(transform.inverse(tracker._correlate(z)).ravel(), expected, atol=2e-3)


def test_mosse_minimises_the_squared_error_over_all_its_samples():
    tuning, scenery = Tuning(side=12, context=1.0, sigma=1.0, rate=0.1), Scenery()
    tracker, transform = mosse.Mosse(Picture(scenery.picture(START)), START, tuning), fourier(tuning.side)
    older, newer, probe = noise(3, 12, 12)
    tracker._train(transform.forward(older), 1.0)
    tracker._train(transform.forward(newer), 0.25)
    labels = transform.inverse(transform.label(tuning.sigma).astype(np.complex64)).ravel()
    a, b = cyclic_shifts(older), cyclic_shifts(newer)
    normal = 0.75 * a.T @ a + 0.25 * b.T @ b + mosse.REGULARISER * np.eye(len(a))
    weights = np.linalg.solve(normal, (0.75 * a + 0.25 * b).T @ labels)
    response = transform.inverse(tracker._correlate(transform.forward(probe)))
    np.testing.assert_allclose(response.ravel(), cyclic_shifts(probe) @ weights, atol=1e-4)


def test_the_peak_to_sidelobe_ratio_leaves_the_peak_out():
    response = 0.05 * noise(40, 40) + 0.1
    response[22, 17] = 1
    sidelobe = np.ones(response.shape, bool)
    sidelobe[18:27, 13:22] = False
    expected = (1 - response[sidelobe].mean()) / response[sidelobe].std()
    assert peak_to_sidelobe_ratio(response, find_peak(response)) == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("method", [mosse.Mosse, kcf.Kcf, csrt.Csrt, mil.Mil])
@given(dx=st.floats(-8, 8), dy=st.floats(-8, 8))
def test_a_known_shift_comes_back(method, dx, dy):
    image = Scenery().picture(START)
    moved = cv2.warpAffine(image, np.array([[1, 0, dx], [0, 1, dy]]), image.shape[1::-1])
    estimate = method(Picture(image), START).locate(Picture(moved), START)
    assert estimate.sure
    assert math.dist(estimate.box.centre, START.moved(dx, dy).centre) < (3 if method is mil.Mil else 1)  # its cell


@pytest.mark.parametrize("zoom", [0.88, 0.94, 1, 1.06, 1.12])
def test_a_known_zoom_comes_back(zoom):
    scenery, box = Scenery(), START.grown(1.5)
    sizer = ScaleSearch(Picture(scenery.picture(box)), box)
    truth = box.grown(zoom)
    picture = Picture(scenery.picture(truth))
    for _ in range(20):  # each measurement goes part of the way, which damps noise
        box = sizer.measure(picture, box)
    assert box.w == pytest.approx(truth.w, rel=0.035)


def test_the_constrained_filter_is_the_ridge_solution_inside_its_mask_and_zero_outside():
    transform, values = fourier(12), 0.2 * noise(2, 12, 12)
    mask = np.zeros((12, 12), np.float32)
    mask[4:9, 3:8], mask[5, 5] = 1, 0
    spectrum, label = transform.forward(values), transform.label(1.0)
    solver = csrt.ConstrainedFilter(transform, spectrum)
    for _ in range(300):
        solver.iterate(spectrum * label, power(spectrum), mask)
    labels, inside = transform.inverse(label.astype(np.complex64)).ravel(), mask.ravel() > 0
    for channel, solved in zip(values, transform.inverse(solver.spectrum), strict=True):
        samples = cyclic_shifts(channel)[:, inside]
        ridge = csrt.PENALTY * csrt.SHRINKAGE * np.eye(inside.sum())
        expected = np.linalg.solve(samples.T @ samples + ridge, samples.T @ labels)
        np.testing.assert_allclose(solved.ravel()[inside], expected, atol=1e-4)
        np.testing.assert_allclose(solved.ravel()[~inside], 0, atol=1e-6)


def test_csrt_keeps_its_filter_inside_the_mask_as_it_learns():
    scenery = Scenery()
    tracker = csrt.Csrt(Picture(scenery.picture(START)), START)
    for step in range(1, 8):
        tracker.learn(Picture(scenery.picture(START.moved(step, 0))), START.moved(step, 0))
    filters = abs(tracker._fourier.inverse(tracker._filters.conj()))
    assert 0 < tracker._mask.mean() < 0.25
    assert filters[:, tracker._mask == 0].max() < 1e-4 * filters.max()


def test_the_reliability_mask_leaves_out_background_inside_the_box():
    likelihood = np.zeros((32, 32), np.float32)
    likelihood[9:23, 9:15] = 1  # the left part of a 14x14 box
    mask = csrt.reliability_mask(likelihood, (14, 14))
    assert mask[9:23, 9:15].all()
    assert not mask[:, 18:].any()
    assert csrt.reliability_mask(0 * likelihood, (14, 14))[9:23, 9:23].all()


@pytest.mark.parametrize("channel", range(ORIENTATIONS))
def test_an_edge_votes_for_its_orientation(channel):
    angle = math.pi * channel / ORIENTATIONS
    y, x = np.mgrid[:32, :32]
    stripes = (128 + 60 * np.sin((x * math.cos(angle) + y * math.sin(angle)) / 2)).astype(np.uint8)
    assert gradient_histograms(stripes)[:ORIENTATIONS, 2:6, 2:6].sum((1, 2)).argmax() == channel


def test_a_bag_is_the_noisy_or_of_its_patches():
    chances = np.array([[0.5, 0.1], [0.2, 0.1], [0.9, 0.1]])
    by_hand = [1 - 0.5 * 0.8 * 0.1, 1 - 0.9**3]
    np.testing.assert_allclose(mil.bag_probability(chances / (1 - chances)), by_hand)


def test_milboost_adds_the_feature_that_most_raises_the_likelihood():
    bag, negatives = noise(4, 12), noise(9, 12, seed=1)

    def likelihood(features):
        in_bag, elsewhere = (1 / (1 + np.exp(-votes[:, features].sum(1))) for votes in (bag, negatives))
        return np.log(1 - np.prod(1 - in_bag)) / len(bag) + np.log(1 - elsewhere).mean()

    expected = []
    for _ in range(5):
        expected.append(max(set(range(12)) - set(expected), key=lambda feature: likelihood([*expected, feature])))
    assert mil.choose_features(bag, negatives, 5) == expected


def test_mil_is_seeded():
    def chosen(**options):
        scenery, tracker = Scenery(), create_tracker("mil", **options)
        walk(tracker, scenery, frames=5)
        return tracker._pursuit._method._chosen

    assert chosen() == chosen() != chosen(seed=1)


def test_a_mean_shift_step_weights_pixels_by_the_root_of_q_over_p():
    scenery, side = Scenery(), meanshift.TARGET_PX
    tracker = meanshift.MeanShift(Picture(scenery.picture(START)), START)
    bins = colour_bins(Picture(scenery.picture(START.moved(8, 0))).colour(START, (side, side))).ravel()
    y, x = np.mgrid[:side, :side].reshape(2, -1) - (side - 1) / 2
    kernel = np.maximum(1 - (x**2 + y**2) / (side / 2) ** 2, 0)
    q = tracker._model
    p, inside = np.bincount(bins, kernel / kernel.sum(), len(q)), kernel > 0
    weights = np.sqrt(q[bins[inside]] / p[bins[inside]])
    expected = np.sqrt(p * q).sum(), np.average(x[inside], weights=weights), np.average(y[inside], weights=weights)
    assert tracker._step(bins) == pytest.approx(expected, abs=0.01)
    assert expected[1] > 0.5


@pytest.mark.parametrize("degrees", [0, 30, 90, 135])
def test_camshift_measures_the_angle_and_does_not_swell(degrees):
    def picture(angle):
        return cv2.ellipse(Scenery().picture(), (160, 120), (36, 14), angle, 0, 360, (30, 30, 220), -1)

    tracker = create_tracker("camshift")
    tracker.init(picture(45), (132, 92, 56, 56))
    for _ in range(60):
        found, box = tracker.update(picture(degrees))
    assert found
    assert abs((tracker.angle - degrees + 90) % 180 - 90) < 5
    assert max(box.w, box.h) < 80
