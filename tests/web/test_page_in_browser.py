import itertools
import json
import tomllib
import zipfile

import numpy as np
import pytest

from edgetrack.geometry import Box
from tests.detector.networks import write_yolox
from tests.harness import free_port, wait_until
from tests.harness.browser import CONTROL, DELETE, DESKTOP, ENTER, PHONE, RIGHT
from tests.harness.stage import OFF_RIGHT
from tests.web.client import ask

SQUARE = [(0.55, 0.5), (0.9, 0.5), (0.9, 0.93), (0.55, 0.93)]
FAR = [[0, 0.1], [1, 0.1]]


def saved(browser):
    wait_until(lambda: not browser.count("[aria-busy=true]"))
    return tomllib.loads(browser.get("#toml"))


def near(points):
    return pytest.approx(np.array(points), abs=0.01)


def draw(browser, kind, points):
    browser.find(f"#add-{kind}").click()
    for point in points:
        browser.stroke(point)


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["mouse", "touch"])
def test_drawing_moving_and_deleting(browser, serve, size):
    browser.open(serve().link, size)
    assert browser.js("document.documentElement.scrollWidth <= innerWidth")
    draw(browser, "zones", [*SQUARE, SQUARE[0]])
    assert np.array(saved(browser)["zones"]["zone1"]["points"]) == near(SQUARE)

    browser.stroke((0.72, 0.7), (0.6, 0.65), (0.52, 0.6))
    moved = np.array(SQUARE) - (0.2, 0.1)
    assert np.array(saved(browser)["zones"]["zone1"]["points"]) == near(moved)

    browser.stroke(moved[0], (0.2, 0.3), (0.005, 0.2))  # onto the border
    browser.stroke((0.525, 0.83), (0.525, 0.88), (0.525, 0.9))  # the middle of an edge makes a corner
    points = saved(browser)["zones"]["zone1"]["points"]
    assert points[0][0] == 0
    assert np.array(points) == near([(0, 0.2), moved[1], moved[2], (0.525, 0.9), moved[3]])
    browser.find("#remove-point").click()
    assert len(saved(browser)["zones"]["zone1"]["points"]) == 4

    browser.find("#add-lines").click()
    browser.stroke((0.8, 0.2), (0.8, 0.5), (0.8, 0.8))
    browser.find("#flip").click()
    assert np.array(saved(browser)["lines"]["line1"]["points"]) == near([(0.8, 0.8), (0.8, 0.2)])

    draw(browser, "masks", [(0.1, 0.1), (0.4, 0.1), (0.3, 0.3)])
    browser.find("#finish").click()
    assert list(saved(browser)) == ["zones", "lines", "masks"]
    browser.stroke((0.55, 0.6))
    browser.find("#delete").click()
    assert list(saved(browser)) == ["lines", "masks"]
    browser.find("#undo").click()
    assert list(saved(browser)) == ["zones", "lines", "masks"]


def test_a_drawn_zone_works_at_once_and_its_name_stays_text(browser, serve, stage, broker):
    name, mqtt = '<b>Küche & "co"', broker.subscribe()
    browser.open(serve(camera__source=stage.url, **broker.settings).link)
    browser.wait_for("#broker", "connected")
    draw(browser, "zones", [*SQUARE, SQUARE[0]])
    browser.type("#shape-name", name)
    browser.type("#shape-max", "50")
    assert saved(browser)["zones"][name]["max_size"] == 0.5
    mqtt.wait_for(f"zone/{name}/occupancy", "OFF")

    stage.walk_to(0.7)
    mqtt.wait_for(f"zone/{name}/occupancy", "ON")
    browser.wait_for("#events", f"entered {name}")
    browser.wait_for("#shapes", f"{name}Occupied")
    browser.wait_for("#object-layer", "#1")
    assert browser.count("b") == 0
    browser.find("#show-foreground").click()
    wait_until(lambda: browser.get("#foreground:not([hidden])", "naturalWidth"))

    assert mqtt.command("reset", "PRESS")["ok"]
    wait_until(lambda: not saved(browser))


def test_a_refused_change_is_explained_and_taken_back(browser, serve):
    browser.open(serve().link)
    for y in (0.2, 0.7):
        draw(browser, "lines", [(0.2, y), (0.8, y)])
    browser.type("#shape-name", "LINE1")
    browser.wait_for("#toast", "'line1' and 'LINE1'")
    browser.wait_for("#shapes", "line2")
    assert browser.get("#shape-name", "value") == "line2"
    browser.type("#shape-min", "100")
    browser.wait_for("#toast", "Line “line2”: Smallest must be less than Largest.")
    assert browser.get("#shape-min", "value") == "0"
    assert list(saved(browser)["lines"]) == ["line1", "line2"]


