"""The pipeline's two doors: what comes out for frames and for commands."""

import copy
import json
import pickle
from typing import get_args, get_type_hints

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgetrack import Box, Frame, Picture, Pipeline, Sighting, commands
from edgetrack.detector.network import Detector
from edgetrack.errors import InputError
from edgetrack.events import LineTotals, TrackedObject, TypedEvent
from edgetrack.scene.report import Report
from edgetrack.scene.watcher import Watcher
from edgetrack.settings.detection import Detection
from edgetrack.settings.shapes import Shapes
from scripts.lib.sprites import BLUE, RED, Actor, between, person, warped
from tests.detector.networks import write_yolox
from tests.scene.stage import Stage

WALKER = Actor(person(RED), [(4, -30, 110), (10, 330, 110)])  # fully in view from 4.5 s
SITTER = Actor(person(RED), [(3, -35, 110), (6, 150, 110)])
BOX_FIELDS = {"type", "frame", "t", "id", "x", "y", "w", "h", "cx", "cy", "label"}
RIGHT_HALF, GATE = [[0.5, 0], [1, 0], [1, 1], [0.5, 1]], [[0.5, 0], [0.5, 1]]
SHAPES = Shapes(zones={"right": {"points": RIGHT_HALF}}, lines={"gate": {"points": GATE}})
BLACK = Picture(np.zeros((240, 320), np.uint8))


def play(pipeline, actors, start, end, number=float):
    stage, indices = Stage(actors), range(10 * start, 10 * end)
    return [e for i in indices for e in pipeline.step(Frame(Picture(stage.image(i / 10)), i, number(i / 10))).events]


@pytest.fixture
def tell(monkeypatch):
    """`tell(pipeline, *objects)` is a second in which tracking reports just these. It gives the events' types."""

    def tell(pipeline, *objects, **report):
        tell.t += 1
        monkeypatch.setattr(Watcher, "look", lambda *_: Report("ok", tell.t, objects, **report))
        events = pipeline.step(Frame(BLACK, tell.t, tell.t)).events
        tell.events += events
        return [event["type"] for event in events if "id" in event]

    tell.t, tell.events = 0, []
    return tell


def thing(x, label=None, **traits):
    box = Box(x, 100, 40, 80)
    return TrackedObject(1, box, 1, 0, 0, False, "kcf", box, label, 0.8, label and "dog", **traits)


def test_events_have_the_documented_fields():
    run = Stage([WALKER]).play(13)
    assert {event["type"]: set(event) for event in run.events} == {
        "camera": {"type", "frame", "t", "width", "height", "state"},
        "occupancy": {"type", "frame", "t", "zone", "occupied", "count"},
        "found": BOX_FIELDS,
        "box": BOX_FIELDS | {"confidence", "vx", "vy", "still", "tracker"},
        "lost": BOX_FIELDS | {"duration", "reason"},
    }
    assert np.median([event["vx"] for event in run.of("box")]) == pytest.approx(60, abs=3)


@pytest.mark.parametrize(
    ("fps", "dropped", "size"),
    [(5, 0, (320, 240)), (15, 0.3, (640, 480)), (30, 0, (160, 120)), (60, 0.1, (333, 251)), (10, 0, (3840, 2160))],
)
def test_any_rate_and_resolution_give_much_the_same_events(fps, dropped, size):
    run = Stage([WALKER], size=size).play(12, fps, dropped=dropped)
    assert run.story == "+1 -1:left"
    assert run.of("found")[0]["t"] <= 4.5 + 0.5
    assert run.of("lost")[0]["t"] == pytest.approx(9.9, abs=0.5)
    middle = next(event for event in run.of("box") if event["t"] >= 7)
    assert middle["cx"] == pytest.approx(WALKER.box(middle["t"]).centre[0] / 320, abs=0.015)


def test_an_empty_room_is_looked_at_a_few_times_a_second():
    looks = Stage([]).play(20, fps=60).looks
    assert 35 <= sum(t >= 10 for t in looks) <= 42


