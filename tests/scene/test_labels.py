"""What the detector adds to tracking."""

import cv2
import numpy as np
import pytest

from edgetrack import Frame, Picture, Pipeline, Sighting
from edgetrack.cameras import open_camera
from edgetrack.detector.network import Detector
from edgetrack.settings.shapes import Shapes
from scripts.lib.sprites import BLUE, GREEN, RED, Actor, person, sprite
from tests.scene.stage import Stage


class ColourDetector:
    """Takes each red shirt for a person and each green thing for a dog, and counts its looks."""

    labels = ("person", "animal")

    def __init__(self):
        self.looks = 0

    def detect(self, image):
        self.looks += 1
        blue, green, red = cv2.split(image.astype(np.int16))
        sightings = []
        for mask, label in (
            (red > 1.9 * np.maximum(blue, green), "person"),
            (green > 1.9 * np.maximum(blue, red), "animal"),
        ):
            for x, y, w, h, area in cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:].tolist():
                if area > 60:
                    box = (x, y - 0.43 * h, w, 2.57 * h) if label == "person" else (x, y, w, h)
                    sightings.append(Sighting(box, 0.85, label))
        return sightings


def walker(colour=RED):
    return Actor(person(colour), [(3, -35, 110), (9, 330, 110)])


def labels(run):
    return [(event["id"], event["label"]) for event in run.of("identified")]


def test_each_is_named_and_what_has_no_name_still_counts():
    dog = Actor(sprite(GREEN, 50, 26), [(10, -55, 180), (15, 330, 180)])
    trolley = Actor(sprite(BLUE, 40, 50), [(17, -45, 150), (22, 330, 150)])
    run = Stage([walker(), dog, trolley]).play(24, detector=ColourDetector())
    assert run.story == "+1 -1:left +2 -2:left +3 -3:left"
    assert labels(run) == [(1, "person"), (2, "animal")]


def test_an_empty_room_never_runs_it():
    detector = ColourDetector()
    Stage([]).play(60, detector=detector)
    assert detector.looks == 0


def test_a_crowd_runs_it_within_its_budget():
    detector = ColourDetector()
    crowd = [
        Actor(person(BLUE, 45), [(t / 2, -20, 40 * (t % 5)), (t / 2 + 5, 330, 40 * (t % 5))]) for t in range(4, 60)
    ]
    Stage(crowd).play(30, fps=30, detector=detector)
    assert 30 < detector.looks < 30 * 3.5 + 40


@pytest.mark.parametrize("passer", [walker(BLUE), Actor(sprite(GREEN, 50, 26), [(3, -55, 140), (9, 330, 140)])])
def test_a_poster_never_becomes_a_person(passer):
    poster = Actor(person(RED), [(0, 150, 90)])
    run = Stage([poster, passer]).play(20, detector=ColourDetector())
    assert run.story == "+1 -1:left"
    assert "person" not in {event["label"] for event in run.of("box")}


def test_someone_who_is_there_from_the_start_and_only_sways_is_found():
    swaying = Actor(person(RED), [(t / 2, 150 + 2 * (t // 3 % 2), 110) for t in range(40)])
    run = Stage([swaying]).play(20, detector=ColourDetector())
    assert (run.story, labels(run)) == ("+1", [(1, "person")])
    assert run.of("found")[0]["t"] < 5
    assert run.id_of(swaying, 15) == 1


def test_a_motionless_person_is_kept_for_as_long_as_the_detector_sees_them():
    stage = Stage([Actor(person(RED), [(3, -35, 110), (6, 150, 110)])])
    assert stage.play(60, still_timeout=20).story == "+1 -1:absorbed"
    assert stage.play(60, still_timeout=20, detector=ColourDetector()).story == "+1"


def test_no_crossing_is_missed_where_a_crop_takes_150_ms(shared):
    detector, looks = Detector(shared / "models/yolox_nano.onnx"), []
    detect = detector.detect
    detector.detect = lambda image: looks.append(1) or detect(image)

    pipeline = Pipeline(shapes=Shapes(lines={"gate": {"points": [[0, 0.5], [1, 0.5]]}}), detector=detector)
    camera, next_t = open_camera(str(shared / "footage/scenes/intel-car/video.mp4"), live=False), 0
    while frame := camera.read(next_t):
        looks.clear()
        next_t = max(pipeline.step(frame).next_t, frame.t + 0.15 * len(looks))
    camera.close()
    assert sum(pipeline.state.lines["gate"][:2]) == 4


@pytest.mark.parametrize(
    ("clip", "expected"),
    [
        ("chair-seated", "person"),
        ("night-dark-yard-walker", "person"),
        ("chicken-patio", "animal"),
        ("wind-eucalyptus", None),
    ],
)
def test_the_real_model_names_what_is_there(shared, clip, expected):
    pipeline, named = Pipeline(detector=Detector(shared / "models/yolox_nano.onnx")), set()
    camera, next_t = open_camera(str(shared / "footage/homes" / clip / "video.mp4"), live=False), 0
    while frame := camera.read(next_t):
        events, _, next_t = pipeline.step(frame)
        named |= {event["label"] for event in events if event["type"] == "identified"}
    camera.close()
    assert named == {expected} - {None}


def test_a_callers_boxes_keep_their_ids_through_a_crossing_and_a_gap():
    one, other = walker(), Actor(person(BLUE), [(3, 330, 114), (9, -35, 114)])
    stage, pipeline, ids = Stage([one, other]), Pipeline(), []
    for index in range(40, 80):
        t = index / 10
        seen = [Sighting(actor.box(t), 0.9, "person") for actor in (one, other) if actor is one or not 58 < index < 63]
        state = pipeline.step(Frame(Picture.from_array(stage.image(t)), index, t), seen).state
        ids.append(max(state.objects, key=lambda seen: seen.box.overlap(one.box(t))).id)
    assert (ids[0], ids[-1], {seen.id for seen in state.objects}) == (1, 1, {1, 2})
