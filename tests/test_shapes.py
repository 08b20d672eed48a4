import re
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from edgetrack.settings.shapes import MAX_SHAPES, Shapes, slug, topic_segment

TRIANGLE = {"points": [[0, 0], [1, 0], [0.5, 1]]}
names = st.text(min_size=1, max_size=20).filter(lambda name: name.isprintable() and name.strip())


@pytest.mark.parametrize(
    ("kind", "shapes", "key", "message"),
    [
        ("zones", {"a": {"points": [[0, 0], [1, 1]]}}, "zones.a.points", "at least 3 points"),
        ("zones", {"a": {"points": [[10, 20], [600, 20], [300, 400]]}}, "zones.a.points", "divide pixels"),
        ("masks", {"a": {"points": [[0, 0], [0.5, 0.5], [1, 1]]}}, "masks.a.points", "no inside"),
        ("masks", {"a": {"points": [[0.2, 0.2]] * 3}}, "masks.a.points", "no inside"),
        ("lines", {"a": TRIANGLE}, "lines.a.points", "exactly 2"),
        ("lines", {"a": {"points": [[0.5, 0.5]] * 2}}, "lines.a.points", "must differ"),
        ("zones", {"a": TRIANGLE | {"min_size": 0.5, "max_size": 0.1}}, "zones.a", "less than max_size"),
        ("zones", {"a": TRIANGLE | {"anchor": "head"}}, "zones.a.anchor", "'foot' or 'centre'"),
        ("zones", {"front door": TRIANGLE, "Front-Door": TRIANGLE}, "zones", "'front door' and 'Front-Door'"),
        ("zones", {"a": TRIANGLE | {"labels": []}}, "zones.a.labels", "at least one of person"),
        ("zones", {"a": TRIANGLE | {"labels": ["cat"]}}, "zones.a.labels.0", "'animal'"),
        ("zones", {"a": TRIANGLE | {"hold": -1}}, "zones.a.hold", "greater than or equal to 0"),
        ("masks", {"a": TRIANGLE | {"labels": ["person"]}}, "masks.a.labels", "not permitted"),
        ("zones", {"a\nb": TRIANGLE}, "zones", "printable"),
        ("zones", {" ": TRIANGLE}, "zones", "printable"),
        ("zones", {f"z{n}": TRIANGLE for n in range(MAX_SHAPES + 1)}, "zones", "at most 200"),
    ],
)
def test_a_bad_shape_is_an_error_at_its_key(kind, shapes, key, message):
    with pytest.raises(ValidationError) as caught:
        Shapes(**{kind: shapes})
    (error,) = caught.value.errors()
    assert ".".join(map(str, error["loc"])) == key
    assert message in error["msg"]


def test_names_stay_readable():
    assert [topic_segment(name) for name in ("Küche", "front door", "in/out #2")] == [
        "Küche",
        "front door",
        "in_out _2",
    ]
    assert [slug(name) for name in ("Küche", "front door", "Straße")] == ["kuche", "front_door", "strasse"]
    assert slug("厨房") != slug("客厅")


@given(names)
def test_any_name_makes_an_id_a_topic_level_and_toml(name):
    assert re.fullmatch(r"[a-z0-9_]+", slug(name))
    assert not set(topic_segment(name)) & set("/+#")
    assert slug(topic_segment(name)) == slug(name)  # so distinct ids mean distinct topics
    keys = {"anchor": "centre", "min_size": 1e-5, "labels": ["unknown", "person"], "hold": 0, "still_timeout": 60}
    shapes = Shapes(zones={name: TRIANGLE | keys}, masks={name: TRIANGLE})
    assert Shapes(**tomllib.loads(shapes.to_toml())) == shapes
