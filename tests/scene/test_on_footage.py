"""Real video through the public pipeline, against the labels of when someone is there."""

import json
import math
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest

from edgetrack import Frame, Picture, Pipeline
from edgetrack.cameras import open_camera
from scripts.lib.conditions import clouds, night
from scripts.lib.sprites import HEIGHT, WIDTH, lit
from tests.harness import CHECKOUT
from tests.harness.videos import frames_of

BASELINE = json.loads((CHECKOUT / "tests/scene/baseline.json").read_text())
# How much worse a figure may be, as versions of OpenCV and FFmpeg round differently. Negative where higher is better.
SLACK = {"missed": 0.035, "false": 0.045, "failed_clips": 1.5, "false_tracks": 1.5, "id_error": 0.15}
SLACK |= {"box_f1": -0.04, "mota": -0.05, "idf1": -0.06}
SETTLE_S, ARRIVAL_S, DEPARTURE_S = 2, 1, 2
OBJECTS = {
    "cdnet-canoe": 1,
    "derived-office-lights": 1,
    "derived-office-night": 1,
    "derived-office-shake": 1,
    "derived-office-still": 1,
    "derived-trees-long": 1,
    "dvrscan-brightness-change": 0,
    "intel-car": 4,
    "nest-bicycle": 1,
}


def altered(frame, effect):
    image = frame.picture.bgr((WIDTH, HEIGHT)).astype(np.float32)
    effect(image, frame.t)
    return Frame(Picture.from_array(image.clip(0, 255).astype(np.uint8)), frame.index, frame.t)


def watch(folder, start_s=0.0, effect=None):
    """`effect` changes a float picture in place, given the time."""
    camera, pipeline, next_t = open_camera(str(folder / "video.mp4"), live=False), Pipeline(), start_s
    while frame := camera.read(next_t):
        step = pipeline.step(altered(frame, effect) if effect else frame)
        next_t = step.next_t
        yield frame.index, step
    camera.close()


@pytest.mark.parametrize(
    ("clip", "effect"),
    [
        *((clip, None) for clip in OBJECTS),
        ("intel-car", night),
        ("cdnet-canoe", clouds),
        ("cdnet-canoe", lit(lambda t: 1 if t < 30 else 0.4)),
    ],
)
def test_presence_follows_the_labels(shared, clip, effect):
    folder = shared / "footage/scenes" / clip
    labels, fps = (folder / "presence.txt").read_text().strip(), json.loads((folder / "about.json").read_text())["fps"]
    occupied, empty, ids = [], [], set()
    for index, step in watch(folder, effect=effect):
        ids |= {seen.id for seen in step.state.objects}
        assert step.state.camera == "ok"
        if index >= SETTLE_S * fps and set(labels[index - ARRIVAL_S * fps : index + 1]) == {"1"}:
            occupied.append(bool(step.state.objects))
        if index >= SETTLE_S * fps and set(labels[index - DEPARTURE_S * fps : index + 1]) == {"0"}:
            empty.append(not step.state.objects)
    assert len(ids) == OBJECTS[clip]
    assert all(empty)
    assert np.mean(occupied or [True]) >= 0.98


@pytest.mark.parametrize(
    ("clip", "index"), [("sbi-ibmtest2", 74), ("wallflower-wavingtrees", 253), ("sbi-hallandmonitor", 265)]
)
def test_someone_who_comes_close_and_keeps_quite_still_is_kept(shared, clip, index):
    pipeline = Pipeline()
    camera = open_camera(str(shared / "footage/scenes" / clip / "video.mp4"), live=False)
    for frame in islice(frames_of(camera), index + 1):
        pipeline.step(frame)
    for look in range(1, 4 * 40):
        step = pipeline.step(Frame(frame.picture, index + look, frame.t + look / 4))
    assert step.state.presence.count == 1


def test_two_who_walk_one_behind_the_other_stay_two(shared):
    steps = watch(shared / "footage/scenes/sbi-caviar1")
    assert not [event for _, step in steps for event in step.events if event.get("reason") == "merged"]


def test_a_reader_who_is_there_from_the_start_is_found_and_kept(shared):
    steps = [step for index, step in watch(shared / "footage/scenes/cdnet-office", start_s=27) if index < 2000]
    occupied = [step.state.presence.occupied for step in steps]
    assert occupied.index(True) < len(steps) / 2
    assert all(occupied[occupied.index(True) :])


@pytest.mark.parametrize(
    ("clip", "start_s"), [("derived-office-night", 63), ("derived-office-lights", 89.9), ("intel-one-by-one", 131.8)]
)
def test_someone_who_stood_before_clutter_at_the_start_leaves_no_ghost(shared, clip, start_s):
    camera, pipeline, next_t = (
        open_camera(str(shared / "footage/scenes" / clip / "video.mp4"), live=False),
        Pipeline(),
        start_s,
    )
    while frame := camera.read(next_t):
        last, next_t = frame, pipeline.step(frame).next_t
    camera.close()
    for look in range(1, 4 * 25):
        pipeline.step(Frame(last.picture, last.index + look, last.t + look / 4))
    assert pipeline.state.presence.occupied is False


def test_walkers_keep_tight_boxes_under_patchy_cloud(shared):
    steps = watch(shared / "footage/scenes/pets09-s2l1", effect=clouds)
    shares = [seen.box.area / (WIDTH * HEIGHT) for _, step in steps for seen in step.state.objects]
    assert len(shares) > 3500
    assert np.percentile(shares, 99) < 0.04


@pytest.mark.parametrize("clips", BASELINE)
def test_the_benchmark_is_no_worse_than_its_baseline(shared, clips):
    """To move the baseline, copy in what the same command prints."""
    command = [sys.executable, CHECKOUT / "scripts/benchmark_scenes.py", shared / "footage" / clips, "--json"]
    # It takes every core, and other tests are waiting on real time.
    figures = json.loads(subprocess.run(["nice", "-n", "19", *command], capture_output=True, check=True).stdout)
    worse = {
        name: (figures[name], best)
        for name, best in BASELINE[clips].items()
        if (figures[name] - best) * math.copysign(1, SLACK[name]) > abs(SLACK[name])
    }
    assert not worse