def test_pause_loses_objects_and_resuming_finds_the_same_ones():
    run = Stage([SITTER]).play(20, commands=[(9, commands.Pause(True)), (14, commands.Pause(False))])
    assert (run.story, run.occupied) == ("+1 -1:stopped +1", [False, True, None, True])


def test_a_camera_that_goes_missing_and_returns():
    run = Stage([SITTER]).play(14, commands=[(9, commands.CameraMissing())])
    assert (run.story, run.health) == ("+1 -1:camera +1", ["ok", "missing", "ok"])
    assert run.occupied == [False, True, None, True]


@pytest.mark.parametrize("command", [commands.Relearn(), commands.Drop(1)])
def test_an_unwanted_object_can_be_cleared(command):
    run = Stage([SITTER]).play(18, commands=[(9, command)])
    assert (run.story, run.occupied) == ("+1 -1:stopped", [False, True, False])


def test_track_by_id_starts_where_the_object_has_got_to():
    run = Stage([WALKER]).play(9, commands=[(6, commands.Track(1))])
    assert run.id_of(WALKER, 8, overlap=0.75) == 1


def test_track_follows_one_target_through_camera_motion():
    pan = between(9, 99, warped(lambda t: [[1, 0, 20 * (9 - t)], [0, 1, 0]]))
    passer = Actor(person(BLUE), [(3, 330, 10), (6, 260, 10)])
    run = Stage([SITTER, passer, pan]).play(13, commands=[(8, commands.Track(SITTER.box(8)))])
    (box,) = run.boxes(12).values()
    assert run.health == ["ok"]
    assert box.overlap(SITTER.box(12).moved(-60, 0)) > 0.6


def test_watching_resumes_when_the_followed_target_is_lost():
    later = Actor(person(BLUE), [(16, -35, 110), (20, 330, 110)])
    run = Stage([WALKER, later]).play(23, commands=[(7, commands.Track(1))])
    assert run.story == "+1 -1:left +2 -2:left"


@pytest.mark.parametrize(
    "command",
    [
        commands.Drop(7),
        commands.Track(7),
        commands.Track(Box(900, 900, 20, 20)),
        commands.Track(Box(10, 10, 0, 20)),
        commands.Track(Box(10, 10, 20, 20), "nonesuch"),
        commands.SetSensitivity(101),
        commands.SetSensitivity(float("nan")),
        commands.SetInside("nowhere", 1),
        "stop",
    ],
)
def test_an_impossible_command_changes_nothing(command):
    pipeline = Pipeline()
    state = pipeline.step(Frame(Picture(Stage([]).image(0)), 0, 0.0)).state
    with pytest.raises(InputError):
        pipeline.apply(command)
    assert pipeline.state is state
    assert pipeline.step(Frame(Picture(Stage([]).image(1)), 1, 1.0)).events == []


def test_identified_comes_once_for_each_label_and_every_event_has_its_type(tell):
    pipeline = Pipeline(None, SHAPES)
    assert tell(pipeline, thing(20)) == ["found", "box"]
    assert tell(pipeline, thing(20, "person")) == ["identified", "box"]
    assert tell(pipeline, thing(200, "person")) == ["box", "enter"]
    assert tell(pipeline, thing(200, "animal")) == ["identified", "box", "cross"]
    assert tell(pipeline, losses={1: "hidden"}) == ["leave", "lost"]
    identified = [event for event in tell.events if event["type"] == "identified"]
    assert [(e["label"], e["score"], e["detail"]) for e in identified][-1] == ("animal", 0.8, "dog")
    assert tell.events[-1]["label"] == "animal"
    fields = [get_type_hints(kind) for kind in get_args(TypedEvent)]
    assert {e["type"]: set(e) for e in tell.events} == {get_args(hints["type"])[0]: set(hints) for hints in fields}


def test_an_object_is_announced_from_when_it_counts_somewhere(tell):
    pipeline = Pipeline(Detection(labels=["person"]), Shapes(lines={"gate": {"points": GATE, "labels": ["animal"]}}))
    assert tell(pipeline, thing(20)) == tell(pipeline, losses={1: "left"}) == []
    assert tell(pipeline, thing(20)) == []
    assert (pipeline.state.objects, pipeline.state.presence) == ((), (False, 0))
    assert tell(pipeline, thing(20, "animal")) == tell(pipeline, thing(145, "animal")) == []
    assert tell(pipeline, losses={1: "hidden"}) == ["found", "identified", "cross", "lost"]
    assert tell(pipeline, thing(20, "person")) == ["found", "identified", "box"]


