import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgetrack.errors import InputError
from edgetrack.events import LineTotals, Moment, TrackedObject
from edgetrack.geometry import Box
from edgetrack.scene.places.layout import Places
from edgetrack.scene.places.visitor import Visitor
from edgetrack.settings.detection import Detection
from edgetrack.settings.shapes import Shapes

WIDTH, HEIGHT, FPS, HOLD = 640, 480, 10, 1.5
PERSON, CAR = (40, 100), (220, 110)
RIGHT_HALF = [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]
GATE = [[0.5, 0], [0.5, 1]]


def standing(x, y=400, size=PERSON):
    return Box(x - size[0] / 2, y - size[1], *size)


class Scene:
    def __init__(self, totals=None, **shapes):
        self.places = Places(Shapes(**shapes), totals or {}, Detection(occupancy_hold=HOLD))
        self.events, self.frame, self._origins = [], 0, {}

    @property
    def moment(self):
        return Moment(self.frame, self.frame / FPS, WIDTH, HEIGHT)

    def show(self, *boxes, origin=None, **certainty):
        """One frame. An object's id is its place in `boxes`, from 1; None is nobody."""
        present = {number: box for number, box in enumerate(boxes, 1) if box}
        self._origins = {number: self._origins.get(number, origin or box) for number, box in present.items()}
        objects = [TrackedObject(n, box, 1, 0, 0, False, "kcf", self._origins[n]) for n, box in present.items()]
        self.events += self.places.update(self.moment, objects, {}, **certainty)
        self.frame += 1

    def walk(self, xs, **where):
        for x in xs:
            self.show(standing(x, **where))

    def wait(self, seconds):
        for _ in range(round(seconds * FPS)):
            self.show()

    def told(self, *kinds):
        return [event.get("direction", event["type"]) for event in self.events if event["type"] in kinds]

    def counts(self, zone=None):
        return [(e["occupied"], e["count"]) for e in self.events if e["type"] == "occupancy" and e["zone"] == zone]


def with_zone(**options):
    return Scene(zones={"Küche": {"points": RIGHT_HALF, **options}})


def with_line(points=GATE, **options):
    return Scene(lines={"gate": {"points": points, **options}})


def test_a_visit_is_one_enter_and_one_leave_with_its_dwell():
    scene = with_zone()
    scene.walk([*range(205, 500, 10), *range(505, 200, -10)])
    scene.wait(2)
    enter, leave = (event for event in scene.events if event["type"] in ("enter", "leave"))
    assert (enter["zone"], enter["id"], enter["x"] + enter["w"] / 2) == ("Küche", 1, 325)
    assert leave["dwell"] == pytest.approx(leave["t"] - enter["t"])
    assert 3.7 <= leave["dwell"] <= 4.2
    assert scene.counts("Küche") == [(False, 0), (True, 1), (False, 0)]


def test_lingering_on_the_edge_is_one_visit_and_one_crossing():
    scene = Scene(zones={"z": {"points": RIGHT_HALF}}, lines={"gate": {"points": GATE}})
    scene.walk([*range(200, 320, 10), *(320 + 18 * math.sin(n / 7) for n in range(1200)), *range(320, 450, 10)])
    scene.wait(1)
    assert scene.told("enter", "leave", "cross") == ["enter", "in", "leave"]


def test_a_step_over_the_line_and_back_is_two_crossings():
    scene = with_line()
    scene.walk([*range(200, 335, 15), *[335] * 5, *range(335, 200, -15)])
    assert scene.told("cross") == ["in", "out"]


def test_a_box_that_is_wrong_for_one_frame_ends_no_visit():
    scene = Scene(zones={"z": {"points": RIGHT_HALF}}, lines={"gate": {"points": GATE}})
    scene.walk([340] * 5 + [250] + [340] * 5)
    assert scene.told("enter", "leave", "cross") == ["enter"]


