import csv
import io
import json
import socket
import tomllib
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from urllib.parse import urlsplit

import numpy as np
import pytest

from edgetrack.cameras import open_camera
from edgetrack.commands import SetSensitivity
from edgetrack.errors import EdgetrackError
from edgetrack.events import State, Step
from edgetrack.picture import Frame, Picture
from edgetrack.settings.shapes import Shapes
from edgetrack.web import SetupPage
from tests.harness import PATIENCE, wait_until
from tests.harness.stage import OFF_RIGHT
from tests.harness.videos import frames_of
from tests.web.client import JSON, ask

GATE = {"lines": {"gate": {"points": [[0.2, 0], [0.2, 1]]}}}
ROUTES = ["GET /", "GET /static/main.js", "GET /api/view", "GET /api/shapes", "GET /api/clip", "GET /nothing"]
ROUTES += ["PUT /api/shapes", "POST /api/controls", "GET /api/history", "GET /api/history.csv"]
ROUTES += ["GET /api/history/1/picture", "GET /api/history/1/clip", "DELETE /api/history", "DELETE /api/history/1"]


def new_page(submit, port=0):
    return SetupPage(
        host="127.0.0.1",
        port=port,
        token="s3cret",
        name="hall",
        shapes=Shapes,
        submit=submit,
        status=dict,
        settings_toml=str,
        history=None,
        unsaved=lambda: None,
    )


@pytest.fixture
def page():
    commands = []
    with closing(new_page(commands.append)) as page:
        page.commands = commands
        yield page


