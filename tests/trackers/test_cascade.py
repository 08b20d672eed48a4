"""The cascade as the daemon drives it: the owner gives the size, and decides when to learn."""

import cv2
import pytest

from edgetrack import Box, Picture
from edgetrack.trackers.cascade import STAGES, Cascade
from tests.trackers.scenery import START, Scenery


def trained(scenery, stages=STAGES):
    cascade = Cascade(Picture(scenery.picture(START)), START, stages, estimate_scale=False)
    for _ in range(9):
        cascade.learn(Picture(scenery.picture(START)), START)
    return cascade


def placed_by(cascade, scenery, **options):
    truth = START.moved(5, -3)
    estimate = cascade.locate(Picture(scenery.picture(truth)), START, **options)
    assert estimate.sure
    assert estimate.box.overlap(truth) > 0.8
    assert estimate.box[2:] == START[2:]
    return estimate.tracker


def test_mosse_carries_a_clear_target_and_kcf_one_that_needs_care():
    scenery = Scenery()
    cascade = trained(scenery)
    assert placed_by(cascade, scenery) == "mosse"
    assert placed_by(cascade, scenery, careful=True) == "kcf"


def test_camshift_carries_a_target_that_turns_over_and_jumps():
    scenery = Scenery()
    cascade = trained(scenery)
    scenery.target = cv2.flip(scenery.target, -1)
    truth = START.moved(28, 30)
    estimate = cascade.locate(Picture(scenery.picture(truth)), START)
    assert (estimate.tracker, estimate.sure) == ("camshift", True)
    assert estimate.box.overlap(truth) > 0.7


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("careful", [False, True])
def test_any_stage_works_alone(stage, careful):
    scenery = Scenery()
    assert placed_by(trained(scenery, [stage]), scenery, careful=careful) == stage


def test_it_is_unsure_of_an_empty_scene():
    scenery = Scenery()
    assert not trained(scenery).locate(Picture(scenery.picture()), START).sure


def test_it_keeps_nothing_of_a_picture_that_the_camera_reuses():
    scenery = Scenery()
    buffer = scenery.picture(START)
    cascade = Cascade(Picture(buffer), START, estimate_scale=False)
    buffer[:] = 0
    assert placed_by(cascade, scenery, careful=True) == "kcf"


@pytest.mark.parametrize("careful", [False, True])
def test_it_follows_the_size_and_shape_that_it_is_given(careful):
    scenery, box = Scenery(), START
    cascade = trained(scenery)
    for _ in range(30):
        expected = Box.around(*box.centre, box.w * 1.03, box.h * 1.01)
        box = expected.moved(3, 0)
        picture = Picture(scenery.picture(box))
        estimate = cascade.locate(picture, expected, careful)
        assert estimate.sure
        assert estimate.box.overlap(box) > 0.85
        cascade.learn(picture, box)


def test_an_unknown_stage_is_refused():
    with pytest.raises(ValueError, match="unknown cascade stage 'csrt'"):
        trained(Scenery(), ["csrt"])