def test_controls_survive_a_restart_and_the_page_comes_back_by_itself(browser, serve):
    port = free_port()
    daemon = serve(web__port=port)
    browser.open(daemon.link)
    draw(browser, "lines", [(0.1, 0.1), (0.3, 0.1)])
    saved(browser)
    browser.type("#shape-inside", "3")
    browser.wait_for("#shapes", "3 inside")
    browser.find("#sensitivity").send_keys(RIGHT)
    wait_until(lambda: browser.get("#sensitivity", "inForce") == 51)
    browser.find("#pause").click()
    browser.wait_for("#presence", "Paused")
    assert browser.count("img[src]") == 0
    daemon.stop()
    browser.wait_for("#presence", "Offline")
    assert (browser.get("#shapes"), browser.get("#sensitivity", "disabled")) == ("line1", True)
    browser.type("#shape-name", "door")
    browser.wait_for("#toast", "Not saved. No answer")
    assert browser.get("#shape-name", "value") == "line1"
    assert serve(web__port=port).link == daemon.link
    browser.wait_for("#presence", "Paused")
    browser.wait_for("#shapes", "3 inside")
    assert browser.get("#sensitivity-value") == "51"


def test_undo_while_drawing_takes_back_a_corner(browser, serve):
    browser.open(serve().link)
    draw(browser, "lines", [(0.1, 0.1), (0.3, 0.1)])
    draw(browser, "zones", [*SQUARE, (0.3, 0.7), (0.2, 0.5)])
    browser.press(CONTROL, "z")
    browser.find("#undo").click()
    browser.find("#finish").click()
    assert np.array(saved(browser)["zones"]["zone1"]["points"]) == near(SQUARE)
    assert "line1" in saved(browser)["lines"]


def test_undo_leaves_alone_what_another_tab_did(browser, serve):
    def elsewhere(**lines):
        now = json.loads(ask(link, "GET /api/shapes").body)
        now["shapes"]["lines"] |= {name: {"points": [[x, 0], [x, 1]]} for name, x in lines.items()}
        ask(link, "PUT /api/shapes", json.dumps({"version": now["version"], "shapes": now["shapes"]}))

    browser.open(link := serve().link)
    for y in (0.2, 0.7):
        draw(browser, "lines", [(0.2, y), (0.8, y)])
    saved(browser)
    elsewhere(line1=0.3, theirs=0.6)
    browser.wait_for("#shapes", "theirs")
    browser.find("#undo").click()
    assert list(saved(browser)["lines"]) == ["line1", "theirs"]
    browser.find("#undo").click()
    browser.wait_for("#toast", "Not undone: line1")
    assert list(saved(browser)["lines"]) == ["line1", "theirs"]


def test_on_a_phone_scrolling_moves_nothing_and_a_small_mask_can_be_made(browser, serve):
    browser.open(serve().link, PHONE)
    draw(browser, "zones", SQUARE)
    browser.find("#finish").click()
    before = saved(browser)
    for _ in range(2):
        browser.stroke((0.64, 0.62), (0.64, 0.5), (0.64, 0.3))
    assert saved(browser) == before

    browser.open(browser.driver.current_url, PHONE)
    bush = [(0.1, 0.5), (0.14, 0.5), (0.14, 0.57), (0.1, 0.57)]  # 15 pixels a side
    draw(browser, "masks", bush)
    browser.get("#shapes", "click()")  # beside its rows, where the help text is
    browser.find("#finish").click()
    assert np.array(saved(browser)["masks"]["mask1"]["points"]) == near(bush)
    browser.stroke(bush[1])
    browser.find("#add-point").click()
    saved(browser)
    browser.stroke((0.145, 0.535), (0.2, 0.535), (0.25, 0.535))
    assert np.array(saved(browser)["masks"]["mask1"]["points"]) == near([*bush[:2], (0.25, 0.535), *bush[2:]])


def test_tags_do_not_cover_each_other(browser, serve, tmp_path):
    zones = (f"[zones.'a long name {n}']\npoints = [[0.3, 0.3], [0.5, 0.3], [0.3, 0.5]]\n" for n in range(4))
    (tmp_path / "c.toml").write_text("".join(zones))
    browser.open(serve("--config", "c.toml").link, PHONE)
    browser.wait_for("#object-layer", "#")
    boxes = browser.js("[...document.querySelectorAll('.tag rect')].map((tag) => tag.getBoundingClientRect().toJSON())")
    boxes = [Box(box["x"], box["y"], box["width"], box["height"]) for box in boxes]
    assert len(boxes) >= 4
    assert not any(a.shared_area(b) for a, b in itertools.combinations(boxes, 2))


def test_the_keyboard_does_what_it_says(browser, serve):
    browser.open(serve().link)
    draw(browser, "zones", SQUARE)
    browser.find("#cancel").send_keys(ENTER)
    assert (saved(browser), browser.get("#drafting", "hidden")) == ({}, True)

    draw(browser, "zones", SQUARE[:3])
    browser.press(ENTER)
    browser.stroke(SQUARE[0])
    browser.press(DELETE)
    browser.wait_for("#toast", "no corner to spare")
    assert len(saved(browser)["zones"]["zone1"]["points"]) == 3

    browser.wait_for("#shapes small", "Clear")
    browser.js("document.querySelector('#shapes button').focus()")
    for pressed in ("false", "true"):
        browser.press(ENTER)
        assert browser.js("document.activeElement.getAttribute('aria-pressed')") == pressed
    browser.press(DELETE)
    assert saved(browser) == {}


