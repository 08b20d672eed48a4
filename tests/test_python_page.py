import re

import cv2

from tests.harness import CHECKOUT
from tests.scene.stage import RED, Actor, Stage, person


def test_the_example_counts_a_walker(tmp_path, monkeypatch):
    stage = Stage([Actor(person(RED), [(2, -35, 110), (7, 330, 110)])])
    video = cv2.VideoWriter(str(tmp_path / "porch.mp4"), cv2.VideoWriter_fourcc(*"mp4v"), 10, stage.size)
    for index in range(60):
        video.write(stage.image(index / 10))
    video.release()
    monkeypatch.chdir(tmp_path)
    events = []
    exec(
        re.search(r"```python\n(.*?)```", (CHECKOUT / "docs/python.md").read_text(), re.S)[1], {"print": events.append}
    )
    assert [event["type"] for event in events if event["type"] in ("found", "cross", "lost")] == [
        "found",
        "cross",
        "lost",
    ]
