"""`edgetrack replay` on several recordings, and what it writes."""

import csv
import io
import json
import os
import shutil
import signal
from pathlib import Path

import av
import cv2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgetrack.replay.activity import Span, widened
from edgetrack.replay.interpolation import Interpolator
from edgetrack.replay.recordings import find_recordings
from tests.harness import assert_paired, wait_until
from tests.harness.stage import FPS, HEIGHT, PERSON, WIDTH, picture
from tests.harness.videos import H264, ffmpeg

GATE = "lines.gate.points=[[0.55,0],[0.55,1]]"
AWAY = -1.0


def film(path, places, options=H264):
    """A frame for each place of the visitor."""
    path.parent.mkdir(parents=True, exist_ok=True)
    raw = f"-f rawvideo -pix_fmt bgr24 -s {WIDTH}x{HEIGHT} -r {FPS} -i -"
    ffmpeg(*raw.split(), *options.split(), f"file:{path}", feed=b"".join(picture(x).tobytes() for x in places))
    return path


def crossing(wait_s=2):
    return [AWAY] * (wait_s * FPS) + [-0.06 + step * 0.02 for step in range(4 * FPS)]


def events_of(result, kind=None):
    return [event for event in map(json.loads, result.stdout.splitlines()) if kind in (None, event["type"])]


def rows_of(text):
    assert text[0] == "\ufeff"
    return list(csv.DictReader(io.StringIO(text[1:])))


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    """As a trail camera leaves it."""
    folder = tmp_path_factory.mktemp("replay") / "card"
    film(folder / "clip10.MP4", crossing(), f"{H264} -metadata creation_time=2025-06-01T21:30:00Z")
    film(folder / "clip9.mkv", [AWAY] * FPS)
    film(folder / "day2" / "clip9.mkv", crossing())
    cv2.imwrite(str(folder / "photo.jpg"), picture(0.5))
    for name in ("notes.txt", "._clip9.mkv"):
        (folder / name).write_text("no video")
    return folder


def test_a_folder_gives_each_videos_own_events_in_order_on_any_number_of_cores(cli, card):
    one, three = (cli("replay", card, "--jobs", jobs) for jobs in (1, 3))
    assert (one.returncode, one.stdout) == (0, three.stdout)
    files = [card / name for name in ("clip9.mkv", "clip10.MP4", "day2/clip9.mkv")]
    assert events_of(one) == [{"file": str(file), **e} for file in files for e in events_of(cli("replay", file))]
    assert "3 files." in one.stderr
    assert all(line.startswith(str(card)) for line in cli("replay", card, "--format", "text").stdout.splitlines())


def test_csv_has_a_row_for_each_visit_and_for_a_clip_with_none_but_not_for_a_bad_one(cli, card, tmp_path):
    (tmp_path / "bad.mp4").write_text("no video")
    result = cli("replay", "bad.mp4", card, "absent.avi", "--format", "csv", "--set", GATE, env={"TZ": "UTC-2"})
    assert result.returncode == 2
    first, second, summary = result.stderr.splitlines()
    assert ("bad.mp4" in first, "absent.avi" in second, "of which 2 failed" in summary) == (True, True, True)
    empty, timed, untimed = rows_of(result.stdout)
    assert (empty["file"], empty["id"]) == (str(card / "clip9.mkv"), "")
    assert (timed["id"], timed["crossings"]) == (untimed["id"], untimed["crossings"]) == ("1", "gate in")
    assert timed["time"].startswith("2025-06-01 23:30:0")
    assert int(timed["time"][-1]) == pytest.approx(float(timed["t"]), abs=1)
    assert untimed["time"] == ""


def test_mot_has_a_box_on_the_visitor_in_every_frame(cli, tmp_path):
    places = crossing()[:-19]  # it ends with the visitor in view
    film(tmp_path / "v.mp4", places)
    rows = [
        [float(cell) for cell in row] for row in csv.reader(cli("replay", "v.mp4", "--format", "mot").stdout.split())
    ]
    assert [row[0] for row in rows] == list(range(int(rows[0][0]), len(places) + 1))
    assert len(rows) > FPS
    for frame, object_id, left, _, width, _, _, *unused in rows:
        assert (object_id, unused) == (1, [-1, -1, -1])
        assert left - 1 + width / 2 == pytest.approx(places[int(frame) - 1] * WIDTH, abs=PERSON[0])
    boxes = events_of(cli("replay", "v.mp4", "--every-frame"), "box")
    assert [[box["frame"] + 1, box["id"], box["x"] + 1, box["y"] + 1] for box in boxes] == [row[:4] for row in rows]
    plain = events_of(cli("replay", "v.mp4"), "box")
    assert [box for box in boxes if box["tracker"] != "interpolated"][: len(plain)] == plain


