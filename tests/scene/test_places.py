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
from edgetrack.settings.detection import ALL_LABELS, Detection
from edgetrack.settings.shapes import Shapes
from edgetrack.sighting import LABELS

WIDTH, HEIGHT, FPS, HOLD = 640, 480, 10, 1.5
PERSON, CAR = (40, 100), (220, 110)
RIGHT_HALF = [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]
GATE = [[0.5, 0], [0.5, 1]]


def standing(x, y=400, size=PERSON):
    return Box(x - size[0] / 2, y - size[1], *size)


class Scene:
    def __init__(self, totals=None, counts=ALL_LABELS, **shapes):
        self.places = Places(Shapes(**shapes), totals or {}, Detection(occupancy_hold=HOLD, labels=counts), LABELS)
        self.places.fit_to(WIDTH, HEIGHT)
        self.events, self.frame, self._origins = [], 0, {}

    @property
    def moment(self):
        return Moment(self.frame, self.frame / FPS, WIDTH, HEIGHT)

    def show(self, *boxes, origin=None, reason="hidden", known=True, sure_of_empty=True, **traits):
        """One frame. An object's id is its place in `boxes`, from 1; None is nobody. Who is gone is lost."""
        present = {number: box for number, box in enumerate(boxes, 1) if box}
        losses = dict.fromkeys(self._origins.keys() - present.keys(), reason)
        self._origins = {number: self._origins.get(number, origin or box) for number, box in present.items()}
        objects = [
            TrackedObject(n, box, 1, 0, 0, False, "kcf", self._origins[n])._replace(**traits)
            for n, box in present.items()
        ]
        self.events += self.places.update(self.moment, objects, losses, known=known, sure_of_empty=sure_of_empty)
        self.frame += 1

    def walk(self, xs, y=400, size=PERSON, **traits):
        for x in xs:
            self.show(standing(x, y, size), **traits)

    def drive(self, boxes, least=0.25):
        """It is tracked while at least this share of it is in the picture, and then it has left."""
        for box in boxes:
            if (visible := box.clipped(WIDTH, HEIGHT)).area >= least * box.area:
                self.show(visible)
        self.show(reason="left")

    def of(self, kind, *fields):
        return [tuple(event[field] for field in fields) for event in self.events if event["type"] == kind]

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
    assert places.masked(standing(400))
    assert not places.masked(standing(200))
    assert not places.masked(standing(400, size=CAR))
    places.fit_to(2 * WIDTH, HEIGHT)
    assert not places.masked(standing(400))


@pytest.mark.parametrize(
    ("labels", "label", "counted"),
    [(["person"], "person", True), (["person"], "animal", False), (["person"], None, False), (["unknown"], None, True)],
)
def test_only_listed_labels_count(labels, label, counted):
    scene = Scene(
        zones={"z": {"points": RIGHT_HALF, "labels": labels}}, lines={"l": {"points": GATE, "labels": labels}}
    )
    scene.walk(range(200, 440, 20), label=label)
    scene.show()
    assert scene.told("enter", "cross", "leave") == ["enter", "in", "leave"] * counted
    assert scene.counts()[0] == (True, 1)


def test_a_shape_with_no_labels_of_its_own_follows_the_whole_pictures():
    zones = {"plain": {"points": RIGHT_HALF}, "flap": {"points": RIGHT_HALF, "labels": ["animal"]}}
    scene = Scene(counts=["person"], zones=zones, lines={"gate": {"points": GATE}})
    scene.walk(range(200, 440, 20), label="animal")
    assert (scene.of("enter", "zone"), scene.told("cross"), scene.counts()) == ([("flap",)], [], [(False, 0)])


