"""Which view of an object is sent, and when. Each frame's number is in its picture."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgetrack.errors import InputError
from edgetrack.events import State, TrackedObject
from edgetrack.geometry import Box
from edgetrack.outputs.mqtt.snapshot import MAX_WAITING, OUTLINE_BGR, Snapshots
from edgetrack.picture import Frame, Picture
from tests.harness.videos import number_in, numbered

FPS = 10
SLIVER, SMALL, LARGE = Box(0, 70, 6, 40), Box(40, 70, 20, 30), Box(60, 66, 40, 46)


class Scene:
    def __init__(self, pixel_aspect=1.0):
        self.snapshots, self.sent, self._index, self._pixel_aspect = Snapshots(), [], -1, pixel_aspect
        self.state = State(camera="ok")

    def show(self, boxes, *events, label=None, damaged=False, frames=1):
        """`boxes` are by id. `found` and `lost` are added as the pipeline would."""
        for _ in range(frames):
            self._index += 1
            t, before = self._index / FPS, {seen.id for seen in self.state.objects}
            told = [{"type": "found", "id": n} for n in boxes if n not in before] + list(events)
            told += [{"type": "lost", "id": n} for n in before - boxes.keys()]
            objects = tuple(TrackedObject(n, box, 1, 0, 0, False, "kcf", box, label) for n, box in boxes.items())
            self.state, events = State(camera="ok", objects=objects), ()
            frame = Frame(Picture(numbered(self._index), pixel_aspect=self._pixel_aspect), self._index, t, damaged)
            self.sent += self.snapshots.see([event | {"t": t} for event in told], self.state, frame)

    def views(self):
        return [(info["id"], info["reasons"], number_in(Picture(decoded(jpeg)))) for jpeg, info in self.sent]


def decoded(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)


def test_it_waits_until_the_object_is_wholly_in_the_picture():
    scene = Scene()
    scene.show({1: SLIVER}, frames=4)
    scene.show({1: SMALL}, frames=30)
    assert scene.views() == [(1, ["found"], 4)]


@pytest.mark.parametrize(("stay", "then"), [(16, 0), (2, 1)], ids=["stays", "goes"])
def test_one_that_never_comes_in_still_gets_its_picture(stay, then):
    scene = Scene()
    scene.show({1: SLIVER}, frames=stay)
    scene.show({}, frames=then)
    assert scene.views() == [(1, ["found"], 0)]


def test_later_moments_send_the_best_view_so_far_and_never_a_damaged_one():
    scene = Scene()
    scene.show({1: SMALL}, frames=10)
    scene.show({1: LARGE}, damaged=True)
    scene.show({1: LARGE})
    scene.show({1: SMALL}, {"type": "enter", "id": 1, "zone": "porch"}, frames=10)
    scene.show({1: SLIVER}, {"type": "identified", "id": 1}, label="person")
    assert scene.views() == [(1, ["found"], 0), (1, ["enter"], 11), (1, ["identified"], 11)]
    assert scene.sent[-1].info == {"id": 1, "label": "person", "zones": ["porch"], "reasons": ["identified"], "t": 1.1}


def test_a_zone_that_was_left_before_the_picture_went_out_is_still_named_once():
    scene = Scene()
    scene.show({1: SLIVER}, {"type": "enter", "id": 1, "zone": "gate"})
    scene.show({1: SMALL}, {"type": "leave", "id": 1, "zone": "gate"}, frames=10)
    scene.show({1: SMALL}, {"type": "identified", "id": 1})
    assert [info["zones"] for _, info in scene.sent] == [["gate"], []]


def test_on_command():
    scene = Scene()
    scene.show({1: LARGE}, frames=10)
    scene.snapshots.request(1, scene.state)
    scene.show({1: SMALL}, frames=10)
    scene.snapshots.request(None, scene.state)
    scene.show({1: SMALL})
    assert scene.views()[1:] == [(1, ["command"], 0), (None, ["command"], 20)]
    with pytest.raises(InputError, match=r"id 7.*\[1\]"):
        scene.snapshots.request(7, scene.state)
    with pytest.raises(InputError, match="paused"):
        scene.snapshots.request(None, State(camera="ok", paused=True))


def test_what_is_owed_goes_out_when_the_sensor_stops():
    scene = Scene()
    scene.show({1: SLIVER})
    (last,) = scene.snapshots.see([{"type": "lost", "id": 1, "t": 0}], State(), None)
    assert last.info["id"] == 1


def test_pixels_that_are_not_square_are_shown_in_their_true_shape():
    scene = Scene(pixel_aspect=2)
    scene.show({1: LARGE})
    image = decoded(scene.sent[0].jpeg)
    assert image.shape[:2] == (120, 320)
    assert image[90, 2 * LARGE.x].tolist() == pytest.approx(OUTLINE_BGR, abs=60)


@given(st.lists(st.dictionaries(st.integers(1, 4), st.sampled_from([SLIVER, SMALL, LARGE])), max_size=8))
def test_every_object_gets_a_picture_and_they_come_one_at_a_time(script):
    scene = Scene()
    for boxes in [*script, *[{}] * 5 * MAX_WAITING]:
        before = len(scene.sent)
        scene.show(boxes)
        assert len(scene.sent) - before <= 1
    assert {info["id"] for _, info in scene.sent} == {n for boxes in script for n in boxes}
