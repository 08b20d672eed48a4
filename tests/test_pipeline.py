"""The pipeline's two doors: what comes out for frames and for commands."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgetrack import Box, Frame, Picture, Pipeline, commands
from edgetrack.errors import InputError
from tests.scene.stage import BLUE, RED, Actor, Stage, between, person, warped

WALKER = Actor(person(RED), [(4, -30, 110), (10, 330, 110)])  # fully in view from 4.5 s
SITTER = Actor(person(RED), [(3, -35, 110), (6, 150, 110)])
BOX_FIELDS = {"type", "frame", "t", "id", "x", "y", "w", "h", "cx", "cy", "label"}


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
    assert "mosse" in {event["tracker"] for event in run.of("box")}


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
    ],
)
def test_an_impossible_command_changes_nothing(command):
    pipeline = Pipeline()
    state = pipeline.step(Frame(Picture(Stage([]).image(0)), 0, 0.0)).state
    with pytest.raises(InputError):
        pipeline.apply(command)
    assert pipeline.state is state
    assert pipeline.step(Frame(Picture(Stage([]).image(1)), 1, 1.0)).events == []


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