def test_an_object_named_after_it_entered_and_crossed_is_counted_once():
    only = {"labels": ["person"]}
    scene = Scene(zones={"z": {"points": RIGHT_HALF, **only}}, lines={"gate": {"points": GATE, **only}})
    scene.walk([*range(200, 440, 20), *[440] * 20])
    assert scene.told("enter", "cross") == []
    scene.walk([440] * 20, label="person")
    scene.show(reason="left")
    assert scene.told("enter", "cross", "leave") == ["enter", "in", "leave"]
    assert scene.of("leave", "label", "dwell") == [("person", pytest.approx(4.6))]


def test_so_is_one_named_when_its_visit_is_over():
    only = {"labels": ["person"]}
    scene = Scene(zones={"z": {"points": RIGHT_HALF, **only}}, lines={"gate": {"points": GATE, **only}})
    scene.walk([*range(200, 440, 20), *range(440, 100, -20)])
    scene.walk([100] * 5, label="person")
    assert scene.told("enter", "cross", "leave") == ["enter", "leave", "in", "out"]
    assert (scene.counts("z"), scene.places.totals["gate"]) == ([(False, 0)], (1, 1, 0))


@pytest.mark.parametrize(("reason", "events"), [("left", []), ("hidden", ["enter", "leave", "out"])])
def test_what_waits_for_a_label_outlives_a_post_but_not_leaving_the_picture(reason, events):
    only = {"labels": ["vehicle"]}
    scene = Scene(zones={"z": {"points": RIGHT_HALF, **only}}, lines={"gate": {"points": GATE, **only}})
    scene.walk(range(440, 0, -20))
    scene.show(reason=reason)
    scene.walk([40] * 5, label="vehicle")
    assert scene.told("enter", "leave", "cross") == events


def test_a_label_that_changes_ends_the_visit_and_moves_the_count():
    scene = with_zone(labels=["person", "unknown"])
    scene.walk([400] * 3)
    scene.walk([400] * 3, label="person")
    assert scene.places.labels == {"person": (True, 1), "animal": (False, 0), "vehicle": (False, 0)}
    scene.walk([400] * 20, label="animal")
    assert (scene.told("enter", "leave"), scene.of("leave", "reason")) == (["enter", "leave"], [("stopped",)])
    assert scene.places.labels == {"person": (False, 0), "animal": (True, 1), "vehicle": (False, 0)}
    scene.show(known=False)
    assert set(scene.places.labels.values()) == {(None, 0)}


@pytest.mark.parametrize("reason", ["left", "hidden", "absorbed", "merged", "camera", "stopped"])
def test_a_leave_says_why(reason):
    scene = with_zone()
    scene.walk([400, *range(400, 200, -20), *range(200, 400, 20)])
    scene.show(reason=reason)
    assert scene.of("leave", "reason") == [("left",), (reason,)]


def test_passing_through_is_no_visit_with_min_dwell():
    scene = with_zone(min_dwell=3)
    scene.walk([*range(200, 440, 20), *range(440, 200, -20)])
    assert (scene.told("enter", "leave"), scene.counts("Küche")) == ([], [(False, 0)])
    arrived = scene.moment.t + 0.6
    scene.walk([*range(200, 440, 20), *[440] * 44])
    scene.show()
    assert scene.of("enter", "t") == [(pytest.approx(arrived + 3, abs=0.11),)]
    assert scene.of("leave", "dwell") == [(pytest.approx(5),)]


def test_time_spent_just_outside_does_not_make_up_min_dwell():
    scene = with_zone(min_dwell=3)
    scene.walk([330] * 20 + [315] * 40 + [200] * 5)
    assert scene.told("enter", "leave") == []


def test_an_object_lost_before_its_size_settled_still_makes_its_visit():
    scene = with_zone(max_size=0.04)
    scene.walk([400] * 2)
    scene.show(reason="hidden")
    assert (scene.told("enter", "leave"), scene.of("leave", "reason")) == (["enter", "leave"], [("hidden",)])


@pytest.mark.parametrize("hold", [0, 6])
def test_a_zone_has_its_own_hold(hold):
    scene = with_zone(hold=hold)
    scene.walk([400] * 10)
    scene.wait(8)
    cleared = dict(scene.of("occupancy", "zone", "t"))
    assert cleared == pytest.approx({None: 1 + HOLD, "Küche": 1 + hold}, abs=0.11)


