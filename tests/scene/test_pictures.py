"""Cameras and streams that spoil the picture, or give few frames, and subjects that hardly give it time."""

import copy
import pickle

import numpy as np
import pytest

from edgetrack import Frame, Picture, Pipeline
from edgetrack.commands import Pause
from scripts.lib.sprites import BLUE, GREEN, HEIGHT, RED, WIDTH, Actor, between, lit, person, sprite
from tests.scene.stage import Stage


def visitor(until=25):
    return Actor(person(RED), [(5, -35, 110), (8, 150, 110), (until, 150, 110), (until + 3, 330, 110)])


def smear(row):
    def effect(image, t):
        if t % 7 > 5.8:
            image[row:] = image[row]

    return effect


def bands(count, per_s, axis=0):
    phases = np.expand_dims(np.linspace(0, count, (HEIGHT, WIDTH)[axis]), (1 - axis, 2))
    return lit(lambda t: 0.85 - 0.15 * np.sin(2 * np.pi * (phases - per_s * t)))


SPOILT = {
    "white balance": lit(lambda t: (0.8, 0.95, 1.25) if t // 1.7 % 2 else 1),
    "strong white balance": lit(lambda t: (1.3, 1, 0.7) if t // 3 % 2 else 1),
    "high smear": smear(60),
    "low smear": smear(190),
    "slow bands": bands(4, 0.3),
    "quick bands": bands(2, 1.1),
    "upright bands": bands(6, 0.5, axis=1),
}


@pytest.mark.parametrize("fault", SPOILT)
def test_one_visitor_stays_one_object(fault):
    run = Stage([visitor(), SPOILT[fault]], noise=0 if "smear" in fault else 2).play(33)
    assert (run.story, run.health) == ("+1 -1:left", ["ok"])
    assert run.occupied[-1] is False


def play_damaged(stage, seconds, start, end):
    """Noise that the decoder owns up to. Returns the time and the state at each look."""
    pipeline, next_t, states, dice = Pipeline(), 0, [], np.random.default_rng(0)
    for index in range(10 * seconds):
        if (t := index / 10) >= next_t:
            image, damaged = stage.image(t), start <= t < end
            if damaged:
                image[40:200, 100:220] = dice.integers(256, size=3)
            _, state, next_t = pipeline.step(Frame(Picture.from_array(image), index, t, damaged))
            states.append((t, state))
    return states


def test_damaged_frames_end_no_object():
    states = play_damaged(Stage([visitor()]), 20, 10, 15)
    assert {tuple(seen.id for seen in state.objects) for t, state in states if t > 7} == {(1,)}


def test_damaged_frames_make_no_object_and_an_empty_room_is_unknown_meanwhile():
    states = play_damaged(Stage([]), 15, 5, 10)
    assert not any(state.objects for _, state in states)
    assert {state.presence.occupied for t, state in states if 6.5 < t < 10} == {None}
    assert states[-1][1].presence.occupied is False


def test_a_stream_that_stays_damaged_is_blind():
    _, last = play_damaged(Stage([visitor(99)]), 45, 10, 99)[-1]
    assert (last.camera, last.presence.occupied) == ("blind", None)


@pytest.mark.parametrize("dark", [(3, 12), (0, 12)])
@pytest.mark.parametrize("gain", [0.01, 0.04])
def test_a_room_that_is_lit_with_someone_in_it_is_never_clear(dark, gain):
    run = Stage([visitor(), between(*dark, lit(lambda t: gain))], noise=0.5).play(33)
    before = [occupied for t, occupied in run.occupancy if t < 13][-1:]
    assert False not in before + [occupied for t, occupied in run.occupancy if 13 <= t < 27]
    assert run.occupied[-1] is False


def test_someone_who_came_in_during_a_pause_is_never_called_absent():
    run = Stage([visitor(99)]).play(30, commands=[(4, Pause(True)), (12, Pause(False))])
    assert False not in [occupied for t, occupied in run.occupancy if t > 4]


@pytest.mark.parametrize("fps", [1, 2, 3])
def test_a_slow_camera_finds_whoever_stays(fps):
    run = Stage([visitor()]).play(36, fps=fps)
    assert run.of("found")[0]["t"] <= 12
    assert run.of("lost")[0]["t"] >= 25
    assert run.occupied[-1] is False


@pytest.mark.parametrize(("seconds", "fps"), [(0.5, 25), (0.5, 30), (0.9, 15)])
def test_fast_cars_are_counted(seconds, fps):
    cars = [
        Actor(sprite(BLUE, 70, 34, k), [(3 + 2.07 * k, -70, 160), (3 + 2.07 * k + seconds, 330, 160)]) for k in range(4)
    ]
    run = Stage(cars).play(12, fps=fps, shapes={"lines": {"gate": {"points": [[0.5, 0], [0.5, 1]]}}})
    assert len(run.of("cross")) == 4


@pytest.mark.parametrize("gap", [8, 20])
def test_neighbours_who_move_in_step_without_touching_are_two(gap):
    pair = [Actor(person(c), [(3, x - 100, 110), (10, x + 330, 110)]) for x, c in ((0, RED), (30 + gap, GREEN))]
    run = Stage(pair).play(12)
    assert len(run.of("found")) == 2
    assert {run.id_of(one, 7) for one in pair} == {1, 2}


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda pipeline: pickle.loads(pickle.dumps(pipeline))])
def test_a_copy_taken_as_two_people_cross_gives_the_same_events(duplicate):
    stage = Stage(
        [Actor(person(RED), [(2, -35, 110), (7, 330, 110)]), Actor(person(BLUE), [(2, 330, 116), (7, -35, 116)])]
    )
    frames = [Frame(Picture.from_array(stage.image(index / 10)), index, index / 10) for index in range(80)]
    pipeline = Pipeline()
    for frame in frames[:45]:
        pipeline.step(frame)
    other = duplicate(pipeline)
    assert len(other.state.objects) == 2
    assert [other.step(frame).events for frame in frames[45:]] == [pipeline.step(frame).events for frame in frames[45:]]