def test_labels_and_times_are_set_on_a_zone(browser, serve, tmp_path):
    browser.open(serve(detector__model=write_yolox(tmp_path / "tiny.onnx")).link)
    draw(browser, "zones", [*SQUARE, SQUARE[0]])
    for label in ("vehicle", "person"):
        browser.find(f"#shape-labels [value={label}]").click()
    for field, text in {"dwell": "2.5", "hold": "0", "still": "90"}.items():
        browser.type(f"#shape-{field}", text)
    zone = saved(browser)["zones"]["zone1"]
    del zone["points"]
    assert zone == {"labels": ["person", "vehicle"], "min_dwell": 2.5, "hold": 0, "still_timeout": 5400}
    browser.type("#shape-hold", "")
    assert "hold" not in saved(browser)["zones"]["zone1"]


def test_without_a_model_labels_cannot_be_chosen(browser, serve):
    browser.open(serve().link)
    draw(browser, "lines", [(0.1, 0.1), (0.3, 0.1)])
    browser.wait_for("#labels-hint", "edgetrack model")
    assert browser.count("#shape-labels input:enabled") == 0


def test_what_cannot_be_stored_or_sent_is_said_in_sentences(browser, serve, tmp_path, stopped_broker):
    (tmp_path / "a-file").touch()
    browser.open(serve(state_dir=tmp_path / "a-file/state", **stopped_broker.settings).link)
    draw(browser, "lines", [(0.1, 0.1), (0.3, 0.1)])
    browser.wait_for("#toast", "not saved")
    browser.wait_for("#warnings", "gone after a restart")
    browser.wait_for("#warnings", "broker")
    assert browser.get("#broker") == "Broker trouble"


def test_a_wrong_link_is_explained_at_a_phones_size(browser, serve):
    browser.open(serve().link + "x", PHONE, wait=False)
    browser.wait_for("body", "edgetrack doctor")
    assert browser.js("[innerWidth, document.documentElement.scrollWidth]") == [PHONE[0]] * 2


def test_the_button_downloads_a_clip_which_ends_whole_if_the_camera_does(browser, serve, stage):
    browser.open(serve(camera__source=stage.url).link)
    browser.find("#record").click()
    browser.wait_for("#record", "Recording")
    stage.walk_to(0)
    stage.unplug()
    browser.wait_for("#notice", "No picture")
    browser.wait_for("#clip-outcome", "cut short")
    archive = browser.downloads / "edgetrack-clip.zip"
    wait_until(lambda: zipfile.is_zipfile(archive))
    assert zipfile.ZipFile(archive).namelist() == ["edgetrack.toml", "clip.mp4"]


def test_history_shows_a_visit_drafts_a_mask_round_it_and_deletes_it(browser, serve, stage, tmp_path):
    name = "<i>door"
    (tmp_path / "c.toml").write_text(f"[lines.'{name}']\npoints = [[0.5, 0], [0.5, 1]]\n[lines.far]\npoints = {FAR}")
    daemon = serve("--config", "c.toml", camera__source=stage.url, history__pictures=True, history__clips=True)
    browser.open(daemon.link)
    browser.wait_for("#presence", "Clear")
    browser.find("#show-history").click()
    browser.wait_for("#history-note", "No visit")
    stage.walk_to(OFF_RIGHT)
    browser.wait_for("#visits", f"{name} in · left the picture")
    browser.wait_for("#hourly h3", f"{name}1 in0 out")
    assert (browser.count("#path-layer polyline"), browser.count("#visits i, #hourly i")) == (1, 0)

    for menu, excluding, including in [("label", "animal", "unknown"), ("place", "line:far", f"line:{name}")]:
        browser.find(f"#filter-{menu} [value='{excluding}']").click()
        browser.wait_for("#history-note", "No visit")
        browser.find(f"#filter-{menu} [value='{including}']").click()
        browser.wait_for("#visits", name)
    browser.get("#visits .visit", "click()")
    wait_until(lambda: browser.get("#visits img", "naturalWidth") and browser.count("#visits a"))
    browser.find("#visits a").click()
    wait_until(lambda: any(map(zipfile.is_zipfile, browser.downloads.glob("edgetrack-visit-*.zip"))))

    browser.find("[data-action=mask]").click()
    assert "masks" not in saved(browser)
    browser.find("#finish").click()
    (left, top), _, (right, bottom), _ = saved(browser)["masks"]["mask1"]["points"]
    assert left < 0.4 and right > 0.8 and 0.2 < top < 0.62 < bottom

    browser.find("#show-history").click()
    browser.find("[data-action=delete]").click()
    browser.wait_for("#history-note", "No visit")
    assert browser.count("#path-layer *, #hourly *") == 0
