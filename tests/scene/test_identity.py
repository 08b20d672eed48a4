"""One id and one box for each object."""

import cv2
import numpy as np
import pytest

from scripts.lib.sprites import BLUE, GREEN, HEIGHT, RED, WIDTH, Actor, infrared, person, place, sprite
from tests.scene.stage import Stage


def pillar(width):
    return lambda image, _: place(image, sprite((120, 125, 125), width, HEIGHT), 160 - width / 2, 0)


def crossing(colour=RED, y=110, start=3, seconds=6, backwards=False):
    ends = (-35, 330)[:: -1 if backwards else 1]
    return Actor(person(colour), [(start, ends[0], y), (start + seconds, ends[1], y)])


def test_people_who_cross_keep_their_ids():
    one, other = crossing(), crossing(BLUE, y=116, backwards=True)
    run = Stage([one, other]).play(11)
    assert len(run.of("found")) == 2
    assert {run.id_of(one, 4.5), run.id_of(other, 4.5)} == {1, 2}
    assert (run.id_of(one, 7.5), run.id_of(other, 7.5)) == (run.id_of(one, 4.5), run.id_of(other, 4.5))


def test_people_who_meet_and_turn_back_keep_their_ids():
    one = Actor(person(RED), [(3, -35, 110), (6, 140, 110), (8, 140, 110), (11, -35, 110)])
    other = Actor(person(BLUE), [(3, 330, 114), (6, 156, 114), (8, 156, 114), (11, 330, 114)])
    run = Stage([one, other]).play(13)
    assert len(run.of("found")) == 2
    assert (run.id_of(one, 10), run.id_of(other, 10)) == (run.id_of(one, 4.5), run.id_of(other, 4.5))


def test_people_who_join_walk_together_and_split_up_keep_their_ids():
    one = Actor(person(RED), [(3, -35, 120), (5, 60, 110), (11, 220, 110), (13, 330, 140)])
    other = Actor(person(GREEN), [(3, 120, -95), (5, 85, 104), (11, 245, 104), (13, 245, -95)])
    run = Stage([other, one]).play(15)
    assert len(run.of("found")) == 2
    for t in (8, 12):
        assert (run.id_of(one, t), run.id_of(other, t, 0.3)) == (run.id_of(one, 4.3), run.id_of(other, 4.3))


def test_two_who_come_in_as_one_become_two_when_they_part():
    one = Actor(person(RED), [(3, -35, 110), (6, 120, 110), (9, 20, 130)])
    other = Actor(person(BLUE), [(3, -55, 106), (6, 100, 106), (9, 260, 90)])
    run = Stage([other, one]).play(10)
    assert {run.id_of(one, 9), run.id_of(other, 9)} == {1, 2}


@pytest.mark.parametrize("width", [6, 20, 60])
def test_someone_who_passes_behind_a_post_stays_one_object(width):
    run = Stage([crossing(), pillar(width)]).play(12)
    assert (run.story, run.occupied) == ("+1 -1:left", [False, True, False])


def test_someone_who_hides_for_longer_is_lost_and_gets_their_id_back():
    walker = Actor(person(RED), [(3, -35, 110), (6, 145, 110), (10, 145, 110), (13, 330, 110)])
    run = Stage([walker, pillar(60)]).play(15)
    assert run.story == "+1 -1:hidden +1 -1:left"
    predicted = [event["t"] for event in run.of("box") if event["tracker"] == "predicted" and event["t"] < 9]
    assert 0 < predicted[-1] - predicted[0] <= 1.5


def test_someone_else_who_comes_out_of_hiding_gets_a_new_id():
    hider = Actor(person(RED), [(3, -35, 110), (6, 145, 110)])
    other = Actor(sprite(GREEN, 30, 90), [(9, 145, 110), (12, 330, 110)])
    assert Stage([hider, other, pillar(60)]).play(14).story == "+1 -1:hidden +2 -2:left"


def test_under_infrared_a_stranger_who_comes_in_where_another_left_gets_a_new_id():
    one = Actor(person((60, 60, 60)), [(3, 330, 110), (5, 200, 110), (7, 335, 110)])
    other = Actor(person((60, 60, 60)), [(10, 335, 110), (12, 200, 110)])
    other.figure[20:28, :, :3] = 230
    assert Stage([one, other, infrared]).play(13).story == "+1 -1:left +2"


