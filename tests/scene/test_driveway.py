"""A zone for vehicles, from pictures to events."""

import cv2
import numpy as np
import pytest

from edgetrack import Frame, Picture, Pipeline, Sighting, commands
from edgetrack.detector.network import Detector
from edgetrack.settings.detection import Detection
from edgetrack.settings.shapes import Shapes
from scripts.lib.sprites import BLUE, RED, Actor, between, infrared, lit, person, sprite
from tests.scene.stage import Run, Stage

AREA = [[0.45, 0.55], [0.9, 0.55], [0.9, 1], [0.45, 1]]
SHAPES = Shapes(zones={"drive": {"points": AREA, "labels": ["vehicle"]}, "yard": {"points": AREA}})
SPOT, ROAD = (170, 140), (-110, 140)


class ColourDetector:
    """Takes what is blue for a car, and red for a person's coat. Like a real one, it sees no car under infrared."""

    is_blind = False

    def detect(self, image):
        blue, _, red = cv2.split(image.astype(np.int16))
        return [
            Sighting((x, y - above * h, w, h * tall), 0.8, label, detail)
            for mask, label, detail, above, tall in [
                (blue - red > 60, "vehicle", "car", 0, 1),
                (red - blue > 80, "person", "person", 0.4, 2.6),
            ]
            for x, y, w, h, area in cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:]
            if area > 100 and not self.is_blind
        ]


def car(*path):
    body = sprite(BLUE, 100, 50)
    body[6:20, 20:45, :3] = body[6:20, 55:80, :3] = 40
    return Actor(body, [(t, *place) for t, place in path])


def watch(frames, shapes=SHAPES, detector=None, orders=(), parked=()):
    """`frames` are (t, a function that gives the image), and `orders` are (t, command)."""
    pipeline = Pipeline(Detection(still_timeout=30), shapes, detector=detector or ColourDetector(), parked=parked)
    run, next_t, orders = Run(), 0.0, list(orders)
    for index, (t, image) in enumerate(frames):
        while orders and orders[0][0] <= t:
            run.events += pipeline.apply(orders.pop(0)[1]).events
        if t >= next_t:
            events, _, next_t = pipeline.step(Frame(Picture.from_array(image(t)), index, t))
            run.events += events
    run.state = pipeline.state
    return run


def play(layers, seconds, slow=(0, 0), **options):
    """Between the two times of `slow`, there is a frame every 2 s."""
    stage = Stage(layers)
    times = (n / 10 for n in range(10 * seconds) if n % 20 == 0 or not slow[0] < n / 10 < slow[1])
    return watch(((t, stage.image) for t in times), **options)


def visits(run, zone="drive"):
    words = {"enter": lambda event: "parked" if event["parked"] else "enter", "leave": lambda event: event["reason"]}
    return [words[event["type"]](event) for event in run.events if event["type"] in words and event["zone"] == zone]


def occupancy(run, zone="drive"):
    return [(event["occupied"], event["count"]) for event in run.of("occupancy") if event["zone"] == zone]


def test_a_car_that_is_already_there_fills_the_driveway_alone_until_it_drives_off():
    run = play([car((0, SPOT), (45, SPOT), (50, ROAD))], 56)
    assert (visits(run), occupancy(run)) == (["parked", "left"], [(True, 1), (False, 0)])
    assert 45 < run.of("leave")[0]["t"] < 49
    assert next(t for t, occupied in run.occupancy if occupied) > 45
    assert (run.occupied[-1], run.state.parked) == (False, ())


def test_a_car_that_arrives_stays_past_still_timeout_and_leaves_once():
    run = play([car((3, ROAD), (8, SPOT), (70, SPOT), (75, ROAD))], 82)
    assert (visits(run), visits(run, "yard")) == (["enter", "left"], ["enter", "absorbed", "enter", "left"])
    assert run.occupied == [False, True, False, True, False]
    assert len({event["id"] for event in run.of("enter")}) == 1


def test_a_car_is_kept_through_the_night():
    night = between(10, 300, infrared)
    run = play([car((0, SPOT), (330, SPOT), (335, ROAD)), night], 342, slow=(20, 290))
    assert visits(run) == ["parked", "left"]
    assert run.of("leave")[0]["t"] > 330


