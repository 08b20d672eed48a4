import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgetrack import Box, Picture
from tests.trackers.scenery import texture

IMAGE = texture(0, (320, 240), (200, 40, 30), (30, 180, 250), grain=40)


def as_yuv(image, **options):
    luma, red, blue = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb))
    half = [cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for plane in (blue, red)]
    return Picture(luma, tuple(half), **options)


def difference(a, b):
    assert a.shape == b.shape
    return cv2.absdiff(a, b).mean()


def test_a_patch_at_full_size_is_the_pixels_themselves():
    expected = cv2.cvtColor(IMAGE[20:50, 10:50], cv2.COLOR_BGR2GRAY)
    assert difference(Picture(IMAGE).grey(Box(10, 20, 40, 30), (40, 30)), expected) == 0


def test_edge_pixels_repeat_outwards():
    grey = IMAGE[..., 0].copy()
    assert (Picture(grey).grey(Box(-10, 0, 10, 30), (10, 30)) == grey[:30, :1]).all()


@pytest.mark.parametrize("box", [None, Box(0, 0, 320, 240)])
@pytest.mark.parametrize("size", [(320, 240), (200, 150), (128, 96), (64, 48), (32, 24)])
def test_every_way_of_shrinking_agrees_with_an_area_mean(box, size):
    expected = cv2.resize(cv2.cvtColor(IMAGE, cv2.COLOR_BGR2YCrCb), size, interpolation=cv2.INTER_AREA)
    assert difference(Picture(IMAGE).colour(box, size), expected) < 1.5
    assert difference(as_yuv(IMAGE).colour(box, size), expected) < 1.5


@given(turns=st.integers(0, 3), x=st.floats(-20, 150), y=st.floats(-20, 150), w=st.floats(8, 150), h=st.floats(8, 150))
def test_a_rotated_picture_gives_the_patches_of_the_upright_one(turns, x, y, w, h):
    stored, box = as_yuv(np.ascontiguousarray(np.rot90(IMAGE, turns)), rotate=90 * turns), Box(x, y, w, h)
    assert (stored.width, stored.height) == (320, 240)
    assert difference(stored.colour(box, (24, 16)), Picture(IMAGE).colour(box, (24, 16))) < 2


def test_a_grey_picture_has_neutral_colour():
    picture = Picture.from_array(IMAGE[..., :1])
    assert (picture.colour(None, (8, 6))[..., 1:] == 128).all()


def test_an_excerpt_outlives_its_source():
    image, box = IMAGE.copy(), Box(40, 40, 80, 60)
    excerpts = [picture.excerpt(box, (40, 30)) for picture in (Picture(image), as_yuv(image))]
    image[:] = 0
    for excerpt in excerpts:
        assert difference(excerpt.colour(None, (20, 15)), Picture(IMAGE).colour(box, (20, 15))) < 2


def test_limited_range_video_is_shown_at_full_range():
    shown = Picture(np.array([[16, 235]] * 2, np.uint8), limited_range=True).bgr()
    assert shown[0].tolist() == [[0, 0, 0], [255, 255, 255]]