def test_settling_just_outside_ends_the_visit():
    scene = with_zone()
    scene.walk([340] + [308] * 12 * FPS)
    assert scene.told("enter", "leave") == ["enter", "leave"]


def test_an_object_lost_inside_leaves():
    scene = with_zone()
    scene.walk([400] * 3)
    scene.show()
    assert scene.told("enter", "leave") == ["enter", "leave"]


def test_feet_below_the_picture_are_in_a_zone_that_reaches_its_border():
    scene = with_zone()
    scene.walk([400], y=HEIGHT + 30)
    assert scene.told("enter") == ["enter"]


@pytest.mark.parametrize(("anchor", "events"), [("foot", []), ("centre", ["enter"]), ("center", ["enter"])])
def test_the_anchor_decides(anchor, events):
    scene = Scene(zones={"top": {"points": [[0, 0], [1, 0], [1, 0.5], [0, 0.5]], "anchor": anchor}})
    scene.walk([100], y=270)
    assert scene.told("enter") == events


@pytest.mark.parametrize(("limit", "counted"), [({"min_size": 0.04}, CAR), ({"max_size": 0.04}, PERSON)])
@pytest.mark.parametrize("size", [PERSON, CAR])
def test_size_limits_tell_a_car_from_the_postman(limit, counted, size):
    scene = Scene(zones={"drive": {"points": RIGHT_HALF, **limit}}, lines={"gate": {"points": GATE, **limit}})
    for x in range(WIDTH + size[0] // 2 - 20, 100, -20):  # at first only a part of it is in the picture
        scene.show(standing(x, size=size).clipped(WIDTH, HEIGHT))
    assert sorted(scene.told("enter", "leave", "cross")) == (["enter", "leave", "out"] if size == counted else [])


def test_in_is_to_the_left_hand_and_totals_carry_on():
    scene = Scene({"gate": LineTotals(5, 3, 2), "gone": LineTotals(1, 1, 0)}, lines={"gate": {"points": GATE}})
    scene.walk([*range(200, 440, 20), *range(440, 200, -20), *range(200, 440, 20)])
    assert scene.told("cross") == ["in", "out", "in"]
    assert scene.places.totals == {"gate": LineTotals(7, 4, 3)}
    flipped = with_line(GATE[::-1])
    flipped.walk(range(200, 440, 20))
    assert flipped.told("cross") == ["out"]
    assert flipped.places.totals["gate"] == LineTotals(0, 1, 0)


def test_going_round_the_end_of_a_line_is_no_crossing():
    scene = with_line([[0.5, 0.7], [0.5, 1]])
    scene.walk(range(200, 440, 20), y=300)
    assert scene.told("cross") == []
    scene.walk(range(440, 200, -20), y=400)
    assert scene.told("cross") == ["out"]


def test_crossing_before_being_confirmed_counts():
    scene = with_line()
    for x in range(350, 400, 10):
        scene.show(standing(x), origin=standing(300))
    assert scene.told("cross") == ["in"]


def test_vanishing_just_past_a_line_counts():
    scene = with_line()
    scene.walk(range(205, 330, 10))
    scene.show()
    assert scene.told("cross") == ["in"]


@pytest.mark.parametrize(("away", "events"), [(2, ["in"]), (20, [])])
def test_crossing_behind_a_post_counts(away, events):
    scene = with_line()
    scene.walk(range(200, 300, 10))
    scene.wait(away)
    scene.walk(range(350, 420, 10))
    assert scene.told("cross") == events


def test_inside_can_be_corrected():
    scene = with_line()
    before = scene.places.totals
    scene.places.set_inside("gate", 4)
    scene.walk(range(440, 200, -20))
    assert (before["gate"], scene.places.totals["gate"]) == (LineTotals(), LineTotals(0, 1, 3))
    with pytest.raises(InputError, match="'door'"):
        scene.places.set_inside("door", 1)


def test_occupancy_and_count_hold_through_a_short_gap():
    scene, one, other = Scene(), standing(100), standing(400)
    for boxes in [(one, other)] * 3 + [(one,)] * 10 + [(one, other)] * 3 + [()] * 10 + [(one,)] * 20 + [()] * 20:
        scene.show(*boxes)
    assert scene.counts() == [(True, 2), (True, 1), (False, 0)]
    assert scene.events[-1]["t"] == pytest.approx(4.6 + HOLD, abs=0.11)


def test_unknown_is_never_reported_as_clear():
    scene = with_zone()
    scene.show(sure_of_empty=False)
    scene.show(standing(100), sure_of_empty=False)
    scene.show(known=False)
    assert (scene.counts(), scene.counts("Küche")) == ([(True, 1), (None, 0)], [])
    scene.show()
    assert scene.counts()[-1] == scene.counts("Küche")[-1] == (False, 0)


def test_editing_shapes_invents_no_events():
    scene = Scene(zones={"a": {"points": RIGHT_HALF}, "b": {"points": RIGHT_HALF}}, lines={"gate": {"points": GATE}})
    scene.walk(range(200, 420, 20))
    moved = Shapes(
        zones={"a": {"points": [[0.4, 0], [1, 0], [1, 1], [0.4, 1]]}}, lines={"gate": {"points": [[0.9, 0], [0.9, 1]]}}
    )
    scene.events = scene.places.set_shapes(scene.moment, moved)
    scene.walk([400] * 30)
    assert [(event["type"], event["zone"]) for event in scene.events] == [("leave", "b")]
    assert (list(scene.places.zones), scene.places.totals["gate"].entered) == (["a"], 1)


def test_a_mask_covers_only_boxes_anchored_in_it_and_within_its_sizes():
    places = Scene(masks={"street": {"points": RIGHT_HALF, "max_size": 0.04}}).places
    places.fit_to(WIDTH, HEIGHT)
    assert places.masked(standing(400))
    assert not places.masked(standing(200))
    assert not places.masked(standing(400, size=CAR))
    places.fit_to(2 * WIDTH, HEIGHT)
    assert not places.masked(standing(400))


def wander(seed):
    random = np.random.default_rng(seed)
    zones = {f"z{n}": {"points": random.random((5, 2)).tolist(), "anchor": ("foot", "centre")[n % 2]} for n in range(4)}
    scene = Scene(zones=zones, lines={"gate": {"points": GATE}, "short": {"points": random.random((2, 2)).tolist()}})
    x, y, size = 100, 300, np.array(PERSON, float)
    for dx, dy, growth in random.normal(0, (25, 25, 0.1), (150, 3)):
        x, y, size = np.clip(x + dx, 0, WIDTH), np.clip(y + dy, 0, HEIGHT), size * np.exp(growth)
        scene.show(standing(float(x), float(y), size.tolist()) if scene.frame else standing(100, 300))
    scene.wait(2)
    return scene, x


@given(st.integers(0, 10**6))
def test_any_walk_balances_its_visits_and_its_crossings(seed):
    scene, last_x = wander(seed)
    for name, presence in scene.places.zones.items():
        visits = [event["type"] for event in scene.events if event.get("zone") == name and "id" in event]
        assert visits == ["enter", "leave"] * (len(visits) // 2)
        assert presence == (False, 0)
    totals = scene.places.totals["gate"]
    assert totals.entered - totals.exited == totals.inside == (last_x > WIDTH / 2)


def test_skipping_distant_shapes_changes_no_event(monkeypatch):
    quick = [wander(seed)[0].events for seed in range(20)]
    move = Visitor.move

    def move_and_check_everything(visitor, box, moment):
        move(visitor, box, moment)
        visitor.travelled += 10_000

    monkeypatch.setattr(Visitor, "move", move_and_check_everything)
    assert [wander(seed)[0].events for seed in range(20)] == quick
