"""What every tracker promises, through `create_tracker`."""

import copy
import gc
import pickle
import subprocess
import sys
import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgetrack import Box, Picture, create_tracker
from edgetrack.trackers import TRACKER_NAMES
from tests.trackers.scenery import SIZE, START, Scenery, walk

HALF_A_SECOND = 12  # frames
every_tracker = pytest.mark.parametrize("name", TRACKER_NAMES)
colour_and_grey = pytest.mark.parametrize("grey", [False, True], ids=["colour", "grey"])


def last_found(tracker, images):
    """The number of the last image, from 1, in which the tracker reports its target; 0 if it never does."""
    return max((number for number, image in enumerate(images, 1) if tracker.update(image)[0]), default=0)


@every_tracker
@colour_and_grey
def test_follows_a_moving_target(name, grey):
    tracker = create_tracker(name)
    walk(tracker, Scenery(grey=grey), frames=50)
    assert 0.5 <= tracker.confidence <= 1


@every_tracker
def test_takes_fractional_boxes_and_arrays_with_gaps(name):
    scenery, tracker = Scenery(), create_tracker(name)
    box = Box(60.3, 90.7, 40.2, 47.9)
    tracker.init(np.asfortranarray(scenery.picture(box)), np.array(box, np.float32))
    for _ in range(10):
        box = box.moved(2.5, 0.5)
        found, seen = tracker.update(scenery.picture(box).repeat(2, axis=1)[:, ::2])
    assert found
    assert seen.overlap(box) > 0.7
    assert all(type(value) is float for value in (*seen, tracker.confidence))


@every_tracker
def test_takes_yuv_pictures(name):
    class YuvScenery(Scenery):
        def picture(self, box=None):
            luma, red, blue = cv2.split(cv2.cvtColor(super().picture(box), cv2.COLOR_BGR2YCrCb))
            return Picture(luma, (blue[::2, ::2].copy(), red[::2, ::2].copy()))

    walk(create_tracker(name), YuvScenery())


@every_tracker
@colour_and_grey
def test_a_target_that_leaves_is_lost_within_half_a_second(name, grey):
    scenery, tracker = Scenery(grey=grey), create_tracker(name)
    box = walk(tracker, scenery, Box(200, 90, 40, 48), step=(4, 0))
    gone_after = (SIZE[0] - box.x) // 4
    assert (
        last_found(tracker, (scenery.picture(box.moved(4 * n, 0)) for n in range(1, 60))) <= gone_after + HALF_A_SECOND
    )


@every_tracker
def test_a_box_may_hang_over_the_edge(name):
    scenery, tracker, box = Scenery(), create_tracker(name), Box(-12, 90, 40, 48)
    tracker.init(scenery.picture(box), box)
    found, seen = tracker.update(scenery.picture(box))
    assert found
    assert seen.overlap(box.clipped(*SIZE)) > 0.7


@every_tracker
@colour_and_grey
@pytest.mark.parametrize("seed", range(3))
def test_a_target_that_vanishes_is_not_reported(name, grey, seed):
    scenery, tracker = Scenery(seed, grey=grey), create_tracker(name)
    walk(tracker, scenery)
    assert last_found(tracker, (scenery.picture() for _ in range(50))) <= HALF_A_SECOND
    assert tracker.confidence < 0.5


@every_tracker
def test_a_covered_lens_loses_the_target_and_teaches_nothing(name):
    scenery, tracker = Scenery(), create_tracker(name)
    box = walk(tracker, scenery)
    before = tracker.estimate.box
    for image in [scenery.covered() for _ in range(40)] + [np.zeros_like(scenery.background)] * 5:
        assert tracker.update(image) == (False, before)
    found, seen = tracker.update(scenery.picture(box))
    assert found
    assert seen.overlap(box) > 0.7
    assert tracker.confidence > 0.7


@pytest.mark.parametrize("name", ["mosse", "kcf", "csrt", "tld", "auto"])
def test_the_search_widens_after_a_weak_frame(name):
    scenery, tracker = Scenery(), create_tracker(name)
    box = walk(tracker, scenery).moved(75, 20)
    for _ in range(HALF_A_SECOND):
        found, seen = tracker.update(scenery.picture(box))
    assert found
    assert seen.overlap(box) > 0.6


@pytest.mark.parametrize("name", ["tld", "auto"])
@colour_and_grey
@pytest.mark.parametrize("zoom", [1, 0.75, 1.4])
def test_a_target_that_comes_back_elsewhere_is_found_again(name, grey, zoom):
    scenery, tracker = Scenery(size=(640, 480), grey=grey), create_tracker(name)
    walk(tracker, scenery)
    assert last_found(tracker, (scenery.picture() for _ in range(20))) <= HALF_A_SECOND
    box = Box(540, 380, 40, 48).grown(zoom)
    for _ in range(90):  # a sweep of this picture at three sizes
        found, seen = tracker.update(scenery.picture(box))
    assert found
    assert seen.overlap(box) > 0.6


@pytest.mark.parametrize("name", ["camshift", "mosse", "kcf", "csrt", "tld", "auto"])
@pytest.mark.parametrize("zoom", [0.6, 1.6])
def test_the_box_follows_a_zoom(name, zoom):
    scenery, tracker, start = Scenery(), create_tracker(name), Box(130, 90, 50, 60)
    tracker.init(scenery.picture(start), start)
    frames = 200 if name == "mosse" else 60  # MOSSE measures the size only twice a second
    for frame in range(1, frames + 11):
        _, seen = tracker.update(scenery.picture(start.grown(zoom ** min(frame / frames, 1))))
    assert (seen.area / start.area) ** 0.5 == pytest.approx(zoom, rel=0.1)