def test_a_box_moves_evenly_between_looks_and_waits_for_its_loss():
    def box(object_id, frame, x):
        return {"type": "box", "frame": frame, "id": object_id, "x": x, "y": 0, "w": 9, "h": 9, "cx": 0, "cy": 0}

    interpolator = Interpolator()
    interpolator.fill([box(1, 0, 0), box(2, 0, 50)])
    interpolator.skip(1, 0.1)
    interpolator.skip(2, 0.2)
    filled = [(e["frame"], e["id"], e["x"]) for e in interpolator.fill([box(1, 3, 30), box(3, 3, 90)])]
    assert filled == [(1, 1, 10), (1, 2, 50), (2, 1, 20), (2, 2, 50), (3, 1, 30), (3, 3, 90)]


def test_each_video_gets_files_of_its_own_which_a_second_run_does_not_read(cli, card, tmp_path):
    shutil.copytree(card, tmp_path / "card")
    for _ in range(2):
        result = cli("replay", "card", "--format", "mot", "--results", "card/out", "--output", "card/out")
        assert (result.returncode, result.stdout) == (0, "")
    out = tmp_path / "card/out"
    assert {str(path.relative_to(out)) for path in out.rglob("*.*")} == {
        f"{stem}.{suffix}" for stem in ("clip9", "clip10", "day2/clip9") for suffix in ("txt", "mp4")
    }
    assert (out / "clip10.txt").read_text() == cli("replay", "card/clip10.MP4", "--format", "mot").stdout != ""


@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "a.mp4", "a.avi", "a.mp4.avi"]), min_size=1, max_size=2), min_size=1)
)
def test_no_two_recordings_share_a_name_for_their_files(paths):
    names = ["/".join(["absent", *parts]) for parts in paths]
    recordings = find_recordings(names, [])
    assert [str(recording.path) for recording in recordings] == list(dict.fromkeys(names))
    assert len({recording.stem for recording in recordings}) == len(recordings)


def packets_of(path, kind):
    with av.open(str(path)) as container:
        return [bytes(packet) for packet in container.demux(**{kind: 0}) if packet.size]


def test_cutting_copies_each_visit_with_its_sound_and_leaves_out_the_rest(cli, tmp_path):
    options = f"-f lavfi -i sine -shortest {H264} -sc_threshold 0 -metadata creation_time=2025-06-01T21:30:00Z"
    video = film(tmp_path / "v.mp4", crossing(5) + crossing(12) + [AWAY] * 2 * FPS, options)
    result = cli("replay", video, "--cut", "parts")
    parts = sorted((tmp_path / "parts").iterdir())
    assert len(parts) == len(events_of(result, "found")) == 2
    whole = packets_of(video, "video")
    for part, found, lost in zip(parts, events_of(result, "found"), events_of(result, "lost"), strict=True):
        start_s, packets = int(part.stem[-3:-1]), packets_of(part, "video")
        assert found["t"] - 3 <= start_s <= found["t"] - 2
        assert packets == whole[start_s * FPS : lost["frame"] + 2 * FPS + 1]
        assert packets_of(part, "audio")
        with av.open(str(part)) as container:
            assert container.metadata["creation_time"].startswith(f"2025-06-01T21:30:{start_s:02}")
            assert next(container.decode(video=0)).time == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize("name", ["v.ts", "v.avi", "v.h264", "v.y4m", "g711.mp4", "v.rec"])
def test_what_is_cut_from_any_kind_of_file_plays(cli, tmp_path, name):
    g711 = f"-f lavfi -i sine=r=8000 -shortest {H264} -c:a pcm_alaw -f mov"
    options = {"v.y4m": "-pix_fmt yuv420p", "v.rec": f"{H264} -f mpegts", "g711.mp4": g711}.get(name, H264)
    assert cli("replay", film(tmp_path / name, crossing(5), options), "--cut", "parts").returncode == 0
    (part,) = (tmp_path / "parts").iterdir()
    with av.open(str(part)) as container:
        assert 5 * FPS <= sum(1 for _ in container.decode(video=0)) < 8 * FPS