def test_labels_are_counted_only_with_a_detector(tell, tmp_path):
    pipeline = Pipeline(detector=Detector(write_yolox(tmp_path / "tiny.onnx")))
    tell(pipeline, thing(20, "animal"))
    assert pipeline.state.labels == {"person": (False, 0), "animal": (True, 1), "vehicle": (False, 0)}
    assert Pipeline().state.labels == {}


def test_a_parked_car_is_remembered_until_it_is_known_to_be_gone(tell):
    shapes = Shapes(zones={"drive": {"points": RIGHT_HALF, "labels": ["vehicle"]}})
    pipeline = Pipeline(None, shapes)
    assert tell(pipeline, thing(200, "vehicle", parked=True)) == ["found", "identified", "box", "enter"]
    tell(pipeline, thing(201, "vehicle", parked=True))
    parked = pipeline.apply(commands.Stop()).state.parked
    assert parked == (pytest.approx((200 / 320, 100 / 240, 40 / 320, 80 / 240), abs=1e-4),)
    restarted = Pipeline(None, shapes, parked=json.loads(json.dumps(parked)))
    tell(restarted, sure_of_empty=False)
    assert (restarted.state.parked, restarted.state.zones["drive"].occupied) == (parked, None)
    tell(restarted)
    assert (restarted.state.parked, restarted.state.zones["drive"].occupied) == ((), False)


def test_new_detection_settings_and_totals_take_effect(tell):
    pipeline = Pipeline(None, SHAPES)
    pipeline.apply(commands.SetDetection(Detection(sensitivity=70, labels=["person"])))
    pipeline.apply(commands.SetTotals({"gate": LineTotals(3, 1, 2), "gone": LineTotals(1, 1, 0)}))
    assert tell(pipeline, thing(200, "animal")) == []
    assert (pipeline.state.sensitivity, pipeline.state.lines) == (70, {"gate": (3, 1, 2)})


def test_new_detection_settings_keep_whoever_is_tracked():
    run = Stage([SITTER]).play(12, commands=[(9, commands.SetDetection(Detection(still_timeout=600)))])
    assert (run.story, run.occupied[-2:]) == ("+1", [False, True])


def test_a_callers_boxes_are_tracked_and_counted_once_though_they_are_named_late():
    only = {"labels": ["person"]}
    shapes = Shapes(zones={"right": {"points": RIGHT_HALF, **only}}, lines={"gate": {"points": GATE, **only}})
    pipeline, events = Pipeline(None, shapes), []
    for index in range(50):
        seen = [Sighting((20 + 5 * index, 100, 40, 80), 0.9, "person" if index > 35 else None)]
        events += pipeline.step(Frame(BLACK, index, index / 10), seen).events
    told = [event["type"] for event in events if "id" in event and event["type"] != "box"]
    assert told == ["found", "identified", "enter", "cross"]


def test_pausing_a_blind_camera_does_not_make_it_ok():
    pipeline = Pipeline()
    play(pipeline, [], 0, 3)
    for index in range(30, 80):
        pipeline.step(Frame(BLACK, index, index / 10))
    for command in (commands.Pause(True), commands.CameraMissing()):
        pipeline.apply(command)
        assert pipeline.step(Frame(BLACK, 80, 8.0)).state.camera == "blind"


def test_numpy_times_give_the_same_plain_events():
    events = play(Pipeline(None, SHAPES), [WALKER], 0, 9, np.float64)
    assert json.dumps(events) == json.dumps(play(Pipeline(None, SHAPES), [WALKER], 0, 9))
    assert {type(event["t"]) for event in events} == {float}
    assert "cross" in {event["type"] for event in events}