@pytest.mark.parametrize("token", ["", "s3cre", "s3cret2", "%C3%BC"])
def test_every_request_needs_the_token(page, token):
    for route in ROUTES:
        reply = ask(page.url.replace("s3cret", token), route, b'{"pause": true}')
        assert (reply.status, b"s3cret" in reply.body) == (401, False)
    assert not page.commands
    assert not page.wants_frames


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (JSON | {"Origin": "http://localhost:1"}, 403),
        (JSON | {"Origin": "null"}, 403),
        (JSON | {"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_other_sites_cannot_drive_it(page, headers, status):
    assert ask(page.url, "POST /api/controls", b'{"pause": true}', headers).status == status
    assert not page.commands


def test_its_own_page_can_and_loads_nothing_from_elsewhere(page):
    own = JSON | {"Origin": page.url.partition("/?")[0]}
    assert ask(page.url, "POST /api/controls", b'{"sensitivity": 70}', own).status == 200
    assert page.commands == [SetSensitivity(70)]
    reply = ask(page.url, "GET /", headers={"Sec-Fetch-Site": "cross-site"})  # a link may lead to it
    assert reply.status == 200
    assert "default-src 'self'" in reply.headers["Content-Security-Policy"]
    assert reply.headers["Referrer-Policy"] == "no-referrer"


@pytest.mark.parametrize(
    ("route", "body", "status", "text"),
    [
        ("POST /api/controls", "{", 400, "JSON"),
        ("POST /api/controls", "[" * 5000, 400, "JSON"),
        ("POST /api/controls", '{"sensitivity": NaN}', 400, "Sensitivity"),
        ("POST /api/controls", '{"pause": true, "volume": 3}', 400, "Volume"),
        ("PUT /api/shapes", '{"version": 0, "shapes": {"zones": {"a": {"points": []}}}}', 400, "Zone “a”, Corners"),
        ("PUT /api/shapes", json.dumps({"version": 0, "shapes": GATE}), 409, "somewhere else"),
        ("GET /static/..%2Fpage.py", "", 404, ""),
    ],
    ids=range(7),
)
def test_a_bad_request_is_explained_and_changes_nothing(page, route, body, status, text):
    reply = ask(page.url, route, body)
    assert (reply.status, page.commands) == (status, [])
    assert text in reply.body.decode()


@pytest.mark.parametrize("query", ["hours=0", "hours=nan", "label=cat", f"before={2**70}", "colour=red"])
def test_a_bad_history_filter_is_refused(page, query):
    assert ask(page.url, "GET /api/history", query=f"&{query}").status == 400


def test_while_paused_no_picture_goes_anywhere(page):
    frame = open_camera("demo", live=False).read(0)
    running = Step([], State(640, 360, "ok", foreground=frame.picture.grey(None, (8, 8))), 0)
    page.show(frame, running)
    with ThreadPoolExecutor() as pool:
        clip = pool.submit(ask, page.url, "GET /api/clip")
        wait_until(lambda: json.loads(ask(page.url).body)["recording"])
        page.show(None, running._replace(state=replace(running.state, paused=True)))
        page.show(frame, None)
        assert zipfile.ZipFile(io.BytesIO(clip.result().body)).read("clip.mp4") == b""
    reply = ask(page.url, query="&foreground=1")
    assert b"data:image" not in reply.body
    assert "paused" in json.loads(reply.body)["clip_cut_short"]
    assert not page.wants_frames
    for path in ("clip", "history/1/picture", "history/1/clip"):
        assert ask(page.url, f"GET /api/{path}").status == 409


def test_pixels_that_are_not_square_are_shown_in_their_true_shape(page):
    picture = Picture(np.zeros((90, 120), np.uint8), pixel_aspect=4 / 3)
    page.show(Frame(picture, 0, 0), Step([], State(120, 90, "ok"), 0))
    assert json.loads(ask(page.url).body)["aspect"] == pytest.approx(16 / 9)


def test_history_is_filtered_exported_and_deleted(serve, stage, tmp_path):
    def visits(query=""):
        return json.loads(ask(link, "GET /api/history", query=query).body)["visits"]

    (tmp_path / "c.toml").write_text("[zones.'=Küche']\npoints = [[0.4, 0], [1, 0], [1, 1], [0.4, 1]]")
    link = serve("--config", "c.toml", camera__source=stage.url).link
    wait_until(lambda: json.loads(ask(link).body)["presence"]["occupied"] is False)
    stage.walk_to(OFF_RIGHT)
    visit = wait_until(lambda: [row for row in visits("&hours=1&zone=%3DK%C3%BCche") if row["reason"]])[0]
    assert visit not in visits("&zone=hall") + visits(f"&before={visit['number']}")
    assert ask(link, f"GET /api/history/{visit['number']}/picture").status == 404
    rows = csv.DictReader(io.StringIO(ask(link, "GET /api/history.csv").body.decode("utf-8-sig")))
    assert "'=Küche" in [row["zones"] for row in rows]
    assert ask(link, "DELETE /api/history").status == 200
    assert visits() == []


def test_an_oversized_body_is_refused_unread(page):
    assert ask(page.url, "PUT /api/shapes", None, JSON | {"Content-Length": "1000000000"}).status == 413


def test_pictures_are_encoded_only_when_asked_for(page, monkeypatch):
    encoded, convert = [], Picture.bgr
    monkeypatch.setattr(Picture, "bgr", lambda picture, size: encoded.append(size) or convert(picture, size))
    camera = open_camera("demo", live=False)
    for _ in range(5):
        page.show(camera.read(0), Step([], State(640, 360, "ok"), 0))
    assert (encoded, page.wants_frames) == ([], False)
    for _ in range(2):
        assert json.loads(ask(page.url).body)["picture"].startswith("data:image/jpeg")
    assert encoded == [(640, 360)]
    wait_until(lambda: not page.wants_frames)


def test_a_port_that_is_taken_is_named(page):
    with pytest.raises(EdgetrackError, match=r"already in use.*web\.port"):
        new_page(print, urlsplit(page.url).port)


def test_stalled_viewers_hold_up_neither_the_sensor_nor_other_viewers_nor_stopping(serve):
    daemon = serve()
    url = urlsplit(daemon.link)
    assert url.hostname == "127.0.0.1"
    daemon.wait_for_log("watching")
    with ExitStack() as stack:
        for path in ["/api/view"] * 12 + ["/api/clip"]:
            viewer = stack.enter_context(socket.socket())
            viewer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            viewer.connect((url.hostname, url.port))
            viewer.sendall(f"GET {path}?{url.query} HTTP/1.1\r\nHost: x\r\n\r\n".encode())
        wait_until(lambda: len(daemon.events("found")) >= 2)
        assert ask(daemon.link).status == 200
        daemon.stop()


def test_a_clip_replays_with_the_settings_that_were_in_force(serve, broker, cli, tmp_path):
    link = serve(mqtt__username="me", mqtt__password="hunter2", camera__rotate=90, **broker.settings).link
    version = json.loads(ask(link, "GET /api/shapes").body)["version"]
    ask(link, "PUT /api/shapes", json.dumps({"version": version, "shapes": GATE}))
    ask(link, "POST /api/controls", '{"sensitivity": 60}')
    wait_until(lambda: json.loads(ask(link).body)["camera"] == "ok")
    zipfile.ZipFile(io.BytesIO(ask(link, "GET /api/clip", query="&seconds=5").body)).extractall(tmp_path)
    text = (tmp_path / "edgetrack.toml").read_text()
    assert "hunter2" not in text
    assert (tomllib.loads(text)["detection"]["sensitivity"], tomllib.loads(text)["lines"]) == (60, GATE["lines"])
    assert 3 < list(frames_of(open_camera(str(tmp_path / "clip.mp4"), live=False)))[-1].t < 5
    replayed = cli("replay", "clip.mp4", "--config", "edgetrack.toml")
    assert replayed.returncode == 0, replayed.stderr
    assert json.loads(replayed.stdout.splitlines()[0])["width"] == 360


def test_it_closes_cleanly_while_a_viewer_waits():
    page = new_page(print)
    url = urlsplit(page.url)
    with socket.create_connection((url.hostname, url.port), PATIENCE) as viewer:
        viewer.sendall(f"GET /api/view?{url.query}&after=0 HTTP/1.1\r\nHost: x\r\n\r\n".encode())
        wait_until(lambda: page.wants_frames)
        page.close()
        while viewer.recv(4096):  # it hangs up
            pass
    with pytest.raises(ConnectionRefusedError):
        ask(page.url)
