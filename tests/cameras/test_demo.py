import itertools

from edgetrack import Pipeline
from edgetrack.cameras import open_camera
from edgetrack.cameras.demo import LOOP_SECONDS, SHAPES


def test_a_frame_is_the_same_whichever_were_read_before_it():
    one, other = open_camera("demo", live=False), open_camera("demo", live=False)
    for t in (0, 2, 3):
        one.read(t)
    assert (one.read(5).picture.bgr() == other.read(5).picture.bgr()).all()


def test_the_pipeline_sees_its_story():
    camera, pipeline = open_camera("demo", live=False), Pipeline(shapes=SHAPES)
    events, next_t = [], 0.0
    while next_t < LOOP_SECONDS:
        new, state, next_t = pipeline.step(camera.read(next_t))
        events += new
    occupied = [event["occupied"] for event in events if event["type"] == "occupancy" and event["zone"] is None]
    assert [key for key, _ in itertools.groupby(occupied) if key].count(True) == 3
    assert [event["direction"] for event in events if event["type"] == "cross"][:2] == ["in", "out"]
    assert [round(event["dwell"]) for event in events if event["type"] == "leave"] in ([11], [12])
    assert any(event["still"] for event in events if event["type"] == "box")
    assert not state.objects
