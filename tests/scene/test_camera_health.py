"""A camera that is covered, dark or knocked says so, and recovers by itself."""

import cv2
import numpy as np
import pytest

from scripts.lib.sprites import RED, Actor, between, glow, lit, person, room, warped
from tests.scene.stage import Stage


def cover(level):
    def effect(image, _):
        image[:] = level * (0.8 + 0.2 * glow(100, 100, 150))

    return effect


def another_room(image, _):
    image[:] = room(9)


def seated():
    return Actor(person(RED), [(3, -35, 110), (6, 150, 110)])


@pytest.mark.parametrize("blinding", [cover(6), cover(120), cover(255), lit(lambda t: 0.01)])
def test_blindness_makes_occupancy_unknown_and_the_sitter_is_found_again_after_it(blinding):
    run = Stage([seated(), between(10, 20, blinding)], noise=3).play(25)
    assert run.health == ["ok", "blind", "ok"]
    assert run.story == "+1 -1:camera +1"
    assert run.occupied == [False, True, None, True]


def test_a_room_that_emptied_in_the_dark_is_clear_soon_after_the_light_returns():
    run = Stage([between(0, 15, seated()), between(10, 20, cover(4))]).play(24)
    assert run.occupied == [False, True, None, False]


def test_starting_in_the_dark():
    walker = Actor(person(RED), [(9, -35, 110), (13, 330, 110)])
    run = Stage([walker, between(0, 5, cover(3))]).play(15)
    assert (run.health, run.story) == (["blind", "ok"], "+1 -1:left")


KNOCKS = {
    "panned": warped(lambda t: [[1, 0, 35], [0, 1, -12]]),
    "turned": warped(lambda t: cv2.getRotationMatrix2D((160, 120), 12, 1)),
    "elsewhere": another_room,
}


@pytest.mark.parametrize("knock", KNOCKS)
def test_a_knocked_camera_says_so_and_relearns_within_seconds(knock):
    walker = Actor(person(RED), [(14, -35, 110), (18, 330, 110)])
    run = Stage([between(6, 99, KNOCKS[knock]), walker]).play(21)
    assert run.health == ["ok", "moved", "ok"]
    assert run.of("camera")[-1]["t"] < 6 + 6
    assert (run.story, run.occupied) == ("+1 -1:left", [False, None, False, True, False])


def test_a_slight_nudge_keeps_the_sitter():
    run = Stage([seated(), between(10, 99, warped(lambda t: [[1, 0, 4], [0, 1, 2]]))]).play(40)
    assert (run.health, run.story) == (["ok"], "+1")


def test_after_a_move_an_occupied_room_is_not_called_clear():
    run = Stage([seated(), between(10, 99, KNOCKS["turned"])]).play(30)
    assert (run.story, run.occupied) == ("+1 -1:camera", [False, True, None])


@pytest.mark.parametrize("backdrop", [room(), np.full_like(room(), 60)])
def test_identical_frames_and_plain_walls_are_healthy(backdrop):
    walker = Actor(person(RED), [(15, -35, 110), (19, 330, 110)])
    run = Stage([walker], noise=0, backdrop=backdrop).play(22)
    assert (run.health, run.story) == (["ok"], "+1 -1:left")


def test_someone_passing_close_to_the_lens_is_not_a_fault():
    giant = Actor(person(RED, 600), [(4, -210, -200), (6, 330, -200)])
    run = Stage([giant]).play(10)
    assert (run.health, run.story) == (["ok"], "+1 -1:left")
