"""Events become visits, and visits become tables."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgetrack.events import Moment, TrackedObject
from edgetrack.geometry import Box
from edgetrack.journal.tables import VISIT_COLUMNS, as_row, write_csv, write_json, write_text
from edgetrack.journal.visits import MAX_PATH_POINTS, Visit, VisitBuilder

CAMERA = {"type": "camera", "width": 200, "height": 100}


def event(kind, t, x, object_id=1, **fields):
    seen = TrackedObject(object_id, box := Box(x, 40, 20, 40), 1, 0, 0, False, "detection", box)
    return Moment(0, t, 200, 100).object_event(kind, seen) | fields


def test_a_visit_has_what_its_events_told():
    builder = VisitBuilder()
    story = [
        event("found", 1, 0),
        event("found", 1, 100, object_id=2),
        event("identified", 2, 40, label="animal", detail="dog"),
        event("enter", 2, 40, zone="porch"),
        event("cross", 3, 80, line="gate", direction="in"),
        event("enter", 4, 40, zone="porch"),
    ]
    assert builder.add([CAMERA, *story]) == []
    (visit,) = builder.add([event("lost", 5.5, 42, reason="hidden")])
    assert (visit.t, visit.duration, visit.label, visit.detail, visit.reason) == (1, 4.5, "animal", "dog", "hidden")
    assert (visit.zones, visit.crossings) == (["porch"], [("gate", "in", 2)])
    assert [x for x, _ in visit.path] == [0.05, 0.25, 0.45, 0.25, 0.26]
    assert visit.bounds == (0, 0.4, 0.5, 0.8)
    assert list(builder.open) == [2]

    text, lines = io.StringIO(), io.StringIO()
    write_text([as_row(visit)], ("id", "label", "zones", "crossings"), text)
    write_json([as_row(visit)], lines)
    assert text.getvalue().split() == ["id", "label", "zones", "crossings", "1", "animal", "porch", "gate", "in"]
    assert json.loads(lines.getvalue())["crossings"] == [{"line": "gate", "direction": "in", "after": 2}]


@given(st.lists(st.integers(0, 180), min_size=1, max_size=20), st.integers(1, 50))
def test_a_path_is_short_keeps_its_ends_and_lies_within_the_bounds(places, rounds):
    boxes = [event("box", t, x) for t, x in enumerate(places * rounds)]
    story = [CAMERA, boxes[0] | {"type": "found"}, *boxes, boxes[-1] | {"type": "lost", "reason": "left"}]
    (visit,) = VisitBuilder().add(story)
    assert len(visit.path) <= MAX_PATH_POINTS
    assert (visit.path[0][0], visit.path[-1][0]) == (boxes[0]["cx"], boxes[-1]["cx"])
    assert visit.bounds[::2] == pytest.approx((min(places) / 200, max(places) / 200 + 0.1))


@pytest.mark.parametrize(
    ("name", "cell"),
    [(name, name) for name in ('Küche, "new"', "market 2", "門", "/clips/a.mp4", "./a.mp4")]
    + [(name, f"'{name}") for name in ("=1+1", "+x", "-x", "@x", " =x", "007", "1-2", ".5", "TRUE", "May 2")]
    + [("a;=1+1", "a;'=1+1")],
)
def test_names_stay_text_in_a_spreadsheet(name, cell):
    file = io.StringIO()
    write_csv([as_row(Visit(7, 0, duration=1.25, zones=[name])), {"file": name}], ("file", *VISIT_COLUMNS), file)
    visit, empty = csv.DictReader(io.StringIO(file.getvalue()))
    assert (visit["id"], visit["duration"], visit["zones"]) == ("7", "1.2", cell)
    assert (empty["file"], empty["id"]) == (cell, "")
