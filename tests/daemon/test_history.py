"""What a running daemon keeps of its visitors."""

import io
import json
import sqlite3
import zipfile
from contextlib import closing

import av
import cv2
import numpy as np
import pytest

from edgetrack.journal.history import HistoryReader, VisitFilter
from tests.harness import wait_until
from tests.harness.stage import OFF_RIGHT


@pytest.mark.parametrize("days", [30, 0])
def test_by_default_a_visit_is_a_row_and_no_picture(start_sensor, stage, heard, journal, cli, config, days):
    daemon = start_sensor(history__days=days, mqtt__box_rate=0)
    heard.wait_for("available", "online")
    stage.walk_to(OFF_RIGHT)
    heard.wait_for("lost")
    daemon.stop()
    visits = list(map(json.loads, cli("history", "--config", config, "--format", "json").stdout.splitlines()))
    assert len(visits) == bool(days)
    for visit in visits:
        lost = heard.events("lost")[0]
        assert (visit["duration"], visit["reason"]) == (pytest.approx(lost["duration"], abs=0.01), lost["reason"])
        assert (visit["zones"], visit["crossings"][0]["direction"]) == (["Küche / diner"], "in")
        assert len(visit["path"]) > 3
        assert visit["path"][0][0] < 0.4 < 0.7 < visit["path"][-1][0]
    with closing(sqlite3.connect(journal)) as connection:
        for table in ("pictures", "clips", "open_visits"):
            assert not connection.execute(f"SELECT * FROM {table}").fetchall()


def test_a_picture_and_a_clip_that_replays_and_has_nothing_from_a_pause(
    start_sensor, stage, heard, journal, cli, tmp_path
):
    start_sensor(history__pictures=True, history__clips=True)
    heard.wait_for("available", "online")
    first_frame = len(stage.sent_at)
    wait_until(lambda: len(stage.sent_at) > first_frame + 30)
    stage.walk_to(0.6)
    heard.wait_for("enter")
    assert heard.command("pause", "ON")["ok"]
    stage.is_covered = True
    history = HistoryReader(journal)
    (visit,) = wait_until(lambda: [row for row in history.visits(VisitFilter()) if row["has_clip"]])
    picture = cv2.imdecode(np.frombuffer(history.picture(visit["number"]), np.uint8), cv2.IMREAD_COLOR)
    assert picture.shape == (160, 160, 3)
    assert (picture[..., 0] < 100).mean() > 0.1  # the visitor is dark, and the room is not

    zipfile.ZipFile(io.BytesIO(history.clip(visit["number"]))).extractall(tmp_path / "clip")
    with av.open(tmp_path / "clip/clip.mp4") as video:
        assert all(frame.to_ndarray(format="gray").mean() > 100 for frame in video.decode(video=0))
    replayed = cli("replay", "clip/clip.mp4", "--config", "clip/edgetrack.toml", name=None).stdout.splitlines()
    story = [event for event in map(json.loads, replayed) if event["type"] in ("found", "cross", "enter")]
    assert [event["type"] for event in story] == ["found", "cross", "enter"]
    assert story[0]["t"] > 1.5


def test_replay_uses_the_sensitivity_in_force_and_says_so(sensor, heard, cli, config, visit):
    assert heard.command("sensitivity", 61)["ok"]
    assert "changed on the sensor" in cli("replay", visit, "--config", config).stderr