@every_tracker
def test_a_second_init_is_the_same_as_a_new_tracker(name):
    used, new = create_tracker(name), create_tracker(name)
    walk(used, Scenery(1), Box(150, 40, 70, 50))
    for tracker in (used, new):
        walk(tracker, Scenery(2))
    assert used.estimate == new.estimate


@every_tracker
@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda tracker: pickle.loads(pickle.dumps(tracker))])
def test_a_copy_carries_on_by_itself_as_the_original_does(name, clone):
    scenery, tracker = Scenery(), clone(create_tracker(name))
    box = walk(tracker, scenery, frames=8)
    for _ in range(4):  # in the middle of a search
        tracker.update(scenery.picture())
    images = [scenery.picture(box.moved(2 * step, 0)) for step in range(10)]
    twin = clone(tracker)
    assert [twin.update(image) for image in images] == [tracker.update(image) for image in images]


@every_tracker
def test_memory_stays_flat(name):
    scenery, tracker = Scenery(), create_tracker(name)
    images = [scenery.picture(START.moved(2 * abs(n - 10), 0) if n % 7 else None) for n in range(20)]
    tracker.init(images[10], START)

    def memory_after(rounds):
        for image in images * rounds:
            tracker.update(image)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        settled = memory_after(4)
        assert memory_after(6) - settled < 200_000  # bounded caches may still fill
    finally:
        tracemalloc.stop()


@every_tracker
@pytest.mark.parametrize(("size", "box"), [((160, 120), (60, 40, 20, 24)), ((3840, 2160), (900, 500, 1000, 1200))])
def test_work_is_done_on_small_patches_whatever_the_frame_and_box(name, size, box):
    image, tracker = Scenery(size=size).picture(Box(*box)), create_tracker(name)
    tracker.init(image, box)
    tracemalloc.start()
    try:
        assert all(tracker.update(image)[0] for _ in range(21))
        assert tracemalloc.get_traced_memory()[1] < 4_000_000  # half of one grey 4K plane
    finally:
        tracemalloc.stop()


@every_tracker
def test_a_box_as_large_as_the_frame_is_tracked(name):
    image, tracker = Scenery().picture(START), create_tracker(name)
    tracker.init(image, (0, 0, *SIZE))
    for _ in range(10):
        found, seen = tracker.update(image)
    assert found
    assert seen.overlap(Box(0, 0, *SIZE)) > 0.8


@every_tracker
@settings(max_examples=25)
@given(
    size=st.tuples(st.integers(1, 300), st.integers(1, 300)),
    box=st.tuples(*[st.floats(-20, 60)] * 2, *[st.floats(0, 400) | st.floats(4, 8)] * 2),
    channels=st.sampled_from([(), (1,), (3,)]),
    spreads=st.lists(st.sampled_from([1, 4, 256]), min_size=2, max_size=6),
)
@pytest.mark.filterwarnings("error")
def test_odd_boxes_and_images_give_a_sane_box_or_a_clear_error(name, size, box, channels, spreads):
    first, *rest = (np.random.default_rng(0).integers(0, n, size[::-1] + channels, np.uint8) for n in spreads)
    tracker = create_tracker(name)
    if min(Box(*box).clipped(*size)[2:]) < 4:
        with pytest.raises(ValueError, match="4 pixels"):
            tracker.init(first, box)
        return
    tracker.init(first, box)
    for image in rest * 2:
        found, seen = tracker.update(image)
        assert type(found) is bool
        assert 0 <= tracker.confidence <= 1
        assert seen.clipped(*size).area > 0
        assert seen.w <= size[0]
        assert seen.h <= size[1]


@pytest.mark.parametrize(
    ("image", "box", "cause"),
    [
        (None, START, "numpy array"),
        (np.zeros((240, 320), np.float32), START, "uint8"),
        (np.zeros((240, 320, 4), np.uint8), START, "grey .* or BGR"),
        (np.zeros((0, 0), np.uint8), START, "empty"),
        (np.zeros((4, 40000), np.uint8), (0, 0, 4, 4), "at most 32766"),
        (np.zeros((240, 320), np.uint8), (1, 2, 3), "four numbers"),
        (np.zeros((240, 320), np.uint8), "5678", "four numbers"),
        (np.zeros((240, 320), np.uint8), (1, 2, np.nan, 9), "not finite"),
        (np.zeros((240, 320), np.uint8), (10, 10, 3, 50), "at least 4 pixels"),
        (np.zeros((240, 320), np.uint8), (400, 10, 30, 50), "outside the 320x240"),
    ],
)
def test_bad_input_names_its_cause(image, box, cause):
    with pytest.raises(ValueError, match=cause):
        create_tracker().init(image, box)


def test_misuse_names_its_remedy():
    image = Scenery().picture(START)
    with pytest.raises(ValueError, match="choose one of meanshift"):
        create_tracker("boosting")
    with pytest.raises(ValueError, match="mosse has no option 'kernel'"):
        create_tracker("mosse", kernel="linear")
    with pytest.raises(ValueError, match="choose linear or gaussian"):
        create_tracker("kcf", kernel="cubic").init(image, START)
    tracker = create_tracker()
    with pytest.raises(ValueError, match="call init"):
        tracker.update(image)
    tracker.init(image, START)
    with pytest.raises(ValueError, match=r"320x100.*call init"):
        tracker.update(image[:100])


def test_only_the_method_asked_for_is_imported():
    program = "import edgetrack, sys; edgetrack.create_tracker('mosse'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "edgetrack.trackers.mosse" in modules
    assert not {f"edgetrack.trackers.{name}" for name in ("kcf", "csrt", "mil", "tld")} & set(modules)
