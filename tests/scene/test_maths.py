"""The small pure parts, against slower ways of getting the same answer."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgetrack.scene.foreground.lighting import LUMA_OFFSET, fit_relighting
from edgetrack.scene.foreground.shake import find_shift, slide
from edgetrack.scene.tracking.assignment import assign
from edgetrack.scene.tracking.kalman import ACCELERATION_NOISE, FIRST_POSITION_SD, FIRST_SPEED_SD, KalmanFilter
from scripts.lib.sprites import room

INDEX = st.integers(0, 3)


@given(st.dictionaries(st.tuples(INDEX, INDEX), st.floats(0.01, 1)))
def test_assignment_is_as_good_as_trying_every_pairing(scores):
    pairs = assign(scores)
    best = max(sum(scores.get(pair, 0) for pair in enumerate(order)) for order in itertools.permutations(range(4)))
    assert len(set(pairs.values())) == len(pairs)
    assert sum(scores[pair] for pair in pairs.items()) == pytest.approx(best)


@given(st.lists(st.tuples(st.floats(0.01, 2), st.floats(-100, 100), st.floats(0.1, 5)), min_size=1, max_size=10))
def test_the_motion_filter_equals_the_matrix_form_of_kalman(steps):
    size = 20
    motion, state = KalmanFilter((0, 0), size), np.zeros(2)
    covariance = np.diag([FIRST_POSITION_SD * size, FIRST_SPEED_SD * size]) ** 2
    for dt, measured, error in steps:
        motion.predict(dt, size)
        motion.correct((measured, -measured), error)
        advance = np.array([[1, dt], [0, 1]])
        noise = (ACCELERATION_NOISE * size) ** 2 * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
        state, covariance = advance @ state, advance @ covariance @ advance.T + noise
        gain = covariance[:, 0] / (covariance[0, 0] + error**2)
        state, covariance = state + gain * (measured - state[0]), covariance - np.outer(gain, covariance[0])
    assert (motion.x, motion.vx, motion.y) == pytest.approx((*state, -state[0]), abs=1e-5)


def test_a_known_change_of_light_comes_back_despite_an_object():
    before = np.zeros((3, 24, 32), np.float32)
    before[0] = np.random.default_rng(0).uniform(40, 150, (24, 32))
    gain = np.exp(np.linspace(-0.5, 0.3, 32, dtype=np.float32))
    after = before.copy()
    after[0] = (before[0] + LUMA_OFFSET) * gain - LUMA_OFFSET
    after[0, 6:20, 10:18] = 10
    fitted = fit_relighting(after, before, np.ones((24, 32), bool))
    assert np.abs(fitted.gain / gain - 1).max() < 0.04


@pytest.mark.parametrize("shift", [(0.8, 0), (-3.3, 2.4), (11, -7.5)])
def test_a_known_shift_comes_back(shift):
    plane = room()[..., 1].astype(np.uint8)
    moved = slide(plane, (-shift[0], -shift[1]))
    assert find_shift(moved, plane, np.ones((30, 40), bool)) == pytest.approx(shift, abs=0.2)
