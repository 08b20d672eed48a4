import json
from collections import Counter

import numpy as np
import pytest

PETS_MIDDLE = 384


def annotated_crossings(path, line_x):
    totals, rows = Counter(), np.loadtxt(path, delimiter=",")
    for person in np.unique(rows[:, 1]):
        _, _, left, _, width = rows[rows[:, 1] == person, :5].T
        steps = np.diff(np.sign(left + width / 2 - line_x))
        totals.update({"in": int((steps > 0).sum()), "out": int((steps < 0).sum())})
    return totals


def test_totals_on_pets_are_within_a_tenth_of_the_annotated_ones(shared, cli, tmp_path):
    clip = shared / "footage/scenes/pets09-s2l1"
    (tmp_path / "line.toml").write_text("[lines.middle]\npoints = [[0.5, 0.0], [0.5, 1.0]]\n")
    replayed = cli("replay", clip / "video.mp4", "--config", "line.toml")
    assert replayed.returncode == 0, replayed.stderr
    events = map(json.loads, replayed.stdout.splitlines())
    counted = Counter(event["direction"] for event in events if event["type"] == "cross")
    assert dict(counted) == pytest.approx(dict(annotated_crossings(clip / "gt.txt", PETS_MIDDLE)), rel=0.1)