@given(st.sets(st.integers(0, 300)), st.sets(st.integers(1, 300)), st.integers(0, 30))
def test_the_parts_start_on_keyframes_hold_all_activity_and_never_overlap(ends, keyframes, margin):
    ends, keyframes = sorted(ends), [0, *sorted(keyframes)]
    spans = list(map(Span, ends[::2], ends[1::2]))
    parts = widened(spans, keyframes, margin)
    frames = [frame for part in parts for frame in range(part.first, part.last + 1)]
    assert frames == sorted(set(frames))
    assert all(part.first in keyframes for part in parts)
    assert {f for first, last in spans for f in range(max(first - margin, 0), last + margin + 1)} <= set(frames)


@pytest.mark.parametrize("name", ["v.mp4", "v.h264"])  # the second does not say how long it is
def test_reading_twice_finds_a_subject_that_is_there_from_the_start_sooner(cli, tmp_path, name):
    film(tmp_path / name, [0.2 + step * 0.012 for step in range(3 * FPS)])
    once, twice = (events_of(cli("replay", name, *flags), "found") for flags in ([], ["--read-twice"]))
    assert len(twice) == 1
    assert twice[0]["t"] < min([1.0, *(found["t"] for found in once)])
    assert twice[0]["h"] == pytest.approx(PERSON[1], rel=0.2)


def test_set_takes_numbers_text_and_lists_and_wins_over_the_config_and_variables(cli, visit, tmp_path):
    (tmp_path / "c.toml").write_text("[lines.gate]\npoints=[[0,0.01],[1,0.01]]")
    changes = ["--set", GATE, "--set", "lines.gate.anchor=centre", "--set", "detection.min_size=0.002"]
    result = cli("replay", visit, "-c", "c.toml", *changes, detection__min_size=0.9)
    assert len(events_of(result, "cross")) == 1


def test_a_config_brings_what_was_drawn_on_its_sensor_and_says_so(cli, visit, tmp_path):
    (tmp_path / "c.toml").touch()
    (tmp_path / "state").mkdir()
    stored = json.dumps({"version": 1, "changes": {"lines": {"drawn": {"points": [[0.5, 0], [0.5, 1]]}}}})
    (tmp_path / "state/test.json").write_text(stored)
    result = cli("replay", visit, "--config", "c.toml")
    assert [event["line"] for event in events_of(result, "cross")] == ["drawn"]
    assert "changed on the sensor" in result.stderr
    assert not events_of(cli("replay", visit), "cross")
    assert [path.read_text() for path in (tmp_path / "state").iterdir()] == [stored]


def workers_of(replay):
    pid = replay.process.pid
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


@pytest.fixture
def held_up(start_daemon, card, tmp_path):
    """A replay of two recordings. The first is a pipe, which has given its visitor and waits for more."""
    os.mkfifo(tmp_path / "pipe.y4m")
    video = film(tmp_path / "source.y4m", crossing()[:-15], "-pix_fmt yuv420p").read_bytes()
    replay = start_daemon("replay", "pipe.y4m", card / "clip10.MP4", "--jobs", 1)
    with (tmp_path / "pipe.y4m").open("wb") as pipe:
        pipe.write(video)
        pipe.flush()
        wait_until(lambda: replay.events("found"))
        yield replay, pipe


def test_a_crash_costs_only_its_own_recording(held_up):
    replay, _ = held_up
    os.kill(*workers_of(replay), signal.SIGKILL)
    assert replay.wait() == 1
    assert "pipe.y4m was not finished" in replay.log
    assert Path(replay.events("lost")[-1]["file"]).name == "clip10.MP4"


def test_an_interruption_closes_the_tracks_and_starts_no_more(held_up):
    replay, pipe = held_up
    replay.process.send_signal(signal.SIGINT)
    pipe.close()
    assert replay.wait() == 130
    assert_paired(replay.events())
    assert {event["file"] for event in replay.events()} == {"pipe.y4m"}
