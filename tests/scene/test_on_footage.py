"""Real video through the public pipeline, against the labels of when someone is there."""

import json
from collections import Counter

import numpy as np
import pytest

from edgetrack import Pipeline
from edgetrack.cameras import open_camera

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


def watch(folder, start_s=0.0):
    camera, pipeline, next_t = open_camera(str(folder / "video.mp4"), live=False), Pipeline(), start_s
    while frame := camera.read(next_t):
        step = pipeline.step(frame)
        next_t = step.next_t
        yield frame.index, step
    camera.close()


@pytest.mark.parametrize("clip", OBJECTS)
def test_presence_follows_the_labels(shared, clip):
    folder = shared / "footage/scenes" / clip
    labels, fps = (folder / "presence.txt").read_text().strip(), json.loads((folder / "about.json").read_text())["fps"]
    occupied, empty, ids = [], [], set()
    for index, step in watch(folder):
        ids |= {seen.id for seen in step.state.objects}
        assert step.state.camera == "ok"
        if index >= SETTLE_S * fps and set(labels[index - ARRIVAL_S * fps : index + 1]) == {"1"}:
            occupied.append(bool(step.state.objects))
        if index >= SETTLE_S * fps and set(labels[index - DEPARTURE_S * fps : index + 1]) == {"0"}:
            empty.append(not step.state.objects)
    assert len(ids) == OBJECTS[clip]
    assert all(empty)
    assert np.mean(occupied or [True]) >= 0.98


def test_a_reader_who_is_there_from_the_start_is_found_and_kept(shared):
    steps = [step for index, step in watch(shared / "footage/scenes/cdnet-office", start_s=27) if index < 2000]
    occupied = [step.state.presence.occupied for step in steps]
    assert occupied.index(True) < len(steps) / 2
    assert all(occupied[occupied.index(True) :])


def test_each_tracker_of_the_cascade_carries_walkers(shared):
    steps = watch(shared / "footage/scenes/pets09-s2l1")
    boxes = Counter(seen.tracker for _, step in steps for seen in step.state.objects)
    assert boxes["mosse"] > boxes["kcf"] > boxes["camshift"] >= 20