def test_a_zone_with_a_short_still_timeout_lets_go_alone_until_the_object_moves():
    scene = Scene(zones={"hall": {"points": RIGHT_HALF, "still_timeout": 5}, "room": {"points": RIGHT_HALF}})
    scene.walk([400] * 10)
    scene.walk([400] * 100, still=True)
    assert scene.of("leave", "zone", "t", "reason") == [("hall", 6, "absorbed")]
    assert (scene.places.zones, scene.places.presence) == ({"hall": (False, 0), "room": (True, 1)}, (True, 1))
    scene.walk([402])
    assert scene.of("enter", "zone") == [("hall",), ("room",), ("hall",)]


def test_tracking_is_told_of_timeouts_and_parking():
    zones = {
        "sofa": {"points": RIGHT_HALF, "still_timeout": 7200, "labels": ["person", "vehicle", "unknown"]},
        "hall": {"points": RIGHT_HALF, "still_timeout": 60},
        "drive": {"points": [[0, 0.5], [0.25, 0.5], [0.25, 1], [0, 1]], "labels": ["person", "vehicle"]},
    }
    rules = Scene(zones=zones).places
    assert [rules.still_timeout(standing(400), label) for label in (None, "animal")] == [7200, 60]
    assert rules.still_timeout(standing(100), "person") is None
    assert rules.parking_areas == (Box(0, 240, 160, 240),)
    assert [rules.is_parking(standing(x, size=CAR)) for x in (110, 400)] == [True, False]


def test_a_parked_car_counts_in_the_driveway_alone_and_leaves_when_it_drives_off():
    scene = Scene(zones={"drive": {"points": RIGHT_HALF, "labels": ["vehicle"]}, "yard": {"points": RIGHT_HALF}})
    scene.walk([480] * 50, size=CAR, label="vehicle", still=True, parked=True)
    assert scene.of("enter", "zone", "parked") == [("drive", True)]
    assert (scene.places.presence, scene.places.zones["yard"], scene.places.labels["vehicle"]) == ((False, 0),) * 3
    scene.walk(range(480, 120, -20), size=CAR, label="vehicle")
    assert scene.of("enter", "zone", "parked") == [("drive", True), ("yard", False)]
    assert scene.of("leave", "zone", "reason") == [("drive", "left"), ("yard", "left")]
    assert scene.places.presence == scene.places.labels["vehicle"] == (True, 1)


def test_a_car_that_parks_stays_in_the_driveway_alone():
    scene = Scene(zones={"drive": {"points": RIGHT_HALF, "labels": ["vehicle"]}, "yard": {"points": RIGHT_HALF}})
    scene.walk(range(120, 480, 20), size=CAR, label="vehicle")
    scene.walk([480] * 50, size=CAR, label="vehicle", still=True, parked=True)
    assert scene.of("leave", "zone", "reason") == [("yard", "absorbed")]
    assert (scene.places.presence, scene.places.zones["drive"]) == ((False, 0), (True, 1))


@pytest.mark.parametrize("anchor", ["foot", "centre"])
@pytest.mark.parametrize("place", [0.01, 0.04, 0.5, 0.96, 0.99])
@pytest.mark.parametrize(("dx", "dy"), [(0, 12), (0, -12), (30, 0), (-30, 0)])
def test_a_line_near_the_border_counts_each_way(anchor, place, dx, dy):
    scene = with_line([[1, place], [0, place]] if dy else [[place, 0], [place, 1]], anchor=anchor)
    scene.drive(Box.around(320 + n * dx, 240 + n * dy, *CAR) for n in range(-40, 40))
    assert scene.told("cross") == ["in" if dx + dy > 0 else "out"]