def test_it_leaves_in_the_night_too():
    run = play([car((0, SPOT), (25, SPOT), (30, ROAD)), between(10, 99, infrared)], 38)
    assert (visits(run), occupancy(run)[-1]) == (["parked", "left"], (False, 0))


def test_a_restart_at_night_keeps_it():
    parked = play([car((0, SPOT))], 5).state.parked
    run = play([car((0, SPOT)), infrared], 20, parked=parked)
    assert (visits(run), occupancy(run), run.state.parked) == (["parked"], [(True, 1)], parked)


def test_one_that_went_while_the_sensor_was_off_is_soon_forgotten():
    run = play([], 15, parked=play([car((0, SPOT))], 5).state.parked)
    assert (occupancy(run)[-1], run.state.parked) == ((False, 0), ())
    assert "left" not in visits(run)


@pytest.mark.parametrize(
    "layers, orders",
    [
        ([], [(8, commands.Pause(True)), (12, commands.Pause(False))]),
        ([], [(8, commands.CameraMissing())]),
        ([], [(8, commands.Relearn())]),
        ([between(8, 14, lit(lambda t: 0.01))], []),
    ],
    ids=["pause", "missing", "relearn", "dark"],
)
def test_an_interruption_is_no_departure_and_no_arrival(layers, orders):
    run = play([car((0, SPOT)), *layers], 22, orders=orders)
    assert visits(run)[::2] == ["parked", "parked"]
    assert "left" not in visits(run)
    assert (False, 0) not in occupancy(run)
    assert (occupancy(run)[-1], len(run.state.parked)) == ((True, 1), 1)


@pytest.mark.parametrize("light", [[], [between(4, 99, infrared)]], ids=["day", "night"])
def test_someone_who_steps_out_of_it_and_walks_past_it_is_not_the_car(light):
    driver = Actor(person(RED), [(10, 200, 115), (14, 290, 115), (21, -40, 115)])
    run = play([car((0, SPOT)), driver, *light], 26)
    assert (visits(run), occupancy(run)) == (["parked"], [(True, 1)])
    assert run.occupied[-2:] == [True, False]


def test_a_car_that_drives_past_it_is_another_car():
    passing = car((8, (-110, 75)), (14, (330, 75)))
    run = play([passing, car((0, SPOT))], 18)
    assert visits(run) == ["parked"]


def test_a_car_that_the_detector_loses_at_dusk_is_kept():
    def blind_after(t):
        detector.is_blind = t > 100
        return stage.image(t)

    detector, stage = ColourDetector(), Stage([car((0, SPOT))])
    run = watch(((t, blind_after) for t in [*np.arange(0, 5, 0.1), *range(5, 1500, 5)]), detector=detector)
    assert visits(run) == ["parked"]


def test_one_that_goes_during_a_pause_has_left():
    orders = [(8, commands.Pause(True)), (20, commands.Pause(False))]
    run = play([car((0, SPOT), (10, SPOT), (15, ROAD))], 160, slow=(40, 160), orders=orders)
    assert (visits(run), run.state.parked) == (["parked", "stopped", "parked", "left"], ())


@pytest.mark.parametrize("mirrored", [False, True])
def test_real_cars_are_known_from_the_start_and_only_the_one_that_drives_off_leaves(shared, mirrored):
    """Walkers pass the black car, and traffic grazes its zone. It backs up at 36 s, and drives off from 63 s."""

    def image(_):
        return video.retrieve()[1][:, :: -1 if mirrored else 1]

    def zone(left, top, right, bottom):
        corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
        return {"points": [(1 - x if mirrored else x, y) for x, y in corners], "labels": ["vehicle"], "min_dwell": 2}

    video = cv2.VideoCapture(str(shared / "footage/homes/carpark-car-leaves/video.mp4"))
    shapes = Shapes(zones={"black": zone(0.55, 0.29, 0.76, 0.5), "white": zone(0.15, 0.15, 0.4, 0.3)})
    frames = ((n / 15, image) for n in range(76 * 15) if video.grab())
    run = watch(frames, shapes, Detector(shared / "models/yolox_nano.onnx"))
    assert (visits(run, "black"), visits(run, "white")) == (["parked", "left"], ["parked"])
    assert run.of("enter")[-1]["t"] < 5 and run.of("leave")[0]["t"] > 63
