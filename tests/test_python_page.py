"""The examples in the docs run, and pass mypy as a user has it."""

import re
import subprocess
import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from tests.harness import CHECKOUT
from tests.harness.stage import FLOOR, FPS, HEIGHT, PERSON, ROOM, WIDTH, picture


def examples(page):
    return re.findall(r"```python\n(.*?)```", (CHECKOUT / page).read_text(), re.S)


def find_the_visitor(image, **_):
    """Answers as an Ultralytics model does."""
    columns = np.flatnonzero(cv2.absdiff(image, ROOM)[FLOOR - PERSON[1] : FLOOR].mean((0, 2)) > 40)
    rows = [[columns[0], FLOOR - PERSON[1], columns[-1] + 1, FLOOR, 0.9, 0]] if len(columns) else []
    return [SimpleNamespace(boxes=SimpleNamespace(data=np.array(rows)))]


@pytest.fixture
def printed_by(tmp_path, monkeypatch):
    video = cv2.VideoWriter(str(tmp_path / "porch.mp4"), cv2.VideoWriter_fourcc(*"mp4v"), FPS, (WIDTH, HEIGHT))
    for index in range(6 * FPS):
        video.write(picture(index * 0.02 - 0.7))
    video.release()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setitem(sys.modules, "ultralytics", SimpleNamespace(YOLO=lambda name: find_the_visitor))

    def run(page, number):
        lines = []
        exec(examples(page)[number], {"print": lambda *values: lines.append(values)})
        return lines

    return run


def test_watch_counts_a_walker(printed_by):
    assert [direction for _, _, direction in printed_by("docs/python.md", 0)] == ["in"]


def test_the_pipeline_counts_a_walker(printed_by):
    story = ["found", "cross", "lost"]
    assert [event["type"] for (event,) in printed_by("docs/python.md", 1) if event["type"] in story] == story


def test_a_detectors_boxes_count_a_walker(printed_by):
    assert printed_by("docs/python.md", 2) == [(1,)]


def test_the_examples_pass_plain_mypy(tmp_path):
    pytest.importorskip("mypy")
    for page in ("python", "trackers"):
        for number, example in enumerate(examples(f"docs/{page}.md")):
            (tmp_path / f"{page}_{number}.py").write_text(example)
    (tmp_path / "edgetrack").symlink_to(CHECKOUT / "edgetrack")
    # As for an installed package, faults inside it are not reported.
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", *tmp_path.glob("*.py")]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