def test_sitting_at_the_border_or_walking_along_it_crosses_no_line_there():
    scene = with_line([[0, 0.95], [1, 0.95]], anchor="centre")
    for n in range(60):
        scene.show(Box(100 + 8 * max(n - 20, 0), 300 + n % 3, 120, 180 - n % 3))
    scene.show(reason="left")
    assert scene.told("cross") == []


@pytest.mark.parametrize("speed", [4, 12, 60])
@pytest.mark.parametrize(("limit", "counted"), [({"min_size": 0.04}, CAR), ({"max_size": 0.04}, PERSON)])
@pytest.mark.parametrize("size", [PERSON, CAR])
def test_size_limits_wait_for_the_whole_object_on_its_way_in_and_out(speed, limit, counted, size):
    zones = {"in": {"points": RIGHT_HALF, **limit}, "out": {"points": [[0, 0], [0.2, 0], [0.2, 1], [0, 1]], **limit}}
    scene = Scene(zones=zones, lines={f"at {x}": {"points": [[x, 0], [x, 1]], **limit} for x in (0.04, 0.96)})
    scene.drive((standing(x, size=size) for x in range(WIDTH + 120, -120, -speed)), least=0.1)
    assert sorted(scene.told("enter", "cross")) == ["enter", "enter", "out", "out"] * (size == counted)


def test_someone_who_stays_cut_by_the_border_is_judged_by_what_is_seen():
    scene = with_zone(max_size=0.04)
    scene.walk([400] * 20, y=HEIGHT)
    assert scene.told("enter") == ["enter"]


def test_growing_later_does_not_make_an_old_crossing_count():
    scene = with_line(min_size=0.04)
    scene.walk(range(200, 440, 20))
    scene.walk([440] * 10, size=CAR)
    assert scene.told("cross") == []


@pytest.mark.parametrize("reports", [1, 2, 3])
@pytest.mark.parametrize("limit", [{}, {"max_size": 0.04}])
def test_a_fast_object_is_counted_from_its_origin(reports, limit):
    strip = [[0.25, 0], [0.3, 0], [0.3, 1], [0.25, 1]]
    scene = Scene(zones={"strip": {"points": strip, **limit}}, lines={"gate": {"points": GATE, **limit}})
    for x in (400, 500, 600)[:reports]:
        scene.show(standing(x), origin=standing(60))
    scene.show(reason="left")
    assert sorted(scene.told("enter", "leave", "cross")) == ["enter", "in", "leave"]


def wander(seed, named_at=0):
    """A random walk among random shapes, which count only people."""
    random = np.random.default_rng(seed)
    zones = {f"z{n}": {"points": random.random((5, 2)).tolist(), "anchor": ("foot", "centre")[n % 2]} for n in range(4)}
    lines = {"gate": {"points": GATE}, "short": {"points": random.random((2, 2)).tolist()}}
    scene = Scene(counts=["person"], zones=zones, lines=lines)
    x, y, size = 100, 300, np.array(PERSON, float)
    for dx, dy, growth in random.normal(0, (25, 25, 0.1), (150, 3)):
        x, y, size = np.clip(x + dx, 0, WIDTH), np.clip(y + dy, 0, HEIGHT), size * np.exp(growth)
        box = standing(float(x), float(y), size.tolist()) if scene.frame else standing(100, 300)
        scene.show(box, label="person" if scene.frame >= named_at else None)
    scene.wait(2)
    return scene, x


@given(st.integers(0, 10**6), st.integers(1, 149))
def test_however_late_the_label_comes_the_counts_are_the_same(seed, named_at):
    early, late = wander(seed)[0], wander(seed, named_at)[0]
    assert late.places.totals == early.places.totals
    for kind in ("enter", "leave"):
        assert sorted(late.of(kind, "zone")) == sorted(early.of(kind, "zone"))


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

    def move_and_check_everything(visitor, seen, moment):
        move(visitor, seen, moment)
        visitor.travelled += 10_000

    monkeypatch.setattr(Visitor, "move", move_and_check_everything)
    assert [wander(seed)[0].events for seed in range(20)] == quick
