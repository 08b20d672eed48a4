from edgetrack.outputs.text import Narrator


def test_a_visit_is_told_with_its_label_its_size_and_its_time():
    where = {"id": 3, "x": 10, "y": 20, "w": 30, "h": 40, "label": "animal", "still": False}
    events = [
        where | {"type": "found", "t": 2.0, "label": None},
        where | {"type": "identified", "t": 2.5, "score": 0.9, "detail": "dog"},
        where | {"type": "box", "t": 4.5, "still": True},
        where | {"type": "leave", "t": 5.0, "zone": "{porch}", "dwell": 1.0, "reason": "hidden"},
        where | {"type": "lost", "t": 5.0, "duration": 3.0, "reason": "hidden"},
        where | {"type": "found", "t": 8.0},
        where | {"type": "box", "t": 8.0},
    ]
    assert [" ".join(sentence.split()) for sentence in Narrator().sentences(events)] == [
        "2.0 s found #3 at 10,20 size 30x40",
        "2.5 s identified #3 animal (dog), score 0.90",
        "4.5 s box #3 animal at 10,20 size 30x40, 2.5 s in view, still",
        "5.0 s leave #3 animal out of {porch} after 1.0 s: hidden",
        "5.0 s lost #3 animal after 3.0 s: hidden",
        "8.0 s found #3 animal at 10,20 size 30x40",
        "8.0 s box #3 animal at 10,20 size 30x40, 0.0 s in view",
    ]
