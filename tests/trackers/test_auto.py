"""What `auto` follows that the other trackers do not."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgetrack import Box, Picture, create_tracker
from edgetrack.trackers.pose import Pose
from tests.trackers.scenery import SIZE, Scenery, texture


def posed(scenery, pose):
    """The scenery with an elliptical target, over a background that does not turn with it."""
    rows, columns = scenery.target.shape[:2]
    cos, sin = math.cos(pose.angle), math.sin(pose.angle)
    linear = np.array([[cos, -sin], [sin, cos]]) * (pose.w / columns, pose.h / rows)
    placing = np.c_[linear, (pose.x - 0.5, pose.y - 0.5) - linear @ ((columns - 1) / 2, (rows - 1) / 2)]
    outline = cv2.ellipse(np.zeros((rows, columns), np.uint8), ((columns / 2, rows / 2), (columns, rows), 0), 255, -1)
    image = scenery.picture()
    target = cv2.warpAffine(scenery.target, placing, SIZE)
    target = cv2.cvtColor(target, cv2.COLOR_BGR2GRAY) if scenery.grey else target
    return cv2.copyTo(target, cv2.warpAffine(outline, placing, SIZE, flags=cv2.INTER_NEAREST), image)


def overlaps(scenery, poses):
    tracker = create_tracker("auto")
    tracker.init(posed(scenery, poses[0]), poses[0].box)
    for pose in poses[1:]:
        found, box = tracker.update(posed(scenery, pose))
        yield found * box.overlap(pose.box)


@pytest.mark.parametrize("grey", [False, True], ids=["colour", "grey"])
@pytest.mark.parametrize("degrees", [5, -3])
def test_the_box_follows_a_long_target_that_turns_right_round(grey, degrees):
    poses = [Pose(90 + step, 120, 30, 70, math.radians(degrees * step)) for step in range(120)]
    assert min(overlaps(Scenery(grey=grey), poses)) > 0.6


def test_the_box_follows_a_target_that_grows_wide_and_low():
    poses = [Pose(90 + step, 120, 36 * 1.01**step, 64 / 1.01**step) for step in range(50)]
    assert poses[0].placed_at(poses[-1].box).box.overlap(poses[-1].box) < 0.5  # the best for a box of fixed shape
    assert min(overlaps(Scenery(), poses)) > 0.7


@given(st.floats(-4, 4), st.sampled_from([0, 90, 180, 270]), st.booleans())
def test_a_patch_is_cut_along_the_poses_axes_from_any_kind_of_picture(angle, rotate, is_planar):
    upright = texture(0, SIZE, (0, 60, 90), (255, 200, 140), grain=20)
    stored = np.ascontiguousarray(np.rot90(upright, rotate // 90))
    luma, red, blue = cv2.split(cv2.cvtColor(stored, cv2.COLOR_BGR2YCrCb))
    chroma = tuple(cv2.resize(plane, None, fx=0.5, fy=0.5) for plane in (blue, red))
    picture = Picture(luma, chroma, rotate=rotate) if is_planar else Picture(stored, rotate=rotate)
    pose = Pose(150, 110, 90, 45, angle)
    patch = pose.patch(picture, 45)
    for column, row in ((0, 0), (44, 0), (22, 44)):
        point = pose.moved(2 * (column - 22), row - 22)
        expected = Picture(upright).colour(Box.around(point.x, point.y, 1, 1), (1, 1))[0, 0]
        assert patch[row, column].tolist() == pytest.approx(expected.tolist(), abs=6)