@pytest.mark.parametrize("following", [False, True])
def test_a_pickled_or_copied_pipeline_carries_on_alike(following):
    pipeline = Pipeline(None, SHAPES)
    play(pipeline, [WALKER], 0, 6)
    if following:
        pipeline.apply(commands.Track(1))
        play(pipeline, [WALKER], 6, 7)
    twins = [pickle.loads(pickle.dumps(pipeline)), copy.deepcopy(pipeline), copy.copy(pipeline)]
    events = play(pipeline, [WALKER], 6 + following, 9)
    assert "cross" in {event["type"] for event in events}
    assert [play(twin, [WALKER], 6 + following, 9) for twin in twins] == [events] * 3


@pytest.mark.parametrize(
    ("frame", "sightings", "message"),
    [
        (np.zeros((9, 9), np.uint8), None, "needs Frame.*not ndarray"),
        (Frame(np.zeros((9, 9), np.uint8), 0, 0.0), None, "Picture.from_array.*not a Frame of ndarray"),
        (Frame(BLACK, 0.5, 0.0), None, "whole index"),
        (Frame(BLACK, 0, None), None, "None"),
        (Frame(BLACK, 0, float("nan")), None, "finite"),
        (Frame(BLACK, 0, 0.0), Sighting((1, 1, 5, 5)), "a list of Sighting"),
        (Frame(BLACK, 0, 0.0), [(1, 1, 5, 5)], "not tuple"),
        (Frame(BLACK, 0, 0.0), np.ones((2, 4)), "not ndarray"),
        (Frame(BLACK, 0, 0.0), [Sighting((1, 1, 5, 5))] * 1001, "at most 1000"),
    ],
)
def test_a_bad_frame_or_sighting_changes_nothing(frame, sightings, message):
    pipeline = Pipeline()
    with pytest.raises(ValueError, match=message):
        pipeline.step(frame, sightings)
    assert pipeline.step(Frame(BLACK, 0, 0.0)).events[0]["type"] == "camera"


def test_time_may_not_go_back():
    pipeline, picture = Pipeline(), Picture(Stage([]).image(0))
    pipeline.step(Frame(picture, 0, 5.0))
    with pytest.raises(InputError, match="never go back"):
        pipeline.step(Frame(picture, 1, 4.0))


COMMANDS = st.sampled_from(
    [
        commands.Pause(True),
        commands.Pause(False),
        commands.Relearn(),
        commands.CameraMissing(),
        commands.Drop(1),
        commands.Track(1),
        commands.Track(Box(2, 2, 9, 9)),
        commands.SetSensitivity(0),
        commands.SetSensitivity(100),
    ]
)
SIZES = st.sampled_from([(320, 240), (1, 1), (7, 301), (501, 3), (64, 48)])
SCRIPT = st.lists(COMMANDS | SIZES | st.floats(0.3, 2) | st.floats(0.3, 2), max_size=14)


@settings(max_examples=40, deadline=None)
@given(SCRIPT)
def test_whatever_happens_each_found_gets_one_lost_and_boxes_lie_in_the_picture(script):
    """A number in the script is that many seconds of video; a size changes the resolution."""
    pacer = Actor(person(RED), [(1.2 * i, (20, 260)[i % 2], 110) for i in range(30)])
    stage, pipeline, events, index = Stage([between(0.5, 99, pacer)]), Pipeline(), [], 0
    for action in [2.0, *script, commands.Stop()]:
        if isinstance(action, float):
            for _ in range(round(action * 10)):
                index += 1
                events += pipeline.step(Frame(Picture(stage.image(index / 10)), index, index / 10)).events
        elif isinstance(action, tuple):
            stage.size = action
        else:
            try:
                events += pipeline.apply(action).events
            except InputError:
                continue
    present, width, height = set(), 0, 0
    for event in json.loads(json.dumps(events, allow_nan=False)):
        if event["type"] == "camera":
            width, height = event["width"], event["height"]
        elif event["type"] == "found":
            assert event["id"] not in present
            present.add(event["id"])
        elif event["type"] == "lost":
            present.remove(event["id"])
        elif event["type"] == "box":
            assert event["id"] in present
            assert 0 <= event["x"] < event["x"] + event["w"] <= width
            assert 0 <= event["y"] < event["y"] + event["h"] <= height
    assert not present