def test_a_long_car_that_creeps_out_from_behind_a_wall_is_found_once():
    car = Actor(sprite(BLUE, 130, 40), [(3, 175, 160), (9, 25, 160), (12, -135, 160)])

    def wall(image, _):
        image[:, 170:] = 140

    assert Stage([car, wall]).play(14).story == "+1 -1:left"


def test_someone_who_steps_out_and_back_in_gets_their_id_back():
    walker = Actor(person(RED), [(3, 330, 110), (5, 200, 110), (7, 335, 110), (10, 335, 110), (12, 200, 110)])
    assert Stage([walker]).play(13).story == "+1 -1:left +1"


@pytest.mark.parametrize(("depth", "blur"), [(0.3, 4), (0.45, 1)])
def test_a_shadow_is_no_part_of_the_box(depth, blur):
    walker = crossing()

    def shadow(image, t):
        x, y, w, h = walker.box(t)
        shade = np.zeros((HEIGHT, WIDTH), np.float32)
        cv2.ellipse(shade, (round(x + w + 28), round(y + h + 2)), (45, 13), 10, 0, 360, depth * (t > 3), -1)
        image *= 1 - cv2.GaussianBlur(shade, (0, 0), blur)[..., None]

    run = Stage([shadow, walker]).play(11)
    assert run.story == "+1 -1:left"
    assert all(run.id_of(walker, t, overlap=0.6) == 1 for t in (5, 6, 7))


def test_a_belt_the_colour_of_the_wall_does_not_make_two_objects():
    walker = crossing()
    walker.figure[42:49] = 0
    run = Stage([walker]).play(11)
    assert run.story == "+1 -1:left"
    assert run.id_of(walker, 6, overlap=0.7) == 1


def test_a_mask_stops_new_tracks_but_not_one_that_passes_through():
    middle = {"masks": {"street": {"points": [[0.35, 0], [0.7, 0], [0.7, 1], [0.35, 1]]}}}
    assert Stage([crossing()]).play(11, shapes=middle).story == "+1 -1:left"
    inside = Actor(person(RED), [(3, 150, -95), (7, 150, 100)])
    assert Stage([inside]).play(9, shapes=middle).story == ""


@pytest.mark.parametrize(
    ("limits", "expected"), [({}, "+1 -1:left"), ({"min_size": 0.06}, ""), ({"max_size": 0.02}, "")]
)
def test_size_limits(limits, expected):
    assert Stage([crossing()]).play(11, **limits).story == expected


@pytest.mark.parametrize(("wall", "grey"), [(128, 90), (128, 165), (30, 55)])
def test_something_plain_and_grey_is_not_taken_for_light(wall, grey):
    thing = crossing()
    thing.figure[:] = (grey, grey, grey, 1)
    run = Stage([thing], backdrop=np.full((HEIGHT, WIDTH, 3), wall, np.float32)).play(11)
    assert run.story == "+1 -1:left"
    assert run.id_of(thing, 6, overlap=0.7) == 1


def test_sensitivity_decides_whether_something_faint_is_seen():
    faint = Actor(sprite((105, 120, 143), 30, 40), [(3, -35, 180), (9, 330, 180)])
    faint.figure[..., :3] = (100, 116, 146)
    assert Stage([faint]).play(11, sensitivity=10).story == ""
    assert Stage([faint]).play(11, sensitivity=90).story.startswith("+1")


def test_fifty_objects_at_once_are_each_followed():
    places = [(22 * (i % 10), 6 + 46 * (i // 10)) for i in range(50)]
    things = [Actor(sprite(BLUE, 12, 24, i), [(3, x, y), (9, x + 100, y)]) for i, (x, y) in enumerate(places)]
    run = Stage(things).play(8)
    assert run.health == ["ok"]
    assert {run.id_of(thing, 7) for thing in things} == set(range(1, 51))


def test_past_the_limit_the_largest_objects_are_kept():
    sides = (14, 40, 18, 34)
    things = [
        Actor(sprite(RED, side, side), [(3 + i / 2, -45, 10 + 58 * i), (11, 250, 10 + 58 * i)])
        for i, side in enumerate(sides)
    ]
    run = Stage(things).play(10, max_objects=2)
    assert [run.id_of(thing, 9) is not None for thing in things] == [False, True, False, True]
    assert run.state.ignored_objects == 2
