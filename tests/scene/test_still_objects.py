"""Who stays an occupant after they stop moving, and what does not."""

import math
from dataclasses import dataclass

import numpy as np
import pytest

from scripts.lib.sprites import BLUE, BROWN, GREEN, RED, Actor, between, glow, infrared, lit, person, place, sprite
from tests.scene.stage import Stage


def sitter(until):
    return Actor(person(RED), [(3, -35, 110), (6, 150, 110), (until, 150, 110), (until + 3, 330, 110)])


def test_someone_who_sits_for_an_hour_keeps_their_id_through_changes_of_light():
    """They turn a page every ten minutes, while the day fades and a lamp is switched."""
    visitor = sitter(3600)

    def page(image, t):
        place(image, sprite((230, 230, 230), 10, 8), 152 + 12 * (t // 600 % 2), 140)

    def light(t):
        return (1 - t / 7000) * (1 + 0.4 * (t // 450 % 2) * glow(60, 60, 150))

    run = Stage([visitor, between(6, 3600, page), lit(light)]).play(3610, fps=5, hurry=(10, 3595))
    assert run.story == "+1 -1:left"
    assert run.id_of(visitor, 3590, overlap=0.7) == 1
    assert run.occupied == [False, True, False]


def test_a_still_object_is_boxed_at_least_twice_a_second_at_the_idle_rate():
    run = Stage([sitter(40)]).play(30, fps=30)
    boxes = [event for event in run.of("box") if event["t"] > 10]
    assert all(event["still"] for event in boxes)
    assert 0.2 < np.diff([event["t"] for event in boxes]).min() <= np.diff([event["t"] for event in boxes]).max() <= 0.5


def test_a_parked_car_is_absorbed_after_the_timeout_and_found_when_it_drives_off():
    car = Actor(sprite(BLUE, 90, 40), [(3, -95, 150), (6, 120, 150), (70, 120, 150), (73, 330, 150)])
    run = Stage([car]).play(77, still_timeout=40)
    assert run.story == "+1 -1:absorbed +2 -2:left"
    assert run.of("lost")[0]["t"] == pytest.approx(6 + 40 + 2, abs=2.5)  # a quiet scene is examined every 4 s


def test_the_noise_of_dusk_does_not_keep_a_parked_car_alive():
    car = Actor(sprite(BLUE, 90, 40), [(3, -95, 150), (6, 120, 150)])
    run = Stage([car, lit(lambda t: 1 - t / 150)], noise=lambda t: 2 + min(t / 3, 10)).play(75, still_timeout=40)
    assert run.story == "+1 -1:absorbed"


@pytest.mark.parametrize("switch", [lit(lambda t: 0.35 if t < 5 else 1), lit(lambda t: 1 if t < 5 else 0.35)])
def test_someone_who_walks_in_and_switches_the_light_is_one_object(switch):
    assert Stage([sitter(15), switch]).play(22).story == "+1 -1:left"


def test_a_seated_person_outlasts_the_switch_to_infrared():
    run = Stage([sitter(30), between(12, 99, infrared)]).play(40)
    assert (run.story, run.health) == ("+1 -1:left", ["ok"])


def test_a_small_lamp_beside_a_seated_person_does_not_take_over_their_track():
    visitor = sitter(30)
    run = Stage([visitor, lit(lambda t: 0.5 + (t > 12) * 1.2 * glow(190, 130, 30))]).play(38)
    assert run.story == "+1 -1:left"
    assert run.id_of(visitor, 28, overlap=0.3) == 1


def test_occupancy_clears_within_three_seconds_if_nothing_was_moved():
    run = Stage([sitter(12)]).play(20)
    assert run.occupied == [False, True, False]
    assert run.occupancy[-1][0] < 15 + 3


def open_door(image, t):
    image[95:205, 140 : 140 + round(np.interp(t, (7, 8), (0, 50)))] = (30, 35, 40)


LEFT_BEHIND = {
    "bag": Actor(sprite(GREEN, 22, 20), [(3, -15, 165), (6, 170, 165), (7, 175, 182)]),
    "chair pushed": Actor(sprite(BROWN, 30, 45), [(0, 175, 155), (7, 175, 155), (8, 215, 160)]),
    "chair rolling on": Actor(sprite(BROWN, 30, 45), [(0, 120, 155), (7, 120, 155), (9, 55, 160)]),
    "door": open_door,
}


@pytest.mark.parametrize("thing", LEFT_BEHIND)
def test_what_was_put_down_or_pushed_aside_is_no_occupant(thing):
    run = Stage([LEFT_BEHIND[thing], sitter(10)]).play(50)
    assert run.occupied == [False, True, False]
    assert run.occupancy[-1][0] < 13 + 30


def test_a_door_left_open_by_someone_who_went_through_it_is_no_occupant():
    run = Stage([open_door, between(0, 9, sitter(99))]).play(45)
    assert run.occupied == [False, True, False]
    assert run.occupancy[-1][0] < 9 + 30


@dataclass
class Typist(Actor):
    arm: Actor  # its path is from the body's corner

    def __call__(self, image, t):
        super().__call__(image, t)
        place(image, self.arm.figure, *np.add(self.box(t)[:2], self.arm.box(t)[:2]))


def typist(leaves):
    """In view from the first frame; shifts a little every couple of seconds, and moves a forearm as they do."""
    rng = np.random.default_rng(2)
    poses = [(t, 150 + rng.uniform(-3, 3), 110 + rng.uniform(-2, 2)) for t in np.arange(0, leaves, 2.2)]
    path = [step for t, x, y in poses for step in ((t, x, y), (t + 1.8, x, y))]
    arm = Actor(
        sprite((120, 150, 210), 26, 9),
        [
            (t, *pose)
            for (t, *_), pose in zip(
                path, np.repeat(rng.uniform((-6, 22), (10, 48), (len(poses), 2)), 2, axis=0), strict=True
            )
        ],
    )
    return Typist(person(RED), [*path, (path[-1][0] + 3, 330, 110)], arm)


def test_someone_seated_from_the_start_is_found_by_fidgeting_and_leaves_no_ghost():
    someone = typist(90)
    run = Stage([someone]).play(102)
    assert run.story == "+1 -1:left"
    assert run.of("found")[0]["t"] < 20
    assert run.id_of(someone, 80) == 1
    assert run.occupied == [False, True, False]


def test_someone_seated_from_the_start_outlasts_a_passer_by():
    someone = typist(20)
    someone.path.pop()
    run = Stage([someone, Actor(person(BLUE), [(25, -35, 115), (31, 330, 115)])]).play(70)
    assert run.story == "+1 +2 -2:left"


def test_someone_who_walks_off_from_the_first_frame_leaves_no_ghost():
    run = Stage([Actor(person(RED), [(0, 100, 110), (4, 330, 110)])]).play(10)
    assert run.story == "+1 -1:left"


@pytest.mark.parametrize(("parked_x", "gone_x"), [(-30, -100), (-30, 330), (120, 330)])
def test_a_car_that_was_background_leaves_no_ghost_when_it_drives_off(parked_x, gone_x):
    car = Actor(sprite(BLUE, 90, 40), [(0, parked_x, 150), (25, parked_x, 150), (30, gone_x, 150)])
    run = Stage([car]).play(34)
    assert run.occupied[-1] is False


def test_a_restart_does_not_call_an_occupied_room_clear():
    run = Stage([typist(90)]).play(30, was_occupied=True)
    assert False not in run.occupied
    assert run.occupied[-1] is True


def test_a_restart_calls_an_emptied_room_clear_after_a_minute():
    run = Stage([]).play(65, was_occupied=True)
    cleared_t, occupied = run.occupancy[-1]
    assert occupied is False
    assert math.isclose(cleared_t, 60, abs_tol=1.5)


@pytest.mark.parametrize("sets_off_s", [0.5, 3])
def test_someone_in_view_at_the_start_who_takes_a_few_steps_and_keeps_still_is_kept(sets_off_s):
    someone = Actor(person(RED), [(0, 200, 110), (sets_off_s, 200, 110), (sets_off_s + 1.3, 85, 110), (60, 85, 110)])
    run = Stage([someone]).play(50)
    assert run.id_of(someone, 49)
    assert run.state.presence.count == 1
